"""Writes a copy of a Markdown project in today's format, with a list of what a person must finish."""

import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from rejoinder.conversation import names
from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.config import Config, config_from_document
from rejoinder.project.documents import FORMAT_VERSION, json_document, markdown_data_files
from rejoinder.project.domain import Domain
from rejoinder.project.domain_reader import DEFAULT_SESSION_CONFIG, as_served, by_name, read_domain_part
from rejoinder.project.domain_v2 import upgraded
from rejoinder.project.files import find_files, read_text, require_empty, write_text
from rejoinder.project.migration.markdown import read_markdown, renamed_action
from rejoinder.project.nlu_reader import nlu_from_documents
from rejoinder.project.nlu_writer import nlu_to_yaml
from rejoinder.project.nodes import Node, located
from rejoinder.project.stories import ActionStep, LoopStep, Rule, Step, UserStep
from rejoinder.project.story_writer import stories_to_yaml
from rejoinder.project.yaml_io import dump_yaml, read_document

_SUCCESSORS = {
    "EmbeddingIntentClassifier": "DIETClassifier",
    "EmbeddingPolicy": "TEDPolicy",
    "KerasPolicy": "TEDPolicy",
    "SklearnPolicy": "TEDPolicy",
    "DucklingHTTPExtractor": "DucklingEntityExtractor",
}
_FALLBACK_POLICIES = ("FallbackPolicy", "TwoStageFallbackPolicy")
_NOW_RULES = ("MappingPolicy", "FormPolicy", "RulePolicy", *_FALLBACK_POLICIES)

TODO_FILE = "MIGRATION.md"

_KEPT_AS_THEY_ARE = (
    "*.py",
    "requirements*.txt",
    "credentials.yml",
    "endpoints.yml",
    "actions/**/*",
    "data/**/*",
)
_CODE_TO_REWRITE = {
    r"class \w+\(.*\bFormAction\b": (
        "Rewrite this form: list its slots under 'forms' in domain.yml and give each its mappings there. "
        "Move the checks to a FormValidationAction, and `submit` to an action that a rule runs."
    ),
    r"\brasa_core_sdk\b": "Import from rasa_sdk instead of rasa_core_sdk.",
    r"\butter_template\(": "Call dispatcher.utter_message(response=...) instead of utter_template.",
    r"\bactive_form\b": "Read tracker.active_loop instead of active_form.",
    r"^\s*(from|import) rasa(_core|_nlu)?[. ]": "This imports Rasa itself. Actions can use only rasa_sdk.",
}


def migrated_config(config: Config) -> Json:
    pipeline = [{"name": _SUCCESSORS.get(part.name, part.name), **part.settings} for part in config.pipeline]
    policies, rule_policy = [], {"name": "RulePolicy"}
    for policy in config.policies:
        settings = policy.settings
        if policy.name in _FALLBACK_POLICIES:
            thresholds = {"threshold": settings.get("nlu_threshold", 0.3)}
            thresholds["ambiguity_threshold"] = settings.get("ambiguity_threshold", 0.1)
            pipeline = [part for part in pipeline if part["name"] != "FallbackClassifier"]
            pipeline.append({"name": "FallbackClassifier", **thresholds})
            rule_policy["core_fallback_threshold"] = settings.get("core_threshold", 0.3)
            rule_policy["core_fallback_action_name"] = _fallback_action(settings)
        elif policy.name in _NOW_RULES:
            rule_policy |= settings if policy.name == "RulePolicy" else {}
        elif policy.name in _SUCCESSORS:
            history = {"max_history": settings["max_history"]} if "max_history" in settings else {}
            policies.append({"name": _SUCCESSORS[policy.name], **history})
        else:
            policies.append({"name": policy.name, **settings})
    policies.append(rule_policy)
    return {"recipe": "default.v1", "language": config.language, "pipeline": pipeline, "policies": policies}


def implied_rules(config: Config, domain: Domain) -> list[Rule]:
    rules = [
        Rule(f"Answer {intent}", [UserStep(intent), ActionStep(renamed_action(settings["triggers"]))])
        for intent, settings in domain.intent_properties.items()
        if "triggers" in settings
    ]
    if policy := next((policy for policy in config.policies if policy.name in _FALLBACK_POLICIES), None):
        steps: list[Step] = [
            ActionStep(names.ACTION_TWO_STAGE_FALLBACK),
            LoopStep(names.ACTION_TWO_STAGE_FALLBACK),
        ]
        if policy.name == "FallbackPolicy":
            steps = [ActionStep(_fallback_action(policy.settings))]
        rules.append(Rule("Fall back when unsure of the intent", [UserStep(names.INTENT_FALLBACK), *steps]))
    return rules


def _fallback_action(settings: Json) -> str:
    given = settings.get("fallback_action_name") or settings.get("fallback_core_action_name")
    return str(given or names.ACTION_DEFAULT_FALLBACK)


def migrate_project(config: Path | None, domain: Path | None, data: Sequence[Path], out: Path) -> list[str]:
    """Nothing is written until every file has been read. Returns what needs a person."""
    require_empty(out)
    # Variables stay as they are written.
    settings = config_from_document(read_document(config) if config else Node(None))
    old = Domain(upgraded(read_domain_part(domain).data) if domain else {})
    todo = [f"The form '{name}' has no slots yet: Rasa 1 kept them in Python." for name in _python_forms(old)]
    converted, texts = _converted_data(data, todo)
    texts[Path("config.yml")] = dump_yaml(migrated_config(settings))
    if domain:
        texts[Path("domain.yml")] = dump_yaml(_migrated_domain(old))
    if rules := implied_rules(settings, old):
        texts[_free_name(Path("data/rules.yml"), texts)] = stories_to_yaml(rules, test=False)
    kept = {file for pattern in _KEPT_AS_THEY_ARE for file in Path().glob(pattern) if file.is_file()}
    kept = {file for file in kept if "__pycache__" not in file.parts and file.resolve() not in converted}
    todo += [note for file in sorted(kept) if file.suffix == ".py" for note in _code_to_rewrite(file)]
    if todo:
        texts[Path(TODO_FILE)] = "# What is left to do\n\n" + "".join(f"- [ ] {item}\n" for item in todo)
    for name, text in texts.items():
        write_text(out / name, text)
    for file in kept - texts.keys():
        (out / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, out / file)
    return todo


def _converted_data(data: Sequence[Path], todo: list[str]) -> tuple[set[Path], dict[Path, str]]:
    """The files that were read, and the text of each new one."""
    texts: dict[Path, str] = {}
    tests = markdown_data_files([Path("tests")]) if Path("tests").is_dir() else []
    read = [*markdown_data_files(data), *tests]
    for file in read:
        nlu, stories = read_markdown(file, todo)
        name = _new_name(file, is_test=file in tests)
        if not nlu.is_empty():
            texts[_free_name(name, texts)] = nlu_to_yaml(nlu)
        if stories:
            texts[_free_name(name, texts)] = stories_to_yaml(stories, test=file in tests)
    for file in find_files(data, (".json",)):
        if document := json_document(file):
            texts[_free_name(_new_name(file), texts)] = nlu_to_yaml(nlu_from_documents([document]))
            read.append(file)
    return {file.resolve() for file in read}, texts


def _new_name(file: Path, *, is_test: bool = False) -> Path:
    if is_test:
        return Path("tests", f"test_{file.stem.removeprefix('test_')}.yml")
    return (
        file if file.parts[0] == "data" and ".." not in file.parts else Path("data", file.name)
    ).with_suffix(".yml")


def _free_name(name: Path, taken: dict[Path, str]) -> Path:
    while name in taken or name.exists():
        name = name.with_stem(f"{name.stem}_migrated")
    return name


def _python_forms(domain: Domain) -> list[str]:
    return [name for name, form in domain.forms.items() if not form.required_slots]


def _migrated_domain(old: Domain) -> Json:
    data = old.as_dict()
    intents = []
    for name in by_name(data.get("intents")):
        settings = {key: value for key, value in old.intent_properties[name].items() if key != "triggers"}
        intents.append({name: settings} if settings else name)
    implied = {*old.responses, *_python_forms(old)}
    actions = [name for name in old.user_actions if name not in implied and renamed_action(name) == name]
    # Sessions did not expire in Rasa 1 unless the domain said so. Its domains have no version.
    session = DEFAULT_SESSION_CONFIG | ({} if "version" in data else {"session_expiration_time": 0})
    changes = {"version": FORMAT_VERSION, "intents": intents, "actions": actions}
    return as_served(data | changes | {"session_config": data.get("session_config") or session})


def _code_to_rewrite(file: Path) -> Iterator[str]:
    try:
        lines = read_text(file).splitlines()
    except ProjectError as error:
        yield str(error)
        return
    for pattern, advice in _CODE_TO_REWRITE.items():
        for number, line in enumerate(lines, 1):
            if re.search(pattern, line.partition("#")[0]):
                yield located(Source(str(file), number), advice)
