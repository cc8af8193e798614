"""Changing what a stored history says, so that no copy of the old one is left in the store."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.events import event_to_json
from rejoinder.conversation.state import State
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import BusyError
from rejoinder.jsontext import Json
from rejoinder.masking.learning import table, tables
from rejoinder.masking.notes import NOTE, note_in
from rejoinder.rooms.room import room_in
from rejoinder.runtime.holding import unfinished_turn
from rejoinder.runtime.ports import Commit, Hold
from rejoinder.runtime.sending import parts_sent
from rejoinder.runtime.tombstones import bury, message_id_in
from rejoinder.runtime.trackers import stored_event
from rejoinder.storage.erasures import ErasureRecord
from rejoinder.storage.log import Log

Change = Callable[[list[Json]], list[Json]]

_WAIT_SECONDS = 30
_KEPT_SLOTS = (names.LANGUAGE_SLOT, names.SESSION_METADATA_SLOT)
# By then, a turn or a send that was cut short has used up its tries.
_GIVEN_UP_SECONDS = 3600
# Between replacing a history and removing its old copies, so that a crash there is made up for.
UNPURGED = "unpurged"


class Rewriter:
    def __init__(self, log: Log, forget: Callable[[str], None] | None = None) -> None:
        """`forget` has the index of insights drop what it has read of a conversation."""
        self._log, self._forget = log, forget

    def rewrite(
        self,
        conversation_id: str,
        change: Change,
        change_notes: Callable[[Json], Json] = dict,
        *,
        is_erasure: bool = False,
    ) -> bool:
        """Whether anything changed. `change` keeps each event in its place, or drops whole early sessions.

        Receipts hold replies, so they go, and a tombstone keeps their messages from being answered again.
        An erasure is recorded, so that a restore does not undo it.
        """
        with self._log.hold_to_erase(conversation_id, wait=_WAIT_SECONDS) as lease:
            before = self._log.read(conversation_id, 0, lease.head.position)
            lease.renew(_WAIT_SECONDS)
            after, old_notes = change(before), lease.head.notes
            is_noted = is_erasure and ("unfinished" in old_notes or change_notes(old_notes) != old_notes)
            is_same = after == before and not is_noted
            if not before or (is_same and UNPURGED not in old_notes):
                return False
            self._check_at_rest(conversation_id, lease, before)
            room = room_in(lease.head)
            sender = room.person.conversation_id if room and room.person else conversation_id
            bury(self._log, sender, filter(None, map(message_id_in, before)), 0)
            notes = {
                key: note for key, note in old_notes.items() if key not in ("unfinished", "unsent", UNPURGED)
            }
            # The values are gathered anew from the history.
            notes |= {NOTE: note_in(notes) | {"values": None}} if NOTE in notes else {}
            notes = change_notes(notes) | {"masked": time.time()} | ({} if room else {"erased": True})
            closing = [] if room else _closing_events(conversation_id, before, after, is_erasure)
            old, new = (before, old_notes), (after, change_notes(old_notes) if is_erasure else old_notes)
            record = ErasureRecord(self._log)
            with record.redacting(conversation_id, before=old, after=new) if is_erasure else nullcontext():
                lease.replace(Commit([*after, *closing], notes | {UNPURGED: True}, publish=False))
            lease.purge()
            if self._forget:
                self._forget(conversation_id)
            lease.append(Commit((), notes))
        return True

    def _check_at_rest(self, conversation_id: str, lease: Hold, events: list[Json]) -> None:
        long_ago, journal = time.time() - _GIVEN_UP_SECONDS, unfinished_turn(lease)
        last_time = table(events[-1]).get("timestamp")
        is_sending = (isinstance(last_time, int | float) and last_time > long_ago) and any(
            parts_sent(self._log, conversation_id, it["key"]) < it["parts"]
            for it in lease.head.notes.get("unsent", ())
        )
        if is_sending or (journal and journal.began > long_ago):
            raise BusyError("A conversation has a turn or a reply under way. Try again in a few minutes.")


def tracker_of(conversation_id: str, events: Sequence[Json]) -> Tracker:
    """Of the latest session alone, which is all that its state depends on."""
    starts = (place for place, event in enumerate(events) if table(event).get("event") == "session_started")
    tracker = Tracker(conversation_id)
    tracker.extend(map(stored_event, events[max(starts, default=0) :]))
    return tracker


def _closing_events(
    conversation_id: str, before: list[Json], after: list[Json], is_erasure: bool
) -> list[Json]:
    """Whoever comes back must not have an appointment booked for [NAME], nor for None.

    So they start afresh, which every assistant can cope with. Someone who only mentioned a person that is
    erased keeps their slots, except for those of a task under way.
    """
    was: State = tracker_of(conversation_id, before).state
    now: State = tracker_of(conversation_id, after).state
    masked = [
        name for name, value in now.slots.items() if value != was.slots.get(name) and name not in _KEPT_SLOTS
    ]
    if not (masked or now.stack != was.stack) or (is_erasure and not (now.stack or now.active_loop)):
        return []
    events: list[ev.Event] = [ev.AllSlotsReset()]
    events += [ev.SlotSet(name, now.slots[name]) for name in _KEPT_SLOTS if name in now.slots]
    if is_erasure:
        answered = [str(it.get("slot")) for frame in now.stack for it in tables(frame.get("trail"))]
        events = [ev.SlotSet(name, None) for name in dict.fromkeys([*masked, *answered])]
    events += [ev.ActiveLoop(None), ev.SlotSet(names.REQUESTED_SLOT, None)] if now.active_loop else []
    events += [ev.SessionEnded()] if now.stack else []
    # At the time of the last event, from which a conversation's age is counted.
    at = stored_event(after[-1]).timestamp
    return [event_to_json(ev.amended(event, timestamp=at)) for event in events]
