"""Takes a person out of a room that stays: their own messages and files, and their values in the rest."""

from collections.abc import Collection
from contextlib import suppress
from secrets import token_hex

from rejoinder.errors import NotFoundError
from rejoinder.jsontext import Json, dumps
from rejoinder.masking.events import EventMasker
from rejoinder.masking.learning import table, tables
from rejoinder.masking.texts import spellings
from rejoinder.privacy.person.examining import events_of
from rejoinder.privacy.person.files import may_be_text, text_of, upload_of
from rejoinder.privacy.person.places import Places
from rejoinder.privacy.person.subject import ERASED, Subject
from rejoinder.privacy.rewriting import Rewriter
from rejoinder.rooms.assistants import hearing_id
from rejoinder.rooms.messages import MessageType, position_in
from rejoinder.rooms.room import HUMAN, Room, log_id, room_in, tracker_id
from rejoinder.runtime.inbox import message_id
from rejoinder.runtime.ports import Head


class RoomErasure:
    def __init__(self, room: Room, people: Collection[str], subject: Subject, places: Places) -> None:
        """`people` are the ids that the person has in the room. There are none if it only mentions them."""
        self._room, self._people, self._subject = room, people, subject
        self._log, self._files, self._masker = places.log, places.files, subject.masker()
        self._events = list(events_of(places.log, log_id(room.id)))
        self._own = [event for event in self._events if self._is_own(event)]
        # By a reply's text, the masker of the person's turn that it was made in.
        self._echoes: dict[str, EventMasker] = {}
        # By a file's key, the key and the size of its masked copy.
        self._copies: dict[str, tuple[str, int]] = {}

    def carry_out(self, rewriter: Rewriter) -> None:
        """The room's log goes last, since it tells which turns of its assistants were the person's."""
        for bot in self._room.bots:
            name = tracker_id(self._room.id, bot.name)
            rewriter.rewrite(name, self._tracker, self._subject.out_of_notes, is_erasure=True)
        for upload in filter(None, map(upload_of, self._own)):
            self._delete(upload["key"])
        try:
            for upload in filter(None, map(upload_of, self._events)):
                self._copy(upload)
            rewriter.rewrite(log_id(self._room.id), self._transcript, self._notes, is_erasure=True)
        finally:
            # The old files if that worked, and the copies if not.
            named = {it["key"] for it in map(upload_of, events_of(self._log, log_id(self._room.id))) if it}
            for key in {*self._copies, *(key for key, _ in self._copies.values())} - named:
                self._delete(key)

    def _is_own(self, event: Json) -> bool:
        return table(event.get("message")).get("sender_id") in self._people

    def _tracker(self, events: list[Json]) -> list[Json]:
        """In each of the person's turns, their message is covered, with the slots that it set."""
        heard = {
            message_id(hearing_id(event["message"]["id"], text))
            for event in self._own
            for text in (event["message"]["text"], event["private"].get("payload") or "")
        }
        turn: EventMasker | None = None
        # A new session sets its slots again.
        slots: dict[str, EventMasker] = {}
        changed = []
        for event in events:
            kind = table(event).get("event")
            slot = dumps([event.get("name"), event.get("value")]) if kind == "slot" else ""
            if kind == "user":
                turn = self._masker_of(event) if event.get("message_id") in heard else None
            elif turn and slot and event.get("name") != "requested_slot":
                turn.add(ERASED, spellings(event.get("value")))
                slots[slot] = turn
            elif turn and kind == "bot":
                self._echoes[str(event.get("text"))] = turn
            changed.append((turn or slots.get(slot) or self._masker).event(event))
        return changed

    def _masker_of(self, message: Json) -> EventMasker:
        masker, entities = self._subject.masker(), tables(table(message.get("parse_data")).get("entities"))
        masker.add_answer(ERASED, str(message.get("text") or ""))
        said = [message.get("text"), message.get("file_name"), *(it.get("value") for it in entities)]
        masker.add(ERASED, spellings([*said, table(message.get("metadata")).get("file_name")]))
        return masker

    def _transcript(self, events: list[Json]) -> list[Json]:
        own_places = {position_in(event["message"]["id"]) for event in self._own}
        changed, turn = [], self._masker
        for event in events:
            message = table(event.get("message"))
            if message.get("sent_by_human"):
                turn = self._masker_of(message) if self._is_own(event) else self._masker
            if self._is_own(event):
                changed.append(_emptied(event))
            elif event.get("overrides") and event.get("of") in own_places:
                changed.append(event | {"overrides": {}})
            elif "participants" in event:
                named = [one | {"name": self._name(one)} for one in event["participants"]]
                changed.append(event | {"participants": named})
            else:
                masker = (
                    turn if message.get("sent_by_human") else self._echoes.get(message.get("text", ""), turn)
                )
                changed.append(self._with_copy(masker.event(event)))
        return changed

    def _notes(self, notes: Json) -> Json:
        if (room := room_in(Head(notes=notes))) is None:
            return notes
        room.name = self._masker.text(room.name)
        if room.handover:
            room.handover.reason = self._masker.text(room.handover.reason)
        for one in room.participants:
            one.name, one.state = self._name(one.public()), self._masker.value(one.state)
            if one.id in self._people:
                one.secret_hashes, one.sockets = [], []
        return self._subject.out_of_notes(notes | room.to_notes())

    def _name(self, participant: Json) -> str:
        if participant["id"] in self._people:
            return ERASED.label
        # A bot is looked up by its name.
        return (
            self._masker.text(participant["name"])
            if participant["type"] == HUMAN
            else str(participant["name"])
        )

    def _copy(self, upload: Json) -> None:
        """Written over in place, the file would stay in a bucket as an old version."""
        if not (self._files and may_be_text(upload)):
            return
        with suppress(NotFoundError):
            content = text_of(self._files.read(self._room.id, upload["key"]))
            if content and (text := self._subject.masker().text(content.text)) != content.text:
                key, copy = token_hex(16), text.encode(content.encoding)
                self._copies[upload["key"]] = key, len(copy)
                self._files.put(self._room.id, key, copy)

    def _with_copy(self, event: Json) -> Json:
        if not ((upload := upload_of(event)) and upload["key"] in self._copies):
            return event
        key, size = self._copies[upload["key"]]
        private = event["private"] | {"file": upload | {"key": key}}
        return event | {"private": private, "message": event["message"] | {"file_size": size}}

    def _delete(self, key: str) -> None:
        if self._files:
            self._files.delete(self._room.id, key)


def _emptied(event: Json) -> Json:
    """A message keeps its place, since others quote it and the room counts by places."""
    message = {key: part for key, part in event["message"].items() if not key.startswith("file_")}
    emptied = {"type": MessageType.TEXT.value, "text": ERASED.label, "options": []}
    return event | {"message": message | emptied, "private": {}}
