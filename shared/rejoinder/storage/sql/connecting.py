"""Rasa's keys for a SQL store. A SQLite file needs no SQLAlchemy."""

from rejoinder.errors import MissingExtraError
from rejoinder.storage.log import LogOptions
from rejoinder.storage.sql.database import Database
from rejoinder.storage.sql.log import SqlLog
from rejoinder.storage.sql.sqlite import SqliteDatabase


def open_sql(
    options: LogOptions,
    dialect: str = "sqlite",
    host: str | None = None,
    port: int | None = None,
    db: str = "rasa.db",
    username: str | None = None,
    password: str | None = None,
    login_db: str | None = None,
    query: dict[str, str] | None = None,
) -> SqlLog:
    database: Database
    if dialect.lower() == "sqlite" and "://" not in (host or ""):
        database = SqliteDatabase(db)
    else:
        try:
            from rejoinder.storage.sql import engines
        except ModuleNotFoundError as error:
            raise MissingExtraError("This SQL tracker store", "postgresql") from error
        url = engines.get_db_url(dialect, host, port, db, username, password, login_db, query)
        url = engines.with_login(url, username, password)
        database = engines.database_of(engines.connect(url, db if login_db else None))
    log = SqlLog(database, options)
    log.keeps_job_copies = True
    return log
