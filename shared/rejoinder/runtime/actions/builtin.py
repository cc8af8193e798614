"""What an action is given to work with, and the default actions: responses, sessions and fallbacks."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.conversation.events import Event
from rejoinder.conversation.names import ACTION_LISTEN, REQUESTED_SLOT
from rejoinder.conversation.selections import selection_for
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import RejoinderError, UnavailableError, WriteConflictError
from rejoinder.jsontext import Json
from rejoinder.limits import MAX_MESSAGE_LENGTH
from rejoinder.project.domain import Domain
from rejoinder.runtime.effects import Effects
from rejoinder.runtime.recovery import stock_wording
from rejoinder.runtime.replies import reply_of, utterance

logger = logging.getLogger(__name__)

# A new session repeats every slot event of the last, as in Rasa. Past this many, only each slot's newest.
_MAX_CARRIED_EVENTS = 200

_UNCLEAR, _DENIED = names.INTENT_FALLBACK, names.INTENT_OUT_OF_SCOPE


@dataclass(frozen=True, slots=True)
class Context:
    domain: Domain
    effects: Effects
    # Runs another action by name, for those that are made of others.
    run: "Callable[[str, Tracker, Context], list[Event]]"
    # What the action at work wants logged with its run.
    notes: Json = field(default_factory=dict)


def supposing(tracker: Tracker, events: Iterable[Event]) -> Tracker:
    """The conversation since its last restart, as it would be after these events."""
    fork = tracker.fork()
    fork.shown_from = max(fork.shown_from, fork.ledger.restart_position)
    fork.extend(events)
    return fork


def say(name: str, tracker: Tracker, context: Context, arguments: Json | None = None) -> list[Event]:
    """The response as an event, if the domain has one that suits."""
    response = context.effects.word(name, tracker, arguments)
    return [] if response is None else [utterance(response | {"utter_action": name})]


def respond(name: str, tracker: Tracker, context: Context) -> list[Event]:
    if context.domain.has_flows and name in names.NOTICES:
        info = (tracker.stack[-1].get("info") if tracker.stack else None) or {}
        return [notice(name, tracker, context, {f"info.{key}": value for key, value in info.items()} or None)]
    if (intent := name.removeprefix("utter_")) in context.domain.retrieval_intents:
        selection = selection_for(intent, tracker.latest_message.parse_data)
        name = selection.get("response", {}).get("utter_action") or name
    return _say_or_report(name, tracker, context)


def _say_or_report(name: str, tracker: Tracker, context: Context) -> list[Event]:
    """For a response without which the person gets no reply. As in Rasa, nothing is said in its place."""
    events = say(name, tracker, context)
    if not events:
        logger.error("There is no response for %s that suits this conversation.", name)
    return events


def notice(name: str, tracker: Tracker, context: Context, arguments: Json | None) -> ev.BotUttered:
    """A response that always has words: the domain's if it has one that works, and otherwise ours."""
    if name in context.domain.responses:
        try:
            worded = context.effects.word(name, tracker, arguments)
            event = utterance((worded or {}) | {"utter_action": name})
            if reply_of(event).keys() - {"metadata"}:
                return event
        except (UnavailableError, WriteConflictError):
            # These come from the store, and say nothing against the domain's wording.
            raise
        except RejoinderError as error:
            logger.warning("%s could not be worded, so the stock text is used. %s", name, error)
    limit = (arguments or {}).get("info.max_characters", MAX_MESSAGE_LENGTH)
    spoken = tracker.get_slot(names.LANGUAGE_SLOT) if context.domain.has_flows else None
    language = str(spoken or context.effects.model.manifest.language)
    return utterance({"text": stock_wording(name, language, limit), "utter_action": name})


def nothing(tracker: Tracker, context: Context) -> list[Event]:
    return []


def restart(tracker: Tracker, context: Context) -> list[Event]:
    return [*say("utter_restart", tracker, context), ev.Restarted()]


def back(tracker: Tracker, context: Context) -> list[Event]:
    return [*say("utter_back", tracker, context), ev.UserUtteranceReverted(), ev.UserUtteranceReverted()]


def deactivate_loop(tracker: Tracker, context: Context) -> list[Event]:
    return [ev.ActiveLoop(None), ev.SlotSet(REQUESTED_SLOT, None)]


def start_session(tracker: Tracker, context: Context) -> list[Event]:
    carried: list[ev.SlotSet] = []
    if context.domain.session_config.carry_over_slots and context.effects.sensitive:
        # Repeating what slots once held would keep it from ever being masked.
        carried = [ev.SlotSet(name, value) for name, value in tracker.applied_state.slots.items()]
    elif context.domain.session_config.carry_over_slots:
        carried = [event for event in tracker.applied_events() if isinstance(event, ev.SlotSet)]
    if len(carried) > _MAX_CARRIED_EVENTS:
        carried = list({event.key: event for event in carried}.values())
    return [ev.SessionStarted(), *carried, ev.ActionExecuted(ACTION_LISTEN)]


def give_up(tracker: Tracker, context: Context) -> list[Event]:
    return [*_say_or_report(names.UTTER_DEFAULT, tracker, context), ev.UserUtteranceReverted()]


def ask_rephrase(tracker: Tracker, context: Context) -> list[Event]:
    return _say_or_report(names.UTTER_ASK_REPHRASE, tracker, context)


def ask_affirmation(tracker: Tracker, context: Context) -> list[Event]:
    message = tracker.latest_message
    guess, ranking = message.intent_name, message.parse_data.get("intent_ranking") or []
    if guess == _UNCLEAR and len(ranking) > 1:
        guess = ranking[1].get("name")
    buttons = [{"title": "Yes", "payload": f"/{guess}"}, {"title": "No", "payload": f"/{_DENIED}"}]
    question = {"text": f"Did you mean '{guess}'?", "buttons": buttons}
    return [utterance(question | {"utter_action": names.ACTION_ASK_AFFIRMATION})]


def two_stage(tracker: Tracker, context: Context) -> list[Event]:
    """Offer the best guess, then ask for other words, then offer one more guess, then give up."""
    starting = tracker.active_loop_name != names.ACTION_TWO_STAGE_FALLBACK
    opening: list[Event] = [ev.ActiveLoop(names.ACTION_TWO_STAGE_FALLBACK)] if starting else []
    intent = tracker.latest_message.intent_name
    unclear_twice = _last_intents(tracker, 2) == [_UNCLEAR, _UNCLEAR]
    if unclear_twice or _last_intents(tracker, 3) == [_DENIED, _UNCLEAR, _DENIED]:
        return [*opening, ev.ActiveLoop(None), *context.run(names.ACTION_DEFAULT_FALLBACK, tracker, context)]
    if intent not in (_UNCLEAR, _DENIED):
        return [*opening, ev.ActiveLoop(None), *_rewind(1), _certain(tracker.latest_message)]
    question = names.ACTION_ASK_AFFIRMATION if starting or intent == _UNCLEAR else names.ACTION_ASK_REPHRASE
    return [*opening, *context.run(question, tracker, context)]


def revert_events(tracker: Tracker, context: Context) -> list[Event]:
    """Erase a clarification that stories spelt out by hand, keeping only the user's last message."""
    actions = (
        event.action_name for event in tracker.applied_backwards() if isinstance(event, ev.ActionExecuted)
    )
    asked = list(islice((name for name in actions if name != names.ACTION_LISTEN), 2))
    message = tracker.last_applied(ev.UserUttered)
    if message and asked[:1] == [names.ACTION_ASK_REPHRASE]:
        return [*_rewind(3), message]
    if message and asked[:1] == [names.ACTION_ASK_AFFIRMATION]:
        rephrasing = _rewind(3) if asked[1:] == [names.ACTION_ASK_REPHRASE] else []
        return [*_rewind(2), *rephrasing, _certain(message)]
    return []


def _last_intents(tracker: Tracker, count: int) -> list[str | None]:
    """A rewind takes up a place, which keeps one round of clarifying apart from the next."""
    turns = (
        e for e in tracker.events_backwards() if isinstance(e, ev.UserUttered | ev.UserUtteranceReverted)
    )
    return [event.intent_name for event in islice(turns, count) if isinstance(event, ev.UserUttered)]


def _rewind(messages: int) -> list[Event]:
    return [*(ev.UserUtteranceReverted() for _ in range(messages)), ev.ActionExecuted(names.ACTION_LISTEN)]


def _certain(message: ev.UserUttered) -> ev.UserUttered:
    intent = message.intent | {"confidence": 1.0}
    return ev.amended(message, intent=intent, parse_data=message.parse_data | {"intent": intent})
