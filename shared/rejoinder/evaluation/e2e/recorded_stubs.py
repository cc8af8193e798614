"""What the custom actions answered in a stored turn, as the stubs of an end-to-end test.

The log has the events of a whole step, such as a form's run, and not those of each call within it. So they
are shared out here among the actions that the step calls.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.evaluation.explanation import StoredTurn, is_choice
from rejoinder.evaluation.flow_turns import flows_of
from rejoinder.evaluation.replay import recorded_runs
from rejoinder.jsontext import Json
from rejoinder.model.model import Model
from rejoinder.project.domain import Domain, Form
from rejoinder.runtime.replies import reply_of

_Call = tuple[str, Sequence[ev.Event]]


def recorded_calls(turn: StoredTurn, slots: Json, model: Model) -> dict[str, list[Sequence[ev.Event]]]:
    """By action, the events of each call. `slots` are the values before the turn."""
    calls: dict[str, list[Sequence[ev.Event]]] = {}
    for action, events in _calls(turn, slots, model):
        if action in model.domain.user_actions:
            calls.setdefault(action, []).append(events)
    return calls


def standing_stubs(domain: Domain) -> Json:
    """For the actions that can be called without leaving a mark in any turn."""
    stubs: Json = {name: {} for name in (*_mapping_actions(domain), names.ACTION_VALIDATE_SLOT_MAPPINGS)}
    # The slots that it set are a fixture.
    stubs[names.ACTION_SESSION_START] = as_stub([ev.SessionStarted(), ev.ActionExecuted(names.ACTION_LISTEN)])
    return {name: stub for name, stub in stubs.items() if name in domain.user_actions}


def as_stub(events: Sequence[ev.Event]) -> Json:
    said = [_without(reply_of(it), "metadata") for it in events if isinstance(it, ev.BotUttered)]
    changes = [_as_json(it) for it in events if not isinstance(it, ev.BotUttered)]
    return {key: items for key, items in (("responses", said), ("events", changes)) if items}


def _as_json(event: ev.Event) -> Json:
    written = _without(ev.event_to_json(event), "timestamp", "metadata")
    is_emptying = isinstance(event, ev.SlotSet | ev.ActiveLoop)
    return {key: value for key, value in written.items() if value is not None or is_emptying}


def _without(document: Json, *keys: str) -> Json:
    return {key: value for key, value in document.items() if key not in keys}


def _calls(turn: StoredTurn, slots: Json, model: Model) -> Iterator[_Call]:
    domain, runs = model.domain, recorded_runs(turn, flows_of(model))
    [opening] = [run for run in runs[names.ACTION_EXTRACT_SLOTS][:1] if isinstance(run, list)]
    for name, run in ((name, run) for name, some in runs.items() for run in some):
        events = run if isinstance(run, list) else [ev.ActionExecutionRejected(name)]
        if name in domain.user_actions:
            yield name, events
        elif name in domain.forms and run is None:
            # With no answer to take, a form declines of its own accord.
            was_answered = _values(opening).keys() & set(domain.forms[name].required_slots)
            yield f"validate_{name}", events if was_answered else []
        elif name in domain.forms:
            yield from _within_form(domain.forms[name], events, slots, turn)
        elif name == names.ACTION_TWO_STAGE_FALLBACK:
            yield from _within_two_stage_fallback(events)
    if opening:
        yield names.ACTION_VALIDATE_SLOT_MAPPINGS, opening
    # A form extracts slots again as it starts.
    in_forms = [
        it for name in domain.forms for run in runs.get(name, ()) if isinstance(run, list) for it in run
    ]
    for action, own in _mapping_actions(domain).items():
        if filled := [it for it in (*opening, *in_forms) if isinstance(it, ev.SlotSet) and it.key in own]:
            yield action, filled


def _within_form(form: Form, run: Sequence[ev.Event], slots: Json, turn: StoredTurn) -> Iterator[_Call]:
    """A run is the validator's events, then the request for a slot, then the question."""
    is_starting = list(run[:1]) == [ev.ActiveLoop(form.name)]
    requests = [
        at for at, it in enumerate(run) if isinstance(it, ev.SlotSet) and it.key == names.REQUESTED_SLOT
    ]
    end = requests[-1] if requests else len(run)
    verdict, requested = list(run[is_starting:end]), _values(run).get(names.REQUESTED_SLOT)
    if not is_starting:
        # A stub that repeated what the message gave would hide a model that no longer finds it.
        given = list(takewhile(lambda event: not is_choice(event), turn.events))
        verdict = [it for it in verdict if not (isinstance(it, ev.SlotSet) and it in given)]
    if requests:
        place = next(at for at, event in enumerate(turn.events) if event is run[end])
        values = slots | _values(turn.events[:place])
        if requested != next((name for name in form.required_slots if values.get(name) is None), None):
            verdict.append(run[end])
    # A form that starts with nothing to judge asks its validator a second time.
    yield from [(f"validate_{form.name}", verdict)] * (2 if is_starting and not verdict else 1)
    for subject in (f"{form.name}_{requested}", requested) if requested else ():
        yield f"action_ask_{subject}", run[end + 1 :]


def _within_two_stage_fallback(run: Sequence[ev.Event]) -> Iterator[_Call]:
    own = [event for event in run if not isinstance(event, ev.ActiveLoop)]
    if ev.ActiveLoop(None) not in run:
        yield from ((names.ACTION_ASK_AFFIRMATION, own), (names.ACTION_ASK_REPHRASE, own))
    elif not any(isinstance(event, ev.UserUttered) for event in run):
        yield names.ACTION_DEFAULT_FALLBACK, own


def _mapping_actions(domain: Domain) -> Mapping[str, set[str]]:
    """Each with the slots that it may have filled: those that name it, and those that only code can fill."""
    named: dict[str, set[str]] = {}
    unclaimed = set()
    for slot in domain.slots:
        actions = [it.get("run_action_every_turn") or it.get("action") for it in slot.mappings]
        for action in filter(None, actions):
            named.setdefault(action, set()).add(slot.name)
        if not any(actions) and all(it["type"] in ("custom", "controlled") for it in slot.mappings):
            unclaimed.add(slot.name)
    return {action: own | unclaimed - set(names.DEFAULT_SLOTS) for action, own in named.items()}


def _values(events: Sequence[ev.Event]) -> dict[str, Any]:
    return {event.key: event.value for event in events if isinstance(event, ev.SlotSet)}
