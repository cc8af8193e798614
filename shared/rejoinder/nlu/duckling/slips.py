"""Slips of the finger in the names of days and months, and in words such as "tomorrow".

The shorter a word, the more ordinary words and names lie next to it, and so the fewer slips it is allowed.
The real words that are still near enough are listed as `real` in the language's words.
"""

from collections.abc import Collection, Mapping
from functools import lru_cache

from rejoinder.nlu.typos import are_neighbours, difference, is_within

_LONGEST = 24


class Slips:
    def __init__(
        self, names: Mapping[str, object], helpers: Mapping[str, object], known: Collection[str]
    ) -> None:
        """Both map a spelling to its meaning. `helpers` such as "next" get only the plainest slips."""
        self._meanings, self._helpers, self._known = {**helpers, **names}, helpers.keys() - names, known
        # One slip leaves a word's first two letters, its last two or its two ends as they were.
        self._by_edge: dict[str, list[str]] = {}
        for name in self._meanings:
            if len(name) > 3:
                for edge in {f"{name[:2]}-", f"-{name[-2:]}", name[0] + name[-1]}:
                    self._by_edge.setdefault(edge, []).append(name)
        self.meant = lru_cache(maxsize=4096)(self._meant)

    def knows(self, word: str) -> bool:
        return word in self._known

    def _meant(self, word: str, is_capitalised: bool) -> str | None:
        """The word that was meant, if there is only one."""
        if len(word) > _LONGEST or word in self._known or not word.isalpha():
            return None
        letters = set(word)
        names = [
            name
            for edge in (f"{word[:2]}-", f"-{word[-2:]}", word[0] + word[-1])
            for name in self._by_edge.get(edge, ())
            if abs(len(name) - len(word)) < 3 and len(letters.symmetric_difference(name)) < 4
        ]
        near = [it for it in names if self._is_slip(word, it, is_capitalised)]
        near = near or [it for it in names if it not in self._helpers and _is_misspelt(word, it)]
        # The shortest of one meaning is the singular.
        return min(near, key=len) if len({self._meanings[it] for it in near}) == 1 else None

    def _is_slip(self, word: str, name: str, is_capitalised: bool) -> bool:
        at, typed, meant = difference(word, name)
        if len(typed) == 2 and typed == meant[::-1]:
            return at > 0 or len(name) > 5
        if len(typed) == 1 and not meant and at and typed == name[at - 1]:
            return True
        if max(len(typed), len(meant)) > 1 or len(name) < 5 or name in self._helpers:
            return False
        is_last = at + len(meant) == len(name)
        is_neighbour = bool(typed) and are_neighbours(typed, meant or name[max(at - 1, 0)])
        if at == 0:
            return len(name) > 7 or (len(name) > 5 and is_neighbour and not is_capitalised)
        # Names differ from these most often at the end: Sundar, Frida, Marcy, Domenico.
        if len(name) > 6:
            return not (is_capitalised and is_last and typed) or is_neighbour
        if is_capitalised:
            return is_neighbour and len(name) > 5 if is_last else not typed or is_neighbour
        if len(name) == 6:
            return not is_last or not typed or is_neighbour
        return is_neighbour or not (typed or is_last)


def _is_misspelt(word: str, name: str) -> bool:
    """Two slips in a long word, as in "wensday". Without its ends, "remember" would be December."""
    return len(name) > 7 and word[0] == name[0] and word[-2:] == name[-2:] and is_within(2, word, name)
