"""The index: a SQLite file that only its owner can read, and that can be deleted at any time.

Everything in it but the marks of what was reviewed comes from the log.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.jsontext import digest as digest_of
from rejoinder.private import STATE_FOLDER, private_file
from rejoinder.project.endpoints import Endpoint
from rejoinder.rooms.room import RESERVED_ID, log_id
from rejoinder.storage.encoding import digest

FORMAT = 1
FOLDER = STATE_FOLDER / "insights"

_BUSY_SECONDS = 60
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# A conversation's number is made unique by its sender's, in the bits above these.
CONVERSATION_BITS = 24
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS senders (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, name TEXT, marks TEXT
);
CREATE TABLE IF NOT EXISTS readings (sender INTEGER PRIMARY KEY, state TEXT);
CREATE TABLE IF NOT EXISTS messages (
    sender INTEGER, number INTEGER, conversation INTEGER, time REAL, person TEXT, channel TEXT, model TEXT,
    said INTEGER, intent TEXT, confidence REAL, guess TEXT, score REAL, task TEXT, fallback INTEGER,
    unanswered INTEGER, unsure INTEGER, handover INTEGER, objection TEXT, failures TEXT, llm_calls INTEGER,
    prompt_tokens INTEGER, completion_tokens INTEGER, doubted INTEGER, text TEXT, example TEXT, reply TEXT,
    searched TEXT, PRIMARY KEY (sender, number)
);
CREATE INDEX IF NOT EXISTS messages_by_conversation ON messages (conversation);
CREATE INDEX IF NOT EXISTS messages_by_time ON messages (time);
CREATE TABLE IF NOT EXISTS tasks (
    sender INTEGER, number INTEGER, conversation INTEGER, time REAL, channel TEXT, model TEXT, name TEXT,
    kind TEXT, last_time REAL, outcome TEXT, questions TEXT, question TEXT, PRIMARY KEY (sender, number)
);
CREATE INDEX IF NOT EXISTS tasks_by_conversation ON tasks (conversation);
CREATE TABLE IF NOT EXISTS slots (
    sender INTEGER, conversation INTEGER, name TEXT, value TEXT,
    PRIMARY KEY (sender, conversation, name, value)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS reviewed (
    sender INTEGER, number INTEGER, PRIMARY KEY (sender, number)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS models (id TEXT PRIMARY KEY, name TEXT);
CREATE TABLE IF NOT EXISTS erasures (id INTEGER PRIMARY KEY, count INTEGER);
INSERT OR IGNORE INTO erasures VALUES (1, 0);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class NewerIndexError(RejoinderError):
    """A later release wrote the index."""


class Index:
    def __init__(self, path: Path | None) -> None:
        """With no path it is in memory, for a store that is."""
        self.path = path
        self._memory: sqlite3.Connection | None = None
        self._memory_lock = threading.RLock()

    @classmethod
    def of_store(cls, entry: Endpoint | None) -> "Index":
        """Each store has its own, so that a laptop's and a stack's do not displace each other."""
        if not (entry and entry.type):
            return cls(FOLDER / "local.db")
        if entry.type.lower() in ("memory", "in_memory"):
            return cls(None)
        keys = ("port", "db", "key_prefix", "collection", "table_name", "region", "endpoint_url")
        return cls.named(entry.type.lower(), entry.url, *(str(entry.options.get(key)) for key in keys))

    @classmethod
    def named(cls, *names: str | None) -> "Index":
        return cls(FOLDER / f"{digest_of(*names)[:16]}.db")

    @property
    def exists(self) -> bool:
        return self.path.exists() if self.path else self._memory is not None

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection() as connection:
                connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                try:
                    yield connection
                    connection.execute("COMMIT")
                finally:
                    connection.rollback()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                self.delete()
                raise UnavailableError(
                    f"The index {self.path} was damaged, and is gone. Try again."
                ) from error
            raise UnavailableError(f"The index {self.path} failed: {error}") from error

    def forget(self, conversation_id: str, *, keep_reviewed: bool = False) -> None:
        if not self.exists:
            return
        try:
            with self.transaction(writing=True) as connection:
                drop_sender(connection, key_of(conversation_id), keep_reviewed=keep_reviewed)
                # Whoever is reading the store just now may have this conversation in hand.
                connection.execute("UPDATE erasures SET count = count + 1")
        except (NewerIndexError, UnavailableError):
            # An erasure must not wait for what can be built again.
            self.delete()

    def delete(self) -> None:
        for suffix in ("", "-journal") if self.path else ():
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        if self.path:
            with closing(self._open()) as connection:
                yield connection
        else:
            with self._memory_lock:
                self._memory = self._memory or self._open()
                yield self._memory

    def _open(self) -> sqlite3.Connection:
        try:
            place = private_file(self.path) if self.path else ":memory:"
        except OSError as error:
            raise UnavailableError(f"The index {self.path} cannot be written: {error.strerror}.") from error
        connection = sqlite3.connect(
            place, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.row_factory = sqlite3.Row
        try:
            # No write-ahead log and no temporary file, so that erased words are in no file afterwards.
            connection.executescript("PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise NewerIndexError(
                    f"The index {self.path} was written by a newer rejoinder. Upgrade, or delete the file."
                )
            if version == 0:
                connection.executescript(_TABLES)
        except BaseException:
            connection.close()
            raise
        return connection


def sender_of(conversation_id: str) -> str:
    """A room's logs all go under the id of its own."""
    place = RESERVED_ID.fullmatch(conversation_id)
    return log_id(place["room"]) if place and place["room"] else conversation_id


def key_of(conversation_id: str) -> str:
    return digest(sender_of(conversation_id))


def drop_sender(connection: sqlite3.Connection, key: str, *, keep_reviewed: bool = False) -> None:
    change = "UPDATE senders SET marks = '{}'" if keep_reviewed else "DELETE FROM senders"
    for (sender,) in connection.execute(f"{change} WHERE key = ? RETURNING id", [key]).fetchall():
        for table in ("messages", "tasks", "slots", "readings", *(() if keep_reviewed else ("reviewed",))):
            connection.execute(f"DELETE FROM {table} WHERE sender = ?", [sender])


def forget_in_folder(conversation_id: str, but: Path | None) -> None:
    """In every store's index, since one store can go by several names. Another's just reads it again."""
    for path in FOLDER.glob("*.db"):
        if path != but:
            Index(path).forget(conversation_id)
