"""Neither a restore nor a copy brings back someone who has been erased since."""

import gzip
import json
import time
from pathlib import Path

import pytest
import yaml

from rejoinder import ChatStore
from rejoinder.privacy.erasure import Eraser
from rejoinder.rooms.room import BOT, HUMAN, Person, Room, log_id, room_id_of_sender, tracker_id
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.inbox import message_job
from rejoinder.runtime.models import OneModel
from rejoinder.runtime.ports import MASKING_JOB, Inbound, Route
from rejoinder.storage.dynamo.log import DynamoLog
from rejoinder.storage.dynamo.table import Table
from rejoinder.storage.dynamo.tip import commit_in
from rejoinder.storage.erasures import ErasureRecord
from rejoinder.storage.opening import DAY
from rejoinder.storage.sql.log import SqlLog
from tests.storage.sample import OLD, append, numbered, replace, say
from tests.support.moto import create_table
from tests.support.server import ROOT

REFUSED = "Nothing was restored"


def recent(count=2):
    return numbered(0, count, time.time() - count)


def everyone(log):
    return sorted(log.conversation_ids())


def lose(log):
    log.close()
    Path("old.db").unlink()


@pytest.fixture
def erased_since(store, old, travel):
    """`b.gz` holds ada and bob, and ada was erased a year later."""
    for name in ("ada", "bob"):
        append(old, name, recent())
    store("backup", "b.gz", "--endpoints", OLD)
    travel(365 * DAY)
    store("erase", "ada", "--endpoints", OLD)
    travel(30 * DAY)


def test_every_store_keeps_the_record_for_good_and_without_the_id(log, travel):
    append(log, "ada@example.com", recent())
    Eraser(log).erase("ada@example.com")
    log.delete("bob")
    travel(1000 * DAY)
    entries = ErasureRecord(log).entries()
    assert [sorted(entry) for entry in entries.values()] == [["at", "format"]] * 2
    assert "example" not in json.dumps(entries)
    assert all(ErasureRecord(log).get(key) == entry for key, entry in entries.items())


@pytest.mark.usefixtures("erased_since")
def test_the_same_store_and_a_new_one_beside_it(store, old, new):
    assert "1 erased since" in store("restore", "b.gz", "--endpoints", OLD)[1]
    assert "1 restored, 1 erased since" in store("restore", "b.gz")[1]
    assert everyone(old) == everyone(new) == ["bob"]
    lose(old)
    # The new store has the record now.
    assert "1 erased since" in store("restore", "b.gz", "--no-other-erasures")[1]
    store("restore", "b.gz", "--no-other-erasures", "--bring-back", "ada")
    assert everyone(new) == ["ada", "bob"]


@pytest.mark.usefixtures("erased_since")
def test_after_the_store_is_lost_a_later_record_is_needed(store, old, new):
    store("backup", "erasures.gz", "--endpoints", OLD, "--only-erasures")
    assert b"bob" not in gzip.decompress(Path("erasures.gz").read_bytes())
    lose(old)
    assert REFUSED in store("restore", "b.gz")[1]
    assert not Path("old.db").exists()
    for words in (("--endpoints", OLD), ("--old-endpoints", OLD), ("--erasures", "b.gz")):
        assert REFUSED in store("restore", "b.gz", *words)[1]
    assert everyone(new) == []
    assert store("restore", "b.gz", "--erasures", "erasures.gz")[0] == 0
    assert everyone(new) == ["bob"]


@pytest.mark.usefixtures("erased_since")
def test_an_old_store_that_has_moved_is_named(store, old, new):
    old.close()
    Path("old.db").rename("moved.db")
    store("restore", "b.gz", "--old-endpoints", {"type": "sql", "db": "moved.db"})
    assert everyone(new) == ["bob"]


def test_an_erasure_on_the_new_store_counts_before_it_has_the_person(store, old, new):
    append(old, "ada", recent())
    store("backup", "b.gz", "--endpoints", OLD)
    store("erase", "ada")
    assert "1 erased since" in store("restore", "b.gz")[1]


@pytest.mark.usefixtures("erased_since")
def test_someone_who_came_back_keeps_only_what_they_said_since(store, old, new):
    # With old times, as an imported history has.
    append(old, "ada", again := numbered(5, 7))
    store("backup", "later.gz", "--endpoints", OLD)
    for backup in ("b.gz", "later.gz", "b.gz"):
        assert store("restore", backup)[0] == 0
    assert new.read("ada") == again
    store("erase", "ada")
    assert "1 erased since" in store("restore", "later.gz")[1]


def test_someone_erased_while_the_backup_runs_stays_erased(store, old, new, monkeypatch):
    for name in ("ada", "bob"):
        append(old, name, recent())
    real = SqlLog.read

    def erase_ada_at_bob(log, name, *range):
        if name == "bob" and old.head("ada").position:
            Eraser(old).erase("ada")
        return real(log, name, *range)

    monkeypatch.setattr(SqlLog, "read", erase_ada_at_bob)
    assert "Conversations: 2." in store("backup", "b.gz", "--endpoints", OLD)[1]
    lose(old)
    store("restore", "b.gz", "--no-other-erasures")
    assert everyone(new) == ["bob"]


def test_a_redelivery_does_not_bring_back_someone_erased_before_or_after(store, old, new, model):
    jobs = [message_job(Inbound(name, "hello", Route("rest"), input_id="1")) for name in ("ada", "bob")]
    for job in jobs:
        Assistant(old, OneModel(model)).run_job(job)
    Eraser(old).erase("ada")
    store("backup", "b.gz", "--endpoints", OLD)
    Eraser(old).erase("bob")
    store("restore", "b.gz")
    for job in jobs:
        Assistant(new, OneModel(model)).run_job(job)
    assert everyone(new) == []


def test_a_room_its_files_and_chat_memory_stay_erased(store, old, new):
    for name in ("ada", "bob"):
        room = Room(room_id_of_sender(name), name, 1.0)
        room.person = Person(room.add(name, HUMAN).id, name, None, {}, False)
        room.add("shop", BOT)
        append(old, log_id(room.id), [{"private": {"file": {"key": "f"}}}], notes=room.to_notes())
        append(old, tracker_id(room.id, "shop"), recent(), notes={"owner": room.to_notes()["owner"]})
        (folder := Path(".rejoinder/attachments", room.id)).mkdir(parents=True)
        (folder / "f").write_text(name)
        ChatStore("old.db").add_message(name, {"content": name})
    store("backup", "b.gz", "--endpoints", OLD)
    Path(".rejoinder/attachments").rename("lost")
    with ErasureRecord(old).erasing_chat("ada"):
        store("erase", "ada", "--endpoints", OLD)
    assert store("restore", "b.gz")[1].count("1 restored, 1 erased since") == 4
    assert everyone(new) == [log_id(room.id), tracker_id(room.id, "shop")]
    assert [file.read_text() for file in Path(".rejoinder/attachments").glob("*/*")] == ["bob"]
    assert ChatStore().get_keys() == ["bob"]


def test_a_mention_that_was_taken_out_of_another_conversation_stays_out(store, old, new):
    def history(name):
        patch = json.dumps([{"op": "add", "path": "/0", "value": {"payee": name}}])
        return [
            {"event": "user", "timestamp": 1.0, "text": "hello"},
            {"event": "user", "timestamp": 2.0, "text": f"Pay {name}", "metadata": {"page": "home"}},
            {"event": "stack", "timestamp": 3.0, "update": patch},
        ]

    before, after = ((history(name), {"route": [name, 1]}) for name in ("Ada", "[NAME]"))
    append(old, "bob", before[0], notes=before[1] | {"privacy": {"values": {"name": ["Ada"]}}})
    store("backup", "b.gz", "--endpoints", OLD)
    with ErasureRecord(old).redacting("bob", before=before, after=after):
        replace(old, "bob", after[0], notes=after[1])
    assert store("restore", "b.gz", "--endpoints", OLD, "--overwrite")[0] == 0
    assert old.read("bob") == after[0]
    store("restore", "b.gz")
    expected = history("[ERASED]")
    expected[1]["text"] = "[ERASED]"
    assert (new.read("bob"), new.head("bob").notes) == (
        expected,
        {"route": ["[ERASED]", 1], "privacy": {"values": None}},
    )
    assert "Ada" not in json.dumps(ErasureRecord(new).entries())


@pytest.mark.parametrize("whose", ["pruning", "old retention", "new retention"])
def test_what_is_past_retention_comes_back_only_on_request(store, old, new, travel, whose):
    append(old, "idle", numbered(0, 2, time.time() - 20 * DAY))
    append(old, "active", recent())
    limited = {"retention_days": 30}
    store("backup", "b.gz", "--endpoints", OLD | (limited if whose == "old retention" else {}))
    travel(15 * DAY)
    if whose == "pruning":
        store("prune", "--older-than-days", "30", "--endpoints", OLD)
    target = ("--endpoints", limited if whose == "new retention" else {})
    assert "1 restored, 1 pruned or past retention" in store("restore", "b.gz", *target)[1]
    assert everyone(new) == ["active"]
    store("restore", "b.gz", *target, "--with-expired")
    assert everyone(new) == ["active", "idle"]


def test_what_was_pruned_is_not_put_before_a_later_visit(store, old, new, model, travel):
    say(Assistant(old, OneModel(model)), "picnic")
    store("backup", "b.gz", "--endpoints", OLD)
    travel(40 * DAY)
    store("prune", "--older-than-days", "30", "--endpoints", OLD)
    say(Assistant(new, OneModel(model)), "hello")
    store("restore", "b.gz", "--overwrite")
    assert [event["text"] for event in new.read("ada") if event["event"] == "user"] == ["hello"]


def test_a_copy_carries_the_record_and_names_whom_the_target_still_has(store, old, new, caplog):
    for name in ("ada", "bob", "cy"):
        append(old, name, recent())
    store("copy", "--from-endpoints", OLD)
    with ErasureRecord(old).redacting("cy", before=([], {"to": "Ada"}), after=([], {})):
        pass
    store("erase", "ada", "--endpoints", OLD)
    store("erase", "bob")
    assert "Erased since: 1." in store("copy", "--from-endpoints", OLD)[1]
    assert all(f'"{name}" holds someone who was erased' in caplog.text for name in ("ada", "cy"))
    assert (everyone(new), len(ErasureRecord(new).entries())) == (["ada", "cy"], 3)


def test_the_documented_point_in_time_recovery(store, aws, new):
    table, bucket, dynamodb = create_table(aws, stream=True), "recovery", aws.client("dynamodb")
    aws.client("s3").create_bucket(Bucket=bucket)
    template = {
        "Parameters": {"ConversationDays": {"Type": "Number", "Default": 30}},
        "Resources": {"Queue": {"Type": "AWS::SQS::Queue"}},
        "Outputs": {"Table": {"Value": table}, "Bucket": {"Value": bucket}, "JobQueue": {"Value": "none"}},
    }
    aws.client("cloudformation").create_stack(StackName="recovery", TemplateBody=json.dumps(template))
    live = DynamoLog(Table(table), streamed=True)
    histories = {name: recent() for name in ("erased", "lost", "active")}
    for name, events in (histories | {"idle": numbered(0, 2)}).items():
        append(live, name, events, notes={"privacy": {"due": 5.0}})
    ChatStore(table=table).add_message("lost", {"content": "Hello"})
    dynamodb.restore_table_to_point_in_time(
        SourceTableName=table, TargetTableName=f"{table}-restored", UseLatestRestorableTime=True
    )
    store("erase", "erased", "--stack", "recovery")
    append(live, "active", later := recent())
    ChatStore(table=table).delete_messages("lost")
    for name in ("lost", "idle"):
        live.table.write_all(deletes=list(live.table.query(f"conversation#{name}")))

    assert store("backup", "b.gz", "--table", f"{table}-restored", "--bucket", bucket)[0] == 0
    assert store("restore", "b.gz", "--stack", "recovery")[1].startswith(
        "Conversations: 1 restored, 1 already there, 1 erased since, 1 pruned or past retention.\n"
        "Chats: 1 restored.\n"
    )
    assert {name: live.read(name) for name in everyone(live)} == {
        "lost": histories["lost"],
        "active": histories["active"] + later,
    }
    commits = [commit_in(live.table, item) for item in live.table.query("conversation#lost", "log#", "log#~")]
    assert [job[0] for commit in commits for job in commit["jobs"]] == [MASKING_JOB]
    assert "Erased since: 1." in store("copy", "--from-table", f"{table}-restored")[1]
    assert "erased" not in everyone(new)
    dynamodb.delete_table(TableName=table)
    assert "Nothing was copied" in store("copy", "--from-table", f"{table}-restored")[1]
    assert REFUSED in store("restore", "b.gz")[1]


def test_the_template_lets_every_table_and_bucket_be_recovered():
    resources = yaml.load((ROOT / "template.yaml").read_text(), yaml.BaseLoader)["Resources"].values()
    tables = [it["Properties"] for it in resources if it["Type"].endswith("Table")]
    buckets = [it["Properties"] for it in resources if it["Type"] == "AWS::S3::Bucket"]
    assert {it["PointInTimeRecoverySpecification"]["PointInTimeRecoveryEnabled"] for it in tables} == {"true"}
    assert {it["VersioningConfiguration"]["Status"] for it in buckets} == {"Enabled"}
