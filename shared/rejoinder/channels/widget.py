"""The web chat's side of a conversation: whose it is, and what the visitor may see of it."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from rejoinder.conversation.description import history_start
from rejoinder.conversation.events import BotUttered, is_external_message
from rejoinder.conversation.names import ACTION_LISTEN
from rejoinder.errors import InputError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import ConversationLog
from rejoinder.runtime.replies import pressed_button, reply_of

WIDGET = "widget"
HISTORY_EVENTS = 600
_SECRET_LENGTHS = range(32, 129)
# Characters of Markdown in one answer. A bot may echo its visitor, so this bounds what anyone can make us do.
_MARKDOWN_BUDGET = 50_000
_MAY_BE_MARKDOWN = re.compile(r"[*_`~\[<|\\@]|://|mailto:|&#?\w+;|^\s*(?:[-+>#]|\d+[.)]\s)", re.M | re.I)
_TARGET = re.compile(r"\]\(\s*[^\s)\]]*")


class WidgetHistory(NamedTuple):
    """What the web chat shows of a conversation.

    Entries have `from` (`user` or `bot`) and a reply's keys. Ask from `position` for what follows them.

    A user's also has its `message_id`, and perhaps the `button` that sent it. A bot's has `html` if its text
    is Markdown, and is `unprompted` if it begins a turn that no message asked for.
    """

    entries: list[Json]
    position: int


def visitor_id(secret: str) -> str:
    """The browser keeps the secret, so knowing a conversation's id does not open it."""
    if len(secret) not in _SECRET_LENGTHS or not secret.isascii():
        raise InputError("'secret' must be 32 to 128 random ASCII characters.")
    return f"web-{hashlib.sha256(secret.encode()).hexdigest()[:32]}"


def read_history(log: ConversationLog, conversation_id: str, after: int) -> WidgetHistory:
    end = log.head(conversation_id).position
    start = history_start(after, end, HISTORY_EVENTS)
    return WidgetHistory(entries_of(log.read(conversation_id, start, end)) if start < end else [], end)


def entries_of(events: list[Json], said_before: Sequence[str] = ()) -> list[Json]:
    entries: list[Json] = []
    heard, is_in_turn = None, False
    for event in events:
        if event["event"] in ("bot", "agent") and (reply := _visible(event)):
            entries.append({"from": "bot", **reply} | ({} if is_in_turn else {"unprompted": True}))
            is_in_turn = True
        elif event["event"] == "action" and event.get("name") == ACTION_LISTEN:
            is_in_turn = False
        elif event["event"] == "user":
            message_id, metadata = event.get("message_id"), event.get("metadata")
            is_in_turn = not is_external_message(metadata, message_id)
            # A two-stage fallback logs the user's last message a second time.
            if is_in_turn and event.get("text") and (message_id is None or message_id != heard):
                entry = {"from": "user", "text": event["text"], "message_id": message_id}
                entries.append(entry | ({"button": number} if (number := pressed_button(metadata)) else {}))
            heard = message_id if is_in_turn else heard
    return with_html(entries, said_before)


def with_html(entries: list[Json], said_before: Sequence[str] = ()) -> list[Json]:
    """Newest first, so that it is the oldest replies of a huge history that stay plain."""
    budget = _MARKDOWN_BUDGET
    said = [*said_before, *(entry.get("text", "") for entry in entries if entry["from"] != "bot")]
    typed = {target.casefold() for text in said for target in _TARGET.findall(text)}
    for entry in reversed(entries):
        text = entry.get("text", "")
        if entry["from"] == "bot" and _MAY_BE_MARKDOWN.search(text) and (size := _size(text)) <= budget:
            # Late, so that only a reply with Markdown, on its way to the widget, pays for the libraries.
            from rejoinder.channels.widget_markdown import html_of

            entry["html"] = html_of(_without_targets(text, typed))
            budget -= size
    return entries


def _without_targets(text: str, typed: set[str]) -> str:
    """A visitor's image or link that a reply repeats stays text, or whoever reads along would fetch it."""
    return _TARGET.sub(lambda found: ("\\" if found[0].casefold() in typed else "") + found[0], text)


def _size(text: str) -> int:
    """A table's short rows are filled up, so a small text can make very many cells."""
    lines = text.splitlines()
    return len(text) + len(lines) * max(line.count("|") for line in lines)


def is_drawn(entry: Json) -> bool:
    """False for a reply that is only a `custom` payload, which goes to the site's own script."""
    return bool(entry.keys() - {"from", "custom", "metadata", "unprompted"})


def _visible(event: Json) -> Json:
    data = event.get("data")
    try:
        return reply_of(BotUttered(event.get("text"), data if isinstance(data, dict) else {}))
    except InputError:
        return {}
