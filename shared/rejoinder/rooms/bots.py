"""The interface of a bot, and the built-in ones."""

import logging
import uuid
from collections.abc import Callable
from typing import Any, Protocol

from rejoinder.errors import UnavailableError
from rejoinder.project.endpoints import Endpoint
from rejoinder.rooms.calculator import calculate
from rejoinder.rooms.messages import MAX_TEXT_LENGTH, ChatMessage, MessageType, SystemEvent
from rejoinder.runtime.endpoint import EndpointClient
from rejoinder.urls import web_host

logger = logging.getLogger(__name__)


UNANSWERABLE = "?"
_START_CALL_SECONDS = 5


class ConversationInfo(Protocol):
    conversation_id: str
    bot_participant_id: str

    @property
    def send_function(self) -> Callable[[dict[str, Any]], ChatMessage]:
        """Posts as this bot, and returns the stored message."""


class Bot:
    """A participant that is code.

    Built anew for each delivery, so whatever must last belongs in `conversation_info.state`.
    """

    def __init__(self, conversation_info: ConversationInfo) -> None:
        self.conversation_info = conversation_info
        self.status: dict[str, Any] = {}

    def receive_message(self, message: ChatMessage) -> None:
        """System messages, other bots' and its own may come too."""

    def update_status(self, status: dict[str, Any]) -> None:
        """Called with `{"participants": [...]}` when that list changes."""


class UpperCaseEchoBot(Bot):
    def receive_message(self, message: ChatMessage) -> None:
        _answer(self, message, lambda text: text.upper()[:MAX_TEXT_LENGTH])


class CalculatorBot(Bot):
    def receive_message(self, message: ChatMessage) -> None:
        _answer(self, message, self.evaluate)

    def evaluate(self, expression: str) -> str:
        return calculate(expression) or UNANSWERABLE


class WebSocketExternalBot(Bot):
    """Stands for a bot in another process, which gets its messages over a socket once it has been called."""

    def __init__(self, conversation_info: ConversationInfo, trigger_url: str) -> None:
        super().__init__(conversation_info)
        self.trigger_url = trigger_url

    def receive_message(self, message: ChatMessage) -> None:
        if has_joined(self, message):
            self._start_bot()

    def _start_bot(self) -> None:
        if web_host(self.trigger_url) is None:
            logger.warning("A bot is not started, since its URL does not begin with http:// or https://.")
            return
        info = self.conversation_info
        # Only a room can bind a secret. Outside one, as in a bot's own tests, it opens nothing.
        session = getattr(info, "new_secret", generate_local_id)()
        call = {"conversation_id": info.conversation_id, "bot_participant_id": info.bot_participant_id}
        try:
            EndpointClient(Endpoint(self.trigger_url), _START_CALL_SECONDS).post(call | {"session": session})
        except UnavailableError as error:
            logger.warning("A bot could not be started. %s", error)


def generate_local_id() -> str:
    return uuid.uuid4().hex


def has_joined(bot: Bot, message: ChatMessage) -> bool:
    subject = (message.additional_metadata or {}).get("participant_id")
    is_joining = message.type == MessageType.SYSTEM and message.event == SystemEvent.JOINED
    return is_joining and str(subject) == str(bot.conversation_info.bot_participant_id)


def send_text(bot: Bot, quoted_message_id: str | None, **fields: Any) -> None:
    message = {"type": MessageType.TEXT, "quoted_message_id": quoted_message_id}
    bot.conversation_info.send_function(message | {"local_id": generate_local_id()} | fields)


def _answer(bot: Bot, message: ChatMessage, answer_to: Callable[[str], str]) -> None:
    if message.sent_by_human:
        is_text = message.type == MessageType.TEXT
        send_text(bot, message.id, text=answer_to(message.text or "") if is_text else UNANSWERABLE)
