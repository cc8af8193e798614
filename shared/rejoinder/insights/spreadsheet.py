"""Found conversations as CSV that is safe to open in a spreadsheet."""

import csv
import io
import unicodedata

from rejoinder.jsontext import Json
from rejoinder.masking.policy import Policy
from rejoinder.storage.encoding import legible

_COLUMNS = ("sender_id", "started", "last_message", "messages", "channel", "model")
_OF_THE_MATCH = ("text", "intent", "reply", "objection", "objected_with")


def as_csv(conversations: list[Json], policy: Policy | None = None) -> str:
    """With a byte-order mark, without which Excel does not read it as UTF-8."""
    writer = csv.writer(written := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow([*_COLUMNS, "tasks", "outcomes", *_OF_THE_MATCH])
    for found in conversations:
        found = found | {"sender_id": policy.public_id(found["sender_id"])} if policy else found
        tasks = ", ".join(f"{task['name']} {task['outcome']}" for task in found["tasks"])
        cells = [*(found[key] for key in _COLUMNS), tasks, ", ".join(found["outcomes"])]
        writer.writerow(
            _as_text(str(cell)) for cell in (*cells, *(found["match"][key] for key in _OF_THE_MATCH))
        )
    return f"\ufeff{written.getvalue()}"


def _as_text(cell: str) -> str:
    """An apostrophe goes wherever a formula could begin.

    That is also after a semicolon, a tab or a line's end, at which some locales' programs split a cell.
    """
    written, is_at_start = [], True
    for letter in legible(cell):
        if is_at_start and unicodedata.normalize("NFKC", letter) in ("=", "+", "-", "@"):
            written.append("'")
        written.append(letter)
        is_filler = letter.isspace() or letter == '"' or not letter.isprintable()
        is_at_start = letter in ";\t\r\n" or (is_at_start and is_filler)
    return "".join(written)
