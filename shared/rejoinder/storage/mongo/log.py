"""Conversations in MongoDB, in Rasa's documents and opened with Rasa's keys."""

import time
from collections.abc import Iterator
from typing import Any

from bson import ObjectId
from pymongo import MongoClient, ReturnDocument, WriteConcern
from pymongo.errors import ConfigurationError, DuplicateKeyError, InvalidName

from rejoinder.errors import InputError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import RECEIPT_SECONDS, Head
from rejoinder.storage.encoding import decode, digest, encode, is_stand_in, key_for
from rejoinder.storage.lease import Lease, LeaseAttempt
from rejoinder.storage.log import Log, LogOptions
from rejoinder.storage.mongo.documents import MongoShelves, Values, event_from_bson, translated
from rejoinder.storage.mongo.lease import OUTLINE, MongoLease, head_in
from rejoinder.storage.outbox import LANES, Committed, Lane, entry_from_json

_ALL = 2**31 - 1


class MongoLog(Log):
    def __init__(self, collection: Any, options: LogOptions) -> None:
        # Journalled, unless the connection string says what it wants.
        if collection.write_concern.is_server_default:
            collection = collection.with_options(write_concern=WriteConcern(j=True))
        super().__init__(MongoShelves(collection["rejoinder"]), options)
        self.collection, self.keeps_job_copies = collection, True
        with translated():
            self._values = Values(collection["rejoinder"])
            collection.create_index("sender_id")
            for lane in LANES:
                collection.create_index(f"rejoinder.outbox.{lane}.key", sparse=True)

    def head(self, conversation_id: str) -> Head:
        with translated():
            return head_in(self.collection.find_one(_sender(conversation_id), OUTLINE) or {})

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        count = _ALL if stop is None else min(stop - start, _ALL)
        if count <= 0:
            return []
        wanted = {"sender_id": 1, "events": {"$slice": [min(start, _ALL), count]}}
        with translated():
            found = self.collection.find_one(_sender(conversation_id), wanted) or {}
        return [event_from_bson(event) for event in found.get("events", [])]

    def conversation_ids(self) -> Iterator[str]:
        with translated():
            found = self.collection.find({"events.0": {"$exists": True}}, ["sender_id", "rejoinder.exact_id"])
            ids = [(each["sender_id"], each.get("rejoinder", {}).get("exact_id")) for each in found]
        return iter(dict.fromkeys(decode(exact) if exact else str(key) for key, exact in ids))

    def recall(self, conversation_id: str, key: str) -> Any:
        return self._values.get(conversation_id, f"memo:{digest(key)}")

    def remember(self, conversation_id: str, key: str, value: Any) -> None:
        self._values.put(conversation_id, f"memo:{digest(key)}", value, time.time() + RECEIPT_SECONDS)

    def close(self) -> None:
        self.collection.database.client.close()

    def _acquire(self, attempt: LeaseAttempt) -> Lease | None:
        key = key_for(attempt.conversation_id)
        # Rasa's index is not unique, so it is the id that keeps two processes from making two documents.
        our_id = ObjectId(digest(key)[:24])
        fields = {"sender_id": key, "rejoinder.holder": attempt.holder, "rejoinder.until": attempt.until}
        if is_stand_in(key):
            fields["rejoinder.exact_id"] = encode(attempt.conversation_id)
        free = [
            {"rejoinder.holder": {"$in": [None, attempt.holder]}},
            {"rejoinder.until": {"$lt": time.time()}},
        ]
        with translated():
            found = self.collection.find_one(_sender(attempt.conversation_id), ["_id"])
            try:
                outline = self.collection.find_one_and_update(
                    {"_id": found["_id"] if found else our_id, "$or": free},
                    {"$set": fields, "$push": {"events": {"$each": []}}},
                    OUTLINE,
                    upsert=not found,
                    return_document=ReturnDocument.AFTER,
                )
            except DuplicateKeyError:
                return None
        return MongoLease(attempt, outline, self.collection, self._values) if outline else None

    def _entries(self, lane: Lane, limit: int) -> list[Committed]:
        field = f"rejoinder.outbox.{lane}"
        with translated():
            found = self.collection.find(
                {f"{field}.key": {"$gt": ""}}, {"_id": 1, "sender_id": 1, field: {"$slice": limit}}
            )
            waiting = [
                entry
                for each in found.sort(f"{field}.key").limit(limit)
                for entry in each["rejoinder"]["outbox"][lane]
            ]
        waiting.sort(key=lambda entry: entry["key"])
        return [entry_from_json(decode(entry["entry"]), entry["key"]) for entry in waiting[:limit]]

    def _remove_entries(self, lane: Lane, keys: list[str]) -> None:
        field = f"rejoinder.outbox.{lane}"
        with translated():
            self.collection.update_many(
                {f"{field}.key": {"$in": keys}}, {"$pull": {field: {"key": {"$in": keys}}}}
            )


def _sender(conversation_id: str) -> Json:
    """Old versions of Rasa stored some ids as numbers."""
    key = key_for(conversation_id)
    is_number = key.isdecimal() and len(key) < 19 and str(int(key)) == key
    return {"sender_id": {"$in": [key, int(key)]} if is_number else key}


def open_mongo(
    options: LogOptions,
    host: str | None = "mongodb://localhost:27017",
    db: str = "rasa",
    username: str | None = None,
    password: str | None = None,
    auth_source: str | None = None,
    collection: str = "conversations",
) -> MongoLog:
    # Arguments override the connection string, even when they are None, so those that it gives are left out.
    defaults = {"serverSelectionTimeoutMS": 10_000, "authSource": auth_source or (username and "admin")}
    unsaid = {key: value for key, value in defaults.items() if key.lower() not in (host or "").lower()}
    arguments: dict[str, Any] = unsaid | {"username": username, "password": password}
    try:
        client: Any = MongoClient(host, **{key: value for key, value in arguments.items() if value})
        conversations = client[db][collection]
    except (ConfigurationError, InvalidName, ValueError) as error:
        raise InputError(f"The MongoDB tracker store's settings cannot be used: {error}") from error
    return MongoLog(conversations, options)
