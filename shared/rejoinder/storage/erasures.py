"""The lasting record of what was erased, which keeps a restore or a copy from bringing it back.

An entry is a time under a digest. It holds no id and no text, and never expires.
"""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING, Any

from rejoinder.errors import RejoinderError
from rejoinder.jsontext import Json, digest
from rejoinder.storage.encoding import new_token

if TYPE_CHECKING:
    from rejoinder.storage.log import Log

FORMAT = 1
CONVERSATION, CHAT, REDACTION, PRUNING = "conversation", "chat", "redaction", "pruning"
BLANK = "[ERASED]"

# `path` leads to a value in an event or the notes, by a list's index or a digest of an object's key.
# `to` is what stands there now, unless that is text, and is left out if nothing does.
Change = Json
# A conversation's events and notes.
Contents = tuple[Sequence[Json], Json]

_SHELF = "erasures"


def entry_key(kind: str, name: str) -> str:
    return f"{kind}-{digest(name)}"


def event_key(event: Json) -> str:
    """Not its position, which moves when early sessions are deleted."""
    return digest(*map(event.get, ("event", "timestamp", "name")))[:12]


class ErasureRecord:
    def __init__(self, log: "Log") -> None:
        self._shelves = log.shelves

    def erasing(self, conversation_id: str) -> AbstractContextManager[None]:
        return self._around(entry_key(CONVERSATION, conversation_id))

    def erasing_chat(self, key: str) -> AbstractContextManager[None]:
        return self._around(entry_key(CHAT, key))

    def redacting(
        self, conversation_id: str, *, before: Contents, after: Contents
    ) -> AbstractContextManager[None]:
        """For a history that stays, with an erased person taken out of it. Only the places are recorded."""
        events: dict[str, list[Change]] = {}
        for old, new in zip(before[0], after[0], strict=False):
            if changes := list(_differences(old, new)):
                events.setdefault(event_key(old), []).extend(changes)
        notes = list(_differences(before[1], after[1]))
        return self._around(
            f"{entry_key(REDACTION, conversation_id)}-{new_token()}", events=events, notes=notes
        )

    def note_pruning(self, older_than: float, cutoff: float) -> None:
        """One entry for each age, so that the record does not grow with the conversations that are pruned."""
        self._write(entry_key(PRUNING, str(round(older_than))), before=cutoff)

    def get(self, key: str) -> Json | None:
        return (entry := self._shelves.get(_SHELF, key)) and _checked(entry)

    def entries(self) -> dict[str, Json]:
        return {key: _checked(entry) for key, entry in self._shelves.items(_SHELF).items()}

    def adopt(self, entries: Mapping[str, Json]) -> None:
        """Add what another store has recorded."""
        for key, entry in later_than(self.entries(), entries).items():
            self._shelves.put(_SHELF, key, entry)

    @contextmanager
    def _around(self, key: str, **details: Any) -> Iterator[None]:
        # Before, in case the work is cut short. After, as a backup that began meanwhile may hold the data.
        self._write(key, **details)
        yield
        self._write(key, **details)

    def _write(self, key: str, **details: Any) -> None:
        # Always later than the entry that it replaces, whichever machine's clock gave that.
        at = max(time.time(), (self.get(key) or {"at": 0})["at"] + 0.001)
        self._shelves.put(_SHELF, key, {"format": FORMAT, "at": at, **details})


def later_than(known: Mapping[str, Json], entries: Mapping[str, Json]) -> dict[str, Json]:
    return {
        key: entry for key, entry in entries.items() if key not in known or entry["at"] > known[key]["at"]
    }


def blanked(value: Any, changes: Sequence[Change]) -> Any:
    """A copy with those changes. A path that it lacks is passed over."""
    for change in changes:
        value = _changed(value, change["path"], change)
    return value


def _changed(value: Any, path: list[int | str], change: Change) -> Any:
    if not path:
        return change.get("to")
    step, rest = path[0], path[1:]
    if isinstance(value, dict):
        if not rest and "to" not in change:
            return {key: item for key, item in value.items() if _step(key) != step}
        return {
            key: _changed(item, rest, change) if _step(key) == step else item for key, item in value.items()
        }
    if isinstance(value, list):
        return [_changed(item, rest, change) if index == step else item for index, item in enumerate(value)]
    return json.dumps(_changed(inner, path, change)) if (inner := _json_in(value)) else value


def _differences(old: Any, new: Any, path: Sequence[int | str] = ()) -> Iterator[Change]:
    if old == new:
        return
    inner = _json_in(old), _json_in(new)
    if all(inner) and type(inner[0]) is type(inner[1]) and len(inner[0]) == len(inner[1]):
        old, new = inner
    if isinstance(old, dict) and isinstance(new, dict):
        for key, item in old.items():
            inside = [*path, _step(key)]
            yield from _differences(item, new[key], inside) if key in new else [{"path": inside}]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, item in enumerate(old):
            yield from _differences(item, new[index], [*path, index])
    else:
        yield {"path": list(path), "to": _without_text(new)}


def _without_text(value: Any) -> Any:
    """A single letter is a code, such as the type of a room's message."""
    if isinstance(value, str):
        return value if len(value) < 2 else BLANK
    return type(value)() if isinstance(value, dict | list) else value


def _json_in(value: Any) -> Any:
    """A `stack` event holds its patch as text, which must stay readable."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return None


def _step(key: str) -> str:
    return digest(key)[:6]


def _checked(entry: Json) -> Json:
    if entry["format"] > FORMAT:
        raise RejoinderError("A newer rejoinder wrote this store's record of erasures. Upgrade to use it.")
    return entry
