"""What a backup's lines hold. A line is a JSON object whose one key names its kind."""

from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from rejoinder.jsontext import Json
from rejoinder.rooms.room import RESERVED_ID, UUID_PATTERN, Room, log_id, room_in
from rejoinder.runtime.ports import Head
from rejoinder.storage import erasures

FORMAT = 1
MOST_FILE_BYTES = 2**30
# The start of the year 9999.
LAST_TIME = 253_370_764_800
FILE_KEY = "[0-9A-Za-z_-]{1,100}"

# The kinds of line that follow a conversation, a file and a chat, as many as its `length` says.
EVENT, BYTES, MESSAGE = "event", "bytes", "message"
# Where chat memory was: where `ChatStore()` puts it, or in the tracker store. A number is a named one's.
DEFAULT_CHATS, OWN_CHATS = "default", "store"

Time = Annotated[float, Field(ge=0, le=LAST_TIME)]
Count = Annotated[int, Field(ge=0)]

_rooms = TypeAdapter(Room)


class Record(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid")
    kind: ClassVar[str]


class Origin(Record):
    """The store that a backup was taken from, and where to look for it. It holds no secret."""

    id: Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
    name: str
    sqlite: str | None = None
    table: str | None = None
    region: str | None = None
    endpoints: str | None = None


class Header(Record):
    kind = "rejoinder_backup"
    format: int
    release: str
    began: Time
    origin: Origin
    # The seconds for which that store keeps an idle conversation.
    lifetime: Annotated[float, Field(gt=0)] | None
    only_erasures: bool


class _Change(Record):
    path: Annotated[list[int | str], Field(min_length=1, max_length=400)]
    to: Any = None


class _Entry(Record):
    format: Annotated[int, Field(le=erasures.FORMAT)]
    at: Time
    before: float = 0
    events: dict[str, list[_Change]] = {}
    notes: list[_Change] = []


class Tombstone(Record):
    at: Time
    messages: list[str]


class Erasure(Record):
    kind = "erasure"
    key: Annotated[str, Field(pattern="^[a-z]{1,20}-[0-9a-f]{32}(-[0-9a-f]{16})?$")]
    entry: Json
    tombstone: Tombstone | None
    # It was made while the backup ran, which may therefore hold what it erased.
    is_late: bool

    @model_validator(mode="after")
    def _check(self) -> Self:
        _Entry.model_validate(self.entry)
        return self


class Reminder(Record):
    name: str
    set_at: float
    due: Time


class Conversation(Record):
    """A log. A room's is followed by its assistants' trackers, and then by its files."""

    kind = "conversation"
    id: str
    notes: Json
    length: Annotated[int, Field(gt=0)]
    first_time: float | None
    last_time: float | None
    reminders: list[Reminder]
    # Digests of the ids of the messages that a messenger may yet deliver again.
    messages: list[str]

    @property
    def room(self) -> Room | None:
        return room_in(Head(notes=self.notes))

    @model_validator(mode="after")
    def _check(self) -> Self:
        try:
            room = self.room
        except (TypeError, LookupError) as error:
            raise ValueError("it is no room") from error
        if room:
            _rooms.validate_python(self.notes["room"])
            if self.id != log_id(room.id) or not RESERVED_ID.fullmatch(self.id) or len(room.id) != 36:
                raise ValueError("it is another room's")
        return self


class File(Record):
    kind = "file"
    room: Annotated[str, Field(pattern=f"^{UUID_PATTERN}$")]
    key: Annotated[str, Field(pattern=f"^{FILE_KEY}$")]
    length: Count


class Chat(Record):
    kind = "chat"
    key: str
    place: str
    length: Count


class ChatMessage(Record):
    kind = MESSAGE
    value: dict[str, Any]
    archived: bool
    expires: Annotated[int, Field(ge=0, le=2**62)] | None


class End(Record):
    kind = "end"
    finished: Time
    # Of all the lines before this one.
    sha256: str
