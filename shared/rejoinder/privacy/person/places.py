"""Where a request looks, and where it cannot."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rejoinder.chat.lists import Lists
from rejoinder.rooms.attachments import Attachments
from rejoinder.storage.log import Log

OUT_OF_REACH = (
    "Backup files and a database's own backups. `store restore` leaves out what was erased.",
    "Whatever consumed the published events, and the queues on the way to it.",
    "Action servers and the systems that they call, NLG servers, and providers of language models.",
    "The messengers' own histories, and the person's browser.",
    "Other machines' indexes of insights, until their next use.",
    "Log files, exports, and the examples, tests and models made from conversations.",
    "Chat memory in any file or table that was not named.",
    "A conversation that is already masked, or a message that still waits in a queue: only its id finds it.",
)


@dataclass(frozen=True)
class Places:
    log: Log
    # None if it is not known where they are.
    files: Attachments | None = None
    # By a name for people to read.
    chats: Mapping[str, Lists] = field(default_factory=dict)
    # How many conversations to read at once.
    readers: int = 1
