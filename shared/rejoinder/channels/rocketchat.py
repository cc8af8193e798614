"""Rocket.Chat's outgoing webhooks and Livechat."""

from collections.abc import Iterator

from rejoinder.channels.api import Grant, SignedInApi, VendorApi
from rejoinder.channels.channel import Channel, Recipient
from rejoinder.channels.credentials import Credentials
from rejoinder.channels.texts import fit_payload, link_of, without_alerts
from rejoinder.channels.webhook import Message, Webhook, objects_at, require_equal, text_at
from rejoinder.jsontext import Json

# Rocket.Chat runs a message that starts with a slash as a command of its own. This invisible mark stops that.
_NO_COMMAND = "\u200b"


class RocketChat(Channel):
    name = "rocketchat"
    credential_keys = ("server_url", "user", "password", "user_id", "auth_token", "webhook_token")
    text_limit = 5000
    numbered_buttons = False
    redelivers = False

    def __init__(self, credentials: Credentials) -> None:
        super().__init__(credentials)
        credentials.require("server_url", "the server's address, such as https://chat.example.com")
        self._user = credentials.require("user", "the bot's username")
        self._secret = credentials.secret(
            "webhook_token", "the token of the outgoing webhook, or Livechat's secret token"
        )
        if credentials.text("auth_token"):
            credentials.require("user_id", "the id that Rocket.Chat shows with the personal access token")
        else:
            credentials.require("password", "the bot's password, or else 'user_id' and 'auth_token'")
        self._api = VendorApi(credentials, f"{credentials.url('server_url')}/api/v1")
        self._session = SignedInApi(self._api, self._sign_in)

    def verify(self, request: Webhook) -> None:
        given = request.header("X-RocketChat-Livechat-Token") or text_at(request.json(), "token")
        require_equal(given, self._secret, "webhook token")

    def read(self, request: Webhook) -> Iterator[Message]:
        body = request.json()
        if "visitor" in body:
            yield from self._from_visitor(body)
        elif text_at(body, "user_name") != self._user and not body.get("bot"):
            thread = {"tmid": tmid} if (tmid := text_at(body, "tmid")) else {}
            yield Message(
                text_at(body, "channel_id"),
                without_alerts(text_at(body, "text").removeprefix(_NO_COMMAND)),
                text_at(body, "message_id"),
                thread,
            )

    def send(self, part: Json, to: Recipient, key: str) -> None:
        place = {} if part.keys() & {"channel", "roomId"} else {"roomId": to.conversation_id, **to.address}
        self._session.call("POST", "/chat.postMessage", place | part)

    def _from_visitor(self, body: Json) -> Iterator[Message]:
        # Livechat's other events, such as the end of a chat, repeat its whole transcript.
        if text_at(body, "type") not in ("Message", ""):
            return
        for message in objects_at(body, "messages"):
            if text_at(message, "username") != self._user and not message.get("agentId"):
                yield Message(
                    text_at(body, "_id"),
                    without_alerts(text_at(message, "msg").removeprefix(_NO_COMMAND)),
                    text_at(message, "_id"),
                )

    def _sign_in(self) -> Grant:
        user_id, token = self.credentials.text("user_id"), self.credentials.text("auth_token")
        if not token:
            login = {"user": self._user, "password": self.credentials.text("password")}
            answer = self._api.call("POST", "/login", json=login)
            user_id, token = text_at(answer, "data.userId"), text_at(answer, "data.authToken")
        return {"X-User-Id": user_id, "X-Auth-Token": token}, float("inf")

    def _buttons(self, text: str, buttons: list[Json], reply: Json) -> Iterator[Json]:
        caption = yield from self._caption(text, self.text_limit)
        yield {"text": caption, "attachments": [{"actions": [self._action(button) for button in buttons]}]}

    def _action(self, button: Json) -> Json:
        said = {"msg": _NO_COMMAND + fit_payload(button["payload"], 1000), "msg_in_chat_window": True}
        return {"type": "button", "text": button["title"]} | (
            {"url": link} if (link := link_of(button)) else said
        )

    def _custom(self, custom: Json) -> Iterator[Json]:
        # Rasa's payloads say `room_id`, and `channel` wins over it.
        room = {"roomId": custom["room_id"]} if custom.get("room_id") and not custom.get("channel") else {}
        yield {key: value for key, value in custom.items() if key != "room_id"} | room

    def _image(self, url: str) -> Iterator[Json]:
        yield {"attachments": [{"image_url": url, "collapsed": False}]}

    def _attachment(self, attachment: Json) -> Json | None:
        return {"attachments": [attachment]}

    def _elements(self, elements: list[Json]) -> Iterator[Json]:
        # Rasa sends elements as attachments, which have no subtitle and no buttons.
        native = not any(element.keys() & {"subtitle", "buttons"} for element in elements)
        yield from [{"attachments": elements}] if native else super()._elements(elements)
