"""Rasa's tracker stores with the plain calls of 2.0."""

from collections.abc import Iterable
from typing import Any

from rejoinder.compat.stores import backends, base
from rejoinder.compat.stores.base import after_known
from rejoinder.compat.stores.sql import SQL, create_engine_kwargs, ensure_schema_exists, is_postgresql_url
from rejoinder.compat.tracker import DialogueStateTracker
from rejoinder.project.domain import Domain

__all__ = [
    "DynamoTrackerStore",
    "FailSafeTrackerStore",
    "InMemoryTrackerStore",
    "MongoTrackerStore",
    "RedisTrackerStore",
    "SQLTrackerStore",
    "TrackerStore",
    "create_engine_kwargs",
    "ensure_schema_exists",
    "is_postgresql_url",
]


class TrackerStore(base.StoreBase):
    """A store of your own defines `save`, `retrieve` and `keys`."""

    @staticmethod
    def create(obj: Any, domain: Domain | None = None, event_broker: Any = None) -> Any:
        if isinstance(obj, base.StoreBase):
            return obj
        return base.create_store(obj, domain, event_broker, _BUILT_IN, FailSafeTrackerStore)

    def save(self, tracker: DialogueStateTracker) -> None:
        raise NotImplementedError

    def retrieve(self, sender_id: str) -> DialogueStateTracker | None:
        raise NotImplementedError

    def keys(self) -> Iterable[str]:
        raise NotImplementedError

    def retrieve_full_tracker(self, conversation_id: str) -> DialogueStateTracker | None:
        return self.retrieve(conversation_id)

    def exists(self, conversation_id: str) -> bool:
        return self.retrieve(conversation_id) is not None

    def create_tracker(self, sender_id: str, append_action_listen: bool = True) -> DialogueStateTracker:
        tracker = self._new_tracker(sender_id, append_action_listen)
        self.save(tracker)
        return tracker

    def get_or_create_tracker(
        self, sender_id: str, max_event_history: int | None = None, append_action_listen: bool = True
    ) -> DialogueStateTracker:
        self.max_event_history = max_event_history
        return self.retrieve(sender_id) or self.create_tracker(sender_id, append_action_listen)

    def get_or_create_full_tracker(
        self, sender_id: str, append_action_listen: bool = True
    ) -> DialogueStateTracker:
        return self.retrieve_full_tracker(sender_id) or self.create_tracker(sender_id, append_action_listen)

    def number_of_existing_events(self, sender_id: str) -> int:
        tracker = self.retrieve(sender_id)
        return len(tracker.events) if tracker else 0

    def stream_events(self, tracker: DialogueStateTracker) -> None:
        if self.event_broker is not None:
            stored = self.retrieve_full_tracker(tracker.sender_id)
            self._publish(tracker.sender_id, after_known(stored.events if stored else [], tracker.events))


class _OnLog(backends.OnLog, TrackerStore):
    def save(self, tracker: DialogueStateTracker, timeout: float | None = None) -> None:
        self._publish(tracker.sender_id, self._save(tracker, timeout))

    def retrieve(self, sender_id: str) -> DialogueStateTracker | None:
        return self._retrieve(sender_id, whole=False)

    def retrieve_full_tracker(self, conversation_id: str) -> DialogueStateTracker | None:
        return self._retrieve(conversation_id, whole=True)

    def keys(self) -> list[str]:
        return self._keys()

    def delete(self, sender_id: str) -> None:
        self.log.delete(sender_id)


class InMemoryTrackerStore(backends.InMemory, _OnLog): ...


class RedisTrackerStore(backends.Redis, _OnLog): ...


class DynamoTrackerStore(backends.Dynamo, _OnLog): ...


class MongoTrackerStore(backends.Mongo, _OnLog): ...


class SQLTrackerStore(SQL, _OnLog): ...


class FailSafeTrackerStore(base.FailSafe, TrackerStore):
    """An outage looks like a new conversation. The fallback is written, and never read."""

    _memory_store = InMemoryTrackerStore

    def save(self, tracker: DialogueStateTracker) -> None:
        if self._or_else(_FAILED, "save", tracker) is _FAILED:
            self.fallback_tracker_store.save(tracker)

    def retrieve(self, sender_id: str) -> Any:
        return self._or_else(None, "retrieve", sender_id)

    def retrieve_full_tracker(self, conversation_id: str) -> Any:
        return self._or_else(None, "retrieve_full_tracker", conversation_id)

    def keys(self) -> Any:
        return self._or_else([], "keys")

    def _or_else(self, default: Any, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self._tracker_store, method)(*arguments)
        except Exception as error:  # noqa: BLE001 - a user's store may raise anything
            self._survive(error)
            return default


_FAILED = object()
_BUILT_IN = (InMemoryTrackerStore, RedisTrackerStore, DynamoTrackerStore, MongoTrackerStore, SQLTrackerStore)
