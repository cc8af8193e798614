"""Erases what is a person's own, and masks them in what is other people's."""

from dataclasses import dataclass, field
from typing import Any

from rejoinder.chat.store import decode, encode
from rejoinder.masking.events import EventMasker
from rejoinder.privacy.erasure import Eraser
from rejoinder.privacy.person.examining import CHAT_FIELDS, Examiner, passing_over
from rejoinder.privacy.person.matches import CHAT_PREFIX, Findings, Gap, Kind, Match, Whose
from rejoinder.privacy.person.places import Places
from rejoinder.privacy.person.room_erasure import RoomErasure
from rejoinder.privacy.person.subject import Subject
from rejoinder.privacy.rewriting import Rewriter
from rejoinder.rooms.room import find_room, line_id, log_id
from rejoinder.storage.erasures import ErasureRecord
from rejoinder.storage.sql.log import SqlLog


@dataclass
class Erased:
    erased: list[Match] = field(default_factory=list)
    masked: list[Match] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)


class PersonEraser:
    def __init__(self, subject: Subject, places: Places, eraser: Eraser, rewriter: Rewriter) -> None:
        self._subject, self._places, self._log = subject, places, places.log
        self._eraser, self._rewriter, self._record = eraser, rewriter, ErasureRecord(places.log)

    def erase(self, found: Findings) -> Erased:
        """No match may be unclear. An erasure that was cut short can be run again."""
        done = Erased()
        groups: dict[tuple[bool, str, str], list[Match]] = {}
        # Chat memory goes first, since a second run finds some of it only by way of its conversation.
        for match in sorted(found.matches, key=lambda it: it.kind is not Kind.CHAT):
            is_in_room = match.kind in (Kind.ROOM, Kind.PARTICIPANT)
            groups.setdefault((is_in_room, match.within, "" if is_in_room else match.id), []).append(match)
        for group in groups.values():
            with passing_over(group[0].id, done.gaps, "changed"):
                is_gone = self._carry_out(group)
                done.erased += [it for it in group if it.whose is Whose.THEIRS]
                if not is_gone:
                    done.masked += [it for it in group if it.whose is not Whose.THEIRS][:1]
                    done.gaps += self._what_stays(group[0])
        # A backup or a queue may have what the store has not.
        for sender in set(self._subject.ids) - {it.id for it in found.matches}:
            if not sender.startswith(("room:", CHAT_PREFIX)) and not find_room(self._log, sender):
                self._eraser.erase(sender)
        self._remove_traces(found.half_masked, done.gaps)
        return done

    def _remove_traces(self, half_masked: list[str], gaps: list[Gap]) -> None:
        """Also those of an earlier run that failed at its last step, and left nothing to find."""
        for conversation_id in half_masked:
            with passing_over(conversation_id, gaps, "changed"):
                self._rewriter.rewrite(conversation_id, list)
        for lists in self._places.chats.values():
            lists.scrub()
        if isinstance(self._log, SqlLog):
            self._log.database.scrub()

    def _carry_out(self, group: list[Match]) -> bool:
        """Whether the record is gone. A group is all the matches in one record."""
        first, theirs = group[0], [it for it in group if it.whose is Whose.THEIRS]
        if first.kind is Kind.CHAT:
            self._change_chat(first)
            return bool(theirs)
        if whole := next((it for it in theirs if it.kind is not Kind.PARTICIPANT), None):
            self._eraser.erase(whole.id)
            return True
        if first.kind is Kind.CONVERSATION:
            masker = self._subject.masker()
            self._rewriter.rewrite(first.id, masker.events, self._subject.out_of_notes, is_erasure=True)
        elif room := find_room(self._log, first.within):
            ids = {it.id for it in theirs}
            people = {one.id for one in room.participants if line_id(room.id, one.id) in ids}
            RoomErasure(room, people, self._subject, self._places).carry_out(self._rewriter)
        return False

    def _what_stays(self, match: Match) -> list[Gap]:
        examiner = Examiner(self._subject, self._places)
        if match.kind is Kind.CHAT:
            again = examiner.chat(match.within, match.id.removeprefix(CHAT_PREFIX))
        else:
            again = examiner.log(log_id(match.within) if match.within else match.id)
        return [
            Gap(it.id, f"still has a value, under '{by}'.")
            for it in again.matches
            for by, _ in it.samples[:1]
        ]

    def _change_chat(self, match: Match) -> None:
        lists, key = self._places.chats[match.within], match.id.removeprefix(CHAT_PREFIX)
        masker = self._subject.masker()
        with self._record.erasing_chat(key):
            if match.whose is Whose.THEIRS:
                lists.erase(key)
                return
            # Active ones first, so that one which is archived meanwhile is not missed.
            for archived in (False, True):
                for entry in lists.read(key, archived):
                    message = decode(entry.text)
                    if any(self._subject.hits(message)):
                        lists.rewrite(entry, encode(_masked_chat(message, masker)))


def _masked_chat(value: Any, masker: EventMasker) -> Any:
    """A chat message holds more kinds of value than JSON has."""
    if isinstance(value, dict):
        return {
            key if str(key).isidentifier() else masker.value(key): item
            if key in CHAT_FIELDS
            else _masked_chat(item, masker)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple | set):
        return type(value)(_masked_chat(item, masker) for item in value)
    return masker.value(value)
