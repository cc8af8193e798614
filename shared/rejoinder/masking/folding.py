"""A text with the differences of typing taken out, and the way back to the positions in what was typed."""

import re
import unicodedata
from urllib.parse import unquote

# One character as a URL, a JSON string or Slack writes it.
_ESCAPE = (
    r"%[2-7][0-9A-Fa-f]|%[C-Ec-e][0-9A-Fa-f](?:%[89ABab][0-9A-Fa-f]){1,2}"
    r"|\\u[0-9A-Fa-f]{4}|\\[nrt]|&(?:amp|lt|gt|nbsp);"
)
_NAMED = {"\\n": "\n", "\\r": "\r", "\\t": "\t", "&amp;": "&", "&lt;": "<", "&gt;": ">", "&nbsp;": " "}
_LOOKALIKES = {"−": "-", "’": "'", "‘": "'", "ı": "i", "ø": "o", "ł": "l", "đ": "d", "ー": "-"}
_MOST_REMEMBERED = 20_000


class _Characters(dict[int, str]):
    """The table for `str.translate`, filled as characters are met."""

    def __missing__(self, code: int) -> str:
        folded = _fold_character(chr(code))
        if len(self) < _MOST_REMEMBERED:
            self[code] = folded
        return folded


def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Nd":
        return str(unicodedata.decimal(character))
    if category in ("Pd", "Cf"):
        return "-" if category == "Pd" else ""
    # Signs such as ™ and ² would turn into letters and digits, and join the word before them.
    parts = character if category in ("So", "No") else unicodedata.normalize("NFKD", character).casefold()
    return "".join(_LOOKALIKES.get(part, part) for part in parts if not "\u0300" <= part <= "\u036f")


_CHARACTERS = _Characters()


def _unescape(found: re.Match[str]) -> str:
    escape = found[0]
    return _NAMED.get(escape) or (unquote(escape) if escape[0] == "%" else chr(int(escape[2:], 16)))


class Folded:
    """Lower case, without accents or invisible characters, and with ASCII's digits, spaces and dashes."""

    __slots__ = ("_starts", "_typed", "_unescapes", "text")

    def __init__(self, typed: str, *, unescape: bool = True) -> None:
        self._typed, self._unescapes = typed, unescape and has_escapes(typed)
        self._starts: list[int] | None = None
        text = re.sub(_ESCAPE, _unescape, typed) if self._unescapes else typed
        self.text = text.lower() if text.isascii() else text.translate(_CHARACTERS)

    def typed_span(self, start: int, end: int) -> tuple[int, int]:
        if self._typed.isascii() and not self._unescapes:
            return start, end
        starts = self._starts = self._starts or self._find_starts()
        # One typed character can fold to several, and is not cut in two.
        while starts[end] == starts[end - 1]:
            end += 1
        return starts[start], starts[end]

    def _find_starts(self) -> list[int]:
        starts: list[int] = []
        for found in re.finditer(rf"({_ESCAPE})|." if self._unescapes else ".", self._typed, re.S):
            piece = _unescape(found) if found.lastindex else found[0]
            starts += [found.start()] * len(piece.translate(_CHARACTERS))
        return [*starts, len(self._typed)]


def has_escapes(text: str) -> bool:
    return ("%" in text or "\\" in text or "&" in text) and re.search(_ESCAPE, text) is not None
