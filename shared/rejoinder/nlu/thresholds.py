"""When `FallbackClassifier` turns a guess down. `test nlu` tries other thresholds by the same rule."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from rejoinder.conversation.selections import selection_for
from rejoinder.jsontext import Json


class Guess(NamedTuple):
    # With the response's key, as in `faq/hours`, if one was selected.
    label: str
    confidence: float
    # How far it is ahead of the next intent.
    lead: float = 1.0
    response_confidence: float = 1.0

    @classmethod
    def of(cls, intent: Json, ranking: list[Json], parsed: Json) -> Self:
        name = intent["name"] or ""
        lead = ranking[0]["confidence"] - ranking[1]["confidence"] if len(ranking) > 1 else 1.0
        response = selection_for(name, parsed).get("response") or {}
        if (key := response.get("intent_response_key") or "").startswith(f"{name}/"):
            return cls(key, intent["confidence"], lead, response.get("confidence", 1.0))
        return cls(name, intent["confidence"], lead)


@dataclass(frozen=True)
class Thresholds:
    general: float
    ambiguity: float
    by_label: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Json) -> Self:
        return cls(settings["threshold"], settings["ambiguity_threshold"], settings.get("thresholds") or {})

    def accept(self, guess: Guess) -> bool:
        intent, _, key = guess.label.partition("/")
        least, confidence = self.by_label.get(intent, self.general), guess.confidence
        if key and guess.label in self.by_label:
            least, confidence = self.by_label[guess.label], min(confidence, guess.response_confidence)
        # A faint guess cannot have much of a lead, so the full margin would undo a lowered threshold.
        margin = self.ambiguity * least / self.general if least < self.general else self.ambiguity
        return confidence >= least and guess.lead >= margin
