"""Masks events. What steers a dialogue stays: times, ids, and names of intents, actions and flows."""

import json
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from typing import Any, Self

from rejoinder.conversation.commands import COMMANDS, DESTINATION, REFUSED
from rejoinder.jsontext import Json
from rejoinder.masking.learning import ASKED_EARLIER, ASKED_FOR, SHOWN, learn, span_of, table
from rejoinder.masking.policy import Rule
from rejoinder.masking.texts import Span, TextMasker

# In the parse data of a message whose text is no longer what was said.
MASKED = "masked"

_KEPT_METADATA = frozenset(
    {"model_id", "assistant_id", "utter_action", "utter_source", "active_flow", "step_id", "llm_usage"}
    | {"reminder", "is_external", "passages", "steps"}
)
_KEPT_PARSE_DATA = frozenset(
    {"intent", "intent_ranking", "response_selector", "message_id", "llm_usage", "router_usage"}
    | {"flows_in_prompt", DESTINATION, "understood_locally", ASKED_FOR, ASKED_EARLIER}
)
_KEPT_IN_ENTITIES = frozenset(
    {"entity", "role", "group", "start", "end", "extractor", "processors", "confidence", "confidence_entity"}
    | {"confidence_role", "confidence_group"}
)
_KEPT_IN_COMMANDS = frozenset({"command", "name", "flow", "options", "origin", "error_type"})
_KEPT_IN_STACKS = frozenset(
    {
        "op",
        "path",
        "from",
        "frame_id",
        "flow_id",
        "step_id",
        "frame_type",
        "type",
        "fingerprint",
        "slot",
        "at",
    }
    | {"collect", "validate", "utter", "collect_action", "rejections", "reset_flow_id", "reset_step_id"}
    | {"canceled_frames", "interrupted_flow_ids", "names", "reason", "error_type"}
)
_NONE: frozenset[str] = frozenset()


class EventMasker(TextMasker):
    def learn(self, events: Iterable[Json]) -> Self:
        """Call it with all the events at hand before masking any, since a value is said before it is set."""
        learn(self, events)
        return self

    def events(self, events: Iterable[Json]) -> list[Json]:
        return [self.event(event) for event in events]

    def in_messages(self, events: Iterable[Json]) -> list[Json]:
        """Only in what people said, and only the known values: a slot may equal a PIN by chance."""
        by_value = EventMasker(self.policy)
        by_value.add_known(self.known)
        return [
            by_value.event(it) if table(it).get("event") in ("user", "room_message") else it for it in events
        ]

    def event(self, event: Json) -> Json:
        if not isinstance(event, dict):
            return event
        masked, kind = dict(event), event.get("event")
        if event.get("metadata"):
            masked["metadata"] = self.value(event["metadata"], _KEPT_METADATA)
        if kind == "user":
            masked |= self._message(event)
        elif kind == "slot":
            masked |= self._slot(masked)
        elif kind == "stack":
            masked["update"] = self._stack(event.get("update"))
        elif str(kind).startswith("room_"):
            masked |= self._of_room(event)
        elif kind != "action":
            masked |= {key: self.value(event[key]) for key in ("text", "data") if key in event}
            masked |= {"entities": self._entities(event["entities"], "", [])} if "entities" in event else {}
        return masked

    def value(self, value: Any, kept: Collection[str] = _NONE) -> Any:
        """Any JSON value. What stands under a sensitive slot's name is covered whatever it is."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self.value(item, kept) for item in value]
        if isinstance(value, dict):
            # A flow's trail has `{"slot": NAME, "was": VALUE}`.
            named = self.policy.slots.get(str(value["slot"])) if "slot" in value and "slot" in kept else None
            inner = kept if kept is _KEPT_IN_STACKS or kept is _KEPT_METADATA else _NONE
            return {
                self._key(key): item
                if key in kept
                else self._under(named or self.policy.slots.get(key), item, inner)
                for key, item in value.items()
            }
        if isinstance(value, int | float) and not isinstance(value, bool):
            spelled = str(value).removesuffix(".0")
            is_whole = [span[:2] for span in self.spans(spelled)] == [(0, len(spelled))]
            return self.text(spelled) if is_whole else value
        return value

    def _key(self, key: Any) -> Any:
        """An action may keep a table by address. A plain word is a field's name, whoever is called so."""
        return self.text(key) if isinstance(key, str) and not key.isidentifier() else key

    def _under(self, rule: Rule | None, value: Any, kept: Collection[str] = _NONE) -> Any:
        if rule is None:
            return self.value(value, kept)
        if isinstance(value, list):
            return [self._under(rule, item) for item in value]
        if isinstance(value, dict):
            return {key: self._under(rule, item) for key, item in value.items()}
        spelled = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
        return value if value is None or rule.is_cover(spelled) else self.cover(rule, spelled)

    def _slot(self, event: Json) -> Json:
        rule = self.policy.slots.get(str(event.get("name")))
        # It holds the name of another slot.
        value = (
            event.get("value")
            if event.get("name") == "requested_slot"
            else self._under(rule, event.get("value"))
        )
        notes = table(event.get("metadata"))
        return {"value": value} | ({"metadata": _without(notes, SHOWN)} if rule and SHOWN in notes else {})

    def _message(self, event: Json) -> Json:
        text = event["text"] if isinstance(event.get("text"), str) else ""
        spans, parsed = self.spans(text), table(event.get("parse_data"))
        parts: dict[str, Callable[[Any], Any]] = {
            "entities": lambda entities: self._entities(entities, text, spans),
            COMMANDS: self._commands,
            REFUSED: self._commands,
            "metadata": lambda metadata: self.value(metadata, _KEPT_METADATA),
            "text_tokens": lambda tokens: [] if spans else tokens,
        }
        masked = {
            key: part if key in _KEPT_PARSE_DATA else parts.get(key, self.value)(part)
            for key, part in parsed.items()
        }
        if not spans:
            return {"parse_data": masked} if parsed else {}
        return {"text": self.text(text), "parse_data": masked | {MASKED: True}}

    def _entities(self, entities: Any, text: str, spans: list[Span]) -> Any:
        if not isinstance(entities, list):
            return self.value(entities)
        return [self._entity(it, text, spans) if isinstance(it, dict) else self.value(it) for it in entities]

    def _entity(self, entity: Json, text: str, spans: list[Span]) -> Json:
        rule, place = self.policy.slots.get(str(entity.get("entity"))), span_of(entity, text)
        moved = (
            {"start": _moved(place[0], spans), "end": _moved(place[1], spans, is_end=True)} if place else {}
        )
        # Its value may be in another form than its words, or be a number read from a part of them.
        over = (
            next((it for it in spans if it.start < place[1] and place[0] < it.end), None) if place else None
        )
        value = self._under(rule, entity.get("value"))
        if over or (rule and value != entity.get("value")):
            kept = {key: part for key, part in entity.items() if key in _KEPT_IN_ENTITIES}
            return kept | moved | {"value": over.cover if over and value == entity.get("value") else value}
        masked: Json = self.value(entity, _KEPT_IN_ENTITIES)
        return masked | moved | ({"value": value} if "value" in entity else {})

    def _commands(self, commands: Any) -> Any:
        if not isinstance(commands, list):
            return self.value(commands)
        return [
            {
                key: part
                if key in _KEPT_IN_COMMANDS
                else self._under(self.policy.slots.get(str(it.get("name"))) if key == "value" else None, part)
                for key, part in table(it).items()
            }
            for it in commands
        ]

    def _stack(self, update: Any) -> Any:
        with suppress(TypeError, ValueError, RecursionError):
            patch = json.loads(update)
            masked = [
                it if str(table(it).get("path")).endswith("/step_id") else self.value(it, _KEPT_IN_STACKS)
                for it in patch
            ]
            return update if masked == patch else json.dumps(masked)
        return self.value(update)

    def _of_room(self, event: Json) -> Json:
        masked: Json = {key: self.value(event[key]) for key in ("reason", "overrides") if key in event}
        private = table(event.get("private"))
        if private:
            # An upload's key and address are made of ids.
            masked["private"] = self.value(private, {"file", "input_channel"})
        if message := table(event.get("message")):
            said = ("text", "options", "file_name", *(() if "file" in private else ("file_url",)))
            masked["message"] = message | {key: self.value(message[key]) for key in said if key in message}
        if isinstance(people := event.get("participants"), list):
            masked["participants"] = [
                table(it) | {"name": self.value(table(it).get("name"))} for it in people
            ]
        return masked


def _without(notes: Json, key: str) -> Json:
    return {name: note for name, note in notes.items() if name != key}


def _moved(place: int, spans: list[Span], *, is_end: bool = False) -> int:
    """Where a place in a text is once the text is masked. One inside a span goes to the edge of its cover."""
    shift = 0
    for start, end, cover in spans:
        if place <= start:
            break
        if place < end:
            return start + shift + len(cover) * is_end
        shift += len(cover) - (end - start)
    return place + shift
