"""A manager's commands, and the built-in managers: BLAB's, and one that picks the surest assistant."""

import json
import logging
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rejoinder.conversation.names import INTENT_FALLBACK
from rejoinder.errors import ModelError, NoModelError
from rejoinder.jsontext import Json
from rejoinder.rooms.bots import UNANSWERABLE, Bot, ConversationInfo, has_joined, send_text
from rejoinder.rooms.messages import ChatMessage, MessageType
from rejoinder.rooms.room import BOT
from rejoinder.rooms.seat import Seat

logger = logging.getLogger(__name__)

_SUM = re.compile(r"[0-9 +\-*/().]+")


def manager_redirection(
    *bot_names_or_participants_ids: str, field_overrides: Mapping[str, Any] | None = None
) -> str:
    bots = [str(bot) for bot in bot_names_or_participants_ids]
    return json.dumps({"action": "redirect", "bots": bots, "overrides": dict(field_overrides or {})})


def manager_approval() -> str:
    return json.dumps({"action": "approve"})


def manager_handover(reason: str = "") -> str:
    """Asks for a person. Any text that is sent with it is shown at once."""
    return json.dumps({"action": "handover", "reason": reason, "self_approve": True})


class TransparentManagerBot(Bot):
    def receive_message(self, message: ChatMessage) -> None:
        if message.type == MessageType.SYSTEM or is_own(self, message):
            return
        command = manager_redirection(*other_bots(self)) if message.sent_by_human else manager_approval()
        send_text(self, message.id, command=command)


class CalcOrEchoManagerBot(Bot):
    def __init__(
        self, conversation_info: ConversationInfo, calculator_bot_name: str, echo_bot_name: str
    ) -> None:
        super().__init__(conversation_info)
        self.calculator_bot_name = calculator_bot_name
        self.echo_bot_name = echo_bot_name

    def receive_message(self, message: ChatMessage) -> None:
        if message.type != MessageType.TEXT or is_own(self, message):
            return
        sender = other_bots(self).get(str(message.sender_id), message.sender_id)
        if message.sent_by_human:
            bot = self.calculator_bot_name if _SUM.fullmatch(message.text or "") else self.echo_bot_name
            send_text(self, message.id, command=manager_redirection(bot))
        elif sender == self.calculator_bot_name and message.text == UNANSWERABLE:
            send_text(self, message.quoted_message_id, command=manager_redirection(self.echo_bot_name))
        else:
            send_text(self, message.id, command=manager_approval())


class PreSelectManagerBot(Bot):
    # In a room, each instance has that room's stored state in its place.
    bot_in_conversation: dict[str, str] = {}  # noqa: RUF012

    def __init__(
        self,
        conversation_info: ConversationInfo,
        *,
        bots: Sequence[str],
        greeting: str,
        after_choice: str,
        exit_word: str,
    ) -> None:
        super().__init__(conversation_info)
        self.bots = bots
        self.greeting = greeting
        self.after_choice = after_choice
        self.exit_word = exit_word
        self.bot_in_conversation = getattr(conversation_info, "state", self.bot_in_conversation)

    def receive_message(self, message: ChatMessage) -> None:
        if message.type == MessageType.SYSTEM:
            if has_joined(self, message):
                send_text(self, message.id, **self._menu())
        elif message.sent_by_human:
            send_text(self, message.id, **self._answer(message.text or ""))
        elif message.text or not is_own(self, message):
            send_text(self, message.id, command=manager_approval())

    def _answer(self, text: str) -> Json:
        room_id = self.conversation_info.conversation_id
        chosen = self.bot_in_conversation.get(room_id)
        if chosen is None and text in self.bots:
            self.bot_in_conversation[room_id] = text
            return {"text": self.after_choice}
        if chosen is None or text.strip().casefold() == str(self.exit_word).strip().casefold():
            self.bot_in_conversation.pop(room_id, None)
            return self._menu()
        return {"command": manager_redirection(chosen)}

    def _menu(self) -> Json:
        return {"text": self.greeting, "options": list(self.bots)}


def is_own(bot: Bot, message: ChatMessage) -> bool:
    return str(message.sender_id) == str(bot.conversation_info.bot_participant_id)


def other_bots(bot: Bot) -> dict[str, str]:
    """Names by participant id."""
    info = bot.conversation_info
    bots = (one for one in getattr(info, "participants", ()) if one["type"] == BOT)
    return {one["id"]: one["name"] for one in bots if one["id"] != info.bot_participant_id}


@dataclass(frozen=True, slots=True)
class _Intent:
    intent: str | None
    confidence: float


class MostConfidentManagerBot(Bot):
    def __init__(
        self,
        conversation_info: Seat,
        *,
        threshold: float = 0.5,
        margin: float = 0.1,
        fallback: str | None = None,
        unsure_intents: Collection[str] = ("out_of_scope",),
        handover_intents: Collection[str] = (),
        handover_text: str = "I am asking a person to join us.",
    ) -> None:
        super().__init__(conversation_info)
        self._seat = conversation_info
        self._threshold = threshold
        self._margin = margin
        self._fallback = fallback
        self._unsure_intents = {None, INTENT_FALLBACK, *unsure_intents}
        self._handover_intents = handover_intents
        self._handover_text = handover_text

    def receive_message(self, message: ChatMessage) -> None:
        if message.sent_by_human:
            self._route(message)
        elif message.type != MessageType.SYSTEM and not is_own(self, message):
            send_text(self, message.id, command=manager_approval())

    def _route(self, message: ChatMessage) -> None:
        seat, bots = self._seat, other_bots(self)
        private = seat.subject.get("private", {})
        readings = self._readings(bots.values(), private.get("payload") or message.text or "")
        chosen = bots.get(private.get("offered_by")) or self._choose(readings, bots.values())
        reading = readings.get(chosen or "")
        if reading and reading.intent in self._handover_intents and reading.confidence >= self._threshold:
            send_text(
                self, message.id, text=self._handover_text, command=manager_handover(str(reading.intent))
            )
        elif chosen:
            if reading:
                seat.state["current"] = chosen
            send_text(self, message.id, command=manager_redirection(chosen))

    def _readings(self, bots: Collection[str], text: str) -> dict[str, _Intent]:
        assistants, readings = self._seat.deliverer.assistants, {}
        for name in filter(assistants.has, bots):
            try:
                intent = assistants.intent_of(name, text)
            except (ModelError, NoModelError) as error:
                logger.error("The assistant '%s' is passed over. %s", name, error)
                continue
            is_unsure = intent.get("name") in self._unsure_intents
            readings[name] = _Intent(intent.get("name"), 0 if is_unsure else intent.get("confidence") or 0)
        return readings

    def _choose(self, readings: dict[str, _Intent], bots: Collection[str]) -> str | None:
        current: str | None = self._seat.state.get("current")
        current = current if current in readings else None
        if current and self._seat.deliverer.is_in_form(self._seat.room, current):
            return current
        best = max(readings, key=lambda name: readings[name].confidence, default=None)
        if best is None or readings[best].confidence < self._threshold:
            return self._fallback if self._fallback in bots else current or best
        # Every assistant knows "yes" and "thanks", and those are meant for the one that just spoke.
        if current and readings[current].confidence >= self._threshold:
            is_close = readings[best].confidence - readings[current].confidence <= self._margin
            if is_close or readings[best].intent == readings[current].intent:
                return current
        return best
