"""The job queue on AWS: SQS FIFO for jobs in order, a delayed queue and Scheduler for timed ones."""

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from rejoinder.aws.clients import call_s3, calling_aws, client, delete_all_versions, ignoring, read_object
from rejoinder.delivery.jobs import JOB_FORMAT, decode_job, encode_job, job_key
from rejoinder.jsontext import digest, dumps
from rejoinder.runtime.ports import Job

LONGEST_DELAY_SECONDS = 900
LONGEST_VISIBILITY_SECONDS = 36_000
# A schedule fires up to a minute late, so it fires ahead and a queue delay covers the rest.
SCHEDULE_LEAD_SECONDS = 120
# Scheduler's input takes 256 KB, which is less than a queue does.
INLINE_BYTES = 250_000
LARGE_JOBS_PREFIX = "jobs/"

_LAST_DATE = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


@dataclass(frozen=True, slots=True)
class Timers:
    queue_url: str
    queue_arn: str
    dead_queue_arn: str
    schedule_group: str
    scheduler_role_arn: str


class SqsJobQueue:
    def __init__(
        self,
        *,
        job_queue_url: str,
        bucket: str,
        timers: Timers | None = None,
        correlation_id: Callable[[], str | None] = lambda: None,
    ) -> None:
        self._correlation_id = correlation_id
        self._job_queue_url = job_queue_url
        self._bucket = bucket
        self._timers = timers

    def put(self, job: Job) -> None:
        body = self._body(job)
        if job.due is None:
            order = {"MessageGroupId": digest(job.conversation_id), "MessageDeduplicationId": job_key(job)}
            self._send(body, ordered=True, **order)
        elif (wait := job.due - time.time()) <= LONGEST_DELAY_SECONDS:
            self._send(body, ordered=False, DelaySeconds=math.ceil(max(wait, 0)))
        else:
            self._schedule(job_key(job), min(job.due, _LAST_DATE) - SCHEDULE_LEAD_SECONDS, body)

    def job_in(self, body: str) -> Job | None:
        """None for a repeat of a large job that has already run."""
        if (key := json.loads(body).get("stored_at")) is None:
            return decode_job(body)
        return decode_job(stored.decode()) if (stored := read_object(self._bucket, key)) else None

    def finish(self, body: str) -> None:
        if key := json.loads(body).get("stored_at"):
            delete_all_versions(self._bucket, key)

    def messages_of(self, conversation_id: str) -> list[str]:
        return []

    def erase(self, conversation_id: str, *, keep_waiting: bool = False) -> None:
        """A message in a queue cannot be reached. It meets the conversation's tombstone, and is dropped."""
        if not keep_waiting:
            delete_all_versions(self._bucket, f"{LARGE_JOBS_PREFIX}{digest(conversation_id)}/")

    def postpone(self, receipt_handle: str, seconds: float, *, ordered: bool) -> None:
        hidden = min(math.ceil(seconds), LONGEST_VISIBILITY_SECONDS)
        self._sqs(
            "change_message_visibility", ordered, ReceiptHandle=receipt_handle, VisibilityTimeout=hidden
        )

    def _send(self, body: str, *, ordered: bool, **options: Any) -> None:
        if current := self._correlation_id():
            options["MessageAttributes"] = {"correlation_id": {"DataType": "String", "StringValue": current}}
        self._sqs("send_message", ordered, MessageBody=body, **options)

    def _body(self, job: Job) -> str:
        # Scheduler would fill in anything that reads as one of its <aws.scheduler...> placeholders.
        body = encode_job(job).replace("<", "\\u003c")
        if len(body) <= INLINE_BYTES:
            return body
        key = f"{LARGE_JOBS_PREFIX}{digest(job.conversation_id)}/{job_key(job)}"
        call_s3(self._bucket, "put_object", Key=key, Body=body.encode())
        return dumps({"version": JOB_FORMAT, "stored_at": key})

    def _schedule(self, name: str, at: float, body: str) -> None:
        timers = self._required_timers()
        # A conflict means that an earlier attempt made this very schedule.
        with calling_aws("The job queue"), ignoring("ConflictException"):
            client("scheduler").create_schedule(
                Name=name,
                GroupName=timers.schedule_group,
                ScheduleExpression=f"at({datetime.fromtimestamp(at, UTC):%Y-%m-%dT%H:%M:%S})",
                ScheduleExpressionTimezone="UTC",
                FlexibleTimeWindow={"Mode": "OFF"},
                ActionAfterCompletion="DELETE",
                Target={
                    "Arn": timers.queue_arn,
                    "RoleArn": timers.scheduler_role_arn,
                    "Input": body,
                    "RetryPolicy": {"MaximumEventAgeInSeconds": 86_400, "MaximumRetryAttempts": 185},
                    "DeadLetterConfig": {"Arn": timers.dead_queue_arn},
                },
            )

    def _required_timers(self) -> Timers:
        if self._timers is None:
            raise ValueError("This queue was built without timers, so it cannot take timed jobs.")
        return self._timers

    def _sqs(self, operation: str, ordered: bool, **arguments: Any) -> None:
        url = self._job_queue_url if ordered else self._required_timers().queue_url
        with calling_aws("The job queue"):
            getattr(client("sqs"), operation)(QueueUrl=url, **arguments)
