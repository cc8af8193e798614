"""Reminders as jobs. None is ever withdrawn: each checks, when it is due, that it is still wanted."""

from rejoinder.conversation.events import ReminderScheduled
from rejoinder.conversation.tracker import Tracker
from rejoinder.runtime.ports import Job, Route

REMINDER_JOB = "reminder"


def reminder_job(conversation_id: str, reminder: ReminderScheduled, route: Route | None) -> Job:
    """With no route, it goes wherever the person last wrote from."""
    payload = {"name": reminder.name, "set_at": reminder.timestamp, "route": route and route.to_json()}
    job_id = f"reminder:{reminder.timestamp!r}:{reminder.name}"
    return Job(REMINDER_JOB, conversation_id, job_id, payload, due=reminder.trigger_date_time.timestamp())


def still_wanted(job: Job, tracker: Tracker) -> ReminderScheduled | None:
    reminder = tracker.ledger.reminders.get(job.payload["name"])
    return reminder if reminder and reminder.timestamp == job.payload["set_at"] else None
