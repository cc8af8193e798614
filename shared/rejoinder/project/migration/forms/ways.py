"""What rules and stories make the assistant do after an intent, as ways that lead through forms."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, takewhile

from rejoinder.conversation import names
from rejoinder.errors import Source
from rejoinder.project.domain import Domain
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

Block = Story | Rule

_MAX_WAYS, _MAX_JUMPS = 500, 30
_IMPLIED = (names.ACTION_LISTEN, names.ACTION_UNLIKELY_INTENT, names.ACTION_DEACTIVATE_LOOP)
# These rewind a conversation, or are loops themselves.
_NOT_FOR_FLOWS = {*names.DEFAULT_ACTIONS} - {*_IMPLIED, names.ACTION_RESTART, names.ACTION_SESSION_START}


class NotConvertibleError(Exception):
    def __init__(self, source: Source, cause: str) -> None:
        super().__init__(cause)
        self.source = source


@dataclass(frozen=True)
class Run:
    action: str


@dataclass(frozen=True)
class Fill:
    form: str


@dataclass(frozen=True)
class When:
    condition: str


@dataclass(frozen=True)
class Noted:
    """A story's slot, which may only record what happened. A rule's always decides."""

    slot: str
    condition: str


Way = tuple[Run | Fill | When | Noted, ...]


def messages_of(step: Step) -> list[UserStep]:
    choices = [it for choice in step.alternatives for it in choice] if isinstance(step, OrStep) else [step]
    return [it for it in choices if isinstance(it, UserStep)]


def intents_of(step: Step) -> list[str]:
    """An end-to-end message has no intent, and counts as an empty one."""
    return [message.intent or "" for message in messages_of(step)]


def every_step(block: Block) -> list[Step]:
    return [*(block.conditions if isinstance(block, Rule) else ()), *block.steps]


def is_loop_end(step: Step) -> bool:
    return isinstance(step, LoopStep) and step.name is None


def is_action(step: Step, *actions: str) -> bool:
    return isinstance(step, ActionStep) and step.name in actions


def opening(block: Block) -> list[Step]:
    """From its first step that is more than a condition."""
    steps = every_step(block)
    return steps[len(list(takewhile(lambda it: isinstance(it, SlotStep) or is_loop_end(it), steps))) :]


def opening_intents(block: Block) -> list[str]:
    return [intent for step in opening(block)[:1] for intent in intents_of(step)]


class RulesAndStories:
    """A project's rules and stories, searched for what leads to and from its forms."""

    def __init__(self, data: StoryData, domain: Domain) -> None:
        self.rules, self.stories, self._domain = data.rules, data.stories, domain
        self.blocks: list[Block] = [*data.rules, *data.stories]

    def form_in(self, step: Step) -> str | None:
        name = step.name if isinstance(step, ActionStep | LoopStep) else None
        return name if name in self._domain.forms else None

    def forms_in(self, steps: Sequence[Step]) -> list[str]:
        return list(dict.fromkeys(filter(None, map(self.form_in, steps))))

    def owner_of(self, block: Block) -> str | None:
        """The form that must be active already for this rule or story to apply."""
        for step in every_step(block):
            if isinstance(step, LoopStep) and step.name:
                return self.form_in(step)
            if not (isinstance(step, SlotStep) or is_loop_end(step)):
                return self.form_in(step) if isinstance(block, Story) else None
        return None

    def may_start(self, forms: Collection[str]) -> list[str]:
        """The intents that open a rule or a story whose first turn may reach one of these forms."""
        found: list[str] = []
        for block in self.blocks:
            turn = list(takewhile(lambda it: not intents_of(it), opening(block)[1:]))
            may_go_on = not getattr(block, "wait_for_user_input", True) or any(
                isinstance(it, CheckpointStep) for it in turn
            )
            if may_go_on or any(form in forms for form in self.forms_in(turn)):
                found += filter(None, opening_intents(block))
        return list(dict.fromkeys(found))

    def source_of(self, intent: str) -> Source:
        return next(block.source for block in self.blocks if intent in opening_intents(block))

    def ways_after(self, intent: str) -> list[Way]:
        """Where a rule answers the intent, no story has a say."""
        starts = list(self._rules_after(intent)) or [
            (story, story.steps[index + 1 :])
            for story in self.stories
            for index, step in enumerate(story.steps)
            if intent in intents_of(step) and not self.is_in_a_form(story.steps[:index])
        ]
        ways = (way for block, steps in starts for way in self.ways(block, steps))
        if len(found := list(islice(ways, _MAX_WAYS))) == _MAX_WAYS:
            raise NotConvertibleError(starts[0][0].source, "It branches too often for one flow.")
        return list(dict.fromkeys(found))

    def _rules_after(self, intent: str) -> Iterator[tuple[Block, Sequence[Step]]]:
        for rule in self.rules:
            steps, rest = every_step(rule), opening(rule)
            said = [it for step in steps for it in messages_of(step) if it.intent == intent]
            if not said or self.owner_of(rule):
                continue
            if rule.conversation_start or intent not in opening_intents(rule):
                cause = f"What '{intent}' means here depends on what came before it."
                raise NotConvertibleError(rule.source, cause)
            if said[0].entities:
                raise NotConvertibleError(rule.source, "A flow's trigger cannot depend on an entity.")
            yield rule, [*steps[: len(steps) - len(rest)], *rest[1:]]

    def is_in_a_form(self, earlier: Sequence[Step]) -> bool:
        since_an_end = takewhile(lambda it: not is_loop_end(it), reversed(earlier))
        return bool(self.forms_in(list(since_an_end)))

    def ways(self, block: Block, steps: Sequence[Step], jumps: int = 0) -> Iterator[Way]:
        """From these steps of a block until the assistant waits for a message that no form takes."""
        if jumps > _MAX_JUMPS:
            raise NotConvertibleError(block.source, "These steps lead round in a circle.")
        way: Way = ()
        onward: list[tuple[Block, Sequence[Step]]] = []
        for index, step in enumerate(steps):
            if intents_of(step):
                break
            if form := self.form_in(step):
                way, onward = (*way, Fill(form)), self._after_form(form, block, steps[index + 1 :])
                break
            if isinstance(step, CheckpointStep):
                onward = self.after_checkpoints(steps[index:])
                break
            way += self._part(step, block)
        else:
            if isinstance(block, Rule) and not block.wait_for_user_input:
                onward = self._after_rule(block)
        if not onward:
            yield way
        for other, rest in onward:
            yield from (way + more for more in self.ways(other, rest, jumps + 1))

    def _part(self, step: Step, block: Block) -> Way:
        match step:
            case SlotStep() if condition := self.condition_of(step):
                return (When(condition) if isinstance(block, Rule) else Noted(step.name, condition),)
            case ActionStep(name=None):
                raise NotConvertibleError(step.source, "A flow cannot say this text. Make it a response.")
            case ActionStep(name=str(name)) if name in _NOT_FOR_FLOWS:
                raise NotConvertibleError(step.source, f"A flow cannot run {name}.")
            case ActionStep(name=str(name)) if name not in self._domain.action_names_or_texts:
                raise NotConvertibleError(step.source, f"'{name}' is not in the domain.")
            case ActionStep(name=str(name)) if name not in _IMPLIED:
                return (Run(name),)
            case OrStep() if isinstance(block, Rule):
                choices = [
                    [self.condition_of(it) for it in choice if isinstance(it, SlotStep)]
                    for choice in step.alternatives
                ]
                either = [" and ".join(filter(None, conditions)) for conditions in choices]
                if all(either):
                    grouped = (f"({it})" if " and " in it else it for it in dict.fromkeys(either))
                    return (When(f"({' or '.join(grouped)})"),)
        return ()

    def _after_form(
        self, form: str, block: Block, rest: Sequence[Step]
    ) -> list[tuple[Block, Sequence[Step]]]:
        own = self._ending(form, rest)
        if isinstance(block, Rule) and own:
            return [(block, own)]
        if submitting := list(self._submitting_rules(form)):
            return submitting
        if isinstance(block, Story) and own is not None:
            return [(block, own)]
        # A story that stops inside the form leaves its end to those that begin as it does.
        return [
            (story, ending)
            for story in self.stories
            for index, step in enumerate(story.steps)
            if self.form_in(step) == form and (ending := self._ending(form, story.steps[index + 1 :]))
            if isinstance(block, Rule) or self.owner_of(story)
        ]

    def _ending(self, form: str, steps: Sequence[Step]) -> Sequence[Step] | None:
        """What follows the form, if it runs to its end."""
        for index, step in enumerate(steps):
            if is_action(step, names.ACTION_DEACTIVATE_LOOP) or self.form_in(step) not in (None, form):
                break
            if is_loop_end(step):
                return steps[index + 1 :]
        return None

    def _submitting_rules(self, form: str) -> Iterator[tuple[Block, Sequence[Step]]]:
        for rule in self.rules:
            steps = every_step(rule)
            before = list(takewhile(lambda it: not is_loop_end(it), steps))
            is_plain = all(isinstance(it, SlotStep) or self.form_in(it) == form for it in before)
            if self.owner_of(rule) == form and is_plain and len(before) < len(steps):
                yield rule, [*(it for it in before if isinstance(it, SlotStep)), *steps[len(before) :]]

    def after_checkpoints(self, steps: Sequence[Step]) -> list[tuple[Block, Sequence[Step]]]:
        wanted = {it.name for it in leading_checkpoints(steps)}
        found: list[tuple[Block, Sequence[Step]]] = []
        for story in self.stories:
            entries = leading_checkpoints(story.steps)
            for entry in (it for it in entries if it.name in wanted):
                slots = [SlotStep(*pair, source=entry.source) for pair in entry.conditions.items()]
                found.append((story, [*slots, *story.steps[len(entries) :]]))
        return found

    def _after_rule(self, rule: Rule) -> list[tuple[Block, Sequence[Step]]]:
        last = [it.name for it in rule.steps if isinstance(it, ActionStep) and it.name][-1:]
        return [
            (other, [*other.conditions, *other.steps[1:]])
            for other in self.rules
            if other is not rule and is_action(other.steps[0], *last) and not self.owner_of(other)
        ]

    def condition_of(self, step: SlotStep) -> str | None:
        """It tells apart what rules do, which for most types is only whether the slot has a value."""
        slot = self._domain.slots_by_name.get(step.name)
        if slot is None or not slot.influence_conversation or step.name == names.REQUESTED_SLOT:
            return None
        name, value = f"slots.{step.name}", step.value
        if not re.fullmatch(r"[\w-]+", step.name):
            raise NotConvertibleError(step.source, f"No condition can name '{step.name}'. Rename the slot.")
        if step.has_value and value is None:
            return f"{name} is null"
        if slot.type == "list":
            return name if value or not step.has_value else f"not {name}"
        if slot.type == "text" or not step.has_value:
            return f"{name} is not null"
        if slot.type == "bool":
            return f"{name} = {'true' if str(value).lower() in ('true', '1') else 'false'}"
        listed = self._domain.slot_settings(step.name).get("values") or ()
        value = next((it for it in listed if str(it).lower() == str(value).lower()), value)
        return f"{name} = {literal(value, step.source)}"


def literal(value: object, source: Source) -> str:
    """The value as a condition writes it."""
    if isinstance(value, bool | int | float):
        return str(value).lower()
    text = str(value)
    if "{" in text or ('"' in text and "'" in text):
        raise NotConvertibleError(source, f"No condition can hold the value {text!r}.")
    return f"'{text}'" if '"' in text else f'"{text}"'


def leading_checkpoints(steps: Sequence[Step]) -> list[CheckpointStep]:
    leading = takewhile(lambda it: isinstance(it, CheckpointStep), steps)
    return [it for it in leading if isinstance(it, CheckpointStep)]
