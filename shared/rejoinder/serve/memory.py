"""Keeping a server's memory flat while models come and go."""

import ctypes
import gc
import sys

_M_ARENA_MAX = -8


def use_one_heap() -> None:
    """Call it before any thread starts.

    glibc gives threads heaps of their own. Each model is loaded by another thread, and would leave holes in
    one more heap, which the next could not use.
    """
    _call_glibc("mallopt", _M_ARENA_MAX, 1)


def release_memory() -> None:
    """A model has cycles that Python seldom collects, and glibc keeps what has been freed."""
    gc.unfreeze()
    gc.collect()
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
