"""What rules and stories did with a message that a form could not use, as branches of a pattern.

`pattern_cannot_handle` runs just when a message starts no flow and fills no slot, which is when a form stood
aside. The open question is then asked again, as the form's was.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.resources import files
from itertools import takewhile

from rejoinder.conversation.names import ACTION_CANCEL_FLOW, ACTION_DEACTIVATE_LOOP, REQUESTED_SLOT
from rejoinder.errors import Source
from rejoinder.jsontext import Json
from rejoinder.project.flows import END
from rejoinder.project.migration.forms.questions import Questions
from rejoinder.project.migration.forms.tasks import Task
from rejoinder.project.migration.forms.ways import (
    Block,
    NotConvertibleError,
    Noted,
    RulesAndStories,
    Run,
    When,
    every_step,
    intents_of,
    is_action,
    is_loop_end,
    literal,
    messages_of,
    opening,
    opening_intents,
)
from rejoinder.project.nodes import located
from rejoinder.project.stories import Rule, SlotStep, Step
from rejoinder.project.yaml_io import parse_yaml

PATTERN = "pattern_cannot_handle"


@dataclass(frozen=True)
class _Detour:
    intents: tuple[str, ...]
    actions: tuple[str, ...]
    conditions: tuple[str, ...] = ()


def is_among(name: str, values: Sequence[str]) -> str:
    written = [literal(value, Source()) for value in values]
    return f"{name} = {written[0]}" if len(written) == 1 else f"{{{' '.join(written)}}} contains {name}"


class Detours:
    def __init__(self, dialogue: RulesAndStories, tasks: Sequence[Task]) -> None:
        self._dialogue, self._tasks = dialogue, tasks
        self._triggers = {intent for task in tasks for intent in task.intents}
        self.notes: list[str] = []
        in_forms = [detour for block in dialogue.blocks for detour in self._inside_forms(block)]
        anywhere = [detour for rule in dialogue.rules for detour in self._anywhere(rule)]
        # Stories often spell out what a rule does anyway.
        usual = {(intent, it.actions) for it in anywhere if not it.conditions for intent in it.intents}
        special = [it for it in in_forms if any((intent, it.actions) not in usual for intent in it.intents)]
        self._detours = [
            *sorted(dict.fromkeys(special), key=lambda it: -len(it.conditions)),
            *sorted(dict.fromkeys(anywhere), key=lambda it: -len(it.conditions)),
        ]

    def _anywhere(self, rule: Rule) -> Iterator[_Detour]:
        steps, rest = every_step(rule), opening(rule)
        conditions = steps[: len(steps) - len(rest)]
        is_limited = rule.conversation_start or any(map(is_loop_end, conditions))
        if opening_intents(rule) and not is_limited and not self._dialogue.forms_in(steps):
            yield from self._detour(rule, rest, conditions, ())

    def _inside_forms(self, block: Block) -> Iterator[_Detour]:
        steps, form, state = every_step(block), None, list[Step]()
        for index, step in enumerate(steps):
            if is_loop_end(step) or self._dialogue.form_in(step):
                form, state = self._dialogue.form_in(step), state if isinstance(block, Rule) else []
            elif isinstance(step, SlotStep) and (isinstance(block, Rule) or step.name == REQUESTED_SLOT):
                state.append(step)
            elif intents_of(step) and (flows := [task.id for task in self._tasks if form in task.forms]):
                turn = [step, *takewhile(lambda it: not intents_of(it), steps[index + 1 :])]
                own = list(takewhile(lambda it: not self._dialogue.form_in(it), turn))
                is_followed = index + len(turn) < len(steps)
                if own == turn and is_followed and not any(map(is_loop_end, own)):
                    self._note(step, "goes on for several turns")
                else:
                    yield from self._detour(block, own, state, (is_among("context.active_flow", flows),))
                # Any further message answers the detour, until the form runs again.
                form = None

    def _detour(
        self, block: Block, turn: Sequence[Step], state: Sequence[Step], conditions: tuple[str, ...]
    ) -> Iterator[_Detour]:
        intents = tuple(it for it in intents_of(turn[0]) if it and it not in self._triggers)
        slots = [it for it in state if isinstance(it, SlotStep)]
        try:
            way = next(self._dialogue.ways(block, turn[1:]))
            conditions += tuple(filter(None, map(self._condition, slots)))
        except NotConvertibleError:
            way = (When(""),)
        actions = tuple(it.action for it in way if isinstance(it, Run))
        depends = not all(isinstance(it, Run | Noted) for it in way)
        if intents and (depends or (isinstance(block, Rule) and messages_of(turn[0])[0].entities)):
            self._note(turn[0], "depends on more than its intent")
            return
        if any(is_action(it, ACTION_DEACTIVATE_LOOP) or (actions and is_loop_end(it)) for it in turn):
            # Last, so that the actions before it still find the answers.
            actions += (ACTION_CANCEL_FLOW,)
        if intents and actions:
            yield _Detour(intents, actions, conditions)

    def _condition(self, step: SlotStep) -> str | None:
        if step.name == REQUESTED_SLOT and step.value:
            return is_among("context.question", [step.value])
        return self._dialogue.condition_of(step)

    def _note(self, step: Step, cause: str) -> None:
        if not self._triggers.issuperset(intents_of(step)):
            advice = f"While a flow is under way, it is not followed. Write it as a flow, or in {PATTERN}."
            self.notes.append(located(step.source, f"The answer to this message {cause}. {advice}"))

    def pattern(self, existing: Json | None, forms: Mapping[str, Questions]) -> Json | None:
        """The project's own, or else the default, with our branches in front. None if there are none."""
        pattern = existing or _default_pattern()
        steps: list[Json] = pattern["steps"]
        known = [branch for step in steps if isinstance(step.get("next"), list) for branch in step["next"]]
        if branches := [branch for branch in self._branches() if branch not in known]:
            steps = _in_front(steps, branches, "no_detour")
        for task in self._tasks:
            for slot in (slot for form in task.forms for slot in forms[form].extracted):
                # The validator may find an answer in a message that gave no command.
                steps = _in_front(steps, [], "no_answer")
                verdict = [{"if": f"slots.{slot} is not null", "then": END}, *steps[0]["next"]]
                asked = (
                    f"{is_among('context.active_flow', [task.id])} and {is_among('context.question', [slot])}"
                )
                extracting = {"if": asked, "then": [{"action": f"validate_{slot}", "next": verdict}]}
                steps[0]["next"] = [extracting, *steps[0]["next"]]
        return pattern | {"steps": steps} if steps != pattern["steps"] else None

    def _branches(self) -> Iterator[Json]:
        merged: dict[_Detour, list[str]] = {}
        answered: set[tuple[str, tuple[str, ...]]] = set()
        for detour in self._detours:
            new = [it for it in detour.intents if (it, detour.conditions) not in answered]
            answered.update((intent, detour.conditions) for intent in new)
            merged.setdefault(replace(detour, intents=()), []).extend(new)
        for detour, intents in merged.items():
            if intents:
                steps = [{"action": action} for action in detour.actions]
                steps[-1]["next"] = END
                yield {
                    "if": " and ".join([is_among("context.intent", intents), *detour.conditions]),
                    "then": steps,
                }


def _in_front(steps: Sequence[Json], branches: Sequence[Json], name: str) -> list[Json]:
    first, *rest = steps
    if (
        branches
        and first.keys() == {"noop", "next"}
        and isinstance(first["next"], list)
        and "if" in first["next"][0]
    ):
        return [first | {"next": [*branches, *first["next"]]}, *rest]
    while f"'id': '{name}'" in repr(steps):
        name += "_"
    first = {"id": name} | first
    return [{"noop": True, "next": [*branches, {"else": first["id"]}]}, first, *rest]


def _default_pattern() -> Json:
    text = files("rejoinder.project").joinpath("patterns.yml").read_text("utf-8")
    description = "Answers what a flow cannot use. Rules and stories get no message while one is under way."
    return dict(parse_yaml(text)["flows"][PATTERN]) | {"description": description}
