"""Reads the Markdown formats of Rasa 1.x: NLU data, stories, end-to-end tests and FAQ responses."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from rejoinder import jsontext
from rejoinder.errors import InputError, ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.entity_marks import as_entity, parse_annotated
from rejoinder.project.files import read_text
from rejoinder.project.nlu_data import NluData
from rejoinder.project.nlu_reader import NluCollector, read_word_list
from rejoinder.project.nodes import located
from rejoinder.project.stories import (
    ActionStep,
    CheckpointStep,
    LoopStep,
    OrStep,
    SlotStep,
    Step,
    Story,
    UserStep,
)

_NLU_HEADING = re.compile(r"(intent|synonym|regex|lookup) *: *(.+)")
_TEST_MESSAGE = re.compile(r"([^{:]+(?:\{.*?\})?) *: +(.+)")
_EVENTS_WITHOUT_A_STEP = (
    "restart",
    "rewind",
    "undo",
    "pause",
    "resume",
    "followup",
    "reminder",
    "cancel_reminder",
    "export",
)


@dataclass
class _Section:
    """A heading and the lines under it."""

    title: str
    source: Source
    lines: list[tuple[str, Source]] = field(default_factory=list)


def read_markdown(path: Path, todo: list[str]) -> tuple[NluData, list[Story]]:
    """What cannot be carried over is added to `todo`."""
    nlu, stories = NluCollector(), []
    for section in _sections(path):
        if heading := _NLU_HEADING.fullmatch(section.title):
            _read_nlu(heading[1], heading[2], section, nlu, todo)
        elif _is_responses(section):
            _read_responses(section, nlu)
        elif steps := _story_steps(section, todo):
            stories.append(Story(section.title, steps, section.source))
    return nlu.result(), stories


def _sections(path: Path) -> list[_Section]:
    text = re.sub(r"\r\n?", "\n", unicodedata.normalize("NFC", read_text(path)))
    text = re.sub(r"<!--.*?(-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), text, flags=re.DOTALL)
    sections = [_Section(path.stem, Source(str(path), 1))]
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("#"):
            sections.append(_Section(line.lstrip("# "), Source(str(path), number)))
        elif line:
            sections[-1].lines.append((line, Source(str(path), number)))
    return sections


def _read_nlu(kind: str, name: str, section: _Section, nlu: NluCollector, todo: list[str]) -> None:
    for line, source in section.lines:
        if line[0] in "-*+":
            texts = [line[1:].strip()]
        elif kind == "lookup":
            try:
                texts = read_word_list(line, Path(source.file))
            except ProjectError as error:
                todo.append(located(source, f"Add the words of the lookup table '{name}'. {error}"))
                continue
        else:
            todo.append(located(source, "This line is not a list item, so it was left out."))
            continue
        for text in filter(None, texts):
            nlu.add(kind, name, text, source)


def _is_responses(section: _Section) -> bool:
    """FAQ answers look like stories, but their intents have a `/` and their steps are prose."""
    intents = [line for line, _ in section.lines if line.startswith("*")]
    answers = [line for line, _ in section.lines if line.startswith("-")]
    return (
        bool(intents)
        and all(re.fullmatch(r"\* *[^\s:{/]+/[^\s:{/]+", line) for line in intents)
        and not any(re.fullmatch(r"- *(utter|respond|action)_\S+", line) for line in answers)
    )


def _read_responses(section: _Section, nlu: NluCollector) -> None:
    variations: list[Json] = []
    for line, _ in section.lines:
        if line.startswith("*"):
            variations = nlu.responses.setdefault(f"utter_{line[1:].strip()}", [])
        elif line.startswith("-"):
            variations.append({"text": line[1:].strip()})
        elif variations:
            variations[-1]["text"] += f"\n{line}"


def _story_steps(section: _Section, todo: list[str]) -> list[Step]:
    steps: list[Step] = []
    for line, source in section.lines:
        mark, content = line[0], line[1:].strip()
        # Turns inside a form are marked like this, and Rasa never trained on them.
        if content.startswith("form:"):
            continue
        if mark == "*":
            users = [_user(part, source) for part in _alternatives(content)]
            steps.append(users[0] if len(users) == 1 else OrStep([[user] for user in users], source))
        elif mark == ">":
            steps.append(CheckpointStep(*_name_and_arguments(content, source), source))
        elif mark == "-" and content:
            steps += _event(*_name_and_arguments(content, source), source, steps, todo)
        else:
            todo.append(located(source, "This line is not a step, so it was left out."))
    return steps


def _alternatives(content: str) -> list[str]:
    return [content] if _test_message(content) else content.split(" OR ")


def _test_message(content: str) -> re.Match[str] | None:
    match = _TEST_MESSAGE.fullmatch(content)
    return match if match and " OR " not in match[1] else None


def _user(content: str, source: Source) -> UserStep:
    test = _test_message(content)
    intent, given = _name_and_arguments(test[1] if test else content, source)
    if test:
        text, annotations = parse_annotated(test[2], source)
        return UserStep(intent.removeprefix("/"), text, [as_entity(found) for found in annotations], source)
    entities = [{"entity": name, "value": value} for name, value in given.items()]
    return UserStep(intent.removeprefix("/"), None, entities, source)


def _event(
    name: str, arguments: Json, source: Source, earlier: list[Step], todo: list[str]
) -> Iterator[Step]:
    if name == "slot":
        yield from (SlotStep(slot, value, source=source) for slot, value in arguments.items())
    elif name in ("form", "active_loop"):
        yield LoopStep(arguments.get("name"), source)
    elif name == "reset_slots":
        filled = dict.fromkeys(step.name for step in earlier if isinstance(step, SlotStep))
        yield from (SlotStep(slot, None, source=source) for slot in filled)
    elif name in _EVENTS_WITHOUT_A_STEP:
        todo.append(
            located(source, f"Stories have no step for the event '{name}'. Check this story without it.")
        )
    elif name != "action_listen":
        yield ActionStep(renamed_action(name), source=source)


def renamed_action(name: str) -> str:
    return (
        "action_deactivate_loop" if name == "action_deactivate_form" else re.sub("^respond_", "utter_", name)
    )


def _name_and_arguments(content: str, source: Source) -> tuple[str, Json]:
    name, brace, rest = content.partition("{")
    try:
        return name.strip(), jsontext.loads(brace + rest) if brace else {}
    except InputError as error:
        example = f'{name.strip()}{{"name": "value"}}'
        raise ProjectError(
            f"What follows the name is not valid JSON. Write it like {example}.", source
        ) from error
