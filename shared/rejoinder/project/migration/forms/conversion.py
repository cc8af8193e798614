"""Writes a copy of a project in which flows have taken over from forms, with a list of what is left to do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rejoinder.conversation.names import ACTION_CORRECT_SLOT
from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.config import DEFAULT_PIPELINE, DEFAULT_POLICIES
from rejoinder.project.documents import FORMAT_VERSION
from rejoinder.project.domain_reader import domain_documents, name_of
from rejoinder.project.files import find_files, read_text
from rejoinder.project.loading import Project, load_project
from rejoinder.project.migration.forms.action_code import ActionCode
from rejoinder.project.migration.forms.adapter import Adapter, memory_slot
from rejoinder.project.migration.forms.detours import PATTERN, Detours
from rejoinder.project.migration.forms.flow_writer import written_flow
from rejoinder.project.migration.forms.follow_ups import (
    FORGETTING_ACTION,
    LAST_ACTION_SLOT,
    find_follow_ups,
    last_action_slot,
)
from rejoinder.project.migration.forms.leftovers import Leftovers
from rejoinder.project.migration.forms.project_copy import TODO_FILE, ProjectCopy
from rejoinder.project.migration.forms.questions import Questions
from rejoinder.project.migration.forms.slots import SlotUsers, mappings_for_flows, uncorrectable
from rejoinder.project.migration.forms.tasks import Fork, find_tasks, parts_of
from rejoinder.project.migration.forms.ways import RulesAndStories
from rejoinder.project.nodes import located, suggestion
from rejoinder.project.stories import Rule
from rejoinder.project.story_writer import block_as_json, stories_to_yaml
from rejoinder.project.yaml_io import Quoted, dump_yaml, parse_document, read_document

_TODO_HEADING = "# What is left to do\n\nLines are those of the original files, except in new files.\n\n"
_RULES_HEADING = "# Rules and stories do not see what a flow did, so it leaves its last action in a slot.\n"
_MEMORY = {"type": "any", "mappings": [{"type": "controlled"}]}
_CORRECTION = "pattern_correction"
_QUIET_CORRECTION = {
    "description": "Changes an earlier answer without announcing it, since a validator may yet refuse it.",
    "steps": [{"action": ACTION_CORRECT_SLOT}],
}


@dataclass
class Conversion:
    # By flow, the forms that it stands for. If there is none, nothing was written.
    flows: dict[str, list[str]] = field(default_factory=dict)
    todo: list[str] = field(default_factory=list)
    todo_file: Path | None = None


def convert_forms(
    config: Path | None, domain: Path, data: Sequence[Path], out: Path, named: Sequence[str]
) -> Conversion:
    """Nothing is written until every file has been read. With none `named`, every form is converted."""
    code = ActionCode()
    copy = ProjectCopy(out, [*filter(None, [config]), domain, *data, code.place])
    project = load_project(config, domain, data)
    if not (forms := project.domain.forms):
        raise ProjectError("The domain has no forms, so there is nothing to convert.", Source(str(domain)))
    for name in (name for name in named if name not in forms):
        advice = suggestion(name, forms) or f" It has: {', '.join(forms)}."
        raise ProjectError(f"The domain has no form '{name}'.{advice}")
    converter = _Converter(project, code, copy, named)
    if not converter.tasks:
        return Conversion(todo=converter.notes)
    converter.change_data(next((path for path in data if path.is_dir()), None))
    converter.change_domain(domain)
    converter.change_config(config or Path("config.yml"))
    copy.settle()
    todo = list(dict.fromkeys([*converter.notes, *copy.notes]))
    todo_file = copy.add(Path(TODO_FILE), _TODO_HEADING + "".join(f"- [ ] {item}\n" for item in todo))
    copy.write()
    return Conversion({task.id: task.forms for task in converter.tasks}, todo, out / todo_file)


class _Converter:
    def __init__(self, project: Project, code: ActionCode, copy: ProjectCopy, named: Sequence[str]) -> None:
        self._project, self._domain, self._code, self._copy = project, project.domain, code, copy
        self._adapter, self._dialogue = Adapter(code), RulesAndStories(project.stories, project.domain)
        self._forms = {name: Questions(name, project.domain, code) for name in project.domain.forms}
        self.notes: list[str] = []
        chosen = [name for name in named or self._forms if self._is_fit(name, is_named=bool(named))]
        taken = {intent: flow.id for flow in project.flows.values() for intent in flow.triggers}
        self.tasks, refused = find_tasks(self._dialogue, chosen, taken, project.flows)
        self._follow_ups = list(find_follow_ups(self._dialogue, self.tasks)) if code.place.exists() else []
        self._left = Leftovers(self._dialogue, self.tasks, self._follow_ups, self._forms, code)
        self._converted = list(dict.fromkeys(form for task in self.tasks for form in task.forms))
        for intent, error in refused.items():
            self._note(error.source, f"'{intent}' starts no flow. {error} Write that flow by hand.")
        self.notes += (note for form in chosen for note in self._on_staying(form))
        self._mappings = {
            slot.name: mappings_for_flows(slot.name, self._domain, self.tasks, self._left.gone)
            for slot in self._domain.slots
        }

    def _note(self, source: Source | None, message: str) -> None:
        self.notes.append(located(source, message))

    def _is_fit(self, form: str, *, is_named: bool) -> bool:
        obstacles = list(self._forms[form].obstacles(self._adapter, is_named=is_named))
        for source, cause in obstacles:
            self._note(source, f"{form} stays a form. {cause}")
        return not obstacles

    def _on_staying(self, form: str) -> Iterator[str]:
        place = self._left.staying.get(form)
        if place and form in self._converted:
            advice = "Give this way in an intent of its own, or write it as a flow. Then remove the form."
            yield located(place, f"{form} stays beside its flow, since this still starts it. {advice}")
        elif place:
            advice = "Start it with a rule from an intent of its own, or write its flow by hand."
            source = place if place.file else self._code.start_of(form) or self._forms[form].source
            yield located(source, f"{form} stays a form, since no intent alone starts it. {advice}")

    def change_data(self, folder: Path | None) -> None:
        if folder is None:
            raise ProjectError("The flows need a folder to go in. Name the data's folder with --data.")
        self._change_blocks()
        detours, own = Detours(self._dialogue, self.tasks), self._project.flows.get(PATTERN)
        self._write_flows(folder)
        patterns: Json = {}
        if own and not own.is_default:
            flows = self._copy.document(own.source.file)["flows"]
            flows[PATTERN] = detours.pattern(flows[PATTERN], self._forms) or flows[PATTERN]
        elif pattern := detours.pattern(None, self._forms):
            patterns[PATTERN] = pattern
        correction = self._project.flows.get(_CORRECTION)
        if any(self._forms[it].validator for it in self._converted) and (
            not correction or correction.is_default
        ):
            patterns[_CORRECTION] = _QUIET_CORRECTION
        if patterns:
            self._copy.add(folder / "patterns.yml", _flows_file(patterns))
        self.notes += [*detours.notes, *self._left.notes]
        if rules := [follow_up.as_rule() for follow_up in self._follow_ups]:
            self._copy.add(folder / "after_flows.yml", _RULES_HEADING + stories_to_yaml(rules, test=False))
        for file in find_files(Path().glob("tests")):
            self._note_tests(file)

    def _change_blocks(self) -> None:
        for file in dict.fromkeys(block.source.file for block, _ in self._left.changes):
            written, document = read_document(Path(file)), self._copy.document(file)
            changes = {
                ("rules" if isinstance(old, Rule) else "stories", old.source.line, old.name): new
                for old, new in self._left.changes
                if old.source.file == file
            }
            for section, kind in (("rules", "rule"), ("stories", "story")):
                blocks = []
                for node in written[section].items(section):
                    if (key := (section, node.line, node[kind].text(kind))) not in changes:
                        blocks.append(node.plain())
                    elif new := changes[key]:
                        blocks.append(node.only([kind, "metadata"]).plain() | block_as_json(new))
                if written[section].value:
                    document[section] = blocks

    def _write_flows(self, folder: Path) -> None:
        rules = [*self._left.remaining.rules, *(follow_up.as_rule() for follow_up in self._follow_ups)]
        remaining = replace(self._left.remaining, rules=rules)
        readers = SlotUsers(self._domain, remaining, self._forms, self._code, self._adapter)
        had = [flow.as_json() for flow in self._project.flows.values() if not flow.is_default]
        in_flows = set(re.findall(r"[\w-]+", repr(had)))
        persisted = {task.id: readers.persisted(task, self.tasks, in_flows) for task in self.tasks}
        followed_up = {follow_up.after for follow_up in self._follow_ups}
        flows = {
            task.id: written_flow(task, self._forms, list(persisted[task.id]), self._mappings, followed_up)
            for task in self.tasks
        }
        file = self._copy.add(folder / "flows.yml", text := _flows_file(flows))
        written = parse_document(text, str(file))["flows"]
        for task in self.tasks:
            source, slots = (
                written[task.id].source,
                [it for form in task.forms for it in self._forms[form].slots],
            )
            self._note(
                source, f"Improve the description of '{task.id}'. A language model would choose by it."
            )
            kept = ", ".join(f"{slot} (for {reader})" for slot, reader in persisted[task.id].items())
            emptied = ", ".join(dict.fromkeys(slot for slot in slots if slot not in persisted[task.id]))
            fates = [f"keeps {kept}"] * bool(kept) + [f"resets {emptied}"] * bool(emptied)
            self._note(source, f"Check 'persisted_slots'. At its end, '{task.id}' {', and '.join(fates)}.")
            if any(isinstance(it, Fork) and it.otherwise is None for it in parts_of(task.tree)):
                self._note(source, f"Check each 'else: END' in '{task.id}'. No rule said what happens there.")
            self.notes += (note for form in task.forms for note in self._forms[form].notes(task.actions))
            for slot in (slot for slot in slots[:-1] if uncorrectable(slot, self._mappings[slot])):
                self._note(
                    self._domain.sources.get(("slots", slot)),
                    f"'{slot}' takes its entity only at its own question, so it cannot be corrected later. "
                    "Add conditions for the questions at which that entity can only mean this slot.",
                )

    def _note_tests(self, file: Path) -> None:
        for number, line in enumerate(read_text(file).splitlines(), 1):
            if (found := re.search(r"action: *([\w-]+)", line)) and found[1] in self._left.gone:
                advice = "Write such stories as end-to-end tests."
                self._note(Source(str(file), number), f"This test runs {found[1]}, which is gone. {advice}")
                return

    def change_domain(self, path: Path) -> None:
        places = (
            it.file for key, it in self._domain.sources.items() if key[0] in ("slots", "forms", "actions")
        )
        files = [*(document.file for document in domain_documents(path)), *places]
        own = [file for file in dict.fromkeys(files) if Path(file).is_file()]
        documents = [self._copy.document(file) for file in own]
        home = self._copy.document(self._forms[self._converted[0]].source.file)
        declared = {name for document in documents for name in document.get("slots") or ()}
        # In Rasa 2 a form could declare a slot.
        slots: Json = {
            name: dict(self._domain.slot_settings(name))
            for form in self._forms.values()
            for name in form.slots
            if name not in declared and self._domain.slot_settings(name)
        }
        actions = self._adapt(slots)
        home["slots"] = (home.get("slots") or {}) | slots
        if actions:
            home["actions"] = [*(home.get("actions") or ()), *actions]
        for document in documents:
            self._change_domain_file(document)
        if self._follow_ups:
            holder = next((it for it in documents if LAST_ACTION_SLOT in (it.get("slots") or ())), home)
            earlier = self._domain.slot_settings(LAST_ACTION_SLOT)
            holder["slots"][LAST_ACTION_SLOT] = last_action_slot(self._follow_ups, earlier)

    def _adapt(self, slots: Json) -> list[str | Json]:
        """Adds the slots that the adapter needs, and returns its actions."""
        actions: dict[str, Json] = {}
        for form in (self._forms[name] for name in self._converted):
            if form.validator and (found := self._code.class_of(form.validator)):
                flows = [task.id for task in self.tasks if form.form in task.forms]
                self._adapter.add_form(form.form, found, flows, form.slots)
                slots[memory_slot(form.form)] = dict(_MEMORY)
                actions |= {f"validate_{it}": self._domain.user_actions[form.validator] for it in form.slots}
            for slot in form.asked_by_own_action:
                if found := self._code.class_of(asker := str(form.asker(slot))):
                    self._adapter.add_question(slot, found)
                    actions[f"action_ask_{slot}"] = self._domain.user_actions[asker]
        if self._follow_ups:
            self._adapter.add_forgetting(FORGETTING_ACTION, LAST_ACTION_SLOT)
            actions[FORGETTING_ACTION] = {}
        self._copy.texts |= self._adapter.texts()
        return [
            {name: it} if it else name
            for name, it in actions.items()
            if name not in self._domain.user_actions
        ]

    def _change_domain_file(self, document: Json) -> None:
        for name, slot in (document.get("slots") or {}).items():
            mappings, was = self._mappings.get(name), self._domain.slot_settings(name).get("mappings")
            # Beside flows, a slot of Rasa 2 that names no mapping would be left to a language model.
            if mappings is not None and (mappings != was or "mappings" not in slot or "auto_fill" in slot):
                rest = {key: value for key, value in slot.items() if key != "auto_fill"}
                document["slots"][name] = rest | {"mappings": mappings or [{"type": "controlled"}]}
        if isinstance(forms := document.get("forms"), dict):
            modern = self._domain.as_dict()["forms"]
            document["forms"] = {name: modern[name] for name in forms if name not in self._left.gone}
        unused = {f"validate_{form}" for form in self._left.gone}
        if document.get("actions"):
            document["actions"] = [it for it in document["actions"] if it and name_of(it) not in unused]
        for section in (it for it in ("slots", "forms", "actions") if document.get(it) in ({}, [])):
            del document[section]

    def change_config(self, path: Path) -> None:
        config = self._copy.document(path)
        parts = (
            ("pipeline", DEFAULT_PIPELINE, "NLUCommandAdapter"),
            ("policies", DEFAULT_POLICIES, "FlowPolicy"),
        )
        for section, default, name in parts:
            listed = config.get(section) if isinstance(config.get(section), list) else None
            components = [it for it in listed or default if it]
            if not any(str(component["name"]).endswith(name) for component in components):
                config[section] = [*components, {"name": name}]


def _flows_file(flows: Json) -> str:
    return dump_yaml({"version": Quoted(FORMAT_VERSION), "flows": flows})
