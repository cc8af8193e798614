"""Scores a model on labelled messages, or a configuration by cross-validation."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from random import Random

from tqdm import tqdm

from rejoinder.conversation.names import INTENT_FALLBACK
from rejoinder.conversation.selections import selection_for
from rejoinder.errors import InputError
from rejoinder.evaluation.reports import (
    classification_report,
    summary,
)
from rejoinder.jsontext import Json
from rejoinder.nlu.interpreter import Interpreter
from rejoinder.nlu.tokens import Span, tokens
from rejoinder.project.config import Config
from rejoinder.project.nlu_data import Example, NluData
from rejoinder.training.nlu.fit import train_nlu
from rejoinder.training.nlu.thresholds import check_labels

logger = logging.getLogger(__name__)

NO_ENTITY = "no_entity"

# These find what nobody annotates, so every find would count as a mistake.
_PRETRAINED = ("DucklingEntityExtractor", "DucklingHTTPExtractor", "SpacyEntityExtractor")

Outcome = tuple[Example, Json]


def evaluate_nlu(parse: Callable[[str], Json], data: NluData) -> Json:
    return evaluation(outcomes_of(parse, data.examples))


def cross_validate(data: NluData, config: Config, folds: int) -> Json:
    return evaluation(held_out_outcomes(data, config, folds))


def held_out_outcomes(data: NluData, config: Config, folds: int) -> list[Outcome]:
    """Every example is parsed once, by a model that was trained without its fold."""
    if not 2 <= folds <= len(data.examples):
        raise InputError(
            f"Cross-validation takes from 2 folds to one an example ({len(data.examples)}), not {folds}."
        )
    check_labels(config, data, None)
    shuffled = Random(0).sample(data.examples, len(data.examples))
    # Dealing the sorted examples like cards gives each fold its share of every label.
    dealt = sorted(shuffled, key=lambda example: example.label)
    outcomes = []
    for fold in range(folds):
        logger.info("Fold %d of %d.", fold + 1, folds)
        held_out = {id(example) for example in dealt[fold::folds]}
        rest = [example for example in data.examples if id(example) not in held_out]
        interpreter = trained_interpreter(replace(data, examples=rest), config)
        outcomes += outcomes_of(interpreter.parse, dealt[fold::folds])
    return outcomes


def trained_interpreter(data: NluData, config: Config) -> Interpreter:
    """One that is kept in no archive."""
    with tempfile.TemporaryDirectory(prefix="rejoinder-") as folder:
        train_nlu(data, config, Path(folder))
        return Interpreter.load(Path(folder), data.responses)


def intent_outcome(prediction: Json) -> Json:
    """A prediction as the lists of errors and successes show it."""
    predicted = {"name": prediction["predicted"], "confidence": prediction["confidence"]}
    return {"text": prediction["text"], "intent": prediction["intent"], "intent_prediction": predicted}


def response_outcome(prediction: Json) -> Json:
    predicted = {"name": prediction["intent_response_key_prediction"], "confidence": prediction["confidence"]}
    return {
        "text": prediction["text"],
        "intent_response_key_target": prediction["intent_response_key_target"],
        "intent_response_key_prediction": predicted,
    }


def entity_outcome(prediction: Json) -> Json:
    return {key: prediction[key] for key in ("text", "entities", "predicted_entities")}


def outcomes_of(parse: Callable[[str], Json], examples: Sequence[Example]) -> list[Outcome]:
    progress = tqdm(examples, "Parsing", disable=None, delay=2, leave=False)
    return [(example, parse(example.text)) for example in progress]


def before_the_fallback(parsed: Json) -> tuple[Json, list[Json]]:
    """The classifier's own choice and ranking, whatever the fallback's thresholds made of them."""
    best, ranking = parsed["intent"], list(parsed.get("intent_ranking", ()))
    return (
        (ranking[1], ranking[1:]) if best["name"] == INTENT_FALLBACK and len(ranking) > 1 else (best, ranking)
    )


def evaluation(outcomes: Sequence[Outcome]) -> Json:
    return {
        "intent_evaluation": _intents([outcome for outcome in outcomes if outcome[0].label]),
        "entity_evaluation": _entities(outcomes),
        "response_selection_evaluation": _responses(
            [outcome for outcome in outcomes if outcome[0].is_retrieval]
        ),
    }


def _item(pairs: Sequence[tuple[str, str]], predictions: list[Json], errors: list[Json]) -> Json:
    report = classification_report(
        [pair[0] for pair in pairs], [pair[1] for pair in pairs], exclude=NO_ENTITY
    )
    return {"predictions": predictions, "report": report, **summary(report), "errors": errors}


def _intents(outcomes: Sequence[Outcome]) -> Json | None:
    if not outcomes:
        return None
    predictions = []
    for example, parsed in outcomes:
        best, _ = before_the_fallback(parsed)
        chosen = {"predicted": best["name"] or "", "confidence": best["confidence"]}
        predictions.append({"text": example.text, "intent": example.intent, **chosen})
    # Rasa sends one pair of keys and documents the other.
    errors = [
        {**error, "intent_response_key_target": error["intent"], "intent_response_key_prediction": predicted}
        for error in map(intent_outcome, predictions)
        if (predicted := error["intent_prediction"])["name"] != error["intent"]
    ]
    return _item([(one["intent"], one["predicted"]) for one in predictions], predictions, errors)


def _responses(outcomes: Sequence[Outcome]) -> Json | None:
    if not outcomes:
        return None
    predictions, pairs = [], []
    for example, parsed in outcomes:
        response = selection_for(example.intent, parsed).get("response", {})
        key = response.get("intent_response_key") or ""
        pairs.append((example.label, key))
        predictions.append(
            {
                "text": example.text,
                "intent_response_key_target": example.label,
                "intent_response_key_prediction": key,
                "confidence": response.get("confidence", 0.0),
            }
        )
    errors = [
        response_outcome(one) for one, pair in zip(predictions, pairs, strict=True) if pair[0] != pair[1]
    ]
    return _item(pairs, predictions, errors)


def _entities(outcomes: Sequence[Outcome]) -> Json | None:
    """Token by token, as Rasa scores them, for each extractor that found anything."""
    if not any(example.entities for example, _ in outcomes):
        return None
    found: defaultdict[str, defaultdict[int, list[Json]]] = defaultdict(lambda: defaultdict(list))
    for index, (_, parsed) in enumerate(outcomes):
        for entity in parsed["entities"]:
            if entity.get("extractor") not in (None, *_PRETRAINED) and {"start", "end"} <= entity.keys():
                found[entity["extractor"]][index].append(entity)
    evaluations = {}
    for extractor, by_example in found.items():
        predictions = [_aligned(*outcome, by_example[index]) for index, outcome in enumerate(outcomes)]
        pairs = [(token["entity"], token["predicted"]) for one in predictions for token in one["tokens"]]
        errors = [
            entity_outcome(one)
            for one in predictions
            if any(token["entity"] != token["predicted"] for token in one["tokens"])
        ]
        evaluations[extractor] = _item(pairs, predictions, errors)
    return evaluations


def _aligned(example: Example, parsed: Json, predicted: list[Json]) -> Json:
    expected = [
        {key: value for key, value in asdict(marked).items() if value is not None}
        for marked in example.entities
    ]
    spans = parsed.get("text_tokens") or tokens(example.text)
    return {
        "text": example.text,
        "entities": expected,
        "predicted_entities": predicted,
        "tokens": [
            {"entity": _label(target), "predicted": _label(guess), "confidence": _confidence(guess)}
            for target, guess in zip(_covering(spans, expected), _covering(spans, predicted), strict=True)
        ],
    }


def _covering(spans: Sequence[Span], entities: Sequence[Json]) -> Iterator[Json]:
    """For each token, the entity that covers most of it, or {}."""
    for start, end in spans:
        overlaps = [min(end, entity["end"]) - max(start, entity["start"]) for entity in entities]
        yield entities[overlaps.index(max(overlaps))] if max(overlaps, default=0) > 0 else {}


def _label(entity: Json) -> str:
    return ".".join(str(entity[key]) for key in ("entity", "group", "role") if entity.get(key)) or NO_ENTITY


def _confidence(entity: Json) -> float | None:
    return min((value for key, value in entity.items() if key.startswith("confidence_")), default=None)
