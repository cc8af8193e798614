"""The background service of `rejoinder run`: it drains the outbox and runs the jobs."""

import time
from collections.abc import Callable, Sequence
from functools import partial

from rejoinder.delivery.messages import Broker, batch_of
from rejoinder.delivery.queue import SqliteJobQueue
from rejoinder.delivery.runner import JobRunner, Pace, Repeater
from rejoinder.runtime.ports import Job, JobQueue
from rejoinder.storage.log import Log
from rejoinder.storage.outbox import Committed, Lane

COMMITS_AT_ONCE = 64


def publish_events(commits: Sequence[Committed], broker: Broker) -> None:
    batches = [
        batch_of(commit.conversation_id, commit.revision, commit.position, commit.public_events)
        for commit in commits
        if commit.publish and commit.events
    ]
    if batches:
        broker.publish(batches)


def put_jobs(commits: Sequence[Committed], queue: JobQueue) -> None:
    for commit in commits:
        for job in commit.jobs:
            queue.put(job)


class DeliveryService:
    def __init__(
        self,
        outbox: Log,
        queue: SqliteJobQueue,
        run_job: Callable[[Job], None],
        broker: Broker | None = None,
        pace: Pace | None = None,
        *,
        give_up: Callable[[Job], None] | None = None,
    ) -> None:
        pace = pace or Pace()
        self._broker = broker
        self._runner = JobRunner(queue, run_job, pace, give_up)
        self._loops = [_relay("Queueing jobs", outbox, "jobs", partial(put_jobs, queue=queue), pace)]
        if broker:
            publish = partial(publish_events, broker=broker)
            self._loops.append(_relay("Publishing events", outbox, "events", publish, pace))
        for loop in self._loops:
            outbox.watch(loop.wake)

    def start(self) -> None:
        self._runner.start()
        for loop in self._loops:
            loop.start()

    @property
    def has_running_jobs(self) -> bool:
        return self._runner.is_busy

    def stop_taking_jobs(self) -> None:
        """Those that wait stay stored for the next start."""
        self._runner.stop(0)

    def stop(self, timeout: float = 10.0) -> None:
        """Closes the broker too. What is not done in time stays stored for the next start."""
        deadline = time.monotonic() + timeout
        self._runner.stop(timeout)
        ended = [loop.stop(max(0, deadline - time.monotonic()), drain=True) for loop in self._loops]
        if self._broker and all(ended):
            self._broker.close()


def _relay(
    name: str, log: Log, lane: Lane, hand_on: Callable[[list[Committed]], None], pace: Pace
) -> Repeater:
    limit = 1

    def step() -> float:
        nonlocal limit
        if not (commits := log.pending(limit, lane)):
            return pace.poll_seconds
        # After a failure it begins again with one commit, so that few are ever repeated.
        tried, limit = limit, 1
        done: list[Committed] = []
        try:
            hand_on(commits)
            done = commits
        finally:
            log.settle(done, lane)
        limit = min(tried * 2, COMMITS_AT_ONCE)
        return 0

    return Repeater(name, step, pace.poll_seconds)
