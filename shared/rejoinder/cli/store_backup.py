"""`rejoinder store backup` and `rejoinder store restore`."""

import argparse
import logging
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from rejoinder.chat.lists import Lists
from rejoinder.cli.chat_flags import add_chat_arguments, chat_places
from rejoinder.cli.stack_flags import described_stack, named_stack
from rejoinder.cli.store_flags import (
    add_store_arguments,
    name_store,
    open_existing,
    outputs_beside,
    printable,
    store_entry,
    with_progress,
)
from rejoinder.cli.store_left_out import (
    add_left_out_arguments,
    describe_left_out,
    exceptions_in,
    pass_on_record,
)
from rejoinder.cli.store_origin import origin_of, reopen, table_behind
from rejoinder.delivery.jobs import decode_job
from rejoinder.delivery.queue import DEFAULT_PATH, SqliteJobQueue
from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.privacy.backup.file import Summary, reading
from rejoinder.privacy.backup.left_out import LeftOut
from rejoinder.privacy.backup.restoring import Report, Restored, Restorer
from rejoinder.privacy.backup.stores import WholeStore, note_restore, store_id, was_restored_from
from rejoinder.privacy.backup.taking import take_backup
from rejoinder.project.endpoints import Endpoint
from rejoinder.rooms.attachments import Attachments, FolderAttachments
from rejoinder.runtime.inbox import MESSAGE_JOB
from rejoinder.storage.erasures import ErasureRecord
from rejoinder.storage.log import Log
from rejoinder.storage.opening import DAY, open_log

logger = logging.getLogger(__name__)

_TABLE_WORKERS = 8
_QUEUE_SECONDS = 5
_COUNTED = ("conversations", "events", "reminders", "rooms", "files", "chats", "erasures")


def add_backup_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="such as backup.jsonl.gz")
    parser.add_argument("--only-erasures", action="store_true", help="write just the record of erasures")
    _add_place_arguments(parser)
    parser.set_defaults(verb=_backup)


def add_restore_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--check", action="store_true", help="verify the whole file, and restore nothing")
    parser.add_argument("--overwrite", action="store_true", help="replace histories that differ in the store")
    _add_place_arguments(parser)
    since = parser.add_argument_group(
        "who was erased since", "--old-… names the store that was backed up, if it is not found by itself"
    )
    add_store_arguments(since, "old-")
    since.add_argument(
        "--erasures", type=Path, action="append", default=[], metavar="FILE", help="a later backup of it"
    )
    add_left_out_arguments(since)
    parser.set_defaults(verb=_restore)


def _add_place_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_arguments(parser)
    parser.add_argument("--bucket", metavar="NAME", help="where rooms' files are, if the table is no stack's")
    add_chat_arguments(parser)


class _Opened(NamedTuple):
    store: WholeStore
    # None for a stack or a table.
    entry: Endpoint | None
    is_named_table: bool


def _backup(args: argparse.Namespace) -> int:
    with _open(args, to_read=True) as (store, entry, is_named_table):
        if not (is_named_table or args.only_erasures):
            _await_queued_messages()
        origin = origin_of(store.log, entry, is_named_table=is_named_table)
        taken = take_backup(
            store, args.file, origin, only_erasures=args.only_erasures, progress=with_progress
        )
    if missing := taken.counts["missing files"]:
        logger.warning("Files that rooms name, and that are no longer stored: %s.", f"{missing:,}")
    print(f"Wrote {taken.path}. {_contents(taken.counts)}")
    if taken.faults:
        raise RejoinderError(f"Not in that backup: {taken.faults:,}. So {args.file} was left as it was.")
    return 0


def _restore(args: argparse.Namespace) -> int:
    with reading(args.file) as reader, ExitStack() as stack:
        summary = reader.check()
        header = summary.header
        if args.check:
            contents = _contents(summary.counts + Counter(erasures=len(summary.erasures)))
            origin = printable(header.origin.name)
            print(f"{args.file} is whole. It was taken at {_moment(header.began)} from {origin}.\n{contents}")
            return 0
        later_backups = [_checked(path) for path in args.erasures]
        target = stack.enter_context(_open(args, to_read=False)).store
        is_same_store = store_id(target.log) == header.origin.id
        old, records = _erasures_since(args, summary, later_backups, is_same_store, stack)
        left_out = LeftOut(
            target.log,
            summary.known_erasures,
            [summary.erasures, *records],
            exceptions_in(args),
            read_by=summary.finished,
            lifetime=min(filter(None, (header.lifetime, target.lifetime)), default=None),
        )
        restorer = Restorer(target, left_out, old=old, is_same_store=is_same_store, overwrite=args.overwrite)
        try:
            pass_on_record(left_out)
            report = restorer.run(reader, with_progress)
            note_restore(target.log, header.origin.id)
        except UnavailableError as error:
            raise UnavailableError(f"{error}\nRun the same command again to carry on from here.") from error
    print("\n".join(_described(report)))
    return int(any(outcome in (Restored.DIFFERENT, Restored.FAILED) for _, outcome in report.outcomes))


def _checked(path: Path) -> Summary:
    with reading(path) as reader:
        return reader.check()


def _erasures_since(
    args: argparse.Namespace, backup: Summary, later: list[Summary], is_same_store: bool, stack: ExitStack
) -> tuple[Log | None, list[dict[str, Json]]]:
    """The old store, if it can be read, and each record that was found. Refuses if none can be relied on."""
    origin, records = backup.header.origin, [it.erasures for it in later]
    if args.old_endpoints or args.old_table or args.old_stack:
        table = described_stack(args.old_stack).outputs["Table"] if args.old_stack else args.old_table
        old = stack.enter_context(closing(open_existing(args.old_endpoints, table)))
        records.append(ErasureRecord(old).entries())
        if store_id(old) == origin.id or was_restored_from(old, origin.id):
            return old, records
        obstacle = "The old store that you named is another one."
    else:
        try:
            old = stack.enter_context(closing(reopen(origin)))
            return old, [*records, ErasureRecord(old).entries()]
        except (RejoinderError, OSError) as error:
            obstacle = printable(error)
    own = [it.header.began for it in later if it.header.origin.id == origin.id]
    if (newest := max(own, default=0)) > backup.header.began:
        logger.warning("Erase again anyone whom the old store erased after %s.", _moment(newest))
    elif not (is_same_store or args.no_other_erasures):
        raise RejoinderError(
            f"Nothing was restored, since it could bring back someone who was erased after "
            f"{_moment(backup.header.began)}. That is recorded in {printable(origin.name)}, which cannot be "
            f"read. {obstacle}\n"
            "Name that store with --old-endpoints, --old-stack or --old-table, or a later backup of it with "
            "--erasures. If neither exists, repeat those erasures on the new store, and add "
            "--no-other-erasures."
        )
    return None, records


@contextmanager
def _open(args: argparse.Namespace, *, to_read: bool) -> Iterator[_Opened]:
    """A store that is to be read must exist. Of the local ones, that which is to be written need not."""
    deployed = named_stack(args)
    table = deployed.outputs["Table"] if deployed else args.table
    entry = None if table else store_entry(args.endpoints)
    if not (to_read or table):
        name_store(entry, None)
    with ExitStack() as stack:
        log = open_existing(args.endpoints, table) if to_read or table else open_log(entry)
        stack.enter_context(closing(log))
        days = float(deployed.parameters.get("ConversationDays", 0)) if deployed else 0
        chats = {
            place: cache(partial(_entered, stack, it.open))
            for place, it in chat_places(args, log, bool(table), to_read).items()
        }
        store = WholeStore(
            log, FolderAttachments(), chats, days * DAY or log.lifetime, masks_by_jobs=bool(table)
        )
        if table_behind(log):
            store = replace(store, workers=_TABLE_WORKERS)
        if table or args.bucket:
            bucket = args.bucket or (deployed.outputs["Bucket"] if deployed else None)
            store = replace(store, files=_bucket(bucket, log))
        yield _Opened(store, entry, bool(table))


def _bucket(name: str | None, log: Log) -> Attachments | None:
    from rejoinder.aws.attachments import S3Attachments

    if not name and (table := table_behind(log)):
        # Without the right to read stacks, a table that has no files can still be backed up.
        with suppress(UnavailableError):
            name = outputs_beside((table.restored_from() or [table.name])[0]).get("Bucket")
    return S3Attachments(name) if name else None


def _entered(stack: ExitStack, opener: Callable[[], Lists]) -> Lists:
    return stack.enter_context(closing(opener()))


def _await_queued_messages() -> None:
    """A messenger has been told that these arrived, so their turns belong in the backup."""
    if not DEFAULT_PATH.exists():
        return
    with closing(SqliteJobQueue()) as queue:
        alive = (it for it in queue.entries() if it.died_at is None)
        waiting = {it.number for it in alive if decode_job(it.body).kind == MESSAGE_JOB}
        deadline = time.monotonic() + _QUEUE_SECONDS
        while waiting and time.monotonic() < deadline:
            time.sleep(0.1)
            waiting &= {it.number for it in queue.entries()}
    if waiting:
        logger.warning("Messages that still wait for their turn, and are left out: %s.", f"{len(waiting):,}")


def _contents(counts: Counter[str]) -> str:
    shown = (name for name in _COUNTED if counts[name] or name in _COUNTED[:2])
    return " ".join(f"{name.title()}: {counts[name]:,}." for name in shown)


def _described(report: Report) -> Iterator[str]:
    for kind in ("conversations", "rooms", "trackers", "files", "chats"):
        counts = {outcome: count for (of, outcome), count in report.outcomes.items() if of == kind}
        if counts or kind == "conversations":
            parts = [f"{counts.pop(Restored.ADDED, 0):,} {Restored.ADDED.value}"]
            parts += sorted(f"{count:,} {outcome.value}" for outcome, count in counts.items())
            yield f"{kind.title()}: {', '.join(parts)}."
    if report.reminders:
        yield f"Reminders scheduled: {report.reminders:,}."
    yield from describe_left_out(outcome for _, outcome in report.outcomes)


def _moment(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"
