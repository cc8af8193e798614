"""Opens the store that `endpoints.yml` describes, with the entry's keys as arguments."""

import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from rejoinder.errors import InputError, MissingExtraError, ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.endpoints import Endpoint
from rejoinder.project.nodes import suggestion
from rejoinder.project.own_code import OwnCodeError, import_own
from rejoinder.storage.log import LEASE_SECONDS, Log, LogOptions
from rejoinder.storage.sql.log import SqlLog
from rejoinder.storage.sql.sqlite import SqliteDatabase

T = TypeVar("T")

DEFAULT_DATABASE = Path(".rejoinder/conversations.db")
DAY = 24 * 3600

# Each takes `options` and the entry's keys, with `url` as `host`.
_OPENERS = {
    "memory": "rejoinder.storage.sql.sqlite:MemoryLog",
    "in_memory": "rejoinder.storage.sql.sqlite:MemoryLog",
    "sql": "rejoinder.storage.sql.connecting:open_sql",
    "redis": "rejoinder.storage.redis.log:open_redis",
    "mongod": "rejoinder.storage.mongo.log:open_mongo",
    "dynamo": "rejoinder.storage.dynamo.log:open_dynamo",
}
_EXTRAS = {"redis": "redis", "pymongo": "mongodb", "bson": "mongodb"}
_OWN_KEYS = ("lease_seconds", "retention_days", "fail_safe")
_CHOICES = "Use sql, redis, mongod, dynamo, memory, or the path of a class of your own."


def open_log(
    endpoint: Endpoint | None,
    *,
    publishing: bool = False,
    folder: Path = Path(),
    domain: Any = None,
    backlog: int = 100,
) -> Log:
    """`publishing` says that a relay will publish events. Only a user's own store class sees `domain`."""
    endpoint = endpoint or Endpoint()
    options = replace(log_options(endpoint), publishing=publishing, backlog=backlog)
    if not endpoint.type:
        if endpoint.url or store_keys(endpoint):
            raise ProjectError(f"'tracker_store' needs a 'type'. {_CHOICES}", endpoint.source)
        log: Log = SqlLog(SqliteDatabase(folder / DEFAULT_DATABASE), options)
    elif opener := _OPENERS.get(endpoint.type.lower()):
        log = call_with_keys(_imported(opener, endpoint), endpoint, store_keys(endpoint), options)
    else:
        log = users_store(endpoint, domain).as_log(options)
    if is_fail_safe(endpoint):
        from rejoinder.storage.fail_safe import FailSafeLog

        return FailSafeLog(log)
    return log


def log_options(endpoint: Endpoint) -> LogOptions:
    return _own_settings(endpoint)[0]


def is_fail_safe(endpoint: Endpoint) -> bool:
    return _own_settings(endpoint)[1]


def store_keys(endpoint: Endpoint) -> Json:
    """The entry as the arguments of one of Rasa's store classes."""
    keys = {key: value for key, value in endpoint.options.items() if key not in _OWN_KEYS}
    return keys | {"host": endpoint.url} if endpoint.url else keys


def call_with_keys(function: Callable[..., T], endpoint: Endpoint, keys: Json, *arguments: Any) -> T:
    return call_with(function, keys, "tracker_store", endpoint.source, *arguments)


def users_store(endpoint: Endpoint, domain: Any, event_broker: Any = None) -> Any:
    name = endpoint.type or ""
    if "." not in name:
        raise ProjectError(f"'{name}' is not a type of tracker store. {_CHOICES}", endpoint.source)
    try:
        store_class = import_own(name)
    except OwnCodeError as error:
        raise ProjectError(f"The tracker store {error}", endpoint.source) from error
    if not hasattr(store_class, "as_log"):
        raise ProjectError(
            f"The tracker store '{name}' must derive from rejoinder.compat.stores.TrackerStore.",
            endpoint.source,
        )
    keys = {"host": None, **store_keys(endpoint), "domain": domain, "event_broker": event_broker}
    try:
        inspect.signature(store_class).bind(**keys)
    except TypeError as error:
        raise ProjectError(f"The tracker store '{name}' cannot be built: {error}", endpoint.source) from None
    return store_class(**keys)


def _own_settings(endpoint: Endpoint) -> tuple[LogOptions, bool]:
    own = {key: value for key, value in endpoint.options.items() if key in _OWN_KEYS}
    return call_with_keys(_checked_settings, endpoint, own)


def _checked_settings(
    lease_seconds: float = LEASE_SECONDS, retention_days: float | None = None, fail_safe: bool = False
) -> tuple[LogOptions, bool]:
    for key, number in (("lease_seconds", lease_seconds), ("retention_days", retention_days)):
        if number is not None and not 0 < number <= 10**6:
            raise InputError(f"'{key}' must be greater than 0, and at most a million.")
    retention = retention_days * DAY if retention_days else None
    return LogOptions(lease_seconds=lease_seconds, retention_seconds=retention), fail_safe


def _imported(opener: str, endpoint: Endpoint) -> Callable[..., Log]:
    try:
        function: Callable[..., Log] = pkgutil.resolve_name(opener)
    except ModuleNotFoundError as error:
        if error.name not in _EXTRAS:
            raise
        raise MissingExtraError(f"A tracker store of type '{endpoint.type}'", _EXTRAS[error.name]) from error
    return function


def call_with(opener: Callable[..., T], keys: Json, entry: str, source: Source, *first: Any) -> T:
    """The opener's parameters after `first` are the schema. A value from a variable arrives as text."""
    parameters = dict(list(inspect.signature(opener).parameters.items())[len(first) :])
    for key in sorted(keys.keys() - parameters.keys()):
        name = "url" if key == "host" else key
        takes = ["url" if it == "host" else it for it in parameters]
        advice = suggestion(name.lower(), takes) or f" It takes: {', '.join(takes) or 'no more settings'}."
        raise ProjectError(f"This '{entry}' has no setting '{name}'.{advice}", source)
    arguments = {}
    try:
        for key, parameter in parameters.items():
            if keys.get(key) not in (None, ""):
                arguments[key] = _converted(key, keys[key], parameter.annotation)
            elif parameter.default is parameter.empty:
                raise InputError(f"'{key}' is missing.")
        return opener(*first, **arguments)
    except InputError as error:
        raise ProjectError(f"In '{entry}': {error}", source) from error


def _converted(key: str, value: Any, kind: Any) -> Any:
    if type(value) is kind:
        return value
    # Late, since it would add a fifth of a second to the start of a server that has no such key.
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    try:
        return TypeAdapter(kind, config=ConfigDict(coerce_numbers_to_str=True)).validate_python(value)
    except ValidationError as error:
        raise InputError(f"'{key}' is wrong. {error.errors()[0]['msg']}.") from None
