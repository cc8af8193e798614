"""EventBridge Scheduler's part: moto stores schedules, and never fires them."""

import logging
import re
import time
from datetime import UTC, datetime
from typing import Any

from moto.scheduler.models import scheduler_backends

from rejoinder.jsontext import Json
from rejoinder.local.account import ACCOUNT, REGION
from rejoinder.local.functions import Functions
from rejoinder.local.permissions import allows

logger = logging.getLogger(__name__)

_UNIT_SECONDS = {"minute": 60, "hour": 3600, "day": 86_400}


class Schedules:
    def __init__(self, functions: Functions, roles: dict[str, list[Json]], sqs: Any) -> None:
        self._functions = functions
        self._roles = roles
        self._sqs = sqs
        self._fired_at: dict[str, float] = {}

    def __call__(self) -> bool:
        backend = scheduler_backends[ACCOUNT][REGION]
        for group in list(backend.schedule_groups.values()):
            for schedule in list(group.schedules.values()):
                if self._is_due(schedule.arn, schedule.schedule_expression):
                    self._fire(schedule.target)
                    if schedule.schedule_expression.startswith("at("):
                        backend.delete_schedule(group.name, schedule.name)
        return False

    def _is_due(self, arn: str, expression: str) -> bool:
        if moment := re.fullmatch(r"at\((.+)\)", expression):
            return datetime.fromisoformat(moment[1]).replace(tzinfo=UTC) <= datetime.now(UTC)
        rate = re.fullmatch(r"rate\((\d+) (minute|hour|day)s?\)", expression)
        # As on AWS, one with no start date first fires at once.
        if rate and time.time() - self._fired_at.get(arn, 0) >= int(rate[1]) * _UNIT_SECONDS[rate[2]]:
            self._fired_at[arn] = time.time()
            return True
        return False

    def _fire(self, target: Json) -> None:
        arn, is_queue = target["Arn"], target["Arn"].startswith("arn:aws:sqs:")
        action = "sqs:SendMessage" if is_queue else "lambda:InvokeFunction"
        if not allows(self._roles.get(target["RoleArn"].rpartition("/")[2], []), action, arn):
            logger.error("A schedule's role is not authorized to perform %s on %s.", action, arn)
        elif is_queue:
            url = self._sqs.get_queue_url(QueueName=arn.rpartition(":")[2])["QueueUrl"]
            self._sqs.send_message(QueueUrl=url, MessageBody=target["Input"])
        else:
            self._functions.invoke_later(arn, target["Input"].encode())
