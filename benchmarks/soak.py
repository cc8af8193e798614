"""Steady traffic at the example assistant on loopback, with model swaps, watching for errors and memory.

python -m benchmarks.soak [--minutes 10] [--workers 2] [--rate 100] [--swap-every 10]

The traffic has forms, custom actions and reminders. The model is swapped every few seconds from start to end,
and the memory of the server and its workers is read just before each swap. It fails on any error, or if the
last third's median is over 5% more than the first third's, not counting the first minute.
"""

import argparse
import json
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.servers import OURS, Server, serving

CLIENTS = 4
MOST_GROWTH = 1.05
SCRIPT = [
    "hello",
    "when are you open",
    "my e-bike needs a repair",
    "the front brake rubs",
    "next tuesday",
    "yes",
    "no",
    "remind me in 2 seconds",
    "do I have a booking",
    "thanks",
]


def talk(server: Server, client: int, deadline: float, rate: float) -> tuple[int, int]:
    """Client 0 stays in one conversation; the others start a new one with every pass of the script."""
    connection, turns, errors = server.connect(), 0, 0
    for turn in count():
        if (started := time.monotonic()) > deadline:
            break
        message = {
            "sender": f"{client}-{client and turn // len(SCRIPT)}",
            "message": SCRIPT[turn % len(SCRIPT)],
        }
        try:
            errors += not server.call("POST", "/webhooks/rest/webhook", message, connection)
        except (OSError, RuntimeError):
            connection, errors = server.connect(), errors + 1
        turns += 1
        time.sleep(max(CLIENTS / rate - (time.monotonic() - started), 0))
    return turns, errors


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--workers", default="2")
    parser.add_argument("--rate", type=float, default=100, help="turns a second, at most")
    parser.add_argument("--swap-every", type=float, default=10, help="seconds")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        example = Path(__file__).parents[1] / "examples/bike_shop"
        project = Path(
            shutil.copytree(example, Path(scratch, "bot"), ignore=shutil.ignore_patterns(".rejoinder"))
        )
        flags = ["--workers", args.workers, "--connector", "rest"]
        with serving(OURS, project, *flags) as server, ThreadPoolExecutor(CLIENTS) as clients:
            started, memory = time.monotonic(), []
            deadline = started + 60 * args.minutes
            talking = [clients.submit(talk, server, client, deadline, args.rate) for client in range(CLIENTS)]
            swaps_a_minute = max(round(60 / args.swap_every), 1)
            for swap in range(1, swaps_a_minute * args.minutes + 1):
                server.call("PUT", "/model", {"model_file": "models"})
                time.sleep(max(started + 60 * swap / swaps_a_minute - time.monotonic(), 0))
                memory.append(server.resident_mb())
            turns, errors = map(sum, zip(*(client.result() for client in talking), strict=True))
        errors += (project / "server.log").read_text().count("Error: ")
    settled = memory[swaps_a_minute:] or memory
    third = max(len(settled) // 3, 1)
    growth = median(settled[-third:]) / median(settled[:third])
    by_minute = [
        round(median(memory[at : at + swaps_a_minute])) for at in range(0, len(memory), swaps_a_minute)
    ]
    figures = {"turns": turns, "errors": errors, "swaps": len(memory), "growth": round(growth, 3)}
    print(json.dumps(figures | {"memory_mb_by_minute": by_minute}))
    return int(errors > 0 or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
