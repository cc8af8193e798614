"""What a stored turn's events say of flows: its commands, its steps, and which events are the engine's."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

from rejoinder.conversation import events as ev
from rejoinder.conversation.tracker import Tracker
from rejoinder.flows.frames import COLLECT
from rejoinder.jsontext import Json, as_list
from rejoinder.model.model import Model
from rejoinder.project.flows import Flow, Step

FLOW_EVENTS = (
    ev.DialogueStackUpdated,
    ev.FlowStarted,
    ev.FlowInterrupted,
    ev.FlowResumed,
    ev.FlowCompleted,
    ev.FlowCancelled,
)
_NO_DETAIL = ("command", "origin", "because", "info")


def flows_of(model: Model) -> Mapping[str, Flow]:
    return model.flows.flows if model.flows else {}


def command_text(command: Json) -> str:
    if "name" in command:
        return f"{command.get('command')} {command['name']}={command.get('value')}"
    details = (it for key, value in command.items() if key not in _NO_DETAIL for it in as_list(value))
    return " ".join(str(it) for it in (command.get("command"), *details) if not str(it).endswith("_default"))


def steps_taken(event: ev.Event, flows: Mapping[str, Flow]) -> Iterator[tuple[Flow, Step]]:
    """Those that led to the next action, as far as these flows still have them."""
    for taken in as_list(event.metadata.get("steps")) if isinstance(event, ev.DialogueStackUpdated) else ():
        if isinstance(taken, list) and len(taken) == 2 and (found := find_step(flows, *taken)):
            yield found


def find_step(flows: Mapping[str, Flow], flow_id: object, step_id: object) -> tuple[Flow, Step] | None:
    flow = flows.get(str(flow_id))
    return (flow, flow.steps[str(step_id)]) if flow and str(step_id) in flow.steps else None


def own_events(run: Sequence[ev.Event], flows: Mapping[str, Flow]) -> list[ev.Event]:
    """The events of an action, without those of the steps that follow it in the log."""
    own = list(takewhile(lambda event: not isinstance(event, FLOW_EVENTS), run))
    # Only a step's own slots can come before the first event that is plainly the engine's.
    steps = [step for event in run[len(own) :] for _, step in steps_taken(event, flows)]
    for step in reversed(steps):
        filled = {step.name: None} if step.ask_before_filling else step.slots
        for slot, value in reversed([*filled.items()]):
            if own[-1:] == [ev.SlotSet(slot, value)]:
                own.pop()
    return own


def after_commands(opening: Sequence[ev.Event]) -> list[ev.Event]:
    """The events between a message and the first action, without those of the message's commands."""
    stacks = [index for index, event in enumerate(opening) if isinstance(event, ev.DialogueStackUpdated)]
    start = stacks[0] + 1 if stacks and "steps" not in opening[stacks[0]].metadata else 0
    return [event for event in opening[start:] if "filled_by" not in event.metadata]


def step_json(flow: Flow, step: Step | None) -> Json:
    source = step.source if step else flow.source
    place = {"file": None, "line": None} if flow.is_default else {"file": source.file, "line": source.line}
    what = step and f"{step.kind} {step.name or ', '.join(step.slots)}".strip()
    return {"flow": flow.id, "step": what} | place


def stack_json(tracker: Tracker, flows: Mapping[str, Flow]) -> list[Json]:
    """Top first. A question's frame is left out, since the step beneath it says the same."""
    shown = []
    for frame in reversed(tracker.stack):
        if (flow_id := str(frame.get("flow_id"))) != COLLECT:
            flow = flows.get(flow_id)
            place = step_json(flow, flow.steps.get(str(frame.get("step_id")))) if flow else {"flow": flow_id}
            state = (
                "interrupted" if "interrupted" in frame else "called" * (frame.get("frame_type") == "call")
            )
            shown.append(place | {"state": state or None})
    return shown
