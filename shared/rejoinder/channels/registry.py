"""The channels that `credentials.yml` names."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rejoinder.channels.channel import Channel, Recipient
from rejoinder.channels.credentials import (
    IGNORED,
    WEB_CHANNELS,
    ChannelEntry,
    Credentials,
    as_name,
    is_messenger,
    resolve_secrets,
)
from rejoinder.channels.texts import STAND_IN, find_payload
from rejoinder.channels.webhook import Message
from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.project.nodes import suggestion
from rejoinder.project.own_code import OwnCodeError, import_own
from rejoinder.runtime.inbox import LostButtonError
from rejoinder.runtime.ports import ConversationLog, Inbound, Outlet, Route

logger = logging.getLogger(__name__)

MESSENGERS = {
    "botframework": "botframework.BotFramework",
    "facebook": "facebook.Facebook",
    "hangouts": "google_chat.GoogleChat",
    "mattermost": "mattermost.Mattermost",
    "rocketchat": "rocketchat.RocketChat",
    "slack": "slack.Slack",
    "telegram": "telegram.Telegram",
    "twilio": "twilio.Twilio",
    "webexteams": "webex.Webex",
    "whatsapp": "whatsapp.WhatsApp",
}
BUILT_IN = sorted([*MESSENGERS, *WEB_CHANNELS])
_MESSENGER_KEYS = ("authenticate", "proxy", "webhook_url")
_PORTING = (
    "Subclass rejoinder.Channel instead: check the request in verify(), turn the body of blueprint()'s route"
    " into read(), and move the OutputChannel's calls into send(). See docs/reference/channels/custom.md."
)


class Channels:
    def __init__(self) -> None:
        self.messengers: dict[str, Channel] = {}
        self._settings: dict[str, Json] = {}
        self._outlets: dict[str, Outlet] = {}

    def __contains__(self, name: object) -> bool:
        return name in self._settings

    @property
    def names(self) -> list[str]:
        return list(self._settings)

    def settings(self, name: str) -> Json:
        """The channel's entry, with its secrets resolved."""
        return self._settings.get(name, {})

    def add(self, name: str, outlet: Outlet) -> None:
        self._outlets[name] = outlet

    def get(self, channel: str, /) -> Outlet | None:
        return self._outlets.get(channel)

    def complete(self, inbound: Inbound, log: ConversationLog) -> Inbound | None:
        """What was too slow to do before the acknowledgement. None means that there is no turn to run."""
        if (channel := self.messengers.get(inbound.route.channel)) is None:
            return inbound
        conversation_id, address = inbound.conversation_id, inbound.route.address
        message = channel.complete(
            Message(conversation_id, inbound.text, inbound.input_id or "", address, inbound.metadata)
        )
        if message is None:
            return None
        route = Route(channel.name, message.address)
        inbound = replace(inbound, text=message.text, route=route, metadata=message.metadata)
        if not STAND_IN.fullmatch(message.text):
            return inbound
        if (payload := find_payload(message.text, conversation_id, log)) is None:
            logger.warning("A %s button was pressed that its conversation no longer holds.", channel.name)
            raise LostButtonError(inbound)
        return replace(inbound, text=payload)

    def configure(self, key: str, entry: Json | None) -> None:
        """Adds one entry of `credentials.yml`, or nothing if it is refused."""
        if key in IGNORED:
            return
        check_keys(key, entry)
        credentials = Credentials(key, {} if entry is None else entry)
        credentials.values = resolve_secrets(entry or {})
        if (name := channel_name(key)) in self:
            raise ProjectError(f"credentials.yml has two channels named '{name}'. Remove or rename one.")
        if is_messenger(key):
            channel = _channel_class(key)(credentials)
            if not credentials.authenticate:
                logger.warning("'%s' has 'authenticate: false': anyone can write to it as any user.", key)
            if channel.credential_keys is None:
                credentials.refuse_misspellings()
            self.messengers[name] = channel
            self.add(name, _MessengerOutlet(channel))
        elif key == "callback":
            from rejoinder.channels.callback import Callback

            self.add(name, Callback(credentials))
        elif key == "socketio":
            credentials.values["session_persistence"] = credentials.flag("session_persistence")
            _refuse_blank(credentials, "jwt_key")
        elif key == "widget":
            _refuse_blank(credentials, "allowed_origins")
        self._settings[name] = credentials.values


def load_channels(credentials: Mapping[str, Json | None]) -> Channels:
    channels = Channels()
    for key, entry in credentials.items():
        channels.configure(str(key), entry)
    return channels


def check_keys(key: str, entry: Json | None) -> None:
    """Refuses a channel or a setting that does not exist. It needs no value, and so no secret."""
    if is_messenger(key) and key not in MESSENGERS and "." not in as_name(key):
        raise _no_such_channel(key, entry)
    if not isinstance(entry or {}, dict):
        raise Credentials(key, {}).error("write each setting on its own indented line, as 'key: value'.")
    if key in WEB_CHANNELS:
        Credentials(key, entry or {}).allow_only(WEB_CHANNELS[key])
    elif is_messenger(key) and (known := _channel_class(key).credential_keys) is not None:
        Credentials(key, entry or {}).allow_only({*known, *_MESSENGER_KEYS})


def channel_name(key: str) -> str:
    """The key itself, unless that is the path of a project's own class."""
    return _channel_class(key).name if "." in key else key


@dataclass(frozen=True, slots=True)
class _MessengerOutlet:
    channel: Channel

    def render(self, conversation_id: str, route: Route, reply: Json) -> Sequence[Json]:
        return list(self.channel.render(reply))

    def send(self, conversation_id: str, route: Route, part: Json, key: str) -> None:
        self.channel.send(part, Recipient(conversation_id, route.address), key)


def _refuse_blank(credentials: Credentials, key: str) -> None:
    """A guard that is blank, as an empty variable leaves it, would let everyone in."""
    if credentials.values.get(key) in ("", []):
        raise credentials.error(f"'{key}' is empty. Give it a value, or remove it to let anyone in.", key)


def _no_such_channel(key: str, entry: Json | None) -> ProjectError:
    name, source = as_name(key), entry.source if isinstance(entry, ChannelEntry) else None
    return ProjectError(
        f"There is no channel '{name}'{'' if source else ', which credentials.yml or --connector names'}."
        f"{suggestion(name.lower(), BUILT_IN, 0.6)} The channels are {', '.join(BUILT_IN)},"
        " and your own class as module.Class.",
        source,
    )


def _channel_class(key: str) -> type[Channel]:
    kind = _import(f"rejoinder.channels.{MESSENGERS[key]}" if key in MESSENGERS else key)
    if hasattr(kind, "blueprint"):
        raise _written_for_rasa(key)
    if not (isinstance(kind, type) and issubclass(kind, Channel)):
        raise ProjectError(f"The channel '{key}' in credentials.yml must be a subclass of rejoinder.Channel.")
    if missing := sorted(kind.__abstractmethods__):
        raise ProjectError(f"The channel '{key}' must define {', '.join(missing)}.")
    name = getattr(kind, "name", None)
    if not isinstance(name, str) or not re.fullmatch(r"[\w-]+", name) or name in WEB_CHANNELS:
        raise ProjectError(
            f"The channel '{key}' needs a name of its own for its URL, such as: name = \"shop\""
        )
    return kind


def _import(path: str) -> Any:
    try:
        return import_own(path)
    except OwnCodeError as error:
        if error.missing in ("rasa", "sanic"):
            raise _written_for_rasa(path) from error
        raise ProjectError(f"In credentials.yml, the channel {error}") from error


def _written_for_rasa(key: str) -> ProjectError:
    return ProjectError(
        f"The channel '{key}' in credentials.yml is written for Rasa's InputChannel. {_PORTING}"
    )
