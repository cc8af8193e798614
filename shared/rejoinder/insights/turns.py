"""Reads one assistant's events into what came of each message."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.commands import commands_of
from rejoinder.conversation.failures import failure_of
from rejoinder.conversation.searches import search_of
from rejoinder.flows import frames
from rejoinder.insights.rows import CANCELLED, COMPLETED, FAILED, LEFT, Message, Task, folded, name_of
from rejoinder.insights.tasks import FLOW, FORM, Tasks
from rejoinder.jsontext import digest, dumps
from rejoinder.llm.completion import token_count
from rejoinder.project.entity_marks import annotate
from rejoinder.project.flows import PATTERN_PREFIX
from rejoinder.storage.encoding import legible

NewTask = Callable[[str, str, Message], Task]

SURE = 0.7
_FALLBACKS = (names.ACTION_DEFAULT_FALLBACK, names.ACTION_ASK_AFFIRMATION, names.UTTER_DEFAULT)
_NO_ANSWERS = ("utter_no_knowledge_base", names.NO_ANSWER)
_UNSEARCHED_SLOTS = (*names.DEFAULT_SLOTS, names.ROUTE_SLOT, names.SILENCES_SLOT)
_LONGEST_REPLY, _LONGEST_VALUE, _MOST_SLOTS = 2000, 500, 100
# A paused conversation's turn has no listen to end it.
_LONGEST_TURN_SECONDS = 600


@dataclass
class Turns:
    """Where the reading of one tracker stands."""

    tasks: Tasks = field(default_factory=Tasks)
    # The number of the message whose turn this is, or was last. None at the start of a session.
    turn: int | None = None
    message_id: str | None = None
    model: str = ""
    is_over: bool = True
    last_action: str | None = None
    # What the message's parse suggests, which holds unless a form takes it as its answer.
    doubt: str = ""
    # The slot of a flow's question, until the next action says which flow asks.
    asking: str = ""
    is_changing_model: bool = False
    has_failed: bool = False
    # Digests of the running form's answers, and of the last reply that a language model worded.
    answers: dict[str, str] = field(default_factory=dict)
    last_worded: str = ""

    def is_echo(self, event: ev.UserUttered) -> bool:
        """Whether an action put it in the log, as the two-stage fallback does with a confirmed message."""
        if event.message_id is not None:
            return event.message_id == self.message_id
        return not (self.is_over or event.is_external) and bool(self.message_id and self.last_action)

    def hear(self, event: ev.UserUttered, turn: Message) -> None:
        self.turn, self.message_id, self.is_over = turn.number, event.message_id, False
        self.last_action, self.has_failed = None, False
        self.tasks.hear(turn)
        commands = {name_of(it.get("command")) for it in commands_of(event)} - {"route"}
        self.is_changing_model = "handle code change" in commands
        turn.corrects += [
            name_of(it.get("name")) for it in commands_of(event) if it.get("command") == "correct slot"
        ]
        turn.cancels |= event.intent_name in (names.INTENT_RESTART, names.INTENT_BACK)
        turn.handover |= "human handoff" in commands
        turn.unsure |= "clarify" in commands
        for key in ("llm_usage", "router_usage"):
            _count_usage(event.parse_data.get(key), turn)
        confidence = _share(event.intent.get("confidence"))
        if event.intent_name and (not turn.intent or (confidence or 0) > (turn.confidence or 0)):
            _note_intent(event, turn)
        self.doubt = ""
        if event.intent_name == names.INTENT_FALLBACK and not commands:
            self.doubt = "fallback"
        elif event.intent_name and confidence is not None and confidence < SURE and not commands:
            self.doubt = "unsure"

    def read(self, event: ev.Event, turn: Message, new_task: NewTask) -> None:
        match event:
            case ev.ActionExecuted():
                self._act(event, turn)
            case ev.BotUttered():
                self._say(event, turn)
            case ev.SlotSet():
                self._set_slot(event, turn)
            case ev.ActiveLoop():
                self._loop(name_of(event.name), turn, new_task)
            case ev.ActionExecutionRejected():
                self.last_action = self.last_action or ""
            case ev.UserUtteranceReverted():
                self.tasks.rewind()
            case ev.ConversationPaused() | ev.AgentUttered():
                turn.handover = True
            case _:
                self._move_flow(event, turn, new_task)

    def end_session(self) -> None:
        self.tasks.leave_all()
        self.turn, self.is_over, self.asking = None, True, ""

    def _act(self, event: ev.ActionExecuted, turn: Message) -> None:
        name, form = name_of(event.action_name), self.tasks.form
        if self.last_action is None and form and form.name == name:
            self.doubt = ""
        turn.fallback |= self.doubt == "fallback" or name in _FALLBACKS
        turn.unsure |= self.doubt == "unsure"
        turn.unanswered |= name in _NO_ANSWERS
        turn.handover |= name == names.ACTION_HANDOFF_METRIC
        self.doubt, self.last_action = "", name
        self.is_over |= name == names.ACTION_LISTEN and event.policy is not None
        if search := search_of(event):
            # The documents had the last word, whatever the classifier made of the question.
            turn.unanswered, turn.fallback, turn.unsure = not search.get("answered"), False, False
        if self.asking:
            asker = name_of(event.metadata.get("active_flow"))
            self.tasks.reach_in_flow("" if asker == frames.COLLECT else asker, self.asking, turn)
            self.asking = ""
        _count_usage(event.metadata.get("llm_usage"), turn)
        self._note_failure(event, turn)

    def _say(self, event: ev.BotUttered, turn: Message) -> None:
        custom = event.data.get("custom")
        turn.handover |= isinstance(custom, dict) and bool(custom.get("handover"))
        if usage := event.metadata.get("llm_usage"):
            # After a failure, the open question is repeated from the log with its metadata.
            worded, earlier = digest(event.text, usage), self.last_worded
            self.last_worded = worded
            _count_usage(None if self.has_failed and worded == earlier else usage, turn)
        self._note_failure(event, turn)

    def _note_failure(self, event: ev.Event, turn: Message) -> None:
        if failure := failure_of(event):
            turn.failures.append(name_of(failure.action))
            if failure.ended_turn:
                self.has_failed = True
                self.tasks.fail(turn)

    def _set_slot(self, event: ev.SlotSet, turn: Message) -> None:
        name, form = name_of(event.key), self.tasks.form
        if name == names.REQUESTED_SLOT and (slot := name_of(event.value)):
            self.tasks.reach(form, slot, turn)
        if event.value is None:
            self.answers.pop(name, None)
        if event.value is None or name in _UNSEARCHED_SLOTS:
            return
        values = event.value if isinstance(event.value, list) else [event.value]
        for value in values[:_MOST_SLOTS]:
            pair = [name, folded(_as_text(value)[:_LONGEST_VALUE])]
            if pair not in turn.slots and len(turn.slots) < _MOST_SLOTS:
                turn.slots.append(pair)
        # Before any action, a slot is set by the message itself, and not by a validator.
        if self.last_action is None:
            given = digest(folded(_as_text(event.value)))
            is_changed = form and name != form.question and self.answers.get(name, given) != given
            turn.corrects += [name] if is_changed else []
            self.answers[name] = given

    def _loop(self, name: str, turn: Message, new_task: NewTask) -> None:
        form = self.tasks.form
        if not name:
            self.tasks.end(form, COMPLETED if form and form.name == self.last_action else CANCELLED, turn)
            self.answers = {}
        elif name != names.ACTION_TWO_STAGE_FALLBACK:
            self.tasks.begin(name, FORM, turn, new_task)

    def _move_flow(self, event: ev.Event, turn: Message, new_task: NewTask) -> None:
        name = name_of(getattr(event, "flow_id", None))
        match event:
            case ev.FlowStarted() if name.startswith(PATTERN_PREFIX):
                self._start_pattern(name, event, turn)
            case ev.FlowStarted():
                self.tasks.begin(name, FLOW, turn, new_task)
            case ev.FlowCompleted():
                self.tasks.end(self.tasks.flow(name), COMPLETED, turn)
            case ev.FlowCancelled():
                # Between turns, it is the start of a new session that clears the stack.
                is_between = self.is_over or event.timestamp - turn.time > _LONGEST_TURN_SECONDS
                outcome = LEFT if is_between else FAILED if self.is_changing_model else CANCELLED
                self.tasks.end(self.tasks.flow(name), outcome, turn)
            case ev.FlowInterrupted() | ev.FlowResumed():
                self.tasks.interrupt(name, isinstance(event, ev.FlowInterrupted))

    def _start_pattern(self, name: str, event: ev.Event, turn: Message) -> None:
        if name == frames.COLLECT:
            self.asking = name_of(event.metadata.get("collect"))
        elif name == frames.CANNOT_HANDLE:
            reason = event.metadata.get("reason")
            turn.unanswered |= reason == "cannot_handle_no_relevant_answer"
            turn.fallback |= reason not in ("cannot_handle_no_relevant_answer", "cannot_handle_chitchat")
        turn.handover |= name == "pattern_human_handoff"


def add_reply(turn: Message, text: object) -> None:
    if isinstance(text, str) and text:
        turn.reply = legible(f"{turn.reply}\n{text}".lstrip("\n")[:_LONGEST_REPLY])


def _note_intent(event: ev.UserUttered, turn: Message) -> None:
    turn.intent = name_of(event.intent.get("full_retrieval_intent_name")) or name_of(event.intent_name)
    turn.confidence = _share(event.intent.get("confidence"))
    ranking = [event.intent | {"name": turn.intent}, *(event.parse_data.get("intent_ranking") or ())]
    best = next((it for it in ranking if it.get("name") not in (None, names.INTENT_FALLBACK)), {})
    turn.guess, turn.score = name_of(best.get("name")), _share(best.get("confidence"))
    selected: Any = event.parse_data
    for key in ("response_selector", turn.guess, "response", "intent_response_key"):
        selected = selected.get(key) if isinstance(selected, dict) else None
    turn.guess = name_of(selected) or turn.guess
    # Only a trained extractor's entities need marks in an example.
    if learned := [entity for entity in event.entities if "confidence_entity" in entity]:
        turn.example = legible(annotate(event.text or "", learned))


def _count_usage(usage: Any, turn: Message) -> None:
    if isinstance(usage, dict) and "prompt_tokens" in usage:
        turn.llm_calls += 1
        turn.prompt_tokens += token_count(usage["prompt_tokens"])
        turn.completion_tokens += token_count(usage.get("completion_tokens"))


def _share(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1.001 else None


def _as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else dumps(value)
