"""Reads and checks a domain's slots and forms."""

from collections.abc import Mapping

from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.project.flow_reader import read_rejections
from rejoinder.project.nodes import Node, suggestion

_TYPES = ("text", "bool", "float", "categorical", "list", "any")
_TYPE_ALIASES = {"unfeaturized": "any", "boolean": "bool"}
_SLOT_KEYS = (
    "type",
    "holds",
    "influence_conversation",
    "initial_value",
    "mappings",
    "values",
    "min_value",
    "max_value",
    "validation",
    "shared_for_coexistence",
)
_HOLDING_KEYS = ("earliest", "latest", "days", "hours", "whole", "timezone", "locale")
_OLD_SLOT_KEYS = ("auto_fill", "value_reset_delay")
_NEEDED_KEY = {
    "from_entity": "entity",
    "from_text": None,
    "from_intent": "value",
    "from_trigger_intent": "value",
    "custom": None,
    "controlled": None,
    "from_llm": None,
}
_MAPPING_KEYS = ("type", "entity", "role", "group", "intent", "not_intent", "value", "action", "conditions")
_FLOW_MAPPING_KEYS = ("allow_nlu_correction", "run_action_every_turn", "coexistence_system")


def read_slot(name: str, node: Node) -> Json:
    what = f"the slot '{name}'"
    slot = {key: part.plain() for key, part in node.mapping(what).items()}
    if "holds" in slot:
        from rejoinder.project.typed_slots import read_holding

        node.allow_only((*_SLOT_KEYS, *_HOLDING_KEYS), what)
        slot |= read_holding(name, node)
        kind = slot["type"]
    elif "type" not in slot:
        raise _bound_without_holds(node) or node.fault(
            f"The slot '{name}' needs a 'type': one of {', '.join(_TYPES)}."
        )
    elif (kind := _type(name, node)) is None:
        slot = {
            key: value for key, value in slot.items() if key in ("initial_value", "mappings", "auto_fill")
        }
    elif fault := _bound_without_holds(node):
        raise fault
    else:
        node.allow_only((*_SLOT_KEYS, *_OLD_SLOT_KEYS), what)
    slot = {**slot, "type": kind or "any"}
    _check_influence(name, node, slot)
    node["values"].items("'values'")
    if kind == "float" and "holds" not in slot:
        _check_range(name, node)
    if "mappings" in node:
        slot["mappings"] = [_mapping(item, name) for item in node["mappings"].items("'mappings'")]
    if "validation" in slot:
        slot["validation"] = _validation(name, node["validation"])
    if "shared_for_coexistence" in slot:
        node["shared_for_coexistence"].flag("'shared_for_coexistence'")
    return slot


def _bound_without_holds(node: Node) -> ProjectError | None:
    key = next(filter(node.__contains__, _HOLDING_KEYS), None)
    return node[key].fault(f"'{key}' needs a line such as 'holds: date' in its slot.") if key else None


def _validation(name: str, node: Node) -> Json:
    node.allow_only(("rejections", "refill_utter"), "a slot's validation")
    return {
        "rejections": [rejection.as_written() for rejection in read_rejections(node["rejections"])],
        "refill_utter": node["refill_utter"].text("'refill_utter'").strip() or f"utter_ask_{name}",
    }


def _type(name: str, node: Node) -> str | None:
    """None stands for a class of the project's own."""
    written = node["type"].name("the slot's 'type'")
    kind = written.rpartition(".")[2].removesuffix("Slot") if written.startswith("rasa.") else written
    if (kind := _TYPE_ALIASES.get(kind.lower(), kind.lower())) in _TYPES:
        return kind
    if "." not in written.strip("."):
        advice = suggestion(written, _TYPES) or f" Use one of {', '.join(_TYPES)}."
        raise node["type"].fault(f"The slot '{name}' has the unknown type '{written}'.{advice}")
    node["type"].warn(f"The slot class '{written}' is not run, so '{name}' keeps its value as it is given.")
    return None


def steers_by_own_class(slot: Node) -> bool:
    written = str(slot["type"].value)
    is_own = "." in written.strip(".") and not written.startswith("rasa.")
    return is_own and slot["influence_conversation"].value is not False


def _check_influence(name: str, node: Node, slot: Json) -> None:
    influence = node["influence_conversation"]
    if influence.value is None:
        slot.pop("influence_conversation", None)
    elif influence.flag("'influence_conversation'") and node["type"].value in ("any", "unfeaturized"):
        raise influence.fault(
            f"'{name}' may hold anything, so it cannot influence the conversation. Change its type."
        )


def _check_range(name: str, node: Node) -> None:
    low = node["min_value"].number("'min_value'") if "min_value" in node else 0
    high = node["max_value"].number("'max_value'") if "max_value" in node else 1
    if low >= high:
        raise node.fault(f"The slot '{name}' needs a 'max_value' above its 'min_value', which is {low}.")


def _mapping(node: Node, slot: str) -> Json:
    parts = node.mapping(f"a mapping of '{slot}'")
    if (kind := node["type"].text("a mapping's 'type'").strip()) not in _NEEDED_KEY:
        advice = suggestion(kind, _NEEDED_KEY) or f" Give it a 'type' from: {', '.join(_NEEDED_KEY)}."
        raise node.fault(f"A mapping of the slot '{slot}' has the unknown type '{kind}'.{advice}")
    mapping = {key: _mapping_part(key, part) for key, part in parts.items()}
    if (needed := _NEEDED_KEY[kind]) and mapping.get(needed) is None:
        raise node.fault(f"The '{kind}' mapping of the slot '{slot}' needs a '{needed}:' line.")
    node.check_keys((*_MAPPING_KEYS, *_FLOW_MAPPING_KEYS), "a mapping")
    return mapping


def _mapping_part(key: str, node: Node) -> object:
    if key == "conditions":
        return [_condition(item) for item in node.items("'conditions'")]
    if key in ("intent", "not_intent"):
        return _names(node, f"'{key}'")
    if key in ("type", "entity", "role", "group", "action", "run_action_every_turn"):
        return node.text(f"'{key}'").strip() or None
    if key == "allow_nlu_correction":
        return node.flag(f"'{key}'")
    return node.plain()


def _condition(node: Node) -> Json:
    node.allow_only(("active_loop", "requested_slot", "active_flow"), "a mapping's condition")
    return {key: part.text(f"'{key}'").strip() or None for key, part in node.mapping("a condition").items()}


def _names(node: Node, what: str) -> str | list[str] | None:
    return [item.name(what) for item in node.items(what)] if node.is_list else node.text(what).strip() or None


def read_form(name: str, node: Node) -> Json:
    """In the 2.0 format `required_slots` comes back as a dict, from each slot to its mappings."""
    parts = node.mapping(f"the form '{name}'")
    required = node["required_slots"]
    if parts.keys() - {"required_slots", "ignored_intents"}:
        if "required_slots" in node or not all(_holds_mappings(part) for part in parts.values()):
            node.allow_only(("required_slots", "ignored_intents"), f"the form '{name}'")
        # Before Rasa 2.6 the slots stood directly under the form's name.
        required = Node({key: part for key, part in parts.items() if key != "ignored_intents"})
    form: Json = {}
    if "ignored_intents" in node:
        form["ignored_intents"] = _names(node["ignored_intents"], "an ignored intent")
    if required.is_mapping:
        form["required_slots"] = _mappings_by_slot(required.value)
    elif parts:
        form["required_slots"] = [item.name("a required slot") for item in required.items("'required_slots'")]
    return form


def _holds_mappings(node: Node) -> bool:
    return all(item.is_mapping for item in node.one_or_more())


def _mappings_by_slot(slots: Mapping[str, Node]) -> Json:
    return {slot: [_mapping(item, slot) for item in node.one_or_more()] for slot, node in slots.items()}
