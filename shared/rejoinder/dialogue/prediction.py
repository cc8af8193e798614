"""What a policy proposes, and why."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from rejoinder.conversation.events import Event
from rejoinder.errors import Source
from rejoinder.jsontext import Json


@dataclass(frozen=True, slots=True)
class Reason:
    """`kind` is `rule`, `story`, `similar story`, `form`, `fallback` and so on; the first three are named."""

    kind: str
    name: str = ""
    source: Source = field(default_factory=Source)


@dataclass(frozen=True, slots=True)
class Prediction:
    # An action's name, or an end-to-end bot text.
    action: str
    policy: str | None
    confidence: float = 1.0
    # Of the actions that score above zero; empty means only `action` does.
    scores: Mapping[str, float] = field(default_factory=dict)
    # To be logged just before the action.
    events: Sequence[Event] = ()
    hide_rule_turn: bool = False
    is_end_to_end: bool = False
    action_metadata: Json | None = None
    explain: Callable[[], Reason | None] = field(default=lambda: None, compare=False)

    @property
    def reason(self) -> Reason | None:
        """Worked out only when it is asked for, since finding a similar story takes time."""
        return self.explain()
