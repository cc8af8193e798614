"""Stories and rules as they were written, before checkpoints and alternatives are expanded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rejoinder.errors import Source
from rejoinder.jsontext import Json


@dataclass(frozen=True, slots=True)
class UserStep:
    """`intent`, `user` or both. Entities are shaped as in a parse result."""

    intent: str | None = None
    text: str | None = None
    entities: Sequence[Json] = ()
    source: Source = field(default_factory=Source)


@dataclass(frozen=True, slots=True)
class ActionStep:
    """`action`, or the text of an end-to-end `bot` step."""

    name: str | None = None
    text: str | None = None
    source: Source = field(default_factory=Source)


@dataclass(frozen=True, slots=True)
class SlotStep:
    """One item of `slot_was_set`. `has_value` is false for a bare slot name."""

    name: str
    value: Any = None
    has_value: bool = True
    source: Source = field(default_factory=Source)


@dataclass(frozen=True, slots=True)
class LoopStep:
    name: str | None
    source: Source = field(default_factory=Source)


@dataclass(frozen=True, slots=True)
class OrStep:
    alternatives: Sequence[Sequence[UserStep | SlotStep]]
    source: Source = field(default_factory=Source)


@dataclass(frozen=True, slots=True)
class CheckpointStep:
    name: str
    conditions: Mapping[str, Any] = field(default_factory=dict)
    source: Source = field(default_factory=Source)


Step = UserStep | ActionStep | SlotStep | LoopStep | OrStep | CheckpointStep


@dataclass(frozen=True)
class Story:
    name: str
    steps: Sequence[Step]
    source: Source = field(default_factory=Source)


@dataclass(frozen=True)
class Rule:
    name: str
    steps: Sequence[Step]
    conditions: Sequence[SlotStep | LoopStep] = ()
    conversation_start: bool = False
    wait_for_user_input: bool = True
    source: Source = field(default_factory=Source)


@dataclass(frozen=True)
class StoryData:
    stories: Sequence[Story] = ()
    rules: Sequence[Rule] = ()


def all_steps(stories: StoryData) -> Iterator[Step]:
    """Every step, with rules' conditions and the alternatives of each `or`."""
    blocks: list[Story | Rule] = [*stories.stories, *stories.rules]
    for block in blocks:
        yield from block.conditions if isinstance(block, Rule) else ()
        for step in block.steps:
            if isinstance(step, OrStep):
                yield from (inner for choice in step.alternatives for inner in choice)
            else:
                yield step
