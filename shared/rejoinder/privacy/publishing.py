"""Events as they go to a broker under a privacy policy."""

from collections.abc import Callable, Iterable

from rejoinder.jsontext import Json
from rejoinder.masking.events import EventMasker
from rejoinder.masking.learning import table, tables
from rejoinder.masking.notes import add_id, policy_for
from rejoinder.masking.policy import Policy
from rejoinder.rooms.room import BOT, RESERVED_ID, find_room, tracker_id
from rejoinder.runtime.ports import ConversationLog

WITHHELD = "[WITHHELD]"


class Publisher:
    """Masks the events of one log. Its masker must have learned them.

    Only the assistant that asked a question can tell that the answer fills a sensitive slot. So where slots
    are marked, a room's own log is published without its words, as are messages that several assistants hear.
    """

    def __init__(self, masker: EventMasker, conversation_id: str, *, has_several_assistants: bool) -> None:
        self._masker, self._public_id = masker, masker.policy.public_id(conversation_id)
        add_id(masker, conversation_id)
        place = RESERVED_ID.fullmatch(conversation_id) if masker.policy.slots else None
        self._withholds = place is not None and (has_several_assistants or not place["bot"])

    def masked(self, events: Iterable[Json]) -> list[Json]:
        stamp = {"sender_id": self._public_id, "masked": True}
        masked = self._masker.events(events)
        return [(_withheld(event) if self._withholds else event) | stamp for event in masked]


def for_export(
    log: ConversationLog, conversation_id: str, policy: Policy | None
) -> Callable[[list[Json]], list[Json]]:
    """What to do with a stored log's events before they are published again."""
    if (policy := policy_for(policy, [log.head(conversation_id).notes])) is None:
        return list
    place = RESERVED_ID.fullmatch(conversation_id)
    room = find_room(log, place["room"]) if place and place["bot"] else None
    heard = sum(log.head(tracker_id(room.id, bot.name)).position > 0 for bot in room.bots) if room else 0
    masker = EventMasker(policy).learn(log.read(conversation_id))
    return Publisher(masker, conversation_id, has_several_assistants=heard > 1).masked


def _withheld(event: Json) -> Json:
    if event.get("event") == "user":
        parsed = {
            key: part for key, part in table(event.get("parse_data")).items() if key.startswith("intent")
        }
        return event | {"text": WITHHELD, "parse_data": parsed | {"text": WITHHELD, "entities": []}}
    hidden: Json = {key: {} for key in ("private", "overrides") if event.get(key)}
    hidden |= {"reason": WITHHELD} if event.get("reason") else {}
    if message := table(event.get("message")):
        said = {key: WITHHELD for key in ("text", "file_name") if message.get(key)}
        hidden["message"] = message | said | ({"options": []} if message.get("options") else {})
    if people := tables(event.get("participants")):
        hidden["participants"] = [it if it.get("type") == BOT else it | {"name": WITHHELD} for it in people]
    return event | hidden
