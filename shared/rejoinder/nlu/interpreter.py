"""Runs a message through the pipeline's steps, the project's own components included."""

import json
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import regex

from rejoinder.errors import ModelError, NewerModelError
from rejoinder.jsontext import Json
from rejoinder.nlu import steps
from rejoinder.nlu.message import Parsing, Step
from rejoinder.project.own_code import own_subclass

if TYPE_CHECKING:
    from rejoinder.nlu.learned import Learned
    from rejoinder.project.nlu_data import NluData


class NluComponent(ABC):
    """Subclass this, and name the class in the pipeline by its import path."""

    def __init__(self, settings: Json, learned: Any) -> None:
        self.settings = settings
        self.learned = learned

    @classmethod
    def train(cls, settings: Json, data: "NluData") -> Any:
        """Return what to keep in the model, as JSON values. It comes back as `self.learned`."""
        return None

    @abstractmethod
    def process(self, parsed: Json) -> None:
        """Change the parse in place. Several threads may call this at once."""


def own_component(state: Json) -> Step:
    component = own_subclass(state["name"], NluComponent)(state["settings"], state["learned"])
    return lambda message: component.process(message.parsed)


# 2 added the words for reading past slips, the doubts, entities' edges and thresholds for single intents.
FORMAT = 2
PIPELINE_FILE = "pipeline.json"

_DAMAGED = "The model's NLU part is damaged. Train it again."
_STEPS: Mapping[str, Callable[[Json], Step]] = {
    "tokens": steps.tokenizer,
    "keywords": steps.KeywordClassifier,
    "regexes": steps.regex_extractor,
    "synonyms": steps.synonym_mapper,
    "fallback": steps.fallback_classifier,
    "duckling": steps.duckling_extractor,
    "spacy": steps.spacy_extractor,
    "own": own_component,
}


class Interpreter:
    def __init__(self, steps: Sequence[Step], learned: "Learned | None" = None) -> None:
        self._steps = steps
        self._learned = learned
        # For the model's other parts to share.
        self.encoder = learned.encoder if learned and not learned.is_adapted else None

    @classmethod
    def load(cls, folder: Path, responses: Mapping[str, Sequence[Json]]) -> Self:
        """Nothing is read from the folder once this has returned."""
        try:
            stored = json.loads((folder / PIPELINE_FILE).read_bytes())
        except (OSError, ValueError) as error:
            raise ModelError(_DAMAGED) from error
        if stored["format"] > FORMAT:
            raise NewerModelError
        makers, learned = dict(_STEPS), None
        if stored["learned"]:
            from rejoinder.nlu.learned import Learned

            try:
                learned = Learned(folder, stored["learned"], responses)
            # onnxruntime, tokenizers and numpy have no narrower class in common.
            except Exception as error:
                raise ModelError(_DAMAGED) from error
            makers.update(intents=learned.intents, entities=learned.entities, responses=learned.responses)
        return cls([makers[state["kind"]](state) for state in stored["steps"]], learned)

    def parse(self, text: str, *, reference_time: float | None = None, metadata: Json | None = None) -> Json:
        text = _whole(text)
        composed = unicodedata.normalize("NFC", text)
        parsed: Json = {"text": composed, "intent": {"name": None, "confidence": 0.0}, "entities": []}
        message = Parsing(parsed, reference_time, metadata)
        for step in self._steps:
            step(message)
        intent, selected = parsed["intent"], parsed.get("response_selector", {})
        if intent["name"] in selected.get("all_retrieval_intents", ()):
            response = selected.get(intent["name"], {}).get("response", {})
            intent["full_retrieval_intent_name"] = response.get("intent_response_key")
        if composed != text:
            _point_back(parsed, text)
        return parsed

    def explain(self, text: str) -> list[Json]:
        """The nearest training examples, best first: `text`, `intent`, `similarity`, `file` and `line`."""
        text = unicodedata.normalize("NFC", _whole(text))
        keywords = (
            step.first_match(text) for step in self._steps if isinstance(step, steps.KeywordClassifier)
        )
        matched = [{**example, "similarity": 1.0} for example in keywords if example]
        return matched + (self._learned.nearest(text) if self._learned else [])


def _whole(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no tokeniser accepts. A question mark keeps offsets."""
    return text.encode(errors="replace").decode()


def _point_back(parsed: Json, text: str) -> None:
    """Accents typed apart were joined, as they are in the training data. Offsets must fit what was sent."""
    origins = [
        min(cluster.start() + at, cluster.end())
        for cluster in regex.finditer(r"\X", text)
        for at in range(len(unicodedata.normalize("NFC", cluster[0])))
    ]

    def origin(offset: int) -> int:
        return origins[offset] if offset < len(origins) else len(text)

    parsed["text"] = text
    if "text_tokens" in parsed:
        parsed["text_tokens"] = [[origin(start), origin(end)] for start, end in parsed["text_tokens"]]
    for entity in parsed["entities"]:
        entity.update({edge: origin(entity[edge]) for edge in ("start", "end") if edge in entity})
