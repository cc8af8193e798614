"""A durable job queue in a SQLite file, shared by the processes of one machine."""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from rejoinder.delivery.jobs import decode_job, encode_job, job_key
from rejoinder.errors import BacklogError, RejoinderError, UnavailableError
from rejoinder.jsontext import digest
from rejoinder.runtime.inbox import MESSAGE_JOB
from rejoinder.runtime.ports import Job
from rejoinder.storage.encoding import legible, new_token
from rejoinder.storage.sql.database import Statements
from rejoinder.storage.sql.sqlite import SqliteDatabase

DEFAULT_PATH = Path(".rejoinder/jobs.db")
FILE_FORMAT = 1

# `ready_at` is when a job may next be claimed: its due time, the end of a pause or the end of a claim.
# It is null for a dead job and for one that waits in line, so finding work is one step down an index.
_SCHEMA = (
    """CREATE TABLE jobs (
        number INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, conversation TEXT NOT NULL,
        ordered INTEGER NOT NULL, body TEXT NOT NULL, ready_at REAL, tries INTEGER NOT NULL DEFAULT 0,
        token TEXT, failure TEXT, died_at REAL
    )""",
    "CREATE UNIQUE INDEX jobs_by_key ON jobs (key)",
    "CREATE INDEX jobs_by_time ON jobs (ready_at) WHERE ready_at IS NOT NULL",
    "CREATE INDEX jobs_in_line ON jobs (conversation, number) WHERE ordered AND died_at IS NULL",
    f"PRAGMA user_version = {FILE_FORMAT}",
)
_ADVANCE_LINE = """
UPDATE jobs SET ready_at = :now WHERE ready_at IS NULL AND number = (
    SELECT min(number) FROM jobs WHERE conversation = :conversation AND ordered AND died_at IS NULL
)
"""
_LINE_LENGTH = "SELECT count(*) FROM jobs WHERE conversation = :conversation AND ordered AND died_at IS NULL"
_ERASE = "DELETE FROM jobs WHERE conversation = :digest AND NOT (:keep AND ordered AND died_at IS NULL)"
_NEXT = "SELECT number, conversation, body, tries FROM jobs WHERE ready_at <= :now ORDER BY ready_at LIMIT 1"
_NEW_ROW = "jobs (key, conversation, ordered, body, ready_at)"
_ADD = """
INSERT OR IGNORE INTO jobs (key, conversation, ordered, body, ready_at, failure, died_at)
VALUES (
    :key, :conversation, :due IS NULL, :body, CASE WHEN :died_at IS NULL THEN :due END, :failure, :died_at
)
"""
_ENTRIES = "SELECT number, body, tries, failure, died_at FROM jobs"
_CLAIMED = "number = :number AND token = :token"
_DEAD = "number = :number AND died_at IS NOT NULL"


@dataclass(frozen=True, slots=True)
class TakenJob:
    number: int
    token: str
    conversation: str
    body: str
    # Counted when claimed, so that a job which kills its process runs out of tries too.
    tries: int


@dataclass(frozen=True, slots=True)
class ListedJob:
    number: int
    body: str
    tries: int
    failure: str | None
    died_at: float | None


class SqliteJobQueue:
    def __init__(self, path: Path = DEFAULT_PATH, backlog: int = 100) -> None:
        self.path, self._backlog = path.absolute(), backlog
        self.on_put: Callable[[], None] = lambda: None
        # Whether a message must be out of the write-ahead log too as soon as it has been answered.
        self.scrubs = False
        self._lock = threading.Lock()
        self._opened: SqliteDatabase | None = None

    def start(self) -> None:
        """This queue has no work of its own to do."""

    def put(self, job: Job) -> None:
        if job.kind == MESSAGE_JOB:
            [(waiting,)] = self._database().run(_LINE_LENGTH, {"conversation": digest(job.conversation_id)})
            if waiting > self._backlog:
                raise BacklogError(f"{self._backlog} messages are waiting for this conversation already.")
        self.add(job)

    def add(self, job: Job, failure: str | None = None, died_at: float | None = None) -> None:
        """A repeat of a job that is still here, alive or dead, changes nothing."""
        row = {"key": job_key(job), "conversation": digest(job.conversation_id), "body": encode_job(job)}
        with self._transaction() as sql:
            sql.run(_ADD, row | {"due": job.due, "failure": failure, "died_at": died_at})
            _advance_line(sql, row["conversation"])
        self.on_put()

    def next_time(self) -> float | None:
        [(ready_at,)] = self._database().run("SELECT min(ready_at) FROM jobs WHERE ready_at IS NOT NULL")
        return None if ready_at is None else float(ready_at)

    def claim(self, seconds: float) -> TakenJob | None:
        with self._transaction() as sql:
            if not (rows := sql.run(_NEXT, {"now": time.time()})):
                return None
            number, conversation, body, tries = rows[0]
            claim = TakenJob(number, new_token(), conversation, body, tries + 1)
            sql.run(
                "UPDATE jobs SET ready_at = :until, token = :token, tries = :tries WHERE number = :number",
                asdict(claim) | {"until": time.time() + seconds},
            )
        return claim

    def renew(self, claims: Collection[TakenJob], seconds: float) -> None:
        with self._transaction() as sql:
            sql.run_many(
                f"UPDATE jobs SET ready_at = :until WHERE {_CLAIMED}",
                [asdict(claim) | {"until": time.time() + seconds} for claim in claims],
            )

    def finish(self, claim: TakenJob) -> None:
        # Done is done, even if the claim has meanwhile passed to another worker.
        with self._transaction() as sql:
            sql.run("DELETE FROM jobs WHERE number = :number", {"number": claim.number})
            _advance_line(sql, claim.conversation)
        if self.scrubs:
            # If another process is reading, the next job's end will do it.
            with suppress(UnavailableError):
                self._database().scrub()

    def postpone(self, claim: TakenJob, seconds: float, failure: str) -> None:
        with self._transaction() as sql:
            sql.run(
                f"UPDATE jobs SET ready_at = :until, token = NULL, failure = :failure WHERE {_CLAIMED}",
                asdict(claim) | {"until": time.time() + seconds, "failure": legible(failure)},
            )

    def set_aside(self, claim: TakenJob, failure: str) -> None:
        with self._transaction() as sql:
            sql.run(
                "UPDATE jobs SET ready_at = NULL, token = NULL, died_at = :now, failure = :failure "
                f"WHERE {_CLAIMED}",
                asdict(claim) | {"now": time.time(), "failure": legible(failure)},
            )
            _advance_line(sql, claim.conversation)

    def entries(self) -> list[ListedJob]:
        return [ListedJob(*row) for row in self._database().run(f"{_ENTRIES} ORDER BY number")]

    def deaths(self) -> dict[str, float | None]:
        """When each job died, if it has, in order of arrival. A name is two digests, `CONVERSATION-KEY`."""
        return dict(
            self._database().run("SELECT conversation || '-' || key, died_at FROM jobs ORDER BY number")
        )

    def entry(self, name: str) -> ListedJob | None:
        rows = self._database().run(f"{_ENTRIES} WHERE key = :key", {"key": name.partition("-")[2]})
        return ListedJob(*rows[0]) if rows else None

    def retry(self, number: int) -> None:
        """Give a dead job its tries again, at the back of its conversation's line."""
        with self._transaction() as sql:
            dead = {"number": number, "now": time.time()}
            for (conversation,) in sql.run(f"SELECT conversation FROM jobs WHERE {_DEAD}", dead):
                sql.run(
                    f"REPLACE INTO {_NEW_ROW} SELECT key, conversation, ordered, body, "
                    f"CASE WHEN NOT ordered THEN :now END FROM jobs WHERE {_DEAD}",
                    dead,
                )
                _advance_line(sql, conversation)
        self.on_put()

    def discard(self, number: int) -> None:
        with self._transaction() as sql:
            sql.run(f"DELETE FROM jobs WHERE {_DEAD}", {"number": number})

    def messages_of(self, conversation_id: str) -> list[str]:
        select, mine = "SELECT body FROM jobs WHERE conversation = :it", {"it": digest(conversation_id)}
        rows = self._database().run(select, mine) if self.path.exists() else ()
        return [job.id for (body,) in rows if (job := decode_job(body)).kind == MESSAGE_JOB]

    def erase(self, conversation_id: str, *, keep_waiting: bool = False) -> None:
        if not self.path.exists():
            return
        with self._transaction() as sql:
            sql.run(_ERASE, {"digest": digest(conversation_id), "keep": keep_waiting})
        self._database().scrub()

    def close(self) -> None:
        with self._lock:
            if self._opened:
                self._opened.close()
                self._opened = None

    def _transaction(self) -> AbstractContextManager[Statements]:
        return self._database().transaction()

    def _database(self) -> SqliteDatabase:
        # Opened on first use, so that a server's start does not wait for it.
        with self._lock:
            self._opened = self._opened or _open(self.path)
            return self._opened


def _open(path: Path) -> SqliteDatabase:
    try:
        database = SqliteDatabase(path)
    except RejoinderError as error:
        # To whoever brings a job, this is an outage.
        raise UnavailableError(str(error)) from error
    with ExitStack() as on_failure:
        on_failure.callback(database.close)
        with database.transaction() as sql:
            [(version,)] = sql.run("PRAGMA user_version")
            if version > FILE_FORMAT:
                raise RejoinderError(f"{path} was written by a newer rejoinder. Upgrade to use it.")
            for statement in () if version else _SCHEMA:
                sql.run(statement)
        on_failure.pop_all()
    return database


def _advance_line(sql: Statements, conversation: str) -> None:
    sql.run(_ADVANCE_LINE, {"conversation": conversation, "now": time.time()})
