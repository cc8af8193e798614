"""Loads a whole project, with the projects that its configuration lists under `imports`."""

import logging
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from rejoinder.errors import DomainError, ProjectError
from rejoinder.jsontext import Json
from rejoinder.project.config import CONFIG_KEYS, Config, config_from_document, read_config_document
from rejoinder.project.documents import data_documents, documents_with
from rejoinder.project.domain import Domain
from rejoinder.project.domain_reader import (
    DomainPart,
    as_served,
    by_name,
    defined_twice,
    domain_part,
    read_domain_part,
    whole_domain,
)
from rejoinder.project.files import find_files, usual_file, usual_folder
from rejoinder.project.flow_defaults import with_defaults
from rejoinder.project.flow_reader import flows_from_documents
from rejoinder.project.flows import Flow
from rejoinder.project.imports import TRAINING_DATA, imported_documents
from rejoinder.project.nlu_data import NluData
from rejoinder.project.nlu_reader import nlu_from_documents
from rejoinder.project.nodes import Node, located
from rejoinder.project.response_reader import read_responses
from rejoinder.project.stories import (
    ActionStep,
    OrStep,
    SlotStep,
    Step,
    StoryData,
    UserStep,
    all_steps,
)
from rejoinder.project.story_reader import stories_from_documents
from rejoinder.project.strays import DATA_KEYS, DOMAIN_KEYS, check_sections
from rejoinder.project.yaml_io import parse_document

logger = logging.getLogger(__name__)

_DECLARATIONS = ("intents", "entities", "slots", "forms", "actions")

_Step = TypeVar("_Step", bound=Step)


@dataclass(frozen=True)
class Project:
    """All that a model is trained from."""

    config: Config
    domain: Domain
    nlu: NluData
    stories: StoryData
    # By id, with the default patterns. Empty for a project that has no flow of its own.
    flows: Mapping[str, Flow] = field(default_factory=dict)


def load_project(config: Path | None, domain: Path | None, data: Sequence[Path]) -> Project:
    """Reads and checks a project's files.

    None stands for a file that the project does without. A path that is given must exist.
    """
    settings = read_config_document(config)
    imported_domains, imported_data = imported_documents(settings)
    own_data = data_documents(data)
    parts = [read_domain_part(domain)] if domain else []
    parts += [domain_part(document) for document in imported_domains]
    documents = {Path(document.file).resolve(): document for document in (*imported_data, *own_data)}
    if domain:
        _check_nothing_is_lost(parts[0], own_data, documents.keys())
    whole = Domain(*whole_domain(parts, has_flows=_has_flows(documents.values())))
    if domain:
        _check_no_domain_lies_unread(whole, documents_with(_DECLARATIONS, find_files(data)))
    return _assembled(config_from_document(settings), whole, list(documents.values()))


def _check_no_domain_lies_unread(domain: Domain, data: Sequence[Node]) -> None:
    for document in data:
        for section in filter(document.__contains__, _DECLARATIONS):
            part = domain_part(document.only([section]))
            if lost := next((place for place in part.sources if place not in domain.sources), None):
                raise ProjectError(
                    f"'{lost[1]}' is not in the domain, since '{section}' is not read from this file. "
                    "Move it to the domain, or put the domain's files in one folder, named by --domain.",
                    part.sources[lost],
                )


def _check_nothing_is_lost(domain: DomainPart, data: Sequence[Node], data_files: Container[Path]) -> None:
    """Between the domain's files and the data's."""
    for (section, name), source in domain.sources.items():
        if section == "data" and Path(source.file).resolve() not in data_files:
            raise ProjectError(f"'{name}' is not read from the domain. Move it to a file in data/.", source)
    declared = domain.data.get("responses") or {}
    for document in data:
        for name, variations in read_responses(document["responses"].only(declared)).items():
            if declared[name] and variations != declared[name]:
                raise defined_twice(
                    name, document["responses"][name].source, domain.sources["responses", name]
                )


def project_from_yaml(text: str) -> Project:
    """One document that mixes configuration, domain and data. It can name no file and no variable."""
    document = parse_document(text)
    sections = document.mapping("a project")
    check_sections(document.only(sections.keys() - set(CONFIG_KEYS)))
    domain_keys = {*DOMAIN_KEYS, "config", "version"}
    config = config_from_document(document.only(sections.keys() - domain_keys - set(DATA_KEYS)))
    data = [document.only(TRAINING_DATA)]
    domain = Domain(*whole_domain([domain_part(document.only(domain_keys))], has_flows=_has_flows(data)))
    return _assembled(config, domain, data)


def default_config_path(folder: Path = Path()) -> Path | None:
    return usual_file("config", folder)


def required_domain_path() -> Path:
    if path := default_domain_path():
        return path
    raise DomainError("There is no domain.yml or domain folder here. Name the domain with --domain.")


def default_domain_path(folder: Path = Path()) -> Path | None:
    """Where a project keeps its domain when no flag says. Some keep its files among the data."""
    several = usual_folder("domain", folder) or usual_folder("domains", folder)
    file = usual_file("domain", folder)
    if file and several and documents_with(DOMAIN_KEYS, find_files([several])):
        raise ProjectError(
            f"Both {file} and {several}/ hold a domain, and only one is read. Name it with --domain, or move "
            "the file into the folder."
        )
    if found := file or several:
        return found
    data = usual_folder("data", folder)
    return data if data and documents_with(("intents",), find_files([data])) else None


def _assembled(config: Config, domain: Domain, documents: Sequence[Node]) -> Project:
    nlu, written = nlu_from_documents(documents), stories_from_documents(documents)
    stories = StoryData(
        [replace(story, steps=[_for_training(step) for step in story.steps]) for story in written.stories],
        [replace(rule, steps=[_for_training(step) for step in rule.steps]) for rule in written.rules],
    )
    for step in all_steps(stories):
        if isinstance(step, SlotStep) and (place := domain.sources.get(("slot classes", step.name))):
            raise ProjectError(
                f"The class of the slot '{step.name}' cannot run here, and {step.source} depends on it. "
                "Have an action set a categorical slot instead, or give this one "
                "'influence_conversation: false'.",
                place,
            )
    domain = Domain(as_served(_with_bot_texts(_with_retrieval(domain, nlu), stories)), domain.sources)
    if flows := flows_from_documents(documents):
        domain, flows = with_defaults(domain, flows, config)
    if domain.typed_slots:
        from rejoinder.project.typed_slots import with_typed_defaults

        domain = with_typed_defaults(domain, config)
    domain.has_documents = config.search_policy is not None
    return Project(config, domain, replace(nlu, responses=domain.responses), stories, flows)


def _has_flows(documents: Iterable[Node]) -> bool:
    return any(document["flows"].value for document in documents)


def _for_training(step: _Step) -> _Step:
    """Dialogue sees `faq`, never `faq/hours`."""
    if isinstance(step, OrStep):
        return replace(
            step, alternatives=[[_for_training(it) for it in choice] for choice in step.alternatives]
        )
    if isinstance(step, UserStep) and step.intent and "/" in step.intent:
        intent = step.intent.partition("/")[0]
        logger.warning(
            located(step.source, f"'{step.intent}' is read as '{intent}': stories cannot tell more.")
        )
        return replace(step, intent=intent)
    return step


def _with_retrieval(domain: Domain, nlu: NluData) -> Json:
    data = domain.as_dict()
    intents, actions = by_name(data.get("intents")), by_name(data.get("actions"))
    for name in sorted({example.intent for example in nlu.examples if example.is_retrieval}):
        settings = dict(domain.intent_properties.get(name, {}))
        if name in domain.intent_properties:
            # Rasa swaps the two settings for their outcome here, and then no longer applies them.
            settings.pop("use_entities", None)
            settings.pop("ignore_entities", None)
            settings["used_entities"] = sorted(domain.used_entities(name))
        intents[name] = {name: settings | {"is_retrieval_intent": True}}
        actions[f"utter_{name}"] = f"utter_{name}"
    responses = {**domain.responses, **nlu.responses}
    return data | {
        "intents": list(intents.values()),
        "actions": list(actions.values()),
        "responses": responses,
    }


def _with_bot_texts(data: Json, stories: StoryData) -> Json:
    texts = {step.text for step in all_steps(stories) if isinstance(step, ActionStep) and step.text}
    return data | {"e2e_actions": sorted(texts.union(data.get("e2e_actions", ())))} if texts else data
