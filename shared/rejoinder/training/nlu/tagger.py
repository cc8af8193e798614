"""Fits the entity tagger by AdaGrad with dropout, on the project's examples and more made from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse
from tqdm import tqdm

from rejoinder.encoder import Floats
from rejoinder.jsontext import Json
from rejoinder.nlu.classifier import Arrays
from rejoinder.nlu.features import Features
from rejoinder.nlu.tagger import OUTSIDE, Tag, dense_inputs, forward_backward, padded
from rejoinder.nlu.tokens import words
from rejoinder.project.nlu_data import Annotation, Example, NluData

_MULTI_INTENT_EXAMPLES = 12
_VARIANTS_OF_AN_EXAMPLE = 3
_MAX_VARIANTS = 1000

_NAME_GAP = regex.compile(r"[\W_]+|(?<=\p{Ll})(?=\p{Lu})")

Ints = NDArray[np.intp]

# Chosen on held-out training data: see docs/measurements.md.
_BATCH = 32
_STEPS = 300
_FEWEST_EPOCHS, _MOST_EPOCHS = 8, 60
_RATE = 0.1
_DROPOUT = 0.3


def from_label_names(examples: Sequence[Example]) -> Iterator[Example]:
    """`card_not_working` is a fair way to say that a card is not working."""
    for label in dict.fromkeys(example.label for example in examples):
        if text := _NAME_GAP.sub(" ", label.rpartition("/")[2]).strip().lower():
            yield Example(text, label)


def multi_intents(examples: Sequence[Example], symbols: Sequence[str], seed: int) -> Iterator[Example]:
    """For `affirm+ask_price`: an example of `affirm`, then one of `ask_price`."""
    texts = defaultdict(list)
    for example in examples:
        texts[example.label].append(example.text)
    random = Random(seed)
    for label in texts:
        for parts in (label.split(symbol) for symbol in dict.fromkeys(symbols) if symbol):
            if len(parts) > 1 and all(part in texts for part in parts):
                for _ in range(_MULTI_INTENT_EXAMPLES):
                    yield Example(" ".join(random.choice(texts[part]) for part in parts), label)


def with_other_values(
    examples: Sequence[Example], data: NluData, seed: int
) -> tuple[list[int], list[Example]]:
    """Examples with each entity swapped for another of its kind, and the index that each came from.

    They teach the tagger to go by context, and show it the lookup lines and synonyms that no example has.
    """
    random = Random(seed)
    pools = _value_pools(examples, data)
    origins = [index for index, example in enumerate(examples) if example.entities] * _VARIANTS_OF_AN_EXAMPLE
    origins = random.sample(origins, min(len(origins), _MAX_VARIANTS))
    return origins, [_swapped(examples[index], pools, random) for index in origins]


def _value_pools(examples: Sequence[Example], data: NluData) -> dict[str, list[Sequence[str]]]:
    spellings = defaultdict(list)
    for text, value in data.synonyms.items():
        spellings[value].append(text)
    seen: defaultdict[str, list[str]] = defaultdict(list)
    synonyms: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for example in examples:
        for marked in example.entities:
            seen[marked.entity].append(example.text[marked.start : marked.end])
            synonyms[marked.entity].update(dict.fromkeys(spellings[marked.value]))
    return {
        name: [pool for pool in (texts, list(synonyms[name]), data.lookups.get(name)) if pool]
        for name, texts in seen.items()
    }


def _swapped(example: Example, pools: dict[str, list[Sequence[str]]], random: Random) -> Example:
    text, copied, entities = "", 0, []
    for marked in sorted(example.entities, key=lambda marked: marked.start):
        if marked.start >= copied:
            value = random.choice(random.choice(pools[marked.entity]))
            text += example.text[copied : marked.start] + value
            entities.append(replace(marked, start=len(text) - len(value), end=len(text)))
            copied = marked.end
    text += example.text[copied:]
    return replace(example, text=text, entities=entities) if words(text) else example


def fit_tagger(
    features: Sequence[Features],
    annotations: Sequence[Sequence[Annotation]],
    intent_probabilities: Floats,
    seed: int,
    *,
    neighbours: bool = False,
) -> tuple[Json, Arrays]:
    """Every text must have at least one word."""
    tagged = [tag for one, marked in zip(features, annotations, strict=True) for tag in _tags(one, marked)]
    kinds = dict.fromkeys(tag[1:] for tag in tagged if tag != OUTSIDE)
    tags = [OUTSIDE, *(Tag(begins, *kind) for kind in kinds for begins in (True, False))]
    ids = {tag: index for index, tag in enumerate(tags)}
    centre = np.sum([one.word_vectors.sum(axis=0) for one in features], axis=0) / len(tagged)
    dense = np.concatenate(
        [
            dense_inputs(one, centre, intents, neighbours).astype(np.float16)
            for one, intents in zip(features, intent_probabilities, strict=True)
        ]
    )
    clues, by_clue = _clue_matrix(features)
    gold = np.array([ids[tag] for tag in tagged])

    random = np.random.default_rng(seed)
    crf = _Crf(tags, dense.shape[1], len(clues), random)
    batches = list(_batches(np.array([len(one.words) for one in features]), random))
    for rows, present in tqdm(batches, "Fitting the tagger", disable=None, delay=2, leave=False):
        crf.learn(dense[rows].astype(np.float32), by_clue[rows], gold[rows], present)
    state = {"tags": tags, "clues": clues, "neighbours": neighbours}
    return state, {"centre": centre, **crf.arrays()}


def _tags(features: Features, annotations: Sequence[Annotation]) -> list[Tag]:
    tags = [OUTSIDE] * len(features.spans)
    for marked in annotations:
        covered = [
            at for at, (start, end) in enumerate(features.spans) if start < marked.end and end > marked.start
        ]
        if all(tags[at] == OUTSIDE for at in covered):
            for at in covered:
                tags[at] = Tag(at == covered[0], marked.entity, marked.role, marked.group)
    return tags


def _clue_matrix(features: Sequence[Features]) -> tuple[list[str], sparse.csr_array]:
    ids: dict[str, int] = {}
    rows = [
        [ids.setdefault(clue, len(ids)) for clue in word] for one in features for word in one.word_clues()
    ]
    columns = [index for row in rows for index in row]
    starts = np.cumsum([0, *map(len, rows)])
    return list(ids), sparse.csr_array((np.ones(len(columns), np.float32), columns, starts))


def _batches(lengths: Ints, random: np.random.Generator) -> Iterator[tuple[Ints, NDArray[np.bool_]]]:
    """Texts of like length: their words' rows, and where those stand in a grid of words x texts."""
    firsts = lengths.cumsum() - lengths
    count = -(-len(lengths) // _BATCH)
    for _ in range(int(np.clip(_STEPS // count, _FEWEST_EPOCHS, _MOST_EPOCHS))):
        groups = np.array_split(np.argsort(lengths + 6 * random.random(len(lengths))), count)
        for index in random.permutation(count):
            texts = groups[index]
            places = np.arange(lengths[texts].max() + 1)[:, None]
            present = places < lengths[texts]
            yield (firsts[texts] + places)[present], present


class _Weights:
    def __init__(self, *shape: int) -> None:
        self.values = np.zeros(shape, np.float32)
        self._squares = np.full(shape, 0.01, np.float32)

    def descend(self, gradient: Floats, rows: Any = slice(None)) -> None:
        self._squares[rows] += gradient * gradient
        self.values[rows] -= _RATE * gradient / np.sqrt(self._squares[rows])


class _Crf:
    def __init__(self, tags: Sequence[Tag], width: int, clues: int, random: np.random.Generator) -> None:
        self._random = random
        self._parts = _shared_parts(tags)
        self._allowed = np.array(
            [[after.begins or after == OUTSIDE or after[1:] == tag[1:] for after in tags] for tag in tags],
            np.float32,
        )
        self._dense = _Weights(width, len(self._parts))
        self._sparse = _Weights(clues, len(self._parts))
        self._moves = _Weights(len(tags), len(tags))

    def learn(self, dense: Floats, clues: sparse.csr_array, gold: Ints, present: NDArray[np.bool_]) -> None:
        dense *= self._kept(dense.shape)
        touched, columns = np.unique(clues.indices, return_inverse=True)
        clues = sparse.csr_array((self._kept(clues.nnz), columns, clues.indptr), (len(gold), len(touched)))
        scores = (dense @ self._dense.values + clues @ self._sparse.values[touched]) @ self._parts
        moves = np.exp(self._moves.values) * self._allowed
        forward, backward, emissions = forward_backward(padded(scores, present), moves)

        error = (forward * backward)[present]
        error[np.arange(len(gold)), gold] -= 1
        # Vanishing errors would become subnormal numbers, which processors multiply very slowly.
        error[np.abs(error) < 1e-7] = 0
        error = error @ self._parts.T
        self._dense.descend(dense.T @ error)
        self._sparse.descend(clues.T @ error, touched)

        path = np.zeros(present.shape, np.intp)
        path[present] = gold
        move_error = moves * (forward[present].T @ (emissions * backward)[1:][present[:-1]])
        np.subtract.at(move_error, (gold, path[1:][present[:-1]]), 1)
        self._moves.descend(move_error)

    def arrays(self) -> Arrays:
        return {
            "dense": self._dense.values @ self._parts,
            "sparse": (self._sparse.values @ self._parts).astype(np.float16),
            "moves": np.exp(self._moves.values) * self._allowed,
        }

    def _kept(self, shape: Any) -> Floats:
        kept: Floats = (self._random.random(shape, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
        return kept


def _shared_parts(tags: Sequence[Tag]) -> Floats:
    """Parts x tags. Tags share the weights of their common parts, so a rare role learns from its entity."""
    owned = [
        [tag] if tag == OUTSIDE else [tag, "any", *(part for part in enumerate(tag) if part[1] is not None)]
        for tag in tags
    ]
    ids = {part: index for index, part in enumerate(dict.fromkeys(part for parts in owned for part in parts))}
    matrix = np.zeros((len(ids), len(tags)), np.float32)
    for column, parts in enumerate(owned):
        matrix[[ids[part] for part in parts], column] = len(parts) ** -0.5
    return matrix
