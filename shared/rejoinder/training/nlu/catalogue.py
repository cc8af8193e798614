"""Every built-in NLU component name of Rasa 2 and 3, and what stands in for it here."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rejoinder.jsontext import Json
from rejoinder.project.config import Component
from rejoinder.training.components import checked_settings


@dataclass(frozen=True)
class Builtin:
    # The steps that it adds to the pipeline. A featurizer adds none.
    kinds: tuple[str, ...]
    meaning: str
    # The settings that apply, with their defaults. None hands all of them on.
    defaults: Json | None = field(default_factory=dict)

    def settings(self, component: Component) -> Json:
        if self.defaults is None:
            return dict(component.settings)
        return checked_settings(component, self.defaults)

    def ignored(self, component: Component) -> list[str]:
        return (
            [] if self.defaults is None else [key for key in component.settings if key not in self.defaults]
        )


_MATCHING = {
    "case_sensitive": False,
    "use_regexes": True,
    "use_lookup_tables": True,
    "use_word_boundaries": True,
}
_RANKING = {"ranking_length": 10, "random_seed": 0}

_TOKENIZER = Builtin(
    ("tokens",),
    "the built-in tokenizer",
    {"token_pattern": "", "intent_tokenization_flag": False, "intent_split_symbol": "_"},
)
_SPARSE = Builtin((), "the built-in word and character features")
_DENSE = Builtin((), "the sentence encoder, which the top-level 'encoder' key chooses")
_CLASSIFIER = Builtin(("intents",), "the learned classifier", _RANKING)
_TAGGER = Builtin(("entities",), "the learned tagger", {"random_seed": 0})
_DUCKLING = Builtin(("duckling",), "the built-in reader of dates, numbers and addresses", None)

BUILTINS: Mapping[str, Builtin] = {
    "WhitespaceTokenizer": _TOKENIZER,
    "JiebaTokenizer": _TOKENIZER,
    "MitieTokenizer": _TOKENIZER,
    "SpacyTokenizer": _TOKENIZER,
    "ConveRTTokenizer": _TOKENIZER,
    "LanguageModelTokenizer": _TOKENIZER,
    "CountVectorsFeaturizer": _SPARSE,
    "LexicalSyntacticFeaturizer": _SPARSE,
    "RegexFeaturizer": Builtin((), "regexes and lookups as features", _MATCHING),
    "MitieNLP": _DENSE,
    "HFTransformersNLP": _DENSE,
    "MitieFeaturizer": _DENSE,
    "SpacyFeaturizer": _DENSE,
    "ConveRTFeaturizer": _DENSE,
    "LanguageModelFeaturizer": _DENSE,
    "SpacyNLP": Builtin((), "the model for SpacyEntityExtractor", {"model": ""}),
    "DIETClassifier": Builtin(
        ("intents", "entities"),
        "the learned classifier and tagger",
        {"intent_classification": True, "entity_recognition": True, **_RANKING},
    ),
    "SklearnIntentClassifier": _CLASSIFIER,
    "MitieIntentClassifier": _CLASSIFIER,
    "LogisticRegressionClassifier": _CLASSIFIER,
    "KeywordIntentClassifier": Builtin(("keywords",), "", {"case_sensitive": True}),
    "FallbackClassifier": Builtin(("fallback",), "", {"threshold": 0.3, "ambiguity_threshold": 0.1}),
    "CRFEntityExtractor": _TAGGER,
    "MitieEntityExtractor": _TAGGER,
    "RegexEntityExtractor": Builtin(("regexes",), "", _MATCHING),
    "DucklingEntityExtractor": _DUCKLING,
    "DucklingHTTPExtractor": _DUCKLING,
    "SpacyEntityExtractor": Builtin(("spacy",), "", {"dimensions": []}),
    "EntitySynonymMapper": Builtin(("synonyms",), ""),
    "ResponseSelector": Builtin(
        ("responses",), "the learned classifier", {"retrieval_intent": "", **_RANKING}
    ),
}
