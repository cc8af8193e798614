"""A room as the inspector's chat shows it: what its people saw, and the turns of the assistants behind it."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from rejoinder.channels.widget import with_html
from rejoinder.evaluation.explanation import explain_turns
from rejoinder.jsontext import Json
from rejoinder.rooms.assistants import hearing_id
from rejoinder.rooms.people import HISTORY_EVENTS, entries_after
from rejoinder.rooms.room import RESERVED_ID, Room, room_id_of_sender, tracker_id
from rejoinder.rooms.service import RoomService
from rejoinder.rooms.transcript import APPROVAL, HANDOVER, MESSAGE, PAGE, REDIRECTION
from rejoinder.runtime.inbox import message_id
from rejoinder.runtime.ports import Inbound

_ONLY_OWN_TURNS = "Of the room, it has only what this project's own assistant heard."
# Bots answer after a message is stored, so this many of those already shown are explained again.
_UNSETTLED_MESSAGES = 3


@dataclass
class _Said:
    """A visitor's message, and what followed it."""

    position: int
    event: Json
    # The texts with which an assistant may have heard it.
    texts: set[str]
    answered_by: list[str] = field(default_factory=list)
    asked_for_person: bool = False


class InspectedRoom:
    """It is named by its visitor's id, its own, or that of its log or of an assistant's tracker."""

    def __init__(self, rooms: RoomService, name: str) -> None:
        self._rooms, self._name, place = rooms, name, RESERVED_ID.fullmatch(name)
        self.is_reserved = place is not None
        own_id = (place["room"] or "") if place else name
        self._id = own_id if place or rooms.rooms.find(own_id) else room_id_of_sender(name)

    def end(self) -> int:
        return self._rooms.rooms.transcript(self._id).end() if self._rooms.rooms.find(self._id) else 0

    def may_write(self, owner: str) -> bool:
        if (room := self._rooms.rooms.find(self._id)) is None:
            return not self.is_reserved
        return room.person is not None and (room.person.conversation_id, room.person.owner) == (
            self._name,
            owner,
        )

    def converse(self, inbound: Inbound) -> Json:
        started = time.perf_counter()
        self._rooms.converse(inbound)
        return {"turn_ms": round((time.perf_counter() - started) * 1000, 1)}

    def since(self, after: int) -> Json:
        if (room := self._rooms.rooms.find(self._id)) is None:
            return {"entries": [], "turns": [], "position": 0}
        transcript = self._rooms.rooms.transcript(room.id)
        entries, end = entries_after(transcript, room, after)
        after = after if after <= end else 0
        earlier = transcript.shown_between(max(end - HISTORY_EVENTS, 0), after) if entries else ()
        visitors = {one.id for one in room.participants if one.is_visitor}
        messages = (event["message"] for event in earlier if event["message"].get("sender_id") in visitors)
        said = [message.get("text") or message.get("file_name") or "" for message in messages]
        turns = _turns(self._rooms, room, after, end)
        return {"entries": with_html(entries, said), "turns": turns, "position": end}

    def trackers(self) -> tuple[Sequence[str], list[str]]:
        bots = self._rooms.rooms.config.bots
        own = [name for name, bot in bots.items() if bot.is_assistant and bot.model_path is None]
        return [tracker_id(self._id, name) for name in own], [_ONLY_OWN_TURNS] if self.end() else []


def _turns(rooms: RoomService, room: Room, after: int, end: int) -> list[Json]:
    """In the order of time. A turn has the same `key` whenever it is given."""
    said = _visitors_messages(rooms, room, max(end - HISTORY_EVENTS, 0), end)
    said = said[max(sum(one.position < after for one in said) - _UNSETTLED_MESSAGES, 0) :]
    by_hearing = {
        message_id(hearing_id(one.event["message"]["id"], text)): one for one in said for text in one.texts
    }
    turns = {one.event["message"]["id"]: _unheard(one) for one in said}
    for turn in _assistants_turns(rooms, room, said[0].event["timestamp"] if said else 0):
        heard = by_hearing.get(turn["message_id"])
        key = heard.event["message"]["id"] if heard else None
        # Without a manager, several assistants hear one message.
        if key is None or "bot" in turns[key]:
            key = f"{turn['bot']}:{turn['position']}"
        turns[key] = turn
    return sorted((turn | {"key": key} for key, turn in turns.items()), key=lambda turn: turn["time"])


def _assistants_turns(rooms: RoomService, room: Room, since: float) -> Iterator[Json]:
    for name in filter(rooms.assistants.has, (bot.name for bot in room.bots)):
        assistant, own_id = rooms.assistants.get(name), tracker_id(room.id, name)
        if (events := assistant.history(own_id)) and (model := assistant.models.live()):
            start = next((at for at, event in enumerate(events) if event.timestamp >= since), len(events))
            yield from (turn | {"bot": name} for turn in explain_turns(own_id, events, model, start))


def _visitors_messages(rooms: RoomService, room: Room, start: int, end: int) -> list[_Said]:
    transcript = rooms.rooms.transcript(room.id)
    said: dict[int, _Said] = {}
    latest: _Said | None = None
    for position, event in (it for first in range(start, end, PAGE) for it in transcript.page(first, end)):
        kind = event.get("event")
        if kind == APPROVAL or (kind == MESSAGE and event["approval"]):
            shown = transcript.subject(event)
            sender = room.find(shown["message"].get("sender_id"))
            if sender and sender.is_visitor:
                texts = {shown["message"]["text"], shown["private"].get("payload") or ""}
                latest = said[position] = _Said(position, shown, texts)
            elif sender and latest:
                latest.answered_by.append(sender.name)
        elif kind == REDIRECTION and event["of"] in said and "text" in event["overrides"]:
            said[event["of"]].texts.add(str(event["overrides"]["text"]))
        elif kind == HANDOVER and event["stage"] == "requested" and latest:
            latest.asked_for_person = True
    return list(said.values())


def _unheard(said: _Said) -> Json:
    message = said.event["message"]
    return {
        "text": message["text"] or message.get("file_name"),
        "time": said.event["timestamp"],
        "answered_by": list(dict.fromkeys(said.answered_by)),
        "asked_for_person": said.asked_for_person,
    }
