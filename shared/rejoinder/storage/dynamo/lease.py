"""Holding a conversation, and writing to it, in DynamoDB."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from rejoinder.errors import TooLargeError, UnavailableError, WriteConflictError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import RECEIPT_SECONDS
from rejoinder.storage.dynamo.outbox import marked_slots, put_markers
from rejoinder.storage.dynamo.table import LAST, Item, Table, expiry, key_of, pack, parts_of
from rejoinder.storage.dynamo.tip import (
    HEAD,
    MOST_LISTED,
    Tip,
    commit_in,
    file_receipts,
    find_receipt,
    is_fence,
    partition,
)
from rejoinder.storage.encoding import FORMAT_VERSION, decode, new_token
from rejoinder.storage.lease import Lease, LeaseAttempt, Write
from rejoinder.storage.log import LogOptions
from rejoinder.storage.outbox import entry_to_json

logger = logging.getLogger(__name__)

MAX_NOTES_BYTES = 300_000

# As long as a stream keeps its records, so that the relay still finds what a commit points to.
_GRACE_SECONDS = 24 * 3600
# The horizon is put this many retention periods ahead, so that items are rewritten seldom.
_HORIZON_SLACK = 1.5


class DynamoLease(Lease):
    def __init__(
        self, attempt: LeaseAttempt, tip: Tip, table: Table, options: LogOptions, streamed: bool
    ) -> None:
        super().__init__(attempt, tip.head())
        self.tip = tip
        self._table = table
        self._options = options
        self._streamed = streamed
        self._pk = partition(attempt.conversation_id)
        # Whether the next slot may hold, or yet get, something that the tip does not know of.
        self._in_doubt = False

    @property
    def is_exact(self) -> bool:
        return not (self._ended or self._in_doubt) and time.time() < self._until

    def take_over(self) -> None:
        """Count what the last holder committed, and fill its next slot, so that its late write is refused."""
        fence = {"fence": {"BOOL": True}} | expiry(time.time() + RECEIPT_SECONDS)
        while True:
            self.tip.follow(self._table, self._pk)
            if self._fill(key_of(self._pk, self.tip.next_slot) | fence, self.attempt.holder):
                break
        self.tip.serial += 1
        self.head = self.tip.head()

    def receipt(self, input_id: str) -> Json | None:
        return find_receipt(self._table, self._pk, self.tip, input_id)

    def snapshot(self) -> Json | None:
        place = self.tip.snapshot_slot
        item = self._table.get(self._pk, self.tip.slot(*place)) if place else None
        return commit_in(self._table, item)["snapshot"] if item else None

    def erase(self) -> None:
        # Readers see nothing from here on, however far the removal gets.
        tip = Tip(new_token())
        if not self._update_head("SET epoch = :epoch REMOVE tip, expires", epoch={"S": tip.epoch}):
            raise self._conflict()
        self.tip, self.head = tip, tip.head()
        items = self._table.query(self._pk, ProjectionExpression="pk, sk, fence")
        # Fences hold no data, and must go on refusing late writes.
        self._table.write_all(
            deletes=(item for item in self._renewing(items) if not is_fence(item) and item["sk"]["S"] != HEAD)
        )

    def purge(self, *, keep_receipts: bool = False) -> None:
        tip, table = self.tip, self._table
        awaited = set() if self._streamed else marked_slots(table, self.attempt.conversation_id)
        first = tip.slot(tip.base_offset, tip.base_serial)
        replaced = [
            item
            for item in self._renewing(table.query(self._pk, "log#", first))
            if item["sk"]["S"] != first and not is_fence(item)
        ]
        table.write_all(self._for_the_outbox_alone(it) for it in replaced if it["sk"]["S"] in awaited)
        gone = [item for item in replaced if item["sk"]["S"] not in awaited]
        for prefix in () if keep_receipts else ("memo#", "receipt#"):
            gone += table.query(self._pk, prefix, prefix + LAST)
        # Parts first, since only their items lead to them.
        table.write_all(deletes=(part for item in self._renewing(gone) for part in parts_of(table, item)))
        table.write_all(deletes=self._renewing(gone))

    def _for_the_outbox_alone(self, item: Item) -> Item:
        """A replaced commit that has yet to be handed on keeps only what that takes."""
        commit = commit_in(self._table, item)
        events = commit.pop("published", commit["events"] if commit["publish"] else [])
        kept = {key: commit[key] for key in commit.keys() - {"receipt", "snapshot", "notes"}} | {
            "events": events
        }
        self._table.write_all(deletes=parts_of(self._table, item))
        bare = {name: value for name, value in item.items() if name not in ("body", "parts", "part_count")}
        return bare | pack(self._table, self._pk, new_token(), kept, time.time() + _GRACE_SECONDS)

    def _store(self, write: Write) -> bool:
        if len(write.notes_text) > MAX_NOTES_BYTES:
            raise TooLargeError(f"A conversation's notes may take at most {MAX_NOTES_BYTES:,} bytes.")
        if write.replaces or len(self.tip.receipts) >= MOST_LISTED:
            file_receipts(self._table, self._pk, self.tip)
        self._keep_alive()
        commit = self._commit(write)
        slot, expires = self.tip.next_slot, _removal_time(self.tip.horizon)
        item = (
            key_of(self._pk, slot)
            | pack(self._table, self._pk, write.token, commit, expires)
            | expiry(expires)
        )
        if self._streamed:
            item |= {"jobs" if lane == "jobs" else "publish": {"BOOL": True} for lane in write.lanes}
        else:
            put_markers(self._table, write, slot, commit["clock"])
        self._in_doubt = True
        if not self._fill(item, write.token):
            self._table.write_all(deletes=parts_of(self._table, item))
            return False
        old_history = self.tip.slot(self.tip.base_offset, self.tip.base_serial), slot
        self.tip = self.tip.after(commit)
        self._in_doubt = False
        if write.replaces:
            self._retire(*old_history)
        return True

    def _fill(self, item: Item, writer: str) -> bool:
        answer = self._table.attempt(
            "put_item",
            Item=item | {"writer": {"S": writer}},
            # The slot is empty, or an earlier attempt filled it and its answer was lost.
            ConditionExpression="attribute_not_exists(pk) OR writer = :writer",
            ExpressionAttributeValues={":writer": {"S": writer}},
        )
        return answer is not None

    def _commit(self, write: Write) -> Json:
        clock = max(write.microseconds, self.tip.clock + 1)
        commit = entry_to_json(write.committed) | {"format": FORMAT_VERSION, "clock": clock}
        commit |= {"filed_until": self.tip.filed_until, "horizon": self.tip.horizon}
        # Only what changes, unless the commits that said the rest are going away.
        if write.replaces or write.commit.notes is not None:
            commit["notes"] = decode(write.notes_text)
        if receipt := write.commit.receipt:
            commit["receipt"] = [receipt.input_id, receipt.result]
        if write.commit.snapshot is not None:
            commit["snapshot"] = write.commit.snapshot
        return commit

    def _keep_alive(self) -> None:
        """All of a history expires together: its items are moved on first, and the head after them."""
        retention, tip, now = self._options.retention_seconds, self.tip, time.time()
        horizon = int(now + retention * _HORIZON_SLACK) + 1 if retention else None
        if self._options.leaves_expiry:
            return
        if tip.horizon == horizon or (
            retention and horizon and now + retention <= (tip.horizon or 0) <= horizon
        ):
            return
        if tip.revision:
            history = self._table.query(self._pk, tip.slot(tip.base_offset, tip.base_serial), tip.next_slot)
            self._set_expiry(history, _removal_time(horizon))
            if not self._save_tip(replace(tip, horizon=horizon)):
                raise self._conflict()
        tip.horizon = horizon

    def _retire(self, first_slot: str, new_slot: str) -> None:
        try:
            items = self._table.query(self._pk, first_slot, new_slot) if first_slot != new_slot else ()
            self._set_expiry(
                (item for item in items if item["sk"]["S"] != new_slot), time.time() + _GRACE_SECONDS
            )
        except (UnavailableError, WriteConflictError) as error:
            logger.warning("A replaced history stays in the table, unread, until it is erased. %s", error)

    def _set_expiry(self, items: Iterable[Item], expires: float | None) -> None:
        self._table.write_all(
            {name: value for name, value in each.items() if name != "expires"} | expiry(expires)
            for item in self._renewing(items)
            if not is_fence(item)
            for each in (item, *parts_of(self._table, item))
        )

    def _renewing(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            if self._until - time.time() < self._options.lease_seconds / 2:
                self.renew(self._options.lease_seconds)
            yield item

    def _extend(self, until: float) -> bool:
        return self._update_head("SET held_until = :until", until={"N": f"{until:.3f}"})

    def _release(self) -> None:
        if self._in_doubt:
            # Still naming a holder, the head makes the next one look at the slot and fence it.
            self._extend(0)
        elif self.tip.revision:
            self._save_tip(self.tip, "holder", "held_until")
        else:
            self._on_head("delete_item", {})

    def _save_tip(self, tip: Tip, *removed: str) -> bool:
        values = {"tip": {"S": tip.text()}} | expiry(_removal_time(tip.horizon))
        removed += () if tip.horizon else ("expires",)
        expression = "SET " + ", ".join(f"{name} = :{name}" for name in values)
        return self._update_head(expression + (f" REMOVE {', '.join(removed)}" if removed else ""), **values)

    def _update_head(self, expression: str, **values: dict[str, Any]) -> bool:
        return self._on_head("update_item", values, UpdateExpression=expression)

    def _on_head(self, operation: str, values: Item, **request: Any) -> bool:
        values = values | {"holder": {"S": self.attempt.holder}}
        answer = self._table.attempt(
            operation,
            Key=key_of(self._pk, HEAD),
            ConditionExpression="holder = :holder",
            ExpressionAttributeValues={f":{name}": value for name, value in values.items()},
            **request,
        )
        return answer is not None


def _removal_time(horizon: int | None) -> int | None:
    # Later than the horizon, so that nothing vanishes under a turn that began just before it.
    return horizon + _GRACE_SECONDS if horizon else None
