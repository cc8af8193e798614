"""The time and memory of `store backup` and `store restore`, from one SQLite file to another.

The store is generated: conversations of 14 turns, each of a message, a slot, a reply and two actions, and one
conversation with a tenth of all the events. Each command is a process of its own, so its start is included.
Meanwhile this process commits to the store that is being backed up, and times those commits.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, closing
from pathlib import Path

from rejoinder.jsontext import Json
from rejoinder.runtime.ports import Commit
from rejoinder.storage.log import Log
from rejoinder.storage.opening import DEFAULT_DATABASE, open_log

_TURNS = 14
_dice = random.Random(1)
_WORDS = [_dice.randbytes(3).hex() for _ in range(5000)]


def turn() -> list[Json]:
    text, now = " ".join(_dice.choices(_WORDS, k=9)), time.time()
    ranking = [{"name": name, "confidence": _dice.random()} for name in _dice.choices(_WORDS[:50], k=5)]
    parsed = {"text": text, "intent": ranking[0], "intent_ranking": ranking, "entities": []}
    events: list[Json] = [
        {"event": "user", "text": text, "parse_data": parsed, "message_id": _dice.randbytes(16).hex()},
        {"event": "slot", "name": "topic", "value": _dice.choice(_WORDS)},
        {"event": "action", "name": "utter_answer", "policy": "RulePolicy", "confidence": 1.0},
        {"event": "bot", "text": " ".join(_dice.choices(_WORDS[:200], k=15)), "data": {}},
        {"event": "action", "name": "action_listen", "policy": "RulePolicy", "confidence": 1.0},
    ]
    return [event | {"timestamp": now} for event in events]


def commit(log: Log, conversation_id: str, turns: int) -> float:
    events, started = [event for _ in range(turns) for event in turn()], time.perf_counter()
    with log.hold(conversation_id, wait=30) as hold:
        hold.append(Commit(events, {"owner": None}))
    return time.perf_counter() - started


def command(*words: str, meanwhile: Callable[[], object] = lambda: None) -> None:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "rejoinder", "store", *words, "--quiet"])
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        meanwhile()
        time.sleep(0.02)
    process.returncode, usage = ended[1:]
    print(
        f"{' '.join(words)}: {time.perf_counter() - started:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB at most",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=13_000)
    count = parser.parse_args().conversations
    with tempfile.TemporaryDirectory() as folder, chdir(folder), closing(open_log(None)) as log:
        for number in range(count):
            commit(log, f"person-{number}", _TURNS)
            if number % 9 == 0:
                commit(log, "longest", _TURNS)
        alone, during = [], []
        for _ in range(300):
            alone.append(commit(log, "live", 1))
            time.sleep(0.02)
        command("backup", "b.gz", meanwhile=lambda: during.append(commit(log, "live", 1)))
        for name, times in (("alone", alone), ("during the backup", during)):
            steps = [seconds * 1000 for seconds in statistics.quantiles(times, n=100)]
            print(f"A commit {name}: median {steps[49]:.1f} ms, 99th percentile {steps[98]:.1f} ms")
        sizes = (path.stat().st_size / 1e6 for path in (DEFAULT_DATABASE, Path("b.gz")))
        print("The store has {:.0f} MB, and its backup {:.0f} MB.".format(*sizes))
        command("restore", "b.gz", "--check")
        Path("new.yml").write_text(json.dumps({"tracker_store": {"type": "sql", "db": "new.db"}}))
        command("restore", "b.gz", "--endpoints", "new.yml")


if __name__ == "__main__":
    main()
