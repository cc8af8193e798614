"""`rejoinder test core`."""

import argparse
import json
import logging
from collections import defaultdict
from pathlib import Path

from rejoinder.cli.flags import MODELS, accept_unused, add_result_arguments, at_least, given_or_default
from rejoinder.errors import ModelError
from rejoinder.evaluation.stories import StoryEvaluation, evaluate_stories
from rejoinder.evaluation.story_results import write_story_results
from rejoinder.model.archive import SUFFIX
from rejoinder.model.model import Model, load_model
from rejoinder.project.stories import StoryData
from rejoinder.project.story_reader import read_stories
from rejoinder.settings import Settings

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-m", "--model", nargs="+", type=Path, default=[MODELS], help="several are compared")
    add_result_arguments(parser)
    add_story_arguments(parser)


def add_story_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-s", "--stories", type=Path, help="a file or folder of stories")
    parser.add_argument("--max-stories", type=at_least(1), help="test at most this many")
    parser.add_argument(
        "--e2e",
        "--end-to-end",
        action="store_true",
        help="use only test_*.yml, and check their texts' NLU too",
    )
    parser.add_argument(
        "--fail-on-prediction-errors", action="store_true", help="exit with 1 if a story fails"
    )
    parser.add_argument(
        "--evaluate-model-directory", action="store_true", help="compare the models that `train core` made"
    )
    for flag in ("--endpoints", "--url"):
        accept_unused(parser, flag, takes_value=True)


def run(args: argparse.Namespace) -> int:
    if args.evaluate_model_directory:
        if not (archives := sorted(args.model[0].rglob(f"*{SUFFIX}"))):
            raise ModelError(
                f"There are no models to compare in '{args.model[0]}'. Name their folder with -m."
            )
        return _compare(args, archives)
    return test_one(args, args.model[0]) if len(args.model) == 1 else _compare(args, args.model)


def test_one(args: argparse.Namespace, archive: Path) -> int:
    model, stories = load_model(archive), _stories(args)
    if model.policies is None or not (stories.stories or stories.rules):
        cause = "`rejoinder test e2e` tests flows" if model.flows else "it is an NLU model"
        logger.warning("No stories were tested: %s.", "none were found" if model.policies else cause)
        return 0
    result = _evaluate(args, model, stories)
    write_story_results(
        result,
        args.out,
        successes=args.successes,
        errors=not args.no_errors,
        warnings=not args.no_warnings,
        plot=not args.no_plot,
    )
    body = result.as_json()
    whole = body["report"]["conversation_accuracy"]
    print(f"Stories: {whole['correct']} of {whole['total']} right. Actions: F1 {body['f1']:.3f}.")
    if args.stories is None and not args.e2e:
        print(
            "These are the stories in data/ that the model was trained on, so this says little about new "
            "conversations. To play the test stories in tests/, run `rejoinder test`."
        )
    if result.failed and not args.no_errors:
        print(f"The wrong turns are marked in {args.out / 'failed_test_stories.yml'}.")
    return int(result.failed and args.fail_on_prediction_errors)


def _compare(args: argparse.Namespace, archives: list[Path]) -> int:
    """Writes, for each model's name, how many stories it got right in each run."""
    stories, right = _stories(args), defaultdict(list)
    for archive in archives:
        whole = _evaluate(args, load_model(archive), stories).as_json()["report"]["conversation_accuracy"]
        right[archive.name.removesuffix(SUFFIX)].append(whole["correct"])
        print(f"{archive}: {whole['correct']} of {whole['total']} stories right.")
    args.out.mkdir(parents=True, exist_ok=True)
    (args.out / "results.json").write_text(json.dumps(right, indent=2))
    return 0


def _evaluate(args: argparse.Namespace, model: Model, stories: StoryData) -> StoryEvaluation:
    limit = Settings.load().max_predictions
    return evaluate_stories(model, stories, e2e=args.e2e, max_stories=args.max_stories, max_predictions=limit)


def _stories(args: argparse.Namespace) -> StoryData:
    path = given_or_default(args.stories, "data")
    return read_stories([path] if path else [], tests=args.e2e)
