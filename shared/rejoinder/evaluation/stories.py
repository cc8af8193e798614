"""Runs test stories against a model, and compares each step with the prediction."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

from rejoinder.conversation import events as ev
from rejoinder.conversation.names import ACTION_LISTEN, ACTION_UNLIKELY_INTENT, WAITING_ACTIONS
from rejoinder.conversation.selections import selection_for
from rejoinder.dialogue.policy import Prediction
from rejoinder.errors import NoModelError
from rejoinder.evaluation.reports import classification_report, summary
from rejoinder.jsontext import Json
from rejoinder.model.model import Model
from rejoinder.project.entity_marks import annotate
from rejoinder.project.stories import ActionStep, SlotStep, Step, StoryData, UserStep
from rejoinder.training.dialogue.paths import StoryPath, Walk

_MEMORISING = ("RulePolicy", "MemoizationPolicy", "AugmentedMemoizationPolicy")
_TRIPPED = Prediction("circuit breaker tripped", None, 0.0)


class Line(NamedTuple):
    step: Step
    # What the model predicted in its place, if that is worth showing.
    remark: str = ""


@dataclass
class PlayedStory:
    """One way through a test story."""

    name: str
    lines: list[Line] = field(default_factory=list)
    actions: list[Json] = field(default_factory=list)
    # The expected and the predicted label of each intent and entity.
    understanding: list[tuple[str, str]] = field(default_factory=list)
    # For each intent that the stories made unlikely, by how much.
    surprises: list[float] = field(default_factory=list)

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [*((action["action"], action["predicted"]) for action in self.actions), *self.understanding]

    @property
    def failed(self) -> bool:
        return any(expected != predicted for expected, predicted in self.pairs)


@dataclass
class StoryEvaluation:
    stories: Sequence[PlayedStory]
    is_end_to_end: bool

    @property
    def failed(self) -> bool:
        return any(story.failed for story in self.stories)

    @property
    def actions(self) -> list[Json]:
        return [action for story in self.stories for action in story.actions]

    @property
    def with_warnings(self) -> list[PlayedStory]:
        """Stories that passed although an intent was unlikely, the most surprising first."""
        warned = (story for story in self.stories if story.surprises and not story.failed)
        return sorted(warned, key=lambda story: -max(story.surprises))

    @cached_property
    def report(self) -> Json:
        pairs = [pair for story in self.stories for pair in story.pairs]
        total, right = len(self.stories), sum(not story.failed for story in self.stories)
        whole = {
            "accuracy": right / total if total else 0.0,
            "correct": right,
            "with_warnings": len(self.with_warnings),
            "total": total,
        }
        by_label = classification_report([pair[0] for pair in pairs], [pair[1] for pair in pairs])
        return by_label | {"conversation_accuracy": whole}

    def as_json(self) -> Json:
        figures, actions = summary(self.report), self.actions
        memorised = sum(action["policy"] in _MEMORISING and action["confidence"] == 1 for action in actions)
        return {
            "report": self.report,
            "precision": figures["precision"],
            "f1": figures["f1_score"],
            "accuracy": figures["accuracy"],
            "actions": actions,
            "in_training_data_fraction": memorised / len(actions) if actions else 0.0,
            "is_end_to_end_evaluation": self.is_end_to_end,
        }


def evaluate_stories(
    model: Model, stories: StoryData, *, e2e: bool, max_stories: int | None = None, max_predictions: int = 10
) -> StoryEvaluation:
    """With `e2e`, the user's words are parsed and judged too. The story goes on as written either way."""
    paths = Walk(stories.stories, model.domain, by_wording=True).paths[:max_stories]
    return StoryEvaluation([_Player(model, path, max_predictions).play(e2e) for path in paths], e2e)


class _Player:
    def __init__(self, model: Model, path: StoryPath, max_predictions: int) -> None:
        self._model, self._events, self._max_predictions = model, path.events(), max_predictions
        names = " > ".join(dict.fromkeys(block.story.name for block in path.blocks()))
        file = path.blocks()[-1].story.source.file
        self._story = PlayedStory(f"{names} ({file})" if file else names)
        self._tracker = model.tracker(names, ())
        self._actions_in_turn = 0
        # Of the last message, or None if it was not parsed.
        self._parsed: Json | None = None
        self._written_intent = ""
        self._prediction = Prediction(ACTION_LISTEN, None)

    def play(self, e2e: bool) -> PlayedStory:
        for index, event in enumerate(self._events):
            step, remark = event.metadata.get("step"), ""
            if isinstance(event, ev.ActionExecuted):
                remark = self._judge_action(event.action_name or event.action_text or "") if index else ""
                self._run(event)
            else:
                self._tracker.update(event)
            if isinstance(step, UserStep):
                self._parsed, self._written_intent = None, step.intent or ""
                remark = self._judge_message(step) if e2e else ""
            if step is None and isinstance(event, ev.SlotSet):
                step = SlotStep(event.key, event.value)
            if step and (remark or step != ActionStep(ACTION_LISTEN, source=step.source)):
                self._story.lines.append(Line(step, remark))
        return self._story

    def _run(self, action: ev.ActionExecuted) -> None:
        name, predicted = action.action_name or "", self._prediction
        base = name.partition("/")[0]
        # A test may expect `utter_faq/hours` where `utter_faq` runs, unless training named it in full too.
        if name != predicted.action and base.removeprefix("utter_") in self._model.domain.retrieval_intents:
            action = ev.ActionExecuted(base)
        # As in a real conversation, stories do not see a turn that only a rule knows.
        is_hidden = predicted.hide_rule_turn and predicted.action == (
            action.action_name or action.action_text
        )
        self._tracker.update(ev.amended(action, hide_rule_turn=is_hidden))
        self._actions_in_turn = 0 if name in WAITING_ACTIONS else self._actions_in_turn + 1

    def _judge_action(self, expected: str) -> str:
        prediction, surprised = self._predict(expected), False
        if prediction.action == ACTION_UNLIKELY_INTENT != expected:
            severity = (prediction.action_metadata or {}).get("query_intent", {}).get("severity")
            self._story.surprises.append(severity or 0.0)
            self._run(ev.ActionExecuted(ACTION_UNLIKELY_INTENT))
            prediction, surprised = self._predict(expected), True
        self._prediction, predicted = prediction, prediction.action
        if predicted != expected and predicted.startswith("utter_"):
            predicted = self._response_of(predicted, expected)
        self._story.actions.append(
            {
                "action": expected,
                "predicted": predicted,
                "policy": prediction.policy,
                "confidence": prediction.confidence,
            }
        )
        if predicted == expected:
            return f"predicted: {ACTION_UNLIKELY_INTENT}" if surprised else ""
        return f"predicted: {predicted}" + (f" after {ACTION_UNLIKELY_INTENT}" if surprised else "")

    def _predict(self, expected: str) -> Prediction:
        """No action runs, so a form that the story passes over is taken to have rejected the message."""
        if self._actions_in_turn >= self._max_predictions:
            return _TRIPPED
        prediction, loop = self._ask(), self._tracker.active_loop_name
        if prediction.action == loop != expected and loop in self._model.domain.forms:
            self._tracker.update(ev.ActionExecutionRejected(prediction.action))
            return self._ask()
        return prediction

    def _ask(self) -> Prediction:
        if prediction := self._model.predict(self._tracker):
            return prediction
        raise NoModelError("This model has no dialogue part, so it cannot be tested on stories.")

    def _judge_message(self, step: UserStep) -> str:
        if not step.text:
            self._story.understanding.append((step.intent or "", step.intent or ""))
            return ""
        parsed = self._parsed = self._model.parse(step.text)
        intent = parsed["intent"]["name"] or ""
        if intent != step.intent:
            intent = self._response_to(intent).get("intent_response_key") or intent
        # Words that stand in a story by themselves have no intent to get wrong.
        pairs = [(step.intent, intent)] if step.intent else []
        pairs += _entity_pairs(step.text, step.entities, parsed["entities"])
        self._story.understanding += pairs
        if all(expected == predicted for expected, predicted in pairs):
            return ""
        return f"predicted: {intent}: {annotate(step.text, parsed['entities'])}"

    def _response_of(self, action: str, expected: str) -> str:
        """What `utter_faq` would say. Where no words were parsed, the story's own key stands for them."""
        intent, domain = action.removeprefix("utter_"), self._model.domain
        if self._parsed is not None or intent not in domain.retrieval_intents:
            return self._response_to(intent).get("utter_action") or action
        if self._written_intent.startswith(f"{intent}/"):
            return f"utter_{self._written_intent}"
        return expected if expected.startswith(f"{action}/") and expected in domain.responses else action

    def _response_to(self, intent: str) -> Json:
        if not self._parsed or intent not in self._model.domain.retrieval_intents:
            return {}
        return selection_for(intent, self._parsed).get("response") or {}


def _entity_pairs(text: str, expected: Sequence[Json], predicted: Sequence[Json]) -> list[tuple[str, str]]:
    """Entities are paired by their place in the text."""

    def by_place(entities: Sequence[Json]) -> dict[tuple[int, int], set[str]]:
        labels: dict[tuple[int, int], set[str]] = {}
        for entity in entities:
            start, end = entity.get("start", 0), entity.get("end", 0)
            mark = {
                "start": 0,
                "end": end - start,
                "entity": entity["entity"],
                "value": str(entity.get("value")),
            }
            labels.setdefault((start, end), set()).add(annotate(text[start:end], [mark]))
        return labels

    wanted, found, pairs = by_place(expected), by_place(predicted), []
    for place in sorted(wanted.keys() | found.keys()):
        ours, theirs = wanted.get(place, set()), found.get(place, set())
        pairs += [(label, label) for label in sorted(ours & theirs)]
        pairs += zip_longest(sorted(ours - theirs), sorted(theirs - ours), fillvalue="None")
    return pairs
