"""What a policy is shown and what it proposes, for the built-in ones and a project's own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from rejoinder.conversation.events import Event
from rejoinder.conversation.tracker import Tracker
from rejoinder.dialogue.history import HistorySummariser, Past, View
from rejoinder.dialogue.situation import Situation
from rejoinder.errors import ModelError, Source
from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain
from rejoinder.project.own_code import own_subclass

if TYPE_CHECKING:
    from rejoinder.project.stories import StoryData


@dataclass(frozen=True, slots=True)
class Reason:
    """Why an action was chosen.

    `kind` is `rule`, `story`, `similar story`, `form`, `fallback` and so on; the first three are named.
    """

    kind: str
    name: str = ""
    source: Source = field(default_factory=Source)


@dataclass(frozen=True, slots=True)
class Prediction:
    """The action that won, with its policy and its score."""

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

    def reason_json(self) -> Json | None:
        if (reason := self.reason) is None:
            return None
        return {
            "kind": reason.kind,
            "name": reason.name,
            "file": reason.source.file,
            "line": reason.source.line,
        }


@dataclass(slots=True)
class ChoicePoint:
    """A conversation that waits for its next action."""

    tracker: Tracker
    summariser: HistorySummariser
    past: Past
    now: Situation

    def up_to_now(self, view: View | None = None) -> tuple[tuple[Situation, ...], int]:
        return self.summariser.up_to_now(self.past, view or self.past.view, self.now)

    def certainty(self, use_nlu_confidence: bool) -> float:
        confidence = self.tracker.latest_message.intent.get("confidence") if use_nlu_confidence else None
        return float(confidence) if isinstance(confidence, int | float) else 1.0


class Proposal(NamedTuple):
    """One policy's scores for the next action."""

    scores: Mapping[str, float] = {}
    # Asked only of the winner, about the action that won.
    explain: Callable[[str], Reason | None] = lambda action: None
    events: Sequence[Event] = ()
    is_end_to_end: bool = False
    # True of a loop's own steps, which win over anything that the user's message suggests.
    ignores_user: bool = False
    hide_rule_turn: bool = False
    action_metadata: Json | None = None


class Proposer(Protocol):
    @property
    def can_overrule(self) -> bool:
        """Whether it must be asked even after a policy of higher priority was certain."""

    def propose(self, point: ChoicePoint) -> Proposal: ...


def stored_reason(kind: str, origin: Sequence[Any]) -> Reason:
    name, file, line = origin
    return Reason(kind, name, Source(file, line))


class Policy(ABC):
    """Subclass this, and name the class under `policies` by its import path."""

    # Settles a tie between equal scores. `priority` in config.yml overrides it.
    priority = 1

    def __init__(self, settings: Json, domain: Domain, learned: Any) -> None:
        self.settings = settings
        self.domain = domain
        self.learned = learned

    @classmethod
    def train(cls, settings: Json, domain: Domain, stories: "StoryData") -> Any:
        """Return what to keep in the model, as JSON values. It comes back as `self.learned`."""
        return None

    @abstractmethod
    def predict(self, tracker: Tracker) -> Mapping[str, float]:
        """Scores from 0 to 1 by action; empty to abstain. Several threads may call this at once."""


class OwnPolicy:
    """A project's `Policy`, as the ensemble asks it."""

    can_overrule = False

    def __init__(self, stored: Json, domain: Domain) -> None:
        self._name: str = stored["path"]
        self._policy = own_subclass(self._name, Policy)(stored["settings"], domain, stored["learned"])
        self._actions = frozenset(domain.action_names_or_texts)

    def propose(self, point: ChoicePoint) -> Proposal:
        scores = {action: float(score) for action, score in self._policy.predict(point.tracker).items()}
        for action, score in scores.items():
            if action not in self._actions or not 0 <= score <= 1:
                raise ModelError(
                    f"The policy '{self._name}' gave '{action}' a score of {score}. "
                    "It may score only the domain's actions, from 0 to 1."
                )
        return Proposal(scores, lambda _: Reason("policy", self._name))
