"""A copy of the local queue in the tracker store, so that its jobs outlive the machine.

Jobs still run from the local file: a reply to a socket must leave from the process that holds the socket, and
a messenger's message must be taken while the store is down. Each process keeps its copies on a shelf of its
own, and says every few seconds that it is alive. Any other takes over the shelf of one that has gone quiet.
A job may then run twice, as any job may.
"""

import logging
import threading
import time
from pathlib import Path

from rejoinder.delivery.jobs import decode_job, encode_job, job_key
from rejoinder.delivery.queue import DEFAULT_PATH, SqliteJobQueue
from rejoinder.delivery.runner import Repeater
from rejoinder.errors import UnavailableError
from rejoinder.jsontext import digest
from rejoinder.runtime.ports import Job
from rejoinder.storage.encoding import new_token
from rejoinder.storage.log import Log, Shelves

logger = logging.getLogger(__name__)

SHELF_FORMAT = 1
_OWNERS = "job-queues"
_BEAT_SECONDS = 2.0
_GONE_AFTER_SECONDS = 10.0


class CopiedJobQueue(SqliteJobQueue):
    def __init__(self, shelves: Shelves, path: Path = DEFAULT_PATH, backlog: int = 100) -> None:
        super().__init__(path, backlog)
        self._shelves, self._name = shelves, new_token()
        # Of each job on our shelf, when it died, if it has.
        self._copied: dict[str, float | None] = {}
        self._beat_at = 0.0
        self._is_store_out = self._is_started = False
        self._copying = threading.Lock()
        self._loop = Repeater("Copying jobs to the store", self._step, _BEAT_SECONDS)

    def start(self) -> None:
        self._is_started = True
        self._loop.start()

    def put(self, job: Job) -> None:
        super().put(job)
        key = f"{digest(job.conversation_id)}-{job_key(job)}"
        if not self._is_store_out and key not in self._copied:
            try:
                self._copy(key, encode_job(job), None, None)
            except UnavailableError:
                # The job is safe in the file, and the loop copies it once the store is back.
                self._is_store_out = True

    def erase(self, conversation_id: str, *, keep_waiting: bool = False) -> None:
        super().erase(conversation_id, keep_waiting=keep_waiting)
        # After pruning, each server removes the copies of what its file has lost.
        for name in () if keep_waiting else self._shelves.items(_OWNERS):
            for key in self._shelves.items(name):
                if key.startswith(digest(conversation_id)):
                    self._shelves.remove(name, key)

    def close(self) -> None:
        """Leaves what still waits for whoever starts next, without their having to wait for us."""
        try:
            if self._is_started and self._loop.stop(_GONE_AFTER_SECONDS) and not self._is_store_out:
                self._match_the_file()
                if self._copied:
                    self._shelves.put(_OWNERS, self._name, {"version": SHELF_FORMAT, "alive_at": 0})
                elif self._beat_at:
                    self._shelves.remove(_OWNERS, self._name)
        except UnavailableError as error:
            logger.warning("The store's copy of the job queue may be out of date. %s", error)
        finally:
            super().close()

    def _step(self) -> float:
        self._match_the_file()
        self._is_store_out = False
        for name, owner in self._shelves.items(_OWNERS).items():
            is_gone = name != self._name and time.time() - owner["alive_at"] > _GONE_AFTER_SECONDS
            if is_gone and owner["version"] <= SHELF_FORMAT:
                self._take_over(name)
        return _BEAT_SECONDS

    def _match_the_file(self) -> None:
        """Other workers and `rejoinder jobs` change the file too."""
        copied, present = set(self._copied), self.deaths()
        for key in copied - present.keys():
            self._shelves.remove(self._name, key)
            self._copied.pop(key, None)
        for key, died_at in present.items():
            is_current = key in self._copied and self._copied[key] == died_at
            if not is_current and (entry := self.entry(key)):
                self._copy(key, entry.body, entry.failure, entry.died_at)
        if self._copied:
            self._beat()

    def _copy(self, key: str, body: str, failure: str | None, died_at: float | None) -> None:
        self._beat()
        self._shelves.put(
            self._name, key, {"at": time.time(), "body": body, "failure": failure, "died_at": died_at}
        )
        self._copied[key] = died_at

    def _beat(self) -> None:
        with self._copying:
            if time.time() - self._beat_at < _BEAT_SECONDS / 2:
                return
            if time.time() - self._beat_at > _GONE_AFTER_SECONDS:
                # Another process may have emptied our shelf meanwhile.
                self._copied = dict.fromkeys(self._copied, -1.0)
            self._shelves.put(_OWNERS, self._name, {"version": SHELF_FORMAT, "alive_at": time.time()})
            self._beat_at = time.time()

    def _take_over(self, name: str) -> None:
        copies = self._shelves.items(name)
        for key, copy in sorted(copies.items(), key=lambda item: item[1]["at"]):
            self.add(decode_job(copy["body"]), copy["failure"], copy["died_at"])
            self._copy(key, copy["body"], copy["failure"], copy["died_at"])
        for key in copies:
            self._shelves.remove(name, key)
        self._shelves.remove(_OWNERS, name)
        if copies:
            logger.info("Took over %d jobs from a server that has stopped.", len(copies))


def local_queue(log: Log, backlog: int = 100) -> SqliteJobQueue:
    if log.keeps_job_copies:
        return CopiedJobQueue(log.shelves, backlog=backlog)
    return SqliteJobQueue(backlog=backlog)
