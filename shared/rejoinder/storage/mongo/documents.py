"""What MongoDB holds: events as BSON, which Rasa reads, and a collection of values beside them."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from pymongo.errors import DocumentTooLarge, OperationFailure, PyMongoError

from rejoinder.conversation.description import describe
from rejoinder.conversation.events import events_from_json
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import InputError, TooLargeError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.storage.encoding import decode, digest, encode, legible

# Beside the nearest that BSON can hold, the event itself as JSON text.
_EXACT = "rejoinder_exact"
_MAX_DEPTH = 90
_TOO_LARGE = {10334, 17419, 17420}


def event_to_bson(event: Json) -> Json:
    text = encode(event)
    plain = decode(text)
    near: Json = _nearest(plain)
    return near if near == plain and _EXACT not in near else near | {_EXACT: text}


def event_from_bson(document: Json) -> Json:
    # Through JSON, so that BSON's own types of integer and date become plain values.
    event: Json = decode(document.get(_EXACT) or json.dumps(document, default=str))
    return event


def state_fields(sender_id: str, session: Sequence[Json]) -> Json:
    """What Rasa keeps beside the events for reports to read. All null if these are not a tracker's events."""
    tracker = Tracker(sender_id)
    try:
        tracker.extend(events_from_json(session))
        state: Json = _nearest(decode(encode(describe(tracker, None))))
    except InputError:
        state = dict.fromkeys(describe(Tracker(sender_id), None))
    return {name: value for name, value in state.items() if name not in ("sender_id", "events")}


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except (PyMongoError, DocumentTooLarge) as error:
        if isinstance(error, DocumentTooLarge) or (
            isinstance(error, OperationFailure) and error.code in _TOO_LARGE
        ):
            raise TooLargeError(
                "This conversation has reached MongoDB's limit of 16 MB for a document."
            ) from error
        raise UnavailableError(f"MongoDB failed: {str(error).partition(', Timeout:')[0]}") from error


def _nearest(value: Any, depth: int = 0) -> Any:
    if isinstance(value, dict | list) and depth > _MAX_DEPTH:
        return None
    if isinstance(value, dict):
        return {_field_name(key): _nearest(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_nearest(item, depth + 1) for item in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return str(value)
    return legible(value) if isinstance(value, str) else value


def _field_name(key: str) -> str:
    # A leading dollar would be read as an operator or a reference.
    return legible("＄" + key[1:] if key.startswith("$") else key)


class Values:
    def __init__(self, collection: Any) -> None:
        self._collection = collection
        collection.create_index("expires", expireAfterSeconds=0)

    def get(self, conversation_id: str, name: str) -> Any:
        live = {"expires": {"$not": {"$lte": datetime.fromtimestamp(time.time(), UTC)}}}
        with translated():
            found = self._collection.find_one({"_id": f"{digest(conversation_id)}:{name}", **live})
        return decode(found["value"]) if found else None

    def put(self, conversation_id: str, name: str, value: Any, expires: float | None = None) -> None:
        document = {"value": encode(value), "expires": expires and datetime.fromtimestamp(expires, UTC)}
        with translated():
            self._collection.replace_one({"_id": f"{digest(conversation_id)}:{name}"}, document, upsert=True)

    def erase(self, conversation_id: str, prefix: str = "") -> None:
        with translated():
            self._collection.delete_many({"_id": {"$regex": f"^{digest(conversation_id)}:{prefix}"}})


class MongoShelves:
    def __init__(self, collection: Any) -> None:
        self._collection = collection

    def get(self, shelf: str, key: str) -> Json | None:
        with translated():
            found = self._collection.find_one({"_id": f"shelf:{shelf}:{key}"})
        return decode(found["value"]) if found else None

    def put(self, shelf: str, key: str, value: Json) -> None:
        with translated():
            self._collection.replace_one(
                {"_id": f"shelf:{shelf}:{key}"}, {"value": encode(value)}, upsert=True
            )

    def remove(self, shelf: str, key: str) -> None:
        with translated():
            self._collection.delete_one({"_id": f"shelf:{shelf}:{key}"})

    def items(self, shelf: str) -> dict[str, Json]:
        with translated():
            found = self._collection.find({"_id": {"$regex": f"^shelf:{shelf}:"}})
            return {each["_id"].rpartition(":")[2]: decode(each["value"]) for each in found}
