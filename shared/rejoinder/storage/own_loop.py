"""Calling a class that was written for Rasa: on one thread with a running event loop, as it expects."""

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

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """It may be a coroutine function or a plain one."""

        async def call() -> Any:
            result = function(*arguments)
            return await result if isawaitable(result) else result

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
