"""What remains of the rules and stories once flows have taken their intents."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from rejoinder.conversation.names import ACTION_DEACTIVATE_LOOP, REQUESTED_SLOT
from rejoinder.errors import Source
from rejoinder.project.migration.forms.action_code import ActionCode
from rejoinder.project.migration.forms.follow_ups import FollowUp
from rejoinder.project.migration.forms.tasks import Task, tree_of
from rejoinder.project.migration.forms.ways import (
    Block,
    NotConvertibleError,
    RulesAndStories,
    every_step,
    intents_of,
    is_action,
    is_loop_end,
    leading_checkpoints,
    opening_intents,
)
from rejoinder.project.nodes import located
from rejoinder.project.stories import ActionStep, CheckpointStep, Rule, SlotStep, Step, Story, StoryData


class Leftovers:
    def __init__(
        self,
        dialogue: RulesAndStories,
        tasks: Sequence[Task],
        follow_ups: Sequence[FollowUp],
        forms: Collection[str],
        code: ActionCode,
    ) -> None:
        self._dialogue = dialogue
        self._triggers = {intent for task in tasks for intent in task.intents}
        self._followed_up = {follow_up.intent for follow_up in follow_ups}
        converted = {form for task in tasks for form in task.forms}
        # By form, a place that still starts it, if there is one.
        self.staying = {form: Source() for form in forms if form not in converted}
        self.staying |= {form: place for form in forms if (place := code.start_of(form))}
        self._add_those_still_started()
        self.gone = converted - self.staying.keys()
        self.notes: list[str] = []
        blocks = self._without_orphans([self._rewritten(block) for block in dialogue.blocks])
        blocks = blocks if self.staying else [it and _without_requested_slot(it) for it in blocks]
        # Each block that changes, with what it becomes.
        self.changes = [(old, new) for old, new in zip(dialogue.blocks, blocks, strict=True) if old != new]
        self.remaining = StoryData(
            [it for it in blocks if isinstance(it, Story)], [it for it in blocks if isinstance(it, Rule)]
        )

    def _is_taken(self, intents: Sequence[str]) -> bool:
        return bool(intents) and self._triggers.issuperset(intents)

    def _add_those_still_started(self) -> None:
        dialogue, places = self._dialogue, dict[str, Source]()
        for block in dialogue.blocks:
            is_replaced = isinstance(block, Rule) and self._is_taken(opening_intents(block))
            for step in () if is_replaced or dialogue.owner_of(block) else self._outside_forms(block.steps):
                if form := dialogue.form_in(step):
                    places.setdefault(form, step.source)
        self.staying |= places
        owners = list(self.staying)
        for owner in owners:
            for step in (
                it for block in dialogue.blocks if dialogue.owner_of(block) == owner for it in block.steps
            ):
                if (form := dialogue.form_in(step)) and form not in self.staying:
                    self.staying[form] = step.source
                    owners.append(form)

    def _outside_forms(self, steps: Sequence[Step]) -> list[Step]:
        """Without the forms that flows now start. If one of them is not finished, the story ends there."""
        dialogue, kept = self._dialogue, list[Step]()
        rest, turn, is_taken = list(steps), 0, False
        while rest:
            if intents := intents_of(rest[0]):
                turn, is_taken = len(kept), self._is_taken(intents) and not dialogue.is_in_a_form(kept)
            if not (is_taken and dialogue.form_in(rest[0])):
                kept.append(rest.pop(0))
                continue
            inside = list(takewhile(lambda it: not is_loop_end(it), rest))
            is_left = any(is_action(it, ACTION_DEACTIVATE_LOOP) for it in inside)
            if is_left or len(dialogue.forms_in(inside)) > 1 or len(inside) == len(rest):
                return kept[:turn]
            kept += [it for it in inside if isinstance(it, SlotStep)]
            rest = rest[len(inside) + 1 :]
        return kept

    def _rewritten(self, block: Block) -> Block | None:
        has_lost_a_form = not self.gone.isdisjoint(self._dialogue.forms_in(every_step(block)))
        if isinstance(block, Rule):
            return None if has_lost_a_form or self._is_taken(opening_intents(block)) else block
        if not has_lost_a_form:
            return block
        steps = [] if self._dialogue.owner_of(block) else self._outside_forms(block.steps)
        return self._as_stories_see(block, steps, is_after_a_flow=False)

    def _as_stories_see(self, story: Story, steps: Sequence[Step], *, is_after_a_flow: bool) -> Story | None:
        """They see no turn that a flow takes, but only the slots that it leaves."""
        kept, slots, has_context = list[Step](), list[Step](), not is_after_a_flow
        for turn in _turns(steps):
            intents = intents_of(turn[0])
            is_taken = self._is_taken(intents) and not self._dialogue.forms_in(turn)
            is_followed_up = is_after_a_flow and self._followed_up.issuperset(intents)
            if not (is_taken or is_followed_up) and (has_context or all(map(self._stands_alone, intents))):
                kept += [turn[0], *slots, *turn[1:]]
                slots, has_context = [], True
            else:
                slots += [it for it in turn if isinstance(it, SlotStep) and it.name != REQUESTED_SLOT]
                if not (is_taken or is_followed_up):
                    cause = "This turn is left out, since it depends on a flow's, which stories do not see."
                    self.notes.append(located(turn[0].source, f"{cause} Add it to the flow."))
                has_context = False
            is_after_a_flow = is_taken or (is_after_a_flow and not intents)
        return replace(story, steps=kept) if any(isinstance(it, ActionStep) for it in kept) else None

    def _stands_alone(self, intent: str) -> bool:
        """Whether its answer is the same wherever it is said."""
        with suppress(NotConvertibleError):
            tree_of(self._dialogue.ways_after(intent), Source())
            return True
        return False

    def _without_orphans(self, blocks: list[Block | None]) -> list[Block | None]:
        """A story may go on from a checkpoint that only a flow's turn led to."""
        reached = _exits(self._dialogue.blocks)
        while lost := reached - _exits(blocks):
            reached -= lost
            for index, story in enumerate(blocks):
                if isinstance(story, Story) and (entries := leading_checkpoints(story.steps)):
                    names = {entry.name for entry in entries}
                    if names & lost and not names & reached:
                        rest = story.steps[len(entries) :]
                        blocks[index] = self._as_stories_see(story, rest, is_after_a_flow=True)
        return blocks


def _turns(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    starts = [index for index, step in enumerate(steps) if index == 0 or intents_of(step)]
    return (steps[start:end] for start, end in zip(starts, [*starts[1:], len(steps)], strict=False))


def _exits(blocks: Sequence[Block | None]) -> set[str]:
    steps = (
        step for block in blocks if block for step in block.steps[len(leading_checkpoints(block.steps)) :]
    )
    return {step.name for step in steps if isinstance(step, CheckpointStep)}


def _without_requested_slot(block: Block) -> Block:
    """That slot exists only as long as a form does."""

    def is_kept(step: Step) -> bool:
        return not (isinstance(step, SlotStep) and step.name == REQUESTED_SLOT)

    if isinstance(block, Rule):
        block = replace(block, conditions=list(filter(is_kept, block.conditions)))
    return replace(block, steps=list(filter(is_kept, block.steps)))
