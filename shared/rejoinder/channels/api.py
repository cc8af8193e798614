"""Calls to a vendor's HTTP API, and the access tokens that a channel obtains for them."""

import threading
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import quote, urlencode

import urllib3

from rejoinder import jsontext
from rejoinder.channels.credentials import Credentials
from rejoinder.channels.webhook import json_object, text_at
from rejoinder.connections import HttpClient
from rejoinder.errors import InputError, RejoinderError, UnavailableError
from rejoinder.jsontext import Json

# A throttled call waits this long in all. A longer wait is left to the job queue.
PATIENCE_SECONDS = 5.0
MAX_WAIT_SECONDS = 3600.0
# Teams asks for a retry after a 412.
_PASSING_STATUSES = (408, 412, 429)

# The headers that authorise a call, and for how many seconds.
Grant = tuple[dict[str, str], float]


class RefusedError(RejoinderError):
    """The vendor will not take this call, however often it is made."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class VendorApi:
    """A client for one vendor's API. Honours throttling, and keeps URLs and credentials out of its errors."""

    def __init__(
        self,
        credentials: Credentials,
        url: str,
        headers: Mapping[str, str] | None = None,
        *,
        throttled: Callable[[Json], float | None] = lambda body: None,
        timeout: float = 10,
    ) -> None:
        """`throttled` finds the seconds to wait in an error's body, for vendors that put them there."""
        self._credentials = credentials
        self._url = url
        self._headers = dict(headers or {})
        self._throttled = throttled
        self._http = HttpClient(f"The {credentials.channel} API", timeout, proxy=credentials.url("proxy"))

    def call(
        self,
        method: str,
        path: str = "",
        *,
        json: Any = None,
        form: Json | None = None,
        headers: Mapping[str, str] | None = None,
        patience: float = PATIENCE_SECONDS,
    ) -> Json:
        """The answer's JSON object. Raises `UnavailableError` if trying later may work."""
        sent, body = self._headers | dict(headers or {}), None
        if form is not None:
            sent["Content-Type"] = "application/x-www-form-urlencoded"
            body = urlencode(form, doseq=True, errors="replace")
        elif json is not None:
            sent["Content-Type"] = "application/json; charset=utf-8"
            body = jsontext.dumps(json)
        while True:
            try:
                response = self._http.request(
                    method, self._url + path, body=body, headers=sent, redirect=False
                )
            except ValueError:
                # Its message quotes the URL or header, which may hold a token.
                name = self._credentials.channel
                raise RefusedError(
                    f"A URL or token of {name} has characters that cannot be sent.", 0
                ) from None
            answer = _object(response.data)
            if response.status < 300:
                return answer
            wait = stated_wait(response) or self._throttled(answer)
            if wait is None and response.status == 429:
                wait = 1.0
            if wait is None or wait > patience:
                raise self._failure(response.status, answer, wait)
            patience -= wait
            time.sleep(wait)

    def _failure(self, status: int, answer: Json, wait: float | None) -> RejoinderError:
        reason = _reason(answer)
        for secret in self._credentials.private_values():
            reason = reason.replace(secret, "***")
        message = f"The {self._credentials.channel} API answered {status}. {reason[:300]}".rstrip()
        return failure(message, status, wait)


def failure(message: str, status: int, wait: float | None) -> RejoinderError:
    if wait is None and status < 500 and status not in _PASSING_STATUSES:
        return RefusedError(message, status)
    error = UnavailableError(message)
    error.retry_after = wait and min(wait, MAX_WAIT_SECONDS)
    return error


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


def segment(value: str) -> str:
    """An id as one part of a path."""
    return quote(value, safe="", errors="replace")


def _object(body: bytes) -> Json:
    try:
        return json_object(body)
    except InputError:
        return {}


def _reason(answer: Json) -> str:
    error = answer.get("error")
    if isinstance(error, dict):
        return str(error.get("message", ""))
    return str(answer.get("description") or answer.get("message") or error or "")


def stated_wait(response: urllib3.BaseHTTPResponse) -> float | None:
    # Mattermost and Rocket.Chat put the second header on every response.
    stated = response.headers.get("Retry-After") or (
        response.headers.get("X-RateLimit-Reset") if response.status == 429 else None
    )
    if not stated:
        return None
    try:
        seconds = float(stated) if stated[0].isdigit() else parsedate_to_datetime(stated).timestamp()
    except ValueError:
        return None
    # A span of seconds, a moment in seconds, or a moment in milliseconds.
    if seconds > 1e9:
        seconds = (seconds / 1000 if seconds > 1e12 else seconds) - time.time()
    return max(seconds, 0.5)


class SignedInApi:
    """A `VendorApi` that needs an access token.

    Signs in on first use, shortly before the grant ends, and if the vendor has revoked it.
    """

    def __init__(self, api: VendorApi, sign_in: Callable[[], Grant]) -> None:
        self._api = api
        self._sign_in = sign_in
        self._headers: dict[str, str] = {}
        self._until = 0.0
        self._lock = threading.Lock()

    def call(self, method: str, path: str, json: Any = None) -> Json:
        headers = self._authorisation()
        try:
            return self._api.call(method, path, json=json, headers=headers)
        except RefusedError as error:
            if error.status != 401:
                raise
        return self._api.call(method, path, json=json, headers=self._authorisation(refused=headers))

    def _authorisation(self, refused: dict[str, str] | None = None) -> dict[str, str]:
        with self._lock:
            if self._headers is refused or time.time() >= self._until:
                self._headers, seconds = self._sign_in()
                self._until = time.time() + seconds - 60
            return self._headers


def oauth_grant(answer: Json) -> Grant:
    return bearer(text_at(answer, "access_token")), float(answer.get("expires_in", 0))
