"""A vendor's request as a channel sees it, and what the channel makes of it."""

import hmac
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from rejoinder import jsontext
from rejoinder.errors import ForbiddenError, InputError
from rejoinder.jsontext import Json

MAX_FORM_FIELDS = 1000


@dataclass(frozen=True, slots=True)
class Webhook:
    method: str
    url: str
    # Names are in lower case.
    headers: Mapping[str, str]
    body: bytes

    def header(self, name: str) -> str:
        return self.headers.get(name.lower(), "")

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(urlsplit(self.url).query))

    @property
    def is_form(self) -> bool:
        return self.header("content-type").lower().startswith("application/x-www-form-urlencoded")

    def json(self) -> Json:
        return json_object(self.body)

    def form(self) -> list[tuple[str, str]]:
        try:
            return parse_qsl(
                self.body.decode(), keep_blank_values=True, errors="strict", max_num_fields=MAX_FORM_FIELDS
            )
        except ValueError as error:
            raise InputError(f"This is not a valid form: {error}") from error

    def fields(self) -> Json:
        """The body, whether it came as a form or as JSON."""
        return dict(self.form()) if self.is_form else self.json()


@dataclass(frozen=True, slots=True)
class Message:
    """What a person sent through a messenger."""

    conversation_id: str
    text: str
    # The same in every delivery of this message, so that a repeat runs nothing.
    id: str
    # What `send` needs to reach the person later. Stored, so never a secret.
    address: Json = field(default_factory=dict)
    metadata: Json | None = None
    # For a webhook that fronts several networks: a conversation stays with the one that began it.
    network: str = ""


def require_equal(given: str, expected: str, what: str) -> None:
    """Compares in constant time."""
    if not hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
        raise ForbiddenError(f"The {what} is missing or wrong.")


def json_object(text: str | bytes) -> Json:
    if not isinstance(value := jsontext.loads(text), dict):
        raise InputError("The body must be a JSON object.")
    return value


def text_at(payload: Json, path: str) -> str:
    """The text or number at a dotted path, or "" if there is none."""
    value = _at(payload, path)
    if isinstance(value, dict | list | bool):
        raise InputError(f"'{path}' must be text.")
    return "" if value is None else str(value)


def object_at(payload: Json, path: str) -> Json:
    if not isinstance(value := _at(payload, path) or {}, dict):
        raise InputError(f"'{path}' must be an object.")
    return value


def objects_at(payload: Json, path: str) -> list[Json]:
    value = _at(payload, path) or []
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise InputError(f"'{path}' must be a list of objects.")
    return value


def coordinate(payload: Json, path: str) -> float:
    if not re.fullmatch(r"-?[0-9]{1,3}(\.[0-9]+)?(e-[0-9]+)?", text := text_at(payload, path)):
        raise InputError(f"'{path}' must be a number of degrees.")
    return float(text)


def location_text(location: Json) -> str:
    """As Rasa writes a Telegram location."""
    return f'{{"lng":{coordinate(location, "longitude")}, "lat":{coordinate(location, "latitude")}}}'


def _at(payload: Json, path: str) -> Any:
    parent, _, name = path.rpartition(".")
    return (object_at(payload, parent) if parent else payload).get(name)
