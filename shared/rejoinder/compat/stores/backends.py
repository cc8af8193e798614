"""The stores that stand on a log. `plain` and `awaited` give each its public calls."""

import json
import math
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from rejoinder.compat.stores.base import StoreBase, latest_session, new_events
from rejoinder.compat.tracker import DialogueStateTracker
from rejoinder.conversation.events import Event
from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain
from rejoinder.project.endpoints import Endpoint
from rejoinder.runtime.ports import Commit
from rejoinder.runtime.trackers import stored_event
from rejoinder.storage.opening import open_log

ALL_SESSIONS = "retrieve_events_from_previous_conversation_sessions"


class OnLog(StoreBase):
    # Rasa's memory and Redis stores cut at the action that starts a session, the others just after it.
    _session_has_its_action = False
    # Its `type` in `endpoints.yml`.
    kind: str
    log: Any

    def __init__(self, domain: Domain | None, event_broker: Any, keys: Json) -> None:
        super().__init__(domain, event_broker, bool(keys.pop(ALL_SESSIONS, False)))
        given = {key: value for key, value in keys.items() if value is not None}
        self.log = self._open(Endpoint(type=self.kind, options=given))

    def close(self) -> None:
        self.log.close()

    def _open(self, endpoint: Endpoint) -> Any:
        return open_log(endpoint)

    def _save(self, tracker: DialogueStateTracker, timeout: float | None = None) -> Sequence[Event]:
        """Gives the events that were new."""
        with self.log.hold(tracker.sender_id, wait=self.log.patience) as hold:
            events = new_events(self.log, tracker.sender_id, tracker.events_from(0))
            if events or not hold.head.revision:
                hold.append(Commit([event.as_dict() for event in events], publish=False))
            self._saved(tracker.sender_id, timeout)
        return events

    def _saved(self, sender_id: str, timeout: float | None) -> None:
        """Only Redis can keep a tracker for a given time."""

    def _retrieve(self, sender_id: str, *, whole: bool) -> DialogueStateTracker | None:
        head = self.log.head(sender_id)
        if not head.revision:
            return None
        if whole or self.retrieve_events_from_previous_conversation_sessions:
            events = self.log.read(sender_id)
        else:
            events = latest_session(
                self.log, sender_id, head.position, with_action=self._session_has_its_action
            )
        tracker = self.init_tracker(sender_id)
        tracker.extend(map(stored_event, events))
        return tracker

    def _keys(self) -> list[str]:
        return list(self.log.conversation_ids())


class InMemory(OnLog):
    kind = "memory"
    _session_has_its_action = True

    def __init__(self, domain: Domain | None = None, event_broker: Any = None, **kwargs: Any) -> None:
        super().__init__(domain, event_broker, {ALL_SESSIONS: kwargs.get(ALL_SESSIONS)})

    @property
    def store(self) -> dict[str, str]:
        """A copy of every tracker, serialised."""
        return {name: json.dumps({"events": self.log.read(name), "name": name}) for name in self._keys()}


class Redis(OnLog):
    kind = "redis"
    _session_has_its_action = True

    def __init__(
        self,
        domain: Domain | None = None,
        host: str | None = "localhost",
        port: int = 6379,
        db: int = 0,
        username: str | None = None,
        password: str | None = None,
        event_broker: Any = None,
        record_exp: float | None = None,
        key_prefix: str | None = None,
        use_ssl: bool = False,
        ssl_keyfile: str | None = None,
        ssl_certfile: str | None = None,
        ssl_ca_certs: str | None = None,
        **kwargs: Any,
    ) -> None:
        kwargs |= {"host": host, "port": port, "db": db, "username": username, "password": password}
        kwargs |= {"record_exp": record_exp, "key_prefix": key_prefix, "use_ssl": use_ssl}
        kwargs |= {"ssl_keyfile": ssl_keyfile, "ssl_certfile": ssl_certfile, "ssl_ca_certs": ssl_ca_certs}
        super().__init__(domain, event_broker, kwargs)
        self.red = self.log.client
        self.record_exp = record_exp
        self.key_prefix: str = self.log.layout.trackers

    def _saved(self, sender_id: str, timeout: float | None) -> None:
        if seconds := float(timeout or self.record_exp or 0):
            self.log.expire(sender_id, math.ceil(seconds))


class Dynamo(OnLog):
    kind = "dynamo"

    def __init__(
        self,
        domain: Domain | None = None,
        table_name: str = "states",
        region: str = "us-east-1",
        event_broker: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(domain, event_broker, kwargs | {"table_name": table_name, "region": region})
        self.table_name = table_name
        self.region = region
        self.client = self.log.table.client

    @cached_property
    def db(self) -> Any:
        return self.get_or_create_table(self.table_name)

    def get_or_create_table(self, table_name: str) -> Any:
        """As boto3's `Table` resource."""
        import boto3

        from rejoinder.storage.dynamo.table import Table

        Table(table_name, self.client).ensure()
        return boto3.resource("dynamodb", self.region, endpoint_url=self.client.meta.endpoint_url).Table(
            table_name
        )

    @staticmethod
    def serialise_tracker(tracker: DialogueStateTracker) -> Json:
        """The item that Rasa would write. Ours hold JSON text, and never a `Decimal`."""
        dialogue: Json = json.loads(StoreBase.serialise_tracker(tracker), parse_float=Decimal)
        return dialogue | {"sender_id": tracker.sender_id}


class Mongo(OnLog):
    kind = "mongod"

    def __init__(
        self,
        domain: Domain | None = None,
        host: str | None = "mongodb://localhost:27017",
        db: str = "rasa",
        username: str | None = None,
        password: str | None = None,
        auth_source: str | None = "admin",
        collection: str = "conversations",
        event_broker: Any = None,
        **kwargs: Any,
    ) -> None:
        kwargs |= {"host": host, "db": db, "username": username, "password": password}
        super().__init__(
            domain, event_broker, kwargs | {"auth_source": auth_source, "collection": collection}
        )
        self.collection = collection
        self.db = self.conversations.database
        self.client = self.db.client

    @property
    def conversations(self) -> Any:
        return self.log.collection
