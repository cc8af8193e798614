import time
from contextlib import ExitStack, closing

import pytest

from rejoinder.model.model import load_model
from rejoinder.project.loading import project_from_yaml
from rejoinder.storage.sql.log import SqlLog
from rejoinder.training.archive import train_model
from tests.storage.sample import BOT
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
