"""Custom actions in their own function, reached by a Lambda invoke."""

import time
from collections.abc import Callable
from typing import Any

from rejoinder import jsontext
from rejoinder.aws.clients import client, ignoring, reaching
from rejoinder.errors import TooLargeError, UnavailableError
from rejoinder.jsontext import Json

MAX_PAYLOAD_BYTES = 6_000_000
# Lambda gives these before it runs anything, so they alone are safe to try again.
_NOT_RUN = ("TooManyRequestsException", "ResourceNotReadyException", "ResourceConflictException")
_PAUSES = (0.1, 0.4, 1.5)


class LambdaTransport:
    def __init__(self, function: str, timeout: float, correlation_id: Callable[[], str | None]) -> None:
        self._function = function
        self._timeout = timeout
        self._correlation_id = correlation_id

    def call(self, request: Json, idempotency_key: str) -> tuple[int, Any]:
        payload = jsontext.dumps(
            {"request": request, "idempotency_key": idempotency_key, "correlation_id": self._correlation_id()}
        )
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise TooLargeError("Its request is larger than the 6 MB that Lambda takes.")
        with reaching("The actions function"):
            response = self._invoke(payload)
            answer = jsontext.loads(response["Payload"].read())
        if "FunctionError" in response:
            kind = answer.get("errorType", "an error") if isinstance(answer, dict) else "an error"
            raise UnavailableError(f"The actions function ended with {kind}. Its log says why.")
        return answer["status"], answer["body"]

    def _invoke(self, payload: str) -> Any:
        # The client's own retries would run an action again after a timeout.
        invoke = client("lambda", attempts=1, timeout=self._timeout).invoke
        for pause in _PAUSES:
            with ignoring(*_NOT_RUN):
                return invoke(FunctionName=self._function, Payload=payload)
            time.sleep(pause)
        return invoke(FunctionName=self._function, Payload=payload)
