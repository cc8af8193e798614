import atexit
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx2
import pytest

from tests.support.forking import launch

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(sys.executable).with_name("rejoinder"))
SORRY = "Sorry, something went wrong on my side, and I could not finish that. Please try again."
NOT_SHOWN = "Sorry, a part of my reply could not be shown here."
TOO_LONG = "Sorry, that message is too long for me to read. Please keep it to 10000 characters."
_HELD_PORTS = ExitStack()
atexit.register(_HELD_PORTS.close)


def reference(*parts):
    """A path in the reference material beside the checkout, which CI must have."""
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is absent")
    return path


def rejoinder(project, *words, check=True, input=None, timeout=None, **options):
    pipes = dict.fromkeys(["stdout", "stderr"] + ["stdin"] * (input is not None), subprocess.PIPE)
    with launch([COMMAND, *map(str, words)], cwd=project, text=True, **pipes, **options) as process:
        try:
            output = process.communicate(input, timeout)
        finally:
            process.kill()
    done = subprocess.CompletedProcess(process.args, process.returncode, *output)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def copy_of(project, folder):
    left_out = shutil.ignore_patterns(".rejoinder", "__pycache__", "results")
    return Path(shutil.copytree(project, Path(folder) / project.name, ignore=left_out))


def free_port():
    """A port that refuses connections until a server of the caller's listens on it.

    It stays bound until this process ends, so the system hands it to nobody else, neither for a server nor
    for an outgoing connection. A server that asks for it by number, with SO_REUSEADDR, still gets it.
    """
    holder = _HELD_PORTS.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("", 0))
    port = holder.getsockname()[1]
    if sys.platform != "linux":
        # Other systems would refuse the server too.
        holder.close()
    return port


class Server(httpx2.Client):
    def say(self, sender, text, **options):
        response = self.post("/webhooks/rest/webhook", json={"sender": sender, "message": text}, **options)
        assert response.status_code == 200, response.text
        return [message.get("text") for message in response.json()]

    def tracker(self, sender):
        return self.get(
            f"/conversations/{sender}/tracker", params={**self.params, "include_events": "ALL"}
        ).json()

    def output(self):
        return self.log_path.read_text()


@contextmanager
def running(project, *flags, env=None):
    """`rejoinder run` in a trained project, as an HTTP client."""
    port = free_port()
    log_path = Path(project) / f"server-{port}.log"
    words = [COMMAND, "run", "-i", "127.0.0.1", "-p", str(port), *map(str, flags)]
    with log_path.open("w") as log:
        process = launch(words, cwd=project, stdout=log, stderr=log, env=os.environ | (env or {}))
    try:
        with Server(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as server:
            server.process, server.log_path, server.project = process, log_path, Path(project)
            while process.poll() is None:
                with suppress(httpx2.TransportError):
                    server.get("/version")
                    break
                time.sleep(0.05)
            assert process.poll() is None, server.output()
            yield server
    finally:
        process.terminate()
        process.wait()


@contextmanager
def stand_in(answer):
    """A server on loopback. `answer(request)` gives status, headers and body; `.requests` keeps all."""

    class Handler(BaseHTTPRequestHandler):
        def handle_one(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append(self)
            status, headers, body = answer(self)
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response_only(status)
            for name, value in {"Content-Length": str(len(body)), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = handle_one

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def passing_story(server, sender):
    """The conversation as a test story, which the server's model must pass."""
    story = server.get(f"/conversations/{sender}/story").text
    tested = server.post("/model/test/stories", params={**server.params, "e2e": "true"}, content=story)
    assert tested.json()["report"]["conversation_accuracy"]["correct"] == 1, story
    return story
