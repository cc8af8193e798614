"""A log that leaves leases, receipts and the outbox to another."""

from typing import Any

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Head
from rejoinder.storage.lease import Lease
from rejoinder.storage.log import Log
from rejoinder.storage.outbox import Committed, Lane


class WrappingLease(Lease):
    def __init__(self, inner: Lease, head: Head) -> None:
        super().__init__(inner.attempt, head)
        self.inner = inner

    def receipt(self, input_id: str) -> Json | None:
        return self.inner.receipt(input_id)

    def snapshot(self) -> Json | None:
        return self.inner.snapshot()

    def erase(self) -> None:
        self.inner.erase()

    def purge(self, *, keep_receipts: bool = False) -> None:
        self.inner.purge(keep_receipts=keep_receipts)

    def _extend(self, until: float) -> bool:
        return self.inner._extend(until)

    def _release(self) -> None:
        self.inner.end()


class WrappingLog(Log):
    def __init__(self, inner: Log) -> None:
        super().__init__(inner.shelves, inner.options)
        self.inner, self.keeps_job_copies = inner, inner.keeps_job_copies

    def recall(self, conversation_id: str, key: str) -> Any:
        return self.inner.recall(conversation_id, key)

    def remember(self, conversation_id: str, key: str, value: Any) -> None:
        self.inner.remember(conversation_id, key, value)

    def close(self) -> None:
        self.inner.close()

    def _has_entries(self, lane: Lane) -> bool:
        return self.inner._has_entries(lane)

    def _entries(self, lane: Lane, limit: int) -> list[Committed]:
        return self.inner._entries(lane, limit)

    def _remove_entries(self, lane: Lane, keys: list[str]) -> None:
        self.inner._remove_entries(lane, keys)
