"""What is wrong with a project's flows, taken together with its domain."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from rejoinder.conversation import names
from rejoinder.errors import Source
from rejoinder.flows import frames
from rejoinder.flows.templates import syntax_fault
from rejoinder.jsontext import Json
from rejoinder.project.checks import Finding, Severity, distinct, undeclared_action, unknown
from rejoinder.project.domain import Domain
from rejoinder.project.flow_defaults import default_patterns
from rejoinder.project.flows import END, PATTERN_PREFIX, Flow, Step, with_called
from rejoinder.project.loading import Project
from rejoinder.project.nodes import mistyped, suggestion
from rejoinder.project.stories import ActionStep, all_steps
from rejoinder.training.response_checks import check_responses, check_translations
from rejoinder.training.value_checks import check_assignment, check_condition

_VALIDATOR = "validate_"
_HANDOFF = "pattern_human_handoff"
_OPEN_TO_FLOWS = (_HANDOFF, "pattern_customer_satisfaction")
_OPEN_TO_PATTERNS = (*_OPEN_TO_FLOWS, "pattern_chitchat")


def check_flows(project: Project, *, uses_nlu: bool) -> list[Finding]:
    flows, domain = project.flows, project.domain
    findings = [
        *_in_domain(domain),
        *check_responses(project),
        *_stray_validators(project),
        *_circles_of_flows(flows),
    ]
    for flow in flows.values():
        if not flow.is_default:
            findings += [*_in_flow(flow, project, uses_nlu), *_in_graph(flow)]
            for step in flow.steps.values():
                findings += _in_step(step, flow, project)
    return distinct(findings)


def _error(message: str, source: Source | None) -> Finding:
    return Finding(Severity.ERROR, message, source)


def _in_flow(flow: Flow, project: Project, uses_nlu: bool) -> Iterator[Finding]:
    domain = project.domain
    if flow.guard:
        yield from check_condition(flow.guard, domain, flow.source)
    yield from check_translations(flow.id, flow.translated_names, project, flow.source)
    if flow.is_pattern and not flow.triggers and flow.id not in default_patterns():
        advice = suggestion(flow.id, default_patterns(), 0.85) or f" Leave out '{PATTERN_PREFIX}'."
        yield Finding(
            Severity.WARNING, f"There is no pattern '{flow.id}', so it never runs.{advice}", flow.source
        )
    for intent in flow.triggers:
        yield from unknown(intent, "intent", domain.intent_properties, flow.source)
    if (
        not uses_nlu
        and not flow.is_pattern
        and flow.triggers.keys() & {it.intent for it in project.nlu.examples}
    ):
        message = (
            "Only buttons can use an 'nlu_trigger', until '- name: NLUCommandAdapter' is in the pipeline."
        )
        yield Finding(Severity.WARNING, message, flow.source)
    steps = [step for it in with_called(flow, project.flows) for step in it.steps.values()]
    for slot in flow.persisted_slots:
        if all(slot not in step.filled_slots for step in steps):
            yield _error(
                f"'{flow.id}' persists '{slot}', which none of its steps collects or sets.", flow.source
            )
    for step in flow.steps_of("collect"):
        if flow.persisted_slots and not step.reset_after_flow_ends:
            message = f"List '{step.name}' under 'persisted_slots', in place of 'reset_after_flow_ends'."
            yield _error(message, step.source)


def _in_step(step: Step, flow: Flow, project: Project) -> Iterator[Finding]:
    domain = project.domain
    for branch in step.next:
        if branch.condition:
            yield from check_condition(branch.condition, domain, replace(step.source, line=branch.line))
    for slot in step.filled_slots:
        yield from unknown(slot, "slot", domain.slots_by_name, step.source)
    for slot, value in step.slots.items():
        yield from check_assignment(slot, value, domain, step.source)
    match step.kind:
        case "action" if "{{" in step.name:
            if fault := syntax_fault(step.name):
                yield _error(f"'{step.name}' is not valid Jinja: {fault}", step.source)
        case "action" if step.name in domain.forms:
            yield _error(f"'{step.name}' is a form, which a flow cannot run. Collect its slots.", step.source)
        case "action" if step.name not in domain.action_names_or_texts:
            yield _error(undeclared_action(step.name, domain), step.source)
        case "collect" if step.name in domain.slots_by_name:
            yield from _in_question(step, domain)
        case "call" | "link" if step.name not in project.flows:
            advice = (
                suggestion(step.name, project.flows) or " A sub-agent or an MCP tool cannot be called here."
            )
            yield _error(f"There is no flow '{step.name}'.{advice}", step.source)
        case "call" | "link" if fault := _misuse(step, flow, project.flows[step.name]):
            yield _error(fault, step.source)


def _misuse(step: Step, flow: Flow, target: Flow) -> str | None:
    if step.kind == "call":
        if flow.is_pattern or target.is_pattern:
            return "A pattern can neither call nor be called. Use 'link'."
        if links := target.steps_of("link"):
            return (
                f"'{target.id}' cannot be called, since it links away at {links[0].source} and never returns."
            )
    elif flow.id in (frames.INTERNAL_ERROR, frames.COLLECT, frames.VALIDATE) and target.id != _HANDOFF:
        return f"'{flow.id}' may link only to '{_HANDOFF}'."
    elif target.is_pattern and target.id not in (
        allowed := _OPEN_TO_PATTERNS if flow.is_pattern else _OPEN_TO_FLOWS
    ):
        return f"Of the patterns, '{flow.id}' may link only to {' and '.join(allowed)}."
    return None


def _in_question(step: Step, domain: Domain) -> Iterator[Finding]:
    slot, action = step.name, f"action_ask_{step.name}"
    has_response, has_action = step.utter in domain.responses, action in domain.user_actions
    if has_response and has_action:
        yield _error(f"Both '{step.utter}' and '{action}' ask for '{slot}'. Keep one.", step.source)
    elif not (has_response or has_action):
        has_value = domain.slots_by_name[slot].initial_value is not None and not step.ask_before_filling
        advice = suggestion(step.utter, domain.responses, 0.9)
        message = (
            f"Nothing asks for '{slot}'. Add the response '{step.utter}', or the action '{action}'.{advice}"
        )
        yield Finding(Severity.ADVICE if has_value else Severity.ERROR, message, step.source)
    if domain.slots_by_name[slot].type == "list" and all(
        mapping["type"] == "from_llm" for mapping in domain.slots_by_name[slot].mappings
    ):
        message = (
            f"'{slot}' is a list, which no answer can fill. Use a text slot, or a 'from_entity' mapping."
        )
        yield Finding(Severity.WARNING, message, step.source)
    for rejection in step.rejections:
        yield from _in_rejection(rejection.as_written(), domain, replace(step.source, line=rejection.line))


def _in_rejection(rejection: Json, domain: Domain, source: Source | None) -> Iterator[Finding]:
    yield from check_condition(rejection["if"], domain, source)
    yield from unknown(rejection["utter"], "response", domain.responses, source)


def _in_domain(domain: Domain) -> Iterator[Finding]:
    for slot in domain.slots:
        source = domain.sources.get(("slots", slot.name))
        if validation := domain.slot_settings(slot.name).get("validation"):
            for rejection in validation["rejections"]:
                yield from _in_rejection(rejection, domain, source)
            if f"action_ask_{slot.name}" not in domain.user_actions:
                yield from unknown(validation["refill_utter"], "response", domain.responses, source)
        for mapping in slot.mappings:
            if action := mapping.get("run_action_every_turn"):
                yield from unknown(action, "action", domain.user_actions, source)


def _stray_validators(project: Project) -> Iterator[Finding]:
    """Only its name ties a validator to its slot, so a slip in the name switches it off."""
    domain = project.domain
    steps = [step for flow in project.flows.values() for step in flow.steps.values()]
    mappings = [mapping for slot in domain.slots for mapping in slot.mappings]
    used = {
        *(f"{_VALIDATOR}{name}" for name in (*domain.slots_by_name, *domain.forms)),
        *(step.name for step in steps),
        *(step.name for step in all_steps(project.stories) if isinstance(step, ActionStep)),
        *(mapping.get(key) for mapping in mappings for key in ("action", "run_action_every_turn")),
    }
    asked = sorted({*(step.name for step in steps if step.kind == "collect"), *domain.forms})
    unchecked = [name for name in asked if f"{_VALIDATOR}{name}" not in domain.user_actions]
    for action in domain.user_actions:
        if action in used or not action.startswith(_VALIDATOR):
            continue
        if meant := mistyped(action.removeprefix(_VALIDATOR), unchecked):
            message = (
                f"'{action}' names no slot or form, so it never runs. Did you mean '{_VALIDATOR}{meant}'?"
            )
            yield Finding(Severity.WARNING, message, domain.sources.get(("actions", action)))


def _in_graph(flow: Flow) -> Iterator[Finding]:
    following = {step.id: [branch.target for branch in step.next] or [END] for step in flow.steps.values()}
    reached = _reachable([flow.first_step.id], following)
    if lost := next((step for step in flow.steps.values() if step.id not in reached), None):
        yield _error(
            f"No path through '{flow.id}' reaches this step. Lead a 'next' to it, or remove it.", lost.source
        )
    leading: dict[str, list[str]] = {}
    for step_id, targets in following.items():
        for target in targets:
            leading.setdefault(target, []).append(step_id)
    # A loop may go on for ever if the user gets a word in each time round.
    ways_out = [END, *(step.id for step in flow.steps.values() if _may_wait(step, flow))]
    if trapped := reached - _reachable(ways_out, leading):
        step = next(step for step in reversed([*flow.steps.values()]) if step.id in trapped)
        message = (
            f"'{flow.id}' loops here without end, and without asking anything anew. Add a branch to END."
        )
        yield _error(message, step.source)


def _may_wait(step: Step, flow: Flow) -> bool:
    """A question is skipped once it has its answer, unless something can clear that."""
    if step.kind != "collect":
        return step.kind == "call" or step.name == names.ACTION_LISTEN
    return step.ask_before_filling or any(
        other.slots.get(step.name, "") is None
        or (other.kind == "action" and not other.name.startswith("utter_"))
        for other in flow.steps.values()
    )


def _reachable(starts: list[str], neighbours: Mapping[str, list[str]]) -> set[str]:
    found, pending = set(starts), list(starts)
    while pending:
        new = set(neighbours.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found


def _circles_of_flows(flows: Mapping[str, Flow]) -> Iterator[Finding]:
    """Calls may never come back round. Links may, if something on the way can wait or branch off."""

    def is_bound(step: Step, flow: Flow) -> bool:
        plain = all(it.kind not in ("collect", "call") and len(it.next) < 2 for it in flow.steps.values())
        return step.kind == "call" or (step.kind == "link" and plain)

    jumps = {
        it.id: {step.name: step for step in it.steps.values() if is_bound(step, it)} for it in flows.values()
    }
    try:
        TopologicalSorter(jumps).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        yield _error(
            f"These flows lead to each other without end: {', '.join(circle)}.",
            jumps[circle[0]][circle[1]].source,
        )
