"""What a search found, and whose each find is."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from rejoinder.jsontext import Json

CHAT_PREFIX = "chat:"
# Who gave a value.
USER, BOT, OPERATOR, SLOT, ID, NAME, NOTES = "user", "bot", "operator", "slot", "id", "name", "notes"

_SAMPLES = 3


class Whose(StrEnum):
    THEIRS = "theirs"
    # Its user gave the value, or a slot holds it. That may be the person, or their husband.
    UNCLEAR = "unclear"
    OTHERS = "others"


class Kind(StrEnum):
    CONVERSATION = "conversation"
    ROOM = "room"
    # One person's share of a room that has others.
    PARTICIPANT = "participant"
    CHAT = "chat memory"


class Sample(NamedTuple):
    by: str
    text: str


class Gap(NamedTuple):
    """Something that should have been reached, and was not."""

    about: str
    problem: str

    def __str__(self) -> str:
        return f"{self.about} {self.problem}"


@dataclass
class Match:
    kind: Kind
    # As `--id` takes it.
    id: str
    whose: Whose = Whose.OTHERS
    # The id of the room or the name of the chat store that it is in.
    within: str = ""
    last_time: float | None = None
    values: set[str] = field(default_factory=set)
    # Only a few are kept, so that memory does not grow with a conversation's length.
    samples: list[Sample] = field(default_factory=list)

    def add(self, by: str, hits: Iterable[tuple[str, str]], *, may_be_theirs: bool = False) -> None:
        for value, text in hits:
            self.values.add(value)
            if may_be_theirs and self.whose is Whose.OTHERS:
                self.whose = Whose.UNCLEAR
                self.samples = [Sample(by, text), *self.samples][:_SAMPLES]
            elif len(self.samples) < _SAMPLES and all(text not in it.text for it in self.samples):
                self.samples.append(Sample(by, text))

    def to_json(self) -> Json:
        said = [sample._asdict() for sample in self.samples]
        return {
            "id": self.id,
            "kind": self.kind,
            "whose": self.whose,
            "last_time": self.last_time,
            "said": said,
        }


@dataclass
class Findings:
    matches: list[Match] = field(default_factory=list)
    # How many of each thing were looked through.
    searched: Counter[str] = field(default_factory=Counter)
    gaps: list[Gap] = field(default_factory=list)
    # Logs whose masking was cut short. No value shows in them, but their old copies may remain.
    half_masked: list[str] = field(default_factory=list)

    def that_are(self, whose: Whose) -> list[Match]:
        return [match for match in self.matches if match.whose is whose]

    def include(self, other: "Findings") -> None:
        self.matches += other.matches
        self.searched += other.searched
        self.gaps += other.gaps
        self.half_masked += other.half_masked


def moment(timestamp: object) -> str:
    """In UTC. Empty for what is no time."""
    with suppress(OverflowError, OSError, ValueError):
        if isinstance(timestamp, int | float):
            return f"{datetime.fromtimestamp(timestamp, UTC):%Y-%m-%d %H:%M:%S}"
    return ""
