"""Where a conversation stands, what its slots may hold, and the effect of each event."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from rejoinder.conversation import events as ev
from rejoinder.conversation.names import ACTION_LISTEN, ACTION_SESSION_START
from rejoinder.jsontext import Json

SlotType = Literal["text", "bool", "float", "categorical", "list", "any"]


@dataclass(frozen=True, slots=True)
class Slot:
    name: str
    type: SlotType = "any"
    initial_value: Any = None
    influence_conversation: bool = False
    mappings: Sequence[Json] = ()
    values: Sequence[str] = ()
    min_value: float = 0.0
    max_value: float = 1.0

    def coerce(self, value: Any) -> Any:
        """A list slot wraps a single value; other slots hold whatever they are given."""
        if self.type == "list" and value and not isinstance(value, list):
            return [value]
        return value


class Loop(NamedTuple):
    name: str
    is_interrupted: bool = False
    rejected: bool = False
    trigger_message: Json | None = None


class State(NamedTuple):
    """What a conversation's events add up to."""

    # Only the slots set since the last reset, as they were set. The tracker adds initial values and types.
    slots: Mapping[str, Any] = {}
    latest_message: ev.UserUttered = ev.UserUttered()
    latest_bot_utterance: ev.BotUttered = ev.BotUttered()
    # Empty, or one of `action_name` and `action_text`.
    latest_action: Mapping[str, str] = {}
    active_loop: Loop | None = None
    followup_action: str | None = ACTION_LISTEN
    paused: bool = False
    # The flows that are under way, oldest first. Its frames are never changed in place.
    stack: Sequence[Json] = ()
    has_ended: bool = False

    @property
    def latest_action_name(self) -> str | None:
        return self.latest_action.get("action_name") or self.latest_action.get("action_text")

    @property
    def active_loop_name(self) -> str | None:
        return self.active_loop.name if self.active_loop else None


INITIAL = State()


def apply(state: State, event: ev.Event) -> State:
    """The state after one event. Undo and rewind need the history, so the tracker sees to them."""
    match event:
        case ev.ActionExecuted():
            action = {"action_name": event.action_name} if event.action_name else {}
            return with_action(state, action or {"action_text": event.action_text or ""}, followup=None)
        case ev.UserUttered():
            return state._replace(latest_message=event, followup_action=None, has_ended=False)
        case ev.BotUttered():
            return state._replace(latest_bot_utterance=event)
        case ev.SlotSet():
            return state._replace(slots={**state.slots, event.key: event.value})
        case ev.DefinePrevUserUtteredFeaturization() | ev.EntitiesAdded():
            return _amend_message(state, event)
        case ev.ActiveLoop() | ev.LoopInterrupted() | ev.ActionExecutionRejected():
            return state._replace(active_loop=_next_loop(state, event))
        case ev.DialogueStackUpdated():
            return state._replace(stack=_patched(state.stack, event.update))
    return _apply_control(state, event)


def with_action(state: State, action: Mapping[str, str], followup: str | None) -> State:
    loop = state.active_loop
    if loop and (loop.is_interrupted or loop.rejected):
        loop = loop._replace(
            is_interrupted=False, rejected=loop.rejected and action.get("action_name") != loop.name
        )
    return state._replace(latest_action=action, active_loop=loop, followup_action=followup)


def _apply_control(state: State, event: ev.Event) -> State:
    match event:
        case ev.SessionStarted():
            return INITIAL
        case ev.Restarted():
            return INITIAL._replace(followup_action=ACTION_SESSION_START)
        case ev.AllSlotsReset():
            return state._replace(slots={})
        case ev.FollowupAction():
            return state._replace(followup_action=event.name)
        case ev.ConversationPaused() | ev.ConversationResumed():
            return state._replace(paused=isinstance(event, ev.ConversationPaused))
        case ev.SessionEnded():
            return state._replace(stack=(), has_ended=True)
        case ev.RoutingSessionEnded():
            # Of the message only its time stays, from which the session expires.
            blank = ev.UserUttered("", timestamp=state.latest_message.timestamp)
            followup = None if state.stack else ACTION_LISTEN
            return State(state.slots, blank, followup_action=followup, paused=state.paused, stack=state.stack)
    return state


def _patched(stack: Sequence[Json], update: str) -> Sequence[Json]:
    """A patch that does not fit has no effect, since a log must fold whatever was posted to it."""
    # Only an assistant with flows pays for this import.
    import jsonpatch

    try:
        # A copy through JSON is several times quicker than the library's own.
        patched = jsonpatch.apply_patch(json.loads(json.dumps(stack)), json.loads(update), in_place=True)
    except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError, LookupError):
        return stack
    is_stack = isinstance(patched, list) and all(isinstance(frame, dict) for frame in patched)
    return tuple(patched) if is_stack else stack


def _amend_message(state: State, event: ev.DefinePrevUserUtteredFeaturization | ev.EntitiesAdded) -> State:
    if state.latest_action_name != ACTION_LISTEN:
        return state
    message = state.latest_message
    if isinstance(event, ev.EntitiesAdded):
        added = [entity for entity in event.entities if entity not in message.entities]
        return state._replace(latest_message=ev.amended(message, entities=[*message.entities, *added]))
    use_text = event.use_text_for_featurization
    return state._replace(latest_message=ev.amended(message, use_text_for_featurization=use_text))


def _next_loop(
    state: State, event: ev.ActiveLoop | ev.LoopInterrupted | ev.ActionExecutionRejected
) -> Loop | None:
    loop = state.active_loop
    if isinstance(event, ev.ActiveLoop):
        return (
            None if event.name is None else Loop(event.name, trigger_message=state.latest_message.parse_data)
        )
    if loop is None:
        return None
    if isinstance(event, ev.LoopInterrupted):
        return loop._replace(is_interrupted=event.is_interrupted)
    return loop._replace(rejected=loop.rejected or event.action_name == loop.name)
