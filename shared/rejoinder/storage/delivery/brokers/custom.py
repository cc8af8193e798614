"""A project's own broker class, written as for Rasa."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from rejoinder.errors import UnavailableError
from rejoinder.project.endpoints import Endpoint
from rejoinder.runtime.own_loop import OwnLoop
from rejoinder.storage.delivery.messages import Batch, messages_of


class CustomBroker:
    def __init__(self, broker_class: Any, endpoint: Endpoint) -> None:
        self._class = broker_class
        self._endpoint = endpoint
        self._loop = OwnLoop("Event broker")
        self._broker: Any = None

    def publish(self, batches: Sequence[Batch]) -> None:
        if self._broker is None:
            self._broker = self._loop.call(self._create)
        if hasattr(self._broker, "is_ready") and not self._loop.call(self._broker.is_ready):
            raise UnavailableError(f"{self._class.__name__} is not ready.")
        for message in messages_of(batches):
            self._loop.call(self._broker.publish, message)

    def close(self) -> None:
        try:
            if hasattr(self._broker, "close"):
                self._loop.call(self._broker.close)
        finally:
            self._loop.close()

    def _create(self) -> Any:
        endpoint = self._endpoint
        if hasattr(self._class, "from_endpoint_config"):
            return self._class.from_endpoint_config(
                SimpleNamespace(**vars(endpoint), kwargs=endpoint.options)
            )
        return self._class(**({"url": endpoint.url} if endpoint.url else {}), **endpoint.options)
