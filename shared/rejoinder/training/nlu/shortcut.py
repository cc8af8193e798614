"""Fits the classifier that reads wording alone, and finds the messages that may be left to it."""

from collections.abc import Sequence
from dataclasses import replace

from rejoinder.jsontext import Json
from rejoinder.nlu.classifier import OWN_ARRAYS, OWN_STATE, Arrays
from rejoinder.nlu.features import NO_VECTORS, Features
from rejoinder.project.nlu_data import Example
from rejoinder.training.nlu.classifier import fit_classifier

# On held-out examples of seven data sets, it then gave the encoder's label in all but 1 of about 900 cases.
_LEAST_CONFIDENCE = 0.9


def fit_shortcut(
    features: Sequence[Features], examples: Sequence[Example], written: int, steps: Sequence[Json]
) -> tuple[Json, Arrays] | None:
    """Only the encoder can find entities, so a message that may have one never takes the shortcut."""
    labels = [example.label for example in examples]
    words: dict[str, set[str]] = {label: set() for label in sorted(set(labels))}
    values: set[str] = set()
    for one, example in zip(features, examples, strict=True):
        words[example.label].update(one.words)
        values.update(
            word
            for word, (start, end) in zip(one.words, one.spans, strict=True)
            if any(it.start < end and start < it.end for it in example.entities)
        )
    with_entities = {example.label for example in examples if example.entities}
    if with_entities.issuperset(words):
        return None
    unencoded = [replace(one, sentence_vectors=NO_VECTORS) for one in features]
    fitted = fit_classifier(unencoded, labels, written)
    state = {name: fitted.state[name] for name in OWN_STATE} | {
        "words": [[] if label in with_entities else sorted(own - values) for label, own in words.items()],
        "passes_numbers": not any(map(str.isdecimal, values)),
        # A message must not fall back for a confidence that the encoder would have raised.
        "least_confidence": max([_LEAST_CONFIDENCE, *_thresholds(steps)]),
    }
    return state, {name: fitted.arrays[name] for name in OWN_ARRAYS}


def _thresholds(steps: Sequence[Json]) -> list[float]:
    fallbacks = [step for step in steps if step["kind"] == "fallback"]
    return [it for step in fallbacks for it in (step["threshold"], *(step.get("thresholds") or {}).values())]
