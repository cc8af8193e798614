"""CPU time to train the policies and to predict, as bots and conversations grow.

python -m benchmarks.stories_speed

Imports are left out. A prediction's time is from a conversation of 5,000 turns, early and late in it, and
includes bringing the summary of the conversation up to date.
"""

import json
import logging
import random
import resource
import statistics
import tempfile
import time
from pathlib import Path

from rejoinder import jsontext
from rejoinder.conversation import events as ev
from rejoinder.conversation.snapshot import take_snapshot
from rejoinder.conversation.tracker import Tracker
from rejoinder.dialogue.ensemble import Ensemble
from rejoinder.project.loading import project_from_yaml
from rejoinder.training.dialogue.fit import train_dialogue

RULES, MEMORY = {"name": "RulePolicy"}, {"name": "MemoizationPolicy"}
CONFIGS = {
    "rules, memoization": [RULES, MEMORY],
    "rules, augmented memoization": [RULES, {"name": "AugmentedMemoizationPolicy"}],
    "rules, augmented memoization of 5": [RULES, {"name": "AugmentedMemoizationPolicy", "max_history": 5}],
    "rules, learned": [RULES, {"name": "TEDPolicy", "max_history": 5}],
    "the default four": [],
}


def random_bot(size):
    """`size` each of rules and stories, with half as many intents for each and a tenth as many slots."""
    draw = random.Random(0)
    intents, slots = [f"intent_{n}" for n in range(size // 2)], [f"slot_{n}" for n in range(size // 10)]

    def turn():
        intent = draw.choice(intents)
        setting = [{"slot_was_set": [draw.choice(slots)]}] if draw.random() < 0.1 else []
        return [{"intent": intent}, {"action": f"action_{intent}_{draw.randrange(2)}"}, *setting]

    return {
        "intents": intents + [f"question_{n}" for n in range(size)],
        "actions": [f"action_{it}_{n}" for it in intents for n in (0, 1)]
        + [f"answer_{n}" for n in range(size)],
        "slots": {slot: {"type": "text", "mappings": [{"type": "custom"}]} for slot in slots},
        "rules": [
            {"rule": f"r{n}", "steps": [{"intent": f"question_{n}"}, {"action": f"answer_{n}"}]}
            for n in range(size)
        ],
        "stories": [
            {"story": f"s{n}", "steps": [step for _ in range(5) for step in turn()]} for n in range(size)
        ],
    }


def layered_bot(width, layers=10):
    """Each layer's blocks lead to all of the next one's, and those of the fifth also back to themselves."""
    stories = []
    for layer in range(layers):
        for n in range(width):
            before = [{"checkpoint": f"c{layer}"}] if layer else []
            after = [{"checkpoint": f"c{layer + (layer != 4 or n % 2)}"}] if layer < layers - 1 else []
            steps = [*before, {"intent": f"intent_{n}"}, {"action": f"action_{layer}_{n}"}, *after]
            stories.append({"story": f"{layer}-{n}", "steps": steps})
    actions = [f"action_{layer}_{n}" for layer in range(layers) for n in range(width)]
    return {"intents": [f"intent_{n}" for n in range(width)], "actions": actions, "stories": stories}


def train(bot, policies):
    project = project_from_yaml(json.dumps(bot | {"policies": policies}))
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        train_dialogue(project.stories, project.domain, project.config, Path(folder))
        trained = time.process_time()
        ensemble = Ensemble.load(Path(folder), project.domain)
        figures = {
            "train_s": round(trained - started, 2),
            "load_ms": round(1000 * (time.process_time() - trained)),
        }
    return project.domain, ensemble, figures


def converse(domain, ensemble, turns=5000):
    """Random intents, so that memoization mostly misses and every policy is asked. Ten slots fill up."""
    draw, tracker, times = random.Random(0), Tracker("someone", domain.slots_by_name), []
    intents = [intent for intent in domain.intents if intent.startswith(("intent", "question"))]
    tracker.update(ev.ActionExecuted("action_listen"))
    for _ in range(turns):
        tracker.update(ev.UserUttered("words", {"name": draw.choice(intents), "confidence": 1.0}))
        if draw.random() < 0.1:
            tracker.update(ev.SlotSet(f"slot_{draw.randrange(10)}", "filled"))
        spent = []
        while len(spent) < 4 and not (spent and tracker.latest_action_name == "action_listen"):
            started = time.thread_time()
            best = ensemble.predict(tracker)
            spent.append(time.thread_time() - started)
            action = best.action if len(spent) < 4 and best.confidence > 0.3 else "action_listen"
            tracker.extend([*best.events, ev.ActionExecuted(action, hide_rule_turn=best.hide_rule_turn)])
        times.append(1000 * statistics.mean(spent))
    summary = take_snapshot(tracker, ensemble.summariser)["base"]["summary"]
    return {
        "early_ms": round(statistics.median(times[10:210]), 3),
        "late_ms": round(statistics.median(times[-200:]), 3),
        "summary_bytes": len(jsontext.dumps(summary)),
    }


def main():
    logging.disable()
    train(random_bot(10), [])  # the imports
    for width in (27, 108):
        figures = train(layered_bot(width), [])[2]
        figures["peak_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"{10 * width} blocks in ten layers with a cycle; the default four:", json.dumps(figures))
    for size in (100, 1000):
        for name, policies in CONFIGS.items():
            domain, ensemble, figures = train(random_bot(size), policies)
            print(f"{size} rules and stories; {name}:", json.dumps(figures | converse(domain, ensemble)))


if __name__ == "__main__":
    main()
