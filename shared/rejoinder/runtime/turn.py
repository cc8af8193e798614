"""One turn: hear, then predict and act until listening. It stores and sends nothing; it only gathers."""

import logging
import secrets
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice, takewhile

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.events import Event
from rejoinder.conversation.tracker import Tracker
from rejoinder.dialogue.prediction import Prediction, Reason
from rejoinder.errors import InputError, UnavailableError, WriteConflictError
from rejoinder.jsontext import Json
from rejoinder.model.model import Model, check_length
from rejoinder.project.domain import Domain
from rejoinder.runtime.actions.catalogue import run_action
from rejoinder.runtime.actions.context import ActionFailedError, ActionRejectedError, Context
from rejoinder.runtime.replies import check_sendable, reply_of
from rejoinder.runtime.responses import Responder

logger = logging.getLogger(__name__)

# The REST channel's name in a response's `channel` key.
_COLLECTOR = "collector"
_WAITING = (names.ACTION_LISTEN, names.ACTION_SESSION_START)
_FALLBACKS = (names.ACTION_DEFAULT_FALLBACK, names.ACTION_TWO_STAGE_FALLBACK)


@dataclass(frozen=True, slots=True)
class Step:
    prediction: Prediction
    seconds: float
    # `done`, `rejected` or `failed`.
    outcome: str


class Turn:
    def __init__(
        self,
        tracker: Tracker,
        model: Model,
        *,
        channel: str,
        responder: Responder,
        call: Callable[[str, Tracker, Domain], Json],
        max_predictions: int,
        run: Callable[[str, Tracker, Context], list[Event]] = run_action,
    ) -> None:
        self.tracker = tracker
        self.model = model
        self.channel = _COLLECTOR if channel == "rest" else channel
        self.events: list[Event] = []
        self.replies: list[Json] = []
        self.reminders: list[ev.ReminderScheduled] = []
        self.steps: list[Step] = []
        self.message: ev.UserUttered | None = None
        self.parse_seconds = 0.0
        self._context = Context(model.domain, self.channel, responder, call, run_action)
        self._run = run
        self._max_predictions = max_predictions
        self._stamp = {"model_id": model.id}
        if model.manifest.assistant_id:
            self._stamp["assistant_id"] = model.manifest.assistant_id

    @property
    def fell_back(self) -> bool:
        unclear = self.message is not None and self.message.intent_name == names.INTENT_FALLBACK
        return unclear or any(
            step.prediction.action in _FALLBACKS or (step.prediction.reason or Reason("")).kind == "fallback"
            for step in self.steps
        )

    def record(self, events: Iterable[Event], *, keep_time: bool = False) -> list[Event]:
        first = len(self.events)
        for event in events:
            timestamp = event.timestamp if keep_time else time.time()
            stamped = ev.amended(event, timestamp=timestamp, metadata=self._stamp | event.metadata)
            self.tracker.update(stamped)
            self.events.append(stamped)
        return self.events[first:]

    def take_effect(self, recorded: list[Event]) -> None:
        """Have these messages sent and these reminders scheduled, once the turn is committed."""
        for event in recorded:
            if isinstance(event, ev.BotUttered) and (reply := reply_of(event)):
                self.replies.append(reply)
            elif isinstance(event, ev.ReminderScheduled):
                self.reminders.append(event)

    def start_session_if_due(self, metadata: Json | None = None) -> None:
        if self.tracker.top.depth == 0 or self._session_has_expired():
            if metadata:
                self.record([ev.SlotSet(names.SESSION_METADATA_SLOT, metadata)])
            self.act(Prediction(names.ACTION_SESSION_START, None))

    def hear(
        self,
        text: str,
        *,
        channel: str | None = None,
        metadata: Json | None = None,
        parsed: Json | None = None,
    ) -> None:
        check_length(text)
        text = text.strip()
        self.start_session_if_due(metadata)
        started = time.perf_counter()
        parsed = parsed or self._parse(text, metadata)
        self.parse_seconds = time.perf_counter() - started
        self.receive(
            ev.UserUttered(
                text,
                parsed.get("intent") or {},
                parsed.get("entities") or [],
                parsed,
                input_channel=channel,
                message_id=secrets.token_hex(16),
                metadata=metadata or {},
            )
        )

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
        for _ in range(3 * self._max_predictions):
            if self.tracker.state.paused and self.tracker.latest_message.intent_name != names.INTENT_RESTART:
                return
            if self._is_running_away():
                break
            prediction = self._predict_or_listen()
            if prediction is None:
                return
            if prediction.is_end_to_end:
                self._extract_slots()
            self.act(prediction)
            if prediction.action in _WAITING:
                return
        logger.warning(
            "Stopped after %d actions in one turn. A rule or story may be looping.", self._max_predictions
        )

    def act(self, prediction: Prediction) -> None:
        started, name = time.perf_counter(), prediction.action
        seen = self.tracker
        if prediction.events or seen.state.followup_action:
            seen = seen.fork()
            seen.extend(prediction.events)
        events, outcome = self._attempt(name, seen)
        if outcome == "rejected":
            self.record([ev.ActionExecutionRejected(name, prediction.policy, prediction.confidence)])
            self.tracker.state = self.tracker.state._replace(followup_action=None)
        else:
            if not any(isinstance(event, ev.ActionExecutionRejected) for event in events):
                self.record([*prediction.events, self._executed(prediction)])
            recorded = self.record(events)
            if any(isinstance(event, ev.UserUttered) for event in events):
                self._extract_slots()
            self.take_effect(recorded)
        self.steps.append(Step(prediction, time.perf_counter() - started, outcome))

    def receive(self, message: ev.UserUttered) -> None:
        if self._is_running_away():
            # The last turn was cut off. Without this, every later one would be too.
            self.record([ev.ActionExecuted(names.ACTION_LISTEN)])
        if (loop := self.tracker.active_loop_name) and loop not in self.model.domain.action_names_or_texts:
            # An earlier model started a form that this one lacks.
            self.record([ev.ActiveLoop(None), ev.SlotSet(names.REQUESTED_SLOT, None)])
        self.message = message
        self.record([message])
        if self.model.policies:
            self._extract_slots()

    def _extract_slots(self) -> None:
        events, _ = self._attempt(names.ACTION_EXTRACT_SLOTS, self.tracker)
        self.take_effect(self.record(events))

    def _attempt(self, name: str, tracker: Tracker) -> tuple[list[Event], str]:
        try:
            events = self._run(name, tracker, self._context)
            for event in events:
                # A message that could not be sent fails its action, not the turn.
                if isinstance(event, ev.BotUttered):
                    check_sendable(event)
            return events, "done"
        except ActionRejectedError:
            return [], "rejected"
        except (ActionFailedError, InputError) as error:
            logger.error("%s The turn goes on without its events.", error)
        except (UnavailableError, WriteConflictError):
            raise
        except Exception:
            logger.exception("The action %s failed. The turn goes on without its events.", name)
        return [], "failed"

    def _parse(self, text: str, metadata: Json | None) -> Json:
        try:
            return self.model.parse(text, metadata=metadata)
        except Exception:
            logger.exception("The message could not be parsed, so it counts as not understood.")
            return {
                "text": text,
                "intent": {"name": names.INTENT_FALLBACK, "confidence": 0.0},
                "entities": [],
            }

    def _predict_or_listen(self) -> Prediction | None:
        try:
            return self.model.predict(self.tracker)
        except UnavailableError:
            raise
        except Exception:
            logger.exception("No action could be predicted, so the assistant listens.")
            return Prediction(names.ACTION_LISTEN, None)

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
        if self.tracker.latest_action_name in _WAITING:
            return False
        actions = (e.action_name for e in self.tracker.events_backwards() if isinstance(e, ev.ActionExecuted))
        unbroken = takewhile(lambda name: name not in _WAITING, actions)
        return len(list(islice(unbroken, self._max_predictions))) == self._max_predictions

    def _session_has_expired(self) -> bool:
        minutes = self.model.domain.session_config.session_expiration_time
        message = self.tracker.top.state.latest_message
        was_sent = message.text is not None or bool(message.intent)
        return minutes > 0 and was_sent and time.time() - message.timestamp > minutes * 60
