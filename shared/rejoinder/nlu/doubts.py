"""Reasons to doubt a label that the classifier is sure of: the message may only look like its examples."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from rejoinder.encoder import Encoder
from rejoinder.jsontext import Json
from rejoinder.nlu.features import Features
from rejoinder.nlu.polarity import Polarity, stem

# What is left of the confidence: too little for any usual threshold, or enough for a lenient one.
_CONTRADICTED, _STRAYED = 0.2, 0.28
_DOUBTFUL = 0.5
# Among more labels, a near miss has a rival to go to. In a longer message, one odd word says little.
_FEW_LABELS, _FEW_WORDS = 30, 10
# Cosines between a word of the message and the nearest word of the label.
_UNRELATED, _ANOTHER_SUBJECT, _ANOTHER_THING = 0.35, 0.5, 0.47
# A word that the encoder cuts into pieces shorter than this is only spelt out, and not understood.
_LETTERS_A_PIECE = 1.6


def objects_in(words: Sequence[str], polarity: Polarity) -> dict[str, str]:
    """By verb: the "gym membership" of "cancel my gym membership"."""
    found = {}
    for at, word in enumerate(words):
        if word.isalpha() and word not in polarity.small:
            rest = list(words[at + 1 : at + 6])
            determiners = next((n for n, it in enumerate(rest) if it not in polarity.determiners), len(rest))
            rest = rest[determiners:] if determiners else []
            length = next(
                (n for n, it in enumerate(rest) if it in polarity.small or not it.isalpha()), len(rest)
            )
            if length:
                found[word] = " ".join(rest[:length])
    return found


class Doubts:
    """`labels` has, for each label, what `training/nlu/doubts.py` saw in its examples."""

    def __init__(self, state: Json, encoder: Encoder | None) -> None:
        self._polarity, self._encoder = Polarity(state["lists"]), encoder
        self._labels = [
            it | {key: frozenset(it[key]) for key in ("words", "stems")} for it in state["labels"]
        ]
        if encoder:
            self._vector = lru_cache(maxsize=1024)(encoder.vector)

    def remaining(self, features: Features, label: int, values: Sequence[tuple[int, int]] = ()) -> float:
        """The share of the confidence that stands. `values` are where the message's entities are."""
        seen = self._labels[label]
        inside = {at for start, end in values for at in range(start, end)}
        words = [
            word
            for word, (_, end) in zip(features.words, features.spans, strict=True)
            if end - 1 not in inside
        ]
        if seen["is_consent"] and not self._is_consent(features.meant, words, seen):
            return _CONTRADICTED
        if self._is_reversed(features.meant, words, seen):
            return _CONTRADICTED
        if (
            self._encoder is None
            or seen["is_open"]
            or len(self._labels) > _FEW_LABELS
            or len(words) > _FEW_WORDS
        ):
            return 1
        nearness = 1 if values else self._nearness_of_subject(words, seen)
        if nearness < _UNRELATED:
            return _STRAYED
        return _DOUBTFUL if nearness < _ANOTHER_SUBJECT or self._has_another_object(words, seen) else 1

    def is_readable(self, features: Features) -> bool:
        """Whether the encoder's vector says anything. To it, all emoji are one, and Greek is letters."""
        if features.text.isascii() and features.text[:1].isalnum():
            return True
        words = [word for word in features.words if word.isalnum()]
        foreign = [word for word in words if not (word.isascii() or _is_latin(word))]
        if self._encoder is None or (words and 2 * len("".join(foreign)) < len("".join(words))):
            return True
        return bool(words) and self._encoder.reads(" ".join(foreign), _LETTERS_A_PIECE)

    def _is_consent(self, text: str, words: Sequence[str], seen: Json) -> bool:
        polarity = self._polarity
        is_in_its_words = all(it in seen["words"] or it in polarity.small or not it.isalnum() for it in words)
        is_doubting = polarity.is_refusing(text) or "?" in text
        return not is_doubting and (is_in_its_words or polarity.is_approving(text))

    def _is_reversed(self, text: str, words: Sequence[str], seen: Json) -> bool:
        polarity = self._polarity
        said = seen["stems"].intersection(map(stem, words))
        if said and said.isdisjoint(seen["declined"]) and said <= polarity.declined(text):
            return True
        if said and seen["is_a_request"] and said <= polarity.supposed(text):
            return True
        if seen["always_declines"] and not (polarity.is_negated(text) or polarity.is_refusing(text)):
            return not said.isdisjoint(seen["declined"])
        return polarity.reverses(words, seen["words"], seen["usual_words"])

    def _nearness_of_subject(self, words: Sequence[str], seen: Json) -> float:
        """1 unless only small words match: "how old are you" shares no more with "where are you"."""
        polarity = self._polarity
        content = [word for word in words if word.isalpha() and word not in polarity.small]
        is_mostly_small = 2 * len(content) <= len(words) and len(content) <= 2
        if not is_mostly_small or not seen["stems"].isdisjoint(map(stem, content)):
            return 1
        if not content:
            return float(all(word in seen["words"] for word in words if word in polarity.asking))
        said = self._vector(" ".join(content))
        return max((float(said @ self._vector(word)) for word in seen["subject"]), default=1)

    def _has_another_object(self, words: Sequence[str], seen: Json) -> bool:
        if seen["objects"].keys().isdisjoint(words):
            return False
        for verb, thing in objects_in(words, self._polarity).items():
            usual = seen["objects"].get(verb)
            if not usual or any(stem(it) in seen["stems"] for it in thing.split()):
                continue
            is_named_too = not set(words).isdisjoint(word for it in usual for word in it.split())
            if (
                not is_named_too
                and max(self._vector(thing) @ self._vector(it) for it in usual) < _ANOTHER_THING
            ):
                return True
        return False


def _is_latin(word: str) -> bool:
    return unicodedata.name(word[0], "").startswith("LATIN")
