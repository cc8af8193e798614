"""`measure speed` for us and, if its command is given, for Rasa.

python -m benchmarks.beside_rasa [--rasa /path/to/bin/rasa]
"""

import argparse
import os
from pathlib import Path
from statistics import median

from benchmarks.reference import measure
from benchmarks.servers import OURS

PLOT = Path(__file__).parents[1] / "docs/performance.png"
FIGURES = {
    "train_s": "Training, s",
    "start_s": "Launch to first answer, s",
    "memory_mb": "Memory, MB",
    "turn_ms": "A turn, ms",
    "turns_per_s": "Turns a second, 8 clients",
    "late_turn_ms": "Turn 300, ms",
}


def ours(runs: int, workers: int = 1) -> list[dict[str, float]]:
    return [measure(OURS, "speed", env=os.environ | {"SANIC_WORKERS": str(workers)}) for _ in range(runs)]


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {key: median(run[key] for run in runs) for key in FIGURES}


def plot(our_figures: dict[str, float], rasa: dict[str, float]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(2, 3).flat, FIGURES.items(), strict=True):
        values = [our_figures[key], rasa[key]]
        bars = axes.barh(["rejoinder", "Rasa"], values, color=["#2457c5", "#a2aab9"])
        axes.bar_label(bars, fmt="{:,.4g}", padding=3)
        axes.set_title(title, loc="left", fontsize=10)
        axes.set(xticks=[], xlim=(0, 1.25 * max(values)))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(PLOT, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rasa", help="the command of Rasa 3.6.21")
    args = parser.parse_args()
    # Our run takes seconds, so it is repeated on both sides of Rasa's, in case the machine's pace drifts.
    runs = ours(3)
    rasa = measure(args.rasa, "speed") if args.rasa else None
    runs += ours(2)
    usual = medians(runs)
    print("| Figure | rejoinder | Its range | Rasa | Ratio |\n|---|--:|--:|--:|--:|")
    for key, title in FIGURES.items():
        low, *_, high = sorted(run[key] for run in runs)
        beside = "| |"
        if rasa:
            ratio = usual[key] / rasa[key] if key == "turns_per_s" else rasa[key] / usual[key]
            beside = f"{rasa[key]:,.4g} | {ratio:.1f} |"
        print(f"| {title} | {usual[key]:,.4g} | {low:,.4g} to {high:,.4g} | {beside}")
    two = medians(ours(3, workers=2))
    print(f"\nWith two workers: {two['turns_per_s']:.0f} turns a second, in {two['memory_mb']:.0f} MB.")
    if rasa:
        plot(usual, rasa)


if __name__ == "__main__":
    main()
