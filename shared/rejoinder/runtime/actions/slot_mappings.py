"""Filling slots from the latest message, by the domain's mappings."""

from typing import Any

from rejoinder.conversation.events import BotUttered, Event, SlotSet
from rejoinder.conversation.names import ACTION_VALIDATE_SLOT_MAPPINGS, DEFAULT_SLOTS, REFUSAL, REQUESTED_SLOT
from rejoinder.conversation.state import Slot
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import ActionRejectedError
from rejoinder.jsontext import Json, as_list
from rejoinder.project.domain import Domain, takes_intent
from rejoinder.runtime.actions.builtin import Context, supposing
from rejoinder.runtime.actions.custom import run_custom


def extract_slots(tracker: Tracker, context: Context) -> list[Event]:
    """When flows have the turn, commands have filled the slots, and only the mappings' actions are left."""
    flows = context.effects.model.flows
    system = "CALM" if flows and flows.has_the_turn(tracker) else "NLU"
    extracted: list[SlotSet] = []
    called: set[str] = set()
    for slot in context.domain.slots:
        if slot.mappings and slot.name not in DEFAULT_SLOTS:
            extracted += _extract(slot, tracker, context, called, system)
    if system == "CALM" or ACTION_VALIDATE_SLOT_MAPPINGS not in context.domain.user_actions:
        return list(extracted)
    candidates = [event for event in extracted if REFUSAL not in event.metadata]
    verdict = _ask(ACTION_VALIDATE_SLOT_MAPPINGS, supposing(tracker, candidates), context)
    return with_unjudged(verdict, extracted)


def with_unjudged(verdict: list[Event], candidates: list[SlotSet]) -> list[Event]:
    """A validator's events, and then the candidates that it had no opinion on."""
    judged = {event.key for event in verdict if isinstance(event, SlotSet)}
    return [*verdict, *(event for event in candidates if event.key not in judged)]


def _extract(slot: Slot, tracker: Tracker, context: Context, called: set[str], system: str) -> list[SlotSet]:
    """The first mapping that yields a value wins. A custom action runs once however many slots name it."""
    events: list[SlotSet] = []
    domain = context.domain
    for mapping in slot.mappings:
        if mapping.get("coexistence_system") not in (None, "SHARED", system):
            continue
        if mapping["type"] in ("custom", "controlled"):
            action = mapping.get("run_action_every_turn") or mapping.get("action")
            if action and action not in called and _applies(mapping, slot, tracker, domain):
                called.add(action)
                events += [event for event in _ask(action, tracker, context) if isinstance(event, SlotSet)]
        elif (
            system == "NLU"
            and (values := _values(mapping, tracker, domain))
            and _applies(mapping, slot, tracker, domain)
        ):
            value = values if slot.type == "list" else values[-1]
            if value is not None and slot.name in domain.typed_slots:
                from rejoinder.runtime.actions import typed_slots

                if event := typed_slots.extracted(slot.name, mapping, values, tracker, context):
                    return [*events, event]
            elif value is not None or tracker.get_slot(slot.name) is not None:
                return [*events, SlotSet(slot.name, value)]
    return events


def _values(mapping: Json, tracker: Tracker, domain: Domain) -> list[Any]:
    match mapping["type"]:
        case "from_entity" if tracker.latest_message.entities:
            entity, role, group = mapping["entity"], mapping.get("role"), mapping.get("group")
            if entity in domain.entity_properties:
                return list(tracker.get_latest_entity_values(entity, role, group))
        case "from_text":
            return [tracker.latest_message.text]
        case "from_intent":
            if domain.intent_properties.keys() >= set(filter(None, as_list(mapping.get("intent")))):
                return [mapping.get("value")]
        case "from_trigger_intent" if tracker.active_loop_name:
            loops = [condition.get("active_loop") for condition in mapping.get("conditions") or ()]
            if not loops or tracker.active_loop_name in loops:
                return [mapping.get("value")]
    return []


def _applies(mapping: Json, slot: Slot, tracker: Tracker, domain: Domain) -> bool:
    if not _intent_fits(mapping, tracker, domain):
        return False
    if mapping["type"] == "from_trigger_intent":
        return True
    return _conditions_hold(mapping, slot, tracker) and not _is_ambiguous(mapping, slot, tracker, domain)


def _intent_fits(mapping: Json, tracker: Tracker, domain: Domain) -> bool:
    form, conditions = domain.forms.get(tracker.active_loop_name or ""), mapping.get("conditions")
    is_in_form = form and (not conditions or any(it.get("active_loop") == form.name for it in conditions))
    ignored = form.ignored_intents if form and is_in_form else ()
    return takes_intent(mapping, tracker.latest_message.intent_name, ignored)


def _conditions_hold(mapping: Json, slot: Slot, tracker: Tracker) -> bool:
    if not (conditions := mapping.get("conditions")):
        return True
    if any(condition.get("active_flow") for condition in conditions):
        under_way = [frame.get("flow_id") for frame in tracker.stack]
        if any(condition.get("active_flow") in under_way for condition in conditions):
            return True
        conditions = [condition for condition in conditions if not condition.get("active_flow")]
    loop, requested = tracker.active_loop, tracker.get_slot(REQUESTED_SLOT)
    if loop is None:
        return any(condition.get("active_loop") is None for condition in conditions)
    if loop.rejected and requested == slot.name:
        return False
    return any(
        condition.get("active_loop") == loop.name
        and (condition.get(REQUESTED_SLOT) or requested) == requested
        for condition in conditions
    )


def _is_ambiguous(mapping: Json, slot: Slot, tracker: Tracker, domain: Domain) -> bool:
    """An entity that could fill several slots of the active form fills only the one being asked for."""
    form = domain.forms.get(tracker.active_loop_name or "")
    if mapping["type"] != "from_entity" or form is None or slot.name not in form.required_slots:
        return False
    rivals = (domain.slots_by_name[name] for name in form.required_slots if name in domain.slots_by_name)
    uses = sum(other == mapping for rival in rivals for other in rival.mappings)
    return uses > 1 and tracker.get_slot(REQUESTED_SLOT) != slot.name


def _ask(action: str, tracker: Tracker, context: Context) -> list[Event]:
    """Such an action may only set slots and speak. One that declines sets none."""
    try:
        events = run_custom(action, tracker, context)
    except ActionRejectedError:
        return []
    return [event for event in events if isinstance(event, SlotSet | BotUttered)]
