"""Buttons, and stand-ins for payloads that are too long for a messenger."""

import hashlib
import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from rejoinder import jsontext
from rejoinder.channels.texts import utf8_bytes
from rejoinder.jsontext import Json, as_list
from rejoinder.runtime.ports import ConversationLog

STAND_IN = re.compile(r"button:[0-9a-f]{32}")
# How many events back a pressed button is looked for.
SEARCH_DEPTH = 10_000
_PAGE = 200


def buttons_of(holder: Json) -> list[Json]:
    """The buttons of a reply or element. Each has a `title` and a `payload` that are text."""
    return [_button(button) for button in as_list(holder.get("quick_replies") or holder.get("buttons"))]


def numbered(reply: Json) -> Json:
    """The reply with a `number` on each button, counting on through its elements."""
    numbers = count(1)

    def number(holder: Json) -> Json:
        buttons = [{"number": next(numbers)} | button for button in buttons_of(holder)]
        return holder | {"quick_replies": None, "buttons": buttons}

    return number(reply) | {"elements": [number(element) for element in reply.get("elements") or ()]}


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else jsontext.dumps(value)


def link_of(button: Json) -> str:
    """Where a button leads, if it has a `url` and no payload of its own."""
    return as_text(button.get("url")) if button["payload"] == button["title"] else ""


def fit_payload(payload: str, limit: int) -> str:
    return payload if utf8_bytes(payload) <= limit else _stand_in(payload)


def find_payload(stand_in: str, conversation_id: str, log: ConversationLog) -> str | None:
    """The log holds every button that was offered, so a stand-in needs no store and never expires."""
    end = log.head(conversation_id).position
    for stop in range(end, max(0, end - SEARCH_DEPTH), -_PAGE):
        for event in log.read(conversation_id, max(0, stop - _PAGE), stop):
            for payload in _offered(event):
                if _stand_in(payload) == stand_in:
                    return payload
    return None


def _button(given: Any) -> Json:
    button = given if isinstance(given, dict) else {"title": given}
    title, payload = as_text(button.get("title")), as_text(button.get("payload"))
    return button | {"title": title or payload, "payload": payload or title}


def _stand_in(payload: str) -> str:
    return "button:" + hashlib.sha256(payload.encode(errors="replace")).hexdigest()[:32]


def _offered(event: Json) -> Iterator[str]:
    data = event.get("data")
    if event.get("event") == "bot" and isinstance(data, dict):
        for holder in (data, *as_list(data.get("elements"))):
            if isinstance(holder, dict):
                yield from (button["payload"] for button in buttons_of(holder))
