"""What commits leave to be done: events to publish and jobs to queue."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Job

# Two lanes, so that a broker's outage holds up no reply or reminder.
Lane = Literal["jobs", "events"]
LANES: tuple[Lane, ...] = ("jobs", "events")


@dataclass(frozen=True, slots=True)
class Committed:
    conversation_id: str
    revision: str
    # Of the first event.
    position: int
    events: Sequence[Json]
    jobs: Sequence[Job]
    publish: bool
    # Set by the outbox, which finds the entry by it when it is settled.
    key: str = field(default="", compare=False)
    # In place of the events, where those must be masked.
    published: Sequence[Json] | None = None

    @property
    def public_events(self) -> Sequence[Json]:
        return self.events if self.published is None else self.published


def lanes_of(committed: Committed) -> list[Lane]:
    wanted = {"jobs": committed.jobs, "events": committed.publish and committed.events}
    return [lane for lane in LANES if wanted[lane]]


def entry_to_json(committed: Committed, lane: Lane | None = None) -> Json:
    """Only the lane's share, if one is given. That has no copy of events which must be masked."""
    jobs = () if lane == "events" else committed.jobs
    events = () if lane == "jobs" else committed.public_events if lane else committed.events
    published = {} if lane or committed.published is None else {"published": list(committed.published)}
    return {
        "conversation_id": committed.conversation_id,
        "revision": committed.revision,
        "position": committed.position,
        "events": list(events),
        "jobs": [[job.kind, job.conversation_id, job.id, job.payload, job.due] for job in jobs],
        "publish": committed.publish and lane != "jobs",
        **published,
    }


def entry_from_json(stored: Json, key: str = "") -> Committed:
    place = stored["conversation_id"], stored["revision"], stored["position"]
    jobs = [Job(*job) for job in stored["jobs"]]
    return Committed(*place, stored["events"], jobs, stored["publish"], key, stored.get("published"))
