"""What a slip of the finger can do to a word: which keys are neighbours, and how two spellings differ."""

import string
from collections.abc import Iterator
from itertools import pairwise

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def _neighbours() -> dict[str, list[str]]:
    pairs = [pair for row in _ROWS for pair in pairwise(row)]
    for upper, lower in pairwise(_ROWS):
        pairs += [*zip(upper, lower, strict=False), *zip(upper[1:], lower, strict=False)]
    pairs += [(other, one) for one, other in pairs]
    return {key: sorted(other for one, other in pairs if one == key) for key in string.ascii_lowercase}


# For each letter, those around it on a QWERTY keyboard.
NEIGHBOURS = _neighbours()


def are_neighbours(one: str, other: str) -> bool:
    return other in NEIGHBOURS.get(one, ())


def difference(typed: str, meant: str) -> tuple[int, str, str]:
    """Where two spellings part, and what each has before they meet again."""
    shortest, head, tail = min(len(typed), len(meant)), 0, 0
    while head < shortest and typed[head] == meant[head]:
        head += 1
    while head + tail < shortest and typed[-1 - tail] == meant[-1 - tail]:
        tail += 1
    return head, typed[head : len(typed) - tail], meant[head : len(meant) - tail]


def is_within(slips: int, one: str, other: str) -> bool:
    """Whether so many letters added, lost, changed or swapped make one word of the other."""
    if slips < 0 or abs(len(one) - len(other)) > slips:
        return False
    if not one or not other:
        return True
    if one[0] == other[0]:
        return is_within(slips, one[1:], other[1:])
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[1::-1] == other[:2]:
        rests.append((one[2:], other[2:]))
    return any(is_within(slips - 1, *pair) for pair in rests)


def slips_of(word: str) -> Iterator[str]:
    """Each word that one letter more, less, changed or swapped makes of this one."""
    for head, tail in ((word[:at], word[at:]) for at in range(len(word) + 1)):
        yield from (head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:])
        for letter in string.ascii_lowercase:
            yield from (head + letter + tail, head + letter + tail[1:])
