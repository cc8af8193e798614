"""Conversations in Rasa's `events` table."""

import time
from collections.abc import Iterator
from typing import Any

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Head
from rejoinder.storage.encoding import decode, digest, encode, is_stand_in, key_for
from rejoinder.storage.lease import Lease, LeaseAttempt
from rejoinder.storage.log import Log, LogOptions
from rejoinder.storage.outbox import Committed, Lane, entry_from_json
from rejoinder.storage.sql.database import Database, prepare
from rejoinder.storage.sql.lease import HEAD_COLUMNS, SELECT_HEAD, STRIDE, HeadRow, SqlLease, catch_up
from rejoinder.storage.sql.values import SqlShelves, get_value, put_value, sweep_values

_ACQUIRE = f"""
INSERT INTO rejoinder_heads (sender_id, exact_id, holder, held_until) VALUES (:key, :exact, :holder, :until)
ON CONFLICT (sender_id) DO UPDATE SET holder = :holder, held_until = :until
WHERE rejoinder_heads.held_until < :now OR rejoinder_heads.holder = :holder
RETURNING {HEAD_COLUMNS}
"""
# One statement, so that it sees a replaced history wholly before or wholly after.
_READ = "SELECT data FROM events WHERE sender_id = :key {} ORDER BY sender_id, id LIMIT :count OFFSET :skip"
_FROM_MARK = "AND id >= (SELECT event_id FROM rejoinder_marks WHERE sender_id = :key AND ordinal = :mark)"
# From `events`, since a conversation that only Rasa has written has no head yet.
_HEADS = """
SELECT ends.sender_id, exact_id, length, revision, notes, first_id, last_id, first_row, last_row
FROM (
    SELECT sender_id, min(id) AS first_row, max(id) AS last_row FROM events WHERE sender_id {} :after
    GROUP BY sender_id ORDER BY sender_id LIMIT 1000
) AS ends LEFT JOIN rejoinder_heads ON rejoinder_heads.sender_id = ends.sender_id ORDER BY ends.sender_id
"""
_ALL = 2**62
_SWEEP_SECONDS = 600


class SqlLog(Log):
    def __init__(self, database: Database, options: LogOptions | None = None) -> None:
        super().__init__(SqlShelves(database), options)
        self.database = database
        self._id_limit = None if database.dialect == "sqlite" else 255
        self._next_sweep = 0.0
        prepare(database)

    def head(self, conversation_id: str) -> Head:
        key = self._key(conversation_id)
        if rows := self.database.run(SELECT_HEAD, {"key": key}):
            return self._current(key, HeadRow(*rows[0]))
        if self.database.run("SELECT 1 FROM events WHERE sender_id = :key LIMIT 1", {"key": key}):
            return self._caught_up(key)
        return Head()

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        mark, count = start - start % STRIDE, _ALL if stop is None else min(stop - start, _ALL)
        # Asking for the head also brings the marks up to date.
        if count <= 0 or (mark and self.head(conversation_id).position <= start):
            return []
        rows = self.database.run(
            _READ.format(_FROM_MARK if mark else ""),
            {"key": self._key(conversation_id), "mark": mark, "skip": start - mark, "count": count},
        )
        return [decode(data) for (data,) in rows]

    def conversation_ids(self) -> Iterator[str]:
        page = "SELECT DISTINCT sender_id FROM events WHERE sender_id {} :after ORDER BY sender_id LIMIT 1000"
        rows = self.database.run(page.format(">="), {"after": ""})
        while rows:
            yield from (self._exact_id(key) if is_stand_in(key) else key for (key,) in rows)
            rows = self.database.run(page.format(">"), {"after": rows[-1][0]})

    def heads(self) -> Iterator[tuple[str, Head]]:
        rows = self.database.run(_HEADS.format(">="), {"after": ""})
        while rows:
            for key, exact_id, *columns in rows:
                yield decode(exact_id) if exact_id else key, self._current(key, HeadRow(*columns))
            rows = self.database.run(_HEADS.format(">"), {"after": rows[-1][0]})

    def recall(self, conversation_id: str, key: str) -> Any:
        return get_value(self.database, self._key(conversation_id), f"memo {digest(key)}")

    def remember(self, conversation_id: str, key: str, value: Any) -> None:
        with self.database.transaction() as statements:
            put_value(statements, self._key(conversation_id), f"memo {digest(key)}", value)

    def close(self) -> None:
        self.database.close()

    def _acquire(self, attempt: LeaseAttempt) -> Lease | None:
        key, now = self._key(attempt.conversation_id), time.time()
        if now > self._next_sweep:
            self._next_sweep = now + _SWEEP_SECONDS
            sweep_values(self.database)
        exact = encode(attempt.conversation_id) if is_stand_in(key) else None
        rows = self.database.run(
            _ACQUIRE,
            {"key": key, "exact": exact, "holder": attempt.holder, "until": attempt.until, "now": now},
        )
        return SqlLease(attempt, self._current(key, HeadRow(*rows[0])), self.database, key) if rows else None

    def _entries(self, lane: Lane, limit: int) -> list[Committed]:
        rows = self.database.run(
            "SELECT id, entry FROM rejoinder_outbox WHERE lane = :lane ORDER BY id LIMIT :limit",
            {"lane": lane, "limit": limit},
        )
        if rows:
            # Nothing may be published that a power cut could still take back.
            self.database.sync()
        return [entry_from_json(decode(entry), str(entry_id)) for entry_id, entry in rows]

    def _remove_entries(self, lane: Lane, keys: list[str]) -> None:
        ids = ", ".join(str(int(key)) for key in keys)
        self.database.run(f"DELETE FROM rejoinder_outbox WHERE id IN ({ids})")

    def _key(self, conversation_id: str) -> str:
        return key_for(conversation_id, self._id_limit)

    def _exact_id(self, key: str) -> str:
        rows = self.database.run("SELECT exact_id FROM rejoinder_heads WHERE sender_id = :key", {"key": key})
        return str(decode(rows[0][0])) if rows and rows[0][0] else key

    def _current(self, key: str, row: HeadRow) -> Head:
        return row.head() if row.is_current else self._caught_up(key)

    def _caught_up(self, key: str) -> Head:
        with self.database.transaction() as statements:
            return catch_up(statements, key).head()
