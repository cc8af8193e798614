"""What is particular to DynamoDB: calls, lost answers, the stream, the table's keys and expiry."""

import base64
import time

import pytest
from botocore.exceptions import ReadTimeoutError

from rejoinder.errors import RejoinderError, TooLargeError, UnavailableError, WriteConflictError
from rejoinder.runtime.ports import Commit, Head, Job, Receipt
from rejoinder.storage.dynamo.log import DynamoLog
from rejoinder.storage.dynamo.outbox import committed_from_stream
from rejoinder.storage.dynamo.table import Table, key_of
from rejoinder.storage.log import LogOptions
from rejoinder.storage.opening import DAY
from rejoinder.storage.outbox import Committed
from tests.storage.sample import append, noise, numbered, replace
from tests.support.databases import open_entry
from tests.support.moto import create_table


class Wire:
    """Records a log's calls, and loses those that it is told to, before or after they arrive."""

    def __init__(self, log):
        self.calls, self.lose_before, self.lose_after = [], [], []
        log.table.client.meta.events.register("before-call", self._before)
        log.table.client.meta.events.register("after-call", self._after)

    def _before(self, model, **_):
        self.calls.append(model.name)
        self._lose(model.name, self.lose_before)

    def _after(self, model, **_):
        self._lose(model.name, self.lose_after)

    def _lose(self, name, losses):
        if name in losses:
            losses.remove(name)
            raise ReadTimeoutError(endpoint_url="the emulator")


@pytest.fixture
def kind():
    return "dynamodb"


@pytest.fixture
def streamed(aws):
    return DynamoLog(Table(create_table(aws, stream=True)), LogOptions(publishing=True), streamed=True)


def items(log):
    return list(log.table.pages("scan"))


def run_time_to_live(log):
    expired = [item for item in items(log) if int(item.get("expires", {"N": 1e18})["N"]) < time.time()]
    log.table.write_all(deletes=expired)


def test_a_turn_is_three_calls_and_a_cold_one_two_more(streamed):
    wire = Wire(streamed)
    everything = {"notes": {"a": 1}, "snapshot": {"at": 5}, "jobs": [Job("reminder", "ada", "1")]}
    with streamed.hold("ada", wait=0) as hold:
        assert hold.receipt("1") is None
        hold.append(Commit(numbered(0, 5), receipt=Receipt("1", {}), **everything))
    append(streamed, "ada", numbered(5, 9))
    assert wire.calls == ["UpdateItem", "PutItem", "UpdateItem"] * 2
    wire.calls.clear()
    with streamed.hold("ada", wait=0) as hold:
        assert streamed.read("ada", hold.snapshot()["at"]) == numbered(5, 9)
    assert wire.calls == ["UpdateItem", "GetItem", "Query", "UpdateItem"]


@pytest.mark.parametrize("operation", ["UpdateItem", "PutItem", "BatchWriteItem"])
def test_a_lost_answer_is_recognised(log, connect, operation):
    wire = Wire(log)
    wire.lose_after.append(operation)
    append(log, "ada", numbered(0, 2))
    assert not wire.lose_after
    assert append(connect(), "ada", numbered(2, 3)).position == 3
    assert [entry.events for entry in log.pending(10, "events")] == [numbered(0, 2)]


@pytest.mark.parametrize("arrived", [True, False])
def test_after_a_write_of_unknown_outcome_the_next_holder_knows_at_once(log, connect, arrived):
    wire = Wire(log)
    (wire.lose_after if arrived else wire.lose_before).extend(["PutItem"] * 2)
    with pytest.raises(UnavailableError):
        append(log, "ada", numbered(0, 2), receipt=Receipt("1", {}))
    with connect().hold("ada", wait=0) as hold:
        assert (hold.head.position, hold.receipt("1")) == ((2, {}) if arrived else (0, None))
    assert len(log.pending(10, "events")) == arrived


def test_a_failed_release_loses_nothing(log, connect, travel):
    wire = Wire(log)
    with log.hold("ada", wait=0) as hold:
        hold.replace(Commit(numbered(0, 2), notes={"a": 1}, snapshot={"at": 2}))
        wire.lose_before.append("UpdateItem")
    travel(16)
    with connect().hold("ada", wait=0) as after:
        assert (after.head, after.snapshot()) == (hold.head, {"at": 2})


def test_a_marker_whose_commit_never_came_is_dropped_once_its_writer_is_shut_out(log, connect, travel):
    wire, relay = Wire(log), connect()
    with log.hold("ada", wait=0) as hold:
        wire.lose_before.extend(["PutItem"] * 2)
        with pytest.raises(UnavailableError):
            hold.append(Commit(numbered(0, 1)))
        assert relay.pending(10, "events") == []
        assert any(log.table.query("outbox#events"))
        travel(16)
        assert relay.pending(10, "events") == []
        assert not any(log.table.query("outbox#events"))
        with pytest.raises(WriteConflictError):
            hold.append(Commit(numbered(0, 1)))


def test_the_stream_gives_each_commit_with_work_once(streamed, aws):
    job, large = Job("send", "a/b", "1", {"n": 1e-12}), [{"event": "bot", "text": noise(500_000)}]
    first = append(streamed, "a/b", numbered(0, 2), jobs=[job]).revision
    append(streamed, "a/b", numbered(2, 3), publish=False)
    append(streamed, "a/b", large)
    second = replace(streamed, "a/b", numbered(0, 1)).revision
    streamed.table.write_all([key_of("chat#a", "1") | {"jobs": {"S": "another's"}}])

    streams = aws.client("dynamodbstreams")
    arn = streamed.table.call("describe_table")["Table"]["LatestStreamArn"]
    (shard,) = streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]
    start = streams.get_shard_iterator(
        StreamArn=arn, ShardId=shard["ShardId"], ShardIteratorType="TRIM_HORIZON"
    )
    records = [
        each | {"eventSourceARN": arn}
        for each in streams.get_records(ShardIterator=start["ShardIterator"])["Records"]
    ]
    expected = [
        Committed("a/b", first, 0, numbered(0, 2), [job], True),
        Committed("a/b", first, 3, large, [], True),
        Committed("a/b", second, 0, numbered(0, 1), [], True),
    ]
    assert [
        commit for record in records if (commit := committed_from_stream(record, streamed.table))
    ] == expected

    for record in records:
        if body := record["dynamodb"].get("NewImage", {}).get("body"):
            body["B"] = base64.b64encode(body["B"]).decode()
    streamed.delete("a/b")
    assert [
        commit for record in records if (commit := committed_from_stream(record, streamed.table))
    ] == expected[::2]
    assert [item["pk"]["S"] for item in items(streamed)] == ["chat#a", "shelf#erasures"]
    assert streamed.pending(10, "events") == list(streamed.conversation_ids()) == []


@pytest.mark.parametrize(
    ("key", "advice"), [("tracker_store", "does not exist yet"), ("sender_id", "store copy")]
)
def test_a_table_with_other_keys_is_refused_at_once(aws, entry, key, advice):
    aws.client("dynamodb").create_table(
        TableName=entry["table_name"],
        KeySchema=[{"AttributeName": key, "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": key, "AttributeType": "S"}],
        BillingMode="PAY_PER_REQUEST",
    )
    message = f"keyed by '{key}'.*partition key 'pk' and the sort key 'sk'.*{advice}"
    unchecked = DynamoLog(Table(entry["table_name"]))
    for use in (lambda: open_entry(entry), lambda: append(unchecked, "ada"), lambda: unchecked.read("ada")):
        with pytest.raises(RejoinderError, match=message):
            use()


def test_a_missing_item_is_reported_rather_than_skipped(log):
    for n in range(3):
        append(log, "ada", numbered(n, n + 1))
    log.table.write_all(deletes=[item for item in items(log) if item["sk"]["S"].startswith("log#")][1:2])
    with pytest.raises(RejoinderError, match="missing"):
        log.read("ada")


def test_notes_that_would_not_fit_the_head_are_refused_before_the_commit(log):
    with pytest.raises(TooLargeError):
        append(log, "ada", numbered(0, 1), notes={"a": "x" * 400_000})
    assert items(log) == []


def test_a_replaced_history_leaves_the_table_after_a_day(streamed, travel):
    append(streamed, "ada", [{"event": "bot", "text": noise(500_000)}])
    replace(streamed, "ada", numbered(0, 2))
    travel(DAY + 5)
    run_time_to_live(streamed)
    assert len(items(streamed)) == 2
    assert streamed.read("ada") == numbered(0, 2)


def test_retention_keeps_all_of_an_active_conversation_and_nothing_of_an_idle_one(connect, travel):
    log, events = connect(retention_days=10), [{"event": "bot", "text": noise(500_000)}]
    append(connect(), "ada", events)
    for n in range(5):
        append(log, "ada", numbered(n, n + 1))
        travel(9.9 * DAY)
        run_time_to_live(log)
        assert log.read("ada") == events + numbered(0, n + 1)
    travel(5.2 * DAY)
    assert (log.head("ada"), log.read("ada"), list(log.conversation_ids())) == (Head(), [], [])
    travel(DAY)
    run_time_to_live(log)
    assert items(log) == []


def test_an_expired_conversation_starts_afresh_while_its_items_linger(connect, travel):
    log = connect(retention_days=1)
    append(log, "ada", numbered(0, 3), notes={"a": 1})
    travel(2 * DAY)
    assert append(log, "ada", numbered(7, 8)).notes == {}
    assert log.read("ada") == numbered(7, 8)


def test_ending_retention_keeps_a_conversation_from_its_next_turn(connect, travel):
    append(connect(retention_days=1), "ada", numbered(0, 1))
    append(log := connect(), "ada", numbered(1, 2))
    travel(99 * DAY)
    run_time_to_live(log)
    assert log.read("ada") == numbered(0, 2)
