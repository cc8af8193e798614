"""Applies checked commands to the stack, which is how a change of mind becomes a pattern."""

from collections.abc import Sequence

from rejoinder.conversation.names import SILENCES_SLOT
from rejoinder.flows import commands as cm
from rejoinder.flows import frames
from rejoinder.flows.checking import FILLED_BY
from rejoinder.flows.commands import Command
from rejoinder.flows.draft import Draft
from rejoinder.flows.scene import Task
from rejoinder.flows.values import would_be_rejected
from rejoinder.jsontext import Json

_PATTERNS: dict[type[Command], str] = {
    cm.SkipQuestion: "pattern_skip_question",
    cm.ChitChat: "pattern_chitchat",
    cm.Search: "pattern_search",
    cm.HumanHandoff: "pattern_human_handoff",
    cm.Repeat: "pattern_repeat_bot_messages",
    cm.Silence: "pattern_user_silence",
    cm.StartSession: "pattern_session_start",
    cm.Restart: "pattern_restart",
    cm.CannotHandle: frames.CANNOT_HANDLE,
    cm.Error: frames.INTERNAL_ERROR,
    cm.Clarify: frames.CLARIFICATION,
}


def apply_commands(draft: Draft, commands: Sequence[Command]) -> None:
    """What is pushed last runs first: a cancellation, then a correction, any other pattern, and new flows."""
    kinds = {type(command) for command in commands}
    stopped = []
    if cm.CodeChange in kinds:
        stopped = [draft.name_of(task.flow_id) for task in reversed(changed_tasks(draft))]
        drop_changed_flows(draft)
    leaving = _leave(draft) if cm.CancelFlow in kinds else None
    values = [command for command in commands if isinstance(command, cm.SetSlot)]
    if leaving is None:
        _resume_if_answered(draft, values)
    _start(draft, [command for command in commands if isinstance(command, cm.StartFlow)], leaving)
    for value in values:
        if not isinstance(value, cm.CorrectSlot):
            draft.answer(value.name, value.value, **{FILLED_BY: value.origin.value})
    _count_silence(draft, is_silent=cm.Silence in kinds)
    for command in reversed(commands):
        if pattern := _PATTERNS.get(type(command)):
            _push_once(draft, pattern, _context(draft, command))
    if corrections := {it.name: it.value for it in values if isinstance(it, cm.CorrectSlot)}:
        _push_once(draft, frames.CORRECTION, _correction(draft, corrections))
    if leaving:
        frame_ids = [frame.get("frame_id") for frame in reversed(leaving.frames)]
        draft.push(frames.CANCEL, canceled_name=draft.name_of(leaving.flow_id), canceled_frames=frame_ids)
    if cm.CodeChange in kinds:
        draft.push(frames.CODE_CHANGE, stopped_flow_names=stopped)
    if not draft.frames and kinds - {cm.Route}:
        # A message is never met with silence, even one that only sets a slot or leaves a pattern.
        draft.push(frames.COMPLETED, previous_flow_name="")


def changed_tasks(draft: Draft) -> list[Task]:
    return [
        task
        for task in draft.tasks
        if any(frames.is_user_flow(it) and draft.is_stale(it) for it in task.frames)
    ]


def drop_changed_flows(draft: Draft) -> bool:
    """Returns whether the user's flow, and so what they were last asked, still stands."""
    changed, current = changed_tasks(draft), draft.task
    if current and current not in changed and not draft.topmost(frames.CONTINUE):
        for task in changed:
            draft.cancel(task, keeping=draft.trained.reset_at_end[current.flow_id])
        return True
    draft.dismiss(draft.waiting_patterns)
    for task in changed:
        draft.cancel(task)
    draft.go_on_after("", may_complete=False)
    return False


def _leave(draft: Draft) -> Task | None:
    """The task to cancel. While a pattern asks about something else, the user leaves only that pattern."""
    waiting = draft.waiting_patterns
    about_the_task = (frames.CONTINUE, frames.VALIDATE, frames.COLLECT, frames.CORRECTION, frames.CANCEL)
    task = draft.task if all(frame.get("flow_id") in about_the_task for frame in waiting) else None
    draft.dismiss(waiting)
    if task is None:
        draft.go_on_after("", may_complete=False)
    return task


def _resume_if_answered(draft: Draft, values: Sequence[cm.SetSlot]) -> None:
    """Asked whether to go back to a flow, the user may simply answer its question."""
    asked_about = draft.topmost(frames.CONTINUE) is not None
    is_declined = any(it.name in draft.questions_of(frames.CONTINUE) and not it.value for it in values)
    task = next(filter(None, (draft.task_asking(value.name) for value in values)), None)
    if asked_about and task and task.has_begun and not is_declined and draft.waiting_patterns:
        draft.dismiss(draft.waiting_patterns)
        draft.resume(task)


def _start(draft: Draft, starts: Sequence[cm.StartFlow], leaving: Task | None) -> None:
    if starts:
        draft.dismiss(draft.waiting_patterns)
    flows = [start for start in starts if not draft.flows[start.flow].is_pattern]
    for start in reversed(flows):
        must_wait = start is not flows[0] and not start.origin.is_trusted and draft.flows[start.flow].guard
        draft.start(start.flow, leaving=leaving, **({"queued": True} if must_wait else {}))
    if starts and not flows and leaving is None:
        draft.go_on_after("", may_complete=False)
    for start in reversed(starts):
        if start not in flows:
            draft.push(start.flow)


def _count_silence(draft: Draft, *, is_silent: bool) -> None:
    if is_silent:
        draft.set_slot(SILENCES_SLOT, (draft.slots[SILENCES_SLOT] or 0) + 1)
    else:
        draft.reset([SILENCES_SLOT])


def _push_once(draft: Draft, pattern: str, context: Json) -> None:
    """A pattern that still waits for an answer gives way to its next run, so they cannot pile up."""
    waiting = draft.waiting_patterns
    for place, frame in enumerate(waiting):
        if frame.get("flow_id") == pattern:
            question = [it for it in waiting[place + 1 : place + 2] if it.get("flow_id") == frames.COLLECT]
            draft.dismiss([frame, *question])
    draft.push(pattern, **context)


def _context(draft: Draft, command: Command) -> Json:
    match command:
        case cm.CannotHandle():
            return {
                "reason": command.reason,
                "options": draft.as_options(command.options),
                "intent": draft.tracker.latest_message.intent_name,
                "active_flow": draft.task and draft.task.flow_id,
                "question": draft.task and draft.task.open_question,
            }
        case cm.Error():
            return {"error_type": command.error_type, "info": command.info}
        case cm.Clarify():
            names = [draft.name_of(option) for option in command.options]
            return {"names": names, "flow_ids": command.options, "clarification_options": ""}
    return {}


def _correction(draft: Draft, values: Json) -> Json:
    """`is_reset_only` holds when none of the values will stand, since each question is asked again."""
    task = next(filter(None, (draft.task_asking(slot) for slot in values)))
    first = next(slot for slot in task.answered if slot in values)
    questions = {
        slot: draft.questions_of(owner.flow_id)[slot][0]
        for slot in values
        if (owner := draft.task_asking(slot))
    }
    is_reset_only = all(
        values[slot] is None
        or step.ask_before_filling
        or would_be_rejected(draft, slot, values[slot], [it.as_written() for it in step.rejections])
        for slot, step in questions.items()
    )
    return {
        "corrected_slots": values,
        "new_slot_values": list(values.values()),
        "is_reset_only": is_reset_only,
        "reset_flow_id": task.flow_id,
        "reset_step_id": questions[first].id,
    }
