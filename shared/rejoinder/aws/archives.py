"""Model archives in the stack's bucket. A name, once stored, always means the same bytes."""

import hashlib
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from rejoinder.aws.clients import call_s3, calling_aws, listed
from rejoinder.errors import ModelError
from rejoinder.model.archive import SUFFIX, Manifest, unpack_stream

PREFIX = "models/"


@dataclass(frozen=True, slots=True)
class StoredArchive:
    name: str
    size: int
    stored_at: datetime


class Archives:
    def __init__(self, bucket: str) -> None:
        self.bucket = bucket

    def push(self, path: Path) -> str:
        """The name it is stored under: its own, with a digest added if that is another archive's."""
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        stem = re.sub(r"[^\w.-]", "-", path.name.removesuffix(SUFFIX), flags=re.ASCII)[:100]
        name = stem + SUFFIX
        if (stored := self._digest(name)) not in (None, digest):
            name = f"{stem}-{digest[:12]}{SUFFIX}"
            stored = self._digest(name)
        if stored is None:
            with path.open("rb") as file:
                upload: dict[str, Any] = {"Key": PREFIX + name, "Body": file, "Metadata": {"sha256": digest}}
                call_s3(self.bucket, "put_object", timeout=60, **upload)
        return name

    def stored(self) -> list[StoredArchive]:
        """Oldest first."""
        found = [
            StoredArchive(item["Key"].removeprefix(PREFIX), item["Size"], item["LastModified"])
            for item in listed(self.bucket, PREFIX)
            if item["Key"].endswith(SUFFIX)
        ]
        return sorted(found, key=lambda archive: archive.stored_at)

    def unpack(
        self, name: str, folder: Path, on_manifest: Callable[[Manifest], object] = lambda _: None
    ) -> Manifest:
        with self._reading(PREFIX + name) as body:
            return unpack_stream(body, name, folder, on_manifest)

    def download(self, key: str, target: Path) -> Path:
        """`key` is the whole key, with any prefix."""
        try:
            with self._reading(key) as body, target.open("wb") as file:
                shutil.copyfileobj(body, file, 2**20)
        except OSError as error:
            raise ModelError(f"'{key}' cannot be kept on disk: {error.strerror}.") from error
        return target

    @contextmanager
    def _reading(self, key: str) -> Iterator[BinaryIO]:
        if (stored := call_s3(self.bucket, "get_object", Key=key)) is None:
            raise ModelError(f"The bucket '{self.bucket}' has no key '{key}'.")
        with calling_aws(f"The bucket {self.bucket}"), closing(stored["Body"]) as body:
            yield body

    def _digest(self, name: str) -> str | None:
        head = call_s3(self.bucket, "head_object", Key=PREFIX + name)
        return str(head.get("Metadata", {}).get("sha256", "")) if head else None
