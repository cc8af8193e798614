"""The dimensions that depend on a language's words, which are in `words/LANGUAGE.json`.

In those files a table is a symbol of the grammar, a key is its value, and the string lists the phrases that
mean it. `words` holds the symbols that have no value. `words/shared.json` applies to every language.

A `Sign` stands before its amount and a `Currency` after it. A `Zone` is hours ahead of UTC, and a `NamedPart`
is days from today, then hours. As a `Step`, "next" Friday is next week's and "coming" Friday the first one.
`WeeksOn` counts from the day before it, as in "Friday week". A `literal` opens with a word that is no day or
month there, and a name follows a `title`. `fragments.py`, `replies.py` and `slips.py` explain their own.
"""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator
from datetime import datetime
from functools import cache, cached_property, partial
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from rejoinder.jsontext import Json
from rejoinder.nlu.duckling import numerals
from rejoinder.nlu.duckling.chart import Candidate, Grammar, Phrase, longest_matches
from rejoinder.nlu.duckling.fragments import Surroundings
from rejoinder.nlu.duckling.replies import CLAUSE_END, plainly_times
from rejoinder.nlu.duckling.slips import Slips

LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")

_WORDS = Path(__file__).with_name("words")
_TOKEN = re.compile(r"\d+|[^\W\d_]+(?:[\u0300-\u036f]+[^\W\d_]*)*|\S")
_PLAIN = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("’`–—−", "''---")

# Start, end and folded spelling.
Token = tuple[int, int, str]

# Searching the calendar is the dear step, so one message gets it for this many times, longest first.
MAX_TIMES = 200

_SYMBOLS = {
    "time": "Time",
    "duration": "Duration",
    "amount-of-money": "Money",
    "distance": "Distance",
    "temperature": "Temperature",
    "volume": "Volume",
    "number": "Number",
    "ordinal": "Ordinal",
}
_UNITS = frozenset({"Currency", "Unit", "DistanceUnit", "TemperatureUnit", "VolumeUnit", "percent"})
_MENDED = ("WeekdayName", "MonthName", "DayOffset", "PartName", "NamedPart", "WeekdayPart", "Weekend")
_LIGHTLY_MENDED = ("Step", "StepAfter", "Unit", "NamedLength", "NamedHour", "later_than", "earlier_than")
_MONTH_FIRST_REGIONS = ("", "US", "CA", "PH")


def tokenize(text: str) -> list[Token]:
    if text.isascii():
        return [(*found.span(), found[0]) for found in _TOKEN.finditer(text.lower())]
    return [(*found.span(), _fold(found[0])) for found in _TOKEN.finditer(text)]


def _fold(word: str) -> str:
    """People leave accents out, so words are compared without them."""
    return (
        word.lower() if word.isascii() else unicodedata.normalize("NFKD", word.casefold()).translate(_PLAIN)
    )


def is_month_first(language: str, region: str) -> bool:
    return language in ("zh", "ja", "ko") or (language == "en" and region in _MONTH_FIRST_REGIONS)


@cache
def names_in(language: str, table: str) -> dict[int, str]:
    """The first spelling of each weekday or month, which is its full name."""
    entries = json.loads((_WORDS / f"{language}.json").read_bytes())[table]
    return {int(number): phrases.partition("|")[0] for number, phrases in entries.items()}


class Vocabulary:
    def __init__(self, language: str, folder: Path = _WORDS) -> None:
        self._meanings: dict[str, dict[str, Any]] = {}
        for name in ("shared", language) if language in LANGUAGES else ("shared",):
            tables = json.loads((folder / f"{name}.json").read_bytes())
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

    def words_of(self, symbols: Collection[str]) -> dict[str, tuple[str, Any]]:
        """Each single word that is one of these symbols, with the symbol and its value."""
        return {
            spelling[1:]: meaning
            for spelling, meanings in self._meanings.items()
            for meaning in meanings.items()
            if meaning[0] in symbols and " " not in spelling[1:]
        }

    @property
    def words(self) -> set[str]:
        return {spelling.rpartition(" ")[2] for spelling in self._meanings}

    def phrases(self, tokens: list[Token]) -> Iterator[Phrase]:
        for first, (start, _, word) in enumerate(tokens):
            if " " + word not in self._meanings:
                continue
            spelling = ""
            for last in range(first, len(tokens)):
                _, end, folded = tokens[last]
                spelling += " " + folded
                if (meanings := self._meanings.get(spelling)) is None:
                    break
                for symbol, value in meanings.items():
                    yield Phrase(start, end, symbol, value)


def partly_understood(dimensions: Collection[str], language: str) -> list[str]:
    """The dimensions that are found only in digits and symbols, for want of the language's words."""
    spelled = ("number", "ordinal") if language in numerals.SPELLED_LANGUAGES else ()
    return [] if language in LANGUAGES else sorted(set(dimensions).difference(spelled))


class PhraseFinder:
    """Only the word list is read at the start. The rules wait for a message that may need them."""

    def __init__(self, dimensions: Collection[str], language: str, region: str) -> None:
        self._dimensions = {symbol: name for name, symbol in _SYMBOLS.items() if name in dimensions}
        self.vocabulary = Vocabulary(language)
        self.numerals = numerals.Numerals(language, region)
        self._twelve_hours = language in ("en", "es")
        self._month_first = is_month_first(language, region)
        self._dots_dates = language != "en"
        # "El viernes 20" names the day of the month, where "Freitag 20" names the hour.
        self._numbers_days = language in ("es", "fr", "it", "pt")

    def phrases(self, text: str, *, mend: bool) -> Iterator[Phrase]:
        """Every word and phrase that the grammar knows, overlapping or not."""
        tokens = tokenize(text)
        return self._parse(text, tokens, list(self._seeds(text, tokens, mend)))

    def matches(self, text: str, reference_time: float, timezone: str, rivals: list[Candidate]) -> list[Json]:
        """The longest of its own candidates and the `rivals`, less the times that are only partly read."""
        tokens = tokenize(text)
        seeds = list(self._seeds(text, tokens, "Time" in self._dimensions))
        # An empty value takes the words out of play and is not reported.
        candidates = rivals + [Candidate(*it[:3], dict) for it in seeds if it.symbol == "idiom"]
        if all(seed.symbol.islower() for seed in seeds):
            return longest_matches(text, candidates)
        phrases = list(self._parse(text, tokens, seeds))
        resolve_time = partial(_time_json, reference_time, timezone, count())
        unsure = {it[:2] for it in seeds if it.symbol == "unsure"}
        unsure -= {it[:2] for it in phrases if it.symbol == "meant"} if unsure else set()
        for start, end, symbol, value in phrases:
            if symbol == "Time":
                if (start, end) not in unsure:
                    candidates.append(Candidate(start, end, "time", partial(resolve_time, value)))
            elif symbol in self._dimensions:
                candidates.append(Candidate(start, end, self._dimensions[symbol], partial(_json, value)))
        matches = longest_matches(text, candidates)
        times = [(it["start"], it["end"]) for it in matches if it["dim"] == "time"]
        # A time that is all of the message has no neighbours, and only a weekday can be at odds with it.
        is_all = bool(times) and times[0] == (tokens[0][0], tokens[-1][1])
        if not times or (is_all and all(it.symbol != "WeekdayName" for it in seeds)):
            return matches
        pieces = set(Surroundings(phrases, tokens).fragments(times, _moment(reference_time, timezone)))
        return [it for it in matches if it["dim"] != "time" or (it["start"], it["end"]) not in pieces]

    def _parse(self, text: str, tokens: list[Token], seeds: list[Phrase]) -> Iterator[Phrase]:
        resumes_at = {end: start for (_, end, _), (start, _, _) in pairwise(tokens)}
        seeds = list(_in_context(text, seeds, resumes_at))
        if "Time" in self._dimensions and any(it.symbol in ("WeekdayName", "Dotted") for it in seeds):
            if self._numbers_days:
                seeds += [it._replace(symbol="DayNumber") for it in seeds if it.symbol == "Final"]
            seeds += [
                it._replace(symbol="Firm" if it.symbol == "Dotted" else "meant")
                for it in plainly_times(text, seeds)
            ]
        return self._grammar.parse(seeds, resumes_at)

    def _seeds(self, text: str, tokens: list[Token], mend: bool) -> Iterator[Phrase]:
        has_digits, has_times = any(map(str.isdecimal, text)), "Time" in self._dimensions
        yield from self.vocabulary.phrases(self._mended(text, tokens) if mend else tokens)
        if has_digits:
            yield from self.numerals.in_digits(text)
        yield from self.numerals.spelled(text)
        if has_digits and has_times:
            from rejoinder.nlu.duckling.clocks import times_in_digits

            yield from times_in_digits(text, self._month_first, self._twelve_hours, self._dots_dates)

    def _mended(self, text: str, tokens: list[Token]) -> list[Token]:
        """Only the spelling changes, so offsets still refer to what was typed."""
        mended, meant = list(tokens), self._slips.meant
        for at, (start, end, word) in enumerate(tokens):
            name = len(word) > 3 and meant(word, text[start].isupper())
            if name and not self._is_a_name(text, tokens, at):
                mended[at] = (start, end, name)
        return mended

    def _is_a_name(self, text: str, tokens: list[Token], at: int) -> bool:
        start, end, _ = tokens[at]
        before = [it for it in tokens[max(at - 4, 0) : at] if it[2] != "."]
        if any(it.symbol == "title" and it.end == before[-1][1] for it in self.vocabulary.phrases(before)):
            return True
        # A surname follows.
        return text[start:end].istitle() and any(
            first == end + 1 and text[first:last].istitle() and not self._slips.knows(word)
            for first, last, word in tokens[at + 1 : at + 2]
        )

    @cached_property
    def _slips(self) -> Slips:
        words = self.vocabulary
        return Slips(words.words_of(_MENDED), words.words_of(_LIGHTLY_MENDED), words.words)

    @cached_property
    def _grammar(self) -> Grammar:
        rules = list(numerals.RULES)
        if self._dimensions.keys() & {"Duration", "Time"}:
            from rejoinder.nlu.duckling import durations

            rules += durations.RULES
        if "Time" in self._dimensions:
            from rejoinder.nlu.duckling import times

            rules += times.RULES
        if measured := self._dimensions.keys() & {"Money", "Distance", "Temperature", "Volume"}:
            from rejoinder.nlu.duckling import measures

            for symbol in sorted(measured):
                rules += (
                    measures.MONEY_RULES if symbol == "Money" else measures.rules(symbol, f"{symbol}Unit")
                )
        return Grammar(rules)


def _in_context(text: str, seeds: list[Phrase], resumes_at: dict[int, int]) -> Iterator[Phrase]:
    """Drop the readings that their neighbours rule out, and mark the numbers that may be part of a time."""
    seeds = [seed for seed in seeds if seed.symbol not in ("ordinal_ending", "Currency") or _fits(text, seed)]
    units = {seed.start for seed in seeds if seed.symbol in _UNITS}
    units -= {seed.start for seed in seeds if seed.symbol == "oclock"}
    priced = {seed.end for seed in seeds if seed.symbol == "Sign"}
    literal = {seed.start for seed in seeds if seed.symbol == "literal"}
    endings = {seed.start: seed.end for seed in seeds if seed.symbol == "ordinal_ending"}
    for seed in seeds:
        start, end, symbol, value = seed
        counts_something = resumes_at.get(end) in units or start in priced
        if symbol in ("MonthName", "WeekdayName") and start in literal and text[start].islower():
            continue
        if symbol not in ("Loose", "Dotted") or not counts_something:
            yield seed
        if symbol == "Unit" and start == 0:
            # The article is often left out there: "day after Christmas".
            yield Phrase(start, end, "OpeningUnit", value)
        if symbol == "Ordinal" and CLAUSE_END.match(text, end):
            # "The first" is a date at the end of a clause, but not in "the first one".
            yield Phrase(start, end, "LoneOrdinal", value)
        if symbol != "Number" or not isinstance(value, int) or value < 0:
            continue
        if end in endings:
            yield Phrase(start, endings[end], "LoneOrdinal", value)
            # The full stop that ends a message does not make an ordinal of the number before it.
            if endings[end] < len(text) or text[end] != ".":
                yield Phrase(start, endings[end], "Ordinal", value)
        if not counts_something:
            yield Phrase(start, end, "Bare", value)
            if CLAUSE_END.match(text, end):
                yield Phrase(start, end, "Final", value)


def _fits(text: str, seed: Phrase) -> bool:
    after_digit = text[seed.start - 1 : seed.start].isdecimal()
    before_digit = text[seed.end : seed.end + 1].isdecimal()
    if seed.symbol == "ordinal_ending":
        return after_digit and not before_digit
    return after_digit or not before_digit


def _json(value: Any) -> Json:
    return {"type": "value", "value": value} if isinstance(value, int | float) else dict(value.to_json())


def _moment(reference_time: float, timezone: str) -> datetime:
    from zoneinfo import ZoneInfo

    return datetime.fromtimestamp(int(reference_time), ZoneInfo(timezone))


def _time_json(reference_time: float, timezone: str, tried: Iterator[int], time: Any) -> Json | None:
    if next(tried) >= MAX_TIMES:
        return None
    try:
        value: Json | None = time.to_json(_moment(reference_time, timezone))
    except (OverflowError, ValueError, OSError):
        # "In 99999 years" is past the calendar's end.
        return None
    return value
