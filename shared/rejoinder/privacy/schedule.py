"""Which logs are masked together, and the job that masks them on a host that cannot watch the store."""

from rejoinder.rooms.room import RESERVED_ID, log_id
from rejoinder.runtime.ports import MASKING_JOB, Job


def masking_job(conversation_id: str, due: float) -> Job:
    """It counts only while the conversation's notes have the same time."""
    return Job(MASKING_JOB, conversation_id, f"privacy:{due!r}", {"due": due}, due)


def is_scheduled_alone(conversation_id: str) -> bool:
    """A conversation is, and so is a room. The trackers of a room's assistants go with their room."""
    place = RESERVED_ID.fullmatch(conversation_id)
    return place is None or conversation_id == log_id(place["room"])


def holds_words(conversation_id: str) -> bool:
    """The lists of rooms, and the lines of their participants, hold none."""
    place = RESERVED_ID.fullmatch(conversation_id)
    return is_scheduled_alone(conversation_id) or bool(place and place["bot"])
