"""The host of `run` and `shell`: one machine, with a project's files."""

import asyncio
import logging
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from starlette.routing import BaseRoute
from starlette.types import ASGIApp

from rejoinder.app.routes import admin_routes, public_routes
from rejoinder.app.system import Host
from rejoinder.channels.registry import load_channels
from rejoinder.delivery.brokers.configure import broker_from_endpoint
from rejoinder.delivery.copies import local_queue
from rejoinder.delivery.queue import SqliteJobQueue
from rejoinder.delivery.runner import Repeater
from rejoinder.delivery.service import DeliveryService
from rejoinder.errors import InputError, ModelError, ProjectError
from rejoinder.http.app import build_app
from rejoinder.http.inference import parse_routes, predict_routes
from rejoinder.http.info import openapi_route
from rejoinder.http.models import model_routes
from rejoinder.http.training import Training
from rejoinder.jsontext import Json
from rejoinder.model.archive import newest_archive
from rejoinder.model.model import load_model
from rejoinder.project.endpoints import Endpoints
from rejoinder.project.files import rooms_file
from rejoinder.runtime import model_sources
from rejoinder.runtime.assistant import Outcome
from rejoinder.runtime.models import OneModel
from rejoinder.serve.models import LocalModels
from rejoinder.serve.pool import PooledSystem
from rejoinder.serve.retraining import Retraining
from rejoinder.serve.sockets import SocketHost
from rejoinder.settings import Settings
from rejoinder.storage.fail_safe import FailSafeLog
from rejoinder.storage.opening import open_log
from rejoinder.storage.sql.sqlite import MEMORY

if TYPE_CHECKING:
    from rejoinder.channels.socketio.server import SocketIoServer
    from rejoinder.insights.service import Insights
    from rejoinder.rooms.attachments import FolderAttachments
    from rejoinder.rooms.config import BotSpec

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    """What the flags of `run`, `shell` and `local` ask for."""

    model: str = "models"
    settings: Settings = field(default_factory=Settings)
    endpoints: Endpoints = field(default_factory=Endpoints)
    credentials: dict[str, Json] = field(default_factory=lambda: {"rest": {}})
    remote_storage: str | None = None
    enable_api: bool = False
    endpoints_file: Path | None = None
    # How many processes take turns. None is as many as the load needs.
    workers: int | None = 1


class MachineHost(Host):
    models: LocalModels
    queue: SqliteJobQueue
    sockets: SocketHost

    def __init__(self, options: Options, models: LocalModels, *, with_rooms: bool = True) -> None:
        self.options, self.settings, self.endpoints = options, options.settings, options.endpoints
        self.models, self.channels = models, load_channels(options.credentials)
        policy = self.endpoints.privacy
        self._broker, live = (
            broker_from_endpoint(self.endpoints.event_broker, is_masked=policy is not None),
            models.live(),
        )
        self.log = open_log(
            self.endpoints.tracker_store,
            publishing=self._broker is not None,
            domain=live and live.domain,
            backlog=self.settings.backlog,
        )
        self.queue = local_queue(self.log, self.settings.backlog)
        self.queue.scrubs = policy is not None and (
            policy.secrets is not None or policy.shortest_wait is not None
        )
        keys = (
            store.options if (store := self.endpoints.tracker_store) and "." not in (store.type or "") else {}
        )
        self._lifetime: float = self.log.options.retention_seconds or float(keys.get("record_exp") or 0)
        if with_rooms and rooms_file():
            self._read_rooms()
        self.system = PooledSystem(self, self._processes())
        self._socketio: SocketIoServer | None = None
        # Built now, so that a fault in the project stops the start and not a later turn.
        _ = self.system.assistant
        models.check = self.system.check
        models.check(live)
        if rooms := self.system.rooms:
            for name in filter(rooms.assistants.has, rooms.rooms.config.bots):
                rooms.assistants.get(name)

    @cached_property
    def files(self) -> "FolderAttachments":  # type: ignore[override]
        from rejoinder.rooms.attachments import FolderAttachments

        return FolderAttachments()

    def models_of(self, bot: "BotSpec") -> OneModel:
        path = Path(str(bot.model_path))
        try:
            model = load_model(path)
        except ModelError as error:
            advice = f"in its own folder, with --fixed-model-name {path.name}"
            raise ProjectError(
                f"The assistant '{bot.name}' has no model. {error} ({advice})", bot.source
            ) from None
        self.system.check(model)
        return OneModel(model)

    def open_insights(self) -> "Insights":
        from rejoinder.insights.index import Index
        from rejoinder.insights.service import Insights

        return Insights(self.log, Index.of_store(self.endpoints.tracker_store), self.endpoints.privacy)

    def observe(self, outcome: Outcome) -> None:
        log_turn(outcome, self.endpoints)

    @contextmanager
    def running(self) -> Iterator[None]:
        """Runs the workers, the jobs, the relay and retention, and closes the stores afterwards."""
        system, is_stopping = self.system, threading.Event()
        self._delivery = delivery = DeliveryService(
            self.log, self.queue, system.run_job, self._broker, give_up=system.give_up
        )
        with ExitStack() as ending:
            ending.callback(self.log.close)
            ending.callback(self.queue.close)
            if self._lifetime:
                self.files.delete_expired(self.log, self._lifetime)
                pruning = Repeater("Pruning", lambda: self._prune(is_stopping), min(self._lifetime, 10))
                pruning.start()
                ending.callback(pruning.stop, 1)
                ending.callback(is_stopping.set)
            if ageing := system.ageing:
                masking = Repeater("Masking", lambda: ageing.sweep_until(is_stopping.is_set), 10)
                masking.start()
                ending.callback(masking.stop, 1)
                ending.callback(is_stopping.set)
            self.queue.start()
            ending.enter_context(system.scaling())
            delivery.start()
            ending.callback(delivery.stop)
            yield

    async def finish_socket_turns(self) -> None:
        """The first step of stopping. These turns are jobs, whose replies still need their connections."""
        if self._socketio:
            self._delivery.stop_taking_jobs()
            while self._delivery.has_running_jobs:
                await asyncio.sleep(0.02)
            await self._socketio.flush()

    async def hang_up(self) -> None:
        """Ends the long polls, which would each hold up stopping until their next ping."""
        if self._socketio:
            await self._socketio.hang_up()

    def web_app(self) -> ASGIApp:
        """Every route in one application."""
        system, has_api = self.system, self.options.enable_api
        routes = public_routes(system, links_to_inspector=self.settings.inspector)
        if system.rooms:
            routes.append(self.sockets.route("/ws/chat/{rest:path}", system.rooms.endpoint))
        if "socketio" in self.channels:
            from rejoinder.channels.socketio.server import SocketIoServer

            self._socketio = SocketIoServer(self.channels, self.log, self.queue)
            routes.append(self._socketio.route)
        if has_api or self.settings.inspector:
            routes += admin_routes(
                system,
                has_api=has_api,
                stories=Path("tests"),
                dead_jobs=self._dead_jobs,
                trainer=self._retraining(),
            )
        if has_api:
            routes += [*self._model_routes(), openapi_route(lambda: routes)]
        return build_app(routes, self.settings)

    def _processes(self) -> int | None:
        """What was asked for, as far as the store can be shared."""
        asked, store = self.options.workers, self.endpoints.tracker_store
        if asked == 1 or store is None:
            return asked
        path = str(getattr(getattr(self.log, "database", None), "path", ""))
        if MEMORY in path or "vfs=memdb" in path:
            if asked:
                raise InputError("Several workers cannot share conversations that are kept in memory.")
            return 1
        if isinstance(self.log, FailSafeLog):
            if asked:
                logger.warning("With 'fail_safe', one process takes every turn, whatever --workers says.")
            return 1
        # Only its author knows whether a project's own store can be shared.
        return asked or (1 if "." in (store.type or "") else None)

    def _prune(self, is_stopping: threading.Event) -> float:
        self.files.delete_expired(self.log, self._lifetime)
        due = self.system.eraser.prune_by_retention(is_stopping.is_set)
        self.system.insights.drop_expired()
        return min(self._lifetime, due)

    def _model_routes(self) -> list[BaseRoute]:
        training = Training(self.models, Path("models"))
        routes = [*parse_routes(self.models), *predict_routes(self.models), *training.routes()]
        return [*routes, *model_routes(self.models, lambda: training.active_jobs)]

    def _retraining(self) -> Retraining | None:
        """None where the models come from elsewhere, and not from this folder's training."""
        is_own = not (self.endpoints.models or self.options.remote_storage)
        return Retraining(self.models, Path(self.options.model)) if is_own else None

    def _dead_jobs(self) -> int:
        return sum(died_at is not None for died_at in self.queue.deaths().values())

    def _read_rooms(self) -> None:
        from rejoinder.rooms.config_reader import FILE, read_rooms

        if (store := self.endpoints.tracker_store) and "." in (store.type or ""):
            raise ProjectError(
                "Rooms need a built-in store, since your own takes only tracker events.", store.source
            )
        self.rooms_config, self.sockets = read_rooms(), SocketHost()
        for channel in self.rooms_config.channels:
            if channel not in self.channels:
                logger.warning(
                    "%s names the channel '%s', which credentials.yml does not have.", FILE, channel
                )


def log_turn(outcome: Outcome, endpoints: Endpoints) -> None:
    if outcome.turn and logger.isEnabledFor(logging.DEBUG):
        actions = ", ".join(step.prediction.action for step in outcome.turn.steps)
        message = "A message" if endpoints.privacy else repr(outcome.turn.message)
        logger.debug("%s led to %s in %.1f ms.", message, actions, outcome.seconds * 1000)
        for usage in outcome.llm_usage:
            logger.debug("It called a language model: %s", usage)


def model_roots(options: Options) -> list[Path]:
    """Where a `model_file` that a caller names may lie."""
    path = Path(options.model)
    return [Path.cwd(), Path("models"), *([path] if path.exists() else [])]


def load_first_model(models: LocalModels, options: Options) -> None:
    if options.endpoints.models:
        models.follow(options.endpoints.models)
    elif options.remote_storage:
        with tempfile.TemporaryDirectory(prefix="rejoinder-") as scratch:
            models.activate(model_sources.download(options.remote_storage, options.model, Path(scratch)))
    else:
        try:
            archive = newest_archive(Path(options.model))
        except ModelError as error:
            if not (options.enable_api or rooms_file()):
                raise
            logger.warning("%s The server starts without one.", error)
            models.unload()
        else:
            models.activate(archive)
