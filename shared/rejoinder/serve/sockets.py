"""WebSockets under `run`, behind the same port as API Gateway's: a connection is known by its id."""

import asyncio
import logging
import uuid
from concurrent.futures import CancelledError
from contextlib import suppress

import anyio
from starlette.routing import BaseRoute, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from rejoinder.errors import RejoinderError
from rejoinder.http.threads import on_thread
from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Handshake, SocketEndpoint

logger = logging.getLogger(__name__)

# A client that takes nothing for this long has gone.
_SEND_SECONDS = 10
_POLICY_VIOLATION, _TRY_AGAIN_LATER = 1008, 1013


class SocketHost:
    def __init__(self) -> None:
        self._open: dict[str, tuple[WebSocket, asyncio.AbstractEventLoop]] = {}

    def route(self, path: str, endpoint: SocketEndpoint) -> BaseRoute:
        async def host(socket: WebSocket) -> None:
            connection_id = uuid.uuid4().hex
            handshake = Handshake(socket.url.path, dict(socket.query_params), dict(socket.headers))
            try:
                session = await on_thread(endpoint.connect, connection_id, handshake)
            except RejoinderError:
                await socket.close(_POLICY_VIOLATION)
                return
            await socket.accept()
            self._open[connection_id] = socket, asyncio.get_running_loop()
            try:
                await _attend(socket, endpoint, connection_id, session)
            finally:
                del self._open[connection_id]
                # If this fails, the connection is found to have gone when something is next sent to it.
                with anyio.CancelScope(shield=True), suppress(RejoinderError):
                    await on_thread(endpoint.disconnect, connection_id, session)

        return WebSocketRoute(path, host)

    def send(self, connection_id: str, text: str) -> bool:
        return self._act(connection_id, text)

    def close(self, connection_id: str) -> None:
        self._act(connection_id, None)

    def _act(self, connection_id: str, text: str | None) -> bool:
        if (found := self._open.get(connection_id)) is None:
            return False
        socket, loop = found
        try:
            acting = socket.close() if text is None else socket.send_text(text)
            asyncio.run_coroutine_threadsafe(acting, loop).result(_SEND_SECONDS)
        except (WebSocketDisconnect, RuntimeError, OSError, CancelledError):
            return False
        return True


async def _attend(socket: WebSocket, endpoint: SocketEndpoint, connection_id: str, session: Json) -> None:
    """`session` is kept up to date in place."""
    try:
        await on_thread(endpoint.opened, connection_id, session)
        while (event := await socket.receive())["type"] == "websocket.receive":
            if text := event.get("text"):
                changed = await on_thread(endpoint.receive, connection_id, dict(session), text)
                if changed is not None:
                    session.clear()
                    session.update(changed)
    except RejoinderError as error:
        logger.warning("A socket was closed. %s", error)
        with suppress(WebSocketDisconnect, RuntimeError):
            await socket.close(_TRY_AGAIN_LATER)
