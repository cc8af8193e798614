"""`rejoinder store copy`."""

import argparse
import logging
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

from rejoinder.cli.stack_flags import add_account_arguments, described_stack, use_account
from rejoinder.cli.store_flags import (
    add_store_arguments,
    name_store,
    open_existing,
    open_table,
    store_entry,
    with_progress,
)
from rejoinder.cli.store_left_out import (
    add_left_out_arguments,
    describe_left_out,
    exceptions_in,
    pass_on_record,
)
from rejoinder.cli.store_origin import table_behind
from rejoinder.errors import InputError, NotFoundError, RejoinderError, UnavailableError
from rejoinder.jsontext import Json, dumps
from rejoinder.privacy.backup.left_out import LeftOut, Reason, names_of
from rejoinder.privacy.backup.restoring import notes_at_rest
from rejoinder.privacy.backup.stores import note_restore, store_id
from rejoinder.rooms.room import RESERVED_ID, log_id, room_in
from rejoinder.storage.copying import Copied, ReadableLog, copy_conversation, schedule_reminders
from rejoinder.storage.encoding import time_of
from rejoinder.storage.erasures import ErasureRecord
from rejoinder.storage.log import Log
from rejoinder.storage.opening import call_with_keys, open_log, store_keys

logger = logging.getLogger(__name__)


class _LeftOutError(Exception):
    def __init__(self, reason: Reason) -> None:
        self.reason = reason


def add_copy_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_arguments(parser, "from-")
    add_store_arguments(parser, "to-")
    add_account_arguments(parser)
    parser.add_argument(
        "--overwrite", action="store_true", help="replace histories that differ in the target"
    )
    parser.add_argument(
        "--reminders",
        action="store_true",
        help="also schedule the reminders that are still to come; stop the old server first",
    )
    add_left_out_arguments(parser)
    parser.set_defaults(verb=_copy)


def _copy(args: argparse.Namespace) -> int:
    use_account(args, {})
    if args.from_stack:
        args.from_table = described_stack(args.from_stack).outputs["Table"]
    if args.to_stack:
        args.to_table = described_stack(args.to_stack).outputs["Table"]
    if (args.from_endpoints, args.from_table) == (args.to_endpoints, args.to_table):
        raise InputError("Name two stores, such as with --from-endpoints and --to-stack.")
    with closing(_source(args.from_endpoints, args.from_table)) as source:
        if not (conversation_ids := list(source.conversation_ids())):
            raise NotFoundError("The store to copy from holds no conversations.")
        if not args.to_table:
            name_store(entry := store_entry(args.to_endpoints), None)
        with closing(open_existing(None, args.to_table) if args.to_table else open_log(entry)) as target:
            copier = _Copier(source, target, args)
            results = Counter(map(copier.copy, with_progress(conversation_ids)))
            if isinstance(source, Log) and (identity := store_id(source)):
                note_restore(target, identity)
    failed = results[None] + results[Copied.DIFFERENT]
    copied, present = results[Copied.COPIED], results[Copied.PRESENT]
    summary = f"Copied and verified: {copied:,}. Already there: {present:,}. Not copied: {failed:,}."
    summary += "".join(f" {it.value.capitalize()}: {results[it]:,}." for it in Reason if results[it])
    if args.reminders:
        summary += f" Reminders scheduled: {copier.reminders:,}."
    print(summary, *describe_left_out(results), sep="\n")
    return int(failed > 0)


class _Copier:
    def __init__(self, source: ReadableLog, target: Log, args: argparse.Namespace) -> None:
        self._source, self._target, self._args = source, target, args
        self.reminders = 0
        table = table_behind(source) if args.from_table else None
        self._original = table.restored_from() if table else None
        known = ErasureRecord(source).entries() if isinstance(source, Log) else {}
        self._left_out = LeftOut(target, known, [self._erasures_since()], exceptions_in(args))
        pass_on_record(self._left_out)

    def copy(self, conversation_id: str) -> Copied | Reason | None:
        """None after a fault."""
        args, amend = self._args, partial(self._amended, conversation_id)
        # The target's may be the one from which an erased person was taken.
        is_redacted = bool(self._left_out.redaction(conversation_id))
        try:
            result = copy_conversation(
                self._source,
                self._target,
                conversation_id,
                overwrite=args.overwrite and not is_redacted,
                amend=amend,
            )
            if result is not Copied.DIFFERENT or is_redacted:
                self.reminders += schedule_reminders(self._target, conversation_id) if args.reminders else 0
                return Copied.PRESENT if result is Copied.DIFFERENT else result
        except _LeftOutError as left_out:
            return left_out.reason
        except UnavailableError as error:
            raise UnavailableError(f"{error}\nRun the same command again to carry on from here.") from error
        except RejoinderError as error:
            logger.error("%s was not copied. %s", dumps(conversation_id), error)
            return None
        logger.error("%s has another history in the target. --overwrite replaces it.", dumps(conversation_id))
        return result

    def _amended(self, conversation_id: str, events: list[Json], notes: Json) -> tuple[list[Json], Json]:
        place = RESERVED_ID.fullmatch(conversation_id)
        room = room_in(self._source.head(log_id(place["room"]))) if place and place["room"] else None
        times = [time_of(event) for event in (events[0], events[-1])] if events else [None, None]
        if reason := self._left_out.reason(names_of(conversation_id, room), *times):
            raise _LeftOutError(reason)
        redaction = self._left_out.redaction(conversation_id)
        return redaction.events(events), redaction.notes(notes_at_rest(notes) if self._original else notes)

    def _erasures_since(self) -> dict[str, Json]:
        """A table that was restored to a point in time does not know whom the original erased afterwards."""
        if not self._original:
            return {}
        try:
            with closing(open_table(*self._original)) as original:
                return ErasureRecord(original).entries()
        except RejoinderError as error:
            if self._args.no_other_erasures:
                return {}
            raise RejoinderError(
                "Nothing was copied, since it could bring back someone who was erased after the table's "
                f"point in time. The original table records that, and cannot be read. {error}\n"
                "Repeat those erasures on the target, and add --no-other-erasures."
            ) from error


def _source(endpoints: Path | None, table_name: str | None) -> ReadableLog:
    entry = None if table_name else store_entry(endpoints)
    if not table_name and not (entry and (entry.type or "").lower() == "dynamo"):
        return open_existing(endpoints, None)
    from rejoinder.storage.dynamo.log import table_of
    from rejoinder.storage.dynamo.rasa_table import read_either_layout
    from rejoinder.storage.dynamo.table import Table

    name_store(entry, table_name)
    return read_either_layout(
        call_with_keys(table_of, entry, store_keys(entry)) if entry else Table(str(table_name))
    )
