"""`rejoinder data`: check, split, convert and migrate a project's files."""

import argparse
from collections.abc import Callable

from rejoinder.cli import data_convert, data_migrate, data_split, data_validate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = _group(parser)
    validate = commands("validate", "Find missing and unused names, and stories or rules that contradict.")
    data_validate.add_arguments(validate)
    split = _group(commands("split", "Split data into a training set and a test set."))
    data_split.add_arguments(split("nlu", "Split NLU examples, keeping each intent on both sides."), "nlu")
    data_split.add_arguments(split("stories", "Split the stories of each file."), "stories")
    convert = _group(commands("convert", "Write data in another format."))
    data_convert.add_arguments(convert("nlu", "Write NLU data as YAML or JSON."))
    data_migrate.add_arguments(
        commands("migrate", "Write a Rasa 2 domain or a Rasa 1 project in today's format.")
    )


def run(args: argparse.Namespace) -> int:
    return int(args.verb(args))


def _group(parser: argparse.ArgumentParser) -> Callable[[str, str], argparse.ArgumentParser]:
    """Give a parser subcommands. Without one it shows its help."""

    def show_help(args: argparse.Namespace) -> int:
        parser.print_help()
        return 0

    parser.set_defaults(verb=show_help)
    subparsers = parser.add_subparsers()
    return lambda name, summary: subparsers.add_parser(name, help=summary, description=summary)
