"""The steps that share the encoder and the classifier: intents, entities and response selection."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rejoinder.encoder import Encoder, Floats
from rejoinder.jsontext import Json
from rejoinder.nlu.classifier import Arrays, Classifier
from rejoinder.nlu.doubts import Doubts
from rejoinder.nlu.features import Features, Featurizer
from rejoinder.nlu.message import Parsing, Reading, Step
from rejoinder.nlu.patterns import Patterns
from rejoinder.nlu.shortcut import SHORTCUT_FILE, Shortcut
from rejoinder.nlu.tagger import Tagger
from rejoinder.nlu.tokens import wording

CLASSIFIER_FILE = "classifier.npz"
TAGGER_FILE = "tagger.npz"
NEAREST_EXAMPLES = 5
_SURE = 0.75


def load_featurizer(folder: Path, state: Json) -> Featurizer:
    return Featurizer(
        Encoder(folder) if state["encoder"] in ("hub", "folder") else None,
        state["patterns"] and Patterns(state["patterns"]),
        state.get("own_words"),
    )


class Learned:
    def __init__(self, folder: Path, state: Json, responses: Mapping[str, Sequence[Json]]) -> None:
        self._featurize = load_featurizer(folder, state)
        self.encoder = self._featurize.encoder
        # Flows and documents need the encoder as it was pretrained.
        self.is_adapted: bool = state.get("is_adapted", False)
        self._classifier = Classifier(state["classifier"], _read(folder / CLASSIFIER_FILE))
        self._tagger = Tagger(state["tagger"], _read(folder / TAGGER_FILE)) if state["tagger"] else None
        self._examples = state["examples"]
        self._responses = responses
        self._labels = self._classifier.labels
        # A model of the first release has none of the following, and answers as it did then.
        self._doubts = state.get("doubts") and Doubts(state["doubts"], self.encoder)
        self._taught: dict[str, int] = state.get("taught", {})
        self._usual_values: dict[str, str] = state.get("usual_values", {})
        self._shortcut: Shortcut | None = None
        if state.get("shortcut"):
            self._shortcut = Shortcut(state["shortcut"], _read(folder / SHORTCUT_FILE), self._classifier)
        self._intent_of = [label.partition("/")[0] for label in self._labels]

    def intents(self, state: Json) -> Step:
        unique, positions = np.unique(self._intent_of, return_inverse=True)
        names = unique.tolist()

        def step(message: Parsing) -> None:
            reading = self._read(message)
            confidences = np.bincount(positions, reading.probabilities) * reading.in_scope
            ranking = [
                {"name": names[index], "confidence": confidence}
                for index, confidence in _ranked(confidences, state["ranking_length"])
                if names[index] and reading.features.words
            ]
            message.parsed["intent"] = dict(ranking[0]) if ranking else {"name": None, "confidence": 0.0}
            message.parsed["intent_ranking"] = ranking

        return step

    def entities(self, state: Json) -> Step:
        def step(message: Parsing) -> None:
            found = self._read(message).entities
            message.parsed["entities"] += [{**entity, "extractor": state["name"]} for entity in found]

        return step

    def responses(self, state: Json) -> Step:
        keys: dict[str, list[int]] = {}
        for index, label in enumerate(self._labels):
            if "/" in label:
                keys.setdefault(self._intent_of[index], []).append(index)
        every_key = [index for indexes in keys.values() for index in indexes]
        own = state["retrieval_intent"]

        def step(message: Parsing) -> None:
            # A selector for all retrieval intents answers within the one that was predicted.
            candidates = keys.get(own, []) if own else keys.get(message.parsed["intent"]["name"], every_key)
            ranking = self._key_ranking(message, candidates, state) if candidates else []
            selected = message.parsed.setdefault("response_selector", {"all_retrieval_intents": list(keys)})
            selected[own or "default"] = {"response": self._response(ranking), "ranking": ranking}

        return step

    def nearest(self, text: str) -> list[Json]:
        features = self._featurize(text, is_message=True)
        similarities = self._classifier.similarities(features)[0][: len(self._examples)]
        return [
            {**self._examples[index], "similarity": similarity}
            for index, similarity in _ranked(similarities, NEAREST_EXAMPLES)
        ]

    def _read(self, message: Parsing) -> Reading:
        if message.reading is None or message.reading.features.text != message.text:
            message.reading = self._reading(message.text)
        return message.reading

    def _reading(self, text: str) -> Reading:
        features, doubts = self._featurize.unencoded(text, is_message=True), self._doubts
        label = self._taught.get(wording(text))
        if label is None and features.meant != text:
            label = self._taught.get(wording(features.meant))
        if reading := self._by_shortcut(features, label):
            return reading
        features = self._featurize.encoded(features, is_message=True)
        is_readable = not doubts or doubts.is_readable(features)
        probabilities, in_scope = self._classifier.classify(features, is_readable=is_readable)
        if label is not None:
            probabilities, in_scope = _certain(probabilities, label), 1.0
        entities = self._tagger.entities(features, probabilities) if self._tagger else []
        if label is not None or not doubts:
            return Reading(features, probabilities, in_scope, entities)
        if (
            entities
            and probabilities.max() * in_scope < _SURE
            and not self._is_plain_words(features, entities)
        ):
            probabilities, in_scope = self._with_usual_values(text, entities, probabilities, in_scope)
        values = [(entity["start"], entity["end"]) for entity in entities]
        in_scope *= doubts.remaining(features, int(probabilities.argmax()), values)
        return Reading(features, probabilities, in_scope, entities)

    def _by_shortcut(self, features: Features, taught: int | None) -> Reading | None:
        if not (found := self._shortcut and self._shortcut.classify(features, taught)):
            return None
        probabilities, in_scope = found
        if taught is not None:
            return Reading(features, _certain(probabilities, taught), 1.0, [])
        is_doubted = self._doubts and self._doubts.remaining(features, int(probabilities.argmax())) < 1
        return None if is_doubted else Reading(features, probabilities, in_scope, [])

    def _is_plain_words(self, features: Features, entities: Sequence[Json]) -> bool:
        """With nothing around it and no list to vouch for it, "banana bread" is no sure name."""
        is_bare = entities[0]["value"] == features.text.strip(" .!") and features.text.islower()
        is_known = self.encoder is not None and all(map(self.encoder.rank, features.words))
        return is_bare and is_known and not features.matches

    def _with_usual_values(
        self, text: str, entities: Sequence[Json], probabilities: Floats, in_scope: float
    ) -> tuple[Floats, float]:
        """That no example has the name Oluwaseun says nothing against "I'm Oluwaseun" giving a name."""
        plain = text
        for entity in reversed(entities):
            plain = plain[: entity["start"]] + self._usual_values[entity["entity"]] + plain[entity["end"] :]
        others, familiar = self._classifier.classify(self._featurize(plain))
        familiar *= min(entity["confidence_entity"] for entity in entities)
        is_surer = (
            others.argmax() == probabilities.argmax()
            and others.max() * familiar > probabilities.max() * in_scope
        )
        return (others, familiar) if is_surer else (probabilities, in_scope)

    def _key_ranking(self, message: Parsing, candidates: Sequence[int], state: Json) -> list[Json]:
        reading = self._read(message)
        shares = reading.probabilities[candidates]
        return [
            {"confidence": confidence, "intent_response_key": self._labels[candidates[index]]}
            for index, confidence in _ranked(
                shares / shares.sum() * reading.in_scope, state["ranking_length"]
            )
        ]

    def _response(self, ranking: Sequence[Json]) -> Json:
        best = ranking[0] if ranking else {"confidence": 0.0, "intent_response_key": None}
        key = best["intent_response_key"]
        variations = key and deepcopy(list(self._responses.get(f"utter_{key}") or [{"text": key}]))
        return {"responses": variations, **best, "utter_action": f"utter_{key}"}


def _certain(probabilities: Floats, label: int) -> Floats:
    """The others keep their order, for a two-stage fallback's second guess."""
    certain = probabilities * np.float32(0.01)
    certain[label] += 0.99
    return certain


def _ranked(scores: NDArray[Any], length: int) -> list[tuple[int, float]]:
    values = scores.tolist()
    order = sorted(range(len(values)), key=values.__getitem__, reverse=True)
    return [(index, min(values[index], 1.0)) for index in order[: length or None]]


def _read(path: Path) -> Arrays:
    with np.load(path) as arrays:
        return dict(arrays)
