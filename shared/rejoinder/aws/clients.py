"""AWS clients, made once and on first use. They are botocore's, unless `direct.py` can make the call."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from rejoinder.aws.direct import CONNECT_SECONDS, DirectClient, can_call_directly
from rejoinder.aws.signing import role_keys
from rejoinder.errors import UnavailableError

# Only in the built layer: see `build/service_models.py`.
OWN_SERVICE_MODELS = Path(__file__).with_name("service_models")
_TIMEOUTS = {"dynamodb": 3, "sqs": 5, "scheduler": 5}

_lock = threading.Lock()


def client(service: str, *, attempts: int = 3, timeout: float | None = None, url: str | None = None) -> Any:
    with _lock:
        return _client(service, attempts, timeout or _TIMEOUTS.get(service, 10), url)


@cache
def _client(service: str, attempts: int, timeout: float, url: str | None) -> Any:
    if url or not can_call_directly(service):
        return _botocore_client(service, attempts, timeout, url)

    def whole() -> Any:
        with _lock:
            return _botocore_client(service, attempts, timeout, url)

    return DirectClient(service, attempts, timeout, whole)


@cache
def _botocore_client(service: str, attempts: int, timeout: float, url: str | None) -> Any:
    from botocore.config import Config

    config = Config(
        connect_timeout=min(timeout, CONNECT_SECONDS),
        read_timeout=timeout,
        retries={"mode": "standard", "total_max_attempts": attempts},
        tcp_keepalive=True,
        # An archive has a checksum of its own, and working out a second one slows a cold start.
        response_checksum_validation="when_required",
    )
    if service == "s3" and not os.environ.get("AWS_ENDPOINT_URL"):
        # Presigned links otherwise have an old signature, and a host that redirects for new buckets.
        config = config.merge(Config(signature_version="s3v4", s3={"addressing_style": "virtual"}))
    return session().create_client(service, config=config, endpoint_url=url)


@cache
def session() -> Any:
    import botocore.session

    made = botocore.session.get_session()
    made.get_component("data_loader").search_paths.insert(0, str(OWN_SERVICE_MODELS))
    if role_keys.cache_info().currsize:
        made.set_credentials(*role_keys())
    return made


def forget_clients() -> None:
    """Drop every connection and credential, which the copies of a snapshot must not share."""
    with _lock:
        for made in (_client, _botocore_client, session, role_keys):
            made.cache_clear()


@contextmanager
def ignoring(*codes: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error.response.get("Error", {}).get("Code") not in codes:
            raise


@contextmanager
def calling_aws(what: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise UnavailableError(f"{what} cannot be reached: {error}") from error


def call_s3(bucket: str, operation: str, *, timeout: float | None = None, **arguments: Any) -> Any:
    """Reading a key that is missing gives None."""
    missing = ("404", "NoSuchKey") if operation in ("get_object", "head_object") else ()
    with calling_aws(f"The bucket {bucket}"), ignoring(*missing):
        return getattr(client("s3", timeout=timeout), operation)(Bucket=bucket, **arguments)
    return None


def read_object(bucket: str, key: str) -> bytes | None:
    with calling_aws(f"The bucket {bucket}"):
        return bytes(found["Body"].read()) if (found := call_s3(bucket, "get_object", Key=key)) else None


def link_to(bucket: str, key: str, seconds: int, **options: str) -> str:
    where = {"Bucket": bucket, "Key": key, **options}
    with calling_aws(f"The bucket {bucket}"):
        return str(client("s3").generate_presigned_url("get_object", where, seconds))


def listed(bucket: str, prefix: str, *, versions: bool = False) -> list[Any]:
    operation, field = ("list_object_versions", "Versions") if versions else ("list_objects_v2", "Contents")
    with calling_aws(f"The bucket {bucket}"):
        pages = client("s3").get_paginator(operation).paginate(Bucket=bucket, Prefix=prefix)
        return [item for page in pages for item in page.get(field, [])]


def delete_all_versions(bucket: str, prefix: str) -> None:
    """The bucket keeps old versions, so a plain deletion would leave the content readable."""
    for item in listed(bucket, prefix, versions=True):
        call_s3(bucket, "delete_object", Key=item["Key"], VersionId=item["VersionId"])
