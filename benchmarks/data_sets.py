"""Intents and entities on public data sets, through the HTTP API of any command that has Rasa's verbs.

python -m benchmarks.data_sets [NAME ...] [--slips] [--adapt] [--encoder NAME] [--cli /path/to/bin/rasa]

It trains `rasa_defaults.yml`, less its fallback and policies, on the training file, and posts each test
message to /model/parse. "Sure" is a confidence of 0.7 or more, as a share of all messages. A message that
fits no intent is left out of the accuracy, and is wrong if it gets a sure one. Entity F1 is micro-averaged
over exact spans.
"""

import argparse
import re
import shutil
import tempfile
import time
from pathlib import Path
from random import Random
from statistics import mean, median

import yaml

from benchmarks.public import DATA_SETS, fetched
from benchmarks.public.intents import NO_INTENT
from benchmarks.servers import OURS, serving, train

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_BESIDE = {
    key: row[max(at - 1, 0) : at] + row[at + 1 : at + 2] for row in _ROWS for at, key in enumerate(row)
}
_ENTITY = re.compile(r"\[([^]]+)]\((\w+)[^)]*\)")


def with_slips(text: str) -> str:
    """In each of the two longest words, two inner letters change places or a neighbouring key is hit."""
    random = Random(text)
    for word in sorted(re.finditer(r"[a-z]{4,}", text), key=lambda it: len(it[0]), reverse=True)[:2]:
        at = random.randint(word.start() + 1, word.end() - 2)
        first, second = text[at : at + 2]
        slip = random.choice([second + first, random.choice(_BESIDE[first]) + second])
        text = text[:at] + slip + text[at + 2 :]
    return text


def labelled_messages(name: str) -> list[tuple[str, str, set[tuple[int, int, str]]]]:
    """Each one's intent, text and entities. Read here, so that a fault in our own reader cannot hide."""
    messages = []
    for group in yaml.safe_load((fetched(name) / "test.yml").read_bytes())["nlu"]:
        for line in group["examples"].splitlines():
            marked, entities = line.removeprefix("- "), set()
            for found in _ENTITY.finditer(marked):
                start = len(_ENTITY.sub(r"\1", marked[: found.start()]))
                entities.add((start, start + len(found[1]), found[2]))
            messages.append((group["intent"], _ENTITY.sub(r"\1", marked), entities))
    return messages


def write_project(name: str, folder: Path, settings: dict) -> None:
    config = yaml.safe_load(Path(__file__).with_name("rasa_defaults.yml").read_text())
    config["pipeline"] = [part for part in config["pipeline"] if part["name"] != "FallbackClassifier"]
    del config["policies"]
    if (language := fetched(name) / "language").exists():
        config["language"] = language.read_text().strip()
    (folder / "config.yml").write_text(yaml.safe_dump(config | settings))
    (folder / "data").mkdir()
    shutil.copy(fetched(name) / "train.yml", folder / "data")


def scores(messages: list, parses: list[dict]) -> list[float | None]:
    guesses = [
        (intent, parse["intent"]["name"] == intent, parse["intent"]["confidence"] >= 0.7)
        for (intent, _, _), parse in zip(messages, parses, strict=True)
    ]
    marked = {(number, *entity) for number, (*_, entities) in enumerate(messages) for entity in entities}
    found = {
        (number, entity["start"], entity["end"], entity["entity"])
        for number, parse in enumerate(parses)
        for entity in parse["entities"]
    }
    return [
        100 * mean(is_right for intent, is_right, _ in guesses if intent != NO_INTENT),
        100 * 2 * len(marked & found) / (len(marked) + len(found)) if marked else None,
        100 * mean(is_sure and is_right for _, is_right, is_sure in guesses),
        100 * mean(is_sure and not is_right for _, is_right, is_sure in guesses),
    ]


def measure(name: str, args: argparse.Namespace) -> list[float | None]:
    settings = {"adapt_encoder": args.adapt, "encoder": args.encoder}
    messages, parses, times = labelled_messages(name), [], []
    with tempfile.TemporaryDirectory() as scratch:
        write_project(name, Path(scratch), {key: value for key, value in settings.items() if value})
        training = train(args.cli, Path(scratch))
        with serving(args.cli, Path(scratch)) as server:
            connection = server.connect()
            for _, text, _ in messages:
                body, started = {"text": with_slips(text) if args.slips else text}, time.perf_counter()
                parses.append(server.call("POST", "/model/parse", body, connection))
                times.append(time.perf_counter() - started)
    return [*scores(messages, parses), training, 1000 * median(times)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(DATA_SETS)}; all by default")
    parser.add_argument("--slips", action="store_true", help="put two typing slips in each test message")
    parser.add_argument("--adapt", action="store_true", help="train with adapt_encoder")
    parser.add_argument("--encoder", help="train with this encoder")
    parser.add_argument("--cli", default=OURS, help="the command to measure")
    args = parser.parse_args()
    if unknown := sorted(set(args.names) - set(DATA_SETS)):
        parser.error(f"there is no {unknown[0]}; choose from {', '.join(DATA_SETS)}")
    print("| Data set | Intents right | Entity F1 | Sure, right | Sure, wrong | Training, s | A parse, ms |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name in args.names or DATA_SETS:
        cells = ("" if figure is None else f"{figure:.1f}" for figure in measure(name, args))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
