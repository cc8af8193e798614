"""Choosing among a response's variations, and filling one in."""

import json
import logging
import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from rejoinder.conversation.names import LANGUAGE_SLOT, UNVOUCHED_PAYLOADS
from rejoinder.conversation.tracker import Tracker
from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain

logger = logging.getLogger(__name__)

_FILLED_PARTS = frozenset({"text", "image", "custom", "buttons", "attachment", "quick_replies"})
# What people read, at any depth. Programs read the rest, and get a date in ISO text.
_SPOKEN_KEYS = frozenset({"text", "title", "subtitle"})
# A doubled brace stands for itself, as in `/inform{{"city": "{city}"}}`.
_BRACES = re.compile(r"\{\{|\}\}|\{([^\n{}]+)\}")
_PAYLOAD = re.compile(r"/[^\s{]+\s*\{\{")
_QUOTE = re.compile(r'(?<!\\)"')

# From a slot's name and a value of it to what a response prints.
Show = Callable[[str, Any], Any]


class _Fillers(NamedTuple):
    exact: Callable[[str], str]
    spoken: Callable[[str], str]


def suitable_variations(variations: Sequence[Json], tracker: Tracker, channel: str) -> list[Json]:
    """Those written for this channel come first, and within that, those whose condition holds."""
    ranked: dict[tuple[bool, bool], list[Json]] = {}
    for variation in variations:
        condition = variation.get("condition") or ()
        if variation.get("channel") in (None, channel) and _holds(condition, tracker):
            ranked.setdefault((variation.get("channel") is not None, bool(condition)), []).append(variation)
    return ranked[max(ranked)] if ranked else []


def filled(name: str, variation: Json, tracker: Tracker, domain: Domain, arguments: Json | None) -> Json:
    variation, metadata = _translated(variation, tracker.get_slot(LANGUAGE_SLOT)), variation.get("metadata")

    def filler(show: Show) -> Callable[[str], str]:
        if isinstance(metadata, dict) and metadata.get("template") == "jinja":
            from rejoinder.flows.responses import jinja_filler

            return jinja_filler(tracker, arguments or {}, show)
        return partial(_with_slots, _Values(tracker, arguments or {}, show), name)

    exact = filler(lambda slot, value: value)
    spoken = filler(partial(in_words, domain, tracker)) if domain.typed_slots else exact
    unvouched: list[str] = []
    response = {
        part: _fill(part, value, _Fillers(exact, spoken), unvouched) if part in _FILLED_PARTS else value
        for part, value in variation.items()
    }
    if tracker.has_flows:
        from rejoinder.flows.responses import with_flow_buttons

        return with_flow_buttons(response, tracker) | ({UNVOUCHED_PAYLOADS: unvouched} if unvouched else {})
    return response


def in_words(domain: Domain, tracker: Tracker, slot: str, value: Any) -> Any:
    if (settings := domain.typed_slots.get(slot)) is None:
        return value
    from rejoinder.nlu.typed.showing import Wording, locales_of

    language = tracker.get_slot(LANGUAGE_SLOT) if domain.has_flows else None
    return Wording(locales_of(settings, language)[0]).shown(settings["holds"], value)


def _holds(condition: str | Sequence[Json], tracker: Tracker) -> bool:
    if isinstance(condition, str):
        from rejoinder.flows.responses import condition_holds

        return condition_holds(condition, tracker)
    return all(_same(tracker.get_slot(check["name"]), check["value"]) for check in condition)


def _same(actual: Any, wanted: Any) -> bool:
    if isinstance(actual, str) and isinstance(wanted, str):
        return actual.casefold() == wanted.casefold()
    return bool(actual == wanted)


def _translated(part: Json, language: Any) -> Json:
    """A response or a button. With nothing for `pt-BR`, what there is for `pt` serves."""
    translations, code = part.get("translation") or {}, str(language)
    found = translations.get(code) or translations.get(code.partition("-")[0]) or {}
    translated = {key: value for key, value in part.items() if key != "translation"}
    for key in translated.keys() & {"buttons", "quick_replies"}:
        translated[key] = [_translated(button, language) for button in translated[key]]
    return translated | ({"text": found} if isinstance(found, str) else found)


class _Values:
    def __init__(self, tracker: Tracker, arguments: Mapping[str, Any], show: Show) -> None:
        self._tracker, self._arguments, self._show = tracker, arguments, show

    def __getitem__(self, name: str) -> Any:
        if name in self._arguments:
            return self._show(name, self._arguments[name])
        if name not in (self._tracker.slots or ()):
            raise KeyError(name)
        return self._show(name, self._tracker.get_slot(name))


def _fill(key: str, value: Any, fillers: _Fillers, unvouched: list[str]) -> Any:
    """Gathers the payloads that a slot's value has turned into a command."""
    if isinstance(value, dict):
        return {inner: _fill(inner, item, fillers, unvouched) for inner, item in value.items()}
    if isinstance(value, list):
        return [_fill(key, item, fillers, unvouched) for item in value]
    if not isinstance(value, str) or not ("{" in value or "}" in value):
        return value
    text = (fillers.spoken if key in _SPOKEN_KEYS else fillers.exact)(value)
    if text.lstrip().startswith("/") and not re.match(
        r"/SetSlots\(\s*[\w-]+\s*=|/[\w.@-]+\s*\{\{?\s*\"", value
    ):
        unvouched.append(text)
    return text


def _with_slots(values: _Values, response: str, text: str) -> str:
    try:
        return _BRACES.sub(lambda found: _placed(values, found) if found[1] else found[0][0], text)
    except KeyError as missing:
        if missing.args[0].isidentifier():
            logger.warning(
                "%s mentions {%s}, which is no slot, so it was not filled in.", response, missing.args[0]
            )
        return text


def _placed(values: _Values, found: re.Match[str]) -> str:
    """In a payload, a quote or a comma that a person typed must not end the value."""
    text, before = str(values[found[1]]), found.string[: found.start()]
    if before.startswith("/SetSlots("):
        from rejoinder.flows.payloads import escaped

        return escaped(text)
    is_quoted = _PAYLOAD.match(before) and len(_QUOTE.findall(before)) % 2
    return json.dumps(text, ensure_ascii=False)[1:-1] if is_quoted else text
