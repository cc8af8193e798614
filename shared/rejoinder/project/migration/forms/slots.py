"""The slots' mappings for flows, and which slots outlast their flow."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from rejoinder.conversation.names import DEFAULT_ACTIONS, REQUESTED_SLOT
from rejoinder.jsontext import Json, as_list
from rejoinder.project.domain import Domain, Form, takes_intent
from rejoinder.project.migration.forms.action_code import ActionCode
from rejoinder.project.migration.forms.adapter import Adapter
from rejoinder.project.migration.forms.questions import Questions
from rejoinder.project.migration.forms.tasks import Task
from rejoinder.project.stories import ActionStep, CheckpointStep, SlotStep, StoryData, all_steps

_LOOP, _FLOW = "active_loop", "active_flow"


def mappings_for_flows(slot: str, domain: Domain, tasks: Sequence[Task], gone: Collection[str]) -> list[Json]:
    """A form that stays keeps its conditions, beside those of its flows."""
    mappings = []
    for mapping in domain.slots_by_name[slot].mappings:
        conditions = mapping.get("conditions") or []
        kept = [it for it in conditions if it.get(_LOOP) not in gone]
        is_spent = mapping["type"] == "from_trigger_intent" and domain.forms.keys() <= {*gone}
        if (kept or not conditions) and not is_spent:
            mappings.append(mapping | {"conditions": kept} if conditions else mapping)
        for task in tasks:
            for added in _in_flow(mapping, slot, task, domain):
                alike = (it for it in mappings if it.get("conditions") and _bare(it) == _bare(added))
                if (known := next(alike, None)) is None:
                    mappings.append(added)
                else:
                    new = [it for it in added["conditions"] if it not in known["conditions"]]
                    known["conditions"] = [*known["conditions"], *new]
    return mappings


def _bare(mapping: Json) -> Json:
    return mapping | {"conditions": None}


def _in_flow(mapping: Json, slot: str, task: Task, domain: Domain) -> Iterator[Json]:
    conditions = mapping.get("conditions") or []
    loops = [it.get(_LOOP) for it in conditions if _FLOW not in it]
    is_asked = any(slot in domain.forms[form].required_slots for form in task.forms)
    if mapping["type"] == "from_trigger_intent":
        if any(form in loops for form in task.forms) or not conditions:
            yield from _at_the_start(mapping | {"type": "from_intent"}, task)
        return
    if None in loops and is_asked:
        yield from _at_the_start(mapping, task)
    for condition in (it for it in conditions if it.get(_LOOP) in task.forms):
        form = domain.forms[condition[_LOOP]]
        questions = _questions(mapping, slot, condition.get(REQUESTED_SLOT), form, domain)
        ignored = [*as_list(mapping.get("not_intent")), *form.ignored_intents]
        is_narrowed = form.ignored_intents and not mapping.get("intent")
        in_flow = [{_FLOW: task.id, REQUESTED_SLOT: it} for it in questions] or [{_FLOW: task.id}]
        narrowed = {"not_intent": list(dict.fromkeys(ignored))} if is_narrowed else {}
        yield mapping | narrowed | {"conditions": in_flow}


def _questions(mapping: Json, slot: str, requested: str | None, form: Form, domain: Domain) -> list[str]:
    """Those at which the mapping applies. With none, it applies at all."""
    if mapping["type"] != "from_entity" or slot not in form.required_slots:
        return [requested] if requested else []
    others = {it: domain.slots_by_name[it].mappings for it in form.required_slots if it != slot}
    if not requested:
        # An entity that could fill several of a form's slots fills the one that is asked for.
        return [slot] if any(mapping in theirs for theirs in others.values()) else []
    if requested != slot or any(_entity(it) == _entity(mapping) for own in others.values() for it in own):
        return [requested]
    # At a later question it is a correction, unless it may only be a part of free text.
    later = form.required_slots[form.required_slots.index(slot) + 1 :]
    return [slot, *(it for it in later if it != slot and not any(map(_is_free_text, others[it])))]


def _entity(mapping: Json) -> list[str | None]:
    return [mapping.get(key) for key in ("entity", "role", "group")]


def _is_free_text(mapping: Json) -> bool:
    return bool(mapping["type"] == "from_text")


def _at_the_start(mapping: Json, task: Task) -> Iterator[Json]:
    if intents := [intent for intent in task.intents if takes_intent(mapping, intent)]:
        rest = {key: value for key, value in mapping.items() if key not in ("not_intent", "conditions")}
        yield rest | {"intent": intents, "conditions": [{_FLOW: task.id}]}


def uncorrectable(slot: str, mappings: Sequence[Json]) -> bool:
    """Whether it is filled from an entity, but only in answer to its own question."""
    conditions = [it.get("conditions") or [{}] for it in mappings if it["type"] == "from_entity"]
    return bool(conditions) and all(it.get(REQUESTED_SLOT) == slot for some in conditions for it in some)


class SlotUsers:
    """Finds what uses a slot beside its flow. In doubt something does, as a form kept them all."""

    def __init__(
        self,
        domain: Domain,
        remaining: StoryData,
        forms: Mapping[str, Questions],
        code: ActionCode,
        adapter: Adapter,
    ) -> None:
        self._domain, self._forms, self._code, self._adapter = domain, forms, code, adapter
        self._steps = list(all_steps(remaining))

    def persisted(self, task: Task, others: Sequence[Task], in_flows: Collection[str]) -> dict[str, str]:
        """By slot, who else needs it. `in_flows` are the words of the flows that the project had already."""
        own = {*task.actions, *(action for form in task.forms for action in self._forms[form].actions)}
        elsewhere = {it.name for it in self._steps if isinstance(it, ActionStep) and it.name}
        elsewhere |= {action for other in others if other is not task for action in other.actions}
        own -= elsewhere
        texts = self._code.texts_outside(own, self._adapter.file)
        said = own | (self._code.texts_in(own) - texts - elsewhere)
        in_responses = json.dumps([it for name, it in self._domain.responses.items() if name not in said])
        is_code_missing = any(
            not self._code.class_of(action) and not action.startswith("utter_")
            for action in self._domain.user_actions.keys() - own - {*DEFAULT_ACTIONS}
            if not self._adapter.validates(action.removeprefix("validate_"))
        )
        in_stories = {it.name for it in self._steps if isinstance(it, SlotStep)}
        in_stories.update(
            name for it in self._steps if isinstance(it, CheckpointStep) for name in it.conditions
        )
        found = {}
        for slot in (slot for form in task.forms for slot in self._forms[form].slots):
            is_in_a_response = re.search(rf'{{{re.escape(slot)}}}|"name": "{re.escape(slot)}"', in_responses)
            needs = {
                "a rule or story": slot in in_stories
                and self._domain.slots_by_name[slot].influence_conversation,
                "a response": is_in_a_response,
                "other code": slot in texts or is_code_missing,
                "another form or flow": slot in in_flows
                or any(slot in it.slots for it in self._forms.values() if it.form not in task.forms)
                or any(f"slots.{slot} " in repr((it.tree, it.guard)) for it in others if it is not task),
            }
            if reader := next(filter(needs.get, needs), None):
                found[slot] = reader
        return found
