"""Every way through the blocks that checkpoints and `or` join, within a budget."""

import logging
import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rejoinder.conversation import events as ev
from rejoinder.conversation.applied import Frame, advance
from rejoinder.dialogue.scorer import DEFAULT_WINDOW
from rejoinder.dialogue.situation import Observer, fingerprint
from rejoinder.errors import Source
from rejoinder.project.domain import Domain
from rejoinder.project.nodes import located
from rejoinder.project.stories import Rule, Story
from rejoinder.training.dialogue.blocks import START, Block, Cutter, Gate, Graph, Joint
from rejoinder.training.dialogue.examples import Example, ExampleMaker

logger = logging.getLogger(__name__)


class StoryPath(NamedTuple):
    top: Frame
    loops: frozenset[str] = frozenset()
    # The last block, and the same pair for the path before it.
    trail: tuple[Block, Any] | None = None
    # The fingerprint of all that the user wrote.
    wording: int = 0

    def through(self, block: Block) -> "StoryPath":
        top = self.top
        loops = self.loops | block.loops if block.loops else self.loops
        for event in block.events:
            if not _repeats_listening(top.event, event):
                top = advance(top, event, loops)
        return StoryPath(top, loops, (block, self.trail), fingerprint(block.texts, self.wording))

    def blocks(self) -> list[Block]:
        blocks, trail = [], self.trail
        while trail:
            block, trail = trail
            blocks.append(block)
        return blocks[::-1]

    def events(self) -> list[ev.Event]:
        """As they were written, which `top` does not show where a loop's runs were joined."""
        events: list[ev.Event] = []
        for event in (event for block in self.blocks() for event in block.events):
            if not (events and _repeats_listening(events[-1], event)):
                events.append(event)
        return events


@dataclass(eq=False, slots=True)
class _View:
    """A path as policies and checkpoints see it: its history, and what holds at its end."""

    path: StoryPath
    newest: Example | None
    present: Hashable


class Walk:
    """`window` is the most situations that any policy reads, or None if one reads them all.

    Paths that policies cannot tell apart count once, unless `by_wording` and the user's words differ.
    """

    def __init__(
        self,
        stories: Sequence[Story | Rule],
        domain: Domain,
        window: int | None = None,
        by_wording: bool = False,
    ) -> None:
        cutter = Cutter(domain)
        self._blocks = [block for story in stories for block in cutter.blocks(story)]
        self._graph = Graph(self._blocks)
        self._domain, self._window, self._by_wording = domain, window, by_wording
        self._maker = ExampleMaker(Observer(domain))
        self._asked_slots = sorted({slot for it in self._blocks for _, asked in it.starts for slot in asked})
        # The ends of paths that went no further for want of room, and the stories where that lost something.
        self._stopped: list[Example] = []
        self._cut_at: dict[Source, Story | Rule] = {}
        self.paths = self._walk()

    def endings(self) -> list[Example]:
        return [*self._newest(self.paths), *self._stopped]

    def _newest(self, paths: Iterable[StoryPath]) -> list[Example]:
        return [example for path in paths if (example := path.top.summary(self._maker))]

    def _walk(self) -> list[StoryPath]:
        graph, (laps, limit) = self._graph, self._graph.budget()
        waiting: dict[Joint, list[StoryPath]] = defaultdict(list, {START: [StoryPath(Frame())]})
        finished: dict[Block, list[StoryPath]] = {block: [] for block in self._blocks}
        entered: set[Block] = set()
        # The lap after the last only takes the ways out.
        for lap in range(1, laps + 2):
            for joint in filter(waiting.__contains__, graph.order):
                arrived = waiting.pop(joint)
                for gate in graph.gates.get(joint, ()):
                    admitted = self._admit(gate, arrived, limit)
                    for block in gate.blocks if admitted else ():
                        entered.add(block)
                        if lap > laps and graph.leads_only_back(block, joint):
                            self._stopped += self._newest(admitted)
                            continue
                        paths = [path.through(block) for path in admitted]
                        for later in graph.leads_on(block):
                            waiting[later] += paths
                        if not graph.leads_on(block):
                            finished[block] += paths
        self._warn(entered)
        return [it.path for it in self._distinct(path for paths in finished.values() for path in paths)]

    def _admit(self, gate: Gate, arrived: list[StoryPath], limit: int) -> list[StoryPath]:
        if gate.conditions:
            arrived = [path for path in arrived if self._meets(path, gate.conditions)]
        distinct = self._distinct(arrived)
        if len(distinct) <= limit:
            return [it.path for it in distinct]
        kept, is_enough = self._most_varied(distinct, limit)
        if not is_enough:
            story = gate.blocks[0].story
            self._cut_at.setdefault(story.source, story)
        self._stopped += [it.newest for it in distinct if it not in kept and it.newest]
        return [it.path for it in kept]

    def _most_varied(self, views: list[_View], limit: int) -> tuple[dict[_View, None], bool]:
        """Paths that differ in their last steps, and whether every difference that a policy sees is kept."""
        kept: dict[_View, None] = {}
        for depth in range(self._window or DEFAULT_WINDOW):
            kinds = {(it.newest and it.newest.recent(depth), it.present): it for it in (*views, *kept)}
            new, room = [it for it in kinds.values() if it not in kept], limit - len(kept)
            if len(new) > room:
                return kept | dict.fromkeys(random.Random(0).sample(new, room)), False
            kept |= dict.fromkeys(new)
        return kept, self._window is not None

    def _distinct(self, paths: Iterable[StoryPath]) -> list[_View]:
        firsts: dict[Hashable, _View] = {}
        for path in paths:
            state, newest = path.top.state, path.top.summary(self._maker)
            asked = [repr(state.slots.get(slot)) for slot in self._asked_slots]
            present = (self._maker.observer.observe(state), *asked)
            likeness = (newest and newest.whole, present, self._by_wording and path.wording)
            if likeness not in firsts:
                firsts[likeness] = _View(path, newest, present)
        return list(firsts.values())

    def _meets(self, path: StoryPath, conditions: Mapping[str, Any]) -> bool:
        def value(name: str) -> Any:
            slot = self._domain.slots_by_name.get(name)
            return slot and slot.coerce(path.top.state.slots.get(name, slot.initial_value))

        return all(value(name) == wanted for name, wanted in conditions.items())

    def _warn(self, entered: set[Block]) -> None:
        notes = []
        for block in self._blocks:
            story = block.story
            if block not in entered and isinstance(start := block.starts[0][0], str):
                notes.append(
                    (story.source, f"No story gets from the checkpoint '{start}' to '{story.name}'.")
                )
            if block.ends and not self._graph.leads_on(block):
                notes.append((story.source, f"No story goes on from the checkpoint '{block.ends[0]}'."))
        if cut := list(self._cut_at.values()):
            advice = "Fewer are cut if every story policy has a small max_history."
            notes.append(
                (
                    cut[0].source,
                    f"Checkpoints and 'or' make too many paths, so some were cut, first at '{cut[0].name}'. "
                    f"Every step is still used, though not after every history. {advice}",
                )
            )
        for note in dict.fromkeys(notes):
            logger.warning(located(*note))


def _repeats_listening(previous: ev.Event | None, event: ev.Event) -> bool:
    return "implied" in event.metadata and previous == event
