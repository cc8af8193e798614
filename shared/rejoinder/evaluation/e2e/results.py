"""What came of running a test case."""

from dataclasses import dataclass, field
from typing import Literal

from rejoinder.conversation.events import Event
from rejoinder.errors import Source
from rejoinder.project.e2e.cases import Case, Exchange

Outcome = Literal["passed", "failed", "not checked"]


@dataclass(frozen=True)
class Verdict:
    """The outcome of one check."""

    outcome: Outcome
    source: Source
    # The kind of check, or None for a fault of the case or the turn.
    kind: str | None = None
    expected: str = ""
    got: tuple[str, ...] = ()
    note: str | None = None


@dataclass
class Result:
    """The outcome of one test case."""

    case: Case
    # The turns that were played. A case ends at its first failure.
    turns: list[tuple[Exchange, list[Event]]] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def outcome(self) -> Outcome:
        if self.with_outcome("failed"):
            return "failed"
        return "not checked" if self.with_outcome("not checked") else "passed"

    @property
    def events(self) -> list[Event]:
        return [event for _, events in self.turns for event in events]

    def with_outcome(self, outcome: Outcome) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.outcome == outcome]
