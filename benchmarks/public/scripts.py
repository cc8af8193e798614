"""A flows project made from Schema-Guided Dialogue's schemas, and the scripts of 500 users who talk to it."""

import json
from random import Random

from benchmarks.public.dialogues import Json, Task, read_tasks
from benchmarks.public.sources import CLINC150

KINDS = {"plain": 200, "correction": 150, "digression": 50, "aside": 50, "cancellation": 50}


def _slot(schema: Json) -> Json:
    choices, default = schema["possible_values"] if schema["is_categorical"] else [], schema["default"]
    if set(choices) == {"True", "False"}:
        slot, default = {"type": "bool"}, default and default == "True"
    elif choices and all(choice.isdigit() for choice in choices):
        slot, default = {"type": "float"}, default and int(default)
    else:
        slot = {"type": "categorical", "values": choices} if choices else {"type": "text"}
    return slot if default is None else slot | {"initial_value": default}


def _questions(tasks: list[Task]) -> dict[str, str]:
    """The slot that each question asks for. A question is the workers' commonest that no other slot has."""
    slots: dict[str, str] = {}
    for task in tasks:
        title = task.flow.replace("_", " ")
        for slot, schema in task.slots.items():
            written = [text for text, _ in task.questions[slot].most_common()]
            wordings = [*written, f"{schema['description']}?", f"{schema['description']}, to {title}?"]
            slots[next(text for text in wordings if text not in slots)] = slot
        slots[f"Shall I {title} now?"] = f"{task.flow}_confirmed"
    return slots


def _project(tasks: list[Task], questions: dict[str, str]) -> tuple[Json, Json]:
    texts = {f"utter_ask_{slot}": text for text, slot in questions.items()} | {"utter_declined": "Not done."}
    slots, flows = {}, {}
    for task in tasks:
        confirmed, done = f"{task.flow}_confirmed", f"utter_done_{task.flow}"
        slots |= {name: _slot(schema) for name, schema in task.slots.items()} | {confirmed: {"type": "bool"}}
        texts[done] = "\t".join([task.flow, *(f"{{{name}}}" for name in task.slots)])
        ends = [
            {"if": f"slots.{confirmed}", "then": [{"action": done, "next": "END"}]},
            {"else": [{"action": "utter_declined", "next": "END"}]},
        ]
        steps = [{"collect": name, "description": it["description"]} for name, it in task.slots.items()]
        steps.append({"collect": confirmed, "ask_before_filling": True, "next": ends})
        flows[task.flow] = {"description": task.description, "steps": steps}
    responses = {name: [{"text": text}] for name, text in texts.items()}
    return {"version": "3.1", "slots": slots, "responses": responses}, {"flows": flows}


def _errand(task: Task, random: Random, corrects: bool = False) -> Json:
    """The lines for one task. `wanted` has the values that it should end with."""
    opening, answers = random.choice(task.openings), {}
    wanted = {slot: [it["default"]] for slot, it in task.slots.items()} | opening["values"]
    for slot in (slot for slot in task.slots if wanted[slot] == [None]):
        answers[slot] = random.choice(task.answers[slot])
        wanted |= answers[slot]["values"]
    errand = {"flow": task.flow, "opening": opening, "answers": answers}
    if corrects:
        changes = [
            line
            for line in task.corrections
            if all(value[-1] != wanted[slot][-1] for slot, value in line["values"].items())
        ]
        if not changes:
            return _errand(task, random, corrects)
        errand["correction"] = random.choice(changes)
        wanted |= errand["correction"]["values"]
    return errand | {"agreement": random.choice(task.agreements), "wanted": wanted}


def _scripts(tasks: list[Task]) -> list[Json]:
    clinc, random = json.loads(CLINC150.read("data/data_full.json")), Random(0)
    remarks = {
        "aside": [text for text, _ in clinc["oos_test"]],
        "cancellation": [text for text, intent in clinc["test"] if intent == "cancel"],
    }
    scripts = []
    for kind in (kind for kind, count in KINDS.items() for _ in range(count)):
        task, other = random.sample(tasks, 2)
        errand = _errand(task, random, corrects=kind == "correction")
        if kind in ("digression", *remarks):
            errand["interrupts_at"] = random.choice([*errand["answers"]] or [f"{task.flow}_confirmed"])
            errand[kind] = random.choice(remarks[kind]) if kind in remarks else _errand(other, random)
        scripts.append({"kind": kind, **errand})
    random.shuffle(scripts)
    return scripts


def scripted_users() -> dict[str, str]:
    tasks = read_tasks()
    questions = _questions(tasks)
    domain, flows = _project(tasks, questions)
    files = {
        "config.yml": {
            "pipeline": [{"name": "CompactLLMCommandGenerator"}],
            "policies": [{"name": "FlowPolicy"}],
        },
        "domain.yml": domain,
        "data/flows.yml": flows,
        "users.json": {"questions": questions, "scripts": _scripts(tasks)},
    }
    # JSON is YAML too, and is written alike by every release, which keeps the checksum.
    return {name: json.dumps(content, indent=1, ensure_ascii=False) for name, content in files.items()}
