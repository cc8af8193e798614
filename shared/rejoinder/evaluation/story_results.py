"""The report, stories and picture that `test core` leaves in its results folder."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from rejoinder.evaluation.reports import plot_confusion, write_report
from rejoinder.evaluation.stories import Line, PlayedStory, StoryEvaluation
from rejoinder.project.story_writer import step_as_json, stories_to_yaml
from rejoinder.project.yaml_io import dump_yaml


def write_story_results(
    result: StoryEvaluation, out: Path, *, successes: bool, errors: bool, warnings: bool, plot: bool
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    write_report(out / "story_report.json", result.report)
    failed = [story for story in result.stories if story.failed]
    passed = [story for story in result.stories if not story.failed]
    for wanted, name, stories, if_none in (
        (errors, "failed_test_stories.yml", failed, "No test story failed."),
        (successes, "successful_test_stories.yml", passed, "No test story passed."),
        (warnings, "stories_with_warnings.yml", result.with_warnings, "No test story has a warning."),
    ):
        if wanted:
            (out / name).write_text(_as_yaml(stories) if stories else f"# {if_none}\n", "utf-8")
    if plot and (actions := result.actions):
        expected, predicted = ([action[key] for action in actions] for key in ("action", "predicted"))
        plot_confusion(expected, predicted, "Action confusion matrix", out / "story_confusion_matrix.png")


def _as_yaml(stories: Sequence[PlayedStory]) -> str:
    """Written a step at a time, since the emitter knows no comments."""
    parts = [stories_to_yaml([], test=True), "stories:\n"]
    for story in stories:
        parts += [dump_yaml([{"story": story.name}]), "  steps:\n"]
        parts += [textwrap.indent(_step(line), "  ") for line in story.lines]
    return "".join(parts)


def _step(line: Line) -> str:
    written = dump_yaml([step_as_json(line.step, test=bool(getattr(line.step, "text", None)))])
    if not line.remark:
        return written
    comment = "# " + " ".join(line.remark.split())
    first, _, rest = written.partition("\n")
    # A comment may follow a whole value or the `|` that opens one, but may not stand inside a value.
    fits = not rest.strip() or first.startswith("- intent:") or first.endswith(("|", "|-"))
    return f"{first}  {comment}\n{rest}" if fits else f"{comment}\n{written}"
