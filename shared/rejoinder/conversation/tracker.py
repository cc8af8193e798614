"""A conversation as the fold of its events."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Self, TypeVar

from rejoinder.conversation import events as ev
from rejoinder.conversation.applied import CutReachedError, Frame, Summariser, Summary, advance
from rejoinder.conversation.ledger import Ledger
from rejoinder.conversation.names import SILENCES_SLOT
from rejoinder.conversation.state import INITIAL, Loop, Slot, State, apply
from rejoinder.jsontext import Json

Reader = Callable[[int, int], Sequence[ev.Event]]
_Event = TypeVar("_Event", bound=ev.Event)
_Result = TypeVar("_Result")

_FIRST_PAGE = 8


class Tracker:
    """A conversation's state, and the events that led to it.

    Holds only the newest events when resumed from a snapshot, and reads older ones if they are needed.

    With `slots=None`, any slot name is accepted.
    """

    def __init__(
        self, sender_id: str, slots: Mapping[str, Slot] | None = None, read: Reader | None = None
    ) -> None:
        self.sender_id = sender_id
        self.slots = slots
        self.state = INITIAL
        self.top = Frame()
        self.ledger = Ledger()
        # Where the events that callers are shown begin. A turn sets it to the start of its session.
        self.shown_from = 0
        self._recent: list[ev.Event] = []
        self._read = read

    def update(self, event: ev.Event) -> None:
        before, self.top = self._whole(lambda: (self.top, advance(self.top, event, self.ledger.loop_names)))
        if self.top.below is before and self.state is before.state:
            # The usual case, in which the stack has just worked out the same state.
            self.state = self.top.state
        elif isinstance(event, (ev.ActionReverted, ev.UserUtteranceReverted)):
            self.state = self.top.state
            self._drop_undone_reminders(before.depth - self.top.depth, before)
        else:
            self.state = apply(self.state, event)
        rereads_the_past = self._makes_earlier_runs_a_loop(event)
        self._recent.append(event)
        self.ledger.record(event)
        if rereads_the_past:
            self._rebuild_stack()

    def extend(self, events: Iterable[ev.Event]) -> None:
        for event in events:
            self.update(event)

    def fork(self) -> Self:
        """An independent tracker at the same point."""
        fork = copy.copy(self)
        fork.ledger, fork._recent = self.ledger.copy(), self._recent.copy()
        return fork

    def return_to(self, fork: Self) -> None:
        """Forget the events added since that fork was made, none of which may have been stored."""
        self.__dict__.update(fork.fork().__dict__)

    def replayed(self) -> Self:
        """A fork in the state of the applied events alone, which is the one that Rasa's HTTP API shows.

        Inside a form, its latest message is the one that started the form.
        """
        fork = self.fork()
        fork.state = self.top.state
        return fork

    @property
    def position(self) -> int:
        """How many events the log has up to here."""
        return self.ledger.position

    @property
    def applied_state(self) -> State:
        """The state of the events that still count, in which a form's inner turns are left out."""
        return self.top.state

    @property
    def latest_applied(self) -> ev.Event | None:
        return self.top.event if self.top.depth else None

    @property
    def followup_action(self) -> str | None:
        return self.state.followup_action

    def clear_followup_action(self) -> None:
        self.state = self.state._replace(followup_action=None)

    def is_paused(self) -> bool:
        return self.state.paused

    @property
    def latest_message(self) -> ev.UserUttered:
        return self.state.latest_message

    @property
    def latest_action_name(self) -> str | None:
        return self.state.latest_action_name

    @property
    def active_loop(self) -> Loop | None:
        return self.state.active_loop

    @property
    def active_loop_name(self) -> str | None:
        return self.state.active_loop_name

    @property
    def stack(self) -> Sequence[Json]:
        """The dialogue stack: a frame for each flow that is under way, oldest first."""
        return self.state.stack

    @property
    def has_flows(self) -> bool:
        return bool(self.state.stack) or SILENCES_SLOT in (self.slots or ())

    def get_latest_input_channel(self) -> str | None:
        return self.ledger.input_channel if self.ledger.message_position >= self.shown_from else None

    def get_slot(self, key: str) -> Any:
        if self.slots is None:
            return self.state.slots.get(key)
        slot = self.slots.get(key)
        return slot.coerce(self.state.slots.get(key, slot.initial_value)) if slot else None

    def current_slot_values(self) -> dict[str, Any]:
        return {
            name: self.get_slot(name) for name in (self.state.slots if self.slots is None else self.slots)
        }

    def get_latest_entity_values(
        self, entity_type: str, entity_role: str | None = None, entity_group: str | None = None
    ) -> Iterator[Any]:
        wanted = (entity_type, entity_role, entity_group)
        return (
            entity.get("value")
            for entity in self.latest_message.entities
            if (entity.get("entity"), entity.get("role"), entity.get("group")) == wanted
        )

    def events_from(self, position: int) -> list[ev.Event]:
        """The raw events from that position of the log to its end."""
        first_held = self.ledger.position - len(self._recent)
        if position < first_held and self._read:
            self._recent[:0] = self._read(position, first_held)
            first_held = position
        return self._recent[max(position - first_held, 0) :]

    def shown_events(self, limit: int | None = None) -> list[ev.Event]:
        newest = 0 if limit is None else self.ledger.position - limit
        return self.events_from(max(self.shown_from, newest))

    def events_backwards(self) -> Iterator[ev.Event]:
        """The shown events since the last restart, undone or not, newest first. Reads page by page."""
        end, count = self.ledger.position, _FIRST_PAGE
        first = max(self.shown_from, self.ledger.restart_position)
        while end > first:
            start = max(end - count, first)
            yield from reversed(self.events_from(start)[: end - start])
            end, count = start, count * 4

    def forget_events(self, keep: int) -> None:
        """Free all but the newest raw events, which must by now be in the log."""
        del self._recent[: max(len(self._recent) - keep, 0)]

    @property
    def events_held(self) -> int:
        return len(self._recent)

    def applied_backwards(self) -> Iterator[ev.Event]:
        """The events that still count, newest first. Stop early: going all the way may read the log."""
        given = 0
        try:
            for event, _ in self.top.downwards():
                yield event
                given += 1
        except CutReachedError:
            self._rebuild_stack()
            yield from (event for event, _ in islice(self.top.downwards(), given, None))

    def applied_events(self) -> list[ev.Event]:
        return list(self.applied_backwards())[::-1]

    def last_applied(self, kind: type[_Event]) -> _Event | None:
        return next((event for event in self.applied_backwards() if isinstance(event, kind)), None)

    def summary(self, summariser: Summariser[Summary]) -> Summary:
        """The summary of every applied event. `applied_state` is the state that goes with it."""
        return self._whole(lambda: self.top.summary(summariser))

    def _whole(self, work: Callable[[], _Result]) -> _Result:
        try:
            return work()
        except CutReachedError:
            self._rebuild_stack()
            return work()

    def _rebuild_stack(self) -> None:
        top = Frame()
        for event in self.events_from(self.ledger.reset_position):
            top = advance(top, event, self.ledger.loop_names)
        self.top = top

    def _makes_earlier_runs_a_loop(self, event: ev.Event) -> bool:
        if not isinstance(event, ev.ActiveLoop) or not event.name or event.name in self.ledger.loop_names:
            return False
        return self.ledger.action_runs.get(event.name, 0) > 1

    def _drop_undone_reminders(self, count: int, before: Frame) -> None:
        for event, _ in islice(before.downwards(), count if self.ledger.reminders else 0):
            if isinstance(event, ev.ReminderScheduled) and self.ledger.reminders.get(event.name) == event:
                del self.ledger.reminders[event.name]
