"""Training, launch, memory and turns, for us and, if its command is given, for Rasa 3.6.21.

python -m benchmarks.beside_rasa [--rasa /path/to/bin/rasa]

Both train helpdesk-assistant with Rasa's default pipeline, and are then asked over loopback with their
default flags. We commit each turn to SQLite on disk, and Rasa keeps it in memory. Every message ends in a
random number, so no cache can answer it. A turn's time is the median of 100, in conversations of five.

Rasa runs once, which takes about ten minutes. We run three times before it and twice after, in case the
machine's pace drifts, and each of our figures is the median of those five.
"""

import argparse
import shutil
import tempfile
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.public import fetched
from benchmarks.servers import OURS, Server, launched, train

PLOT = Path(__file__).parents[1] / "docs/performance.png"
CLIENTS = 8
# Small talk in words that the bot's examples have, which we understand without the encoder.
FAMILIAR = ["hello there", "are you a bot", "what can you help me with", "thanks a lot", "goodbye"]
# The same intents, each with a word that no example has.
UNFAMILIAR = [
    "hello neighbour",
    "are you a cyborg",
    "what chores can you help with",
    "thanks a million",
    "goodbye comrade",
]
FIGURES = {
    "turn_ms": "A turn, ms",
    "unfamiliar_turn_ms": "A turn with a new word, ms",
    "late_turn_ms": "Turn 300 of a conversation, ms",
    "turns_per_s": "Turns a second, 8 clients",
    "lasting_turns_per_s": "The same, under a lasting load",
    "start_s": "Launch to first answer, s",
    "train_s": "Training, s",
    "memory_mb": "Memory, MB",
    "lasting_memory_mb": "Memory under that load, MB",
}


def helpdesk(folder: Path) -> Path:
    bot = fetched("helpdesk-assistant")
    (folder / "data").mkdir(parents=True)
    for source in (bot / "domain.yml", *(bot / "data").iterdir()):
        shutil.copyfile(source, folder / source.relative_to(bot))
    shutil.copyfile(Path(__file__).with_name("rasa_defaults.yml"), folder / "config.yml")
    (folder / "credentials.yml").write_text("rest:\n")
    return folder


def converse(server: Server, script: Sequence[str]) -> list[float]:
    """The milliseconds of each turn of one new conversation."""
    connection, sender, times = server.connect(), uuid.uuid4().hex, []
    for line in script:
        message = {"sender": sender, "message": f"{line} {uuid.uuid4().int % 10**5}"}
        started = time.perf_counter()
        replies = server.call("POST", "/webhooks/rest/webhook", message, connection)
        if not replies and line in FAMILIAR:
            raise RuntimeError(f"There was no reply to {message['message']!r}.")
        times.append(1000 * (time.perf_counter() - started))
    connection.close()
    return times


def turn_ms(server: Server, script: Sequence[str]) -> float:
    return median(ms for _ in range(20) for ms in converse(server, script))


def turns_per_second(server: Server) -> float:
    """Over a burst of 200 turns."""
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        turns = sum(map(len, clients.map(converse, [server] * 40, [FAMILIAR] * 40)))
    return turns / (time.perf_counter() - started)


def lasting_turns_per_second(server: Server) -> float:
    """Over five seconds, after five more in which a server may start workers."""
    begin = time.perf_counter() + 5

    def talk(_: int) -> tuple[int, float]:
        while time.perf_counter() < begin:
            converse(server, FAMILIAR)
        turns, started = 0, time.perf_counter()
        while not turns or time.perf_counter() < begin + 5:
            turns += len(converse(server, FAMILIAR))
        return turns, time.perf_counter() - started

    with ThreadPoolExecutor(CLIENTS) as clients:
        return sum(turns / seconds for turns, seconds in clients.map(talk, range(CLIENTS)))


def measure(command: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        project = helpdesk(Path(scratch))
        train_s, started = train(command, project), time.perf_counter()
        with launched(command, project) as server:
            server.call("POST", "/model/parse", {"text": "hello"})
            return {
                "train_s": train_s,
                "start_s": time.perf_counter() - started,
                "turn_ms": turn_ms(server, FAMILIAR),
                "turns_per_s": turns_per_second(server),
                "memory_mb": server.resident_mb(),
                "unfamiliar_turn_ms": turn_ms(server, UNFAMILIAR),
                "late_turn_ms": median(converse(server, FAMILIAR * 60)[-20:]),
                "lasting_turns_per_s": lasting_turns_per_second(server),
                "lasting_memory_mb": server.resident_mb(),
            }


def plot(ours: dict[str, float], rasa: dict[str, float]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    shown = ("turn_ms", "late_turn_ms", "turns_per_s", "start_s", "train_s", "memory_mb")
    for axes, key in zip(figure.subplots(2, 3).flat, shown, strict=True):
        values = [ours[key], rasa[key]]
        bars = axes.barh(["rejoinder", "Rasa"], values, color=["#2457c5", "#a2aab9"])
        axes.bar_label(bars, labels=list(map(_rounded, values)), padding=3)
        axes.set_title(FIGURES[key], loc="left", fontsize=10)
        axes.set(xticks=[], xlim=(0, 1.25 * max(values)))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(PLOT, dpi=110)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rasa", help="the command of Rasa 3.6.21")
    args = parser.parse_args()
    if args.rasa and not shutil.which(args.rasa):
        parser.error(f"there is no command {args.rasa}")
    runs = [measure(OURS) for _ in range(3)]
    rasa = measure(args.rasa) if args.rasa else None
    runs += [measure(OURS) for _ in range(2)]
    usual = {key: median(run[key] for run in runs) for key in FIGURES}
    print("| Figure | rejoinder | Its range | Rasa | Times better |\n|---|--:|--:|--:|--:|")
    for key, title in FIGURES.items():
        low, *_, high = sorted(run[key] for run in runs)
        beside = "| |"
        if rasa:
            ratio = usual[key] / rasa[key] if key.endswith("per_s") else rasa[key] / usual[key]
            beside = f"{_rounded(rasa[key])} | {ratio:.1f} |"
        print(f"| {title} | {_rounded(usual[key])} | {_rounded(low)} to {_rounded(high)} | {beside}")
    if rasa:
        plot(usual, rasa)


if __name__ == "__main__":
    main()
