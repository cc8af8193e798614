"""The flows part of a model: the checked flows, and the settings of the components that serve them."""

import logging
from collections.abc import Container, Sequence
from dataclasses import replace

from rejoinder.conversation.names import SEARCH_POLICY
from rejoinder.errors import ProjectError
from rejoinder.flows.trained import FORMAT
from rejoinder.jsontext import Json, as_list
from rejoinder.project.checks import Finding, Severity, refuse
from rejoinder.project.config import Component
from rejoinder.project.loading import Project
from rejoinder.project.nodes import Node
from rejoinder.training.components import checked_settings, table_of
from rejoinder.training.llm_settings import check_timezone, llm_of, prompt_of, unknown_groups

logger = logging.getLogger(__name__)

_GENERATORS = (
    "CompactLLMCommandGenerator",
    "SearchReadyLLMCommandGenerator",
    "SingleStepLLMCommandGenerator",
    "MultiStepLLMCommandGenerator",
    "LLMCommandGenerator",
)
_ROUTERS = ("IntentBasedRouter", "LLMBasedRouter")
_ADAPTER = "NLUCommandAdapter"
_LACKING = {
    "IntentlessPolicy": "No response is picked for small talk, so action_trigger_chitchat declines it.",
}
_POLICIES = ("FlowPolicy", *_LACKING)
_COMPONENTS = (*_GENERATORS, *_ROUTERS, _ADAPTER, *_POLICIES)
_GENERATOR_DEFAULTS = {
    "minimize_num_calls": True,
    "include_date_time": True,
    "timezone": "UTC",
    "only_when_unsure": False,
}
_RETRIEVAL_DEFAULTS = {"active": True, "num_flows": 20, "turns_to_embed": 1, "should_embed_slots": True}
_ROUTER_KEYS = ("calm_entry", "nlu_entry", "llm", "prompt_template", "prompt")


def without_flow_components(project: Project) -> Project:
    config = project.config
    pipeline, policies = (
        [it for it in components if it.short_name not in (*_COMPONENTS, SEARCH_POLICY)]
        for components in (config.pipeline, config.policies)
    )
    for component in _named(project, _COMPONENTS) if not project.flows else ():
        raise ProjectError(
            f"{component.short_name} works with flows, and the data holds none. Add a file with 'flows:' "
            "to data/, or remove this component.",
            component.source,
        )
    if (
        (project.flows or config.search_policy)
        and not policies
        and (steps := project.stories.rules or project.stories.stories)
    ):
        raise ProjectError(
            "No policy would use this or any other story or rule. Add '- name: RulePolicy' and "
            "'- name: MemoizationPolicy' under 'policies'.",
            steps[0].source,
        )
    return replace(project, config=replace(config, pipeline=pipeline, policies=policies))


def train_flows(project: Project) -> Json:
    settings, findings = _settings(project), _findings(project)
    refuse([(it.source, it.message) for it in findings if it.severity is Severity.ERROR])
    for finding in findings:
        if finding.severity is Severity.WARNING:
            logger.warning("%s", finding)
    return settings | {"format": FORMAT, "flows": [flow.as_json() for flow in project.flows.values()]}


def check_flows_project(project: Project) -> list[Finding]:
    try:
        _settings(project)
    except ProjectError as error:
        return [Finding(Severity.ERROR, str(error)), *_findings(project)]
    return _findings(project)


def _findings(project: Project) -> list[Finding]:
    # It imports Jinja, which training a story assistant has no use for.
    from rejoinder.training.flow_checks import check_flows

    findings = [
        Finding(Severity.WARNING, f"{it.short_name} is not supported. {_LACKING[it.short_name]}", it.source)
        for it in _named(project, _LACKING)
    ]
    is_listed = all(component.source.line for component in project.config.policies)
    if is_listed and not _named(project, ["FlowPolicy"]):
        message = "No policy would run the flows. Add '- name: FlowPolicy' under 'policies'."
        findings.append(Finding(Severity.ERROR, message, project.config.policies[0].source))
    if gap := _gap_in_understanding(project):
        findings.append(Finding(Severity.WARNING, gap, project.config.source))
    findings += unknown_groups(_named(project, (*_GENERATORS, *_ROUTERS)), project.config)
    return [*findings, *check_flows(project, uses_nlu=_uses_nlu(project))]


def _gap_in_understanding(project: Project) -> str | None:
    if _named(project, _GENERATORS) and project.config.has_encoder:
        return None
    if project.nlu.examples and all(it.short_name in _COMPONENTS for it in project.config.pipeline):
        return "Nothing in the pipeline learns from the NLU examples. Add '- name: DIETClassifier'."
    if not (project.nlu.examples or _has_llm(project)):
        return (
            "Only buttons and payloads are understood. For free text, add '- name: "
            "CompactLLMCommandGenerator' to the pipeline, with an encoder or an 'llm'."
        )
    return None


def _has_llm(project: Project) -> bool:
    return any(component.settings.get("llm") for component in _named(project, _GENERATORS))


def _settings(project: Project) -> Json:
    for component in project.config.pipeline:
        if "CommandGenerator" in component.name and component.short_name not in _GENERATORS:
            raise ProjectError(
                f"'{component.name}' is a command generator written for Rasa Pro, and cannot run here. Name "
                "CompactLLMCommandGenerator in its place, which takes the same 'llm' and 'prompt_template'.",
                component.source,
            )
    generator, router = _only(project, _GENERATORS), _only(project, _ROUTERS)
    if not any(component.source.line for component in project.config.pipeline):
        # The project lists no pipeline of its own.
        generator = Component(_GENERATORS[0], source=project.config.source)
    return {
        "generator": generator and _generator(generator, project),
        "router": router and _router(router, project),
        "uses_nlu": _uses_nlu(project),
    }


def _uses_nlu(project: Project) -> bool:
    """With no language model named, intents are all there is, so they need no adapter to be listed."""
    return bool(_named(project, [_ADAPTER])) or not _has_llm(project)


def _generator(component: Component, project: Project) -> Json:
    own = (*_GENERATOR_DEFAULTS, "llm", "prompt_template", "prompt", "user_input", "flow_retrieval")
    _node(component, component.settings).check_keys(own, component.name)
    settings = checked_settings(component, _GENERATOR_DEFAULTS)
    check_timezone(settings["timezone"], component)
    limit = table_of(component, "user_input").get("max_characters", 420)
    if type(limit) is not int:
        raise ProjectError(
            "'max_characters' must be a whole number. With -1, any length is read.", component.source
        )
    retrieval = replace(component, settings=table_of(component, "flow_retrieval"))
    return settings | {
        "name": component.short_name,
        **llm_of(component),
        "prompt": prompt_of(component, project.config),
        "max_characters": limit,
        "flow_retrieval": checked_settings(retrieval, _RETRIEVAL_DEFAULTS),
    }


def _router(component: Component, project: Project) -> Json:
    calm, nlu = table_of(component, "calm_entry"), table_of(component, "nlu_entry")
    place = component.source
    _node(component, component.settings).check_keys(_ROUTER_KEYS, component.name)
    _node(component, calm).allow_only(["sticky"], "'calm_entry'")
    _node(component, nlu).allow_only(["sticky", "non_sticky"], "'nlu_entry'")
    entries = {"calm": calm.get("sticky"), "sticky": nlu.get("sticky"), "non_sticky": nlu.get("non_sticky")}
    router: Json = {
        "name": component.short_name,
        "llm": None,
        "prompt": None,
        "intents": {},
        "descriptions": {},
    }
    if router["name"] == "LLMBasedRouter":
        descriptions = {destination: str(text).strip() for destination, text in entries.items() if text}
        return router | {
            **llm_of(component),
            "prompt": prompt_of(component, project.config),
            "descriptions": descriptions,
        }
    for destination, intents in entries.items():
        for intent in map(str, as_list(intents)):
            if intent not in project.domain.intent_properties:
                raise ProjectError(
                    f"The router lists '{intent}', which is not an intent of the domain.", place
                )
            if router["intents"].setdefault(intent, destination) != destination:
                raise ProjectError(f"The router lists '{intent}' twice. Keep one.", place)
    return router


def _node(component: Component, table: Json) -> Node:
    return Node({key: Node(True, component.source.file, component.source.line) for key in table})


def _only(project: Project, names: Container[str]) -> Component | None:
    first, second, *_ = *_named(project, names), None, None
    if first and second:
        raise ProjectError(f"{first.name} already does what {second.name} would. Keep one.", second.source)
    return first


def _named(project: Project, names: Container[str]) -> Sequence[Component]:
    return [it for it in (*project.config.pipeline, *project.config.policies) if it.short_name in names]
