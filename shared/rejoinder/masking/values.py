"""Finds known values in text, however they are typed.

A value and a text are compared by their letters and digits alone. Only where those agree, which is rare, is
the text looked at closely: for the boundaries of the match and for what stands between its characters.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

from rejoinder.masking.dates import Date, dates, readings
from rejoinder.masking.folding import Folded, has_escapes
from rejoinder.masking.kinds.emails import emails
from rejoinder.masking.kinds.phones import split_country

_SIGNS = re.compile(r"[\W_]+")
_has_digit = re.compile("[0-9]").search
_ASCII_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"})
# Thai to Myanmar, Hangul, Khmer, kana and Han: no space marks where a word or a name ends.
_UNSPACED = "[\u0e00-\u11ff\u1780-\u17ff\u3040-\u9fff]"
_LONGEST_GAP = 3
# What is dialled before a number within the country, where that is not 0.
_TRUNK_PREFIXES = {"7": "8", "36": "06", "370": "8", "375": "80"}

Span = tuple[int, int]
_Label = TypeVar("_Label")


def merged(found: Iterable[tuple[int, int, _Label]]) -> list[tuple[int, int, _Label]]:
    """In the order of the text. Spans that overlap become one, with the label of the first."""
    spans: list[tuple[int, int, _Label]] = []
    for start, end, label in sorted(found, key=lambda it: (it[0], -it[1])):
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(end, spans[-1][1]), spans[-1][2])
        else:
            spans.append((start, end, label))
    return spans


class Values:
    """Prepared once, to be looked for in many texts."""

    def __init__(self, values: Iterable[str]) -> None:
        self._spellings: list[tuple[str, _Words | _Phone, str]] = []
        self._addresses: dict[str, str] = {}
        self._dates: dict[Date, str] = {}
        self._signs: list[str] = []
        for value in dict.fromkeys(values):
            folded = Folded(value).text.strip()
            if [match[:2] for match in emails(folded)] == [(0, len(folded))]:
                self._addresses.setdefault(next(emails(folded))[2], value)
            elif _squeeze(folded):
                self._spellings += [(it.core, it, value) for it in _spellings(value)]
                self._dates |= dict.fromkeys(readings(folded) if _has_digit(folded) else (), value)
            elif folded:
                self._signs.append(value)

    def __bool__(self) -> bool:
        return bool(self._spellings or self._addresses or self._signs)

    def spans(self, text: str) -> list[tuple[int, int, str]]:
        """Start, end and value, in the order of the text. Values that overlap make one span, of the first."""
        found, turned = self._spans(Folded(text))
        # What looks like an escape may be none, as in DOMAIN\tom.
        found += self._spans(Folded(text, unescape=False))[0] if has_escapes(text) else []
        # "Ann Lee, Ann Lee" has no "Lee, Ann".
        taken = {(place, value) for start, end, value in found if turned for place in range(start, end)}
        found += [(a, b, value) for a, b, value in turned if taken.isdisjoint(((a, value), (b - 1, value)))]
        for value in self._signs:
            found += [(*it.span(), value) for it in re.finditer(re.escape(value.strip()), text)]
        return merged(found)

    def _spans(self, folded: Folded) -> tuple[list[tuple[int, int, str]], list[tuple[int, int, str]]]:
        """Those of the values as they are, and those of names with the surname first."""
        text, found, turned = folded.text, [], list[tuple[int, int, str]]()
        for start, end, key in emails(text) if self._addresses else ():
            if key in self._addresses:
                found.append((*folded.typed_span(start, end), self._addresses[key]))
        for start, end, date in dates(text) if self._dates and _has_digit(text) else ():
            if date in self._dates:
                found.append((*folded.typed_span(start, end), self._dates[date]))
        squeezed = _squeeze(text)
        if likely := [it for it in self._spellings if it[0] in squeezed]:
            places = _places(text)
            for core, spelling, value in likely:
                at = squeezed.find(core)
                while at >= 0:
                    if span := spelling.span(text, places, at):
                        typed = (*folded.typed_span(*span), value)
                        (turned if isinstance(spelling, _SurnameFirst) else found).append(typed)
                    at = squeezed.find(core, at + (len(core) if span else 1))
        return found, turned


@dataclass(frozen=True)
class _Words:
    """A name, a code or a number. `gaps` has what the value has before each of its letters and digits."""

    core: str
    gaps: tuple[str, ...]
    ending: str

    @classmethod
    def of(cls, folded: str) -> "_Words":
        places = _places(folded)
        gaps = tuple(folded[before + 1 : place] for before, place in pairwise([-1, *places]))
        return cls(_squeeze(folded), gaps, folded[places[-1] + 1 :])

    def span(self, text: str, places: list[int], at: int) -> Span | None:
        start, end = places[at], places[at + len(self.core) - 1] + 1
        if text.startswith(self.ending, end):
            end += len(self.ending)
        if text.endswith(self.gaps[0], 0, start):
            start -= len(self.gaps[0])
        if not (_is_boundary(text, start) and _is_boundary(text, end)):
            return None
        for index in range(1, len(self.core)):
            gap = text[places[at + index - 1] + 1 : places[at + index]]
            if gap != self.gaps[index] and not self._allows(gap, index):
                return None
        return start, end

    def _allows(self, gap: str, index: int) -> bool:
        pair = self.core[index - 1 : index + 1]
        if any(map(_is_mark, gap + self.gaps[index])) or (pair.isdigit() and len(self.core) < 4):
            return False
        if pair.isalpha() and self.core.isalpha():
            # "Anna" is not in "Ann, a nurse".
            may_part = self.gaps[index] or re.match(_UNSPACED, pair)
            return bool(may_part) and (len(gap) <= _LONGEST_GAP or gap.isspace())
        return _parts_digits(gap)


class _SurnameFirst(_Words):
    """A name of two words, the other way round."""


@dataclass(frozen=True)
class _Phone:
    """A number without what is dialled before it. The country is empty if the value does not tell it."""

    core: str
    country: str
    # If not, it may be an account's number, and other digits before it make it another number.
    is_surely_phone: bool

    def span(self, text: str, places: list[int], at: int) -> Span | None:
        own = places[at : at + len(self.core)]
        start, end = own[0], own[-1] + 1
        if not _is_boundary(text, end) or not all(_parts_digits(text[a + 1 : b]) for a, b in pairwise(own)):
            return None
        before = text[max(0, start - 20) : start]
        trunk = r"[ ./()-]{0,3}(?:0[ ./()-]{0,3})?\Z"
        if abroad := re.search(rf"\(?(?:\+ ?|(?<![0-9])(?:00|011) ?)([1-9][0-9]{{0,2}}?){trunk}", before):
            typed = re.sub(r"^\(?(?:\+|00|011)|[^0-9]", "", abroad[0])
            country, rest = split_country(typed + self.core)
            is_same = rest == self.core and self.country in ("", country)
            return (start - len(abroad[0]), end) if is_same else None
        # Messengers write a number with its country's code and no plus.
        code = self.country or ("[1-9][0-9]{0,2}(?=0?\\Z)|1" if self.is_surely_phone else "0|1")
        prefix = re.search(
            rf"\(?(?<![0-9])(?:0|{_TRUNK_PREFIXES.get(code, 0)}|{code})[ ./()-]{{0,3}}\Z", before
        )
        if prefix:
            return start - len(prefix[0]), end
        is_bracketed = before.endswith("(") and ")" in text[start:end]
        return (start - is_bracketed, end) if _is_boundary(text, start) else None


def _spellings(value: str) -> Iterator[_Words | _Phone]:
    spelled_out = unicodedata.normalize("NFC", value).lower().translate(_UMLAUTS)
    folded = Folded(value).text.strip()
    for spelling in {folded, Folded(spelled_out).text.strip(), Folded(value, unescape=False).text.strip()}:
        yield from [_Words.of(spelling)] if _squeeze(spelling) else []
    if name := re.fullmatch(r"([^\W\d]{2,}(?:-[^\W\d]+)?),? ([^\W\d]{2,}(?:-[^\W\d]+)?)", folded):
        yield _SurnameFirst.of(f"{name[2]} {name[1]}")
    if not re.fullmatch(r"\(?\+?[0-9 ./()-]{7,30}", folded):
        return
    digits = _squeeze(folded)
    is_international = "+" in folded or digits.startswith("00")
    readings = [split_country(digits.lstrip("0"))] if is_international else []
    if not is_international and (digits[0] == "0" or digits != folded or len(digits) in (9, 10, 11)):
        readings.append(("", digits.lstrip("0")))
    if not is_international and digits[0] != "0" and 11 <= len(digits) <= 13:
        readings += [split_country(digits), *([("7", digits[1:])] if digits[0] == "8" else [])]
    for country, national in readings:
        if (6 if is_international else 7) <= len(national) <= 12:
            yield _Phone(national, country, len(national) >= 10 or (digits[0] == "0" and len(national) >= 8))


def _squeeze(text: str) -> str:
    return text.encode().translate(None, _ASCII_SIGNS).decode() if text.isascii() else _SIGNS.sub("", text)


def _places(text: str) -> list[int]:
    return [place for place, character in enumerate(text) if character.isalnum()]


def _parts_digits(gap: str) -> bool:
    return len(gap) <= _LONGEST_GAP and (gap == ", " or not gap.strip(" \t\n./()_-"))


def _is_mark(character: str) -> bool:
    """Whether it is part of a letter, as the vowels of Indian scripts are."""
    return unicodedata.category(character)[0] == "M" and not "\ufe00" <= character <= "\ufe0f"


def _is_boundary(text: str, place: int) -> bool:
    if place in (0, len(text)):
        return True
    left, right = text[place - 1], text[place]
    if left.isdigit() or right.isdigit():
        return not (left.isdigit() and right.isdigit())
    # The last consonant of a Korean syllable.
    if "\u11a8" <= right <= "\u11ff":
        return False
    is_one_word = all(it.isalpha() or _is_mark(it) for it in (left, right))
    return not is_one_word or bool(re.search(_UNSPACED, left + right))
