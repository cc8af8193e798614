"""Closing a client's idle connections before something else drops them."""

import time
from collections.abc import Callable

MAX_AGE_SECONDS = 20


class ConnectionExpiry:
    """Lambda and NAT gateways drop idle connections silently, and a call on one may or may not arrive."""

    def __init__(self, close_idle: Callable[[], object]) -> None:
        self._close_idle = close_idle
        self._closed_at = 0.0

    def check(self) -> None:
        """Call it before each request."""
        # A monotonic clock may stand still while Lambda has the function frozen.
        if not 0 <= time.time() - self._closed_at < MAX_AGE_SECONDS:
            self._close_idle()
            self._closed_at = time.time()
