"""A file that is not a whole backup is refused, and changes nothing."""

import gzip
import hashlib
import json
import random
from pathlib import Path

import pytest

from rejoinder.privacy.backup import file as backup_file
from rejoinder.rooms.room import Room, log_id
from tests.storage.sample import OLD, append, numbered

ROOM = Room("0" * 8 + "-0000" * 3 + "-" + "0" * 12, "A room", 1.0)


@pytest.fixture
def good(store, old):
    for name in ("ada", "bob"):
        append(old, name, numbered(0, 3))
    store("backup", "good.gz", "--endpoints", OLD)
    return Path("good.gz").read_bytes()


@pytest.fixture
def refusal(store):
    def refusal(content):
        Path("bad.gz").write_bytes(content)
        before = set(Path().rglob("*"))
        status, output = store("restore", "bad.gz", "--no-other-erasures")
        assert (status, set(Path().rglob("*"))) == (1, before), output
        return output

    return refusal


def with_lines(good, *lines, level=9):
    """As someone would forge it, with a checksum that matches."""
    *kept, _ = gzip.decompress(good).splitlines(keepends=True)
    added = (line if isinstance(line, bytes) else json.dumps(line).encode() for line in lines)
    body = b"".join([*kept, *(line + b"\n" for line in added)])
    end = {"end": {"finished": 1.0, "sha256": hashlib.sha256(body).hexdigest()}}
    return gzip.compress(body + json.dumps(end).encode() + b"\n", level)


def conversation(name="eve", **changes):
    fields = {"id": name, "notes": {}, "length": 1, "first_time": None, "last_time": None}
    return {"conversation": fields | {"reminders": [], "messages": []} | changes}


def test_a_check_reads_the_whole_file_and_opens_no_store(store, good):
    status, output = store("restore", "good.gz", "--check")
    assert (status, Path(".rejoinder").exists()) == (0, False)
    assert output.startswith("good.gz is whole.")
    assert output.endswith("old.db.\nConversations: 2. Events: 6.\n")
    Path("forged.gz").write_bytes(with_lines(good, conversation(), {"event": {}}))
    assert store("restore", "forged.gz", "--check")[1].endswith("Conversations: 3. Events: 7.\n")


def test_a_file_that_is_cut_off_or_damaged_anywhere_is_refused(good, refusal):
    dice, text = random.Random(1), gzip.decompress(good)
    for length in (3, *dice.sample(range(10, len(good)), 6), len(good) - 1):
        assert "is cut off" in refusal(good[:length])
    # Before the tenth byte is gzip's note of the time and the system.
    for at in (*dice.sample(range(12, len(good) - 10), 10), len(good) - 5):
        assert "bad.gz is " in refusal(good[:at] + bytes([good[at] ^ 16]) + good[at + 1 :])
    assert "is cut off" in refusal(gzip.compress(b"".join(text.splitlines(keepends=True)[:-1])))
    assert "checksum" in refusal(gzip.compress(text.replace(b'"bob"', b'"rob"')))
    assert "checksum" in refusal(good + good)
    assert "format 2" in refusal(gzip.compress(text.replace(b'"format":1', b'"format":2,"new":1', 1)))
    for other in (b"", text, gzip.compress(b"A model.")):
        assert "is not a backup" in refusal(other)


def test_a_forged_file_is_refused(good, refusal):
    event, room = {"event": {}}, conversation(log_id(ROOM.id), notes=ROOM.to_notes())
    escaping = Room("../../up", "A room", 1.0)
    forgeries = [
        [room, event, {"file": {"room": ROOM.id, "key": "../../../owned", "length": 0}}],
        [room, event, {"file": {"room": ROOM.id, "key": "a\n", "length": 0}}],
        [room, event, {"file": {"room": "..", "key": "owned", "length": 0}}],
        [room, event, {"file": {"room": ROOM.id, "key": "a", "length": 1}}, {"bytes": "é"}],
        [conversation(log_id(escaping.id), notes=escaping.to_notes()), event],
        [conversation(log_id(ROOM.id), notes=ROOM.to_notes() | {"room": [1]}), event],
        [conversation(length=10**30), event],
        [conversation(reminders=[{"name": "a", "set_at": 1, "due": 1e300}]), event],
        [conversation(), {"event": "text"}],
        [conversation(), b'{"event": {"value": 1e999}}'],
        [conversation(), b'{"event": {"value": ' + b"[" * 100_000 + b"]" * 100_000 + b"}}"],
        [{"erasure": {"key": "a:b", "entry": {"format": 1, "at": 1}, "tombstone": None, "is_late": False}}],
        [{"pickle": "cos\nsystem"}],
        [[1]],
    ]
    for lines in forgeries:
        assert "is not what a backup has there" in refusal(with_lines(good, *lines))


def test_a_bomb_is_refused_and_the_emptiest_real_backup_is_not(store, old, good, refusal, monkeypatch):
    blank = {"event": "slot", "value": " " * 4_000_000}
    assert "times its size" in refusal(with_lines(good, conversation(), {"event": blank}))
    deep = b'{"event": {"value": ' + b"[" * 500 + b"]" * 500 + b"}}"
    assert "400 levels" in refusal(with_lines(good, conversation(), deep))
    append(old, "blank", [blank] * 3)
    store("backup", "good.gz", "--endpoints", OLD)
    assert store("restore", "good.gz", "--check")[0] == 0

    monkeypatch.setattr(backup_file, "_MOST_VALUES", 100)
    assert "100 values" in refusal(with_lines(good, conversation(), {"event": {"value": [[]] * 99}}))
    monkeypatch.setattr(backup_file, "_MOST_LINE_BYTES", 2**20)
    assert "at most 1 MiB" in refusal(Path("good.gz").read_bytes())
