"""Which steps of each flow the tests reached, and which commands they caused."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rejoinder.conversation.commands import commands_of
from rejoinder.conversation.events import DialogueStackUpdated, UserUttered
from rejoinder.evaluation.e2e.report import table
from rejoinder.evaluation.e2e.results import Result
from rejoinder.evaluation.reports import plot_counts
from rejoinder.project.e2e.writer import write_cases
from rejoinder.project.files import write_text
from rejoinder.project.flows import Flow

_HEADS = ("Flow Name", "Coverage", "Num Steps", "Missing Steps", "Line Numbers")


def report_coverage(results: Sequence[Result], flows: Iterable[Flow], folder: Path) -> str:
    """Writes the files for the cases that passed and for those that failed, and gives their tables."""
    # The default patterns are not the project's to test. One that it has replaced is.
    own = sorted(
        (flow for flow in flows if not flow.is_default), key=lambda flow: (flow.source.file, flow.id)
    )
    parts = []
    for outcome in ("passed", "failed"):
        group = [result for result in results if result.outcome == outcome]
        rows, sheet = _rows(group, own), io.StringIO()
        csv.writer(sheet, lineterminator="\n").writerows([_HEADS, *rows])
        write_text(folder / f"coverage_report_for_{outcome}_tests.csv", sheet.getvalue())
        title = f"Commands in the tests that {outcome}"
        plot_counts(_commands(group), title, folder / f"commands_histogram_for_{outcome}_tests.png")
        write_cases([result.case for result in group], folder / f"{outcome}.yml")
        if group:
            parts.append("\n".join([f"Steps reached by the tests that {outcome}:", *table(_HEADS, rows)]))
    return "\n\n".join([*parts, f"The coverage report is in {folder}."])


def _rows(results: Sequence[Result], flows: Sequence[Flow]) -> list[list[object]]:
    updates = (
        event for result in results for event in result.events if isinstance(event, DialogueStackUpdated)
    )
    entered = {tuple(pair) for event in updates for pair in event.metadata.get("steps") or ()}
    rows, all_missing = [], 0
    for flow in flows:
        missing = [step for step in flow.steps.values() if (flow.id, step.id) not in entered]
        lines = ", ".join(f"{step.source.line}-{max(step.last_line, step.source.line)}" for step in missing)
        rows.append(
            [f"{flow.source.file}::{flow.id}", *_figures(len(flow.steps), len(missing)), f"[{lines}]"]
        )
        all_missing += len(missing)
    return [*rows, ["Total", *_figures(sum(len(flow.steps) for flow in flows), all_missing), ""]]


def _figures(steps: int, missing: int) -> list[object]:
    return [f"{(steps - missing) / (steps or 1):.2%}", steps, missing]


def _commands(results: Sequence[Result]) -> Counter[str]:
    messages = (event for result in results for event in result.events if isinstance(event, UserUttered))
    return Counter(it["command"] for message in messages for it in commands_of(message))
