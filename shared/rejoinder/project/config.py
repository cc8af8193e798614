"""What `config.yml` asks for, and how it is read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rejoinder.conversation.names import SEARCH_POLICY
from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.nodes import Node, expand_variables
from rejoinder.project.strays import SECTIONS
from rejoinder.project.yaml_io import read_document, resolve_scalar
from rejoinder.timezones import is_timezone

DEFAULT_PIPELINE: Sequence[Json] = (
    {"name": "WhitespaceTokenizer"},
    {"name": "RegexFeaturizer"},
    {"name": "LexicalSyntacticFeaturizer"},
    {"name": "CountVectorsFeaturizer"},
    {"name": "CountVectorsFeaturizer", "analyzer": "char_wb", "min_ngram": 1, "max_ngram": 4},
    {"name": "DIETClassifier"},
    {"name": "EntitySynonymMapper"},
    {"name": "ResponseSelector"},
    {"name": "FallbackClassifier", "threshold": 0.3, "ambiguity_threshold": 0.1},
)
DEFAULT_POLICIES: Sequence[Json] = (
    {"name": "MemoizationPolicy"},
    {"name": "RulePolicy"},
    {"name": "UnexpecTEDIntentPolicy", "max_history": 5},
    {"name": "TEDPolicy", "max_history": 5},
)

_RASA_KEYS = ("version", "recipe", "language", "pipeline", "policies", "assistant_id", "importers", "imports")
CONFIG_KEYS = (*_RASA_KEYS, "additional_languages", "encoder", "adapt_encoder")
_MODEL_KEYS = ("llm", "embeddings")
_NUMERIC_SETTINGS = (
    "threshold",
    "_ngram",
    "max_history",
    "priority",
    "ranking_length",
    "min_confidence",
    "timeout",
)
_OTHER_SETTINGS = ("dimensions", "timezone", "retrieval_intent", "case_sensitive", "_action_name")
_LANGUAGE_NAMES = {
    "en": ("", "english"),
    "de": ("german", "deutsch"),
    "es": ("spanish", "español"),
    "fr": ("french", "français"),
    "it": ("italian", "italiano"),
    "nl": ("dutch", "nederlands"),
    "pt": ("portuguese", "português", "br", "ptbr"),
}
# Rasa 1.x named whole pipelines.
_PIPELINE_TEMPLATES = (
    "supervised_embeddings",
    "tensorflow_embedding",
    "pretrained_embeddings_spacy",
    "pretrained_embeddings_convert",
    "spacy_sklearn",
)


@dataclass(frozen=True)
class Component:
    """One entry of the pipeline or of the policies."""

    name: str
    settings: Json = field(default_factory=dict)
    source: Source = field(default_factory=Source)
    # For the lines of its settings.
    written: Node = field(default_factory=lambda: Node(None), repr=False, compare=False)

    @property
    def short_name(self) -> str:
        """Rasa also takes its own classes by their import path."""
        return self.name.rpartition(".")[2] if self.name.startswith(("rasa.", "rasa_plus.")) else self.name


@dataclass(frozen=True)
class Config:
    """A project's `config.yml`.

    The reader has already put Rasa's defaults in place of an empty pipeline or policy list.
    """

    language: str = "en"
    pipeline: Sequence[Component] = ()
    policies: Sequence[Component] = ()
    assistant_id: str | None = None
    # Top-level keys that Rasa does not have, such as `encoder`.
    extras: Json = field(default_factory=dict)
    source: Source = field(default_factory=Source)
    # The language with its region, such as `pt-BR`, and the others that responses are translated into.
    language_tag: str = "en"
    additional_languages: Sequence[str] = ()

    @property
    def is_in_a_file(self) -> bool:
        return bool(self.source.file) and not self.source.file.startswith("<")

    @property
    def has_encoder(self) -> bool:
        return self.extras.get("encoder") not in (False, "none", "None")

    @property
    def search_policy(self) -> Component | None:
        first, second, *_ = *(it for it in self.policies if it.short_name == SEARCH_POLICY), None, None
        if second:
            raise ProjectError(f"{SEARCH_POLICY} is listed twice. Keep one.", second.source)
        return first


def read_config(path: Path | None) -> Config:
    return config_from_document(read_config_document(path))


def read_config_document(path: Path | None) -> Node:
    # A language model's settings are stored in the archive, so its variables wait until it is served.
    return Node(None) if path is None else expand_variables(read_document(Path(path)), sparing=_MODEL_KEYS)


def config_from_document(document: Node) -> Config:
    settings = document.mapping("the configuration")
    for key, node in settings.items():
        if key.endswith((*_NUMERIC_SETTINGS, *_OTHER_SETTINGS)):
            raise node.fault(f"'{key}' is a component's setting. Indent it under that component's name.")
        if key in ("lang", "locale") and "language" not in settings:
            raise node.fault(f"The configuration has no setting '{key}'. Did you mean 'language'?")
    document.only(settings.keys() - {*SECTIONS, "config"}).check_keys(CONFIG_KEYS, "the configuration")
    if (recipe := document["recipe"].text("'recipe'")) not in ("", "default.v1"):
        raise document["recipe"].fault(
            f"The recipe '{recipe}' describes Rasa's own training graph. "
            "Write 'recipe: default.v1', and list the components under 'pipeline' and 'policies'."
        )
    if not isinstance(document["adapt_encoder"].plain(), bool | None):
        raise document["adapt_encoder"].fault("'adapt_encoder' must be true or false.")
    pipeline = Node(None) if document["pipeline"].value in _PIPELINE_TEMPLATES else document["pipeline"]
    language, written = _language(document["language"]), document["language"].text("'language'").strip()
    return Config(
        language=language,
        pipeline=_components(pipeline, "'pipeline'", DEFAULT_PIPELINE),
        policies=_components(document["policies"], "'policies'", DEFAULT_POLICIES),
        assistant_id=document["assistant_id"].text("'assistant_id'") or None,
        extras={key: document[key].plain() for key in ("encoder", "adapt_encoder") if key in document},
        source=document.source,
        language_tag=written if re.fullmatch(r"[a-z]{2,3}-\w+", written) else language,
        additional_languages=[it.name("a language") for it in document["additional_languages"].one_or_more()],
    )


def _language(node: Node) -> str:
    """The bare language of `pt-BR` or `en_core_web_md`. Brazilian projects write `br` for `pt`."""
    code = re.split(r"[-_ .]", node.text("'language'").strip().lower())[0]
    return next((known for known, names in _LANGUAGE_NAMES.items() if code in names), code)


def read_timezone(node: Node) -> str:
    if not is_timezone(name := node.name("'timezone'")):
        raise node.fault(f"'{name}' is not a time zone. Use a name such as Europe/Berlin.")
    return name


def language_meant(word: str) -> str | None:
    """The code of the language whose name begins like this, as `de` for `ger`."""
    found = (code for code, names in _LANGUAGE_NAMES.items() for it in names if it.startswith(word.lower()))
    return next(found, None)


def _components(node: Node, what: str, default: Sequence[Json]) -> list[Component]:
    return [_component(item, what) for item in node.items(what) or Node.of(default).items(what)]


def _component(node: Node, what: str) -> Component:
    if "name" not in node:
        raise node.fault(f"Each item of {what} starts with its name, as in '- name: RulePolicy'.")
    settings = {key: _setting(key, value) for key, value in node.value.items() if key != "name"}
    return Component(node["name"].name("the component's name"), settings, node.source, node)


def _setting(key: str, node: Node) -> object:
    """A number that came from a variable, or stands in quotes, is text until here."""
    if not isinstance(node.value, str) or not key.endswith(_NUMERIC_SETTINGS):
        return node.plain()
    return (
        None if node.value == "None" else replace(node, value=resolve_scalar(node.value)).number(f"'{key}'")
    )
