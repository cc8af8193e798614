"""How a command finds the stored conversations: `--stack`, `--endpoints` or `--table`."""

import argparse
import logging
import math
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from tqdm import tqdm

from rejoinder.cli.flags import at_least
from rejoinder.cli.stack_flags import add_stack_arguments, described_stack, named_stack
from rejoinder.conversation.events import EVENT_TYPES, Event
from rejoinder.delivery.copies import local_queue
from rejoinder.errors import NotFoundError
from rejoinder.insights.index import Index
from rejoinder.insights.service import NETWORK_READERS, Insights
from rejoinder.masking.notes import policy_for
from rejoinder.masking.policy import Policy
from rejoinder.privacy.erasure import Eraser
from rejoinder.project.endpoints import Endpoint, read_endpoints, read_privacy
from rejoinder.project.files import usual_file
from rejoinder.rooms.attachments import FolderAttachments
from rejoinder.runtime.trackers import read_events
from rejoinder.storage.log import Log, LogOptions, last_event
from rejoinder.storage.opening import DAY, DEFAULT_DATABASE, open_log

logger = logging.getLogger(__name__)

_Item = TypeVar("_Item")


class Store(NamedTuple):
    log: Log
    # Those of the stack that was named. A table that was named alone has only `Table`.
    outputs: Mapping[str, str]
    insights: Insights

    @property
    def policy(self) -> Policy | None:
        return self.insights.policy

    def eraser(self) -> Eraser:
        forget = self.insights.forget
        if not self.outputs:
            return Eraser(self.log, local_queue(self.log), FolderAttachments(), forget=forget)
        from rejoinder.aws.attachments import S3Attachments
        from rejoinder.aws.queues import SqsJobQueue

        outputs = self.outputs if "Bucket" in self.outputs else outputs_beside(self.outputs["Table"])
        if not outputs:
            return Eraser(self.log, forget=forget)
        queue = SqsJobQueue(job_queue_url=outputs["JobQueue"], bucket=outputs["Bucket"])
        return Eraser(self.log, queue, S3Attachments(outputs["Bucket"]), forget=forget)


def add_store_arguments(parser: argparse._ActionsContainer, side: str = "") -> None:
    """`side`, such as `from-`, goes before each flag's name."""
    place = parser.add_mutually_exclusive_group()
    place.add_argument(
        f"--{side}endpoints",
        type=Path,
        metavar="FILE",
        help="a file whose tracker_store names the store (default: endpoints.yml, else the local database)",
    )
    place.add_argument(f"--{side}table", metavar="NAME", help="a DynamoDB table")
    if side:
        place.add_argument(f"--{side}stack", metavar="NAME", help="a deployed stack")
    else:
        add_stack_arguments(parser, place, optional=True)


@contextmanager
def open_store(args: argparse.Namespace) -> Iterator[Store]:
    """The store that the flags name. It must exist."""
    outputs = stack.outputs if (stack := named_stack(args)) else {}
    table = outputs.get("Table") or args.table
    with closing(open_existing(args.endpoints, table)) as log:
        policy = named_policy(args)
        if table:
            index = Index.named(table, args.region, args.profile)
            insights = Insights(log, index, policy, readers=NETWORK_READERS)
        else:
            insights = Insights(log, Index.of_store(store_entry(args.endpoints)), policy)
        yield Store(log, outputs or ({"Table": table} if table else {}), insights)


def named_policy(args: argparse.Namespace) -> Policy | None:
    return read_privacy(args.endpoints or usual_file("endpoints"))


def open_existing(endpoints: Path | None, table: str | None) -> Log:
    entry = None if table else store_entry(endpoints)
    if not (table or (entry and entry.type) or DEFAULT_DATABASE.exists()):
        raise NotFoundError(
            f"No tracker_store is configured, and there is no {DEFAULT_DATABASE}. "
            "Run this in the server's folder, or name the store with --stack or --endpoints."
        )
    name_store(entry, table)
    return open_table(table) if table else open_log(entry)


def name_store(entry: Endpoint | None, table: str | None) -> None:
    """So that nobody takes the laptop's conversations for the stack's. An address may hold a password."""
    if table:
        where = f"the DynamoDB table {table}"
    elif entry and entry.type:
        where = f"the {entry.type} tracker_store of {entry.source.file}"
    else:
        where = str(DEFAULT_DATABASE.absolute())
    print(f"Store: {where}", file=sys.stderr)


def outputs_beside(table: str) -> Mapping[str, str]:
    """CloudFormation names a stack's table STACK-Table-SUFFIX."""
    with suppress(NotFoundError):
        if name := table.rpartition("-Table")[0]:
            return described_stack(name).outputs
    return {}


def store_entry(endpoints: Path | None) -> Endpoint | None:
    entry = read_endpoints(endpoints or usual_file("endpoints")).tracker_store
    # A command must fail when the store does.
    return entry and replace(entry, options=entry.options | {"fail_safe": False})


def with_progress(conversations: Iterable[_Item]) -> Iterable[_Item]:
    # Also when there is no terminal, since a long copy is often watched through its log.
    return tqdm(
        conversations, unit=" conversations", mininterval=2, disable=not logger.isEnabledFor(logging.INFO)
    )


def open_table(name: str, region: str | None = None) -> Log:
    from rejoinder.storage.dynamo.log import DynamoLog
    from rejoinder.storage.dynamo.table import Table, new_client

    table = Table(name, new_client(region))
    table.check()
    return DynamoLog(table, LogOptions(leaves_expiry=True), streamed=True)


class Activity(NamedTuple):
    conversation_id: str
    events: int
    last_time: float


def add_source_arguments(parser: argparse.ArgumentParser, *, many: bool = True) -> None:
    add_store_arguments(parser)
    if many:
        parser.add_argument("--days", type=float, help="only conversations active in that many days")
        parser.add_argument("--limit", type=at_least(1), help="at most that many conversations")


def active_within(log: Log, days: float | None) -> Iterator[Activity]:
    """Rooms' own logs are left out."""
    since = -math.inf if days is None else time.time() - days * DAY
    for conversation_id in tqdm(log.conversation_ids(), unit=" conversations", disable=None, leave=False):
        count, last = last_event(log, conversation_id)
        if last.get("event") in EVENT_TYPES and (last_time := last.get("timestamp") or 0) >= since:
            yield Activity(conversation_id, count, last_time)


def histories(log: Log, args: argparse.Namespace) -> Iterator[tuple[str, Sequence[Event]]]:
    for found in islice(active_within(log, args.days), args.limit):
        yield found.conversation_id, read_events(log, found.conversation_id)


def policy_of(store: Store, conversation_id: str) -> Policy | None:
    return policy_for(store.policy, [] if store.policy else [store.log.head(conversation_id).notes])


def printable(text: object) -> str:
    """What users typed, on one line and unable to steer a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))
