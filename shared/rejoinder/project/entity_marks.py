"""Entities as they are marked in a text, such as `[Oslo](city)`: reading the marks, and writing them."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from rejoinder import jsontext
from rejoinder.errors import InputError, ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.nlu_data import Annotation

# No part may cross another opening bracket, which keeps the search linear in the text's length.
_MARK = re.compile(
    r"\[(?P<text>[^\[\]]+)\]"
    r"(?:\((?P<entity>[^:()\[]+)(?::(?P<value>[^)\[]+))?\)|(?P<one>\{[^{}]+\})|(?P<several>\[\s*\{[^\[\]]*\]))"
)
# In `[my bike]\(red)`, the backslash says that this is no mark. Rasa does not take it for one either.
_LOOKS_MARKED = re.compile(r"\](?=\\*[(\[{])")
_ESCAPED = re.compile(r"\]\\(?=\\*[(\[{])")
_STRAIGHT_QUOTES = str.maketrans("“”„", '"""')


def parse_annotated(marked: str, source: Source) -> tuple[str, list[Annotation]]:
    """The text without its marks, and the entities that they name."""
    if "]" not in marked:
        return marked, []
    pieces, annotations, position, length = [], [], 0, 0
    for match in _MARK.finditer(marked):
        before, covered = _ESCAPED.sub("]", marked[position : match.start()]), match["text"]
        # Spaces just inside the brackets are not part of the entity.
        start = length + len(before) + len(covered) - len(covered.lstrip())
        if word := covered.strip():
            annotations += [annotation(spec, start, word, source) for spec in _specs(match, source)]
        pieces += [before, covered]
        position, length = match.end(), length + len(before) + len(covered)
    return "".join([*pieces, _ESCAPED.sub("]", marked[position:])]), annotations


def _specs(match: re.Match[str], source: Source) -> list[Any]:
    if match["entity"]:
        return [{"entity": match["entity"], "value": match["value"] and match["value"].strip()}]
    written = match["several"] or f"[{match['one']}]"
    try:
        return list(jsontext.loads(written if '"' in written else written.translate(_STRAIGHT_QUOTES)))
    except InputError as error:
        example = f'[{match["text"]}]{{"entity": "name"}}'
        raise ProjectError(f"{match[0]} is not valid JSON. Write it like {example}.", source) from error


def annotation(spec: Any, start: int, covered: str, source: Source) -> Annotation:
    if not isinstance(spec, dict) or not isinstance(spec.get("entity"), str) or not spec["entity"].strip():
        raise ProjectError(f'The mark on \'{covered}\' needs a name, as in {{"entity": "city"}}.', source)
    role, group = (None if spec.get(key) is None else str(spec[key]) for key in ("role", "group"))
    value = covered if spec.get("value") is None else spec["value"]
    return Annotation(start, start + len(covered), spec["entity"].strip(), value, role, group)


def as_entity(found: Annotation) -> Json:
    """The shape that entities have in a parse result."""
    entity = {"start": found.start, "end": found.end, "value": found.value, "entity": found.entity}
    return entity | {key: value for key, value in (("role", found.role), ("group", found.group)) if value}


def annotate(text: str, entities: Sequence[Json]) -> str:
    """The reverse of `parse_annotated`. An entity that no mark could hold is left out."""
    if text.startswith("/"):
        return text
    placed = [
        entity for entity in entities if all(isinstance(entity.get(key), int) for key in ("start", "end"))
    ]
    pieces, position = [], 0
    for (start, end), together in groupby(sorted(placed, key=_span), _span):
        if position <= start < end <= len(text) and not {"[", "]"} & set(text[start:end]):
            pieces += [_as_text(text[position:start]), _mark(text[start:end], list(together))]
            position = end
    return "".join([*pieces, _as_text(text[position:])])


def _as_text(text: str) -> str:
    return _LOOKS_MARKED.sub(r"]\\", text)


def _fits(value: Any) -> bool:
    """A mark ends at its first closing bracket."""
    return not set("[]{}") & set(str(value))


def _span(entity: Json) -> tuple[int, int]:
    return entity["start"], entity["end"]


def _mark(covered: str, entities: Sequence[Json]) -> str:
    specs = [
        {
            key: entity[key]
            for key in ("entity", "role", "group", "value")
            if entity.get(key) is not None and (key, entity[key]) != ("value", covered) and _fits(entity[key])
        }
        for entity in entities
    ]
    if len(specs) == 1 and list(specs[0]) == ["entity"]:
        return f"[{covered}]({specs[0]['entity']})"
    return f"[{covered}]{json.dumps(specs if len(specs) > 1 else specs[0], ensure_ascii=False)}"
