"""Reads stories and rules."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from rejoinder import jsontext
from rejoinder.errors import InputError
from rejoinder.jsontext import Json
from rejoinder.project.documents import data_documents, documents_with
from rejoinder.project.entity_marks import as_entity, parse_annotated
from rejoinder.project.files import find_files
from rejoinder.project.nodes import Node, suggestion
from rejoinder.project.stories import (
    ActionStep,
    CheckpointStep,
    LoopStep,
    OrStep,
    Rule,
    SlotStep,
    Step,
    Story,
    StoryData,
    UserStep,
)
from rejoinder.project.strays import check_endings
from rejoinder.project.yaml_io import parse_document

# A step with several of these keys is of the first kind.
_STEP_KINDS = (
    "intent",
    "user",
    "or",
    "action",
    "bot",
    "checkpoint",
    "slot_was_set",
    "active_loop",
    "entities",
    "metadata",
)
_COMPANIONS = {"intent": ("user", "entities"), "user": ("entities",), "checkpoint": ("slot_was_set",)}
_RULE_KEYS = ("rule", "steps", "metadata", "condition", "conversation_start", "wait_for_user_input")


def read_stories(paths: Sequence[Path], *, tests: bool = False) -> StoryData:
    """With `tests`, a folder gives only its files named `test_*`. Intents stay as written: `faq/hours`."""
    if not tests:
        return stories_from_documents(data_documents(paths))
    named = set(map(Path, paths))
    files = [file for file in find_files(paths) if file in named or file.name.startswith("test_")]
    if not files:
        folders = [
            it for path in named for it in (path, path / "tests") if it.name == "tests" and it.is_dir()
        ]
        check_endings(folders)
        if others := documents_with(("stories",), find_files(folders)):
            raise others[0].fault("These stories are not tested. Begin the file's name with 'test_'.")
    return stories_from_documents(documents_with(("stories", "rules"), files))


def stories_from_yaml(text: str) -> StoryData:
    document = parse_document(text)
    document.mapping("a file of stories")
    return stories_from_documents([document])


def stories_from_documents(documents: Iterable[Node]) -> StoryData:
    stories, rules = [], []
    for document in documents:
        for node in _blocks(document["stories"], "story", ("story", "steps", "metadata")):
            stories.append(Story(node["story"].text("a story's name"), _steps(node["steps"]), node.source))
        rules += [_rule(node) for node in _blocks(document["rules"], "rule", _RULE_KEYS)]
    return StoryData(stories, rules)


def _blocks(section: Node, kind: str, keys: Sequence[str]) -> list[Node]:
    blocks = []
    for node in section.items(f"the {kind} section"):
        if kind not in node:
            other = {"story": "rule", "rule": "story"}[kind]
            if other in node:
                raise node.fault(
                    f"A {other} cannot stand in the {kind} section. Move it, or call it a {kind}."
                )
            raise node.fault(
                f"This is not a {kind}. Start it with '- {kind}: a name', and indent 'steps' under that."
            )
        node.allow_only(keys, f"a {kind}")
        if node["steps"].items("'steps'"):
            blocks.append(node)
        else:
            node.warn(f"This {kind} has no steps, so it is skipped.")
    return blocks


def _rule(node: Node) -> Rule:
    written = _steps(node["condition"])
    conditions = [step for step in written if isinstance(step, SlotStep | LoopStep)]
    if len(conditions) < len(written):
        raise node["condition"].fault(
            "A condition takes 'slot_was_set' and 'active_loop'. Move the rest to 'steps'."
        )
    start, wait = (node[key] for key in ("conversation_start", "wait_for_user_input"))
    return Rule(
        node["rule"].text("a rule's name"),
        _steps(node["steps"]),
        conditions,
        conversation_start=start.value is not None and start.flag("'conversation_start'"),
        wait_for_user_input=wait.value is None or wait.flag("'wait_for_user_input'"),
        source=node.source,
    )


def _steps(section: Node) -> list[Step]:
    return [step for node in section.items("the steps") for step in _step(node)]


def _step(node: Node) -> Sequence[Step]:
    match _kind(node):
        case "intent" | "user":
            return _user(node)
        case "or":
            return _alternatives(node["or"])
        case "action" if name := node["action"].text("'action'").strip():
            return [ActionStep(name, source=node.source)]
        case "bot" if text := node["bot"].text("'bot'"):
            return [ActionStep(text=text, source=node.source)]
        case "checkpoint" if name := node["checkpoint"].text("'checkpoint'").strip():
            conditions = {slot.name: slot.value for slot in _slots(node)}
            return [CheckpointStep(name, conditions, node.source)]
        case "slot_was_set":
            return _slots(node)
        case "active_loop":
            return [LoopStep(node["active_loop"].text("'active_loop'").strip() or None, node.source)]
        case "entities" if node["entities"].value:
            raise node.fault("These entities belong to no message. Remove the dash before 'entities'.")
        case "action" | "bot" | "checkpoint":
            node.warn("This step has nothing after its colon, so it is skipped.")
    return []


def _kind(node: Node) -> str:
    kind = next((kind for kind in _STEP_KINDS if kind in node), None)
    if kind is None:
        advice = suggestion(next(iter(node.value), ""), _STEP_KINDS) if node.is_mapping else ""
        raise node.fault(
            f"This is not a step.{advice or ' Write one like `- intent: greet` or `- action: utter_hi`.'}"
        )
    own = (kind, "metadata", *_COMPANIONS.get(kind, ()))
    if lost := next((key for key in _STEP_KINDS if key not in own and node[key].value), None):
        raise node[lost].fault(
            f"'{lost}' cannot be part of an '{kind}' step. Put a dash before it, or remove it."
        )
    node.check_keys(_STEP_KINDS, "a step")
    return kind


def _user(node: Node) -> list[UserStep]:
    intent = node["intent"].text("'intent'").strip().removeprefix("/") or None
    if marked := node["user"].text("'user'").strip():
        if marked.startswith("/"):
            return [UserStep(intent, marked, _payload_entities(marked), node.source)]
        text, annotations = parse_annotated(marked, node["user"].source)
        return [UserStep(intent, text, [as_entity(found) for found in annotations], node.source)]
    if intent is None:
        node.warn("This step names no intent, so it is skipped.")
        return []
    return [UserStep(intent, None, [_entity(item) for item in node["entities"].one_or_more()], node.source)]


def _entity(node: Node) -> Json:
    if not node.is_mapping:
        return {"entity": node.name("an entity"), "value": ""}
    names = [key for key in node.value if key not in ("role", "group")]
    # An entity may itself be called `role` or `group`.
    name = names[-1] if names else next(iter(node.value), "")
    if names == ["entity", "value"]:
        entity = {"entity": node["entity"].name("an entity"), "value": node["value"].plain()}
    else:
        entity = {"entity": name, "value": node[name].plain()}
    entity |= {key: node[key].text(f"'{key}'") or None for key in ("role", "group") if key != name}
    return {key: value for key, value in entity.items() if value is not None}


def _payload_entities(payload: str) -> list[Json]:
    """The entities of `/inform{"city": "Oslo"}`."""
    if not (match := re.match(r"[^{]*(\{.+\})", payload)):
        return []
    try:
        given = jsontext.loads(match[1])
    except InputError:
        return []
    return [
        {"entity": name, "value": value, "start": match.start(1), "end": match.end(1)}
        for name, values in given.items()
        for value in (values if isinstance(values, list) else [values])
    ]


def _slots(node: Node) -> list[SlotStep]:
    steps = []
    for item in node["slot_was_set"].one_or_more():
        if item.is_mapping:
            steps += [
                SlotStep(name, value.plain(), source=value.source) for name, value in item.value.items()
            ]
        else:
            steps.append(SlotStep(item.name("a slot's name"), has_value=False, source=item.source))
    return steps


def _alternatives(node: Node) -> list[OrStep]:
    """As in Rasa, each slot under an `or` is an alternative of its own."""
    steps = [step for item in node.items("'or'") for step in _step(item)]
    alternatives = [[step] for step in steps if isinstance(step, UserStep | SlotStep)]
    if len(alternatives) < len(steps):
        raise node.fault(
            "'or' takes only 'intent' and 'slot_was_set' steps. Write a story for each other case."
        )
    return [OrStep(alternatives, node.source)] if alternatives else []
