"""Writes a clean value as a person would say it. A date has its weekday, so that a mistake is noticed."""

from collections.abc import Sequence
from datetime import date, time
from typing import Any, NamedTuple

from rejoinder.jsontext import Json
from rejoinder.nlu.duckling.extractor import split_locale
from rejoinder.nlu.duckling.numerals import has_decimal_point
from rejoinder.nlu.duckling.phrases import LANGUAGES, is_month_first, names_in
from rejoinder.nlu.typed.moment import Hours, Moment


class _Style(NamedTuple):
    date: str
    moment: str
    range: str
    either: str


_STYLES = {
    "en": _Style("{weekday} {day} {month} {year}", "{} at {}", "from {} to {}", "or"),
    "de": _Style("{weekday}, {day}. {month} {year}", "{} um {}", "von {} bis {}", "oder"),
    "es": _Style("{weekday} {day} de {month} de {year}", "{} a las {}", "de {} a {}", "o"),
    "fr": _Style("{weekday} {day} {month} {year}", "{} à {}", "de {} à {}", "ou"),
    "it": _Style("{weekday} {day} {month} {year}", "{} alle {}", "da {} a {}", "o"),
    "nl": _Style("{weekday} {day} {month} {year}", "{} om {}", "van {} tot {}", "of"),
    "pt": _Style("{weekday}, {day} de {month} de {year}", "{} às {}", "de {} a {}", "ou"),
}
_MONTH_FIRST = "{weekday}, {month} {day}, {year}"
_WORDLESS = _Style("{year}-{number:02}-{day:02}", "{} {}", "{}–{}", "/")


class _Text(str):
    """Compares as the clean value, and prints as the words."""

    words: str
    iso: str

    def __str__(self) -> str:
        return self.words


class _Number(float):
    words: str

    def __str__(self) -> str:
        return self.words


class Wording:
    def __init__(self, locale: str) -> None:
        self._language, self._region = split_locale(locale)
        self._style = _STYLES.get(self._language, _WORDLESS)

    def shown(self, holds: str, value: Any) -> Any:
        """For a response to print. What is not a clean value stays as it is."""
        if holds in ("amount", "number") and isinstance(value, int | float) and not isinstance(value, bool):
            number = _Number(value)
            number.words = self.number(value, is_money=holds == "amount")
            return number
        if holds in ("date", "time", "datetime") and (moment := Moment.of(value)):
            text = _Text(value)
            text.words, text.iso = self.moment(moment), value
            return text
        return value

    def number(self, value: float, *, is_money: bool) -> str:
        whole, _, fraction = f"{value:.8f}".rstrip("0").partition(".")
        mark = "." if has_decimal_point(self._language, self._region) else ","
        return whole + mark + fraction.ljust(2 if is_money else 0, "0") if fraction else whole

    def moment(self, moment: Moment) -> str:
        day = self._date(moment.day) if moment.day else ""
        clock = self._clock(moment.clock) if moment.clock else ""
        return self._style.moment.format(day, clock) if day and clock else day or clock

    def hours(self, ranges: Sequence[Hours]) -> str:
        return self._either([self._style.range.format(*map(self._clock, hours)) for hours in ranges])

    def days(self, days: Sequence[int]) -> str:
        names = [self._name("WeekdayName", day + 1) for day in days]
        if len(days) > 3 and days[-1] - days[0] == len(days) - 1:
            return self._style.range.format(names[0], names[-1])
        return self._either(names)

    def _either(self, options: Sequence[str]) -> str:
        return f" {self._style.either} ".join(filter(None, [", ".join(options[:-1]), options[-1]]))

    def _date(self, day: date) -> str:
        is_american = self._language == "en" and is_month_first(self._language, self._region)
        return (_MONTH_FIRST if is_american else self._style.date).format(
            weekday=self._name("WeekdayName", day.isoweekday()),
            day=day.day,
            month=self._name("MonthName", day.month),
            number=day.month,
            year=day.year,
        )

    def _clock(self, clock: time) -> str:
        if self._language != "en":
            return f"{clock:%H:%M}" + " Uhr" * (self._language == "de")
        minutes = f":{clock.minute:02}" if clock.minute else ""
        return f"{clock.hour % 12 or 12}{minutes} {'am' if clock.hour < 12 else 'pm'}"

    def _name(self, table: str, number: int) -> str:
        language = self._language if self._language in LANGUAGES else "en"
        name = names_in(language, table)[number]
        if (language, table) == ("pt", "WeekdayName") and number < 6:
            return f"{name}-feira"
        return name.capitalize() if language in ("en", "de") else name


def locales_of(settings: Json, language: Any) -> list[str]:
    """The conversation's language, if that is not the project's, and then the slot's own locale."""
    own = str(settings.get("locale", "en"))
    is_other = isinstance(language, str) and split_locale(language)[0] != split_locale(own)[0]
    return [language, own] if is_other and split_locale(language)[0] in LANGUAGES else [own]
