"""The passages that a model archive holds, found by meaning and by shared words."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from rejoinder.encoder import Encoder, Floats
from rejoinder.knowledge.passages import Hit, Passage
from rejoinder.knowledge.questions import Question
from rejoinder.knowledge.terms import TermWeights
from rejoinder.knowledge.words import Words, stem
from rejoinder.sparse import SparseRows

PASSAGES_FILE, ARRAYS_FILE = "passages.json", "passages.npz"

# Of shared words, beside a cosine.
WORDS_WEIGHT = 0.4
# Of the earlier messages, for a question that leans on them and for one that does not.
_LEANING_WEIGHT, _CONTEXT_WEIGHT = 0.5, 0.15


@dataclass(frozen=True, slots=True)
class SearchText:
    """One text of a search, and how much it counts."""

    weight: float
    vector: Floats
    terms: Sequence[str]


def search_texts(question: Question, encoder: Encoder, words: Words) -> list[SearchText]:
    texts = {question.text: 1.0}
    if question.context:
        texts.setdefault(question.context, _LEANING_WEIGHT if question.leans else _CONTEXT_WEIGHT)
    return [
        SearchText(weight, encoder.vector(text), sorted(set(map(stem, words.topic(text)))))
        for text, weight in texts.items()
    ]


def main_text(wanted: Sequence[SearchText]) -> int:
    """Whose words a passage should have. "How much is it?" has none of its own."""
    return 0 if wanted[0].terms else -1


class Index:
    def __init__(
        self, passages: Sequence[Sequence[str]], terms: list[str], arrays: dict[str, Floats]
    ) -> None:
        """By term, `arrays` has the passages that hold it, each with its BM25 score."""
        self._passages, self._vectors = passages, arrays["vectors"].astype(np.float32)
        starts = arrays["starts"]
        self._scores = SparseRows(terms, starts, arrays["columns"], arrays["scores"], len(passages))
        self._weights = TermWeights(dict(zip(terms, np.diff(starts).tolist(), strict=True)), len(passages), 1)

    @classmethod
    def load(cls, folder: Path) -> Self:
        stored = json.loads((folder / PASSAGES_FILE).read_bytes())
        with np.load(folder / ARRAYS_FILE) as arrays:
            return cls(stored["passages"], stored["terms"], dict(arrays))

    def search(self, wanted: Sequence[SearchText], limit: int) -> list[Hit]:
        """The best first."""
        shares = [
            self._scores.sum(it.terms) / (sum(map(self._weights.rarity, it.terms)) or 1) for it in wanted
        ]
        scores = self._vectors @ np.add.reduce([it.weight * it.vector for it in wanted])
        scores = scores + WORDS_WEIGHT * np.array([it.weight for it in wanted]) @ shares
        asking = main_text(wanted)
        best = np.argpartition(-scores, min(limit, len(scores)) - 1)[:limit].tolist()
        return [
            Hit(Passage(*self._passages[at]), float(scores[at]), float(shares[asking][at]))
            for at in sorted(best, key=lambda at: (-scores[at], at))
        ]

    def closeness(self, vector: Floats) -> float:
        return float((self._vectors @ vector).max())
