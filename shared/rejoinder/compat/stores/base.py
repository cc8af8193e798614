"""What every tracker store has, whether its calls are plain or awaited."""

import json
import logging
from collections.abc import Callable, Sequence
from typing import Any

from rejoinder.compat.tracker import Dialogue, DialogueStateTracker
from rejoinder.conversation.events import ActionExecuted, Event
from rejoinder.conversation.names import ACTION_LISTEN, ACTION_SESSION_START
from rejoinder.errors import BusyError, InputError, RejoinderError, UnavailableError, WriteConflictError
from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain
from rejoinder.project.endpoints import Endpoint, endpoint_from_dict
from rejoinder.runtime.ports import ConversationLog
from rejoinder.runtime.trackers import stored_event
from rejoinder.storage.encoding import decode, encode
from rejoinder.storage.log import Log, LogOptions
from rejoinder.storage.opening import is_fail_safe, store_keys, users_store

logger = logging.getLogger(__name__)

_FIRST_PAGE = 128

ConnectionException = UnavailableError


def new_events(log: ConversationLog, sender_id: str, events: Sequence[Event]) -> Sequence[Event]:
    """The events may be the whole history or only its end, followed by the new ones."""
    position = log.head(sender_id).position
    if not position or not events:
        return events
    given = [_identity(event) for event in events]
    tail = _identities(log.read(sender_id, max(position - len(events), 0), position))
    if overlap := _overlap(tail, given):
        return events[overlap:]
    stored = _identities(log.read(sender_id))
    if given[0] not in stored:
        return events
    if any(
        stored[start : start + len(given)] == given for start, first in enumerate(stored) if first == given[0]
    ):
        return []
    raise WriteConflictError(
        "The conversation has moved on since this tracker was retrieved. Retrieve it again."
    )


def after_known(known: Sequence[Event], events: Sequence[Event]) -> Sequence[Event]:
    """`new_events`, for a store that can only give its tracker."""
    return events[_overlap(list(map(_identity, known)), list(map(_identity, events))) :]


def latest_session(log: ConversationLog, sender_id: str, position: int, *, with_action: bool) -> list[Json]:
    """From the last `session_started`, or with `with_action` from the action that logged it."""
    count = _FIRST_PAGE
    while True:
        start = max(position - count, 0)
        events = log.read(sender_id, start, position)
        # A start at the page's very first event may have its action on the page before.
        if (cut := _session_start(events, with_action)) or not start:
            return events[cut:]
        count *= 4


def _session_start(events: Sequence[Json], with_action: bool) -> int:
    for index in reversed(range(len(events))):
        if with_action and _is_start_action(events[index]):
            return index
        if events[index].get("event") == "session_started":
            return index - (with_action and index > 0 and _is_start_action(events[index - 1]))
    return 0


def _is_start_action(event: Json) -> bool:
    return event.get("event") == "action" and event.get("name") == ACTION_SESSION_START


def _overlap(stored: list[Json], given: list[Json]) -> int:
    """The most events with which one list ends and the other begins."""
    counts = range(min(len(stored), len(given)), 0, -1)
    return next(
        (count for count in counts if stored[-count] == given[0] and stored[-count:] == given[:count]), 0
    )


def _identities(documents: Sequence[Json]) -> list[Json]:
    return [_identity(stored_event(document)) for document in documents]


def _identity(event: Event) -> Json:
    # Events themselves compare equal whatever their times.
    document: Json = decode(encode(event.as_dict()))
    return document


class TrackerDeserialisationException(InputError):
    """A stored tracker is not JSON. Pickles are never read."""


class StoreBase:
    def __init__(
        self,
        domain: Domain | None = None,
        event_broker: Any = None,
        retrieve_events_from_previous_conversation_sessions: bool = False,
        **kwargs: Any,
    ) -> None:
        self._domain = domain or Domain.empty()
        self.event_broker = event_broker
        self.max_event_history: int | None = None
        self.retrieve_events_from_previous_conversation_sessions = (
            retrieve_events_from_previous_conversation_sessions
        )

    @property
    def domain(self) -> Domain:
        return self._domain

    @domain.setter
    def domain(self, domain: Domain | None) -> None:
        self._domain = domain or Domain.empty()

    def init_tracker(self, sender_id: str) -> DialogueStateTracker:
        return DialogueStateTracker(sender_id, self.domain.slots, self.max_event_history)

    @staticmethod
    def serialise_tracker(tracker: DialogueStateTracker) -> Any:
        return json.dumps(tracker.as_dialogue().as_dict())

    def deserialise_tracker(self, sender_id: str, serialised_tracker: str | bytes) -> DialogueStateTracker:
        try:
            dialogue = Dialogue.from_parameters(decode(serialised_tracker))
        except (RejoinderError, KeyError, TypeError) as error:
            raise TrackerDeserialisationException(
                f"The stored tracker is not a dialogue in JSON, and pickles are never read: {error}"
            ) from error
        tracker = self.init_tracker(sender_id)
        tracker.extend(dialogue.events)
        return tracker

    def as_log(self, options: LogOptions | None = None) -> Log:
        """The store as the server uses it: through its own `retrieve`, `save` and `keys`."""
        from rejoinder.compat.stores.serving import StoreLog

        return StoreLog(self, options)

    def _new_tracker(self, sender_id: str, listening: bool) -> DialogueStateTracker:
        tracker = self.init_tracker(sender_id)
        if listening:
            tracker.update(ActionExecuted(ACTION_LISTEN))
        return tracker

    def _publish(self, sender_id: str, events: Sequence[Event]) -> None:
        if self.event_broker is not None:
            for event in events:
                self.event_broker.publish({"sender_id": sender_id, **event.as_dict()})


class Wrapping(StoreBase):
    """A store that stands in front of another."""

    def __init__(self, tracker_store: Any) -> None:
        super().__init__(tracker_store.domain, tracker_store.event_broker)
        self._tracker_store = tracker_store

    @property
    def domain(self) -> Domain:
        domain: Domain = self._tracker_store.domain
        return domain

    @domain.setter
    def domain(self, domain: Domain | None) -> None:
        self._tracker_store.domain = domain


class FailSafe(Wrapping):
    _memory_store: Callable[[Domain, Any], Any]

    def __init__(
        self,
        tracker_store: Any,
        on_tracker_store_error: Callable[[Exception], object] | None = None,
        fallback_tracker_store: Any = None,
    ) -> None:
        super().__init__(tracker_store)
        self._on_error = on_tracker_store_error
        self._fallback = fallback_tracker_store

    @property
    def domain(self) -> Domain:
        return super().domain

    @domain.setter
    def domain(self, domain: Domain | None) -> None:
        self._tracker_store.domain = domain
        if self._fallback is not None:
            self._fallback.domain = domain

    @property
    def fallback_tracker_store(self) -> Any:
        if self._fallback is None:
            self._fallback = self._memory_store(self.domain, self.event_broker)
        return self._fallback

    def on_tracker_store_error(self, error: Exception) -> None:
        if self._on_error:
            self._on_error(error)
        else:
            logger.error("Carrying on without %s: %s", type(self._tracker_store).__name__, error)

    def _survive(self, error: Exception) -> None:
        # The store is up, and somebody else is writing: the caller must know.
        if isinstance(error, WriteConflictError | BusyError):
            raise error
        self.on_tracker_store_error(error)


def create_store(
    config: Any, domain: Domain | None, event_broker: Any, built_in: Sequence[Any], fail_safe: Any
) -> Any:
    """`config` is None, an `Endpoint`, its keys as a dict, or an object like Rasa's `EndpointConfig`."""
    endpoint = _endpoint(config)
    kind = (endpoint.type or "memory").lower().removeprefix("in_")
    if store_class := next((it for it in built_in if it.kind == kind), None):
        # Without the retention period, each save would make a DynamoDB conversation last for ever.
        ours = {key: endpoint.options.get(key) for key in ("lease_seconds", "retention_days")}
        store = store_class(domain=domain, event_broker=event_broker, **store_keys(endpoint), **ours)
    else:
        store = users_store(endpoint, domain, event_broker)
    return fail_safe(store) if is_fail_safe(endpoint) else store


def _endpoint(config: Any) -> Endpoint:
    if isinstance(config, Endpoint):
        return config
    if config is None or isinstance(config, dict):
        return endpoint_from_dict(config or {})
    return Endpoint(url=config.url, type=config.type, options=dict(config.kwargs))
