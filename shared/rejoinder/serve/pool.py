"""Sharing turns out among processes, since a turn mostly holds Python's interpreter lock.

The server keeps every connection, the jobs, the rooms and the project's in-process actions. So a worker can
come and go at any time, and nothing but a turn needs to know of it.
"""

import logging
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rejoinder
from rejoinder.app.system import System
from rejoinder.delivery.runner import Repeater
from rejoinder.errors import RejoinderError
from rejoinder.jsontext import Json, digest
from rejoinder.model.model import Model
from rejoinder.runtime.inbox import LostButtonError
from rejoinder.runtime.ports import Inbound, Job, Outlet, Route
from rejoinder.serve.capacity import Demand, has_memory_for, usable_cores
from rejoinder.serve.link import Link, OtherProcessError

if TYPE_CHECKING:
    from rejoinder.serve.host import MachineHost

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 0.5
# With this many workers, reading requests and writing responses is enough for the server to do.
_WORKERS_TO_KEEP_SERVER_BUSY = 3
# A conversation stays with the process that has its tracker, unless that has this many more turns in hand.
_TOLERATED_TURNS = 2
_RETRY_SECONDS = 60


def inbound_to_json(inbound: Inbound) -> Json:
    return {it.name: getattr(inbound, it.name) for it in fields(inbound)} | {"route": inbound.route.to_json()}


def inbound_from_json(told: Json) -> Inbound:
    arguments: Json = told | {"route": Route(**told["route"])}
    return Inbound(**arguments)


def setup_digest(endpoints: Path | None) -> str:
    """Of what a worker reads for itself, and must find as the server did."""
    try:
        return digest(Path(rejoinder.__file__).stat().st_mtime_ns, endpoints and endpoints.read_bytes().hex())
    except OSError:
        return ""


@dataclass(eq=False)
class _Process:
    """The server itself has neither model nor link."""

    model: Model | None = None
    link: Link | None = None
    is_ready: bool = False
    turns: int = 0
    cpu_seconds: float = 0.0


class PooledSystem(System):
    """With `size`, it keeps that many processes, the server included. Without, as many as the load needs."""

    host: "MachineHost"

    def __init__(self, host: "MachineHost", size: int | None) -> None:
        super().__init__(host)
        self._size, self._demand = size, Demand(size or usable_cores())
        self._digest = setup_digest(host.options.endpoints_file)
        self._own = _Process(is_ready=True)
        self._workers: list[_Process] = []
        # Those that take no more turns, and end after the ones in hand.
        self._leaving: list[_Process] = []
        self._attendants: list[threading.Thread] = []
        # By conversation, where its turns in hand are, and how many. One process can count and order them.
        self._in_hand: dict[str, tuple[_Process, int]] = {}
        self._most_at_once, self._looked_at, self._retry_at = 0, time.monotonic(), 0.0
        self._lock = threading.Lock()

    def converse(self, inbound: Inbound) -> list[Json]:
        if self.rooms and self.rooms.hosts(inbound):
            return super().converse(inbound)
        with self._link_for(inbound.conversation_id) as link:
            return link.call("converse", inbound_to_json(inbound)) if link else super().converse(inbound)

    def run_job(self, job: Job) -> None:
        is_for_rooms = self.rooms and self.rooms.takes(job)
        with nullcontext() if is_for_rooms else self._link_for(job.conversation_id) as link:
            if link:
                link.call("run_job", asdict(job))
            else:
                super().run_job(job)

    @contextmanager
    def scaling(self) -> Iterator[None]:
        looking = Repeater("Starting workers", self._adjust, _LOOK_SECONDS)
        if (self._size or usable_cores()) > 1:
            looking.start()
        try:
            yield
        finally:
            looking.stop(10)
            with self._lock:
                self._dismiss(list(self._workers))
            for attendant in self._attendants:
                attendant.join()

    @contextmanager
    def _link_for(self, conversation_id: str) -> Iterator[Link | None]:
        with self._lock:
            before, count = self._in_hand.get(conversation_id, (None, 0))
            process = self._choose(conversation_id, before) if self._workers else self._own
            process.turns += 1
            self._in_hand[conversation_id] = process, count + 1
            self._most_at_once = max(self._most_at_once, len(self._in_hand))
        try:
            yield process.link
        finally:
            with self._lock:
                process.turns -= 1
                latest, count = self._in_hand.pop(conversation_id)
                if count > 1:
                    self._in_hand[conversation_id] = latest, count - 1
                if self._leaving:
                    self._dismiss([])

    def _choose(self, conversation_id: str, before: _Process | None) -> _Process:
        live = self.host.models.live()
        able = [it for it in self._workers if it.is_ready and it.model is live]
        if before and (before is self._own or before in able):
            return before
        if len(able) < _WORKERS_TO_KEEP_SERVER_BUSY:
            able.insert(0, self._own)
        least, usual = min(able, key=lambda it: it.turns), able[hash(conversation_id) % len(able)]
        return usual if least.turns and usual.turns <= least.turns + _TOLERATED_TURNS else least

    def _adjust(self) -> float:
        self._note_demand()
        live = self.host.models.live()
        wanted = (self._size or self._demand.processes) - 1 if live and live.can_answer else 0
        with self._lock:
            current = [it for it in self._workers if it.model is live]
            self._dismiss([it for it in self._workers if it not in current[:wanted]])
        starting = sum(not it.is_ready for it in current)
        for more in range(1, wanted - len(current) + 1):
            if (
                live
                and time.monotonic() >= self._retry_at
                and (self._size or has_memory_for(starting + more))
            ):
                self._start(live)
        return _LOOK_SECONDS

    def _note_demand(self) -> None:
        if self._size:
            return
        used = 0.0
        for process in [self._own, *self._workers]:
            if process.is_ready:
                with suppress(RejoinderError):
                    total = process.link.call("cpu_seconds") if process.link else time.process_time()
                    used, process.cpu_seconds = used + total - process.cpu_seconds, total
        now = time.monotonic()
        self._demand.note(now - self._looked_at, used, self._most_at_once)
        self._looked_at, self._most_at_once = now, len(self._in_hand)

    def _dismiss(self, workers: list[_Process]) -> None:
        """Call it with the lock held."""
        self._workers = [it for it in self._workers if it not in workers]
        self._leaving += workers
        for worker in [it for it in self._leaving if not it.turns]:
            self._leaving.remove(worker)
            if worker.link:
                worker.link.close()

    def _start(self, model: Model) -> None:
        import subprocess

        ours, theirs = socket.socketpair()
        files = [theirs.fileno(), self.host.models.archive_of(model).fileno()]
        # With -P, a file of the project's cannot shadow a library, just as under the `rejoinder` command.
        command = [sys.executable, "-P", "-m", "rejoinder.serve.worker", *map(str, files)]
        with theirs:
            # In a group of its own, which a terminal's Ctrl-C does not reach.
            child = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=files, process_group=0)
        worker = _Process(model)
        worker.link = link = Link(ours, self._handlers(), lambda: self._lose(worker))

        def attend() -> None:
            threading.Thread(
                target=self._prepare, args=(worker, link, self._setup(model)), daemon=True
            ).start()
            link.listen()
            child.wait()

        with self._lock:
            self._workers.append(worker)
        attendant = threading.Thread(target=attend, name="Worker", daemon=True)
        attendant.start()
        self._attendants = [*filter(threading.Thread.is_alive, self._attendants), attendant]

    def _prepare(self, worker: _Process, link: Link, setup: Json) -> None:
        try:
            link.call("prepare", setup)
        except (RejoinderError, OtherProcessError) as error:
            with self._lock:
                if worker in self._workers:
                    logger.warning("A worker could not start, so fewer cores are used. %s", error)
                    self._retry_at = time.monotonic() + _RETRY_SECONDS
                    self._dismiss([worker])
        else:
            worker.is_ready = True
            logger.info("A worker has joined, to share the turns.")

    def _lose(self, worker: _Process) -> None:
        with self._lock:
            if worker.is_ready and worker in self._workers:
                logger.error("A worker ended unexpectedly. Another takes its place.")
                self._dismiss([worker])

    def _setup(self, model: Model) -> Json:
        host, actions = self.host, self.host.endpoints.action_endpoint
        return {
            "digest": self._digest,
            "endpoints": host.options.endpoints_file and str(host.options.endpoints_file),
            "settings": asdict(host.settings),
            "model_name": model.name,
            "model_id": model.id,
            "publishing": host.log.options.publishing,
            "channels": [name for name in host.channels.names if host.channels.get(name)],
            "has_actions": bool(actions and actions.options.get("actions_module")),
            "log_level": logging.getLogger("rejoinder").getEffectiveLevel(),
        }

    def _handlers(self) -> dict[str, Callable[..., Any]]:
        """What a worker's turn asks of the server."""
        host, actions = self.host, self.assistant.actions

        def outlet(route: Json) -> Outlet:
            found = host.channels.get(route["channel"])
            assert found
            return found

        def complete(inbound: Json) -> tuple[Json | None, bool]:
            try:
                completed = host.channels.complete(inbound_from_json(inbound), host.log)
            except LostButtonError as lost:
                return inbound_to_json(lost.inbound), True
            return inbound_to_json(completed) if completed else None, False

        def count_parts(conversation_id: str, route: Json, reply: Json) -> int:
            return len(outlet(route).render(conversation_id, Route(**route), reply))

        def send(conversation_id: str, route: Json, reply: Json, number: int, key: str) -> None:
            parts = outlet(route).render(conversation_id, Route(**route), reply)
            outlet(route).send(conversation_id, Route(**route), parts[number], key)

        return {
            "complete": complete,
            "count_parts": count_parts,
            "send": send,
            "wake": host.log.wake,
            "count_usage": self.llms.count,
            "log": lambda name, level, message: logging.getLogger(name).log(level, "%s", message),
            **({"act": actions.transport.call} if actions else {}),
        }
