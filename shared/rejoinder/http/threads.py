"""The threads on which routes call the engine, which blocks."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar, TypeVarTuple

from rejoinder.errors import UnavailableError

_Result = TypeVar("_Result")
_Arguments = TypeVarTuple("_Arguments")

# Further requests wait for one of these to end.
MAX_THREADS = 40

# Starlette's own pool does the same, for a quarter of a millisecond more and a slower first call.
_pool = ThreadPoolExecutor(MAX_THREADS, "request")


async def on_thread(work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    context = contextvars.copy_context()
    return await asyncio.get_running_loop().run_in_executor(_pool, lambda: context.run(work, *arguments))


async def answered_on_thread(work: Callable[[*_Arguments], _Result], *arguments: *_Arguments) -> _Result:
    """For a request, which is cancelled only by a server that will wait no longer to stop."""
    try:
        return await on_thread(work, *arguments)
    except asyncio.CancelledError:
        raise UnavailableError("The server is stopping. This request may still take effect.") from None


def finish_threads() -> None:
    """Wait for the work that has begun, and take no more."""
    _pool.shutdown(cancel_futures=True)
