"""Names that a project uses and never declares, or declares and never uses."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from rejoinder.conversation import names
from rejoinder.conversation.names import ACTION_TRIGGER_SEARCH, SEARCH_POLICY
from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json, as_list
from rejoinder.project.config import Component
from rejoinder.project.domain import Domain
from rejoinder.project.files import find_files
from rejoinder.project.flow_defaults import default_responses
from rejoinder.project.loading import Project
from rejoinder.project.nlu_data import Example
from rejoinder.project.nodes import located, suggestion
from rejoinder.project.stories import ActionStep, LoopStep, SlotStep, Step, UserStep, all_steps

logger = logging.getLogger(__name__)

_MAX_SHOWN_WHILE_TRAINING = 20
_FALLBACK_RESPONSES = {
    names.ACTION_DEFAULT_FALLBACK: names.UTTER_DEFAULT,
    names.ACTION_ASK_REPHRASE: names.UTTER_ASK_REPHRASE,
}
# Default actions send these, so no story has to.
_DEFAULT_RESPONSES = (*_FALLBACK_RESPONSES.values(), "utter_restart", "utter_back")


class Severity(IntEnum):
    """How grave a finding is.

    Errors stop training or fail Rasa's validation. What Rasa does not look for is advice.
    """

    ADVICE = 0
    WARNING = 1
    ERROR = 2


@dataclass(frozen=True)
class Finding:
    """One mistake in a project, and where it is."""

    severity: Severity
    message: str
    source: Source | None = None

    def __str__(self) -> str:
        return located(self.source, self.message)


def warn_about_project(project: Project) -> None:
    """Log what is likely to make the assistant misbehave, gravest first."""
    findings = sorted(_likely_mistakes(project), key=lambda finding: -finding.severity)
    for finding in (*_baffling_mistakes(project), *findings[:_MAX_SHOWN_WHILE_TRAINING]):
        logger.warning("%s", finding)
    if (more := len(findings) - _MAX_SHOWN_WHILE_TRAINING) > 0:
        logger.warning("There are %d more warnings. 'rejoinder data validate' lists them all.", more)


def check_project(project: Project, named_in_code: Collection[str] = ()) -> list[Finding]:
    """`named_in_code` holds the names that custom actions mention, which therefore count as used."""
    return [
        *_likely_mistakes(project),
        *unlisted_validators(project.domain, named_in_code),
        *_baffling_mistakes(project),
        *_unused(project, named_in_code),
    ]


def names_in_actions() -> set[str]:
    """Whatever the code of the custom actions has in quotes, outside its comments."""
    places = [path for path in (Path("actions"), Path("actions.py")) if path.exists()]
    code = "\n".join(file.read_text("utf-8", "replace") for file in find_files(places, (".py",)))
    return set(re.findall(r"""["']/?([\w/.-]+)(?=["'{])""", re.sub(r"(?m)^[ \t]*#.*", "", code)))


def unlisted_validators(domain: Domain, named_in_code: Collection[str]) -> Iterator[Finding]:
    for form in domain.forms:
        if (name := f"validate_{form}") in named_in_code and name not in domain.user_actions:
            message = f"The actions define '{name}', which never runs. List it under 'actions', or remove it."
            yield Finding(Severity.ERROR, message, domain.sources.get(("forms", form)))


def _likely_mistakes(project: Project) -> list[Finding]:
    domain, findings = project.domain, [*_in_examples(project), *_mappings_without_flows(project)]
    if not domain.is_empty():
        findings += [*_in_domain(domain), *_undeclared_in_examples(project), *_undeclared_in_stories(project)]
    return distinct(findings)


def _baffling_mistakes(project: Project) -> list[Finding]:
    """A form that ends at once, or a message with no reply. Training always shows these."""
    return [*_greedy_text_slots(project.domain), *_silent_fallbacks(project)]


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """Each finding once. A name that is missing in ten places is one mistake, shown where it is gravest."""
    kept: dict[str, Finding] = {}
    for finding in findings:
        if finding.severity > kept.setdefault(finding.message, finding).severity:
            kept[finding.message] = finding
    return list(kept.values())


def refuse(faults: Sequence[tuple[Source | None, str]]) -> None:
    """Stops training with one error that lists these places and messages, if there are any."""
    if faults:
        (source, first), *others = faults[:_MAX_SHOWN_WHILE_TRAINING]
        lines = [first, *(located(*fault) for fault in others)]
        if (more := len(faults) - _MAX_SHOWN_WHILE_TRAINING) > 0:
            lines.append(f"There are {more} more; 'data validate' lists them all.")
        raise ProjectError("\n".join(lines), source)


def undeclared_action(name: str, domain: Domain) -> str:
    return _not_declared(name, _section_of_action(name), domain.action_names_or_texts)


def unknown(name: str, kind: str, known: Collection[str], source: Source | None) -> Iterator[Finding]:
    if name not in known:
        advice = suggestion(name, known) or f" Add it under '{kind}s'."
        yield Finding(Severity.ERROR, f"There is no {kind} '{name}'.{advice}", source)


def _undeclared_in_stories(project: Project) -> Iterator[Finding]:
    domain = project.domain
    actions = set(domain.action_names_or_texts)
    declared: dict[str, Collection[str]] = {
        "intents": domain.intent_properties,
        "entities": domain.entity_properties,
        "slots": domain.slots_by_name,
    } | dict.fromkeys(("actions", "responses", "forms"), actions)
    first_uses: dict[tuple[str, str], Source] = {}
    for step in all_steps(project.stories):
        for use in _names_in(step):
            first_uses.setdefault(use, step.source)
    grades = {"actions": Severity.ERROR, "forms": Severity.ERROR}
    grades |= {"intents": Severity.WARNING, "responses": Severity.WARNING}
    for (section, name), source in first_uses.items():
        if name not in declared[section]:
            # Rasa looks only at actions that are named like one.
            is_lenient = section == "actions" and not name.startswith("action_")
            grade = Severity.WARNING if is_lenient else grades.get(section, Severity.ADVICE)
            yield _undeclared(grade, name, section, declared[section], source)


def _names_in(step: Step) -> list[tuple[str, str]]:
    match step:
        case UserStep():
            entities = [("entities", entity["entity"]) for entity in step.entities]
            return [("intents", step.intent), *entities] if step.intent else entities
        case ActionStep(name=str(name)):
            return [(_section_of_action(name), name)]
        case LoopStep(name=str(name)):
            return [("forms", name)]
        case SlotStep():
            return [("slots", step.name)]
    return []


def _section_of_action(name: str) -> str:
    return "responses" if name.startswith("utter_") else "actions"


def _undeclared(
    grade: Severity, name: str, section: str, known: Collection[str], at: Source | None
) -> Finding:
    return Finding(grade, _not_declared(name, section, known), at)


def _not_declared(name: str, section: str, known: Collection[str]) -> str:
    if name == ACTION_TRIGGER_SEARCH:
        return f"'{name}' needs documents. Add '- name: {SEARCH_POLICY}' under 'policies' in config.yml."
    guess = suggestion(name, known)
    advice = f"{guess} If not, add" if guess else " Add"
    return f"'{name}' is not in the domain.{advice} it under '{section}'."


def _undeclared_in_examples(project: Project) -> Iterator[Finding]:
    domain, examples = project.domain, project.nlu.examples[::-1]
    for intent, source in {example.intent: example.source for example in examples}.items():
        # The examples of an intent with a flow's id teach that flow.
        if intent and intent not in domain.intent_properties and intent not in project.flows:
            yield _undeclared(Severity.WARNING, intent, "intents", domain.intents, source)
    for entity, source in {found.entity: it.source for it in examples for found in it.entities}.items():
        if entity not in domain.entity_properties:
            yield _undeclared(Severity.ADVICE, entity, "entities", domain.entities, source)
    for label, source in {it.label: it.source for it in examples if it.is_retrieval}.items():
        if f"utter_{label}" not in domain.responses:
            yield Finding(
                Severity.ADVICE, f"'{label}' has no answer. Add the response 'utter_{label}'.", source
            )


def _in_examples(project: Project) -> Iterator[Finding]:
    first: dict[str, Example] = {}
    for example in project.nlu.examples:
        if (other := first.setdefault(example.text, example)).intent != example.intent:
            message = f"'{example.text}' is also an example of '{other.label}', at {other.source}. Keep one."
            yield Finding(Severity.WARNING, message, example.source)
        if re.search(r"\] ?\([\w:]+\)|\] ?\{\s*\"entity\"|\]\([\w:]+( |$)", example.text):
            message = "This looks like a broken entity mark, and is read as text. Write it like [Oslo](city)."
            yield Finding(Severity.ADVICE, message, example.source)
    counts = Counter(example.intent for example in project.nlu.examples)
    for example in project.nlu.examples:
        if counts[example.intent] == 1:
            yield Finding(
                Severity.ADVICE, f"'{example.intent}' has only one example. Add more.", example.source
            )


def _in_domain(domain: Domain) -> Iterator[Finding]:
    yield from _in_forms(domain)
    for name in domain.responses:
        if name not in names.NOTICES and (advice := suggestion(name, names.NOTICES, cutoff=0.9)):
            message = f"'{name}' is not sent when something fails.{advice}"
            yield Finding(Severity.WARNING, message, domain.sources.get(("responses", name)))
    for slot in domain.slots:
        for mapping in slot.mappings:
            yield from _in_mapping(domain, slot.name, mapping)
    answered = {name.partition("/")[0] for name in domain.responses}
    for name in domain.user_actions:
        if name.startswith("utter_") and name not in answered and name not in domain.responses:
            message = f"'{name}' is listed as an action but has no text. Add it under 'responses'."
            yield Finding(Severity.ADVICE, message, domain.sources.get(("actions", name)))
    actions = domain.action_names_or_texts
    for intent, settings in domain.intent_properties.items():
        if (action := settings.get("triggers")) and action not in actions:
            yield _undeclared(
                Severity.ERROR, action, "actions", actions, domain.sources.get(("intents", intent))
            )


def _mappings_without_flows(project: Project) -> Iterator[Finding]:
    for slot in project.domain.slots:
        source = project.domain.sources.get(("slots", slot.name))
        for mapping in slot.mappings:
            if mapping["type"] == "from_llm" and not project.flows:
                message = f"Only flows use 'from_llm', and there are none, so it does not fill '{slot.name}'."
                yield Finding(Severity.WARNING, message, source)
            for condition in mapping.get("conditions") or ():
                if (flow := condition.get("active_flow")) and flow not in project.flows:
                    message = f"There is no flow '{flow}'.{suggestion(flow, project.flows)}"
                    yield Finding(Severity.ERROR, message, source)


def _in_forms(domain: Domain) -> Iterator[Finding]:
    for form in domain.forms.values():
        for name in form.required_slots:
            if name not in domain.slots_by_name:
                source = domain.sources.get(("forms", form.name))
                yield _undeclared(Severity.ERROR, name, "slots", domain.slots_by_name, source)
            elif not _questions(form.name, name) & {*domain.user_actions, *domain.responses}:
                message = f"'{form.name}' has no question for '{name}'. Add the response 'utter_ask_{name}'."
                yield Finding(Severity.ADVICE, message, domain.sources.get(("forms", form.name)))


def _questions(form: str, slot: str) -> set[str]:
    return {f"{kind}_ask_{prefix}{slot}" for kind in ("utter", "action") for prefix in ("", f"{form}_")}


def _in_mapping(domain: Domain, slot: str, mapping: Json) -> Iterator[Finding]:
    source = domain.sources.get(("slots", slot))
    if mapping["type"] == "from_entity" and mapping["entity"] not in domain.entity_properties:
        yield _undeclared(Severity.ADVICE, mapping["entity"], "entities", domain.entities, source)
    for intent in as_list(mapping.get("intent")):
        if intent not in domain.intent_properties:
            yield _undeclared(Severity.ADVICE, intent, "intents", domain.intents, source)
    for condition in mapping.get("conditions") or ():
        if (asked := condition.get("requested_slot")) and asked not in domain.slots_by_name:
            yield _undeclared(Severity.ERROR, asked, "slots", domain.slots_by_name, source)
        if not (form := condition.get("active_loop")):
            continue
        required = domain.required_slots_for_form(form)
        if form not in domain.forms:
            yield _undeclared(Severity.ERROR, form, "forms", domain.forms, source)
        elif required and slot not in required and mapping["type"] != "from_trigger_intent":
            message = f"'{slot}' has a condition on '{form}'. Add it to that form's 'required_slots'."
            yield Finding(Severity.ERROR, message, source)


def _greedy_text_slots(domain: Domain) -> Iterator[Finding]:
    asked_by = {name: form.name for form in domain.forms.values() for name in form.required_slots}
    for slot in domain.slots:
        # A slot that knows what it holds takes only that from a message.
        if slot.name in asked_by.keys() - domain.typed_slots.keys() and any(
            mapping["type"] == "from_text" and not mapping.get("conditions") and not mapping.get("intent")
            for mapping in slot.mappings
        ):
            form = asked_by[slot.name]
            message = (
                f"Every message fills '{slot.name}', even the one that starts '{form}'. Add this to its "
                f"'from_text' mapping: conditions: [{{active_loop: {form}, requested_slot: {slot.name}}}]"
            )
            yield Finding(Severity.ADVICE, message, domain.sources.get(("slots", slot.name)))


def _silent_fallbacks(project: Project) -> Iterator[Finding]:
    domain = project.domain
    run = {step.name: step.source for step in all_steps(project.stories) if isinstance(step, ActionStep)}
    if project.stories.stories or project.stories.rules:
        run = {_fallback_of(policy): policy.source for policy in project.config.policies} | run
    two_stage = names.ACTION_TWO_STAGE_FALLBACK
    by_two_stage = None if two_stage in domain.user_actions else run.get(two_stage)
    for action, response in _FALLBACK_RESPONSES.items():
        # A project may replace the action, and an NLG server words a response that is listed as an action.
        has_words = response in domain.responses or not domain.user_actions.keys().isdisjoint(
            [action, response]
        )
        if (source := run.get(action, by_two_stage)) and not has_words:
            message = (
                f"A message that is not understood gets no reply, since '{action}' has nothing to say. "
                f"Add the response '{response}'."
            )
            yield Finding(Severity.ADVICE, message, source)


def _fallback_of(policy: Component) -> str | None:
    """The action that it chooses when no policy is sure."""
    settings = policy.settings
    if policy.short_name == "RulePolicy" and settings.get("enable_fallback_prediction") is not False:
        return str(settings.get("core_fallback_action_name") or names.ACTION_DEFAULT_FALLBACK)
    if policy.short_name == "FallbackPolicy":
        return str(settings.get("fallback_action_name") or names.ACTION_DEFAULT_FALLBACK)
    return None


def _unused(project: Project, named_in_code: Collection[str]) -> Iterator[Finding]:
    domain, users = project.domain, "flow, story or rule" if project.flows else "story or rule"
    in_stories = {name for step in all_steps(project.stories) for _, name in _names_in(step)}
    triggers = {intent: it["triggers"] for intent, it in domain.intent_properties.items() if "triggers" in it}
    in_stories.update(triggers, triggers.values(), _named_by_flows(project))
    reachable = {*(example.intent for example in project.nlu.examples), *named_in_code}
    for intent in domain.intents:
        if (source := domain.sources.get(("intents", intent))) is None and project.flows:
            continue
        is_for_buttons = project.flows and not project.nlu.examples
        if intent not in reachable and intent not in names.DEFAULT_INTENTS and not is_for_buttons:
            yield Finding(Severity.WARNING, f"The intent '{intent}' has no NLU examples.", source)
        if intent not in in_stories and intent not in names.DEFAULT_INTENTS:
            yield Finding(Severity.WARNING, f"The intent '{intent}' is not used in any {users}.", source)
    used = {*in_stories, *named_in_code, *_DEFAULT_RESPONSES, *names.NOTICES}
    if domain.typed_slots:
        from rejoinder.project.typed_slots import default_texts

        used.update(default_texts())
    for form in domain.forms.values():
        used.update(*(_questions(form.name, slot) for slot in form.required_slots))
    for name, full_name in {name.partition("/")[0]: name for name in domain.responses}.items():
        if name not in used and full_name not in used:
            message = f"The response '{name}' is not used in any {users}."
            yield Finding(Severity.WARNING, message, domain.sources.get(("responses", full_name)))


def _named_by_flows(project: Project) -> Iterator[str]:
    """The intents and responses that flows use, or that the engine does on their behalf."""
    if not project.flows:
        return
    yield from default_responses()
    for flow in project.flows.values():
        yield from flow.triggers
        for step in flow.steps.values():
            yield from (step.name, step.utter, *(rejection.utter for rejection in step.rejections))
    for slot in project.domain.slots:
        yield from (intent for mapping in slot.mappings for intent in as_list(mapping.get("intent")))
        if validation := project.domain.slot_settings(slot.name).get("validation"):
            yield from (validation["refill_utter"], *(it["utter"] for it in validation["rejections"]))
