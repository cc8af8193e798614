"""Calling code that was written for Rasa: on one thread with a running event loop, as it expects."""

import asyncio
import threading
from collections.abc import Callable
from inspect import isawaitable
from typing import Any


class OwnLoop:
    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=name, daemon=True)
        self._thread.start()

    def call(self, function: Callable[..., Any], *arguments: Any, timeout: float | None = None) -> Any:
        """It may be a coroutine function or a plain one. Past the timeout it is cancelled."""

        async def call() -> Any:
            result = function(*arguments)
            return await result if isawaitable(result) else result

        running = asyncio.run_coroutine_threadsafe(call(), self._loop)
        try:
            return running.result(timeout)
        finally:
            running.cancel()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
