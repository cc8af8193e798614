"""Stored turns played against another model. Nothing is called, sent or stored.

Each turn starts from the history as it really was, so one changed answer does not change all the rest.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from rejoinder.conversation import events as ev
from rejoinder.conversation.commands import COMMANDS, DESTINATION, REFUSED, commands_of
from rejoinder.conversation.failures import Failure, failure_of
from rejoinder.conversation.names import ACTION_EXTRACT_SLOTS, REPHRASER, SEARCH_POLICY
from rejoinder.conversation.searches import search_of
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import ActionFailedError, ActionRejectedError, InputError
from rejoinder.evaluation.explanation import (
    LOGGED_WITH_A_PREDICTION,
    StoredTurn,
    is_choice,
    name_of,
    stored_turns,
)
from rejoinder.evaluation.flow_turns import after_commands, flows_of, own_events
from rejoinder.evaluation.stack_carrying import carry_stack_over
from rejoinder.flows.commands import CodeChange, commands_from_json
from rejoinder.jsontext import Json
from rejoinder.limits import MAX_MESSAGE_LENGTH
from rejoinder.masking.events import MASKED
from rejoinder.model.model import Model
from rejoinder.project.flows import Flow
from rejoinder.runtime.effects import Effects
from rejoinder.runtime.turn import Turn
from rejoinder.runtime.wording import filled, suitable_variations

# An action's events, or how it failed. None is a run that was rejected.
_Run = list[ev.Event] | Failure | None


def replay(
    conversation_id: str, events: Sequence[ev.Event], model: Model, max_predictions: int
) -> Iterator[tuple[StoredTurn, StoredTurn]]:
    """Each turn as it was, and as it would be. One whose message was masked cannot be played again."""
    tracker = model.tracker(conversation_id, [])
    for stored in stored_turns(events):
        if stored.message.parse_data.get(MASKED):
            continue
        tracker.extend(events[tracker.position : stored.position])
        message = _understood_again(stored, model)
        effects = RecordedEffects(model, stored, meaning(message) == meaning(stored.message))
        turn = Turn(_before(stored, tracker, model), effects, max_predictions)
        turn.receive(message)
        turn.act_until_listening()
        turn.end()
        heard = next(index for index, event in enumerate(turn.events) if isinstance(event, ev.UserUttered))
        yield stored, StoredTurn(stored.position, turn.message or message, turn.events[heard + 1 :])


def _before(stored: StoredTurn, tracker: Tracker, model: Model) -> Tracker:
    fork = tracker.fork()
    # A turn that met a changed flow at the time meets it again.
    if model.flows and all(it.get("command") != CodeChange.command for it in commands_of(stored.message)):
        carry_stack_over(fork, model.flows)
    return fork


def meaning(message: ev.UserUttered) -> tuple[str | None, list[str]]:
    entities = {f"{entity['entity']}={entity['value']}" for entity in message.entities}
    return message.intent.get("full_retrieval_intent_name") or message.intent_name, sorted(entities)


def _understood_again(stored: StoredTurn, model: Model) -> ev.UserUttered:
    """The stored commands stand in for a language model. Those from intents and buttons are made afresh."""
    message = stored.message
    notes = _stored_commands(message) if model.flows else {}
    if message.is_external or message.text is None or model.interpreter is None:
        return ev.amended(message, parse_data=message.parse_data | notes)
    parsed = model.parse(
        message.text[:MAX_MESSAGE_LENGTH], reference_time=message.timestamp, metadata=message.metadata
    )
    return ev.UserUttered(
        message.text,
        parsed["intent"],
        parsed["entities"],
        parsed | notes,
        input_channel=message.input_channel,
        metadata=message.metadata,
    )


def _stored_commands(message: ev.UserUttered) -> Json:
    """Without any that cannot be read, since events can also be posted or imported."""
    notes: Json = {DESTINATION: message.parse_data.get(DESTINATION), COMMANDS: [], REFUSED: []}
    for key in (COMMANDS, REFUSED):
        for command in commands_of(message, key):
            with suppress(InputError):
                commands_from_json([command])
                notes[key].append(command)
    return notes


class RecordedEffects(Effects):
    """The effects of a replayed turn.

    A stored turn stands in for the action server, for language models, and for chance in wording.
    """

    def __init__(self, model: Model, stored: StoredTurn, is_understood_alike: bool) -> None:
        self._then = stored.message.timestamp
        super().__init__(model, stored.message.input_channel or "rest")
        self._texts, self._is_understood_alike = stored.texts, is_understood_alike
        self._was_called, self._usage = False, stored.message.parse_data.get("llm_usage")
        self._rephrased = [
            event
            for event in stored.events
            if isinstance(event, ev.BotUttered) and event.metadata.get("utter_source") == REPHRASER
        ]
        self._searches = list(filter(None, map(search_of, stored.events)))
        self._was_worded = any(map(_has_asked_a_model_to_answer, stored.events))
        self._runs = recorded_runs(stored, flows_of(model))

    def ask_model(self, llm: Json, prompt: str) -> Json | None:
        """A generator is asked only where the log has no command of its own, so it had none to give."""
        return {"text": "", "usage": self._usage} if self._usage and self._is_generator(llm) else None

    def search(self, tracker: Tracker) -> Json:
        """What a vector store or a language model gave is taken from the log, as an action's events are."""
        documents, then = self.model.documents, self._searches.pop(0) if self._searches else None
        assert documents
        found: Json = {"question": tracker.latest_message.text or "", "passages": [], "quotation": None}
        if documents.is_in_the_archive:
            found = super().search(tracker)
            is_worded = self._was_worded and documents.settings["llm"]
            if not (is_worded and then and _texts(then) == _texts(found)):
                return found
        self._was_called = bool(then and then.get("answered"))
        return found | {"quotation": None}

    def _is_generator(self, llm: Json) -> bool:
        return self.model.flows is not None and llm is (self.model.flows.generator or {}).get("llm")

    def now(self) -> float:
        """So that "tomorrow" is the day that it was."""
        return self._then

    def call_action(self, name: str, tracker: Tracker) -> Json:
        self._was_called = True
        return {}

    def perform(self, name: str, run: Callable[[], list[ev.Event]]) -> list[ev.Event]:
        """What needs custom code gets its recorded events. A validator's hold only for the same answer."""
        self._was_called, events = False, None
        with suppress(ActionRejectedError):
            events = run()
        if runs := self._runs.get(name):
            if isinstance(recorded := runs.pop(0), Failure):
                # The stored cause would read as if it had happened just now.
                raise ActionFailedError(
                    f"{name} failed in the stored turn, so the replay counts it as failed without calling it."
                )
            if self._was_called and (self._is_understood_alike or name in self.model.domain.user_actions):
                events = recorded
        if events is None:
            raise ActionRejectedError(name)
        return events

    def word(self, name: str, tracker: Tracker, arguments: Json | None = None) -> Json | None:
        variations = suitable_variations(self.model.domain.responses.get(name, ()), tracker, self.channel)
        worded = [filled(name, variation, tracker, self.model.domain, arguments) for variation in variations]
        best = max(worded, key=lambda response: response.get("text") in self._texts, default=None)
        # The log has a rephrased response only as it was sent, so there is nothing to compare its text with.
        if best and (
            sent := next((it for it in self._rephrased if it.metadata.get("utter_action") == name), None)
        ):
            self._rephrased.remove(sent)
            return best | {"text": sent.text}
        return best


def _texts(search: Json) -> list[object]:
    return [passage.get("text") for passage in search["passages"]]


def _has_asked_a_model_to_answer(event: ev.Event) -> bool:
    is_of_a_search = search_of(event) or event.metadata.get("utter_source") == SEARCH_POLICY
    return bool(is_of_a_search) and "llm_usage" in event.metadata


def recorded_runs(stored: StoredTurn, flows: Mapping[str, Flow]) -> dict[str, list[_Run]]:
    """By action, in order."""
    opening: list[ev.Event] = []
    # Slot extraction leaves no event of its own, so it has what comes before the first action.
    runs: dict[str, list[_Run]] = {ACTION_EXTRACT_SLOTS: [opening]}
    current, is_of_flows = opening, bool(commands_of(stored.message))
    for event in stored.events:
        if (failure := failure_of(event)) and failure.ended_turn:
            if failure.action == ACTION_EXTRACT_SLOTS:
                runs[failure.action].clear()
            runs.setdefault(failure.action or "", []).append(failure)
            # After its apology, a flow goes on to ask its question again.
            current = []
        elif is_choice(event):
            current = []
            runs.setdefault(name_of(event), []).append(
                current if isinstance(event, ev.ActionExecuted) else None
            )
        elif not isinstance(event, LOGGED_WITH_A_PREDICTION):
            current.append(event)
    if is_of_flows:
        opening[:] = after_commands(opening)
        for run in (run for some in runs.values() for run in some if isinstance(run, list)):
            run[:] = own_events(run, flows)
    return runs
