"""Tells the files of a folder apart by what they hold, as Rasa does: their names do not matter."""

import json
import logging
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from rejoinder.errors import ProjectError, Source
from rejoinder.project.files import YAML_SUFFIXES, find_files, read_text
from rejoinder.project.nodes import Node, expand_known_variables
from rejoinder.project.strays import (
    DATA_KEYS,
    SECTIONS,
    check_endings,
    check_sections,
    may_be_mistyped,
    text_unless_foreign,
)
from rejoinder.project.yaml_io import parse_document

logger = logging.getLogger(__name__)

FORMAT_VERSION = "3.1"

_JSON_DATA = re.compile('"rasa_nlu_data"')
_MARKDOWN_NLU = re.compile(r"^ *## *(intent|synonym|regex|lookup) *:", re.MULTILINE)
# What the user says, then what the assistant does.
_MARKDOWN_STORY = re.compile(
    r"^ *\* */?[\w/+.-]+(\{.*| OR .*|: .*| *<!--.*|[ \r]*)\n\s*- *(\w+_\w+|slot\{|form\{)", re.MULTILINE
)
_MARKDOWN_ANSWER = re.compile(r"^ *\* *\w+/[\w.-]+[ \r]*\n\s*- ", re.MULTILINE)
_MARKDOWN_DATA = re.compile(
    "|".join(kind.pattern for kind in (_MARKDOWN_NLU, _MARKDOWN_STORY, _MARKDOWN_ANSWER)), re.MULTILINE
)


def data_documents(paths: Sequence[Path]) -> list[Node]:
    """The YAML and JSON files that hold NLU data, responses, stories or rules."""
    files = find_files(paths, (*YAML_SUFFIXES, ".json"))
    found = documents_with(DATA_KEYS, (file for file in files if file.suffix.lower() != ".json"))
    found += [
        document for file in files if file.suffix.lower() == ".json" and (document := json_document(file))
    ]
    check_endings(paths)
    _point_to_migration(paths, found)
    return found


def documents_with(keys: Collection[str], files: Iterable[Path]) -> list[Node]:
    """The files that have any of these sections, parsed.

    A file that shows no sign of being a project's is someone else's, and may be anything.
    """
    mention = re.compile(rf"^[^\S\n]*[{{\"']*({'|'.join(keys)})[\"']?\s*:", re.MULTILINE | re.IGNORECASE)
    found = []
    for file in files:
        text = read_text(file)
        lines = text.replace("\r", "\n")
        if mention.search(lines) or may_be_mistyped(lines):
            document = parse_document(text, str(file))
            is_wanted = any(key in document for key in keys)
            # Other sections and end-to-end tests are checked when they are read. Test results never are.
            if is_wanted or not any(key in document for key in (*SECTIONS, "test_cases", "test_results")):
                check_sections(document)
            if is_wanted:
                found.append(expand_known_variables(document) if "${" in text else document)
    return found


def format_version(document: Node) -> tuple[int, ...]:
    """Empty if the file does not say."""
    return tuple(int(part) for part in re.findall(r"\d{1,9}", document["version"].text("'version'"))[:2])


def json_document(file: Path) -> Node | None:
    text = text_unless_foreign(file, _JSON_DATA)
    if not _JSON_DATA.search(text):
        return None
    try:
        return Node.of(json.loads(text), str(file))
    except json.JSONDecodeError as error:
        raise ProjectError(
            f"This is not valid JSON: {error.msg}.", Source(str(file), error.lineno)
        ) from error
    except (RecursionError, ValueError) as error:
        raise ProjectError("This JSON is nested too deeply to be NLU data.", Source(str(file))) from error


def markdown_data_files(paths: Sequence[Path]) -> list[Path]:
    files = find_files(paths, (".md",))
    return [file for file in files if _MARKDOWN_DATA.search(text_unless_foreign(file, _MARKDOWN_DATA))]


def _point_to_migration(paths: Sequence[Path], found: Sequence[Node]) -> None:
    """Converting a project leaves its Markdown behind. That is harmless once its kind exists as YAML."""
    for file in markdown_data_files(paths):
        text = read_text(file)
        if _MARKDOWN_NLU.search(text):
            successors = {"nlu", "rasa_nlu_data"}
        else:
            successors = {*DATA_KEYS} if _MARKDOWN_ANSWER.search(text) else {"stories"}
        fault = ProjectError(
            "This is the Markdown format of Rasa 1.x, which is not read. "
            "Run 'rejoinder data migrate' in the project's folder to write a copy in today's format.",
            Source(str(file)),
        )
        if not any(document[key].value for document in found for key in successors):
            raise fault
        logger.warning(fault)
