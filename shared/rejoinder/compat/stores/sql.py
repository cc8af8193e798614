"""The SQL store's own members. SQLAlchemy is imported when one is first used."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

from rejoinder.compat.stores.backends import OnLog
from rejoinder.errors import MissingExtraError
from rejoinder.project.domain import Domain
from rejoinder.project.endpoints import Endpoint
from rejoinder.storage.opening import log_options
from rejoinder.storage.sql.log import SqlLog
from rejoinder.storage.sql.postgres import create_engine_kwargs, is_postgresql_url

__all__ = ["SQL", "create_engine_kwargs", "ensure_schema_exists", "is_postgresql_url"]

_ENGINES = "rejoinder.storage.sql.engines"
_ROWS = "rejoinder.compat.stores.rows"


def ensure_schema_exists(session: Any) -> None:
    if is_postgresql_url(session.get_bind().url):
        _imported(_ENGINES).check_schema(session)


class _LazyMember:
    """A class attribute that stands for its namesake in a module that imports SQLAlchemy."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return getattr(_imported(self._module), self._name)


class SQL(OnLog):
    kind = "sql"
    Base = _LazyMember(_ROWS)
    SQLEvent = _LazyMember(_ROWS)
    get_db_url = _LazyMember(_ENGINES)

    def __init__(
        self,
        domain: Domain | None = None,
        dialect: str = "sqlite",
        host: str | None = None,
        port: int | str | None = None,
        db: str = "rasa.db",
        username: str | None = None,
        password: str | None = None,
        event_broker: Any = None,
        login_db: str | None = None,
        query: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        url = self.get_db_url(dialect, host, port, db, username, password, login_db, query)
        self.engine = _imported(_ENGINES).connect(url, db if login_db else None)
        super().__init__(domain, event_broker, kwargs)
        from sqlalchemy.orm import sessionmaker

        self.sessionmaker = sessionmaker(self.engine)

    @contextmanager
    def session_scope(self) -> Iterator[Any]:
        """The caller commits."""
        with self.sessionmaker() as session:
            ensure_schema_exists(session)
            yield session

    def close(self) -> None:
        self.engine.dispose()
        super().close()

    def _open(self, endpoint: Endpoint) -> SqlLog:
        return SqlLog(_imported(_ENGINES).database_of(self.engine), log_options(endpoint))


def _imported(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError("SQLTrackerStore", "sql") from error
