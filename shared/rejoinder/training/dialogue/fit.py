"""From stories, rules and the configured policies to a folder that an `Ensemble` loads."""

import gc
import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from itertools import count
from pathlib import Path

from rejoinder import jsontext
from rejoinder.dialogue.ensemble import FORMAT, POLICIES_FILE
from rejoinder.dialogue.history import Needs
from rejoinder.dialogue.policy import Policy
from rejoinder.jsontext import Json
from rejoinder.project.checks import refuse
from rejoinder.project.config import Config
from rejoinder.project.domain import Domain
from rejoinder.project.nodes import located
from rejoinder.project.own_code import own_subclass
from rejoinder.project.stories import StoryData
from rejoinder.training.components import storable
from rejoinder.training.dialogue.catalogue import Choice, choose_policies, log_choices
from rejoinder.training.dialogue.checks import domain_faults
from rejoinder.training.dialogue.material import Material, memorise, story_beginnings

logger = logging.getLogger(__name__)


@contextmanager
def _without_collecting() -> Iterator[None]:
    """Paths are millions of objects with no cycle, which Python's collector would search over and over."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collecting()
def train_dialogue(
    stories: StoryData, domain: Domain, config: Config, folder: Path, *, augmentation: int = 50
) -> bool:
    """Return whether the result may be reused. It may not if it depends on the user's code."""
    choices = choose_policies(config)
    log_choices(config, choices)
    if all(choice.kind != "rules" for choice in choices):
        logger.warning(located(config.source, "Without RulePolicy, /restart and /back do nothing."))
    logger.info("Training the policies on %d stories and %d rules.", len(stories.stories), len(stories.rules))
    windows = [choice.settings["max_history"] for choice in choices if "max_history" in choice.settings]
    material = Material(stories, domain, choices, max(windows, default=2) if all(windows) else None)
    refuse(list(domain_faults(material, config, choices)))
    folder.mkdir(parents=True, exist_ok=True)
    trainer = _Trainer(material, folder, augmentation)
    policies = [
        {"name": choice.name.rpartition(".")[2], "kind": choice.kind, "priority": choice.settings["priority"]}
        | learned
        for choice in choices
        if (learned := trainer.train(choice))
    ]
    needs = asdict(trainer.needs)
    needs["key"] = _summary_key(needs, domain)
    (folder / POLICIES_FILE).write_text(
        jsontext.dumps({"format": FORMAT, "needs": needs, "policies": policies})
    )
    return all(choice.kind != "own" for choice in choices)


class _Trainer:
    """Trains one policy after another, and gathers what they will need to know of a conversation."""

    def __init__(self, material: Material, folder: Path, augmentation: int) -> None:
        self._material, self._folder, self._augmentation = material, folder, augmentation
        self._numbers = count()
        self.needs = Needs()

    def train(self, choice: Choice) -> Json | None:
        match choice.kind:
            case "rules":
                return self._rules(choice)
            case "memoization":
                return self._memoization(choice)
            case "learned" | "unexpected":
                return self._learned(choice)
            case "fallback":
                return self._fallback(choice)
            case "own":
                return self._own(choice)
        return None

    def _rules(self, choice: Choice) -> Json:
        settings, needs = choice.settings, self.needs
        fallback = {settings["core_fallback_action_name"]: float(settings["core_fallback_threshold"])}
        check = settings["check_for_contradictions"]
        tables, faults = self._material.rule_tables(settings["restrict_rules"], check)
        refuse(faults)
        slots, loops = tables.rule_only() if check else ([], [])
        depth = max(needs.rule_depth, tables.depth)
        self.needs = replace(needs, rule_depth=depth, rule_only_slots=slots, rule_only_loops=loops)
        return tables.as_json() | {
            "fallback": fallback if settings["enable_fallback_prediction"] else {},
            "use_nlu_confidence_as_score": settings["use_nlu_confidence_as_score"],
        }

    def _memoization(self, choice: Choice) -> Json:
        window, examples = choice.settings["max_history"], self._material.stories
        self._keep(window)
        augmented = choice.name == "AugmentedMemoizationPolicy"
        if augmented and window:
            self.needs = replace(self.needs, late_window=max(self.needs.late_window, window))
        elif augmented:
            self.needs = replace(self.needs, story_beginnings=story_beginnings(examples))
        actions = frozenset(self._material.domain.action_names_or_texts)
        return choice.settings | {"augmented": augmented, "memory": memorise(examples, window, actions)}

    def _learned(self, choice: Choice) -> Json | None:
        if not self._material.stories:
            logger.info("There are no stories for %s to learn from.", choice.name)
            return None
        from rejoinder.training.dialogue import learned

        logger.info("Training %s.", choice.name)
        self._keep(learned.window_for(choice.settings))
        train = learned.train_actions if choice.kind == "learned" else learned.train_intents
        file = self._folder / f"weights-{next(self._numbers)}.npz"
        return train(self._material, choice.settings, self._augmentation, file)

    def _fallback(self, choice: Choice) -> Json:
        return choice.settings | dict.fromkeys(
            ("nlu_action", "core_action"), choice.settings["fallback_action_name"]
        )

    def _own(self, choice: Choice) -> Json:
        policy = own_subclass(choice.name, Policy)
        learned = policy.train(choice.settings, self._material.domain, self._material.data)
        stored = storable(learned, choice.name, choice.source)
        return {"path": choice.name, "settings": choice.settings, "learned": stored}

    def _keep(self, window: int) -> None:
        self.needs = replace(self.needs, window=max(self.needs.window, window))


def _summary_key(needs: Json, domain: Domain) -> str:
    """Stays the same when only responses change, so that conversations need no replay after retraining."""
    steering = [domain.as_dict().get(section) for section in ("intents", "entities", "slots")]
    return hashlib.sha256(ascii([FORMAT, needs, steering]).encode()).hexdigest()[:16]
