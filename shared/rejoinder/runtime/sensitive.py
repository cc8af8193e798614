"""A turn's part in the project's privacy policy. It is imported only where there is one."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from rejoinder.conversation import events as ev
from rejoinder.conversation.events import Event, event_to_json
from rejoinder.conversation.names import REQUESTED_SLOT
from rejoinder.conversation.tracker import Tracker
from rejoinder.jsontext import Json
from rejoinder.masking.events import EventMasker
from rejoinder.masking.learning import ASKED_EARLIER, ASKED_FOR, SHOWN
from rejoinder.masking.notes import masker_for
from rejoinder.masking.policy import Policy
from rejoinder.masking.prompts import Placeholders
from rejoinder.masking.texts import spellings
from rejoinder.project.domain import Domain
from rejoinder.runtime.wording import in_words

if TYPE_CHECKING:
    from rejoinder.flows.engine import FlowEngine
    from rejoinder.flows.generator import Ask
    from rejoinder.flows.understanding import Understanding

# As far back as a prompt's transcript looks.
_EVENTS_IN_A_PROMPT = 1000


class Sensitive:
    """`stores_replies` is for an assistant in a room, whose replies go into a log and not to a person."""

    tracker: Tracker
    _asked_before: str | None
    events: Sequence[Event]

    def __init__(self, policy: Policy, domain: Domain, notes: Json, *, stores_replies: bool = False) -> None:
        self.policy, self._domain, self._notes, self._stores_replies = policy, domain, notes, stores_replies
        self.placeholders = Placeholders()
        # The message that is being understood, as it would be stored if no language model read it.
        self._unrecorded: list[Event] = []

    def follow(self, tracker: Tracker, events: Sequence[Event]) -> None:
        self.tracker, self.events = tracker, events
        # An answer that comes late begins a new session, in which nothing has been asked.
        self._asked_before = self._open_question()

    def with_question(self, message: ev.UserUttered) -> ev.UserUttered:
        """Notes that it answers a sensitive slot's question, since it may hold a value that is refused."""
        asked, self._asked_before = self._open_question() or self._asked_before, None
        put_aside = (frame.get("collect") for frame in reversed(self.tracker.stack))
        earlier = next((it for it in put_aside if isinstance(it, str) and it in self.policy.slots), None)
        notes = {ASKED_FOR: asked} if asked else {ASKED_EARLIER: earlier} if earlier else {}
        return (
            ev.amended(message, parse_data=message.parse_data | notes)
            if notes and not message.is_external
            else message
        )

    def read_alone(
        self, message: ev.UserUttered, flows: "FlowEngine", read_with: Callable[["Ask"], "Understanding"]
    ) -> "Understanding | None":
        """The local generator reads a message first, to find the values that a language model must not see.

        It has the last word on the answer to a sensitive question, all of which would have to be hidden.
        """
        if not any(it and it["llm"] for it in (flows.generator, flows.router)):
            return None
        self._unrecorded = [message]
        if not (self.policy.slots and flows.local):
            return None
        read = read_with(lambda llm, prompt: None)
        self._unrecorded = [ev.amended(message, parse_data=message.parse_data | read.notes)]
        masker = EventMasker(self.policy).learn(map(event_to_json, self._unrecorded))
        return read if ASKED_FOR in message.parse_data or masker.answers else None

    def notes_on(self, event: Event) -> Json:
        """A date or an amount is worded otherwise than it is kept, and only the domain knows how."""
        if not (isinstance(event, ev.SlotSet) and event.key in self.policy.slots and event.value is not None):
            return {}
        shown = str(in_words(self._domain, self.tracker, event.key, event.value))
        return {} if shown == str(event.value) else {SHOWN: shown}

    def emptied_secrets(self) -> list[ev.SlotSet]:
        """A form would ask for an empty slot again, so until it ends the slot keeps its cover."""
        if not self.policy.secrets or self.tracker.active_loop:
            return []
        held = self.tracker.state.slots
        return [ev.SlotSet(name, None) for name in self.policy.secrets.slots if held.get(name) is not None]

    def secrets(self) -> EventMasker | None:
        """None if the turn has met no secret so far."""
        if not self.policy.secrets:
            return None
        masker = EventMasker(self.policy.secrets).learn(map(event_to_json, self.events))
        is_set = any(
            isinstance(it, ev.SlotSet) and it.key in masker.policy.slots and it.value is not None
            for it in self.events
        )
        return masker if masker.knows_any or is_set else None

    def reply(self, reply: Json) -> Json:
        masked: Json = secrets.value(reply) if self._stores_replies and (secrets := self.secrets()) else reply
        return masked

    def hidden_in(self, prompt: str) -> str:
        masker = masker_for(self.policy, self.tracker.sender_id, [self._notes], self.placeholders.cover)
        for name, rule in self.policy.slots.items():
            masker.add(rule, spellings(self.tracker.state.slots.get(name)))
        recent = list(islice(self.tracker.events_backwards(), _EVENTS_IN_A_PROMPT))[::-1]
        masker.learn(map(event_to_json, [*recent, *self._unrecorded]))
        return self.placeholders.hide(prompt, masker)

    def _open_question(self) -> str | None:
        """The sensitive slot that a flow, a form or a story's `utter_ask_` response has just asked for."""
        tracker = self.tracker
        frame = tracker.stack[-1] if tracker.stack else {}
        response = str(tracker.state.latest_bot_utterance.metadata.get("utter_action"))
        asked = (
            frame.get("collect") or frame.get("validate"),
            tracker.get_slot(REQUESTED_SLOT) if tracker.active_loop else None,
            response.removeprefix("utter_ask_") if response.startswith("utter_ask_") else None,
        )
        return next((slot for slot in asked if isinstance(slot, str) and slot in self.policy.slots), None)
