"""Runs the local queue's jobs as they fall due, on a background thread that sleeps in between."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from rejoinder.delivery.jobs import Retries, call_give_up, decode_job, describe_failure
from rejoinder.delivery.queue import SqliteJobQueue, TakenJob
from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.runtime.ports import Job

logger = logging.getLogger(__name__)

LONGEST_PAUSE_SECONDS = 10.0


class Repeater:
    def __init__(self, name: str, step: Callable[[], float], first_pause: float) -> None:
        """`step` returns the seconds until it should run again. While it raises, the pause doubles."""
        self._name = name
        self._step = step
        self._first_pause = first_pause
        self._woken = threading.Event()
        self._stopping = threading.Event()
        self._drain = False
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        self._stopping.clear()
        self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, timeout: float, *, drain: bool = False) -> bool:
        """Whether it ended in time. With `drain` it first takes steps until there is nothing to do."""
        self._drain = drain
        self._stopping.set()
        self._woken.set()
        if self._thread:
            self._thread.join(timeout)
        return not (self._thread and self._thread.is_alive())

    def _run(self) -> None:
        pause = 0.0
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                seconds = self._step()
            except Exception as error:
                logger.log(
                    logging.DEBUG if pause else logging.WARNING,
                    "%s is held up, and will carry on where it stopped: %s",
                    self._name,
                    describe_failure(error),
                    exc_info=not isinstance(error, RejoinderError),
                )
                pause = min(pause * 2 or self._first_pause, LONGEST_PAUSE_SECONDS)
                self._stopping.wait(pause)
                continue
            if pause:
                logger.info("%s has resumed.", self._name)
            pause = 0.0
            if not self._stopping.is_set():
                self._woken.wait(seconds)
        with suppress(Exception):
            while self._drain and not pause and not self._step():
                pass


@dataclass(frozen=True, slots=True)
class Pace:
    # How many jobs start at once. One that has run for `busy_seconds` is waiting, and makes room for another.
    threads: int = 16
    busy_seconds: float = 0.1
    max_threads: int = 1000
    # A running job's claim is renewed, so this only bounds how long a crashed process keeps it.
    claim_seconds: float = 15.0
    # Own work wakes the service at once. Polling finds what other processes left behind.
    poll_seconds: float = 1.0
    retries: Retries = field(default_factory=Retries)


class JobRunner:
    def __init__(
        self,
        queue: SqliteJobQueue,
        run_job: Callable[[Job], None],
        pace: Pace,
        give_up: Callable[[Job], None] | None = None,
    ) -> None:
        self._queue = queue
        self._run_job = run_job
        self._give_up = give_up
        self._pace = pace
        self._running: dict[TakenJob, threading.Thread] = {}
        self._started: dict[TakenJob, float] = {}
        self._renewed_at = 0.0
        self._loop = Repeater("Running jobs", self._step, pace.poll_seconds)
        queue.on_put = self._loop.wake

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    def start(self) -> None:
        self._loop.start()

    def stop(self, timeout: float) -> None:
        """A job that takes longer is left to be claimed again."""
        deadline = time.monotonic() + timeout
        self._loop.stop(timeout)
        for thread in self._running.copy().values():
            thread.join(max(0, deadline - time.monotonic()))

    def _step(self) -> float:
        self._renew_claims()
        idle = min(self._pace.poll_seconds, self._pace.claim_seconds / 3)
        now = time.monotonic()
        busy = [at for at in self._started.copy().values() if now - at < self._pace.busy_seconds]
        if len(busy) >= self._pace.threads:
            return min(busy) + self._pace.busy_seconds - now
        if len(self._running) >= self._pace.max_threads or (ready_at := self._queue.next_time()) is None:
            return idle
        if (wait := ready_at - time.time()) > 0:
            return min(wait, idle)
        if claim := self._queue.claim(self._pace.claim_seconds):
            thread = threading.Thread(target=self._work, args=(claim,), name="Job", daemon=True)
            self._running[claim], self._started[claim] = thread, now
            thread.start()
        return 0

    def _renew_claims(self) -> None:
        if not self._running:
            self._renewed_at = time.monotonic()
        elif time.monotonic() - self._renewed_at >= self._pace.claim_seconds / 3:
            self._renewed_at = time.monotonic()
            self._queue.renew(self._running.copy(), self._pace.claim_seconds)

    def _work(self, claim: TakenJob) -> None:
        try:
            self._try(claim)
        except UnavailableError as error:
            logger.warning("Job %d will run again, since its outcome was not saved: %s", claim.number, error)
        finally:
            del self._running[claim], self._started[claim]
            self._loop.wake()

    def _try(self, claim: TakenJob) -> None:
        retries = self._pace.retries
        if claim.tries > retries.tries:
            self._set_aside(claim, "Its process ended while it ran.")
            return
        try:
            self._run_job(decode_job(claim.body))
        except Exception as error:
            failure = describe_failure(error)
            unforeseen = claim.tries == 1 and not isinstance(error, RejoinderError)
            logger.warning(
                "Job %d failed on try %d: %s", claim.number, claim.tries, failure, exc_info=unforeseen
            )
            if claim.tries < retries.tries:
                self._queue.postpone(claim, retries.pause(claim.tries, error), failure)
            else:
                self._set_aside(claim, failure)
        else:
            self._queue.finish(claim)

    def _set_aside(self, claim: TakenJob, failure: str) -> None:
        call_give_up(self._give_up, lambda: decode_job(claim.body))
        self._queue.set_aside(claim, failure)
        logger.error("Job %d has used up its tries. See it with: rejoinder jobs list", claim.number)
