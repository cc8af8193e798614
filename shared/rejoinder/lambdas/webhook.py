"""Every public route."""

from pathlib import Path

from starlette.routing import BaseRoute

from rejoinder.aws.configuration import Configuration
from rejoinder.channels.registry import is_messenger
from rejoinder.http.info import info_routes
from rejoinder.http.messengers import messenger_routes
from rejoinder.http.rest import rest_routes
from rejoinder.lambdas.environment import enter_project, stack
from rejoinder.lambdas.gateway import http_handler
from rejoinder.lambdas.parts import Parts, models
from rejoinder.lambdas.warming import warm_up


def _routes(parts: Parts) -> list[BaseRoute]:
    routes = [
        *rest_routes(parts.converse, parts.channels),
        *messenger_routes(parts.channels, parts.queue),
        *info_routes(),
    ]
    if "widget" in parts.channels:
        from rejoinder.http.widget import widget_routes

        routes += widget_routes(parts.converse, parts.transcript, parts.channels)
    if parts.rooms:
        from rejoinder.http.rooms import room_routes

        routes += room_routes(parts.rooms)
    return routes


enter_project()
# A messenger must be acknowledged quickly from cold, so where there is one, only a turn loads the model.
_keys = Configuration.read(Path(stack("CONFIG_DIR"))).credentials
warm_up(models, only_if_nobody_waits=any(map(is_messenger, _keys)))
handler = http_handler(_routes, guarded=False)
