"""Reads a domain's files into checked parts, and joins the parts."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rejoinder.errors import DomainError, ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.documents import FORMAT_VERSION, documents_with, format_version
from rejoinder.project.domain_v2 import upgraded
from rejoinder.project.files import find_files
from rejoinder.project.nodes import Node, expand_known_variables, located
from rejoinder.project.response_reader import read_responses
from rejoinder.project.slot_reader import read_form, read_slot, steers_by_own_class
from rejoinder.project.strays import DOMAIN_KEYS, check_endings, check_sections
from rejoinder.project.yaml_io import parse_document, read_document, resolve_scalar

logger = logging.getLogger(__name__)

DEFAULT_SESSION_CONFIG = {"session_expiration_time": 60, "carry_over_slots_to_new_session": True}

_LISTS = ("intents", "entities", "actions")
_TABLES = ("forms", "responses", "slots")

# The last two are written by Rasa, in a domain that it has served.
_INTENT_KEYS = ("use_entities", "ignore_entities", "triggers", "is_retrieval_intent", "used_entities")
_SETTINGS = (
    "use_entities",
    "ignore_entities",
    "triggers",
    "roles",
    "groups",
    "influence_conversation",
    "send_domain",
)
# What a `Domain` is made of: its data, and where each name was declared.
DomainData = tuple[Json, Mapping[tuple[str, str], Source]]


@dataclass
class DomainPart:
    """What one or more of a domain's files declare."""

    data: Json = field(default_factory=dict)
    # Where each name was declared, by section and name.
    sources: dict[tuple[str, str], Source] = field(default_factory=dict)


def merged(parts: Sequence[DomainPart], *, may_override: bool) -> DomainPart:
    """Several parts as one.

    A later part's names come before an earlier one's.

    A project may override what it imports. Among its own files, nothing says which definition was meant.
    """
    filled = [part for part in parts if any(value for key, value in part.data.items() if key != "version")]
    if len(filled) < 2:
        return filled[0] if filled else DomainPart()
    whole = DomainPart()
    for part in reversed(filled):
        whole.sources |= part.sources
    for part in filled:
        whole.data |= {key: value for key, value in part.data.items() if value and not whole.data.get(key)}
    whole.data |= {section: _merged_section(section, filled, may_override) for section in (*_LISTS, *_TABLES)}
    whole.data["e2e_actions"] = sorted({text for part in filled for text in part.data.get("e2e_actions", ())})
    sessions = (part.data.get("session_config") for part in filled)
    whole.data["session_config"] = next((it for it in sessions if it and it != DEFAULT_SESSION_CONFIG), None)
    return whole


def _merged_section(section: str, parts: Sequence[DomainPart], may_override: bool) -> Any:
    tables = [by_name(part.data.get(section)) for part in parts]
    first: Json = {}
    places: dict[str, Source | None] = {}
    for part, table in zip(parts, tables, strict=True):
        for name, entry in table.items():
            place = part.sources.get((section, name))
            # A bare name in a list only declares, so it yields to one with settings.
            if first.get(name, name) == name:
                first[name], places[name] = entry, place
            elif entry not in (first[name], name) and may_override:
                logger.warning(
                    located(place, f"'{name}' is also defined at {places[name]}, which is the one used.")
                )
            elif entry not in (first[name], name):
                raise defined_twice(name, place, places[name])
    joined = {name: first[name] for table in reversed(tables) for name in table}
    return list(joined.values()) if section in _LISTS else joined


def defined_twice(name: str, here: Source | None, there: Source | None) -> ProjectError:
    return ProjectError(f"'{name}' is also defined, differently, at {there}. Keep one of the two.", here)


def by_name(section: Any) -> Json:
    """Each entry of a section as it is written, under its name."""
    return dict(section) if isinstance(section, dict) else {name_of(entry): entry for entry in section or ()}


def name_of(entry: str | Json) -> str:
    return entry if isinstance(entry, str) else next(iter(entry))


def as_served(data: Json) -> Json:
    """The shape that Rasa serves: no empty section, sorted intents, a version and session settings."""
    data = {"version": FORMAT_VERSION} | {
        key: value for key, value in data.items() if value not in (None, "", [], {})
    }
    if "intents" in data:
        data["intents"] = sorted(data["intents"], key=name_of)
    return data | {"session_config": data.get("session_config") or dict(DEFAULT_SESSION_CONFIG)}


def domain_from_yaml(text: str) -> DomainData:
    with _as_domain_fault():
        return whole_domain([domain_part(parse_document(text))])


def domain_from_dicts(dicts: Sequence[Json]) -> DomainData:
    return whole_domain([domain_part(Node.of(data)) for data in dicts])


def whole_domain(parts: Sequence[DomainPart], *, has_flows: bool | None = None) -> DomainData:
    """The parts as one domain in Rasa 3's shape.

    Where parts disagree, the earlier one wins. `has_flows` is None for a domain read without its data.
    """
    whole = merged(parts, may_override=True)
    slots = dict(whole.data.get("slots") or {})
    for name, slot in slots.items():
        place = whole.sources.get(("unmapped slots", name))
        if "mappings" in slot or "auto_fill" in slot:
            continue
        if place and has_flows is False:
            raise DomainError(
                f"The slot '{name}' needs 'mappings'. Write 'mappings: [{{type: from_entity, entity: "
                f"{name}}}]' to fill it from an entity, or 'mappings: [{{type: custom}}]' if an action "
                "sets it.",
                place,
            )
        if place or has_flows:
            slots[name] = slot | {"mappings": [{"type": "from_llm"}]}
    return as_served(upgraded(whole.data | {"slots": slots})), whole.sources


def read_domain_part(path: Path) -> DomainPart:
    with _as_domain_fault():
        return merged([domain_part(it) for it in domain_documents(Path(path))], may_override=False)


def domain_documents(path: Path) -> list[Node]:
    if not path.is_dir():
        document = expand_known_variables(read_document(path))
        check_sections(document)
        return [document]
    check_endings([path])
    documents = documents_with((*DOMAIN_KEYS, "templates"), find_files([path]))
    if not documents:
        raise DomainError(
            "This folder holds no domain file: none has 'intents' or 'responses'.", Source(str(path))
        )
    return documents


@contextmanager
def _as_domain_fault() -> Iterator[None]:
    try:
        yield
    except ProjectError as error:
        fault = DomainError(str(error))
        fault.source = error.source
        raise fault from error


def domain_part(document: Node) -> DomainPart:
    part = DomainPart()
    with _as_domain_fault():
        for key, node in document.mapping("the domain").items():
            # Rasa 1.x called responses templates.
            section = "responses" if key == "templates" and "responses" not in document else key
            part.data[section] = _section(section, node, document, part)
            if section in (*_LISTS, *_TABLES):
                for name, place in _declarations(section, node):
                    part.sources.setdefault((section, name), place.source)
        if document["forms"].is_list:
            # A bare list names forms that are written in Python, which makes them actions too.
            listed = part.data.setdefault("actions", [])
            listed += [name for name in part.data["forms"] if name not in listed]
    return part


def _section(key: str, node: Node, document: Node, part: DomainPart) -> Any:
    match key:
        case "intents" | "entities" | "actions":
            return _listed(node, key, {"intents": _intent, "entities": _entity, "actions": _action}[key])
        case "responses":
            return read_responses(node)
        case "slots":
            return _slots(node, part, needs_mappings=format_version(document) >= (3,))
        case "forms" if node.is_list:
            return {item.name("a form's name"): {"required_slots": []} for item in node.items("'forms'")}
        case "forms":
            return {name: read_form(name, form) for name, form in node.mapping("'forms'").items()}
        case "e2e_actions":
            return [item.text("an end-to-end action") for item in node.items("'e2e_actions'")]
        case "version":
            return node.text("'version'")
        case "session_config" | "config":
            return _settings(key, node)
        case "nlu" | "stories" | "rules" | "flows" if node.value:
            part.sources["data", key] = node.source
    return node.plain()


def _slots(section: Node, part: DomainPart, *, needs_mappings: bool) -> Json:
    slots = section.mapping("'slots'")
    for name, slot in slots.items():
        if steers_by_own_class(slot):
            part.sources["slot classes", name] = slot["type"].source
        if needs_mappings and "mappings" not in slot:
            part.sources["unmapped slots", name] = slot.source
    return {name: read_slot(name, slot) for name, slot in slots.items()}


def _declarations(key: str, section: Node) -> list[tuple[str, Node]]:
    """Each name with what stands under it. A bare name has an empty node."""
    if section.is_mapping and key not in _LISTS:
        return list(section.value.items())
    found = []
    for item in section.items(f"'{key}'"):
        if not item.is_mapping:
            found.append((item.name(f"an item of '{key}'"), Node(None, item.file, item.line)))
        elif misplaced := next((name for name in list(item.value)[1:] if name in _SETTINGS), None):
            raise item[misplaced].fault(f"Indent '{misplaced}' further than the name that it belongs to.")
        else:
            found += item.value.items()
    return found


def _listed(section: Node, key: str, read_settings: Callable[[Node], Json]) -> list[str | Json]:
    """Intents, entities and actions are each a bare name, or a name with settings under it."""
    listed: dict[str, str | Json] = {}
    for name, node in _declarations(key, section):
        if " - " in name:
            raise node.fault(f"'{name}' is two items run together. Indent every dash of the list alike.")
        if node.value and not node.is_mapping:
            node.warn(f"What follows '{name}:' is not read. Settings are 'key: value'.")
        entry = {name: read_settings(node)} if node.value and node.is_mapping else name
        if name in listed:
            if listed[name] != entry:
                raise node.fault(
                    f"'{name}' is listed twice under '{key}', with different settings. Keep one."
                )
            node.warn(f"'{name}' is listed twice under '{key}'. Remove one.")
        listed[name] = entry
    return list(listed.values())


def _intent(node: Node) -> Json:
    node.check_keys(_INTENT_KEYS, "an intent")
    settings: Json = node.plain()
    for key in ("use_entities", "ignore_entities"):
        if key in settings and not (key == "use_entities" and settings[key] is True):
            listed = node[key].one_or_more() if settings[key] else ()
            settings[key] = [item.name(f"an item of '{key}'") for item in listed]
    if "triggers" in node:
        settings["triggers"] = node["triggers"].name("the action after 'triggers'")
    return settings


def _entity(node: Node) -> Json:
    node.check_keys(("roles", "groups", "influence_conversation"), "an entity")
    settings: Json = node.plain()
    for key in settings.keys() & {"roles", "groups"}:
        settings[key] = [item.name(f"an item of '{key}'") for item in node[key].one_or_more()]
    if isinstance(settings.get("influence_conversation"), str):
        message = "'influence_conversation' counts as true here. Write true or false, without quotes."
        node["influence_conversation"].warn(message)
    return settings


def _action(node: Node) -> Json:
    node.check_keys(("send_domain",), "an action")
    if node["send_domain"].value is not None:
        node["send_domain"].flag("'send_domain'")
    return dict(node.plain())


def _settings(key: str, node: Node) -> Json:
    known = ("session_expiration_time", "carry_over_slots_to_new_session", "store_entities_as_slots")
    settings = {
        name: part.plain() for name, part in node.mapping(f"'{key}'").items() if part.value is not None
    }
    node.check_keys(known, f"'{key}'")
    for name in filter(known.__contains__, settings):
        part = node[name]
        if name != "session_expiration_time":
            part.flag(f"'{name}'")
        else:
            # A number that came from a variable, or stands in quotes, is text.
            minutes = replace(part, value=resolve_scalar(part.text(f"'{name}'").strip()))
            settings[name] = minutes.number(f"'{name}'")
            if settings[name] < 0:
                raise part.fault(f"'{name}' cannot be negative. With 0, sessions never expire.")
    return settings
