"""A table with the string keys `pk` and `sk`, and JSON values of any size in its items.

It uses the low-level client, so no number becomes a `Decimal`.
"""

import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from rejoinder.errors import NotFoundError, RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.storage.encoding import decode, encode

# Attribute values as DynamoDB sends them, such as `{"pk": {"S": "..."}}`.
Item = dict[str, dict[str, Any]]

# Sorts after every character of our keys.
LAST = "~"

_KEYS = {("pk", "HASH", "S"), ("sk", "RANGE", "S")}
_BATCH = 25
_BATCH_ATTEMPTS = 9

# Leaves room for keys and flags in an item of 400 KB.
PART_BYTES = 350_000


class WrongTableError(RejoinderError):
    """The table has other keys than ours."""


class RasaTableError(WrongTableError):
    """The table is in one of Rasa's layouts."""


def new_client(region: str | None = None, endpoint_url: str | None = None) -> Any:
    # Late, since the Lambda functions bring a client of their own.
    import boto3
    from botocore.config import Config

    config = Config(
        connect_timeout=2,
        read_timeout=3,
        retries={"mode": "standard", "total_max_attempts": 3},
        max_pool_connections=50,
        tcp_keepalive=True,
    )
    try:
        return boto3.client("dynamodb", region_name=region, endpoint_url=endpoint_url, config=config)
    except (BotoCoreError, ValueError) as error:
        raise RejoinderError(f"DynamoDB cannot be used: {error}") from error


def key_of(pk: str, sk: str) -> Item:
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def key_in(item: Item) -> Item:
    return {"pk": item["pk"], "sk": item["sk"]}


def expiry(expires: float | None) -> Item:
    return {"expires": {"N": str(int(expires) + 1)}} if expires else {}


def is_live(item: Item) -> bool:
    """DynamoDB removes an expired item only within days."""
    return "expires" not in item or int(item["expires"]["N"]) > time.time()


def code_of(error: BaseException | None) -> str:
    return error.response.get("Error", {}).get("Code", "") if isinstance(error, ClientError) else ""


class Table:
    def __init__(self, name: str, client: Any = None) -> None:
        self.name = name
        self.client = client or new_client()

    @property
    def region(self) -> str:
        return str(self.client.meta.region_name)

    def call(self, operation: str, **request: Any) -> Json:
        return self.send(operation, TableName=self.name, **request)

    def attempt(
        self, operation: str, refusal: str = "ConditionalCheckFailedException", **request: Any
    ) -> Json | None:
        """None if it is refused with that code, which by default says that its condition does not hold."""
        try:
            return self.call(operation, **request)
        except UnavailableError as error:
            if code_of(error.__cause__) == refusal:
                return None
            raise

    def get(self, pk: str, sk: str) -> Item | None:
        item: Item | None = self.call("get_item", Key=key_of(pk, sk), ConsistentRead=True).get("Item")
        return item

    def query(self, pk: str, low: str = "!", high: str = LAST, **request: Any) -> Iterator[Item]:
        """Both ends are included. Pages are fetched as they are needed."""
        return self.pages(
            "query",
            KeyConditionExpression="pk = :pk AND sk BETWEEN :low AND :high",
            ExpressionAttributeValues={":pk": {"S": pk}, ":low": {"S": low}, ":high": {"S": high}},
            **request,
        )

    def pages(self, operation: str, **request: Any) -> Iterator[Item]:
        while True:
            page = self.call(operation, ConsistentRead=True, **request)
            yield from page["Items"]
            if "LastEvaluatedKey" not in page:
                return
            request["ExclusiveStartKey"] = page["LastEvaluatedKey"]

    def write_all(self, puts: Iterable[Item] = (), deletes: Iterable[Item] = ()) -> None:
        """In batches, and not atomically."""
        requests = chain(
            ({"PutRequest": {"Item": item}} for item in puts),
            ({"DeleteRequest": {"Key": key_in(item)}} for item in deletes),
        )
        while batch := list(islice(requests, _BATCH)):
            self._write_batch(batch)

    def check(self) -> None:
        """Refuse a table that is missing, or has other keys."""
        if (found := self.attempt("describe_table", "ResourceNotFoundException")) is None:
            raise NotFoundError(f"There is no DynamoDB table '{self.name}' in {self.region}.")
        self._check_keys(found["Table"])

    def restored_from(self) -> tuple[str, str] | None:
        """The name and region of the table that AWS restored this one from, if it did."""
        arn = self.call("describe_table")["Table"].get("RestoreSummary", {}).get("SourceTableArn")
        return (arn.split("/")[1], arn.split(":")[3]) if arn else None

    def ensure(self) -> None:
        """Like `check`, but a missing table is created."""
        try:
            self.check()
        except NotFoundError:
            self._create()

    def _create(self) -> None:
        self.attempt(
            "create_table",
            "ResourceInUseException",
            KeySchema=[{"AttributeName": name, "KeyType": role} for name, role, _ in sorted(_KEYS)],
            AttributeDefinitions=[{"AttributeName": name, "AttributeType": kind} for name, _, kind in _KEYS],
            BillingMode="PAY_PER_REQUEST",
        )
        self.client.get_waiter("table_exists").wait(
            TableName=self.name, WaiterConfig={"Delay": 1, "MaxAttempts": 120}
        )
        # Refused if a process that started with this one has asked already.
        with suppress(self.client.exceptions.ClientError):
            self.client.update_time_to_live(
                TableName=self.name, TimeToLiveSpecification={"Enabled": True, "AttributeName": "expires"}
            )

    def _check_keys(self, description: Json) -> None:
        kinds = {each["AttributeName"]: each["AttributeType"] for each in description["AttributeDefinitions"]}
        keys = [(key["AttributeName"], key["KeyType"]) for key in description["KeySchema"]]
        if {(name, role, kinds[name]) for name, role in keys} == _KEYS:
            return
        found = " and ".join(f"'{name}' ({kinds[name]})" for name, _ in keys)
        fault = (
            f"The DynamoDB table '{self.name}' is keyed by {found}, but needs the partition key 'pk' and the "
            "sort key 'sk', both strings (S)."
        )
        if ("sender_id", "HASH") in keys:
            raise RasaTableError(
                f"{fault} This is Rasa's layout. Name a new table, and move the conversations there with: "
                f"rejoinder store copy --from-table {self.name}"
            )
        raise WrongTableError(f"{fault} Name a table that does not exist yet, and it is created.")

    def _write_batch(self, batch: list[Any]) -> None:
        for attempt in range(_BATCH_ATTEMPTS):
            answer = self.send("batch_write_item", RequestItems={self.name: batch})
            if not (batch := answer.get("UnprocessedItems", {}).get(self.name, [])):
                return
            time.sleep(0.01 * 2**attempt)
        raise UnavailableError(f"The DynamoDB table '{self.name}' keeps throttling writes.")

    def send(self, operation: str, **request: Any) -> Json:
        try:
            answer: Json = getattr(self.client, operation)(**request)
        except (ClientError, BotoCoreError) as error:
            # A table with other keys refuses its first request, so a sound one is never asked for its schema.
            if code_of(error) == "ValidationException" and operation != "describe_table":
                with suppress(UnavailableError):
                    self._check_keys(self.call("describe_table")["Table"])
            raise UnavailableError(f"The DynamoDB table '{self.name}' failed: {error}") from error
        return answer


class PartsGoneError(UnavailableError):
    """The value was erased, or expired, after its item was read."""


def pack(table: Table, pk: str, name: str, value: Any, expires: float | None = None) -> Item:
    """Attributes for the caller's item. Any parts are written first, under `name`, which must be unique."""
    body = zlib.compress(encode(value).encode())
    if len(body) <= PART_BYTES:
        return {"body": {"B": body}}
    prefix, starts = f"part#{name}#", range(0, len(body), PART_BYTES)
    table.write_all(
        key_of(pk, f"{prefix}{number:06}")
        | {"body": {"B": body[start : start + PART_BYTES]}}
        | expiry(expires)
        for number, start in enumerate(starts)
    )
    return {"parts": {"S": prefix}, "part_count": {"N": str(len(starts))}}


def unpack(table: Table, item: Item) -> Any:
    if "parts" not in item:
        return inflate(item["body"]["B"])
    parts = [part["body"]["B"] for part in parts_of(table, item)]
    if len(parts) != int(item["part_count"]["N"]):
        raise PartsGoneError("A large value was removed from DynamoDB while it was being read.")
    return inflate(b"".join(parts))


def inflate(body: bytes) -> Any:
    return decode(zlib.decompress(body))


def parts_of(table: Table, item: Item) -> Iterator[Item]:
    if "parts" in item:
        yield from table.query(item["pk"]["S"], item["parts"]["S"], item["parts"]["S"] + LAST)
