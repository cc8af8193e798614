"""A channel's user as the human of a room."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import cast

from rejoinder.conversation.description import history_start
from rejoinder.errors import ExpiredChoiceError, ForbiddenError
from rejoinder.jsontext import Json
from rejoinder.limits import MAX_MESSAGE_LENGTH, check_id, check_length, check_metadata
from rejoinder.rooms.deliverer import Deliverer
from rejoinder.rooms.messages import Draft, position_in
from rejoinder.rooms.replies import reply_of_message, with_choice
from rejoinder.rooms.room import HUMAN, MAX_NAME_LENGTH, RESERVED_ID, Person, Room, log_id, room_id_of_sender
from rejoinder.rooms.transcript import Transcript
from rejoinder.runtime.inbox import LostButtonError, dropping_if_forbidden, inbound_of, message_id
from rejoinder.runtime.ownership import is_open
from rejoinder.runtime.ports import ANOTHER_CHANNELS, ConversationLog, Head, Inbound, Job, Outlets
from rejoinder.runtime.recovery import INTERNAL_ERROR, TOO_LONG
from rejoinder.runtime.sending import send_notice
from rejoinder.runtime.tombstones import ErasedError, check_not_erased, is_too_old
from rejoinder.storage.encoding import digest

HISTORY_EVENTS = 1200
_POLL_SECONDS = 0.1
_LONGEST_POLL_SECONDS = 10


class People:
    """Takes a channel's messages into its users' rooms, and gives the replies back."""

    def __init__(
        self, deliverer: Deliverer, outlets: Outlets, erase: Callable[[Room], object], patience: float
    ) -> None:
        self._deliverer, self._rooms = deliverer, deliverer.rooms
        self._outlets, self._erase, self._patience = outlets, erase, patience

    def hosts(self, conversation_id: str, channel: str) -> bool:
        """True for a room's own ids too, so that they are refused here."""
        is_routed = _configured_as(channel) in self._rooms.config.channels
        return is_routed or RESERVED_ID.fullmatch(conversation_id) is not None

    def run_job(self, job: Job) -> None:
        offers = cast(ConversationLog, _Offers(self._rooms.log, room_id_of_sender(job.conversation_id)))
        queued = inbound_of(job)
        try:
            if is_too_old(queued) or not (inbound := self._outlets.complete(queued, offers)):
                return
        except LostButtonError as lost:
            self._decline(lost.inbound, INTERNAL_ERROR, digest(job.id))
            return
        if len(inbound.text) > MAX_MESSAGE_LENGTH:
            self._decline(inbound, TOO_LONG, digest(job.id))
            return
        with dropping_if_forbidden(), suppress(ErasedError):
            room, _ = self._post(inbound, was_queued=True)
            self._deliverer.settle(room.id, time.monotonic() + self._patience)

    def converse(self, inbound: Inbound) -> list[Json]:
        check_length(inbound.text)
        check_metadata(inbound.metadata)
        deadline = time.monotonic() + self._patience
        try:
            room, position = self._post(inbound, was_queued=False)
        except ErasedError:
            return []
        self._deliverer.settle(room.id, deadline)
        person = cast(Person, room.person)
        if person.has_outlet:
            return self._replies_after(room, position)
        self._await_external_bots(room, position, deadline)
        return self._deliverer.collect(room.id, person.participant_id, inbound.input_id and str(position))

    def seen_by(self, conversation_id: str, owner: str, after: int) -> tuple[list[Json], int]:
        """For a channel that polls: what was said after a position, and the position to ask from next."""
        room = self._rooms.find(room_id_of_sender(conversation_id))
        if room is None or room.person is None or room.person.owner != owner:
            return [], 0
        return entries_after(self._rooms.transcript(room.id), room, after)

    def _decline(self, inbound: Inbound, notice: str, key: str) -> None:
        """Told to its sender alone, since the message never enters the room."""
        person, route = inbound.conversation_id, inbound.route
        if outlet := self._outlets.get(route.channel):
            reply = self._deliverer.notice(notice, person, inbound.owner, key, route)
            send_notice(outlet, person, route, reply, key)

    def _post(self, inbound: Inbound, *, was_queued: bool) -> tuple[Room, int]:
        check_id(inbound.conversation_id)
        if RESERVED_ID.fullmatch(inbound.conversation_id):
            raise ForbiddenError(ANOTHER_CHANNELS)
        if inbound.input_id:
            check_not_erased(self._rooms.log, inbound, was_queued=was_queued)
        fresh = self._new_room(inbound)
        if not is_open(inbound.owner) and (found := self._rooms.find(fresh.id)) and _is_unowned(found):
            # Someone used this id on an open route first. Its owner must not inherit that, or be shut out.
            self._erase(found)
        local_id = inbound.input_id and message_id(inbound.input_id)
        private = {"metadata": inbound.metadata, "input_channel": inbound.input_channel}
        draft = Draft(inbound.text, local_id=local_id, private=private)
        with self._rooms.writing(fresh.id, begun_as=fresh) as writer:
            room, transcript = writer.room, self._rooms.transcript(fresh.id)
            if room.person is None or room.person.owner != inbound.owner:
                raise ForbiddenError(ANOTHER_CHANNELS)
            if inbound.seen is not None and _has_moved_on(transcript, inbound.seen, local_id):
                raise ExpiredChoiceError
            room.person = self._person(room.person.participant_id, inbound)
            draft = with_choice(draft, room, transcript, by_number=inbound.numbered_buttons)
            event = writer.post(room.participant(room.person.participant_id), draft)
        return room, position_in(event["message"]["id"]) or 0

    def _new_room(self, inbound: Inbound) -> Room:
        name, channel = inbound.conversation_id[:MAX_NAME_LENGTH], inbound.route.channel
        room = self._rooms.new_room(name, room_id_of_sender(inbound.conversation_id))
        room.person = self._person(room.add(name, HUMAN).id, inbound)
        seats = self._rooms.config.channels
        # The inspector speaks as the widget, which may be a channel that has no rooms.
        self._rooms.seat_bots(room, seats.get(_configured_as(channel), next(iter(seats.values()))))
        return room

    def _person(self, participant_id: str, inbound: Inbound) -> Person:
        has_outlet = self._outlets.get(inbound.route.channel) is not None
        return Person(
            participant_id, inbound.conversation_id, inbound.owner, asdict(inbound.route), has_outlet
        )

    def _replies_after(self, room: Room, position: int) -> list[Json]:
        transcript = self._rooms.transcript(room.id)
        shown = transcript.shown_between(position + 1, transcript.end())
        from_bots = (event for event in shown if "private" in event and not event["message"]["sent_by_human"])
        return list(filter(None, map(reply_of_message, from_bots)))

    def _await_external_bots(self, room: Room, position: int, deadline: float) -> None:
        """They answer in their own time, and never say that they have no answer."""
        specs, deadline = self._rooms.config.bots, min(deadline, time.monotonic() + _LONGEST_POLL_SECONDS)
        external = {name for name, spec in specs.items() if spec.is_external}
        while external and time.monotonic() < deadline and not self._replies_after(room, position):
            asked = (one for one in self._rooms.get(room.id).bots if one.last_due >= position)
            if not any(one.name in external and not one.has_left for one in asked):
                return
            time.sleep(_POLL_SECONDS)
            self._deliverer.settle(room.id, deadline)


class _Offers:
    """The room's log as a channel searches it for a button whose payload was too long to send."""

    def __init__(self, log: ConversationLog, room_id: str) -> None:
        self._log, self._id = log, log_id(room_id)

    def head(self, conversation_id: str) -> Head:
        return self._log.head(self._id)

    def read(self, conversation_id: str, start: int = 0, stop: int | None = None) -> list[Json]:
        return [
            {"event": "bot", "data": reply_of_message(event)} if "private" in event else event
            for event in self._log.read(self._id, start, stop)
        ]


def entries_after(transcript: Transcript, room: Room, after: int) -> tuple[list[Json], int]:
    """The room as a web chat shows it to a visitor, and the position at which that ends."""
    visitors = {one.id for one in room.participants if one.is_visitor}
    entries: list[Json] = []
    end = transcript.end()
    for event in transcript.shown_between(history_start(after, end, HISTORY_EVENTS), end):
        if "private" in event and (reply := reply_of_message(event)):
            message = event["message"]
            reply.pop("metadata", None)
            if message["sender_id"] in visitors:
                reply.setdefault("text", message.get("file_name") or "")
                entries.append({"from": "user", **reply, "message_id": message.get("local_id")})
            elif message["sent_by_human"] or event["private"].get("unprompted"):
                entries.append({"from": "bot", **reply, "unprompted": True})
            else:
                entries.append({"from": "bot", **reply})
    return entries, end


def _has_moved_on(transcript: Transcript, seen: int, local_id: str | None) -> bool:
    """False for a repeat of a choice that was taken, which is then the first thing said since."""
    end = transcript.end()
    said = next((event for event in transcript.shown_between(seen, end) if "private" in event), None)
    return seen > end or (said is not None and not (local_id and said["message"].get("local_id") == local_id))


def _configured_as(channel: str) -> str:
    # A streamed REST request has the route `queue`.
    return "rest" if channel == "queue" else channel


def _is_unowned(room: Room) -> bool:
    return room.person is None or room.person.owner is None
