"""A user's own tracker store, as the server's log.

Such a store can only save and retrieve trackers. Leases, receipts and the outbox are in a local SQLite file,
so they hold among the processes of one machine, and are written just after the events rather than with them.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rejoinder.compat.tracker import DialogueStateTracker
from rejoinder.conversation.events import events_from_json
from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.runtime.own_loop import OwnLoop
from rejoinder.runtime.ports import Head
from rejoinder.storage.encoding import new_token
from rejoinder.storage.head_record import head_of, record_of
from rejoinder.storage.lease import Lease, LeaseAttempt, Write
from rejoinder.storage.log import LogOptions
from rejoinder.storage.sql.log import SqlLog
from rejoinder.storage.sql.sqlite import SqliteDatabase
from rejoinder.storage.wrapping import WrappingLease, WrappingLog

_BESIDE = Path(".rejoinder/beside_tracker_store.db")


class StoreLog(WrappingLog):
    def __init__(self, store: Any, options: LogOptions | None) -> None:
        super().__init__(SqlLog(SqliteDatabase(_BESIDE), options))
        self.store = store
        self._loop = OwnLoop("Tracker store")

    def head(self, conversation_id: str) -> Head:
        return head_of(self.inner.head(conversation_id).notes.get("record"), self.timestamps(conversation_id))

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        return [event.as_dict() for event in self._events(conversation_id)[start:stop]]

    def conversation_ids(self) -> Iterator[str]:
        return iter(list(self.call("keys")))

    def close(self) -> None:
        self._loop.close()
        super().close()

    def timestamps(self, conversation_id: str) -> list[float]:
        return [event.timestamp for event in self._events(conversation_id)]

    def call(self, method: str, *arguments: Any) -> Any:
        try:
            return self._loop.call(getattr(self.store, method), *arguments)
        except RejoinderError:
            raise
        except Exception as error:
            raise UnavailableError(f"{type(self.store).__name__}.{method} failed: {error!r}") from error

    def _events(self, conversation_id: str) -> list[Any]:
        tracker = self.call("retrieve_full_tracker", conversation_id)
        return list(tracker.events) if tracker else []

    def _acquire(self, attempt: LeaseAttempt) -> Lease | None:
        if not (inner := self.inner._acquire(attempt)):
            return None
        with inner.ended_on_failure():
            return _StoreLease(inner, self)


class _StoreLease(WrappingLease):
    def __init__(self, inner: Lease, log: StoreLog) -> None:
        self._log, self._id = log, inner.attempt.conversation_id
        super().__init__(inner, log.head(self._id))

    def erase(self) -> None:
        self._delete("erase")
        super().erase()

    def _store(self, write: Write) -> bool:
        events = events_from_json(write.commit.events)
        if not self._extend(time.time() + self._log.options.lease_seconds):
            return False
        if write.replaces and self.head.position:
            self._delete("replace")
        # As Rasa does: save the tracker that `retrieve` gave, with the new events after its own.
        tracker = self._log.call("retrieve", self._id) or DialogueStateTracker(
            self._id, self._log.store.domain.slots
        )
        is_saved = [event.as_dict() for event in tracker.events[-len(events) :]] == [
            event.as_dict() for event in events
        ]
        if events and not is_saved:
            tracker.extend(events)
            self._log.call("save", tracker)
        timestamps = self._log.timestamps(self._id)
        # A store that keeps only the latest session has just moved every position.
        head = (
            write.head
            if len(timestamps) == write.head.position
            else replace(write.head, revision=new_token())
        )
        self.inner.put_aside(write, {"record": record_of(head, timestamps)})
        return True

    def _delete(self, purpose: str) -> None:
        if not hasattr(self._log.store, "delete"):
            name = type(self._log.store).__name__
            raise RejoinderError(f"To {purpose} a conversation, {name} needs a method delete(sender_id).")
        self._log.call("delete", self._id)
