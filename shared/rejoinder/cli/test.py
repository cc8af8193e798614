"""`rejoinder test`: the test stories, then the NLU data."""

import argparse
from pathlib import Path

from rejoinder.cli import test_core, test_nlu
from rejoinder.cli.flags import add_model, add_result_arguments, model_name


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    add_result_arguments(parser)
    test_core.add_story_arguments(parser)
    test_nlu.add_nlu_arguments(parser)


def run(args: argparse.Namespace) -> int:
    args.e2e, args.stories = True, args.stories or Path()
    status = test_core.test_one(args, Path(model_name(args)))
    return max(status, test_nlu.run(args, needs_examples=args.nlu is not None))
