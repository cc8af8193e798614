"""The policies that stand in for `TEDPolicy` and `UnexpecTEDIntentPolicy`, end-to-end steps included."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from rejoinder.conversation.events import ActionExecuted, UserUttered
from rejoinder.conversation.names import ACTION_LISTEN, ACTION_UNLIKELY_INTENT, INTENT_FALLBACK
from rejoinder.dialogue.policy import ChoicePoint, Proposal, Reason, stored_reason
from rejoinder.dialogue.scorer import Scorer, step_of
from rejoinder.dialogue.situation import Situation
from rejoinder.jsontext import Json

# A message longer than this is judged by its beginning.
_LONGEST = 500

# Other actions are reported with a score of zero.
_LEAST_SCORE = 0.001
_SAME_WORDS = 0.95


class Wordings:
    """Cosine similarity of character n-grams, which needs no tokeniser and so suits every script."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts
        holders = defaultdict(list)
        for index, text in enumerate(texts):
            for gram in _grams(text):
                holders[gram].append(index)
        # An n-gram that no step has weighs as much as the rarest that one has.
        self._rarest = self._rarity(1)
        self._holders = {gram: (np.array(found), self._rarity(len(found))) for gram, found in holders.items()}
        self._norms = np.full(len(texts), 1e-9)
        for found, weight in self._holders.values():
            self._norms[found] += weight
        self.closest = lru_cache(maxsize=256)(self._closest)

    def _rarity(self, holders: int) -> float:
        return (1 + math.log((1 + len(self._texts)) / (1 + holders))) ** 2

    def _closest(self, text: str) -> tuple[str, float]:
        shared, norm = np.zeros(len(self._texts)), 1e-9
        for gram in _grams(text):
            found, weight = self._holders.get(gram, (None, self._rarest))
            norm += weight
            if found is not None:
                shared[found] += weight
        similarities = shared / np.sqrt(self._norms * norm)
        best = int(similarities.argmax())
        return self._texts[best], round(float(similarities[best]), 6)


def _grams(text: str) -> list[str]:
    folded = unicodedata.normalize("NFKC", text[:_LONGEST]).casefold()
    words = "".join(" " if unicodedata.category(char)[0] == "P" else char for char in folded).split()
    line = f" {' '.join(words) or folded} "
    return list(
        dict.fromkeys(line[at : at + size] for size in (2, 3, 4) for at in range(len(line) - size + 1))
    )


class LearnedPolicy:
    def __init__(self, stored: Json, folder: Path) -> None:
        self._scorer = Scorer.load(stored, folder)
        self._window: int = stored["window"]
        self._origins: list[list[str | int]] = stored["origins"]
        self._wordings = Wordings(stored["texts"]) if stored["texts"] else None
        self._threshold: float = stored["e2e_confidence_threshold"]
        self.can_overrule = bool(self._wordings)

    def propose(self, point: ChoicePoint) -> Proposal:
        recent = list(point.up_to_now()[0][-self._window :])
        if not self._wordings:
            return self._proposal(recent)
        closest = self._wordings.closest
        recent = [it._replace(text=closest(it.text)[0]) if it.text else it for it in recent]
        by_intent, message = self._proposal(recent), point.tracker.applied_state.latest_message
        if not point.now.follows_user or not (text := point.now.by_text(message).text):
            return by_intent
        known, similarity = closest(text)
        said = recent[-1]._replace(intent=None, text=known, entities=())
        by_text = self._proposal([*recent[:-1], said], similarity)._replace(is_end_to_end=True)
        return by_text if self._words_say_more(point, message, by_text, by_intent, similarity) else by_intent

    def _words_say_more(
        self,
        point: ChoicePoint,
        message: UserUttered,
        by_text: Proposal,
        by_intent: Proposal,
        similarity: float,
    ) -> bool:
        """Words win over every rule, so they must be surer than the intent is."""
        confidence = max(by_text.scores.values(), default=0.0)
        if confidence <= self._threshold:
            return False
        if similarity >= _SAME_WORDS or not message.intent_name or message.intent_name == INTENT_FALLBACK:
            return True
        return confidence > point.certainty(True) * max(by_intent.scores.values(), default=1.0)

    def _proposal(self, recent: Sequence[Situation], trust: float = 1.0) -> Proposal:
        scorer = self._scorer
        if not scorer.knows(f"last\t{step_of(recent[-1])}"):
            # Stories say nothing of this step. A message is left to the fallback; an action ends the turn.
            return Proposal(
                {} if recent[-1].follows_user else {ACTION_LISTEN: 1.0}, lambda _: Reason("guess")
            )
        shares = zip(scorer.labels, scorer.probabilities(recent), strict=True)
        scores = {action: score for action, share in shares if (score := trust * share) >= _LEAST_SCORE}

        def explain(action: str) -> Reason:
            origin = scorer.nearest_origin(recent, action)
            return (
                Reason("guess") if origin is None else stored_reason("similar story", self._origins[origin])
            )

        return Proposal(scores, explain)


class UnlikelyIntentPolicy:
    can_overrule = False

    def __init__(self, stored: Json, folder: Path) -> None:
        self._scorer = Scorer.load(stored, folder)
        self._window: int = stored["window"]
        self._thresholds: dict[str, float] = stored["thresholds"]
        self._ranking_length: int = stored["ranking_length"]

    def propose(self, point: ChoicePoint) -> Proposal:
        intent, scorer = point.now.intent, self._scorer
        is_new = point.now.follows_user and not isinstance(point.tracker.latest_applied, ActionExecuted)
        if not is_new or intent not in self._thresholds:
            return Proposal()
        if not (before := point.up_to_now()[0][-self._window - 1 : -1]):
            return Proposal()
        scores = scorer.probabilities(before)
        score = scores[scorer.column_of[intent]]
        if score >= self._thresholds[intent] or score == max(scores):
            return Proposal()
        ranking = sorted(zip(scorer.labels, scores, strict=True), key=lambda ranked: -ranked[1])
        metadata = {
            "query_intent": self._candidate(intent, score),
            "ranking": [self._candidate(*ranked) for ranked in ranking[: self._ranking_length or None]],
        }
        reason = Reason("unlikely intent", intent)
        return Proposal({ACTION_UNLIKELY_INTENT: 1.0}, lambda _: reason, action_metadata=metadata)

    def _candidate(self, intent: str, score: float) -> Json:
        threshold = self._thresholds.get(intent)
        severity = None if threshold is None else threshold - score
        return {"name": intent, "score": score, "threshold": threshold, "severity": severity}
