"""What flows add to a response: a condition in words, Jinja, and buttons for interrupted flows."""

import json
import re
from collections.abc import Callable
from typing import Any

from rejoinder.conversation.tracker import Tracker
from rejoinder.flows.conditions import holds_or_false
from rejoinder.flows.frames import context_of
from rejoinder.flows.payloads import SET_SLOTS, escaped
from rejoinder.flows.templates import render
from rejoinder.jsontext import Json

_GO_BACK_TO = "/SetSlots(interrupted_flow_to_continue={})"
_INTENT_WITH_ENTITIES = re.compile(r'/[^\s{]+\s*\{\s*"')


def condition_holds(condition: str, tracker: Tracker) -> bool:
    return holds_or_false(condition, _scope(tracker))


def jinja_filler(tracker: Tracker, arguments: Json, show: Callable[[str, Any], Any]) -> Callable[[str], str]:
    """`show` gives what is printed for a slot's value."""

    def shown(values: Json) -> Json:
        return {name: show(name, value) for name, value in values.items()}

    scope = _scope(tracker)
    scope["slots"] = shown(scope["slots"])
    if isinstance(corrected := scope["context"].get("corrected_slots"), dict):
        new = shown(corrected)
        scope["context"] = scope["context"] | {"corrected_slots": new, "new_slot_values": list(new.values())}
    # Projects write both `slots.name` and `name`.
    variables = scope["slots"] | shown(arguments) | scope

    def fill(text: str) -> str:
        if text.startswith(SET_SLOTS):
            return render(text, variables, escaped)
        return render(text, variables, _inside_quotes if _INTENT_WITH_ENTITIES.match(text) else None)

    return fill


def with_flow_buttons(response: Json, tracker: Tracker) -> Json:
    """YAML cannot list a button for each interrupted flow, so they go before the one that declines."""
    buttons, context = response.get("buttons") or [], context_of(tracker.stack)
    if [button.get("payload") for button in buttons] != [_GO_BACK_TO.format("none")]:
        return response
    flows = zip(
        context.get("interrupted_flow_names", ()), context.get("interrupted_flow_ids", ()), strict=False
    )
    offers = [{"title": name, "payload": _GO_BACK_TO.format(flow_id)} for name, flow_id in flows]
    return response | {"buttons": [*offers, *buttons]}


def _scope(tracker: Tracker) -> Json:
    return {"slots": tracker.current_slot_values(), "context": context_of(tracker.stack)}


def _inside_quotes(value: Any) -> str:
    return json.dumps(str(value), ensure_ascii=False)[1:-1]
