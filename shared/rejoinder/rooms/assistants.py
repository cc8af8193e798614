"""Trained assistants as participants. Each has a tracker of its own in every room."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rejoinder.errors import NotFoundError, RejoinderError
from rejoinder.jsontext import Json, dumps
from rejoinder.rooms.config import BotSpec
from rejoinder.rooms.messages import ChatMessage
from rejoinder.rooms.replies import draft_of_reply
from rejoinder.rooms.room import OWNER, RESERVED_ID, Room, tracker_id
from rejoinder.rooms.rooms import Rooms
from rejoinder.runtime.inbox import message_id
from rejoinder.runtime.ports import Inbound, Job, NoOutlets, Outlet, Outlets, Route
from rejoinder.runtime.sending import is_first_part
from rejoinder.storage.encoding import digest

if TYPE_CHECKING:
    from rejoinder.model.model import Model
    from rejoinder.runtime.assistant import Assistant

ROOM_CHANNEL = "room"
AssistantFactory = Callable[[BotSpec, Outlets], "Assistant"]


def hearing_id(message_id: str, text: str) -> str:
    """A manager may give an assistant one message twice, with different texts."""
    return f"{message_id}:{digest(dumps(text))[:8]}"


class Assistants:
    """The trained assistants among a project's bots.

    Each is built on first use, so that a function that only stores a message loads no model.
    """

    def __init__(self, rooms: Rooms, build: AssistantFactory) -> None:
        self._rooms, self._build = rooms, build
        self._built: dict[str, Assistant] = {}
        self._lock = threading.Lock()

    def has(self, name: str) -> bool:
        return name in self._rooms.config.bots and self._rooms.config.bots[name].is_assistant

    def get(self, name: str) -> "Assistant":
        with self._lock:
            if name not in self._built:
                self._built[name] = self._build(self._rooms.config.bots[name], _IntoRoom(self._rooms))
            return self._built[name]

    def hear(self, room: Room, name: str, message: ChatMessage, stored: Json) -> None:
        private, original = stored["private"], stored["message"]
        # A manager that overrides the text means that text, whichever button was pressed.
        text = (message.text == original["text"] and private.get("payload")) or message.text or ""
        metadata = private.get("metadata")
        if original.get("file_url"):
            metadata = {key: original[key] for key in ("type", "file_url", "file_name", "file_size")}
        channel = room.person.route["channel"] if room.person else ROOM_CHANNEL
        assistant = self.get(name)
        secrets = assistant.privacy and assistant.privacy.secrets
        # A secret could be found from a digest of it, and a message that is masked must keep its id.
        heard_as = hearing_id(original["id"], "" if secrets and message.text == original["text"] else text)
        inbound = Inbound(
            tracker_id(room.id, name),
            text,
            Route(channel),
            OWNER,
            heard_as,
            metadata,
            private.get("input_channel"),
        )
        outcome = assistant.converse(inbound, is_job=True)
        if not secrets:
            return
        is_alone = sum(self.has(bot.name) for bot in room.bots) == 1
        if outcome.secrets or outcome.turn is None or not is_alone:
            from rejoinder.rooms.secrets import remove_secret

            remove_secret(self._rooms, room, secrets, original, message_id(heard_as), outcome.secrets)

    def run_job(self, job: Job, room_id: str, name: str) -> None:
        if self.has(name) and self._rooms.find(room_id):
            self.get(name).run_job(job)

    def intent_of(self, name: str, text: str) -> Json:
        model = self._model(name)
        intent: Json = model.parse(text.strip()).get("intent") or {}
        # A payload such as /pay parses with any model, but is meant for one that knows the intent.
        return (
            {} if text.lstrip().startswith("/") and intent.get("name") not in model.domain.intents else intent
        )

    def language(self, bots: Iterable[str]) -> str | None:
        """That of the first trained assistant among these bots."""
        with suppress(RejoinderError):
            return next((self._model(name).manifest.language for name in bots if self.has(name)), None)
        return None

    def is_in_form(self, room_id: str, name: str) -> bool:
        from rejoinder.runtime.trackers import Trackers
        from rejoinder.runtime.turn import has_expired

        model, log, conversation_id = self._model(name), self._rooms.log, tracker_id(room_id, name)
        with log.hold(conversation_id, wait=self._rooms.wait) as hold:
            tracker = Trackers(log, 1).take(conversation_id, hold, model).tracker
        return tracker.active_loop is not None and not has_expired(tracker, model.domain, time.time())

    def _model(self, name: str) -> "Model":
        from rejoinder.runtime.models import required

        return required(self.get(name).models.live())


@dataclass(frozen=True, slots=True)
class _IntoRoom(NoOutlets):
    """An assistant's only outlet, whichever channel its person is on."""

    rooms: Rooms

    def get(self, channel: str, /) -> Outlet:
        return self

    def render(self, conversation_id: str, route: Route, reply: Json) -> Sequence[Json]:
        return [reply]

    def send(self, conversation_id: str, route: Route, part: Json, key: str) -> None:
        if (place := RESERVED_ID.fullmatch(conversation_id)) is None:
            raise NotFoundError("This tracker belongs to no room.")
        reply, reason = _without_handover(part)
        with self.rooms.writing(place["room"]) as writer:
            if reply:
                bot, draft = writer.room.bot_named(place["bot"]), draft_of_reply(reply, digest(key))
                if is_first_part(key) and self._has_open_offer(writer.room, bot.id):
                    draft.private["unprompted"] = True
                writer.post(bot, draft)
            if reason:
                writer.ask_for_person(reason if isinstance(reason, str) else "")

    def _has_open_offer(self, room: Room, bot_id: str) -> bool:
        """Then no person has spoken since its buttons, and a new turn of its is one such as a reminder."""
        offer = room.offer is not None and self.rooms.transcript(room.id).at(room.offer)
        return bool(offer and offer["message"]["sender_id"] == bot_id)


def _without_handover(reply: Json) -> tuple[Json, object]:
    """The request is for the room. A messenger would take it for a payload of its own."""
    custom = reply.get("custom")
    if not isinstance(custom, dict) or "handover" not in custom:
        return reply, None
    rest = reply | {"custom": {key: value for key, value in custom.items() if key != "handover"}}
    return {part: value for part, value in rest.items() if value}, custom["handover"]
