"""The head of a history that is kept in one piece, and that other programs may extend or rewrite."""

from collections.abc import Sequence
from typing import Any

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Head
from rejoinder.storage.encoding import FORMAT_VERSION, check_format, decode, digest, encode


def record_of(head: Head, timestamps: Sequence[Any]) -> str:
    """What to keep beside the events, whose timestamps these are."""
    return encode([FORMAT_VERSION, head.revision, head.notes, len(timestamps), _seal(timestamps)])


def head_of(record: str | bytes | None, timestamps: Sequence[Any]) -> Head:
    """The revision stays if events were only added since the record was made."""
    revision, notes = "", {}
    if record:
        version, *fields = decode(record)
        check_format(version)
        revision, notes, length, seal = fields
        if length <= len(timestamps) and seal == _seal(timestamps[:length]):
            return Head(len(timestamps), revision, notes)
    if not timestamps:
        return Head()
    return Head(len(timestamps), digest(revision + _seal(timestamps[:1]))[:16], notes)


def timestamps_of(events: Sequence[Json]) -> list[Any]:
    return [event.get("timestamp") for event in events]


def _seal(timestamps: Sequence[Any]) -> str:
    return ",".join(map(str, [*timestamps[:1], *timestamps[-1:]]))
