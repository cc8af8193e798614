"""What crowd workers wrote in Schema-Guided Dialogue's test split, sorted by task and by what it does.

The tasks are all those that end in a transaction and open some dialogue. They are not chosen by how well they
go.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from benchmarks.public.sources import SCHEMA_GUIDED

# The files in which such dialogues are.
_FILES = (1, 3, 5, 7, 8, 10, 21, 24, 25, 30)

Json = dict[str, Any]


@dataclass
class Task:
    """A line is a `text` and the `values` that it gives, each as it was typed and as it was meant."""

    flow: str
    description: str
    # Each slot's entry in the schema, with its `default` if it has one.
    slots: dict[str, Json]
    openings: list[Json] = field(default_factory=list)
    answers: dict[str, list[Json]] = field(default_factory=lambda: defaultdict(list))
    corrections: list[Json] = field(default_factory=list)
    agreements: list[Json] = field(default_factory=list)
    questions: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def learn(self, prompt: Json | None, turn: Json) -> None:
        """Keeps a user's turn if it does just one of the things that a scripted user does."""
        acts = turn["frames"][0]["actions"]
        values = {
            f"{self.flow}_{act['slot']}": [act["values"][0], act["canonical_values"][0]]
            for act in acts
            if act["act"] == "INFORM"
        }
        if not values.keys() <= self.slots.keys() or ["dontcare"] * 2 in values.values():
            return
        line, does = {"text": turn["utterance"], "values": values}, {act["act"] for act in acts} - {"INFORM"}
        asked = [(act["act"], f"{self.flow}_{act['slot']}") for act in _acts(prompt)]
        confirms = any(act == "CONFIRM" for act, _ in asked)
        if prompt is None and does == {"INFORM_INTENT"}:
            self.openings.append(line | {"starts": self.flow})
        elif confirms and does == {"NEGATE"} and values:
            self.corrections.append(line)
        elif confirms and does == {"AFFIRM"} and not values:
            self.agreements.append(line)
        elif not does and len(values) == 1 and ("REQUEST", *values) in asked:
            self.answers[next(iter(values))].append(line)
        if prompt and len(asked) == 1 and asked[0][0] == "REQUEST":
            self.questions[asked[0][1]][prompt["utterance"]] += 1


def _acts(turn: Json | None) -> list[Json]:
    return turn["frames"][0]["actions"] if turn else []


def _tasks_of(service: Json) -> Iterator[tuple[str, Task]]:
    described = {slot["name"]: slot for slot in service["slots"]}
    for intent in service["intents"]:
        flow = re.sub(r"(?<=.)(?=[A-Z])", "_", intent["name"]).lower()
        defaults = dict.fromkeys(intent["required_slots"]) | intent["optional_slots"]
        slots = {
            f"{flow}_{name}": described[name] | {"default": default}
            for name, default in defaults.items()
            if default != "dontcare"
        }
        if intent["is_transactional"]:
            yield intent["name"], Task(flow, intent["description"], slots)


def read_tasks() -> list[Task]:
    tasks = {
        (service["service_name"], intent): task
        for service in json.loads(SCHEMA_GUIDED.read("test/schema.json"))
        for intent, task in _tasks_of(service)
    }
    for number in _FILES:
        for dialogue in json.loads(SCHEMA_GUIDED.read(f"test/dialogues_{number:03}.json")):
            for prompt, turn in pairwise([None, *dialogue["turns"]]):
                frame, *others = turn["frames"]
                key = frame["service"], frame.get("state", {}).get("active_intent")
                if key in tasks and not others:
                    tasks[key].learn(prompt, turn)
    return [task for task in tasks.values() if task.openings]
