"""Slots with `holds`, as mappings fill them and forms ask for them.

Only a value that is whole and within its bounds is stored. Any other empties the slot, with a note in the
event's metadata from which the form says what is wrong, and asks for the half that is missing.
"""

from dataclasses import asdict
from itertools import takewhile
from typing import Any

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.events import Event, SlotSet
from rejoinder.conversation.tracker import Tracker
from rejoinder.jsontext import Json
from rejoinder.nlu.duckling.extractor import NAME as DUCKLING
from rejoinder.nlu.typed.parsed import TextKind
from rejoinder.nlu.typed.slot import Refusal, TypedSlot, has_a_rival
from rejoinder.project.domain import Form
from rejoinder.runtime.actions.builtin import Context, say, supposing

_NO_ANSWER = (names.ACTION_LISTEN, names.ACTION_DEFAULT_FALLBACK, names.ACTION_TWO_STAGE_FALLBACK)


def extracted(
    name: str, mapping: Json, values: list[Any], tracker: Tracker, context: Context
) -> SlotSet | None:
    """None if the mapping's values have nothing for this slot."""
    form = context.domain.forms.get(tracker.active_loop_name or "")
    is_required = form is not None and name in form.required_slots
    value, kind = _offer(name, mapping, values, tracker, is_required=is_required)
    others = form.required_slots if form else context.domain.typed_slots
    if kind is TextKind.REMARK and has_a_rival(name, others, context.domain):
        return None
    slot = _slot(name, tracker, context)
    if (clean := slot.read(value, kind, known=_so_far(name, tracker) if is_required else None)) is None:
        return None
    if (refusal := slot.refusal(clean, offered=value)) is None:
        return SlotSet(name, clean)
    return _emptied(name, refusal) if is_required else None


def _offer(
    name: str, mapping: Json, values: list[Any], tracker: Tracker, *, is_required: bool
) -> tuple[Any, TextKind]:
    """An entity alone does not tell "2, not 3" from "3", or "I can't do Friday" from "Friday"."""
    message, entity = tracker.latest_message, mapping.get("entity")
    whole = TextKind.ANSWER if tracker.get_slot(names.REQUESTED_SLOT) == name else TextKind.REMARK
    if mapping["type"] == "from_text":
        return message.text, whole
    ducklings = [it for it in message.entities if it.get("extractor") == DUCKLING]
    own = [it for it in ducklings if it.get("entity") == entity]
    if own and entity in ("number", "time") and is_required:
        is_bare = entity == "number" and (message.text or "").strip(" .!") == own[0].get("text")
        return message.text, whole if is_bare else TextKind.ANSWER
    if own and entity == "number":
        times = [it for it in ducklings if it.get("entity") == "time"]
        values = [it.get("value") for it in own if not any(_overlap(it, time) for time in times)]
    if values and all(it == values[0] for it in values):
        return values[0], TextKind.VALUE
    return message.text, whole


def _overlap(one: Json, other: Json) -> bool:
    return bool(one.get("start", 0) < other.get("end", 0) and other.get("start", 0) < one.get("end", 0))


def complaints(events: list[SlotSet], tracker: Tracker, context: Context) -> list[Event]:
    """What is wrong with each value that was turned down."""
    refusals = (Refusal(**it.metadata[names.REFUSAL]) for it in events if names.REFUSAL in it.metadata)
    return [
        said for it in refusals if it.response for said in say(it.response, tracker, context, it.arguments)
    ]


def unreadable(form: Form, name: str, tracker: Tracker, context: Context) -> list[Event]:
    """For an answer with no value in it. Empty if it is an aside, which a rule or a story will answer."""
    message = tracker.latest_message
    if message.intent_name not in (None, names.INTENT_FALLBACK):
        rejected = supposing(tracker, [ev.ActionExecutionRejected(form.name)])
        other = context.effects.model.predict(rejected)
        if other and other.action not in (*_NO_ANSWER, form.name):
            return []
    refusal = _slot(name, tracker, context).refusal(None, offered=message.text, half=_half(name, tracker))
    assert refusal
    emptied = _emptied(name, refusal)
    return [emptied, *complaints([emptied], tracker, context)]


def ask_for_half(name: str, tracker: Tracker, context: Context) -> list[Event]:
    if (half := _half(name, tracker)) is None:
        return []
    response, arguments = _slot(name, tracker, context).question(half)
    return say(response, tracker, context, arguments)


def _slot(name: str, tracker: Tracker, context: Context) -> TypedSlot:
    language = tracker.get_slot(names.LANGUAGE_SLOT) if tracker.has_flows else None
    settings = context.domain.typed_slots[name]
    return TypedSlot(name, settings, tracker.latest_message, context.effects.began, language)


def _emptied(name: str, refusal: Refusal) -> SlotSet:
    return SlotSet(name, None, metadata={names.REFUSAL: asdict(refusal)})


def _so_far(name: str, tracker: Tracker) -> Any:
    """What an earlier run of the form left in the slot is no half of this one's answer."""
    latest = _latest_in_form(name, tracker)
    return latest and (latest.value or _half(name, tracker))


def _half(name: str, tracker: Tracker) -> str | None:
    latest = _latest_in_form(name, tracker)
    return latest.metadata.get(names.REFUSAL, {}).get("half") if latest else None


def _latest_in_form(name: str, tracker: Tracker) -> SlotSet | None:
    events = takewhile(lambda it: not isinstance(it, ev.ActiveLoop), tracker.events_backwards())
    return next((it for it in events if isinstance(it, SlotSet) and it.key == name), None)
