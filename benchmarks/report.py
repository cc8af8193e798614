"""`make bench`: every figure of docs/measurements.md. It wants a quiet machine for about an hour."""

import argparse
import subprocess
import sys
from pathlib import Path

BENCHMARKS = (
    *("beside_rasa", "turn_parts", "data_sets", "cold_start", "growth", "stories_speed"),
    *("flat_cost", "cost", "fairness", "soak"),
    *("accuracy_held_out", "stories", "stories_cross_validation", "tasks", "understanding"),
    *("answers", "documents", "recognisers", "masking_cost", "backup"),
)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rasa", help="the command of Rasa 3.6.21, to measure beside ours")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    args = parser.parse_args()
    failed = []
    for name in args.only:
        print(f"\n## {name}\n", flush=True)
        flags = ["--rasa", args.rasa] if args.rasa and name == "beside_rasa" else []
        if subprocess.call(
            [sys.executable, "-m", f"benchmarks.{name}", *flags], cwd=Path(__file__).parents[1]
        ):
            failed.append(name)
    if failed:
        print(f"\nThese failed: {', '.join(failed)}.")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
