"""Answering through an outage, at a price: each turn then looks like the first, and is not kept."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any, TypeVar

from rejoinder.errors import UnavailableError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Head
from rejoinder.storage.encoding import new_token
from rejoinder.storage.lease import Lease, LeaseAttempt, Write
from rejoinder.storage.log import Log
from rejoinder.storage.outbox import Committed, Lane
from rejoinder.storage.sql.sqlite import MemoryLog
from rejoinder.storage.wrapping import WrappingLease, WrappingLog

logger = logging.getLogger(__name__)

T = TypeVar("T")

_SPARE = "spare:"


class FailSafeLog(WrappingLog):
    """What such turns leave to send, publish or schedule waits in memory."""

    def __init__(self, inner: Log) -> None:
        super().__init__(inner)
        self._spare = MemoryLog(inner.options)

    def head(self, conversation_id: str) -> Head:
        return _or_else(lambda: self.inner.head(conversation_id), Head)

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        if stop is not None:
            # The caller counts on these events, and would build a wrong tracker without them.
            return self.inner.read(conversation_id, start, stop)
        return _or_else(lambda: self.inner.read(conversation_id, start), list)

    def conversation_ids(self) -> Iterator[str]:
        return iter(_or_else(lambda: list(self.inner.conversation_ids()), list))

    def heads(self) -> Iterator[tuple[str, Head]]:
        # An outage must not look as if everyone had been erased.
        return self.inner.heads()

    def recall(self, conversation_id: str, key: str) -> Any:
        where = conversation_id, key
        return _or_else(lambda: self.inner.recall(*where), lambda: self._spare.recall(*where))

    def remember(self, conversation_id: str, key: str, value: Any) -> None:
        what = conversation_id, key, value
        _or_else(lambda: self.inner.remember(*what), lambda: self._spare.remember(*what))

    def hold_to_erase(self, conversation_id: str, *, wait: float) -> AbstractContextManager[Lease]:
        with self._spare.hold(conversation_id, wait=wait) as spare:
            spare.erase()
        # An erasure that did not happen must not look as if it had.
        return self.inner.hold(conversation_id, wait=wait)

    def _acquire(self, attempt: LeaseAttempt) -> Lease | None:
        try:
            lease = self.inner._acquire(attempt)
        except UnavailableError as error:
            _report(error)
            lease = self._spare._acquire(attempt)
            return lease and _SpareLease(lease, Head())
        return lease and _FailSafeLease(lease, self._spare)

    def _has_entries(self, lane: Lane) -> bool:
        return self._spare._has_entries(lane) or self.inner._has_entries(lane)

    def _entries(self, lane: Lane, limit: int) -> list[Committed]:
        spare = [replace(entry, key=_SPARE + entry.key) for entry in self._spare._entries(lane, limit)]
        return spare or self.inner._entries(lane, limit)

    def _remove_entries(self, lane: Lane, keys: list[str]) -> None:
        log = self._spare if keys[0].startswith(_SPARE) else self.inner
        log._remove_entries(lane, [key.removeprefix(_SPARE) for key in keys])


class _SpareLease(WrappingLease):
    def erase(self) -> None:
        raise UnavailableError("The tracker store is out, so nothing was erased.")

    def _store(self, write: Write) -> bool:
        self.inner.put_aside(write)
        return True


class _FailSafeLease(WrappingLease):
    def __init__(self, inner: Lease, spare: Log) -> None:
        super().__init__(inner, inner.head)
        self._spare = spare

    def put(self, write: Write) -> None:
        super().put(write)
        if self.inner.head != self.head:
            # The store does not have this write, so no cached tracker may pass for its history.
            self.head = replace(self.head, revision=new_token())

    def _store(self, write: Write) -> bool:
        try:
            self.inner.put(write)
        except UnavailableError as error:
            _report(error)
            with self._spare.hold(
                self.attempt.conversation_id, wait=self._spare.options.lease_seconds
            ) as spare:
                spare.put_aside(write)
        return True


def _or_else(work: Callable[[], T], fallback: Callable[[], T]) -> T:
    try:
        return work()
    except UnavailableError as error:
        _report(error)
        return fallback()


def _report(error: UnavailableError) -> None:
    logger.error("Carrying on without the tracker store, as 'fail_safe' asks. %s", error)
