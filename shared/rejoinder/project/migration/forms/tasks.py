"""Merges the ways after an intent into one tree, and gives intents with the same tree one flow."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from rejoinder.errors import Source
from rejoinder.project.flows import PATTERN_PREFIX
from rejoinder.project.migration.forms.ways import (
    Fill,
    NotConvertibleError,
    Noted,
    RulesAndStories,
    Run,
    Way,
    When,
)


@dataclass(frozen=True)
class Fork:
    """The end of a tree's trunk. The first branch whose condition holds is taken."""

    branches: tuple[tuple[str, "Tree"], ...]
    # None if no rule says.
    otherwise: "Tree | None"


Tree = tuple[Run | Fill | Fork, ...]


@dataclass
class Task:
    """A flow to be written, with the intents that start it."""

    tree: Tree
    guard: str | None
    source: Source
    intents: list[str] = field(default_factory=list)
    id: str = ""

    @property
    def forms(self) -> list[str]:
        return list(dict.fromkeys(it.form for it in parts_of(self.tree) if isinstance(it, Fill)))

    @property
    def actions(self) -> list[str]:
        return [it.action for it in parts_of(self.tree) if isinstance(it, Run)]


def parts_of(tree: Tree) -> Iterator[Run | Fill | Fork]:
    for part in tree:
        yield part
        if isinstance(part, Fork):
            for branch in (*(it for _, it in part.branches), part.otherwise or ()):
                yield from parts_of(branch)


def find_tasks(
    dialogue: RulesAndStories, forms: Collection[str], taken: Mapping[str, str], flow_ids: Collection[str]
) -> tuple[list[Task], dict[str, NotConvertibleError]]:
    """The tasks that need only these forms, and by intent why others were passed over.

    `taken` has the flow that an intent triggers already.
    """
    tasks: dict[tuple[Tree, str | None], Task] = {}
    refused = {}
    for intent in dialogue.may_start(forms):
        try:
            if task := _task(intent, dialogue, forms, taken):
                tasks.setdefault((task.tree, task.guard), task).intents.append(intent)
        except NotConvertibleError as error:
            refused[intent] = error
    _name(list(tasks.values()), {*flow_ids})
    return list(tasks.values()), refused


def _task(
    intent: str, dialogue: RulesAndStories, forms: Collection[str], taken: Mapping[str, str]
) -> Task | None:
    ways, source = dialogue.ways_after(intent), dialogue.source_of(intent)
    filled = {part.form for way in ways for part in way if isinstance(part, Fill)}
    if filled.isdisjoint(forms):
        return None
    if others := sorted(filled - {*forms}):
        raise NotConvertibleError(source, f"It also leads to {', '.join(others)}, which is not converted.")
    if intent in taken:
        raise NotConvertibleError(source, f"It triggers the flow '{taken[intent]}' already.")
    tree = tree_of(ways, source)
    if not (isinstance(fork := tree[0], Fork) and fork.otherwise is None):
        return Task(tree, None, source)
    # Where no condition holds, the message is left to the stories.
    conditions = [condition for condition, _ in fork.branches]
    if len(conditions) == 1:
        return Task(fork.branches[0][1], conditions[0], source)
    return Task((Fork(fork.branches, ()),), " or ".join(f"({it})" for it in conditions), source)


def tree_of(ways: Sequence[Way], source: Source) -> Tree:
    return _merged([_Rest(way, {}) for way in ways], source)


@dataclass(frozen=True)
class _Rest:
    """What is left of a way, with what its story has said of each slot so far."""

    way: Way
    slots: Mapping[str, str]

    def past(self, count: int) -> "_Rest":
        noted = [
            it
            for it in takewhile(lambda it: isinstance(it, Noted), self.way[count:])
            if isinstance(it, Noted)
        ]
        return _Rest(
            self.way[count + len(noted) :], {**self.slots, **{it.slot: it.condition for it in noted}}
        )


def _merged(rests: Sequence[_Rest], source: Source) -> Tree:
    """A way that merely stops gives way to those that go on."""
    trunk: list[Run | Fill | Fork] = []
    while rests := [rest for it in rests if (rest := it.past(0)).way]:
        heads = [head for head in dict.fromkeys(it.way[0] for it in rests) if isinstance(head, Run | Fill)]
        if any(isinstance(it.way[0], When) for it in rests):
            return (*trunk, *_fork_of_rules(rests, source))
        if len(heads) > 1:
            return (*trunk, _fork_of_stories(heads, rests, source))
        trunk += heads
        rests = [it.past(1) for it in rests]
    return tuple(trunk)


def _fork_of_rules(rests: Sequence[_Rest], source: Source) -> Tree:
    groups: dict[tuple[str, ...], list[_Rest]] = {}
    for rest in rests:
        leading = [it for it in takewhile(lambda it: isinstance(it, When), rest.way) if isinstance(it, When)]
        groups.setdefault(tuple(sorted({it.condition for it in leading})), []).append(rest.past(len(leading)))
    trees = {conditions: _merged(group, source) for conditions, group in groups.items()}
    otherwise = trees.pop((), None)
    if all(tree == (otherwise or ()) for tree in trees.values()):
        return otherwise or ()
    # As among rules, the more specific wins.
    ordered = sorted(trees, key=len, reverse=True)
    return (Fork(tuple((" and ".join(it), trees[it]) for it in ordered), otherwise),)


def _fork_of_stories(heads: Sequence[Run | Fill], rests: Sequence[_Rest], source: Source) -> Fork:
    """Each branch is told by what all of its stories say of a slot, and none of the others."""
    branches, untold = [], []
    for head in heads:
        own = [it for it in rests if it.way[0] == head]
        others = [it.slots for it in rests if it.way[0] != head]
        shared = [pair for pair in own[0].slots.items() if all(pair in it.slots.items() for it in own)]
        telling = [pair for pair in shared if not any(pair in it.items() for it in others)]
        disputed = [pair for pair in telling if any(pair[0] in it for it in others)]
        if conditions := [condition for _, condition in disputed or telling]:
            branches.append((" and ".join(conditions), _merged(own, source)))
        else:
            untold.append(own)
    if len(untold) > 1:
        first, second = (it.action if isinstance(it, Run) else it.form for it in heads[:2])
        raise NotConvertibleError(
            source, f"Stories go on both with {first} and with {second}, and no slot says which."
        )
    otherwise = _merged(untold[0], source) if untold else branches.pop()[1]
    return Fork(tuple(branches), otherwise)


def _name(tasks: Sequence[Task], taken: set[str]) -> None:
    for task in tasks:
        if sum(task.forms[0] == other.forms[0] for other in tasks) > 1:
            name = task.intents[0]
        else:
            name = re.sub(r"^form_|_form$", "", task.forms[0])
        task.id = re.sub(r"[^\w]", "_", name).removeprefix(PATTERN_PREFIX) or "task"
        while task.id in taken:
            task.id += "_flow"
        taken.add(task.id)
