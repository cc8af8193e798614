"""One turn: hear, then predict and act until listening. It stores and sends nothing; it only gathers."""

import logging
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import TYPE_CHECKING

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.events import Event
from rejoinder.conversation.failures import Failure, failure_of
from rejoinder.conversation.searches import search_of
from rejoinder.conversation.tracker import Tracker
from rejoinder.dialogue.policy import Prediction, Reason
from rejoinder.errors import (
    ActionRejectedError,
    FlowError,
    InputError,
    RejoinderError,
    ResultIgnoredError,
    UnavailableError,
    WriteConflictError,
)
from rejoinder.jsontext import Json
from rejoinder.limits import MessageTooLongError
from rejoinder.project.domain import Domain
from rejoinder.runtime import recovery
from rejoinder.runtime.actions.builtin import Context, notice
from rejoinder.runtime.actions.catalogue import run_action
from rejoinder.runtime.effects import Effects
from rejoinder.runtime.form_answers import as_an_answer
from rejoinder.runtime.replies import check_sendable, reply_of

if TYPE_CHECKING:
    from rejoinder.flows.engine import FlowEngine
    from rejoinder.flows.generator import Ask
    from rejoinder.flows.understanding import Understanding

logger = logging.getLogger(__name__)

_CANNOT_HANDLE = "pattern_cannot_handle"
_FALLBACKS = (names.ACTION_DEFAULT_FALLBACK, names.ACTION_TWO_STAGE_FALLBACK)


@dataclass(frozen=True, slots=True)
class Step:
    prediction: Prediction
    seconds: float


class Turn:
    def __init__(
        self, tracker: Tracker, effects: Effects, max_predictions: int = 10, max_flow_predictions: int = 1000
    ) -> None:
        self.tracker, self.model, self.channel = tracker, effects.model, effects.channel
        self.events: list[Event] = []
        self.replies: list[Json] = []
        self.reminders: list[ev.ReminderScheduled] = []
        self.steps: list[Step] = []
        self.message: ev.UserUttered | None = None
        self.parse_seconds = 0.0
        # While this is set, nothing more runs. `end` tells the person, and clears it.
        self.failure: Failure | None = None
        # The conversation just before the message, and how many of `events` it holds.
        self._before_message: tuple[Tracker, int] | None = None
        self._effects, model = effects, effects.model
        self._sensitive = effects.sensitive
        if self._sensitive:
            self._sensitive.follow(tracker, self.events)
        self._context = Context(model.domain, effects, run_action)
        self._max_predictions, self._max_flow_predictions = max_predictions, max_flow_predictions
        self._is_for_flows = False
        # A failure that a pattern is about to apologise for. The next reply carries the note of it.
        self._unnoted: Failure | None = None
        self._stamp = {"model_id": model.id}
        if model.manifest.assistant_id:
            self._stamp["assistant_id"] = model.manifest.assistant_id

    @property
    def fell_back(self) -> bool:
        if self._is_for_flows:
            return ev.FlowStarted(_CANNOT_HANDLE) in self.events
        unclear = self.message is not None and self.message.intent_name == names.INTENT_FALLBACK
        return unclear or any(
            step.prediction.action in _FALLBACKS or (step.prediction.reason or Reason("")).kind == "fallback"
            for step in self.steps
        )

    @property
    def searches(self) -> list[Json]:
        return list(filter(None, map(search_of, self.events)))

    @property
    def failures(self) -> list[Failure]:
        return list(filter(None, map(failure_of, self.events)))

    def record(self, events: Iterable[Event], *, keep_time: bool = False) -> list[Event]:
        first = len(self.events)
        for event in events:
            timestamp = event.timestamp if keep_time else self._effects.now()
            stamp = self._stamp | self._sensitive.notes_on(event) if self._sensitive else self._stamp
            stamped = ev.amended(event, timestamp=timestamp, metadata=stamp | event.metadata)
            self.tracker.update(stamped)
            self.events.append(stamped)
        return self.events[first:]

    def take_effect(self, recorded: list[Event]) -> None:
        """Have these messages sent and these reminders scheduled, once the turn is committed."""
        for event in recorded:
            if isinstance(event, ev.BotUttered) and (reply := reply_of(event)):
                self.replies.append(self._sensitive.reply(reply) if self._sensitive else reply)
            elif isinstance(event, ev.ReminderScheduled):
                self.reminders.append(event)

    def start_session_if_due(self, metadata: Json | None = None) -> None:
        has_none = self.tracker.latest_applied is None or self.tracker.state.has_ended
        if has_none or has_expired(self.tracker, self.model.domain, self._effects.began):
            given = (
                [ev.SlotSet(names.SESSION_METADATA_SLOT, metadata, metadata=self._stamp)] if metadata else []
            )
            self.act(Prediction(names.ACTION_SESSION_START, None, events=given))

    def start_session_silently(self) -> None:
        """For a caller of the API, who is the one to be told if that fails."""
        self.start_session_if_due()
        self.replies.clear()
        if self.failure:
            raise UnavailableError(f"The session could not be started. {self.failure.cause}")

    def hear(
        self,
        text: str,
        *,
        channel: str | None = None,
        metadata: Json | None = None,
        parsed: Json | None = None,
        message_id: str | None = None,
        is_trusted: bool = False,
    ) -> bool:
        """False if the message was too long, and its sender has been told so.

        A trusted caller's payload may pass a flow's guard and set any slot.
        """
        text = text.strip()
        self.start_session_if_due(metadata)
        started = time.perf_counter()
        try:
            parsed = parsed or self._parse(text, metadata)
        except MessageTooLongError as error:
            # The message is not stored, and changes nothing.
            apology = self.notice(recovery.TOO_LONG, {"info.max_characters": error.max_characters})
            self.take_effect(self.record([] if self.failure else [apology]))
            return False
        self.parse_seconds = time.perf_counter() - started
        self.receive(
            ev.UserUttered(
                text,
                parsed.get("intent") or {},
                parsed.get("entities") or [],
                {"metadata": metadata or {}} | parsed,
                input_channel=channel,
                message_id=message_id or secrets.token_hex(16),
                metadata=(metadata or {}) | self._stamp,
            ),
            is_trusted=is_trusted,
        )
        return True

    def trigger(self, intent: str, entities: list[Json], metadata: Json | None = None) -> None:
        """An intent from outside, such as a reminder, in place of a message."""
        message = ev.UserUttered(
            f"EXTERNAL: {intent}",
            {"name": intent},
            entities,
            input_channel=self.tracker.get_latest_input_channel(),
            metadata={"is_external": True},
        )
        self.receive(ev.amended(message, metadata=message.metadata | (metadata or {})))

    def act_until_listening(self) -> None:
        # Rejections leave no action in the log, so they need a bound of their own.
        for _ in range(self._max_flow_predictions if self._is_for_flows else 3 * self._max_predictions):
            is_restart = self.tracker.latest_message.intent_name == names.INTENT_RESTART
            if self.failure or (self.tracker.is_paused() and not is_restart):
                return
            if not self._is_for_flows and self._is_running_away():
                break
            prediction = self._predict()
            if prediction is None:
                return
            if prediction.is_end_to_end:
                self._extract_slots()
            if self._unnoted and prediction.action in names.WAITING_ACTIONS:
                # The project's own pattern said nothing.
                self.take_effect(self.record(self._noted([self.notice(recovery.INTERNAL_ERROR)])))
            self.act(prediction)
            if prediction.action in names.WAITING_ACTIONS:
                return
        if self._is_for_flows:
            limit = self._max_flow_predictions
            self._fail(None, FlowError(f"Stopped after {limit} actions in one turn. A flow may be looping."))
            return
        logger.error(
            "Stopped after %d actions in one turn. A rule or story may be looping.", self._max_predictions
        )

    def act(self, prediction: Prediction) -> None:
        started, name = time.perf_counter(), prediction.action
        seen = self.tracker
        if prediction.events or seen.followup_action:
            seen = seen.fork()
            seen.extend(prediction.events)
        if self.model.flows and name == names.ACTION_SESSION_START:
            ending = self.model.flows.abandon(seen)
            prediction, seen = replace(prediction, events=[*prediction.events, *ending]), seen.fork()
            seen.extend(ending)
        executed, notes = self._executed(prediction), self._context.notes
        notes.clear()
        try:
            if (events := self._attempt(name, seen)) is not None:
                if names.SEARCH in notes and (prediction.reason or Reason("")).kind == "fallback":
                    # As the default fallback does, since nothing else would be predicted next.
                    events = [*events, ev.UserUtteranceReverted()]
                executed = ev.amended(executed, metadata=executed.metadata | notes) if notes else executed
                self._accept(prediction, executed, events)
            elif self._is_for_flows:
                # So that the log shows at which step it failed.
                self.record(prediction.events)
        except ActionRejectedError:
            self.record([ev.ActionExecutionRejected(name, prediction.policy, prediction.confidence)])
            self.tracker.clear_followup_action()
        except ResultIgnoredError as error:
            logger.error("%s The turn goes on without it.", error)
            noted = executed.metadata | Failure(name, str(error), ended_turn=False).as_metadata()
            self._accept(prediction, ev.amended(executed, metadata=noted), [])
        self.steps.append(Step(prediction, time.perf_counter() - started))

    def receive(self, message: ev.UserUttered, *, is_trusted: bool = False) -> None:
        if self._is_running_away():
            # The last turn was cut off. Without this, every later one would be too.
            self.record([ev.ActionExecuted(names.ACTION_LISTEN)])
        if (loop := self.tracker.active_loop_name) and loop not in self.model.domain.action_names_or_texts:
            # An earlier model started a form that this one lacks.
            self.record([ev.ActiveLoop(None), ev.SlotSet(names.REQUESTED_SLOT, None)])
        message = as_an_answer(message, self.tracker, self.model.domain)
        message = self._sensitive.with_question(message) if self._sensitive else message
        self.message, self._before_message = message, (self.tracker.fork(), len(self.events))
        is_heeded = not self.tracker.is_paused() or message.intent_name == names.INTENT_RESTART
        if self.model.flows and is_heeded and not self.failure:
            self.message = self._understand(message, self.model.flows, is_trusted)
        else:
            self.record([message])
        if self.model.can_answer:
            self._extract_slots()

    def notice(self, name: str, arguments: Json | None = None) -> ev.BotUttered:
        return notice(name, self.tracker, self._context, arguments)

    def end(self) -> None:
        """The last step of every turn."""
        self._own_up()
        if self._sensitive:
            self.record(self._sensitive.emptied_secrets())

    def _own_up(self) -> None:
        """If the turn failed, tell the person, and note the cause in the log."""
        was_told = self._apologise_by_pattern()
        if (failure := self.failure) is None:
            return
        self.failure, domain = None, self.model.domain
        apology = ev.BotUttered() if was_told else self.notice(recovery.INTERNAL_ERROR)
        apology = ev.amended(apology, metadata=apology.metadata | failure.as_metadata())
        before, count = self._before_message or (None, 0)
        if before and recovery.can_take_back(attempt := self.events[count:], domain):
            ending = recovery.taken_back(before, attempt, apology, domain)
            self.tracker.return_to(before)
            del self.events[count:]
        else:
            self.record(
                self.model.flows.abandon(self.tracker) if self.model.flows and self._is_for_flows else []
            )
            ending = recovery.left_standing(self.tracker, apology)
        # What was said before the apology is among the replies already.
        start = next(index for index, event in enumerate(ending) if event is apology)
        self.record(ending[:start], keep_time=True)
        self.take_effect(self.record(ending[start:]))

    def _understand(self, message: ev.UserUttered, flows: "FlowEngine", is_trusted: bool) -> ev.UserUttered:
        """Records the message with its commands, and what they do to the stack."""
        started, effects = time.perf_counter(), self._effects

        def read_with(ask: "Ask") -> "Understanding":
            return flows.understand(message, self.tracker, ask, effects.began, is_trusted=is_trusted)

        try:
            guard = self._sensitive if effects.can_ask_models else None
            read = guard.read_alone(message, flows, read_with) if guard else None
            read = read or read_with(effects.ask_model)
        except (InputError, UnavailableError, WriteConflictError):
            raise
        except Exception as error:  # noqa: BLE001
            self._fail(None, error, "Understanding the message")
            self.record([message])
            return message
        self.parse_seconds += time.perf_counter() - started
        self.record([message := ev.amended(message, parse_data=message.parse_data | read.notes)])
        if read.failure:
            logger.error("%s%s", read.failure, "" if read.is_an_error else " The turn goes on without it.")
            self._unnoted = Failure(None, read.failure, ended_turn=read.is_an_error)
        self._is_for_flows = flows.has_the_turn(self.tracker)
        self.record(flows.apply(read.commands, self.tracker))
        return message

    def _apologise_by_pattern(self) -> bool:
        """Whether the person was told. If the pattern fails in its turn, `failure` is set again."""
        if not (self.failure and self.model.flows and self._is_for_flows and self._before_message):
            return False
        before, count = self._before_message
        can_go_back = recovery.can_take_back(self.events[count:], self.model.domain)
        self._unnoted, self.failure = self.failure, None
        self.tracker.clear_followup_action()
        self.record(self.model.flows.recover(self.tracker, before if can_go_back else None))
        self.act_until_listening()
        unnoted, self._unnoted = self._unnoted, None
        self.failure = unnoted or self.failure
        return unnoted is None

    def _noted(self, events: list[Event], place: Json | None = None) -> list[Event]:
        """Replies name the step that made them, and the first also the failure that it answers."""
        noted = []
        for event in events:
            if isinstance(event, ev.BotUttered) and (place or self._unnoted):
                failure, self._unnoted = self._unnoted.as_metadata() if self._unnoted else {}, None
                event = ev.amended(event, metadata=(place or {}) | event.metadata | failure)
            noted.append(event)
        return noted

    def _accept(self, prediction: Prediction, executed: Event, events: list[Event]) -> None:
        if not any(isinstance(event, ev.ActionExecutionRejected) for event in events):
            self.record([*prediction.events, executed])
        place = prediction.action_metadata if prediction.policy == names.FLOW_POLICY else None
        first = len(self.events)
        for event in self._noted(events, place):
            if isinstance(event, ev.UserUttered) and self.model.flows and self._is_for_flows:
                self._understand(event, self.model.flows, is_trusted=False)
            else:
                self.record([event])
        recorded = self.events[first:]
        if any(isinstance(event, ev.UserUttered) for event in events):
            self._extract_slots()
        self.take_effect(recorded)

    def _extract_slots(self) -> None:
        try:
            self.take_effect(self.record(self._attempt(names.ACTION_EXTRACT_SLOTS, self.tracker) or []))
        except ActionRejectedError:
            return
        except ResultIgnoredError as error:
            self._fail(names.ACTION_EXTRACT_SLOTS, error)

    def _attempt(self, name: str, tracker: Tracker) -> list[Event] | None:
        """The action's events, or None if the turn has failed."""
        if self.failure:
            return None
        try:
            events = self._effects.perform(name, lambda: run_action(name, tracker, self._context))
            for event in events:
                if isinstance(event, ev.BotUttered):
                    check_sendable(event)
                elif isinstance(event, ev.ActionExecutionRejected) and self._is_for_flows:
                    raise ActionRejectedError(f"{name} declined to run.")
            return events
        except (UnavailableError, WriteConflictError):
            raise
        except Exception as error:
            # A flow has no other action to choose, and must not go on as if this one had worked.
            is_passed_over = isinstance(error, ResultIgnoredError) and error.action == name
            if (is_passed_over or isinstance(error, ActionRejectedError)) and not self._is_for_flows:
                raise
            self._fail(name, error)
            return None

    def _parse(self, text: str, metadata: Json | None) -> Json:
        try:
            return self._effects.parse(text, metadata)
        except MessageTooLongError:
            raise
        except Exception as error:
            if isinstance(error, UnavailableError) and self._effects.can_be_retried():
                raise
            self._fail(None, error, "Understanding the message")
            return {"text": text, "intent": {"name": None, "confidence": 0.0}, "entities": []}

    def _predict(self) -> Prediction | None:
        try:
            return self.model.predict(self.tracker)
        except UnavailableError:
            raise
        except Exception as error:  # noqa: BLE001
            self._fail(None, error, "Choosing the next action")
            return None

    def _fail(self, action: str | None, error: Exception, work: str = "") -> None:
        # Our own errors are worded to hold no secret. Any other's message might, so only its type is stored.
        is_ours = isinstance(error, RejoinderError)
        cause = str(error) if is_ours else f"{action or work} raised {type(error).__name__}."
        logger.error("%s The turn ends here.", cause, exc_info=None if is_ours else error)
        self.failure = self.failure or Failure(action, cause)

    def _executed(self, prediction: Prediction) -> ev.ActionExecuted:
        is_text = prediction.action in self.model.domain.action_texts
        return ev.ActionExecuted(
            None if is_text else prediction.action,
            prediction.policy,
            prediction.confidence,
            action_text=prediction.action if is_text else None,
            hide_rule_turn=prediction.hide_rule_turn,
            metadata=prediction.action_metadata or {},
        )

    def _is_running_away(self) -> bool:
        if self.tracker.latest_action_name in names.WAITING_ACTIONS:
            return False
        actions = (e.action_name for e in self.tracker.events_backwards() if isinstance(e, ev.ActionExecuted))
        unbroken = takewhile(lambda name: name not in names.WAITING_ACTIONS, actions)
        return len(list(islice(unbroken, self._max_predictions))) == self._max_predictions


def has_expired(tracker: Tracker, domain: Domain, now: float) -> bool:
    """Whether the conversation's session has."""
    minutes, message = domain.session_config.session_expiration_time, tracker.applied_state.latest_message
    was_sent = message.text is not None or bool(message.intent)
    return minutes > 0 and was_sent and now - message.timestamp > minutes * 60
