"""What the learned policies are shown: the stories as written, and some told one after another."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rejoinder.conversation.names import ACTION_UNLIKELY_INTENT
from rejoinder.dialogue.situation import Situation, Slots
from rejoinder.training.dialogue.examples import Example


class Lesson(NamedTuple):
    recent: tuple[Situation, ...]
    label: str
    example: Example
    is_written: bool = True


def written(examples: Sequence[Example], window: int) -> list[Lesson]:
    lessons: dict[tuple[tuple[Situation, ...], str], Lesson] = {}
    has_warnings = any(example.action == ACTION_UNLIKELY_INTENT for example in examples)
    for example in examples:
        if example.is_predictable and example.action != ACTION_UNLIKELY_INTENT:
            recent = example.recent(window)
            if has_warnings:
                recent = tuple(it for it in recent if it.action != ACTION_UNLIKELY_INTENT)
            lessons.setdefault((recent, example.action), Lesson(recent, example.action, example))
    return [lesson for lesson in lessons.values() if lesson.recent]


def glued(
    endings: Sequence[Example], originals: Sequence[Lesson], window: int, count: int, seed: int
) -> Iterator[Lesson]:
    """Teaches that a story may begin where another ended, with that one's slots still set.

    Where the stories say what to do with such slots, they stand, and the glued story stops.
    """
    draw = random.Random(seed)
    firsts = [ending for ending in endings if ending.earlier and not ending.situation.loop]
    shown: dict[Situation, set[str]] = defaultdict(set)
    for lesson in originals:
        shown[lesson.recent[-1]].add(lesson.label)
    seen = {lesson[:2] for lesson in originals}
    seconds = draw.sample(endings, len(endings))
    for index in range(count if firsts else 0):
        for lesson in _one_after_another(draw.choice(firsts), seconds[index % len(seconds)], window):
            if lesson.label not in shown.get(lesson.recent[-1], {lesson.label}):
                break
            if lesson[:2] not in seen:
                seen.add(lesson[:2])
                yield lesson


def _one_after_another(first: Example, second: Example, window: int) -> Iterator[Lesson]:
    opening, *steps = list(second.backwards())[::-1]
    recent = first.recent(window)
    for example in steps if opening.is_predictable else ():
        if ACTION_UNLIKELY_INTENT in (example.action, example.situation.action):
            return
        recent = (*recent, example.situation._replace(slots=_with_leftovers(example, first)))[-window:]
        yield Lesson(recent, example.action, example, is_written=False)


def _with_leftovers(example: Example, earlier: Example) -> Slots:
    set_since = example.state.slots
    own = (slot for slot in example.situation.slots if slot[0] in set_since)
    return tuple(sorted([*own, *(slot for slot in earlier.situation.slots if slot[0] not in set_since)]))
