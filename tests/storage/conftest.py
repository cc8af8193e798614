import json
import time
from contextlib import ExitStack, closing

import pytest

from rejoinder.cli.main import main
from rejoinder.model.model import load_model
from rejoinder.project.loading import project_from_yaml
from rejoinder.storage.opening import open_log
from rejoinder.storage.sql.log import SqlLog
from rejoinder.training.archive import train_model
from tests.storage.sample import BOT, OLD
from tests.support.databases import KINDS, empty_store, open_entry
from tests.support.moto import aws, moto_server  # noqa: F401


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture
def new_entry(request):
    with ExitStack() as stack:
        yield lambda kind: stack.enter_context(empty_store(kind, request))


@pytest.fixture
def entry(kind, new_entry):
    return new_entry(kind)


@pytest.fixture
def connect(entry):
    """Each call opens the same store anew, as another process would."""
    logs = []
    with ExitStack() as stack:

        def connect(**keys):
            log = stack.enter_context(closing(open_entry(entry, **keys)))
            logs.append(SqlLog(logs[0].database, log.options) if logs and entry["type"] == "memory" else log)
            return logs[-1]

        yield connect


@pytest.fixture
def log(connect):
    return connect(publishing=True)


@pytest.fixture
def travel(monkeypatch):
    """Moves this process's clock on by that many seconds."""

    def travel(seconds):
        now, now_ns = time.time, time.time_ns
        monkeypatch.setattr(time, "time", lambda: now() + seconds)
        monkeypatch.setattr(time, "time_ns", lambda: now_ns() + int(seconds * 1e9))

    return travel


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    return train_model(project_from_yaml(BOT.read_text()), tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def model(archive):
    return load_model(archive)


@pytest.fixture
def store(tmp_path, monkeypatch, capsys):
    """Runs the command. A dict among its words is written as an endpoints file."""
    monkeypatch.chdir(tmp_path)

    def store(*words):
        for n, word in enumerate(words):
            if isinstance(word, dict):
                (tmp_path / f"{n}.yml").write_text(json.dumps({"tracker_store": word}))
        status = main(
            ["store", *(f"{n}.yml" if isinstance(word, dict) else word for n, word in enumerate(words))]
        )
        printed = capsys.readouterr()
        store.progress = printed.err
        return status, printed.out or printed.err

    return store


@pytest.fixture
def old(store):
    """A store to back up."""
    with closing(open_entry(OLD)) as log:
        yield log


@pytest.fixture
def new(store):
    """The default store, to restore to."""
    with closing(open_log(None, publishing=True)) as log:
        yield log
