"""Training the models that the learned steps share."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.nlu.features import Features, Featurizer
from rejoinder.nlu.learned import CLASSIFIER_FILE, TAGGER_FILE, load_featurizer
from rejoinder.nlu.shortcut import SHORTCUT_FILE
from rejoinder.nlu.tokens import wording, words
from rejoinder.project.config import Config
from rejoinder.project.nlu_data import Example, NluData
from rejoinder.training.nlu import literal, tagger
from rejoinder.training.nlu.catalogue import BUILTINS
from rejoinder.training.nlu.classifier import fit_classifier, refitted
from rejoinder.training.nlu.doubts import label_habits, with_yes_and_no
from rejoinder.training.nlu.edges import edge_habits
from rejoinder.training.nlu.encoders import install_encoder
from rejoinder.training.nlu.people import that_only_give_a_name, with_other_names
from rejoinder.training.nlu.shortcut import fit_shortcut
from rejoinder.training.nlu.tagger import fit_tagger
from rejoinder.training.nlu.words import own_words, polarity_lists

logger = logging.getLogger(__name__)

_MAX_THREADS = 8


def train_learned(data: NluData, config: Config, steps: Sequence[Json], folder: Path) -> Json | None:
    """Write the arrays and the encoder into the folder, and return the state of a `Learned`."""
    examples = [example for example in data.examples if words(example.text)]
    if not examples:
        return None
    seed = next((step["random_seed"] for step in steps if step.get("random_seed")), 0)
    symbols = ["+", *(step["intent_split_symbol"] for step in steps if step.get("intent_tokenization_flag"))]
    lists, taught = polarity_lists(config.language), _taught(examples)
    answers = list(with_yes_and_no(examples, lists))
    # The name of the intent `cancel` may be an example of `stop`.
    names = [
        it for it in tagger.from_label_names(examples) if taught.get(wording(it.text), it.label) == it.label
    ]
    extra = [*names, *answers, *tagger.multi_intents(examples, symbols, seed)]
    renamed = list(with_other_names(examples, seed))
    bare_names = that_only_give_a_name([it for _, it in renamed], examples)
    state: Json = {
        "encoder": install_encoder(config, list(map(_readable, (*examples, *extra))), folder),
        "patterns": _pattern_state(data, config),
        "examples": list(map(literal.cited, examples)),
        "tagger": None,
        "own_words": own_words([*examples, *extra], data, lists),
    }
    featurize = load_featurizer(folder, state)
    kinds = {entity.entity for example in examples for entity in example.entities}
    tagging = bool(kinds) and any(step["kind"] == "entities" for step in steps)
    features = _featurize(featurize, [*examples, *extra, *bare_names], by_word=tagging)

    labels = [example.label for example in (*examples, *extra, *bare_names)]
    logger.info("Fitting the classifier: %d examples of %d labels.", len(examples), len(set(labels)))
    fitted = fit_classifier(features, labels, len(examples))
    if config.extras.get("adapt_encoder"):
        from rejoinder.training.nlu.adapting import adapt_encoder

        if not featurize.encoder:
            raise ProjectError("'adapt_encoder' needs an encoder. Remove 'encoder: none'.", config.source)
        logger.info("Adapting the encoder to the examples.")
        adapt_encoder(folder, list(map(_readable, (*examples, *extra, *bare_names))), labels, seed)
        state["is_adapted"], featurize = True, load_featurizer(folder, state)
        features = _featurize(featurize, [*examples, *extra, *bare_names], by_word=tagging)
        fitted = refitted(fitted, features, labels, len(examples))
    state["classifier"], known = fitted.state, fitted.state["labels"]
    state["taught"] = {text: known.index(label) for text, label in (_taught(answers) | taught).items()}
    state["doubts"] = {"lists": lists, "labels": label_habits([*examples, *extra], known, lists)}
    np.savez(folder / CLASSIFIER_FILE, allow_pickle=False, **fitted.arrays)
    if featurize.encoder and (
        shortcut := fit_shortcut(features, [*examples, *extra, *bare_names], len(examples), steps)
    ):
        state["shortcut"], arrays = shortcut
        np.savez(folder / SHORTCUT_FILE, allow_pickle=False, **arrays)

    if tagging:
        logger.info("Fitting the tagger for: %s.", ", ".join(sorted(kinds)))
        origins, variants = tagger.with_other_values(examples, data, seed)
        origins, variants = [*origins, *(at for at, _ in renamed)], [*variants, *(it for _, it in renamed)]
        state["tagger"], arrays = fit_tagger(
            [*features[: len(examples)], *_featurize(featurize, variants, by_word=True)],
            [example.entities for example in (*examples, *variants)],
            fitted.held_out[[*range(len(examples)), *origins]],
            seed,
            neighbours=True,
        )
        state["usual_values"] = _usual_values(examples)
        state["tagger"]["edges"] = edge_habits(examples, data)
        np.savez(folder / TAGGER_FILE, allow_pickle=False, **arrays)
    return state


def _taught(examples: Sequence[Example]) -> dict[str, str]:
    """By wording, its label. One that the examples give to two labels is left to the classifier."""
    labels = defaultdict(set)
    for example in examples:
        labels[wording(_readable(example))].add(example.label)
    return {text: min(own) for text, own in labels.items() if len(own) == 1}


def _usual_values(examples: Sequence[Example]) -> dict[str, str]:
    values = Counter(
        (it.entity, _readable(one)[it.start : it.end]) for one in examples for it in one.entities
    )
    return dict(pair for pair, _ in reversed(values.most_common()))


def _pattern_state(data: NluData, config: Config) -> Json | None:
    for component in config.pipeline:
        if component.name == "RegexFeaturizer" and (data.regexes or data.lookups):
            return literal.patterns(data, BUILTINS[component.name].settings(component))
    return None


def _readable(example: Example) -> str:
    """A JSON file can hold half of a surrogate pair. It becomes a question mark, as it does in a parse."""
    return example.text.encode(errors="replace").decode()


def _featurize(featurize: Featurizer, examples: Sequence[Example], by_word: bool) -> list[Features]:
    def read(example: Example) -> Features:
        features = featurize(_readable(example))
        # Word vectors are most of training's memory, and only the tagger reads them.
        return features if by_word else replace(features, word_vectors=features.word_vectors[:0].copy())

    # One text at a time, as in a parse: in a batch, a text's int8 rounding would depend on its neighbours.
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as threads:
        done = threads.map(read, examples)
        return list(tqdm(done, "Reading examples", len(examples), disable=None, delay=2, leave=False))
