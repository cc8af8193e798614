"""A channel's settings. A value may name a secret: `ssm:/path` or `secretsmanager:name[#key]`."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from rejoinder import jsontext
from rejoinder.errors import InputError, ProjectError, Source, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.project.nodes import suggestion
from rejoinder.urls import web_host

# These have routes of their own, and no `Channel` class to list their keys.
WEB_CHANNELS = {
    "rest": (),
    "callback": ("url", "token", "token_name", "params", "headers", "basic_auth", "cafile"),
    "socketio": (
        "user_message_evt",
        "bot_message_evt",
        "namespace",
        "session_persistence",
        "socketio_path",
        "jwt_key",
        "jwt_method",
        "metadata_key",
    ),
    "widget": ("allowed_origins",),
}
# Rasa's scaffold has `rasa`, for its enterprise product.
IGNORED = ("rasa", "cmdline")

_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

_MENDABLE = ("NotFound", "AccessDenied", "ValidationException", "region", "credentials")


def is_messenger(key: str) -> bool:
    return key not in (*WEB_CHANNELS, *IGNORED)


class ChannelEntry(dict[str, Any]):
    """A channel's settings as read from a file, with the place of the channel and of each key."""

    source: Source
    sources: dict[str, Source]


class Credentials:
    """Its errors name keys and never values."""

    def __init__(self, channel: str, values: Json) -> None:
        self.channel = channel
        self.values = values
        self._entry = values if isinstance(values, ChannelEntry) else None
        self._asked: set[str] = set()

    def allow_only(self, known: Collection[str]) -> None:
        for key in self.values:
            if key not in known:
                others = f" It takes: {', '.join(sorted(known))}." if known else " It takes none."
                # `jwt_secret` means `jwt_key`, though it is spelt more like `jwt_method`.
                name = as_name(key).lower()
                synonym = name.replace("secret", "key")
                advice = suggestion(synonym if synonym in known else name, known, 0.6) or others
                raise self.error(f"there is no setting '{as_name(key)}'.{advice}", key)

    def refuse_misspellings(self) -> None:
        """For a class that lists no keys: one that it never asked for, beside a like one that it missed."""
        missed = self._asked - self.values.keys()
        for key in self.values:
            if key not in self._asked and (near := suggestion(key.lower(), missed, 0.85)):
                raise self.error(f"there is no setting '{as_name(key)}'.{near}", key)

    def text(self, key: str, default: str = "") -> str:
        self._asked.add(key)
        value = self.values.get(key)
        if isinstance(value, dict | list):
            raise self.error(f"'{key}' must be text.", key)
        # A secret that was pasted or read from a file often ends in a newline.
        return ("" if value is None else str(value).strip()) or default

    def require(self, key: str, meaning: str) -> str:
        if not (value := self.text(key)):
            raise self.error(f"add '{key}': {meaning}.")
        return value

    def secret(self, key: str, meaning: str) -> str:
        """What authenticates the vendor's requests. Required unless `authenticate` is false."""
        if not self.authenticate:
            return self.text(key)
        return self.require(key, f"{meaning}. To accept requests from anyone, set 'authenticate: false'")

    @property
    def authenticate(self) -> bool:
        return self.flag("authenticate", default=True)

    def flag(self, key: str, *, default: bool = False) -> bool:
        if (value := _TRUTH.get(self.text(key, str(default)).lower())) is None:
            raise self.error(f"'{key}' must be true or false.", key)
        return value

    def url(self, key: str, default: str = "") -> str:
        value = self.text(key, default)
        if value and not web_host(value):
            raise self.error(f"'{key}' must be a URL that starts with https:// or http://.", key)
        return value.rstrip("/")

    def error(self, problem: str, key: str = "") -> ProjectError:
        message = f"under '{self.channel}': {problem}"
        if self._entry is None:
            return ProjectError(f"In credentials.yml, {message}")
        return ProjectError(message, self._entry.sources.get(key, self._entry.source))

    def private_values(self) -> list[str]:
        """Whatever could be a secret, to be blanked in text that comes back from a vendor."""
        return [value for value in _texts(self.values) if len(value) >= 8 and not web_host(value)]


def as_name(key: str) -> str:
    """Without the value that a missing space joins to a key, as in `token:abc` or `token=abc`."""
    return re.sub(r"([:= ]).+", r"\1…", key, flags=re.DOTALL)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for item in value.values():
            yield from _texts(item)
    elif isinstance(value, str):
        yield value.strip()


def resolve_secrets(value: Any) -> Any:
    """A copy of a JSON value in which each reference is replaced by what it names."""
    if isinstance(value, dict):
        return {key: resolve_secrets(item) for key, item in value.items()}
    if isinstance(value, list):
        return [resolve_secrets(item) for item in value]
    return _resolve(value) if is_reference(value) else value


def is_reference(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(("ssm:", "secretsmanager:"))


def _resolve(reference: str) -> Any:
    store, _, rest = reference.partition(":")
    name, _, key = rest.strip().partition("#")
    secret = _fetch(store, name)
    if not key:
        return secret
    try:
        return jsontext.loads(secret)[key]
    except (InputError, KeyError, TypeError):
        raise ProjectError(f"The secret {store}:{name} is not a JSON object with the key '{key}'.") from None


def _fetch(store: str, name: str) -> str:
    import botocore.session
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        client: Any = botocore.session.get_session().create_client(store)
        if store == "ssm":
            return str(client.get_parameter(Name=name, WithDecryption=True)["Parameter"]["Value"])
        secret = client.get_secret_value(SecretId=name)
    except (ClientError, BotoCoreError) as error:
        fault = ProjectError if any(word in str(error) for word in _MENDABLE) else UnavailableError
        raise fault(f"The secret {store}:{name} could not be read: {error}") from None
    return str(secret["SecretString"] if "SecretString" in secret else secret["SecretBinary"].decode())
