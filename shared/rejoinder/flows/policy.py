"""Takes the top flow from step to step until there is an action to run."""

from dataclasses import dataclass
from itertools import takewhile

from rejoinder.conversation import events as ev
from rejoinder.conversation.names import ACTION_LISTEN
from rejoinder.errors import FlowError
from rejoinder.flows import corrections
from rejoinder.flows.draft import Draft
from rejoinder.flows.frames import (
    CANNOT_HANDLE,
    COLLECT,
    COMPLETED,
    CONTINUE,
    NEXT,
    START,
    VALIDATE,
    context_of,
    given_context,
    is_user_flow,
)
from rejoinder.flows.scene import Task
from rejoinder.flows.templates import render
from rejoinder.flows.values import assigned
from rejoinder.jsontext import Json
from rejoinder.project.flows import END, Flow, Step

# Between two actions. Only a loop of steps that do nothing gets this far.
_MAX_STEPS = 10_000


@dataclass(frozen=True)
class Move:
    """The next action of the flows."""

    action: str
    # To be logged just before the action.
    events: list[ev.Event]
    # The step that it is for. With nothing on the stack there is none.
    flow_id: str | None = None
    step: Step | None = None


def next_move(draft: Draft) -> Move:
    _validate_new_values(draft)
    for _ in range(_MAX_STEPS):
        if not draft.frames:
            return Move(ACTION_LISTEN, draft.events())
        if action := _advance(draft, draft.frames[-1]):
            # A question is the work of the step that asks it.
            is_question = draft.frames[-1]["flow_id"] == COLLECT and draft.flows[COLLECT].is_default
            frame = draft.frames[-2:][0 if is_question else -1]
            return Move(action, draft.events(), frame["flow_id"], draft.step_of(frame))
    raise FlowError(f"The flow '{draft.frames[-1]['flow_id']}' goes round in a loop without doing anything.")


def _validate_new_values(draft: Draft) -> None:
    """Those that the latest message or action has set."""
    boundary = (ev.ActionExecuted, ev.UserUttered)
    for event in takewhile(lambda it: not isinstance(it, boundary), draft.tracker.applied_backwards()):
        if isinstance(event, ev.SlotSet) and draft.slots.get(name := event.key) is not None:
            validation = draft.domain.slot_settings(name).get("validation")
            if validation and all(frame.get("validate") != name for frame in draft.frames):
                draft.push(VALIDATE, validate=name, refill_action=f"action_ask_{name}", **validation)


def _advance(draft: Draft, frame: Json) -> str | None:
    """Takes one step, and returns its action if it has one."""
    task = draft.task
    if task and frame is not task.frames[-1]:
        task = None
    if task and not _may_go_on(draft, task):
        return None
    if draft.is_stale(frame):
        _renew_pattern(draft, frame)
        return None
    flow = draft.flows[frame["flow_id"]]
    if task and "correction" in task.root and (corrections.is_judged(task) or _stops_next(draft, task)):
        corrections.go_on_with_pattern(draft, task)
        return None
    if frame["step_id"] == START:
        draft.log(ev.FlowStarted(flow.id, metadata=given_context(frame)))
    if (step_id := _following(draft, flow, frame["step_id"])) == END:
        _finish(draft, frame)
        if is_user_flow(frame) and frame.get("frame_type") != "call":
            draft.go_on_after(flow.id)
        return None
    frame["step_id"] = step_id
    if [flow.id, step_id] not in draft.steps_taken:
        draft.steps_taken.append([flow.id, step_id])
    return _take(draft, flow.steps[step_id], task if is_user_flow(frame) else None)


def _may_go_on(draft: Draft, task: Task) -> bool:
    if any(is_user_flow(frame) and draft.is_stale(frame) for frame in task.frames):
        draft.cancel(task)
        return False
    if task.root.pop("queued", False) and not draft.is_open(draft.flows[task.flow_id]):
        draft.cancel(task)
        draft.go_on_after(task.flow_id, may_complete=False)
        draft.push(CANNOT_HANDLE, reason="cannot_handle_not_supported")
        return False
    if "interrupted" in task.root:
        draft.resume(task)
    return True


def _stops_next(draft: Draft, task: Task) -> bool:
    """Whether its next step asks a question, or ends it."""
    frame = task.frames[-1]
    flow = draft.flows[frame["flow_id"]]
    if (step := flow.steps.get(_following(draft, flow, frame["step_id"]))) is None:
        return frame is task.root
    if step.kind != "action":
        return step.kind == "link"
    asking = (frame.get("utter"), frame.get("collect_action"), ACTION_LISTEN)
    return render(step.name, {"context": context_of(draft.frames)}) in asking


def _renew_pattern(draft: Draft, frame: Json) -> None:
    """A question whose pattern has changed is asked afresh. Any other changed pattern is dropped."""
    if frame.get("flow_id") in (COLLECT, VALIDATE):
        frame.update(step_id=START, fingerprint=draft.trained.fingerprint(frame["flow_id"]))
    else:
        draft.dismiss([frame])


def _following(draft: Draft, flow: Flow, step_id: str) -> str:
    if step_id == START:
        return flow.first_step.id
    if step_id not in flow.steps:
        return step_id.removeprefix(NEXT)
    branches = flow.steps[step_id].next
    return next((it.target for it in branches if it.condition is None or draft.holds(it.condition)), END)


def _finish(draft: Draft, frame: Json) -> None:
    draft.remove([frame])
    draft.log(ev.FlowCompleted(frame["flow_id"], frame["step_id"]))
    if frame["flow_id"] == COLLECT:
        draft.accept(frame["collect"])
    if not is_user_flow(frame):
        draft.reset(draft.trained.reset_at_end[frame["flow_id"]])
    elif frame.get("frame_type") != "call":
        draft.release_slots(frame)


def _take(draft: Draft, step: Step, task: Task | None) -> str | None:
    match step.kind:
        case "action" if "{{" in step.name:
            # This is how a pattern runs an action only if the project has it.
            name = render(step.name, {"context": context_of(draft.frames)})
            return name if name in draft.domain.action_names_or_texts else None
        case "action":
            return step.name
        case "collect":
            _collect(draft, step, task)
        case "set_slots":
            for name, value in step.slots.items():
                if task and name not in draft.questions_of(task.flow_id):
                    _note_change(task, name, draft.slots[name])
                draft.set_slot(name, assigned(draft.domain, name, value))
                draft.accept(name)
        case "call":
            draft.push(step.name, frame_type="call")
        case "link":
            _link(draft, step.name)
    return None


def _collect(draft: Draft, step: Step, task: Task | None) -> None:
    slot = step.name
    if task:
        # Coming round to a question again, the flow has not yet passed those that follow it.
        earlier = takewhile(lambda it: it["slot"] != slot or "at" not in it, task.root.get("trail", ()))
        task.root["trail"] = [*earlier, {"slot": slot, "at": [frame["step_id"] for frame in task.frames]}]
    if step.ask_before_filling and draft.slots[slot] is not None:
        draft.set_slot(slot, None)
    rejections = [rejection.as_written() for rejection in step.rejections]
    draft.push(
        COLLECT, collect=slot, utter=step.utter, collect_action=f"action_ask_{slot}", rejections=rejections
    )


def _note_change(task: Task, slot: str, earlier_value: object) -> None:
    """So that a correction can undo what a branch that is no longer taken has set."""
    trail = task.root.get("trail", [])
    since_a_question = takewhile(lambda entry: "at" not in entry, reversed(trail))
    if trail and all(entry["slot"] != slot for entry in since_a_question):
        task.root["trail"] = [*trail, {"slot": slot, "was": earlier_value}]


def _link(draft: Draft, target: str) -> None:
    frame = draft.frames[-1]
    _finish(draft, frame)
    if not draft.flows[target].is_pattern:
        if not is_user_flow(frame):
            # The linked flow brings its own ending.
            waiting = draft.waiting_patterns
            draft.dismiss(
                it for it in waiting if it["step_id"] != START or it["flow_id"] in (CONTINUE, COMPLETED)
            )
        draft.start(target, frame_type="link")
        return
    if is_user_flow(frame):
        draft.go_on_after(frame["flow_id"], may_complete=False)
    draft.push(target)
