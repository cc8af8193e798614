"""Custom actions in their own function, reached by a Lambda invoke."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from botocore.exceptions import ConnectTimeoutError, EndpointConnectionError

from rejoinder import jsontext
from rejoinder.aws.clients import calling_aws, client, ignoring
from rejoinder.connection_expiry import ConnectionExpiry
from rejoinder.errors import NotStartedError, TooLargeError, UnavailableError
from rejoinder.jsontext import Json

MAX_PAYLOAD_BYTES = 6_000_000
# Lambda gives these before it runs anything, so they alone are safe to try again.
_NOT_RUN = ("TooManyRequestsException", "ResourceNotReadyException", "ResourceConflictException")
_PAUSES = (0, 0.1, 0.4, 1.0, 1.5)


class LambdaTransport:
    def __init__(self, function: str, timeout: float, correlation_id: Callable[[], str | None]) -> None:
        self._function = function
        self._timeout = timeout
        self._correlation_id = correlation_id
        self._expiry = ConnectionExpiry(lambda: self._client().close())

    def call(self, request: Json, idempotency_key: str) -> tuple[int, Any]:
        payload = jsontext.dumps(
            {"request": request, "idempotency_key": idempotency_key, "correlation_id": self._correlation_id()}
        )
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise TooLargeError("Its request is larger than the 6 MB that Lambda takes.")
        with calling_aws("The actions function"):
            response = self._invoke(payload)
            answer = jsontext.loads(response["Payload"].read())
        if "FunctionError" in response:
            kind = answer.get("errorType", "an error") if isinstance(answer, dict) else "an error"
            raise UnavailableError(f"The actions function ended with {kind}. Its log says why.")
        return answer["status"], answer["body"]

    def _invoke(self, payload: str) -> Any:
        self._expiry.check()
        for pause in _PAUSES:
            time.sleep(pause)
            with ignoring(*_NOT_RUN), suppress(ConnectTimeoutError, EndpointConnectionError):
                return self._client().invoke(FunctionName=self._function, Payload=payload)
        raise NotStartedError(
            "Lambda did not start the actions function. The account may be at its limit of concurrent "
            "executions."
        )

    def _client(self) -> Any:
        # The client's own retries would run an action again after a timeout.
        return client("lambda", attempts=1, timeout=self._timeout)
