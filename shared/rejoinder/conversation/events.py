"""What can happen in a conversation, and its JSON in Rasa's format. `state.apply` gives each its effect."""

import time
import uuid
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field
from datetime import datetime
from typing import Any, ClassVar, TypeVar, dataclass_transform

from rejoinder.conversation import wire
from rejoinder.conversation.wire import ANY, FLAG, NUMBER, OBJECT, TEXT, Field
from rejoinder.errors import InputError
from rejoinder.jsontext import Json

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def _event(cls: type[_Class]) -> type[_Class]:
    return dataclass(frozen=True)(cls)


@_event
class Event:
    """One entry of a conversation's log.

    Two events are equal when they say the same, whenever they happened.
    """

    type_name: ClassVar[str]

    _: KW_ONLY
    timestamp: float = field(default=0.0, compare=False, repr=False)
    metadata: Json = field(default_factory=dict, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.timestamp:
            self._fill(timestamp=time.time())
        if self.metadata is None:
            self._fill(metadata={})

    def _fill(self, **defaults: Any) -> None:
        self.__dict__.update(defaults)

    def as_dict(self) -> Json:
        return event_to_json(self)

    @staticmethod
    def from_parameters(parameters: Json) -> "Event":
        return event_from_json(parameters)


@_event
class UserUttered(Event):
    """A message, with what was understood of it."""

    type_name = "user"

    text: str | None = None
    intent: Json = field(default_factory=dict)
    entities: list[Json] = field(default_factory=list)
    parse_data: Json = field(default_factory=dict, compare=False, repr=False)
    _: KW_ONLY
    input_channel: str | None = field(default=None, compare=False)
    message_id: str | None = field(default=None, compare=False)
    # None until a prediction has settled whether the text or the intent stands for this message.
    use_text_for_featurization: bool | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fill(intent=self.intent or {}, entities=self.entities or [])
        if bool(self.text) != bool(self.intent_name):
            self._fill(use_text_for_featurization=bool(self.text))
        parse_data = {
            "intent": self.intent,
            "entities": self.entities,
            "text": self.text,
            "message_id": self.message_id,
            "metadata": self.metadata,
        }
        self._fill(parse_data=parse_data | (self.parse_data or {}))

    @property
    def intent_name(self) -> str | None:
        return self.intent.get("name")

    @property
    def is_external(self) -> bool:
        return is_external_message(self.metadata, self.message_id)


def is_external_message(metadata: Json | None, message_id: str | None) -> bool:
    """Whether it was triggered, not said. What is said has an id, so a caller's metadata cannot claim it."""
    return message_id is None and bool((metadata or {}).get("is_external"))


@_event
class BotUttered(Event):
    type_name = "bot"

    text: str | None = None
    data: Json = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fill(data=self.data or {})


@_event
class AgentUttered(Event):
    """A human operator spoke."""

    type_name = "agent"

    text: str | None = None
    data: Any = None


@_event
class ActionExecuted(Event):
    type_name = "action"

    action_name: str | None = None
    policy: str | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)
    _: KW_ONLY
    action_text: str | None = None
    hide_rule_turn: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.action_name is None and self.action_text is None:
            raise InputError("An 'action' event needs a 'name' or an 'action_text'.")


@_event
class SlotSet(Event):
    type_name = "slot"

    key: str
    value: Any = None


@_event
class AllSlotsReset(Event):
    type_name = "reset_slots"


@_event
class SessionStarted(Event):
    type_name = "session_started"


@_event
class Restarted(Event):
    type_name = "restart"


@_event
class ActionReverted(Event):
    type_name = "undo"


@_event
class UserUtteranceReverted(Event):
    type_name = "rewind"


@_event
class ConversationPaused(Event):
    type_name = "pause"


@_event
class ConversationResumed(Event):
    type_name = "resume"


@_event
class FollowupAction(Event):
    type_name = "followup"

    name: str

    @property
    def action_name(self) -> str:
        return self.name


@_event
class ReminderScheduled(Event):
    type_name = "reminder"

    intent: str
    trigger_date_time: datetime
    entities: list[Json] | Json | None = None
    name: str = ""
    kill_on_user_message: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self._fill(name=self.name or str(uuid.uuid4()))


@_event
class ReminderCancelled(Event):
    """Cancels the reminders that match every field that is given."""

    type_name = "cancel_reminder"

    name: str | None = None
    intent: str | None = None
    entities: list[Json] | Json | None = None


@_event
class StoryExported(Event):
    """Only recorded: nothing is written to the path."""

    type_name = "export"

    path: str | None = None


@_event
class EntitiesAdded(Event):
    type_name = "entities"

    entities: list[Json]


@_event
class DefinePrevUserUtteredFeaturization(Event):
    type_name = "user_featurization"

    use_text_for_featurization: bool | None = None


@_event
class ActiveLoop(Event):
    type_name = "active_loop"

    name: str | None = None


@_event
class LoopInterrupted(Event):
    type_name = "loop_interrupted"

    is_interrupted: bool = False


@_event
class ActionExecutionRejected(Event):
    type_name = "action_execution_rejected"

    action_name: str
    policy: str | None = field(default=None, compare=False)
    confidence: float | None = field(default=None, compare=False)


@_event
class DialogueStackUpdated(Event):
    """`update` is a JSON Patch of the dialogue stack, as text."""

    type_name = "stack"

    update: str


@_event
class FlowStarted(Event):
    type_name = "flow_started"

    flow_id: str


@_event
class _AtFlowStep(Event):
    flow_id: str
    step_id: str | None = None


@_event
class FlowInterrupted(_AtFlowStep):
    type_name = "flow_interrupted"


@_event
class FlowResumed(_AtFlowStep):
    type_name = "flow_resumed"


@_event
class FlowCompleted(_AtFlowStep):
    type_name = "flow_completed"


@_event
class FlowCancelled(_AtFlowStep):
    type_name = "flow_cancelled"


@_event
class RoutingSessionEnded(Event):
    """The next message is routed afresh to flows or stories, and stories see nothing before it."""

    type_name = "routing_session_ended"


@_event
class SessionEnded(Event):
    """The next message begins a new session."""

    type_name = "session_ended"


def amended(event: _Class, **changes: Any) -> _Class:
    """A copy with some fields changed. Several times quicker than `dataclasses.replace`."""
    copy = object.__new__(type(event))
    copy.__dict__.update(event.__dict__, **changes)
    return copy


_COMMON = (Field("timestamp", "timestamp", NUMBER), Field("metadata", "metadata", OBJECT))
_CHOSEN_BY = (Field("policy", "policy", TEXT), Field("confidence", "confidence", NUMBER))
_FLOW = Field("flow_id", "flow_id", (str,), True)
_FIELDS: dict[type[Event], tuple[Field, ...]] = {
    UserUttered: (
        Field("text", "text", TEXT),
        Field("parse_data", "parse_data", OBJECT),
        Field("input_channel", "input_channel", TEXT),
        Field("message_id", "message_id", TEXT),
        Field("metadata", "metadata", OBJECT),
    ),
    BotUttered: (
        Field("text", "text", TEXT),
        Field("data", "data", OBJECT),
        Field("metadata", "metadata", OBJECT),
    ),
    AgentUttered: (Field("text", "text", TEXT), Field("data", "data", ANY)),
    ActionExecuted: (
        Field("name", "action_name", TEXT),
        *_CHOSEN_BY,
        Field("action_text", "action_text", TEXT),
        Field("hide_rule_turn", "hide_rule_turn", FLAG),
    ),
    SlotSet: (Field("name", "key", (str,), True), Field("value", "value", ANY, True)),
    AllSlotsReset: (),
    SessionStarted: (),
    Restarted: (),
    ActionReverted: (),
    UserUtteranceReverted: (),
    ConversationPaused: (),
    ConversationResumed: (),
    FollowupAction: (Field("name", "name", (str,), True),),
    ReminderScheduled: (
        Field("intent", "intent", (str,), True),
        Field("date_time", "trigger_date_time", (str,), True),
        Field("entities", "entities", wire.ENTITIES),
        Field("name", "name", TEXT),
        Field("kill_on_user_msg", "kill_on_user_message", FLAG),
    ),
    ReminderCancelled: (
        Field("name", "name", TEXT),
        Field("intent", "intent", TEXT),
        Field("entities", "entities", wire.ENTITIES),
    ),
    StoryExported: (Field("path", "path", TEXT),),
    EntitiesAdded: (Field("entities", "entities", (list,), True),),
    DefinePrevUserUtteredFeaturization: (
        Field("use_text_for_featurization", "use_text_for_featurization", FLAG),
    ),
    ActiveLoop: (Field("name", "name", TEXT),),
    LoopInterrupted: (Field("is_interrupted", "is_interrupted", FLAG),),
    ActionExecutionRejected: (Field("name", "action_name", (str,), True), *_CHOSEN_BY),
    DialogueStackUpdated: (Field("update", "update", (str,), True),),
    FlowStarted: (_FLOW,),
    **dict.fromkeys(
        (FlowInterrupted, FlowResumed, FlowCompleted, FlowCancelled),
        (_FLOW, Field("step_id", "step_id", TEXT)),
    ),
    RoutingSessionEnded: (),
    SessionEnded: (),
}
_CLASSES = {cls.type_name: cls for cls in _FIELDS}
EVENT_TYPES = tuple(_CLASSES)
_RETIRED_TYPE = "topic"
# Generous enough for clients that send milliseconds, which Rasa accepts.
_LAST_TIMESTAMP = 10**15


def event_to_json(event: Event) -> Json:
    document: Json = {"event": event.type_name, "timestamp": event.timestamp}
    if event.metadata:
        document["metadata"] = event.metadata
    for key, attribute, _, _ in _FIELDS[_CLASSES[event.type_name]]:
        document[key] = getattr(event, attribute)
    if isinstance(event, ReminderScheduled):
        document["date_time"] = event.trigger_date_time.isoformat()
    return document


class UnknownEventError(InputError):
    """The event is well formed, but its type is not one that exists."""


def events_from_json(documents: Iterable[Any]) -> list[Event]:
    return [
        event_from_json(document)
        for document in documents
        if not (isinstance(document, dict) and document.get("event") == _RETIRED_TYPE)
    ]


def event_from_json(document: Any) -> Event:
    if not isinstance(document, dict) or not isinstance(document.get("event"), str):
        raise InputError("An event must be an object with its type under 'event'.")
    document = wire.modernised(document)
    cls = _CLASSES.get(document["event"])
    if cls is None:
        raise UnknownEventError(
            f"'{document['event'][:80]}' is not a type of event. Use one of: {', '.join(_CLASSES)}."
        )
    arguments = wire.read_fields(document, (*_COMMON, *_FIELDS[cls]))
    if abs(arguments.get("timestamp", 0)) > _LAST_TIMESTAMP:
        raise InputError("An event's 'timestamp' must be in seconds since 1970.")
    if cls is UserUttered:
        arguments |= wire.checked_parse_data(arguments.get("parse_data", {}))
    elif cls is EntitiesAdded:
        wire.checked_entities(arguments["entities"])
    elif cls is DialogueStackUpdated:
        wire.check_patch(arguments["update"])
    elif cls is ReminderScheduled:
        arguments["trigger_date_time"] = wire.checked_time(arguments["trigger_date_time"])
        wire.checked_entities(arguments.get("entities"))
    return cls(**arguments)
