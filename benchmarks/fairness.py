"""A stranger's turn while 200 others wait, beside the same turn on the idle server.

python -m benchmarks.fairness [--rounds 5] [--crowd 200]

The example runs on one worker and SQLite, with its backlog raised to the crowd's size. The crowd waits either
for one conversation, or each for an action that the action server holds. Those two states and the idle one
take turns, for long enough that the crowd's leases are renewed. A ratio is of the medians within one round,
and the benchmark fails if the median ratio is over three.
"""

import argparse
import json
import os
import select
import shutil
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median, quantiles

from benchmarks.servers import OURS, Server, serving

MOST_TIMES_IDLE = 3
WEBHOOK = "/webhooks/rest/webhook"
# Longer than a third of a lease's term, so that the crowd's leases are renewed while the stranger is timed.
SECONDS_TIMED = 6
PAUSE_SECONDS = 0.05


class Actions(ThreadingHTTPServer):
    """An action server that answers only while it is open."""

    request_queue_size = 1024

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Action)
        self.is_open, self.calls = threading.Event(), threading.Semaphore(0)
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Action(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls.release()
        self.server.is_open.wait()
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"events": [], "responses": [{"text": "Done."}]}')

    def log_message(self, *_: object) -> None:
        pass


def begin(server: Server, sender: str, text: str) -> HTTPConnection:
    connection = server.connect()
    connection.request("POST", WEBHOOK, json.dumps({"sender": sender, "message": text}).encode())
    return connection


@contextmanager
def waiting(server: Server, actions: Actions, senders: Sequence[str]) -> Iterator[None]:
    """Each sender's first turn waits for its action, and any further ones for their conversation."""
    actions.is_open.clear()
    actions.calls = threading.Semaphore(0)
    with ExitStack() as ending:
        ending.callback(actions.is_open.set)
        crowd = [ending.enter_context(closing(begin(server, one, "/check_booking"))) for one in senders]
        if not all(actions.calls.acquire(timeout=30) for _ in set(senders)):
            raise RuntimeError("Not every sender reached the action server.")
        # Nothing shows that a turn has joined its conversation's queue.
        time.sleep(1)
        yield
        if select.select([one.sock for one in crowd], [], [], 0)[0]:
            raise RuntimeError("One of the crowd was answered early, so fewer were waiting.")
        actions.is_open.set()
        if any(b"Done." not in one.getresponse().read() for one in crowd):
            raise RuntimeError("One of the crowd did not get its answer.")


def strangers(server: Server) -> list[float]:
    """The milliseconds of first turns, each with a text that no cache has seen."""
    times, deadline = [], time.monotonic() + SECONDS_TIMED
    with closing(server.connect()) as connection:
        while time.monotonic() < deadline:
            message = {"sender": uuid.uuid4().hex, "message": f"hello {uuid.uuid4().int % 10**5}"}
            started = time.perf_counter()
            if not server.call("POST", WEBHOOK, message, connection):
                raise RuntimeError("A stranger got no reply.")
            times.append(1000 * (time.perf_counter() - started))
            time.sleep(PAUSE_SECONDS)
    return times


def measure(server: Server, actions: Actions, rounds: int, size: int) -> dict[str, list[list[float]]]:
    """The three states take turns, so that a change in the machine's pace touches them alike."""
    times: dict[str, list[list[float]]] = {}
    for number in range(rounds):
        crowds = {
            "Nobody": [],
            f"{size} turns, for one conversation": [f"one-{number}"] * (size + 1),
            f"{size} conversations, for a slow action": [f"many-{number}-{one}" for one in range(size)],
        }
        for name, senders in crowds.items():
            with waiting(server, actions, senders):
                times.setdefault(name, []).append(strangers(server))
    return times


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--crowd", type=int, default=200)
    args = parser.parse_args()
    os.environ["REJOINDER_BACKLOG"] = str(args.crowd)
    with tempfile.TemporaryDirectory() as scratch, Actions() as actions:
        example = Path(__file__).parents[1] / "examples/bike_shop"
        project = Path(
            shutil.copytree(example, Path(scratch, "bot"), ignore=shutil.ignore_patterns(".rejoinder"))
        )
        url = f"http://127.0.0.1:{actions.server_port}/webhook"
        (project / "endpoints.yml").write_text(f"action_endpoint:\n  url: {url}\n")
        with serving(OURS, project, "--connector", "rest") as server:
            times = measure(server, actions, args.rounds, args.crowd)
    print("| Waiting | Median, ms | 95th percentile, ms | Times idle | In the worst round |")
    print("|---|--:|--:|--:|--:|")
    is_fair = True
    for name, rounds in times.items():
        ratios = [median(busy) / median(idle) for busy, idle in zip(rounds, times["Nobody"], strict=True)]
        every = [ms for one in rounds for ms in one]
        tail = quantiles(every, n=20)[-1]
        print(f"| {name} | {median(every):.1f} | {tail:.1f} | {median(ratios):.2f} | {max(ratios):.2f} |")
        is_fair &= median(ratios) <= MOST_TIMES_IDLE
    return int(not is_fair)


if __name__ == "__main__":
    sys.exit(main())
