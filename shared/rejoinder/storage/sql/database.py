"""The tables of the SQL log, Rasa's `events` among them, and what the log needs from a driver.

Statements are those that SQLite and PostgreSQL share.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from rejoinder.errors import RejoinderError
from rejoinder.storage.encoding import FORMAT_VERSION, check_format

Parameters = Mapping[str, Any]

_EVENT_COLUMNS = {"id", "sender_id", "type_name", "timestamp", "intent_name", "action_name", "data"}

_TABLES = """
CREATE TABLE IF NOT EXISTS events (
    id {serial} NOT NULL PRIMARY KEY,
    sender_id VARCHAR(255) NOT NULL,
    type_name VARCHAR(255) NOT NULL,
    timestamp FLOAT,
    intent_name VARCHAR(255),
    action_name VARCHAR(255),
    data TEXT
);
CREATE INDEX IF NOT EXISTS ix_events_sender_id ON events (sender_id);
CREATE TABLE rejoinder_heads (
    sender_id TEXT PRIMARY KEY,
    exact_id TEXT,
    revision TEXT NOT NULL DEFAULT '',
    length BIGINT NOT NULL DEFAULT 0,
    first_id BIGINT NOT NULL DEFAULT 0,
    last_id BIGINT NOT NULL DEFAULT 0,
    notes TEXT NOT NULL DEFAULT '{{}}',
    last_write TEXT NOT NULL DEFAULT '',
    holder TEXT NOT NULL DEFAULT '',
    held_until FLOAT NOT NULL DEFAULT 0
){clustered};
CREATE TABLE rejoinder_marks (
    sender_id TEXT, ordinal BIGINT, event_id BIGINT NOT NULL, PRIMARY KEY (sender_id, ordinal)
){clustered};
CREATE TABLE rejoinder_values (
    sender_id TEXT, name TEXT, value TEXT NOT NULL, expires FLOAT, PRIMARY KEY (sender_id, name)
);
CREATE INDEX rejoinder_values_expiry ON rejoinder_values (expires) WHERE expires IS NOT NULL;
CREATE TABLE rejoinder_outbox (
    id {counter}, lane TEXT NOT NULL, sender_id TEXT NOT NULL, entry TEXT NOT NULL
);
CREATE INDEX rejoinder_outbox_order ON rejoinder_outbox (lane, id);
CREATE TABLE rejoinder_format (version INTEGER NOT NULL);
INSERT INTO rejoinder_format VALUES ({version})
{more}
"""
_DIALECTS = {
    "sqlite": {
        "serial": "INTEGER",
        "counter": "INTEGER PRIMARY KEY AUTOINCREMENT",
        "clustered": " WITHOUT ROWID",
        "more": "",
    },
    "postgresql": {
        "serial": "SERIAL",
        "counter": "BIGSERIAL PRIMARY KEY",
        "clustered": "",
        # Every SQLite index ends in the row's id already.
        "more": "; CREATE INDEX IF NOT EXISTS rejoinder_events_order ON events (sender_id, id)",
    },
}
_COLUMNS = {
    "sqlite": "SELECT name FROM pragma_table_info(:name)",
    "postgresql": "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(:name)",
}


class Statements(Protocol):
    def run(self, sql: str, parameters: Parameters | None = None) -> Sequence[Any]:
        """The rows, if it gives any. Parameters are written `:name`."""

    def run_many(self, sql: str, rows: Sequence[Parameters]) -> None: ...


class Database(Statements, Protocol):
    """Thread-safe. A statement outside a transaction is atomic, but may not survive a power cut."""

    @property
    def dialect(self) -> str:
        """`sqlite` or `postgresql`."""

    def transaction(self) -> AbstractContextManager[Statements]:
        """On disk once it ends."""

    def sync(self) -> None:
        """Others may see a transaction just before it ends. After this, all that has been seen is on disk."""

    def scrub(self) -> None:
        """Removes deleted rows from the database's own files, as far as a client can."""

    def close(self) -> None: ...


def prepare(database: Database) -> None:
    if not _columns(database, database.dialect, "rejoinder_format"):
        with database.transaction() as statements:
            _create(statements, database.dialect)
    check_format(database.run("SELECT max(version) FROM rejoinder_format")[0][0])


def _create(statements: Statements, dialect: str) -> None:
    if dialect == "postgresql":
        statements.run("SELECT pg_advisory_xact_lock(hashtext('rejoinder_format'))")
    if _columns(statements, dialect, "rejoinder_format"):
        return
    found = _columns(statements, dialect, "events")
    if found and (missing := _EVENT_COLUMNS - found):
        raise RejoinderError(
            "This database has an 'events' table that is not a tracker store's: it lacks the columns "
            f"{', '.join(sorted(missing))}. Give the tracker store a database of its own."
        )
    for statement in _TABLES.format(version=FORMAT_VERSION, **_DIALECTS[dialect]).split(";"):
        statements.run(statement)


def _columns(statements: Statements, dialect: str, table: str) -> set[str]:
    return {name for (name,) in statements.run(_COLUMNS[dialect], {"name": table})}
