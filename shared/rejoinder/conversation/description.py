"""A tracker as the JSON that API callers and action servers receive."""

from collections.abc import Iterator, Sequence
from enum import Enum

from rejoinder.conversation.events import Event, Restarted, event_to_json
from rejoinder.conversation.tracker import Tracker
from rejoinder.jsontext import Json


class EventVerbosity(Enum):
    NONE = 1
    APPLIED = 2
    AFTER_RESTART = 3
    ALL = 4


def describe(tracker: Tracker, events: Sequence[Event] | None) -> Json:
    """The tracker's JSON.

    `stack` is there only for an assistant with flows, as Rasa Open Source has no such key.
    """
    state = tracker.state
    return {
        "sender_id": tracker.sender_id,
        "slots": tracker.current_slot_values(),
        "latest_message": state.latest_message.parse_data | {"entities": state.latest_message.entities},
        "latest_event_time": tracker.ledger.latest_event_time,
        "followup_action": state.followup_action,
        "paused": state.paused,
        "events": None if events is None else [event_to_json(event) for event in events],
        "latest_input_channel": tracker.get_latest_input_channel(),
        "active_loop": state.active_loop._asdict() if state.active_loop else {},
        "latest_action": state.latest_action,
        "latest_action_name": state.latest_action_name,
    } | ({"stack": list(state.stack)} if tracker.has_flows else {})


def events_at(tracker: Tracker, verbosity: EventVerbosity) -> list[Event] | None:
    if verbosity is EventVerbosity.NONE:
        return None
    if verbosity is EventVerbosity.APPLIED:
        return tracker.applied_events()
    events = tracker.shown_events()
    return events if verbosity is EventVerbosity.ALL else events[index_after_restart(events) :]


def index_after_restart(events: Sequence[Event]) -> int:
    return next((index for index in range(len(events), 0, -1) if isinstance(events[index - 1], Restarted)), 0)


def ever_fewer(events: list[Event]) -> Iterator[list[Event]]:
    """All of them, then the newer half, and so on down to none: for a server that refuses a large request."""
    yield events
    while events:
        events = events[len(events) // 2 + 1 :]
        yield events


def history_start(after: int, end: int, most: int) -> int:
    """Where to read from, for a page that has seen the log up to `after` and shows `most` events.

    A position past the end means that the log was erased, and may have begun again.
    """
    return max(after if after <= end else 0, end - most)
