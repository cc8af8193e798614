"""What a room is at present. It is kept in the notes of the room's log, so loading it reads no message."""

import hmac
import re
import secrets
import uuid
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from rejoinder.errors import ForbiddenError, InputError, NotFoundError
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import ConversationLog, Head
from rejoinder.storage.encoding import digest

FORMAT = 1
# No channel can have this name, so none can write to a room's log or to its assistants' trackers.
OWNER = "rejoinder:room"
HUMAN, BOT = "H", "B"
MAX_PARTICIPANTS = 50
MAX_NAME_LENGTH = 100

UUID_PATTERN = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
RESERVED_ID = re.compile(f"room:(?:(?P<room>{UUID_PATTERN})(?::(?P<bot>.+)|/.+)?|waiting|listed)", re.DOTALL)
_PERSON_ROOMS = uuid.UUID("6f1c0a52-8f0e-4d6b-9a57-3f2f1f5c7d10")
_SECRETS_KEPT = 4


@dataclass
class Participant:
    """A person or a bot in a room, and what is still to be delivered to them."""

    id: str
    name: str
    type: str
    is_operator: bool = False
    secret_hashes: list[str] = field(default_factory=list)
    sockets: list[str] = field(default_factory=list)
    # Whatever it has not yet received lies between these positions.
    first_due: int = 0
    last_due: int = -1
    # Where the messages stand that a bot has sent for the delivery in hand, should that be repeated.
    answers: list[int] = field(default_factory=list)
    state: Json = field(default_factory=dict)
    # An external bot's start calls since a person last wrote, and when the latest was made.
    calls: int = 0
    called_at: float = 0
    has_left: bool = False

    @property
    def is_owed(self) -> bool:
        return self.first_due <= self.last_due

    @property
    def is_visitor(self) -> bool:
        return self.type == HUMAN and not self.is_operator

    def tick_off(self, position: int, state: Json | None = None) -> None:
        if position >= self.first_due:
            self.first_due, self.answers = position + 1, []
            self.state = self.state if state is None else state

    def new_secret(self) -> str:
        secret = secrets.token_hex(16)
        self.secret_hashes = [*self.secret_hashes, digest(secret)][-_SECRETS_KEPT:]
        return secret

    def public(self) -> Json:
        return {"id": self.id, "name": self.name, "type": self.type}


@dataclass
class Person:
    """The human of a room that a channel began."""

    participant_id: str
    conversation_id: str
    owner: str | None
    route: Json
    # If not, messages wait for the answer to their next request.
    has_outlet: bool


@dataclass
class Handover:
    since: float
    reason: str
    operator_id: str | None = None


@dataclass
class Room:
    id: str
    name: str
    created_at: float
    is_listed: bool = False
    participants: list[Participant] = field(default_factory=list)
    manager_id: str | None = None
    person: Person | None = None
    handover: Handover | None = None
    # Positions of the messages that the manager may still approve, and of the latest one with buttons.
    unapproved: list[int] = field(default_factory=list)
    offer: int | None = None
    # Bots' messages since a person last wrote.
    hops: int = 0
    spoken_at: float = 0
    latest_time: float = 0

    def participant(self, participant_id: str) -> Participant:
        if (found := self.find(participant_id)) is None:
            raise NotFoundError("The room has no such participant.")
        return found

    def find(self, participant_id: object) -> Participant | None:
        return next((one for one in self.participants if one.id == participant_id), None)

    @property
    def bots(self) -> list[Participant]:
        return [one for one in self.participants if one.type == BOT]

    def bot_named(self, name: str) -> Participant:
        return next(one for one in self.bots if one.name == name)

    def holder_of(self, given: Iterable[str]) -> Participant | None:
        """The participant that one of these secrets belongs to."""
        for candidate in map(digest, given):
            for one in self.participants:
                if any(hmac.compare_digest(candidate, known) for known in one.secret_hashes):
                    return one
        return None

    def admit(self, given: Iterable[str]) -> Participant:
        if (participant := self.holder_of(given)) is None:
            raise ForbiddenError("Only this room's participants may do that.")
        return participant

    def add(self, name: str, kind: str) -> Participant:
        if len(self.participants) >= MAX_PARTICIPANTS:
            raise InputError(f"A room may have at most {MAX_PARTICIPANTS} participants.")
        participant_id = str(uuid.uuid4())
        self.participants.append(Participant(participant_id, name or f"ANON_{participant_id}", kind))
        return self.participants[-1]

    def is_person(self, participant: Participant) -> bool:
        return self.person is not None and self.person.participant_id == participant.id

    def to_notes(self) -> Json:
        return {"owner": OWNER, "format": FORMAT, "room": asdict(self)}


def room_in(head: Head) -> Room | None:
    if head.notes.get("owner") != OWNER or "room" not in head.notes:
        return None
    if head.notes["format"] > FORMAT:
        raise InputError("This room was stored by a newer rejoinder. Upgrade to open it.")
    stored = head.notes["room"]
    parts = {
        "participants": [Participant(**one) for one in stored["participants"]],
        "person": stored["person"] and Person(**stored["person"]),
        "handover": stored["handover"] and Handover(**stored["handover"]),
    }
    return Room(**stored | parts)


def find_room(log: ConversationLog, room_id: str) -> Room | None:
    return room_in(log.head(log_id(room_id))) if re.fullmatch(UUID_PATTERN, room_id) else None


def room_behind(log: ConversationLog, conversation_id: str) -> Room | None:
    """The room whose log this is, or that this sender has."""
    is_reserved = RESERVED_ID.fullmatch(conversation_id)
    return find_room(
        log, conversation_id.removeprefix("room:") if is_reserved else room_id_of_sender(conversation_id)
    )


def existing(room: Room | None) -> Room:
    if room is None:
        raise NotFoundError("There is no room with this id.")
    return room


def log_id(room_id: str) -> str:
    return f"room:{room_id}"


def tracker_id(room_id: str, bot_name: str) -> str:
    return f"room:{room_id}:{bot_name}"


def line_id(room_id: str, participant_id: str) -> str:
    """Names one participant's lease and line of jobs, so that a slow one holds up no other."""
    return f"room:{room_id}/{participant_id}"


def room_id_of_sender(conversation_id: str) -> str:
    return str(uuid.uuid5(_PERSON_ROOMS, digest(conversation_id)))
