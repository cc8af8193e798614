"""Microsoft's Bot Framework, which fronts Teams and Web Chat."""

from collections.abc import Iterator
from typing import Any

from rejoinder.channels.api import Grant, RefusedError, SignedInApi, VendorApi, oauth_grant, segment
from rejoinder.channels.channel import Channel, Recipient
from rejoinder.channels.credentials import Credentials
from rejoinder.channels.signing_keys import SigningKeys
from rejoinder.channels.texts import as_text, batches, fit_payload, link_of
from rejoinder.channels.webhook import Message, Webhook, objects_at, require_equal, text_at
from rejoinder.errors import ForbiddenError, InputError
from rejoinder.jsontext import Json
from rejoinder.urls import web_host

ISSUER = "https://api.botframework.com"


class BotFramework(Channel):
    name = "botframework"
    credential_keys = ("app_id", "app_password", "tenant_id", "keys_url", "login_url")
    # Within the 28 KB that Teams has always taken, even if every character is escaped.
    text_limit = 4000
    numbered_buttons = False
    acknowledgement = "success"

    def __init__(self, credentials: Credentials) -> None:
        super().__init__(credentials)
        self._app_id = credentials.secret("app_id", "the bot's Microsoft App ID")
        self._password = credentials.secret("app_password", "a client secret of that app")
        self._tenant = credentials.text("tenant_id", "botframework.com")
        keys_url = credentials.url("keys_url", "https://login.botframework.com/v1/.well-known/keys")
        self._keys = SigningKeys(credentials, keys_url)
        self._login = VendorApi(
            credentials, credentials.url("login_url", "https://login.microsoftonline.com")
        )
        self._session = SignedInApi(VendorApi(credentials, ""), self._sign_in)

    def verify(self, request: Webhook) -> None:
        claims, key = self._keys.verify(request, [ISSUER], self._app_id)
        activity = request.json()
        # Replies carry the bot's own token to this URL.
        signed_url = text_at(claims, "serviceurl") or text_at(claims, "serviceUrl")
        require_equal(text_at(activity, "serviceUrl"), signed_url, "serviceUrl")
        if key.get("endorsements") and text_at(activity, "channelId") not in key["endorsements"]:
            raise ForbiddenError("The key that signed this request is not endorsed for its channelId.")

    def read(self, request: Webhook) -> Iterator[Message]:
        activity = request.json()
        if text_at(activity, "type") != "message":
            return
        paths = {"service_url": "serviceUrl", "conversation": "conversation.id", "bot": "recipient.id"}
        address = {name: text_at(activity, path) for name, path in paths.items()}
        if not web_host(address["service_url"]) or not address["conversation"]:
            raise InputError("An activity needs a serviceUrl and a conversation id.")
        text = text_at(activity, "text")
        for entity in objects_at(activity, "entities"):
            if text_at(entity, "type") == "mention" and text_at(entity, "mentioned.id") == address["bot"]:
                text = text.replace(text_at(entity, "text"), "", 1)
        yield Message(
            text_at(activity, "from.id"),
            text or as_text(activity.get("value")),
            text_at(activity, "id") and f"{address['conversation']}:{text_at(activity, 'id')}",
            address,
            {key: activity[key] for key in ("attachments", "value") if activity.get(key)} or None,
            # A Web Chat client picks its own id, and must not pass for someone in Teams.
            network=text_at(activity, "channelId"),
        )

    def send(self, part: Json, to: Recipient, key: str) -> None:
        if not to.address:
            raise RefusedError("The Bot Framework can reach only people who have written to the bot.", 0)
        activity = {
            "type": "message",
            "from": {"id": to.address["bot"]},
            "recipient": {"id": to.conversation_id},
            "conversation": {"id": to.address["conversation"]},
            "channelData": {"notification": {"alert": True}},
        }
        conversation = (
            f"{to.address['service_url'].rstrip('/')}/v3/conversations/{segment(to.address['conversation'])}"
        )
        self._session.call("POST", f"{conversation}/activities", activity | part)

    def _sign_in(self) -> Grant:
        if not self.credentials.authenticate:
            # Anyone may have named the service URL, so it gets no token.
            return {}, float("inf")
        form = {
            "grant_type": "client_credentials",
            "client_id": self._app_id,
            "client_secret": self._password,
            "scope": f"{ISSUER}/.default",
        }
        return oauth_grant(self._login.call("POST", f"/{segment(self._tenant)}/oauth2/v2.0/token", form=form))

    def _buttons(self, text: str, buttons: list[Json], reply: Json) -> Iterator[Json]:
        caption = yield from self._caption(text, 2000)
        for index, group in enumerate(batches(buttons, 6)):
            heading = {"text": caption} if text and not index else {}
            yield heading | _hero_card(buttons=[_action(button) for button in group])

    def _image(self, url: str) -> Iterator[Json]:
        yield _hero_card(images=[{"url": url}])

    def _attachment(self, attachment: Json) -> Json | None:
        return {"attachments": [attachment]} if "contentType" in attachment else None

    def _elements(self, elements: list[Json]) -> Iterator[Json]:
        # Rasa sends each element as an activity. One written for other channels has a title instead.
        for element in elements:
            yield from super()._elements([element]) if "title" in element else [element]


def _hero_card(**content: Any) -> Json:
    return {"attachments": [{"contentType": "application/vnd.microsoft.card.hero", "content": content}]}


def _action(button: Json) -> Json:
    title = button["title"]
    if "type" in button and ("value" in button or "text" in button):
        return {key: value for key, value in button.items() if key != "payload"}
    if link := link_of(button):
        return {"type": "openUrl", "title": title, "value": link}
    return {
        "type": "messageBack",
        "title": title,
        "displayText": title,
        "text": fit_payload(button["payload"], 500),
    }
