"""Holding a conversation, and writing to it, in MongoDB.

All that must change with a commit is in the conversation's document, under `rejoinder`, since only one
document can be written atomically without a replica set.
"""

import logging
import time
from typing import Any

from rejoinder.errors import TooLargeError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import RECEIPT_SECONDS, Head
from rejoinder.storage.encoding import decode, digest, encode
from rejoinder.storage.head_record import head_of, record_of, timestamps_of
from rejoinder.storage.lease import Lease, LeaseAttempt, Write
from rejoinder.storage.mongo.documents import Values, event_from_bson, event_to_bson, state_fields, translated
from rejoinder.storage.outbox import entry_to_json

logger = logging.getLogger(__name__)

# The part of a document that says where its log ends.
OUTLINE = ["events.event", "events.timestamp", "rejoinder.record", "rejoinder.receipt", "rejoinder.clock"]
_ERASING_SECONDS = 30


def head_in(outline: Json) -> Head:
    return head_of(outline.get("rejoinder", {}).get("record"), timestamps_of(outline.get("events", [])))


class MongoLease(Lease):
    def __init__(self, attempt: LeaseAttempt, outline: Json, collection: Any, values: Values) -> None:
        super().__init__(attempt, head_in(outline))
        self._collection = collection
        self._values = values
        self._id = attempt.conversation_id
        self._mine = {"_id": outline["_id"], "rejoinder.holder": attempt.holder}
        self._events: list[Json] = outline.get("events", [])
        ours = outline.get("rejoinder", {})
        # The latest is kept with its commit, and moved to the other collection when the next one comes.
        self._receipt: str | None = ours.get("receipt")
        self._clock: int = ours.get("clock", 0)

    def receipt(self, input_id: str) -> Json | None:
        name = f"receipt:{digest(input_id)}"
        latest, value, expires = decode(self._receipt) if self._receipt else ("", None, 0)
        result: Json | None = (
            value if latest == name and expires > time.time() else self._values.get(self._id, name)
        )
        return result

    def snapshot(self) -> Json | None:
        revision, snapshot = self._values.get(self._id, "snapshot") or ("", None)
        return snapshot if revision == self.head.revision else None

    def erase(self) -> None:
        if not self._extend(time.time() + _ERASING_SECONDS):
            raise self._conflict()
        self._values.erase(self._id)
        with translated():
            self._collection.delete_one(self._mine)

    def purge(self, *, keep_receipts: bool = False) -> None:
        self._values.erase(self._id, "snapshot" if keep_receipts else "")
        if keep_receipts and self._receipt:
            # An older one of the same name may be there.
            self._values.put(self._id, *decode(self._receipt))
        elif not keep_receipts:
            with translated():
                self._collection.update_one(self._mine, {"$set": {"rejoinder.receipt": None}})
            self._receipt = None

    def _store(self, write: Write) -> bool:
        added = [event_to_bson(event) for event in write.commit.events]
        events = added if write.replaces else self._events + added
        clock, receipt = max(write.microseconds, self._clock + 1), self._next_receipt(write)
        ours = {
            "record": record_of(write.head, timestamps_of(events)),
            "receipt": receipt,
            "clock": clock,
            "last_write": write.token,
        }
        # The write condition: the lease is still ours, and Rasa has added no event.
        condition = self._mine | {
            "events": {"$size": self.head.position},
            "rejoinder.last_write": {"$ne": write.token},
        }
        with translated():
            stored = self._collection.update_one(condition, self._update(write, added, ours)).matched_count
            if not stored and not self._collection.count_documents(
                {"_id": self._mine["_id"], "rejoinder.last_write": write.token}
            ):
                return False
        self._events, self._clock, self._receipt = events, clock, receipt
        self._keep_snapshot(write)
        return True

    def _update(self, write: Write, added: list[Json], ours: Json) -> Json:
        fields: Json = {f"rejoinder.{name}": value for name, value in ours.items()}
        pushed: Json = {
            f"rejoinder.outbox.{lane}": {
                "key": f"{ours['clock']:020}{write.token}",
                "entry": encode(entry_to_json(write.committed, lane)),
            }
            for lane in write.lanes
        }
        if write.replaces:
            fields |= {"events": added} | state_fields(self._id, write.commit.events)
        else:
            fields |= state_fields(self._id, [*self._session(), *write.commit.events])
            pushed["events"] = {"$each": added}
        return {"$set": fields} | ({"$push": pushed} if pushed else {})

    def _session(self) -> list[Json]:
        starts = (
            index for index, event in enumerate(self._events) if event.get("event") == "session_started"
        )
        start = max(starts, default=0)
        if not (count := len(self._events) - start):
            return []
        found = self._collection.find_one(
            self._mine, {"_id": 1, "sender_id": 1, "events": {"$slice": [start, count]}}
        )
        return [event_from_bson(event) for event in found["events"]] if found else []

    def _next_receipt(self, write: Write) -> str | None:
        if not (receipt := write.commit.receipt):
            return self._receipt
        if self._receipt:
            self._values.put(self._id, *decode(self._receipt))
        return encode([f"receipt:{digest(receipt.input_id)}", receipt.result, time.time() + RECEIPT_SECONDS])

    def _keep_snapshot(self, write: Write) -> None:
        try:
            if write.commit.snapshot is not None:
                self._values.put(self._id, "snapshot", [write.head.revision, write.commit.snapshot])
            elif write.replaces:
                self._values.erase(self._id, "snapshot")
        except (UnavailableError, TooLargeError) as error:
            logger.warning("A snapshot was not stored. %s", error)

    def _extend(self, until: float) -> bool:
        with translated():
            return bool(
                self._collection.update_one(self._mine, {"$max": {"rejoinder.until": until}}).matched_count
            )

    def _release(self) -> None:
        with translated():
            if not self.head.revision:
                unused = {"events": {"$size": 0}, "rejoinder.record": {"$exists": False}}
                self._collection.delete_one(self._mine | unused)
            self._collection.update_one(
                self._mine, {"$unset": {"rejoinder.holder": "", "rejoinder.until": ""}}
            )
