"""What a restore or a copy must leave out: whatever has been erased or pruned since its data was read."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum

from rejoinder.jsontext import Json
from rejoinder.masking.notes import NOTE, note_in
from rejoinder.rooms.room import RESERVED_ID, Room, log_id
from rejoinder.storage.encoding import time_of
from rejoinder.storage.erasures import (
    CHAT,
    CONVERSATION,
    PRUNING,
    REDACTION,
    Change,
    ErasureRecord,
    blanked,
    entry_key,
    event_key,
    later_than,
)
from rejoinder.storage.log import Log


class Reason(Enum):
    ERASED = "erased since"
    EXPIRED = "pruned or past retention"


@dataclass(frozen=True)
class Exceptions:
    """What the user has asked to have back all the same."""

    ids: Collection[str] = ()
    expired: bool = False


class Redaction:
    """The places in one history from which an erased person has been taken."""

    def __init__(self, entries: Iterable[Json]) -> None:
        self._events: defaultdict[str, list[Change]] = defaultdict(list)
        self._notes: list[Change] = []
        for entry in entries:
            self._notes += entry.get("notes", [])
            for key, changes in entry.get("events", {}).items():
                self._events[key] += changes

    def __bool__(self) -> bool:
        return bool(self._events or self._notes)

    def events(self, events: list[Json]) -> list[Json]:
        return [blanked(it, self._events.get(event_key(it), ())) for it in events] if self._events else events

    def notes(self, notes: Json) -> Json:
        result: Json = blanked(notes, self._notes)
        if self and NOTE in result:
            # The sensitive values that it lists are gathered anew from the history.
            return result | {NOTE: note_in(result) | {"values": None}}
        return result


class LeftOut:
    """Compares records, not clocks: an erasure that the data's own store did not know of came after it."""

    def __init__(
        self,
        target: Log,
        known: Mapping[str, Json],
        elsewhere: Iterable[Mapping[str, Json]],
        exceptions: Exceptions,
        *,
        read_by: float = math.inf,
        lifetime: float | None = None,
    ) -> None:
        """`known` is the record as of the data, all of which had been read at `read_by`."""
        self._record, self._known, self._exceptions = ErasureRecord(target), known, exceptions
        self._read_by = min(read_by, time.time())
        self._entries, own = dict(known), self._record.entries()
        for entries in (*elsewhere, own):
            self._entries |= later_than(self._entries, entries)
        self._news = later_than(own, self._entries)
        self._since = later_than(known, self._entries)
        cutoffs = [entry.get("before", 0) for key, entry in self._since.items() if key.startswith(PRUNING)]
        self._cutoff = max([*cutoffs, time.time() - lifetime if lifetime else -math.inf])
        self._redactions = defaultdict(list)
        for key, entry in self._since.items():
            if key.startswith(REDACTION):
                self._redactions[key.rpartition("-")[0]].append(entry)
        self._target = target

    def pass_on_record(self) -> list[str]:
        """Gives the target all the entries. Returns its conversations that hold someone erased elsewhere."""
        self._record.adopt(self._news)
        # A redaction's key has a third part.
        times = {"-".join(key.split("-")[:2]): entry["at"] for key, entry in self._news.items()}
        if not any(key.startswith((CONVERSATION, REDACTION)) for key in times):
            return []
        return [
            conversation_id
            for conversation_id in self._target.conversation_ids()
            if (at := max(times.get(entry_key(it, conversation_id), 0) for it in (CONVERSATION, REDACTION)))
            and any((time_of(event) or 0) < at for event in self._target.read(conversation_id, 0, 1))
        ]

    def reason(
        self, names: Collection[str], first_time: float | None, last_time: float | None
    ) -> Reason | None:
        """Ask under the conversation's lease: an erasure is recorded before it takes that."""
        if not any(name in self._exceptions.ids for name in names):
            for name in names:
                entry = self._erasure(entry_key(CONVERSATION, name))
                # One that began after the erasure, and before it was read, is that of a person who came back.
                if entry and not entry["at"] < (first_time or 0) <= self._read_by:
                    return Reason.ERASED
            if last_time is not None and last_time < self._cutoff and not self._exceptions.expired:
                return Reason.EXPIRED
        return None

    def is_chat_erased(self, key: str) -> bool:
        return key not in self._exceptions.ids and self._erasure(entry_key(CHAT, key)) is not None

    def redaction(self, conversation_id: str) -> Redaction:
        return Redaction(self._redactions.get(entry_key(REDACTION, conversation_id), ()))

    def _erasure(self, key: str) -> Json | None:
        # The target is asked each time, since it may be served, and erase someone, meanwhile.
        newest = self._record.get(key)
        return later_than(self._known, {key: newest}).get(key) if newest else self._since.get(key)


def names_of(conversation_id: str, room: Room | None) -> list[str]:
    """The ids whose erasure takes this log with it. `room` is the one that it belongs to."""
    place = RESERVED_ID.fullmatch(conversation_id)
    own_room = [log_id(place["room"])] if place and place["room"] else []
    person = [room.person.conversation_id] if room and room.person else []
    return list(dict.fromkeys([conversation_id, *own_room, *person]))
