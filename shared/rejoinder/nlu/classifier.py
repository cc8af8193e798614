"""The learned classifier: kernel ridge regression on a message's similarity to each training example."""

import math
from collections.abc import Collection, Mapping, Sequence
from copy import copy
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejoinder.encoder import Floats, unit
from rejoinder.jsontext import Json
from rejoinder.nlu.features import Features
from rejoinder.sparse import SparseRows

Arrays = Mapping[str, NDArray[Any]]

# What differs between two classifiers of the same examples.
OWN_STATE, OWN_ARRAYS = ("sharpness", "familiarity"), ("vectors", "centre", "weights", "closeness", "shares")

_BY_SPELLING, _FAMILIAR_SPELLING = 16, 0.42


def kernel(similarities: Floats) -> Floats:
    return np.exp(2 * (similarities - 1))


def softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares: Floats = powers / powers.sum(axis=-1, keepdims=True)
    return shares


def dense_vector(sentence_vectors: Floats, centre: Floats, shares: Floats) -> Floats:
    """The layers side by side, scaled so that a dot product weighs each cosine by its share."""
    layers = unit(sentence_vectors - centre) * np.sqrt(shares)[:, None]
    return layers.reshape(*layers.shape[:-2], centre.size)


class TermIndex:
    """Cosines of weighted terms with every example, from a list of the examples that hold each term."""

    def __init__(self, name: str, terms: Sequence[str], arrays: Arrays, examples: int) -> None:
        starts, weights = arrays[f"{name}.starts"], arrays[f"{name}.weights"]
        values = arrays[f"{name}.values"] * weights[:-1].repeat(np.diff(starts))
        self._holders = SparseRows(terms, starts, arrays[f"{name}.holders"], values, examples)
        # The last weight is that of every unknown term, which matches nothing, yet dilutes the rest.
        *known, self._unknown = weights.tolist()
        self._weights = dict(zip(terms, known, strict=True))

    def cosines(self, terms: Collection[str]) -> Floats:
        length = math.hypot(1e-6, *[self._weights.get(term, self._unknown) for term in terms])
        return np.divide(self._holders.sum(terms), length, dtype=np.float32)


class Classifier:
    def __init__(self, state: Json, arrays: Arrays) -> None:
        self.labels: list[str] = state["labels"]
        self._label_of = arrays["label_of"]
        self._terms = TermIndex("terms", state["terms"], arrays, len(self._label_of))
        self._grams = TermIndex("grams", state["grams"], arrays, len(self._label_of))
        self._weigh(state, arrays)

    def reweighed(self, state: Json, arrays: Arrays) -> "Classifier":
        """Another one for the same examples, which shares the index of their wording."""
        other = copy(self)
        other._weigh(state, arrays)
        return other

    def similarities(self, features: Features) -> tuple[Floats, Floats]:
        """To each example: in all, and in spelling alone."""
        wording = self._terms.cosines(features.terms())
        spelling = self._grams.cosines(features.character_grams())
        similarities = self._terms_share * wording + self._grams_share * spelling
        if self._centre.size:
            meaning = dense_vector(features.sentence_vectors, self._centre, self._layer_shares)
            similarities += self._vectors @ meaning
        return similarities, spelling

    def classify(self, features: Features, *, is_readable: bool = True) -> tuple[Floats, float]:
        """Each label's probability if the message has one of them, and the chance that it has."""
        similarities, spelling = self.similarities(features)
        probabilities = softmax(kernel(similarities) @ self._weights * self._sharpness)
        best = int(probabilities.argmax())
        own = self._label_of == best
        evidence = (1, float(similarities[own].max()), float(spelling.max()), self._closeness[best])
        odds = sum(map(mul, self._familiarity, evidence))
        if not is_readable:
            # The encoder puts all such texts close together, so only their spelling counts.
            odds = min(odds, _BY_SPELLING * (float(spelling[own].max()) - _FAMILIAR_SPELLING))
        return probabilities, 1 / (1 + math.exp(-odds))

    def _weigh(self, state: Json, arrays: Arrays) -> None:
        self._vectors, self._centre, self._weights = arrays["vectors"], arrays["centre"], arrays["weights"]
        self._sharpness, self._familiarity = state["sharpness"], state["familiarity"]
        self._closeness = arrays["closeness"].tolist()
        self._terms_share, self._grams_share = arrays["shares"][:2].tolist()
        self._layer_shares = arrays["shares"][2:]
