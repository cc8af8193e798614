"""`measure nlu` on each public data set: what training and a parse take, and how right the answers are."""

from benchmarks.reference import REFERENCE, measure
from benchmarks.servers import OURS

COLUMNS = {
    "train_s": "Training, s",
    "parse_ms": "A parse over HTTP, ms",
    "intent_accuracy": "Intents right, %",
    "entity_f1": "Entity F1",
}


def main() -> None:
    print(f"| Data set | {' | '.join(COLUMNS.values())} |\n|---|" + "--:|" * len(COLUMNS))
    for data in sorted((REFERENCE / "datasets").glob("*/train.yml")):
        figures = measure(OURS, "nlu", data.parent)
        cells = ("" if figures[key] is None else f"{figures[key]:.1f}" for key in COLUMNS)
        print(f"| {data.parent.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
