"""`rejoinder insights`, and `insights find | review | dismiss | export`."""

import argparse
import json
import logging
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tqdm import tqdm

from rejoinder.cli import insights_tables as tables
from rejoinder.cli.flags import MODELS, at_least
from rejoinder.cli.store_flags import add_store_arguments, named_policy, open_store
from rejoinder.errors import InputError, ModelError
from rejoinder.insights import parquet
from rejoinder.insights.comparison import compare
from rejoinder.insights.finding import OUTCOMES, Search, find
from rejoinder.insights.indexing import Progress
from rejoinder.insights.report import report
from rejoinder.insights.scope import Scope
from rejoinder.insights.spreadsheet import as_csv
from rejoinder.jsontext import Json
from rejoinder.private import private_file

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "See also: rejoinder insights find | review | dismiss | export"
    _add_shared_arguments(parser)
    parser.add_argument(
        "--compare", nargs=2, metavar="MODEL", help="two models, such as the live one and the one on trial"
    )
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--html", type=Path, metavar="FILE", help="write a page with charts")


def run(args: argparse.Namespace) -> None:
    scope = Scope.read(_flags(args))
    if args.compare and args.model:
        raise InputError("--compare names its own two models, so leave out --model.")
    with _current(args) as connection:
        comparison = compare(connection, scope, *args.compare) if args.compare else None
        figures = report(connection, scope) if args.html or not comparison else {}
    if args.html:
        from rejoinder.http.insights_page import standalone_page

        private_file(args.html).write_text(standalone_page(figures, comparison), "utf-8")
        print(f"The page is saved at '{args.html}'.")
    else:
        _show(args, comparison or figures, tables.comparison if comparison else tables.report)


def add_find_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", help="words that one message and its reply hold")
    parser.add_argument("--intent", help="an intent that a message had")
    parser.add_argument("--flow", "--form", help="a flow or a form that was begun")
    parser.add_argument("--slot", metavar="NAME[=VALUE]", help="a slot that was set")
    parser.add_argument("--outcome", choices=OUTCOMES, metavar="OUTCOME", help=", ".join(OUTCOMES))
    parser.add_argument("--limit", type=at_least(1), default=20, help="how many to show (default: 20)")
    _add_shared_arguments(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON")
    form.add_argument("--csv", action="store_true", help="print CSV")


def run_find(args: argparse.Namespace) -> None:
    # The shell has taken the quotes off a phrase.
    args.text = " ".join(f'"{it}"' if " " in it and '"' not in it else it for it in args.words)
    scope, search = Scope.read(_flags(args)), Search.read(_flags(args))
    with _current(args) as connection:
        found = find(connection, scope, search, min(args.limit, sys.maxsize))
    if args.csv:
        sys.stdout.buffer.write(as_csv(found["conversations"], named_policy(args)).encode())
    else:
        _show(args, found, tables.found)


def add_review_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--limit", type=at_least(1), default=20, help="how many groups to show (default: 20)")
    _add_shared_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")


def run_review(args: argparse.Namespace) -> None:
    from rejoinder.insights.review import grouped, waiting
    from rejoinder.model.model import load_model

    scope = Scope.read(_flags(args))
    with _current(args) as connection:
        found = waiting(connection, scope)
    try:
        model = load_model(MODELS) if found.wordings else None
    except ModelError as error:
        logger.warning("Messages are grouped by their spelling, and not by their meaning. %s", error)
        model = None
    listed = grouped(found, model)
    _show(args, listed | {"groups": listed["groups"][: args.limit]}, tables.review)


def add_dismiss_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID", help="as `rejoinder insights review` shows it")
    add_store_arguments(parser)


def run_dismiss(args: argparse.Namespace) -> None:
    from rejoinder.insights.review import check_known, set_reviewed, waiting

    with _current(args, writing=True) as connection:
        for message_id in args.ids:
            check_known(connection, [message_id])
        # The list shows one id for all the messages that have the same words.
        same = (it["ids"] for it in waiting(connection, Scope()).wordings if set(args.ids) & set(it["ids"]))
        count = set_reviewed(connection, [*args.ids, *(it for ids in same for it in ids)])
    print(f"Dismissed: {count:,}.")


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, help="a new folder, or an earlier export to replace")
    parser.add_argument("--no-text", action="store_true", help="leave out what was said, and by whom")
    _add_shared_arguments(parser)


def run_export(args: argparse.Namespace) -> None:
    parquet.check_installed()
    scope = Scope.read(_flags(args))
    with _current(args) as connection:
        counts = parquet.export(
            connection, scope, args.folder, named_policy(args), with_text=not args.no_text
        )
    print(f"Saved in '{args.folder}'. Messages: {counts['messages']:,}. Tasks: {counts['tasks']:,}.")


def _add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--days", help="only the last so many days")
    parser.add_argument("--since", metavar="DATE", help="from this date or time, in UTC unless it says")
    parser.add_argument("--until", metavar="DATE", help="to the end of this date, or to this time")
    parser.add_argument("--channel", help="only this channel")
    parser.add_argument("--model", help="only this model, by its archive's name or the start of its id")
    add_store_arguments(parser)


def _flags(args: argparse.Namespace) -> Callable[[str], str | None]:
    return vars(args).get


@contextmanager
def _current(args: argparse.Namespace, *, writing: bool = False) -> Iterator[sqlite3.Connection]:
    with open_store(args) as store, tqdm(unit=" conversations", disable=None, leave=False, delay=1) as bar:

        def watch(progress: Progress) -> None:
            bar.total = progress.changed
            bar.update(progress.read - bar.n)

        progress = store.insights.update(watch=watch)
    logger.info("New events read: %s.", f"{progress.events:,}")
    with store.insights.index.transaction(writing=writing) as connection:
        yield connection


def _show(args: argparse.Namespace, result: Json, lines_of: Callable[[Json], Iterator[str]]) -> None:
    print(json.dumps(result, indent=2) if args.json else "\n".join(lines_of(result)))
