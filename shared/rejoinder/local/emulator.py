"""Runs moto, and mends what it gets wrong when threads and processes share it."""

import logging
import os
import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import Any, Self
from wsgiref.types import WSGIApplication

import boto3
from botocore.loaders import JSONFileLoader, Loader

from rejoinder.errors import RejoinderError
from rejoinder.local.account import REGION


@cache
def mend_moto() -> None:
    from moto.core.config import default_user_config
    from moto.dynamodb.models.table import Table
    from moto.dynamodb.responses import DynamoHandler
    from moto.dynamodbstreams.responses import DynamoDBStreamsHandler
    from moto.secretsmanager.models import SecretsManagerBackend
    from moto.sqs.models import Queue

    default_user_config["lambda"]["use_docker"] = False
    # As shipped, two threads can both win one conditional write.
    lock = threading.RLock()
    for handler in (DynamoHandler, DynamoDBStreamsHandler):
        _hold_lock(handler, "call_action", lambda _: lock)
    # As shipped, a message that is sent while another is being deleted can be lost.
    _hold_lock(Queue, "delete_message", lambda queue: queue._messages_lock)
    Table.query = _within_partition(Table.query)  # type: ignore[method-assign]
    _follow_current_label(SecretsManagerBackend)
    _parse_endpoints_once()


def _follow_current_label(backend: Any) -> None:
    """As shipped, a secret goes on giving its old version after AWSCURRENT has been moved to another."""
    move = backend.update_secret_version_stage

    def moved(self: Any, secret_id: str, version_stage: str, **versions: str) -> Any:
        answer = move(self, secret_id, version_stage, **versions)
        if version_stage == "AWSCURRENT":
            self.secrets[secret_id].set_default_version_id(versions["move_to_version_id"])
        return answer

    backend.update_secret_version_stage = moved


def _parse_endpoints_once() -> None:
    """moto makes a session for each service that it loads, and each would parse this megabyte of JSON."""
    path, load_file = f"{Loader.BUILTIN_DATA_PATH}{os.sep}endpoints", JSONFileLoader.load_file
    endpoints = load_file(JSONFileLoader(), path)

    def load_shared(self: JSONFileLoader, file_path: str) -> Any:
        return endpoints if file_path == path else load_file(self, file_path)

    JSONFileLoader.load_file = load_shared  # type: ignore[method-assign]


def _hold_lock(owner: type, name: str, lock_of: Callable[[Any], Any]) -> None:
    method = getattr(owner, name)

    @wraps(method)
    def locked(instance: Any, *arguments: Any) -> Any:
        with lock_of(instance):
            return method(instance, *arguments)

    setattr(owner, name, locked)


def _within_partition(query: Callable[..., Any]) -> Callable[..., Any]:
    """As shipped, every query sorts the whole table."""

    def narrowed(table: Any, hash_key: Any, comparison: Any, bounds: Any, *rest: Any, **named: Any) -> Any:
        if table.range_key_attr and not table.all_indexes():
            items = table.items.get(hash_key, {})
            table.all_items = lambda: [
                item for key, item in items.items() if not comparison or key.compare(comparison, bounds)
            ]
        try:
            return query(table, hash_key, comparison, bounds, *rest, **named)
        finally:
            vars(table).pop("all_items", None)

    return narrowed


class Emulator:
    """moto keeps its data in the process, so two emulators in one process show the same resources."""

    def __init__(self, port: int = 0) -> None:
        self.port = port
        self._server: Any = None

    @property
    def url(self) -> str:
        # By name, since moto does not find S3 buckets behind an IP address.
        return f"http://localhost:{self.port}"

    @property
    def environment(self) -> dict[str, str]:
        """Variables that send every AWS client here, and nowhere else."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_REGION": REGION,
            "AWS_DEFAULT_REGION": REGION,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def client(self, service: str) -> Any:
        session: Any = boto3.Session("testing", "testing", region_name=REGION)
        return session.client(service, endpoint_url=self.url)

    def start(self) -> Self:
        from moto.moto_server import werkzeug_app as moto
        from werkzeug.serving import make_server

        mend_moto()
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        app = moto.DomainDispatcherApplication(moto.create_backend_app)
        try:
            self._server = make_server(
                "127.0.0.1", self.port, app, True, request_handler=moto.MotoRequestHandler
            )
        except SystemExit:
            # This is how werkzeug reports a port that it cannot have.
            raise RejoinderError(f"The AWS emulator cannot listen on port {self.port}.") from None
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.05,), name="moto", daemon=True).start()
        return self

    def put_in_front(self, wrap: Callable[[WSGIApplication], WSGIApplication]) -> None:
        """Later calls go to what `wrap` makes of the running application."""
        self._server.app = wrap(self._server.app)

    def stop(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()
