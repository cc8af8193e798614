"""The decisions that stories and rules show: a situation, what led to it, and the action to take."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from rejoinder.conversation import events as ev
from rejoinder.conversation.state import State
from rejoinder.dialogue.scorer import DEFAULT_WINDOW
from rejoinder.dialogue.situation import Observer, Situation, fingerprint
from rejoinder.errors import Source
from rejoinder.project.stories import Rule, Story

_LATEST = DEFAULT_WINDOW + 1


@dataclass(eq=False, slots=True)
class Example:
    """Paths that begin alike share their first examples."""

    earlier: "Example | None"
    state: State
    situation: Situation
    action: str
    story: Story | Rule
    source: Source
    # The fingerprint of every situation up to and including this one.
    whole: int
    # False for an action that opens a story: nothing in the story says why it ran.
    is_predictable: bool
    # The last few situations, which are asked for many times over.
    latest: tuple[Situation, ...]

    def backwards(self) -> Iterator["Example"]:
        example: Example | None = self
        while example:
            yield example
            example = example.earlier

    def recent(self, count: int) -> tuple[Situation, ...]:
        if count <= _LATEST:
            return self.latest[-count:] if count else ()
        situations: list[Situation] = []
        example: Example | None = self
        while example and len(situations) < count:
            situations.append(example.situation)
            example = example.earlier
        return tuple(situations[::-1])

    @property
    def origin(self) -> tuple[str, str, int]:
        return self.story.name, self.story.source.file, self.story.source.line


class ExampleMaker:
    """A `Summariser` whose summary is a path's newest example."""

    key = "examples"

    def __init__(self, observer: Observer) -> None:
        self.observer = observer

    def start(self) -> Example | None:
        return None

    def step(self, summary: Example | None, before: State, event: ev.Event) -> Example | None:
        if not isinstance(event, ev.ActionExecuted):
            return summary
        situation, origin = self.observer.observe(before), event.metadata
        return Example(
            summary,
            before,
            situation,
            event.action_name or event.action_text or "",
            origin["story"],
            origin["step"].source,
            fingerprint((situation,), summary.whole if summary else 0),
            is_predictable=summary is not None or "implied" in origin,
            latest=(*summary.latest[1 - _LATEST :], situation) if summary else (situation,),
        )

    def dump(self, summary: Example | None) -> Any:
        raise NotImplementedError("Examples are never stored.")

    def load(self, stored: Any) -> Example | None:
        raise NotImplementedError("Examples are never stored.")


def all_examples(endings: Iterable[Example]) -> list[Example]:
    """Each example of the paths once, after those that lead to it."""
    found: dict[Example, None] = {}
    for ending in endings:
        new = []
        for example in ending.backwards():
            if example in found:
                break
            new.append(example)
        found.update(dict.fromkeys(reversed(new)))
    return list(found)
