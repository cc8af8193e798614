"""Finds the command, imports only its module, and shows the user's faults without a traceback."""

import argparse
import gc
import logging
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec

from rejoinder.cli.flags import accept_unused
from rejoinder.errors import RejoinderError
from rejoinder.version import RASA_VERSION, __version__

COMMANDS = {
    "init": "Create a project with an example assistant, or add AWS files to yours.",
    "train": "Train a model from NLU data, stories and rules.",
    "train nlu": "Train only the NLU part.",
    "train core": "Train only the dialogue part.",
    "run": "Serve the model.",
    "run actions": "Serve the project's custom actions.",
    "shell": "Talk to the assistant in the terminal.",
    "shell nlu": "See how messages are understood.",
    "test": "Evaluate the model on test stories and NLU data.",
    "test core": "Evaluate it on stories.",
    "test nlu": "Evaluate it on NLU data, or cross-validate.",
    "test e2e": "Play whole conversations, with real actions, and check each turn.",
    "data": "Validate, split, convert or migrate training data.",
    "visualize": "Draw the stories as a graph.",
    "local": "Serve the model through the Lambda functions, on emulated AWS.",
    "models": "Push, list, promote and roll back the models of a stack.",
    "secrets": "Upload a project's secrets for a stack.",
    "package": "Assemble a function's files; `sam build` calls this.",
    "channels": "Print each channel's webhook URL, and register it.",
    "conversations": "List and show conversations, and the messages that were not understood.",
    "insights": "See how the assistant is doing, or compare two models.",
    "insights find": "Find conversations by their words, intents, flows, slots and outcomes.",
    "insights review": "List the messages that were probably misunderstood, with similar ones together.",
    "insights dismiss": "Take messages off that list.",
    "insights export": "Write the messages and tasks as partitioned Parquet.",
    "replay": "Show which stored turns another model would answer differently.",
    "store": "Back up, restore, copy, prune, export or erase stored conversations.",
    "person": "Find, export or erase what is stored about one person.",
    "export": "Publish stored events to the event broker again.",
    "jobs": "See, retry or discard queued reminders and messages.",
    "doctor": "Check a running server or stack, and say what to fix.",
}
_NOT_NEEDED = {
    "telemetry": "rejoinder has no telemetry, so there is nothing to switch off.",
}
_ELSEWHERE = {
    "interactive": "Use `rejoinder run --inspect` instead. Its review list turns mistakes into examples.",
    "x": "There is no Rasa X here. `rejoinder run --inspect` and `rejoinder insights` come closest.",
    "evaluate": "Markers are not supported. `rejoinder insights` reports on the stored conversations.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    # Imports make many objects and little garbage. At the default of 700, looking for it slows a launch.
    gc.set_threshold(10_000)
    words = list(sys.argv[1:] if arguments is None else arguments)
    first = words[0] if words else ""
    if note := _NOT_NEEDED.get(first) or _ELSEWHERE.get(first):
        print(note, file=sys.stderr)
        return int(first in _ELSEWHERE)
    command = next((name for name in (" ".join(words[:2]), first) if name in COMMANDS), None)
    if command is None:
        return _overview(words)
    _start_logging()
    if command == "run":
        # Until the server is up.
        gc.disable()
    try:
        return _run(command, words[len(command.split()) :])
    except RejoinderError as error:
        logging.getLogger(__name__).debug("The error arose here:", exc_info=True)
        print(f"Error: {error}", file=sys.stderr)
    except BrokenPipeError:
        return 0
    except OSError as error:
        print(f"Error: {error.filename or 'The system'}: {error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    finally:
        gc.enable()
    return 1


def _run(command: str, words: list[str]) -> int:
    name, part = command.replace(" ", "_"), ""
    if find_spec(f"rejoinder.cli.{name}") is None:
        name, part = command.split()[0], f"_{command.split()[1]}"
    module = import_module(f"rejoinder.cli.{name}")
    parser = argparse.ArgumentParser(f"rejoinder {command}", description=COMMANDS[command])
    getattr(module, f"add{part}_arguments")(parser)
    _add_logging_flags(parser)
    parser.set_defaults(loglevel=logging.INFO)
    args = parser.parse_args(words)
    # Only our own logger: at that level, the AWS and HTTP libraries log secrets.
    logging.getLogger("rejoinder").setLevel(args.loglevel)
    # A command that only groups others has no `run`, and each of those sets `verb`.
    return int((getattr(module, f"run{part}", None) or args.verb)(args) or 0)


def _add_logging_flags(parser: argparse.ArgumentParser) -> None:
    """To the parser and all below it, so that they may come anywhere on the line."""
    levels = (
        (("-v", "--verbose"), logging.INFO, "show progress (the default)"),
        (("-vv", "--debug"), logging.DEBUG, "show details, messages' text among them"),
        (("--quiet",), logging.WARNING, "show only warnings and errors"),
    )
    for flags, level, meaning in levels:
        parser.add_argument(
            *flags,
            dest="loglevel",
            action="store_const",
            const=level,
            default=argparse.SUPPRESS,
            help=meaning,
        )
    accept_unused(parser, "--logging-config-file", takes_value=True)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for below in set(action.choices.values()):
                _add_logging_flags(below)


def _overview(words: list[str]) -> int:
    listing = "\n".join(f"  {name:<18}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        "rejoinder",
        usage="rejoinder COMMAND [flags]",
        description="A serverless, drop-in replacement for Rasa Open Source.",
        epilog=f"commands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--version", action="version", version=f"rejoinder {__version__} (as Rasa {RASA_VERSION})"
    )
    if words and not words[0].startswith("-"):
        parser.error(f"there is no command '{words[0]}'. `rejoinder --help` lists them.")
    parser.parse_args(words)
    parser.print_help()
    return 1


class _Plain(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return (
            record.message
            if record.levelno == logging.INFO
            else f"{record.levelname.title()}: {record.message}"
        )


def _start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Plain())
    logging.basicConfig(handlers=[handler], level=logging.WARNING)
    logging.getLogger("rejoinder").setLevel(logging.INFO)
