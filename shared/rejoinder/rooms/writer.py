"""One change to a room: the events it adds, whom each is for, and the jobs that will deliver them."""

import logging
import time
import uuid
from collections.abc import Iterable
from typing import Any

from rejoinder import jsontext
from rejoinder.errors import InputError
from rejoinder.jsontext import Json
from rejoinder.rooms.config import BotSpec, RoomsConfig
from rejoinder.rooms.directory import Directory
from rejoinder.rooms.messages import (
    FILE_TYPES,
    ApprovalStatus,
    Draft,
    MessageType,
    SystemEvent,
    iso_time,
    new_message_id,
    position_in,
)
from rejoinder.rooms.room import BOT, FORMAT, HUMAN, Handover, Participant, Room, line_id
from rejoinder.rooms.transcript import APPROVAL, HANDOVER, MESSAGE, NOTICE, REDIRECTION, STATE, Transcript
from rejoinder.runtime.ports import Commit, Hold, Job, Receipt

logger = logging.getLogger(__name__)

DELIVERY_JOB = "room"
_UNAPPROVED_KEPT = 200
_MAX_REASON_LENGTH = 200
# After a silence this much longer than a bot may take, what a bot says is no answer to another.
_SILENCE_SECONDS = 60


class RoomWriter:
    def __init__(
        self, room: Room, hold: Hold, transcript: Transcript, config: RoomsConfig, waiting: Directory
    ) -> None:
        self.room = room
        self._hold = hold
        self._transcript = transcript
        self._config = config
        self._waiting = waiting
        self._events: list[Json] = []
        self._due: dict[tuple[str, float | None], None] = {}
        self._receipt: Receipt | None = None

    def post(self, author: Participant, draft: Draft) -> Json:
        """The message's event, or that of the earlier one with this local id."""
        key = f"{author.id}:{draft.local_id}"
        if draft.local_id and (earlier := self._hold.receipt(key)):
            return self._transcript.at(earlier["position"])
        quoted = self._transcript.find(draft.quoted_message_id) if draft.quoted_message_id else None
        if draft.quoted_message_id and quoted is None:
            raise InputError("The quoted message does not exist in this room.")
        command = _command_in(draft) if author.id == self.room.manager_id else {}
        sender = self.room.find(command.get("on_behalf_of") or author.id)
        if sender is None:
            raise InputError("'on_behalf_of' must be the id of one of this room's participants.")
        self._count_hop(author)
        if author.type == HUMAN:
            self._resume_bots()
        if draft.local_id:
            self._receipt = Receipt(key, {"position": self.position})
        event = self._add_message(author, sender, draft, self._first_approval(author, command))
        self._obey(command, quoted)
        if command.get("self_redirect") is True:
            self._redirect(event, command)
        return event

    def announce(self, happening: SystemEvent, about: Participant | None = None) -> None:
        metadata = {"participant_id": about.id} if about else {}
        message = {"type": "S", "sent_by_human": False, "event": happening.value}
        self._add(
            MESSAGE,
            self._followers(self.room.participants),
            message=message | {"additional_metadata": metadata},
            approval=ApprovalStatus.AUTOMATICALLY_APPROVED.value,
        )

    def tell_state(self, *, list_changed: bool, also: Participant | None = None) -> None:
        notified = [one for one in self.room.participants if list_changed or one.sockets or one is also]
        self._add(
            STATE, self._followers(notified), participants=[one.public() for one in self.room.participants]
        )

    def ask_for_person(self, reason: str) -> Handover:
        if self.room.handover is None:
            # First, since the list's readers pass over a room that turns out not to be waiting.
            self._waiting.add(self.room.id)
            self.room.handover = Handover(time.time(), reason[:_MAX_REASON_LENGTH])
            self.note_handover("requested", reason=self.room.handover.reason)
        return self.room.handover

    def end_handover(self, stage: str) -> None:
        self.room.handover = None
        self.note_handover(stage)

    def note_handover(self, stage: str, **details: Any) -> None:
        self._add(HANDOVER, [], stage=stage, **details)

    def note_notice(self, text: str, key: str) -> None:
        """What the room's person is told outside it, and no other participant sees."""
        if not self._hold.receipt(key):
            self._receipt = Receipt(key, {"position": self.position})
            self._add(NOTICE, [], message={"text": text})

    def wake(self, participant: Participant, due: float | None = None) -> None:
        self._due[participant.id, due] = None

    @property
    def position(self) -> int:
        """Of the next event."""
        return self._hold.head.position + len(self._events)

    def commit(self) -> None:
        before = self._hold.head.notes
        notes = (before if "room" in before else {}) | self.room.to_notes()
        payload = {"format": FORMAT, "room": self.room.id, "before": self.position}
        jobs = [
            Job(DELIVERY_JOB, line_id(self.room.id, one), uuid.uuid4().hex, payload | {"to": one}, due)
            for one, due in self._due
        ]
        if self._events or jobs or notes != before:
            self._hold.append(Commit(self._events, notes, jobs, self._receipt))
        if before.get("room", {}).get("handover") and self.room.handover is None:
            self._waiting.remove([self.room.id])

    def _first_approval(self, author: Participant, command: Json) -> ApprovalStatus:
        manager = self.room.find(self.room.manager_id)
        if author.type == HUMAN or manager is None:
            return ApprovalStatus.AUTOMATICALLY_APPROVED
        # Asking a manager that always says yes would cost a job and a commit for each answer.
        is_foregone = author is not manager and (spec := self._spec(manager)) and spec.approves_everything
        is_approved = is_foregone or command.get("self_approve") is True
        return ApprovalStatus.APPROVED_BY_BOT_MANAGER if is_approved else ApprovalStatus.NO

    def _count_hop(self, author: Participant) -> None:
        room, now = self.room, time.time()
        bots, silence = room.bots, now - room.spoken_at
        if author.type == HUMAN and (silence < 1 or any(one.is_owed and not one.has_left for one in bots)):
            # Earlier messages may still await their redirections, answers and approvals.
            room.hops = min(room.hops, 0) - 3 * len(bots)
        elif author.type == HUMAN or silence > self._config.bot_timeout + _SILENCE_SECONDS:
            room.hops = 0
        room.spoken_at = now
        if author.type == BOT:
            room.hops += 1
            if room.hops == self._config.max_hops + 1:
                logger.warning(
                    "Bots keep answering each other, so none is notified more until a person writes."
                )

    def _resume_bots(self) -> None:
        """A person wrote: bots that had left may be called again, and a wait for an operator may end."""
        for one in self.room.bots:
            if not one.called_at:
                one.calls = 0
        asked = self.room.handover
        if asked and not asked.operator_id and time.time() - asked.since > self._config.handover_wait:
            self.end_handover("unanswered")

    def _add_message(
        self, author: Participant, sender: Participant, draft: Draft, approval: ApprovalStatus
    ) -> Json:
        room, position = self.room, self.position
        message: Json = {
            "type": draft.type.value,
            "sent_by_human": sender.type == HUMAN,
            "sender_id": sender.id,
            "local_id": draft.local_id,
            "text": draft.text,
            "quoted_message_id": draft.quoted_message_id,
            "options": draft.options,
        }
        if draft.type in FILE_TYPES:
            message |= {
                "file_url": draft.file_url,
                "file_size": draft.file_size,
                "file_name": draft.file_name,
            }
        audience = self._people(but=sender) if approval else []
        if not (author.type == HUMAN and room.handover):
            is_settled = approval is ApprovalStatus.APPROVED_BY_BOT_MANAGER
            bots = self._bots(one for one in room.participants if room.manager_id in (None, one.id))
            audience += [one for one in bots if self._follows_all(one) or not (one is author or is_settled)]
        event = self._add(MESSAGE, audience, message=message, approval=approval.value, private=draft.private)
        if "file" in draft.private:
            # An upload's address ends in its message's id, which only the room's participants learn.
            event["message"]["file_url"] += f"{event['message']['id']}/"
        if approval:
            self._note_shown(event, position)
        elif draft.text or draft.options or draft.private or draft.type is not MessageType.TEXT:
            room.unapproved = [*room.unapproved, position][-_UNAPPROVED_KEPT:]
        return event

    def _obey(self, command: Json, quoted: Json | None) -> None:
        match command.get("action"):
            case None | "":
                pass
            case "handover":
                self.ask_for_person(str(command.get("reason") or ""))
            case "approve" if quoted:
                self._approve(quoted)
            case "redirect" if quoted:
                self._redirect(quoted, command)
            case _:
                logger.warning("The manager's action is ignored: it is unknown, or quotes no message.")

    def _approve(self, event: Json) -> None:
        position = position_in(event["message"]["id"])
        if position is not None and position in self.room.unapproved:
            self.room.unapproved = [other for other in self.room.unapproved if other != position]
            manager = self._followers([self.room.participant(self.room.manager_id or "")])
            sender = self.room.find(event["message"]["sender_id"])
            self._add(APPROVAL, self._people(but=sender) + self._bots(manager), of=position)
            self._note_shown(event, position)

    def _redirect(self, event: Json, command: Json) -> None:
        names, overrides = command.get("bots") or [], command.get("overrides") or {}
        if not isinstance(names, list) or not isinstance(overrides, dict):
            logger.warning("The manager's redirection is ignored: 'bots' or 'overrides' is malformed.")
            return
        bots = [one for one in self.room.participants if one.name in names or one.id in names]
        if len(bots) < len(names):
            logger.warning("The manager redirected a message to a bot that is not in the room.")
        self._add(REDIRECTION, self._bots(bots), of=position_in(event["message"]["id"]), overrides=overrides)

    def _note_shown(self, event: Json, position: int) -> None:
        if event["message"]["sent_by_human"]:
            self.room.offer = None
        elif event["message"]["options"]:
            self.room.offer = position

    def _people(self, but: Participant | None) -> list[Participant]:
        """A channel shows its user their own messages, and operators read the log."""
        humans = (one for one in self.room.participants if one.type == HUMAN and not one.is_operator)
        return [one for one in humans if not (one is but and self.room.is_person(one))]

    def _bots(self, among: Iterable[Participant]) -> list[Participant]:
        return [one for one in among if one.type == BOT and self.room.hops <= self._config.max_hops]

    def _followers(self, among: Iterable[Participant]) -> list[Participant]:
        return [one for one in among if self._follows_all(one)]

    def _follows_all(self, participant: Participant) -> bool:
        """If not, it would ignore system messages, states and repeats, so no job is spent on them."""
        if participant.type == HUMAN:
            return not (participant.is_operator or self.room.is_person(participant))
        spec = self._spec(participant)
        return spec is not None and not spec.is_plain_built_in

    def _spec(self, bot: Participant) -> BotSpec | None:
        return self._config.bots.get(bot.name)

    def _add(self, kind: str, audience: list[Participant], **fields: Any) -> Json:
        room, position = self.room, self.position
        # Rising and exact to the microsecond, whichever machine writes, since clients page by time.
        now = room.latest_time = round(max(time.time(), room.latest_time + 2e-6), 6)
        if "message" in fields:
            fields["message"] = {"id": new_message_id(position), "time": iso_time(now)} | fields["message"]
        event = {"event": kind, "timestamp": now, "format": FORMAT, "to": [one.id for one in audience]}
        self._events.append(event | fields)
        for one in audience:
            one.first_due, one.last_due = one.first_due if one.is_owed else position, position
            if can_be_reached(room, one):
                self.wake(one)
        return self._events[-1]


def can_be_reached(room: Room, participant: Participant) -> bool:
    if room.person and room.is_person(participant):
        return room.person.has_outlet
    return participant.type == BOT or bool(participant.sockets)


def _command_in(draft: Draft) -> Json:
    if not draft.command:
        return {}
    try:
        command = jsontext.loads(draft.command) if isinstance(draft.command, str) else None
    except InputError:
        command = None
    if not isinstance(command, dict):
        logger.warning("The manager's command is ignored, since it is not the text of a JSON object.")
        return {}
    return command
