"""Rules for the message that answers a flow's last words, such as "Would you like a reminder?"

Rules and stories do not see what a flow did, so they can no longer tell what such a "yes" means. They do see
slots, so the flow leaves its last action in one, until the next message has been answered. A guarded flow
would not do: any button that sends "yes" would start it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile

from rejoinder.jsontext import Json, as_list
from rejoinder.project.migration.forms.tasks import Fork, Task, Tree, tree_of
from rejoinder.project.migration.forms.ways import (
    Block,
    NotConvertibleError,
    RulesAndStories,
    Run,
    Way,
    intents_of,
    is_action,
    is_loop_end,
    opening,
    opening_intents,
)
from rejoinder.project.stories import ActionStep, Rule, SlotStep, Step, UserStep

LAST_ACTION_SLOT = "flow_ended_with"
FORGETTING_ACTION = "action_forget_flow"


@dataclass(frozen=True)
class FollowUp:
    after: str
    intent: str
    actions: Sequence[str]

    def as_rule(self) -> Rule:
        steps: list[Step] = [UserStep(self.intent), *map(ActionStep, [*self.actions, FORGETTING_ACTION])]
        return Rule(
            f"{self.intent} after {self.after}",
            [*steps, SlotStep(LAST_ACTION_SLOT, None)],
            [SlotStep(LAST_ACTION_SLOT, self.after)],
        )


def last_action_slot(follow_ups: Sequence[FollowUp], earlier: Json) -> Json:
    """`earlier` is the slot as an earlier conversion left it."""
    values = [*(earlier.get("values") or ["nothing"]), *(it.after for it in follow_ups)]
    intents = [intent for it in earlier.get("mappings", ()) for intent in as_list(it.get("not_intent"))]
    intents += [it.intent for it in follow_ups]
    # With this condition, the mapping applies only when stories get the message.
    mapping = {"type": "from_intent", "value": "nothing", "not_intent": list(dict.fromkeys(intents))}
    mappings = [mapping | {"conditions": [{"active_loop": None}]}]
    return {"type": "categorical", "values": list(dict.fromkeys(values)), "mappings": mappings}


def find_follow_ups(dialogue: RulesAndStories, tasks: Sequence[Task]) -> Iterator[FollowUp]:
    taken = {"", *(intent for task in tasks for intent in task.intents)}
    for action in dict.fromkeys(it for task in tasks for it in _last_actions(task.tree)):
        turns = list(_turns_after(action, dialogue))
        for intent in dict.fromkeys(
            it for _, steps in turns for it in intents_of(steps[0]) if it not in taken
        ):
            own = [(block, steps) for block, steps in turns if intent in intents_of(steps[0])]
            with suppress(NotConvertibleError):
                tree = tree_of(_ways(own, dialogue), own[0][0].source)
                actions = [it.action for it in tree if isinstance(it, Run)]
                if tree and len(actions) == len(tree) and _is_special(intent, tree, own, dialogue):
                    yield FollowUp(action, intent, actions)


def _ways(turns: Sequence[tuple[Block, Sequence[Step]]], dialogue: RulesAndStories) -> list[Way]:
    ruled = [turn for turn in turns if isinstance(turn[0], Rule)]
    return [way for block, steps in ruled or turns for way in dialogue.ways(block, steps[1:])]


def _is_special(
    intent: str, tree: Tree, turns: Sequence[tuple[Block, Sequence[Step]]], dialogue: RulesAndStories
) -> bool:
    """Whether the message would be answered otherwise without that action before it."""
    usual = [(it, opening(it)) for it in dialogue.blocks if intent in opening_intents(it)]
    if any(isinstance(it, Rule) for it, _ in usual) and not any(isinstance(it, Rule) for it, _ in turns):
        return False
    with suppress(NotConvertibleError):
        return tree_of(_ways(usual, dialogue), turns[0][0].source) != tree
    return True


def _last_actions(tree: Tree) -> Iterator[str]:
    match tree[-1:]:
        case [Run(action)]:
            yield action
        case [Fork(branches, otherwise)]:
            for branch in (*(it for _, it in branches), otherwise or ()):
                yield from _last_actions(branch)


def _turns_after(action: str, dialogue: RulesAndStories) -> Iterator[tuple[Block, Sequence[Step]]]:
    for block in dialogue.blocks:
        for index in (index for index, step in enumerate(block.steps) if is_action(step, action)):
            rest = _from_next_event(block.steps[index + 1 :])
            for other, steps in dialogue.after_checkpoints(rest) or [(block, rest)]:
                if (turn := _from_next_event(steps)) and intents_of(turn[0]):
                    yield other, turn


def _from_next_event(steps: Sequence[Step]) -> list[Step]:
    return list(dropwhile(lambda it: isinstance(it, SlotStep) or is_loop_end(it), steps))
