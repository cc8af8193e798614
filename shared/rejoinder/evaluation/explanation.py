"""A stored history, ours or Rasa's, cut into turns, each with what was understood, what was done and why."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeGuard

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.commands import COMMANDS, REFUSED, commands_of
from rejoinder.conversation.failures import Failure, failure_of
from rejoinder.conversation.names import ACTION_LISTEN, FLOW_POLICY, WAITING_ACTIONS
from rejoinder.conversation.searches import search_of
from rejoinder.conversation.selections import selection_for
from rejoinder.conversation.tracker import Tracker
from rejoinder.dialogue.policy import Prediction
from rejoinder.evaluation.flow_turns import (
    command_text,
    find_step,
    flows_of,
    stack_json,
    step_json,
    steps_taken,
)
from rejoinder.jsontext import Json, as_list
from rejoinder.limits import MAX_MESSAGE_LENGTH
from rejoinder.model.model import Model
from rejoinder.project.flows import Flow

Choice = ev.ActionExecuted | ev.ActionExecutionRejected
LOGGED_WITH_A_PREDICTION = (ev.DefinePrevUserUtteredFeaturization, ev.LoopInterrupted, ev.EntitiesAdded)
_ROUTINE = (ACTION_LISTEN, names.ACTION_RUN_REJECTIONS)
_FAQS_SHOWN = 3
# The default patterns' slots that always have a value.
_PATTERN_SLOTS = (names.LANGUAGE_SLOT, names.SILENCES_SLOT, "max_clarification_options")


@dataclass
class StoredTurn:
    """A message in the log, with the events of its turn."""

    position: int
    message: ev.UserUttered
    # From just after the message until the assistant listened again.
    events: list[ev.Event] = field(default_factory=list)

    @property
    def actions(self) -> list[str]:
        chosen = (event for event in self.events if isinstance(event, ev.ActionExecuted) and event.policy)
        return [name for event in chosen if (name := name_of(event)) not in _ROUTINE]

    @property
    def texts(self) -> list[str]:
        return [event.text for event in self.events if isinstance(event, ev.BotUttered) and event.text]


def is_choice(event: ev.Event) -> TypeGuard[Choice]:
    """Whether a policy chose it. An action's own events, and those posted to the API, name no policy."""
    return isinstance(event, Choice) and event.policy is not None


def name_of(choice: Choice) -> str:
    return choice.action_name or getattr(choice, "action_text", None) or ""


def stored_turns(events: Sequence[ev.Event]) -> Iterator[StoredTurn]:
    turn: StoredTurn | None = None
    for position, event in enumerate(events):
        if isinstance(event, ev.UserUttered) and not (turn and _is_put_there_by_an_action(turn)):
            if turn:
                yield turn
            turn = StoredTurn(position, event)
        elif turn:
            turn.events.append(event)
            if is_choice(event) and event.action_name in WAITING_ACTIONS:
                yield turn
                turn = None
    if turn:
        yield turn


def _is_put_there_by_an_action(turn: StoredTurn) -> bool:
    """An action that speaks for the user, as the two-stage fallback does, logs a listen first."""
    return bool(turn.actions) and turn.events[-1] == ev.ActionExecuted(ACTION_LISTEN)


def explain_turns(
    conversation_id: str, events: Sequence[ev.Event], model: Model, after: int = 0
) -> list[Json]:
    """The turns that begin at or after that position.

    Reasons are not stored. The model is asked again, and gives none where it would now choose differently.
    """
    tracker = model.tracker(conversation_id, [])
    explained = []
    for turn in stored_turns(events):
        if turn.position >= after:
            tracker.extend(events[tracker.position : turn.position + 1])
            actions = list(_actions(turn, tracker, model))
            told = _opening(turn.position, turn.message) | {"actions": actions} | _standing(tracker)
            told["faqs"] = _faqs(turn.message, model)
            told["searches"] = list(filter(None, map(search_of, turn.events)))
            explained.append(told | _of_flows(turn, tracker, model) if model.flows else told)
    return explained


def _actions(turn: StoredTurn, tracker: Tracker, model: Model) -> Iterator[Json]:
    """Moves the tracker through the turn."""
    prediction, since, flows = None, turn.message.timestamp, flows_of(model)
    # The steps of the project's own flows since the last action. The last of them may be the next action.
    steps: list[Json] = []
    for event, following in zip(turn.events, [*turn.events[1:], None], strict=False):
        is_by_a_flow = is_choice(event) and event.policy == FLOW_POLICY
        if not is_by_a_flow and (is_choice(event) or isinstance(event, LOGGED_WITH_A_PREDICTION)):
            prediction = prediction or model.predict(tracker)
        if is_choice(event):
            action = _action(event, prediction, event.timestamp - since) | _answer(event, following)
            yield action | _in_flow(event, following, steps, flows) if is_by_a_flow else action
            prediction, since, steps = None, event.timestamp, []
        elif failure := failure_of(event):
            yield _failed(failure, event.timestamp - since) | _failed_step(failure, turn, flows)
            since = event.timestamp
        steps += [
            step_json(*it)
            for it in steps_taken(event, flows)
            if not it[0].is_default and it[1].kind != "action"
        ]
        tracker.update(event)


def _in_flow(event: Choice, following: ev.Event | None, steps: list[Json], flows: Mapping[str, Flow]) -> Json:
    """An action is routine if it is the engine's own, and the user hears nothing of it."""
    found = find_step(flows, event.metadata.get("active_flow"), event.metadata.get("step_id"))
    is_own_step = found is not None and not found[0].is_default and found[1].name == event.action_name
    is_engines = event.action_name in (ACTION_LISTEN, *names.FLOW_ACTIONS) and not is_own_step
    return {
        "step": found and step_json(*found),
        "steps_before": steps,
        "routine": is_engines and not isinstance(following, ev.BotUttered),
    }


def _failed_step(failure: Failure, turn: StoredTurn, flows: Mapping[str, Flow]) -> Json:
    taken = [it for event in turn.events for it in steps_taken(event, flows) if it[1].name == failure.action]
    return {"step": step_json(*taken[-1])} if taken else {}


def _of_flows(turn: StoredTurn, tracker: Tracker, model: Model) -> Json:
    def shown(key: str) -> list[Json]:
        return [
            {"text": command_text(it), "origin": it.get("origin"), "because": it.get("because")}
            for it in commands_of(turn.message, key)
        ]

    notes = turn.message.parse_data
    calls = [("routing", notes.get("router_usage")), ("commands", notes.get("llm_usage"))]
    calls += [
        (str(it.metadata.get("utter_action", "the answer")), it.metadata.get("llm_usage"))
        for it in turn.events
    ]
    slots = model.domain.slots_by_name
    return {
        COMMANDS: shown(COMMANDS),
        REFUSED: shown(REFUSED),
        "llm_usage": [usage | {"for": purpose} for purpose, usage in calls if isinstance(usage, dict)],
        "stack": stack_json(tracker, flows_of(model)),
        "slots": {
            name: value
            for name, value in tracker.current_slot_values().items()
            if name not in _PATTERN_SLOTS or value != slots[name].initial_value
        },
    }


def _opening(position: int, message: ev.UserUttered) -> Json:
    return {
        "position": position,
        "time": message.timestamp,
        "message_id": message.message_id,
        "model_id": message.metadata.get("model_id"),
        "text": message.text,
        "intent": message.intent,
        "ranking": message.parse_data.get("intent_ranking") or [message.intent],
        "entities": message.entities,
    }


def _faqs(message: ev.UserUttered, model: Model) -> list[Json]:
    """The best answers to a retrieval intent. Each has the place of its nearest example, if one is near."""
    if message.intent_name not in model.domain.retrieval_intents:
        return []
    ranking = as_list(selection_for(message.intent_name, message.parse_data).get("ranking"))
    faqs = [
        {"name": it["intent_response_key"], "confidence": it.get("confidence")}
        for it in ranking[:_FAQS_SHOWN]
        if isinstance(it, dict) and isinstance(it.get("intent_response_key"), str)
    ]
    if not faqs:
        return []
    examples = model.nearest_examples((message.text or "")[:MAX_MESSAGE_LENGTH])
    if all(example["intent"] != faqs[0]["name"] for example in examples):
        # An answer that was chosen by mistake may have no example near the message.
        examples += model.nearest_examples(faqs[0]["name"].partition("/")[2].replace("_", " "))
    places = {it["intent"]: {"file": it["file"], "line": it["line"]} for it in reversed(examples)}
    return [faq | places.get(faq["name"], {}) for faq in faqs]


def _answer(event: Choice, following: ev.Event | None) -> Json:
    """The response that an action such as `utter_faq` chose."""
    said = following.metadata.get("utter_action") if isinstance(following, ev.BotUttered) else None
    return {"response": said} if str(said).startswith(f"{event.action_name}/") else {}


def _action(event: Choice, prediction: Prediction | None, seconds: float) -> Json:
    name = name_of(event)
    return {
        "name": name,
        "policy": event.policy,
        "confidence": event.confidence,
        "rejected": isinstance(event, ev.ActionExecutionRejected),
        "failure": failure.cause if (failure := failure_of(event)) else None,
        "ms": _milliseconds(seconds),
        "reason": prediction.reason_json() if prediction and prediction.action == name else None,
    }


def _failed(failure: Failure, seconds: float) -> Json:
    unknown = dict.fromkeys(("policy", "confidence", "reason"))
    return {
        "name": failure.action,
        "rejected": False,
        "failure": failure.cause,
        "ms": _milliseconds(seconds),
    } | unknown


def _milliseconds(seconds: float) -> float:
    return round(max(seconds, 0) * 1000, 1)


def _standing(tracker: Tracker) -> Json:
    return {"slots": tracker.current_slot_values(), "form": tracker.active_loop_name}
