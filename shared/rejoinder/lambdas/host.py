"""The host of the Lambda functions. Each adapter is built, and its code imported, only on first use."""

# The adapters that `Host` declares as attributes are built here on first use.
# mypy: disable-error-code="override"

import json
import logging
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from rejoinder.app.system import Host, System
from rejoinder.aws.clients import calling_aws, client
from rejoinder.aws.configuration import ROOMS_FILE, Configuration, filled, variables_in
from rejoinder.aws.variables import load_variables
from rejoinder.errors import ProjectError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.lambdas.environment import job_queue, stack, table
from rejoinder.lambdas.models import stack_models
from rejoinder.lambdas.observing import correlation_id, note_conversation, record_turn
from rejoinder.settings import Settings

if TYPE_CHECKING:
    from rejoinder.aws.actions import LambdaTransport
    from rejoinder.aws.attachments import S3Attachments
    from rejoinder.aws.queues import SqsJobQueue
    from rejoinder.aws.sockets import GatewaySockets
    from rejoinder.channels.registry import Channels
    from rejoinder.channels.socketio.gateway import SocketIoEndpoint
    from rejoinder.insights.service import Insights
    from rejoinder.model.model import Model
    from rejoinder.project.endpoints import Endpoints
    from rejoinder.rooms.config import BotSpec, RoomsConfig
    from rejoinder.runtime.assistant import Outcome
    from rejoinder.runtime.models import Models
    from rejoinder.runtime.ports import Job
    from rejoinder.storage.dynamo.log import DynamoLog

logger = logging.getLogger(__name__)

# The host is built anew after this long, which is how a changed secret takes effect.
LIFE_SECONDS = 300
_INCOMPLETE_LIFE_SECONDS = 15
_SECRET_SETTINGS = ("auth_token", "jwt_secret", "jwt_method")


class StackHost(Host):
    masks_by_jobs = True

    def __init__(self) -> None:
        self.system = System(self)
        self._built_at = time.time()
        self._switched_off: set[str] = set()

    @property
    def is_stale(self) -> bool:
        return time.time() - self._built_at > (
            _INCOMPLETE_LIFE_SECONDS if self._switched_off else LIFE_SECONDS
        )

    @cached_property
    def settings(self) -> Settings:
        return Settings.load()

    @cached_property
    def admin_settings(self) -> Settings:
        with calling_aws("The admin secret"):
            text = (
                client("secretsmanager").get_secret_value(SecretId=stack("ADMIN_SECRET")).get("SecretString")
            )
        with suppress(ValueError, TypeError, AttributeError):
            secret = json.loads(text)
            # The API is open only where the secret says so, never through a slip in editing it.
            if secret.get("auth_token") or secret.get("jwt_secret") or secret.get("open") is True:
                given = {name: secret.get(name) for name in _SECRET_SETTINGS}
                return Settings.load(**given, private_network=secret.get("private_network", True))
        raise UnavailableError(
            "The admin secret must be a JSON object with an 'auth_token' or a 'jwt_secret'."
        )

    @cached_property
    def configuration(self) -> Configuration:
        configuration = Configuration.read(Path(stack("CONFIG_DIR")))
        if configuration.required_variables():
            load_variables(stack("NAME"), "config")
        return configuration

    @cached_property
    def channels(self) -> "Channels":
        from rejoinder.channels.registry import Channels, channel_name

        channels = Channels()
        for key, entry in self.configuration.credentials.items():
            name = key
            try:
                name = channel_name(key)
                channels.configure(key, _with_variables(entry))
            except ProjectError as error:
                logger.error("The channel '%s' is switched off. %s", key, error)
                self._switched_off.add(name)
        return channels

    @cached_property
    def queue(self) -> "SqsJobQueue":
        return job_queue()

    @cached_property
    def log(self) -> "DynamoLog":
        from rejoinder.storage.dynamo.log import DynamoLog
        from rejoinder.storage.log import LogOptions

        days = float(os.environ.get("STACK_CONVERSATION_DAYS", 0))
        options = LogOptions(
            publishing=True,
            retention_seconds=days * 86_400 or None,
            backlog=self.settings.backlog,
            counts_waiters_in_store=True,
        )
        return DynamoLog(table(), options, streamed=True)

    @cached_property
    def sockets(self) -> "GatewaySockets":
        from rejoinder.aws.sockets import GatewaySockets

        return GatewaySockets(stack("SOCKET_URL"))

    @cached_property
    def socketio(self) -> "SocketIoEndpoint | None":
        if "socketio" not in self.channels:
            return None
        from rejoinder.channels.socketio.gateway import SocketIoEndpoint

        return SocketIoEndpoint(self.channels.settings("socketio"), self.log, self.queue, self.sockets)

    @cached_property
    def outlets(self) -> "Channels":
        if self.socketio:
            self.channels.add("socketio", self.socketio.chat)
        return self.channels

    @cached_property
    def endpoints(self) -> "Endpoints":
        from rejoinder.project.endpoints import endpoints_from_dict

        try:
            sections = _with_variables(self.configuration.endpoints) | self.configuration.llm_sections
            return endpoints_from_dict(sections, "endpoints.yml")
        except ProjectError as error:
            raise self._not_set_up(f"endpoints.yml cannot be used. {error}") from None

    @cached_property
    def action_transport(self) -> "LambdaTransport | None":
        from rejoinder.aws.actions import LambdaTransport

        if self.configuration.actions_module is None:
            return None
        return LambdaTransport(stack("ACTIONS_FUNCTION"), self.settings.action_timeout, correlation_id)

    @cached_property
    def models(self) -> "_CheckedModels":
        return _CheckedModels(stack_models(), self._check_llms)

    @cached_property
    def files(self) -> "S3Attachments":
        from rejoinder.aws.attachments import S3Attachments

        return S3Attachments(stack("BUCKET"))

    @cached_property
    def rooms_config(self) -> "RoomsConfig | None":
        if not (file := Path(ROOMS_FILE)).is_file():
            return None
        from rejoinder.rooms.config_reader import read_rooms

        if b"${" in file.read_bytes():
            load_variables(stack("NAME"), "config")
        return read_rooms()

    def models_of(self, bot: "BotSpec") -> "_CheckedModels":
        return _CheckedModels(_StoredModel(bot.stored_as), self._check_llms)

    def open_insights(self) -> "Insights":
        from rejoinder.insights.index import Index
        from rejoinder.insights.service import NETWORK_READERS, Insights

        # Each instance has its own, which outlasts this host and ends with the instance.
        path = Path(tempfile.gettempdir(), f"insights-{os.getpid()}", "index.db")
        return Insights(
            self.log, Index(path), self.endpoints.privacy, readers=NETWORK_READERS, is_lasting=False
        )

    def fetch_llm_keys(self) -> None:
        if not self.configuration.required_variables():
            load_variables(stack("NAME"), "config")

    def observe(self, outcome: "Outcome") -> None:
        record_turn(outcome)

    def run_job(self, job: "Job") -> None:
        note_conversation(job.conversation_id)
        channel = (job.payload.get("route") or {}).get("channel")
        if channel not in self.channels and channel in self._switched_off:
            raise UnavailableError(f"The channel '{channel}' is switched off, so no reply could be sent.")
        self.system.run_job(job)

    def _check_llms(self, model: "Model | None") -> None:
        try:
            self.system.check(model)
        except ProjectError as error:
            advice = f"A variable reaches the stack with: rejoinder secrets push --stack {stack('NAME')}"
            raise self._not_set_up(f"{error} {advice}") from None

    def _not_set_up(self, cause: str) -> UnavailableError:
        self._switched_off.add("endpoints")
        logger.error("%s", cause)
        return UnavailableError("The assistant is not fully set up. Its log says what is missing.")


@dataclass(frozen=True, slots=True)
class _CheckedModels:
    """A function has no start at which to refuse a model whose key is missing, so it refuses each turn."""

    models: "Models"
    check: Callable[["Model | None"], None]

    def live(self) -> "Model | None":
        return self.models.live()

    def for_conversation(self, conversation_id: str, pinned: str | None) -> "Model | None":
        self.check(model := self.models.for_conversation(conversation_id, pinned))
        return model


@dataclass(frozen=True, slots=True)
class _StoredModel:
    name: str

    def live(self) -> "Model":
        return stack_models().named(self.name)

    def for_conversation(self, conversation_id: str, pinned: str | None) -> "Model":
        return self.live()


_host = StackHost()


def current_host() -> StackHost:
    global _host
    if _host.is_stale:
        _host = StackHost()
    return _host


def _with_variables(value: Json) -> Json:
    if missing := [name for name in variables_in(value) if name not in os.environ]:
        raise ProjectError(
            f"It lacks {', '.join(missing)}. Run: rejoinder secrets push --stack {stack('NAME')}"
        )
    complete: Json = filled(value)
    return complete
