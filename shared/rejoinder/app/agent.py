"""Rasa's `Agent`: a trained assistant inside your own program."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from rejoinder.app.system import Host, System
from rejoinder.channels.registry import Channels
from rejoinder.jsontext import Json
from rejoinder.model.model import load_model
from rejoinder.project.domain import Domain
from rejoinder.project.endpoints import Endpoints, endpoint_from_dict, endpoints_from_dict
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.models import OneModel, required
from rejoinder.runtime.ports import Inbound, Route
from rejoinder.runtime.replies import rest_messages
from rejoinder.settings import Settings
from rejoinder.storage.opening import open_log
from rejoinder.storage.sql.sqlite import MemoryLog


class _ProgramHost(Host):
    def __init__(self, model_path: Path, endpoints: Endpoints, store: Any, settings: Settings) -> None:
        model, self.settings, self.channels = load_model(model_path), settings, Channels()
        self.models, self.endpoints = OneModel(model), endpoints
        if isinstance(store, dict):
            self.log = open_log(endpoint_from_dict(store), domain=model.domain, backlog=self.settings.backlog)
        else:
            self.log = MemoryLog() if store is None else store.as_log()


class Agent:
    """Make one with `Agent.load`. It has no timer, so reminders are stored for a server on the same store."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    @classmethod
    def load(
        cls,
        model_path: str | Path,
        *,
        action_endpoint: Json | None = None,
        tracker_store: Any = None,
        model_groups: list[Json] | None = None,
        nlg: Json | None = None,
        vector_store: Json | None = None,
        privacy: Json | None = None,
        no_llm: bool | None = None,
    ) -> Self:
        """The sections are as in `endpoints.yml`, and `tracker_store` may also be a `TrackerStore`.

        Conversations are kept in memory unless a store is given.
        """
        sections: Json = {"model_groups": model_groups, "nlg": nlg, "vector_store": vector_store}
        endpoints = replace(
            endpoints_from_dict(sections | ({} if privacy is None else {"privacy": privacy})),
            action_endpoint=endpoint_from_dict(action_endpoint) if action_endpoint else None,
        )
        system = System(
            _ProgramHost(Path(model_path), endpoints, tracker_store, Settings.load(no_llm=no_llm))
        )
        system.check(system.host.models.live())
        return cls(system.assistant)

    @property
    def domain(self) -> Domain:
        return required(self._assistant.models.live()).domain

    @property
    def model_id(self) -> str:
        return required(self._assistant.models.live()).id

    def is_ready(self) -> bool:
        return self._assistant.models.live() is not None

    async def parse_message(self, message_data: str) -> Json:
        return await asyncio.to_thread(required(self._assistant.models.live()).parse, message_data)

    async def handle_text(self, text_message: str | Json, *, sender_id: str = "default") -> list[Json]:
        """The replies, shaped as the REST channel's."""
        text = text_message if isinstance(text_message, str) else text_message["text"]
        replies = await asyncio.to_thread(self._assistant.handle, Inbound(sender_id, text, Route("rest")))
        return [message for reply in replies for message in rest_messages(sender_id, reply)]
