"""Writes NLU data as YAML or as Rasa's JSON."""

import json
from collections.abc import Iterable, Sequence

from rejoinder.jsontext import Json
from rejoinder.project.documents import FORMAT_VERSION
from rejoinder.project.entity_marks import annotate, as_entity
from rejoinder.project.nlu_data import Example, NluData
from rejoinder.project.yaml_io import Block, Quoted, dump_yaml


def nlu_to_yaml(data: NluData) -> str:
    lists = {
        "synonym": _grouped((value, word) for word, value in data.synonyms.items()),
        "regex": _grouped((regex.name, regex.pattern) for regex in data.regexes),
        "lookup": data.lookups,
    }
    blocks = [_intent(label, examples) for label, examples in data.examples_by_label().items()]
    blocks += [
        {kind: name, "examples": _lines(items)}
        for kind, named in lists.items()
        for name, items in named.items()
    ]
    sections = {"version": Quoted(FORMAT_VERSION), "nlu": blocks, "responses": dict(data.responses)}
    return dump_yaml({key: value for key, value in sections.items() if value})


def nlu_to_json(data: NluData) -> str:
    synonyms = _grouped((value, word) for word, value in data.synonyms.items())
    content = {
        "common_examples": [
            {
                "text": example.text,
                "intent": example.label,
                "entities": [as_entity(it) for it in example.entities],
            }
            | ({"metadata": example.metadata} if example.metadata else {})
            for example in data.examples
        ],
        "regex_features": [{"name": regex.name, "pattern": regex.pattern} for regex in data.regexes],
        "lookup_tables": [{"name": name, "elements": list(words)} for name, words in data.lookups.items()],
        "entity_synonyms": [{"value": value, "synonyms": words} for value, words in synonyms.items()],
    }
    return json.dumps({"rasa_nlu_data": content}, ensure_ascii=False, indent=2) + "\n"


def _intent(label: str, examples: Sequence[Example]) -> Json:
    texts = [annotate(example.text, [as_entity(found) for found in example.entities]) for example in examples]
    metadata = [example.metadata or {} for example in examples]
    block: Json = {"intent": label} | ({"metadata": metadata[0]["intent"]} if "intent" in metadata[0] else {})
    if not any("example" in own for own in metadata) and not any("\n" in text for text in texts):
        return block | {"examples": _lines(texts)}
    items = [
        {"text": text} | ({"metadata": own["example"]} if "example" in own else {})
        for text, own in zip(texts, metadata, strict=True)
    ]
    return block | {"examples": items}


def _lines(items: Iterable[str]) -> Block:
    return Block("".join(f"- {item}\n" for item in items))


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, item in pairs:
        groups.setdefault(name, []).append(item)
    return groups
