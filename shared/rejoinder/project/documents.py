"""Tells the files of a folder apart by what they hold, as Rasa does: their names do not matter."""

import json
import logging
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from rejoinder.errors import ProjectError, Source
from rejoinder.project.files import YAML_SUFFIXES, find_files, read_text
from rejoinder.project.nodes import Node, suggestion
from rejoinder.project.variables import expand_known_variables
from rejoinder.project.yaml_io import parse_document

logger = logging.getLogger(__name__)

FORMAT_VERSION = "3.1"
DATA_KEYS = ("nlu", "responses", "stories", "rules")
DOMAIN_KEYS = (
    "intents",
    "entities",
    "slots",
    "responses",
    "actions",
    "forms",
    "e2e_actions",
    "session_config",
)

_MARKDOWN_DATA = re.compile(
    r"^ *## *(intent|synonym|regex|lookup) *:"
    # A story: what the user says, then what the assistant does.
    r"|^ *\* */?[\w/+.-]+(\{.*| OR .*|: .*| *<!--.*|[ \r]*)\n\s*- *(\w+_\w+|slot\{|form\{)"
    # An FAQ's answer.
    r"|^ *\* *\w+/[\w.-]+[ \r]*\n\s*- ",
    re.MULTILINE,
)


def data_documents(paths: Sequence[Path]) -> list[Node]:
    """The YAML and JSON files that hold NLU data, responses, stories or rules."""
    files = find_files(paths, (*YAML_SUFFIXES, ".json"))
    found = documents_with(DATA_KEYS, (file for file in files if file.suffix.lower() != ".json"))
    found += [
        document for file in files if file.suffix.lower() == ".json" and (document := json_document(file))
    ]
    _point_to_migration(paths, is_all=not found)
    return found


def documents_with(keys: Collection[str], files: Iterable[Path]) -> list[Node]:
    """A file that does not even mention one of the keys is someone else's, and may be anything."""
    mention = re.compile(rf"^[^\S\n]*[{{\"']*({'|'.join(keys)})[\"']?\s*:", re.MULTILINE | re.IGNORECASE)
    found = []
    for file in files:
        text = read_text(file)
        if mention.search(text.replace("\r", "\n")):
            document = parse_document(text, str(file))
            if is_readable_version(document):
                _warn_about_near_misses(document, keys)
                if any(key in document for key in keys):
                    found.append(expand_known_variables(document) if "${" in text else document)
    return found


def is_readable_version(document: Node) -> bool:
    if format_version(document) <= (3, 1):
        return True
    message = f"This file is skipped. Write 'version: \"{FORMAT_VERSION}\"', the last format of Rasa 3."
    document["version"].warn(message)
    return False


def format_version(document: Node) -> tuple[int, ...]:
    """Empty if the file does not say."""
    return tuple(int(part) for part in re.findall(r"\d{1,9}", document["version"].text("'version'"))[:2])


def json_document(file: Path) -> Node | None:
    text = _text_if_readable(file)
    if '"rasa_nlu_data"' not in text:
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
    return [file for file in find_files(paths, (".md",)) if _MARKDOWN_DATA.search(_text_if_readable(file))]


def _text_if_readable(file: Path) -> str:
    """Notes and the actions' own JSON often lie among the data, and must not stop a project from loading."""
    try:
        return read_text(file)
    except ProjectError as error:
        logger.warning("%s It is skipped.", error)
        return ""


def _point_to_migration(paths: Sequence[Path], *, is_all: bool) -> None:
    for file in markdown_data_files(paths):
        fault = ProjectError(
            "This is the Markdown format of Rasa 1.x, which is not read. "
            "Run 'rejoinder data migrate' in the project's folder to write a copy in today's format.",
            Source(str(file)),
        )
        if is_all:
            raise fault
        logger.warning(fault)


def _warn_about_near_misses(document: Node, keys: Collection[str]) -> None:
    for key, node in document.value.items() if document.is_mapping else ():
        if key not in (*DATA_KEYS, *DOMAIN_KEYS) and (advice := suggestion(key.lower(), keys)):
            node.warn(f"'{key}' is not read.{advice}")
