"""Which thresholds would have served best on messages that the model had not seen."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rejoinder.conversation.names import INTENT_FALLBACK
from rejoinder.conversation.selections import selection_for
from rejoinder.evaluation.nlu import before_the_fallback
from rejoinder.jsontext import Json
from rejoinder.nlu.thresholds import Guess, Thresholds
from rejoinder.project.nlu_data import Example
from rejoinder.project.yaml_io import dump_yaml

# One wrong answer is as bad as this many needless fallbacks.
COST_OF_WRONG = 4
# Examples hold few messages that are off the topic, so they cannot show what a lower threshold lets in.
LOWEST = 0.3
FEWEST_IN_ALL = 50
FEWEST_FOR_A_LABEL = 10
# A threshold of its own must gain more than one lucky example could.
_LEAST_GAIN = COST_OF_WRONG + 1
STEPS = [step / 20 for step in range(20)]


class Trial(NamedTuple):
    """One example, and what the model made of it."""

    example: Example
    # The classifier's choice, whatever the fallback made of it.
    guess: Guess
    # Its confidence in the example's own label.
    own_confidence: float

    @classmethod
    def of(cls, example: Example, parsed: Json) -> "Trial":
        best, ranking = before_the_fallback(parsed)
        guess = Guess.of(best, ranking, parsed)
        own = next((it["confidence"] for it in ranking if it["name"] == example.intent), 0.0)
        if example.is_retrieval and best["name"] == example.intent:
            keys = selection_for(example.intent, parsed).get("ranking", ())
            own = next((it["confidence"] for it in keys if it["intent_response_key"] == example.label), 0.0)
        return cls(example, guess, own)

    @property
    def has_guess(self) -> bool:
        return self.guess.label not in ("", INTENT_FALLBACK)

    @property
    def is_right(self) -> bool:
        # Without a selector, or without a key in the example, the intent is all there is to get right.
        if self.example.is_retrieval and "/" in self.guess.label:
            return self.guess.label == self.example.label
        return self.guess.label.partition("/")[0] == self.example.intent


class Tally(NamedTuple):
    answered: int
    wrong: int
    total: int

    @property
    def worth(self) -> int:
        return self.answered - self.wrong - COST_OF_WRONG * self.wrong

    def __str__(self) -> str:
        return f"{self.answered} of {self.total} answered, {self.wrong} wrongly"


def tally(trials: Sequence[Trial], thresholds: Thresholds) -> Tally:
    answered = [it for it in trials if it.has_guess and thresholds.accept(it.guess)]
    return Tally(len(answered), sum(not it.is_right for it in answered), len(trials))


def curve(trials: Sequence[Trial], ambiguity: float) -> dict[float, Tally]:
    return {step: tally(trials, Thresholds(step, ambiguity)) for step in STEPS}


@dataclass(frozen=True)
class Recommendation:
    thresholds: Thresholds
    # Why each label has a threshold of its own.
    reasons: dict[str, str]
    # The labels that were guessed too seldom to be judged.
    too_few: list[str]

    def as_yaml(self) -> str:
        return "\n".join(self._lines()) + "\n"

    def _lines(self) -> Iterator[str]:
        yield "  - name: FallbackClassifier"
        yield f"    threshold: {self.thresholds.general}"
        yield f"    ambiguity_threshold: {self.thresholds.ambiguity}"
        if self.thresholds.by_label:
            yield "    thresholds:"
        for label, least in sorted(self.thresholds.by_label.items()):
            yield f"      {dump_yaml({label: least}).strip()}  # {self.reasons[label]}"


def recommend(trials: Sequence[Trial], present: Thresholds) -> Recommendation | None:
    """None if there are too few. A threshold that the project has set is kept, since it knows the stakes."""
    if sum(it.has_guess for it in trials) < FEWEST_IN_ALL:
        return None
    steps = [step for step in STEPS if step >= LOWEST]
    worth = {step: tally(trials, replace(present, general=step)).worth for step in steps}
    general = max(steps, key=lambda step: (worth[step], -abs(step - present.general)))
    if worth[general] - tally(trials, present).worth < _LEAST_GAIN and present.general >= LOWEST:
        general = present.general
    base = replace(present, general=general)

    groups: defaultdict[str, list[Trial]] = defaultdict(list)
    for trial in trials:
        if trial.has_guess:
            groups[trial.guess.label].append(trial)
    chosen, reasons = dict(present.by_label), dict.fromkeys(present.by_label, "yours, kept")
    for label, group in groups.items():
        if len(group) < FEWEST_FOR_A_LABEL:
            continue
        tried = {step: tally(group, replace(base, by_label={label: step})) for step in steps}
        best = max(steps, key=lambda step: (tried[step].worth, -abs(step - general)))
        without = tally(group, base)
        if tried[best].worth - without.worth < _LEAST_GAIN:
            continue
        if label in chosen:
            reasons[label] += f": {without}; at {best}, {tried[best]}"
        elif label.partition("/")[0] not in present.by_label:
            chosen[label], reasons[label] = best, f"{tried[best]}; without it, {without}"
    too_few = {it.example.label for it in trials if len(groups[it.example.label]) < FEWEST_FOR_A_LABEL}
    return Recommendation(replace(base, by_label=chosen), reasons, sorted(too_few))
