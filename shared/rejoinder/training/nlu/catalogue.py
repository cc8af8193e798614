"""What stands in for each of Rasa's NLU components, and whether that covers all that the dialogue needs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from rejoinder.errors import MissingExtraError, ModelError, ProjectError
from rejoinder.jsontext import Json
from rejoinder.nlu import steps
from rejoinder.nlu.duckling.extractor import shortcomings
from rejoinder.nlu.thresholds import Thresholds
from rejoinder.project.config import Component, Config
from rejoinder.project.loading import Project
from rejoinder.project.stories import ActionStep, UserStep, all_steps
from rejoinder.training.components import by_short_name, checked_settings
from rejoinder.training.nlu.thresholds import check_labels, read_thresholds


@dataclass(frozen=True)
class Builtin:
    # The steps that it adds to the pipeline. A featurizer adds none.
    kinds: tuple[str, ...]
    meaning: str
    # The settings that apply, with their defaults. None hands all of them on.
    defaults: Json | None = field(default_factory=dict)
    # The settings that are tables, each with what reads and checks it.
    tables: Mapping[str, Callable[[Component], Json]] = field(default_factory=dict)

    @property
    def keys(self) -> list[str]:
        return [*(self.defaults or ()), *self.tables]

    def settings(self, component: Component) -> Json:
        if self.defaults is None:
            return dict(component.settings)
        tables = {key: read(component) for key, read in self.tables.items()}
        return checked_settings(component, self.defaults) | tables

    def ignored(self, component: Component) -> list[str]:
        return [] if self.defaults is None else [key for key in component.settings if key not in self.keys]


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
    "FallbackClassifier": Builtin(
        ("fallback",), "", {"threshold": 0.3, "ambiguity_threshold": 0.1}, {"thresholds": read_thresholds}
    ),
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


def check_pipeline(project: Project) -> None:
    _check_extractors(project)
    check_labels(project.config, project.nlu, project.domain.intents)
    components = [by_short_name(it, BUILTINS) for it in project.config.pipeline]
    # A class of the project's own may do anything.
    if all(it.name in BUILTINS for it in components):
        _check_classifiers(project, components)


def _check_classifiers(project: Project, components: list[Component]) -> None:
    kinds, source = {kind for it in components for kind in BUILTINS[it.name].kinds}, project.config.source
    steps = list(all_steps(project.stories))
    is_needed = steps or any(flow.triggers for flow in project.flows.values() if not flow.is_pattern)
    if is_needed and any(it.intent for it in project.nlu.examples) and not kinds & {"intents", "keywords"}:
        raise ProjectError("Nothing in the pipeline finds intents. Add '- name: DIETClassifier'.", source)
    selected = {
        it.settings.get("retrieval_intent") or None for it in components if it.name == "ResponseSelector"
    }
    actions = {step.name for step in steps if isinstance(step, ActionStep)}
    for intent in sorted({it.intent for it in project.nlu.examples if it.is_retrieval} - selected):
        if None not in selected and f"utter_{intent}" in actions:
            raise ProjectError(
                f"Nothing in the pipeline chooses among the answers of '{intent}'. Add '- name: "
                f"ResponseSelector' with 'retrieval_intent: {intent}'.",
                source,
            )


def _check_extractors(project: Project) -> None:
    """An entity that examples annotate is learned from those, so it needs no other extractor."""
    annotated = {entity.entity for example in project.nlu.examples for entity in example.entities}
    needed = {name: user for name, user in _uses(project) if name not in annotated}
    for component in (by_short_name(it, BUILTINS) for it in project.config.pipeline if needed):
        for name, lack in _lacks(component, project.config, list(needed)):
            if name in needed:
                raise ProjectError(
                    f"{component.name} cannot find '{name}' here, and {needed[name]} needs it. {lack} Or "
                    f"annotate '{name}' in the examples, so that it is learned.",
                    component.source,
                )


def fallback_thresholds(config: Config) -> Thresholds:
    """Without a `FallbackClassifier`, every guess is taken."""
    found = [it for it in config.pipeline if it.short_name == "FallbackClassifier"]
    return Thresholds.of(BUILTINS["FallbackClassifier"].settings(found[-1])) if found else Thresholds(0, 0)


def spacy_model(config: Config) -> str:
    loaders = (by_short_name(it, BUILTINS) for it in config.pipeline)
    named = (BUILTINS[it.name].settings(it)["model"] for it in loaders if it.name == "SpacyNLP")
    genre = "web" if config.language in ("en", "zh") else "news"
    return next(filter(None, named), f"{config.language}_core_{genre}_md")


def spacy_lack(model: str) -> str | None:
    """What to do, if that model cannot be loaded."""
    try:
        steps.load_spacy(model)
    except MissingExtraError as error:
        return f"{error} && python -m spacy download {model}."
    except ModelError as error:
        return str(error)
    return None


def _uses(project: Project) -> Iterator[tuple[str, str]]:
    """Each entity that something depends on, and what does. The most telling use comes last."""
    for step in all_steps(project.stories):
        if isinstance(step, UserStep):
            yield from ((entity["entity"], str(step.source)) for entity in step.entities)
    for slot in project.domain.slots:
        yield from ((it["entity"], f"the slot '{slot.name}'") for it in slot.mappings if it.get("entity"))


def _lacks(component: Component, config: Config, needed: list[str]) -> Iterator[tuple[str, str]]:
    kinds = BUILTINS[component.name].kinds if component.name in BUILTINS else ()
    if "duckling" in kinds:
        yield from shortcomings(component.settings, config.language).items()
    elif "spacy" in kinds:
        # Without a list it gives all of its model's labels, which are in capitals.
        labels = component.settings.get("dimensions") or [name for name in needed if name.isupper()]
        wanted = [name for name in needed if name in labels]
        if wanted and (lack := spacy_lack(spacy_model(config))):
            yield wanted[0], lack
