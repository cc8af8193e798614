"""Calls in both directions between two of our processes, as lines of JSON on a socket."""

import itertools
import json
import pkgutil
import socket
import threading
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from rejoinder import errors, jsontext
from rejoinder.errors import RejoinderError, UnavailableError
from rejoinder.http.threads import MAX_THREADS
from rejoinder.jsontext import Json


class OtherProcessError(Exception):
    """An unforeseen error at the other end, with its traceback as the message."""


class Link:
    """`handlers` answer the other end's calls, each on a thread. `closed` is called once it has gone."""

    def __init__(
        self,
        connection: socket.socket,
        handlers: Mapping[str, Callable[..., Any]],
        closed: Callable[[], object] = lambda: None,
    ) -> None:
        self._connection, self._handlers, self._closed = connection, handlers, closed
        self._waiting: dict[int, Future[Json | None]] = {}
        self._numbers, self._writing = itertools.count(1), threading.Lock()
        self._is_open = True

    def call(self, name: str, *arguments: Any) -> Any:
        """Raises what the handler raised, or `UnavailableError` if the other process has ended."""
        number = next(self._numbers)
        self._waiting[number] = coming = Future[Json | None]()
        try:
            self._write({"call": name, "arguments": arguments, "number": number})
            answer = coming.result() if self._is_open else None
        finally:
            del self._waiting[number]
        if answer is None:
            raise UnavailableError("One of the server's processes ended in the middle of this. Try again.")
        if "error" in answer:
            raise _error_from(answer["error"])
        return answer["result"]

    def tell(self, name: str, *arguments: Any) -> None:
        """A call whose answer nobody waits for."""
        self._write({"call": name, "arguments": arguments, "number": None})

    def listen(self) -> None:
        """Returns once the link is closed at either end, and the handlers that had begun have ended."""
        with self._connection, ThreadPoolExecutor(2 * MAX_THREADS, "link") as threads:
            try:
                # A process that is killed may leave half a line.
                with suppress(OSError, ValueError), self._connection.makefile("rb") as lines:
                    for line in lines:
                        if "call" in (message := json.loads(line)):
                            threads.submit(self._answer, message)
                        else:
                            self._waiting[message["number"]].set_result(message)
            finally:
                self._is_open = False
                self._closed()
                for coming in list(self._waiting.values()):
                    if not coming.done():
                        coming.set_result(None)

    def close(self) -> None:
        """The other end finishes what it is doing, and can still be heard meanwhile."""
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_WR)

    def _answer(self, call: Json) -> None:
        number = call["number"]
        try:
            result = self._handlers[call["call"]](*call["arguments"])
            if number:
                self._write({"number": number, "result": result})
        # Whatever it is, the caller must not be left waiting.
        except BaseException as error:  # noqa: BLE001
            if number:
                self._write({"number": number, "error": _error_to_json(error)})

    def _write(self, message: Json) -> None:
        line = f"{jsontext.dumps(message)}\n".encode()
        # If the other end has gone, `listen` finds that out and tells every caller.
        with self._writing, suppress(OSError):
            self._connection.sendall(line)


def _error_to_json(error: BaseException) -> Json:
    if not isinstance(error, RejoinderError):
        return {"message": "".join(traceback.format_exception(error))}
    # A project's own kind of error becomes the one of ours that it derives from.
    kind = next(it for it in type(error).__mro__ if it.__module__.startswith(f"{errors.__package__}."))
    plain = {key: value for key, value in vars(error).items() if isinstance(value, str | int | float | None)}
    return {"message": str(error), "kind": f"{kind.__module__}:{kind.__qualname__}", "attributes": plain}


def _error_from(told: Json) -> Exception:
    if "kind" not in told:
        return OtherProcessError(told["message"])
    kind: type[RejoinderError] = pkgutil.resolve_name(told["kind"])
    # Not through its constructor, which would word the message a second time.
    error = kind.__new__(kind, told["message"])
    vars(error).update(told["attributes"])
    return error
