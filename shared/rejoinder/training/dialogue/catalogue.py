"""Every built-in policy name of Rasa 2 and 3, and what stands in for it here."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from rejoinder.conversation.names import ACTION_DEFAULT_FALLBACK, FLOW_POLICY, SEARCH_POLICY
from rejoinder.dialogue.policy import Policy
from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.config import Component, Config
from rejoinder.project.nodes import located, suggestion
from rejoinder.project.own_code import OwnCodeError, own_subclass
from rejoinder.training.components import by_short_name, checked_settings, log_stand_in

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Choice:
    """A configured policy. `settings` has every setting that applies to it, `priority` included."""

    name: str
    kind: str
    settings: Json
    source: Source


@dataclass(frozen=True)
class _Builtin:
    kind: str
    defaults: Json
    note: str = ""


_MEMORY = {"priority": 3, "max_history": 0, "use_nlu_confidence_as_score": False}
_RULES = {
    "priority": 4,
    "core_fallback_threshold": 0.3,
    "core_fallback_action_name": ACTION_DEFAULT_FALLBACK,
    "enable_fallback_prediction": True,
    "restrict_rules": True,
    "check_for_contradictions": True,
    "use_nlu_confidence_as_score": False,
}
_LEARNED = _Builtin(
    "learned",
    {"priority": 1, "max_history": 0, "e2e_confidence_threshold": 0.5, "random_seed": 0},
    "is the built-in learned policy",
)
_THRESHOLDS = {"priority": 5, "nlu_threshold": 0.3, "ambiguity_threshold": 0.1, "core_threshold": 0.3}

BUILTINS: Mapping[str, _Builtin] = {
    "RulePolicy": _Builtin("rules", _RULES),
    "MemoizationPolicy": _Builtin("memoization", _MEMORY),
    "AugmentedMemoizationPolicy": _Builtin("memoization", _MEMORY),
    "TEDPolicy": _LEARNED,
    "EmbeddingPolicy": _LEARNED,
    "KerasPolicy": _LEARNED,
    "SklearnPolicy": _LEARNED,
    "UnexpecTEDIntentPolicy": _Builtin(
        "unexpected",
        {
            "priority": 2,
            "max_history": 0,
            "tolerance": 0.0,
            "ignore_intents_list": [],
            "ranking_length": 10,
            "random_seed": 0,
        },
        "is the built-in model of which intents stories expect",
    ),
    "FormPolicy": _Builtin("part of rules", {}, "is part of RulePolicy"),
    "MappingPolicy": _Builtin("part of rules", {}, "is a rule for each intent that has 'triggers'"),
    "FallbackPolicy": _Builtin("fallback", _THRESHOLDS | {"fallback_action_name": ACTION_DEFAULT_FALLBACK}),
}


def choose_policies(config: Config) -> list[Choice]:
    choices = [_choice(component) for component in config.policies]
    kinds = {choice.kind for choice in choices}
    if "part of rules" in kinds and "rules" not in kinds:
        # Rasa 2's older policies neither fell back nor checked stories.
        lenient = {"enable_fallback_prediction": False, "check_for_contradictions": False}
        choices.append(Choice("RulePolicy", "rules", _RULES | lenient, config.source))
    return choices


def log_choices(config: Config, choices: Sequence[Choice]) -> None:
    by_priority: dict[int, Choice] = {}
    for component, choice in zip(config.policies, choices, strict=False):
        if builtin := BUILTINS.get(choice.name):
            ignored = [key for key in component.settings if key not in builtin.defaults]
            log_stand_in(replace(component, name=choice.name), builtin.note, ignored, builtin.defaults)
        if "priority" in choice.settings:
            first = by_priority.setdefault(choice.settings["priority"], choice)
            if first is not choice:
                message = f"{first.name} and {choice.name} have the same priority, so the first wins a tie."
                logger.warning(located(choice.source, message))


def _choice(component: Component) -> Choice:
    component = by_short_name(component, BUILTINS)
    if not (builtin := BUILTINS.get(component.name)):
        return _own(component)
    component = replace(component, settings=_featurizer_history(component) | component.settings)
    return Choice(
        component.name, builtin.kind, checked_settings(component, builtin.defaults), component.source
    )


def _featurizer_history(component: Component) -> Json:
    match component.settings.get("featurizer"):
        case [{"max_history": window}, *_]:
            return {"max_history": window}
    return {}


def _own(component: Component) -> Choice:
    if component.name == "TwoStageFallbackPolicy":
        raise ProjectError(
            "TwoStageFallbackPolicy is a rule since Rasa 2. In its place, add FallbackClassifier to the "
            "pipeline, and a rule with the steps 'intent: nlu_fallback', 'action: action_two_stage_fallback' "
            "and 'active_loop: action_two_stage_fallback'.",
            component.source,
        )
    if "." not in component.name:
        advice = (
            suggestion(component.name, [*BUILTINS, FLOW_POLICY, SEARCH_POLICY])
            or " Name a class of your own by its import path."
        )
        raise ProjectError(f"There is no policy called '{component.name}'.{advice}", component.source)
    try:
        policy = own_subclass(component.name, Policy)
    except OwnCodeError as error:
        raise ProjectError(
            f"{error} A class written for Rasa does not run here. Remove it from 'policies', or rewrite it "
            "as a subclass of rejoinder.Policy, which has one method to fill in "
            "(see docs/reference/policies.md).",
            component.source,
        ) from error
    priority = checked_settings(component, {"priority": policy.priority})
    return Choice(component.name, "own", component.settings | priority, component.source)
