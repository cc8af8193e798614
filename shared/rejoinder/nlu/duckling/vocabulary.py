"""A language's words, from `words/LANGUAGE.json`, and where they stand in a text.

In those files a table is a symbol of the grammar, a key is its value, and the string lists the phrases that
mean it. `words` holds the symbols that have no value. `words/shared.json` applies to every language.

A `Sign` stands before its amount and a `Currency` after it. A `Zone` is hours ahead of UTC, and a `NamedPart`
is days from today, then hours. As a `Step`, "next" Friday is next week's and "coming" Friday the first one.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rejoinder.nlu.duckling.chart import Phrase

LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")

_TOKEN = re.compile(r"\d+|[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*|\S")
_PLAIN = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("’`–—−", "''---")

# Start, end and folded spelling.
Token = tuple[int, int, str]


def tokenize(text: str) -> list[Token]:
    return [(*found.span(), _fold(found[0])) for found in _TOKEN.finditer(text)]


def _fold(word: str) -> str:
    """People leave accents out, so words are compared without them."""
    return (
        word.lower() if word.isascii() else unicodedata.normalize("NFKD", word.casefold()).translate(_PLAIN)
    )


class Vocabulary:
    def __init__(self, language: str) -> None:
        self._meanings: dict[str, dict[str, Any]] = {}
        for name in ("shared", language) if language in LANGUAGES else ("shared",):
            tables = json.loads((Path(__file__).parent / "words" / f"{name}.json").read_bytes())
            for table, entries in tables.items():
                for key, phrases in entries.items():
                    value = int(key) if key.lstrip("-").isdecimal() else key
                    self._learn(phrases, key if table == "words" else table, value)

    def _learn(self, phrases: str, symbol: str, value: int | str) -> None:
        without_umlauts = phrases.replace("ä", "ae").replace("ö", "oe").replace("ü", "ue")
        for phrase in {*phrases.split("|"), *without_umlauts.split("|")}:
            spelling = ""
            for word in _TOKEN.findall(phrase):
                spelling += " " + _fold(word)
                # An entry with no meanings tells `phrases` that a longer one may follow.
                meanings = self._meanings.setdefault(spelling, {})
            meanings[symbol] = value

    def phrases(self, tokens: list[Token]) -> Iterator[Phrase]:
        for first, (start, _, _) in enumerate(tokens):
            spelling = ""
            for last in range(first, len(tokens)):
                _, end, folded = tokens[last]
                spelling += " " + folded
                if (meanings := self._meanings.get(spelling)) is None:
                    break
                for symbol, value in meanings.items():
                    yield Phrase(start, end, symbol, value)
