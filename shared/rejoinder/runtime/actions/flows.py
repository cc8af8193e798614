"""The default actions that patterns are made of."""

import logging
from collections.abc import Callable
from itertools import takewhile

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.commands import commands_of
from rejoinder.conversation.events import Event
from rejoinder.conversation.failures import FAILURE, Failure
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import ActionFailedError, FlowError
from rejoinder.flows import frames
from rejoinder.flows.corrections import correct
from rejoinder.flows.draft import Draft
from rejoinder.flows.scene import Question
from rejoinder.flows.values import converted, rejection_of
from rejoinder.runtime.actions.builtin import Context, notice, say
from rejoinder.runtime.recovery import INTERNAL_ERROR

logger = logging.getLogger(__name__)

_ASKING_KEYS = ("utter", "collect_action", "refill_utter", "refill_action")


def run_flow_action(name: str, tracker: Tracker, context: Context) -> list[Event]:
    if (flows := context.effects.model.flows) is None:
        raise ActionFailedError(f"{name} needs flows, and this model has none.")
    draft = Draft(flows, tracker)
    draft.now = context.effects.began
    _ACTIONS[name](draft, context)
    return draft.events()


def _run_rejections(draft: Draft, context: Context) -> None:
    question = draft.question
    if question and question.slot in draft.domain.typed_slots:
        _check_what_it_holds(question, draft, context)
    if question is None or (value := draft.slots.get(question.slot)) is None:
        return
    try:
        response = rejection_of(draft, question.slot, value, draft.frames[-1].get("rejections") or ())
        words = say(response, draft.tracker, context, {"value": value}) if response else []
    except FlowError as error:
        logger.error("%s The value of '%s' is not taken.", error, question.slot)
        apology = notice(INTERNAL_ERROR, draft.tracker, context, None)
        failure = Failure(names.ACTION_RUN_REJECTIONS, str(error), ended_turn=False)
        response, words = (
            INTERNAL_ERROR,
            [ev.amended(apology, metadata=apology.metadata | failure.as_metadata())],
        )
    fitting = None if response else converted(draft.domain, question.slot, value)
    if fitting != value or type(fitting) is not type(value):
        draft.set_slot(question.slot, fitting)
    draft.log_all(words)


def _check_what_it_holds(question: Question, draft: Draft, context: Context) -> None:
    from rejoinder.flows import typed_values

    name = question.slot
    if (value := draft.slots[name]) is not None:
        clean, refusal = typed_values.judged(draft, name, value)
        typed_values.keep_half(draft, name, refusal.half if refusal else None)
        if refusal or clean != value:
            draft.set_slot(name, None if refusal else clean)
        if refusal and refusal.response:
            draft.log_all(say(refusal.response, draft.tracker, context, refusal.arguments))
    asking = []
    if half := typed_values.half_of(draft, name):
        response, arguments = typed_values.typed_slot(draft, name).question(half)
        draft.log_all(asking := say(response, draft.tracker, context, arguments))
    # The pattern goes on to ask with what its frame names, which must be nothing once the half is asked for.
    frame = draft.frames[-1]
    if asking and "whole_question" not in frame:
        whole = {key: frame[key] for key in _ASKING_KEYS if key in frame}
        frame |= dict.fromkeys(whole, "") | {"whole_question": whole}
    elif not asking and isinstance(frame.get("whole_question"), dict):
        frame |= frame.pop("whole_question")


def _cancel(draft: Draft, context: Context) -> None:
    """Outside its pattern, it cancels the flow that the user is in."""
    pattern = draft.topmost(frames.CANCEL)
    named = [
        it for it in draft.tasks if pattern is None or it.root.get("frame_id") in pattern["canceled_frames"]
    ]
    for task in named[-1:]:
        # The same message may have given values for the flow that it starts instead.
        commands = commands_of(draft.tracker.latest_message)
        wanted = {slot for it in draft.tasks if not it.has_begun for slot in draft.questions_of(it.flow_id)}
        draft.cancel(task, keeping=wanted.intersection(command.get("name") for command in commands))
        draft.go_on_after(task.flow_id, len(draft.frames) - len(draft.waiting_patterns))


def _clarify(draft: Draft, context: Context) -> None:
    if frame := draft.topmost(frames.CLARIFICATION):
        shown = frame.get("names", [])[: int(draft.slots["max_clarification_options"] or 3)]
        frame["clarification_options"] = draft.as_options(shown)


def _continue_interrupted(draft: Draft, context: Context) -> None:
    pattern = draft.topmost(frames.CONTINUE)
    if pattern is None or not pattern.get("multiple_flows_interrupted"):
        return
    wish = str(draft.slots["interrupted_flow_to_continue"]).casefold()
    beneath = len(draft.frames) - len(draft.waiting_patterns)
    for task in draft.tasks:
        if wish in (task.flow_id.casefold(), draft.name_of(task.flow_id).casefold()):
            draft.resume(task, at=beneath - len(task.frames))
            return
    draft.go_on_after("", beneath)


def _cancel_interrupted(draft: Draft, context: Context) -> None:
    interrupted = [task for task in draft.tasks if "interrupted" in task.root]
    for task in reversed(interrupted):
        draft.cancel(task)
    if interrupted:
        draft.go_on_after(interrupted[-1].flow_id, len(draft.frames) - len(draft.waiting_patterns))


def _clean_stack(draft: Draft, context: Context) -> None:
    """After a new model, only the flows that it changed are stopped, and those are gone already."""
    top = draft.frames[-1] if draft.frames else {}
    if top.get("flow_id") != frames.CODE_CHANGE:
        draft.clear(sparing=top)


def _repeat(draft: Draft, context: Context) -> None:
    """A question that is still open is left out, since its pattern asks it again."""
    events = draft.tracker.events_backwards()
    next((event for event in events if isinstance(event, ev.UserUttered)), None)
    last_turn = takewhile(lambda event: not isinstance(event, ev.UserUttered), events)
    said = [event for event in last_turn if isinstance(event, ev.BotUttered)]
    asker, question = [{}, {}, *draft.frames[:-1]][-2:]
    asking = (
        [asker.get("flow_id"), asker.get("step_id")] if question.get("flow_id") == frames.COLLECT else None
    )
    for event in reversed(said):
        if [event.metadata.get("active_flow"), event.metadata.get("step_id")] != asking:
            kept = {key: value for key, value in event.metadata.items() if key not in (FAILURE, "llm_usage")}
            draft.log(ev.BotUttered(event.text, event.data, metadata=kept))
    if not said:
        draft.push(frames.CANNOT_HANDLE, reason="cannot_handle_default")


def _reset_routing(draft: Draft, context: Context) -> None:
    kept = (names.SESSION_METADATA_SLOT, names.LANGUAGE_SLOT)
    shared = (name for name in draft.slots if draft.domain.slot_settings(name).get("shared_for_coexistence"))
    draft.reset(sorted(draft.slots.keys() - {*kept, *shared} | {names.ROUTE_SLOT}))
    draft.log(ev.RoutingSessionEnded())


def _cannot_handle(reason: str) -> Callable[[Draft, Context], None]:
    def run(draft: Draft, context: Context) -> None:
        draft.push(frames.CANNOT_HANDLE, reason=reason)

    return run


_ACTIONS: dict[str, Callable[[Draft, Context], None]] = {
    names.ACTION_RUN_REJECTIONS: _run_rejections,
    names.ACTION_CORRECT_SLOT: lambda draft, context: correct(draft),
    names.ACTION_CANCEL_FLOW: _cancel,
    names.ACTION_CLARIFY: _clarify,
    names.ACTION_CONTINUE_INTERRUPTED: _continue_interrupted,
    names.ACTION_CANCEL_INTERRUPTED: _cancel_interrupted,
    names.ACTION_CLEAN_STACK: _clean_stack,
    names.ACTION_REPEAT: _repeat,
    names.ACTION_RESET_ROUTING: _reset_routing,
    names.ACTION_TRIGGER_SEARCH: _cannot_handle("cannot_handle_no_relevant_answer"),
    names.ACTION_TRIGGER_CHITCHAT: _cannot_handle("cannot_handle_chitchat"),
    # Its run in the log is all that a count of handovers needs.
    names.ACTION_HANDOFF_METRIC: lambda draft, context: None,
    names.ACTION_HANGUP: lambda draft, context: draft.log(ev.SessionEnded()),
}
