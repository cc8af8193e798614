"""Words that are times in a short reply and something else in a sentence, as "Sat" and "10.30" are.

In the words, a `reply` may stand around such a time, a `short` weekday is one wherever it has a capital, and
an `everyday` word is never one by itself.
"""

import re
from collections.abc import Iterator, Sequence

from rejoinder.nlu.duckling.chart import Phrase

_DAYS = ("WeekdayName", "DayOffset")
_AROUND = frozenset(
    {*_DAYS, "MonthName", "Dotted", "Step", "reply", "about", "and", "or", "for", "on", "to", "LoneOrdinal"}
)
_WORD = re.compile(r"\w")
_MID_SENTENCE = re.compile(r"[a-z,] $")
_NO_NAME_FOLLOWS = re.compile(r"(?! [A-Z][a-z])")
CLAUSE_END = re.compile(r"\s{0,9}(?:$|[.,;!?])")


def plainly_times(text: str, seeds: Sequence[Phrase]) -> Iterator[Phrase]:
    """Those of the dotted times and the unsure weekdays that are meant as such."""
    places: dict[str, set[tuple[int, int]]] = {"unsure": set(), "everyday": set(), "short": set()}
    for seed in seeds:
        if seed.symbol in places:
            places[seed.symbol].add(seed[:2])
    unsure = places["unsure"] - places["everyday"]
    doubtful = [
        it for it in seeds if it.symbol == "Dotted" or (it.symbol == "WeekdayName" and it[:2] in unsure)
    ]
    if not doubtful:
        return
    rest = list(text)
    for start, end, symbol, _ in seeds:
        if symbol in _AROUND:
            rest[start:end] = " " * (end - start)
    is_reply = not _WORD.search("".join(rest))
    day_ends = {it.end for it in seeds if it.symbol in _DAYS and it[:2] not in places["everyday"]}
    lead_ends = {it.end for it in seeds if it.symbol in ("for", "or")}
    for seed in doubtful:
        start, end = seed[:2]
        if is_reply or (seed.symbol == "Dotted" and start - 1 in day_ends):
            yield seed
        elif (start, end) in places["short"]:
            has_capital = text[start:end].istitle() and _MID_SENTENCE.search(text[max(start - 2, 0) : start])
            if (has_capital and _NO_NAME_FOLLOWS.match(text, end)) or (
                start - 1 in lead_ends and CLAUSE_END.match(text, end)
            ):
                yield seed
