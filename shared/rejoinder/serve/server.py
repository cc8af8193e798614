"""Listening on a port, and stopping without losing a turn."""

import asyncio
import gc
import logging
import math
import signal
import socket
import sys
import time
from dataclasses import dataclass
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from rejoinder.errors import InputError
from rejoinder.http.auth import is_loopback
from rejoinder.http.threads import finish_threads
from rejoinder.serve.host import MachineHost, Options, load_first_model, model_roots
from rejoinder.serve.memory import use_one_heap
from rejoinder.serve.models import LocalModels

logger = logging.getLogger(__name__)

_MAX_SOCKET_MESSAGE_BYTES = 2**20
# How long stopping waits for a request, beyond the time that its custom action may take.
_GRACE_SECONDS = 10
_LOOK_SECONDS = 0.05


@dataclass(frozen=True)
class Address:
    interface: str
    port: int
    certificate: str | None = None
    keyfile: str | None = None
    ca_file: str | None = None
    password: str | None = None

    @property
    def url(self) -> str:
        host = "localhost" if self.interface in ("0.0.0.0", "::") else self.interface
        return (
            f"{'https' if self.certificate else 'http'}://{f'[{host}]' if ':' in host else host}:{self.port}"
        )

    def config_for(self, app: ASGIApp, **options: Any) -> uvicorn.Config:
        return uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ssl_certfile=self.certificate,
            ssl_keyfile=self.keyfile,
            ssl_ca_certs=self.ca_file,
            ssl_keyfile_password=self.password,
            **options,
        )


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, host: MachineHost) -> None:
        super().__init__(config)
        self._host = host

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        finishing = asyncio.ensure_future(self._host.finish_socket_turns())
        deadline = time.monotonic() + (self.config.timeout_graceful_shutdown or 0)
        while not (finishing.done() or self.force_exit) and time.monotonic() < deadline:
            await asyncio.wait([finishing], timeout=_LOOK_SECONDS)
        finishing.cancel()
        closing = asyncio.ensure_future(super().shutdown(sockets))
        # Over and over, since a handshake that was already on its way may bring one more.
        while not closing.done():
            await asyncio.wait([closing], timeout=_LOOK_SECONDS)
            await self._host.hang_up()
        await closing


def serve(options: Options, address: Address) -> None:
    use_one_heap()
    models = LocalModels(model_roots(options))
    load_first_model(models, options)
    host = MachineHost(options, models)
    # First, since a waiting job may be for a channel that the application adds.
    app = host.web_app()
    models.announce()
    with host.running():
        config = address.config_for(
            app,
            ws_max_size=_MAX_SOCKET_MESSAGE_BYTES,
            timeout_graceful_shutdown=math.ceil(options.settings.action_timeout) + _GRACE_SECONDS,
        )
        config.load()
        # What is here by now stays, so no collection need look at it.
        gc.freeze()
        gc.enable()
        with listen(address) as listening:
            _say_how_to_talk(address, options)
            # Uvicorn raises the signal again once it has stopped, which would skip our own clean-up.
            signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
            try:
                _Server(config, host).run([listening])
            finally:
                # A turn that outlasted its request still commits, and lets go of its conversation.
                finish_threads()


def listen(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.interface else socket.AF_INET
    try:
        listener = socket.create_server((address.interface, address.port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"{address.url} cannot be listened on: {error.strerror}. Choose a port with -p."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _say_how_to_talk(address: Address, options: Options) -> None:
    settings = options.settings
    logger.info("rejoinder is up and running on %s", address.url)
    if settings.inspector:
        logger.info("  Chat and inspect:  %s/inspector", address.url)
    if "rest" in options.credentials:
        message = """'{"sender": "me", "message": "hello"}'"""
        logger.info("  From a terminal:   curl %s/webhooks/rest/webhook -d %s", address.url, message)
    if (
        (options.enable_api or settings.inspector)
        and not settings.has_credential
        and is_loopback(address.interface)
    ):
        logger.info("  Only this machine can connect. To let others in, add --auth-token.")
    elif not is_loopback(address.interface):
        logger.info("  Other machines can connect too. To keep them out, add -i 127.0.0.1.")
