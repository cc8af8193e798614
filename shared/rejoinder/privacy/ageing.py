"""Masks and deletes what is stored, as the privacy policy's times come."""

import logging
import math
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import partial

from rejoinder.errors import BusyError, RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.masking.events import EventMasker
from rejoinder.masking.learning import table
from rejoinder.masking.notes import FORMAT, NOTE, add_id, note_in
from rejoinder.masking.policy import Policy
from rejoinder.privacy.erasure import WAIT_SECONDS, Eraser
from rejoinder.privacy.rewriting import Rewriter, tracker_of
from rejoinder.privacy.schedule import is_scheduled_alone, masking_job
from rejoinder.privacy.sessions import sessions_of, starts_a_session, times_of
from rejoinder.project.domain import Domain
from rejoinder.rooms.room import room_in, tracker_id
from rejoinder.runtime.ports import Commit, Head, Job
from rejoinder.storage.log import Log

logger = logging.getLogger(__name__)

# Where no domain says how long a silence ends a session, or it says that none does.
_USUAL_SILENCE_SECONDS = 3600
_BUSY_PAUSE_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 600
# A conversation that never pauses is rewritten once in this share of `min_after_message`, not for each event.
_BATCHING = 0.1


class Aged(Enum):
    UNCHANGED = "unchanged"
    MASKED = "masked"
    ERASED = "erased"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class _Plan:
    """The times of the last events to mask and to delete, and when there will be more."""

    mask_until: float
    delete_until: float
    due: float | None


def silence_of(domain: Domain | None) -> float:
    return (domain.session_config.session_expiration_time * 60 if domain else 0) or _USUAL_SILENCE_SECONDS


class Ageing:
    def __init__(
        self,
        log: Log,
        policy: Policy,
        eraser: Eraser,
        rewriter: Rewriter,
        silence: Callable[[], float],
        *,
        schedules_jobs: bool,
    ) -> None:
        """`silence` gives the seconds after which a session has expired."""
        self._log, self._policy, self._eraser, self._rewriter = log, policy, eraser, rewriter
        self._silence, self._schedules_jobs = silence, schedules_jobs
        # The earliest time that the latest sweep has left.
        self._next_due = math.inf

    def run_job(self, job: Job) -> None:
        if note_in(self._log.head(job.conversation_id).notes).get("due") == job.payload["due"]:
            self._visit(job.conversation_id)

    def sweep_until(self, is_stopping: Callable[[], bool]) -> float:
        """Returns the seconds until the next sweep. Listing the store takes at most a tenth of the time."""
        began = time.monotonic()
        for _ in self.sweep():
            if is_stopping():
                break
        took = time.monotonic() - began
        # What a later turn adds is not due before this.
        wait = min(self._next_due - time.time(), self._policy.shortest_wait or _BUSY_PAUSE_SECONDS)
        return max(min(wait, _LONGEST_PAUSE_SECONDS), min(10 * took, _LONGEST_PAUSE_SECONDS), 1)

    def sweep(self, *, everything: bool = False) -> Iterator[Aged]:
        """Sees to each conversation that is due, or that the present policy has not seen."""
        self._next_due = math.inf
        for conversation_id, head in self._log.heads():
            if not is_scheduled_alone(conversation_id):
                continue
            note = note_in(head.notes)
            is_known = note.get("rules") == self._policy.fingerprint
            if is_known and not everything and (due := note.get("due") or math.inf) > time.time():
                self._next_due = min(self._next_due, due)
                yield Aged.UNCHANGED
                continue
            try:
                yield self._visit(conversation_id)
            except UnavailableError:
                raise
            except RejoinderError as error:
                logger.error("A conversation was not masked. %s", error)
                yield Aged.FAILED

    def _visit(self, conversation_id: str) -> Aged:
        head = self._log.head(conversation_id)
        room = room_in(head)
        others = [tracker_id(room.id, bot.name) for bot in room.bots] if room else []
        logs = {name: self._log.read(name) for name in (conversation_id, *others)}
        if not (events := logs[conversation_id]):
            return Aged.UNCHANGED
        plan = self._plan(conversation_id, logs, is_room=room is not None)
        try:
            is_over = plan.delete_until >= times_of(events, time.time())[-1]
            if is_over and self._eraser.erase_if_idle(
                conversation_id, math.nextafter(plan.delete_until, math.inf)
            ):
                return Aged.ERASED
            has_changed = self._rewrite(conversation_id, logs, plan, head)
            due = time.time() + _BUSY_PAUSE_SECONDS if is_over else plan.due
        except BusyError:
            has_changed, due = False, time.time() + _BUSY_PAUSE_SECONDS
        self._note(conversation_id, due, events[-1])
        return Aged.MASKED if has_changed else Aged.UNCHANGED

    def _plan(self, conversation_id: str, logs: dict[str, list[Json]], *, is_room: bool) -> _Plan:
        policy, now, events = self._policy, time.time(), logs[conversation_id]
        trackers = [
            tracker_of(name, it) for name, it in logs.items() if not (is_room and name == conversation_id)
        ]
        waiting = (
            it.trigger_date_time.timestamp() for one in trackers for it in one.ledger.reminders.values()
        )
        # The turn that a reminder starts may need the slots.
        reminded = max(waiting, default=-math.inf) + _BUSY_PAUSE_SECONDS
        times = times_of(events, now)
        sessions, coming = sessions_of(events, times, self._silence(), reminded), list[float]()

        def over_for(wait: float | None) -> float:
            if wait is None:
                return -math.inf
            coming.extend(it.ended + wait for it in sessions if it.ended + wait > now)
            return max((it.last_time for it in sessions if it.ended + wait <= now), default=-math.inf)

        mask_until, delete_until = over_for(policy.mask_after_session), over_for(policy.delete_after_session)
        if (wait := policy.mask_after_event) is not None:
            mask_until = max(mask_until, now - wait)
            if (place := bisect_right(times, mask_until)) < len(times):
                coming.append(max(times[place] + wait, now + wait * _BATCHING))
        return _Plan(mask_until, delete_until, min(coming, default=None))

    def _rewrite(self, conversation_id: str, logs: dict[str, list[Json]], plan: _Plan, head: Head) -> bool:
        masker, room = EventMasker(self._policy), room_in(head)
        add_id(masker, room.person.conversation_id if room and room.person else conversation_id)
        for events in logs.values():
            masker.learn(events)
        # An assistant's last events come just after the last of its room's.
        is_all = plan.mask_until >= times_of(logs[conversation_id], time.time())[-1]
        ends = {name: len(events) if is_all else 0 for name, events in logs.items()}

        def change(name: str, events: list[Json]) -> list[Json]:
            times = times_of(events, time.time())
            stop = _end_of_turn(events, max(bisect_right(times, plan.mask_until), ends[name]))
            # A room's messages are found by their positions, so it is only ever deleted whole.
            old = events[: bisect_right(times, plan.delete_until) + 1] if room is None else []
            start = max((place for place, event in enumerate(old) if starts_a_session(event)), default=0)
            return [*masker.events(events[start:stop]), *events[max(start, stop) :]]

        def change_notes(notes: Json) -> Json:
            if not (handover := table(notes.get("room")).get("handover")):
                return notes
            return notes | {
                "room": notes["room"] | {"handover": masker.value(handover, {"since", "operator_id"})}
            }

        # The room goes first, since it is its assistants' trackers that show which values are sensitive.
        changed = [
            self._rewriter.rewrite(name, partial(change, name), change_notes)
            for name in logs
            if logs[name] and max(plan.mask_until, plan.delete_until) > -math.inf
        ]
        return any(changed)

    def _note(self, conversation_id: str, due: float | None, last_seen: Json) -> None:
        with self._log.hold_to_erase(conversation_id, wait=WAIT_SECONDS) as lease:
            if not (end := lease.head.position):
                return
            if _time_of(self._log.read(conversation_id, end - 1, end)[0]) != _time_of(last_seen):
                # A turn came meanwhile, and counted on the time that is being replaced.
                due = min(due or math.inf, time.time() + (self._policy.shortest_wait or 0))
            note = note_in(lease.head.notes) | {
                "format": FORMAT,
                "due": due,
                "rules": self._policy.fingerprint,
            }
            jobs = [masking_job(conversation_id, due)] if due and self._schedules_jobs else []
            lease.append(Commit((), lease.head.notes | {NOTE: note}, jobs))
        self._next_due = min(self._next_due, due or math.inf)


def _time_of(event: Json) -> object:
    return table(event).get("timestamp")


def _end_of_turn(events: list[Json], stop: int) -> int:
    """A message is masked together with the slots that it filled and the replies that repeat them."""
    if stop == 0 or str(table(events[stop - 1]).get("event")).startswith("room_"):
        return stop
    following = (place for place in range(stop, len(events)) if _begins_a_turn(events[place]))
    return next(following, len(events))


def _begins_a_turn(event: Json) -> bool:
    return table(event).get("event") == "user" or starts_a_session(event)
