"""What a messenger implements: verify, read, render, send."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

from rejoinder.channels.credentials import Credentials
from rejoinder.channels.texts import (
    as_text,
    buttons_of,
    link_of,
    numbered,
    paragraphs,
    split_text,
    utf16_units,
)
from rejoinder.channels.webhook import Message, Webhook
from rejoinder.jsontext import Json, as_list
from rejoinder.runtime.recovery import INTERNAL_ERROR, stock_wording


@dataclass(frozen=True, slots=True)
class Recipient:
    conversation_id: str
    # From the person's latest message. Empty if they have never written on this channel.
    address: Json


class Channel(ABC):
    """A messenger: how its requests are checked and read, and how replies go to it.

    One instance serves all threads. `verify`, `read` and `acknowledge` must be quick.
    """

    # The webhook is /webhooks/<name>/webhook.
    name: ClassVar[str]
    # What it takes in credentials.yml, beside the keys of every messenger. Any other is refused.
    credential_keys: ClassVar[tuple[str, ...] | None] = None
    text_limit: ClassVar[int] = 4000
    # Whether buttons are shown as a numbered list, from which a typed number picks.
    numbered_buttons = True
    # Whether the vendor posts a message again after a 503. If not, its sender is asked to.
    redelivers: ClassVar[bool] = True
    # What `acknowledge` gives unless it is overridden, and the media type of any text that it gives.
    acknowledgement: ClassVar[str | Json] = ""
    acknowledgement_type: ClassVar[str] = "text/plain"

    def __init__(self, credentials: Credentials) -> None:
        self.credentials = credentials

    @abstractmethod
    def verify(self, request: Webhook) -> None:
        """Raise `ForbiddenError` unless the vendor sent this."""

    @abstractmethod
    def read(self, request: Webhook) -> Iterable[Message]:
        """Every message from a person. One with no sender, or neither text nor metadata, is ignored."""

    def acknowledge(self, request: Webhook) -> str | Json | None:
        """The response's body, given once the messages are queued. None makes it a 204."""
        return self.acknowledgement

    def handshake(self, request: Webhook) -> str:
        """The answer to a GET of the webhook, which is not verified and carries no messages."""
        return ""

    def complete(self, message: Message) -> Message | None:
        """Slow work on a message, after the acknowledgement and before the turn. None drops it."""
        return message

    def render(self, reply: Json) -> Iterator[Json]:
        """One part for each call of `send`, in Rasa's order. Always the same for the same reply."""
        if self.numbered_buttons:
            reply = numbered(reply)
        text = as_text(reply.get("text"))
        if buttons := buttons_of(reply):
            yield from self._buttons(text.strip(), buttons, reply)
        else:
            yield from self._paragraphs(text)
        for custom in as_list(reply.get("custom") or None):
            yield from self._custom(custom) if isinstance(custom, dict) else self._paragraphs(as_text(custom))
        if image := reply.get("image"):
            yield from self._image(as_text(image))
        if attachment := reply.get("attachment"):
            native = self._attachment(attachment) if isinstance(attachment, dict) else None
            yield from [native] if native else self._pieces(f"Attachment: {as_text(attachment)}")
        if elements := reply.get("elements"):
            yield from self._elements(elements)

    @abstractmethod
    def send(self, part: Json, to: Recipient, key: str) -> None:
        """Raise `UnavailableError` to be called again, with the same `key`."""

    def url_for_vendor(self, url: str) -> str:
        """The webhook's URL, with any options that the vendor reads from it."""
        return url

    def register(self, url: str) -> bool:
        """Tell the vendor where the webhook is. False if it has no call for that."""
        return False

    def ask_to_repeat(self, lost: Message) -> None:
        """For a message that will get no turn. There is no model here, so the words are ours, in English."""
        for part in self.render({"text": stock_wording(INTERNAL_ERROR)}):
            self.send(part, Recipient(lost.conversation_id, lost.address), f"lost:{lost.id}")

    # What follows renders everything as plain text. A channel replaces what its vendor does better.

    def _text(self, text: str) -> Json:
        return {"text": text}

    def _measure(self, text: str) -> int:
        return utf16_units(text)

    def _pieces(self, text: str) -> Iterator[Json]:
        return map(self._text, split_text(text, self.text_limit, self._measure))

    def _paragraphs(self, text: str) -> Iterator[Json]:
        for paragraph in paragraphs(text):
            yield from self._pieces(paragraph)

    def _caption(self, text: str, limit: int) -> Generator[Json, None, str]:
        """Yields the messages that go before some buttons, and returns the text that goes with them."""
        *before, last = list(split_text(text, limit, self._measure)) or ["…"]
        yield from map(self._text, before)
        return last

    def _buttons(self, text: str, buttons: list[Json], reply: Json) -> Iterator[Json]:
        choices = [f"{item['number']}. {item['title']} {link_of(item)}".rstrip() for item in buttons]
        return self._pieces("\n".join([text, *choices]).strip())

    def _custom(self, custom: Json) -> Iterator[Json]:
        yield custom

    def _image(self, url: str) -> Iterator[Json]:
        return self._pieces(f"Image: {url}")

    def _attachment(self, attachment: Json) -> Json | None:
        """The part for one that is in the vendor's own form."""
        return None

    def _elements(self, elements: list[Json]) -> Iterator[Json]:
        for element in elements:
            text = " : ".join(as_text(element[key]) for key in ("title", "subtitle") if element.get(key))
            yield from self.render(
                {"text": text, "buttons": element.get("buttons"), "image": element.get("image_url")}
            )
