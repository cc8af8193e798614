"""The events that still count, as a stack in which every frame keeps the state it led to.

Undoing is then a pop, copying is free, and nothing is replayed. The bottom of a long stack can be cut off;
whatever reaches the cut raises `CutReachedError`, and the tracker answers by reading the log.
"""

from collections.abc import Container, Iterator
from typing import Any, Protocol, TypeVar

from rejoinder.conversation import events as ev
from rejoinder.conversation.state import INITIAL, State, apply

Summary = TypeVar("Summary")

_HIDDEN_BY_LOOP = (ev.ActionExecuted, ev.UserUttered, ev.DefinePrevUserUtteredFeaturization)


class Summariser(Protocol[Summary]):
    """A fold over the applied events whose value stays small however many there are.

    Policies see the past through one. Each frame remembers its value, so a turn pays only for its own events.
    """

    @property
    def key(self) -> str:
        """Changes whenever stored summaries would no longer be right."""

    def start(self) -> Summary: ...

    def step(self, summary: Summary, before: State, event: ev.Event) -> Summary:
        """Must leave `summary` unchanged, since earlier frames still hold it."""

    def dump(self, summary: Summary) -> Any:
        """As a JSON value."""

    def load(self, stored: Any) -> Summary: ...


class CutReachedError(Exception):
    """What is needed lies below the frames in memory."""


class Frame:
    """One applied event, the state that it led to, and the frame below it."""

    __slots__ = ("below", "depth", "event", "memo", "state")

    def __init__(self, state: State = INITIAL, depth: int = 0) -> None:
        self.state = state
        self.depth = depth
        self.event: ev.Event | None = None
        self.below: Frame | None = None
        self.memo: tuple[str, Any] | None = None

    def push(self, event: ev.Event) -> "Frame":
        frame = Frame(apply(self.state, event), self.depth + 1)
        frame.event, frame.below = event, self
        return frame

    def downwards(self) -> Iterator[tuple[ev.Event, "Frame"]]:
        """Each applied event, newest first, with the frame that it was applied to."""
        frame = self
        while frame.event and frame.below:
            yield frame.event, frame.below
            frame = frame.below
        if frame.depth:
            raise CutReachedError

    def summary(self, summariser: Summariser[Summary]) -> Summary:
        key, frame, unsummarised = summariser.key, self, []
        while not (frame.memo and frame.memo[0] == key) and frame.event and frame.below:
            unsummarised.append((frame, frame.below.state, frame.event))
            frame = frame.below
        if frame.memo and frame.memo[0] == key:
            summary: Summary = frame.memo[1]
        elif frame.depth:
            raise CutReachedError
        else:
            summary = summariser.start()
        for frame, before, event in reversed(unsummarised):
            summary = summariser.step(summary, before, event)
            frame.memo = (key, summary)
        return summary


def advance(top: Frame, event: ev.Event, loop_names: Container[str]) -> Frame:
    """The stack after one more event of the log."""
    match event:
        case ev.ActionExecuted() if event.action_name and event.action_name in loop_names:
            return _merge_loop_run(top, event.action_name) or top.push(event)
        case ev.SessionStarted() | ev.Restarted():
            return Frame()
        case ev.ActionReverted():
            return _pop_through(top, ev.ActionExecuted)
        case ev.UserUtteranceReverted():
            return _pop_through(_pop_through(top, ev.UserUttered), ev.ActionExecuted)
    return top.push(event)


def _pop_through(top: Frame, kind: type[ev.Event]) -> Frame:
    return next((below for event, below in top.downwards() if isinstance(event, kind)), None) or Frame()


def _merge_loop_run(top: Frame, loop: str) -> Frame | None:
    """Join a run of the loop to its previous one, or give None if it is the first or follows a detour.

    Stories show a form's happy path as one step, so the turns between its runs are dropped.
    """
    kept: list[ev.Event] = []
    frame, another_action_followed = top, False
    for event, below in top.downwards():
        match event:
            case ev.ActionExecuted() if event.action_name == loop:
                for survivor in reversed(kept):
                    frame = frame.push(survivor)
                return frame
            case ev.ActionExecuted():
                another_action_followed = event.action_name is not None
            case ev.ActiveLoop(name=None):
                return None
            case ev.ActionExecutionRejected() if event.action_name == loop:
                return None
            case ev.UserUttered() if another_action_followed:
                return None
        if not isinstance(event, _HIDDEN_BY_LOOP):
            kept.append(event)
        frame = below
    return None
