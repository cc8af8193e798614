"""Google Chat, which Rasa calls Hangouts."""

import time
from collections.abc import Iterator
from hashlib import sha256
from urllib.parse import quote, urlencode

import jwt

from rejoinder.channels.api import Grant, SignedInApi, VendorApi, oauth_grant
from rejoinder.channels.channel import Channel, Recipient
from rejoinder.channels.credentials import Credentials
from rejoinder.channels.signing_keys import SigningKeys, claimed_issuer
from rejoinder.channels.texts import batches, fit_payload, link_of
from rejoinder.channels.webhook import Message, Webhook, json_object, object_at, text_at
from rejoinder.errors import ForbiddenError, InputError
from rejoinder.jsontext import Json

CHAT = "chat@system.gserviceaccount.com"
_GOOGLE = ("https://accounts.google.com", "accounts.google.com")
# An app built as a Workspace add-on gets the same events in another shape.
_ADD_ON_EVENTS = {
    "messagePayload": "MESSAGE",
    "appCommandPayload": "APP_COMMAND",
    "buttonClickedPayload": "CARD_CLICKED",
    "addedToSpacePayload": "ADDED_TO_SPACE",
    "removedFromSpacePayload": "REMOVED_FROM_SPACE",
}


class GoogleChat(Channel):
    name = "hangouts"
    credential_keys = ("project_id", "service_account", "api_url", "keys_url")
    numbered_buttons = False

    def __init__(self, credentials: Credentials) -> None:
        super().__init__(credentials)
        self._project = credentials.secret(
            "project_id", "the number (not the name) of the Google Cloud project"
        )
        self._account = _service_account(credentials)
        self._webhook_url = credentials.url("webhook_url")
        keys = credentials.url("keys_url", "https://www.googleapis.com")
        self._chat_keys = SigningKeys(credentials, f"{keys}/service_accounts/v1/jwk/{CHAT}")
        self._google_keys = SigningKeys(credentials, f"{keys}/oauth2/v3/certs")
        self._login = VendorApi(credentials, self._account["token_uri"])
        api = VendorApi(credentials, credentials.url("api_url", "https://chat.googleapis.com/v1"))
        self._session = SignedInApi(api, self._sign_in)

    def verify(self, request: Webhook) -> None:
        if claimed_issuer(request) == CHAT:
            self._chat_keys.verify(request, [CHAT], self._project)
            return
        if not self._webhook_url:
            raise ForbiddenError("Set 'webhook_url' to accept tokens whose audience is the endpoint's URL.")
        claims, _ = self._google_keys.verify(request, _GOOGLE, self._webhook_url)
        # Google gives any account a token for any audience, so the account is what counts.
        senders = (CHAT, f"service-{self._project}@gcp-sa-gsuiteaddons.iam.gserviceaccount.com")
        if claims.get("email") not in senders or claims.get("email_verified") is not True:
            raise ForbiddenError("The bearer token is not Google Chat's.")

    def read(self, request: Webhook) -> Iterator[Message]:
        event = _event(request.json())
        kind, name = text_at(event, "type"), text_at(event, "message.name")
        in_room = text_at(event, "space.type") == "ROOM" or text_at(event, "space.spaceType") == "SPACE"
        if not (text := _said(event, kind, in_room).strip()):
            return
        space, when = text_at(event, "space.name"), text_at(event, "eventTime")
        user = object_at(event, "user") or object_at(event, "message.sender")
        yield Message(
            # Rasa uses the display name, which lets namesakes read each other's conversation.
            text_at(user, "name").removeprefix("users/"),
            text,
            name
            if kind in ("MESSAGE", "APP_COMMAND") and name
            else when and f"{kind}:{name or space}:{when}",
            {"space": space, "thread": text_at(event, "message.thread.name") if in_room else ""},
            {
                "room": text_at(event, "space.displayName") if in_room else None,
                "display_name": text_at(user, "displayName"),
            },
        )

    def acknowledge(self, request: Webhook) -> Json:
        return {}

    def send(self, part: Json, to: Recipient, key: str) -> None:
        space = to.address.get("space") or self._direct_space(to.conversation_id)
        # Google creates one message for one request id, however often it is sent.
        query = {"requestId": sha256(key.encode()).hexdigest()[:32]}
        if thread := to.address.get("thread"):
            part = {"thread": {"name": thread}} | part
            query["messageReplyOption"] = "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD"
        self._session.call("POST", f"/{quote(space, errors='replace')}/messages?{urlencode(query)}", part)

    def _direct_space(self, user: str) -> str:
        query = urlencode({"name": f"users/{user}"})
        return text_at(self._session.call("GET", f"/spaces:findDirectMessage?{query}"), "name")

    def _sign_in(self) -> Grant:
        claims = {
            "iss": self._account["client_email"],
            "scope": "https://www.googleapis.com/auth/chat.bot",
            "aud": self._account["token_uri"],
            "iat": (now := int(time.time())),
            "exp": now + 3600,
        }
        try:
            assertion = jwt.encode(claims, self._account["private_key"], "RS256")
        except (jwt.PyJWTError, ValueError, TypeError):
            raise self.credentials.error("the 'private_key' in 'service_account' cannot be read.") from None
        form = {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion}
        return oauth_grant(self._login.call("POST", form=form))

    def _paragraphs(self, text: str) -> Iterator[Json]:
        # A space takes one write a second, so paragraphs stay together.
        return self._pieces(text.strip())

    def _buttons(self, text: str, buttons: list[Json], reply: Json) -> Iterator[Json]:
        caption = yield from self._caption(text, 2000)
        for index, group in enumerate(batches(buttons, 12)):
            heading = {"text": caption} if text and not index else {}
            yield heading | _card({"buttonList": {"buttons": [self._button(button) for button in group]}})

    def _button(self, button: Json) -> Json:
        if link := link_of(button):
            return {"text": button["title"], "onClick": {"openLink": {"url": link}}}
        parameters = [{"key": "payload", "value": fit_payload(button["payload"], 250)}]
        # An add-on's function is the URL to call. Any other app takes it as a name.
        action = {"function": self._webhook_url or "choose", "parameters": parameters}
        return {"text": button["title"], "onClick": {"action": action}}

    def _image(self, url: str) -> Iterator[Json]:
        yield _card({"image": {"imageUrl": url}})


def _service_account(credentials: Credentials) -> Json:
    meaning = "a service account's JSON key, with which replies are sent after the webhook has answered"
    account = credentials.values.get("service_account")
    try:
        if not isinstance(account, dict):
            account = json_object(credentials.require("service_account", meaning))
    except InputError:
        account = {}
    if not all(isinstance(account.get(key), str) for key in ("client_email", "private_key")):
        raise credentials.error(
            "'service_account' must be the key file's JSON, with client_email and private_key."
        )
    return {"token_uri": "https://oauth2.googleapis.com/token"} | account


def _event(body: Json) -> Json:
    chat = object_at(body, "chat")
    for field, kind in _ADD_ON_EVENTS.items():
        if field in chat:
            return chat | object_at(chat, field) | {"type": kind, "common": body.get("commonEventObject")}
    return body


def _said(event: Json, kind: str, in_room: bool) -> str:
    match kind:
        case "APP_COMMAND" if not text_at(event, "message.text").startswith("/"):
            # A command that is picked from a menu has no text, only the number that it was given.
            return f"/app_command_{text_at(event, 'appCommandMetadata.appCommandId')}"
        case "MESSAGE" | "APP_COMMAND":
            # The argument text leaves out the mention of the app, but also a slash command's name.
            text = text_at(event, "message.text")
            text = text if text.startswith("/") else text_at(event, "message.argumentText") or text
            # Repeated by the bot, `<users/all>` would alert everyone. A word joiner makes it plain text.
            return text.replace("<users/", "<\u2060users/")
        case "CARD_CLICKED":
            # Cards written for Rasa hold their payload as the method's name.
            return text_at(event, "common.parameters.payload") or text_at(event, "action.actionMethodName")
        case "ADDED_TO_SPACE":
            return "/room_added" if in_room else "/user_added"
        case "REMOVED_FROM_SPACE":
            return "/bot_removed"
    return ""


def _card(widget: Json) -> Json:
    return {"cardsV2": [{"cardId": "reply", "card": {"sections": [{"widgets": [widget]}]}}]}
