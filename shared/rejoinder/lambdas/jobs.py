"""Serves the jobs in a queue's events."""

from typing import Any

from rejoinder.aws.worker import run_jobs
from rejoinder.jsontext import Json
from rejoinder.lambdas.environment import Handler, enter_project, job_queue
from rejoinder.lambdas.host import current_host
from rejoinder.lambdas.models import stack_models, warm_up
from rejoinder.lambdas.observing import observed


def job_handler(*, timed: bool) -> Handler:
    enter_project()
    queue = job_queue(timed=timed)

    def handler(event: Json, context: Any) -> Json:
        host = current_host()
        return run_jobs(event, context, queue, host.run_job, host.system.give_up)

    return warm_up(stack_models, lambda: observed(handler))
