"""Events as they are published: Rasa's message, with its id and its place in the log."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from rejoinder.errors import UnavailableError
from rejoinder.jsontext import Json, digest, dumps
from rejoinder.runtime.ports import ConversationLog

PAGE_EVENTS = 500


@dataclass(frozen=True, slots=True)
class Batch:
    """Messages of one conversation, in order: those of one commit, unless they are being exported."""

    conversation_id: str
    revision: str
    messages: Sequence[Json]


class Broker(Protocol):
    def publish(self, batches: Sequence[Batch]) -> None:
        """Returns once the broker has every message. After a failure, all of them are offered again."""

    def close(self) -> None: ...


def batch_of(conversation_id: str, revision: str, start: int, events: Sequence[Json]) -> Batch:
    """Masked events bring their own `sender_id`, which may be a pseudonym."""
    if events and events[0].get("masked") is True:
        conversation_id = events[0]["sender_id"]
    messages = [
        {
            "sender_id": conversation_id,
            **event,
            "event_id": _event_id(conversation_id, position, event),
            "conversation_id": conversation_id,
            "revision": revision,
            "position": position,
        }
        for position, event in enumerate(events, start)
    ]
    return Batch(conversation_id, revision, messages)


def _event_id(conversation_id: str, position: int, event: Json) -> str:
    # From the content and not the revision, so that it survives a move to another store.
    if event.get("masked") is True:
        # An export knows more of the conversation, and so may mask more than was masked at the time.
        return digest(conversation_id, position, event.get("event"), event.get("timestamp"))
    return digest(conversation_id, position, json.dumps(event, sort_keys=True))


def messages_of(batches: Sequence[Batch]) -> list[Json]:
    return [message for batch in batches for message in batch.messages]


def within(message: Json, limit: int) -> list[Json]:
    return [message] if len(dumps(message)) <= limit else as_text(message, limit)


def as_text(message: Json, limit: int) -> list[Json]:
    """Stand-ins of about `limit` bytes at most, whose `json` values join to give the message's JSON."""
    text = dumps(message)
    # Escaping at most doubles the text.
    size = limit // 2
    starts = range(0, len(text), size)
    header = {
        "event": str(message["event"])[:100],
        "event_id": message["event_id"],
        "position": message["position"],
    }
    return [
        header | {"encoded": {"part": part, "parts": len(starts), "json": text[start : start + size]}}
        for part, start in enumerate(starts)
    ]


@dataclass(frozen=True, slots=True)
class Selection:
    minimum: float = -math.inf
    # Not included.
    maximum: float = math.inf
    # Added to each timestamp. The ids stay those of the stored events.
    offset: int = 0

    def of(self, batch: Batch) -> Batch:
        return replace(batch, messages=[self._shifted(one) for one in batch.messages if self._includes(one)])

    def _includes(self, message: Json) -> bool:
        return bool(self.minimum <= (message.get("timestamp") or 0) < self.maximum)

    def _shifted(self, message: Json) -> Json:
        if not self.offset or message.get("timestamp") is None:
            return message
        return message | {"timestamp": message["timestamp"] + self.offset}


def stored_batches(
    log: ConversationLog,
    conversation_id: str,
    selection: Selection,
    masked: Callable[[list[Json]], list[Json]] = list,
) -> Iterator[Batch]:
    head = log.head(conversation_id)
    for start in range(0, head.position, PAGE_EVENTS):
        events = log.read(conversation_id, start, min(start + PAGE_EVENTS, head.position))
        if log.head(conversation_id).revision != head.revision:
            raise UnavailableError("A conversation was replaced or erased while it was being exported.")
        batch = selection.of(batch_of(conversation_id, head.revision, start, masked(events)))
        if batch.messages:
            yield batch
