"""What Redis holds: Rasa's key for each tracker, and ours beside it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from redis import RedisError

from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import RECEIPT_SECONDS
from rejoinder.storage.encoding import decode, digest, encode, key_for, stand_in
from rejoinder.storage.outbox import Lane


@dataclass(frozen=True, slots=True)
class Layout:
    trackers: str = "tracker:"
    ours: str = "rejoinder:"

    def tracker(self, conversation_id: str) -> str:
        key = self.trackers + key_for(conversation_id)
        # Rasa 2.0's keys have no prefix, so an id could name one of ours.
        return stand_in(conversation_id) if not self.trackers and key.startswith(self.ours) else key

    def beside(self, conversation_id: str, what: str) -> str:
        return f"{self.ours}{digest(conversation_id)}:{what}"

    def outbox(self, lane: Lane) -> str:
        return f"{self.ours}outbox:{lane}"

    def put_value(self, pipeline: Any, conversation_id: str, name: str, value: Any) -> None:
        """Values expire one by one, and are listed so that they can be erased together."""
        key, index = self.beside(conversation_id, name), self.beside(conversation_id, "values")
        now = time.time()
        pipeline.set(key, encode(value), ex=RECEIPT_SECONDS)
        pipeline.zremrangebyscore(index, 0, now - RECEIPT_SECONDS).zadd(index, {key: now})
        pipeline.expire(index, RECEIPT_SECONDS)

    def get_value(self, client: Any, conversation_id: str, name: str) -> Any:
        with translated():
            stored = client.get(self.beside(conversation_id, name))
        return decode(stored) if stored else None


def events_in(stored: bytes | None) -> list[Json]:
    dialogue = decode(stored) if stored else {"events": []}
    if not isinstance(dialogue, dict) or not isinstance(events := dialogue.get("events"), list):
        raise RejoinderError("This conversation's key in Redis holds something other than a tracker.")
    return events


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise UnavailableError(f"Redis failed: {error}") from error
