"""The routes under `/conversations/{id}/`."""

from collections.abc import Sequence
from itertools import takewhile

from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute

from rejoinder.conversation import events as ev
from rejoinder.conversation.description import EventVerbosity
from rejoinder.conversation.names import ACTION_SESSION_START
from rejoinder.conversation.wire import checked_entities, checked_parse_data
from rejoinder.dialogue.policy import Prediction
from rejoinder.errors import InputError, NotFoundError
from rejoinder.http import schemas
from rejoinder.http.app import ApiError, bad_parameter
from rejoinder.http.auth import Access
from rejoinder.http.inference import VERBOSITY, posted_events, prediction_body, tracker_body, verbosity_of
from rejoinder.http.operation import Call, Doc, Operation, needed, optional
from rejoinder.http.schemas import EVENTS, FLAG, NUMBER, OUTPUT_CHANNEL, TEXT, as_json, list_of, shape
from rejoinder.jsontext import Json
from rejoinder.limits import check_id, check_length
from rejoinder.runtime.assistant import Assistant
from rejoinder.runtime.models import required
from rejoinder.runtime.replies import rest_messages
from rejoinder.runtime.turn import Turn

PREFIX = "/conversations/{conversation_id:text}/"

_CUT_SHORT = "# A story ends early, before a turn that failed, looped or came during a pause.\n"
_TRACKER = as_json(schemas.TRACKER)
_ACTED = as_json(shape("tracker", tracker=schemas.TRACKER, messages=list_of(schemas.MESSAGE)))
_DOCS = {
    "tracker": Doc(
        "getConversationTracker", "The conversation's state", VERBOSITY | {"until": NUMBER}, {}, _TRACKER
    ),
    "append": Doc(
        "addConversationTrackerEvents",
        "Append events",
        VERBOSITY | OUTPUT_CHANNEL | {"execute_side_effects": FLAG},
        as_json(EVENTS),
        _TRACKER,
    ),
    "replace": Doc(
        "replaceConversationTrackerEvents", "Replace the history", VERBOSITY, as_json(EVENTS), _TRACKER
    ),
    "story": Doc(
        "getConversationStory",
        "The conversation as a test story",
        {"until": NUMBER, "all_sessions": FLAG},
        returns={"text/plain": TEXT},
    ),
    "execute": Doc(
        "executeConversationAction",
        "Run one action",
        VERBOSITY | OUTPUT_CHANNEL,
        as_json(shape("name", name=TEXT, policy=TEXT, confidence=NUMBER)),
        _ACTED,
    ),
    "trigger": Doc(
        "triggerConversationIntent",
        "Inject an intent and act on it",
        VERBOSITY | OUTPUT_CHANNEL,
        as_json(shape("name", name=TEXT, entities={"anyOf": [schemas.OBJECT, list_of(schemas.ENTITY)]})),
        _ACTED,
    ),
    "predict": Doc(
        "predictConversationAction", "Predict the next action", returns=as_json(schemas.PREDICTION)
    ),
    "message": Doc(
        "addConversationMessage",
        "Log a message without acting on it",
        VERBOSITY,
        as_json(shape("text", "sender", text=TEXT, sender={"enum": ["user"]}, parse_data=schemas.PARSE)),
        _TRACKER,
    ),
}


def conversation_routes(assistant: Assistant) -> list[BaseRoute]:
    handlers = _Handlers(assistant)
    table = (
        ("GET", "tracker", handlers.tracker),
        ("POST", "tracker/events", handlers.append),
        ("PUT", "tracker/events", handlers.replace),
        ("GET", "story", handlers.story),
        ("POST", "execute", handlers.execute),
        ("POST", "trigger_intent", handlers.trigger),
        ("POST", "predict", handlers.predict),
        ("POST", "messages", handlers.message),
    )
    return [
        Operation(method, PREFIX + path, handler, Access.OWNER, _DOCS[handler.__name__])
        for method, path, handler in table
    ]


class _Handlers:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def tracker(self, call: Call) -> Json:
        verbosity, conversation_id = verbosity_of(call), call.conversation_id
        events = self._assistant.history(conversation_id)
        if not events:
            # Show how it would begin. Looking creates no conversation.
            rehearsal = self._assistant.rehearsal(conversation_id)
            rehearsal.start_session_silently()
            events = rehearsal.events
        model = required(self._assistant.models.live())
        tracker = model.tracker(conversation_id, _until(call, events))
        return tracker_body(tracker if call.query("until") else tracker.replayed(), verbosity)

    def append(self, call: Call) -> Json:
        events, verbosity = posted_events(call), verbosity_of(call)
        if not events:
            raise InputError("The request's body holds no event.")
        with self._assistant.turn(call.conversation_id, call.query("output_channel")) as turn:
            if turn.tracker.position == 0 and not _begins_a_session(events):
                turn.start_session_silently()
            recorded = turn.record(events, keep_time=True)
            if call.flag("execute_side_effects"):
                turn.take_effect(recorded)
        return tracker_body(turn.tracker, verbosity)

    def replace(self, call: Call) -> Json:
        events, verbosity = posted_events(call), verbosity_of(call)
        model = required(self._assistant.models.live())
        self._assistant.replace(call.conversation_id, events)
        return tracker_body(model.tracker(call.conversation_id, events), verbosity)

    def story(self, call: Call) -> Response:
        from rejoinder.evaluation.made_up import with_made_up_values
        from rejoinder.project.story_writer import before_a_broken_turn, stories_to_yaml, story_from_events

        self._check_exists(call)
        policy, name = self._assistant.privacy, call.conversation_id
        sessions = _sessions(with_made_up_values(name, self._assistant.history(name), policy).events)
        name = policy.public_id(name) if policy else name
        chosen = [
            events
            for session in sessions[0 if call.flag("all_sessions") else -1 :]
            if (events := _until(call, session))
        ]
        told = [before_a_broken_turn(events, self._assistant.settings.max_predictions) for events in chosen]
        stories = [
            story_from_events(name + (f", story {number}" if len(told) > 1 else ""), events)
            for number, events in enumerate(told, 1)
        ]
        text = stories_to_yaml(stories, test=True) + ("" if told == chosen else _CUT_SHORT)
        return PlainTextResponse(text.encode(errors="backslashreplace"))

    def execute(self, call: Call) -> Json:
        self._check_exists(call)
        document, verbosity = call.document(), verbosity_of(call)
        name, confidence = needed(document, "name", str), document.get("confidence") or 0.0
        if not isinstance(confidence, int | float):
            raise bad_parameter("confidence", "body", "'confidence' must be a number.")
        prediction = Prediction(name, optional(document, "policy", str), confidence)
        with self._assistant.turn(call.conversation_id, call.query("output_channel")) as turn:
            if name not in turn.model.domain.action_names_or_texts:
                raise bad_parameter("name", "body", f"The domain has no action '{name[:100]}'.")
            turn.start_session_silently()
            turn.act(prediction)
        return _acted(turn, verbosity)

    def trigger(self, call: Call) -> Json:
        document, verbosity = call.document(), verbosity_of(call)
        intent, entities = needed(document, "name", str), checked_entities(document.get("entities"))
        with self._assistant.turn(call.conversation_id, call.query("output_channel")) as turn:
            if intent not in turn.model.domain.intent_properties:
                raise NotFoundError(f"The domain has no intent '{intent[:100]}'.")
            turn.start_session_silently()
            turn.trigger(intent, entities)
            turn.act_until_listening()
        return _acted(turn, verbosity)

    def predict(self, call: Call) -> Json | None:
        self._check_exists(call)
        with self._assistant.turn(call.conversation_id) as turn:
            turn.start_session_silently()
        if body := prediction_body(turn.model, turn.tracker, verbosity_of(call)):
            body["scores"].sort(key=lambda entry: (-entry["score"], entry["action"]))
        return body

    def message(self, call: Call) -> Json:
        document, verbosity = call.document(), verbosity_of(call)
        if document.get("sender") != "user":
            raise bad_parameter(
                "sender", "body", "'sender' must be 'user'. Post a bot's message as an event."
            )
        text, parsed = needed(document, "text", str), optional(document, "parse_data", dict)
        check_length(text)
        with self._assistant.turn(call.conversation_id) as turn:
            turn.hear(text, parsed=parsed and parsed | checked_parse_data(parsed), is_trusted=True)
        return tracker_body(turn.tracker, verbosity)

    def _check_exists(self, call: Call) -> None:
        required(self._assistant.models.live())
        check_id(call.conversation_id)
        if not self._assistant.log.head(call.conversation_id).position:
            raise ApiError(404, "Not found", "There is no conversation with that id.")


def _acted(turn: Turn, verbosity: EventVerbosity) -> Json:
    body: Json = {"tracker": tracker_body(turn.tracker, verbosity)}
    if turn.channel in ("collector", "callback"):
        sender = turn.tracker.sender_id
        body["messages"] = [message for reply in turn.replies for message in rest_messages(sender, reply)]
    return body


def _until(call: Call, events: Sequence[ev.Event]) -> Sequence[ev.Event]:
    until = call.number("until", float)
    return events if until is None else list(takewhile(lambda event: event.timestamp <= until, events))


def _sessions(events: Sequence[ev.Event]) -> list[list[ev.Event]]:
    sessions: list[list[ev.Event]] = []
    for event in events:
        if not sessions or event == ev.ActionExecuted(ACTION_SESSION_START):
            sessions.append([])
        sessions[-1].append(event)
    return sessions


def _begins_a_session(events: list[ev.Event]) -> bool:
    return events[:2] == [ev.ActionExecuted(ACTION_SESSION_START), ev.SessionStarted()]
