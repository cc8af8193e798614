"""The part of holding a conversation that is the same on every store."""

import dataclasses
import logging
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rejoinder.errors import UnavailableError, WriteConflictError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Commit, Head
from rejoinder.storage.encoding import decode, encode, new_token
from rejoinder.storage.outbox import Committed, Lane, lanes_of

logger = logging.getLogger(__name__)

_KEEPER_SECONDS = 0.2


@dataclasses.dataclass(frozen=True, slots=True)
class LeaseAttempt:
    """One attempt to hold a conversation."""

    conversation_id: str
    holder: str
    until: float
    seconds: float
    publishing: bool
    wake: Callable[[], None]


@dataclasses.dataclass(frozen=True, slots=True)
class Write:
    """A commit, placed in its log."""

    commit: Commit
    replaces: bool
    # Stored with it, so that a second attempt recognises a first that timed out after it succeeded.
    token: str
    microseconds: int
    head: Head
    notes_text: str
    committed: Committed
    lanes: list[Lane]


class Lease(ABC):
    """A store's `Hold`. Time only says when another may take over: safety rests on the holder's token."""

    def __init__(self, attempt: LeaseAttempt, head: Head) -> None:
        self.attempt = attempt
        self.head = head
        self._until = self._wanted_until = attempt.until
        self._term = attempt.seconds
        self._changing = threading.RLock()
        self._ended = False

    def append(self, commit: Commit) -> None:
        self.put(self._placed(commit, replaces=False))

    def replace(self, commit: Commit) -> None:
        self.put(self._placed(commit, replaces=True))

    def renew(self, seconds: float) -> None:
        """The store is asked for one term at a time, so a process that dies holds up nobody for longer."""
        self._wanted_until = max(self._wanted_until, time.time() + seconds)
        if self._until - time.time() < min(seconds, self._term * 2 / 3) and not self.prolong():
            raise self._conflict()
        if self._wanted_until > self._until:
            _keeper.keep(self)

    def prolong(self) -> bool:
        with self._changing:
            until = time.time() + self._term
            if self._ended or not self._extend(until):
                return False
            self._until = until
            return True

    def seconds_until_renewal(self) -> float | None:
        """None if the lease lasts as long as it is wanted."""
        is_wanted = not self._ended and self._wanted_until > max(self._until, time.time())
        return self._until - self._term * 2 / 3 - time.time() if is_wanted else None

    def end(self) -> None:
        _keeper.forget(self)
        try:
            with self._changing:
                self._ended = True
                self._release()
        except UnavailableError as error:
            # What was committed stands, so the caller has nothing to mend.
            logger.warning("A conversation stays held until its lease runs out. %s", error)

    @contextmanager
    def ended_on_failure(self) -> Iterator[None]:
        """For work between taking the lease and handing it over."""
        try:
            yield
        except BaseException:
            self.end()
            raise

    def put_aside(self, write: Write, notes: Json | None = None) -> None:
        """Keep the receipt and the outbox entries of a write whose events go to another store."""
        own = self._placed(Commit((), notes, receipt=write.commit.receipt), replaces=False)
        self.put(dataclasses.replace(own, committed=write.committed, lanes=write.lanes))

    def put(self, write: Write) -> None:
        if self._ended or not self._store_surely(write):
            raise self._conflict()
        self.head = write.head
        if write.lanes:
            self.attempt.wake()

    def _placed(self, commit: Commit, replaces: bool) -> Write:
        start = 0 if replaces else self.head.position
        revision = new_token() if replaces or not self.head.revision else self.head.revision
        notes = encode(self.head.notes if commit.notes is None else commit.notes)
        publish = commit.publish and self.attempt.publishing
        committed = Committed(
            self.attempt.conversation_id,
            revision,
            start,
            commit.events,
            commit.jobs,
            publish,
            published=commit.published,
        )
        head = Head(start + len(commit.events), revision, decode(notes))
        now = time.time_ns() // 1000
        return Write(commit, replaces, new_token(), now, head, notes, committed, lanes_of(committed))

    def _store_surely(self, write: Write) -> bool:
        try:
            return self._store(write)
        except UnavailableError:
            if self._store(write):
                return True
            # The next holder may have written over the trace of the first attempt, so this is no conflict.
            raise

    def _conflict(self) -> WriteConflictError:
        return WriteConflictError("The conversation passed to another writer, so nothing was stored.")

    @abstractmethod
    def receipt(self, input_id: str) -> Json | None: ...

    @abstractmethod
    def snapshot(self) -> Json | None: ...

    @abstractmethod
    def erase(self) -> None:
        """Remove the conversation and all that is kept beside it. Nothing may be written afterwards."""

    @abstractmethod
    def purge(self, *, keep_receipts: bool = False) -> None: ...

    @abstractmethod
    def _store(self, write: Write) -> bool:
        """True if this attempt or an earlier one stored it. False if the lease or the log has moved."""

    @abstractmethod
    def _extend(self, until: float) -> bool: ...

    @abstractmethod
    def _release(self) -> None: ...


class _Keeper:
    """One thread that renews the leases of this process while their holders wait for something slow."""

    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self._leases: set[Lease] = set()
        self._starting, self._is_running = threading.Lock(), False

    def keep(self, lease: Lease) -> None:
        with self._starting:
            self._leases.add(lease)
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="Renewing leases", daemon=True).start()

    def forget(self, lease: Lease) -> None:
        self._leases.discard(lease)

    def _run(self) -> None:
        while True:
            # An event, since the fault run's clock replaces `time.sleep`.
            threading.Event().wait(_KEEPER_SECONDS)
            with self._starting:
                self._is_running = bool(leases := list(self._leases))
            if not leases:
                return
            for lease in leases:
                with suppress(UnavailableError):
                    if (wait := lease.seconds_until_renewal()) is None or (wait <= 0 and not lease.prolong()):
                        self.forget(lease)


_keeper = _Keeper()
