"""Reads one number, or one amount of money, from words."""

import math
from typing import Any

from rejoinder.nlu.duckling.chart import Phrase
from rejoinder.nlu.typed.parsed import ParsedText, TextKind, lies_in
from rejoinder.nlu.typos import slips_of

_QUALIFIERS = ("over", "under", "half", "quarter", "percent", "Scale", "negative", "vague")


def read_quantity(value: Any, locale: str, kind: TextKind, *, is_money: bool) -> float | None:
    if isinstance(value, int | float):
        is_finite = abs(value) < 1e300 and math.isfinite(value)
        return float(value) if is_finite and not isinstance(value, bool) else None
    parsed = ParsedText(value, locale)
    # A count is also "a", which is a number only in the likes of "a grand".
    counts = [it for it in parsed.find("Count") if it.value != 1]
    found = [
        it
        for it in (*parsed.find("ExactMoney", "Number"), *counts)
        if not parsed.is_within(it, "idiom", "vague", "Stated", "Date")
    ]
    piece = max(found, key=lambda it: it.end - it.start, default=None)
    if piece is None or not all(lies_in(other, [piece]) for other in found) or _is_partial(piece, parsed):
        return None
    if kind is TextKind.REMARK and not (is_money and piece.symbol == "ExactMoney"):
        return None
    if piece.symbol != "ExactMoney":
        return float(piece.value)
    return float(piece.value.amount / (100 if piece.value.unit == "cent" else 1))


def _is_partial(piece: Phrase, parsed: ParsedText) -> bool:
    rest = parsed.rest([piece])
    if parsed.is_doubtful([piece]) or any(parsed.is_within(token, *_QUALIFIERS) for token in rest):
        return True
    for start, end, word in (token for token in parsed.neighbours(piece) if token in rest):
        # "5o" and "3rd" are not 5 and 3, and neither "two hundrd" nor "2 hundrd" is 2.
        if word.isalpha() and (start == piece.end or end == piece.start):
            return True
        for number in _numbers_near(word, parsed):
            other = ParsedText(parsed.text[:start] + number + parsed.text[end:], parsed.locale)
            if any(
                it.start <= start < it.end and it.end - it.start > len(number) for it in other.find("Number")
            ):
                return True
    return False


def _numbers_near(word: str, parsed: ParsedText) -> set[str]:
    if not (word.isalpha() and 2 < len(word) < 13):
        return set()
    slips = " , ".join(set(slips_of(word)))
    return {slips[it.start : it.end] for it in parsed.finder.numerals.spelled(slips) if it.symbol == "Number"}
