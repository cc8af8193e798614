"""The one HTTP client, for action servers, messengers and whatever else a project names."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import urllib3

from rejoinder.connection_expiry import ConnectionExpiry
from rejoinder.errors import UnavailableError


class HttpClient:
    """It repeats no request, since the server may have acted. `name` stands for the server in errors."""

    def __init__(
        self, name: str, timeout: float, *, proxy: str = "", cafile: str | None = None, advice: str = ""
    ) -> None:
        self._name, self._advice = name, advice
        options: dict[str, Any] = {"maxsize": 16, "timeout": timeout, "retries": False, "ca_certs": cafile}
        if proxy:
            options["proxy_headers"] = urllib3.make_headers(
                proxy_basic_auth=urllib3.util.parse_url(proxy).auth
            )
        self._pool = urllib3.ProxyManager(proxy, **options) if proxy else urllib3.PoolManager(**options)
        self._expiry = ConnectionExpiry(self._pool.clear)

    def request(self, method: str, url: str, **options: Any) -> urllib3.BaseHTTPResponse:
        self._expiry.check()
        with self.reading():
            return self._pool.request(method, url, **options)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except urllib3.exceptions.HTTPError as error:
            # The library's own message holds the URL, and so perhaps a token.
            raise UnavailableError(
                f"{self._name} did not answer ({type(error).__name__}).{self._advice}"
            ) from None
