"""Reads one e-mail address or one phone number from words."""

import re
import unicodedata

from rejoinder.nlu.duckling import addresses
from rejoinder.nlu.duckling.chart import Phrase, longest_matches
from rejoinder.nlu.typed.parsed import ParsedText, TextKind


def read_email(text: str, locale: str, kind: TextKind) -> str | None:
    if (address := _only("email", text, locale, kind)) is None:
        return None
    mailbox, _, host = address.partition("@")
    is_sound = ".." not in mailbox and not mailbox.endswith(".") and re.search(r"\.[^\W\d_]{2,}$", host)
    # Only the host is sure to ignore case.
    return f"{mailbox}@{host.lower()}" if is_sound else None


def read_phone(text: str, locale: str, kind: TextKind) -> str | None:
    text = "".join(str(unicodedata.decimal(character, character)) for character in text)
    # In "+44 (0)20", the zero is dialled only without the country's code.
    text = re.sub(r"(\+\d{1,3})\s*\(0\)\s*", r"\1 ", text)
    if (number := _only("phone-number", text, locale, kind)) is None:
        return None
    line, mark, extension = re.sub(r"^\((\+\d+)\) ", r"\1", number).partition(" ext ")
    return line + mark + extension if 7 <= len(line.lstrip("+")) <= 15 else None


def _only(dimension: str, text: str, locale: str, kind: TextKind) -> str | None:
    matches = longest_matches(text, addresses.candidates(text, [dimension]))
    if len(matches) != 1:
        return None
    parsed, piece = ParsedText(text, locale), Phrase(matches[0]["start"], matches[0]["end"], dimension)
    rest = parsed.rest([piece])
    # What touches it may be a part that was not understood, as in "ann@example.co,uk" or "555 0100 1x".
    touching = text[: piece.start].rpartition(" ")[2].rpartition(":")[2] + text[piece.end :].partition(" ")[0]
    is_cut = any(character.isalnum() for character in touching) or any(it[2] == "@" for it in rest)
    if is_cut or (rest if kind is TextKind.VALUE else parsed.is_doubtful([piece])):
        return None
    return str(matches[0]["value"]["value"])
