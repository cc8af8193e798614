"""Clock times and dates that are written in digits."""

import re
from collections.abc import Iterator

from rejoinder.nlu.duckling import clocks, dates
from rejoinder.nlu.duckling.chart import Phrase
from rejoinder.nlu.duckling.periods import Time, inside

_CLOCK = re.compile(r"(?<![\d:.,])(\d\d?)(?:([:hHuU.]?)(\d\d)(?::(\d\d))?)(?![\d:]|[.,]\d)")
_ISO_DATE = re.compile(r"(?<![\d/.-])(\d{4})([/.-])(\d\d?)(?:\2(\d\d?)(T(?=\d))?)?(?![/.-]?\d(?<!T\d))")
_DATE = re.compile(r"(?<![\d/.])(\d\d?)([/.-])(\d\d?)(?:\2(\d{4}|\d\d(?!:))|(\.))?(?![/.,:]?\d)")
_MONTH_AND_YEAR = re.compile(r"(?<![\d/.])(\d\d?)/((?:19|20)\d\d)(?![/.]?\d)")


def times_in_digits(text: str, month_first: bool, twelve_hours: bool) -> Iterator[Phrase]:
    for found in _CLOCK.finditer(text):
        if clock := clocks.clock(int(found[1]), int(found[3]), int(found[4]) if found[4] else None):
            # "09:30" is a 24-hour time, where "9:30" may be either if the language writes twelve hours.
            clock = clock._replace(either_half=clock.either_half and twelve_hours and found[1][0] != "0")
            yield Phrase(*found.span(), {"": "Compact", ".": "Loose"}.get(found[2], "Firm"), clock)
    for found in _ISO_DATE.finditer(text):
        if 1900 <= int(found[1]) <= 2200 and 1 <= int(found[3]) <= 12 and (found[4] or found[2] != "."):
            months = _month(int(found[3]), found[1])
            if not found[4]:
                yield Phrase(*found.span(), "Month", months)
            elif int(found[4]):
                yield Phrase(*found.span(), "Date", dates.day_of(int(found[4]), months))
    for found in _MONTH_AND_YEAR.finditer(text):
        if 1 <= int(found[1]) <= 12:
            yield Phrase(*found.span(), "Month", _month(int(found[1]), found[2]))
    yield from _dates(text, month_first)


def _dates(text: str, month_first: bool) -> Iterator[Phrase]:
    for found in _DATE.finditer(text):
        day, month = (int(found[3]), int(found[1])) if month_first else (int(found[1]), int(found[3]))
        if month > 12 and found[4]:
            day, month = month, day
        # Without a year, "3-4" is a range and "3.4" a number, but "3.4." is a date where days come first.
        dotted = found[2] == "." and found[5] and not month_first
        if day and 1 <= month <= 12 and (found[4] or found[2] == "/" or dotted):
            end = found.end() - bool(found[5] and not dotted)
            yield Phrase(found.start(), end, "Date", dates.day_of(day, _month(month, found[4])))


def _month(number: int, year: str | None) -> Time:
    if not year:
        return dates.month(number)
    century = 0 if len(year) > 2 else 2000 if int(year) < 50 else 1900
    return inside(dates.month(number), dates.year(century + int(year)))
