"""`rejoinder store`."""

import json
import time
from contextlib import closing
from decimal import Decimal
from itertools import pairwise

import boto3
import pytest

from rejoinder.delivery.queue import SqliteJobQueue
from rejoinder.privacy.erasure import Eraser
from rejoinder.rooms.attachments import DEFAULT_FOLDER, FolderAttachments
from rejoinder.rooms.room import BOT, Room, log_id, room_id_of_sender, tracker_id
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.models import OneModel
from rejoinder.runtime.ports import Job
from rejoinder.storage.opening import DAY, open_log
from tests.storage.sample import append, numbered, say
from tests.support.databases import SHARED_KINDS, open_entry


def test_copying_through_every_store_changes_nothing_and_leaves_no_work(store, new_entry):
    reminder = {"event": "reminder", "timestamp": 2.0, "intent": "a", "date_time": "2099-01-01T00:00:00"}
    histories = {
        "a/b\0": [*numbered(0, 450), reminder],
        "7": [{"event": "slot", "value": {"$": [1.0, 10**30]}}],
    }
    entries = [new_entry(kind) for kind in [*SHARED_KINDS, "sqlite"]]
    for name, events in histories.items():
        append(open_entry(entries[0], publishing=True), name, events, notes={"owner": "slack"})
    for source, target in pairwise(entries):
        status, output = store("copy", "--from-endpoints", source, "--to-endpoints", target)
        assert (status, output) == (0, "Copied and verified: 2. Already there: 0. Not copied: 0.\n")
        with closing(open_entry(target)) as log:
            assert repr({name: log.read(name) for name in histories}) == repr(histories)
            assert log.head("7").notes == {"owner": "slack"}
            assert log.pending(9, "events") == log.pending(9, "jobs") == []


def test_reminders_that_are_still_to_come_are_scheduled_on_request_and_fire_once(store, new_entry, model):
    source, target = open_entry(entry := new_entry("sqlite")), open_log(None)
    say(Assistant(source, OneModel(model)), "hello")
    reminders = [
        {"event": "reminder", "timestamp": time.time(), "intent": "greet", "name": name, "date_time": due}
        for name, due in (("past", "2001-01-01"), ("withdrawn", "2099-01-01"), ("wanted", "2099-01-01"))
    ]
    append(source, "ada", [*reminders, {"event": "cancel_reminder", "timestamp": 1.0, "name": "withdrawn"}])
    append(source, "room:listed", [{"event": "room_entry", "timestamp": 1.0}])
    for _ in range(2):
        assert store("copy", "--from-endpoints", entry, "--reminders")[1].endswith(
            " Reminders scheduled: 1.\n"
        )
    jobs = [job for waiting in target.pending(9, "jobs") for job in waiting.jobs]
    assert [job.payload["name"] for job in jobs] == ["wanted"] * 2
    for job in jobs:
        Assistant(target, OneModel(model)).run_job(job)
    assert [event["text"] for event in target.read("ada") if event["event"] == "bot"] == ["Hello."] * 2


def test_copying_resumes_and_overwrites_only_when_told(store, new_entry, caplog):
    entry = new_entry("sqlite")
    source, target = open_entry(entry), open_log(None)
    held = {"part": numbered(0, 2), "whole": numbered(0, 5), "ahead": numbered(0, 9), "other": numbered(1, 2)}
    for name, events in held.items():
        append(source, name, numbered(0, 5))
        append(target, name, events)
    assert store("copy", "--from-endpoints", entry) == (
        1,
        "Copied and verified: 1. Already there: 2. Not copied: 1.\n",
    )
    assert "4/4" in store.progress
    assert '"other" has another history' in caplog.text
    assert (target.read("part"), target.read("other")) == (numbered(0, 5), numbered(1, 2))
    assert store("copy", "--from-endpoints", entry, "--overwrite")[0] == 0
    assert (target.read("other"), target.read("ahead")) == (numbered(0, 5), numbered(0, 9))


def test_a_target_that_alters_events_fails_verification(store, new_entry, caplog):
    append(open_entry(entry := new_entry("sqlite")), "ada", numbered(0, 2))
    open_log(None).database.run(
        "CREATE TRIGGER rounding AFTER INSERT ON events "
        "BEGIN UPDATE events SET data = replace(data, '.0', '') WHERE id = new.id; END"
    )
    assert store("copy", "--from-endpoints", entry)[0] == 1
    assert "read back differs" in caplog.text


@pytest.mark.parametrize("version", [2, 3])
def test_copying_from_rasas_dynamodb_tables(store, new_entry, version):
    entry = new_entry("dynamodb")
    keys = [("sender_id", "HASH", "S"), ("session_date", "RANGE", "N")][: 4 - version]
    table = boto3.resource("dynamodb").create_table(
        TableName=entry["table_name"],
        KeySchema=[{"AttributeName": name, "KeyType": role} for name, role, _ in keys],
        AttributeDefinitions=[{"AttributeName": name, "AttributeType": kind} for name, _, kind in keys],
        BillingMode="PAY_PER_REQUEST",
    )
    events = [{"event": "slot", "timestamp": 1.5, "value": [12.5, 3, -20, None, True, "", {}]}] * 3
    stored = json.loads(json.dumps(events), parse_float=Decimal)
    for date, count in ((9, 1), (100, 3)):
        table.put_item(
            Item={"sender_id": "ada", "session_date": date, "name": "ada", "events": stored[:count]}
        )
    source = ("--from-table", entry["table_name"]) if version == 2 else ("--from-endpoints", entry)
    assert store("copy", *source) == (0, "Copied and verified: 1. Already there: 0. Not copied: 0.\n")
    assert json.dumps(open_log(None).read("ada"), sort_keys=True) == json.dumps(events, sort_keys=True)


def test_pruning_erases_only_the_idle(log):
    now = time.time()
    for name, ages in {"idle": (50, 31), "back": (50, 29), "talking": (50, 40)}.items():
        append(log, name, [numbered(0, 1, at=now - age * DAY)[0] for age in ages])
    with log.hold("talking", wait=0):
        assert sum(Eraser(log).prune(30 * DAY)) == 1
    assert sorted(log.conversation_ids()) == ["back", "talking"]
    assert log.head("back").position == 2


def test_a_retention_period_prunes_and_says_when_it_is_due_again():
    log = open_entry({"type": "memory", "retention_days": 1})
    append(log, "old", numbered(0, 1))
    append(log, "new", numbered(0, 1, at=time.time()))
    assert Eraser(log).prune_by_retention(lambda: False) == 6 * 3600
    assert list(log.conversation_ids()) == ["new"]


def test_prune(store):
    append(log := open_log(None), "ada", numbered(0, 1))
    assert "Say how old" in store("prune")[1]
    assert "zero or more" in store("prune", "--older-than-days", "nan")[1]
    assert store("prune", "--older-than-days", "1", "--dry-run") == (0, "Would erase: 1.\n")
    assert store("prune", "--endpoints", {"retention_days": 1}) == (0, "Erased: 1.\n")
    assert log.read("ada") == []


@pytest.mark.parametrize("kind", ["dynamodb"])
def test_export_and_erase_in_a_stacks_table(store, entry, log):
    append(log, "a/b", numbered(0, 2), notes={"owner": None})
    table = ("--table", entry["table_name"])
    exported = {"format": 1, "sender_id": "a/b", "notes": {"owner": None}, "events": numbered(0, 2)}
    assert json.loads(store("export", "a/b", *table)[1]) == exported
    assert store("erase", "a/b", *table) == (0, "Erased a conversation of 2 events.\n")
    for command in ("export", "erase"):
        named = f"Store: the DynamoDB table {table[1]}\n"
        status, printed = store(command, "a/b", *table)
        assert status == 1 and printed.startswith(f"{named}Error: There is no conversation with this id.")
    assert "no DynamoDB table 'missing'" in store("export", "a/b", "--table", "missing")[1]


def test_erasing_takes_waiting_jobs_too(store):
    append(open_log(None), "ada", numbered(0, 1))
    with closing(SqliteJobQueue()) as queue:
        queue.put(Job("reminder", "ada", "1", due=time.time() + DAY))
        assert store("erase", "ada")[0] == 0
        assert queue.entries() == []


def test_erasing_takes_the_senders_room_too(store):
    log, room = open_log(None), Room(room_id_of_sender("ada"), "help", 1.0)
    room.add("cafe", BOT)
    append(log, log_id(room.id), numbered(0, 2), notes=room.to_notes())
    append(log, tracker_id(room.id, "cafe"), numbered(0, 3))
    FolderAttachments().put(room.id, "photo", b"...")
    assert store("erase", "ada") == (0, "Erased a conversation of 5 events.\n")
    assert list(log.conversation_ids()) == list(DEFAULT_FOLDER.iterdir()) == []


def test_a_command_creates_no_store_to_read_from(store, tmp_path):
    assert "No tracker_store is configured" in store("export", "ada")[1]
    assert "Name two stores" in store("copy")[1]
    assert not (tmp_path / ".rejoinder").exists()
