"""`rejoinder store backup` and `restore`: what comes back, and what is not done twice."""

import os
import stat
import time
from contextlib import closing
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import pytest

from rejoinder import ChatStore
from rejoinder.errors import UnavailableError
from rejoinder.privacy.backup.file import PAGE_EVENTS
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.holding import HeldConversation, Journal
from rejoinder.runtime.inbox import message_job
from rejoinder.runtime.models import OneModel
from rejoinder.runtime.ports import Inbound, NoOutlets, Route
from rejoinder.storage.opening import DAY
from rejoinder.storage.sql.lease import SqlLease
from rejoinder.storage.sql.log import SqlLog
from tests.storage.sample import OLD, append, numbered, replace, say
from tests.support.databases import SHARED_KINDS, open_entry


class Messenger(NoOutlets):
    """It keeps what it is sent, unless it is down."""

    def __init__(self, *, is_down=False):
        self.sent, self.is_down = [], is_down

    def get(self, channel):
        return self

    def render(self, conversation_id, route, reply):
        return [reply]

    def send(self, conversation_id, route, part, key):
        if self.is_down:
            raise UnavailableError("The messenger is down.")
        self.sent.append(part["text"])


def message(text, input_id):
    return Inbound("ada", text, Route("slack", {"thread": 7}), "slack", input_id)


def move(store, *flags):
    """Backs up the old store, and restores it to the default one."""
    assert store("backup", "b.gz", "--endpoints", OLD)[0] == 0
    return store("restore", "b.gz", *flags)


def test_a_backup_passes_through_every_store_unchanged_and_leaves_no_work(store, new_entry):
    histories = {
        "a/b\0\ud800": numbered(0, PAGE_EVENTS + 3),
        "7": [{"event": "slot", "value": {"$": [1.0, 10**30, True, None], "\udc00": "\u2028\n"}}],
    }
    notes = {"owner": "slack", "route": {"channel": "slack", "address": {"\ud800": 1.0}}}
    entries = [new_entry(kind) for kind in [*SHARED_KINDS, "sqlite"]]
    for name, events in histories.items():
        append(open_entry(entries[0], publishing=True), name, events, notes=notes)
    for source, target in pairwise(entries):
        assert store("backup", "b.gz", "--endpoints", source) == (
            0,
            "Wrote b.gz. Conversations: 2. Events: 1,004.\n",
        )
        # The old store's file is `3.yml`, and is found by itself.
        assert store("restore", "b.gz", "-v", "--endpoints", target) == (0, "Conversations: 2 restored.\n")
        with closing(open_entry(target)) as log:
            assert repr({name: log.read(name) for name in histories}) == repr(histories)
            assert repr(log.head("7").notes) == repr(notes)
            assert log.pending(9, "events") == log.pending(9, "jobs") == []
    assert stat.S_IMODE(Path("b.gz").stat().st_mode) == 0o600


def test_chat_memory_keeps_its_order_its_archive_and_its_expiry(store, old, new_entry, travel):
    odd = {"role": "user", "content": (b"\0", {1: float("inf")})}
    with closing(ChatStore("more.db")) as more, closing(ChatStore(ttl_seconds=100)) as brief:
        brief.add_message("both", {"content": "brief"})
        (lasting := ChatStore()).add_messages("both", [odd, {"content": "last"}])
        lasting.archive_oldest_messages("both", 2)
        lasting.set_messages("emptied", [])
        more.add_message("elsewhere", odd)
    store("backup", "b.gz", "--endpoints", OLD, "--chat-file", "more.db")
    open_entry(entry := new_entry("dynamodb")).close()
    for outcome in ("3 restored", "1 restored, 2 already there"):
        assert f"Chats: {outcome}.\n" in store("restore", "b.gz", "--table", entry["table_name"])[1]
    restored = ChatStore(table=entry["table_name"])
    assert restored.get_keys() == ["both", "elsewhere", "emptied"]
    assert restored.get_messages("both", archived=True) == [{"content": "brief"}, odd]
    travel(200)
    assert restored.get_messages("both", archived=None) == [odd, {"content": "last"}]


def test_a_form_carries_on_and_nothing_old_is_said_or_done_again(store, old, new, model):
    before = Assistant(old, OneModel(model), outlets=Messenger(is_down=True))
    before.converse(answered := message("picnic", "1"))
    with old.hold("ada", wait=0) as hold:
        # As a crash during its custom action leaves a turn.
        half_done = message_job(message("count", "2"))
        journal = Journal(answered.route, "key", time.time(), time.time() + 99, half_done, "2")
        HeldConversation("ada", hold, old, NoOutlets(), lambda _: {}).save(journal)
    assert {"unsent", "unfinished"} <= old.head("ada").notes.keys()
    assert move(store) == (0, "Conversations: 1 restored.\n")

    after = Assistant(new, OneModel(model), outlets=(messenger := Messenger()))
    for job in (message_job(answered), half_done):
        after.run_job(job)
    assert (messenger.sent, new.read("ada")) == ([], old.read("ada"))
    assert new.pending(9, "events") == new.pending(9, "jobs") == []
    for job in (message_job(message("Ada", "3")), message_job(answered)):
        after.run_job(job)
    assert messenger.sent == ["To eat?"]


@pytest.mark.parametrize("is_old_store_lost", [False, True])
def test_only_reminders_that_have_not_fired_are_scheduled(store, old, new, model, travel, is_old_store_lost):
    now = time.time()
    due = {"fired": -9, "by-rasa": -8, "overdue": -2 * DAY, "fires-since": 5, "falls-due": 6, "later": 999}
    before = Assistant(old, OneModel(model))
    say(before, "hello")

    def fire(name):
        metadata = {"is_external": True} | ({} if name == "by-rasa" else {"reminder": name})
        parsed = {"intent": {"name": "recall" if name == "by-rasa" else "greet"}}
        append(old, "ada", [{"event": "user", "timestamp": now, "parse_data": parsed, "metadata": metadata}])

    for name, seconds in due.items():
        reminder = {"event": "reminder", "timestamp": now, "name": name, "kill_on_user_msg": False}
        when = datetime.fromtimestamp(now + seconds, UTC).isoformat()
        append(
            old, "ada", [reminder | {"intent": "recall" if name == "by-rasa" else "greet", "date_time": when}]
        )
    fire("fired")
    fire("by-rasa")
    store("backup", "b.gz", "--endpoints", OLD)
    travel(60)
    fire("fires-since")
    if is_old_store_lost:
        Path("old.db").unlink()
    for _ in range(2):
        assert store("restore", "b.gz", "--no-other-erasures")[0] == 0

    jobs = [job for waiting in new.pending(9, "jobs") for job in waiting.jobs]
    expected = ["overdue", *["fires-since"] * is_old_store_lost, "falls-due", "later"]
    assert [(job.payload["name"], round(job.due - now)) for job in jobs] == [
        (it, due[it]) for it in expected
    ] * 2
    for job in jobs:
        Assistant(new, OneModel(model)).run_job(job)
    assert sum(event["event"] == "bot" for event in new.read("ada")) == 1 + len(expected)


def test_a_restore_loses_no_newer_turn(store, old, new, model, caplog):
    for name in ("behind", "ahead", "other", "masked"):
        append(old, name, numbered(0, 5))
    say(Assistant(old, OneModel(model)), "picnic")
    held = {
        "behind": numbered(0, 2),
        "ahead": numbered(0, 9),
        "other": numbered(1, 2),
        "masked": numbered(3, 8),
    }
    for name, events in held.items():
        append(new, name, events, notes={"masked": 1} if name == "masked" else None)
    say(Assistant(new, OneModel(model)), "hello")
    held |= {"behind": numbered(0, 5), "ada": old.read("ada") + new.read("ada")}

    assert move(store) == (
        1,
        "Conversations: 2 restored, 1 already there, 1 different, 1 kept as the store has them.\n",
    )
    assert '"other" has another history' in caplog.text
    assert {name: new.read(name) for name in held} == held
    assert store("restore", "b.gz", "--overwrite")[0] == 0
    assert store("copy", "--from-endpoints", OLD, "--overwrite")[0] == 0
    assert (new.read("other"), new.read("masked")) == (numbered(0, 5), held["masked"])


def test_a_restore_that_was_cut_short_is_run_again(store, old, new, monkeypatch):
    append(old, "ada", events := numbered(0, PAGE_EVENTS + 1), notes={"owner": "slack"})
    real = SqlLease._store

    def fail_after_a_page(lease, write):
        if lease.head.position:
            raise UnavailableError("The store is out.")
        return real(lease, write)

    with monkeypatch.context() as outage:
        outage.setattr(SqlLease, "_store", fail_after_a_page)
        status, output = move(store)
    assert (status, new.head("ada").notes) == (1, {"owner": "slack"})
    assert "Run the same command again" in output
    assert store("restore", "b.gz")[0] == 0
    assert new.read("ada") == events


def test_a_history_that_is_replaced_while_it_is_read_is_read_again(store, old, new, monkeypatch):
    append(old, "ada", numbered(0, PAGE_EVENTS + 1))
    real, replacements = SqlLog.read, [numbered(7, PAGE_EVENTS + 8)]

    def read_and_replace(log, *range):
        events = real(log, *range)
        if replacements:
            replace(old, "ada", replacements.pop())
        return events

    monkeypatch.setattr(SqlLog, "read", read_and_replace)
    move(store)
    assert new.read("ada") == numbered(7, PAGE_EVENTS + 8)


def test_a_failed_backup_never_replaces_a_good_one(store, old):
    append(old, "ada", numbered(0, 2))
    append(old, "bob", numbered(0, 2))
    store("backup", "b.gz", "--endpoints", OLD)
    good = Path("b.gz").read_bytes()
    Path(killed := ".b.gz.of-a-killed-one.unfinished").touch()
    os.utime(killed, (0, 0))
    Path("notes.txt").write_text("Not a backup.")
    refusals = {
        "another store": ("b.gz", "--endpoints", {"type": "sql", "db": "empty.db"}),
        "is a whole backup": ("b.gz", "--endpoints", OLD, "--only-erasures"),
        "is not a backup": ("notes.txt", "--endpoints", OLD),
        "no folder": ("nowhere/b.gz", "--endpoints", OLD),
        "not a plain file": (".", "--endpoints", OLD),
    }
    for reason, words in refusals.items():
        status, output = store("backup", *words)
        assert (status, reason in output) == (1, True), output

    old.database.run("UPDATE events SET data = '{' WHERE sender_id = 'ada'")
    assert store("backup", "b.gz", "--endpoints", OLD) == (
        1,
        "Wrote b.gz.incomplete. Conversations: 1. Events: 2.\n",
    )
    old.database.run("DROP TABLE rejoinder_heads")
    assert "failed" in store("backup", "b.gz", "--endpoints", OLD)[1]
    assert Path("b.gz").read_bytes() == good
    assert not list(Path().glob(".b.gz*"))
