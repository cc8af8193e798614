"""What a million turns of the example assistant would cost on AWS, from the calls and sizes that they make.

    python -m benchmarks.cost

The turns run here, on the real DynamoDB log over moto. Their CPU time is measured; the network's is assumed.
"""

import math
import os
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.flat_cost import MeteredTable
from benchmarks.servers import OURS, train
from benchmarks.soak import SCRIPT
from rejoinder import jsontext
from rejoinder.local.emulator import Emulator
from rejoinder.model.model import load_model
from rejoinder.runtime.actions.in_process import InProcessTransport
from rejoinder.runtime.actions.server import ActionServer
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.models import OneModel
from rejoinder.runtime.ports import Inbound, Route
from rejoinder.storage.dynamo.log import DynamoLog
from rejoinder.storage.log import LogOptions

CONVERSATIONS = 20
# A function reads it every three seconds at most. At worst, its turns are further apart than that.
POINTER_READS = 1
# Dollars for a million, in us-east-1 on x86_64.
GATEWAY, INVOCATION, GB_SECOND, READ, WRITE, BUS, LOG_KB = 1.0, 0.2, 16.6667, 0.125, 0.625, 1.0, 0.5
TURN_GB, SMALL_GB, FULL_CORE_GB = 0.5, 0.25, 1769 / 1024
DYNAMODB_CALL_MS, INVOKE_MS, RELAY_MS, HANDLER_CPU_MS, LOG_KB_AN_INVOCATION = 6, 30, 40, 2, 0.6


class CountedTransport(InProcessTransport):
    def __init__(self, meter):
        super().__init__("actions")
        self._meter = meter

    def call(self, request, idempotency_key):
        self._meter["action calls"] += 1
        return super().call(request, idempotency_key)


def measure(project: Path) -> Counter:
    meter = Counter()
    with Emulator() as emulator:
        os.environ.update(emulator.environment)
        table = MeteredTable("cost", meter)
        table.ensure()
        log = DynamoLog(table, LogOptions(publishing=True), streamed=True)
        actions = ActionServer(CountedTransport(meter))
        assistant = Assistant(log, OneModel(load_model(project / "models")), actions=actions)
        meter.clear()
        for number in range(CONVERSATIONS):
            for text in SCRIPT:
                started = time.thread_time()
                events = assistant.converse(Inbound(str(number), text, Route("rest"))).turn.events
                meter["CPU ms"] += (time.thread_time() - started) * 1000
                meter["bus entries"] += math.ceil(
                    len(jsontext.dumps([event.as_dict() for event in events])) / 65536
                )
    assert meter["write units"], "The table's calls were not counted."
    return Counter({name: total / (CONVERSATIONS * len(SCRIPT)) for name, total in meter.items()})


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(
            shutil.copytree(Path(__file__).parents[1] / "examples/bike_shop", Path(scratch, "bot"))
        )
        train(OURS, project)
        os.chdir(project)
        turn = measure(project)
    actions = turn["action calls"]
    computing = (turn["CPU ms"] + HANDLER_CPU_MS) * FULL_CORE_GB / TURN_GB
    ms = computing + (turn["calls"] + POINTER_READS) * DYNAMODB_CALL_MS + actions * INVOKE_MS
    small_function = SMALL_GB * GB_SECOND / 1000
    rows = [
        ("HTTP API", "1 request", GATEWAY),
        (
            "The turn's function",
            f"{ms:.0f} ms, {turn['CPU ms']:.1f} of them measured CPU",
            INVOCATION + ms / 1000 * TURN_GB * GB_SECOND,
        ),
        (
            "The actions function",
            f"{actions:.2f} calls",
            actions * (INVOCATION + INVOKE_MS * 2 * small_function),
        ),
        (
            "DynamoDB writes",
            f"{turn['write units']:.2f} units, in {turn['calls']:.2f} calls",
            turn["write units"] * WRITE,
        ),
        ("DynamoDB reads", f"{turn['read units']:.2f} units", turn["read units"] * READ),
        ("The model pointer", f"at most {POINTER_READS} read unit", POINTER_READS * READ),
        ("The relay", "1 invocation, unbatched", INVOCATION + RELAY_MS * small_function),
        ("EventBridge", f"{turn['bus entries']:.2f} entries", turn["bus entries"] * BUS),
        (
            "Logs",
            f"{(2 + actions) * LOG_KB_AN_INVOCATION:.1f} KB",
            (2 + actions) * LOG_KB_AN_INVOCATION * LOG_KB,
        ),
    ]
    print("| Item | A turn | A million turns |\n|---|---|---|")
    for name, amount, dollars in [*rows, ("**Total**", "", sum(row[2] for row in rows))]:
        print(f"| {name} | {amount} | ${dollars:.2f} |")


if __name__ == "__main__":
    main()
