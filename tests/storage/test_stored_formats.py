"""What format 1 stored must open whole for ever. Never make `format_1.json` again: add a file beside it."""

import base64
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from rejoinder.errors import RejoinderError
from rejoinder.runtime.ports import Head, Job
from rejoinder.storage.head_record import head_of
from tests.storage.sample import append, numbered

WRITTEN_AT = 1.8e9


@pytest.mark.parametrize("kind", ["sqlite", "dynamodb"])
def test_format_1(kind, entry, connect, travel):
    stored = json.loads(Path(__file__).with_name("format_1.json").read_text())[kind]
    if kind == "sqlite":
        with closing(sqlite3.connect(entry["db"])) as database:
            database.executescript("\n".join(stored))
    else:
        connect().table.write_all(
            item | ({"body": {"B": base64.b64decode(item["body"]["B"])}} if "body" in item else {})
            for item in stored
        )
    travel(WRITTEN_AT - time.time())
    log = connect()
    with log.hold("ada", wait=0) as hold:
        assert (hold.head.notes, hold.snapshot(), hold.receipt("1")) == (
            {"owner": "slack"},
            {"at": 2},
            {"said": "hi"},
        )
    append(log, "ada", numbered(3, 4))
    assert (log.read("ada"), log.recall("ada", "sent")) == (numbered(0, 4), 2)
    assert [entry.events for entry in log.pending(9, "events")] == [numbered(2, 3)]
    assert [entry.jobs for entry in log.pending(9, "jobs")] == [[Job("reminder", "ada", "1", {"a": 1}, 5.0)]]


def test_the_record_beside_a_redis_or_mongodb_tracker():
    assert head_of('[1,"r",{"a":1},2,"1.5,2.5"]', [1.5, 2.5, 3.5]) == Head(3, "r", {"a": 1})
    with pytest.raises(RejoinderError, match="format 2 by a newer rejoinder"):
        head_of("[2]", [])
