"""Carries a stored stack over to changed flows, so that a replay shows what the change would answer.

In production such a conversation is stopped. Doing that here would hide every other difference.
"""

import re
from collections.abc import Sequence

from rejoinder.conversation.events import DialogueStackUpdated
from rejoinder.conversation.tracker import Tracker
from rejoinder.flows.frames import COLLECT, NEXT, START, is_user_flow, patch_between, well_formed_copy
from rejoinder.flows.trained import TrainedFlows
from rejoinder.jsontext import Json, as_list
from rejoinder.project.flows import Flow


def carry_stack_over(tracker: Tracker, trained: TrainedFlows) -> None:
    """A flow that no longer has the step that it stood at stays as it is, and so counts as changed."""
    frames = list(map(well_formed_copy, tracker.stack))
    for frame, above in zip(frames, [*frames[1:], {}], strict=False):
        flow = trained.flows.get(frame["flow_id"])
        if flow and is_user_flow(frame) and frame.get("fingerprint") != trained.fingerprint(flow.id):
            _carry(frame, above, flow, trained)
    if frames != list(tracker.stack):
        tracker.update(DialogueStackUpdated(patch_between(tracker.stack, frames)))


def _carry(frame: Json, above: Json, flow: Flow, trained: TrainedFlows) -> None:
    slot = above.get("collect") if above.get("flow_id") == COLLECT else None
    called = above.get("flow_id") if above.get("frame_type") == "call" else None
    stood_at = frame["step_id"].removeprefix(NEXT)
    if (step_id := START if stood_at == START else _same_step(flow, stood_at, slot or called)) is None:
        return
    frame["step_id"] = frame["step_id"].removesuffix(stood_at) + step_id
    frame["fingerprint"] = trained.fingerprint(flow.id)
    if slot and step_id != START:
        step = flow.steps[step_id]
        above.update(utter=step.utter, rejections=[it.as_written() for it in step.rejections])
    if "trail" in frame:
        frame["trail"] = [
            entry | {"at": path} if path else entry
            for entry in frame["trail"]
            if (path := _same_path(flow, as_list(entry.get("at")), entry["slot"], trained)) is not None
        ]


def _same_path(flow: Flow, path: Sequence[object], slot: object, trained: TrainedFlows) -> list[str] | None:
    """The calls that led to a question, and the question."""
    if not path:
        return []
    if (step_id := _same_step(flow, str(path[0]), slot if len(path) == 1 else None)) is None:
        return None
    if len(path) == 1:
        return [step_id]
    called = trained.flows.get(flow.steps[step_id].name)
    rest = _same_path(called, path[1:], slot, trained) if called else None
    return None if rest is None else [step_id, *rest]


def _same_step(flow: Flow, step_id: str, subject: object) -> str | None:
    """A generated id holds its step's number, which changes when a step is added before it."""

    def unnumbered(text: str) -> str:
        return re.sub(rf"^{re.escape(flow.id)}_\d+", "", text)

    steps = [it for it in flow.steps.values() if subject is None or it.name == subject]
    alike = [it for it in steps if it.id == step_id]
    alike += [it for it in steps if unnumbered(it.id) == unnumbered(step_id)]
    alike += [it for it in steps if subject and it.kind in ("collect", "call")]
    return alike[0].id if alike else None
