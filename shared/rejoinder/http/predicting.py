"""`POST /model/predict`, and the bodies that it shares with the conversation routes."""

from starlette.routing import BaseRoute

from rejoinder.conversation.description import EventVerbosity, describe, events_at
from rejoinder.conversation.events import Event
from rejoinder.conversation.tracker import Tracker
from rejoinder.conversation.wire import events_from_json
from rejoinder.http.auth import Access
from rejoinder.http.errors import bad_parameter
from rejoinder.http.operation import Call, Doc, Operation
from rejoinder.http.schemas import EVENTS, PREDICTION, as_json
from rejoinder.jsontext import Json
from rejoinder.model.model import Model
from rejoinder.runtime.explanation import reason_json
from rejoinder.runtime.models import Models, required

VERBOSITY: Json = {"include_events": {"enum": list(EventVerbosity.__members__), "default": "AFTER_RESTART"}}
_DOC = Doc(
    "predictModelAction",
    "Predict the action after these events; nothing is stored, run or sent",
    VERBOSITY,
    as_json(EVENTS),
    as_json(PREDICTION),
)


def predict_routes(models: Models) -> list[BaseRoute]:
    def predict(call: Call) -> Json | None:
        model = required(models.live())
        return prediction_body(model, model.tracker("default", posted_events(call)), verbosity_of(call))

    return [Operation("POST", "/model/predict", predict, Access.ADMIN, _DOC)]


def posted_events(call: Call) -> list[Event]:
    posted = call.json()
    return events_from_json(posted if isinstance(posted, list) else [posted])


def verbosity_of(call: Call) -> EventVerbosity:
    name = (call.query("include_events") or "AFTER_RESTART").upper()
    if name not in EventVerbosity.__members__:
        choices = ", ".join(EventVerbosity.__members__)
        raise bad_parameter("include_events", "query", f"'include_events' must be one of {choices}.")
    return EventVerbosity[name]


def tracker_body(tracker: Tracker, verbosity: EventVerbosity) -> Json:
    return describe(tracker, events_at(tracker, verbosity)) | {"conversation_id": tracker.sender_id}


def prediction_body(model: Model, tracker: Tracker, verbosity: EventVerbosity) -> Json | None:
    prediction = model.predict(tracker)
    if prediction is None:
        return None
    scores = prediction.scores or {prediction.action: prediction.confidence}
    return {
        "scores": [
            {"action": name, "score": scores.get(name, 0.0)} for name in model.domain.action_names_or_texts
        ],
        "policy": prediction.policy,
        "confidence": prediction.confidence,
        "reason": reason_json(prediction),
        "tracker": tracker_body(tracker, verbosity) | {"followup_action": None},
    }
