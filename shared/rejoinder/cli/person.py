"""`rejoinder person find | export | erase`."""

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from rejoinder.cli.chat_flags import add_chat_arguments, chat_places
from rejoinder.cli.flags import at_least
from rejoinder.cli.store_flags import Store, add_store_arguments, open_store, printable, with_progress
from rejoinder.errors import InputError, NotFoundError
from rejoinder.insights.service import NETWORK_READERS
from rejoinder.privacy.person.erasing import PersonEraser
from rejoinder.privacy.person.exporting import check_is_new, export, written_to
from rejoinder.privacy.person.files import text_of
from rejoinder.privacy.person.finding import MOST_MATCHES, find, leads, settle
from rejoinder.privacy.person.matches import Findings, Match, Whose, moment
from rejoinder.privacy.person.places import OUT_OF_REACH, Places
from rejoinder.privacy.person.subject import ERASED, Subject
from rejoinder.privacy.rewriting import Rewriter

_HEADINGS = {
    Whose.THEIRS: "This person's own",
    Whose.UNCLEAR: "Unclear: this person's, or someone's who spoke of them",
    Whose.OTHERS: "Other people's, which mention them",
}
_PLAN = {
    Whose.THEIRS: "To be erased",
    Whose.OTHERS: f"Other people's, where each value becomes {ERASED.label}",
}
_NOTHING = "Nothing was found."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(required=True, metavar="{find,export,erase}")
    finding = verbs.add_parser("find", help="List what is stored about a person, and who said it.")
    finding.set_defaults(verb=_find)
    finding.add_argument("--json", action="store_true", help="print the result as JSON")
    exporting = verbs.add_parser("export", help="Write a person's own conversations in a form they can read.")
    exporting.set_defaults(verb=_export)
    exporting.add_argument(
        "--out", type=Path, required=True, help="a new folder, or a name that ends in .zip"
    )
    erasing = verbs.add_parser("erase", help="Erase a person's own conversations, and mask them in others.")
    erasing.set_defaults(verb=_erase)
    erasing.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing")
    erasing.add_argument("--yes", action="store_true", help="do not ask before erasing")
    for verb in (exporting, erasing):
        verb.add_argument(
            "--unclear",
            choices=[Whose.THEIRS.value, Whose.OTHERS.value],
            help="whose to take the unclear matches for (default: ask about each)",
        )
    for verb in (finding, exporting, erasing):
        verb.add_argument(
            "values",
            nargs="*",
            metavar="VALUE",
            help="an e-mail address, phone number, name or the like; - reads one a line from standard input",
        )
        verb.add_argument(
            "--id", action="append", default=[], help="an id that is surely this person's; may be repeated"
        )
        verb.add_argument(
            "--max-matches",
            type=at_least(1),
            metavar="N",
            help=f"allow a value in that many conversations (default: {MOST_MATCHES}, or half of all)",
        )
        add_store_arguments(verb)
        add_chat_arguments(verb)


class _Search(NamedTuple):
    subject: Subject
    store: Store
    places: Places
    found: Findings


@contextmanager
def _searched(args: argparse.Namespace) -> Iterator[_Search]:
    subject = Subject(args.id, _values(args.values))
    with open_store(args) as store, ExitStack() as stack:
        openers = dict(chat_places(args, store.log, bool(store.outputs), to_read=True).values())
        chats = {name: stack.enter_context(closing(opener())) for name, opener in openers.items()}
        places = Places(store.log, store.eraser().files, chats, NETWORK_READERS if store.outputs else 1)
        yield _Search(subject, store, places, find(subject, places, args.max_matches, with_progress))


def _values(given: list[str]) -> list[str]:
    if "-" not in given:
        return given
    if sys.stdin.isatty():
        print("Type one value a line, and then an empty line.", file=sys.stderr)
        lines = list(takewhile(str.strip, sys.stdin))
    else:
        content = sys.stdin.buffer.read()
        if (typed := text_of(content)) is None:
            raise InputError("Standard input is not text.")
        lines = typed.text.removeprefix("\ufeff").splitlines()
    return [*(it for it in given if it != "-"), *filter(str.strip, lines)]


def _find(args: argparse.Namespace) -> int:
    with _searched(args) as (subject, _, places, found):
        further = leads(subject, places, found)
    if args.json:
        reach = {"searched": found.searched, "gaps": list(map(str, found.gaps)), "out_of_reach": OUT_OF_REACH}
        print(
            json.dumps(
                {"matches": [it.to_json() for it in found.matches], "leads": further} | reach, indent=2
            )
        )
        return int(bool(found.gaps))
    _show(found, _HEADINGS)
    _list("Also typed in their own conversations, and perhaps worth a search", further)
    return _report_reach(found, places)


def _export(args: argparse.Namespace) -> int:
    check_is_new(args.out)
    with _searched(args) as (_, _, places, found):
        _settle(args, found, places)
        _show(
            found, {Whose.THEIRS: _HEADINGS[Whose.THEIRS], Whose.OTHERS: "Other people's, which are left out"}
        )
        if not found.that_are(Whose.THEIRS):
            _report_reach(found, places)
            raise NotFoundError("No conversation is this person's own, so nothing was written.")
        with written_to(args.out) as write:
            found.gaps += export(found, places, write)
    print(f"Written to {args.out}, which only you can read.\n")
    return _report_reach(found, places)


def _erase(args: argparse.Namespace) -> int:
    with _searched(args) as (subject, store, places, found):
        if args.unclear or not args.dry_run:
            _settle(args, found, places)
        _show(found, _HEADINGS | _PLAN)
        if args.dry_run:
            print("Nothing was changed.\n")
            return _report_reach(found, places)
        if found.matches and not args.yes:
            _confirm()
        rewriter = Rewriter(store.log, store.insights.read_again)
        done = PersonEraser(subject, places, store.eraser(), rewriter).erase(found)
    if found.matches:
        print(f"Erased: {_counted(done.erased)}. Masked in: {_counted(done.masked)}.\n")
    gone = {it.id for it in done.erased}
    found.gaps = [*(it for it in found.gaps if it.about not in gone), *done.gaps]
    return _report_reach(found, places) or int(not found.matches)


def _settle(args: argparse.Namespace, found: Findings, places: Places) -> None:
    if found.that_are(Whose.UNCLEAR) and not (args.unclear or sys.stdin.isatty()):
        _show(found, _HEADINGS)
        raise InputError(
            "Nothing was done, since some matches are unclear. If all of them are this person's, add "
            "--unclear theirs. Otherwise name each that is with --id, and add --unclear others."
        )
    settle(found, places, (lambda _: Whose(args.unclear)) if args.unclear else _ask_whose)


def _ask_whose(match: Match) -> Whose:
    print("\n".join(_lines(match)))
    while (answer := _answer("Is this the person's own? [y/n] ")) not in ("y", "yes", "n", "no"):
        pass
    print()
    return Whose.THEIRS if answer.startswith("y") else Whose.OTHERS


def _confirm() -> None:
    if not sys.stdin.isatty():
        raise InputError("Nothing was changed. There is no terminal to ask on, so add --yes.")
    if _answer("This cannot be undone. Type 'erase' to go on: ") != "erase":
        raise InputError("Nothing was changed.")


def _answer(question: str) -> str:
    try:
        return input(question).strip().lower()
    except EOFError:
        raise InputError("Nothing was changed.") from None


def _show(found: Findings, headings: dict[Whose, str]) -> None:
    if not found.matches:
        print(f"{_NOTHING}\n")
    for whose, heading in headings.items():
        if matches := sorted(found.that_are(whose), key=lambda it: -(it.last_time or 0)):
            print(f"{heading}:", *(line for match in matches for line in _lines(match)), "", sep="\n")


def _lines(match: Match) -> list[str]:
    when = f", last active {moment(match.last_time)} UTC" if match.last_time else ""
    said = [f"      {printable(by)}: {printable(text)}" for by, text in match.samples]
    return [f"  {printable(match.id)}  ({match.kind}{when})", *said]


def _counted(matches: Sequence[Match]) -> str:
    return (
        ", ".join(f"{kind} ({count:,})" for kind, count in Counter(it.kind for it in matches).items())
        or "nothing"
    )


def _list(heading: str, lines: Sequence[object]) -> None:
    if lines:
        print(f"{heading}:", *(f"  {printable(line)}" for line in lines), "", sep="\n")


def _report_reach(found: Findings, places: Places) -> int:
    """Returns the exit status."""
    counts = [f"{what.capitalize()}: {count:,}" for what, count in found.searched.items()]
    _list("Searched", [*counts, f"Chat memory: {', '.join(places.chats) or 'none was found'}"])
    _list("Out of this command's reach", OUT_OF_REACH)
    _list("Incomplete", found.gaps)
    return int(bool(found.gaps))
