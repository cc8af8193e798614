"""Corrections, where a validator has a say in what a slot keeps."""

from collections.abc import Iterator
from typing import Any

from rejoinder.conversation import events as ev
from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command
from rejoinder.flows.draft import Draft
from rejoinder.flows.frames import CORRECTION, well_formed_copy
from rejoinder.flows.scene import Scene, Task
from rejoinder.jsontext import Json

_VALIDATOR = "validate_"


def correct(draft: Draft) -> None:
    """Takes each flow back to its first corrected question, with the new values."""
    pattern = draft.topmost(CORRECTION) or {}
    values: Json = pattern.get("corrected_slots", {})
    earlier = {slot: draft.slots.get(slot) for slot in values}
    owner = None
    for task in draft.tasks:
        if slots := [slot for slot in values if slot in task.answered and draft.task_asking(slot) == task]:
            draft.rewind(task, slots)
            owner = task
    for slot, value in values.items():
        draft.answer(slot, value)
    if owner and _must_wait(draft, pattern):
        draft.remove([pattern])
        own = {slot: value for slot, value in earlier.items() if slot in draft.questions_of(owner.flow_id)}
        owner.root["correction"] = {"pattern": pattern, "earlier": own}


def _must_wait(draft: Draft, pattern: Json) -> bool:
    """Whether only the questions can tell which values will stand. One value's rejections are known ahead."""
    slots = pattern["corrected_slots"]
    is_open = len(slots) > 1 or any(_VALIDATOR + it in draft.domain.user_actions for it in slots)
    # While it waited, the flow would take the pattern's answers for its own.
    shares_slots = not draft.trained.shared_slots.isdisjoint(draft.trained.reset_at_end[CORRECTION])
    return is_open and pattern is draft.frames[-1] and not (pattern.get("is_reset_only") or shares_slots)


def is_judged(task: Task) -> bool:
    """Whether every value of the correction that waits has passed its question."""
    return not task.root["correction"]["earlier"].keys() & task.root.get("unchecked", {}).keys()


def go_on_with_pattern(draft: Draft, task: Task) -> None:
    """The pattern sees only the changes that were accepted, as the slots now hold them."""
    waiting, unchecked = task.root.pop("correction"), task.root.get("unchecked", {})
    kept = {
        slot: value
        for slot, earlier in waiting["earlier"].items()
        if slot not in unchecked and (value := draft.slots.get(slot)) not in (None, earlier)
    }
    outcome = {"corrected_slots": kept, "new_slot_values": list(kept.values())} if kept else {}
    draft.frames.append(well_formed_copy(waiting["pattern"]) | outcome | {"is_reset_only": not kept})


def unless_repeated(command: Command, scene: Scene) -> Command:
    """A model reads the user's own words, and so repeats "bob" where a validator has made it "Bob"."""
    if isinstance(command, cm.CorrectSlot) and command.value is not None:
        kept = scene.slots[command.name]
        if (command.value, kept) in _rewritings(scene, command.name):
            return cm.SetSlot(command.name, kept, origin=command.origin)
    return command


def _rewritings(scene: Scene, slot: str) -> Iterator[tuple[Any, Any]]:
    """Each value that a validator has replaced in this run of the slot's flow, and what it put there."""
    task = scene.task_asking(slot)
    value, is_validating = None, False
    for event in _events_since_start(scene, task.flow_id) if task else ():
        if isinstance(event, ev.ActionExecuted):
            is_validating = (event.action_name or "").startswith(_VALIDATOR)
        elif isinstance(event, ev.SlotSet) and event.key == slot:
            if is_validating:
                yield value, event.value
            value = event.value


def _events_since_start(scene: Scene, flow_id: str) -> list[ev.Event]:
    """From the message that started the flow, since that may have given values too."""
    events, has_met_start = [], False
    for event in scene.tracker.applied_backwards():
        if has_met_start and isinstance(event, ev.UserUttered):
            break
        has_met_start = has_met_start or (isinstance(event, ev.FlowStarted) and event.flow_id == flow_id)
        events.append(event)
    return events[::-1]
