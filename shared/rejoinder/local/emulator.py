"""moto on a loopback port."""

import logging
import threading
from collections.abc import Callable
from typing import Any, Self
from wsgiref.types import WSGIApplication

import boto3

from rejoinder.errors import MissingExtraError, RejoinderError
from rejoinder.local.account import REGION
from rejoinder.local.moto_mends import mend_moto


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
        try:
            from moto.moto_server import werkzeug_app as moto
            from werkzeug.serving import make_server
        except ModuleNotFoundError as error:
            raise MissingExtraError("Emulating AWS", "local") from error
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
