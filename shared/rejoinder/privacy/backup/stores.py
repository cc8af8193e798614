"""All that a backup reads and a restore writes, and what both need to know about it."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rejoinder.chat.lists import Lists, StoredText
from rejoinder.conversation import events as ev
from rejoinder.conversation.ledger import FIRED_REMINDER, Ledger
from rejoinder.errors import InputError
from rejoinder.jsontext import Json
from rejoinder.privacy.backup.file import PAGE_EVENTS
from rejoinder.rooms.attachments import Attachments
from rejoinder.runtime.trackers import stored_event
from rejoinder.storage.encoding import new_token
from rejoinder.storage.log import Log

_Result = TypeVar("_Result")

_SHELF = "store"


@dataclass(frozen=True)
class WholeStore:
    log: Log
    # None for a table whose bucket is not known.
    files: Attachments | None = None
    # By place, what opens the chat memory there. Every call gives the same one.
    chats: Mapping[str, Callable[[], Lists]] = field(default_factory=dict)
    # The seconds for which it keeps an idle conversation, if that is limited.
    lifetime: float | None = None
    # How many conversations to work on at once, which helps where each call crosses a network.
    workers: int = 1
    # As on a stack. Elsewhere the server looks through the store for what is due to be masked.
    masks_by_jobs: bool = False

    def required_files(self) -> Attachments:
        if self.files is None:
            raise InputError("It has files, and this table's bucket is not known. Name that with --bucket.")
        return self.files


def store_id(log: Log) -> str | None:
    """It tells a store from an empty one that has taken its place. The first backup gives it."""
    return str(identity["id"]) if (identity := log.shelves.get(_SHELF, "identity")) else None


def identify(log: Log) -> str:
    if not store_id(log):
        log.shelves.put(_SHELF, "identity", {"format": 1, "id": new_token()})
    return str(store_id(log))


def note_restore(log: Log, origin_id: str) -> None:
    log.shelves.put(_SHELF, f"restored-{origin_id}", {"format": 1, "at": time.time()})


def was_restored_from(log: Log, origin_id: str) -> bool:
    return log.shelves.get(_SHELF, f"restored-{origin_id}") is not None


def pages_of(log: Log, conversation_id: str, length: int) -> Iterator[list[Json]]:
    for start in range(0, length, PAGE_EVENTS):
        yield log.read(conversation_id, start, min(length, start + PAGE_EVENTS))


def all_entries(lists: Lists, key: str) -> list[StoredText]:
    # Active ones are read first, so one that is archived meanwhile turns up twice and is not missed.
    found = {entry.position: entry for archived in (False, True) for entry in lists.read(key, archived)}
    return [found[position] for position in sorted(found)]


def file_key_in(event: Json) -> str | None:
    found: Any = event
    for name in ("private", "file", "key"):
        found = found.get(name) if isinstance(found, dict) else None
    return found if isinstance(found, str) else None


class WaitingReminders:
    """Follows a history. Events are parsed only while a reminder waits, which is seldom."""

    def __init__(self) -> None:
        self._ledger = Ledger()

    def __iter__(self) -> Iterator[ev.ReminderScheduled]:
        return iter(self._ledger.reminders.values())

    def follow(self, events: Iterable[Json]) -> None:
        for document in events:
            if self._ledger.reminders or document.get("event") == ev.ReminderScheduled.type_name:
                self._ledger.record(event := stored_event(document))
                if isinstance(event, ev.UserUttered) and event.is_external:
                    self._drop_fired_by_rasa(event)

    def _drop_fired_by_rasa(self, trigger: ev.UserUttered) -> None:
        """Rasa's message does not name its reminder, as ours does."""
        for reminder in [] if FIRED_REMINDER in trigger.metadata else list(self):
            is_due = reminder.trigger_date_time.timestamp() <= trigger.timestamp
            if is_due and reminder.intent == trigger.intent_name:
                del self._ledger.reminders[reminder.name]


def side_by_side(tasks: Iterable[Callable[[], _Result]], workers: int) -> Iterator[_Result]:
    """The results in order. Only a few tasks are taken ahead, so memory does not grow with their number."""
    if workers == 1:
        yield from (task() for task in tasks)
        return
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[_Result]] = deque()
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
