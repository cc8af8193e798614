"""A backup as a file: JSON Lines in gzip, with a SHA-256 of the rest in its last line."""

import base64
import glob
import gzip
import hashlib
import json
import os
import tempfile
import time
import zlib
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, TypeVar

from rejoinder.errors import InputError, RejoinderError, TooLargeError
from rejoinder.jsontext import Json, check_depth, finite
from rejoinder.privacy.backup import records
from rejoinder.privacy.backup.records import (
    Chat,
    ChatMessage,
    Conversation,
    End,
    Erasure,
    File,
    Header,
    Record,
)
from rejoinder.private import private_file
from rejoinder.rooms.room import RESERVED_ID
from rejoinder.storage.encoding import encode
from rejoinder.storage.erasures import later_than

PAGE_EVENTS = 1000
CHUNK_BYTES = 3 * 2**18

_PAGE_BYTES = 4 * 2**20
# A chat message may take 64 MiB.
_MOST_LINE_BYTES = 65 * 2**20
# Each takes up to a hundred bytes once it is parsed.
_MOST_VALUES = 4_000_000
_MOST_DEPTH = 400
_MOST_ERASURE_BYTES = 200 * 2**20
# At this level nothing shrinks more than 230 times, so no backup of ours is taken for a bomb.
_LEVEL, _MOST_EXPANSION, _FREE_BYTES = 3, 300, 2**20
_SUFFIX, _ABANDONED_SECONDS = ".unfinished", 3600
_decoder = json.JSONDecoder(parse_constant=finite, parse_float=finite)
_START = f'{{"{Header.kind}":'.encode()

_Kind = TypeVar("_Kind", bound=Record)
_SECTIONS: dict[str, type[Erasure | Conversation | File | Chat]] = {
    kind.kind: kind for kind in (Erasure, Conversation, File, Chat)
}


class BadBackupError(InputError):
    """The file is not a whole backup that this release can read."""


def line_of(kind: str, value: Any) -> bytes:
    """Refuses what could not be read back."""
    line = encode({kind: value}).encode() + b"\n"
    _check_size(line)
    _check_depth(line, value)
    return line


def record_line(record: Record) -> bytes:
    return line_of(record.kind, _plain(record))


def _plain(value: Any) -> Any:
    # Not `model_dump`, which would copy every note, and cannot take half of a surrogate pair in a key.
    if isinstance(value, Record):
        return {name: _plain(item) for name, item in value}
    return [_plain(item) for item in value] if isinstance(value, list) else value


class BackupWriter:
    """Writes beside the file, which `finish` then replaces in one step."""

    def __init__(self, path: Path) -> None:
        self._path, self._digest = path, hashlib.sha256()

    def __enter__(self) -> "BackupWriter":
        with ExitStack() as stack:
            prefix = f".{self._path.name[:100]}."
            _remove_abandoned(self._path.parent, prefix)
            descriptor, name = tempfile.mkstemp(_SUFFIX, prefix, self._path.parent)
            self._temporary = Path(name)
            stack.callback(self._temporary.unlink, missing_ok=True)
            self._file = stack.enter_context(os.fdopen(descriptor, "wb"))
            self._gzip = stack.enter_context(gzip.GzipFile("", "wb", _LEVEL, self._file))
            self._open = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def write(self, lines: bytes) -> None:
        self._digest.update(lines)
        self._gzip.write(lines)

    def finish(self, path: Path) -> None:
        self.write(record_line(End(finished=time.time(), sha256=self._digest.hexdigest())))
        self._gzip.close()
        self._file.flush()
        os.fsync(self._file.fileno())
        self._file.close()
        self._temporary.replace(path)
        private_file(path)
        if os.name == "posix":
            folder = os.open(path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)


def _remove_abandoned(folder: Path, prefix: str) -> None:
    """What a backup that was killed has left holds people's data too."""
    for file in folder.glob(f"{glob.escape(prefix)}*{_SUFFIX}"):
        with suppress(OSError):
            if file.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                file.unlink()


@dataclass
class Summary:
    """What a whole, sound file holds."""

    header: Header
    finished: float = 0
    counts: Counter[str] = field(default_factory=Counter)
    # The store's record of erasures as the backup began, and as it ended.
    known_erasures: dict[str, Json] = field(default_factory=dict)
    erasures: dict[str, Json] = field(default_factory=dict)


class BackupReader:
    """Each pass reads the same open file, so a newer backup that takes its name meanwhile changes nothing."""

    def __init__(self, file: IO[bytes], name: Path) -> None:
        self._file, self._name = file, name

    def check(self) -> Summary:
        summary, erasure_bytes = Summary(self.header()), 0
        for record, body in self.sections():
            if isinstance(record, Erasure):
                if (erasure_bytes := erasure_bytes + self._line_bytes) > _MOST_ERASURE_BYTES:
                    raise self._bad("has too large a record of erasures")
                entry = {record.key: record.entry}
                summary.erasures |= later_than(summary.erasures, entry)
                summary.known_erasures |= {} if record.is_late else entry
            else:
                count(summary.counts, record)
            deque(body, 0)
        summary.finished = self._finished
        return summary

    def header(self) -> Header:
        """Starts a pass."""
        self._file.seek(0)
        self._gzip, self._digest = gzip.GzipFile(fileobj=self._file), hashlib.sha256()
        self._number = self._bytes = self._line_bytes = 0
        if self._file.read(2) != b"\x1f\x8b":
            raise self._bad("is not a backup of a store")
        self._file.seek(0)
        if self._read(len(_START)) != _START:
            raise self._bad("is not a backup of a store")
        self._gzip.rewind()
        fields = self._next()[1]
        version = fields.get("format") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > records.FORMAT:
            fault = f"is in format {version}, and this rejoinder reads up to format {records.FORMAT}"
            raise self._bad(fault, "Upgrade rejoinder.")
        return self._record(Header, fields)

    def sections(self) -> Iterator[tuple[Erasure | Conversation | File | Chat, Iterator[Any]]]:
        """Each with what follows it: pages of events, pieces of a file, or a chat's messages."""
        self.header()
        while True:
            digest = self._digest.hexdigest()
            kind, fields = self._next()
            if kind == End.kind:
                break
            if kind not in _SECTIONS:
                raise self._damaged()
            record = self._record(_SECTIONS[kind], fields)
            yield record, (body := self._body(record))
            deque(body, 0)
        end = self._record(End, fields)
        # Reading on makes gzip compare its own checksum.
        if self._read(1) or end.sha256 != digest:
            raise self._bad("is damaged: it does not match its checksum")
        self._finished = end.finished

    def _body(self, record: Record) -> Iterator[Any]:
        if isinstance(record, Conversation):
            yield from self._pages(record.length)
        elif isinstance(record, File):
            yield from self._pieces(record.length)
        elif isinstance(record, Chat):
            for _ in range(record.length):
                yield self._record(ChatMessage, self._expect(records.MESSAGE, dict))

    def _pages(self, length: int) -> Iterator[list[Json]]:
        page: list[Json] = []
        start = self._bytes
        for left in range(length - 1, -1, -1):
            page.append(self._expect(records.EVENT, dict))
            if not left or len(page) == PAGE_EVENTS or self._bytes - start > _PAGE_BYTES:
                yield page
                page, start = [], self._bytes

    def _pieces(self, length: int) -> Iterator[bytes]:
        start = self._bytes
        for _ in range(length):
            try:
                piece = base64.b64decode(text := self._expect(records.BYTES, str), validate=True)
            except BadBackupError:
                raise
            except ValueError:
                raise self._damaged() from None
            if self._bytes - start - len(text) > records.MOST_FILE_BYTES * 4 / 3:
                raise self._bad(f"has a room's file of over {records.MOST_FILE_BYTES:,} bytes")
            yield piece

    def _expect(self, kind: str, of_type: type) -> Any:
        found, value = self._next()
        if found != kind or not isinstance(value, of_type):
            raise self._damaged()
        return value

    def _next(self) -> tuple[str, Any]:
        line = self._read(_MOST_LINE_BYTES + 1)
        self._number += 1
        self._line_bytes = len(line)
        self._bytes += len(line)
        if self._bytes > _FREE_BYTES and self._bytes - _FREE_BYTES > _MOST_EXPANSION * self._file.tell():
            raise self._bad(f"unpacks to over {_MOST_EXPANSION} times its size, which no backup does")
        try:
            _check_size(line)
            if not line.endswith(b"\n"):
                raise self._cut_off()
            ((kind, value),) = _decoder.decode(line.decode()).items()
            _check_depth(line, value)
        except BadBackupError:
            raise
        except TooLargeError as error:
            raise self._bad(f"is past a limit in line {self._number:,}", str(error)) from None
        except (ValueError, AttributeError, RecursionError):
            raise self._damaged() from None
        self._digest.update(line)
        return kind, value

    def _read(self, most: int) -> bytes:
        try:
            return self._gzip.readline(most)
        except EOFError:
            raise self._cut_off() from None
        except (gzip.BadGzipFile, zlib.error):
            raise self._bad("is damaged: it does not match its checksum") from None

    def _record(self, kind: type[_Kind], fields: Any) -> _Kind:
        try:
            return kind.model_validate(fields)
        except (ValueError, OverflowError):
            # Pydantic's message would quote what people wrote.
            raise self._damaged() from None

    def _cut_off(self) -> BadBackupError:
        return self._bad("is cut off", "Copy it again, or use an earlier backup.")

    def _damaged(self) -> BadBackupError:
        return self._bad(f"is damaged: line {self._number:,} is not what a backup has there")

    def _bad(self, fault: str, advice: str = "") -> BadBackupError:
        return BadBackupError(f"{self._name} {fault}. {advice}".strip())


@contextmanager
def reading(path: Path) -> Iterator[BackupReader]:
    if path.exists() and not path.is_file():
        raise RejoinderError(f"{path} is not a plain file. A backup is read twice, so it cannot be piped in.")
    with path.open("rb") as file:
        yield BackupReader(file, path)


def kind_of(record: Conversation) -> str:
    if not RESERVED_ID.fullmatch(record.id):
        return "conversations"
    return "rooms" if "room" in record.notes else "trackers"


def count(counts: Counter[str], record: Conversation | File | Chat) -> None:
    if isinstance(record, Conversation):
        counts["events"] += record.length
        counts["reminders"] += len(record.reminders)
        counts[kind_of(record)] += 1
    else:
        counts["files" if isinstance(record, File) else "chats"] += 1


def _check_size(line: bytes) -> None:
    if len(line) > _MOST_LINE_BYTES:
        raise TooLargeError(f"One event or message may take at most {_MOST_LINE_BYTES // 2**20} MiB.")
    if len(line) > _MOST_VALUES and sum(map(line.count, (b",", b"[", b"{"))) > _MOST_VALUES:
        raise TooLargeError(f"One event or message may hold at most {_MOST_VALUES:,} values.")


def _check_depth(line: bytes, value: Any) -> None:
    # Counting is far quicker than walking.
    if len(line) > 2 * _MOST_DEPTH and line.count(b"[") + line.count(b"{") > _MOST_DEPTH:
        check_depth(value, _MOST_DEPTH)
