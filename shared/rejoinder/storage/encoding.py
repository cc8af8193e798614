"""Values and ids as the stores keep them."""

import hashlib
import json
import re
import secrets
from typing import Any

from rejoinder import jsontext
from rejoinder.errors import InputError, RejoinderError

FORMAT_VERSION = 1

_STAND_IN = "~sha256~"
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Rasa writes NaN and Infinity, which are not JSON and could be sent nowhere.
_decoder = json.JSONDecoder(parse_constant=lambda _: None)


def encode(value: Any) -> str:
    try:
        return jsontext.dumps(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"Only JSON values can be stored: {error}") from error


def decode(text: str | bytes) -> Any:
    try:
        return _decoder.decode(text if isinstance(text, str) else text.decode())
    except ValueError as error:
        raise RejoinderError(f"The store holds a record that is not JSON: {error}") from error


def new_token() -> str:
    return secrets.token_hex(8)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


def key_for(name: str, limit: int | None = None) -> str:
    """The name itself if a database can hold it in `limit` characters, else a stand-in made from it."""
    if _UNSTORABLE.search(name) or is_stand_in(name) or (limit and len(name) > limit):
        return stand_in(name)
    return name


def stand_in(name: str) -> str:
    return _STAND_IN + digest(name)


def is_stand_in(key: str) -> bool:
    return key.startswith(_STAND_IN)


def legible(text: str) -> str:
    """For a copy that people and reports read, when the exact text is kept elsewhere."""
    return _UNSTORABLE.sub("\ufffd", text)


def time_of(event: jsontext.Json) -> float | None:
    """None for an event that another program stored without a usable time."""
    timestamp = event.get("timestamp")
    return float(timestamp) if isinstance(timestamp, int | float) and abs(timestamp) < 1e300 else None


def check_format(version: int) -> None:
    if version > FORMAT_VERSION:
        raise RejoinderError(
            f"This store was written in format {version} by a newer rejoinder, and this one reads up to "
            f"format {FORMAT_VERSION}. Upgrade rejoinder."
        )
