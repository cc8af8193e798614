"""Fits the intent classifier, on words and character n-grams weighed by what each says about the label."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from rejoinder.encoder import Floats
from rejoinder.jsontext import Json
from rejoinder.nlu.classifier import Arrays, dense_vector, kernel, softmax
from rejoinder.nlu.features import Features

# Each term is taken to occur this many more times, spread like the labels, so that a rare one proves little.
_SMOOTHING = 3
_LEAST_WEIGHT = 0.1
_TERMS_AT_ONCE = 4096

# Every constant here was chosen on held-out training data: see docs/measurements.md.
# The shares of a similarity: words and word pairs, character n-grams, the last layer, the middle layer.
_SHARES = (0.2, 0.3, 1.0, 0.5)
_RIDGE = 0.05
# How many examples a label was given says little about how often it is meant.
_BALANCE = 0.15
# A mean cosine between examples that no single topic explains.
_CROWDED = 0.7
# A wrong answer costs more than a fallback, and real messages stray further than held-out examples do.
_CAUTION = 0.76
_USUAL_SHARPNESS = 12.0
_USUAL_CLOSENESS = 0.55
# Log odds that a message is in scope: a constant, the similarity of its label's nearest example, its best
# match in spelling, and how close that label's examples are to each other.
_FAMILIARITY_WITH_ENCODER = (-5.6, 23.4, 9.3, -7.2)
_FAMILIARITY_WITHOUT = (-1.7, -1.0, 16.2, -6.0)
# The solve is cubic, so more examples than this are dealt into parts whose scores are averaged.
MAX_PART = 12_000
_BLOCK = 256


@dataclass(frozen=True)
class Terms:
    names: list[str]
    # One for each name, then one for any unknown term.
    weights: Floats
    # Examples x terms, in rows of unit length.
    matrix: sparse.csr_array

    def arrays(self, prefix: str) -> Arrays:
        """What a `TermIndex` reads."""
        by_term = self.matrix.tocsc()
        parts = {
            "weights": self.weights,
            "starts": by_term.indptr,
            "holders": by_term.indices,
            "values": by_term.data,
        }
        return {f"{prefix}.{name}": array for name, array in parts.items()}


def weigh_terms(rows: Sequence[Collection[str]], targets: Floats) -> Terms:
    """Rarity, the usual weight, favours names and places; this favours the words that make the request."""
    ids: dict[str, int] = {}
    columns = np.array([ids.setdefault(term, len(ids)) for row in rows for term in row], np.int32)
    row_of = np.arange(len(rows), dtype=np.int32).repeat([len(row) for row in rows])
    holders = sparse.csr_array((np.ones(len(columns), np.float32), (columns, row_of)), (len(ids), len(rows)))
    blocks = (
        holders[start : start + _TERMS_AT_ONCE] @ targets for start in range(0, len(ids), _TERMS_AT_ONCE)
    )
    weights = _LEAST_WEIGHT + np.concatenate([_divergence(counts, targets.mean(axis=0)) for counts in blocks])
    frequencies = np.bincount(columns)
    unknown = weights[frequencies == frequencies.min()].mean()

    values = weights[columns]
    values /= np.sqrt(np.bincount(row_of, values * values))[row_of]
    matrix = sparse.csr_array((values, (row_of, columns)), (len(rows), len(ids)))
    return Terms(list(ids), np.append(weights, unknown), matrix)


def _divergence(counts: Floats, prior: Floats) -> Floats:
    """Kullback-Leibler: how far knowing each term moves the labels' shares."""
    shares = (counts + _SMOOTHING * prior) / (counts.sum(axis=1, keepdims=True) + _SMOOTHING)
    divergence: Floats = (shares * np.log(shares / prior)).sum(axis=1)
    return divergence


@dataclass(frozen=True)
class FittedClassifier:
    state: Json
    arrays: Arrays
    # What the model would have said of each example, had it not seen it.
    held_out: Floats


def fit_classifier(features: Sequence[Features], labels: Sequence[str], written: int) -> FittedClassifier:
    """The first `written` examples are the project's own; the rest are made from the labels' names."""
    ids = {label: index for index, label in enumerate(sorted(set(labels)))}
    label_of = np.array([ids[label] for label in labels], np.int32)
    sentences = np.array([one.sentence_vectors for one in features])
    shares = np.array(_SHARES[: 2 + sentences.shape[1]], np.float32)
    shares /= shares.sum()
    centre = _common_direction(sentences)
    vectors = dense_vector(sentences, centre, shares[2:])
    targets = np.eye(len(ids), dtype=np.float32)[label_of]
    terms = weigh_terms([one.terms() for one in features], targets)
    grams = weigh_terms([one.character_grams() for one in features], targets)
    wording = sparse.hstack(
        [terms.matrix * np.sqrt(shares[0]), grams.matrix * np.sqrt(shares[1])], format="csr"
    )

    weights, held_out = np.empty_like(targets), np.empty_like(targets)
    nearest = np.empty(len(labels), np.float32)
    parts = -(-len(labels) // MAX_PART)
    for part in range(parts):
        rows = np.argsort(label_of, kind="stable")[part::parts]
        similarities, nearest[rows] = _similarities(vectors[rows], wording[rows], label_of[rows])
        weights[rows], held_out[rows] = _solve(similarities, targets[rows])

    own = label_of[:written]
    sizes = np.bincount(own, minlength=len(ids))
    balance = ((sizes + 1) / (sizes + 1).mean()) ** -_BALANCE
    weights *= balance / parts
    held_out *= balance
    closeness = (np.bincount(own, nearest[:written], len(ids)) + 2 * _USUAL_CLOSENESS) / (sizes + 2)
    sharpness = _CAUTION * _sharpness(held_out[:written][sizes[own] > 1], own[sizes[own] > 1])
    state = {
        "labels": list(ids),
        "terms": terms.names,
        "grams": grams.names,
        "sharpness": sharpness,
        "familiarity": _FAMILIARITY_WITH_ENCODER if centre.size else _FAMILIARITY_WITHOUT,
    }
    arrays: Arrays = {
        "shares": shares,
        "centre": centre,
        "vectors": vectors,
        "weights": weights,
        "label_of": label_of,
        "closeness": closeness,
        **terms.arrays("terms"),
        **grams.arrays("grams"),
    }
    return FittedClassifier(state, arrays, softmax(held_out * np.float32(sharpness)))


def refitted(
    before: FittedClassifier, features: Sequence[Features], labels: Sequence[str], written: int
) -> FittedClassifier:
    """For an encoder that has seen the examples. None is held out from it, so the earlier scale stays."""
    after = fit_classifier(features, labels, written)
    state = after.state | {"sharpness": before.state["sharpness"]}
    return FittedClassifier(state, {**after.arrays, "closeness": before.arrays["closeness"]}, before.held_out)


def _common_direction(sentences: Floats) -> Floats:
    """What all texts' vectors share, which would hide how they differ.

    In a sentence encoder's last layer that is only the bot's topic, which tells off-topic text apart, so it
    stays. A few encoders, such as E5, put any two texts close together even there.
    """
    centre: Floats = sentences.mean(axis=0)
    if np.square(centre[:1]).sum() < _CROWDED:
        centre[:1] = 0
    return centre


def _similarities(
    vectors: Floats, wording: sparse.csr_array, label_of: NDArray[Any]
) -> tuple[Floats, Floats]:
    """The kernel's upper triangle, and each example's similarity to the nearest other one with its label."""
    size = len(vectors)
    matrix, nearest = np.zeros((size, size), np.float32), np.zeros(size, np.float32)
    for start in range(0, size, _BLOCK):
        end = min(start + _BLOCK, size)
        block = vectors[:end] @ vectors[start:end].T + wording[:end] @ wording[start:end].T.toarray(order="C")
        # A text without words has no wording, yet the matrix must stay positive definite.
        np.fill_diagonal(block[start:], 1)
        matrix[:end, start:end] = kernel(block)
        block *= label_of[:end, None] == label_of[start:end]
        np.fill_diagonal(block[start:], 0)
        nearest[start:end] = block.max(axis=0)
        nearest[:end] = np.maximum(nearest[:end], block.max(axis=1))
    return matrix, nearest


def _solve(matrix: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The weights and the leave-one-out scores. Works in place: the matrix may be half a gigabyte."""
    np.fill_diagonal(matrix, 1 + _RIDGE)
    factor = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    weights = linalg.cho_solve((factor, True), targets, check_finite=False)
    inverse, _ = linalg.lapack.strtri(factor, lower=True, overwrite_c=True)
    return weights, targets - weights / np.einsum("ij,ij->j", inverse, inverse)[:, None]


def _sharpness(scores: Floats, label_of: NDArray[Any]) -> float:
    """The factor that best turns held-out scores into probabilities; near the usual one if they are few."""
    candidates = _USUAL_SHARPNESS * np.geomspace(1 / 3, 3, 45, dtype=np.float32)
    rows = np.arange(len(scores))
    losses = [
        8 * np.log(factor / _USUAL_SHARPNESS) ** 2
        - np.log(softmax(scores * factor)[rows, label_of] + 1e-9).sum()
        for factor in candidates
    ]
    return float(candidates[np.argmin(losses)])
