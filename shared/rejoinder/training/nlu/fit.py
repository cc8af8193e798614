"""From a pipeline and its training data to a folder that an `Interpreter` loads."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from rejoinder import jsontext
from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.nlu.duckling.extractor import check_settings
from rejoinder.nlu.interpreter import FORMAT, PIPELINE_FILE, NluComponent
from rejoinder.project.config import Component, Config
from rejoinder.project.nlu_data import NluData
from rejoinder.project.nodes import suggestion
from rejoinder.project.own_code import OwnCodeError, own_subclass
from rejoinder.training.components import by_short_name, log_stand_in, storable
from rejoinder.training.nlu import literal
from rejoinder.training.nlu.catalogue import BUILTINS, spacy_lack, spacy_model

logger = logging.getLogger(__name__)

_LEARNED_KINDS = {"intents", "entities", "responses"}


def train_nlu(data: NluData, config: Config, folder: Path) -> bool:
    """Return whether the result may be reused for as long as the data and configuration stay the same.

    It may not if it depends on the user's code or on an encoder's folder, or had to do without something.
    """
    folder.mkdir(parents=True, exist_ok=True)
    config = replace(config, pipeline=[by_short_name(component, BUILTINS) for component in config.pipeline])
    _log_mapping(config)
    steps = [step for component in config.pipeline for step in _steps(component, data, config)]
    kinds = {step["kind"] for step in steps}
    reusable = all(component.name in BUILTINS for component in config.pipeline) and (
        "spacy" in kinds or all(component.name != "SpacyEntityExtractor" for component in config.pipeline)
    )
    learned = None
    if kinds & _LEARNED_KINDS:
        from rejoinder.training.nlu.learned import train_learned

        learned = train_learned(data, config, steps, folder)
    if learned is None:
        steps = [step for step in steps if step["kind"] not in _LEARNED_KINDS]
    elif learned["encoder"] == "folder":
        reusable = False
    (folder / PIPELINE_FILE).write_text(
        jsontext.dumps({"format": FORMAT, "steps": steps, "learned": learned})
    )
    return reusable


def _log_mapping(config: Config) -> None:
    for name, component in {component.name: component for component in config.pipeline}.items():
        if builtin := BUILTINS.get(name):
            note = builtin.meaning and f"is {builtin.meaning}"
            log_stand_in(component, note, builtin.ignored(component), builtin.keys)


def _steps(component: Component, data: NluData, config: Config) -> Iterator[Json]:
    if component.name not in BUILTINS:
        yield from _own_step(component, data)
        return
    builtin = BUILTINS[component.name]
    settings = builtin.settings(component)
    for kind in builtin.kinds:
        if (state := _state(kind, replace(component, settings=settings), data, config)) is not None:
            yield {**state, "kind": kind, "name": component.name}


def _state(kind: str, component: Component, data: NluData, config: Config) -> Json | None:
    """What one step keeps, or None if it has no work."""
    settings = component.settings
    match kind:
        case "tokens":
            literal.check_regex(settings["token_pattern"], component.source)
        case "keywords":
            return {**settings, "keywords": literal.keywords(data, settings["case_sensitive"])}
        case "regexes":
            return _regex_state(component, data)
        case "synonyms":
            return {"synonyms": literal.synonyms(data)}
        case "duckling":
            check_settings(settings, config.language)
            return {"settings": settings, "language": config.language}
        case "spacy":
            return _spacy_state(component, config)
        case "intents" if not settings.get("intent_classification", True):
            return None
        case "entities" if not settings.get("entity_recognition", True):
            return None
    return settings


def _regex_state(component: Component, data: NluData) -> Json:
    annotated = {entity.entity for example in data.examples for entity in example.entities}
    state = literal.patterns(data, component.settings, only=annotated)
    if unused := sorted({*data.lookups, *(found.name for found in data.regexes)} - annotated):
        logger.warning(
            "%s will not extract %s. Annotate an entity of that name in at least one example.",
            component.name,
            ", ".join(unused),
        )
    return state


def _spacy_state(component: Component, config: Config) -> Json | None:
    model = spacy_model(config)
    if lack := spacy_lack(model):
        logger.warning("%s is left out. %s", component.name, lack)
        return None
    return {**component.settings, "model": model}


def _own_step(component: Component, data: NluData) -> Iterator[Json]:
    if "." not in component.name:
        advice = suggestion(component.name, BUILTINS) or " Name a class of your own as module.Class."
        raise ProjectError(f"There is no NLU component '{component.name}'.{advice}", component.source)
    try:
        own = own_subclass(component.name, NluComponent)
    except OwnCodeError as error:
        raise ProjectError(
            f"{error} A class written for Rasa does not run here. Remove it from 'pipeline', or rewrite it "
            "as a subclass of rejoinder.NluComponent (see docs/reference/pipeline.md).",
            component.source,
        ) from error
    learned = storable(own.train(component.settings, data), component.name, component.source)
    yield {"kind": "own", "name": component.name, "settings": component.settings, "learned": learned}
