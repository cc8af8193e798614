"""Finds whole dates in folded text, so that a known one is found in whichever way it is written."""

import re
from collections.abc import Iterator
from functools import cache

Date = tuple[int, int, int]

# How each month's name begins in English, German, Spanish, French, Italian, Dutch and Portuguese.
_MONTHS = (
    *("jan|ene|gen", "feb|fev", "mar|maa|mrt|mae", "apr|abr|avr", "may|mai|mag|mei", "jun|juin|giu"),
    *("jul|juil|lug", "aug|ago|aou", "sep|set", "oct|okt|ott|out", "nov", "dec|dez|dic"),
)
_MONTH = rf"\d\d?|(?:{'|'.join(_MONTHS)})[a-z]{{0,7}}"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o)?"
_GAP = r"(?:[ ,./-]{1,3}(?:(?:of|del?|the) )?|(?<=[a-z])(?=\d)|(?<=\d)(?=[a-z]))"
_YEAR = r"'?(?P<year>\d{4}|\d\d)"
_ORDERS = (
    rf"{_DAY}{_GAP}(?P<month>{_MONTH}){_GAP}{_YEAR}",
    rf"(?P<month>{_MONTH}){_GAP}{_DAY}{_GAP}{_YEAR}",
    rf"(?P<year>\d{{4}}){_GAP}(?P<month>{_MONTH}){_GAP}{_DAY}",
)


def dates(folded: str) -> Iterator[tuple[int, int, Date]]:
    """Each reading, since 3/4/84 has two. A year counts by its last two digits."""
    for pattern in _patterns():
        for found in pattern.finditer(folded):
            month, day = _month(found["month"]), int(found["day"])
            if 1 <= month <= 12 and 1 <= day <= 31:
                yield *found.span("date"), (int(found["year"]) % 100, month, day)


def readings(folded: str) -> set[Date]:
    """Of a text that is a date and nothing else. Duckling gives a day as its midnight."""
    text = re.sub(r"t00:00:00\S*$", "", folded)
    return (
        {date for start, end, date in dates(text) if (start, end) == (0, len(text))}
        if len(text) < 40
        else set()
    )


@cache
def _patterns() -> list[re.Pattern[str]]:
    # In a lookahead, since one that fails as a date may overlap one that does not.
    return [re.compile(rf"(?<![a-z0-9])(?=(?P<date>{order})(?!\d))") for order in _ORDERS]


def _month(written: str) -> int:
    named = (
        number for number, starts in enumerate(_MONTHS, 1) if written.startswith(tuple(starts.split("|")))
    )
    return int(written) if written.isdigit() else next(named)
