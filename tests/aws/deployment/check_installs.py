"""A user with no clone: installs a wheel or a git URL, then makes, trains, runs and builds a project."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import urllib3
from uv import find_uv_bin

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
            message = {"message": "book an appointment"}
            return urllib3.request("POST", url, json=message, timeout=120, retries=False).json()[0]["text"]
        time.sleep(0.2)
    return None


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_makes_trains_runs_and_builds_a_project(source, tmp_path):
    uv, project = find_uv_bin(), tmp_path / "my bot"
    if source == "wheel":
        call(uv, "build", "--wheel", "--out-dir", tmp_path, cwd=ROOT)
        (wanted,) = tmp_path.glob("*.whl")
    else:
        wanted = f"git+{ROOT.as_uri()}"
    call(uv, "venv", "--python", sys.executable, "environment", cwd=tmp_path)
    call(uv, "pip", "install", "--python", "environment", wanted, cwd=tmp_path)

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
