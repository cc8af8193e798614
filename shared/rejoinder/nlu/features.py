"""What the learned models see of a message."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, pairwise

import numpy as np

from rejoinder.encoder import Encoder, Floats, unit
from rejoinder.nlu.patterns import Patterns
from rejoinder.nlu.spelling import Speller
from rejoinder.nlu.tokens import Span, chunks, fold, words

NO_VECTORS: Floats = np.zeros((0, 0), np.float32)

_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, slots=True)
class Features:
    text: str
    spans: list[Span]
    # Folded, with every digit a zero: which number was typed says little of what was meant.
    words: list[str]
    # Name, start and end of each regex and lookup match.
    matches: list[tuple[str, int, int]]
    # Unit vectors, one for each of the encoder's layers that we read: layers x width, words x layers x width.
    sentence_vectors: Floats
    word_vectors: Floats
    # The text without its slips, and where its words stand there.
    meant: str = ""
    meant_spans: Sequence[Span] = ()

    def terms(self) -> Collection[str]:
        pairs = map(" ".join, pairwise(self.words))
        return dict.fromkeys([*self.words, *pairs, *(f"match={name}" for name, _, _ in self.matches)])

    def character_grams(self) -> Collection[str]:
        padded = [" 0 " if word.isdecimal() else f" {word} " for word in self.words]
        return dict.fromkeys(
            [word[at : at + n] for word in padded for n in (2, 3, 4) for at in range(len(word) - n + 1)]
        )

    def word_clues(self) -> list[list[str]]:
        """For the tagger: each word's spelling, its neighbours and the patterns that cover it."""
        around = ["<", "<", *self.words, ">", ">"]
        shapes = ["<", *(_shape(self.text[start:end]) for start, end in self.spans), ">"]
        clues = [
            [
                "bias",
                f"w={word}",
                f"w-2={around[at]}",
                f"w-1={around[at + 1]}",
                f"w+1={around[at + 3]}",
                f"w+2={around[at + 4]}",
                f"w-2-1={around[at]} {around[at + 1]}",
                f"w-1+0={around[at + 1]} {word}",
                f"w+0+1={word} {around[at + 3]}",
                f"prefix={word[:3]}",
                f"suffix={word[-3:]}",
                f"ending={word[-2:]}",
                f"shape={shapes[at + 1]}",
                f"shape-1={shapes[at]} {shapes[at + 1]}",
                f"shape+1={shapes[at + 1]} {shapes[at + 2]}",
            ]
            for at, word in enumerate(self.words)
        ]
        first = {start: at for at, (start, _) in enumerate(self.spans)}
        last = {end: at for at, (_, end) in enumerate(self.spans)}
        covers = [
            (f"chunk={_shape(self.text[start:end])[-6:]}", start, end)
            for start, end in chunks(self.text)
            if start in first and end in last and first[start] < last[end]
        ]
        covers += [(f"match={name}", start, end) for name, start, end in self.matches]
        for clue, start, end in covers:
            if start in first and end in last:
                for at in range(first[start], last[end] + 1):
                    clues[at] += [clue, f"{clue} {at == first[start]} {at == last[end]}"]
        return clues


class Featurizer:
    def __init__(
        self, encoder: Encoder | None, patterns: Patterns | None, own_words: Mapping[str, int] | None = None
    ) -> None:
        """With the project's words, and how often each is used, it reads a message as it was meant."""
        self.encoder = encoder
        self._patterns = patterns
        self.speller = Speller(own_words, encoder.rank if encoder else None) if own_words else None

    def __call__(self, text: str, *, is_message: bool = False) -> Features:
        """A message, unlike a training example, may come from anyone, and so has a limit."""
        return self.encoded(self.unencoded(text, is_message=is_message), is_message=is_message)

    def unencoded(self, text: str, *, is_message: bool = False) -> Features:
        spans = words(text)
        meant, places = self.speller.mended(text, spans) if self.speller and is_message else (text, spans)
        folded = [_DIGIT.sub("0", fold(meant[start:end])) for start, end in places]
        matches = self._matches(text, spans)
        if meant != text:
            back = dict(zip(chain(*places), chain(*spans), strict=True))
            found = self._matches(meant, places)
            matches += [
                (name, back[start], back[end]) for name, start, end in found if start in back and end in back
            ]
            matches = list(dict.fromkeys(matches))
        by_word = np.zeros((len(spans), 0, 0), np.float32)
        return Features(text, spans, folded, matches, NO_VECTORS, by_word, meant, places)

    def encoded(self, features: Features, *, is_message: bool = False) -> Features:
        if self.encoder is None:
            return features
        vectors = unit(self.encoder.encode(features.meant, features.meant_spans, is_message=is_message))
        # A copy, so that training can let go of the words' vectors.
        return replace(features, sentence_vectors=vectors[0].copy(), word_vectors=vectors[1:])

    def _matches(self, text: str, spans: Sequence[Span]) -> list[tuple[str, int, int]]:
        return list(self._patterns.find(text, sorted(set(chain(*spans))))) if self._patterns else []


def _shape(word: str) -> str:
    if word.isalpha() and word.islower():
        return "x"
    signs = [
        "X" if sign.isupper() else "x" if sign.isalpha() else "0" if sign.isdigit() else sign for sign in word
    ]
    return "".join([sign for sign, _ in groupby(signs)])
