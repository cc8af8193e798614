"""Training and serving a project with any command that has Rasa's verbs."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

OURS = str(Path(sys.executable).with_name("rejoinder"))
_ENVIRONMENT = {"RASA_TELEMETRY_ENABLED": "false", "SANIC_HOST": "127.0.0.1"}


@dataclass
class Server:
    port: int
    pid: int

    def call(self, method: str, path: str, body: Any = None, connection: HTTPConnection | None = None) -> Any:
        connection = connection or self.connect()
        sent = None if body is None else json.dumps(body).encode()
        connection.request(method, path, sent, {"Content-Type": "application/json"})
        response = connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{path} answered {response.status}: {content[:200]!r}")
        return json.loads(content) if content else None

    def connect(self) -> HTTPConnection:
        return HTTPConnection("127.0.0.1", self.port, timeout=300)

    def cpu_seconds(self) -> float:
        """Of the first process, with its threads."""
        # A process's clock, unlike a sum over its threads, keeps the time of those that have ended.
        return time.clock_gettime(~self.pid << 3 | 2)

    def resident_mb(self) -> float:
        """With its workers. Libraries that they share count for each."""
        lists = Path(f"/proc/{self.pid}/task").glob("*/children")
        children = [child for path in lists for child in _read(path).split()]
        pages = sum(
            int((_read(Path(f"/proc/{pid}/statm")) or "0 0").split()[1]) for pid in (self.pid, *children)
        )
        return round(pages * os.sysconf("SC_PAGE_SIZE") / 2**20, 1)


def _read(path: Path) -> str:
    """Nothing, if its thread or process has ended meanwhile."""
    try:
        return path.read_text()
    except OSError:
        return ""


def train(command: str, project: Path) -> float:
    started = time.perf_counter()
    done = subprocess.run(
        [command, "train"],
        cwd=project,
        env=os.environ | _ENVIRONMENT,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode:
        raise RuntimeError(f"Training failed: {done.stdout[-1500:]}{done.stderr[-1500:]}")
    return time.perf_counter() - started


@contextmanager
def serving(command: str, project: Path, *flags: str) -> Iterator[Server]:
    train(command, project)
    with launched(command, project, *flags) as server:
        yield server


@contextmanager
def launched(command: str, project: Path, *flags: str) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    arguments = [command, "run", "--enable-api", "-i", "127.0.0.1", "-p", str(port), *flags]
    with (project / "server.log").open("w") as log:
        process = subprocess.Popen(
            arguments, cwd=project, env=os.environ | _ENVIRONMENT, stdout=log, stderr=log
        )
    server = Server(port, process.pid)
    try:
        while process.poll() is None:
            with suppress(ConnectionError):
                server.call("GET", "/version")
                break
            time.sleep(0.02)
        else:
            raise RuntimeError(f"The server ended: {(project / 'server.log').read_text()[-1500:]}")
        yield server
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(30)
        process.kill()
        process.wait()
