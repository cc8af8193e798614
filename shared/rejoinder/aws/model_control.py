"""Changing the model on AWS: `PUT` and `DELETE /model` move the pointer, and a schedule follows a server."""

import json
import logging
import math
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from rejoinder.aws.archives import PREFIX
from rejoinder.aws.clients import calling_aws, client, ignoring
from rejoinder.aws.models import S3Models
from rejoinder.aws.pointer import FRESH_SECONDS
from rejoinder.errors import ModelError, RejoinderError
from rejoinder.jsontext import dumps
from rejoinder.model.archive import SUFFIX
from rejoinder.model.model import Model, load_model
from rejoinder.project.endpoints import Endpoint
from rejoinder.runtime import model_sources

logger = logging.getLogger(__name__)

PULL_EVENT = "pull_model"
_SCHEDULE = "model-server"


@dataclass(frozen=True)
class Followed:
    server: Endpoint
    etag: str | None
    # Following ends once any other model has been made live.
    model: str


@dataclass(frozen=True)
class ModelServerSchedule:
    stack: str
    group: str
    role_arn: str
    function_arn: str

    @property
    def _parameter(self) -> str:
        return f"/rejoinder/{self.stack}/model-server"

    def start(self, followed: Followed, seconds: float) -> None:
        self.remember(followed)
        minutes = math.ceil(seconds / 60)
        schedule = {
            "Name": _SCHEDULE,
            "GroupName": self.group,
            "ScheduleExpression": f"rate({minutes} minutes)",
            "FlexibleTimeWindow": {"Mode": "OFF"},
            "Target": {
                "Arn": self.function_arn,
                "RoleArn": self.role_arn,
                "Input": dumps({PULL_EVENT: True}),
            },
        }
        with calling_aws("The scheduler"):
            with ignoring("ConflictException"):
                client("scheduler").create_schedule(**schedule)
                return
            client("scheduler").update_schedule(**schedule)

    def remember(self, followed: Followed) -> None:
        server = {key: value for key, value in asdict(followed.server).items() if key != "source"}
        value = dumps({"version": 1, "server": server, "etag": followed.etag, "model": followed.model})
        with calling_aws("Parameter Store"):
            client("ssm").put_parameter(
                Name=self._parameter, Value=value, Type="SecureString", Overwrite=True
            )

    def followed(self) -> Followed | None:
        with calling_aws("Parameter Store"), ignoring("ParameterNotFound"):
            found = client("ssm").get_parameter(Name=self._parameter, WithDecryption=True)
            stored = json.loads(found["Parameter"]["Value"])
            return Followed(Endpoint(**stored["server"]), stored["etag"], stored["model"])
        return None

    def stop(self) -> None:
        with calling_aws("Parameter Store"), ignoring("ParameterNotFound"):
            client("ssm").delete_parameter(Name=self._parameter)
        with calling_aws("The scheduler"), ignoring("ResourceNotFoundException"):
            client("scheduler").delete_schedule(Name=_SCHEDULE, GroupName=self.group)


@dataclass(frozen=True)
class StackModels:
    models: S3Models
    schedule: ModelServerSchedule | None = None
    # Raises for a model that must not go live.
    check: Callable[[Model], object] = lambda model: None

    def live(self) -> Model | None:
        return self.models.live()

    def for_conversation(self, conversation_id: str, pinned: str | None) -> Model | None:
        return self.models.for_conversation(conversation_id, pinned)

    def fetch(self, model_file: str, scratch: Path) -> Path:
        """A file of the project, a stored model's name, a key of the bucket, or `models` for the newest."""
        with suppress(ModelError):
            return model_sources.archive_within([Path.cwd().resolve()], model_file)
        key = model_file.removeprefix("./") if "/" in model_file else PREFIX + model_file
        if model_file.strip("./") == PREFIX.rstrip("/") and (stored := self.models.archives.stored()):
            key = PREFIX + stored[-1].name
        if not key.endswith(SUFFIX) or not key.isprintable():
            raise ModelError(f"There is no such model. An archive's key in the bucket ends in {SUFFIX}.")
        return self.models.archives.download(key, scratch / key.rpartition("/")[2][-200:])

    def activate(self, archive: Path, server: Endpoint | None = None, etag: str | None = None) -> None:
        name = self._checked_push(archive)
        if self.schedule and self.schedule.followed():
            self.schedule.stop()
        self._point_at(name)
        if self.schedule and server and (seconds := model_sources.pull_interval(server)):
            self.schedule.start(Followed(server, etag, name), seconds)

    def unload(self) -> None:
        self._point_at(None)

    def pull(self) -> None:
        """Make live whatever is new on the model server that is being followed."""
        assert self.schedule
        followed = self.schedule.followed()
        if followed is None or followed.model != self.models.pointers.read().live:
            return self.schedule.stop()
        with tempfile.TemporaryDirectory(prefix="rejoinder-") as scratch:
            try:
                if pulled := model_sources.pull(followed.server, followed.etag, Path(scratch)):
                    name = self._checked_push(pulled.archive)
                    self.schedule.remember(Followed(followed.server, pulled.etag, name))
                    self._point_at(name)
            except RejoinderError as error:
                logger.warning("The live model stays as it is. %s", error)

    def _checked_push(self, archive: Path) -> str:
        self.check(load_model(archive))
        return self.models.archives.push(archive)

    def _point_at(self, name: str | None) -> None:
        self.models.pointers.update(lambda pointer: pointer.promoted(name))
        # Then no function still trusts the old pointer, so the caller's next request meets the new model.
        time.sleep(FRESH_SECONDS)
