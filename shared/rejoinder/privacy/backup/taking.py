"""Taking a backup of a store that is being served.

A log is append-only within a revision, so it is read without its lease, up to a head that was seen once the
backup had begun. Leases are taken only for a moment: of a turn that has a journal, and of a room's trackers.
"""

import base64
import logging
import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from rejoinder.chat.lists import Lists
from rejoinder.errors import (
    BusyError,
    InputError,
    NotFoundError,
    RejoinderError,
    TooLargeError,
    UnavailableError,
)
from rejoinder.jsontext import Json, dumps
from rejoinder.privacy.backup import records
from rejoinder.privacy.backup.file import (
    CHUNK_BYTES,
    BackupWriter,
    BadBackupError,
    count,
    line_of,
    reading,
    record_line,
)
from rejoinder.privacy.backup.records import (
    Chat,
    ChatMessage,
    Conversation,
    Erasure,
    File,
    Header,
    Origin,
    Reminder,
    Tombstone,
)
from rejoinder.privacy.backup.stores import (
    WaitingReminders,
    WholeStore,
    all_entries,
    file_key_in,
    pages_of,
    side_by_side,
    was_restored_from,
)
from rejoinder.privacy.erasure import WAIT_SECONDS
from rejoinder.rooms.room import OWNER, RESERVED_ID, Room, find_room, log_id, room_in, tracker_id
from rejoinder.runtime.holding import unfinished_turn
from rejoinder.runtime.inbox import message_id
from rejoinder.runtime.ports import RECEIPT_SECONDS, Head, Hold
from rejoinder.runtime.tombstones import MOST_MESSAGES, message_id_in, tombstone_under
from rejoinder.storage.encoding import decode, time_of
from rejoinder.storage.erasures import CONVERSATION, ErasureRecord, later_than
from rejoinder.version import __version__

logger = logging.getLogger(__name__)

_SPOOL_BYTES = 2**20
_ATTEMPTS = 20
# How long a room's bots get to deal with what they are owed, if it was in use that recently.
_SETTLE_SECONDS, _IN_USE_SECONDS = 3, 60
_PAUSE_SECONDS = 0.005
# In a history that no turn of ours has touched, a reminder that is this late was lost by Rasa.
_LOST_SECONDS = 24 * 3600


@dataclass
class Taken:
    path: Path
    counts: Counter[str] = field(default_factory=Counter)
    # How many conversations, rooms and chats could not be read.
    faults: int = 0


class _End(NamedTuple):
    """How far a log is to be read."""

    conversation_id: str
    head: Head
    # The input of a turn that a crash left half done.
    unfinished: str | None = None


class _Part:
    """The lines of one conversation, room or chat. They wait here, as its reading may begin again."""

    def __init__(self, folder: Path) -> None:
        self.lines: IO[bytes] = SpooledTemporaryFile(_SPOOL_BYTES, dir=str(folder))  # noqa: SIM115
        self.counts: Counter[str] = Counter()

    def add(self, record: Conversation | File | Chat, body: Iterable[bytes]) -> None:
        count(self.counts, record)
        self.lines.write(record_line(record))
        for piece in body:
            self.lines.write(piece)


class _RewrittenError(Exception):
    """The history was replaced or erased while it was being read."""


def take_backup(
    store: WholeStore,
    path: Path,
    origin: Origin,
    *,
    only_erasures: bool = False,
    progress: Callable[[Iterable[Any]], Iterable[Any]] = iter,
) -> Taken:
    """A backup that lacks something unreadable is put beside `path`, and leaves that as it was."""
    header = Header(
        format=records.FORMAT,
        release=__version__,
        began=time.time(),
        origin=origin,
        lifetime=store.lifetime,
        only_erasures=only_erasures,
    )
    _check_replaceable(store, path, header)
    path = path.resolve() if path.is_symlink() else path
    taken, source, record = Taken(path), _Source(store, path.parent, header.began), ErasureRecord(store.log)
    with BackupWriter(path) as writer:
        writer.write(record_line(header))
        known = record.entries()
        for erasure in source.erasures(known, is_late=False):
            writer.write(record_line(erasure))
        for part in () if only_erasures else side_by_side(progress(source.tasks()), store.workers):
            if part is None:
                taken.faults += 1
                continue
            taken.counts.update(part.counts)
            with part.lines:
                for piece in _pieces_of(part.lines):
                    writer.write(piece)
        late = later_than(known, record.entries())
        for erasure in source.erasures(late, is_late=True):
            writer.write(record_line(erasure))
        taken.counts["erasures"] = len(known | late)
        if taken.faults:
            taken.path = path.with_name(f"{path.name}.incomplete")
        writer.finish(taken.path)
    return taken


def _check_replaceable(store: WholeStore, path: Path, new: Header) -> None:
    """A scheduled backup of a store that has been lost would put an empty one in the good one's place."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to put the backup in.")
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    advice = "Name another file, or move that one away."
    if not path.is_file():
        raise InputError(f"{path} is not a plain file. Name one, such as backup.jsonl.gz.")
    try:
        with reading(path) as reader:
            old = reader.header()
    except BadBackupError as error:
        raise InputError(f"{error} It was not replaced. {advice}") from None
    if new.only_erasures and not old.only_erasures:
        raise InputError(f"{path} is a whole backup, so it was not replaced. {advice}")
    if old.origin.id != new.origin.id and not was_restored_from(store.log, old.origin.id):
        raise InputError(f"{path} is the backup of another store, so it was not replaced. {advice}")


class _Source:
    def __init__(self, store: WholeStore, folder: Path, began: float) -> None:
        self._store, self._log, self._folder, self._began = store, store.log, folder, began

    def erasures(self, entries: dict[str, Json], *, is_late: bool) -> Iterator[Erasure]:
        for key, entry in entries.items():
            kind, _, id_digest = key.partition("-")
            is_recent = kind == CONVERSATION and entry["at"] > self._began - RECEIPT_SECONDS
            found = tombstone_under(self._log, id_digest) if is_recent else None
            tombstone = Tombstone(at=found["at"], messages=found["messages"]) if found else None
            yield Erasure(key=key, entry=entry, tombstone=tombstone, is_late=is_late)

    def tasks(self) -> Iterator[Callable[[], _Part | None]]:
        for conversation_id, head in self._log.heads():
            yield partial(
                self._part, conversation_id, partial(self._add_conversation, conversation_id, [head])
            )
        for place, opened in self._store.chats.items():
            for key in opened().keys():  # noqa: SIM118
                yield partial(self._part, key, partial(_add_chat, opened(), place, key))

    def _part(self, name: str, add: Callable[[_Part], None]) -> _Part | None:
        """None, with an error in the log, for something that is damaged. An outage ends the backup."""
        for _ in range(_ATTEMPTS):
            with ExitStack() as on_failure:
                on_failure.enter_context((part := _Part(self._folder)).lines)
                try:
                    add(part)
                except _RewrittenError:
                    continue
                except UnavailableError:
                    raise
                except RejoinderError as error:
                    logger.error("%s is not in the backup. %s", dumps(name), error)
                    return None
                on_failure.pop_all()
                return part
        raise BusyError(f"{dumps(name)} is being replaced over and over. Try again.")

    def _add_conversation(self, conversation_id: str, listed: list[Head], part: _Part) -> None:
        """The head in `listed` serves the first attempt."""
        head = listed.pop() if listed else self._log.head(conversation_id)
        place = RESERVED_ID.fullmatch(conversation_id)
        if place and (room := room_in(head)):
            self._add_room(room, part)
        elif place and head.notes.get("owner") == OWNER:
            # A tracker goes with its room, and a restore makes the lists of rooms from the rooms.
            if place["bot"] and not find_room(self._log, place["room"]):
                self._add_log(_End(conversation_id, head), part)
        elif "unfinished" in head.notes:
            with self._log.hold(conversation_id, wait=WAIT_SECONDS) as hold:
                end = _end_of(conversation_id, hold)
            self._add_log(end, part)
        else:
            self._add_log(_End(conversation_id, head), part)

    def _add_room(self, room: Room, part: _Part) -> None:
        own, *trackers = self._room_at_rest(room)
        keys = self._add_log(own, part)
        for tracker in trackers:
            self._add_log(tracker, part)
        for key in keys:
            files = self._store.required_files()
            try:
                content = files.read(room.id, key)
            except NotFoundError:
                part.counts["missing files"] += 1
                continue
            if len(content) > records.MOST_FILE_BYTES:
                raise TooLargeError(f"A room's file may have at most {records.MOST_FILE_BYTES:,} bytes.")
            starts = range(0, len(content), CHUNK_BYTES)
            pieces = (base64.b64encode(content[start : start + CHUNK_BYTES]).decode() for start in starts)
            part.add(
                File(room=room.id, key=key, length=len(starts)),
                (line_of(records.BYTES, piece) for piece in pieces),
            )

    def _room_at_rest(self, room: Room) -> list[_End]:
        """The room's end and its trackers', at a moment when none of those is in a turn.

        An assistant posts its replies under its tracker's lease, so the room then holds exactly those.
        """
        own, started = log_id(room.id), time.monotonic()
        trackers = [tracker_id(room.id, bot.name) for bot in room.bots]
        while (waited := time.monotonic() - started) < WAIT_SECONDS:
            is_patient = waited < _SETTLE_SECONDS
            if not (is_patient and _is_busy(self._log.head(own))):
                # All or none, so that waiting for one assistant holds up no other.
                with suppress(BusyError), ExitStack() as held:
                    holds = [held.enter_context(self._log.hold(it, wait=0)) for it in trackers]
                    head = self._log.head(own)
                    if not (is_patient and _is_busy(head)):
                        return [_End(own, head), *map(_end_of, trackers, holds)]
            time.sleep(_PAUSE_SECONDS if is_patient else 10 * _PAUSE_SECONDS)
        raise BusyError(f"An assistant of {own} has been in one turn for over {WAIT_SECONDS} seconds.")

    def _add_log(self, end: _End, part: _Part) -> list[str]:
        """Returns the keys of the files that its events name."""
        conversation_id, head, _ = end
        if not head.position:
            return []
        outline = _Outline(self._began - RECEIPT_SECONDS)
        with SpooledTemporaryFile(_SPOOL_BYTES, dir=str(self._folder)) as events:
            for page in pages_of(self._log, conversation_id, head.position):
                outline.follow(page)
                events.write(b"".join(line_of(records.EVENT, event) for event in page))
            if self._log.head(conversation_id).revision != head.revision or outline.length != head.position:
                raise _RewrittenError
            part.add(self._record_of(end, outline), _pieces_of(events))
        return list(outline.file_keys)

    def _record_of(self, end: _End, outline: "_Outline") -> Conversation:
        try:
            reminders = [
                Reminder(name=it.name, set_at=it.timestamp, due=min(max(due, 0), records.LAST_TIME))
                for it in outline.reminders
                if (due := it.trigger_date_time.timestamp()) > self._began - _LOST_SECONDS
                or "model" in end.head.notes
            ]
            return Conversation(
                id=end.conversation_id,
                notes=end.head.notes,
                length=outline.length,
                first_time=outline.first_time,
                last_time=outline.last_time,
                reminders=reminders,
                messages=[*outline.messages, *([message_id(end.unfinished)] if end.unfinished else [])],
            )
        except ValueError:
            raise RejoinderError("Its notes or its reminders are damaged.") from None


class _Outline:
    """What a restore must know of a history before it reads the events."""

    def __init__(self, recent_since: float) -> None:
        self._recent_since = recent_since
        self.length = 0
        self.first_time: float | None = None
        self.last_time: float | None = None
        self.reminders = WaitingReminders()
        self.messages: deque[str] = deque(maxlen=MOST_MESSAGES)
        self.file_keys: dict[str, None] = {}

    def follow(self, events: list[Json]) -> None:
        if not all(isinstance(event, dict) for event in events):
            raise RejoinderError("One of its events is not a JSON object.")
        self.reminders.follow(events)
        for event in events:
            self.last_time = time_of(event)
            self.first_time = self.first_time if self.length else self.last_time
            self.length += 1
            if (found := message_id_in(event)) and (self.last_time or 0) > self._recent_since:
                self.messages.append(found)
            if "private" in event and (key := file_key_in(event)) and re.fullmatch(records.FILE_KEY, key):
                self.file_keys[key] = None


def _add_chat(lists: Lists, place: str, key: str, part: _Part) -> None:
    entries = all_entries(lists, key)
    messages = (
        ChatMessage(value=decode(it.text), archived=bool(it.archived), expires=it.expires) for it in entries
    )
    part.add(Chat(key=key, place=place, length=len(entries)), map(record_line, messages))


def _end_of(conversation_id: str, hold: Hold) -> _End:
    journal = unfinished_turn(hold)
    return _End(conversation_id, hold.head, journal.input_id if journal else None)


def _is_busy(head: Head) -> bool:
    """An external bot that has been called and has not come may be owed its messages for good."""
    room = room_in(head)
    if room is None or room.latest_time < time.time() - _IN_USE_SECONDS:
        return False
    return any(bot.is_owed and not (bot.called_at or bot.has_left) for bot in room.bots)


def _pieces_of(spool: IO[bytes]) -> Iterator[bytes]:
    spool.seek(0)
    return iter(partial(spool.read, _SPOOL_BYTES), b"")
