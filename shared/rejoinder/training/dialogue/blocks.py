"""Stories and rules cut into blocks at each checkpoint and `or`, and how those blocks join."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from rejoinder.conversation import events as ev
from rejoinder.conversation.names import ACTION_LISTEN, ACTION_RULE_SNIPPET
from rejoinder.dialogue.situation import UNSET
from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain
from rejoinder.project.nodes import located
from rejoinder.project.stories import (
    ActionStep,
    CheckpointStep,
    LoopStep,
    OrStep,
    Rule,
    SlotStep,
    Step,
    Story,
    UserStep,
)

logger = logging.getLogger(__name__)

# Where blocks meet: a checkpoint's name, or an object that stands for the two sides of an `or`.
Joint = object
START: Joint = object()

_BARE_VALUES: Mapping[str, Any] = {"text": "filled", "list": ["filled"]}

# The events that may be walked beyond the first path through each block.
MAX_EVENTS = 100_000
_FEWEST_PATHS = 8
# Each block that closes a cycle gets this many turns, as in Rasa.
_LAPS = 3
_MOST_LAPS = 30


@dataclass(eq=False)
class Block:
    """Each event's metadata has the `story` and `step` that it came from."""

    story: Story | Rule
    # Each with the slot values that it asks for.
    starts: list[tuple[Joint, Mapping[str, Any]]]
    events: list[ev.Event] = field(default_factory=list)
    ends: list[Joint] = field(default_factory=list)

    # These two are read only once the block is complete, and then for every path through it.
    @cached_property
    def loops(self) -> frozenset[str]:
        return frozenset(it.name for it in self.events if isinstance(it, ev.ActiveLoop) and it.name)

    @cached_property
    def texts(self) -> list[str]:
        return [it.text or "" for it in self.events if isinstance(it, ev.UserUttered)]


class Cutter:
    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._filled_by: dict[tuple[Any, ...], list[str]] = {}
        for slot in domain.slots if domain.store_entities_as_slots else ():
            for mapping in slot.mappings:
                conditions = mapping.get("conditions") or [{}]
                if mapping.get("type") == "from_entity" and conditions[0].get("active_loop") is None:
                    self._filled_by.setdefault(_label(mapping), []).append(slot.name)

    def blocks(self, story: Story | Rule) -> list[Block]:
        blocks = [Block(story, [])]
        for step in _all_steps(story):
            block = blocks[-1]
            if isinstance(step, CheckpointStep):
                self._add_checkpoint(blocks, step)
                continue
            if block.ends:
                blocks.append(block := Block(story, [(end, {}) for end in block.ends]))
            if isinstance(step, OrStep):
                fork, join = object(), object()
                block.ends.append(fork)
                for choice in step.alternatives:
                    events = [event for inner in choice for event in self._events(story, inner)]
                    blocks.append(Block(story, [(fork, {})], events, [join]))
                blocks.append(Block(story, [(join, {})]))
            else:
                block.events += self._events(story, step)
        if not blocks[0].starts:
            blocks[0].starts.append((START, {}))
        if not blocks[-1].ends:
            blocks[-1].events.append(_listen(story, story.steps[-1] if story.steps else None))
        return blocks

    def _add_checkpoint(self, blocks: list[Block], step: CheckpointStep) -> None:
        if len(blocks) == 1 and not blocks[0].events:
            blocks[0].starts.append((step.name, step.conditions))
            return
        if step.conditions:
            raise ProjectError(
                "Only a checkpoint that starts a story can have conditions. Move these there.", step.source
            )
        blocks[-1].ends.append(step.name)

    def _events(self, story: Story | Rule, step: Step) -> Iterator[ev.Event]:
        origin, null = {"story": story, "step": step}, UNSET if isinstance(story, Rule) else None
        match step:
            case UserStep():
                yield _listen(story, step)
                intent = {"name": step.intent and step.intent.partition("/")[0], "confidence": 1.0}
                yield ev.UserUttered(step.text, intent, list(step.entities), metadata=origin)
                yield from self.slots_from(step.entities)
            case ActionStep():
                yield ev.ActionExecuted(step.name, action_text=step.text, metadata=origin)
            case SlotStep():
                value = step.value if step.has_value else self._bare_value(step)
                yield ev.SlotSet(step.name, null if value is None else value, metadata=origin)
            case LoopStep():
                yield ev.ActiveLoop(step.name or null, metadata=origin)

    def slots_from(self, entities: Sequence[Json]) -> list[ev.SlotSet]:
        values: dict[str, list[Any]] = {}
        for entity in entities:
            for name in self._filled_by.get(_label(entity), ()):
                values.setdefault(name, []).append(entity.get("value"))
        slots = self._domain.slots_by_name
        return [ev.SlotSet(name, it if slots[name].type == "list" else it[-1]) for name, it in values.items()]

    def _bare_value(self, step: SlotStep) -> Any:
        slot = self._domain.slots_by_name.get(step.name)
        if slot and slot.influence_conversation and slot.type not in _BARE_VALUES:
            message = f"The {slot.type} slot '{slot.name}' is read as empty here. Give it a value."
            logger.warning(located(step.source, message))
        return _BARE_VALUES.get(slot.type) if slot else None


def _all_steps(story: Story | Rule) -> Sequence[Step]:
    """In a rule, `...` stands for whatever comes before or after it."""
    if isinstance(story, Story):
        return story.steps
    anything = [ActionStep(ACTION_RULE_SNIPPET, source=story.source)]
    before = () if story.conversation_start else anything
    return [*story.conditions, *before, *story.steps, *(() if story.wait_for_user_input else anything)]


def _listen(story: Story | Rule, step: Step | None) -> ev.ActionExecuted:
    """Nobody writes the listening that comes before each message and at the end."""
    implied = ActionStep(ACTION_LISTEN, source=step.source if step else story.source)
    return ev.ActionExecuted(ACTION_LISTEN, metadata={"story": story, "step": implied, "implied": True})


def _label(entity_or_mapping: Json) -> tuple[Any, ...]:
    return tuple(entity_or_mapping.get(key) for key in ("entity", "role", "group"))


class Gate(NamedTuple):
    """The blocks that go on from one joint under the same conditions."""

    conditions: Mapping[str, Any]
    blocks: list[Block]


class Graph:
    def __init__(self, blocks: Sequence[Block]) -> None:
        gates: dict[Joint, dict[str, Gate]] = defaultdict(dict)
        for block in blocks:
            for joint, conditions in block.starts:
                gates[joint].setdefault(repr(conditions), Gate(conditions, [])).blocks.append(block)
        self.gates = {joint: list(group.values()) for joint, group in gates.items()}
        self.order = self._in_order()
        self._position = {joint: index for index, joint in enumerate(self.order)}

    def leads_on(self, block: Block) -> list[Joint]:
        return [joint for joint in block.ends if joint in self.gates]

    def leads_only_back(self, block: Block, entered_at: Joint) -> bool:
        positions = [self._position[joint] for joint in self.leads_on(block)]
        return bool(positions) and max(positions) <= self._position[entered_at]

    def budget(self) -> tuple[int, int]:
        """How many laps to walk and how many paths to let through a gate. Extra laps are given up first."""
        closing = Counter(
            end
            for joint in self.order
            for end in self._next(joint)
            if self._position[end] <= self._position[joint]
        )
        laps, limit = min(_LAPS * max(closing.values(), default=1), _MOST_LAPS), MAX_EVENTS
        while laps > _LAPS and self._cost(laps, limit) > MAX_EVENTS:
            laps -= 1
        while limit > _FEWEST_PATHS and self._cost(laps, limit) > MAX_EVENTS:
            limit = max(limit * 2 // 3, _FEWEST_PATHS)
        return laps, limit

    def _cost(self, laps: int, limit: int) -> int:
        arriving, total = Counter({START: 1}), 0
        for joint in self.order * laps:
            if count := min(arriving.pop(joint, 0), limit):
                for block in self._blocks_from(joint):
                    total += (count - 1) * (len(block.events) + 1)
                    arriving.update(dict.fromkeys(block.ends, count))
            if total > MAX_EVENTS:
                break
        return total

    def _blocks_from(self, joint: Joint) -> list[Block]:
        return [block for gate in self.gates.get(joint, ()) for block in gate.blocks]

    def _next(self, joint: Joint) -> list[Joint]:
        return [end for block in self._blocks_from(joint) for end in self.leads_on(block)]

    def _in_order(self) -> list[Joint]:
        """Each joint before those that it leads to, except where that closes a cycle."""
        done, seen = [], {START}
        stack: list[tuple[Joint, Iterator[Joint]]] = [(START, reversed(self._next(START)))]
        while stack:
            later = next((joint for joint in stack[-1][1] if joint not in seen), None)
            if later is None:
                done.append(stack.pop()[0])
            else:
                seen.add(later)
                stack.append((later, reversed(self._next(later))))
        return done[::-1]
