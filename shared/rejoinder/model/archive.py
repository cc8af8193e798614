"""The model archive: a `.tar.gz` of JSON and arrays, with a versioned manifest first."""

import gzip
import io
import json
import shutil
import tarfile
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import BinaryIO

from rejoinder.errors import ModelError

# 2 added flows and documents. An archive with neither says 1. Each part also has a format of its own.
FORMAT = 2
SUFFIX = ".tar.gz"
MANIFEST = "rejoinder.json"
DOMAIN = "domain.json"
RESPONSES = "responses.json"
NLU = "nlu"
DIALOGUE = "dialogue"
FLOWS = "flows"
LOCAL = "local"
KNOWLEDGE = "knowledge"
SEARCH_SETTINGS = f"{KNOWLEDGE}/search.json"

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_MEMBERS = 10_000


@dataclass(frozen=True)
class Manifest:
    model_id: str
    assistant_id: str | None
    language: str
    trained_at: str
    trained_by: str
    # By part, a digest of everything that it was trained from. Only the parts present are listed.
    fingerprints: dict[str, str]
    format: int = 1


def pack(folder: Path, manifest: Manifest, target: Path) -> None:
    (folder / MANIFEST).write_text(json.dumps(asdict(manifest), indent=1))
    files = sorted(
        (path for path in folder.rglob("*") if path.is_file()), key=lambda p: (p.name != MANIFEST, p)
    )
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{manifest.model_id}.partial")
    # Quantised weights hardly shrink, and inflating them would slow every cold start.
    with tarfile.open(partial, "w:gz", compresslevel=0, dereference=True) as archive:
        for path in files:
            archive.add(path, path.relative_to(folder).as_posix(), filter=_anonymous)
    partial.replace(target)


def unpack(source: Path, folder: Path) -> Manifest:
    try:
        with source.open("rb") as file:
            return unpack_stream(file, source.name, folder)
    except OSError as error:
        raise _unreadable(source.name, error) from error


def unpack_stream(
    stream: BinaryIO, name: str, folder: Path, on_manifest: Callable[[Manifest], object] = lambda _: None
) -> Manifest:
    """Reads forwards only, so the stream may be a download. `on_manifest` hears early what is coming."""
    try:
        with gzip.GzipFile(fileobj=stream) as inflated, tarfile.open(fileobj=inflated, mode="r:") as archive:
            members = iter(archive)
            manifest, size = _read_manifest(archive, next(members, None), name), 0
            on_manifest(manifest)
            for count, member in enumerate(members, 1):
                size += member.size
                if size > MAX_UNPACKED_BYTES or count >= MAX_MEMBERS:
                    raise ModelError(f"{name} unpacks to more than 2 GiB or {MAX_MEMBERS:,} files.")
                if not (
                    member.isfile() and (folder / member.name).resolve().is_relative_to(folder.resolve())
                ):
                    raise ModelError(f"{name} holds a link, or a path that leads out of its folder.")
                _copy_out(archive, member, folder / member.name)
            # Reaching the end is what checks the checksum.
            inflated.read(tarfile.RECORDSIZE * 2)
    except (tarfile.TarError, OSError, EOFError, ValueError, zlib.error) as error:
        raise _unreadable(name, error) from error
    return manifest


def read_manifest(source: Path) -> Manifest:
    """Without reading the rest of the archive."""
    try:
        with tarfile.open(source, "r:gz") as archive:
            return _read_manifest(archive, archive.next(), source.name)
    except (tarfile.TarError, OSError, EOFError, ValueError, zlib.error) as error:
        raise _unreadable(source.name, error) from error


def newest_archive(path: Path) -> Path:
    """The archive itself, or the newest one in a folder."""
    if path.is_file():
        return path
    archives = [archive for archive in path.glob(f"*{SUFFIX}") if archive.is_file()]
    if not archives:
        raise ModelError(f"There is no model at '{path}'. Train one with: rejoinder train")
    return max(archives, key=lambda archive: archive.stat().st_mtime_ns)


def _unreadable(name: str, error: Exception) -> ModelError:
    return ModelError(f"{name} cannot be read as a model archive: {error}")


def _read_manifest(archive: tarfile.TarFile, first: tarfile.TarInfo | None, name: str) -> Manifest:
    stream = archive.extractfile(first) if first and first.name == MANIFEST and first.size < 2**20 else None
    if stream is None:
        raise ModelError(
            f"{name} was not made by rejoinder. Rasa's own archives hold TensorFlow weights, which "
            "cannot be used. Train the same project again with: rejoinder train"
        )
    try:
        stored = json.load(stream)
        if stored["format"] > FORMAT:
            raise ModelError(f"{name} was made by a newer rejoinder. Upgrade, or train it again.")
        return Manifest(**{field.name: stored[field.name] for field in fields(Manifest)})
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"The manifest of {name} is damaged. Train it again.") from error


def _copy_out(archive: tarfile.TarFile, member: tarfile.TarInfo, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with target.open("wb") as file:
        shutil.copyfileobj(archive.extractfile(member) or io.BytesIO(), file, 2**20)


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    return member
