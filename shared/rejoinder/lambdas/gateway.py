"""Serves a share of the routes to API Gateway's events."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote

from mangum import Mangum
from starlette.routing import BaseRoute

from rejoinder.errors import RejoinderError
from rejoinder.http.app import ApiError, build_app, error_response
from rejoinder.jsontext import Json, dumps
from rejoinder.lambdas.environment import Handler
from rejoinder.lambdas.host import StackHost, current_host
from rejoinder.lambdas.observing import correlation_id, observed
from rejoinder.settings import Settings

MAX_RESPONSE_BYTES = 6 * 2**20
_TOO_LARGE = (
    "The answer is larger than the 6 MB that Lambda returns. Ask for fewer events with 'include_events', "
    "or use `rejoinder store export`."
)


def http_handler(routes: Callable[[StackHost], Sequence[BaseRoute]], *, guarded: bool) -> Handler:
    @lru_cache(maxsize=1)
    def adapter_for(host: StackHost) -> Mangum:
        return adapter(routes(host), host.admin_settings if guarded else host.settings)

    def handler(event: Json, context: Any) -> Json:
        try:
            answer = serve(adapter_for(current_host()), event, context)
        except RejoinderError as error:
            answer = _refusal(error)
        # Escaping at most sextuples a body, so most need not be measured.
        if len(answer["body"]) > MAX_RESPONSE_BYTES // 7 and len(dumps(answer)) > MAX_RESPONSE_BYTES - 1000:
            answer = _refusal(ApiError(413, "PayloadTooLarge", _TOO_LARGE))
        answer.setdefault("headers", {})["x-correlation-id"] = correlation_id()
        return answer

    return observed(handler)


def adapter(routes: Sequence[BaseRoute], settings: Settings) -> Mangum:
    return Mangum(build_app(routes, settings), lifespan="off")


def serve(application: Mangum, event: Json, context: Any) -> Json:
    # The gateway has decoded the path, and Mangum would decode it a second time.
    request = event["requestContext"]
    http = request["http"] | {"path": quote(request["http"]["path"], errors="replace")}
    return application(event | {"requestContext": request | {"http": http}}, context)


def _refusal(error: RejoinderError) -> Json:
    response = error_response(error)
    return {
        "statusCode": response.status_code,
        "headers": dict(response.headers),
        "body": bytes(response.body).decode(),
    }
