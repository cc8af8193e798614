"""The inspector: the chat beside the reasons for each turn. Its data needs the admin credential."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from starlette.responses import Response
from starlette.routing import BaseRoute

from rejoinder.channels.widget import HISTORY_EVENTS, WIDGET, entries_of
from rejoinder.conversation.description import history_start
from rejoinder.conversation.events import UserUttered, event_to_json
from rejoinder.errors import (
    ConflictError,
    ExpiredChoiceError,
    ForbiddenError,
    InputError,
    NotFoundError,
    RejoinderError,
)
from rejoinder.http.assets import asset
from rejoinder.http.auth import Access, authorise
from rejoinder.http.operation import Call, Operation, needed, optional
from rejoinder.http.widget import optional_position, position_in
from rejoinder.jsontext import Json
from rejoinder.limits import check_id, checked_label
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.inbox import message_id
from rejoinder.runtime.models import required
from rejoinder.runtime.ports import INSPECTOR_OWNER, Inbound, Route

if TYPE_CHECKING:
    from rejoinder.rooms.service import RoomService


class Trainer(Protocol):
    """What a host offers if it runs in the project's own folder."""

    def newer(self) -> Path | None: ...

    def load_newer(self) -> None: ...

    def is_training(self) -> bool: ...

    def retrain(self) -> None: ...


class Inspected(Protocol):
    """A conversation or a room, which need not have begun."""

    def end(self) -> int: ...

    def may_write(self, owner: str) -> bool: ...

    def converse(self, inbound: Inbound) -> Json | None:
        """The turn's timing, unless the message was a repeat."""

    def since(self, after: int) -> Json:
        """The chat's `entries`, the explained `turns`, and the `position` to ask from next."""

    def trackers(self) -> tuple[Sequence[str], list[str]]:
        """The ids of what the project's own model has heard of it, and notes on what that leaves out."""


def inspector_routes(
    assistant: Assistant, rooms: "RoomService | None", tests: Path | None, trainer: Trainer | None
) -> list[BaseRoute]:
    """Tests are saved into the folder `tests`. Without one, the browser downloads them."""
    inspector = _Inspector(assistant, rooms, tests, trainer)
    static = (file.name for file in (files("rejoinder.http") / "static").iterdir())
    names = {"widget.js", *(name for name in static if name.endswith((".js", ".css")))}
    posts = (
        inspector.conversation,
        inspector.exchange,
        inspector.examples,
        inspector.story,
        inspector.retrain,
        inspector.reload,
    )
    return [
        Operation("GET", "/inspector", inspector.page, Access.OPEN, None),
        Operation("GET", "/inspector/status", inspector.status, Access.ADMIN, None),
        *(Operation("GET", f"/inspector/{it}", partial(asset, name=it), Access.OPEN, None) for it in names),
        *(Operation("POST", f"/inspector/{it.__name__}", it, Access.ADMIN, None) for it in posts),
    ]


@dataclass(frozen=True)
class _Inspector:
    assistant: Assistant
    rooms: "RoomService | None"
    tests: Path | None
    trainer: Trainer | None

    def page(self, call: Call) -> Response:
        # Sent with a refusal too, since it is this page that asks for the credential.
        try:
            authorise(call.request, self.assistant.settings)
        except ForbiddenError:
            raise
        except RejoinderError:
            return asset(call, "inspector.html", 401)
        return asset(call, "inspector.html")

    def status(self, call: Call) -> Json:
        model, newer = self.assistant.models.live(), self.trainer and self.trainer.newer()
        return {
            "model": model and {"name": model.name, "id": model.id, "trained_at": model.manifest.trained_at},
            "newer": newer and newer.name,
            "can_retrain": self.trainer is not None,
            "is_training": self.trainer is not None and self.trainer.is_training(),
            "has_rooms": self.rooms is not None,
        }

    def retrain(self, call: Call) -> Json:
        self._own_trainer().retrain()
        return self.status(call)

    def reload(self, call: Call) -> Json:
        self._own_trainer().load_newer()
        return self.status(call)

    def conversation(self, call: Call) -> Json:
        inspected = self._find(needed(call.document(), "sender", str))
        return {"exists": inspected.end() > 0, "is_writable": inspected.may_write(INSPECTOR_OWNER)}

    def exchange(self, call: Call) -> Json:
        """As the widget's route, with the turns as well."""
        document = call.document()
        sender, after = needed(document, "sender", str), position_in(document)
        inspected, key = self._find(sender), checked_label(optional(document, "id", str), "'id'") or None
        timing, outcome = None, {}
        if (text := optional(document, "message", str)) is not None:
            if not inspected.may_write(INSPECTOR_OWNER):
                raise ForbiddenError("This is someone else's conversation, so you can only read it.")
            seen = optional_position(document, "seen")
            metadata = optional(document, "metadata", dict)
            try:
                timing = inspected.converse(
                    Inbound(sender, text, Route(WIDGET), INSPECTOR_OWNER, key, metadata, seen=seen)
                )
            except ExpiredChoiceError:
                outcome["expired"] = True
        is_unchanged = inspected.end() == after
        shown: Json = (
            {"entries": [], "turns": [], "position": after} if is_unchanged else inspected.since(after)
        )
        if shown["turns"] and timing:
            shown["turns"][-1]["timing"] = timing
        if key and text is None:
            outcome["received"] = any(it.get("message_id") == message_id(key) for it in shown["entries"])
        return shown | outcome

    def examples(self, call: Call) -> list[Json]:
        document, assistant = call.document(), self.assistant
        if (bot := optional(document, "bot", str)) is not None:
            if not (self.rooms and self.rooms.assistants.has(bot)):
                raise NotFoundError("rooms.yml has no trained assistant of that name.")
            assistant = self.rooms.assistants.get(bot)
        return required(assistant.models.live()).nearest_examples(needed(document, "text", str))

    def story(self, call: Call) -> Json:
        from rejoinder.evaluation.e2e.recording import record_test

        ids, notes = self._find(sender := needed(call.document(), "sender", str)).trackers()
        events = [event for tracker_id in ids for event in self.assistant.history(tracker_id)]
        if notes and not events:
            raise InputError(
                "This project's own assistant has had no turn in this room, so there is no test."
            )
        test = record_test(sender, events, required(self.assistant.models.live()), self.assistant.privacy)
        name = "_".join(re.findall(r"[a-z0-9]+", test.name.lower()))[:40] or "conversation"
        return {
            "yaml": test.yaml,
            "name": f"test_{name}.yml",
            "saved_as": self.tests and str(_save(self.tests, name, test.yaml)),
            "notes": [*test.notes, *notes],
        }

    def _own_trainer(self) -> Trainer:
        if self.trainer is None:
            raise ConflictError("Only `rejoinder run --inspect` can do this, with models of its own folder.")
        return self.trainer

    def _find(self, sender: str) -> Inspected:
        check_id(sender)
        plain = _Conversation(self.assistant, sender)
        if self.rooms:
            from rejoinder.http.inspector_rooms import InspectedRoom

            room = InspectedRoom(self.rooms, sender)
            # Where visitors get rooms, so does a new conversation here, or its answers would not be theirs.
            if room.end() or room.is_reserved or (self.rooms.rooms.config.channels and not plain.end()):
                return room
        return plain


@dataclass(frozen=True)
class _Conversation:
    assistant: Assistant
    id: str

    def end(self) -> int:
        return self.assistant.log.head(self.id).position

    def may_write(self, owner: str) -> bool:
        head = self.assistant.log.head(self.id)
        return bool(head.notes.get("owner", None if head.position else owner) == owner)

    def converse(self, inbound: Inbound) -> Json | None:
        outcome = self.assistant.converse(inbound)
        if outcome.turn is None:
            return None
        seconds = {"turn_ms": outcome.seconds, "parse_ms": outcome.turn.parse_seconds}
        return {name: round(value * 1000, 1) for name, value in seconds.items()}

    def since(self, after: int) -> Json:
        # Here, so that a turn imports nothing of flows unless it has some.
        from rejoinder.evaluation.explanation import explain_turns

        events = self.assistant.history(self.id)
        start = history_start(after, len(events), HISTORY_EVENTS)
        turns = explain_turns(self.id, events, required(self.assistant.models.live()), start)
        said = [event.text or "" for event in events[:start] if isinstance(event, UserUttered)]
        return {
            "entries": entries_of([event_to_json(event) for event in events[start:]], said),
            "turns": [turn | {"key": turn["position"]} for turn in turns],
            "position": len(events),
        }

    def trackers(self) -> tuple[Sequence[str], list[str]]:
        return [self.id], []


def _save(folder: Path, name: str, text: str) -> Path:
    """It overwrites nothing, and saving the same test again gives the same file."""
    content = text.encode(errors="backslashreplace")
    paths = (folder / f"test_{name}{f'_{number}' if number > 1 else ''}.yml" for number in count(1))
    try:
        folder.mkdir(exist_ok=True)
        while True:
            try:
                with (path := next(paths)).open("xb") as file:
                    file.write(content)
                return path
            except FileExistsError:
                if path.is_file() and path.read_bytes() == content:
                    return path
    except OSError as error:
        raise InputError(f"The test could not be saved in '{folder}': {error.strerror}.") from error
