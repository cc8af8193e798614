"""The one erasure, which the API, the commands and retention all use."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Protocol

from rejoinder.errors import BusyError, RejoinderError, UnavailableError
from rejoinder.rooms.attachments import Attachments
from rejoinder.rooms.directory import Directory
from rejoinder.rooms.room import BOT, RESERVED_ID, Room, find_room, line_id, log_id, room_behind, tracker_id
from rejoinder.runtime.holding import unfinished_turn
from rejoinder.runtime.inbox import message_id
from rejoinder.runtime.ports import Hold, JobQueue
from rejoinder.runtime.tombstones import bury, message_id_in
from rejoinder.storage.erasures import ErasureRecord
from rejoinder.storage.log import Log, last_event

logger = logging.getLogger(__name__)

# Longer than a turn with a slow action holds its conversation.
WAIT_SECONDS = 120
_PRUNE_EVERY_SECONDS = 6 * 3600
# A message further back than this is past any redelivery.
_RECENT_EVENTS = 20_000


class ErasableQueue(JobQueue, Protocol):
    def messages_of(self, conversation_id: str) -> list[str]:
        """The input ids of those that it holds, as far as it can tell."""

    def erase(self, conversation_id: str, *, keep_waiting: bool = False) -> None: ...


class Eraser:
    def __init__(
        self,
        log: Log,
        queue: ErasableQueue | None = None,
        files: Attachments | None = None,
        wait: float = WAIT_SECONDS,
        forget: Callable[[str], None] | None = None,
    ) -> None:
        """`forget` removes a conversation from the index that insights keep."""
        self._log, self._queue, self.files, self._wait = log, queue, files, wait
        self._forget, self._record = forget, ErasureRecord(log)

    def erase(self, conversation_id: str) -> int:
        """A conversation with all that is kept beside it, and the room that it is or that its sender has.

        Returns the number of events. An erasure that was cut short can be run again.
        """
        # Recorded even if the store has no such conversation, since a backup may.
        with self._record.erasing(conversation_id):
            room = room_behind(self._log, conversation_id)
            if room and room.person:
                self._bury(room.person.conversation_id, log_id(room.id), time.time())
            return (self.erase_room(room) if room else 0) + self._erase_log(conversation_id)

    def erase_room(self, room: Room) -> int:
        with self._record.erasing(log_id(room.id)):
            return self._remove_room(room)

    def _remove_room(self, room: Room) -> int:
        """The room's own log goes last, since it lists the rest."""
        count = 0
        for one in room.participants:
            count += self._erase_log(line_id(room.id, one.id))
            count += self._erase_log(tracker_id(room.id, one.name)) if one.type == BOT else 0
        if self.files:
            self.files.delete(room.id)
        for name, is_there in (("waiting", room.handover is not None), ("listed", room.is_listed)):
            if is_there:
                Directory(self._log, name, self._wait).remove([room.id])
        return count + self._erase_log(log_id(room.id))

    def prune(self, older_than: float, *, dry_run: bool = False) -> Iterator[bool]:
        """For each conversation, whether it has been idle for that many seconds, and so is erased."""
        # Nothing is from before 1970, and the record cannot hold infinity.
        older_than = min(older_than, time.time())
        cutoff = time.time() - older_than
        if not dry_run:
            self._record.note_pruning(older_than, cutoff)
        for conversation_id in self._log.conversation_ids():
            try:
                is_old = self._ended_before(conversation_id, cutoff)
                yield is_old and (dry_run or self.erase_if_idle(conversation_id, cutoff))
            except UnavailableError:
                raise
            except RejoinderError as error:
                logger.warning("A conversation was not pruned. %s", error)

    def prune_by_retention(self, is_stopping: Callable[[], bool]) -> float:
        """Returns the seconds until it is due again."""
        if not (seconds := self._log.options.retention_seconds):
            return _PRUNE_EVERY_SECONDS
        for _ in self.prune(seconds):
            if is_stopping():
                break
        return min(seconds, _PRUNE_EVERY_SECONDS)

    def erase_if_idle(self, conversation_id: str, cutoff: float) -> bool:
        if conversation_id.startswith("room:") and (room := find_room(self._log, conversation_id[5:])):
            if room.person:
                self._bury(room.person.conversation_id, conversation_id, 0)
            return self._remove_room(room) > 0
        with suppress(BusyError):
            return self._erase_log(conversation_id, idle_since=cutoff) > 0
        return False

    def _erase_log(self, conversation_id: str, idle_since: float | None = None) -> int:
        """Pruning, which gives `idle_since`, yields to a person who comes back just then."""
        is_pruning = idle_since is not None
        with self._log.hold_to_erase(conversation_id, wait=0 if is_pruning else self._wait) as lease:
            if idle_since is not None and not self._ended_before(conversation_id, idle_since):
                return 0
            count = lease.head.position + ("unfinished" in lease.head.notes)
            if not RESERVED_ID.fullmatch(conversation_id):
                self._bury(conversation_id, conversation_id, 0 if is_pruning else time.time(), lease)
            if self._queue:
                self._queue.erase(conversation_id, keep_waiting=is_pruning)
            lease.erase()
        if self._forget:
            self._forget(conversation_id)
        return count

    def _bury(self, sender_id: str, conversation_id: str, at: float, lease: Hold | None = None) -> None:
        end = self._log.head(conversation_id).position
        try:
            events = self._log.read(conversation_id, max(0, end - _RECENT_EVENTS), end)
        except UnavailableError:
            raise
        except RejoinderError:
            # A damaged conversation must be erasable too.
            events = []
        # Those that wait in the queue, or were cut short, are in no event yet.
        waiting = self._queue.messages_of(sender_id) if self._queue and at else []
        waiting += [journal.input_id or ""] if lease and (journal := unfinished_turn(lease)) else []
        bury(self._log, sender_id, [*filter(None, map(message_id_in, events)), *map(message_id, waiting)], at)

    def _ended_before(self, conversation_id: str, cutoff: float) -> bool:
        timestamp = last_event(self._log, conversation_id)[1].get("timestamp")
        return isinstance(timestamp, int | float) and timestamp < cutoff
