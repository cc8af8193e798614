"""SQLite through the standard library, in a file or in memory."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.private import private_file, withdraw_from_others
from rejoinder.storage.log import LogOptions
from rejoinder.storage.sql.database import Parameters, Statements
from rejoinder.storage.sql.log import SqlLog

MEMORY = ":memory:"

_BUSY_SECONDS = 10.0
_SETTINGS = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON"
_sync_data = getattr(os, "fdatasync", os.fsync)


class MemoryLog(SqlLog):
    def __init__(self, options: LogOptions | None = None) -> None:
        super().__init__(SqliteDatabase(MEMORY), options)


class SqliteDatabase:
    """Threads share one connection: SQLite has one writer anyway, and would wait for it by sleeping."""

    dialect = "sqlite"

    def __init__(self, path: Path | str, *, uri: bool = False) -> None:
        self.path = path
        self._lock = threading.RLock()
        try:
            if path != MEMORY and not uri:
                # SQLite gives a new -wal or -shm file the database's mode.
                private_file(path)
                for suffix in ("-wal", "-shm"):
                    withdraw_from_others(Path(f"{path}{suffix}"))
            self._connection = sqlite3.connect(
                path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=uri
            )
            self._log_ahead()
            self._write_ahead_log = self._find_write_ahead_log()
        except (sqlite3.Error, OSError) as error:
            raise RejoinderError(f"{path} cannot be opened as a SQLite database: {error}") from error

    def run(self, sql: str, parameters: Parameters | None = None) -> Sequence[Any]:
        with self._lock:
            try:
                return self._connection.execute(sql, parameters or {}).fetchall()
            except sqlite3.DatabaseError as error:
                raise self._failure(error) from error

    def run_many(self, sql: str, rows: Sequence[Parameters]) -> None:
        with self._lock:
            try:
                self._connection.executemany(sql, rows)
            except sqlite3.DatabaseError as error:
                raise self._failure(error) from error

    @contextmanager
    def transaction(self) -> Iterator[Statements]:
        with self._lock:
            try:
                self.run("BEGIN IMMEDIATE")
                yield self
                self.run("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self.run("ROLLBACK")
        # Not by SQLite's own commit, which would keep every other writer waiting for the disk too.
        self.sync()

    def sync(self) -> None:
        """This is all that `synchronous = FULL` adds to a commit in a write-ahead log."""
        if self._write_ahead_log:
            try:
                file = os.open(self._write_ahead_log, os.O_RDWR)
                try:
                    _sync_data(file)
                finally:
                    os.close(file)
            except OSError as error:
                raise self._failure(error) from error

    def scrub(self) -> None:
        # Deleted rows are overwritten in the database, but their old pages stay in the write-ahead log.
        if self.run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            raise UnavailableError(
                f"Another program is reading {self.path}, which still holds erased text. Erase again."
            )

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _log_ahead(self) -> None:
        # SQLite does not wait for a process that is changing the journal mode at the same moment.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                self._connection.executescript(_SETTINGS)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
            else:
                return

    def _find_write_ahead_log(self) -> str | None:
        """It lies beside the file that any links lead to. Where there is none, SQLite syncs by itself."""
        if self._connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            self._connection.execute("PRAGMA synchronous = FULL")
            return None
        [(file,)] = self._connection.execute("SELECT CAST(file AS BLOB) FROM pragma_database_list LIMIT 1")
        return f"{os.fsdecode(file)}-wal"

    def _failure(self, error: Exception) -> UnavailableError:
        return UnavailableError(f"The SQLite database {self.path} failed: {error}")
