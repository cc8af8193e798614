"""Accuracy and confidence on held-out training data, for bots of several sizes. No test file is read.

python -m benchmarks.accuracy_held_out [--encoder NAME]

Each bot has ten examples an intent, and is scored on other training examples. A row with five intents is the
mean of five random choices of them. "Sure" is a confidence of 0.7 or more. Off-topic messages come from
another data set, and gibberish is random keystrokes. Either counts if it gets an intent other than
`out_of_scope` with a confidence of 0.3 or more.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import mean

from benchmarks.public import fetched
from rejoinder.nlu.interpreter import Interpreter
from rejoinder.project.config import Component, Config
from rejoinder.project.nlu_data import Example, NluData
from rejoinder.project.nlu_reader import read_nlu
from rejoinder.training.nlu.fit import train_nlu

BANKING = "banking77/train.yml"
HOME = "hwu64/train.yml"
MEDIA = "snips-70shot/train.yml"
# Name, data, how many of its intents to keep, samples to draw, and where its off-topic messages come from.
BOTS = [
    ("banking77", BANKING, 77, 1, MEDIA),
    ("banking77", BANKING, 5, 5, MEDIA),
    ("hwu64", HOME, 64, 1, BANKING),
    ("hwu64", HOME, 5, 5, BANKING),
    ("helpdesk-assistant", "helpdesk-assistant/data/nlu.yml", 14, 2, MEDIA),
]
KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm", "abcdefghijklmnopqrstuvwxyz"]


def split(examples: list[Example], intents: int, random: Random) -> tuple[list[Example], list[Example]]:
    """Ten examples of each intent to train on, and up to fifteen others to score."""
    by_intent = defaultdict(list)
    for example in random.sample(examples, len(examples)):
        by_intent[example.label].append(example)
    groups = random.sample(list(by_intent.values()), intents)
    return [one for group in groups for one in group[:10]], [one for group in groups for one in group[10:25]]


def examples_in(name: str) -> list[Example]:
    material, file = name.split("/", 1)
    return list(read_nlu([fetched(material) / file]).examples)


def gibberish(random: Random) -> str:
    count = random.randint(1, 3)
    return " ".join(
        "".join(random.choices(random.choice(KEYBOARD), k=random.randint(3, 9))) for _ in range(count)
    )


def score(
    examples: list[Example], intents: int, foreign: list[Example], config: Config, seed: int
) -> list[float]:
    random = Random(seed)
    training, held_out = split(examples, intents, random)
    with tempfile.TemporaryDirectory() as folder:
        train_nlu(NluData(training), config, Path(folder))
        parse = Interpreter.load(Path(folder), {}).parse

    def accepted(texts: list[str]) -> float:
        guesses = [parse(text)["intent"] for text in texts]
        return mean(guess["confidence"] >= 0.3 and guess["name"] != "out_of_scope" for guess in guesses)

    guesses = [(parse(one.text)["intent"], one.intent) for one in held_out]
    outcomes = [(guess["name"] == intent, guess["confidence"]) for guess, intent in guesses]
    return [
        mean(right for right, _ in outcomes),
        mean(confidence for _, confidence in outcomes),
        mean(right and confidence >= 0.7 for right, confidence in outcomes),
        mean(not right and confidence >= 0.7 for right, confidence in outcomes),
        accepted([one.text for one in random.sample(foreign, 100)]),
        accepted([gibberish(random) for _ in range(100)]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder")
    pipeline = [Component("DIETClassifier", {"entity_recognition": False})]
    config = Config(pipeline=pipeline, extras=vars(parser.parse_args()))
    print(
        "| Data | Intents | Accuracy | Mean confidence | Sure, right | Sure, wrong | Off-topic | Gibberish |"
    )
    for name, file, intents, samples, foreign_file in BOTS:
        examples, foreign = examples_in(file), examples_in(foreign_file)
        rows = [score(examples, intents, foreign, config, seed) for seed in range(samples)]
        figures = " | ".join(f"{100 * mean(column):.1f}" for column in zip(*rows, strict=True))
        print(f"| {name} | {intents} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
