"""What a message does and which values it mentions, whatever the project."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rejoinder.encoder import Encoder, Floats
from rejoinder.flows.local.words import is_slip
from rejoinder.nlu.classifier import softmax
from rejoinder.nlu.duckling import addresses
from rejoinder.nlu.features import Features, Featurizer
from rejoinder.nlu.tagger import Tagger

STATE_FILE, ARRAYS_FILE = "reader.json", "reader.npz"

# The kinds of value that are names, which are easily taken for each other.
NAMES = ("person", "city", "venue", "title")
_NO_INTENTS = np.zeros(0, np.float32)


@dataclass(frozen=True)
class Mention:
    """A stretch of a message that may be a value."""

    start: int
    end: int
    text: str
    # How likely each kind of value is.
    kinds: Mapping[str, float]
    # That it is a value, and begins and ends just there.
    confidence: float = 1.0
    # For one of a slot's own choices: that slot, and the value.
    choice: tuple[str, object] | None = None

    @property
    def kind(self) -> str:
        return max(self.kinds, key=self.kinds.__getitem__)

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Reading:
    """A message with its acts and its mentions."""

    features: Features
    # How likely each act is: `inform`, `request`, `question`, `affirm`, `deny`, `cancel` and so on.
    acts: Mapping[str, float]
    mentions: list[Mention]

    @property
    def text(self) -> str:
        return self.features.text

    @property
    def act(self) -> str:
        return max(self.acts, key=self.acts.__getitem__)

    @property
    def vector(self) -> Floats:
        vector: Floats = self.features.sentence_vectors[0]
        return vector


def act_terms(features: Features) -> list[str]:
    words = features.words
    return [*features.terms(), f"^{' '.join(words[:1])}", f"^{' '.join(words[:2])}", f"#{min(len(words), 6)}"]


class MessageReader:
    def __init__(self, folder: Path, encoder: Encoder, weekdays: Sequence[str]) -> None:
        state = json.loads((folder / STATE_FILE).read_bytes())
        with np.load(folder / ARRAYS_FILE) as stored:
            arrays = dict(stored)
        self.featurize = Featurizer(encoder, None)
        self._tagger = Tagger(state["tagger"], arrays)
        self._vocabularies = {kind: frozenset(words) for kind, words in state["vocabularies"].items()}
        self._weekdays = weekdays
        self._acts: list[str] = state["acts"]
        self._terms = {term: row for row, term in enumerate(state["terms"])}
        self._by_meaning, self._by_term = arrays["acts.dense"], arrays["acts.sparse"].astype(np.float32)

    def read(self, text: str) -> Reading:
        # No tokeniser takes half of a surrogate pair, which JSON can carry.
        text = (text.rstrip(" ,;") or text).encode(errors="replace").decode()
        features = self.featurize(text, is_message=True)
        rows = [row for row in map(self._terms.get, act_terms(features)) if row is not None]
        scores = features.sentence_vectors.ravel() @ self._by_meaning + self._by_term[rows].sum(axis=0)
        spelled = [
            Mention(it.start, it.end, text[it.start : it.end], {"email": 1.0})
            for it in addresses.candidates(text, ("email",))
        ]
        tagged = [it for it in self._mentions(features) if not any(map(it.overlaps, spelled))]
        sure = [*spelled, *(it for it in tagged if it.kind not in NAMES or len(it.text.split()) > 1)]
        missed = [it for it in self._by_spelling(text) if not any(map(it.overlaps, sure))]
        tagged = [it for it in tagged if not any(map(it.overlaps, missed))]
        mentions = sorted([*spelled, *tagged, *missed], key=lambda mention: mention.start)
        return Reading(features, dict(zip(self._acts, softmax(scores).tolist(), strict=True)), mentions)

    def _by_spelling(self, text: str) -> Iterator[Mention]:
        """A weekday with a slip in it, and a long run of digits, are values wherever they stand."""
        for word in re.finditer(r"[^\W\d_]{5,}", text):
            typed = word[0].casefold()
            if typed not in self._vocabularies[""] and any(is_slip(typed, day) for day in self._weekdays):
                yield Mention(*word.span(), word[0], {"date": 1.0})
        for digits in re.finditer(r"(?<![\w.,/-])[A-Za-z]{0,4}\d{5,}(?![\w/-]|[.,]\d)", text):
            yield Mention(*digits.span(), digits[0], {"code": 0.8, "number": 0.2})

    def unfamiliar(self, text: str) -> list[str]:
        """Its words that are not among those that people put around an answer."""
        return [
            word
            for word in re.findall(r"[^\W\d_]{2,}", text.casefold())
            if word not in self._vocabularies[""]
        ]

    def _mentions(self, features: Features) -> list[Mention]:
        runs, chances = self._tagger.runs(features, _NO_INTENTS)
        tags, spans, joined = self._tagger.tags, features.spans, list[tuple[int, int]]()

        def kinds(first: int, after: int) -> dict[str, float]:
            shares: dict[str, float] = {}
            for tag, share in zip(tags[1:], chances[first:after, 1:].mean(axis=0).tolist(), strict=True):
                shares[str(tag.entity)] = shares.get(str(tag.entity), 0) + share
            return {kind: share / sum(shares.values()) for kind, share in shares.items()}

        def is_name(*run: int) -> bool:
            return sum(kinds(*run)[kind] for kind in NAMES) > 0.5

        for first, after in runs:
            # Two names with nothing between them are one, as in "Hilton Nairobi".
            between = features.words[max(joined[-1][1] - 1, 0) : first] if joined else []
            is_adjacent = (
                len(between) == 1
                or between[1:] in ([":"], ["-"])
                or (between[1:] == ["."] and len(between[0]) < 3)
            )
            if is_adjacent and is_name(*joined[-1]) and is_name(first, after):
                first = joined.pop()[0]
            joined.append((first, after))
        inside, mentions = 1 - chances[:, 0], []
        taken = {at for run in joined for at in range(*run)}
        for first, after in joined:
            beside = [inside[at] for at in (first - 1, after) if 0 <= at < len(spans) and at not in taken]
            confidence = float(min(inside[first:after].min(), 1 - max(beside, default=0)))
            start, end = spans[first][0], spans[after - 1][1]
            mention = Mention(start, end, features.text[start:end], kinds(first, after), confidence)
            usual = self._vocabularies.get(mention.kind)
            odd = (
                word for word in features.words[first:after] if word.isalpha() and word not in (usual or ())
            )
            if usual and not all(any(is_slip(word, other) for other in usual) for word in odd):
                mention = replace(mention, confidence=confidence * 0.6)
            mentions.append(mention)
        return mentions
