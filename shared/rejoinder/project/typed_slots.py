"""Reads and checks what a slot `holds` and its bounds, and adds the defaults that such slots need."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import cache
from pathlib import Path

from rejoinder.jsontext import Json
from rejoinder.project.config import Config, read_timezone
from rejoinder.project.domain import WEEKDAYS, Domain
from rejoinder.project.nodes import Node, suggestion
from rejoinder.project.yaml_io import read_yaml

_OF_NUMBERS = ("min_value", "max_value", "whole")
_BOUNDS = {
    "date": ("earliest", "latest", "days"),
    "time": ("earliest", "latest", "hours"),
    "datetime": ("earliest", "latest", "days", "hours"),
    "amount": _OF_NUMBERS,
    "number": _OF_NUMBERS,
    "email": (),
    "phone": (),
    "name": (),
}
_DAYS_FROM_TODAY = {"yesterday": -1, "today": 0, "tomorrow": 1}
_MOST_DAYS = 100_000
_RANGE = re.compile(r"\s*[-–]\s*|\s+to\s+")


def read_holding(name: str, node: Node) -> Json:
    """The slot's `holds`, its `type` and its bounds, each in one spelling that reads back as itself."""
    holds = node["holds"].name("what the slot 'holds'").lower()
    if holds not in _BOUNDS:
        advice = suggestion(holds, _BOUNDS) or f" Use one of {', '.join(_BOUNDS)}."
        raise node["holds"].fault(f"The slot '{name}' cannot hold '{holds}'.{advice}")
    kind = "float" if holds in ("amount", "number") else "text"
    if "type" in node and node["type"].text("the slot's 'type'").strip().lower() != kind:
        raise node["type"].fault(f"With 'holds: {holds}', the 'type' is {kind}. Remove this line.")
    settings: Json = {"holds": holds, "type": kind}
    for key in filter(node.__contains__, ("earliest", "latest", "days", "hours", *_OF_NUMBERS)):
        if key not in _BOUNDS[holds]:
            advice = f"It takes: {', '.join(_BOUNDS[holds])}." if _BOUNDS[holds] else "It takes no bounds."
            raise node[key].fault(f"A slot with 'holds: {holds}' has no '{key}'. {advice}")
        settings[key] = _bound(key, node[key], holds)
    _check_order(name, node, settings)
    if "timezone" in node:
        settings["timezone"] = read_timezone(node["timezone"])
    if "locale" in node:
        settings["locale"] = node["locale"].name("'locale'")
    return settings


def _bound(key: str, node: Node, holds: str) -> object:
    match key:
        case "whole":
            return node.flag("'whole'")
        case "min_value" | "max_value":
            return node.number(f"'{key}'")
        case "days" | "hours" if not node.one_or_more():
            raise node.fault(f"'{key}' is empty, so no value would do. Fill it in, or remove it.")
        case "days":
            return [WEEKDAYS[it] for it in sorted({day for item in _parts(node) for day in _days(item)})]
        case "hours":
            return [_hours(item) for item in _parts(node)]
    return _clock(node.name(f"'{key}'"), node) if holds == "time" else _limit(key, node, holds)


def _parts(node: Node) -> list[Node]:
    """The items of a list, or of a line with commas."""
    return [
        Node(part.strip().lower(), item.file, item.line)
        for item in node.one_or_more()
        for part in item.text("an item of 'days' or 'hours'").split(",")
    ]


def _days(node: Node) -> list[int]:
    ends = []
    for word in _RANGE.split(node.value, maxsplit=1):
        if not (found := [at for at, day in enumerate(WEEKDAYS) if len(word) > 2 and day.startswith(word)]):
            advice = suggestion(word, WEEKDAYS) or " Write, for instance, 'days: [mon-fri, sun]'."
            raise node.fault(f"'{word}' is not a day of the week.{advice}")
        ends += found
    return [(ends[0] + offset) % 7 for offset in range((ends[-1] - ends[0]) % 7 + 1)]


def _hours(node: Node) -> str:
    if len(ends := _RANGE.split(node.value)) != 2:
        raise node.fault(f"'{node.value}' is not a range of hours. Write one such as 09:00-17:00.")
    first, last = (_clock(end, node) for end in ends)
    # Without a leading zero, "9:00-5:00" is far likelier to be an office's day than a night shift.
    if last < first and re.match(r"\d:", ends[1]) and first < "13:00":
        raise node.fault(f"'{node.value}' would run through the night. Use the 24-hour clock, as in 17:00.")
    return f"{first}-{last}"


def _clock(text: str, node: Node) -> str:
    if text == "24:00":
        return "23:59"
    if not (found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text)):
        # A YAML 1.1 library, such as PyYAML, has made 540 of 9:00 before `Domain.from_dict` sees it.
        advice = (
            " Put it in quotes, or YAML 1.1 reads it as a number." if re.fullmatch(r"\d{3,}", text) else ""
        )
        raise node.fault(f"'{text}' is not a time on the 24-hour clock, such as 09:00 or 17:30.{advice}")
    return f"{found[1]:0>2}:{found[2]}"


def _limit(key: str, node: Node, holds: str) -> int | str:
    text = node.name(f"'{key}'")
    if text.lower() in (*_DAYS_FROM_TODAY, "now"):
        return _DAYS_FROM_TODAY.get(text.lower(), "now")
    if (found := re.fullmatch(r"([+-]?\d{1,9})(?: days?)?", text)) and abs(int(found[1])) <= _MOST_DAYS:
        return int(found[1])
    with suppress(ValueError):
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text).isoformat()
        if holds == "datetime" and re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:00)?", text):
            return datetime.fromisoformat(text).isoformat(timespec="minutes")
    raise node.fault(
        f"'{key}' must be today, tomorrow, now, a number of days from today, or a date such as 2030-12-31. "
        f"Found '{text}'."
    )


def _check_order(name: str, node: Node, settings: Json) -> None:
    for first, last in (("earliest", "latest"), ("min_value", "max_value")):
        low, high = (0 if settings.get(key) == "now" else settings.get(key) for key in (first, last))
        if isinstance(low, str) and isinstance(high, str):
            is_empty = low[: len(high)] > high
        else:
            is_empty = isinstance(low, int | float) and isinstance(high, int | float) and low > high
        if is_empty:
            raise node[last].fault(f"No value would do for '{name}', since '{last}' is below '{first}'.")


def with_typed_defaults(domain: Domain, config: Config) -> Domain:
    """The time zone and the locale go into each slot, since every kind of model keeps its domain."""
    data, ambient = domain.as_dict(), _ambient(config)
    slots = {name: ambient | slot if "holds" in slot else slot for name, slot in data["slots"].items()}
    responses = dict(domain.responses)
    for name, texts in default_texts().items():
        # Only flows have a slot for the language, and so only they can use translations.
        variation = (
            {"text": texts["en"], "translation": {code: it for code, it in texts.items() if code != "en"}}
            if domain.has_flows
            else {"text": texts.get(config.language, texts["en"])}
        )
        responses.setdefault(name, [variation])
    return Domain(data | {"slots": slots, "responses": responses}, domain.sources, has_flows=domain.has_flows)


def _ambient(config: Config) -> Json:
    generators = [it for it in config.pipeline if it.name.endswith("CommandGenerator")]
    ducklings = [it for it in config.pipeline if "Duckling" in it.name]
    zones = (
        read_timezone(Node(it.settings["timezone"], it.source.file, it.source.line))
        for it in (*generators, *ducklings)
        if it.settings.get("timezone")
    )
    locales = (str(it.settings["locale"]) for it in ducklings if it.settings.get("locale"))
    return {"timezone": next(zones, "UTC"), "locale": next(locales, config.language_tag)}


@cache
def default_texts() -> Mapping[str, Mapping[str, str]]:
    """By response and then by language."""
    return dict(read_yaml(Path(__file__).with_name("typed_responses.yml")))
