"""What a turn costs at turn 10 and at turn 5,000 of a session that never expires.

    python benchmarks/flat_cost.py [--turns 5000] [--stores sqlite dynamodb] [--keyed]

Time is the CPU time of the thread that runs the turn, so it leaves out the emulator and the disk. Early and
late turns are measured alternately, so that a busy machine slows both alike. A cold turn has a new log and
assistant, with the model and the connection already there. Capacity units are computed from item sizes.
"""

import argparse
import math
import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from rejoinder.local.emulator import Emulator
from rejoinder.model.model import load_model
from rejoinder.project.loading import project_from_yaml
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.models import OneModel
from rejoinder.runtime.ports import Inbound, Route
from rejoinder.storage.dynamo.log import DynamoLog
from rejoinder.storage.dynamo.table import Table
from rejoinder.storage.log import LogOptions
from rejoinder.storage.sql.log import SqlLog
from rejoinder.storage.sql.sqlite import SqliteDatabase
from rejoinder.training.archive import train_model

BOT = Path(__file__).parents[1] / "tests/storage/bot.yml"
LIMIT = 1.5
# Turns 10 to 35 of one conversation span two snapshots, as any 26 turns do.
FIRST, WINDOW, ROUNDS = 10, 26, 4
OPENING = ["picnic", "Ada", "Figs", "Tea"]
CYCLE = ["hello", "who am I"]


class MeteredTable(Table):
    """Counts capacity as DynamoDB's guide does: 1 KB a write unit, 4 KB a consistent read unit."""

    def __init__(self, name, meter):
        super().__init__(name)
        self._meter = meter

    def send(self, operation, **request):
        answer = super().send(operation, **request)
        self._meter["calls"] += 1
        if operation in ("get_item", "query"):
            items = answer.get("Items", [answer.get("Item", {})])
            self._meter["read units"] += max(math.ceil(sum(map(_size, items)) / 4096), 1)
        else:
            self._meter["write units"] += sum(
                math.ceil(size / 1024) for size in self._written(request, answer)
            )
        return answer

    def _written(self, request, answer):
        if "Item" in request:
            return [_size(request["Item"])]
        if "RequestItems" in request:
            return [_size(each["PutRequest"]["Item"]) for each in request["RequestItems"][self.name]]
        if "Key" not in request:
            return []
        # An update costs by the larger of the item before and after: at most its keys, lease and tip.
        tip = request["ExpressionAttributeValues"].get(":tip") or answer.get("Attributes", {}).get("tip")
        lease = {"holder": {"S": "x" * 16}, "epoch": {"S": "x" * 16}, "held_until": {"N": "x" * 14}}
        return [_size(request["Key"] | lease | {"tip": tip or {"S": ""}})]


class MeteredDatabase(SqliteDatabase):
    def __init__(self, path, meter):
        self._meter = meter
        super().__init__(path)

    def run(self, sql, parameters=None):
        rows = super().run(sql, parameters)
        self._meter.update({"calls": 1, "rows read": len(rows)})
        return rows

    def run_many(self, sql, rows):
        super().run_many(sql, rows)
        self._meter["calls"] += 1


def _size(item):
    return sum(
        len(name) + len(str(value) if kind != "B" else value)
        for name, typed in item.items()
        for kind, value in typed.items()
    )


class Person:
    def __init__(self, name, keyed):
        self.name, self.keyed, self.turns = name, keyed, 0

    def speak(self, assistant):
        text = OPENING[self.turns] if self.turns < len(OPENING) else CYCLE[self.turns % len(CYCLE)]
        self.turns += 1
        key = str(self.turns) if self.keyed else None
        replies = assistant.handle(Inbound(self.name, text, Route("rest"), input_id=key))
        if text == "who am I" and replies[0]["text"] != "You are Ada.":
            raise SystemExit(f"The name was lost by turn {self.turns}: {replies}")


def measure(new_log, meter, model, args):
    def new_assistant():
        return Assistant(new_log(), OneModel(model))

    warm, old = new_assistant(), Person("old", args.keyed)
    for _ in tqdm(range(args.turns - 1), unit=" turns", disable=None, leave=False):
        old.speak(warm)
    totals = {}
    for state in ("warm", "cold"):
        totals[state] = early, late = Counter(), Counter()
        for number in range(ROUNDS):
            young = Person(f"{state}{number}", args.keyed)
            for _ in range(FIRST - 1):
                young.speak(warm)
            for person, total in [(young, early), (old, late)] * WINDOW:
                assistant = warm if state == "warm" else new_assistant()
                meter.clear()
                started = time.thread_time()
                person.speak(assistant)
                total.update(meter + Counter({"CPU ms": (time.thread_time() - started) * 1000}))
    return totals


def on_sqlite(folder, model, args):
    meter = Counter()
    database = MeteredDatabase(folder / "log.db", meter)

    def new_log():
        log = SqlLog(database)
        # The first lease of a process also sweeps expired receipts.
        with log.hold("nobody", wait=0):
            return log

    return measure(new_log, meter, model, args)


def on_dynamodb(folder, model, args):
    with Emulator() as emulator:
        os.environ.update(emulator.environment)
        meter = Counter()
        table = MeteredTable("flat-cost", meter)
        table.ensure()
        return measure(
            lambda: DynamoLog(table, LogOptions(publishing=True), streamed=True), meter, model, args
        )


def main():
    stores = {"sqlite": on_sqlite, "dynamodb": on_dynamodb}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--turns", type=int, default=5000)
    parser.add_argument("--stores", nargs="+", choices=list(stores), default=list(stores))
    parser.add_argument("--keyed", action="store_true", help="give each message an id, as messengers do")
    args, ratios = parser.parse_args(), []
    print(f"| Store | Turn | Each turn | At turn {FIRST} | At turn {args.turns:,} | Ratio |\n{'|---' * 6}|")
    with tempfile.TemporaryDirectory() as name:
        model = load_model(train_model(project_from_yaml(BOT.read_text()), Path(name)))
        for store in args.stores:
            for state, (early, late) in stores[store](Path(name), model, args).items():
                for what in sorted(early | late):
                    before, after = early[what] / (WINDOW * ROUNDS), late[what] / (WINDOW * ROUNDS)
                    ratios.append(after / before if before else math.inf)
                    print(
                        f"| {store} | {state} | {what} | {before:.2f} | {after:.2f} | {ratios[-1]:.2f} |",
                        flush=True,
                    )
    print(f"\nThe largest ratio is {max(ratios):.2f}, and the limit {LIMIT}.")
    return int(max(ratios) > LIMIT)


if __name__ == "__main__":
    sys.exit(main())
