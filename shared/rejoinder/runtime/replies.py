"""What the bot says: a response as an event, as a reply, and as REST messages."""

from collections.abc import Iterator
from itertools import filterfalse, takewhile

from rejoinder.conversation.events import BotUttered, UserUttered
from rejoinder.conversation.failures import FAILURE
from rejoinder.conversation.names import UNVOUCHED_PAYLOADS
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import InputError
from rejoinder.jsontext import Json

# In a response's metadata. They are for the rephraser, and no channel should be sent a prompt.
REPHRASER_KEYS = ("rephrase", "rephrase_prompt")

_PARTS = ("elements", "quick_replies", "buttons", "attachment", "image", "custom")
_LISTS = ("elements", "quick_replies", "buttons")
_BOOKKEEPING = frozenset(
    {"utter_action", "template", "model_id", "assistant_id", "condition", "channel", FAILURE}
    | {"utter_source", "llm_usage", UNVOUCHED_PAYLOADS}
)
_FLOW_STEP = frozenset({"active_flow", "step_id"})


def utterance(response: Json) -> BotUttered:
    """Keys that are no part of a message become the event's metadata."""
    text = response.get("text")
    data = {part: response.get(part) for part in _PARTS}
    data["attachment"] = data["attachment"] or data["image"]
    metadata = {key: value for key, value in response.items() if key != "text" and key not in _PARTS}
    return BotUttered(text if text is None else str(text), data, metadata=metadata)


def check_sendable(event: BotUttered) -> None:
    for part in _LISTS:
        items = event.data.get(part)
        if items and not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            raise InputError(f"A message's '{part}' must be a list of objects.")


def reply_of(event: BotUttered) -> Json:
    """The parts that are present, with any other keys of the response under `metadata`."""
    check_sendable(event)
    reply: Json = {"text": event.text} if event.text else {}
    reply |= {part: value for part in _PARTS if (value := event.data.get(part))}
    if reply.get("attachment") == reply.get("image"):
        reply.pop("attachment", None)
    hidden = _BOOKKEEPING | _FLOW_STEP if "active_flow" in event.metadata else _BOOKKEEPING
    metadata = {key: value for key, value in event.metadata.items() if key not in hidden}
    if isinstance(own := metadata.get("metadata"), dict) and any(map(_is_about_wording, own.items())):
        del metadata["metadata"]
        rest = dict(filterfalse(_is_about_wording, own.items()))
        metadata |= {"metadata": rest} if rest else {}
    return reply | ({"metadata": metadata} if metadata else {})


def _is_about_wording(item: tuple[str, object]) -> bool:
    return item[0] in REPHRASER_KEYS or item == ("template", "jinja")


def choices_of(reply: Json) -> list[Json]:
    return list(reply.get("quick_replies") or reply.get("buttons") or ())


def rest_messages(conversation_id: str, reply: Json) -> list[Json]:
    return [
        {"recipient_id": conversation_id}
        | {key: value for key, value in message.items() if value is not None}
        for message in _messages(reply)
    ]


def _messages(reply: Json) -> Iterator[Json]:
    if choices := choices_of(reply):
        yield {"text": reply.get("text"), "buttons": choices}
    elif "text" in reply:
        yield from ({"text": paragraph} for paragraph in reply["text"].strip().split("\n\n"))
    for part in ("custom", "image", "attachment"):
        if part in reply:
            yield {part: reply[part]}
    for element in reply.get("elements", ()):
        text = f"{element.get('title', '')} : {element.get('subtitle', '')}"
        yield {"text": text, "buttons": element.get("buttons", [])}


def numbered_choice(text: str, tracker: Tracker) -> str:
    """The payload of the button that a bare number picks from those just offered, or else the text."""
    number = text.strip().removesuffix(".")
    if not number.isdecimal() or len(number) > 3:
        return text
    for event in takewhile(lambda event: not isinstance(event, UserUttered), tracker.events_backwards()):
        if isinstance(event, BotUttered) and (choices := every_button(reply_of(event))):
            chosen = choices[int(number) - 1] if 1 <= int(number) <= len(choices) else {}
            return str(chosen.get("payload") or chosen.get("title") or text)
    return text


def pressed_button(metadata: object) -> int | None:
    """Which button on offer sent a message, counted from 1. The widget says so when two share a payload."""
    number = metadata.get("widget_button") if isinstance(metadata, dict) else None
    return number if type(number) is int else None


def every_button(reply: Json) -> list[Json]:
    on_cards = [button for element in reply.get("elements", ()) for button in element.get("buttons") or ()]
    return [button for button in (*choices_of(reply), *on_cards) if isinstance(button, dict)]
