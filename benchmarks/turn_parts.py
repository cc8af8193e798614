"""Where a turn's time goes, from the differences between requests that each do one thing more.

Each is the median of 1,000 requests to helpdesk-assistant, with messages that need the encoder.
"""

import tempfile
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median

from benchmarks.beside_rasa import UNFAMILIAR, helpdesk
from benchmarks.servers import OURS, Server, serving
from rejoinder.encoder import Encoder
from rejoinder.model import archive
from rejoinder.nlu.tokens import words

CONVERSATIONS = 200


def requests(on_disk: Server, in_memory: Server) -> dict[str, Callable[[str, str], object]]:
    disk, memory, rest = on_disk.connect(), in_memory.connect(), "/webhooks/rest/webhook"
    return {
        "version": lambda sender, text: on_disk.call("GET", "/version", None, disk),
        "parse": lambda sender, text: on_disk.call("POST", "/model/parse", {"text": text}, disk),
        "memory": lambda sender, text: in_memory.call(
            "POST", rest, {"sender": sender, "message": text}, memory
        ),
        "disk": lambda sender, text: on_disk.call("POST", rest, {"sender": sender, "message": text}, disk),
    }


def median_ms(tasks: dict[str, Callable[[str, str], object]]) -> dict[str, float]:
    """The tasks take turns, so that a change in the machine's pace falls on all alike."""
    times = defaultdict(list)
    for _ in range(CONVERSATIONS):
        for name, task in tasks.items():
            sender = uuid.uuid4()
            for line in UNFAMILIAR:
                started = time.perf_counter()
                task(sender.hex, f"{line} {sender.int % 10**5}")
                times[name].append(1000 * (time.perf_counter() - started))
    return {name: median(taken) for name, taken in times.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        first, second, unpacked = (
            helpdesk(Path(scratch, "a")),
            helpdesk(Path(scratch, "b")),
            Path(scratch, "c"),
        )
        (second / "endpoints.yml").write_text("tracker_store: {type: in_memory}")
        with serving(OURS, first) as on_disk, serving(OURS, second) as in_memory:
            archive.unpack(archive.newest_archive(first / "models"), unpacked)
            encoder = Encoder(unpacked / archive.NLU)
            alone = {"encoder": lambda sender, text: encoder.encode(text, words(text))}
            ms = median_ms(requests(on_disk, in_memory) | alone)
    totals = (0, ms["version"], ms["version"] + ms["encoder"], ms["parse"], ms["memory"], ms["disk"])
    parts = (
        "HTTP, the client included",
        "The encoder",
        "The rest of the parse: classifier, tagger",
        "Predicting, acting, and making JSON of the events",
        "SQLite, with one sync to disk",
    )
    print("| Part | ms |\n|---|--:|")
    for part, (before, after) in zip(parts, pairwise(totals), strict=True):
        print(f"| {part} | {after - before:.1f} |")
    print(f"| In all | {ms['disk']:.1f} |")


if __name__ == "__main__":
    main()
