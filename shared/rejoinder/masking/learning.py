"""Gathers a conversation's sensitive values from its events, to find them wherever they recur."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from rejoinder.conversation.commands import COMMANDS, REFUSED
from rejoinder.jsontext import Json
from rejoinder.masking.policy import Rule
from rejoinder.masking.texts import TextMasker, spellings
from rejoinder.masking.values import Values

# In a message's parse data: the sensitive slot whose question it answers.
ASKED_FOR = "asked_for"
# The same, for a question that was put aside for something else and is still open.
ASKED_EARLIER = "asked_earlier"
# In a slot event's metadata: the value as responses word it.
SHOWN = "shown"

# A run of letters and digits that has three digits or more, in groups or not.
_CODE = re.compile(r"(?<!\w)[^\W\d]{0,12}\d(?:[ .-]?[^\W\d]{0,4}\d){2,40}[^\W\d]{0,12}")
_NOT_AN_ANSWER = (
    "start flow",
    "cancel flow",
    "knowledge",
    "chitchat",
    "human handoff",
    "skip question",
    "repeat",
)


@dataclass
class _Message:
    text: str
    entities: list[Json]
    asked: Rule | None
    is_about_something_else: bool
    # The sensitive slots that it filled, or tried to, with the values.
    given: dict[Rule, list[Any]] = field(default_factory=dict)


def learn(masker: TextMasker, events: Iterable[Json]) -> None:
    slots, message = masker.policy.slots, None
    for event in events:
        kind = event.get("event")
        if kind == "slot" and (rule := slots.get(str(event.get("name")))):
            masker.add(rule, spellings([event.get("value"), table(event.get("metadata")).get(SHOWN)]))
            if message and event.get("value") is not None:
                message.given.setdefault(rule, []).append(event["value"])
        elif kind in ("user", "action"):
            # What is set between a message and the first action was taken from that message.
            _learn_from(masker, message)
            message = _message(masker, event) if kind == "user" else None
        elif (said := table(event.get("message"))).get("sent_by_human"):
            masker.add_recognised(str(said.get("text") or ""))
    _learn_from(masker, message)


def table(value: Any) -> Json:
    """Stored events may come from any program, so nothing in them is taken for granted."""
    return value if isinstance(value, dict) else {}


def tables(value: Any) -> list[Json]:
    return [it for it in value if isinstance(it, dict)] if isinstance(value, list) else []


def span_of(entity: Json, text: str) -> tuple[int, int] | None:
    start, end = entity.get("start"), entity.get("end")
    return (
        (start, end)
        if isinstance(start, int) and isinstance(end, int) and 0 <= start < end <= len(text)
        else None
    )


def _message(masker: TextMasker, event: Json) -> _Message:
    parsed, slots = table(event.get("parse_data")), masker.policy.slots
    text = event["text"] if isinstance(event.get("text"), str) else ""
    masker.add_recognised(text)
    commands = [*tables(parsed.get(COMMANDS)), *tables(parsed.get(REFUSED))]
    is_elsewhere = any(it.get("command") in _NOT_AN_ANSWER for it in commands) and not re.search(r"\d", text)
    message = _Message(
        text, tables(parsed.get("entities")), slots.get(str(parsed.get(ASKED_FOR))), is_elsewhere
    )
    taken = (
        it
        for it in commands
        if str(it.get("name")) not in slots and not isinstance(it.get("value"), bool | None)
    )
    if (rule := slots.get(str(parsed.get(ASKED_EARLIER)))) and not any(taken):
        masker.add(rule, _CODE.findall(text))
    named = [*((it.get("entity"), it) for it in message.entities), *((it.get("name"), it) for it in commands)]
    for name, part in named:
        if (rule := slots.get(str(name))) and part.get("value") is not None:
            masker.add(rule, spellings(part["value"]))
            message.given.setdefault(rule, []).append(part["value"])
    return message


def _learn_from(masker: TextMasker, message: _Message | None) -> None:
    """Where it cannot be told which words of a message gave a value, all of them are taken to."""
    if message is None:
        return
    for rule in dict.fromkeys([*filter(None, [message.asked]), *message.given]):
        values = message.given.get(rule, [])
        if all(rule.is_cover(str(value)) for value in values) if values else message.is_about_something_else:
            continue
        typed = [*spellings(values), *_words_of(values, message)]
        masker.add(rule, typed)
        # "1234, no, 4321" holds a secret beside the one that was taken.
        is_all_secret = rule.is_secret and rule is message.asked
        if is_all_secret or not Values(it for it in typed if len(it) > 1).spans(message.text):
            masker.add_answer(rule, message.text)
            # A number that was refused may be said again.
            masker.add(rule, _CODE.findall(message.text) if rule is message.asked and not values else ())


def _words_of(values: list[Any], message: _Message) -> Iterator[str]:
    """What was typed for an entity whose value is in another form, as a synonym's or a date's is."""
    wanted = set(spellings(values))
    for entity in message.entities:
        if (span := span_of(entity, message.text)) and wanted & set(spellings(entity.get("value"))):
            yield message.text[slice(*span)]
