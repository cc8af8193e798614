"""Queues or schedules committed jobs, from the table's stream."""

from typing import Any

from rejoinder.aws.relay import queue_jobs
from rejoinder.jsontext import Json
from rejoinder.lambdas.environment import job_queue, table
from rejoinder.lambdas.observing import observed

_queue = job_queue(timed=True)
_table = table()


@observed
def handler(event: Json, context: Any) -> Json:
    return queue_jobs(event, context, _queue, _table)
