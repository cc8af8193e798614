"""When each of a log's sessions ended, and so which of its events have had their time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from rejoinder.conversation.names import ACTION_SESSION_START
from rejoinder.jsontext import Json
from rejoinder.masking.learning import table

# Some clients post milliseconds, which would put an event off for ever.
_CLOCK_SKEW_SECONDS = 24 * 3600


@dataclass(frozen=True, slots=True)
class Session:
    # Just past its last event.
    stop: int
    last_time: float
    ended: float


def times_of(events: Sequence[Json], now: float) -> list[float]:
    """They never fall. An event with no believable time has that of the one before."""

    def own(event: Json) -> float:
        time = table(event).get("timestamp")
        return time if isinstance(time, int | float) and time < now + _CLOCK_SKEW_SECONDS else 0

    return list(accumulate(map(own, events), max))


def starts_a_session(event: Json) -> bool:
    return (table(event).get("event"), table(event).get("name")) == ("action", ACTION_SESSION_START)


def sessions_of(
    events: Sequence[Json], times: Sequence[float], silence: float, reminded: float
) -> list[Session]:
    """One ends when the next starts, when told to, or after a `silence`, but not before it is `reminded`."""
    sessions = []
    for place, (event, time) in enumerate(zip(events, times, strict=True)):
        is_last = place + 1 == len(events)
        following = math.inf if is_last else times[place + 1]
        if table(event).get("event") == "session_ended":
            sessions.append(Session(place + 1, time, time))
        elif is_last:
            sessions.append(Session(place + 1, time, max(time + silence, reminded)))
        elif following - time > silence or starts_a_session(events[place + 1]):
            sessions.append(Session(place + 1, time, min(time + silence, following)))
    return sessions
