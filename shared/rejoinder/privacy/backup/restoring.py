"""Restoring a backup that has been checked. It only adds what the target lacks, so it can be run again.

Nothing is sent or published. Work that was in hand when the backup was taken has been done since, for all
that can be known, so it is dropped. Only reminders and masking are queued again.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum
from functools import partial
from itertools import chain, groupby, islice
from typing import Any

from rejoinder.conversation.events import ReminderScheduled
from rejoinder.conversation.names import ACTION_SESSION_START
from rejoinder.errors import NotFoundError, RejoinderError, UnavailableError
from rejoinder.jsontext import Json, dumps
from rejoinder.masking.notes import note_in
from rejoinder.privacy.backup.file import BackupReader, kind_of
from rejoinder.privacy.backup.left_out import LeftOut, Reason, Redaction, names_of
from rejoinder.privacy.backup.records import (
    DEFAULT_CHATS,
    LAST_TIME,
    Chat,
    ChatMessage,
    Conversation,
    Erasure,
    File,
)
from rejoinder.privacy.backup.stores import (
    WaitingReminders,
    WholeStore,
    all_entries,
    file_key_in,
    pages_of,
    side_by_side,
)
from rejoinder.privacy.erasure import WAIT_SECONDS
from rejoinder.privacy.schedule import masking_job
from rejoinder.rooms.directory import Directory
from rejoinder.rooms.room import RESERVED_ID, Room, find_room, log_id, room_in
from rejoinder.runtime.ports import RECEIPT_SECONDS, Commit, Head, Hold, Job
from rejoinder.runtime.reminders import reminder_job
from rejoinder.runtime.tombstones import bury, bury_under
from rejoinder.storage.copying import MASKED, are_same
from rejoinder.storage.encoding import decode, encode, time_of
from rejoinder.storage.log import Log

logger = logging.getLogger(__name__)

# Joining two histories takes one commit, and so holds both in memory.
_MOST_JOINED_EVENTS = 50_000
_MESSAGES_AT_ONCE, _LARGE_MESSAGE_BYTES = 100, 100_000


class Restored(Enum):
    ADDED = "restored"
    PRESENT = "already there"
    # The target's is masked, has gone on after an idle time, or is a chat that has changed.
    KEPT = "kept as the store has them"
    DIFFERENT = "different"
    FAILED = "failed"


Outcome = Restored | Reason
# After these, the target has the backup's room, to which its trackers and files may be added.
_SAME_ROOM = (Restored.ADDED, Restored.PRESENT, Restored.KEPT)


@dataclass
class Report:
    outcomes: Counter[tuple[str, Outcome]]
    reminders: int = 0


@dataclass(frozen=True)
class _Result:
    kind: str
    outcome: Outcome
    reminders: int = 0


@dataclass
class _OpenRoom:
    """The room whose trackers and files come next in the backup."""

    record: Conversation
    room: Room
    outcome: Outcome
    file_keys: set[str] | None = None


class Restorer:
    def __init__(
        self,
        target: WholeStore,
        left_out: LeftOut,
        *,
        old: Log | None = None,
        is_same_store: bool = False,
        overwrite: bool = False,
    ) -> None:
        """`old` is the store that the backup came from, which knows the reminders that have fired since."""
        self._target, self._log, self._left_out, self._old = target, target.log, left_out, old
        self._is_same_store, self._overwrite = is_same_store, overwrite
        self._room: _OpenRoom | None = None
        self._listings: dict[str, list[tuple[float, str]]] = {"listed": [], "waiting": []}

    def run(self, reader: BackupReader, progress: Callable[[Iterable[Any]], Iterable[Any]] = iter) -> Report:
        report = Report(Counter())
        for result in side_by_side(progress(self._tasks(reader)), self._target.workers):
            report.outcomes[result.kind, result.outcome] += 1
            report.reminders += result.reminders
        for name, rooms in self._listings.items():
            directory = Directory(self._log, name, WAIT_SECONDS)
            present = set(directory.ids())
            for room_id in [room_id for _, room_id in sorted(rooms) if room_id not in present]:
                directory.add(room_id)
        return report

    def _tasks(self, reader: BackupReader) -> Iterator[Callable[[], _Result]]:
        """A short conversation becomes a task. All else is done here, as it streams from the file."""
        for record, body in reader.sections():
            if isinstance(record, Erasure):
                self._bury_again(record)
                continue
            if isinstance(record, Conversation) and not RESERVED_ID.fullmatch(record.id):
                if len(first := next(body)) == record.length:
                    yield partial(self._restore, record, iter([first]))
                    continue
                body = chain([first], body)
            yield partial(_itself, self._restore(record, body))

    def _bury_again(self, erasure: Erasure) -> None:
        if (tombstone := erasure.tombstone) and erasure.entry["at"] > time.time() - RECEIPT_SECONDS:
            bury_under(self._log, erasure.key.partition("-")[2], tombstone.messages, tombstone.at)

    def _restore(self, record: Conversation | File | Chat, body: Iterator[Any]) -> _Result:
        kind, name = _described(record)
        try:
            if isinstance(record, Chat):
                return _Result(kind, self._restore_chat(record, body))
            if isinstance(record, File):
                return _Result(kind, self._restore_file(record, body))
            if room := record.room:
                self._room = _OpenRoom(record, room, Restored.FAILED)
                result = self._restore_log(kind, record, body, self._room)
                self._note_room(self._room, result.outcome)
                return result
            place = RESERVED_ID.fullmatch(record.id)
            owner = self._room_with(place["room"]) if place else None
            if owner and owner.outcome not in _SAME_ROOM:
                return _Result(kind, owner.outcome)
            return self._restore_log(kind, record, body, owner)
        except UnavailableError:
            raise
        except RejoinderError as error:
            logger.error("%s was not restored. %s", dumps(name), error)
            return _Result(kind, Restored.FAILED)

    def _room_with(self, room_id: str | None) -> _OpenRoom | None:
        return self._room if self._room and self._room.room.id == room_id else None

    def _note_room(self, opened: _OpenRoom, outcome: Outcome) -> None:
        room = find_room(self._log, opened.room.id)
        # A sender's room keeps its id when it is begun again.
        is_another = outcome is Restored.KEPT and not (room and room.created_at == opened.room.created_at)
        opened.outcome = Restored.DIFFERENT if is_another else outcome
        if room and room.is_listed:
            self._listings["listed"].append((room.created_at, room.id))
        if room and room.handover:
            self._listings["waiting"].append((room.handover.since, room.id))

    def _restore_log(
        self, kind: str, record: Conversation, pages: Iterator[list[Json]], owner: _OpenRoom | None
    ) -> _Result:
        room = owner.room if owner else None
        # A room's messages come from its person. What its trackers hear comes from the room.
        sender = record.id if not room else record.room and room.person and room.person.conversation_id
        redaction = self._left_out.redaction(record.id)
        with self._log.hold(record.id, wait=WAIT_SECONDS) as hold:
            reason = self._left_out.reason(names_of(record.id, room), record.first_time, record.last_time)
            if sender and record.messages and not (self._is_same_store and hold.head.position):
                # In place of receipts, so that a message which is delivered again is dropped.
                bury(self._log, sender, record.messages, 0)
            if reason:
                # One that was idle at the time of the backup may have gone on since.
                is_alive = reason is Reason.EXPIRED and hold.head.position
                return _Result(kind, Restored.KEPT if is_alive else reason)
            if MASKED in hold.head.notes and MASKED not in record.notes:
                outcome = Restored.KEPT
            else:
                outcome = self._write(hold, record, pages, redaction)
            reminders = [] if outcome is Restored.DIFFERENT else self._reminder_jobs(record)
            if jobs := reminders + (self._masking_jobs(record.id, hold) if outcome is Restored.ADDED else []):
                hold.append(Commit((), jobs=jobs))
        if outcome is Restored.DIFFERENT:
            logger.error(
                "%s has another history in the store, which stays. --overwrite replaces it.", dumps(record.id)
            )
        return _Result(kind, outcome, len(reminders))

    def _write(
        self, hold: Hold, record: Conversation, pages: Iterator[list[Json]], redaction: Redaction
    ) -> Restored:
        notes = redaction.notes(notes_at_rest(record.notes)) | _marks(record)
        if redaction:
            try:
                Conversation.model_validate(dict(record) | {"notes": notes})
            except ValueError:
                raise RejoinderError("Without the person who was erased, its notes are unusable.") from None
        if not hold.head.position and "unfinished" in hold.head.notes:
            # Its person has come back to this store, and that first turn is not yet whole.
            notes["unfinished"] = True
        outcome, start = Restored.PRESENT, 0
        for page in pages:
            page = redaction.events(page)
            hold.renew(self._log.options.lease_seconds)
            shared = min(max(hold.head.position - start, 0), len(page))
            if shared and not are_same(self._log.read(record.id, start, start + shared), page[:shared]):
                if MASKED in hold.head.notes:
                    return Restored.KEPT
                if not start and self._begins_afterwards(hold, record):
                    rest = redaction.events(list(chain.from_iterable(pages)))
                    joined = [*page, *rest, *self._log.read(record.id)]
                    hold.replace(Commit(joined, hold.head.notes | _marks(record), publish=False))
                    return Restored.ADDED
                if redaction or not self._overwrite:
                    return Restored.KEPT if redaction else Restored.DIFFERENT
                hold.replace(Commit([*self._log.read(record.id, 0, start), *page], notes, publish=False))
                outcome = Restored.ADDED
            elif shared < len(page):
                hold.append(Commit(page[shared:], notes, publish=False))
                outcome = Restored.ADDED
            start += len(page)
        return outcome

    def _begins_afterwards(self, hold: Hold, record: Conversation) -> bool:
        """Whether its person wrote to a new, empty store before the restore. That is their next session."""
        [first] = self._log.read(record.id, 0, 1)
        return (
            not self._is_same_store
            and not RESERVED_ID.fullmatch(record.id)
            and first.get("name") == ACTION_SESSION_START
            and record.last_time is not None
            and (time_of(first) or 0) > record.last_time
            and record.notes.get("owner", hold.head.notes.get("owner")) == hold.head.notes.get("owner")
            and record.length + hold.head.position <= _MOST_JOINED_EVENTS
        )

    def _reminder_jobs(self, record: Conversation) -> list[Job]:
        """One that is queued twice fires once, and one that the target has seen fire does nothing."""
        reminders = record.reminders
        if reminders and self._old and (length := self._old.head(record.id).position) >= record.length:
            waiting = WaitingReminders()
            for page in pages_of(self._old, record.id, length):
                waiting.follow(page)
            # One that a later reminder of its name has replaced is over too.
            still = {(it.name, it.timestamp) for it in waiting}
            reminders = [it for it in reminders if (it.name, it.set_at) in still]
        scheduled = (
            ReminderScheduled("", datetime.fromtimestamp(it.due, UTC), name=it.name, timestamp=it.set_at)
            for it in reminders
        )
        return [reminder_job(record.id, it, None) for it in scheduled]

    def _masking_jobs(self, conversation_id: str, hold: Hold) -> list[Job]:
        """What the privacy policy has masked or deleted since is overdue now, and so goes again at once."""
        due = note_in(hold.head.notes).get("due")
        is_needed = self._target.masks_by_jobs and isinstance(due, float) and 0 < due < LAST_TIME
        return [masking_job(conversation_id, float(due or 0))] if is_needed else []

    def _restore_file(self, record: File, pieces: Iterator[bytes]) -> Outcome:
        if (owner := self._room_with(record.room)) is None:
            raise NotFoundError("Its room is not in the backup.")
        if owner.outcome not in _SAME_ROOM:
            return owner.outcome
        own = log_id(record.room)
        if owner.file_keys is None:
            events = chain.from_iterable(pages_of(self._log, own, self._log.head(own).position))
            owner.file_keys = set(filter(None, map(file_key_in, events)))
        if record.key not in owner.file_keys:
            return Reason.ERASED
        files = self._target.required_files()
        with suppress(NotFoundError):
            files.read(record.room, record.key)
            return Restored.PRESENT
        files.put(record.room, record.key, b"".join(pieces))
        # An erasure is recorded before it deletes a room's files, so it has either met this one, or is seen.
        if reason := self._left_out.reason(names_of(own, owner.room), owner.record.first_time, None):
            files.delete(record.room, record.key)
        return reason or Restored.ADDED

    def _restore_chat(self, record: Chat, messages: Iterator[ChatMessage]) -> Outcome:
        if self._left_out.is_chat_erased(record.key):
            return Reason.ERASED
        lists = (self._target.chats.get(record.place) or self._target.chats[DEFAULT_CHATS])()
        live = (it for it in messages if it.expires is None or it.expires > time.time())
        present = all_entries(lists, record.key)
        # The store's own come first, so that no message is taken from the file and then dropped.
        if not all(
            are_same([decode(ours.text)], [it.value]) for ours, it in zip(present, live, strict=False)
        ):
            return Restored.KEPT
        outcome: Outcome = Restored.PRESENT if present else Reason.EXPIRED
        for (archived, expires), run in groupby(live, lambda it: (it.archived, it.expires)):
            while texts := _batch(run):
                lists.append(record.key, texts, archived, expires)
                outcome = Restored.ADDED
        if not (record.length or present):
            # An emptied key is still listed.
            lists.append(record.key, [], False, None)
            return Restored.ADDED
        if outcome is Restored.ADDED and self._left_out.is_chat_erased(record.key):
            lists.drop(record.key)
            return Reason.ERASED
        return outcome


def _itself(result: _Result) -> _Result:
    return result


def _described(record: Conversation | File | Chat) -> tuple[str, str]:
    """The plural of its kind, and its name."""
    if isinstance(record, File):
        return "files", f"{record.room}/{record.key}"
    if isinstance(record, Chat):
        return "chats", record.key
    return kind_of(record), record.id


def _batch(messages: Iterator[ChatMessage]) -> Sequence[str]:
    texts: list[str] = []
    for message in islice(messages, _MESSAGES_AT_ONCE):
        texts.append(encode(message.value))
        if len(texts[-1]) > _LARGE_MESSAGE_BYTES:
            break
    return texts


def notes_at_rest(notes: Json) -> Json:
    """Without the work that was in hand."""
    kept = {name: note for name, note in notes.items() if name not in ("unfinished", "unsent")}
    if room := room_in(Head(notes=notes)):
        for one in room.participants:
            one.tick_off(one.last_due)
            one.sockets, one.called_at = [], 0
        return kept | room.to_notes()
    return kept


def _marks(record: Conversation) -> Json:
    """A turn looks for the tombstone only while this note is there. A room always does."""
    return {"erased": True} if record.messages and not RESERVED_ID.fullmatch(record.id) else {}
