"""The commands that a message's intent and entities give, by the flows' triggers and the slots' mappings."""

from collections.abc import Iterator
from typing import Any

from rejoinder.conversation import names
from rejoinder.conversation.events import UserUttered
from rejoinder.flows import commands as cm
from rejoinder.flows.checking import active_flow_ids
from rejoinder.flows.commands import Command, Origin
from rejoinder.flows.scene import Scene
from rejoinder.jsontext import Json
from rejoinder.project.domain import takes_intent

_BUILT_IN: dict[str | None, type[Command]] = {
    names.INTENT_RESTART: cm.Restart,
    names.INTENT_SESSION_START: cm.StartSession,
    names.INTENT_SILENCE: cm.Silence,
}


def commands_of_intent(message: UserUttered, scene: Scene, origin: Origin) -> list[Command]:
    if built_in := _BUILT_IN.get(message.intent_name):
        return [built_in(origin=origin)]
    confidence = message.intent.get("confidence")
    triggered = [
        flow
        for flow in scene.flows.values()
        if flow.triggers.get(message.intent_name or "", 2) <= (1 if confidence is None else confidence)
    ]
    # Several flows may share a trigger, with guards to choose between them.
    opened = [flow.id for flow in triggered if scene.is_open(flow)][:1]
    starts = opened or [flow.id for flow in triggered[:1]]
    starting = starts if origin.is_trusted else opened
    is_digression = bool(starting) and scene.task is not None and scene.task.flow_id not in starting
    is_an_answer = origin is Origin.NLU and not is_digression
    values = dict(_mapped_values(message, scene, active_flow_ids(scene, starting), is_an_answer))
    if origin is Origin.BUTTON and scene.question and scene.question.slot in values:
        # The button was offered as an answer, and not as a way past some flow's guard.
        starts = opened
    return [
        *(cm.StartFlow(flow_id, origin=origin) for flow_id in starts),
        *(cm.SetSlot(slot, value, origin=origin) for slot, value in values.items()),
    ]


def _mapped_values(
    message: UserUttered, scene: Scene, active: list[str], is_an_answer: bool
) -> Iterator[tuple[str, Any]]:
    asked = question.slot if (question := scene.question) else None
    found: dict[str, tuple[Json, Any]] = {}
    for slot in scene.domain.slots:
        # The whole text is an answer to the open question, or a first value. It never replaces one.
        may_take_text = is_an_answer and (slot.name == asked or scene.slots[slot.name] is None)
        for mapping in scene.mappings_of(slot.name, active):
            fits = takes_intent(mapping, message.intent_name) and _question_fits(mapping, active, asked)
            if fits and (values := _values(mapping, message, may_take_text)):
                found[slot.name] = mapping, values if slot.type == "list" else values[-1]
                break
    for name, (mapping, value) in found.items():
        # What answers the open question is not also a new value for another slot with the same mapping.
        if name == asked or asked not in found or _source(found[asked][0]) != _source(mapping):
            yield name, value


def _values(mapping: Json, message: UserUttered, may_take_text: bool) -> list[Any]:
    match mapping["type"]:
        case "from_entity":
            wanted = _source(mapping)
            return [it["value"] for it in message.entities if _source(it | {"type": "from_entity"}) == wanted]
        case "from_intent":
            return [mapping.get("value")]
        case "from_text" if may_take_text and message.text:
            return [message.text]
    return []


def _source(mapping: Json) -> list[Any]:
    return [mapping.get(key) for key in ("type", "entity", "role", "group")]


def _question_fits(mapping: Json, active: list[str], asked: str | None) -> bool:
    """As in a form, `requested_slot` holds a mapping to one question."""
    conditions = [it for it in mapping.get("conditions") or () if it.get("active_flow") in active]
    return not conditions or any(it.get(names.REQUESTED_SLOT) in (None, asked) for it in conditions)
