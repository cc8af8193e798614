"""A room stores a message before any assistant has read it. If it held a secret, it is masked afterwards."""

from contextlib import suppress

from rejoinder.errors import UnavailableError
from rejoinder.jsontext import Json
from rejoinder.masking.events import MASKED, EventMasker
from rejoinder.masking.learning import table
from rejoinder.masking.policy import Policy, Rule
from rejoinder.rooms.messages import position_in
from rejoinder.rooms.room import Room, log_id, tracker_id
from rejoinder.rooms.rooms import Rooms
from rejoinder.runtime.ports import Commit

# A turn that has just ended lies within these.
_RECENT_EVENTS = 300


def remove_secret(
    rooms: Rooms, room: Room, secrets: Policy, message: Json, heard_as: str, met: EventMasker | None
) -> None:
    """Each assistant calls this after its turn, so the last of them finds every copy. It can be repeated.

    `met` knows the secret itself, and so finds it in earlier messages too.
    """
    trackers = [tracker_id(room.id, bot.name) for bot in room.bots]
    hearings = {name: found for name in trackers if (found := _hearing(rooms, name, heard_as))}
    masked = next((it for _, it in hearings.values() if table(it.get("parse_data")).get(MASKED)), None)
    if not (masked or met):
        return
    masker = EventMasker(secrets, cover=lambda rule, value: (masked or {})["text"])
    for said in (message["text"], *(it["text"] for _, it in hearings.values())):
        if masked and said != masked["text"]:
            masker.add_answer(Rule("secret"), said)
    _rewrite(rooms, log_id(room.id), position_in(message["id"]) or 0, masker, met)
    for name, (position, _) in hearings.items():
        _rewrite(rooms, name, position, masker, met)


def _hearing(rooms: Rooms, name: str, heard_as: str) -> tuple[int, Json] | None:
    end = rooms.log.head(name).position
    start = max(0, end - _RECENT_EVENTS)
    recent = enumerate(rooms.log.read(name, start, end), start)
    return next(
        ((position, event) for position, event in recent if event.get("message_id") == heard_as), None
    )


def _rewrite(rooms: Rooms, name: str, start: int, masker: EventMasker, met: EventMasker | None) -> None:
    with rooms.log.hold(name, wait=rooms.wait) as hold:
        first = max(0, start - _RECENT_EVENTS)
        recent = rooms.log.read(name, first, hold.head.position)
        masked = [*recent[: start - first], *masker.events(recent[start - first :])]
        if (masked := met.in_messages(masked) if met else masked) != recent:
            hold.replace(Commit([*rooms.log.read(name, 0, first), *masked], hold.head.notes, publish=False))
            with suppress(UnavailableError):
                hold.purge(keep_receipts=True)
