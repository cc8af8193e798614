"""Adds the default patterns, and the slots and responses that they use, to a project with flows."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from rejoinder.conversation.names import ACTION_TRIGGER_SEARCH, LANGUAGE_SLOT
from rejoinder.project.config import Config
from rejoinder.project.domain import Domain
from rejoinder.project.domain_reader import as_served, by_name, domain_part, whole_domain
from rejoinder.project.flow_reader import flows_from_documents
from rejoinder.project.flows import DEFAULTS_FILE, Flow
from rejoinder.project.nodes import Node
from rejoinder.project.yaml_io import parse_document


@cache
def default_patterns() -> Mapping[str, Flow]:
    return flows_from_documents([_document()])


def default_responses() -> list[str]:
    return list(_document()["responses"].value)


@cache
def _document() -> Node:
    return parse_document(Path(__file__).with_name("patterns.yml").read_text("utf-8"), DEFAULTS_FILE)


def with_defaults(
    domain: Domain, flows: Mapping[str, Flow], config: Config
) -> tuple[Domain, dict[str, Flow]]:
    defaults, _ = whole_domain(
        [domain_part(_document().only(("intents", "slots", "responses")))], has_flows=True
    )
    defaults["slots"][LANGUAGE_SLOT]["initial_value"] = config.language_tag
    if config.additional_languages:
        languages = [config.language_tag, *config.additional_languages]
        defaults["slots"][LANGUAGE_SLOT] |= {"type": "categorical", "values": languages}
    own = domain.as_dict()
    added = {section: by_name(own.get(section)) for section in ("intents", "slots", "responses")}
    for section, entries in added.items():
        entries |= {name: it for name, it in by_name(defaults[section]).items() if name not in entries}
    for slot in defaults["slots"]:
        # The project's action asks in place of our response.
        if f"action_ask_{slot}" in domain.user_actions and f"utter_ask_{slot}" not in domain.responses:
            added["responses"].pop(f"utter_ask_{slot}", None)
    data = as_served(own | added | {"intents": list(added["intents"].values())})
    patterns = {name: it for name, it in default_patterns().items() if name not in flows}
    if config.search_policy and (search := patterns.get("pattern_search")):
        steps = {key: replace(step, name=ACTION_TRIGGER_SEARCH) for key, step in search.steps.items()}
        patterns[search.id] = replace(search, steps=steps)
    return Domain(data, domain.sources, has_flows=True), {**flows, **patterns}
