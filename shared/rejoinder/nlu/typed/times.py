"""Reads a day, a time of day or both from words.

Duckling's entities pick one reading, and pass over the words that they do not know. Here the pieces of its
grammar are taken instead, so that bounds can choose between readings and every word is accounted for.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import combinations, product
from typing import NamedTuple

from rejoinder.masking.dates import dates as whole_dates
from rejoinder.masking.folding import Folded
from rejoinder.nlu.duckling import dates
from rejoinder.nlu.duckling.chart import Phrase
from rejoinder.nlu.duckling.clocks import Clock, Part
from rejoinder.nlu.duckling.durations import Grain
from rejoinder.nlu.duckling.fragments import Surroundings
from rejoinder.nlu.duckling.periods import Time, relative
from rejoinder.nlu.duckling.phrases import Token
from rejoinder.nlu.typed.moment import Bounds, Hours, Moment
from rejoinder.nlu.typed.parsed import ParsedText, TextKind, lies_in

_DAYS = ("Day", "DayPart", "Offset", "LoneOrdinal")
_CLOCKS = ("Clock", "Stated", "Loose", "Compact")
_PARTS = ("InPart", "Part")
# These are a day or a time only if nothing else is said: "3", "930", "5th".
_BARE = ("Loose", "Compact", "LoneOrdinal")
_RIVALS = ("Day", "Stated", "Week", "Period", "Offset", "NamedMonth", "Part", "Meridiem")
_QUALIFIERS = ("Step", "StepAfter", "Unit", "Edge", "after", "before", "since", "by", "half", "quarter")
_MOST_PIECES = 40

_AWAKE = Hours(time(7), time(23))
_DAYTIME = Hours(time(8), time(19, 59))


@dataclass(frozen=True)
class Occasion:
    """The slot, the time and the other days by which the words for a moment are read."""

    holds: str
    bounds: Bounds
    # With its zone.
    now: datetime
    # What the slot has so far, of which the words may replace a half.
    known: Moment
    # The days that the same message gives to the slots before and after this one.
    after: date | None = None
    before: date | None = None

    def midnight(self, day: date) -> datetime:
        return datetime.combine(day, time.min, self.now.tzinfo)


class _Pieces(NamedTuple):
    day: Phrase | None
    clock: Phrase | None
    part: Phrase | None

    @property
    def present(self) -> list[Phrase]:
        return [piece for piece in self if piece]

    @property
    def rank(self) -> tuple[int, int, bool]:
        """The last item reads German "morgen" and Spanish "mañana" as tomorrow, and not as the morning."""
        return -sum(it.end - it.start for it in self.present), len(self.present), self.day is None


def read_moment(text: str, locale: str, kind: TextKind, occasion: Occasion) -> Moment | None:
    """None unless the words have exactly one reading."""
    try:
        if exact := _in_iso(text, occasion):
            return _joined(exact, occasion)
        if occasion.holds == "date" and occasion.bounds.looks_back:
            text = _with_century(text, occasion.now.year)
        parsed = ParsedText(text, locale, mend=True)
        readings = _readings(parsed, kind, occasion)
        if not readings and kind is not TextKind.VALUE:
            readings = _replacements(parsed, kind, occasion)
    except (OverflowError, ValueError):
        # "In 99999 years" is past the calendar's end.
        return None
    return readings.pop() if len(readings) == 1 else None


def _with_century(text: str, this_year: int) -> str:
    """In a date that cannot lie ahead, such as one of birth, 48 is 1948."""
    folded = Folded(text)
    for start, end, (year, _, _) in whole_dates(folded.text):
        if not re.search(r"\d{3}", folded.text[start:end]) and not re.match(r"[:.]\d", folded.text[end:]):
            start, end = folded.typed_span(end - 2, end)
            before = text[:start].removesuffix("'").removesuffix("’")
            return f"{before}{this_year - (this_year - year) % 100}{text[end:]}"
    return text


def _readings(parsed: ParsedText, kind: TextKind, occasion: Occasion) -> set[Moment | None]:
    return {_read(pieces, parsed, occasion) for pieces in _best_pieces(parsed, kind, occasion)}


def _replacements(parsed: ParsedText, kind: TextKind, occasion: Occasion) -> set[Moment | None]:
    """The Monday of "not Friday but Monday" and of "Monday, not Friday"."""
    if len(marks := parsed.find("ruling_out")) != 1:
        return set()
    text, mark = parsed.text, marks[0]
    if text[: mark.start].strip():
        dropped, kept = text[mark.end :], text[: mark.start]
    elif turn := next(iter(parsed.find("turning")), None):
        dropped, kept = text[mark.end : turn.start], text[turn.end :]
    else:
        dropped, _, kept = text[mark.end :].partition(",")
    sides = [ParsedText(it.strip(" ,"), parsed.locale, mend=True) for it in (dropped, kept)]
    # Each side is a value and no more, and of one shape: "not Friday, at 3" replaces nothing.
    shapes = [
        {(bool(it.day), bool(it.clock)) for it in _best_pieces(side, TextKind.VALUE, occasion)}
        for side in sides
    ]
    return _readings(sides[1], kind, occasion) if shapes[0] & shapes[1] else set()


def _in_iso(text: str, occasion: Occasion) -> Moment | None:
    if re.fullmatch(r"\d\d:\d\d:00", text):
        text = text[:5]
    if (exact := Moment.of(text)) or not re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.Z+-]*", text):
        return exact
    given = datetime.fromisoformat(text)
    if given.tzinfo and occasion.holds != "date":
        given = given.astimezone(occasion.now.tzinfo)
    return Moment(given.date(), time(given.hour, given.minute))


def _best_pieces(parsed: ParsedText, kind: TextKind, occasion: Occasion) -> list[_Pieces]:
    groups = [
        [it for it in parsed.find(*symbols) if _is_usable(it, parsed, kind, occasion)]
        for symbols in (_DAYS, _CLOCKS, _PARTS)
    ]
    if sum(map(len, groups)) > _MOST_PIECES:
        return []
    choices = [
        pieces
        for pieces in map(_Pieces._make, product(*([None, *group] for group in groups)))
        if pieces.present
        and all(one.end <= two.start or two.end <= one.start for one, two in combinations(pieces.present, 2))
    ]
    if whole := [pieces for pieces in choices if not parsed.rest(pieces.present)]:
        return _best(whole)
    if kind is TextKind.VALUE:
        return []
    firm = (
        pieces
        for pieces in choices
        if not any(it.symbol in _BARE or _is_unsure(it, parsed) for it in pieces.present)
    )
    return [pieces for pieces in _best(list(firm)) if _stand_alone(pieces.present, parsed)]


def _is_unsure(part: Phrase | Token, parsed: ParsedText) -> bool:
    return parsed.is_within(part, "unsure") and not parsed.is_within(part, "meant")


def _is_everyday(word: Token, parsed: ParsedText) -> bool:
    """As "may" is, except in "in May"."""
    is_month = any(lies_in(word, [it]) and not _is_unsure(it, parsed) for it in parsed.find("Month"))
    return not is_month and (_is_unsure(word, parsed) or parsed.is_within(word, "common"))


def _best(choices: Sequence[_Pieces]) -> list[_Pieces]:
    best = min((pieces.rank for pieces in choices), default=None)
    return [pieces for pieces in choices if pieces.rank == best]


def _is_usable(piece: Phrase, parsed: ParsedText, kind: TextKind, occasion: Occasion) -> bool:
    if parsed.is_within(piece, "idiom") or (piece.symbol in _BARE and kind is TextKind.REMARK):
        return False
    if piece.symbol == "LoneOrdinal":
        # "3." is the third in German, but so is the end of the sentence "Tuesday at 3."
        is_marked = parsed.text[piece.end - 1] != "."
        return is_marked and 0 < piece.value < 32 and not parsed.is_within(piece, "WeekdayName")
    if piece.symbol not in _BARE:
        # "10 to 3pm" may be five hours.
        words = parsed.text[piece.start : piece.end]
        return not (piece.symbol in _CLOCKS and re.match(r"\d+ (to|till) \d", words))
    # Where a day is wanted, "12" may be the twelfth. "10 to 12" may be two hours, and "2027" a year.
    wants_a_day = occasion.holds == "date" or (occasion.holds == "datetime" and _lacks_its_day(occasion))
    is_range = any(lies_in(word, [piece]) for word in parsed.find("to"))
    is_year = piece.symbol == "Compact" and piece.value.seconds % 300 != 0
    # "Friday 20" is likelier the twentieth in English.
    is_late = piece.symbol == "Loose" and piece.value.grain is Grain.hour and not piece.value.either_half
    after_a_weekday = any(it.end + 1 == piece.start for it in parsed.find("WeekdayName"))
    if is_late and after_a_weekday and parsed.locale.startswith("en"):
        return False
    is_alone = not parsed.find("Day")
    return not (is_range or is_year or (wants_a_day and (is_alone or occasion.holds == "date")))


def _lacks_its_day(occasion: Occasion) -> bool:
    return occasion.known.clock is not None and occasion.known.day is None


def _stand_alone(pieces: Sequence[Phrase], parsed: ParsedText) -> bool:
    """Whether the rest of a sentence leaves them as they are."""
    rest = parsed.rest(pieces)
    around = Surroundings(parsed.phrases, parsed.tokens)
    beside = [token for piece in pieces for token in parsed.neighbours(piece) if token in rest]
    return not (
        parsed.is_doubtful(pieces)
        or any(around.is_fragment(it.start, it.end) for it in pieces)
        or any(parsed.is_within(it, *_RIVALS) and not _is_everyday(it, parsed) for it in rest)
        or any(parsed.is_within(it, *_QUALIFIERS) for it in beside)
        or any(parsed.is_within(it, "Number", "Ordinal") and not _counts(it, rest, parsed) for it in rest)
    )


def _counts(number: Token, rest: Sequence[Token], parsed: ParsedText) -> bool:
    """Whether it is about something else, as in "a table for 4" and "4 people"."""
    at = parsed.tokens.index(number)
    before, after = parsed.tokens[:at][-1:], parsed.tokens[at + 1 : at + 2]
    return any(parsed.is_within(it, "for") for it in before) or any(
        it in rest and it[2].isalpha() and it[0] > number[1] and not lies_in(it, parsed.phrases)
        for it in after
    )


def _read(pieces: _Pieces, parsed: ParsedText, occasion: Occasion) -> Moment | None:
    part: Part | None = pieces.part.value if pieces.part else None
    moment = Moment()
    if piece := pieces.day:
        days, part = piece.value if piece.symbol == "DayPart" else (piece.value, part)
        if piece.symbol == "LoneOrdinal":
            days = Time(dates.day_of(days, relative(Grain.month, 0)).spans, Grain.month)
        moment = _day(days, occasion)
        if not moment.day or _names_another_weekday(piece, moment.day, parsed):
            return None
    if pieces.clock:
        clock: Clock = pieces.clock.value
        if not (timed := _with_clock(part.settle(clock) if part else clock, moment.day, occasion)):
            # The day is plain even so, and the time is asked for.
            return _joined(moment, occasion) if moment.day else None
        moment = timed
    elif part:
        moment = moment._replace(part=Hours(time(part.first % 24), time(part.last % 24)))
    return _joined(moment, occasion)


def _day(days: Time, occasion: Occasion) -> Moment:
    """With a clock only for the likes of "in two hours"."""
    now, today = occasion.now, occasion.now.date()
    if days.cycle is None:
        for span in days.upcoming(now):
            if span.grain <= Grain.day and span.shape == "value":
                clock = time(span.start.hour, span.start.minute) if span.grain < Grain.hour else None
                return Moment(span.start.date(), clock)
        return Moment()
    if any(span.grain > Grain.day for span in days.upcoming(now)):
        return Moment()
    day = next(_occurrences(days, occasion), None)
    # "Tuesday the 6th" is a slip in one of the two, rather than a day many months away.
    anchors = filter(None, (today, occasion.known.day, occasion.after, occasion.before))
    if day and days.cycle is Grain.month and all(abs((day - it).days) > 62 for it in anchors):
        return Moment()
    return Moment(day)


def _occurrences(days: Time, occasion: Occasion) -> Iterator[date]:
    """Of a day that repeats, the likeliest first."""

    def around(day: date, step: int = 1) -> Iterator[date]:
        starts = (span.start.date() for span in days.around(occasion.midnight(day), step))
        return (start for start in starts if (start - day).days * step >= 0)

    today, after, before = occasion.now.date(), occasion.after, occasion.before
    if after and (after >= today or occasion.bounds.looks_back):
        yield from (day for day in around(after) if day > after or days.cycle is not Grain.week)
    # Whoever has chosen Tuesday the 19th and says "Tuesday" again has not changed their mind.
    if (known := occasion.known.day) and next(around(known), None) == known and known >= today:
        yield known
    if occasion.bounds.looks_back:
        yield from around(min(before or today, today), -1)
    if before and days.cycle is Grain.month:
        # "From the 3rd to the 5th of May"
        yield from (day for day in around(before, -1) if day >= today)
    yield from (span.start.date() for span in days.upcoming(occasion.now))


def _names_another_weekday(piece: Phrase, day: date, parsed: ParsedText) -> bool:
    """Duckling lets the date win in "Tuesday 6 January". Either may be the slip."""
    inner = [it for it in parsed.phrases if lies_in(it, [piece])]
    months = [it for it in inner if it.symbol in ("MonthName", "Holiday")]
    named = {it.value for it in inner if it.symbol == "WeekdayName" and not lies_in(it, months)}
    is_counted_from = any(it.symbol in ("Duration", "Unit") for it in inner)
    return bool(named) and not is_counted_from and day.isoweekday() not in named


def _with_clock(clock: Clock, day: date | None, occasion: Occasion) -> Moment | None:
    """Chooses between morning and evening. None if the slot's hours leave that open."""
    known, bounds = occasion.known, occasion.bounds
    given = day or known.day
    starts = [span.start for span in clock.daily().spans(occasion.midnight(given or occasion.now.date()))]
    options = {time(it.hour, it.minute): it.date() if given else None for it in starts}
    clocks = list(options)
    # A part of the day that the user has named outranks the bounds, which may then turn the time down.
    if known.part and day in (None, known.day):
        clocks = list(filter(known.part.include, clocks)) or clocks
    fitting = [it for it in clocks if not bounds.broken_by(Moment(options[it], it))]
    # On a day that will not do, the hours still say which time is meant.
    fitting = fitting or [it for it in clocks if not bounds.broken_by(Moment(None, it))]
    clocks = fitting or clocks
    clocks = list(filter(_AWAKE.include, clocks)) or clocks
    if given == bounds.now.date() and not bounds.looks_back:
        clocks = [it for it in clocks if it >= bounds.now.time()] or clocks
    if len(clocks) > 1 and (earlier := known.clock):
        clocks.sort(key=lambda it: abs(_since_midnight(it) - _since_midnight(earlier)))
    elif len(clocks) > 1 and len(fitting) > 1 and bounds.hours:
        return None
    else:
        clocks.sort(key=_DAYTIME.include, reverse=True)
    return Moment(options[clocks[0]], clocks[0])


def _since_midnight(clock: time) -> timedelta:
    return timedelta(hours=clock.hour, minutes=clock.minute)


def _joined(said: Moment, occasion: Occasion) -> Moment | None:
    """What the slot takes of it, with the half that was not said again."""
    if occasion.holds == "date":
        return Moment(said.day) if said.day else None
    if occasion.holds == "time":
        return Moment(clock=said.clock) if said.clock else None
    known = occasion.known
    day, clock, part = said.day or known.day, said.clock or known.clock, said.part or known.part
    if said.part and clock and not said.part.include(clock):
        clock = None
    return Moment(day, clock, None if clock else part) if day or clock else None
