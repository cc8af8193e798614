"""What a turn needs from the world. Adapters in `storage`, `channels` and `aws` provide it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from rejoinder.jsontext import Json

# Longer than any messenger goes on retrying: WhatsApp does for seven days.
RECEIPT_SECONDS = 8 * 24 * 3600
# Begins the name of an owner that lets callers choose any id, and so yields to one that authenticates.
OPEN_OWNER = "open:"
INSPECTOR_OWNER = OPEN_OWNER + "inspector"
# The kind of job that masks a stored conversation.
MASKING_JOB = "privacy"
ANOTHER_CHANNELS = "This conversation belongs to another channel."


@dataclass(frozen=True, slots=True)
class Job:
    """Work that must outlive the process: a messenger's message, a reminder, a send.

    Jobs run at least once. Those of one conversation that have no `due` time run in order.
    """

    kind: str
    conversation_id: str
    # The same for every repeat of this job, and unique within its conversation.
    id: str
    payload: Json = field(default_factory=dict)
    due: float | None = None


@dataclass(frozen=True, slots=True)
class Receipt:
    """The result of an input, kept for `RECEIPT_SECONDS` so that a repeat runs nothing."""

    input_id: str
    result: Json


@dataclass(frozen=True, slots=True)
class Commit:
    """Stored whole or not at all. The relay then publishes its events and queues its jobs."""

    # Any JSON objects with an `event` type and a `timestamp`: tracker events, or a room's.
    events: Sequence[Json]
    # A small document that the next holder finds in its `Head`; None keeps the present one.
    notes: Json | None = None
    jobs: Sequence[Job] = ()
    receipt: Receipt | None = None
    publish: bool = True
    # Describes the conversation just after this commit. Disposable, so it need not be stored atomically.
    snapshot: Json | None = None
    # What is published in place of the events, one for one, where those must be masked.
    published: Sequence[Json] | None = None


@dataclass(frozen=True, slots=True)
class Head:
    """Where a conversation's log ends. An unknown conversation has position 0."""

    position: int = 0
    # Differs after the history was replaced, or deleted and begun again, so that caches notice.
    revision: str = ""
    notes: Json = field(default_factory=dict)


class Hold(Protocol):
    """The lease on one conversation."""

    @property
    def head(self) -> Head:
        """Exact when the lease was taken, and moved on by this holder's writes."""

    def append(self, commit: Commit) -> None:
        """Raises `WriteConflictError` if the lease has passed to another, or the log has moved."""

    def replace(self, commit: Commit) -> None:
        """Make these events the whole history."""

    def purge(self, *, keep_receipts: bool = False) -> None:
        """Remove what is left of replaced histories, and the receipts and remembered values beside them."""

    def receipt(self, input_id: str) -> Json | None: ...

    def snapshot(self) -> Json | None:
        """The newest one of this revision, if any."""

    def renew(self, seconds: float) -> None:
        """Keep the lease for that long from now, unless this process dies. Usually free."""


class ConversationLog(Protocol):
    """Ids are any text. Failures of the store are raised as `UnavailableError`."""

    def hold(self, conversation_id: str, *, wait: float) -> AbstractContextManager[Hold]:
        """Wait for the lease for up to `wait` seconds, then raise `BusyError`. Creates no conversation."""

    def head(self, conversation_id: str) -> Head: ...

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        """The events at those positions, at a cost that depends on their number alone."""

    def conversation_ids(self) -> Iterator[str]: ...

    def recall(self, conversation_id: str, key: str) -> Any:
        """What `remember` stored, or None."""

    def remember(self, conversation_id: str, key: str, value: Any) -> None:
        """Keep a JSON value beside the log for `RECEIPT_SECONDS`: how far a send got, what an action said."""


class JobQueue(Protocol):
    def put(self, job: Job) -> None:
        """Durable once it returns."""


@dataclass(frozen=True, slots=True)
class Route:
    """How to reach a person from a process that has never heard from them."""

    channel: str
    # Whatever else the channel needs, such as a chat id, thread or service URL. Stored, so never a secret.
    address: Json = field(default_factory=dict)

    def to_json(self) -> Json:
        return {"channel": self.channel, "address": self.address}


@dataclass(frozen=True, slots=True)
class Inbound:
    """A person's message, from a channel that has authenticated it."""

    conversation_id: str
    text: str
    route: Route
    # A conversation belongs to the owner that began it. None is the open owner of REST and callback.
    owner: str | None = None
    # The messenger's delivery id or the caller's idempotency key.
    input_id: str | None = None
    metadata: Json | None = None
    # What the event records, if not the route's channel. The caller may choose it, so it proves nothing.
    input_channel: str | None = None
    # With it, a bare number picks that button of the latest reply.
    numbered_buttons: bool = False
    received_at: float = field(default_factory=lambda: time.time())
    # For a choice: the position that its sender had read to. It is refused if anything was said since.
    seen: int | None = None


class Outlet(Protocol):
    """The sending half of a channel."""

    def render(self, conversation_id: str, route: Route, reply: Json) -> Sequence[Json]:
        """The calls that deliver one reply, in order. Always the same ones for the same reply.

        Its keys are among `text`, `buttons`, `quick_replies`, `image`, `attachment`, `elements`, `custom`,
        and `metadata` for the response's other keys.
        """

    def send(self, conversation_id: str, route: Route, part: Json, key: str) -> None:
        """Raises `UnavailableError` if trying again may work, and another `RejoinderError` if it cannot.

        `key` is the same for every attempt at this part.
        """


class Outlets(Protocol):
    def get(self, channel: str, /) -> Outlet | None:
        """None for a channel that is not configured, or that answers only in its HTTP response."""

    def complete(self, inbound: Inbound, log: ConversationLog) -> Inbound | None:
        """Do what was too slow for the webhook, such as fetching the text. None drops the message."""


class NoOutlets:
    def get(self, channel: str, /) -> Outlet | None:
        return None

    def complete(self, inbound: Inbound, log: ConversationLog) -> Inbound | None:
        return inbound


@dataclass(frozen=True, slots=True)
class Handshake:
    # As the client asked for it, before any rewrite in front of the gateway.
    path: str
    query: Mapping[str, str]
    # Names are in lower case.
    headers: Mapping[str, str]


class Sockets(Protocol):
    def send(self, connection_id: str, text: str) -> bool:
        """False if the connection has gone."""

    def close(self, connection_id: str) -> None: ...


class SocketEndpoint(Protocol):
    """One protocol. Each call may come in another process, so the host stores `session` between them."""

    def accepts(self, path: str) -> bool: ...

    def connect(self, connection_id: str, handshake: Handshake) -> Json:
        """The session, or a `RejoinderError` to refuse. Nothing can be sent yet."""

    def opened(self, connection_id: str, session: Json) -> None:
        """Called once, as soon as sending is possible."""

    def receive(self, connection_id: str, session: Json, text: str) -> Json | None:
        """A new session to store, or None to keep this one."""

    def disconnect(self, connection_id: str, session: Json) -> None: ...
