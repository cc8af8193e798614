"""Copying conversations from one store to another. A copy sends, schedules and publishes nothing."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from typing import Protocol

from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import RejoinderError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Commit, Head
from rejoinder.runtime.reminders import reminder_job
from rejoinder.runtime.trackers import read_events
from rejoinder.storage.log import Log

# A commit is read whole, so long histories go in pieces.
_EVENTS_IN_A_COMMIT = 200
# The note of a history whose sensitive values have been masked. No older copy may take its place.
MASKED = "masked"


class ReadableLog(Protocol):
    def conversation_ids(self) -> Iterator[str]: ...

    def head(self, conversation_id: str) -> Head: ...

    def read(self, conversation_id: str) -> list[Json]: ...

    def close(self) -> None: ...


class Copied(Enum):
    COPIED = "copied"
    PRESENT = "already there"
    DIFFERENT = "different"


def copy_conversation(
    source: ReadableLog,
    target: Log,
    conversation_id: str,
    *,
    overwrite: bool = False,
    amend: Callable[[list[Json], Json], tuple[list[Json], Json]] | None = None,
) -> Copied:
    """Adds what the target lacks, so a copy that was cut short, or has fallen behind, can be run again.

    `amend` is given the events and notes under the target's lease. It may change them, or raise.
    """
    events, notes = source.read(conversation_id), source.head(conversation_id).notes
    with target.hold(conversation_id, wait=target.patience) as hold:
        events, notes = amend(events, notes) if amend else (events, notes)
        present = target.read(conversation_id)
        shared = min(len(present), len(events))
        differs = not are_same(present[:shared], events[:shared])
        if MASKED in hold.head.notes and (differs or MASKED not in notes):
            return Copied.PRESENT
        if differs and not overwrite:
            return Copied.DIFFERENT
        if not differs and shared == len(events):
            return Copied.PRESENT
        if differs:
            hold.replace(Commit((), notes, publish=False))
        for start in range(hold.head.position, len(events), _EVENTS_IN_A_COMMIT):
            hold.renew(target.options.lease_seconds)
            hold.append(Commit(events[start : start + _EVENTS_IN_A_COMMIT], notes or None, publish=False))
        if not are_same(target.read(conversation_id), events):
            raise RejoinderError("What was read back differs from what was written.")
    return Copied.COPIED


def schedule_reminders(log: Log, conversation_id: str) -> int:
    """Queue the reminders that a copied history waits for, and count them. One queued twice fires once."""
    with log.hold(conversation_id, wait=log.patience) as hold:
        tracker = Tracker(conversation_id)
        tracker.extend(read_events(log, conversation_id))
        # Not those that are past: a history from Rasa does not say whether they fired.
        jobs = [
            reminder_job(conversation_id, reminder, None)
            for reminder in tracker.ledger.reminders.values()
            if reminder.trigger_date_time.timestamp() > time.time()
        ]
        if jobs:
            hold.append(Commit((), jobs=jobs))
    return len(jobs)


def are_same(ours: Sequence[Json], theirs: Sequence[Json]) -> bool:
    # As text, since 1, 1.0 and true are equal in Python. Some stores do not keep the order of keys.
    return json.dumps(ours, sort_keys=True) == json.dumps(theirs, sort_keys=True)
