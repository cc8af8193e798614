"""What a mistyped word was meant to be. Only the models read the result: no value is ever taken from it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

from rejoinder.nlu.tokens import Span, fold
from rejoinder.nlu.typos import NEIGHBOURS, are_neighbours, difference

# A word's place in the encoder's vocabulary, which is roughly by frequency. None if it is not a piece there.
Rank = Callable[[str], int | None]

_SHORTEST, _LONGEST = 4, 24
# So that a long text of nonsense costs no more than a short one.
_MOST_TRIED = 12
_HEAD = 3
_ALIKE = ("aeiouyäöüáéíóúàèìòùâêôãõ", "ck", "cs", "sz", "nñ", "cç", "bv", "yz")
_ENDING = re.compile(r"(?:ing|ed|d|es|s|ly|er|r|en|n|e)$")

# What it costs to believe in each kind of slip, as a negative log.
_LIKELY, _POSSIBLE, _UNLIKELY, _AT_THE_START = 1.0, 2.0, 4.0, 2.5
_TWO_SLIPS = 5.0
# The most that a correction to one of the project's words may cost, and that of a real word.
_MOST_FOR_OWN, _MOST_FOR_REAL = 5.0, 1.0
# A real word this far down the vocabulary is rarer than a slip in one of the project's.
_RARE = 9000
_CONFUSED = frozenset(a + b for letters in _ALIKE for a in letters for b in letters)


class Speller:
    def __init__(self, own: Mapping[str, int], rank: Rank | None) -> None:
        """`own` counts the project's words. With no encoder to know the others, only those are offered."""
        self._own, self._rank = own, rank or (lambda word: None)
        self.meant = lru_cache(maxsize=4096)(self._meant)

    def mended(self, text: str, spans: Sequence[Span]) -> tuple[str, list[Span]]:
        """The text as it was meant, and where each of the words now stands."""
        pieces, moved, copied, shift, tried = [], [], 0, 0, 0
        for start, end in spans:
            word = meant = text[start:end]
            is_strange = len(word) >= _SHORTEST and fold(word) not in self._own and tried < _MOST_TRIED
            if is_strange and not self._is_common(fold(word)) and _stands_alone(text, start, end):
                tried += 1
                meant = _cased_like(word, self.meant(fold(word), word[0].isupper() and not text.isupper()))
            if meant != word:
                pieces += [text[copied:start], meant]
                copied = end
            moved.append((start + shift, start + shift + len(meant)))
            shift += len(meant) - len(word)
        return "".join([*pieces, text[copied:]]), moved

    def _is_common(self, word: str) -> bool:
        return (self._rank(word) or _RARE) < _RARE

    def _meant(self, word: str, may_be_a_name: bool) -> str:
        rank = self._rank(word)
        if len(word) > _LONGEST or (rank is not None and may_be_a_name):
            return word
        is_real = rank is not None or self._is_a_form_of_a_word(word)
        most = _MOST_FOR_REAL if is_real else _POSSIBLE if may_be_a_name or len(word) < 5 else _MOST_FOR_OWN
        nearby, costs = self._one_slip_away(word), {}
        for other in sorted(nearby & self._own.keys()):
            count, cost = self._own[other], _cost(word, other)
            if cost <= most and count > (rank is not None):
                costs[other] = cost - math.log(count) / 2 - 2
        for other in () if is_real or may_be_a_name else _likely_slips(word):
            if other not in self._own and (place := self._place(other, word)):
                costs[other] = _LIKELY + math.log(place / _RARE)
        if not costs and most >= _TWO_SLIPS and len(word) > 6:
            costs = {other: -self._own[other] for other in self._two_slips_away(word, nearby)}
        return min(costs, key=costs.__getitem__, default=word)

    def _place(self, other: str, typed: str) -> int | None:
        """Short names are full of near misses of rare words, but seldom of those with two letters swapped."""
        if (place := self._rank(other)) is None or len(typed) > 9 or sorted(other) == sorted(typed):
            return place
        return place if place < _RARE and len(other) == len(typed) else None

    def _is_a_form_of_a_word(self, word: str) -> bool:
        """A vocabulary has "refund" and not "refunded"."""
        ending = _ENDING.search(word)
        stem = word[: ending.start()] if ending else ""
        stems = (stem, f"{stem}e") if ending and ending[0] in ("ing", "ed") else (stem,)
        return len(stem) >= _SHORTEST and any(it in self._own or self._rank(it) for it in stems)

    def _one_slip_away(self, word: str) -> set[str]:
        """Only letters that could stand at each place are tried, which makes this many times quicker."""
        cuts, follows = [(word[:at], word[at:]) for at in range(len(word) + 1)], self._letters_after
        found = {head + tail[1:] for head, tail in cuts} | {h + t[1] + t[0] + t[2:] for h, t in cuts[:-2]}
        for head, tail in cuts:
            for letter in follows.get(head[-_HEAD:] if len(head) >= _HEAD else f"^{head}", ""):
                found.update((head + letter + tail, head + letter + tail[1:]))
        return found - {word}

    def _two_slips_away(self, word: str, nearby: set[str]) -> list[str]:
        """Those that are one slip away once they lose a letter."""
        keys = sorted(nearby & self._by_shortened.keys())
        return [
            other
            for key in keys
            for other in self._by_shortened[key]
            if other[0] == word[0] and (len(key) < len(word) or _cost(word, key) <= _POSSIBLE)
        ]

    @cached_property
    def _letters_after(self) -> dict[str, set[str]]:
        """By the letters before it, each letter that one of the project's words has."""
        found: defaultdict[str, set[str]] = defaultdict(set)
        for word in self._own:
            for at, letter in enumerate(word):
                found[word[at - _HEAD : at] if at >= _HEAD else f"^{word[:at]}"].add(letter)
        return dict(found)

    @cached_property
    def _by_shortened(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for word in (word for word, count in self._own.items() if count and 6 < len(word) <= _LONGEST):
            for key in _without_a_letter(word):
                found.setdefault(key, []).append(word)
        return found


def _cost(typed: str, meant: str) -> float:
    """Of the one slip between the two."""
    at, wrong, right = difference(typed, meant)
    extra, before = _AT_THE_START * (at == 0), typed[:at][-1:]
    if not wrong:
        return extra + (_LIKELY if right == before else _POSSIBLE)
    if not right:
        is_brushed = are_neighbours(wrong, before) or are_neighbours(wrong, typed[at + 1 : at + 2])
        return extra + (_LIKELY if wrong == before else _POSSIBLE if is_brushed else _UNLIKELY)
    if len(wrong) > 1:
        # Two letters have changed places.
        return _LIKELY + extra / 2
    if are_neighbours(wrong, right):
        return extra + _LIKELY
    return extra + (_POSSIBLE if wrong + right in _CONFUSED else _UNLIKELY)


def _likely_slips(word: str) -> Iterator[str]:
    """Without a swap, a doubling or a missed key, anywhere but at the start."""
    for at in range(1, len(word)):
        head, typed, tail = word[:at], word[at], word[at + 1 :]
        yield head + tail[:1] + typed + tail[1:] if tail else word + typed
        yield head + tail if typed == head[-1] else head + typed + typed + tail
        yield from (head + letter + tail for letter in NEIGHBOURS.get(typed, ()))


def _without_a_letter(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(1, len(word))]


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Not the "doesn" of "doesn't", nor a part of an address or a code."""
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    is_joined = re.search(r"(?:\d|[@#/_]|\w['’.])$", before) or re.match(r"\d|[@/_]|['’]t|\.[a-z]", after)
    return text[start:end].isalpha() and not is_joined


def _cased_like(typed: str, meant: str) -> str:
    if meant == fold(typed):
        return typed
    return meant.upper() if typed.isupper() else meant.capitalize() if typed[0].isupper() else meant
