"""A turn whose store, channel, parser or process fails, or that has to wait."""

import json
import select
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection

import pytest

from tests.engine.outside import CONFLICT, FOUND, logged, post, trained_depot
from tests.support.delivery import until
from tests.support.server import SORRY, copy_of, running

LEASE_SECONDS = 3
CROWD = 200
CUT_SHORT = ("told", "keyed", "gone")
WAITING = (["Let me look.", "One moment."], ["Hold on."])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    project = trained_depot(tmp_path_factory.mktemp("trained"))
    with (project / "endpoints.yml").open("a") as endpoints:
        endpoints.write(f"tracker_store: {{type: sql, db: log.db, lease_seconds: {LEASE_SECONDS}}}\n")
    return project


@pytest.fixture(scope="module")
def server(trained, outside, tmp_path_factory):
    project = copy_of(trained, tmp_path_factory.mktemp("served"))
    with running(project, "--enable-api", env=outside.env | {"REJOINDER_BACKLOG": str(CROWD)}) as server:
        yield server


@pytest.fixture(scope="module")
def restarted(trained, outside, tmp_path_factory):
    """The successor of a server that was killed during the actions of three senders."""
    project = copy_of(trained, tmp_path_factory.mktemp("killed"))
    env = outside.env | {"REJOINDER_LEASE_WAIT": "20"}
    with running(project, env=env) as server, outside.holding(*CUT_SHORT), ThreadPoolExecutor() as pool:
        pool.submit(post, server, "callback", "told", "/order")
        pool.submit(post, server, "rest", "keyed", "/fetch", "first")
        pool.submit(post, server, "rest", "gone", "/fetch", "first")
        try:
            until(lambda: all(outside.calls[sender] for sender in CUT_SHORT))
        finally:
            server.process.kill()
            server.process.wait()
    with running(project, "--enable-api", env=env) as server:
        yield server


def sql(database, statement, *values):
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        return connection.execute(statement, values).fetchall()


@contextmanager
def refusing_events(server):
    database = server.project / "log.db"
    sql(database, "CREATE TRIGGER outage BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'down'); END")
    try:
        yield
    finally:
        sql(database, "DROP TRIGGER outage")


@pytest.fixture
def begin():
    """Posts a REST message, and gives the connection on which its answer will come."""

    def begin(server, sender, text):
        connection = opened.enter_context(closing(HTTPConnection("127.0.0.1", server.base_url.port, 120)))
        body = json.dumps({"sender": sender, "message": text})
        connection.request("POST", "/webhooks/rest/webhook", body, {"Content-Type": "application/json"})
        return connection

    with ExitStack() as opened:
        yield begin


def answer(connection):
    """The texts, or else the status."""
    response = connection.getresponse()
    body = json.load(response)
    return [message["text"] for message in body] if response.status == 200 else response.status


def paragraphs(texts):
    return [paragraph for text in texts for paragraph in text.split("\n\n")]


def test_a_retry_after_a_crash_gets_an_apology_once_the_lease_has_run_out(restarted, outside):
    assert restarted.say("keyed", "/fetch", headers={"Idempotency-Key": "first"}) == [SORRY]
    assert outside.calls["keyed"] == ["/action"]
    assert restarted.say("keyed", "/fetch") == [FOUND]


def test_a_first_turn_that_crashed_is_stored_though_nobody_retries(restarted):
    until(lambda: restarted.get("/conversations/gone/export").json()["events"], 60)
    assert logged(restarted, "gone", "bot") == [SORRY]


def test_after_a_failed_commit_what_was_sent_is_what_is_logged(server, outside, sender):
    # A retry that chose its variation anew would choose the same one for half of them.
    senders = [f"{sender}-{number}" for number in range(12)]
    with refusing_events(server):
        assert {post(server, "callback", one, "/order", "first").status_code for one in senders} == {503}
    for one in senders:
        assert post(server, "callback", one, "/order", "first").status_code == 200
        assert outside.received[one] == paragraphs(logged(server, one, "bot"))
        assert outside.received[one] in [[*waiting, FOUND] for waiting in WAITING]
        assert outside.calls[one] == ["/action"]


def test_a_slow_nlg_server_does_not_cost_a_turn_its_lease(server, outside, sender, begin):
    endpoints = (server.project / "endpoints.yml").read_text()
    (server.project / "nlg.yml").write_text(endpoints + "nlg:\n  url: ${OUTSIDE_URL}/nlg\n")
    # Only another process can take a lease over.
    with running(server.project, "--endpoints", "nlg.yml", env=outside.env) as other:
        with outside.holding(sender):
            first = begin(other, sender, "/greet")
            until(lambda: outside.calls[sender])
            second = begin(server, sender, "/leave")
            time.sleep(LEASE_SECONDS + 1)
        assert [answer(first), answer(second)] == [["Worded elsewhere."], ["Goodbye."]]
    assert logged(server, sender, "user") == ["/greet", "/leave"]


@contextmanager
def parser_down(server):
    (server.project / "parser-down").touch()
    try:
        yield
    finally:
        (server.project / "parser-down").unlink()


def test_a_message_that_met_a_parser_outage_is_understood_when_it_comes_again(server, sender):
    with parser_down(server):
        refused = post(server, "rest", sender, "hello", "first")
    assert server.say(sender, "hello", headers={"Idempotency-Key": "first"}) == ["Hello."]
    assert refused.status_code == 503
    assert logged(server, sender, "user", "bot") == ["hello", "Hello."]


def test_a_parser_outage_is_owned_up_to_if_the_message_cannot_come_again(server, sender):
    with parser_down(server):
        assert server.say(sender, "hello") == [SORRY]
    assert "nlu_fallback" not in json.dumps(server.tracker(sender))


@pytest.mark.parametrize("cause", ["message", "trigger_intent"])
def test_a_reply_that_could_not_be_sent_is_not_overtaken(server, outside, sender, cause):
    post(server, "callback", sender, "/fetch")
    with outside.failing(sender):
        if cause == "message":
            done = post(server, "callback", sender, "/greet")
        else:
            path = f"/conversations/{sender}/trigger_intent?output_channel=callback"
            done = server.post(path, json={"name": "greet"})
        assert done.status_code == 200
    post(server, "callback", sender, "/leave")
    assert outside.received[sender] == [FOUND, "Hello.", "Goodbye."]


def test_a_send_that_meets_a_write_conflict_is_tried_again(server, outside, sender):
    with outside.failing(sender, CONFLICT):
        post(server, "pager", sender, "/greet")
    post(server, "pager", sender, "/leave")
    assert outside.received_through(sender, "Goodbye.") == ["Hello.", "Goodbye."]
    assert logged(server, sender, "bot") == ["Hello.", "Goodbye."]


def test_a_stranger_is_answered_while_a_crowd_waits_for_an_action(server, outside, sender, begin):
    crowd = [f"{sender}-{number}" for number in range(CROWD)]
    with outside.holding(*crowd):
        waiting = [begin(server, one, "/fetch") for one in crowd]
        # As many as Starlette's own pool has threads.
        until(lambda: sum(bool(outside.calls[one]) for one in crowd) >= 40)
        assert server.say(sender, "/greet", timeout=30) == ["Hello."]
        until(lambda: all(outside.calls[one] for one in crowd))
        assert server.say(sender, "/leave", timeout=30) == ["Goodbye."]
    assert [answer(one) for one in waiting] == [[FOUND]] * CROWD


def test_a_stranger_is_answered_while_one_senders_backlog_is_full(server, outside, sender, begin):
    with outside.holding(sender):
        slow = begin(server, sender, "/fetch")
        until(lambda: outside.calls[sender])
        waiting = [begin(server, sender, "/greet") for _ in range(CROWD + 1)]
        assert server.say(f"not-{sender}", "/greet", timeout=30) == ["Hello."]
        # The one too many is refused, which shows that all the others wait.
        assert select.select([one.sock for one in waiting], [], [], 30)[0]
        assert server.say(f"not-{sender}", "/leave", timeout=30) == ["Goodbye."]
    assert answer(slow) == [FOUND]
    answers = [answer(one) for one in waiting]
    assert (answers.count(["Hello."]), answers.count(429)) == (CROWD, 1)


def test_a_message_past_the_backlog_gets_429_and_can_be_sent_later(trained, outside, sender, begin, tmp_path):
    paged = f"paged-{sender}"
    with running(copy_of(trained, tmp_path), env=outside.env | {"REJOINDER_BACKLOG": "1"}) as server:
        with outside.holding(sender, paged):
            begin(server, sender, "/fetch")
            post(server, "pager", paged, "/fetch")
            until(lambda: outside.calls[sender] and outside.calls[paged])
            assert post(server, "pager", paged, "/greet").status_code == 200
            assert post(server, "pager", paged, "/leave", "third").status_code == 429
            pair = {one.sock: one for one in (begin(server, sender, "/greet") for _ in range(2))}
            [refused] = select.select(list(pair), [], [], 30)[0]
            assert answer(pair.pop(refused)) == 429
        assert [answer(one) for one in pair.values()] == [["Hello."]]
        assert server.say(sender, "/leave") == ["Goodbye."]
        outside.received_through(paged, "Hello.")
        assert post(server, "pager", paged, "/leave", "third").status_code == 200
        assert outside.received_through(paged, "Goodbye.") == [FOUND, "Hello.", "Goodbye."]


def test_a_turn_past_its_deadline_apologises_and_frees_the_conversation(trained, outside, sender, tmp_path):
    env = outside.env | {"REJOINDER_TURN_TIMEOUT": "2"}
    with running(copy_of(trained, tmp_path), "--enable-api", env=env) as server:
        with outside.holding(sender):
            assert server.say(sender, "/fetch", timeout=30) == [SORRY]
            assert server.say(sender, "/greet") == ["Hello."]
        assert server.say(sender, "/leave") == ["Goodbye."]
        assert logged(server, sender, "bot") == [SORRY, "Hello.", "Goodbye."]


def run_jobs_of_the_first_format(server, sender):
    """A message with no time, and then a send that holds its replies."""
    database, route = server.project / ".rejoinder/jobs.db", {"channel": "pager", "address": {}}
    message = {"conversation_id": sender, "text": "/greet", "route": route, "owner": "pager"}
    message |= {"input_id": "pager:1", "metadata": None, "input_channel": None, "numbered_buttons": True}
    delivery = {"key": "old-4", "route": route, "replies": [{"text": "Left over."}]}
    for kind, job_id, payload in (("message", "pager:1", message), ("send", "send:old-4", delivery)):
        job = {"version": 1, "kind": kind, "conversation_id": sender, "id": job_id, "due": None}
        insert = "INSERT INTO jobs (key, conversation, ordered, body, ready_at) VALUES (?, ?, 1, ?, 0)"
        sql(database, insert, sender, sender, json.dumps(job | {"payload": payload}))
        until(lambda: not sql(database, "SELECT 1 FROM jobs WHERE key = ?", sender))


def test_jobs_of_the_first_format_still_run(server, outside, sender):
    run_jobs_of_the_first_format(server, sender)
    assert outside.received[sender] == ["Hello.", "Left over."]


def test_jobs_of_the_first_format_bring_nothing_erased_back(server, outside, sender):
    post(server, "pager", sender, "/fetch")
    outside.received_through(sender, FOUND)
    assert server.delete(f"/conversations/{sender}/tracker").status_code == 204
    post(server, "pager", sender, "/leave")
    outside.received_through(sender, "Goodbye.")
    run_jobs_of_the_first_format(server, sender)
    assert outside.received[sender] == [FOUND, "Goodbye."]


def test_a_turn_with_stubbed_effects_calls_nothing_and_is_always_the_same(trained):
    from rejoinder.evaluation.e2e.effects import StubbedEffects
    from rejoinder.model.model import load_model
    from rejoinder.runtime.live import Services
    from rejoinder.runtime.turn import Turn
    from rejoinder.settings import Settings

    model = load_model(next((trained / "models").glob("*.tar.gz")), nlu=False)

    def run(results):
        turn = Turn(model.tracker("kim", []), StubbedEffects(model, Services(Settings()), results, 1000.0))
        turn.hear("/order", message_id="first")
        turn.act_until_listening()
        turn.end()
        return turn

    turns = [run({"action_fetch": {"events": [], "responses": [{"text": "Stubbed."}]}}) for _ in range(12)]
    assert paragraphs(reply["text"] for reply in turns[0].replies) == [*WAITING[0], "Stubbed."]
    assert {event.timestamp for event in turns[0].events} == {1000.0}
    assert len({json.dumps([event.as_dict() for event in turn.events]) for turn in turns}) == 1
    unstubbed = run({})
    assert unstubbed.replies[-1]["text"] == SORRY
    assert "has no stub" in unstubbed.failures[0].cause


def test_an_outage_while_apologising_does_not_cost_the_domain_its_own_apology(trained):
    from rejoinder.errors import UnavailableError
    from rejoinder.model.model import load_model
    from rejoinder.runtime.effects import Effects
    from rejoinder.runtime.turn import Turn

    class Throttled(Effects):
        def word(self, name, tracker, arguments=None):
            raise UnavailableError("The lease could not be renewed.")

    model = load_model(next((trained / "models").glob("*.tar.gz")), nlu=False)
    model.domain.responses["utter_internal_error_rasa"] = [{"text": "Our own apology."}]
    turn = Turn(model.tracker("kim", []), Throttled(model, "rest"))
    turn.hear("/fetch")
    turn.act_until_listening()
    with pytest.raises(UnavailableError):
        turn.end()


# Last, so that the other tests run during the 15 seconds after which a turn that was cut short is finished.
def test_a_reply_sent_before_a_crash_is_logged_though_nobody_writes_again(restarted, outside):
    deadline = time.monotonic() + 60
    while SORRY not in outside.received["told"] and time.monotonic() < deadline:
        time.sleep(0.1)
    assert paragraphs(logged(restarted, "told", "user", "bot")) == ["/order", *outside.received["told"]]
    assert outside.received["told"] in [[*waiting, SORRY] for waiting in WAITING]
    assert outside.calls["told"] == ["/action"]
