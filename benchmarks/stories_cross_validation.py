"""Cross-validates the learned policy on the training stories of some projects, by default Rasa's demo bots.

python -m benchmarks.stories_cross_validation [PROJECT ...]

Each project's rules stay, and TEDPolicy alone stands for its other policies. Only the steps that no rule
decides are counted. The fifth that stories.py tests on is left out altogether.
"""

import argparse
import json
import logging
import math
import random
import tempfile
from pathlib import Path

from benchmarks.public import BOTS, fetched
from rejoinder.conversation import events as ev
from rejoinder.conversation.tracker import Tracker
from rejoinder.dialogue.ensemble import Ensemble
from rejoinder.project.config import Component, Config
from rejoinder.project.loading import default_domain_path, load_project
from rejoinder.project.stories import CheckpointStep, StoryData
from rejoinder.training.dialogue.fit import train_dialogue
from rejoinder.training.dialogue.paths import Walk

FOLDS = 5
PATHS_PER_STORY = 3


def read(folder):
    project = load_project(None, default_domain_path(folder), [folder / "data"])
    stories = project.stories.stories
    held = set(random.Random(0).sample(range(len(stories)), len(stories) // 5))
    return project, [story for index, story in enumerate(stories) if index not in held]


def cross_validate(project, stories, max_history):
    """For each step: whether it was right, the confidence, and the score of the right action."""
    whole = [story for story in stories if not any(isinstance(step, CheckpointStep) for step in story.steps)]
    rules = Component("RulePolicy", {"enable_fallback_prediction": False, "check_for_contradictions": False})
    config = Config(policies=[rules, Component("TEDPolicy", {"max_history": max_history})])
    for fold in range(FOLDS):
        tested = whole[fold::FOLDS]
        training = StoryData([story for story in stories if story not in tested], project.stories.rules)
        with tempfile.TemporaryDirectory() as folder:
            train_dialogue(training, project.domain, config, Path(folder))
            ensemble = Ensemble.load(Path(folder), project.domain)
        for story in tested:
            for path in Walk([story], project.domain).paths[:PATHS_PER_STORY]:
                yield from replay(ensemble, Tracker(story.name), path.events())


def replay(ensemble, tracker, events):
    for index, event in enumerate(events):
        if index and isinstance(event, ev.ActionExecuted):
            expected, best = event.action_name or event.action_text, ensemble.predict(tracker)
            if best.action == tracker.active_loop_name != expected:
                tracker.update(ev.ActionExecutionRejected(best.action))
                best = ensemble.predict(tracker)
            if best.policy != "RulePolicy" or not best.scores:
                yield (
                    bool(best.scores) and best.action == expected,
                    best.confidence,
                    best.scores.get(expected, 0),
                )
        tracker.update(event)


def figures(steps):
    def share(test):
        return round(100 * sum(test(right, sure) for right, sure, _ in steps) / len(steps), 1)

    return {
        "steps": len(steps),
        "right": share(lambda right, sure: right),
        "right_at_0.3": share(lambda right, sure: right and sure > 0.3),
        "wrong_at_0.3": share(lambda right, sure: not right and sure > 0.3),
        "right_at_0.7": share(lambda right, sure: right and sure > 0.7),
        "wrong_at_0.7": share(lambda right, sure: not right and sure > 0.7),
        "log_loss": round(-sum(math.log(score + 0.01) for *_, score in steps) / len(steps), 3),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("projects", type=Path, nargs="*")
    parser.add_argument("--max-history", type=int, default=5, help="0 for none")
    args = parser.parse_args()
    logging.disable()
    for folder in args.projects or map(fetched, BOTS):
        if steps := list(cross_validate(*read(folder), args.max_history)):
            print(folder.name, json.dumps(figures(steps)))


if __name__ == "__main__":
    main()
