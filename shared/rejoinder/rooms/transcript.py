"""Reading a room's log, at a cost that depends on how much is asked for."""

from collections.abc import Iterable, Iterator

from rejoinder.chat.transcript import chat_message
from rejoinder.jsontext import Json
from rejoinder.rooms.messages import MessageType, position_in
from rejoinder.rooms.room import Room, log_id
from rejoinder.runtime.ports import ConversationLog

MESSAGE, APPROVAL, REDIRECTION = "room_message", "room_approval", "room_redirection"
STATE, HANDOVER, NOTICE = "room_state", "room_handover", "room_notice"
PAGE = 100


class Transcript:
    """One room's log.

    What it returns are the stored events. A message's event has the clients' view of it as `message`.
    """

    def __init__(self, log: ConversationLog, room_id: str) -> None:
        self._log, self._id = log, log_id(room_id)

    def end(self) -> int:
        return self._log.head(self._id).position

    def page(self, start: int, stop: int) -> list[tuple[int, Json]]:
        return list(enumerate(self._log.read(self._id, start, min(stop, start + PAGE)), start))

    def at(self, position: int) -> Json:
        return next(iter(self._log.read(self._id, position, position + 1)), {})

    def find(self, message_id: str) -> Json | None:
        position = position_in(message_id)
        event = {} if position is None else self.at(position)
        return event if event.get("event") == MESSAGE and event["message"]["id"] == message_id else None

    def subject(self, event: Json) -> Json:
        """The message that this event is, approves or redirects."""
        return self.at(event["of"]) if "of" in event else event

    def shown_between(self, start: int, stop: int) -> Iterator[Json]:
        """The messages that people came to see at those positions."""
        for first in range(start, stop, PAGE):
            for _, event in self.page(first, stop):
                if event.get("event") == APPROVAL or (event.get("event") == MESSAGE and event["approval"]):
                    yield self.subject(event)

    def approved_newest_first(self, not_before: float = 0) -> Iterator[Json]:
        approved: set[int] = set()
        for stop in range(self.end(), 0, -PAGE):
            for position, event in reversed(self.page(max(0, stop - PAGE), stop)):
                if event.get("event") == APPROVAL:
                    approved.add(event["of"])
                elif event.get("event") == MESSAGE:
                    if event["timestamp"] < not_before:
                        return
                    if event["approval"] or position in approved:
                        yield event


def as_chat_messages(room: Room, events: Iterable[Json]) -> list[Json]:
    """In LlamaIndex's JSON form. Bots and operators speak as `assistant`."""
    operators = {one.id for one in room.participants if one.is_operator}
    messages = []
    for message in (event["message"] for event in events):
        if message["type"] == MessageType.SYSTEM:
            continue
        lines = [message["text"], message.get("file_name"), *(f"- {one}" for one in message["options"])]
        if text := "\n".join(filter(None, lines)):
            is_user = message["sent_by_human"] and message["sender_id"] not in operators
            messages.append(chat_message("user" if is_user else "assistant", text))
    return messages
