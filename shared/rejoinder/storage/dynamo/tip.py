"""What a conversation's head item says about its other items, and where its receipts are.

Commits fill a chain of slots, each named by the events and the slots before it. Whoever fills a slot first
has it, which is the whole of the write condition. The head is brought up to date when a lease ends; while it
names a holder, later slots may be filled, and readers follow the chain.

Receipts are part of their commits. The head lists the latest few; the rest are filed under their names.
"""

import time
from dataclasses import dataclass, field, replace

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import RECEIPT_SECONDS, Head
from rejoinder.storage.dynamo.table import LAST, Item, Table, expiry, is_live, key_of, pack, unpack
from rejoinder.storage.encoding import FORMAT_VERSION, check_format, decode, digest, encode, key_for

PARTITION_PREFIX = "conversation#"
HEAD = "head"

# Keeps the head under a kilobyte.
MOST_LISTED = 10


def partition(conversation_id: str) -> str:
    return PARTITION_PREFIX + key_for(conversation_id, 128)


def receipt_name(input_id: str) -> str:
    return digest(input_id)[:24]


@dataclass
class Tip:
    """Stored as a list of its fields, so their order is part of the format."""

    # New each time the conversation begins, so that no item of an erased one is ever mistaken for its own.
    epoch: str
    conversation_id: str = ""
    revision: str = ""
    notes: Json = field(default_factory=dict)
    # The next slot: how many events and slots came before it, replaced ones included.
    offset: int = 0
    serial: int = 0
    # The slot where the present history starts.
    base_offset: int = 0
    base_serial: int = 0
    snapshot_slot: list[int] | None = None
    # The offset and serial of each recent commit that holds a receipt. Older receipts are filed by name.
    receipts: dict[str, list[int]] = field(default_factory=dict)
    filed_until: int = 0
    # Of the last commit, in microseconds. It never goes back, whichever machine's clock gave it.
    clock: int = 0
    # Under retention: after this time the conversation counts as erased, and DynamoDB may remove its items.
    horizon: int | None = None

    @classmethod
    def of(cls, head: Item) -> "Tip":
        if "tip" not in head:
            return cls(head["epoch"]["S"])
        version, *values = decode(head["tip"]["S"])
        check_format(version)
        return cls(*values)

    def text(self) -> str:
        # A list, as the head is written twice a turn and costs a unit for each kilobyte.
        return encode([FORMAT_VERSION, *vars(self).values()])

    def head(self) -> Head:
        return Head(self.offset - self.base_offset, self.revision, decode(encode(self.notes)))

    @property
    def has_expired(self) -> bool:
        return self.horizon is not None and self.horizon < time.time()

    def slot(self, offset: int, serial: int | None = None) -> str:
        """Without a serial, a key just past every slot at that offset."""
        return f"log#{self.epoch}#{offset:012}#{LAST if serial is None else f'{serial:012}'}"

    @property
    def next_slot(self) -> str:
        return self.slot(self.offset, self.serial)

    def follow(self, table: Table, pk: str) -> None:
        """Move over the slots that were filled since the head was written."""
        for item in table.query(pk, self.next_slot, f"log#{self.epoch}#{LAST}"):
            self.offset, self.serial = place_of(item)
            if is_fence(item):
                self.serial += 1
            else:
                self._advance(commit_in(table, item))

    def after(self, commit: Json) -> "Tip":
        """A copy, since other threads may be reading by this one."""
        tip = replace(self, receipts=dict(self.receipts))
        tip._advance(commit)
        return tip

    def _advance(self, commit: Json) -> None:
        """Move over the commit in the next slot."""
        here = [self.offset, self.serial]
        if commit["revision"] != self.revision:
            self.base_offset, self.base_serial = here
            self.snapshot_slot = None
        if "snapshot" in commit:
            self.snapshot_slot = here
        if "receipt" in commit:
            self.receipts[receipt_name(commit["receipt"][0])] = here
        self.conversation_id, self.revision = commit["conversation_id"], commit["revision"]
        self.notes = commit.get("notes", self.notes)
        self.clock, self.filed_until, self.horizon = commit["clock"], commit["filed_until"], commit["horizon"]
        self.offset += len(commit["events"])
        self.serial += 1


def place_of(item: Item) -> tuple[int, int]:
    offset, serial = item["sk"]["S"].split("#")[2:]
    return int(offset), int(serial)


def is_fence(item: Item) -> bool:
    return "fence" in item


def commit_in(table: Table, item: Item) -> Json:
    commit: Json = unpack(table, item)
    check_format(commit["format"])
    return commit


def receipt_expiry(commit: Json) -> float:
    return float(commit["clock"] / 1e6 + RECEIPT_SECONDS)


def find_receipt(table: Table, pk: str, tip: Tip, input_id: str) -> Json | None:
    name = receipt_name(input_id)
    result: Json | None = None
    if name in tip.receipts and (item := table.get(pk, tip.slot(*tip.receipts[name]))):
        commit = commit_in(table, item)
        result = commit["receipt"][1] if receipt_expiry(commit) > time.time() else None
    elif tip.filed_until > time.time() and (item := table.get(pk, _filed(tip, name))) and is_live(item):
        result = unpack(table, item)
    return result


def file_receipts(table: Table, pk: str, tip: Tip) -> None:
    """Empty the tip's list."""
    if not tip.receipts:
        return
    slots = {tip.slot(*place): name for name, place in tip.receipts.items()}
    items = table.query(pk, min(slots), max(slots))
    commits = {item["sk"]["S"]: commit_in(table, item) for item in items if item["sk"]["S"] in slots}
    filed: list[Item] = []
    for slot, commit in commits.items():
        if (expires := receipt_expiry(commit)) > time.time():
            sk = _filed(tip, slots[slot])
            filed.append(
                key_of(pk, sk) | pack(table, pk, sk, commit["receipt"][1], expires) | expiry(expires)
            )
            tip.filed_until = max(tip.filed_until, int(expires) + 1)
    table.write_all(filed)
    tip.receipts = {}


def _filed(tip: Tip, name: str) -> str:
    return f"receipt#{tip.epoch}#{name}"
