"""The one pointer that says which model is live.

It is an item of the stack's table, where one item can take 3,000 reads a second.
"""

import hashlib
import json
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from rejoinder.aws.clients import calling_aws, client, ignoring
from rejoinder.errors import ModelError

FORMAT = 1
# No function trusts what it read for longer than this.
FRESH_SECONDS = 3.0
_REMEMBERED = 10
# template.yaml keeps the functions that only run turns from writing to this partition.
_KEY = {"pk": {"S": "stack#model"}, "sk": {"S": "pointer"}}


@dataclass(frozen=True, slots=True)
class Pointer:
    live: str | None = None
    # Newest first.
    earlier: tuple[str, ...] = ()
    candidate: str | None = None
    # The percentage of new conversations that the candidate takes.
    share: float = 0
    # What the last deployment brought, so that deploying it again undoes no promotion or rollback.
    deployed: str | None = None
    # The models of rooms' other assistants: the name that rooms.yml has, and the one in the bucket.
    beside: dict[str, str] = field(default_factory=dict)

    def name_for(self, conversation_id: str, pinned: str | None) -> str | None:
        if self.candidate is None:
            return self.live
        if pinned in (self.live, self.candidate) and pinned is not None:
            return pinned
        digest = hashlib.sha256(f"{self.candidate}/{conversation_id}".encode(errors="surrogatepass")).digest()
        return self.candidate if int.from_bytes(digest[:4]) < self.share / 100 * 2**32 else self.live

    def promoted(self, name: str | None, share: float = 100) -> Self:
        if share < 100 and self.live not in (None, name):
            return replace(self, candidate=name, share=share)
        earlier = self.earlier if self.live in (None, name) else (str(self.live), *self.earlier)
        return replace(self, live=name, earlier=earlier[:_REMEMBERED], candidate=None, share=0)

    def rolled_back(self) -> Self:
        if self.candidate:
            return replace(self, candidate=None, share=0)
        if not self.earlier:
            raise ModelError("No model was live before this one, so there is nothing to go back to.")
        return replace(self, live=self.earlier[0], earlier=self.earlier[1:])

    def as_text(self) -> str:
        return json.dumps({"version": FORMAT} | asdict(self))

    @classmethod
    def from_text(cls, text: str) -> Self:
        stored = json.loads(text)
        if stored.pop("version") > FORMAT:
            raise ModelError("The model pointer was written by a newer rejoinder. Upgrade this one.")
        return cls(**stored | {"earlier": tuple(stored["earlier"])})


@dataclass(frozen=True, slots=True)
class PointerStore:
    table: str

    def read(self, *, patient: bool = True) -> Pointer:
        return self._read(client("dynamodb") if patient else client("dynamodb", attempts=1, timeout=1))[0]

    def update(self, change: Callable[[Pointer], Pointer]) -> Pointer:
        """Changes that meet are made one after the other, each to the result of the one before."""
        while True:
            pointer, seen = self._read(client("dynamodb"))
            changed, revision = change(pointer), {"S": uuid.uuid4().hex}
            with calling_aws("The model pointer"), ignoring("ConditionalCheckFailedException"):
                client("dynamodb").put_item(
                    TableName=self.table,
                    Item=_KEY | {"pointer": {"S": changed.as_text()}, "revision": revision},
                    # Our own revision is there if the answer was lost and the client has sent this again.
                    ConditionExpression="attribute_not_exists(pk) OR revision IN (:seen, :own)",
                    ExpressionAttributeValues={":seen": seen or revision, ":own": revision},
                )
                return changed

    def _read(self, dynamodb: Any) -> tuple[Pointer, Any]:
        with calling_aws("The model pointer"):
            item = dynamodb.get_item(TableName=self.table, Key=_KEY, ConsistentRead=True).get("Item")
        return (Pointer.from_text(item["pointer"]["S"]), item["revision"]) if item else (Pointer(), None)
