"""A user with no clone: installs a wheel or a git URL, and follows the tutorial up to deploying."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
import urllib3
from uv import find_uv_bin

from tests.support import tutorial
from tests.support.server import ROOT, free_port


def call(*words, cwd):
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]


def first_reply(server, port):
    while server.poll() is None:
        with suppress(urllib3.exceptions.HTTPError):
            url = f"http://127.0.0.1:{port}/webhooks/rest/webhook"
            message = {"sender": "ada", "message": "book an appointment"}
            return urllib3.request("POST", url, json=message, timeout=120, retries=False).json()[0]["text"]
        time.sleep(0.2)
    return None


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(find_uv_bin(), "build", "--wheel", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(autouse=True)
def _no_checkout_on_the_path(monkeypatch):
    folders = [it for it in os.environ["PATH"].split(os.pathsep) if not Path(it).is_relative_to(ROOT)]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_tutorial_works_from_an_installation(source, wheel, tmp_path):
    """The git URL installs the last commit."""
    call("git", "clone", ROOT, "clone", cwd=tmp_path)
    address = wheel.as_uri() if source == "wheel" else f"git+file://localhost{tmp_path}/clone"
    project = tutorial.install(address, tmp_path)
    shutil.rmtree(tmp_path / "clone")
    tutorial.follow(project, project / ".venv")
    assert (project / ".aws-sam/build/ActionsFunction/project/actions/callback.py").is_file()


def test_a_plain_install_is_small_and_makes_trains_runs_and_builds_a_project(wheel, tmp_path):
    """With no extra, not on the PATH, and in a folder whose name has a space."""
    uv, project = find_uv_bin(), tmp_path / "my bot"
    call(uv, "venv", "--python", sys.executable, "environment", cwd=tmp_path)
    call(uv, "pip", "install", "--python", "environment", wheel, cwd=tmp_path)

    # As `du -sm` counts, and without the bytecode that pip would add.
    assert sum(path.lstat().st_blocks for path in (tmp_path / "environment").rglob("*")) * 512 < 450 * 2**20

    command = tmp_path / "environment/bin/rejoinder"
    project.mkdir()
    call(command, "init", "--no-prompt", cwd=project)
    call(command, "train", cwd=project)
    port = free_port()
    with subprocess.Popen([command, "run", "-i", "127.0.0.1", "-p", str(port)], cwd=project) as server:
        try:
            assert first_reply(server, port).startswith("What day")
        finally:
            server.terminate()

    call(command, "init", "--aws", cwd=project)
    call(os.environ.get("SAM", "sam"), "build", cwd=project)
    build = project / ".aws-sam/build"
    assert len(list(build.glob("InstallFunction/*.tar.gz"))) == 1
    assert (build / "ActionsFunction/project/actions/__init__.py").is_file()
    assert (build / "CoreLayer/python/rejoinder/lambdas/webhook.py").is_file()
