"""Brings the index up to date: compares each conversation's head with its mark, and reads what is new."""

import json
import logging
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from operator import attrgetter
from typing import TYPE_CHECKING

from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.insights.index import CONVERSATION_BITS, Index, drop_sender, key_of, sender_of
from rejoinder.insights.masked import MaskedSource
from rejoinder.insights.rows import folded, name_of
from rejoinder.jsontext import Json, dumps
from rejoinder.rooms.room import RESERVED_ID, log_id, room_in
from rejoinder.runtime.ports import INSPECTOR_OWNER, Head

if TYPE_CHECKING:
    from rejoinder.insights.reading import Reading

logger = logging.getLogger(__name__)

# By log, its revision and how many of its events have been read.
Marks = dict[str, list[str | int]]
Heads = dict[str, Head]

_BATCH = 200
_PLAIN_FIELDS = (
    *("time", "person", "channel", "model", "said", "intent", "confidence", "guess", "score", "task"),
    *("fallback", "unanswered", "unsure", "handover", "objection", "llm_calls", "prompt_tokens"),
    *("completion_tokens", "doubted", "text", "example", "reply"),
)
_MESSAGE_COLUMNS = ("sender", "number", "conversation", "failures", "searched", *_PLAIN_FIELDS)
_PUT_MESSAGE = (
    f"INSERT OR REPLACE INTO messages ({', '.join(_MESSAGE_COLUMNS)}) "
    f"VALUES ({', '.join('?' * len(_MESSAGE_COLUMNS))})"
)
_plain_fields = attrgetter(*_PLAIN_FIELDS)
_task_fields = attrgetter("time", "channel", "model", "name", "kind", "last_time", "outcome")


class ListingTooSlowError(UnavailableError):
    """Without the whole list of conversations, there is no telling who has been erased."""


@dataclass
class Progress:
    # Senders that have new events, and how many of those have been read.
    changed: int = 0
    read: int = 0
    events: int = 0

    @property
    def is_done(self) -> bool:
        return self.read == self.changed


@dataclass
class _Update:
    name: str
    heads: Heads
    marks: Marks = field(default_factory=dict)
    state: Json | None = None


def drop_the_gone(index: Index, log: MaskedSource, deadline: float | None = None) -> dict[str, Heads]:
    """Drops what was erased, has expired or was rewritten. Returns the senders that have new events."""
    # Before the listing, so that what another process adds meanwhile is not taken for gone.
    with index.transaction() as connection:
        known = {
            key: json.loads(marks) for key, marks in connection.execute("SELECT key, marks FROM senders")
        }
    senders: defaultdict[str, Heads] = defaultdict(dict)
    for conversation_id, head in log.heads():
        if deadline and time.monotonic() > deadline:
            raise ListingTooSlowError("There are too many conversations to list in the time that there is.")
        place = RESERVED_ID.fullmatch(conversation_id)
        if head.position and (not place or place["bot"] or conversation_id == log_id(place["room"])):
            senders[sender_of(conversation_id)][conversation_id] = head
    changed, rewritten = {}, {}
    for name, heads in senders.items():
        marks = known.pop(key := key_of(name), {})
        if marks != _marks_of(heads):
            changed[name] = heads
            if not _leads_to(marks, heads):
                rewritten[key] = _has_the_same_messages(marks, heads)
    if gone := rewritten | dict.fromkeys(known, False):
        with index.transaction(writing=True) as connection:
            for key, keep_reviewed in gone.items():
                drop_sender(connection, key, keep_reviewed=keep_reviewed)
    return changed


def catch_up(
    index: Index, log: MaskedSource, changed: dict[str, Heads], readers: int = 1
) -> Iterator[Progress]:
    """Stores a batch at a time, so the caller can stop at any report of progress and lose nothing."""
    progress, names = Progress(len(changed)), list(changed)
    with ThreadPoolExecutor(readers) as pool:
        each: Callable[..., Iterator[Reading | None]] = pool.map if readers > 1 else map
        for start in range(0, len(names), _BATCH):
            updates = [_Update(name, changed[name]) for name in names[start : start + _BATCH]]
            with index.transaction() as connection:
                erasures = _erasures(connection)
                for update in updates:
                    _resume(connection, update)
            readings = list(each(lambda it: _read(log, it), updates))
            with index.transaction(writing=True) as connection:
                must_check = _erasures(connection) != erasures
                for update, reading in zip(updates, readings, strict=True):
                    if reading and not (must_check and _is_gone(log, update)):
                        progress.events += _store(connection, update, reading)
            progress.read += len(updates)
            yield progress


def _marks_of(heads: Heads) -> Marks:
    return {name: [head.revision, head.position] for name, head in heads.items()}


def _leads_to(marks: Marks, heads: Heads) -> bool:
    """Whether events have only been added since."""
    return all(
        name in heads and heads[name].revision == revision and heads[name].position >= int(position)
        for name, (revision, position) in marks.items()
    )


def _has_the_same_messages(marks: Marks, heads: Heads) -> bool:
    """Whether the history was only masked, in the store or on its way here."""
    return all(
        name in heads
        and heads[name].position >= int(position)
        and (
            heads[name].revision.partition(":")[0] == str(revision).partition(":")[0]
            or "masked" in heads[name].notes
        )
        for name, (revision, position) in marks.items()
    )


def _erasures(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT count FROM erasures").fetchone()[0])


def _is_gone(log: MaskedSource, update: _Update) -> bool:
    return not _leads_to(_marks_of(update.heads), {name: log.head(name) for name in update.heads})


def _resume(connection: sqlite3.Connection, update: _Update) -> None:
    query = "SELECT marks, state FROM senders JOIN readings ON sender = id WHERE key = ?"
    if row := connection.execute(query, [key_of(update.name)]).fetchone():
        update.marks, update.state = json.loads(row["marks"]), json.loads(row["state"])


def _read(log: MaskedSource, update: _Update) -> "Reading | None":
    try:
        return _new_reading(log, update)
    except UnavailableError:
        raise
    except RejoinderError as error:
        logger.warning("A conversation is left out of the figures. %s", error)
        return None


def _new_reading(log: MaskedSource, update: _Update) -> "Reading | None":
    """None if the logs have moved on in a way that the next listing must sort out."""
    # Late, since it would slow the start of every server with an API, and of every erasure.
    from rejoinder.insights.reading import Reading, in_order_of_time

    name, room = update.name, None
    if RESERVED_ID.fullmatch(name):
        # The room's own log last, so that it holds every message that its assistants have heard.
        update.heads = {it: log.head(it) for it in (*sorted(update.heads.keys() - {name}), name)}
        if (room := room_in(update.heads[name])) is None:
            return None
    if not _leads_to(update.marks, update.heads):
        return None
    person, logs = room.person if room else None, []
    person_id = person.conversation_id if person else name
    starts = {part: int(update.marks[part][1]) if part in update.marks else 0 for part in update.heads}
    for (part, start), documents in zip(
        starts.items(), log.read(person_id, starts, update.heads), strict=True
    ):
        if len(documents) != update.heads[part].position - start:
            return None
        logs.append((part, start, [it if isinstance(it, dict) else {} for it in documents]))
    if update.state:
        reading = Reading.resumed(update.state)
    else:
        owner = person.owner if person else update.heads[name].notes.get("owner")
        channel = "inspector" if owner == INSPECTOR_OWNER else ""
        reading = Reading(person_id, channel, room is not None)
    if room:
        for part, position, document in in_order_of_time(logs):
            reading.read_room(room, position, document) if part == name else reading.read(part, document)
    else:
        for document in logs[0][2]:
            reading.read("", document)
    reading.finish()
    return reading


def _store(connection: sqlite3.Connection, update: _Update, reading: "Reading") -> int:
    """Returns the number of new events, which is 0 if another process stored them first."""
    key, marks = key_of(update.name), _marks_of(update.heads)
    row = connection.execute("SELECT marks FROM senders WHERE key = ?", [key]).fetchone()
    if (json.loads(row["marks"]) if row else {}) != update.marks:
        return 0
    (sender,) = connection.execute(
        "INSERT INTO senders (key, name, marks) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (key) DO UPDATE SET marks = ?3 RETURNING id",
        [key, dumps(reading.sender), dumps(marks)],
    ).fetchone()
    state = json.dumps(reading.state(), default=vars, separators=(",", ":"))
    connection.execute("INSERT OR REPLACE INTO readings VALUES (?, ?)", [sender, state])
    first = sender << CONVERSATION_BITS
    connection.executemany(
        _PUT_MESSAGE,
        (
            (
                *(sender, it.number, first + it.conversation),
                *(dumps(it.failures) if it.failures else "", folded(f"{it.text} {it.reply}")),
                *_plain_fields(it),
            )
            for it in reading.messages
        ),
    )
    connection.executemany(
        "INSERT OR IGNORE INTO slots VALUES (?, ?, ?, ?)",
        ((sender, first + it.conversation, *pair) for it in reading.messages for pair in it.slots),
    )
    connection.executemany(
        "INSERT OR REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            (sender, it.number, first + it.conversation, *_task_fields(it), dumps(it.questions), it.question)
            for it in reading.tasks
        ),
    )
    used = {(it.model,) for it in reading.messages if it.model}
    connection.executemany("INSERT OR IGNORE INTO models VALUES (?, '')", sorted(used))
    # Events name their model by id. Only the head's notes have its archive's name, for the latest turn.
    for part, head in update.heads.items():
        if (name := name_of(head.notes.get("model"))) and (model := reading.latest_model(part)):
            connection.execute("UPDATE models SET name = ? WHERE id = ? AND name = ''", [name, model])
    return sum(int(mark[1]) for mark in marks.values()) - sum(int(it[1]) for it in update.marks.values())
