"""AWS's Signature Version 4, for a request with no query."""

import hashlib
import hmac
import os
import time
from functools import cache
from urllib.parse import quote


@cache
def role_keys() -> tuple[str, str, str | None]:
    """Those that Lambda gave the function. They are kept, since a user's variables may replace them."""
    keys = os.environ
    return keys["AWS_ACCESS_KEY_ID"], keys["AWS_SECRET_ACCESS_KEY"], keys.get("AWS_SESSION_TOKEN")


def signed(
    method: str, path: str, headers: dict[str, str], body: bytes, service: str, region: str
) -> dict[str, str]:
    """The headers to send, signed for the function's role. Names must be lower case."""
    moment, digest = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), hashlib.sha256(body).hexdigest()
    headers = headers | {"x-amz-date": moment}
    key_id, secret, token = role_keys()
    if token:
        headers["x-amz-security-token"] = token
    if service == "s3":
        headers["x-amz-content-sha256"] = digest
    else:
        # Every other service signs a path that is escaped a second time.
        path = quote(path)
    names = sorted(headers)
    lines = [method, path, "", *(f"{name}:{headers[name]}" for name in names), "", ";".join(names), digest]
    scope = f"{moment[:8]}/{region}/{service}/aws4_request"
    key = f"AWS4{secret}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    claim = ["AWS4-HMAC-SHA256", moment, scope, hashlib.sha256("\n".join(lines).encode()).hexdigest()]
    signature = hmac.digest(key, "\n".join(claim).encode(), "sha256").hex()
    headers["authorization"] = (
        f"AWS4-HMAC-SHA256 Credential={key_id}/{scope}, "
        f"SignedHeaders={';'.join(names)}, Signature={signature}"
    )
    return headers
