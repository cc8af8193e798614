"""What a policy sees of a conversation just before one action, also in the shape of Rasa's states."""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from rejoinder.conversation import events as ev
from rejoinder.conversation.events import UserUttered
from rejoinder.conversation.names import ACTION_LISTEN
from rejoinder.conversation.state import INITIAL, Slot, State, apply
from rejoinder.conversation.tracker import Tracker
from rejoinder.jsontext import Json
from rejoinder.project.domain import OTHER_CATEGORY, Domain

# Stands for `null` in a rule, where saying nothing about a slot or loop means that any value will do.
UNSET = "should_not_be_set"

# By name, each slot that has a value: its category, "true" or "false", its share of its range, or just "set".
Slots = tuple[tuple[str, float | str], ...]

# The largest prime that a JSON number holds exactly.
_MODULUS = 2**53 - 111
_BASE = 6_364_136_223_846_793


class Situation(NamedTuple):
    """The last action, message, loop and slots before an action.

    A message counts by its intent and entities or else by its text, never both.
    """

    action: str | None = None
    intent: str | None = None
    text: str | None = None
    entities: tuple[str, ...] = ()
    loop: str | None = None
    slots: Slots = ()

    @property
    def follows_user(self) -> bool:
        return self.action == ACTION_LISTEN

    @property
    def active_loop(self) -> str | None:
        return None if self.loop == UNSET else self.loop

    def by_intent(self) -> "Situation":
        """Text stands for a new message only once a prediction has been made from it."""
        return self._replace(text=None) if self.text and self.follows_user else self

    def by_text(self, message: UserUttered) -> "Situation":
        text = None if message.use_text_for_featurization is False else message.text or None
        return Situation(self.action, None, text, (), self.loop, self.slots)

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Situation":
        action, intent, text, entities, loop, slots = stored
        return cls(action, intent, text, tuple(entities), loop, tuple(map(tuple, slots)))


@lru_cache(maxsize=4096)
def _digest(part: Situation | str) -> int:
    return int.from_bytes(hashlib.blake2b(ascii(part).encode(), digest_size=8).digest())


def fingerprint(parts: Iterable[Situation | str], of_earlier: int = 0) -> int:
    """A number for a sequence, which can be extended without the sequence. It is stored in models."""
    for part in parts:
        of_earlier = (of_earlier * _BASE + _digest(part)) % _MODULUS
    return of_earlier


class Observer:
    """Reduces a conversation's state to what the domain lets steer the dialogue."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self.steering = {slot.name: slot for slot in domain.slots if slot.influence_conversation}
        self._initial_values = {
            name: slot.initial_value for name, slot in self.steering.items() if slot.initial_value is not None
        }
        self.initial_slots = self._slot_features(self._initial_values)
        self._last: tuple[Mapping[str, Any], Slots] = ({}, self.initial_slots)

    def observe(self, state: State) -> Situation:
        # Consecutive states mostly share one mapping.
        values, slots = self._last
        if values is not state.slots:
            slots = self._slot_features({**self._initial_values, **state.slots})
            self._last = (state.slots, slots)
        message, action, loop = state.latest_message, state.latest_action_name, state.active_loop_name
        if message.use_text_for_featurization:
            return Situation(action, None, message.text or None, (), loop, slots)
        return Situation(action, message.intent_name or None, None, self._entities(message), loop, slots)

    def observe_written(self, state: State) -> Situation:
        """Leaves out initial values, about which a rule says nothing."""
        return self.observe(state)._replace(slots=self._slot_features(state.slots))

    def _entities(self, message: UserUttered) -> tuple[str, ...]:
        if not message.entities:
            return ()
        labels = {
            f"{entity['entity']}#{entity[key]}" if key != "entity" else str(entity[key])
            for entity in message.entities
            for key in ("entity", "role", "group")
            if key in entity and "entity" in entity
        }
        return tuple(sorted(labels & self._domain.used_entities(message.intent_name)))

    def _slot_features(self, values: Mapping[str, Any]) -> Slots:
        features = (
            (name, _feature(self.steering[name], value))
            for name, value in values.items()
            if value is not None and name in self.steering
        )
        return tuple(sorted((name, feature) for name, feature in features if feature is not None))


def _feature(slot: Slot, value: Any) -> float | str | None:
    """None for a value that counts as no value."""
    if value == UNSET:
        return UNSET
    match slot.type:
        case "categorical":
            return category if (category := str(value).lower()) in slot.values else OTHER_CATEGORY
        case "bool":
            return _truth(value)
        case "float":
            return _share_of_range(slot, value)
        case "list":
            return "set" if value else None
    return "set"


def _truth(value: Any) -> str | None:
    if isinstance(value, str) and value.isdecimal():
        value = float(value)
    word = str(value == 1 if isinstance(value, int | float) else value).strip().lower()
    return word if word in ("true", "false") else None


def _share_of_range(slot: Slot, value: Any) -> float | None:
    try:
        capped = max(slot.min_value, min(slot.max_value, float(value)))
    except (TypeError, ValueError, OverflowError):
        return None
    return (capped - slot.min_value) / (abs(slot.max_value - slot.min_value) or 1)


def past_states(
    tracker: Tracker,
    domain: Domain,
    omit_unset_slots: bool = False,
    ignore_rule_only_turns: bool = False,
    rule_only_data: Mapping[str, Collection[str]] | None = None,
) -> list[Json]:
    """The state before each applied action, and then the present one."""
    observer = Observer(domain)
    observe = observer.observe_written if omit_unset_slots else observer.observe
    rule_only = rule_only_data or {}
    slots, loops = rule_only.get("rule_only_slots", ()), rule_only.get("rule_only_loops", ())
    shown: list[Json] = []
    hiding, action = False, INITIAL.latest_action
    for state, hide_rule_turn in _before_each_action(tracker):
        situation = observe(state)
        message = state.latest_message
        if message.use_text_for_featurization is None:
            situation = situation._replace(text=message.text)
        if not ignore_rule_only_turns:
            shown.append(as_state(situation, observer.steering) | _previous_action(state.latest_action))
            continue
        action = action if hiding else state.latest_action
        if not state.followup_action and situation.action != situation.loop:
            hiding = hide_rule_turn
        if hiding:
            continue
        situation = situation._replace(
            loop=None if situation.loop in loops else situation.loop,
            slots=tuple(slot for slot in situation.slots if slot[0] not in slots),
        )
        entry = as_state(situation, observer.steering) | _previous_action(action)
        if shown and not situation.follows_user:
            entry["user"] = shown[-1].get("user")
        shown.append({part: content for part, content in entry.items() if content})
    return shown


def as_state(situation: Situation, slots: Mapping[str, Slot]) -> Json:
    user = {"text": situation.text, "intent": situation.intent, "entities": situation.entities}
    parts = {
        "user": {key: value for key, value in user.items() if value},
        "slots": {name: _vector(slots[name], feature) for name, feature in situation.slots},
        "prev_action": situation.action and {"action_name": situation.action},
        "active_loop": situation.loop and {"name": situation.loop},
    }
    return {part: content for part, content in parts.items() if content}


def _previous_action(action: Mapping[str, str]) -> Json:
    return {"prev_action": dict(action)} if action else {}


def _before_each_action(tracker: Tracker) -> list[tuple[State, bool]]:
    states, state = [], INITIAL
    for event in tracker.applied_events():
        if isinstance(event, ev.ActionExecuted):
            states.append((state, event.hide_rule_turn))
        state = apply(state, event)
    return [*states, (state, False)]


def _vector(slot: Slot, feature: float | str) -> tuple[float | str, ...] | str:
    if feature == UNSET:
        return UNSET
    if slot.type == "categorical":
        return tuple(float(value == feature) for value in slot.values)
    if slot.type == "bool":
        return 1.0, float(feature == "true")
    return (1.0, feature) if slot.type == "float" else (1.0,)
