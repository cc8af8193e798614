"""Rooms on AWS. Only a project with a rooms.yml imports this."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from rejoinder.aws.clients import client
from rejoinder.aws.variables import load_variables
from rejoinder.lambdas.environment import stack
from rejoinder.lambdas.observing import record_turn
from rejoinder.lambdas.parts import Parts, models
from rejoinder.rooms.config import FILE, BotSpec, read_rooms
from rejoinder.rooms.service import RoomService
from rejoinder.runtime.ports import Outlets
from rejoinder.storage.attachments import S3Attachments

if TYPE_CHECKING:
    from rejoinder.model.model import Model
    from rejoinder.runtime.assistant import Assistant


def open_rooms(parts: Parts) -> RoomService:
    if b"${" in FILE.read_bytes():
        load_variables(stack("NAME"), "config")
    return RoomService(
        read_rooms(),
        parts.log,
        assistant=partial(_assistant, parts),
        sockets=parts.sockets,
        outlets=parts.outlets,
        attachments=S3Attachments(stack("BUCKET"), partial(client, "s3")),
        settings=parts.settings,
    )


@dataclass(frozen=True, slots=True)
class _StoredModel:
    name: str

    def live(self) -> "Model":
        return models().named(self.name)

    def for_conversation(self, conversation_id: str, pinned: str | None) -> "Model":
        return self.live()


def _assistant(parts: Parts, spec: BotSpec, outlets: Outlets) -> "Assistant":
    from rejoinder.runtime.actions.remote import open_action_server
    from rejoinder.runtime.assistant import Assistant

    return Assistant(
        parts.log,
        _StoredModel(spec.stored_as) if spec.model_path else models(),
        actions=open_action_server(spec.action_endpoint, parts.settings) or parts.actions,
        nlg=None if spec.model_path else parts.nlg,
        outlets=outlets,
        settings=parts.settings,
        observer=record_turn,
    )
