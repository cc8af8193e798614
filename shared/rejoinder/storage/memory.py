"""Conversations that last as long as the process."""

from rejoinder.storage.log import LogOptions
from rejoinder.storage.sql.log import SqlLog
from rejoinder.storage.sql.sqlite import MEMORY, SqliteDatabase


class MemoryLog(SqlLog):
    def __init__(self, options: LogOptions | None = None) -> None:
        super().__init__(SqliteDatabase(MEMORY), options)
