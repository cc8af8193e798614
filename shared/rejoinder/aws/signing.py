"""AWS's Signature Version 4, for a request with no query."""

import hashlib
import hmac
import os
import time
from urllib.parse import quote


def signed(
    method: str, path: str, headers: dict[str, str], body: bytes, service: str, region: str
) -> dict[str, str]:
    """The headers to send, signed with the keys that Lambda gives a function. Names must be lower case."""
    moment, digest = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()), hashlib.sha256(body).hexdigest()
    headers = headers | {"x-amz-date": moment}
    if token := os.environ.get("AWS_SESSION_TOKEN"):
        headers["x-amz-security-token"] = token
    if service == "s3":
        headers["x-amz-content-sha256"] = digest
    else:
        # Every other service signs a path that is escaped a second time.
        path = quote(path)
    names = sorted(headers)
    lines = [method, path, "", *(f"{name}:{headers[name]}" for name in names), "", ";".join(names), digest]
    scope = f"{moment[:8]}/{region}/{service}/aws4_request"
    key = f"AWS4{os.environ['AWS_SECRET_ACCESS_KEY']}".encode()
    for part in scope.split("/"):
        key = hmac.digest(key, part.encode(), "sha256")
    claim = ["AWS4-HMAC-SHA256", moment, scope, hashlib.sha256("\n".join(lines).encode()).hexdigest()]
    signature = hmac.digest(key, "\n".join(claim).encode(), "sha256").hex()
    headers["authorization"] = (
        f"AWS4-HMAC-SHA256 Credential={os.environ['AWS_ACCESS_KEY_ID']}/{scope}, "
        f"SignedHeaders={';'.join(names)}, Signature={signature}"
    )
    return headers
