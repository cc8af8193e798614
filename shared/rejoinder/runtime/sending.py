"""Sending replies: in order, at least once, and carrying on where an earlier attempt stopped."""

import logging
from dataclasses import dataclass

from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import ConversationLog, Hold, Outlet, Route

logger = logging.getLogger(__name__)

_SECONDS_FOR_A_PART = 30


@dataclass(frozen=True, slots=True)
class Delivery:
    """The replies of one turn. `key` names that turn, and is the same if the turn is tried again."""

    key: str
    route: Route
    replies: list[Json]

    def to_json(self) -> Json:
        return {"key": self.key, "route": self.route.to_json(), "replies": self.replies}

    @classmethod
    def from_json(cls, stored: Json) -> "Delivery":
        return cls(stored["key"], Route(**stored["route"]), stored["replies"])


def send(
    delivery: Delivery,
    conversation_id: str,
    outlet: Outlet,
    log: ConversationLog,
    hold: Hold,
    *,
    first_try: bool,
) -> None:
    """Runs under the lease, so that the next turn's replies cannot overtake these."""
    mark = f"sent:{delivery.key}"
    start = sent = 0 if first_try else log.recall(conversation_id, mark) or 0
    parts = [
        part for reply in delivery.replies for part in outlet.render(conversation_id, delivery.route, reply)
    ]
    try:
        for part in parts[start:]:
            hold.renew(_SECONDS_FOR_A_PART)
            _send_part(outlet, conversation_id, delivery.route, part, f"{delivery.key}-{sent}")
            sent += 1
    finally:
        if sent > start:
            log.remember(conversation_id, mark, sent)


def _send_part(outlet: Outlet, conversation_id: str, route: Route, part: Json, key: str) -> None:
    try:
        outlet.send(conversation_id, route, part, key)
    except UnavailableError:
        raise
    except RejoinderError as error:
        logger.error("%s refused a message, which is left out: %s", route.channel, error)
