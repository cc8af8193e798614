"""Conversations in Redis, under Rasa's key and opened with Rasa's settings."""

import math
import time
from collections.abc import Iterator
from typing import Any

from redis import Redis

from rejoinder.errors import InputError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Head
from rejoinder.storage.encoding import decode, digest, encode, is_stand_in
from rejoinder.storage.head_record import head_of, timestamps_of
from rejoinder.storage.lease import Lease, LeaseAttempt
from rejoinder.storage.log import Log, LogOptions
from rejoinder.storage.outbox import Committed, Lane, entry_from_json
from rejoinder.storage.redis.layout import Layout, events_in, translated
from rejoinder.storage.redis.lease import RedisLease

_TIMEOUTS: dict[str, Any] = {"socket_timeout": 10, "socket_connect_timeout": 5, "retry": None}


class RedisShelves:
    def __init__(self, client: Any, layout: Layout) -> None:
        self._client, self._prefix = client, f"{layout.ours}shelf:"

    def get(self, shelf: str, key: str) -> Json | None:
        with translated():
            stored = self._client.hget(self._prefix + shelf, key)
        return decode(stored) if stored else None

    def put(self, shelf: str, key: str, value: Json) -> None:
        with translated():
            self._client.hset(self._prefix + shelf, key, encode(value))

    def remove(self, shelf: str, key: str) -> None:
        with translated():
            self._client.hdel(self._prefix + shelf, key)

    def items(self, shelf: str) -> dict[str, Json]:
        with translated():
            return {
                key.decode(): decode(value) for key, value in self._client.hscan_iter(self._prefix + shelf)
            }


class RedisLog(Log):
    def __init__(self, client: Any, layout: Layout, options: LogOptions, expiry: int | None = None) -> None:
        super().__init__(RedisShelves(client, layout), options)
        self.client = client
        self.layout = layout
        self.keeps_job_copies = True
        self._expiry = expiry

    @property
    def lifetime(self) -> float | None:
        return min(filter(None, (super().lifetime, self._expiry)), default=None)

    def head(self, conversation_id: str) -> Head:
        with translated():
            both = self.client.pipeline().hget(self.layout.beside(conversation_id, "head"), "record")
            record, stored = both.get(self.layout.tracker(conversation_id)).execute()
        return head_of(record, timestamps_of(events_in(stored)))

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        with translated():
            return events_in(self.client.get(self.layout.tracker(conversation_id)))[start:stop]

    def conversation_ids(self) -> Iterator[str]:
        prefix = self.layout.trackers
        with translated():
            # A scan may give a key twice.
            for key in set(self.client.scan_iter(f"{prefix}*", count=1000, _type="string")):
                name = key.decode(errors="replace").removeprefix(prefix)
                if is_stand_in(name) and (stored := self.client.get(key)):
                    yield decode(stored)["name"]
                elif prefix or not name.startswith(self.layout.ours):
                    yield name

    def recall(self, conversation_id: str, key: str) -> Any:
        return self.layout.get_value(self.client, conversation_id, f"memo:{digest(key)}")

    def remember(self, conversation_id: str, key: str, value: Any) -> None:
        with translated(), self.client.pipeline() as pipeline:
            self.layout.put_value(pipeline, conversation_id, f"memo:{digest(key)}", value)
            pipeline.execute()

    def expire(self, conversation_id: str, seconds: int) -> None:
        """Until its next write."""
        with translated(), self.client.pipeline() as pipeline:
            pipeline.expire(self.layout.tracker(conversation_id), seconds)
            pipeline.expire(self.layout.beside(conversation_id, "head"), seconds).execute()

    def close(self) -> None:
        self.client.close()

    def _acquire(self, attempt: LeaseAttempt) -> Lease | None:
        lease = RedisLease(attempt, self.client, self.layout, self._expiry)
        if not lease.take(time.time()):
            return None
        with lease.ended_on_failure():
            lease.head = self.head(attempt.conversation_id)
        return lease

    def _entries(self, lane: Lane, limit: int) -> list[Committed]:
        with translated():
            entries = self.client.xrange(self.layout.outbox(lane), count=limit)
        return [entry_from_json(decode(fields[b"entry"]), entry_id.decode()) for entry_id, fields in entries]

    def _remove_entries(self, lane: Lane, keys: list[str]) -> None:
        with translated():
            self.client.xdel(self.layout.outbox(lane), *keys)


def open_redis(
    options: LogOptions,
    host: str | None = "localhost",
    port: int = 6379,
    db: int = 0,
    username: str | None = None,
    password: str | None = None,
    record_exp: float | None = None,
    key_prefix: str | None = None,
    use_ssl: bool = False,
    ssl_keyfile: str | None = None,
    ssl_certfile: str | None = None,
    ssl_ca_certs: str | None = None,
    bare_keys: bool = False,
) -> RedisLog:
    """`bare_keys` is for a database that Rasa 2.0 wrote."""
    if record_exp is not None and record_exp < 0:
        raise InputError("'record_exp' cannot be negative.")
    login: dict[str, Any] = {"db": db, "port": port, "username": username, "password": password, **_TIMEOUTS}
    tls: dict[str, Any] = {
        "ssl_keyfile": ssl_keyfile,
        "ssl_certfile": ssl_certfile,
        "ssl_ca_certs": ssl_ca_certs,
    }
    if host and "://" in host:
        host = host.replace("redis://", "rediss://", 1) if use_ssl else host
        client = _from_url(host, login | (tls if host.startswith("rediss") else {}))
    else:
        client = Redis(host or "localhost", ssl=use_ssl, **login, **tls)
    with translated():
        client.ping()
    return RedisLog(client, _layout(key_prefix, bare_keys), options, math.ceil(record_exp or 0) or None)


def _from_url(url: str, arguments: dict[str, Any]) -> Redis:
    try:
        return Redis.from_url(url, **arguments)
    except ValueError:
        raise InputError("The 'url' of a Redis tracker store is neither a host nor a redis:// URL.") from None


def _layout(key_prefix: str | None, bare_keys: bool) -> Layout:
    if bare_keys:
        return Layout(trackers="")
    if key_prefix and key_prefix.isalnum():
        return Layout(f"{key_prefix}:tracker:", f"{key_prefix}:rejoinder:")
    if key_prefix:
        # Ignoring it, as Rasa does, would let two assistants read each other's conversations.
        raise InputError(
            f"The key_prefix '{key_prefix}' may hold only letters and digits. Rasa ignores such a prefix, so "
            "remove it to go on with the stored conversations, or correct it to begin a separate set."
        )
    return Layout()
