"""The broker that `event_broker` in `endpoints.yml` describes, a project's own class included."""

import pkgutil
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from rejoinder.delivery.messages import Batch, Broker, messages_of
from rejoinder.errors import MissingExtraError, ProjectError, UnavailableError
from rejoinder.jsontext import Json, as_list
from rejoinder.project.endpoints import Endpoint
from rejoinder.project.nodes import suggestion
from rejoinder.project.own_code import OwnCodeError, import_own
from rejoinder.runtime.own_loop import OwnLoop
from rejoinder.storage.opening import call_with

_CLASSES = {
    "eventbridge": "eventbridge:EventBridgeBroker",
    "file": "file:FileBroker",
    "kafka": "kafka:KafkaBroker",
    "pika": "rabbitmq:RabbitMqBroker",
    "rabbitmq": "rabbitmq:RabbitMqBroker",
    "sql": "sql:SqlBroker",
}
_EXTRAS = {"confluent_kafka": "kafka", "pika": "rabbitmq", "psycopg": "postgresql", "sqlalchemy": "sql"}
# Rasa's settings for retrying. Here events wait in the store until the broker takes them.
_NEEDLESS = {
    "connection_attempts",
    "raise_on_failure",
    "retry_delay_in_seconds",
    "should_keep_unpublished_messages",
}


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


def broker_from_endpoint(endpoint: Endpoint | None, *, is_masked: bool = False) -> Broker | None:
    """Checks the settings but does not connect, so that a server starts while its broker is down."""
    if endpoint is None:
        return None
    name = endpoint.type or "pika"
    if "." in name:
        return _custom(name, endpoint)
    if (path := _CLASSES.get(name.lower())) is None:
        raise ProjectError(
            f"'{name}' is not a type of event broker.{suggestion(name, list(_CLASSES))} "
            f"Use {', '.join(_CLASSES)}, or the path of your own class.",
            endpoint.source,
        )
    keys = {key: value for key, value in endpoint.options.items() if key not in _NEEDLESS}
    keys = _without_unmasked_stream(keys, endpoint, is_masked)
    keys |= {"url": endpoint.url} if endpoint.url else {}
    try:
        broker_class: type[Broker] = pkgutil.resolve_name(f"{__package__}.{path}")
        return call_with(broker_class, keys, "event_broker", endpoint.source)
    except ModuleNotFoundError as error:
        if error.name in _EXTRAS:
            raise MissingExtraError(f"The '{name}' event broker", _EXTRAS[error.name]) from error
        raise ProjectError(f"The event broker needs the package '{error.name}'.", endpoint.source) from error


def _without_unmasked_stream(keys: Json, endpoint: Endpoint, is_masked: bool) -> Json:
    """Rasa Pro can publish each event twice, masked and not. Here only one of the two is published."""
    topics, queues = (as_list(keys.pop(f"anonymization_{name}", None)) for name in ("topics", "queues"))
    wants_unmasked = str(keys.pop("stream_pii", not is_masked)).lower() == "true"
    if not is_masked and (topics or queues or not wants_unmasked):
        raise ProjectError(
            "This broker asks for masked events, and there is no 'privacy' section to say what to mask.",
            endpoint.source,
        )
    if is_masked and wants_unmasked:
        raise ProjectError(
            "With a 'privacy' section only masked events are published. Remove 'stream_pii: true'.",
            endpoint.source,
        )
    if len(topics) > 1:
        raise ProjectError("'anonymization_topics' can name only one topic.", endpoint.source)
    return keys | ({"topic": topics[0]} if topics else {}) | ({"queues": queues} if queues else {})


def _custom(path: str, endpoint: Endpoint) -> Broker:
    try:
        broker_class = import_own(path)
    except OwnCodeError as error:
        advice = " Remove its imports from rasa: it needs no base class." if error.missing == "rasa" else ""
        raise ProjectError(f"The event broker {error}{advice}", endpoint.source) from error
    if not callable(getattr(broker_class, "publish", None)):
        raise ProjectError(f"The event broker '{path}' needs a method publish(event).", endpoint.source)
    return CustomBroker(broker_class, endpoint)
