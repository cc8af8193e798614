"""SQLite's commits reach the disk outside its lock, and still before anyone acts on them."""

import errno
import os
from pathlib import Path

import pytest

from rejoinder.errors import UnavailableError
from rejoinder.storage.log import LogOptions
from rejoinder.storage.sql import sqlite
from rejoinder.storage.sql.log import SqlLog
from tests.storage.sample import append, numbered


@pytest.fixture
def linked_log(tmp_path):
    (tmp_path / "real.db").touch()
    (tmp_path / "link.db").symlink_to("real.db")
    log = SqlLog(sqlite.SqliteDatabase(tmp_path / "link.db"), LogOptions(publishing=True))
    yield log
    log.close()


def test_the_write_ahead_log_is_synced_after_a_commit_and_before_publishing(
    linked_log, tmp_path, monkeypatch
):
    synced = []

    def note(file):
        is_the_log = os.path.samestat(os.fstat(file), Path(tmp_path, "real.db-wal").stat())
        synced.append((is_the_log, linked_log.head("ada").position))

    monkeypatch.setattr(sqlite, "_sync_data", note)
    append(linked_log, "ada", numbered(0, 2))
    assert synced == [(True, 2)]
    assert linked_log.pending(1, "events")
    assert len(synced) > 1


def test_a_commit_that_cannot_be_synced_is_not_called_stored(linked_log, monkeypatch):
    def fail(file):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(sqlite, "_sync_data", fail)
    with pytest.raises(UnavailableError, match="Input/output error"):
        append(linked_log, "ada", numbered(0, 2))
