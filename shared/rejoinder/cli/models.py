"""`rejoinder models`: which model answers on a stack."""

import argparse
import contextlib
import tempfile
from dataclasses import replace
from pathlib import Path

from rejoinder.aws.archives import PREFIX, Archives
from rejoinder.aws.configuration import room_models
from rejoinder.aws.llm_keys import check_stack_has_keys
from rejoinder.aws.pointer import FRESH_SECONDS, Pointer, PointerStore
from rejoinder.aws.template import UPGRADE_STEP, current_project
from rejoinder.cli.flags import add_no_llm
from rejoinder.cli.stack_flags import add_stack_arguments, find_stack
from rejoinder.errors import InputError, ModelError
from rejoinder.model.archive import SUFFIX, newest_archive
from rejoinder.model.model import Model, load_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    added = {}
    for name, verb, summary in (
        ("push", _push, "Upload a model."),
        ("list", _list, "List the stored models, and say which are live."),
        ("promote", _promote, "Make a stored model live, for all conversations or a share of them."),
        ("rollback", _rollback, "End a trial, or go back to the model before."),
    ):
        added[name] = commands.add_parser(name, help=summary, description=summary)
        added[name].set_defaults(verb=verb)
        add_stack_arguments(added[name])
    added["push"].add_argument(
        "model", nargs="?", type=Path, help="default: the newest in the project's models"
    )
    added["push"].add_argument("--promote", action="store_true", help="and make it live")
    added["promote"].add_argument("name", nargs="?", help="default: the one on trial, or else the newest")
    for command in (added["push"], added["promote"]):
        command.add_argument(
            "--share",
            type=_percentage,
            metavar="PERCENT",
            help="of new conversations; each stays on its model",
        )
        command.add_argument(
            "--test-stories",
            nargs="?",
            const=True,
            type=Path,
            metavar="PATH",
            help="refuse the model unless it passes these (default: the project's tests folder)",
        )
        command.add_argument(
            "--test-e2e",
            nargs="?",
            const=True,
            type=Path,
            metavar="PATH",
            help="the same, for end-to-end test cases, which run the project's actions on this machine",
        )
        command.add_argument("--endpoints", type=Path, help="for --test-e2e (default: endpoints.yml)")
        add_no_llm(command)


def run(args: argparse.Namespace) -> int:
    stack = args.found_stack = find_stack(args)
    if not stack.is_upgraded:
        raise InputError(
            f"The stack '{stack.name}' was deployed with an earlier rejoinder, and its functions would not "
            f"follow this one. {UPGRADE_STEP}"
        )
    args.verb(args, Archives(stack.outputs["Bucket"]), PointerStore(stack.outputs["Table"]))
    return 0


def _push(args: argparse.Namespace, archives: Archives, pointers: PointerStore) -> None:
    path = newest_archive(args.model or current_project() / "models")
    _check(load_model(path), args)
    name = archives.push(path)
    print(f"Stored {name}.")
    if args.promote or args.share:
        _report(pointers.update(lambda now: now.promoted(name, args.share or 100)))
    elif path.name in pointers.read().beside or path.name in room_models(current_project()):
        pointers.update(lambda now: replace(now, beside=now.beside | {path.name: name}))
        print("Its assistant in rooms.yml uses it from now on.")
    else:
        print(f"To make it live: rejoinder models promote {name}")


def _list(args: argparse.Namespace, archives: Archives, pointers: PointerStore) -> None:
    pointer, stored = pointers.read(), archives.stored()
    roles = dict.fromkeys(pointer.earlier[:1], "previous") | {
        pointer.live: "live",
        pointer.candidate: f"on trial, {pointer.share:g}%",
    }
    roles |= dict.fromkeys(pointer.beside.values(), "in rooms")
    width = max((len(archive.name) for archive in stored), default=0)
    for archive in stored:
        size, role = archive.size / 1e6, roles.get(archive.name, "")
        print(
            f"{archive.name:{width}}  {archive.stored_at:%Y-%m-%d %H:%M} UTC {size:7.1f} MB  {role}".rstrip()
        )
    if not stored:
        print("No model is stored. Upload one with: rejoinder models push")


def _promote(args: argparse.Namespace, archives: Archives, pointers: PointerStore) -> None:
    pointer = pointers.read()
    own = [archive.name for archive in archives.stored() if archive.name not in pointer.beside.values()]
    if not (name := args.name or pointer.candidate or next(reversed(own), None)):
        raise ModelError("No model is stored. Upload one with: rejoinder models push")
    name = name.removeprefix(PREFIX).removesuffix(SUFFIX) + SUFFIX
    with tempfile.TemporaryDirectory(prefix="rejoinder-") as scratch:
        path = archives.download(PREFIX + name, Path(scratch, Path(name).name))
        _check(load_model(path), args)
    _report(pointers.update(lambda now: now.promoted(name, args.share or 100)))


def _rollback(args: argparse.Namespace, archives: Archives, pointers: PointerStore) -> None:
    _report(pointers.update(Pointer.rolled_back))


def _report(pointer: Pointer) -> None:
    state = f"{pointer.live} is live"
    if pointer.candidate:
        state += f", and {pointer.candidate} takes {pointer.share:g}% of new conversations"
    print(f"{state}. Functions follow within {FRESH_SECONDS:g} seconds.")


def _check(model: Model, args: argparse.Namespace) -> None:
    if not args.test_e2e and (args.endpoints or args.no_llm):
        raise InputError(
            "--endpoints and --no-llm only say how --test-e2e runs. They change nothing on the stack."
        )
    # A push that only stores the model may come before its keys do.
    if (args.verb is _promote or args.promote or args.share) and args.found_stack.outputs.get(
        "NoLlm"
    ) != "true":
        check_stack_has_keys(args.found_stack.name, current_project(), model)
    if args.test_stories:
        _check_stories(model, args.test_stories)
    if args.test_e2e:
        _check_end_to_end(model, args)


def _check_end_to_end(model: Model, args: argparse.Namespace) -> None:
    from rejoinder.cli.test_e2e import find_cases, play
    from rejoinder.evaluation.e2e.report import summary

    project = current_project()
    path = args.test_e2e if isinstance(args.test_e2e, Path) else project / "tests"
    cases, endpoints = find_cases([str(path)]), args.endpoints and args.endpoints.absolute()
    # The actions and the prompts are found from the project's folder, which may not be the template's.
    with contextlib.chdir(project):
        results = play(cases, model, endpoints, no_llm=args.no_llm)
    print(summary(results))
    if others := sum(result.outcome != "passed" for result in results):
        raise ModelError(
            f"{model.name} does not pass {others} of {len(results)} end-to-end tests, so nothing has changed."
        )


def _check_stories(model: Model, stories: Path | bool) -> None:
    from rejoinder.evaluation.stories import evaluate_stories
    from rejoinder.project.story_reader import read_stories

    path = stories if isinstance(stories, Path) else current_project() / "tests"
    tests = read_stories([path], tests=path.is_dir())
    if not tests.stories or model.policies is None:
        raise InputError(f"The gate needs a model with a dialogue part, and test stories in '{path}'.")
    played = evaluate_stories(model, tests, e2e=True).stories
    if failed := sum(story.failed for story in played):
        raise ModelError(
            f"{model.name} fails {failed} of {len(played)} test stories, so nothing has changed. "
            "`rejoinder test` shows where."
        )
    print(f"{model.name} passes all {len(played)} test stories.")


def _percentage(text: str) -> float:
    if not 0 < (share := float(text.removesuffix("%"))) <= 100:
        raise argparse.ArgumentTypeError("a share is above 0 and at most 100")
    return share
