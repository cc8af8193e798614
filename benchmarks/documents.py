"""How training, the archive, loading and a turn grow with the documents. See docs/measurements.md.

python -m benchmarks.documents [PASSAGES ...]

The documents are those of `answers.py`, and as many more as it takes, made of their sentences at random.
"""

import json
import random
import statistics
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from benchmarks.answers import write_project
from rejoinder.knowledge.passages import sentences
from rejoinder.model.model import load_model
from rejoinder.project.loading import load_project
from rejoinder.runtime.effects import Effects
from rejoinder.runtime.turn import Turn
from rejoinder.training.archive import train_model
from rejoinder.training.knowledge.documents import read_passages


def _add_documents(count: int) -> int:
    chance, folder = random.Random(0), Path("docs")
    real = read_passages(folder)
    said = [it for passage in real for it in sentences(passage.text) if len(it.split()) < 40]
    for number in range(count - len(real)):
        (folder / f"more{number}.txt").write_text(f"Page {number}\n\n{' '.join(chance.sample(said, 4))}")
    return max(count, len(real))


def _timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def _train() -> Path:
    return train_model(load_project(Path("config.yml"), Path("domain.yml"), [Path("data")]), Path("models"))


def _ask(model, text: str) -> None:
    turn = Turn(model.tracker("asker", []), Effects(model, "rest"))
    turn.hear(text)
    turn.act_until_listening()


def measure(count: int) -> dict:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        questions = write_project(Path(scratch))
        passages = _add_documents(count)
        _, train_s = _timed(_train)
        Path("docs/new.txt").write_text("News\n\nOne page has been added.")
        archive, retrain_s = _timed(_train)
        model, load_s = _timed(lambda: load_model(archive))
        turns = [_timed(lambda it=it: _ask(model, it["text"]))[1] for it in questions]
        return {
            "passages": passages,
            "train_s": round(train_s, 1),
            "retrain_s": round(retrain_s, 1),
            "archive_mb": round(archive.stat().st_size / 2**20),
            "load_s": round(load_s, 2),
            "turn_ms": round(1000 * statistics.median(turns)),
        }


if __name__ == "__main__":
    for wanted in map(int, sys.argv[1:] or ["0", "10000"]):
        print(json.dumps(measure(wanted)), flush=True)
