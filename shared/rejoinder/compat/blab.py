"""BLAB's `chat.bots`, and what bots take from its `chat.models`: see docs/reference/room-bots.md."""

from typing import Any

from rejoinder.rooms import messages, service
from rejoinder.rooms.bots import Bot, CalculatorBot, ConversationInfo, UpperCaseEchoBot, WebSocketExternalBot
from rejoinder.rooms.bots import generate_local_id as _generate_local_id
from rejoinder.rooms.config_reader import FILE, read_rooms
from rejoinder.rooms.managers import (
    CalcOrEchoManagerBot,
    MostConfidentManagerBot,
    PreSelectManagerBot,
    TransparentManagerBot,
    manager_approval,
    manager_handover,
    manager_redirection,
)
from rejoinder.rooms.messages import ChatMessage

__all__ = [
    "Bot",
    "CalcOrEchoManagerBot",
    "CalculatorBot",
    "ChatMessage",
    "ConversationInfo",
    "Message",
    "MostConfidentManagerBot",
    "PreSelectManagerBot",
    "TransparentManagerBot",
    "UpperCaseEchoBot",
    "WebSocketExternalBot",
    "_generate_local_id",
    "all_bots",
    "manager_approval",
    "manager_handover",
    "manager_redirection",
]


class Message(ChatMessage):
    """BLAB's database model, of which a bot needs only the constants."""

    MessageType = messages.MessageType
    SystemEvent = messages.SystemEvent
    ApprovalStatus = messages.ApprovalStatus


def all_bots() -> dict[str, tuple[str, str, bool, list[Any], dict[str, Any]]]:
    """Name to module, class, `required`, arguments and keyword arguments, as in the project's rooms.yml."""
    config = service.serving or (read_rooms() if FILE.is_file() else None)
    return {
        name: (_home_of(spec.kind), spec.kind.__qualname__, spec.required, list(spec.args), dict(spec.kwargs))
        for name, spec in (config.bots if config else {}).items()
    }


def _home_of(kind: type) -> str:
    return __name__ if globals().get(kind.__name__) is kind else kind.__module__
