"""Chat messages in DynamoDB, an item each, in a table that other data may share.

    pk                  sk
    chat#keys           KEY                                 the head: generation, counter and format
    chat#KEY            message#GENERATION#STATE#POSITION   a message
    chat#KEY            part#GENERATION#TOKEN#N             a piece of a large message

KEY is a digest. Only the generation that the head names counts, so one write to the head replaces or deletes
a list of any size. The heads share a partition so that listing them needs no Scan.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from rejoinder.chat.lists import StoredText, position
from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.storage import encoding
from rejoinder.storage.dynamo.table import (
    LAST,
    Item,
    PartsGoneError,
    Table,
    code_of,
    is_live,
    key_in,
    key_of,
    new_client,
    pack,
    parts_of,
    unpack,
)

T = TypeVar("T")

_HEADS = "chat#keys"
_ATTEMPTS = 20
# No write takes this long, so an older generation that no head names was left by a crash.
_ABANDONED_SECONDS = 3600
_OUR_FORMAT = "(attribute_not_exists(pk) OR format_version <= :format)"
_FORMAT = {":format": {"N": str(encoding.FORMAT_VERSION)}}


class DynamoLists:
    def __init__(self, table: str, region: str | None, endpoint_url: str | None) -> None:
        self._table = Table(table, new_client(region, endpoint_url))

    def append(self, key: str, texts: Sequence[str], archived: bool, expires: int | None) -> None:
        def entries(last: int) -> list[tuple[str, str, bool]]:
            return [(position(at), text, archived) for at, text in enumerate(texts, last - len(texts) + 1)]

        self._add(key, len(texts), entries, expires)

    def insert(self, key: str, position: str, text: str, expires: int | None) -> None:
        self._add(key, 0, lambda _: [(position, text, False)], expires)

    def replace(self, key: str, entries: Sequence[tuple[str, bool]], expires: int | None) -> None:
        before, generation = self._head(key), _new_generation()
        self._put(key, generation, [(position(at), *entry) for at, entry in enumerate(entries, 1)], expires)
        head: Item = {
            "chat_key": {"S": encoding.encode(key)},
            "format_version": _FORMAT[":format"],
            "generation": {"S": generation},
            "added": {"N": str(len(entries))},
        }
        answer = self._table.call(
            "put_item", Item=_head_key(key) | head | _expiry(expires), ReturnValues="ALL_OLD"
        )
        # A put that the client repeated reports our own head as the old one.
        for old in {_generation(before), _generation(answer.get("Attributes"))} - {generation, ""}:
            self._sweep(key, old, old + LAST)

    def read(
        self, key: str, archived: bool, limit: int | None = None, newest_first: bool = False
    ) -> list[StoredText]:
        request: Json = {"ScanIndexForward": not newest_first}
        if limit is not None and limit < 1000:
            request["Limit"] = limit + 5
        return self._of_one_generation(
            key,
            lambda generation: list(
                islice(self._entries(self._items(key, generation, archived, **request)), limit)
            ),
        )

    def count(self, key: str, archived: bool) -> int:
        request = {"ProjectionExpression": "sk, expires"}
        return len(
            self._of_one_generation(
                key, lambda generation: list(self._items(key, generation, archived, **request))
            )
        )

    def remove(self, entry: StoredText) -> bool:
        answer = self._table.call("delete_item", Key=key_in(entry.handle), ReturnValues="ALL_OLD")
        self._table.write_all(deletes=parts_of(self._table, answer.get("Attributes", {})))
        # If the client had to repeat the request, its first try may be what removed the item. Saying that
        # it was not would make the caller remove a second message.
        return "Attributes" in answer or answer["ResponseMetadata"].get("RetryAttempts", 0) > 0

    def archive(self, entry: StoredText) -> bool:
        # The state is in the sort key, so that reading the active messages never pays for the archive.
        item, name = entry.handle, self._table.name
        moved = item | {"sk": {"S": item["sk"]["S"].replace("#active#", "#archived#")}}
        delete = {"TableName": name, "Key": key_in(item), "ConditionExpression": "attribute_exists(pk)"}
        steps = [{"Delete": delete}, {"Put": {"TableName": name, "Item": moved}}]
        try:
            self._table.send("transact_write_items", TransactItems=steps)
        except UnavailableError as error:
            reasons = getattr(error.__cause__, "response", {}).get("CancellationReasons", [])
            if not {it["Code"] for it in reasons} & {"ConditionalCheckFailed", "TransactionConflict"}:
                raise
            return False
        return True

    def drop(self, key: str) -> list[StoredText] | None:
        entries = None
        if head := self._head(key):
            answer = self._table.call("delete_item", Key=_head_key(key), ReturnValues="ALL_OLD")
            head = answer.get("Attributes", head)
            generation = _generation(head)
            entries = list(self._entries(self._items(key, generation, False))) if is_live(head) else None
            self._sweep(key, generation, generation + LAST)
        self._sweep(key, "", _generation_at(time.time() - _ABANDONED_SECONDS))
        return entries

    def erase(self, key: str) -> None:
        # The head goes last, so that an erasure which is cut short leaves a key that can still be found.
        self._sweep(key, "", LAST)
        self._table.call("delete_item", Key=_head_key(key))

    def rewrite(self, entry: StoredText, text: str) -> None:
        old = entry.handle
        name = f"{old['sk']['S'].split('#')[1]}#{encoding.new_token()}"
        new = (
            key_in(old)
            | pack(self._table, old["pk"]["S"], name, text, entry.expires)
            | _expiry(entry.expires)
        )
        is_done = (
            self._table.attempt("put_item", Item=new, ConditionExpression="attribute_exists(pk)") is not None
        )
        self._table.write_all(deletes=parts_of(self._table, old if is_done else new))

    def scrub(self) -> None:
        """DynamoDB removes what has expired by itself, within a few days."""

    def keys(self) -> list[str]:
        heads = self._in_table(lambda: list(self._table.query(_HEADS)))
        return [encoding.decode(head["chat_key"]["S"]) for head in heads if is_live(head)]

    def close(self) -> None:
        self._table.client.close()

    def _add(
        self, key: str, count: int, entries: Callable[[int], list[tuple[str, str, bool]]], expires: int | None
    ) -> None:
        for _ in range(_ATTEMPTS):
            head = self._in_table(lambda: self._reserve(key, count, expires))
            items = self._put(key, _generation(head), entries(int(head["added"]["N"])), expires)
            if _generation(self._head(key)) == _generation(head):
                return
            # The list was replaced or deleted meanwhile, perhaps before these were in it. They go after that.
            for item in items:
                self._table.write_all(deletes=[item, *parts_of(self._table, item)])
        raise _too_busy()

    def _reserve(self, key: str, count: int, expires: int | None) -> Item:
        """Count `count` more positions, in a head that lasts as long as its longest-lived message."""
        values = _FORMAT | {
            ":count": {"N": str(count)},
            ":key": {"S": encoding.encode(key)},
            ":generation": {"S": _new_generation()},
        }

        def update(change: str, condition: str, more: Item) -> Json | None:
            return self._table.attempt(
                "update_item",
                Key=_head_key(key),
                UpdateExpression="ADD added :count SET chat_key = :key, format_version = :format, "
                f"generation = if_not_exists(generation, :generation){change}",
                ConditionExpression=_OUR_FORMAT + condition,
                ExpressionAttributeValues=values | more,
                ReturnValues="ALL_NEW",
            )

        for _ in range(_ATTEMPTS):
            if expires is None:
                answer = update(" REMOVE expires", "", {})
            else:
                later = " AND (attribute_not_exists(pk) OR expires <= :expires)"
                answer = update(", expires = :expires", later, {":expires": {"N": str(expires)}})
                answer = answer or update("", " AND attribute_exists(pk)", {})
            if answer:
                return dict(answer["Attributes"])
            # Raises if the refusal was for a newer format.
            self._head(key)
        raise _too_busy()

    def _put(
        self, key: str, generation: str, entries: list[tuple[str, str, bool]], expires: int | None
    ) -> list[Item]:
        pk = _partition(key)
        items = [
            key_of(pk, _prefix(generation, archived) + at)
            | pack(self._table, pk, f"{generation}#{encoding.new_token()}", text, expires)
            | _expiry(expires)
            for at, text, archived in entries
        ]
        self._table.write_all(items)
        return items

    def _head(self, key: str) -> Item | None:
        head = self._in_table(lambda: self._table.get(_HEADS, encoding.digest(key)))
        if head:
            encoding.check_format(int(head["format_version"]["N"]))
        return head

    def _in_table(self, request: Callable[[], T]) -> T:
        """A table that is missing is created by its first use, so one that exists costs no extra call."""
        try:
            return request()
        except UnavailableError as error:
            if code_of(error.__cause__) != "ResourceNotFoundException":
                raise
        self._table.ensure()
        return request()

    def _of_one_generation(self, key: str, read: Callable[[str], list[T]]) -> list[T]:
        head = self._head(key)
        for _ in range(_ATTEMPTS):
            if not head or not is_live(head):
                return []
            found, generation = read(_generation(head)), _generation(head)
            if _generation(head := self._head(key)) == generation:
                return found
        raise _too_busy()

    def _items(self, key: str, generation: str, archived: bool, **request: Any) -> Iterator[Item]:
        prefix = _prefix(generation, archived)
        return filter(is_live, self._table.query(_partition(key), prefix, prefix + LAST, **request))

    def _entries(self, items: Iterable[Item]) -> Iterator[StoredText]:
        for item in items:
            _, _, state, at = item["sk"]["S"].split("#")
            expires = int(item["expires"]["N"]) if "expires" in item else None
            try:
                yield StoredText(at, unpack(self._table, item), state == "archived", item, expires)
            except PartsGoneError:
                # Parts are removed after their message, so a message that is still there is damaged.
                if self._table.get(item["pk"]["S"], item["sk"]["S"]):
                    raise RejoinderError(
                        f"The chat message {item['sk']['S']} has lost some of its parts."
                    ) from None

    def _sweep(self, key: str, first: str, last: str) -> None:
        for kind in ("message#", "part#"):
            found = self._table.query(
                _partition(key), kind + first, kind + last, ProjectionExpression="pk, sk"
            )
            self._table.write_all(deletes=found)


def _partition(key: str) -> str:
    return f"chat#{encoding.digest(key)}"


def _head_key(key: str) -> Item:
    return key_of(_HEADS, encoding.digest(key))


def _prefix(generation: str, archived: bool) -> str:
    return f"message#{generation}#{'archived' if archived else 'active'}#"


def _expiry(expires: int | None) -> Item:
    return {"expires": {"N": str(expires)}} if expires else {}


def _generation(head: Item | None) -> str:
    return str(head["generation"]["S"]) if head else ""


def _generation_at(moment: float) -> str:
    return f"{int(moment):09x}"


def _new_generation() -> str:
    return _generation_at(time.time()) + encoding.new_token()


def _too_busy() -> UnavailableError:
    return UnavailableError("This chat is being replaced over and over by someone else. Try again.")
