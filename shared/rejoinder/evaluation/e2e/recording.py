"""A stored conversation as an end-to-end test that the same model passes on any later day.

So the test's clock is the conversation's, and its custom actions are stubs that answer as they did then.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import takewhile

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.failures import failure_of
from rejoinder.errors import InputError
from rejoinder.evaluation.e2e.recorded_stubs import as_stub, recorded_calls, standing_stubs
from rejoinder.evaluation.explanation import StoredTurn, is_choice, stored_turns
from rejoinder.evaluation.made_up import with_made_up_values
from rejoinder.jsontext import Json, dumps
from rejoinder.masking.policy import Policy
from rejoinder.model.model import Model
from rejoinder.project.e2e.cases import CLOCK_SLOT, STUBS
from rejoinder.project.flows import PATTERN_PREFIX
from rejoinder.project.yaml_io import Quoted, dump_yaml

MAX_SESSIONS = 20

_NAME_LENGTH = 60
_A_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")
# What may be posted between two turns without changing the second.
_IDLE = (ev.BotUttered, ev.AgentUttered, ev.ReminderScheduled, ev.ReminderCancelled)
_STUBBED = "# Custom actions answer as they did in the conversation. Remove the stubs to run them for real.\n"


@dataclass(frozen=True)
class Recording:
    # The first message.
    name: str
    yaml: str
    # What the person who saves it should know, in whole sentences.
    notes: list[str]


def record_test(sender: str, events: Sequence[ev.Event], model: Model, policy: Policy | None) -> Recording:
    """Each session is a case."""
    events, emptied, is_changed = with_made_up_values(sender, events, policy)
    recorder, sessions = _Recorder(events, model), _sessions(events)
    if is_changed:
        recorder.notes.append("Personal data in it was replaced by made-up values.")
    if emptied:
        recorder.notes.append("Some answers were masked whole. Write an example of each in their place.")
    for turns in sessions[-MAX_SESSIONS:]:
        recorder.add_case(turns)
    if not recorder.cases:
        why = "Its first turn failed. Mend that, and say it again." if sessions else "Say something first."
        raise InputError(f"This conversation has no turn to save. {why}")
    if len(sessions) > MAX_SESSIONS:
        recorder.notes.append(f"It has the latest {MAX_SESSIONS} sessions.")
    return Recording(recorder.cases[0]["test_case"], recorder.as_yaml(), list(dict.fromkeys(recorder.notes)))


def _sessions(events: Sequence[ev.Event]) -> list[list[StoredTurn]]:
    sessions: list[list[StoredTurn]] = []
    for turn in stored_turns(events):
        since = events[sessions[-1][-1].position : turn.position] if sessions else ()
        if not sessions or any(isinstance(event, ev.SessionStarted | ev.Restarted) for event in since):
            sessions.append([])
        sessions[-1].append(turn)
    return sessions


class _Recorder:
    def __init__(self, events: Sequence[ev.Event], model: Model) -> None:
        self._events, self._model, self._tracker = events, model, model.tracker("", [])
        self._fixtures: list[Json] = []
        self._zones: dict[str, Json] = {}
        self.cases: list[Json] = []
        self.notes: list[str] = []

    def add_case(self, session: Sequence[StoredTurn]) -> None:
        if not (turns := list(self._repeatable(session))):
            return
        first, number = turns[0], len(self.cases) + 1
        began = datetime.fromtimestamp(first.message.timestamp, UTC).isoformat(timespec="seconds")
        slots = self._model.domain.slots_by_name
        # The session's metadata may hold a credential, and a test is committed.
        carried = {
            name: value
            for name, value in self._slots_before(first).items()
            if name in slots and value != slots[name].initial_value and name != names.SESSION_METADATA_SLOT
        }
        fixture = [{name: value} for name, value in (carried | {CLOCK_SLOT: Quoted(began)}).items()]
        self._fixtures.append({f"session_{number}": fixture})
        # `::` would be read as the end of a file's name.
        name = " ".join(_text(first.message).replace("::", " ").split())[:_NAME_LENGTH].strip() or "No text"
        self.cases.append(
            {
                "test_case": Quoted(name if number == 1 else f"{name} (session {number})"),
                "fixtures": [f"session_{number}"],
                "steps": [step for turn in turns for step in self._steps(turn)],
            }
        )

    def as_yaml(self) -> str:
        stubs = standing_stubs(self._model.domain)
        is_stubbed = stubs or any(STUBS in step for case in self.cases for step in case["steps"])
        document: Json = {"fixtures": self._fixtures}
        if self._zones:
            document["metadata"] = [{name: metadata} for name, metadata in self._zones.items()]
        if is_stubbed:
            document[STUBS] = stubs
        return (_STUBBED if is_stubbed else "") + dump_yaml(document | {"test_cases": self.cases})

    def _repeatable(self, session: Sequence[StoredTurn]) -> Iterator[StoredTurn]:
        end = session[0].position
        for turn in session:
            if not all(
                isinstance(event, _IDLE) or _is_listen(event) for event in self._events[end : turn.position]
            ):
                self.notes.append("It ends where the conversation was changed through the API.")
                return
            end = turn.position + 1 + len(turn.events)
            failures = list(filter(None, map(failure_of, turn.events)))
            if failures and failures[-1].ended_turn and ev.UserUtteranceReverted() in turn.events:
                self.notes.append("A turn that failed and was taken back is left out.")
            elif failures:
                self.notes.append("It ends before a turn that failed.")
                return
            else:
                if turn.message.metadata.get("model_id") != self._model.id:
                    self.notes.append("It expects the answers of another model, so the live one may fail it.")
                yield turn

    def _slots_before(self, turn: StoredTurn) -> Json:
        self._tracker.extend(self._events[self._tracker.position : turn.position])
        return self._tracker.current_slot_values()

    def _steps(self, turn: StoredTurn) -> Iterator[Json]:
        calls = recorded_calls(turn, self._slots_before(turn), self._model)
        step: Json = {"user": Quoted(_text(turn.message))}
        # Of a message's metadata, understanding reads only this.
        if isinstance(zone := turn.message.metadata.get("timezone"), str) and zone.strip():
            step["metadata"] = re.sub(r"\W", "_", f"in_{zone}")
            self._zones[step["metadata"]] = {"timezone": zone}
        if calls:
            step[STUBS] = {action: _one_or_each(list(map(as_stub, each))) for action, each in calls.items()}
        if assertions := list(self._assertions(turn)):
            step["assertions"] = assertions
        yield step
        # A check on what a stub itself gives could never fail.
        stubbed = {id(event) for each in calls.values() for call in each for event in call}
        opening = takewhile(lambda event: not is_choice(event), turn.events)
        filled = [it for it in opening if isinstance(it, ev.SlotSet) and id(it) not in stubbed]
        if (
            slots := [_expected(it) for it in filled if it.value is not None]
        ) and not turn.message.is_external:
            yield {"slot_was_set": slots}
        for event in turn.events:
            if isinstance(event, ev.BotUttered) and id(event) not in stubbed:
                yield from self._said(event)

    def _assertions(self, turn: StoredTurn) -> Iterator[Json]:
        domain = self._model.domain
        notable = {
            *domain.user_actions,
            *domain.forms,
            names.ACTION_DEFAULT_FALLBACK,
            names.ACTION_TRIGGER_SEARCH,
        }
        for event in turn.events:
            if isinstance(event, ev.FlowStarted) and not event.flow_id.startswith(PATTERN_PREFIX):
                yield {"flow_started": event.flow_id}
            elif isinstance(event, ev.ActionExecuted) and event.policy and event.action_name in notable:
                yield {"action_executed": event.action_name}

    def _said(self, message: ev.BotUttered) -> Iterator[Json]:
        if response := message.metadata.get("utter_action"):
            variations = self._model.domain.responses.get(response) or [{}]
            # A test speaks on no channel, so it cannot hear a response that only some channel has.
            if not all(variation.get("channel") for variation in variations):
                yield {"utter": response}
        elif (message.text or "").strip() and "llm_usage" not in message.metadata:
            yield {"bot": Quoted(message.text)}


def _text(message: ev.UserUttered) -> str:
    """No reminder fires in a test, so its intent is sent as a button's payload would be."""
    if not message.is_external:
        return message.text or ""
    entities: dict[str, list[object]] = {}
    for entity in message.entities:
        entities.setdefault(entity["entity"], []).append(entity.get("value"))
    given = {name: it if len(it) > 1 or isinstance(it[0], list) else it[0] for name, it in entities.items()}
    return f"/{message.intent_name}{dumps(given) if given else ''}"


def _expected(slot: ev.SlotSet) -> str | Json:
    """A time only has to be there, since the test's clock stands still and the conversation's did not."""
    return slot.key if _A_TIME.search(str(slot.value)) else {slot.key: slot.value}


def _one_or_each(stubs: list[Json]) -> Json | list[Json]:
    return stubs[0] if all(stub == stubs[0] for stub in stubs) else stubs


def _is_listen(event: ev.Event) -> bool:
    return event == ev.ActionExecuted(names.ACTION_LISTEN)
