"""Looks for a person in one conversation, room or chat."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rejoinder.chat.store import decode
from rejoinder.errors import BusyError, InputError, NotFoundError, RejoinderError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.masking.learning import table
from rejoinder.privacy.person import matches as by
from rejoinder.privacy.person.files import may_be_text, text_of, upload_of
from rejoinder.privacy.person.matches import CHAT_PREFIX, Findings, Gap, Kind, Match, Whose
from rejoinder.privacy.person.places import Places
from rejoinder.privacy.person.subject import Subject
from rejoinder.privacy.rewriting import UNPURGED
from rejoinder.rooms.room import BOT, HUMAN, RESERVED_ID, Room, find_room, line_id, log_id, tracker_id
from rejoinder.runtime.holding import unfinished_turn
from rejoinder.storage.log import Log

CONVERSATIONS, ROOMS, CHATS = "conversations", "rooms", "chat memories"
TEXT_FILES, OTHER_FILES = "text files", "other files (by name only)"
# What is ours in a chat message, whatever a person is called.
CHAT_FIELDS = ("role", "block_type")

_PAGE = 2000
_WAIT_SECONDS = 10
_SPEAKERS = {"user": by.USER, "bot": by.BOT, "agent": by.OPERATOR, "slot": by.SLOT, "stack": by.SLOT}


class Examiner:
    def __init__(self, subject: Subject, places: Places) -> None:
        self._subject, self._places, self._log = subject, places, places.log

    def log(self, conversation_id: str) -> Findings:
        """Of any id that the store lists. An assistant's tracker is examined with its room."""
        found, reserved = Findings(), RESERVED_ID.fullmatch(conversation_id)
        with passing_over(conversation_id, found.gaps):
            room = find_room(self._log, reserved["room"]) if reserved and reserved["room"] else None
            if room and conversation_id == log_id(room.id):
                self._room(room, found)
            elif not reserved or (reserved["bot"] and not room):
                self._conversation(conversation_id, found)
        return _with_only_matches(found)

    def chat(self, store: str, key: str) -> Findings:
        match = Match(Kind.CHAT, CHAT_PREFIX + key, within=store)
        found = Findings([match])
        self._judge_by_name(match, key, match.id)
        with passing_over(match.id, found.gaps):
            for archived in (True, False):
                for entry in self._places.chats[store].read(key, archived):
                    message = decode(entry.text)
                    is_bot = message.get("role") in ("assistant", "chatbot", "model")
                    said = {name: part for name, part in message.items() if name not in CHAT_FIELDS}
                    who = str(message.get("role") or by.USER)[:20]
                    match.add(who, self._subject.hits(said), may_be_theirs=not is_bot)
            found.searched[CHATS] += 1
        return _with_only_matches(found)

    def _conversation(self, conversation_id: str, found: Findings) -> None:
        match = Match(Kind.CONVERSATION, conversation_id)
        self._judge_by_name(match, conversation_id)
        # Before it is read, since a damaged one can still be erased.
        found.matches.append(match)
        head = self._log.head(conversation_id)
        if not (head.position or head.notes):
            found.matches.clear()
            return
        for event in events_of(self._log, conversation_id):
            who = _SPEAKERS.get(str(event.get("event")), str(event.get("event")))
            match.add(who, self._hits(event), may_be_theirs=who not in (by.BOT, by.OPERATOR))
            match.last_time = _time_of(event)
        self._unfinished(conversation_id, head.notes, match, found)
        # The route has the business's own number.
        notes = {key: note for key, note in head.notes.items() if key not in ("owner", "route", "unsent")}
        match.add(by.NOTES, self._subject.hits(notes))
        found.searched[CONVERSATIONS] += 1

    def _room(self, room: Room, found: Findings) -> None:
        visitors = [one for one in room.participants if one.is_visitor]
        is_shared = len(visitors) > 1
        whole = Match(
            Kind.ROOM, room.person.conversation_id if room.person else log_id(room.id), within=room.id
        )
        shares = {
            one.id: Match(Kind.PARTICIPANT, line_id(room.id, one.id), within=room.id)
            for one in room.participants
            if one.type == HUMAN and (is_shared or one.is_operator)
        }
        found.matches += [whole, *shares.values()]
        if is_shared and self._subject.is_named(log_id(room.id)):
            raise SharedRoomError(room)
        names = [] if is_shared else [log_id(room.id), *(it for one in visitors for it in _ids(room, one.id))]
        if not is_shared:
            self._judge_by_name(whole, room.person.conversation_id if room.person else "", *names)
        for one in room.participants:
            if one.type == HUMAN:
                self._judge_by_name(shares.get(one.id, whole), "", *_ids(room, one.id))
                shares.get(one.id, whole).add(
                    by.NAME, self._subject.hits(one.name), may_be_theirs=one.is_visitor
                )
        whole.add(by.NAME, self._subject.hits(room.name), may_be_theirs=not is_shared)
        kept = [room.handover and room.handover.reason, *(one.state for one in room.participants)]
        whole.add(by.NOTES, self._subject.hits(kept))
        self._messages(room, whole, shares, found)
        self._unfinished(log_id(room.id), self._log.head(log_id(room.id)).notes, whole, found)
        for name in (tracker_id(room.id, one.name) for one in room.participants if one.type == BOT):
            for event in events_of(self._log, name):
                is_slot = event.get("event") == "slot"
                who = by.SLOT if is_slot else "assistant's tracker"
                whole.add(who, self._hits(event), may_be_theirs=is_slot and not is_shared)
            self._unfinished(name, self._log.head(name).notes, whole, found, may_be_theirs=False)
        for share in shares.values():
            share.last_time = whole.last_time
        found.searched[ROOMS] += 1

    def _messages(self, room: Room, whole: Match, shares: dict[str, Match], found: Findings) -> None:
        for event in events_of(self._log, log_id(room.id)):
            sender = room.find(table(event.get("message")).get("sender_id"))
            is_visitor = bool(sender and sender.is_visitor)
            who = by.USER if is_visitor else by.OPERATOR if sender and sender.is_operator else by.BOT
            match = shares.get(sender.id, whole) if sender else whole
            # A list of the participants repeats their names.
            hits = self._hits({key: part for key, part in event.items() if key != "participants"})
            match.add(who, hits, may_be_theirs=is_visitor)
            if upload := upload_of(event):
                match.add(f"{who}'s file", self._file(room, upload, found), may_be_theirs=is_visitor)
            whole.last_time = _time_of(event)

    def _file(self, room: Room, upload: Json, found: Findings) -> Iterator[tuple[str, str]]:
        content = None
        if self._places.files and may_be_text(upload) and self._subject.values:
            with suppress(NotFoundError):
                content = text_of(self._places.files.read(room.id, upload["key"]))
        found.searched[TEXT_FILES if content else OTHER_FILES] += 1
        return self._subject.hits(content and content.text)

    def _unfinished(
        self, conversation_id: str, notes: Json, match: Match, found: Findings, *, may_be_theirs: bool = True
    ) -> None:
        found.half_masked += [conversation_id] if UNPURGED in notes else []
        if "unfinished" not in notes:
            return
        try:
            with self._log.hold(conversation_id, wait=_WAIT_SECONDS) as lease:
                journal = unfinished_turn(lease)
        except BusyError:
            found.gaps.append(Gap(match.id, "is in a turn, which was not searched."))
        else:
            kept = journal and [journal.job and journal.job.payload, journal.answers, journal.sent]
            match.add("unfinished turn", self._subject.hits(kept), may_be_theirs=may_be_theirs)

    def _hits(self, event: Json) -> list[tuple[str, str]]:
        """Masking leaves ids and the names of intents and actions, so a value in those alone is no match."""
        hits = list(self._subject.hits(event))
        return hits if hits and self._subject.masker().event(event) != event else []

    def _judge_by_name(self, match: Match, name: str, *aliases: str) -> None:
        match.add(by.ID, self._subject.hits(name), may_be_theirs=True)
        if any(self._subject.is_named(it) for it in (name, *aliases) if it):
            match.whose = Whose.THEIRS


class SharedRoomError(InputError):
    def __init__(self, room: Room) -> None:
        people = ", ".join(line_id(room.id, one.id) for one in room.participants if one.is_visitor)
        super().__init__(f"That room has several people. Name one of them by their id: {people}.")


def events_of(log: Log, conversation_id: str) -> Iterator[Json]:
    start = 0
    while page := log.read(conversation_id, start, start + _PAGE):
        yield from map(table, page)
        if len(page) < _PAGE:
            return
        start += _PAGE


@contextmanager
def passing_over(name: str, gaps: list[Gap], verb: str = "searched") -> Iterator[None]:
    """One record that is damaged or busy must not stop a request. An outage does."""
    try:
        yield
    except (UnavailableError, SharedRoomError) as error:
        if not isinstance(error, BusyError):
            raise
        gaps.append(Gap(name, f"was not {verb}. {error}"))
    except RejoinderError as error:
        gaps.append(Gap(name, f"was not {verb}. {error}"))
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        gaps.append(Gap(name, f"was not {verb}, since it is damaged ({type(error).__name__})."))


def _ids(room: Room, participant_id: str) -> tuple[str, str]:
    return participant_id, line_id(room.id, participant_id)


def _time_of(event: Json) -> float | None:
    return at if isinstance(at := event.get("timestamp"), int | float) else None


def _with_only_matches(found: Findings) -> Findings:
    found.matches = [it for it in found.matches if it.values or it.whose is Whose.THEIRS]
    return found
