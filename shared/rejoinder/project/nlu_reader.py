"""Reads NLU data from YAML and from Rasa's JSON."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.documents import data_documents
from rejoinder.project.domain_reader import defined_twice
from rejoinder.project.entity_marks import annotation, parse_annotated
from rejoinder.project.files import read_text
from rejoinder.project.nlu_data import Annotation, Example, NluData, Pattern
from rejoinder.project.nodes import Node, located, suggestion
from rejoinder.project.response_reader import read_responses
from rejoinder.project.yaml_io import parse_document

logger = logging.getLogger(__name__)


_KINDS = ("intent", "synonym", "regex", "lookup")
# A word processor turns a typed dash into one of the others.
_BULLETS = ("-", "\u2013", "\u2014", "\u2022", "* ")
_COMMENTS = ("#", "//", "<!--")


def read_nlu(paths: Sequence[Path]) -> NluData:
    return nlu_from_documents(data_documents(paths))


def nlu_from_yaml(text: str) -> NluData:
    document = parse_document(text)
    document.mapping("NLU data")
    return nlu_from_documents([document])


def nlu_from_json(document: Any) -> NluData:
    if not isinstance(document, dict) or "rasa_nlu_data" not in document:
        raise ProjectError("NLU data in JSON is an object with the key 'rasa_nlu_data'.")
    return nlu_from_documents([Node.of(document)])


def nlu_from_documents(documents: Iterable[Node]) -> NluData:
    collected = NluCollector()
    places: dict[str, Source] = {}
    for document in documents:
        for block in document["nlu"].items("'nlu'"):
            _read_block(block, collected)
        _read_json(document["rasa_nlu_data"], collected)
        for name, variations in read_responses(document["responses"]).items():
            here = document["responses"][name].source
            if collected.responses.setdefault(name, variations) != variations:
                raise defined_twice(name, here, places[name])
            places[name] = here
    return collected.result()


@dataclass
class NluCollector:
    """Gathers the data of many files, keeping one of each repeated example."""

    examples: dict[object, Example] = field(default_factory=dict)
    synonyms: dict[str, str] = field(default_factory=dict)
    regexes: list[Pattern] = field(default_factory=list)
    lookups: dict[str, list[str]] = field(default_factory=dict)
    responses: dict[str, list[Json]] = field(default_factory=dict)

    def add_example(self, example: Example) -> None:
        if example.label.count("/") > 1:
            message = f"The intent '{example.label}' may hold only one '/', as in 'faq/opening_hours'."
            raise ProjectError(message, example.source)
        self.examples.setdefault((example.text, example.label, repr(example.entities)), example)

    def add(self, kind: str, name: str, text: str, source: Source, metadata: Json | None = None) -> None:
        if kind == "intent":
            plain, entities = parse_annotated(text, source)
            self.add_example(Example(plain, name, entities, metadata, source))
        elif kind == "regex":
            self.regexes.append(Pattern(name, text, source))
        elif kind == "lookup":
            self.lookups.setdefault(name, []).append(text)
        else:
            if (earlier := self.synonyms.get(text, name)) != name:
                message = f"'{text}' is a synonym of both '{earlier}' and '{name}'. The latter is used."
                logger.warning(located(source, message))
            self.synonyms[text] = name

    def result(self) -> NluData:
        return NluData(
            list(self.examples.values()), self.synonyms, self.regexes, self.lookups, self.responses
        )


def _read_block(block: Node, collected: NluCollector) -> None:
    kind = next((kind for kind in _KINDS if kind in block), None)
    if kind is None:
        advice = "Each item of 'nlu' starts with 'intent:', 'synonym:', 'regex:' or 'lookup:'."
        first = next(iter(block.value), "") if block.is_mapping else ""
        hint = (
            " Remove the dash before 'examples'."
            if first == "examples"
            else suggestion(first.lower(), _KINDS)
        )
        raise block.fault(advice + hint)
    block.allow_only((kind, "examples", "metadata"), f"this {kind}")
    name, entries = block[kind].text(f"the {kind}'s name").strip(), list(_entries(block["examples"]))
    if not entries:
        block.warn(f"The {kind} '{name}' has no examples, so it is skipped.")
        return
    block[kind].name(f"the {kind}'s name")
    shared = {} if block["metadata"].value is None else {"intent": block["metadata"].plain()}
    for text, source, own in entries:
        collected.add(kind, name, text, source, shared | own or None)


def _entries(examples: Node) -> Iterator[tuple[str, Source, Json]]:
    if examples.is_list:
        for item in examples.items("'examples'"):
            is_long_form = "text" in item or "metadata" in item
            if text := (item["text"] if is_long_form else item).text("an example").strip():
                metadata = item["metadata"].plain()
                yield text, item.source, {} if metadata is None else {"example": metadata}
        return
    block, first_line = examples.text("'examples'"), examples.line + (examples.style in ("|", ">"))
    if examples.style == ">" and " - " in block:
        message = "'>' joins the lines, so they are split again at each ' - '. Write 'examples: |' instead."
        examples.warn(message)
        block = block.replace(" - ", "\n- ")
    for number, line in enumerate(block.split("\n"), first_line):
        line, source = line.strip(), Source(examples.file, number)
        if re.fullmatch(r"examples: *[|>]-?", line):
            raise ProjectError(
                "This is indented as one of the examples above. Move it and its name to the left.", source
            )
        if line.startswith(_BULLETS):
            if text := line[1:].strip():
                yield text, source, {}
        elif any(map(str.isalnum, line)) and not line.startswith(_COMMENTS):
            logger.warning(
                located(
                    source,
                    "This line is read as an example. Start it with '- ', or with '#' if it is a comment.",
                )
            )
            yield line, source, {}


def _read_json(data: Node, collected: NluCollector) -> None:
    data.check_keys(
        ("common_examples", "entity_synonyms", "regex_features", "lookup_tables"), "'rasa_nlu_data'"
    )
    for item in data["common_examples"].items("'common_examples'"):
        text, label = item["text"].text("an example's 'text'"), item["intent"].text("'intent'").strip()
        if not text.strip():
            raise item.fault("Each of 'common_examples' needs a 'text'.")
        entities = [_json_entity(entity, text) for entity in item["entities"].items("'entities'")]
        collected.add_example(
            Example(_composed(text), label, entities, item["metadata"].plain(), item.source)
        )
    for item in data["entity_synonyms"].items("'entity_synonyms'"):
        for word in item["synonyms"].items("'synonyms'"):
            collected.add(
                "synonym", item["value"].name("a synonym's 'value'"), word.text("a synonym"), item.source
            )
    for item in data["regex_features"].items("'regex_features'"):
        collected.add("regex", item["name"].text("'name'"), item["pattern"].name("'pattern'"), item.source)
    for item in data["lookup_tables"].items("'lookup_tables'"):
        for element in _json_lookup(item["elements"]):
            collected.add("lookup", item["name"].name("a lookup table's 'name'"), element, item.source)


def _json_entity(node: Node, text: str) -> Annotation:
    start, end = node["start"].value, node["end"].value
    if not (isinstance(start, int) and isinstance(end, int) and 0 <= start < min(end, len(text))):
        raise node.fault(f"An entity of '{text[:80]}' needs a 'start' and an 'end' inside that text.")
    return annotation(node.plain(), len(_composed(text[:start])), _composed(text[start:end]), node.source)


def _json_lookup(elements: Node) -> list[str]:
    # Only a document that came from a file may name another one.
    if isinstance(elements.value, str) and elements.file:
        return read_word_list(elements.value, Path(elements.file))
    return [word.text("an element") for word in elements.items("'elements'")]


def read_word_list(name: str, named_in: Path) -> list[str]:
    """The name counts from the project's top, which is some folder above the file that holds it."""
    candidates = (folder / name for folder in named_in.absolute().parents)
    path = next((path for path in candidates if path.is_file()), Path(name))
    return [word for line in _composed(read_text(path)).splitlines() if (word := line.strip())]


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
