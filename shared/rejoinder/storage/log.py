"""The storage port: a conversation's log, its lease, and the small tables that a store keeps beside it."""

import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Protocol
from weakref import WeakValueDictionary

from rejoinder.errors import BacklogError, BusyError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import ConversationLog, Head
from rejoinder.storage.encoding import digest, new_token
from rejoinder.storage.erasures import ErasureRecord
from rejoinder.storage.lease import Lease, LeaseAttempt
from rejoinder.storage.outbox import Committed, Lane

LEASE_SECONDS = 15.0

_FIRST_PAUSE, _LONGEST_PAUSE = 0.004, 0.2


class Shelves(Protocol):
    """Lasting values that belong to no conversation. Names and keys are short, of letters, digits and `-`."""

    def get(self, shelf: str, key: str) -> Json | None: ...

    def put(self, shelf: str, key: str, value: Json) -> None: ...

    def remove(self, shelf: str, key: str) -> None: ...

    def items(self, shelf: str) -> dict[str, Json]: ...


@dataclass(frozen=True, slots=True)
class LogOptions:
    # Whether anything takes events from the outbox. If not, they are not put there.
    publishing: bool = False
    # The longest that a crashed holder delays the next.
    lease_seconds: float = LEASE_SECONDS
    # The same for a process that had claimed a lane of the outbox.
    claim_seconds: float = LEASE_SECONDS
    # Conversations that have been idle for this long are erased.
    retention_seconds: float | None = None
    # For a command on a stack's table, which does not know the stack's retention and must not lift it.
    leaves_expiry: bool = False
    # How many may wait for one conversation.
    backlog: int = 100
    counts_waiters_in_store: bool = False


@dataclass
class _Gate:
    lock: threading.Lock = field(default_factory=threading.Lock)
    # The holder, and those that wait.
    threads: int = 0


class Log(ABC):
    """A store's `ConversationLog`, and the outbox of its commits."""

    def __init__(self, shelves: Shelves, options: LogOptions | None = None) -> None:
        self.shelves, self.options = shelves, options or LogOptions()
        # True for a store that may outlive its machine's job queue.
        self.keeps_job_copies = False
        self._gates: WeakValueDictionary[str, _Gate] = WeakValueDictionary()
        self._gates_lock = threading.Lock()
        self._watchers: list[Callable[[], object]] = []
        self._claimed: dict[Lane, Lease] = {}

    @property
    def patience(self) -> float:
        """A wait for the lease that outlasts a crashed holder."""
        return 2 * self.options.lease_seconds

    @property
    def lifetime(self) -> float | None:
        """The seconds for which an idle conversation is kept, if that is limited."""
        return self.options.retention_seconds

    @contextmanager
    def hold(self, conversation_id: str, *, wait: float) -> Iterator[Lease]:
        deadline = time.monotonic() + wait
        with self._gate(conversation_id, wait):
            lease = self._try_to_hold(conversation_id, self.options.lease_seconds)
            if not lease:
                with self._among_other_processes(conversation_id, wait):
                    lease = self._await(conversation_id, deadline)
            if not lease:
                raise _busy(wait)
            try:
                yield lease
            finally:
                lease.end()

    def hold_to_erase(self, conversation_id: str, *, wait: float) -> AbstractContextManager[Lease]:
        return self.hold(conversation_id, wait=wait)

    def delete(self, conversation_id: str) -> None:
        """Erase the events and everything kept beside them. The caller must not hold the lease."""
        with (
            ErasureRecord(self).erasing(conversation_id),
            self.hold_to_erase(conversation_id, wait=self.patience) as lease,
        ):
            lease.erase()

    def heads(self) -> Iterator[tuple[str, Head]]:
        """Every conversation with its head. A store that can list both at once does so."""
        return ((conversation_id, self.head(conversation_id)) for conversation_id in self.conversation_ids())

    def pending(self, limit: int, lane: Lane) -> list[Committed]:
        """The oldest entries, those of each conversation in order, with only that lane's share of each.

        Getting any claims the lane: other processes get none until `settle`, or until it runs out.
        """
        self._give_up(lane)
        if not self._has_entries(lane):
            return []
        # A lane is claimed like a conversation, which it never becomes, as nothing is written to it.
        lease = self._try_to_hold(f"\0outbox {lane}", self.options.claim_seconds)
        if not lease:
            return []
        self._claimed[lane] = lease
        lease.renew(2 * self.options.claim_seconds)
        entries: list[Committed] = []
        try:
            entries = self._entries(lane, limit)
        finally:
            if not entries:
                self._give_up(lane)
        return entries

    def settle(self, done: Sequence[Committed], lane: Lane) -> None:
        """Remove these entries, which may be none, and give up the claim. The others come again."""
        try:
            if done:
                self._remove_entries(lane, [entry.key for entry in done])
        finally:
            self._give_up(lane)

    def watch(self, wake: Callable[[], object]) -> None:
        """Call `wake` after each commit by this process that leaves an entry."""
        self._watchers.append(wake)

    @contextmanager
    def _gate(self, conversation_id: str, wait: float) -> Iterator[None]:
        """Threads queue here, so that only one of them at a time asks the store."""
        with self._gates_lock:
            gate = self._gates.setdefault(conversation_id, _Gate())
            if gate.threads > self.options.backlog:
                raise _backlog(self.options.backlog)
            gate.threads += 1
        try:
            if not gate.lock.acquire(timeout=min(max(wait, 0), threading.TIMEOUT_MAX)):
                raise _busy(wait)
            try:
                yield
            finally:
                gate.lock.release()
        finally:
            with self._gates_lock:
                gate.threads -= 1

    @contextmanager
    def _among_other_processes(self, conversation_id: str, wait: float) -> Iterator[None]:
        """Where each waiter is a process of its own, as on Lambda, they are counted in the store.

        The count is no lock. Two that arrive together may count as one, which only lets in a few more.
        """

        def others() -> Json:
            listed = self.recall(place, "waiting") or {}
            return {name: until for name, until in listed.items() if until > time.time() and name != own}

        if not (self.options.counts_waiters_in_store and wait):
            yield
            return
        place, own = f"\0waiting {digest(conversation_id)}", new_token()
        if len(waiting := others()) >= self.options.backlog:
            raise _backlog(self.options.backlog)
        self.remember(place, "waiting", waiting | {own: time.time() + wait})
        try:
            yield
        finally:
            with suppress(UnavailableError):
                self.remember(place, "waiting", others())

    def _await(self, conversation_id: str, deadline: float) -> Lease | None:
        pause, lease = _FIRST_PAUSE, None
        while not lease and (left := deadline - time.monotonic()) > 0:
            time.sleep(min(left, pause * random.uniform(0.5, 1)))
            pause = min(pause * 2, _LONGEST_PAUSE)
            lease = self._try_to_hold(conversation_id, self.options.lease_seconds)
        return lease

    def _try_to_hold(self, conversation_id: str, seconds: float) -> Lease | None:
        attempt = LeaseAttempt(
            conversation_id, new_token(), time.time() + seconds, seconds, self.options.publishing, self.wake
        )
        try:
            return self._acquire(attempt)
        except UnavailableError:
            # The lease may be ours already, and would then shut everyone out until it ran out.
            return self._acquire(attempt)

    def _give_up(self, lane: Lane) -> None:
        if lease := self._claimed.pop(lane, None):
            lease.end()

    def wake(self) -> None:
        """Tells the watchers, as after a commit. It may have been another process's."""
        for wake in self._watchers:
            wake()

    def _has_entries(self, lane: Lane) -> bool:
        return bool(self._entries(lane, 1))

    @abstractmethod
    def head(self, conversation_id: str) -> Head: ...

    @abstractmethod
    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]: ...

    @abstractmethod
    def conversation_ids(self) -> Iterator[str]:
        """Of those that have events."""

    @abstractmethod
    def recall(self, conversation_id: str, key: str) -> Any: ...

    @abstractmethod
    def remember(self, conversation_id: str, key: str, value: Any) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _acquire(self, attempt: LeaseAttempt) -> Lease | None:
        """None while another's lease lasts. A repeat of the same attempt succeeds."""

    @abstractmethod
    def _entries(self, lane: Lane, limit: int) -> list[Committed]: ...

    @abstractmethod
    def _remove_entries(self, lane: Lane, keys: list[str]) -> None: ...


def last_event(log: ConversationLog, conversation_id: str) -> tuple[int, Json]:
    """The number of events, and the last of them, which is empty if there is none."""
    position = log.head(conversation_id).position
    last = log.read(conversation_id, position - 1, position) if position else []
    return position, last[0] if last else {}


def _busy(wait: float) -> BusyError:
    return BusyError(f"Another turn held the conversation for over {wait:g} seconds. Try again.")


def _backlog(limit: int) -> BacklogError:
    return BacklogError(f"{limit} messages are waiting for this conversation already. Try again later.")
