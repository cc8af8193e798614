"""Whom a request is about, and how to see them in what is stored."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from rejoinder.errors import InputError, TooLargeError
from rejoinder.jsontext import Json
from rejoinder.masking.events import EventMasker
from rejoinder.masking.kinds import recognise
from rejoinder.masking.notes import NOTE
from rejoinder.masking.policy import Policy, Rule
from rejoinder.masking.texts import spellings
from rejoinder.masking.values import Values
from rejoinder.rooms.room import RESERVED_ID, UUID_PATTERN, log_id

ERASED = Rule("erased")
MOST_GIVEN = 100
LONGEST_VALUE = 1000

_FEWEST_LETTERS, _FEWEST_DIGITS = 3, 6
# A shorter id, such as `anna` or `1001`, is also a word or a number that means something else.
_SHORTEST_TELLING_ID = 8
_CONTEXT = 40
_LONGEST_REMEMBERED = 500


class Subject:
    def __init__(self, ids: Iterable[str] = (), values: Iterable[str] = ()) -> None:
        self.ids = list(dict.fromkeys(ids))
        self._given = list(dict.fromkeys(value.strip() for value in values))
        _check(self.ids, self._given)
        # A room is known to its clients by a bare UUID.
        self._own = {*self.ids, *(log_id(it) for it in self.ids if re.fullmatch(UUID_PATTERN, it))}
        self.values = list(dict.fromkeys([*self._given, *filter(_is_telling, self.ids)]))
        self._values = Values(self.values)
        self._addresses = Values(it for it in self._given if recognise(f"phone {it}", ("email", "phone")))
        # Most of a store's strings are names and replies, which come again and again.
        self._remembered = lru_cache(20_000)(self._values.spans)

    def is_named(self, name: str) -> bool:
        """Whether this id or key was given, or is the person's phone number or address, as on WhatsApp."""
        # Slack's ids are USER_CHANNEL_THREAD.
        if name in self._own or (
            re.match(r"[UW][A-Z0-9]{6,}_[CDG]", name) and name.split("_")[0] in self._own
        ):
            return True
        rest = re.sub(r"^(?:whatsapp|sms|tel|mailto):", "", name)
        return any(span[:2] == (0, len(rest)) for span in self._addresses.spans(rest))

    def hits(self, stored: Any) -> Iterator[tuple[str, str]]:
        """Each value that stands anywhere in it, with the words around it."""
        for text in texts_in(stored) if self.values else ():
            is_short = len(text) <= _LONGEST_REMEMBERED
            for start, end, value in (self._remembered if is_short else self._values.spans)(text):
                first, last = max(0, start - _CONTEXT), end + _CONTEXT
                yield value, "…" * (first > 0) + text[first:last] + "…" * (last < len(text))

    def masker(self) -> EventMasker:
        masker = EventMasker(Policy())
        masker.add(ERASED, self.values)
        return masker

    def out_of_notes(self, notes: Json) -> Json:
        """A conversation's notes list its sensitive values, so that a turn can mask them."""
        return notes | {NOTE: self.masker().value(notes[NOTE])} if NOTE in notes else notes


def texts_in(stored: Any) -> Iterator[str]:
    pending = [stored]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending += [part for key, part in reversed(item.items()) if key != "timestamp"]
            pending += [key for key in item if not (isinstance(key, str) and key.isidentifier())]
        elif isinstance(item, list | tuple | set):
            pending += reversed(list(item))
        elif isinstance(item, int) or (isinstance(item, float) and item.is_integer()):
            yield from list(spellings(item))[:1]


def _is_telling(name: str) -> bool:
    is_word = not re.search(r"[\d@]", name)
    return sum(map(str.isalnum, name)) >= _SHORTEST_TELLING_ID and not (
        is_word or RESERVED_ID.fullmatch(name)
    )


def _check(ids: list[str], values: list[str]) -> None:
    if not (ids or values):
        raise InputError(
            "Say who it is, by an id or by a value such as an e-mail address, phone number or name."
        )
    if len(ids) + len(values) > MOST_GIVEN or any(len(it) > LONGEST_VALUE for it in (*ids, *values)):
        raise TooLargeError(
            f"A request may have {MOST_GIVEN} ids and values, of up to {LONGEST_VALUE:,} characters each."
        )
    if "" in ids:
        raise InputError("An id cannot be empty.")
    for number, value in enumerate(values, 1):
        # A character of Chinese, Japanese or Korean says as much as several letters.
        letters = sum(1 + (it >= "\u3040") for it in value if it.isalpha())
        if letters < _FEWEST_LETTERS and letters + sum(map(str.isdigit, value)) < _FEWEST_DIGITS:
            raise InputError(
                f"Value {number} is too short to tell one person from another. "
                f"It needs {_FEWEST_LETTERS} letters or {_FEWEST_DIGITS} digits. "
                "If it is an id, give it with --id."
            )
