"""What moto gets wrong when threads and processes share it."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any


@cache
def mend_moto() -> None:
    from moto.core.config import default_user_config
    from moto.dynamodb.models.table import Table
    from moto.dynamodb.responses import DynamoHandler
    from moto.dynamodbstreams.responses import DynamoDBStreamsHandler
    from moto.sqs.models import Queue

    default_user_config["lambda"]["use_docker"] = False
    # As shipped, two threads can both win one conditional write.
    lock = threading.RLock()
    for handler in (DynamoHandler, DynamoDBStreamsHandler):
        _hold_lock(handler, "call_action", lambda _: lock)
    # As shipped, a message that is sent while another is being deleted can be lost.
    _hold_lock(Queue, "delete_message", lambda queue: queue._messages_lock)
    Table.query = _within_partition(Table.query)  # type: ignore[method-assign]


def _hold_lock(owner: type, name: str, lock_of: Callable[[Any], Any]) -> None:
    method = getattr(owner, name)

    @wraps(method)
    def locked(instance: Any, *arguments: Any) -> Any:
        with lock_of(instance):
            return method(instance, *arguments)

    setattr(owner, name, locked)


def _within_partition(query: Callable[..., Any]) -> Callable[..., Any]:
    """As shipped, every query sorts the whole table."""

    def narrowed(table: Any, hash_key: Any, comparison: Any, bounds: Any, *rest: Any, **named: Any) -> Any:
        if table.range_key_attr and not table.all_indexes():
            items = table.items.get(hash_key, {})
            table.all_items = lambda: [
                item for key, item in items.items() if not comparison or key.compare(comparison, bounds)
            ]
        try:
            return query(table, hash_key, comparison, bounds, *rest, **named)
        finally:
            vars(table).pop("all_items", None)

    return narrowed
