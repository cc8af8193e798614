"""What the index keeps of a conversation: each message with what came of it, and each form or flow."""

import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime

from rejoinder.storage.encoding import legible

# After this long a silence, a person has left their task, and a room begins a new conversation.
IDLE_SECONDS = 3600

OPEN, COMPLETED, CANCELLED, LEFT, FAILED = "in_progress", "completed", "cancelled", "left", "failed"
TASK_OUTCOMES = (COMPLETED, CANCELLED, LEFT, FAILED, OPEN)
CORRECTION, REPEAT, CANCEL, HANDOVER = "correction", "repeat", "cancel", "handover"

# The end of the year 9999.
LAST_TIME = 253_402_300_799
_LONGEST_NAME = 200


@dataclass
class Message:
    # Both count from 1 for each sender.
    number: int
    conversation: int
    time: float
    # A digest of who wrote it.
    person: str
    channel: str
    model: str = ""
    text: str = ""
    # False for a reminder or a triggered intent, which is nobody's message but can fail or use a model.
    said: bool = True
    intent: str = ""
    confidence: float | None = None
    # The best intent apart from the fallback.
    guess: str = ""
    score: float | None = None
    # The text with its entities marked, if it has any.
    example: str = ""
    # The first form or flow that it began.
    task: str = ""
    reply: str = ""
    fallback: bool = False
    unanswered: bool = False
    unsure: bool = False
    handover: bool = False
    # How the person objected to this message's answer, in their next one.
    objection: str = ""
    # Whether that objection casts doubt on how this message was understood.
    doubted: bool = False
    # The actions, with an empty name where none was at fault.
    failures: list[str] = field(default_factory=list)
    llm_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    slots: list[list[str]] = field(default_factory=list)
    # The rest only serves to read the events that follow.
    id: str | None = None
    # The number of the message that was said before it.
    follows: int = 0
    # Whether it answered the open question of a form or a flow, and the earlier answers that it changed.
    answers: bool = False
    corrects: list[str] = field(default_factory=list)
    cancels: bool = False


@dataclass
class Task:
    """One run of a form or a flow."""

    number: int
    conversation: int
    time: float
    channel: str
    model: str
    name: str
    kind: str
    # Of the person's latest message while it ran.
    last_time: float
    outcome: str = OPEN
    # The slots that it came to, in order, and the one at which it stands.
    questions: list[str] = field(default_factory=list)
    question: str = ""
    # The rest only serves to read the events that follow. Turns are named by their message's number.
    first_turn: int = 0
    last_turn: int | None = None
    # The number of the flow that called it, directly or not, or else its own.
    root: int = 0
    is_interrupted: bool = False


def moment_of(timestamp: float) -> datetime:
    """Events can be posted and imported, so a time may be beyond the calendar."""
    return datetime.fromtimestamp(min(max(timestamp, 0), LAST_TIME), UTC)


def name_of(value: object) -> str:
    """Events can be posted and imported, so a name may be anything."""
    return legible(value[:_LONGEST_NAME]) if isinstance(value, str) else ""


def folded(text: str) -> str:
    """Text as it is searched: without case, accents or runs of spaces."""
    if not text.isascii():
        parts = unicodedata.normalize("NFKD", legible(text))
        text = unicodedata.normalize("NFC", "".join(it for it in parts if not "\u0300" <= it <= "\u036f"))
    return " ".join(text.replace("\0", " ").casefold().split())
