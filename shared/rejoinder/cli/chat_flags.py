"""How a command finds chat memory: beside the conversations, and wherever its flags say."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rejoinder.chat.lists import Lists
from rejoinder.chat.sqlite import SqliteLists, has_chat_memory
from rejoinder.cli.store_origin import sqlite_file_of, table_behind
from rejoinder.errors import NotFoundError
from rejoinder.privacy.backup.records import DEFAULT_CHATS, OWN_CHATS
from rejoinder.storage.log import Log
from rejoinder.storage.opening import DEFAULT_DATABASE


class ChatPlace(NamedTuple):
    # The file's path or the table's name.
    name: str
    open: Callable[[], Lists]


def add_chat_arguments(parser: argparse.ArgumentParser) -> None:
    for flag, kind, name, where in (("file", Path, "FILE", "SQLite"), ("table", str, "NAME", "DynamoDB")):
        purpose = f"more chat memory, in {where}; may be repeated"
        parser.add_argument(
            f"--chat-{flag}", type=kind, metavar=name, action="append", default=[], help=purpose
        )


def chat_places(
    args: argparse.Namespace, log: Log, is_named_table: bool, to_read: bool
) -> dict[str, ChatPlace]:
    """By what a backup calls each. Those that are to be read must exist, and are never created."""
    files = {f"file-{number}": path for number, path in enumerate(args.chat_file)}
    if to_read and (missing := next((path for path in files.values() if not has_chat_memory(path)), None)):
        raise NotFoundError(f"There is no chat memory in {missing}.")
    if not is_named_table:
        files[DEFAULT_CHATS] = DEFAULT_DATABASE
        if (own := sqlite_file_of(log)) and own.resolve() != DEFAULT_DATABASE.resolve():
            files[OWN_CHATS] = own
    places = {
        place: ChatPlace(str(path.resolve()), partial(SqliteLists, path))
        for place, path in files.items()
        if not to_read or has_chat_memory(path)
    }
    if (table := table_behind(log)) or args.chat_table:
        from rejoinder.chat.dynamodb import DynamoLists
        from rejoinder.storage.dynamo.table import Table

        for number, name in enumerate(args.chat_table):
            if to_read:
                Table(name).check()
            places[f"table-{number}"] = ChatPlace(name, partial(DynamoLists, name, None, None))
        if table:
            own_table = partial(DynamoLists, table.name, table.region, table.client.meta.endpoint_url)
            places[DEFAULT_CHATS if is_named_table else OWN_CHATS] = ChatPlace(table.name, own_table)
    return places
