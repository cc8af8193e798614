"""What `data validate` finds wrong with the stories and rules as a whole."""

from collections.abc import Iterator, Sequence

from rejoinder.conversation.names import ACTION_UNLIKELY_INTENT
from rejoinder.project.checks import Finding, Severity
from rejoinder.project.loading import Project
from rejoinder.training.dialogue.catalogue import choose_policies
from rejoinder.training.dialogue.domain_checks import domain_faults
from rejoinder.training.dialogue.examples import Example
from rejoinder.training.dialogue.material import Material
from rejoinder.training.dialogue.memoization import by_history
from rejoinder.training.dialogue.rule_checks import Fault


def check_dialogue(project: Project, max_history: int | None) -> list[Finding]:
    """What training refuses is an error. Stories that conflict still train.

    Without `max_history`, two stories conflict only if all that came before is the same.
    """
    choices = choose_policies(project.config)
    material = Material(project.stories, project.domain, choices, max_history)
    refused = list(domain_faults(material, project.config, choices))
    for settings in (choice.settings for choice in choices if choice.kind == "rules"):
        refused += material.rule_tables(settings["restrict_rules"], settings["check_for_contradictions"])[1]
    graded = {Severity.ERROR: refused, Severity.WARNING: _story_conflicts(material.stories, max_history)}
    return [
        Finding(severity, fault.message, fault.source)
        for severity, faults in graded.items()
        for fault in dict.fromkeys(faults)
    ]


def _story_conflicts(examples: Sequence[Example], window: int | None) -> Iterator[Fault]:
    for outcomes in by_history(examples, window).values():
        first, *others = outcomes.values()
        now = first.situation
        if unlikely := outcomes.get(ACTION_UNLIKELY_INTENT):
            yield Fault(
                unlikely.source, f"Stories cannot teach '{ACTION_UNLIKELY_INTENT}'. Use it only in rules."
            )
        if others and now.action:
            step = (now.intent or now.text) if now.follows_user else now.action
            ways = "; ".join(f"'{it.action}' in '{it.story.name}' ({it.source})" for it in outcomes.values())
            yield Fault(
                others[0].source,
                f"Stories conflict after '{step}', where the same history leads to {ways}. "
                "Change one of them, or tell them apart with a slot.",
            )
