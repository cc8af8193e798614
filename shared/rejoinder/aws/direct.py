"""The few AWS calls that a turn makes, sent without botocore's clients.

Importing and making those takes a quarter of a cold start. Arguments, results and errors are theirs, and any
other call goes to one of them.
"""

import base64
import io
import json
import os
import random
import re
import select
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import botocore
from botocore.exceptions import ClientError, ConnectionClosedError, EndpointConnectionError, ReadTimeoutError

from rejoinder.aws.signing import signed
from rejoinder.connection_expiry import MAX_AGE_SECONDS
from rejoinder.jsontext import Json

CONNECT_SECONDS = 2
_OPERATIONS = {
    "dynamodb": ("batch_write_item", "delete_item", "get_item", "put_item", "query", "update_item"),
    "lambda": ("invoke",),
    "s3": ("get_object",),
    "secretsmanager": ("get_secret_value",),
    "sqs": ("change_message_visibility", "send_message"),
}
# The services that speak JSON: what their operations' names begin with, and the version of that protocol.
_TARGETS = {
    "dynamodb": ("DynamoDB_20120810", "1.0"),
    "secretsmanager": ("secretsmanager", "1.1"),
    "sqs": ("AmazonSQS", "1.0"),
}
_ARGUMENTS = {"s3": {"Bucket", "Key"}, "lambda": {"FunctionName", "Payload"}}
_THROTTLED = re.compile("Throttl|ThroughputExceeded|RequestLimitExceeded|TooManyRequests|SlowDown")
_USUAL_REGION = re.compile(r"(af|ap|ca|eu|il|me|mx|sa|us)-[a-z]+-\d+")
_FOR_BOTOCORE = re.compile(r"AWS_(ENDPOINT_URL_.+|USE_.+_ENDPOINT)|HTTPS?_PROXY", re.IGNORECASE)


def can_call_directly(service: str) -> bool:
    """Only in a function, and only if nothing there asks for what botocore alone can do.

    SnapStart gives no keys as variables, and X-Ray traces calls by patching botocore.
    """
    return (
        service in _OPERATIONS
        and {"AWS_LAMBDA_FUNCTION_NAME", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"} <= os.environ.keys()
        and _USUAL_REGION.fullmatch(os.environ.get("AWS_REGION", "")) is not None
        and os.environ.get("STACK_TRACE_CALLS") != "true"
        and not any(map(_FOR_BOTOCORE.fullmatch, os.environ))
    )


def address_of(service: str, region: str, bucket: str | None, endpoint: str | None) -> str:
    host = f"{service}.{region}.amazonaws.com"
    # A bucket's name with a dot would not match the certificate.
    if bucket and "." not in bucket and not endpoint:
        return f"https://{bucket}.{host}"
    return f"{(endpoint or f'https://{host}').rstrip('/')}/{bucket or ''}"


class DirectClient:
    def __init__(self, service: str, attempts: int, timeout: float, whole: Callable[[], Any]) -> None:
        self.service = service
        self._attempts, self._timeout, self._whole = attempts, timeout, whole
        self._region = os.environ["AWS_REGION"]
        # By address, each with the time of its last use.
        self._idle: dict[str, list[tuple[HTTPConnection, float]]] = {}

    def __getattr__(self, name: str) -> Any:
        return partial(self.call, name) if name in _OPERATIONS[self.service] else getattr(self._whole(), name)

    def call(self, method: str, /, **arguments: Any) -> Any:
        if not arguments.keys() <= _ARGUMENTS.get(self.service, arguments.keys()):
            return getattr(self._whole(), method)(**arguments)
        operation = method.title().replace("_", "")
        for attempt in range(self._attempts - 1):
            try:
                return self._attempt(operation, arguments)
            except ClientError as error:
                is_throttled = _THROTTLED.search(error.response["Error"]["Code"])
                if not is_throttled and error.response["ResponseMetadata"]["HTTPStatusCode"] < 500:
                    raise
            except (EndpointConnectionError, ConnectionClosedError, ReadTimeoutError):
                is_throttled = None
            time.sleep(random.random() * 2**attempt * (1 if is_throttled else 0.05))
        return self._attempt(operation, arguments)

    def close(self) -> None:
        idle, self._idle = self._idle, {}
        for connections in idle.values():
            for connection, _ in connections:
                connection.close()

    def _attempt(self, operation: str, arguments: Json) -> Json:
        address = address_of(
            self.service, self._region, arguments.get("Bucket"), os.environ.get("AWS_ENDPOINT_URL")
        )
        if self.service == "s3":
            return {"Body": self._send(operation, "GET", address, f"/{quote(arguments['Key'])}", {}, b"")}
        if self.service == "lambda":
            path = f"/2015-03-31/functions/{quote(arguments['FunctionName'], safe='')}/invocations"
            answer = self._send(operation, "POST", address, path, {}, arguments["Payload"].encode())
            failure = answer.response.getheader("x-amz-function-error")
            return {"Payload": io.BytesIO(answer.read())} | ({"FunctionError": failure} if failure else {})
        target, version = _TARGETS[self.service]
        headers = {
            "content-type": f"application/x-amz-json-{version}",
            "x-amz-target": f"{target}.{operation}",
        }
        body = json.dumps(arguments, default=lambda blob: base64.b64encode(blob).decode()).encode()
        return _parsed(self._send(operation, "POST", address, "/", headers, body).read())

    def _send(
        self, operation: str, method: str, address: str, path: str, headers: dict[str, str], body: bytes
    ) -> "_Body":
        place = urlsplit(address)
        path = place.path.rstrip("/") + path
        headers = signed(method, path, headers | {"host": place.netloc}, body, self.service, self._region)
        if trace := os.environ.get("_X_AMZN_TRACE_ID"):
            # X-Ray and Lambda's detection of loops follow it.
            headers["x-amzn-trace-id"] = quote(trace, safe="-=;:+&[]{}\"',")
        connection = self._reused(address) or self._connected(address)
        try:
            connection.request(method, path, body or None, headers)
            response = connection.getresponse()
        except (OSError, HTTPException) as error:
            connection.close()
            raise _broken(error, address) from error
        answer = _Body(response, address, connection, self._idle.setdefault(address, []))
        if response.status >= 300:
            raise _refusal(response, answer.read(), operation)
        return answer

    def _reused(self, address: str) -> HTTPConnection | None:
        with suppress(IndexError):
            while True:
                connection, used_at = self._idle.get(address, []).pop()
                # A monotonic clock may stand still while Lambda has the function frozen.
                if 0 <= time.time() - used_at < MAX_AGE_SECONDS and not _has_ended(connection):
                    return connection
                connection.close()
        return None

    def _connected(self, address: str) -> HTTPConnection:
        place = urlsplit(address)
        timeout = min(self._timeout, CONNECT_SECONDS)
        connection = (
            HTTPSConnection(place.netloc, timeout=timeout, context=_tls(os.environ.get("AWS_CA_BUNDLE")))
            if place.scheme == "https"
            else HTTPConnection(place.netloc, timeout=timeout)
        )
        try:
            connection.connect()
        except OSError as error:
            connection.close()
            raise EndpointConnectionError(endpoint_url=address, error=error) from error
        connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.sock.settimeout(self._timeout)
        return connection


class _Body:
    """An answer as it arrives. Its connection serves another call once all of it has been read."""

    def __init__(
        self,
        response: HTTPResponse,
        address: str,
        connection: HTTPConnection,
        idle: list[tuple[HTTPConnection, float]],
    ) -> None:
        self.response = response
        self._address, self._idle = address, idle
        self._connection: HTTPConnection | None = connection

    def read(self, size: int = -1) -> bytes:
        try:
            data = self.response.read(None if size < 0 else size)
            if self.response.isclosed() and self.response.length:
                raise HTTPException("The answer was cut short.")
        except (OSError, HTTPException) as error:
            self.close()
            raise _broken(error, self._address) from error
        if self._connection and self.response.isclosed():
            self._idle.append((self._connection, time.time()))
            self._connection = None
        return data

    def close(self) -> None:
        self.response.close()
        if self._connection:
            self._connection.close()
            self._connection = None


@cache
def _tls(authorities: str | None) -> ssl.SSLContext:
    """One for all connections, since reading the certificates is slow."""
    return ssl.create_default_context(cafile=authorities or Path(botocore.__file__).with_name("cacert.pem"))


def _has_ended(connection: HTTPConnection) -> bool:
    """With no request under way, there is something to read only if the other side has hung up."""
    if connection.sock is None:
        return True
    waiting = select.poll()
    waiting.register(connection.sock, select.POLLIN)
    return bool(waiting.poll(0))


def _parsed(body: bytes) -> Json:
    def with_bytes(value: Json) -> Json:
        return {"B": base64.b64decode(value["B"])} if isinstance(value.get("B"), str) else value

    parsed: Json = json.loads(body or b"{}", object_hook=with_bytes)
    return parsed


def _broken(error: Exception, address: str) -> Exception:
    """The request may have arrived."""
    kind = ReadTimeoutError if isinstance(error, TimeoutError) else ConnectionClosedError
    return kind(endpoint_url=address)


def _refusal(response: HTTPResponse, body: bytes, operation: str) -> ClientError:
    details: Any
    try:
        details = dict(_parsed(body))
    except (ValueError, TypeError):
        # S3 answers in XML, and whatever stands in front of a service in anything.
        details = dict(re.findall(r"<(Code|Message)>([^<]*)<", body.decode(errors="replace")))
    kind = response.getheader("x-amzn-errortype") or details.get("__type") or details.get("Code")
    code = (kind or str(response.status)).partition(":")[0].rpartition("#")[2]
    details["Error"] = {"Code": code, "Message": details.get("message") or details.get("Message", "")}
    details["ResponseMetadata"] = {"HTTPStatusCode": response.status}
    return ClientError(details, operation)
