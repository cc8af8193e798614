"""API Gateway's HTTP API: the template's routes, payload format 2.0, and the gateway's limits."""

import asyncio
import base64
import re
import time
import uuid
from collections.abc import Iterable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from rejoinder.errors import TooLargeError
from rejoinder.jsontext import Json
from rejoinder.local.account import ACCOUNT
from rejoinder.local.definitions import check_gateway_may_invoke
from rejoinder.local.functions import Functions
from rejoinder.local.resources import Resources

TIMEOUT_SECONDS = 30
MAX_BODY_BYTES = 10 * 2**20
MAX_HEAD_BYTES = 10_240
_TEXT = re.compile(r"text/|application/(json|xml|javascript)")


@dataclass(frozen=True)
class _Route:
    method: str
    path: str
    function: str

    @property
    def key(self) -> str:
        return self.path if self.path == "$default" else f"{self.method} {self.path}"

    @property
    def vagueness(self) -> tuple[bool, bool, int, bool]:
        return self.path == "$default", "+}" in self.path, self.path.count("{"), self.method == "ANY"

    def matches(self, method: str, path: str) -> bool:
        pattern = re.sub(
            r"\\\{.*?\\\}", lambda part: ".+" if "+" in part[0] else "[^/]+", re.escape(self.path)
        )
        return self.path == "$default" or (
            self.method in (method, "ANY") and re.fullmatch(pattern, path, re.DOTALL) is not None
        )


class HttpGateway:
    def __init__(self, resources: Resources, functions: Functions, threads: Executor) -> None:
        self._functions = functions
        self._threads = threads
        routes = []
        for logical_id, api in resources.of_type("AWS::ApiGatewayV2::Api").items():
            for path, methods in api.get("Body", {}).get("paths", {}).items():
                for method, operation in methods.items():
                    uri = operation["x-amazon-apigateway-integration"]["uri"]
                    check_gateway_may_invoke(resources, uri, resources.attribute(logical_id, "Ref"))
                    verb = "ANY" if method.endswith("any-method") else method.upper()
                    routes.append(_Route(verb, path, functions.find(uri).name))
        self._routes = sorted(routes, key=lambda route: route.vagueness)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            response = await self._respond(Request(scope, receive))
            await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        scope = request.scope
        head = [
            scope["raw_path"],
            scope["query_string"],
            *(part for pair in scope["headers"] for part in pair),
        ]
        if sum(map(len, head)) > MAX_HEAD_BYTES:
            return _refusal(431, "Request Header Fields Too Large")
        route = next((route for route in self._routes if route.matches(request.method, scope["path"])), None)
        if route is None:
            return _refusal(404, "Not Found")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                return _refusal(413, "Request Entity Too Large")
        calling = self._threads.submit(self._functions.call, route.function, _event(request, route, body))
        try:
            answer = await asyncio.wait_for(asyncio.wrap_future(calling), TIMEOUT_SECONDS)
        except TooLargeError:
            return _refusal(413, "Request Entity Too Large")
        except TimeoutError:
            return _refusal(503, "Service Unavailable")
        return _refusal(500, "Internal Server Error") if answer is None else _response(answer)


def joined(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The gateway gives a repeated name once, with commas between its values."""
    values: dict[str, str] = {}
    for name, value in pairs:
        values[name] = f"{values[name]},{value}" if name in values else value
    return values


def _event(request: Request, route: _Route, body: bytearray) -> Json:
    source = request.client.host if request.client else "127.0.0.1"
    headers = {"x-forwarded-proto": request.url.scheme, "x-forwarded-for": source}
    headers |= joined(request.headers.items())
    # The gateway has already decoded the path, slashes included.
    path = request.scope["path"]
    event: Json = {
        "version": "2.0",
        "routeKey": route.key,
        "rawPath": path,
        "rawQueryString": request.scope["query_string"].decode("latin-1"),
        "headers": headers,
        "requestContext": {
            "accountId": ACCOUNT,
            "domainName": headers.get("host", ""),
            "http": {"method": request.method, "path": path, "protocol": "HTTP/1.1", "sourceIp": source},
            "requestId": uuid.uuid4().hex[:16],
            "routeKey": route.key,
            "stage": "$default",
            "timeEpoch": int(time.time() * 1000),
        },
        "isBase64Encoded": False,
    }
    if cookies := headers.pop("cookie", None):
        event["cookies"] = cookies.split("; ")
    if request.query_params:
        event["queryStringParameters"] = joined(request.query_params.multi_items())
    if body and _TEXT.match(headers.get("content-type", "")):
        with suppress(UnicodeDecodeError):
            return event | {"body": body.decode()}
    return event | {"body": base64.b64encode(body).decode(), "isBase64Encoded": True} if body else event


def _response(answer: Json) -> Response:
    if "statusCode" not in answer:
        return JSONResponse(answer)
    text = answer.get("body", "")
    body = base64.b64decode(text) if answer.get("isBase64Encoded") else text.encode()
    given = {name: value for name, value in answer.get("headers", {}).items() if name != "content-length"}
    response = Response(body, answer["statusCode"], Headers(given))
    for cookie in answer.get("cookies", []):
        response.headers.append("set-cookie", cookie)
    return response


def _refusal(status: int, message: str) -> Response:
    return JSONResponse({"message": message}, status)
