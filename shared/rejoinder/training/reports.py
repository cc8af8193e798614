"""Precision, recall and F1 by label, in the shape of Rasa's report files."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from rejoinder.jsontext import Json

_MEASURES = ("precision", "recall", "f1-score")


def classification_report(
    targets: Sequence[str], predictions: Sequence[str], exclude: str | None = None
) -> Json:
    """A row for each target label but `exclude`, then `accuracy` and three averages; {} without a row."""
    outcomes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for target, prediction in zip(targets, predictions, strict=True):
        outcomes[target][prediction] += 1
    predicted = Counter(predictions)
    rows = {
        label: {
            **_scores(counts[label], predicted[label], counts.total()),
            "confused_with": {
                other: count for other, count in counts.most_common(3) if other not in (label, exclude)
            },
        }
        for label, counts in sorted(outcomes.items())
        if label != exclude
    }
    if not rows:
        return {}
    support = sum(row["support"] for row in rows.values())
    right = sum(outcomes[label][label] for label in rows)
    macro = {key: sum(row[key] for row in rows.values()) / len(rows) for key in _MEASURES}
    weighted = {key: sum(row[key] * row["support"] for row in rows.values()) / support for key in _MEASURES}
    return {
        **rows,
        "accuracy": sum(counts[label] for label, counts in outcomes.items()) / len(targets),
        "macro avg": {**macro, "support": support},
        "weighted avg": {**weighted, "support": support},
        "micro avg": _scores(right, sum(predicted[label] for label in rows), support),
    }


def summary(report: Json) -> Json:
    """The three figures that stand beside a report."""
    weighted = report.get("weighted avg", {})
    return {
        "precision": weighted.get("precision", 0.0),
        "f1_score": weighted.get("f1-score", 0.0),
        "accuracy": report.get("accuracy", 0.0),
    }


def write_report(path: Path, content: object) -> None:
    path.write_text(json.dumps(content, indent=2, ensure_ascii=False), "utf-8", "backslashreplace")


def _scores(right: int, predicted: int, support: int) -> Json:
    return {
        "precision": right / predicted if predicted else 0.0,
        "recall": right / support,
        "f1-score": 2 * right / (predicted + support),
        "support": support,
    }
