"""Whether a turn's events are what a check asks for, and what they were instead."""

import json
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from rejoinder.conversation import events as ev
from rejoinder.conversation.events import Event
from rejoinder.conversation.names import ACTION_LISTEN
from rejoinder.flows.frames import CLARIFICATION
from rejoinder.jsontext import Json
from rejoinder.project.e2e.cases import (
    ANY_VALUE,
    ActionCheck,
    Check,
    ClarificationCheck,
    FlowCheck,
    MessageCheck,
    SlotCheck,
    SlotValue,
)

_FLOW_ENDS = {"flow_completed": ev.FlowCompleted, "flow_cancelled": ev.FlowCancelled}


def places_of(check: Check, events: Sequence[Event]) -> list[int]:
    """Where the check is met, or for a negative one, broken. One with several parts is met at its last."""
    parts = [[at for at, event in enumerate(events) if accepts(event)] for accepts in _parts(check)]
    if check.is_negative or (isinstance(check, FlowCheck) and not check.needs_all):
        return sorted({at for part in parts for at in part})
    return [max(places) for places in zip(*parts, strict=False)]


def _parts(check: Check) -> list[Callable[[Event], bool]]:
    match check:
        case MessageCheck():
            return [partial(says, check)]
        case SlotCheck():
            return [partial(_sets, slot) for slot in check.slots]
        case FlowCheck():
            return [partial(_moves, check, flow_id) for flow_id in check.flow_ids]
        case ClarificationCheck():
            return [partial(_offers, check)]
        case ActionCheck():
            return [lambda event: isinstance(event, ev.ActionExecuted) and event.action_name == check.action]
    raise TypeError(f"'{check.kind}' is not matched against events.")


def says(check: MessageCheck, event: Event) -> bool:
    """One message must have all that a check asks for. To break a negative check, any of it is enough."""
    if not isinstance(event, ev.BotUttered):
        return False
    return (any if check.is_negative else all)(_agreements(check, event))


def _agreements(check: MessageCheck, message: ev.BotUttered) -> Iterator[bool]:
    # Test files are read in this normal form.
    text = unicodedata.normalize("NFC", message.text or "")
    if check.response:
        yield is_response(check.response, message)
    if check.text:
        yield text.strip() == check.text
    if check.pattern:
        yield message.text is not None and check.pattern.search(text) is not None
    if check.buttons:
        buttons = buttons_of(message)
        yield len(buttons) == len(check.buttons) and all(
            str(button.get(key, "")).strip() == value
            for button, wanted in zip(buttons, check.buttons, strict=True)
            for key, value in wanted.items()
        )


def is_response(name: str, message: ev.BotUttered) -> bool:
    """`utter_faq` stands for every answer to that retrieval intent, such as `utter_faq/hours`."""
    said = response_of(message)
    return name in (said, said.partition("/")[0])


def response_of(message: ev.BotUttered) -> str:
    return str(message.metadata.get("utter_action") or "")


def buttons_of(message: ev.BotUttered) -> list[Json]:
    return list(message.data.get("buttons") or message.data.get("quick_replies") or ())


def _sets(slot: SlotValue, event: Event) -> bool:
    if not isinstance(event, ev.SlotSet) or event.key != slot.name:
        return False
    if slot.value is ANY_VALUE:
        return event.value is not None
    # To Python, true is 1.
    return bool(event.value == slot.value) and isinstance(event.value, bool) == isinstance(slot.value, bool)


def _moves(check: FlowCheck, flow_id: str, event: Event) -> bool:
    return any(flow_id == found and check.step_id in (None, step) for found, step in _flows(check, [event]))


def _flows(check: FlowCheck, events: Sequence[Event]) -> Iterator[tuple[str, str | None]]:
    """The flows that did what this kind of check is about, each with the step at which it did."""
    kind = _FLOW_ENDS.get(check.kind, ev.FlowStarted)
    for event in events:
        if isinstance(event, ev.FlowStarted | ev.FlowCompleted | ev.FlowCancelled) and type(event) is kind:
            yield event.flow_id, None if isinstance(event, ev.FlowStarted) else event.step_id


def _offers(check: ClarificationCheck, event: Event) -> bool:
    offered = _offered(check, event)
    return (all if check.needs_all else any)(option in offered for option in check.options)


def _offered(check: ClarificationCheck, event: Event) -> list[str]:
    if not isinstance(event, ev.FlowStarted) or event.flow_id != CLARIFICATION:
        return []
    return list(event.metadata.get("flow_ids" if check.by_id else "names") or ())


def found_instead(check: Check, events: Sequence[Event]) -> list[str]:
    """The events of the kind that the check looks at, in words."""
    match check:
        case SlotCheck():
            names = [slot.name for slot in check.slots]
            sets = (event for event in events if isinstance(event, ev.SlotSet) and event.key in names)
            found = [f"{event.key} = {shown(event.value)}" for event in sets]
            return found or [f"no value for {', '.join(names)}"]
        case ActionCheck():
            actions = (event.action_name for event in events if isinstance(event, ev.ActionExecuted))
            return [", ".join(name for name in actions if name and name != ACTION_LISTEN) or "no action"]
        case FlowCheck():
            flows = [f"{flow_id} at {step}" if step else flow_id for flow_id, step in _flows(check, events)]
            return [", ".join(flows) or f"no {check.kind.replace('_', ' ')}"]
        case ClarificationCheck():
            return [shown(it) for event in events if (it := _offered(check, event))] or ["no clarification"]
    return [in_words(event) for event in events if isinstance(event, ev.BotUttered)] or ["no message"]


def in_words(message: ev.BotUttered) -> str:
    words = [shown(message.text)] if message.text else []
    if buttons := buttons_of(message):
        words += [f"[{button.get('title', '')}: {button.get('payload', '')}]" for button in buttons]
    words += [f"<{part}>" for part in ("image", "custom", "elements") if message.data.get(part)]
    return " ".join([*words, f"({name})"] if (name := response_of(message)) else words or ["<no text>"])


def shown(value: Any) -> str:
    """As JSON, which tells 5 from "5" and keeps a text on one line."""
    return json.dumps(value, ensure_ascii=False)
