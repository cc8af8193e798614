"""Precision, recall and F1 by label, as Rasa's report files and as pictures."""

import json
import logging
import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, ParamSpec

from rejoinder.errors import MissingExtraError
from rejoinder.jsontext import Json

if TYPE_CHECKING:
    from matplotlib.axes import Axes

logger = logging.getLogger(__name__)

_P = ParamSpec("_P")
_MEASURES = ("precision", "recall", "f1-score")

# More rows than this cannot be read, so the labels with the fewest mistakes are left out.
MAX_LABELS = 100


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


def _if_installed(plot: Callable[_P, None]) -> Callable[_P, None]:
    """A test's verdict and its reports do not depend on the pictures."""

    @wraps(plot)
    def plot_or_skip(*args: _P.args, **kwargs: _P.kwargs) -> None:
        if _can_draw():
            plot(*args, **kwargs)

    return plot_or_skip


@cache
def _can_draw() -> bool:
    if not (found := find_spec("matplotlib")):
        logger.warning("The reports come without pictures. %s", MissingExtraError("Drawing them", "plots"))
    return found is not None


@_if_installed
def plot_confusion(targets: Sequence[str], predictions: Sequence[str], title: str, path: Path) -> None:
    pairs = Counter(zip(targets, predictions, strict=True))
    mistakes = Counter(dict.fromkeys(sorted({*targets, *predictions}), 0))
    for (target, prediction), count in pairs.items():
        if target != prediction:
            mistakes.update({target: count, prediction: count})
    labels = sorted(label for label, _ in mistakes.most_common(MAX_LABELS))
    if not labels:
        return
    if len(labels) < len(mistakes):
        title += f" (the {len(labels)} most confused of {len(mistakes)})"
    counts = [[pairs[target, prediction] for prediction in labels] for target in labels]
    shares = [[count / (sum(row) or 1) for count in row] for row in counts]
    side = 3 + 0.22 * len(labels)
    with _axes(title, path, (side, side)) as axes:
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        names = [label[:50] or "(none)" for label in labels]
        axes.set_xticks(range(len(labels)), names, rotation=90, fontsize=8)
        axes.set_yticks(range(len(labels)), names, fontsize=8)
        axes.set(xlabel="Predicted", ylabel="True")
        for y, row in enumerate(counts):
            for x, count in enumerate(row):
                if count:
                    colour = "white" if shares[y][x] > 0.5 else "black" if x == y else "firebrick"
                    axes.text(x, y, str(count), ha="center", va="center", fontsize=7, color=colour)


@_if_installed
def plot_histogram(right: Sequence[float], wrong: Sequence[float], title: str, path: Path) -> None:
    """The confidences of right and of wrong predictions, side by side."""
    with _axes(title, path, (8, 4.5)) as axes:
        names = [f"Right ({len(right)})", f"Wrong ({len(wrong)})"]
        axes.hist([right, wrong], bins=20, range=(0, 1), color=["steelblue", "firebrick"], label=names)
        axes.set(xlabel="Confidence", ylabel="Predictions", xlim=(0, 1))
        axes.legend(loc="upper left")


@_if_installed
def plot_answered_against_wrong(
    curve: Mapping[float, tuple[int, int, int]], marks: Mapping[str, tuple[int, int, int]], path: Path
) -> None:
    """Each point is a count of the messages that were answered, of the wrong answers, and of all."""

    def place(answered: int, wrong: int, total: int) -> tuple[float, float]:
        return 100 * answered / total, 100 * wrong / (answered or 1)

    places = {threshold: place(*counts) for threshold, counts in curve.items()}
    with _axes("Answered against wrong", path, (8, 4.5)) as axes:
        line = list(zip(*places.values(), strict=True))
        axes.plot(*line, ".-", color="steelblue", label="One threshold for all intents")
        labelled = math.inf
        for threshold, (x, y) in places.items():
            if labelled - x > 0.06 * (max(line[0]) - min(line[0])):
                axes.annotate(f"{threshold:g}", (x, y), (-14, 7), textcoords="offset points", fontsize=8)
                labelled = x
        for (name, counts), style in zip(marks.items(), ("ks", "r*"), strict=False):
            axes.plot(*place(*counts), style, markersize=11, fillstyle="none", label=name)
        axes.set(xlabel="Messages answered (%)", ylabel="Answers that are wrong (%)")
        axes.margins(0.08)
        axes.legend(loc="upper left")


@_if_installed
def plot_counts(counts: Counter[str], title: str, path: Path) -> None:
    ranked = counts.most_common(MAX_LABELS)[::-1]
    with _axes(title, path, (8, 1.5 + 0.3 * len(ranked))) as axes:
        bars = axes.barh([label for label, _ in ranked], [count for _, count in ranked], color="steelblue")
        axes.bar_label(bars, padding=3)
        axes.set_xticks([])


@contextmanager
def _axes(title: str, path: Path, inches: tuple[float, float]) -> Iterator["Axes"]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Labels are the user's text: a dollar sign is no formula, and a missing glyph is no fault of theirs.
    with rc_context({"text.parse_math": False}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=inches)
        yield figure.add_subplot(title=title)
        figure.savefig(path, dpi=100, bbox_inches="tight")
