"""Reading a message without the encoder, when its wording alone leaves no doubt.

The encoder's weights are read from memory for every message, however short, and that is most of a parse. What
it adds is a knowledge of words that the examples lack, so a message that has none of those seldom needs it.
"""

from string import punctuation

from rejoinder.encoder import Floats
from rejoinder.jsontext import Json
from rejoinder.nlu.classifier import Arrays, Classifier
from rejoinder.nlu.features import Features

SHORTCUT_FILE = "shortcut.npz"
_MOST_WORDS = 24


class Shortcut:
    """`words` has, for each label, those that a message may be made of to be given that label here."""

    def __init__(self, state: Json, arrays: Arrays, classifier: Classifier) -> None:
        self._classifier = classifier.reweighed(state, arrays)
        self._least_confidence: float = state["least_confidence"]
        # Sets of labels, as the bits of a number.
        self._labels_with: dict[str, int] = {}
        for label, words in enumerate(state["words"]):
            for word in words:
                self._labels_with[word] = self._labels_with.get(word, 0) | 1 << label
        self._passes_numbers: bool = state["passes_numbers"]

    def classify(self, features: Features, taught: int | None) -> tuple[Floats, float] | None:
        """As the classifier does, or None if the encoder is needed. `taught` is a label that is known."""
        if not (candidates := self._candidates(features)):
            return None
        probabilities, in_scope = self._classifier.classify(features)
        best = int(probabilities.argmax())
        is_sure = best == taught or (
            taught is None and probabilities[best] * in_scope >= self._least_confidence
        )
        return (probabilities, in_scope) if is_sure and candidates >> best & 1 else None

    def _candidates(self, features: Features) -> int:
        """The labels whose examples have every one of its words."""
        words = [
            word
            for word in features.words
            if word not in punctuation and not (self._passes_numbers and word.isdecimal())
        ]
        if not words or features.matches or len(features.words) > _MOST_WORDS:
            return 0
        labels = -1
        for word in words:
            labels &= self._labels_with.get(word, 0)
        return labels
