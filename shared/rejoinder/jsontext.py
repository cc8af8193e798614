"""JSON as it is stored and sent: compact, strict, and exact for every number."""

import hashlib
import json
import math
from typing import Any

from rejoinder.errors import InputError, TooLargeError

Json = dict[str, Any]

MAX_DEPTH = 100

# ASCII output carries lone surrogates and control characters through any store or queue.
_encoder = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


def dumps(value: Any) -> str:
    return _encoder.encode(value)


def digest(*parts: object) -> str:
    """A name for any JSON values that fits every queue, schedule and header."""
    return hashlib.sha256(dumps(parts).encode()).hexdigest()[:32]


def loads(text: str | bytes) -> Any:
    """Parse JSON from outside, refusing what could not be stored and sent on as JSON."""
    try:
        value = json.loads(text, parse_constant=finite, parse_float=finite)
    except RecursionError:
        raise _too_deep() from None
    except ValueError as error:
        raise InputError(f"This is not valid JSON: {error}") from error
    check_depth(value)
    return value


def as_list(value: Any) -> list[Any]:
    """For the many keys that take one value, several or none."""
    return [] if value is None else value if isinstance(value, list) else [value]


def finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text[:30]} is not a finite number")
    return number


def check_depth(value: Any, most: int = MAX_DEPTH) -> None:
    level = [value]
    for _ in range(most + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    raise _too_deep(most)


def _too_deep(most: int = MAX_DEPTH) -> TooLargeError:
    return TooLargeError(f"JSON may be nested at most {most} levels deep.")
