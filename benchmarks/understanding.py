"""The local command generator, beyond what `tasks.py` reports, on the same project and users.

python -m benchmarks.understanding [sure] [flows] [names]
"""

import json
import logging
import statistics
import sys
import tempfile
import time
from collections import Counter
from itertools import product
from pathlib import Path

import yaml

from benchmarks.public import fetched
from benchmarks.scripted_user import Json, User, is_same, scripts
from rejoinder.model.model import Model, load_model
from rejoinder.project.loading import load_project
from rejoinder.runtime.effects import Effects
from rejoinder.runtime.turn import Turn
from rejoinder.training.archive import train_model

_CONFIG = "pipeline: [name: CompactLLMCommandGenerator]\npolicies: [name: FlowPolicy]"
# Model-written, and none is among the phrases that the reader was fitted on.
_NAMES = {
    "British and Irish": "Oliver Hughes;Charlotte Evans;Harry Clarke;Aoife Gallagher;Megan Price;Callum Reid",
    "West African": "Temitope Balogun;Yaw Boateng;Ifeoma Nwosu;Mamadou Ndiaye;Abena Owusu;Chinonso Eze",
    "South Asian": "Arundhati Kulkarni;Harpreet Dhillon;Shreya Das;Faisal Qureshi;Nuwan Perera;Tahmina Akter",
    "East Asian": "Zhao Jianhua;Kobayashi Takumi;Choi Seo-yeon;Lam Ka Wai;Hoang Duc;Xu Yifan",
    "West Asian": "Mustafa al-Khatib;Salma Mansour;Nasrin Ghorbani;Walid Benali;Huda Saleh;Kourosh Tehrani",
    "Latin American": "Ximena Rojas;Thiago Oliveira;Camila Gutiérrez;Yaretzi Cruz;Renato Leite;Andrés Muñoz",
    "Slavic": "Wojciech Zieliński;Milica Jovanović;Svetlana Orlova;Bohdan Tkach;Zdeněk Dvořák;Vesna Kovač",
}
_SENTENCES = ("{}", "my name is {}", "it's for {}, thanks", "{} please", "put it under {}")


class Conversation:
    def __init__(self, model: Model) -> None:
        self._model, self.tracker, self.turns = model, model.tracker("user", []), list[tuple[Json, Turn]]()

    def __call__(self, line: Json) -> list[str]:
        turn = Turn(self.tracker, Effects(self._model, "rest"))
        turn.hear(line["text"])
        turn.act_until_listening()
        turn.end()
        self.turns.append((line, turn))
        return [reply["text"] for reply in turn.replies]


def _trained(domain: dict, flows: dict) -> Model:
    with tempfile.TemporaryDirectory() as scratch:
        files = {"config.yml": _CONFIG, "domain.yml": json.dumps(domain), "flows.yml": yaml.safe_dump(flows)}
        for name, text in files.items():
            Path(scratch, name).write_text(text)
        config, domain_file, data = (Path(scratch, name) for name in files)
        return load_model(train_model(load_project(config, domain_file, [data]), Path(scratch)))


def _project() -> tuple[dict, dict]:
    folder = fetched("scripted-users")
    return tuple(json.loads((folder / name).read_bytes()) for name in ("domain.yml", "data/flows.yml"))


def _play(model: Model, script: Json) -> Conversation:
    User(conversation := Conversation(model)).run(script)
    return conversation


def _is_right(line: Json, turn: Turn, script: Json) -> bool:
    """The flow that was meant, and every value that the message gives, with none besides."""
    commands = turn.message.parse_data["commands"]
    values = {it["name"]: it["value"] for it in commands if "name" in it}
    others = [it.get("flow", it["command"]) for it in commands if "name" not in it]
    if line["text"] in (script.get("aside"), script.get("cancellation")):
        return not values and (others == ["cancel flow"]) == (script["kind"] == "cancellation")
    opened = [line["starts"]] if "starts" in line else []
    if not opened and not line["values"]:
        # What is left is a yes.
        return not others and [str(value).lower() for value in values.values()] == ["true"]
    has_same_slots = others == opened and values.keys() == line["values"].keys()
    return has_same_slots and all(is_same(value, line["values"][name]) for name, value in values.items())


def sure() -> dict:
    model, counts = _trained(*_project()), Counter[tuple[bool, bool]]()
    for script in scripts():
        for line, turn in _play(model, script).turns:
            counts[
                turn.message.parse_data["understood_locally"]["is_sure"], _is_right(line, turn, script)
            ] += 1
    kept, passed_on = (counts[is_sure, True] + counts[is_sure, False] for is_sure in (True, False))
    return {
        "turns": counts.total(),
        "calls_saved": round(100 * kept / counts.total(), 1),
        "kept_right": round(100 * counts[True, True] / kept, 1),
        "unsure_right": round(100 * counts[False, True] / passed_on, 1),
    }


def _with_flows(count: int) -> Model:
    """The project's flows, and others about unrelated things, each with three slots of its own."""
    domain, flows = _project()
    verbs = (
        "Insure",
        "Repair",
        "Register",
        "Engrave",
        "Recycle",
        "Appraise",
        "Polish",
        "Donate",
        "Measure",
        "Paint",
    )
    things = (
        "violin kayak telescope carpet fence drone statue tractor wardrobe aquarium saddle helmet kiln loom"
    )
    things += " anvil canoe harp sled easel oar"
    for verb, thing in list(product(verbs, things.split()))[: count - len(flows["flows"])]:
        slots = [f"{verb}_{thing}_{part}".lower() for part in ("owner", "date", "weight")]
        domain["slots"] |= {slot: {"type": "text"} for slot in slots}
        domain["responses"] |= {f"utter_ask_{slot}": [{"text": f"Which {slot}?"}] for slot in slots}
        steps = [{"collect": slot} for slot in slots]
        flows["flows"][f"{verb}_{thing}".lower()] = {"description": f"{verb} a {thing}", "steps": steps}
    return _trained(domain, flows)


def flows() -> dict:
    """The two models take turns, so that a busy machine slows both alike."""
    models, times = {count: _with_flows(count) for count in (20, 200)}, {20: [], 200: []}
    for script, count in product(scripts()[:60], models):
        started = time.perf_counter()
        turns = len(_play(models[count], script).turns)
        times[count].append((time.perf_counter() - started) / turns * 1000)
    few, many = (statistics.median(it) for it in times.values())
    return {"turn_ms_20": round(few, 1), "turn_ms_200": round(many, 1), "ratio": round(many / few, 2)}


def names() -> dict:
    """The share that is stored whole at the first try, with capitals and without."""
    responses = {"utter_ask_guest": [{"text": "Whose name is it in?"}], "utter_done": [{"text": "{guest}"}]}
    flow = {"description": "Book a table", "steps": [{"collect": "guest"}, {"action": "utter_done"}]}
    model = _trained(
        {"slots": {"guest": {"type": "text"}}, "responses": responses}, {"flows": {"book": flow}}
    )

    def is_found(name: str, sentence: str) -> bool:
        (say := Conversation(model))({"text": "book a table"})
        return say({"text": sentence.format(name)})[0] == name

    found = {}
    for origin, listed in _NAMES.items():
        typed = [way for name in listed.split(";") for way in (name, name.lower())]
        found[origin] = round(100 * statistics.mean(is_found(*pair) for pair in product(typed, _SENTENCES)))
    return found


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for part in (sure, flows, names):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(part.__name__, json.dumps(part()))
