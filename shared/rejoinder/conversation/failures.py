"""How a failure is written in the log: in an event's metadata, so that Rasa can still read the store."""

from typing import NamedTuple

from rejoinder.conversation.events import ActionExecuted, BotUttered, Event
from rejoinder.jsontext import Json

FAILURE = "turn_failure"


class Failure(NamedTuple):
    # None when no action was at fault: the message could not be parsed, or nothing could be predicted.
    action: str | None
    cause: str
    # False when the turn could go on, as it can with the domain's wording in place of the NLG server's.
    ended_turn: bool = True

    def as_metadata(self) -> Json:
        return {FAILURE: self._asdict()}


def failure_of(event: Event) -> Failure | None:
    """The failure that an event notes, if any.

    A user's event never holds one, since its metadata is the caller's.
    """
    noted = event.metadata.get(FAILURE) if isinstance(event, BotUttered | ActionExecuted) else None
    return Failure(**noted) if isinstance(noted, dict) and noted.keys() == set(Failure._fields) else None
