"""The outbox of a table: its stream on Lambda, and elsewhere a marker for each commit with work to do.

A marker is written before its commit and counts only once its slot holds that commit, so the commit's put
is still the one atomic step.
"""

import base64
import time
from collections.abc import Callable
from itertools import islice

from rejoinder.jsontext import Json
from rejoinder.storage.dynamo.table import Item, PartsGoneError, Table, inflate, key_of, unpack
from rejoinder.storage.dynamo.tip import PARTITION_PREFIX, commit_in, partition
from rejoinder.storage.encoding import check_format, decode, encode
from rejoinder.storage.lease import Write
from rejoinder.storage.outbox import LANES, Committed, Lane, entry_from_json, entry_to_json


def put_markers(table: Table, write: Write, slot: str, clock: int) -> None:
    pointer = {"target": {"S": encode([write.committed.conversation_id, slot, write.token])}}
    table.write_all(key_of(_partition(lane), f"{clock:020}#{write.token}") | pointer for lane in write.lanes)


def has_markers(table: Table, lane: Lane) -> bool:
    return any(table.query(_partition(lane), Limit=1))


def marked_slots(table: Table, conversation_id: str) -> set[str]:
    targets = (decode(marker["target"]["S"]) for lane in LANES for marker in table.query(_partition(lane)))
    return {slot for owner, slot, _ in targets if owner == conversation_id}


def marked_entries(
    table: Table, lane: Lane, limit: int, *, patience: float, fence: Callable[[str], bool]
) -> list[Committed]:
    """`fence` is asked to shut out the writer of a commit that has not come after `patience` seconds."""
    entries, stale = [], []
    for marker in list(islice(table.query(_partition(lane), Limit=limit), limit)):
        conversation_id, slot, token = decode(marker["target"]["S"])
        item = table.get(partition(conversation_id), slot)
        if not item:
            if _age(marker) < patience or not fence(conversation_id):
                continue
            item = table.get(partition(conversation_id), slot)
        if item and item["writer"]["S"] == token:
            share = entry_to_json(entry_from_json(commit_in(table, item)), lane)
            entries.append(entry_from_json(share, marker["sk"]["S"]))
        else:
            stale.append(marker)
    table.write_all(deletes=stale)
    return entries


def remove_markers(table: Table, lane: Lane, keys: list[str]) -> None:
    table.write_all(deletes=[key_of(_partition(lane), key) for key in set(keys)])


def _partition(lane: Lane) -> str:
    return f"outbox#{lane}"


def _age(marker: Item) -> float:
    return time.time() - int(marker["sk"]["S"].partition("#")[0]) / 1e6


def committed_from_stream(record: Json, table: Table) -> Committed | None:
    """None unless the record is a new commit with work to do. Only a split one is read from the table."""
    item = record.get("dynamodb", {}).get("NewImage", {})
    is_ours = item.get("pk", {}).get("S", "").startswith(PARTITION_PREFIX)
    if record.get("eventName") != "INSERT" or not is_ours or not item.keys() & {"publish", "jobs"}:
        return None
    if "parts" in item:
        try:
            commit = unpack(table, item)
        except PartsGoneError:
            return None
    else:
        # Lambda gives binary values in base64, and the streams client as bytes.
        body = item["body"]["B"]
        commit = inflate(base64.b64decode(body) if isinstance(body, str) else body)
    check_format(commit["format"])
    return entry_from_json(commit)
