"""Folds one sender's events into rows, and can stop and go on at any event.

A room counts as one sender. Its own log says what people wrote and saw, and its assistants' trackers say
what each made of it.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import pairwise

from rejoinder.conversation import events as ev
from rejoinder.conversation import names
from rejoinder.errors import InputError
from rejoinder.insights.objections import casts_doubt, objection_to
from rejoinder.insights.rows import IDLE_SECONDS, LAST_TIME, Message, Task, name_of
from rejoinder.insights.tasks import Tasks
from rejoinder.insights.turns import Turns, add_reply
from rejoinder.jsontext import Json
from rejoinder.limits import MAX_MESSAGE_LENGTH
from rejoinder.rooms import transcript as room_events
from rejoinder.rooms.assistants import ROOM_CHANNEL, hearing_id
from rejoinder.rooms.room import Participant, Room
from rejoinder.runtime.inbox import message_id
from rejoinder.storage.encoding import digest, legible

# Reading these would take a third of the time, and they say nothing that is counted.
_PASSED_OVER = ("stack", "user_featurization")
# Later events may still change this many messages. In a room, an assistant can be some messages behind.
_RECENT, _RECENT_IN_A_ROOM = 2, 20


@dataclass
class Reading:
    sender: str
    # In place of what the events say.
    channel: str = ""
    is_room: bool = False
    messages: list[Message] = field(default_factory=list)
    # By tracker.
    turns: dict[str, Turns] = field(default_factory=dict)
    conversations: int = 0
    is_in_conversation: bool = False
    message_count: int = 0
    task_count: int = 0
    time: float = 0
    # A room's replies that await the manager's approval, by position.
    unapproved: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Every task that this reading may have changed.
        self.tasks = [task for turns in self.turns.values() for task in turns.tasks.known]

    @classmethod
    def resumed(cls, state: Json) -> "Reading":
        turns = {name: _turns_from(stored) for name, stored in state["turns"].items()}
        parts: Json = {"messages": [Message(**it) for it in state["messages"]], "turns": turns}
        return cls(**state | parts)

    def state(self) -> Json:
        """With dataclasses inside, which are stored as their fields."""
        said = [it.number for it in self.messages if it.said]
        wanted = {*said[-(_RECENT_IN_A_ROOM if self.is_room else _RECENT) :], self.message_count}
        wanted |= {turns.turn or 0 for turns in self.turns.values()}
        kept = [it for it in self.messages if it.number in wanted]
        return {key: value for key, value in vars(self).items() if key != "tasks"} | {"messages": kept}

    def finish(self) -> None:
        for message, following in pairwise(it for it in self.messages if it.said):
            # A message that was kept only for an idle assistant of a room lacks the one after it.
            if following.follows == message.number:
                message.objection = objection_to(message, following)
                message.doubted = casts_doubt(message, following)

    def latest_model(self, tracker: str) -> str:
        turns = self.turns.get(tracker if self.is_room else "")
        return turns.model if turns else ""

    def read(self, tracker: str, document: Json) -> None:
        if document.get("event") in _PASSED_OVER or (event := self._event(document)) is None:
            return
        turns = self.turns.get(tracker) or self.turns.setdefault(tracker, Turns())
        if isinstance(event, ev.UserUttered):
            if turns.is_echo(event):
                return
            turns.model, turns.is_over = name_of(event.metadata.get("model_id")), True
            if turn := self._message_of(event):
                turn.model = turns.model
                turns.hear(event, turn)
        elif isinstance(event, ev.SessionStarted | ev.Restarted):
            turns.end_session()
            # In a room, each assistant starts a session of its own when it is first spoken to.
            self.is_in_conversation &= self.is_room and isinstance(event, ev.SessionStarted)
        elif turn := self._turn_of(turns):
            if isinstance(event, ev.BotUttered | ev.AgentUttered) and not self.is_room:
                add_reply(turn, event.text)
            turns.read(event, turn, self._new_task)

    def read_room(self, room: Room, position: int, document: Json) -> None:
        self.time = time_of(document, self.time)
        kind, message = document.get("event"), document.get("message") or {}
        author = room.find(message.get("sender_id"))
        latest = next((it for it in reversed(self.messages) if it.said), None)
        if kind == room_events.MESSAGE and message.get("sent_by_human") and author and not author.is_operator:
            self._hear_in_room(room, author, document, latest)
        elif latest is None:
            return
        elif kind == room_events.MESSAGE and document.get("approval"):
            add_reply(latest, message.get("text"))
        elif kind == room_events.MESSAGE and message.get("text"):
            waiting = [*self.unapproved.items(), (str(position), message["text"])]
            self.unapproved = dict(waiting[-_RECENT_IN_A_ROOM:])
        elif kind == room_events.APPROVAL:
            add_reply(latest, self.unapproved.pop(str(document.get("of")), None))
        elif kind == room_events.HANDOVER and document.get("stage") == "requested":
            latest.handover = True

    def _hear_in_room(self, room: Room, author: Participant, document: Json, latest: Message | None) -> None:
        self.is_in_conversation &= latest is not None and self.time - latest.time <= IDLE_SECONDS
        written = document["message"]
        heard = (document.get("private") or {}).get("payload") or written.get("text") or ""
        if heard.startswith("/") and self._only_opens(heard[1:].partition("{")[0].strip()):
            return
        message = self._add(
            written.get("text"), room.person.route["channel"] if room.person else ROOM_CHANNEL
        )
        message.id = message_id(hearing_id(written["id"], heard))
        message.person = message.person if room.is_person(author) else _person(author.id)
        # Until an assistant hears it, as none does with a request for a person.
        message.model = latest.model if latest and latest.conversation == message.conversation else ""

    def _only_opens(self, intent: str | None) -> bool:
        """Whether it is what a client sends to open a chat, and so no part of a conversation."""
        is_fresh_start = intent == names.INTENT_RESTART and not self.is_in_conversation
        return is_fresh_start or intent == names.INTENT_SESSION_START

    def _event(self, document: Json) -> ev.Event | None:
        self.time = time_of(document, self.time)
        # An event with no time would take the present one, and so differ from one reading to the next.
        document = document | {"timestamp": self.time or 1}
        for mended in ({}, {"metadata": None}, {"metadata": None, "parse_data": None}):
            try:
                return ev.event_from_json(document | mended if mended else document)
            except InputError:
                continue
        return None

    def _message_of(self, event: ev.UserUttered) -> Message | None:
        if self._only_opens(event.intent_name):
            return None
        written = [it for it in self.messages[-_RECENT_IN_A_ROOM:] if it.said] if self.is_room else []
        if written and not event.is_external:
            # A manager may have changed the text, and with it the id.
            return next((it for it in written if it.id == event.message_id), written[-1])
        said = not (self.is_room or event.is_external or event.intent_name == names.INTENT_SILENCE)
        return self._add(event.text, name_of(event.input_channel), said=said)

    def _add(self, text: object, channel: str, *, said: bool = True) -> Message:
        if said and not self.is_in_conversation:
            self.conversations, self.is_in_conversation = self.conversations + 1, True
        self.message_count += 1
        number, channel = self.message_count, self.channel or channel
        message = Message(number, self.conversations, self.time, _person(self.sender), channel, said=said)
        message.text = legible(text[:MAX_MESSAGE_LENGTH]) if isinstance(text, str) and said else ""
        message.follows = next((it.number for it in reversed(self.messages) if it.said), 0)
        self.messages.append(message)
        return message

    def _turn_of(self, turns: Turns) -> Message | None:
        if turns.turn is None:
            return None
        return next((it for it in reversed(self.messages) if it.number == turns.turn), None)

    def _new_task(self, name: str, kind: str, turn: Message) -> Task:
        self.task_count += 1
        task = Task(
            self.task_count, turn.conversation, turn.time, turn.channel, turn.model, name, kind, turn.time
        )
        task.first_turn = turn.number
        self.tasks.append(task)
        return task


def time_of(document: Json, otherwise: float) -> float:
    """Some clients post milliseconds."""
    time = document.get("timestamp")
    if isinstance(time, bool) or not isinstance(time, int | float) or not 0 < time < LAST_TIME * 1000:
        return otherwise
    return time / 1000 if time > LAST_TIME / 10 else float(time)


def in_order_of_time(logs: Iterable[tuple[str, int, list[Json]]]) -> list[tuple[str, int, Json]]:
    """Each event of a room's logs with its log and position. Each log keeps its own order."""
    timed: list[tuple[float, str, int, Json]] = []
    for name, start, documents in logs:
        time = 0.0
        for position, document in enumerate(documents, start):
            time = max(time, time_of(document, time))
            timed.append((time, name, position, document))
    return [entry[1:] for entry in sorted(timed, key=lambda entry: entry[:3])]


def _person(sender: str) -> str:
    return digest(sender)[:16]


def _turns_from(stored: Json) -> Turns:
    tasks = Tasks([Task(**it) for it in stored["tasks"]["known"]], stored["tasks"]["turns"])
    return replace(Turns(**stored), tasks=tasks)
