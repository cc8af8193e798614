"""What a privacy policy adds to a turn.

Each example is served twice, with and without a policy, and both publish to a file. The same conversations
go to the two in turn, so that a change in the machine's pace falls on both alike. Every conversation gives a
name and a phone number. The policy marks the slots that get them, the usual kinds, and a secret.
"""

import json
import shutil
import tempfile
import time
import uuid
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from benchmarks.servers import OURS, Server, serving

CONVERSATIONS = 150
EXAMPLES = Path(__file__).parents[1] / "examples"
# The marked slots, the last of which is a secret, and the messages.
BOTS = {
    "clinic": (
        ["patient_name", "appointment_name", "when", "move_confirmed"],
        [
            "I need to see a doctor, my number is 07700 9004{:02}",
            "next Tuesday at 10",
            "it is for Maria Lopez",
            "yes",
            "when is my appointment",
            "when are you open",
        ],
    ),
    "bike_shop": (
        ["problem", "day", "booking"],
        [
            "hello",
            "I want to book a repair, call 07700 9004{:02}",
            "a road bike",
            "the chain that Maria Lopez fitted is loose",
            "next Tuesday",
            "thanks",
        ],
    ),
}


def endpoints(slots: list[str] | None) -> str:
    sections = {"event_broker": {"type": "file", "path": "events.log"}}
    if slots is None:
        return "".join(f"\n{name}: {json.dumps(it)}" for name, it in sections.items())
    rules = [{"slot": slot, "secret": slot == slots[-1]} for slot in slots]
    privacy = {"rules": rules, "tracker_store_settings": {"anonymization": {"min_after_session_end": 60}}}
    return f"{endpoints(None)}\nprivacy: {json.dumps(privacy)}"


def turn_times(servers: dict[str, Server], script: list[str]) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {name: [] for name in servers}
    connections = {name: server.connect() for name, server in servers.items()}
    for number in range(CONVERSATIONS):
        for name in sorted(servers, reverse=number % 2 == 1):
            sender = uuid.uuid4().hex
            for text in script:
                body, began = {"sender": sender, "message": text.format(number % 100)}, time.perf_counter()
                servers[name].call("POST", "/webhooks/rest/webhook", body, connections[name])
                times[name].append((time.perf_counter() - began) * 1000)
    return {name: it[10 * len(script) :] for name, it in times.items()}


def main() -> None:
    print("| Bot | Median ms, off | On | Mean ms, off | On | More CPU |\n|---|--:|--:|--:|--:|--:|")
    for bot, (slots, script) in BOTS.items():
        with tempfile.TemporaryDirectory() as scratch, ExitStack() as started:
            servers = {}
            for name, marked in (("off", None), ("on", slots)):
                left_out = shutil.ignore_patterns(".rejoinder", "models")
                project = Path(shutil.copytree(EXAMPLES / bot, Path(scratch, name), ignore=left_out))
                with (project / "endpoints.yml").open("a") as file:
                    file.write(endpoints(marked))
                servers[name] = started.enter_context(serving(OURS, project))
            before = {name: server.cpu_seconds() for name, server in servers.items()}
            times = turn_times(servers, script)
            used = {name: server.cpu_seconds() - before[name] for name, server in servers.items()}
        figures = [f"{summary(times[name]):.2f}" for summary in (median, mean) for name in ("off", "on")]
        print(f"| {bot} | {' | '.join(figures)} | {used['on'] / used['off'] - 1:.0%} |")


if __name__ == "__main__":
    main()
