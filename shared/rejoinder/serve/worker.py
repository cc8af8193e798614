"""A worker: a process that takes turns with one model for the server that started it, and does nothing else.

It shares the store with the server. Channels and in-process actions stay there, behind the link.
"""

import gc
import logging
import mmap
import os
import signal
import socket
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast

from rejoinder.app.system import Host, System
from rejoinder.errors import ModelError, ProjectError
from rejoinder.jsontext import Json
from rejoinder.model.model import load_stream
from rejoinder.project.endpoints import read_endpoints
from rejoinder.runtime.assistant import Outcome
from rejoinder.runtime.inbox import LostButtonError
from rejoinder.runtime.models import OneModel
from rejoinder.runtime.ports import ConversationLog, Inbound, Job, Outlet, Route
from rejoinder.serve.host import log_turn
from rejoinder.serve.link import Link
from rejoinder.serve.memory import use_one_heap
from rejoinder.serve.pool import inbound_from_json, inbound_to_json, setup_digest
from rejoinder.settings import Settings
from rejoinder.storage.opening import open_log


class _Server:
    """The server's outlets and actions, as a turn here sees them."""

    def __init__(self, link: Link, channels: Sequence[str]) -> None:
        self._link, self._channels = link, channels

    def get(self, channel: str, /) -> Outlet | None:
        return self if channel in self._channels else None

    def complete(self, inbound: Inbound, log: ConversationLog) -> Inbound | None:
        completed, has_lost_button = self._link.call("complete", inbound_to_json(inbound))
        if has_lost_button:
            raise LostButtonError(inbound_from_json(completed))
        return inbound_from_json(completed) if completed else None

    def render(self, conversation_id: str, route: Route, reply: Json) -> Sequence[Json]:
        """The parts stay with the channel, which may put anything in them."""
        count = self._link.call("count_parts", conversation_id, route.to_json(), reply)
        return [{"reply": reply, "number": number} for number in range(count)]

    def send(self, conversation_id: str, route: Route, part: Json, key: str) -> None:
        self._link.call("send", conversation_id, route.to_json(), part["reply"], part["number"], key)

    def call(self, request: Json, idempotency_key: str) -> tuple[int, Any]:
        status, body = self._link.call("act", request, idempotency_key)
        return status, body


class _WorkerHost(Host):
    def __init__(self, connection: socket.socket, archive: BinaryIO) -> None:
        self._archive, self._system = archive, System(self)
        self.link = Link(
            connection,
            {
                "prepare": self._prepare,
                "converse": lambda inbound: self._system.assistant.handle(inbound_from_json(inbound)),
                "run_job": lambda job: self._system.assistant.run_job(Job(**job)),
                "cpu_seconds": time.process_time,
            },
        )

    @property
    def outlets(self) -> _Server:
        return self._server

    def observe(self, outcome: Outcome) -> None:
        log_turn(outcome, self.endpoints)
        if outcome.llm_usage:
            self.link.tell("count_usage", outcome.llm_usage)

    def _prepare(self, setup: Json) -> None:
        file = Path(setup["endpoints"]) if setup["endpoints"] else None
        if setup_digest(file) != setup["digest"]:
            raise ProjectError(f"rejoinder or {file or 'its settings'} has changed since the server started.")
        self.endpoints = read_endpoints(file)
        self.settings = Settings(**setup["settings"] | {"cors": ()})
        self._server = _Server(self.link, setup["channels"])
        self.action_transport = self._server if setup["has_actions"] else None
        # Mapped, since all who inherit a file share one position in it.
        with self._archive, mmap.mmap(self._archive.fileno(), 0, access=mmap.ACCESS_READ) as stream:
            model = load_stream(cast(BinaryIO, stream), setup["model_name"])
        if model.id != setup["model_id"]:
            raise ModelError(f"{model.name} has been overwritten since it was loaded.")
        self.models = OneModel(model)
        self.log = open_log(
            self.endpoints.tracker_store,
            publishing=setup["publishing"],
            domain=model.domain,
            backlog=self.settings.backlog,
        )
        self.log.watch(lambda: self.link.tell("wake"))
        self._system.check(model)
        _ = self._system.assistant
        # Only now, since the server has given the warnings about the project already.
        logging.getLogger("rejoinder").setLevel(setup["log_level"])
        gc.freeze()


class _ToServer(logging.Handler):
    """So that the server's log, and its --log-file, are whole."""

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link

    def emit(self, record: logging.LogRecord) -> None:
        self._link.tell("log", record.name, record.levelno, self.format(record))


def main() -> None:
    """The arguments are the numbers of two open files: the link's socket, and the model's archive."""
    # A service manager signals every process at once. This one ends when the server closes the link.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    use_one_heap()
    gc.set_threshold(10_000)
    connection, archive = map(int, sys.argv[1:])
    host = _WorkerHost(socket.socket(fileno=connection), os.fdopen(archive, "rb"))
    logging.basicConfig(handlers=[_ToServer(host.link)], format="%(message)s")
    logging.getLogger("rejoinder").setLevel(logging.ERROR)
    host.link.listen()
    if hasattr(host, "log"):
        host.log.close()


if __name__ == "__main__":
    main()
