import fcntl
import gc
import logging
import os
import sys

import pytest
from hypothesis import HealthCheck, settings
from xdist.scheduler import LoadFileScheduling

# No test may reach AWS or its metadata service, whatever this machine's own configuration says.
for name in ("AWS_PROFILE", "AWS_SESSION_TOKEN"):
    os.environ.pop(name, None)
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://localhost:9",
    ORT_DISABLE_TELEMETRY="1",
    OPENBLAS_NUM_THREADS="1",
)

# Many images forbid bytecode, and uv installs none, so each of hundreds of processes would compile afresh.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Workers take whole files in order. One of these, started last, would keep the run waiting on one core.
_SLOWEST_FILES = [
    "aws/test_local.py",
    "aws/test_models.py",
    "insights/test_figures.py",
    "channels/test_end_to_end.py",
    "web/test_inspector.py",
    "rooms/test_hosts.py",
    "flows/test_local.py",
    "flows/test_hosts.py",
    "delivery/test_faults.py",
    "engine/test_openapi.py",
    "web/test_socketio.py",
    "engine/test_conformance.py",
    "engine/test_operating.py",
    "project/test_tutorial.py",
    "project/test_example.py",
    "web/test_widget.py",
    "engine/test_failures.py",
    "engine/test_commands.py",
    "llm/test_serving.py",
    "knowledge/test_stores.py",
]
# One worker takes all of such a folder, whose files share a fixture that is too costly to set up in each.
_KEPT_TOGETHER = ("tests/aws/", "tests/insights/")


class _Scheduling(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return next(filter(nodeid.startswith, _KEPT_TOGETHER), super()._split_scope(nodeid))


def pytest_xdist_make_scheduler(config, log):
    return _Scheduling(config, log) if config.getvalue("dist") == "loadfile" else None


def pytest_collection_modifyitems(items):
    ranks = {f"tests/{name}": rank for rank, name in enumerate(_SLOWEST_FILES)}
    items.sort(key=lambda item: ranks.get(item.nodeid.partition("::")[0], len(ranks)))


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    # Collection imports every library, which the collector would walk again and again to free nothing.
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    # Workers take turns at each file, so that in a new environment only the first compiles what it imports.
    if not isinstance(collector, pytest.Module | pytest.Dir):
        return (yield)
    lock = os.open(collector.path, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return (yield)
    finally:
        os.close(lock)


@pytest.fixture(autouse=True)
def _audible_log():
    """A command that ran in this process with `--quiet` must not silence the tests after it."""
    logger = logging.getLogger("rejoinder")
    logger.setLevel(min(logger.level, logging.INFO))
    logger.propagate = True
