"""PostgreSQL, and SQLite given by a URL, on SQLAlchemy."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, ProgrammingError, SQLAlchemyError

from rejoinder.errors import InputError, MissingExtraError, UnavailableError
from rejoinder.storage.encoding import new_token
from rejoinder.storage.sql.database import Database, Parameters, Statements
from rejoinder.storage.sql.postgres import SCHEMA_VARIABLE, create_engine_kwargs, is_postgresql_url
from rejoinder.storage.sql.sqlite import MEMORY, SqliteDatabase

_CONNECT_SECONDS = "10"

_text = lru_cache(maxsize=128)(sa.text)


def get_db_url(
    dialect: str = "sqlite",
    host: str | None = None,
    port: int | str | None = None,
    db: str = "rasa.db",
    username: str | None = None,
    password: str | None = None,
    login_db: str | None = None,
    query: Mapping[str, Any] | None = None,
) -> sa.URL | str:
    if host and "://" in host:
        return host
    try:
        address = urlsplit(f"//{host or ''}")
        port = address.port or (int(port) if port else None)
    except ValueError:
        raise InputError("The port of a SQL tracker store must be a number.") from None
    options = {key: str(value) for key, value in (query or {}).items()}
    return sa.URL.create(dialect, username, password, address.hostname or host, port, login_db or db, options)


def with_login(url: sa.URL | str, username: str | None, password: str | None) -> sa.URL:
    """A whole URL may leave its user or password to keys of their own."""
    address = _address(url)
    return address.set(username=address.username or username, password=address.password or password)


def connect(url: sa.URL | str, create: str | None = None) -> sa.Engine:
    """With `create`, the URL's database is only where to log in so as to create that one."""
    address = _address(url)
    if not is_postgresql_url(address):
        if address.database in (None, "", MEMORY):
            # Named and shared, so that the log's own connection finds the same database.
            address = address.set(database=f"file:/{new_token()}", query={"vfs": "memdb", "uri": "true"})
        return sa.create_engine(address)
    with _translated():
        if create:
            _create_database(_engine(address), create)
            address = address.set(database=create)
        engine = _engine(address)
        with engine.connect() as connection:
            check_schema(connection)
    return engine


def database_of(engine: sa.Engine) -> Database:
    if engine.dialect.name == "sqlite":
        name = str(engine.url.database)
        return (
            SqliteDatabase(f"{name}?vfs=memdb", uri=True)
            if "vfs" in engine.url.query
            else SqliteDatabase(name)
        )
    return EngineDatabase(engine)


def check_schema(connection: Any) -> None:
    """`connection` may be a session too."""
    if not (schema := os.environ.get(SCHEMA_VARIABLE)):
        return
    if not connection.scalar(_text("SELECT to_regnamespace(:name)"), {"name": schema}):
        raise InputError(
            f"The PostgreSQL schema '{schema}' does not exist. Create it, or unset {SCHEMA_VARIABLE}."
        )


class EngineDatabase:
    dialect = "postgresql"

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine
        self._autocommit = engine.execution_options(isolation_level="AUTOCOMMIT")

    def run(self, sql: str, parameters: Parameters | None = None) -> Sequence[Any]:
        with _translated(), self._autocommit.connect() as connection:
            return _Connection(connection).run(sql, parameters)

    def run_many(self, sql: str, rows: Sequence[Parameters]) -> None:
        with self.transaction() as statements:
            statements.run_many(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[Statements]:
        with _translated(), self._engine.begin() as connection:
            # A writer whose machine vanished would keep its conversation's row locked for hours.
            connection.execute(_text("SET LOCAL idle_in_transaction_session_timeout = '15s'"))
            yield _Connection(connection)

    def sync(self) -> None:
        """PostgreSQL shows a transaction only once it is on disk."""

    def scrub(self) -> None:
        """PostgreSQL reuses the space of deleted rows when it vacuums, which is its own to decide."""

    def close(self) -> None:
        self._engine.dispose()


class _Connection:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection

    def run(self, sql: str, parameters: Parameters | None = None) -> Sequence[Any]:
        result = self._connection.execute(_text(sql), parameters or {})
        return result.all() if result.returns_rows else []

    def run_many(self, sql: str, rows: Sequence[Parameters]) -> None:
        self._connection.execute(_text(sql), rows)


def _address(url: sa.URL | str) -> sa.URL:
    try:
        address = sa.make_url(url)
    except (ArgumentError, ValueError):
        raise InputError("The 'url' of a SQL tracker store is neither a host nor a database URL.") from None
    dialect = address.get_backend_name().lower()
    if dialect == "sqlite":
        return sa.URL.create(dialect, database=address.database)
    if dialect not in ("postgresql", "postgres"):
        raise InputError(f"A SQL tracker store's dialect must be sqlite or postgresql, not '{dialect}'.")
    # Whichever driver Rasa was told to use, ours is psycopg.
    query = {"connect_timeout": _CONNECT_SECONDS, **address.query}
    return address.set(drivername="postgresql+psycopg", query=query)


def _engine(address: sa.URL) -> sa.Engine:
    try:
        return sa.create_engine(
            address, pool_pre_ping=True, hide_parameters=True, **create_engine_kwargs(address)
        )
    except ModuleNotFoundError as error:
        raise MissingExtraError("A PostgreSQL tracker store", "postgresql") from error


def _create_database(login: sa.Engine, name: str) -> None:
    try:
        with login.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            if not connection.scalar(
                _text("SELECT 1 FROM pg_database WHERE datname = :name"), {"name": name}
            ):
                # Another process may be creating it too. If nobody could, connecting to it says so.
                with suppress(IntegrityError, ProgrammingError):
                    connection.exec_driver_sql(
                        f"CREATE DATABASE {login.dialect.identifier_preparer.quote(name)}"
                    )
    finally:
        login.dispose()


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except SQLAlchemyError as error:
        # Later lines of the driver's message may quote a row.
        cause = str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
        raise UnavailableError(f"The PostgreSQL database failed: {cause}") from error
