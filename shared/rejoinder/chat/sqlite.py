"""Chat messages in SQLite, in tables that can share a file with the conversations."""

import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from rejoinder.chat.lists import StoredText, position
from rejoinder.errors import UnavailableError
from rejoinder.storage import encoding
from rejoinder.storage.sql.database import Statements
from rejoinder.storage.sql.sqlite import SqliteDatabase

_SCHEMA = """
CREATE TABLE IF NOT EXISTS rejoinder_chat_keys (
    key TEXT PRIMARY KEY, name TEXT NOT NULL, format INTEGER NOT NULL, added INTEGER NOT NULL, expires INTEGER
);
CREATE TABLE IF NOT EXISTS rejoinder_chat_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, archived INTEGER NOT NULL,
    position TEXT NOT NULL, expires INTEGER, message TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS rejoinder_chat_order ON rejoinder_chat_messages (key, archived, position);
CREATE INDEX IF NOT EXISTS rejoinder_chat_expiry ON rejoinder_chat_messages (expires) WHERE expires NOT NULL;
CREATE INDEX IF NOT EXISTS rejoinder_chat_key_expiry ON rejoinder_chat_keys (expires) WHERE expires NOT NULL
"""
_LIVE = "(expires IS NULL OR expires > :now)"
_OF_KEY = f"FROM rejoinder_chat_messages WHERE key = :key AND archived = :archived AND {_LIVE}"


class SqliteLists:
    def __init__(self, path: Path | str) -> None:
        self._database = SqliteDatabase(path)
        with self._database.transaction() as sql:
            for statement in _SCHEMA.split(";"):
                sql.run(statement)

    def append(self, key: str, texts: Sequence[str], archived: bool, expires: int | None) -> None:
        with self._database.transaction() as sql:
            _append(sql, key, [(text, archived) for text in texts], expires)

    def insert(self, key: str, position: str, text: str, expires: int | None) -> None:
        with self._database.transaction() as sql:
            _reserve(sql, key, 0, expires)
            _write(sql, key, [(position, text, False)], expires)

    def replace(self, key: str, entries: Sequence[tuple[str, bool]], expires: int | None) -> None:
        with self._database.transaction() as sql:
            _delete(sql, key)
            _append(sql, key, entries, expires)

    def read(
        self, key: str, archived: bool, limit: int | None = None, newest_first: bool = False
    ) -> list[StoredText]:
        _exists(self._database, key)
        rows = self._database.run(
            f"SELECT position, message, archived, id, expires {_OF_KEY} "
            f"ORDER BY position {'DESC' if newest_first else 'ASC'} LIMIT :limit",
            _about(key) | {"archived": archived, "limit": -1 if limit is None else min(limit, 2**62)},
        )
        return [StoredText(*row) for row in rows]

    def count(self, key: str, archived: bool) -> int:
        _exists(self._database, key)
        return int(
            self._database.run(f"SELECT count(*) {_OF_KEY}", _about(key) | {"archived": archived})[0][0]
        )

    def remove(self, entry: StoredText) -> bool:
        return self._claim(entry, "DELETE FROM rejoinder_chat_messages")

    def archive(self, entry: StoredText) -> bool:
        return self._claim(entry, "UPDATE rejoinder_chat_messages SET archived = 1")

    def drop(self, key: str) -> list[StoredText] | None:
        with self._database.transaction() as sql:
            entries = self.read(key, archived=False) if _exists(sql, key) else None
            _delete(sql, key)
        return entries

    def erase(self, key: str) -> None:
        with self._database.transaction() as sql:
            _delete(sql, key)

    def rewrite(self, entry: StoredText, text: str) -> None:
        with self._database.transaction() as sql:
            sql.run(
                "UPDATE rejoinder_chat_messages SET message = :text WHERE id = :id",
                {"id": entry.handle, "text": text},
            )

    def scrub(self) -> None:
        with self._database.transaction() as sql:
            for table in ("keys", "messages"):
                sql.run(f"DELETE FROM rejoinder_chat_{table} WHERE expires <= :now", {"now": time.time()})
        self._database.scrub()

    def keys(self) -> list[str]:
        rows = self._database.run(f"SELECT name FROM rejoinder_chat_keys WHERE {_LIVE}", {"now": time.time()})
        return [encoding.decode(name) for (name,) in rows]

    def close(self) -> None:
        self._database.close()

    def _claim(self, entry: StoredText, change: str) -> bool:
        with self._database.transaction() as sql:
            sql.run(
                f"{change} WHERE id = :id AND archived = :was", {"id": entry.handle, "was": entry.archived}
            )
            return bool(sql.run("SELECT changes()")[0][0])


def has_chat_memory(path: Path) -> bool:
    """Opening a file as `SqliteLists` would create it, or add tables to someone else's database."""
    if not path.is_file():
        return False
    try:
        with closing(sqlite3.connect(path)) as database:
            return bool(database.execute("PRAGMA table_info(rejoinder_chat_keys)").fetchall())
    except sqlite3.OperationalError as error:
        raise UnavailableError(f"{path} cannot be read: {error}") from error
    except sqlite3.DatabaseError:
        return False


def _about(key: str) -> dict[str, object]:
    return {"key": encoding.key_for(key), "now": time.time()}


def _exists(sql: Statements, key: str) -> bool:
    rows = sql.run(f"SELECT format, {_LIVE} FROM rejoinder_chat_keys WHERE key = :key", _about(key))
    if rows:
        encoding.check_format(rows[0][0])
    return bool(rows and rows[0][1])


def _delete(sql: Statements, key: str) -> None:
    _exists(sql, key)
    for table in ("keys", "messages"):
        sql.run(f"DELETE FROM rejoinder_chat_{table} WHERE key = :key", _about(key))


def _reserve(sql: Statements, key: str, count: int, expires: int | None) -> int:
    """The first of `count` new positions."""
    # A key lasts as long as its longest-lived message, and SQLite's max(NULL, n) is NULL: for ever.
    sql.run(
        "INSERT INTO rejoinder_chat_keys VALUES (:key, :name, :format, :count, :expires) "
        "ON CONFLICT (key) DO UPDATE SET added = added + :count, expires = max(expires, :expires)",
        _about(key)
        | {
            "name": encoding.encode(key),
            "format": encoding.FORMAT_VERSION,
            "count": count,
            "expires": expires,
        },
    )
    [(added, version)] = sql.run(
        "SELECT added, format FROM rejoinder_chat_keys WHERE key = :key", _about(key)
    )
    encoding.check_format(version)
    return int(added) - count + 1


def _append(sql: Statements, key: str, entries: Sequence[tuple[str, bool]], expires: int | None) -> None:
    first = _reserve(sql, key, len(entries), expires)
    _write(sql, key, [(position(number), *entry) for number, entry in enumerate(entries, first)], expires)


def _write(sql: Statements, key: str, entries: Sequence[tuple[str, str, bool]], expires: int | None) -> None:
    common = _about(key) | {"expires": expires}
    sql.run_many(
        "INSERT INTO rejoinder_chat_messages VALUES (NULL, :key, :archived, :position, :expires, :text)",
        [common | {"position": at, "text": text, "archived": archived} for at, text, archived in entries],
    )
    # Each write clears away more than it adds, which keeps up without ever making one write slow.
    for table in ("rejoinder_chat_messages", "rejoinder_chat_keys"):
        expired = f"SELECT rowid FROM {table} WHERE expires <= :now LIMIT :most"
        sql.run(
            f"DELETE FROM {table} WHERE rowid IN ({expired})",
            {"now": time.time(), "most": len(entries) + 100},
        )
