"""`rejoinder store`: back up, restore, copy, prune, mask, export or erase stored conversations."""

import argparse
import json
import math

from rejoinder.cli.store_backup import add_backup_arguments, add_restore_arguments
from rejoinder.cli.store_copy import add_copy_arguments
from rejoinder.cli.store_flags import (
    add_store_arguments,
    open_store,
    with_progress,
)
from rejoinder.cli.store_mask import add_mask_arguments
from rejoinder.errors import InputError, NotFoundError
from rejoinder.privacy.export import export_conversation
from rejoinder.storage.opening import DAY


def add_arguments(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(required=True, metavar="{backup,restore,copy,prune,mask,export,erase}")

    add_backup_arguments(
        commands.add_parser("backup", help="Write the whole store to one file, while serving.")
    )
    add_restore_arguments(commands.add_parser("restore", help="Add what a backup holds and the store lacks."))
    add_copy_arguments(
        commands.add_parser("copy", help="Copy conversations to another store, and verify them.")
    )

    prune = commands.add_parser("prune", help="Erase conversations that have been idle for long.")
    prune.add_argument(
        "--older-than-days", type=float, metavar="DAYS", help="default: the store's retention_days"
    )
    prune.add_argument("--dry-run", action="store_true", help="count them, and erase nothing")
    prune.set_defaults(verb=_prune)

    add_mask_arguments(
        commands.add_parser("mask", help="Mask and delete what the privacy section says is due.")
    )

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


def _prune(args: argparse.Namespace) -> int:
    days = args.older_than_days
    if days is not None and not 0 <= days < math.inf:
        raise InputError("--older-than-days must be a number of days, zero or more.")
    with open_store(args) as store:
        seconds = store.log.options.retention_seconds if days is None else days * DAY
        if seconds is None:
            raise InputError(
                "Say how old with --older-than-days, or with 'retention_days' under 'tracker_store'."
            )
        count = sum(with_progress(store.eraser().prune(seconds, dry_run=args.dry_run)))
        if not args.dry_run:
            store.insights.drop_expired()
    print(f"{'Would erase' if args.dry_run else 'Erased'}: {count:,}.")
    return 0


def _export(args: argparse.Namespace) -> int:
    with open_store(args) as store:
        print(json.dumps(export_conversation(store.log, args.conversation_id), indent=2))
    return 0


def _erase(args: argparse.Namespace) -> int:
    with open_store(args) as store:
        count = store.eraser().erase(args.conversation_id)
    if not count:
        raise NotFoundError(
            "There is no conversation with this id. It is recorded as erased, so no restore brings it back."
        )
    print(f"Erased a conversation of {count:,} events.")
    return 0
