"""Finding the store that some data came from, to learn whom it has erased since."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from rejoinder.cli.store_flags import open_table, store_entry
from rejoinder.errors import NotFoundError, RejoinderError
from rejoinder.privacy.backup.records import Origin
from rejoinder.privacy.backup.stores import identify, store_id
from rejoinder.project.endpoints import Endpoint
from rejoinder.storage.encoding import new_token
from rejoinder.storage.log import Log
from rejoinder.storage.opening import call_with_keys, open_log, store_keys
from rejoinder.storage.sql.log import SqlLog
from rejoinder.storage.sql.sqlite import SqliteDatabase

if TYPE_CHECKING:
    from rejoinder.storage.dynamo.table import Table


def origin_of(log: Log, entry: Endpoint | None, *, is_named_table: bool) -> Origin:
    """A table that was restored to a point in time stands for the original, where erasures are recorded."""
    if path := sqlite_file_of(log):
        return Origin(id=identify(log), name=f"the SQLite file {path}", sqlite=str(path))
    if is_named_table and (table := table_behind(log)):
        name, region = (original := table.restored_from()) or (table.name, table.region)
        try:
            with ExitStack() as stack:
                identity = identify(
                    stack.enter_context(closing(open_table(name, region))) if original else log
                )
        except NotFoundError:
            identity = new_token()
        return Origin(id=identity, name=f"the DynamoDB table {name}", table=name, region=region)
    file = str(Path(entry.source.file).absolute()) if entry else None
    return Origin(
        id=identify(log), name=f"the {entry and entry.type} tracker_store of {file}", endpoints=file
    )


def reopen(origin: Origin) -> Log:
    """Creates nothing. A backup only points at settings and stores that this machine has already."""
    with ExitStack() as on_failure:
        log = on_failure.enter_context(closing(_open(origin)))
        if store_id(log) != origin.id:
            raise NotFoundError("Another store is in its place.")
        on_failure.pop_all()
    return log


def _open(origin: Origin) -> Log:
    if origin.table:
        return open_table(origin.table, origin.region)
    path = Path(origin.sqlite or origin.endpoints or "")
    if not path.is_file():
        raise NotFoundError("Its file is gone.")
    if origin.sqlite:
        return SqlLog(SqliteDatabase(f"{path.absolute().as_uri()}?mode=ro", uri=True))
    entry = store_entry(path)
    kind = (entry.type or "").lower() if entry else ""
    if entry and kind == "dynamo":
        from rejoinder.storage.dynamo.log import DynamoLog, table_of

        (table := call_with_keys(table_of, entry, store_keys(entry))).check()
        return DynamoLog(table)
    if entry and (kind in ("redis", "mongod") or (kind == "sql" and _is_postgresql(entry))):
        return open_log(entry)
    raise RejoinderError("That file names no database server.")


def _is_postgresql(entry: Endpoint) -> bool:
    return any(str(it).lower().startswith("postgres") for it in (entry.url, entry.options.get("dialect")))


def sqlite_file_of(log: Log) -> Path | None:
    if isinstance(log, SqlLog) and isinstance(log.database, SqliteDatabase):
        return path.absolute() if (path := Path(log.database.path)).is_file() else None
    return None


def table_behind(log: object) -> "Table | None":
    # Not by its class, whose import would bring in the AWS libraries.
    table: Table | None = getattr(log, "table", None)
    return table
