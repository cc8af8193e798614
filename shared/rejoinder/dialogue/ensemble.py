"""Asks the policies and takes the most confident answer, or else falls back."""

import json
from pathlib import Path
from typing import NamedTuple, Self

from rejoinder.conversation.events import DefinePrevUserUtteredFeaturization, Event
from rejoinder.conversation.names import ACTION_LISTEN
from rejoinder.conversation.tracker import Tracker
from rejoinder.dialogue.history import HistorySummariser, Needs
from rejoinder.dialogue.memoization import MemoizationPolicy
from rejoinder.dialogue.policy import ChoicePoint, OwnPolicy, Prediction, Proposal, Proposer, Reason
from rejoinder.dialogue.rules import RulePolicy
from rejoinder.dialogue.situation import Observer
from rejoinder.errors import NewerModelError
from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain

FORMAT = 1
POLICIES_FILE = "policies.json"


class FallbackPolicy:
    can_overrule = False

    def __init__(self, stored: Json) -> None:
        self._settings = stored

    def propose(self, point: ChoicePoint) -> Proposal:
        settings = self._settings
        if point.now.action in (settings["nlu_action"], settings["core_action"]):
            scores = {ACTION_LISTEN: 1.0}
        elif point.now.follows_user and self._is_unclear(point):
            scores = {settings["nlu_action"]: 1.0}
        else:
            scores = {settings["core_action"]: settings["core_threshold"]}
        return Proposal(scores, lambda _: Reason("fallback"))

    def _is_unclear(self, point: ChoicePoint) -> bool:
        if point.certainty(use_nlu_confidence=True) < self._settings["nlu_threshold"]:
            return True
        match point.tracker.latest_message.parse_data.get("intent_ranking"):
            case [{"confidence": float(first)}, {"confidence": float(second)}, *_]:
                return bool(first - second < self._settings["ambiguity_threshold"])
        return False


class _Standing(NamedTuple):
    """The rank of a proposal.

    Greater is better. Policies are asked in order of priority, so a tie goes to the earlier.
    """

    ignores_user: bool
    is_end_to_end: bool
    confidence: float


class Ensemble:
    def __init__(
        self, policies: list[tuple[str, Proposer]], summariser: HistorySummariser, domain: Domain
    ) -> None:
        self.summariser = summariser
        self._policies = policies
        self._order = {action: index for index, action in enumerate(domain.action_names_or_texts)}

    @classmethod
    def load(cls, folder: Path, domain: Domain) -> Self:
        stored = json.loads((folder / POLICIES_FILE).read_bytes())
        if stored["format"] > FORMAT:
            raise NewerModelError
        by_priority = sorted(stored["policies"], key=lambda policy: -policy["priority"])
        policies = [(policy["name"], _proposer(policy, folder, domain)) for policy in by_priority]
        return cls(policies, HistorySummariser(Observer(domain), Needs(**stored["needs"])), domain)

    def predict(self, tracker: Tracker) -> Prediction:
        past = tracker.summary(self.summariser)
        now = self.summariser.observer.observe(tracker.applied_state).by_intent()
        point = ChoicePoint(tracker, self.summariser, past, now)
        events: list[Event] = []
        winner, best, standing = None, Proposal(), _Standing(False, False, -1.0)
        scores: dict[str, float] = {}
        for name, policy in self._policies:
            if standing >= (False, False, 1.0) and not policy.can_overrule:
                continue
            proposal = policy.propose(point)
            events += proposal.events
            allowed = {it: score for it, score in proposal.scores.items() if score and it != past.rejected}
            rival = _Standing(proposal.ignores_user, proposal.is_end_to_end, max([0.0, *allowed.values()]))
            if rival > standing:
                winner, best, scores, standing = name, proposal, allowed, rival
        if tracker.latest_action_name == ACTION_LISTEN:
            events.append(DefinePrevUserUtteredFeaturization(best.is_end_to_end))
        tied = (action for action, score in scores.items() if score == standing.confidence)
        action = min(tied, key=self._order.__getitem__, default=ACTION_LISTEN)
        return Prediction(
            action,
            winner,
            max(standing.confidence, 0.0),
            scores,
            events,
            best.hide_rule_turn,
            best.is_end_to_end,
            best.action_metadata,
            lambda: best.explain(action) if scores else Reason("no prediction"),
        )


def _proposer(stored: Json, folder: Path, domain: Domain) -> Proposer:
    match stored["kind"]:
        case "rules":
            return RulePolicy(stored)
        case "memoization":
            return MemoizationPolicy(stored)
        case "fallback":
            return FallbackPolicy(stored)
        case "learned" | "unexpected" as kind:
            # Only these need numpy.
            from rejoinder.dialogue.learned import LearnedPolicy, UnlikelyIntentPolicy

            return (LearnedPolicy if kind == "learned" else UnlikelyIntentPolicy)(stored, folder)
    return OwnPolicy(stored, domain)
