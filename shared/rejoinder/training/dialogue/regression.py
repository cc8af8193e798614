"""Fits a `Scorer` to the stories, as written and told one after another.

The fit is by penalised maximum likelihood. That problem is convex, so it needs no seed.


Most labels have no weight in a given lesson and so score zero. They are counted, never listed, which keeps
the work in proportion to the lessons however many labels there are.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from rejoinder.conversation.names import ACTION_UNLIKELY_INTENT
from rejoinder.dialogue.scorer import POINTERS, Weights, features, pointers
from rejoinder.dialogue.situation import Situation, Slots
from rejoinder.training.dialogue.examples import Example

# The prior's standard deviation for each kind of feature. benchmarks/stories_cross_validation.py chose them.
_SPREADS: Mapping[str, float] = {
    "last": 12,
    "run": 10,
    "speaker": 6,
    **dict.fromkeys(("loop", "in-loop", "topic", "entities", "entity", "slot", "new-slot"), 4),
    **dict.fromkeys(("mid-run", "near"), 2.5),
    **dict.fromkeys(("any-loop", "any-entity", "filled", "before"), 2),
    "far": 1.5,
    **dict.fromkeys(("any-slot", "long-run"), 1),
}
_GLUED_IMPORTANCE = 0.3
_MOST_STEPS = 150
# A feature that goes with more labels than this says little, and keeps the commonest.
_MOST_LABELS = 32
# Lessons laid out at a time, since that takes several times the memory of the result.
_BLOCK = 256

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Lesson(NamedTuple):
    recent: tuple[Situation, ...]
    label: str
    example: Example
    is_written: bool = True


def written(examples: Sequence[Example], window: int) -> list[Lesson]:
    firsts: dict[tuple[tuple[Situation, ...], str], Example] = {}
    has_warnings = any(example.action == ACTION_UNLIKELY_INTENT for example in examples)
    for example in examples:
        if example.is_predictable and example.action != ACTION_UNLIKELY_INTENT:
            recent = example.recent(window)
            if has_warnings:
                recent = tuple(it for it in recent if it.action != ACTION_UNLIKELY_INTENT)
            firsts.setdefault((recent, example.action), example)
    return [Lesson(recent, action, example) for (recent, action), example in firsts.items() if recent]


def glued(
    endings: Sequence[Example], originals: Sequence[Lesson], window: int, count: int, seed: int
) -> Iterator[Lesson]:
    """Teaches that a story may begin where another ended, with that one's slots still set.

    Where the stories say what to do with such slots, they stand, and the glued story stops.
    """
    draw = random.Random(seed)
    firsts = [ending for ending in endings if ending.earlier and not ending.situation.loop]
    shown: dict[Situation, set[str]] = defaultdict(set)
    for lesson in originals:
        shown[lesson.recent[-1]].add(lesson.label)
    seen = {lesson[:2] for lesson in originals}
    seconds = draw.sample(endings, len(endings))
    for index in range(count if firsts else 0):
        for lesson in _one_after_another(draw.choice(firsts), seconds[index % len(seconds)], window):
            if lesson.label not in shown.get(lesson.recent[-1], {lesson.label}):
                break
            if (key := lesson[:2]) not in seen:
                seen.add(key)
                yield lesson


def _one_after_another(first: Example, second: Example, window: int) -> Iterator[Lesson]:
    opening, *steps = list(second.backwards())[::-1]
    recent = first.recent(window)
    for example in steps if opening.is_predictable else ():
        if ACTION_UNLIKELY_INTENT in (example.action, example.situation.action):
            return
        recent = (*recent, example.situation._replace(slots=_with_leftovers(example, first)))[-window:]
        yield Lesson(recent, example.action, example, is_written=False)


def _with_leftovers(example: Example, earlier: Example) -> Slots:
    set_since = example.state.slots
    own = (slot for slot in example.situation.slots if slot[0] in set_since)
    return tuple(sorted([*own, *(slot for slot in earlier.situation.slots if slot[0] not in set_since)]))


class Regression:
    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._lessons = lessons
        self.labels = sorted({lesson.label for lesson in lessons})
        column_of = {label: column for column, label in enumerate(self.labels)}
        self._gold = np.array([column_of[lesson.label] for lesson in lessons])
        self._targets = np.array(
            [[column_of.get(to or "", -1) for to in pointers(it.recent)] for it in lessons]
        )
        numbers: dict[str, int] = {}
        found = [[numbers.setdefault(name, len(numbers)) for name in features(it.recent)] for it in lessons]
        self.features = list(numbers)
        rows, occurring = np.repeat(np.arange(len(lessons)), list(map(len, found))), np.concatenate(found)
        self._choose_weights(rows, occurring)
        self._lay_out(rows, occurring)
        self._values = self._minimise()

    def weights(self, origins: Mapping[tuple[str, str, int], int]) -> Weights:
        stories = np.array([origins[lesson.example.origin] for lesson in self._lessons])
        whole = (self._starts, self._columns, self._supports, stories[self._first_lessons])
        starts, columns, supports, sources = (array.astype(np.int32) for array in whole)
        return Weights(starts, columns, self._values.astype(np.float32), supports, sources)

    def probabilities_by_label(self) -> Iterator[Floats]:
        """For each label, its probability in each lesson."""
        listed, unlisted = self._probabilities(self._values)
        shape = (len(self.labels), len(self._lessons))
        table = sparse.csr_array((listed, (self._cell_labels, self._cell_lessons)), shape=shape)
        for start, end in pairwise(table.indptr):
            row = unlisted.copy()
            row[table.indices[start:end]] = table.data[start:end]
            yield row

    def _choose_weights(self, rows: Integers, occurring: Integers) -> None:
        """A weight is a feature with a right label, or with a pointer that named the right label."""
        count = len(self.labels)
        hit, pointer = (self._targets == self._gold[:, None])[rows].nonzero()
        owners = np.concatenate([occurring, occurring[hit]])
        columns = np.concatenate([self._gold[rows], count + pointer])
        _, first, supports = np.unique(
            owners * (count + POINTERS) + columns, return_index=True, return_counts=True
        )
        order = np.lexsort((-supports, owners[first]))
        first, supports = first[order], supports[order]
        kept = np.arange(len(first)) - np.searchsorted(owners[first], owners[first]) < _MOST_LABELS
        first, self._supports = first[kept], supports[kept]
        self._owners, self._columns = owners[first], columns[first]
        self._first_lessons = np.concatenate([rows, rows[hit]])[first]
        self._starts = np.searchsorted(self._owners, np.arange(len(self.features) + 1))

    def _lay_out(self, rows: Integers, occurring: Integers) -> None:
        """A cell is a lesson with a label. The design has a one for each weight that adds to its score."""
        count = len(self.labels)
        right = np.arange(len(self._gold)) * count + self._gold
        blocks = []
        for first in range(0, len(right), _BLOCK):
            part = slice(*np.searchsorted(rows, [first, first + _BLOCK]))
            blocks.append(self._block(rows[part], occurring[part], right[first : first + _BLOCK]))
        cells = np.concatenate([cells for cells, _ in blocks])
        self._design = sparse.vstack([design for _, design in blocks], format="csr").astype(np.float64)
        self._right_cells = np.searchsorted(cells, right)
        self._cell_lessons, self._cell_labels = np.divmod(cells, count)
        self._cell_counts = np.bincount(self._cell_lessons)

    def _block(
        self, rows: Integers, occurring: Integers, right: Integers
    ) -> tuple[Integers, sparse.csr_array]:
        """The cells of some lessons, and their rows of the design."""
        count, firsts = len(self.labels), self._starts[occurring]
        sizes = self._starts[occurring + 1] - firsts
        lessons = np.repeat(rows, sizes)
        weights = np.arange(len(lessons)) + np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes)
        labels = self._columns[weights]
        pointing = labels >= count
        labels[pointing] = self._targets[lessons[pointing], labels[pointing] - count]
        # Cells are numbered through a table of all the block's places, which is quicker than sorting them.
        origin, is_labelled = right[0] - right[0] % count, labels >= 0
        places, weights = (lessons * count + labels - origin)[is_labelled], weights[is_labelled]
        is_cell, numbers = np.zeros(len(right) * count, bool), np.empty(len(right) * count, np.int32)
        is_cell[places] = is_cell[right - origin] = True
        cells = np.flatnonzero(is_cell)
        numbers[cells] = np.arange(len(cells))
        where = (numbers[places], weights.astype(np.int32))
        return cells + origin, sparse.csr_array(
            (np.ones(len(places), np.int8), where), (len(cells), len(self._columns))
        )

    def _probabilities(self, values: Floats) -> tuple[Floats, Floats]:
        """Of each cell, and for each lesson of any one label that has no cell."""
        scores, counts = self._design @ values, self._cell_counts
        starts = np.cumsum(counts) - counts
        tops = np.maximum(np.maximum.reduceat(scores, starts), 0)
        odds, zero_odds = np.exp(scores - np.repeat(tops, counts)), np.exp(-tops)
        totals = np.add.reduceat(odds, starts) + (len(self.labels) - counts) * zero_odds + 1e-300
        return odds / np.repeat(totals, counts), zero_odds / totals

    def _minimise(self) -> Floats:
        spreads = np.array([_SPREADS[name.partition("\t")[0]] for name in self.features], float)[self._owners]
        importance = np.array([1.0 if lesson.is_written else _GLUED_IMPORTANCE for lesson in self._lessons])
        of_cells, transposed = importance[self._cell_lessons], self._design.T
        # Steps are taken in units that even out how often each weight is used, which saves most of them.
        units: Floats = 1 / np.sqrt(spreads**-2.0 + 0.02 * (transposed @ of_cells))

        def loss(point: Floats) -> tuple[float, Floats]:
            values = point * units
            errors, _ = self._probabilities(values)
            surprise = -importance @ np.log(errors[self._right_cells] + 1e-300)
            errors[self._right_cells] -= 1
            gradient = transposed @ (errors * of_cells) + values / spreads**2
            return surprise + np.sum((values / spreads) ** 2) / 2, gradient * units

        options = {"maxiter": _MOST_STEPS, "ftol": 1e-4, "maxcor": 5}
        result = optimize.minimize(loss, np.zeros(len(units)), jac=True, method="L-BFGS-B", options=options)
        return units * np.asarray(result.x, dtype=np.float64)
