"""The index as Parquet files, a folder for each table and day, which Athena and DuckDB read as partitions."""

import json
import shutil
import sqlite3
from collections.abc import Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from rejoinder.errors import InputError, MissingExtraError
from rejoinder.insights.report import task_outcome
from rejoinder.insights.scope import Scope, iso
from rejoinder.masking.policy import Policy
from rejoinder.private import private_folder
from rejoinder.storage.encoding import legible
from rejoinder.storage.opening import DAY

FORMAT = 1
# Readers pass over a name that begins with an underscore.
MARK = "_rejoinder.json"

_ROWS_AT_A_TIME = 50_000
_SHARED = {
    "time": ("CAST(time * 1000 AS INTEGER)", "time"),
    "sender_id": ("public_id(senders.name)", "string"),
    "conversation": ("conversation", "int64"),
    "number": ("number", "int64"),
    "channel": ("channel", "string"),
    "model_id": ("model", "string"),
    "model": ("models.name", "string"),
}
_MESSAGES = _SHARED | {
    name: (name, kind)
    for kind, names in (
        ("string", ("person", "text", "reply", "intent", "task", "objection")),
        ("float64", ("confidence",)),
        ("bool", ("said", "fallback", "unanswered", "unsure", "handover")),
        ("list", ("failures",)),
        ("int64", ("llm_calls", "prompt_tokens", "completion_tokens")),
    )
    for name in names
}
_MESSAGES["person"] = ("public_person(senders.name, person)", "string")
_TASKS = _SHARED | {
    "name": ("tasks.name", "string"),
    "kind": ("kind", "string"),
    "questions": ("questions", "list"),
    "last_question": ("question", "string"),
}
_PERSONAL = ("sender_id", "person", "text", "reply")


def check_installed() -> None:
    try:
        import pyarrow.parquet  # noqa: F401
    except ImportError as error:
        raise MissingExtraError("Writing Parquet", "parquet") from error


def export(
    connection: sqlite3.Connection, scope: Scope, folder: Path, policy: Policy | None, *, with_text: bool
) -> dict[str, int]:
    """Replaces an earlier export whole, so that it loses whoever was erased since. Returns the rows."""
    where, values = scope.condition(connection)
    if folder.exists() and not (folder / MARK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"'{folder}' holds something other than an export. Name a new or an empty folder.")
    (private_folder(folder) / MARK).write_text(json.dumps({"format": FORMAT}))
    (folder / ".gitignore").write_text("*\n")
    counts = {}

    def public_id(stored: str) -> str:
        return legible(policy.public_id(json.loads(stored)) if policy else json.loads(stored))

    def public_person(stored: str, person: str) -> str:
        """It is a plain digest of the id, from which a phone number could be found."""
        return public_id(stored)[-16:] if policy and policy.kind_of_id(json.loads(stored)) else person

    connection.create_function("public_id", 1, public_id)
    connection.create_function("public_person", 2, public_person)
    for table, columns in (
        ("messages", _MESSAGES),
        ("tasks", _TASKS | {"outcome": (task_outcome(), "string")}),
    ):
        columns = {name: it for name, it in columns.items() if with_text or name not in _PERSONAL}
        rows = connection.execute(
            f"SELECT {', '.join(sql for sql, _ in columns.values())} FROM {table} "
            "JOIN senders ON senders.id = sender LEFT JOIN models ON models.id = model "
            f"WHERE {where} ORDER BY time",
            values,
        )
        partial = folder / f"_{table}.partial"
        shutil.rmtree(partial, ignore_errors=True)
        counts[table] = _write(
            rows, {name: kind for name, (_, kind) in columns.items()}, private_folder(partial)
        )
        if (folder / table).exists():
            shutil.rmtree(folder / table)
        partial.rename(folder / table)
    return counts


def _write(rows: Iterator[sqlite3.Row], kinds: dict[str, str], folder: Path) -> int:
    import pyarrow as arrow
    from pyarrow.parquet import ParquetWriter

    special = {
        "time": arrow.timestamp("ms", "UTC"),
        "list": arrow.list_(arrow.string()),
    }
    schema = arrow.schema([(name, special.get(kind, kind)) for name, kind in kinds.items()])
    count = 0
    for day, of_the_day in groupby(rows, lambda row: row[0] // 1000 // DAY):
        file = private_folder(folder / f"day={str(iso(day * DAY))[:10]}") / "part-0.parquet"
        with ParquetWriter(file, schema) as writer:
            while batch := list(islice(of_the_day, _ROWS_AT_A_TIME)):
                columns = map(_converted, kinds.values(), zip(*batch, strict=True))
                writer.write_table(arrow.table(list(columns), schema=schema))
                count += len(batch)
        file.chmod(0o600)
    return count


def _converted(kind: str, values: tuple[Any, ...]) -> list[Any]:
    match kind:
        case "bool":
            return list(map(bool, values))
        case "list":
            return [json.loads(value) if value else [] for value in values]
    return list(values)
