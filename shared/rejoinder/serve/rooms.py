"""Rooms under `run`. Only a project with a rooms.yml imports this."""

import logging
import time
from contextlib import suppress
from functools import partial
from itertools import filterfalse
from pathlib import Path

from starlette.routing import BaseRoute

from rejoinder.channels.widget import WIDGET, Transcript
from rejoinder.errors import ModelError, ProjectError
from rejoinder.http.rooms import room_routes
from rejoinder.http.rooms_handover import handover_routes
from rejoinder.model.model import load_model
from rejoinder.rooms.config import FILE, BotSpec, read_rooms
from rejoinder.rooms.service import RoomService
from rejoinder.rooms.writer import DELIVERY_JOB
from rejoinder.runtime.actions.remote import open_action_server
from rejoinder.runtime.assistant import SEND_JOB, Assistant
from rejoinder.runtime.inbox import MESSAGE_JOB
from rejoinder.runtime.models import OneModel
from rejoinder.runtime.nlg import open_responder
from rejoinder.runtime.ports import Job, Outlets
from rejoinder.runtime.reminders import REMINDER_JOB
from rejoinder.serve.parts import Parts
from rejoinder.serve.sockets import SocketHost
from rejoinder.storage.attachments import FolderAttachments

logger = logging.getLogger(__name__)


def mount_rooms(parts: Parts) -> list[BaseRoute]:
    if (store := parts.options.endpoints.tracker_store) and "." in (store.type or ""):
        raise ProjectError(
            "Rooms need a built-in store, since your own takes only tracker events.", store.source
        )
    config, host, files = read_rooms(), SocketHost(), FolderAttachments()
    service = RoomService(
        config,
        parts.log,
        assistant=partial(_assistant, parts),
        sockets=host,
        outlets=parts.channels,
        attachments=files,
        settings=parts.settings,
        erase=parts.erase,
    )
    for name in filter(service.assistants.has, config.bots):
        service.assistants.get(name)
    for channel in config.channels:
        if channel not in parts.channels:
            logger.warning("%s names the channel '%s', which credentials.yml does not have.", FILE, channel)
    if seconds := parts.log.options.retention_seconds:
        # Pruning knows nothing of files. Several workers may be doing this at once.
        with suppress(FileNotFoundError):
            for room_id in filterfalse(service.rooms.find, files.rooms_idle_since(time.time() - seconds)):
                files.delete(room_id)
    _take_over(parts, service)
    routes = [*room_routes(service), host.route("/ws/chat/{rest:path}", service.endpoint)]
    return routes + (handover_routes(service) if parts.options.enable_api or parts.settings.inspector else [])


def _take_over(parts: Parts, service: RoomService) -> None:
    converse, transcript = parts.converse, parts.transcript

    def run_job(job: Job) -> None:
        (service if service.takes(job) else parts.assistant).run_job(job)

    def seen_in_widget(conversation_id: str, after: int) -> Transcript:
        seen = service.seen_by(WIDGET, conversation_id, after)
        return Transcript(*seen) if seen else transcript(conversation_id, after)

    parts.converse = lambda inbound: (service.converse if service.hosts(inbound) else converse)(inbound)
    parts.transcript = seen_in_widget
    parts.erase = service.erase
    parts.job_handlers |= dict.fromkeys((DELIVERY_JOB, MESSAGE_JOB, REMINDER_JOB, SEND_JOB), run_job)


def _assistant(parts: Parts, spec: BotSpec, outlets: Outlets) -> Assistant:
    try:
        own_model = spec.model_path and OneModel(load_model(spec.model_path))
    except ModelError as error:
        advice = f"in its own folder, with --fixed-model-name {Path(str(spec.model_path)).name}"
        raise ProjectError(
            f"The assistant '{spec.name}' has no model. {error} ({advice})", spec.source
        ) from None
    return Assistant(
        parts.log,
        own_model or parts.models,
        actions=open_action_server(spec.action_endpoint, parts.settings) or parts.actions,
        nlg=None if own_model else open_responder(parts.options.endpoints.nlg, parts.settings),
        outlets=outlets,
        settings=parts.settings,
    )
