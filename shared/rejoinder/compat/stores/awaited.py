"""Rasa's tracker stores with the awaited calls of 3.x. Storage is reached on a thread."""

from asyncio import to_thread
from collections.abc import Iterable
from inspect import isawaitable, iscoroutinefunction
from typing import Any

from rejoinder.compat.stores import backends, base
from rejoinder.compat.stores.base import after_known
from rejoinder.compat.stores.sql import SQL
from rejoinder.compat.tracker import DialogueStateTracker
from rejoinder.project.domain import Domain


def check_if_tracker_store_async(tracker_store: Any) -> bool:
    return all(iscoroutinefunction(getattr(tracker_store, name)) for name in ("save", "retrieve", "keys"))


def create_tracker_store(endpoint_config: Any, domain: Domain | None = None, event_broker: Any = None) -> Any:
    store = base.create_store(endpoint_config, domain, event_broker, _BUILT_IN, FailSafeTrackerStore)
    return store if check_if_tracker_store_async(store) else AwaitableTrackerStore(store)


class TrackerStore(base.StoreBase):
    """A store of your own defines `save`, `retrieve` and `keys`, as coroutines or not."""

    @staticmethod
    def create(obj: Any, domain: Domain | None = None, event_broker: Any = None) -> Any:
        return obj if isinstance(obj, base.StoreBase) else create_tracker_store(obj, domain, event_broker)

    async def save(self, tracker: DialogueStateTracker) -> None:
        raise NotImplementedError

    async def retrieve(self, sender_id: str) -> DialogueStateTracker | None:
        raise NotImplementedError

    async def keys(self) -> Iterable[str]:
        raise NotImplementedError

    async def retrieve_full_tracker(self, conversation_id: str) -> Any:
        return await _result(self.retrieve(conversation_id))

    async def exists(self, conversation_id: str) -> bool:
        return await _result(self.retrieve(conversation_id)) is not None

    async def create_tracker(self, sender_id: str, append_action_listen: bool = True) -> DialogueStateTracker:
        tracker = self._new_tracker(sender_id, append_action_listen)
        await _result(self.save(tracker))
        return tracker

    async def get_or_create_tracker(
        self, sender_id: str, max_event_history: int | None = None, append_action_listen: bool = True
    ) -> DialogueStateTracker:
        self.max_event_history = max_event_history
        stored = await _result(self.retrieve(sender_id))
        return stored or await self.create_tracker(sender_id, append_action_listen)

    async def get_or_create_full_tracker(
        self, sender_id: str, append_action_listen: bool = True
    ) -> DialogueStateTracker:
        stored = await _result(self.retrieve_full_tracker(sender_id))
        return stored or await self.create_tracker(sender_id, append_action_listen)

    async def number_of_existing_events(self, sender_id: str) -> int:
        tracker = await _result(self.retrieve(sender_id))
        return len(tracker.events) if tracker else 0

    async def stream_events(self, tracker: DialogueStateTracker) -> None:
        if self.event_broker is not None:
            stored = await _result(self.retrieve_full_tracker(tracker.sender_id))
            self._publish(tracker.sender_id, after_known(stored.events if stored else [], tracker.events))


class _OnLog(backends.OnLog, TrackerStore):
    async def save(self, tracker: DialogueStateTracker, timeout: float | None = None) -> None:
        # Brokers written for Rasa 3 expect to be called on the event loop.
        self._publish(tracker.sender_id, await to_thread(self._save, tracker, timeout))

    async def retrieve(self, sender_id: str) -> DialogueStateTracker | None:
        return await to_thread(self._retrieve, sender_id, whole=False)

    async def retrieve_full_tracker(self, conversation_id: str) -> DialogueStateTracker | None:
        return await to_thread(self._retrieve, conversation_id, whole=True)

    async def keys(self) -> list[str]:
        return await to_thread(self._keys)

    async def delete(self, sender_id: str) -> None:
        await to_thread(self.log.delete, sender_id)


class InMemoryTrackerStore(backends.InMemory, _OnLog): ...


class RedisTrackerStore(backends.Redis, _OnLog): ...


class DynamoTrackerStore(backends.Dynamo, _OnLog): ...


class MongoTrackerStore(backends.Mongo, _OnLog): ...


class SQLTrackerStore(SQL, _OnLog): ...


class AwaitableTrackerStore(base.Wrapping, TrackerStore):
    """Makes a store with plain calls awaitable."""

    @staticmethod
    def create(obj: Any, domain: Domain | None = None, event_broker: Any = None) -> "AwaitableTrackerStore":
        return AwaitableTrackerStore(TrackerStore.create(obj, domain, event_broker))

    async def save(self, tracker: DialogueStateTracker) -> None:
        await _result(self._tracker_store.save(tracker))

    async def retrieve(self, sender_id: str) -> Any:
        return await _result(self._tracker_store.retrieve(sender_id))

    async def retrieve_full_tracker(self, conversation_id: str) -> Any:
        return await _result(self._tracker_store.retrieve_full_tracker(conversation_id))

    async def keys(self) -> Any:
        return await _result(self._tracker_store.keys())


class FailSafeTrackerStore(base.FailSafe, TrackerStore):
    """An outage looks like a new conversation. The fallback is written, and never read."""

    _memory_store = InMemoryTrackerStore

    async def save(self, tracker: DialogueStateTracker) -> None:
        if await self._or_else(_FAILED, "save", tracker) is _FAILED:
            await _result(self.fallback_tracker_store.save(tracker))

    async def retrieve(self, sender_id: str) -> Any:
        return await self._or_else(None, "retrieve", sender_id)

    async def retrieve_full_tracker(self, conversation_id: str) -> Any:
        return await self._or_else(None, "retrieve_full_tracker", conversation_id)

    async def keys(self) -> Any:
        return await self._or_else([], "keys")

    async def _or_else(self, default: Any, method: str, *arguments: Any) -> Any:
        try:
            return await _result(getattr(self._tracker_store, method)(*arguments))
        except Exception as error:  # noqa: BLE001 - a user's store may raise anything
            self._survive(error)
            return default


async def _result(value: Any) -> Any:
    return await value if isawaitable(value) else value


_FAILED = object()
_BUILT_IN = (InMemoryTrackerStore, RedisTrackerStore, DynamoTrackerStore, MongoTrackerStore, SQLTrackerStore)
