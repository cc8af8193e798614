"""Recognises e-mail addresses, phone, card and account numbers in text, by their form and the words nearby.

The patterns read folded text. Each is compiled when a text first has a sign of its kind, and every
repetition in them is bounded or possessive, which keeps a search linear in the text's length.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from rejoinder.masking.folding import Folded
from rejoinder.masking.kinds import emails, numbers, phones

KINDS = ("email", "phone", "card", "iban", "ssn", "ip")
# A version such as 1.2.3.4 cannot be told from an IP address.
DEFAULT_KINDS = ("email", "phone", "card", "iban", "ssn")

_has_digits = re.compile(r"[0-9](?:[^0-9]{0,4}[0-9]){3}").search
# The surest come first, and what one takes is hidden from the rest.
_NUMBERS: list[tuple[str, Callable[[str], Iterator[tuple[int, int, str]]]]] = [
    ("iban", numbers.ibans),
    ("card", numbers.cards),
    ("ssn", numbers.social_security_numbers),
    ("ip", numbers.ip_addresses),
    ("phone", phones.phones),
]


@dataclass(frozen=True, slots=True)
class Found:
    kind: str
    start: int
    end: int
    key: str
    """The same for two spellings of one value."""


def recognise(text: str, kinds: Collection[str] = DEFAULT_KINDS) -> list[Found]:
    """In the order of the text, and not overlapping."""
    folded = Folded(text)
    rest, found = folded.text, []
    readers = [("email", emails.emails), *_NUMBERS] if _has_digits(rest) else [("email", emails.emails)]
    for kind, read in readers:
        if not (matches := list(read(rest))):
            continue
        if kind in kinds:
            found += [Found(kind, *folded.typed_span(start, end), key) for start, end, key in matches]
        # The mailbox of an address can be a phone number.
        if kind in kinds or kind != "email":
            rest = _hide(rest, matches)
    return sorted(found, key=lambda it: it.start) if found else found


def as_a_whole(text: str, kinds: Collection[str] = DEFAULT_KINDS) -> Found | None:
    """None unless the text is one value and nothing else."""
    return next((it for it in recognise(text, kinds) if it.end - it.start == len(text)), None)


def _hide(text: str, matches: list[tuple[int, int, str]]) -> str:
    characters = list(text)
    for start, end, _ in matches:
        characters[start:end] = "\0" * (end - start)
    return "".join(characters)
