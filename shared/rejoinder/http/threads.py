"""The threads on which routes call the engine, which blocks."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar, TypeVarTuple

from rejoinder.errors import BacklogError, UnavailableError

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")

# Most of them only wait, for a conversation or an action, so there are enough for nobody to wait for one.
MAX_THREADS = 1000
_IDLE_SECONDS = 60

_Inbox = SimpleQueue[tuple[Callable[[], Any], "asyncio.Future[Any]"]]


class _Pool:
    """Work goes to the thread that was busy last, whose memory is still in the processor's cache.

    The standard library's pool takes its threads in turn, and keeps all that a burst has started.
    """

    def __init__(self) -> None:
        self._idle: list[_Inbox] = []
        self._busy = 0
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)

    def start(self, work: Callable[[], Any], result: "asyncio.Future[Any]") -> None:
        with self._lock:
            if self._busy >= MAX_THREADS:
                raise BacklogError(
                    f"The server is handling {MAX_THREADS:,} requests already. Try again later."
                )
            if self._idle:
                inbox = self._idle.pop()
            else:
                inbox = _Inbox()
                threading.Thread(target=self._serve, args=[inbox], name="request", daemon=True).start()
            self._busy += 1
            inbox.put((work, result))

    def finish(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._busy)

    def _serve(self, inbox: _Inbox) -> None:
        while True:
            try:
                self._run(inbox, *inbox.get(timeout=_IDLE_SECONDS))
            except Empty:
                with self._lock:
                    if inbox in self._idle:
                        self._idle.remove(inbox)
                        return

    def _run(self, inbox: _Inbox, work: Callable[[], Any], result: "asyncio.Future[Any]") -> None:
        try:
            settle = partial(result.set_result, work())
        except StopIteration as error:
            # A future refuses this one, and its request would never be answered.
            settle = partial(result.set_exception, RuntimeError(repr(error)))
        except BaseException as error:  # noqa: BLE001
            settle = partial(result.set_exception, error)
        with self._lock:
            self._busy -= 1
            self._idle.append(inbox)
            self._changed.notify_all()
        # The request may have been cancelled, and its loop closed.
        with suppress(RuntimeError):
            result.get_loop().call_soon_threadsafe(lambda: result.done() or settle())


_pool = _Pool()


async def on_thread(work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    result: asyncio.Future[_Result] = asyncio.get_running_loop().create_future()
    _pool.start(partial(contextvars.copy_context().run, work, *arguments), result)
    return await result


async def answered_on_thread(work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """For a request, which is cancelled only by a server that will wait no longer to stop."""
    try:
        return await on_thread(work, *arguments)
    except asyncio.CancelledError:
        raise UnavailableError("The server is stopping. This request may still take effect.") from None


def finish_threads() -> None:
    """Wait for the work that has begun."""
    _pool.finish()
