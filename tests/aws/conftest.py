from pathlib import Path

import pytest

from rejoinder.project.loading import load_project
from rejoinder.training.archive import TrainingOptions, train_model
from tests.aws.helpers import ADMIN_TOKEN, TELEGRAM_SECRET
from tests.support.local import running_local
from tests.support.moto import aws, moto_server  # noqa: F401
from tests.support.server import copy_of, stand_in


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """Trains the test bot with another greeting, or with other text replaced in its data."""

    def trained(greeting="Hello.", name=None, data=("", "")):
        project = copy_of(Path(__file__).with_name("bot"), tmp_path_factory.mktemp("bot"))
        for file, change in (("domain.yml", ("Hello.", greeting)), ("data/data.yml", data)):
            (project / file).write_text((project / file).read_text().replace(*change))
        loaded = load_project(project / "config.yml", project / "domain.yml", [project / "data"])
        return train_model(loaded, project / "models", TrainingOptions(name=name))

    return trained


@pytest.fixture(scope="session")
def telegram():
    with stand_in(lambda request: (200, {}, {"ok": True, "result": {}})) as server:
        yield server


@pytest.fixture(scope="session")
def stack(train, telegram):
    """Tests that move the pointer put it back."""
    project = train(name="first").parents[1]
    variables = {"TELEGRAM_SECRET": TELEGRAM_SECRET, "TELEGRAM_URL": telegram.url}
    with running_local(project, "--auth-token", ADMIN_TOKEN, env=variables, may_be_denied=True) as running:
        running.project, running.variables = project, variables
        yield running
        # One test has an action make a forbidden call.
        denials = [line for line in running.log().splitlines() if "is not authorized" in line]
        assert [line for line in denials if "ActionsFunction" not in line or "ListBucket" not in line] == []
