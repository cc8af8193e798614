"""A log-linear model with a weight only where training saw a feature and a label together."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rejoinder.dialogue.features import POINTERS, features, pointers
from rejoinder.dialogue.situation import Situation
from rejoinder.jsontext import Json
from rejoinder.sparse import SparseRows


class Weights(NamedTuple):
    """Sorted by feature. The columns after the labels' own are the pointers'."""

    starts: NDArray[np.int32]
    columns: NDArray[np.int32]
    values: NDArray[np.float32]
    # How many examples bear each weight out, and the story of the first.
    supports: NDArray[np.int32]
    origins: NDArray[np.int32]


class Scorer:
    def __init__(self, labels: Sequence[str], names: Sequence[str], weights: Weights) -> None:
        self.labels = labels
        self.column_of = {label: column for column, label in enumerate(labels)}
        self._weights = weights
        self._row_of = {name: row for row, name in enumerate(names)}
        self._rows = SparseRows(names, *weights[:3], len(labels) + POINTERS)

    @classmethod
    def load(cls, stored: Json, folder: Path) -> "Scorer":
        with np.load(folder / stored["weights"]) as arrays:
            return cls(stored["labels"], stored["features"], Weights(**arrays))

    def knows(self, feature: str) -> bool:
        return feature in self._row_of

    def probabilities(self, recent: Sequence[Situation]) -> list[float]:
        """In the order of the labels."""
        count, sums = len(self.labels), self._rows.sum(features(recent)).tolist()
        for column, target in enumerate(pointers(recent), count):
            if target in self.column_of:
                sums[self.column_of[target]] += sums[column]
        greatest = max(sums[:count])
        odds = [math.exp(score - greatest) for score in sums[:count]]
        total = sum(odds)
        return [share / total for share in odds]

    def nearest_origin(self, recent: Sequence[Situation], label: str) -> int | None:
        """The story that shares most of the rare features that speak for the label."""
        weights = self._weights
        rows = [self._row_of[feature] for feature in features(recent) if feature in self._row_of]
        at = np.concatenate([np.arange(0), *(np.arange(*weights.starts[row : row + 2]) for row in rows)])
        columns = weights.columns[at]
        speaking = columns == self.column_of[label]
        for column, target in enumerate(pointers(recent), len(self.labels)):
            if target == label:
                speaking |= columns == column
        at = at[speaking]
        return int(np.bincount(weights.origins[at], 1 / weights.supports[at]).argmax()) if len(at) else None
