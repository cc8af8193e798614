"""`rejoinder store`: copy, prune, export or erase stored conversations."""

import argparse
import json
import logging
import math
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from rejoinder.cli.store_flags import add_store_arguments, open_existing, open_store, store_entry
from rejoinder.errors import InputError, NotFoundError, RejoinderError, UnavailableError
from rejoinder.jsontext import dumps
from rejoinder.rooms.erasing import erase_room, room_behind
from rejoinder.storage.attachments import PREFIX, FolderAttachments
from rejoinder.storage.copying import Copied, Source, copy_conversation
from rejoinder.storage.delivery.queue import DEFAULT_PATH, SqliteJobQueue
from rejoinder.storage.log import Log
from rejoinder.storage.opening import DAY, call_with_keys, open_log, store_keys
from rejoinder.storage.retention import export_conversation, pruning

logger = logging.getLogger(__name__)

T = TypeVar("T")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="{copy,prune,export,erase}")

    copy = commands.add_parser("copy", help="Copy conversations to another store, and verify them.")
    add_store_arguments(copy, "from-")
    add_store_arguments(copy, "to-")
    copy.add_argument("--overwrite", action="store_true", help="replace histories that differ in the target")
    copy.set_defaults(verb=_copy)

    prune = commands.add_parser("prune", help="Erase conversations that have been idle for long.")
    prune.add_argument(
        "--older-than-days", type=float, metavar="DAYS", help="default: the store's retention_days"
    )
    prune.add_argument("--dry-run", action="store_true", help="count them, and erase nothing")
    prune.set_defaults(verb=_prune)

    export = commands.add_parser("export", help="Print one sender's conversation as JSON.")
    export.set_defaults(verb=_export)

    erase = commands.add_parser(
        "erase", help="Erase one sender's conversation and all that is kept beside it."
    )
    erase.set_defaults(verb=_erase)

    for command in (export, erase):
        command.add_argument("conversation_id", metavar="ID")
    for command in (prune, export, erase):
        add_store_arguments(command)


def run(args: argparse.Namespace) -> int:
    return int(args.verb(args))


def _copy(args: argparse.Namespace) -> int:
    if (args.from_endpoints, args.from_table) == (args.to_endpoints, args.to_table):
        raise InputError(
            "Name two stores, with --from-endpoints or --from-table, and --to-endpoints or --to-table."
        )
    with closing(_source(args.from_endpoints, args.from_table)) as source:
        if not (conversation_ids := list(source.conversation_ids())):
            raise NotFoundError("The store to copy from holds no conversations.")
        opened = (
            open_existing(None, args.to_table) if args.to_table else open_log(store_entry(args.to_endpoints))
        )
        with closing(opened) as target:
            results = Counter(
                _copy_one(source, target, conversation_id, args.overwrite)
                for conversation_id in _with_progress(conversation_ids)
            )
    failed = results[None] + results[Copied.DIFFERENT]
    copied, present = results[Copied.COPIED], results[Copied.PRESENT]
    print(f"Copied and verified: {copied:,}. Already there: {present:,}. Not copied: {failed:,}.")
    return int(failed > 0)


def _copy_one(source: Source, target: Log, conversation_id: str, overwrite: bool) -> Copied | None:
    try:
        result = copy_conversation(source, target, conversation_id, overwrite=overwrite)
    except UnavailableError as error:
        raise UnavailableError(f"{error}\nRun the same command again to carry on from here.") from error
    except RejoinderError as error:
        logger.error("%s was not copied. %s", dumps(conversation_id), error)
        return None
    if result is Copied.DIFFERENT:
        logger.error("%s has another history in the target. --overwrite replaces it.", dumps(conversation_id))
    return result


def _source(endpoints: Path | None, table_name: str | None) -> Source:
    entry = None if table_name else store_entry(endpoints)
    if not table_name and not (entry and (entry.type or "").lower() == "dynamo"):
        return open_existing(endpoints, None)
    from rejoinder.storage.dynamo.connecting import table_of
    from rejoinder.storage.dynamo.rasa_table import read_either_layout
    from rejoinder.storage.dynamo.table import Table

    return read_either_layout(
        call_with_keys(table_of, entry, store_keys(entry)) if entry else Table(str(table_name))
    )


def _prune(args: argparse.Namespace) -> int:
    days = args.older_than_days
    if days is not None and not 0 <= days < math.inf:
        raise InputError("--older-than-days must be a number of days, zero or more.")
    with closing(open_store(args)) as log:
        seconds = log.options.retention_seconds if days is None else days * DAY
        if seconds is None:
            raise InputError(
                "Say how old with --older-than-days, or with 'retention_days' under 'tracker_store'."
            )
        count = sum(_with_progress(pruning(log, seconds, dry_run=args.dry_run)))
    print(f"{'Would erase' if args.dry_run else 'Erased'}: {count:,}.")
    return 0


def _export(args: argparse.Namespace) -> int:
    with closing(open_store(args)) as log:
        print(json.dumps(export_conversation(log, args.conversation_id), indent=2))
    return 0


def _erase(args: argparse.Namespace) -> int:
    lengths = []
    with closing(open_store(args)) as log:

        def erase(conversation_id: str) -> None:
            lengths.append(log.head(conversation_id).position)
            if not args.table and DEFAULT_PATH.exists():
                with closing(SqliteJobQueue()) as queue:
                    queue.erase(conversation_id)
            # Even with no events: an erasure that was cut short may have left something behind.
            log.delete(conversation_id)

        if room_id := room_behind(args.conversation_id):
            erase_room(log, room_id, erase, _leave_files if args.table else FolderAttachments().delete)
        erase(args.conversation_id)
    if not any(lengths):
        raise NotFoundError("There is no conversation with this id.")
    print(f"Erased a conversation of {sum(lengths):,} events.")
    return 0


def _leave_files(room_id: str) -> None:
    logger.warning("Any files of this room stay in the stack's bucket, under %s%s/.", PREFIX, room_id)


def _with_progress(work: Iterable[T]) -> Iterable[T]:
    # Also when there is no terminal, since a long copy is often watched through its log.
    return tqdm(work, unit=" conversations", mininterval=2, disable=not logger.isEnabledFor(logging.INFO))
