"""Hands a person what is theirs: for each conversation a transcript, the stored data, and their files."""

import json
import re
import shutil
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from rejoinder.chat.store import decode
from rejoinder.errors import InputError, NotFoundError
from rejoinder.jsontext import Json
from rejoinder.masking.learning import table, tables
from rejoinder.privacy.export import export_conversation
from rejoinder.privacy.person.examining import passing_over
from rejoinder.privacy.person.files import upload_of
from rejoinder.privacy.person.matches import CHAT_PREFIX, Findings, Gap, Kind, Match, Whose, moment
from rejoinder.privacy.person.places import Places
from rejoinder.private import private_file
from rejoinder.rooms.room import existing, find_room, line_id, tracker_id
from rejoinder.rooms.transcript import APPROVAL, MESSAGE, PAGE, Transcript

FORMAT = 1

# Takes a path within the export, and the file's content.
Write = Callable[[str, bytes], None]

_SPEAKERS = {"user": "You", "bot": "Assistant", "assistant": "Assistant", "agent": "Operator"}
_LONGEST_NAME_BYTES = 150
_ABOUT = """\
Your data, as it was stored at {now} UTC

Each folder is one conversation:

{folders}

In each, transcript.txt has what was said, with times in UTC, and data.json has what is stored about it.
Files that were uploaded are in the folder named files. Words in square brackets, such as [PHONE], stand
where a value had been removed before this copy was made.

A room that you shared with other people has your own messages, and those that you were shown.
Conversations of other people that mention you are not included. Their number is {mentions}.
"""


def export(found: Findings, places: Places, write: Write) -> list[Gap]:
    """Returns what is missing from it. No match may be unclear."""
    gaps: list[Gap] = []
    folders = []
    for number, match in enumerate(sorted(found.that_are(Whose.THEIRS), key=lambda it: it.last_time or 0), 1):
        folder = f"{number:03}-{'room' if match.kind is Kind.PARTICIPANT else match.kind.replace(' ', '-')}"
        with passing_over(match.id, gaps, "exported"):
            read = _chat if match.kind is Kind.CHAT else _room if match.within else _conversation
            data, lines = read(match, places)
            stored = {"format": FORMAT, "kind": match.kind, "id": match.id} | data
            write(f"{folder}/transcript.txt", _text("".join(f"{line}\n" for line in lines)))
            write(f"{folder}/data.json", _text(json.dumps(stored, indent=2, ensure_ascii=False)))
            for name, key in data.get("files", {}).items():
                with passing_over(f"A file of {match.id}", gaps, "exported"):
                    write(f"{folder}/files/{name}", _file(places, match.within, key))
            folders.append(
                f"  {folder}" + (f", last active {moment(match.last_time)}" if match.last_time else "")
            )
    mentions = len(
        {(it.within, it.id if it.kind is not Kind.PARTICIPANT else "") for it in found.that_are(Whose.OTHERS)}
    )
    about = _ABOUT.format(now=moment(time.time()), folders="\n".join(folders), mentions=mentions)
    write(
        "README.txt",
        _text(about + ("Some of your data could not be read, and is missing.\n" if gaps else "")),
    )
    return gaps


@contextmanager
def zipped(file: Path | IO[bytes]) -> Iterator[Write]:
    with zipfile.ZipFile(file, "w") as archive:

        def write(name: str, content: bytes) -> None:
            entry = zipfile.ZipInfo(name, time.localtime()[:6])
            entry.external_attr = 0o100600 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)

        yield write


def check_is_new(path: Path) -> None:
    if path.is_symlink() or (path.exists() and (path.suffix.lower() == ".zip" or not _is_empty_folder(path))):
        raise InputError(
            f"{path} exists already. Name a new folder or zip file, so that no two people's data mix."
        )


@contextmanager
def written_to(path: Path) -> Iterator[Write]:
    """A zip file or a folder, which only its owner may read. Nothing is left of one that fails."""
    check_is_new(path)
    is_zip = path.suffix.lower() == ".zip"
    try:
        if is_zip:
            with zipped(private_file(path)) as write:
                yield write
        else:
            yield lambda name, content: _write_private(path / name, content)
    except BaseException:
        with suppress(OSError):
            path.unlink() if is_zip else shutil.rmtree(path)
        raise


def _write_private(path: Path, content: bytes) -> None:
    private_file(path).write_bytes(content)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())


def _conversation(match: Match, places: Places) -> tuple[Json, Iterable[str]]:
    stored = export_conversation(places.log, match.id)
    events = tables(stored["events"])
    lines = [
        _line(it.get("timestamp"), _SPEAKERS[it["event"]], it.get("text"), *_shown(table(it.get("data"))))
        for it in events
        if it.get("event") in _SPEAKERS
    ]
    kept: Json = {key: stored[key] for key in ("events", "notes", "unfinished_turn") if key in stored}
    return kept, [*lines, *_slot_lines(events)]


def _room(match: Match, places: Places) -> tuple[Json, Iterable[str]]:
    room = existing(find_room(places.log, match.within))
    transcript, is_whole = Transcript(places.log, room.id), match.kind is Kind.ROOM
    own = {
        one.id
        for one in room.participants
        if (one.is_visitor if is_whole else line_id(room.id, one.id) == match.id)
    }
    messages, lines = [], []
    files: dict[str, str] = {}
    for event, audience in _shown_in(transcript):
        message = event["message"]
        is_own = message.get("sender_id") in own
        if not (message.get("sender_id") and (is_own or is_whole or own.intersection(audience))):
            continue
        name = message.get("file_name")
        if (upload := upload_of(event)) and (is_own or is_whole):
            files[name := f"{len(files) + 1}-{_plain_name(str(name))}"] = upload["key"]
        who = "You" if is_own else room.participant(message["sender_id"]).name
        said = [name and f"(file: {name})", *(f"- {it}" for it in message["options"])]
        lines.append(_line(event["timestamp"], who, message["text"], *said))
        messages.append({"from": who} | message | ({"private": event["private"]} if is_own else {}))
    data: Json = {"name": room.name, "you": [room.participant(it).public() for it in sorted(own)]}
    if is_whole:
        # In a shared room, an assistant's tracker holds what it has noted of everyone.
        trackers = {one.name: places.log.read(tracker_id(room.id, one.name)) for one in room.bots}
        data["assistants"] = {name: events for name, events in trackers.items() if events}
        lines += _slot_lines(event for events in trackers.values() for event in tables(events))
    return data | {"messages": messages, "files": files}, lines


def _shown_in(transcript: Transcript) -> Iterator[tuple[Json, list[str]]]:
    """Each message that people came to see, and who those were."""
    end = transcript.end()
    for first in range(0, end, PAGE):
        for _, event in transcript.page(first, end):
            if event["event"] == APPROVAL or (event["event"] == MESSAGE and event["approval"]):
                yield transcript.subject(event), event["to"]


def _chat(match: Match, places: Places) -> tuple[Json, Iterable[str]]:
    lists, key = places.chats[match.within], match.id.removeprefix(CHAT_PREFIX)
    entries = sorted([*lists.read(key, False), *lists.read(key, True)], key=lambda it: it.position)
    lines = []
    for message in (decode(entry.text) for entry in entries):
        role = str(message.get("role"))
        # A system prompt or a tool's result was never said to anyone.
        if role in _SPEAKERS:
            blocks = tables(message.get("blocks")) + tables(message.get("content"))
            lines.append(
                _line(None, _SPEAKERS[role], message.get("content"), *(it.get("text") for it in blocks))
            )
    return {"messages": [json.loads(entry.text) for entry in entries]}, lines


def _file(places: Places, room_id: str, key: str) -> bytes:
    if places.files is None:
        raise NotFoundError("It is not known where the rooms' files are.")
    return places.files.read(room_id, key)


def _shown(data: Json) -> list[object]:
    buttons = [*tables(data.get("buttons")), *tables(data.get("quick_replies"))]
    return [data.get("image"), data.get("attachment"), *(f"- {it.get('title')}" for it in buttons)]


def _line(timestamp: object, who: str, *parts: object) -> str:
    said = "\n".join(part for part in parts if part and isinstance(part, str)) or "(no text)"
    # A control character could steer the terminal that shows the file.
    said = re.sub(r"[\x00-\x08\x0e-\x1b\x7f-\x9f]", "\ufffd", said)
    # Further lines are indented, so that none can pass for another speaker's.
    return f"{moment(timestamp)}  {who}: ".lstrip() + "\n    ".join(said.splitlines())


def _slot_lines(events: Iterable[Json]) -> list[str]:
    noted = dict.fromkeys(
        f"  {it.get('name')}: {json.dumps(it['value'], ensure_ascii=False)}"
        for it in events
        if it.get("event") == "slot" and it.get("value") is not None and it.get("name") != "requested_slot"
    )
    return ["", "What the assistant noted:", *noted] if noted else []


def _plain_name(name: str) -> str:
    """One that every system can store, and that names no other folder."""
    plain = re.sub(r"[^\w .-]", "_", name).rstrip(" .")
    return plain.encode()[-_LONGEST_NAME_BYTES:].decode(errors="ignore") or "file"


def _text(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
