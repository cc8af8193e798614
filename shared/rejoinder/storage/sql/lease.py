"""Holding a conversation and writing to it in a SQL database, whose table has no positions of its own.

A conversation's head counts its rows and knows the first and the last, and a mark gives the row at every
`STRIDE`th position. Rows that Rasa added, or that a clean-up job removed, show as ends that differ.
"""

from typing import Any, NamedTuple

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Head
from rejoinder.storage.encoding import decode, digest, encode, legible, new_token, time_of
from rejoinder.storage.lease import Lease, LeaseAttempt, Write
from rejoinder.storage.outbox import entry_to_json
from rejoinder.storage.sql.database import Database, Statements
from rejoinder.storage.sql.values import get_value, put_value

STRIDE = 64
SNAPSHOT = "snapshot"

# Not min() and max(), which PostgreSQL may answer by walking the primary key through everyone's rows.
_END = (
    "coalesce((SELECT id FROM events WHERE sender_id = :key ORDER BY sender_id {0}, id {0} LIMIT 1), 0)"
).format
FIRST_ROW, LAST_ROW = _END("ASC"), _END("DESC")
HEAD_COLUMNS = f"length, revision, notes, first_id, last_id, {FIRST_ROW}, {LAST_ROW}"
SELECT_HEAD = f"SELECT {HEAD_COLUMNS} FROM rejoinder_heads WHERE sender_id = :key"

_MINE = "sender_id = :key AND holder = :holder"
# The write condition: the lease is still ours, the head is where we left it, and Rasa has added no row.
_BEGIN_WRITE = f"""
UPDATE rejoinder_heads SET revision = :revision, notes = :notes, last_write = :token
WHERE {_MINE} AND revision = :old_revision AND length = :length AND last_id = {LAST_ROW}
    AND last_write <> :token
RETURNING last_id
"""
_INSERT_EVENT = """
INSERT INTO events (sender_id, type_name, timestamp, intent_name, action_name, data)
VALUES (:key, :type, :timestamp, :intent, :action, :data)
"""
_TABLES = ("events", "rejoinder_marks", "rejoinder_values", "rejoinder_outbox")


class HeadRow(NamedTuple):
    length: int
    revision: str
    notes: str
    first_id: int
    last_id: int
    actual_first_id: int
    actual_last_id: int

    @property
    def is_current(self) -> bool:
        return (self.first_id, self.last_id) == (self.actual_first_id, self.actual_last_id)

    def head(self) -> Head:
        return Head(self.length, self.revision, decode(self.notes))


def catch_up(statements: Statements, key: str) -> HeadRow:
    """Count the rows that someone else wrote. Call it in a transaction."""
    # The lock comes first, since a PostgreSQL statement does not see what was committed while it waited.
    statements.run(
        "INSERT INTO rejoinder_heads (sender_id) VALUES (:key) "
        "ON CONFLICT (sender_id) DO UPDATE SET holder = rejoinder_heads.holder",
        {"key": key},
    )
    row = HeadRow(*statements.run(SELECT_HEAD, {"key": key})[0])
    if row.is_current:
        return row
    only_added = row.first_id == row.actual_first_id and statements.run(
        "SELECT 1 FROM events WHERE id = :id AND sender_id = :key", {"key": key, "id": row.last_id}
    )
    if only_added:
        count_rows(statements, key, row.length, row.last_id)
    else:
        forget_positions(statements, key)
        statements.run(
            "UPDATE rejoinder_heads SET revision = :revision WHERE sender_id = :key",
            {"key": key, "revision": new_token()},
        )
        count_rows(statements, key, 0, 0)
    return HeadRow(*statements.run(SELECT_HEAD, {"key": key})[0])


def count_rows(statements: Statements, key: str, length: int, last_id: int) -> None:
    """Move the head over the rows after `last_id`, which is the last of the first `length`."""
    rows = statements.run(
        "SELECT id FROM events WHERE sender_id = :key AND id > :id ORDER BY sender_id, id",
        {"key": key, "id": last_id},
    )
    marks = [
        {"key": key, "ordinal": position, "id": event_id}
        for position, (event_id,) in enumerate(rows, length)
        if position and position % STRIDE == 0
    ]
    if marks:
        statements.run_many("INSERT INTO rejoinder_marks VALUES (:key, :ordinal, :id)", marks)
    statements.run(
        f"UPDATE rejoinder_heads SET length = :length, first_id = {FIRST_ROW}, last_id = :id "
        "WHERE sender_id = :key",
        {"key": key, "length": length + len(rows), "id": rows[-1][0] if rows else last_id},
    )


def forget_positions(statements: Statements, key: str) -> None:
    statements.run("DELETE FROM rejoinder_marks WHERE sender_id = :key", {"key": key})
    statements.run(
        f"DELETE FROM rejoinder_values WHERE sender_id = :key AND name = '{SNAPSHOT}'", {"key": key}
    )


class SqlLease(Lease):
    def __init__(self, attempt: LeaseAttempt, head: Head, database: Database, key: str) -> None:
        super().__init__(attempt, head)
        self._database = database
        self._key = key
        self._mine = {"key": key, "holder": attempt.holder}

    def receipt(self, input_id: str) -> Json | None:
        result: Json | None = get_value(self._database, self._key, f"receipt {digest(input_id)}")
        return result

    def snapshot(self) -> Json | None:
        snapshot: Json | None = get_value(self._database, self._key, SNAPSHOT)
        return snapshot

    def erase(self) -> None:
        with self._database.transaction() as statements:
            if not statements.run(f"DELETE FROM rejoinder_heads WHERE {_MINE} RETURNING 1", self._mine):
                raise self._conflict()
            for table in _TABLES:
                statements.run(f"DELETE FROM {table} WHERE sender_id = :key", self._mine)
        self._database.scrub()

    def purge(self, *, keep_receipts: bool = False) -> None:
        if not keep_receipts:
            with self._database.transaction() as statements:
                statements.run("DELETE FROM rejoinder_values WHERE sender_id = :key", self._mine)
        self._database.scrub()

    def _store(self, write: Write) -> bool:
        rows = [_event_row(self._key, event) for event in write.commit.events]
        parameters = {
            **self._mine,
            "revision": write.head.revision,
            "notes": write.notes_text,
            "token": write.token,
            "old_revision": self.head.revision,
            "length": self.head.position,
        }
        with self._database.transaction() as statements:
            begun = statements.run(_BEGIN_WRITE, parameters)
            if not begun:
                stored = "SELECT 1 FROM rejoinder_heads WHERE sender_id = :key AND last_write = :token"
                return bool(statements.run(stored, parameters))
            if write.replaces:
                statements.run("DELETE FROM events WHERE sender_id = :key", self._mine)
                forget_positions(statements, self._key)
            if rows:
                statements.run_many(_INSERT_EVENT, rows)
            length, last_id = (0, 0) if write.replaces else (self.head.position, begun[0][0])
            count_rows(statements, self._key, length, last_id)
            self._store_beside(statements, write)
        return True

    def _store_beside(self, statements: Statements, write: Write) -> None:
        if receipt := write.commit.receipt:
            put_value(statements, self._key, f"receipt {digest(receipt.input_id)}", receipt.result)
        if write.commit.snapshot is not None:
            put_value(statements, self._key, SNAPSHOT, write.commit.snapshot, expiring=False)
        for lane in write.lanes:
            statements.run(
                "INSERT INTO rejoinder_outbox (lane, sender_id, entry) VALUES (:lane, :key, :entry)",
                {"lane": lane, "key": self._key, "entry": encode(entry_to_json(write.committed, lane))},
            )

    def _extend(self, until: float) -> bool:
        extend = f"UPDATE rejoinder_heads SET held_until = :until WHERE {_MINE} RETURNING 1"
        return bool(self._database.run(extend, {**self._mine, "until": until}))

    def _release(self) -> None:
        if not self.head.revision:
            self._database.run(f"DELETE FROM rejoinder_heads WHERE {_MINE} AND revision = ''", self._mine)
        self._database.run(
            f"UPDATE rejoinder_heads SET holder = '', held_until = 0 WHERE {_MINE}", self._mine
        )


def _event_row(key: str, event: Json) -> Json:
    parsed = event.get("parse_data")
    return {
        "key": key,
        "type": _label(event.get("event")) or "",
        "timestamp": time_of(event),
        "intent": _label(_member(_member(parsed, "intent"), "name")) if parsed else None,
        "action": _label(event.get("name")),
        "data": encode(event),
    }


def _member(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _label(value: Any) -> str | None:
    return legible(value[:255]) if isinstance(value, str) else None
