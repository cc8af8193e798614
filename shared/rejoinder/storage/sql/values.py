"""The rows of `rejoinder_values`: receipts, snapshots, remembered values and shelves."""

import time
from typing import Any

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import RECEIPT_SECONDS
from rejoinder.storage.encoding import decode, encode, stand_in
from rejoinder.storage.sql.database import Database, Statements


def get_value(statements: Statements, key: str, name: str) -> Any:
    rows = statements.run(
        "SELECT value FROM rejoinder_values "
        "WHERE sender_id = :key AND name = :name AND (expires IS NULL OR expires > :now)",
        {"key": key, "name": name, "now": time.time()},
    )
    return decode(rows[0][0]) if rows else None


def put_value(statements: Statements, key: str, name: str, value: Any, *, expiring: bool = True) -> None:
    now = time.time()
    statements.run(
        "INSERT INTO rejoinder_values VALUES (:key, :name, :value, :expires) "
        "ON CONFLICT (sender_id, name) DO UPDATE SET value = excluded.value, expires = excluded.expires",
        {
            "key": key,
            "name": name,
            "value": encode(value),
            "expires": now + RECEIPT_SECONDS if expiring else None,
        },
    )


def sweep_values(statements: Statements) -> None:
    statements.run("DELETE FROM rejoinder_values WHERE expires < :now", {"now": time.time()})


class SqlShelves:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, shelf: str, key: str) -> Json | None:
        value: Json | None = get_value(self._database, _owner(shelf), key)
        return value

    def put(self, shelf: str, key: str, value: Json) -> None:
        with self._database.transaction() as statements:
            put_value(statements, _owner(shelf), key, value, expiring=False)

    def remove(self, shelf: str, key: str) -> None:
        self._database.run(
            "DELETE FROM rejoinder_values WHERE sender_id = :owner AND name = :key",
            {"owner": _owner(shelf), "key": key},
        )

    def items(self, shelf: str) -> dict[str, Json]:
        rows = self._database.run(
            "SELECT name, value FROM rejoinder_values WHERE sender_id = :owner", {"owner": _owner(shelf)}
        )
        return {key: decode(value) for key, value in rows}


def _owner(shelf: str) -> str:
    """It begins as a stand-in does, and ends as none does, so that no conversation's id can name it."""
    return f"{stand_in('shelf')} {shelf}"
