"""Rasa's store classes, as a library, with plain and with awaited calls."""

import asyncio
import inspect
import json
import pickle
import uuid
from decimal import Decimal
from types import SimpleNamespace

import pytest

from rejoinder import Agent
from rejoinder.compat import stores
from rejoinder.compat.stores import plain
from rejoinder.conversation import events as ev
from rejoinder.errors import ProjectError, WriteConflictError
from rejoinder.project.domain import Domain
from rejoinder.storage.opening import DAY

DOMAIN = Domain.from_dict({"slots": {"n": {"type": "any", "mappings": [{"type": "custom"}]}}})


class Broker(list):
    publish = list.append


class Calls:
    """Either family through plain calls, checking that each is of its family's kind."""

    def __init__(self, store):
        self.store = store

    def __getattr__(self, name):
        def call(*arguments, **named):
            result = getattr(self.store, name)(*arguments, **named)
            assert inspect.iscoroutine(result) == isinstance(self.store, stores.TrackerStore)
            return asyncio.run(result) if inspect.iscoroutine(result) else result

        return call


@pytest.fixture(params=[stores, plain], ids=["awaited", "plain"])
def family(request):
    return request.param


@pytest.fixture
def store(family, entry):
    store = family.TrackerStore.create(entry, DOMAIN, Broker())
    yield store
    store.close()


def test_saving_stores_and_publishes_only_what_is_new(store):
    calls = Calls(store)
    assert (calls.retrieve("ada"), calls.exists("ada"), calls.number_of_existing_events("ada")) == (
        None,
        False,
        0,
    )
    tracker = calls.get_or_create_tracker("ada")
    tracker.extend([ev.SlotSet("n", 1), ev.ActionExecuted("action_session_start"), ev.SessionStarted()])
    calls.save(tracker)
    calls.save(tracker)
    session = calls.get_or_create_tracker("ada", max_event_history=1)
    session.extend([ev.SlotSet("n", 2), ev.SlotSet("n", 1e-12)])
    calls.save(session)

    store.max_event_history = None
    whole = calls.get_or_create_full_tracker("ada")
    assert whole.events == [*tracker.events, ev.SlotSet("n", 2), ev.SlotSet("n", 1e-12)]
    assert store.event_broker == [{"sender_id": "ada", **event.as_dict()} for event in whole.events]
    cut = 2 if type(store).__name__.startswith(("InMemory", "Redis")) else 3
    assert calls.retrieve("ada").events == whole.events[cut:]
    assert (calls.retrieve("ada").get_slot("n"), calls.keys()) == (1e-12, ["ada"])


@pytest.mark.parametrize("kind", ["memory"])
def test_a_stale_tracker_is_refused_and_an_unrelated_one_is_added(store):
    calls = Calls(store)
    first, second = calls.create_tracker("ada"), calls.retrieve("ada")
    first.update(ev.SlotSet("n", 1))
    calls.save(first)
    calls.save(second)
    second.update(ev.SlotSet("n", 2))
    with pytest.raises(WriteConflictError):
        calls.save(second)
    unrelated = store.init_tracker("ada")
    unrelated.update(ev.SlotSet("n", 3))
    calls.save(unrelated)
    assert calls.retrieve("ada").events == first.events + unrelated.events


@pytest.mark.parametrize("kind", ["memory"])
def test_streaming_publishes_unstored_events_and_stores_nothing(store):
    calls = Calls(store)
    tracker = calls.create_tracker("ada", append_action_listen=False)
    assert calls.retrieve("ada").events == []
    tracker.extend(ev.SlotSet("n", n) for n in range(300))
    calls.save(tracker)
    tracker.update(ev.SlotSet("n", 300))
    calls.stream_events(tracker)
    assert [event["value"] for event in store.event_broker] == list(range(301))
    assert calls.number_of_existing_events("ada") == 300


def test_the_flag_of_2_0_retrieves_every_session():
    store = plain.InMemoryTrackerStore(DOMAIN, retrieve_events_from_previous_conversation_sessions=True)
    tracker = store.create_tracker("ada")
    tracker.update(ev.SessionStarted())
    store.save(tracker)
    assert store.retrieve("ada") == tracker == store.deserialise_tracker("ada", store.store["ada"])


def test_trackers_are_serialised_as_json_and_never_unpickled(family):
    store = family.InMemoryTrackerStore(DOMAIN)
    tracker = store.init_tracker("ada")
    tracker.update(ev.SlotSet("n", 1e-12))
    text = family.TrackerStore.serialise_tracker(tracker)
    assert set(json.loads(text)) == {"name", "events"}
    assert store.deserialise_tracker("ada", text.encode()) == tracker
    for bad in (pickle.dumps({"name": "ada", "events": []}), "[]", "{}"):
        with pytest.raises(stores.TrackerDeserialisationException):
            store.deserialise_tracker("ada", bad)
    item = family.DynamoTrackerStore.serialise_tracker(tracker)
    assert (item["sender_id"], item["events"][0]["value"]) == ("ada", Decimal("1e-12"))


def test_create(family):
    store = family.TrackerStore.create(None)
    assert type(store) is family.InMemoryTrackerStore
    assert family.TrackerStore.create(store) is store
    config = SimpleNamespace(type="SQL", url="sqlite://", kwargs={})
    assert type(family.TrackerStore.create(config)) is family.SQLTrackerStore
    assert type(family.TrackerStore.create({"fail_safe": True})) is family.FailSafeTrackerStore
    with pytest.raises(ProjectError, match="'cassandra' is not a type"):
        family.TrackerStore.create({"type": "cassandra"})
    with pytest.raises(NotImplementedError):
        Calls(family.TrackerStore(DOMAIN)).keys()


def test_a_plain_store_can_be_made_awaitable():
    inner = plain.InMemoryTrackerStore(None)
    store = stores.AwaitableTrackerStore.create(inner)
    store.domain = DOMAIN
    assert (
        Calls(store).create_tracker("ada")
        == inner.retrieve("ada")
        == Calls(store).retrieve_full_tracker("ada")
    )
    assert (inner.domain, stores.check_if_tracker_store_async(inner)) == (DOMAIN, False)


def test_an_agent_keeps_its_conversations_in_a_given_store(family, archive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store = family.InMemoryTrackerStore(None, Broker())
    for text, reply in (("picnic", "Your name?"), ("Ada", "To eat?")):
        replies = asyncio.run(Agent.load(archive, tracker_store=store).handle_text(text, sender_id="ada"))
        assert replies == [{"recipient_id": "ada", "text": reply}]
    assert len(store.event_broker) == len(Calls(store).retrieve_full_tracker("ada").events) > 9


def test_fail_safe_hides_an_outage_but_not_a_conflict(family):
    errors, inner = [], family.InMemoryTrackerStore(DOMAIN)
    store = family.FailSafeTrackerStore(inner, errors.append)
    calls = Calls(store)
    first, second = calls.create_tracker("ada"), calls.retrieve("ada")
    first.update(ev.SlotSet("n", 1))
    second.update(ev.SlotSet("n", 2))
    calls.save(first)
    with pytest.raises(WriteConflictError):
        calls.save(second)
    inner.close()
    calls.save(second)
    assert (calls.retrieve("ada"), calls.keys(), len(errors)) == (None, [], 3)
    assert Calls(store.fallback_tracker_store).retrieve("ada") == second


@pytest.mark.parametrize("kind", ["redis"])
def test_redis_expiry(family, entry):
    store = family.TrackerStore.create(entry | {"record_exp": 500}, DOMAIN)
    tracker = Calls(store).create_tracker("ada")
    assert 400 < store.red.ttl(store.key_prefix + "ada") <= 500
    Calls(store).save(tracker, timeout=100)
    assert 0 < store.red.ttl(store.key_prefix + "ada") <= 100


@pytest.mark.parametrize("kind", ["dynamodb"])
def test_dynamo_tables_are_created(store):
    assert (
        store.get_or_create_table(f"other-{store.table_name}").table_status
        == store.db.table_status
        == "ACTIVE"
    )


@pytest.mark.parametrize("kind", ["dynamodb"])
def test_what_is_saved_expires_with_the_entrys_retention(entry, travel):
    store = plain.TrackerStore.create(entry | {"retention_days": 1})
    store.create_tracker("ada")
    assert store.exists("ada")
    travel(2 * DAY)
    assert not store.exists("ada")


@pytest.mark.parametrize("kind", ["mongodb"])
def test_the_mongo_collection(store):
    Calls(store).create_tracker("ada")
    assert store.conversations.find_one({"sender_id": "ada"})["latest_action_name"] == "action_listen"


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_sql_rows_can_be_queried_and_added(store):
    Calls(store).create_tracker("ada")
    with store.session_scope() as session:
        assert session.query(store.SQLEvent).one().action_name == "action_listen"
        session.add(
            store.SQLEvent(sender_id="ada", type_name="pause", data='{"event": "pause", "timestamp": 1}')
        )
        session.commit()
    assert Calls(store).retrieve("ada").is_paused()


def test_sqlite_in_memory_is_one_database_for_the_store_and_its_sessions():
    store = plain.SQLTrackerStore(DOMAIN, host="sqlite:///")
    store.create_tracker("ada")
    with store.session_scope() as session:
        assert session.query(store.SQLEvent).count() == 1
    assert plain.SQLTrackerStore(DOMAIN, db=":memory:").keys() == []


@pytest.mark.parametrize(
    ("arguments", "url"),
    [
        ({}, "sqlite:///rasa.db"),
        ({"host": "postgresql://db/x", "port": 1}, "postgresql://db/x"),
        ({"dialect": "postgresql", "host": "db:12", "port": 34, "db": "x"}, "postgresql://db:12/x"),
        ({"dialect": "postgresql", "host": "db", "port": "34", "login_db": "l"}, "postgresql://db:34/l"),
        ({"dialect": "postgresql", "username": "u", "query": {"a": 1}}, "postgresql://u@/rasa.db?a=1"),
    ],
)
def test_database_urls(arguments, url):
    assert str(found := stores.SQLTrackerStore.get_db_url(**arguments)) == url
    assert stores.is_postgresql_url(found) == bool(arguments)


def test_engine_arguments(monkeypatch):
    assert stores.create_engine_kwargs("sqlite:///postgresql.db") == {}
    assert stores.create_engine_kwargs("postgresql://db") == {"pool_size": 50, "max_overflow": 100}
    monkeypatch.setenv("SQL_POOL_SIZE", "3")
    assert stores.create_engine_kwargs("postgresql://db")["pool_size"] == 3


@pytest.mark.parametrize("kind", ["postgresql"])
def test_a_postgresql_schema_must_exist_and_is_used(entry, log, monkeypatch):
    default = plain.TrackerStore.create(entry, DOMAIN)
    monkeypatch.setenv("POSTGRESQL_SCHEMA", "bots")
    with pytest.raises(ValueError, match="bots"), default.sessionmaker() as session:
        stores.ensure_schema_exists(session)
    with pytest.raises(ValueError, match="'bots' does not exist"):
        plain.TrackerStore.create(entry)
    log.database.run("CREATE SCHEMA bots")
    plain.TrackerStore.create(entry).create_tracker("ada")
    assert (default.keys(), log.database.run("SELECT sender_id FROM bots.events")) == ([], [("ada",)])


@pytest.mark.parametrize("kind", ["postgresql"])
def test_login_db_is_where_the_database_is_created_from(entry, log):
    name = f"Made-{uuid.uuid4().hex}"
    for _ in range(2):
        store = plain.TrackerStore.create(entry | {"login_db": entry["db"], "db": name})
        assert (store.keys(), store.engine.url.database) == ([], name)
        store.close()
    log.database.run(f'DROP DATABASE "{name}" WITH (FORCE)')
