"""Splits data into a part to train on and a part to test with."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from rejoinder.project.nlu_data import Example, NluData

_Item = TypeVar("_Item")


def split_nlu(data: NluData, training_fraction: float, seed: int | None) -> tuple[NluData, NluData]:
    training, test = split_groups(list(data.examples_by_label().values()), training_fraction, seed)
    return _only(data, training), _only(data, test)


def split_groups(
    groups: Sequence[Sequence[_Item]], training_fraction: float, seed: int | None
) -> tuple[list[_Item], list[_Item]]:
    """Each group is on both sides, unless it has only one item, which goes to training."""
    chance = random.Random(seed)
    training: list[_Item] = []
    test: list[_Item] = []
    # Small groups are rounded the most, so they go first and the large ones make up for it.
    for group in sorted(groups, key=len):
        owed = round((len(training) + len(test) + len(group)) * training_fraction) - len(training)
        chosen = set(chance.sample(range(len(group)), max(1, min(owed, len(group) - 1))))
        for index, item in enumerate(group):
            (training if index in chosen else test).append(item)
    return training, test


def _only(data: NluData, examples: Sequence[Example]) -> NluData:
    needed = {f"utter_{example.label}" for example in examples if example.is_retrieval}
    responses = {name: variations for name, variations in data.responses.items() if name in needed}
    return replace(data, examples=examples, responses=responses)
