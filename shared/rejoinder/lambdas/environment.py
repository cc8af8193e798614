"""What `template.yaml` tells a function about its stack."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rejoinder.aws.clients import client
from rejoinder.jsontext import Json
from rejoinder.project.own_code import make_importable

if TYPE_CHECKING:
    from rejoinder.aws.queues import SqsJobQueue
    from rejoinder.storage.dynamo.table import Table

Handler = Callable[[Json, Any], Any]


def stack(name: str) -> str:
    if (value := os.environ.get(f"STACK_{name}")) is None:
        raise LookupError(f"template.yaml gives this function no STACK_{name} variable.")
    return value


def api_is_enabled() -> bool:
    return stack("ENABLE_API") == "true"


def enter_project(*, writable: bool = False) -> None:
    """The project's own classes and files are then found as they are under `rejoinder run`."""
    folder = stack("PROJECT_DIR")
    if writable and not os.access(folder, os.W_OK):
        folder = shutil.copytree(
            folder, tempfile.mkdtemp(), dirs_exist_ok=True, copy_function=shutil.copyfile
        )
    os.chdir(folder)
    make_importable(Path.cwd())


def table() -> "Table":
    from rejoinder.storage.dynamo.table import Table

    return Table(stack("TABLE"), client("dynamodb"))


def job_queue(*, timed: bool = False) -> "SqsJobQueue":
    from rejoinder.aws.queues import SqsJobQueue, Timers
    from rejoinder.lambdas.observing import correlation_id

    names = "TIMER_QUEUE_URL TIMER_QUEUE_ARN TIMER_DEAD_QUEUE_ARN SCHEDULE_GROUP SCHEDULER_ROLE_ARN"
    timers = Timers(*map(stack, names.split())) if timed else None
    return SqsJobQueue(
        job_queue_url=stack("JOB_QUEUE_URL"),
        bucket=stack("BUCKET"),
        timers=timers,
        correlation_id=correlation_id,
    )
