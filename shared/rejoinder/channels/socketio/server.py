"""The channel under `run`, on python-socketio, with long polling and WebSockets."""

import asyncio
from contextlib import suppress
from functools import partial
from typing import Any

import socketio
from starlette.routing import Mount
from starlette.types import Receive, Scope, Send

from rejoinder import jsontext
from rejoinder.channels.registry import Channels
from rejoinder.channels.socketio.chat import SESSION_REQUEST, SOCKETIO, NamedSessions, Sessions, SocketChat
from rejoinder.errors import InputError, RejoinderError
from rejoinder.runtime.ports import ConversationLog, JobQueue

# How long a stopping server waits for a polling client to come for its last replies.
_FLUSH_SECONDS = 1.0


class SocketIoServer:
    def __init__(self, channels: Channels, log: ConversationLog, queue: JobQueue) -> None:
        settings = channels.settings(SOCKETIO)
        self._namespace = settings.get("namespace") or "/"
        # As in Rasa, any site may open a WebSocket, and `--cors` governs long polling.
        self._server = socketio.AsyncServer(async_mode="asgi", cors_allowed_origins=[], async_handlers=False)
        self._loop: asyncio.AbstractEventLoop | None = None
        sessions = NamedSessions(log) if settings.get("session_persistence") else Sessions(log)
        self._chat = SocketChat(settings, log, queue, self._emit, sessions)
        channels.add(SOCKETIO, self._chat)
        self._server.on("connect", self._connect, self._namespace)
        for event in (SESSION_REQUEST, self._chat.user_event):
            self._server.on(event, partial(self._receive, event), self._namespace)
        path = (settings.get("socketio_path") or "socket.io").strip("/")
        self._app = socketio.ASGIApp(self._server, socketio_path=None)
        self._polls: set[asyncio.Task[Any]] = set()
        self.route = Mount(f"/{path}", self._serve)

    async def flush(self) -> None:
        """Waits a little for what has been emitted to leave."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_FLUSH_SECONDS):
                while any(not (it.closed or it.queue.empty()) for it in self._server.eio.sockets.values()):
                    await asyncio.sleep(0.02)

    async def hang_up(self) -> None:
        """Closes the transports and not the sessions, so that clients connect again by themselves."""
        for transport in list(self._server.eio.sockets.values()):
            await transport.close(wait=False)
        # What is left after that are the polls of clients that have said goodbye.
        if polls := list(self._polls):
            for poll in (await asyncio.wait(polls, timeout=0.1))[1]:
                poll.cancel()

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "GET" and (poll := asyncio.current_task()):
            self._polls.add(poll)
            poll.add_done_callback(self._polls.discard)
        await self._app(scope, receive, send)

    def _emit(self, connection: str, event: str, data: Any) -> bool:
        if not (self._loop and self._server.manager.is_connected(connection, self._namespace)):
            return False
        sending = self._server.emit(event, data, to=connection, namespace=self._namespace)
        asyncio.run_coroutine_threadsafe(sending, self._loop).result(30)
        return True

    async def _connect(self, connection: str, environment: Any, auth: Any = None) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            self._chat.check(auth)
        except RejoinderError as error:
            raise socketio.exceptions.ConnectionRefusedError(str(error)) from None

    async def _receive(self, event: str, connection: str, data: Any = None, *ignored: Any) -> None:
        try:
            # The library's own JSON takes what the log cannot: NaN, binary attachments, any depth.
            plain = jsontext.loads(jsontext.dumps(data))
        except (TypeError, ValueError, RecursionError):
            refusal = InputError("An event's data must be plain JSON.")
            await asyncio.to_thread(self._chat.refuse, connection, refusal)
        else:
            await asyncio.to_thread(self._chat.on_event, connection, event, plain)
