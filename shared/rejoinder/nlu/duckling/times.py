"""Whole times: a day with its hour, a distance from now, and intervals."""

from datetime import datetime

from rejoinder.nlu.duckling import clocks, dates
from rejoinder.nlu.duckling.chart import Rule, same
from rejoinder.nlu.duckling.clocks import Clock, Part
from rejoinder.nlu.duckling.durations import Duration, Grain
from rejoinder.nlu.duckling.numerals import Amount
from rejoinder.nlu.duckling.periods import (
    Span,
    Time,
    first,
    inside,
    interval,
    on_day,
    open_ended,
    period,
    relative,
    shift,
)

_NOW = relative(Grain.second, 0)


def _from_now(length: Duration, direction: int = 1) -> Time:
    return Time(lambda now: [period(shift(now, direction * length.amount, length.grain), length.grain.finer)])


def _moved(length: Duration, time: Time, direction: int = 1) -> Time:
    def move(span: Span) -> list[Span]:
        return [
            period(shift(span.start, direction * length.amount, length.grain), min(span.grain, length.grain))
        ]

    return time.each(move)


def _until(time: Time) -> Time:
    def spans(now: datetime) -> list[Span]:
        ends = [span.end if span.shape == "interval" else span.start for span in time.upcoming(now)]
        return [
            Span(now, end if end > now else time.upcoming(now)[0].end, Grain.second, "interval")
            for end in ends
        ]

    return Time(spans)


def _between(start: Time, end: Time) -> Time | None:
    # In "the 3rd to the 5th of May" both days are May's, which is another rule's work.
    return None if start.cycle is Grain.month and end.cycle is not Grain.month else interval(start, end)


def _run(step: str, count: Amount, grain: Grain) -> Time | None:
    """Whole units before or after the present one."""
    if step not in ("last", "next", "coming") or not isinstance(count, int) or count < 1:
        return None
    offsets = (-count, -1) if step == "last" else (1, count)
    return interval(*(relative(grain, offset) for offset in offsets))


def _lasting(start: Time, length: Duration) -> Time:
    def stretch(span: Span) -> list[Span]:
        grain = min(span.grain, length.grain)
        return [
            Span(
                span.start, shift(shift(span.start, length.amount, length.grain), 1, grain), grain, "interval"
            )
        ]

    return start.each(stretch)


def _since(time: Time) -> Time:
    return open_ended(
        first(time, lambda span, now: span.start <= now, step=-1) if time.cycle else time, "from"
    )


def _part_of_near_day(step: str, part: Part) -> tuple[Time, Part] | None:
    return (relative(Grain.day, -(step == "last")), part) if step in ("this", "last") else None


def _named_part(entry: str) -> tuple[Time, Part]:
    days, hours = entry.split()
    return relative(Grain.day, int(days)), clocks.part(hours)


def _in_part(day_part: tuple[Time, Part], clock: Clock) -> Time:
    day, part = day_part
    return on_day(part.settle(clock).daily(), day)


RULES: list[Rule] = [
    *clocks.RULES,
    *dates.RULES,
    ("Offset", "in Duration", _from_now),
    ("Offset", "in? Duration hence", _from_now),
    ("Offset", "Duration ago", lambda length: _from_now(length, -1)),
    ("Offset", "ago_before Duration", lambda length: _from_now(length, -1)),
    ("Day", "Duration after|from Day", _moved),
    ("Day", "Duration earlier_than Day", lambda length, day: _moved(length, day, -1)),
    (
        "Day",
        "Weekday in Duration",
        lambda day, length: inside(
            day, _from_now(length).each(lambda span: [period(span.start, Grain.week)])
        ),
    ),
    ("DayPart", "Day of? Part", lambda day, part: (day, part)),
    ("DayPart", "Day InPart", lambda day, part: (day, part)),
    ("DayPart", "Step Part", _part_of_near_day),
    ("DayPart", "NamedPart", _named_part),
    ("DayPart", "on? WeekdayPart", lambda entry: (dates.weekday(int(entry[0])), clocks.part(entry[2:]))),
    ("Moment", "Now", lambda _: _NOW),
    ("Moment", "DayPart", lambda day_part: on_day(day_part[1].daily(), day_part[0])),
    ("Moment", "DayPart comma|for? Clock", _in_part),
    ("Moment", "Clock|Loose DayPart", lambda clock, day_part: _in_part(day_part, clock)),
    ("Moment", "Day|Offset comma|dash|for? Daily", lambda day, daily: on_day(daily, day)),
    ("Moment", "Daily comma|of? Day|Offset", on_day),
    ("Point", "Moment|Day|Month|Year|Week|Period|Offset", same),
    ("Time", "Point|Daily", same),
    ("Time", "from? the? Point to|dash the? Point", _between),
    ("Time", "between the? Point and the? Point", _between),
    ("Time", "from? Moment to|dash the? Stated", lambda start, end: interval(start, end.daily())),
    ("Time", "from NumberedYear to|dash NumberedYear", interval),
    ("Time", "between NumberedYear and NumberedYear", interval),
    ("Time", "from? Day|Moment|Daily lasting Duration", _lasting),
    ("Time", "opener? Step Number Grain", _run),
    ("Time", "opener? Number Step Grain", lambda count, step, grain: _run(step, count, grain)),
    ("Time", "opener? Number Grain StepAfter", lambda count, grain, step: _run(step, count, grain)),
    ("Time", "since the? Point|NumberedYear", _since),
    ("Time", "after the? Point|NumberedYear", lambda time: open_ended(time, "from")),
    ("Time", "before the? Point|NumberedYear", lambda time: open_ended(time, "to")),
    ("Time", "after Duration", lambda length: open_ended(_from_now(length), "from")),
    ("Time", "by the? Point|Daily", _until),
    ("Time", "within Duration", lambda length: _until(_from_now(length))),
]
