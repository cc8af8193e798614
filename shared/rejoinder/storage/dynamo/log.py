"""Conversations and shelves in one DynamoDB table, opened with Rasa's keys."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Any
from weakref import WeakValueDictionary

from rejoinder.errors import BusyError, RejoinderError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import RECEIPT_SECONDS, Head
from rejoinder.storage.dynamo import outbox
from rejoinder.storage.dynamo.lease import DynamoLease
from rejoinder.storage.dynamo.table import (
    Item,
    PartsGoneError,
    Table,
    expiry,
    is_live,
    key_of,
    new_client,
    pack,
    parts_of,
    unpack,
)
from rejoinder.storage.dynamo.tip import HEAD, PARTITION_PREFIX, Tip, commit_in, is_fence, partition, place_of
from rejoinder.storage.encoding import digest, new_token
from rejoinder.storage.lease import Lease, LeaseAttempt
from rejoinder.storage.log import Log, LogOptions
from rejoinder.storage.outbox import Committed, Lane

_ITEM = "item#"

_TAKE = "SET holder = :holder, held_until = :until, epoch = if_not_exists(epoch, :epoch)"


class DynamoShelves:
    def __init__(self, table: Table) -> None:
        self._table = table

    def get(self, shelf: str, key: str) -> Json | None:
        item = self._table.get(_partition(shelf), _ITEM + key)
        return unpack(self._table, item) if item else None

    def put(self, shelf: str, key: str, value: Json) -> None:
        body = pack(self._table, _partition(shelf), digest(key), value, None)
        self._table.call("put_item", Item=key_of(_partition(shelf), _ITEM + key) | body)

    def remove(self, shelf: str, key: str) -> None:
        answer = self._table.call(
            "delete_item", Key=key_of(_partition(shelf), _ITEM + key), ReturnValues="ALL_OLD"
        )
        self._table.write_all(deletes=parts_of(self._table, answer.get("Attributes", {})))

    def items(self, shelf: str) -> dict[str, Json]:
        found = self._table.query(_partition(shelf), _ITEM, _ITEM + "~")
        return {item["sk"]["S"].removeprefix(_ITEM): unpack(self._table, item) for item in found}


def _partition(shelf: str) -> str:
    return f"shelf#{shelf}"


class DynamoLog(Log):
    """With `streamed`, the table's stream is the outbox, and `pending` gives nothing."""

    def __init__(self, table: Table, options: LogOptions | None = None, *, streamed: bool = False) -> None:
        super().__init__(DynamoShelves(table), options)
        self.table = table
        self._streamed = streamed
        self._leases: WeakValueDictionary[str, DynamoLease] = WeakValueDictionary()

    def head(self, conversation_id: str) -> Head:
        return self._tip(conversation_id).head()

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        tip = self._tip(conversation_id)
        first = tip.base_offset + start
        end = tip.offset if stop is None else min(tip.offset, tip.base_offset + stop)
        if first >= end:
            return []
        try:
            events = self._events(partition(conversation_id), tip, first, end)
        except PartsGoneError:
            events = []
        if len(events) == end - first:
            return events
        if self._tip(conversation_id).revision != tip.revision:
            return self.read(conversation_id, start, stop)
        raise RejoinderError(
            f"Some of this conversation's items are missing from the DynamoDB table '{self.table.name}'. "
            "Restore them from a backup, or erase the conversation."
        )

    def conversation_ids(self) -> Iterator[str]:
        return (conversation_id for conversation_id, _ in self.heads())

    def heads(self) -> Iterator[tuple[str, Head]]:
        heads = self.table.pages(
            "scan",
            FilterExpression="sk = :head AND begins_with(pk, :prefix)",
            ExpressionAttributeValues={":head": {"S": HEAD}, ":prefix": {"S": PARTITION_PREFIX}},
        )
        tips = map(self._followed, heads)
        return ((tip.conversation_id, tip.head()) for tip in tips if tip.offset > tip.base_offset)

    def recall(self, conversation_id: str, key: str) -> Any:
        item = self.table.get(partition(conversation_id), f"memo#{digest(key)}")
        return unpack(self.table, item) if item and is_live(item) else None

    def remember(self, conversation_id: str, key: str, value: Any) -> None:
        pk, expires = partition(conversation_id), time.time() + RECEIPT_SECONDS
        body = pack(self.table, pk, new_token(), value, expires)
        self.table.call("put_item", Item=key_of(pk, f"memo#{digest(key)}") | body | expiry(expires))

    def close(self) -> None:
        self.table.client.close()

    def _acquire(self, attempt: LeaseAttempt) -> Lease | None:
        epoch = {"S": new_token()}
        answer = self.table.attempt(
            "update_item",
            Key=key_of(partition(attempt.conversation_id), HEAD),
            UpdateExpression=_TAKE,
            # It is free, its holder's time is up, or an earlier attempt took it and lost the answer.
            ConditionExpression="attribute_not_exists(holder) OR held_until < :now OR holder = :holder",
            ExpressionAttributeValues={
                ":holder": {"S": attempt.holder},
                ":until": {"N": f"{attempt.until:.3f}"},
                ":now": {"N": f"{time.time():.3f}"},
                ":epoch": epoch,
            },
            ReturnValues="ALL_OLD",
        )
        if answer is None:
            return None
        before = {"epoch": epoch} | answer.get("Attributes", {})
        lease = DynamoLease(attempt, Tip.of(before), self.table, self.options, self._streamed)
        if "holder" in before:
            lease.take_over()
        if lease.tip.has_expired:
            lease.erase()
        self._leases[attempt.conversation_id] = lease
        return lease

    def _tip(self, conversation_id: str) -> Tip:
        lease = self._leases.get(conversation_id)
        if lease and lease.is_exact:
            return lease.tip
        head = self.table.get(partition(conversation_id), HEAD)
        return self._followed(head) if head else Tip("")

    def _followed(self, head: Item) -> Tip:
        tip = Tip.of(head)
        if "holder" in head:
            tip.follow(self.table, head["pk"]["S"])
        return Tip("") if tip.has_expired else tip

    def _events(self, pk: str, tip: Tip, first: int, end: int) -> list[Json]:
        items = list(self.table.query(pk, tip.slot(first, 0), tip.slot(end - 1)))
        if not items or place_of(items[0])[0] > first:
            # The first event is inside a commit that starts earlier.
            before = self.table.query(pk, tip.slot(0, 0), tip.slot(first, 0), ScanIndexForward=False, Limit=1)
            items[:0] = islice(before, 1)
        events: list[Json] = []
        offset = min(place_of(items[0])[0], first) if items else first
        for item in items:
            if not is_fence(item) and place_of(item)[0] == offset + len(events):
                events += commit_in(self.table, item)["events"]
        return events[first - offset : end - offset]

    def _has_entries(self, lane: Lane) -> bool:
        return not self._streamed and outbox.has_markers(self.table, lane)

    def _entries(self, lane: Lane, limit: int) -> list[Committed]:
        return outbox.marked_entries(
            self.table, lane, limit, patience=self.options.lease_seconds, fence=self._fence
        )

    def _remove_entries(self, lane: Lane, keys: list[str]) -> None:
        outbox.remove_markers(self.table, lane, keys)

    def _fence(self, conversation_id: str) -> bool:
        try:
            with self.hold(conversation_id, wait=0):
                return True
        except BusyError:
            return False


def open_dynamo(
    options: LogOptions,
    table_name: str = "states",
    region: str = "us-east-1",
    endpoint_url: str | None = None,
) -> DynamoLog:
    table = table_of(table_name, region, endpoint_url)
    table.ensure()
    log = DynamoLog(table, options)
    log.keeps_job_copies = True
    return log


def table_of(table_name: str = "states", region: str = "us-east-1", endpoint_url: str | None = None) -> Table:
    return Table(table_name, new_client(region, endpoint_url))
