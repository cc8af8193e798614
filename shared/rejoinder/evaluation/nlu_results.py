"""The reports, lists and pictures that `test nlu` leaves in its results folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rejoinder.evaluation.nlu import NO_ENTITY, entity_outcome, intent_outcome, response_outcome
from rejoinder.evaluation.reports import plot_confusion, plot_histogram, write_report
from rejoinder.jsontext import Json


@dataclass(frozen=True)
class _Part:
    prefix: str
    title: str
    item: Json
    # Target, prediction and confidence of everything that was scored.
    scored: Sequence[tuple[str, str, float | None]]
    successes: Sequence[Json]


def write_nlu_results(result: Json, out: Path, *, successes: bool, errors: bool, plot: bool) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for part in _parts(result):
        write_report(out / f"{part.prefix}_report.json", part.item["report"])
        for wanted, name, entries in [
            (successes, "successes", part.successes),
            (errors, "errors", part.item["errors"]),
        ]:
            path = out / f"{part.prefix}_{name}.json"
            if wanted and entries:
                write_report(path, entries)
            elif wanted:
                # An earlier run's list would pass for this one's.
                path.unlink(missing_ok=True)
        if plot:
            _plot(part, out)


def _parts(result: Json) -> Iterator[_Part]:
    for prefix, title, target, predicted, outcome in [
        ("intent", "Intents", "intent", "predicted", intent_outcome),
        (
            "response_selection",
            "Responses",
            "intent_response_key_target",
            "intent_response_key_prediction",
            response_outcome,
        ),
    ]:
        if item := result[f"{prefix}_evaluation"]:
            scored = [(one[target], one[predicted], one["confidence"]) for one in item["predictions"]]
            right = [outcome(one) for one in item["predictions"] if one[target] == one[predicted]]
            yield _Part(prefix, title, item, scored, right)
    for extractor, item in (result["entity_evaluation"] or {}).items():
        tokens = [token for one in item["predictions"] for token in one["tokens"]]
        scored = [(token["entity"], token["predicted"], token["confidence"]) for token in tokens]
        right = [
            entity_outcome(one)
            for one in item["predictions"]
            if any(token["entity"] == token["predicted"] != NO_ENTITY for token in one["tokens"])
        ]
        yield _Part(extractor, f"Entities of {extractor}", item, scored, right)


def _plot(part: _Part, out: Path) -> None:
    targets, predictions = [one[0] for one in part.scored], [one[1] for one in part.scored]
    plot_confusion(
        targets, predictions, f"{part.title}: confusion", out / f"{part.prefix}_confusion_matrix.png"
    )
    rated = [
        (target == guess, confidence) for target, guess, confidence in part.scored if confidence is not None
    ]
    if rated:
        right = [confidence for is_right, confidence in rated if is_right]
        wrong = [confidence for is_right, confidence in rated if not is_right]
        plot_histogram(right, wrong, f"{part.title}: confidence", out / f"{part.prefix}_histogram.png")
