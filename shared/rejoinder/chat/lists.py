"""What the chat store needs from a database: for each key, texts ordered by position."""

import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

# DynamoDB's sort key holds 1,024 bytes.
_LONGEST_POSITION = 900
_ROOM = 2**48


class StoredText(NamedTuple):
    position: str
    text: str
    archived: bool
    # Whatever the database needs to find this very entry again, even once its position has been reused.
    handle: Any
    expires: int | None


class Lists(Protocol):
    """Safe across threads and processes. `expires` is in seconds since the epoch, and None is never."""

    def append(self, key: str, texts: Sequence[str], archived: bool, expires: int | None) -> None: ...

    def insert(self, key: str, position: str, text: str, expires: int | None) -> None: ...

    def replace(self, key: str, entries: Sequence[tuple[str, bool]], expires: int | None) -> None:
        """Each entry is a text and whether it is archived. Readers see the old list or the new."""

    def read(
        self, key: str, archived: bool, limit: int | None = None, newest_first: bool = False
    ) -> list[StoredText]: ...

    def count(self, key: str, archived: bool) -> int: ...

    def remove(self, entry: StoredText) -> bool:
        """False if someone else removed or archived it first."""

    def archive(self, entry: StoredText) -> bool:
        """False if someone else removed or archived it first."""

    def drop(self, key: str) -> list[StoredText] | None:
        """Forget the key, and give the active entries that it had."""

    def erase(self, key: str) -> None:
        """Forget the key without reading it, so that a damaged one goes too."""

    def rewrite(self, entry: StoredText, text: str) -> None:
        """Give the entry another text, if it is still there."""

    def scrub(self) -> None:
        """Leave no trace in the database's files of what was removed or has expired, as far as it allows."""

    def keys(self) -> list[str]: ...

    def close(self) -> None: ...


def position(number: int) -> str:
    """Positions are hexadecimal fractions, so that they sort as text and another fits between any two."""
    return f"{number:012x}"


def between(low: str, high: str) -> str | None:
    """A random position in the gap, so that rival inserts differ. None once the gap is too narrow."""
    width = max(len(low), len(high))
    while width <= _LONGEST_POSITION:
        start, end = (int(bound.ljust(width, "0"), 16) for bound in (low, high))
        if (gap := end - start) > _ROOM:
            return f"{start + gap // 4 + secrets.randbelow(gap // 2):0{width}x}"
        width += 1
    return None
