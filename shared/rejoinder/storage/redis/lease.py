"""Holding a conversation and writing to it in Redis, under Rasa's key and ours beside it."""

from typing import Any

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Head
from rejoinder.storage.encoding import decode, digest, encode
from rejoinder.storage.head_record import head_of, record_of, timestamps_of
from rejoinder.storage.lease import Lease, LeaseAttempt, Write
from rejoinder.storage.outbox import LANES, entry_to_json
from rejoinder.storage.redis.layout import Layout, events_in, translated

# The key outlasts the lease by a day, since a holder whose time is up may write until another takes over.
_TAKE = """
local holder, held_until = unpack(redis.call('hmget', KEYS[1], 'holder', 'until'))
local is_free = ARGV[3] and (not holder or tonumber(held_until) < tonumber(ARGV[3]))
if holder ~= ARGV[1] and not is_free then return 0 end
redis.call('hset', KEYS[1], 'holder', ARGV[1], 'until', ARGV[2])
return redis.call('expireat', KEYS[1], math.floor(ARGV[2] + 86400))
"""
_RELEASE = "if redis.call('hget', KEYS[1], 'holder') == ARGV[1] then redis.call('del', KEYS[1]) end"


class RedisLease(Lease):
    def __init__(self, attempt: LeaseAttempt, client: Any, layout: Layout, expiry: int | None) -> None:
        super().__init__(attempt, Head())
        self._expiry = expiry
        self._client = client
        self._layout = layout
        self._id = attempt.conversation_id
        self._tracker_key = layout.tracker(self._id)
        self._lease_key, self._head_key = layout.beside(self._id, "lease"), layout.beside(self._id, "head")

    def take(self, now: float) -> bool:
        with translated():
            return bool(
                self._client.eval(_TAKE, 1, self._lease_key, self.attempt.holder, self.attempt.until, now)
            )

    def receipt(self, input_id: str) -> Json | None:
        result: Json | None = self._layout.get_value(self._client, self._id, f"receipt:{digest(input_id)}")
        return result

    def snapshot(self) -> Json | None:
        with translated():
            stored = self._client.hget(self._head_key, "snapshot")
        revision, snapshot = decode(stored) if stored else ("", None)
        return snapshot if revision == self.head.revision else None

    def erase(self) -> None:
        index, mine = self._layout.beside(self._id, "values"), digest(self._id).encode()

        def erase(pipeline: Any) -> None:
            if not self._is_held(pipeline):
                raise self._conflict()
            values = pipeline.zrange(index, 0, -1)
            entries = {outbox: pipeline.xrange(outbox) for outbox in map(self._layout.outbox, LANES)}
            pipeline.multi()
            pipeline.delete(self._tracker_key, self._head_key, index, *values)
            for outbox, waiting in entries.items():
                if ids := [entry_id for entry_id, fields in waiting if fields[b"of"] == mine]:
                    pipeline.xdel(outbox, *ids)

        with translated():
            self._client.transaction(erase, self._lease_key, index)

    def purge(self, *, keep_receipts: bool = False) -> None:
        index = self._layout.beside(self._id, "values")
        if not keep_receipts:
            with translated():
                self._client.delete(index, *self._client.zrange(index, 0, -1))

    def _store(self, write: Write) -> bool:
        def store(pipeline: Any) -> bool:
            record, last_write = pipeline.hmget(self._head_key, "record", "last_write")
            if last_write == write.token.encode():
                return True
            events = events_in(pipeline.get(self._tracker_key))
            found = head_of(record, timestamps_of(events))
            has_moved = (found.position, found.revision) != (self.head.position, self.head.revision)
            if has_moved or not self._is_held(pipeline):
                return False
            pipeline.multi()
            self._queue(pipeline, write, [*([] if write.replaces else events), *write.commit.events])
            return True

        # The write condition: the transaction starts again if the lease, or Rasa's key, changes under it.
        watched = self._lease_key, self._head_key, self._tracker_key
        with translated():
            return bool(self._client.transaction(store, *watched, value_from_callable=True))

    def _queue(self, pipeline: Any, write: Write, events: list[Json]) -> None:
        fields = {"record": record_of(write.head, timestamps_of(events)), "last_write": write.token}
        if write.replaces:
            pipeline.delete(self._head_key, self._tracker_key)
        if write.commit.snapshot is not None:
            fields["snapshot"] = encode([write.head.revision, write.commit.snapshot])
        if events:
            pipeline.set(self._tracker_key, encode({"events": events, "name": self._id}), ex=self._expiry)
        pipeline.hset(self._head_key, mapping=fields).persist(self._head_key)
        if self._expiry:
            pipeline.expire(self._head_key, self._expiry)
        if receipt := write.commit.receipt:
            self._layout.put_value(pipeline, self._id, f"receipt:{digest(receipt.input_id)}", receipt.result)
        for lane in write.lanes:
            entry = encode(entry_to_json(write.committed, lane))
            pipeline.xadd(self._layout.outbox(lane), {"of": digest(self._id), "entry": entry})

    def _is_held(self, pipeline: Any) -> bool:
        return bool(pipeline.hget(self._lease_key, "holder") == self.attempt.holder.encode())

    def _extend(self, until: float) -> bool:
        with translated():
            return bool(self._client.eval(_TAKE, 1, self._lease_key, self.attempt.holder, until))

    def _release(self) -> None:
        with translated():
            self._client.eval(_RELEASE, 1, self._lease_key, self.attempt.holder)
