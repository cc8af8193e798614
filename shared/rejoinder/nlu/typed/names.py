"""Reads a person's name, and keeps it as it was typed.

There is no list of names, which would favour some parts of the world. A name is whatever has a name's shape
and is not made of the language's everyday words.

In `words/`, a `naming` announces a name, a `being` may do so, and `thanks` may follow one. A `plain` word is
never in a name. A `common` one is seldom, unless it is `namelike`, and a `particle` needs no capital.
"""

import re
import unicodedata

from rejoinder.nlu.duckling.phrases import tokenize
from rejoinder.nlu.typed.parsed import ParsedText, TextKind, lies_in

_MOST_WORDS = 10
# The joiners are a part of Persian and Indic spelling.
_MARKS = " .,'’‘`-‐·・/\u200c\u200d"
_TRIMMED = ' ,;:!"“”„«»。'
_NEVER_IN_A_NAME = ("plain", "aside", "DayOffset", "Week", "idiom")
_EVERYDAY = ("common", "filler", "lead", "doubt", "WeekdayName")


def read_name(text: str, locale: str, kind: TextKind) -> str | None:
    parsed = ParsedText(text, locale)
    # In a value, "I am" and the like stay: "Im Soo-jung" and "Soy Kim" are names.
    opening = ("naming",) if kind is not TextKind.ANSWER else ("naming", "being")
    introductions = [
        it
        for it in parsed.find(*opening)
        if it.symbol == "naming" or _is_an_opening(text[: it.start], text[it.start :], parsed)
    ]
    introduction = max(introductions, key=lambda it: it.end, default=None)
    if introduction is None and kind is TextKind.REMARK:
        return None
    name = text[introduction.end if introduction else 0 :]
    if kind is TextKind.VALUE:
        return _shaped(name)
    shaped = _shaped(_without_courtesies(name, locale, is_introduced=introduction is not None))
    is_announced = introduction is not None and introduction.symbol == "naming"
    if shaped is None or _is_talk(ParsedText(shaped, locale), is_announced=is_announced):
        return None
    # Whoever writes "I'm" with a capital would give their name one.
    return None if introduction and not is_announced and text[0].isupper() and shaped.islower() else shaped


def _is_an_opening(before: str, rest: str, parsed: ParsedText) -> bool:
    courtesies = parsed.find("filler", "lead")
    is_first = all(lies_in(token, courtesies) for token in tokenize(before))
    return is_first and not re.match(r"Im [A-Z]", rest)


def _without_courtesies(text: str, locale: str, *, is_introduced: bool) -> str:
    """Leaves out the likes of "Sure, " and ", thanks"."""
    clauses = re.split(r"(?<=[,;!])\s+", text.strip(_TRIMMED))
    while len(clauses) > 1 and _is_courtesy(clauses[-1], locale):
        clauses.pop()
    while len(clauses) > 1 and not is_introduced and _is_courtesy(clauses[0], locale):
        clauses.pop(0)
    parsed = ParsedText(" ".join(clauses), locale)
    endings = (it.start for it in parsed.find("thanks") if not parsed.text[it.end :].strip(" .!"))
    return parsed.text[: min(endings, default=None)]


def _is_courtesy(clause: str, locale: str) -> bool:
    parsed = ParsedText(clause, locale)
    return all(parsed.is_within(token, "filler", "lead") for token in parsed.tokens)


def _shaped(text: str) -> str | None:
    name = " ".join(text.split()).strip(_TRIMMED)
    # A full stop ends the sentence, unless it belongs to an initial or to "Jr.".
    if not re.search(r"(?i)(?:^|[ .])(?:\w|jr|sr)\.$", name):
        name = name.rstrip(".").strip(_TRIMMED)
    is_lettered = all(it in _MARKS or unicodedata.category(it)[0] in "LM" for it in name)
    has_words = any(map(str.isalpha, name)) and len(name.split()) <= _MOST_WORDS
    return name if is_lettered and has_words and not name.startswith("/") else None


def _is_talk(parsed: ParsedText, *, is_announced: bool) -> bool:
    """Many names are also words, such as Will, An, Do and He. So one everyday word proves nothing."""
    words = [token for token in parsed.tokens if token[2][:1].isalpha()]
    if any(parsed.is_within(word, *_NEVER_IN_A_NAME) for word in words):
        return True
    everyday = [word for word in words if parsed.is_within(word, *_EVERYDAY)]
    small = [
        word for word in words if parsed.text[word[0]].islower() and not parsed.is_within(word, "particle")
    ]
    if is_announced:
        return len(set(everyday) & set(small)) > 1 or any(parsed.is_within(it, "doubt") for it in small)
    if len(everyday) == len(words):
        return not all(parsed.is_within(word, "namelike") for word in words)
    is_a_sentence = len(small) > (4 if parsed.text.islower() else 1)
    return is_a_sentence or any(
        it in small and not parsed.is_within(it, "namelike", "particle") for it in everyday
    )
