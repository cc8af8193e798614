"""A bot's place in a room during one delivery: the `conversation_info` that it is given."""

import math
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, Protocol

from rejoinder.errors import ForbiddenError, InputError, NotFoundError, TooLargeError
from rejoinder.jsontext import Json
from rejoinder.rooms.assistants import Assistants
from rejoinder.rooms.bots import Bot
from rejoinder.rooms.messages import ChatMessage, Draft, MessageType, draft_from, position_in
from rejoinder.rooms.room import Participant, Room
from rejoinder.rooms.rooms import Rooms
from rejoinder.rooms.transcript import as_chat_messages
from rejoinder.runtime.recovery import INTERNAL_ERROR, stock_wording
from rejoinder.storage.encoding import digest


class SeatHost(Protocol):
    """What a seat needs of the deliverer that made it."""

    rooms: Rooms
    assistants: Assistants

    def is_in_form(self, room: Room, name: str) -> bool: ...


class Seat:
    """What a bot may see and do in its room.

    Members beyond `ConversationInfo`'s are ours. docs/reference/room-bots.md lists the public ones.
    """

    def __init__(
        self, deliverer: SeatHost, room: Room, bot: Participant, position: int | None, subject: Json
    ) -> None:
        self.conversation_id = room.id
        self.bot_participant_id = bot.id
        self.participants = [one.public() for one in room.participants]
        self.state = bot.state
        self.deliverer, self.room, self.subject = deliverer, room, subject
        self._rooms = deliverer.rooms
        # Of the delivery. None once that is over, after which a message is just a late one.
        self._position = position
        self._sent = 0
        self._answers_once = self._rooms.config.bots[bot.name].is_plain_built_in
        self._is_manager = bot.id == room.manager_id
        self.is_ticked_off = False

    def send_function(self, message: Mapping[str, Any]) -> ChatMessage:
        draft, position = draft_from(message), self._position
        if self._sent >= self._rooms.config.max_hops:
            raise TooLargeError(f"A bot may send at most {self._sent} messages for one that it receives.")
        with self._rooms.writing(self.conversation_id) as writer:
            bot = writer.room.participant(self.bot_participant_id)
            if position is None:
                event = writer.post(bot, draft)
            elif position < bot.first_due:
                raise NotFoundError("This delivery was finished elsewhere, so its answer is dropped.")
            elif self._sent < len(bot.answers):
                event = self._rooms.transcript(self.conversation_id).at(bot.answers[self._sent])
            else:
                event = writer.post(bot, draft)
                bot.answers = [*bot.answers, position_in(event["message"]["id"]) or 0]
                if self._answers_once:
                    bot.tick_off(position, self.state)
        self._sent += 1
        self.is_ticked_off = self._answers_once
        return ChatMessage.from_dict(event["message"])

    def transcript(self, limit: int = 50) -> list[Json]:
        """What people saw last, as an LLM's chat messages, ending with the message in hand."""
        in_hand = [self.subject] if self.subject else []
        now = self.subject.get("timestamp", math.inf)

        def is_context(event: Json) -> bool:
            is_yet_to_come = event["message"]["sent_by_human"] and event["timestamp"] > now
            return not (is_yet_to_come or event in in_hand or event["message"]["type"] == MessageType.SYSTEM)

        shown = self._rooms.transcript(self.conversation_id).approved_newest_first()
        earlier = list(islice(filter(is_context, shown), max(0, limit - len(in_hand))))
        return as_chat_messages(self.room, [*reversed(earlier), *in_hand])

    def read_file(self, message_id: str) -> bytes:
        """The file that was uploaded with a message."""
        file = self._rooms.file_of(self.conversation_id, message_id)
        return self._rooms.attachments.read(self.conversation_id, file["key"])

    def new_secret(self) -> str:
        with self._rooms.writing(self.conversation_id) as writer:
            return writer.room.participant(self.bot_participant_id).new_secret()

    def apologise(self) -> None:
        """Tell a person that this bot failed on their message."""
        if (
            not (message := self.subject.get("message", {})).get("sent_by_human")
            or message["type"] == MessageType.SYSTEM
        ):
            return
        language = self.deliverer.assistants.language(bot.name for bot in self.room.bots)
        text, key = stock_wording(INTERNAL_ERROR, language), digest(f"failed:{message['id']}")
        # A manager's own message is shown only if it approves it.
        draft = Draft(text, local_id=key, command='{"self_approve": true}' if self._is_manager else None)
        with (
            suppress(NotFoundError, InputError, ForbiddenError),
            self._rooms.writing(self.conversation_id) as writer,
        ):
            writer.post(writer.room.participant(self.bot_participant_id), draft)

    def close(self) -> None:
        self._position = None


class AssistantBot(Bot):
    """A trained assistant. Its replies reach the room as they would a messenger, through an outlet."""

    def __init__(self, conversation_info: Seat) -> None:
        super().__init__(conversation_info)
        self._seat = conversation_info

    def receive_message(self, message: ChatMessage) -> None:
        if message.sent_by_human:
            seat = self._seat
            name = seat.room.participant(seat.bot_participant_id).name
            seat.deliverer.assistants.hear(seat.room, name, message, seat.subject)
