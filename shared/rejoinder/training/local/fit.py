"""From a project to the folder that a `LocalGenerator` loads."""

import json
import logging
import shutil
from collections import Counter
from pathlib import Path

import numpy as np

from rejoinder.encoder import GRAPH_FILE, Encoder
from rejoinder.flows.local import reading
from rejoinder.flows.local.model import FORMAT, STATE_FILE, VECTORS_FILE
from rejoinder.flows.local.words import Words
from rejoinder.jsontext import Json
from rejoinder.nlu.features import Featurizer
from rejoinder.project.loading import Project
from rejoinder.training.local import phrases
from rejoinder.training.local.project import index_flows, profile_slots
from rejoinder.training.local.readers import reader_for
from rejoinder.training.nlu.encoders import install_encoder, prepared_encoder
from rejoinder.training.nlu.words import letter_words, own_words, polarity_lists

logger = logging.getLogger(__name__)


def train_local(project: Project, folder: Path, shared: Path) -> None:
    """`shared` is the NLU part's folder, whose encoder is used if it has one."""
    config = project.config
    prepared = prepared_encoder(config)[1]
    assert prepared
    folder.mkdir()
    spoken = [code.partition("-")[0] for code in (config.language, *config.additional_languages)]
    known = [language for language in dict.fromkeys(spoken) if language in phrases.LANGUAGES]
    is_cautious = config.language not in phrases.LANGUAGES
    if is_cautious:
        logger.warning(
            "The local command generator has no phrases in '%s'. It starts flows and takes plain answers to "
            "their questions, but no corrections. See docs/guides/local-generator.md.",
            config.language,
        )
    languages = ["en"] if config.language == "en" else list(phrases.LANGUAGES)
    shutil.copytree(reader_for(prepared, languages), folder, dirs_exist_ok=True)
    if config.extras.get("adapt_encoder") or not (shared / GRAPH_FILE).exists():
        texts = [flow.description for flow in project.flows.values() if not flow.is_default]
        samples = (it.text for language in known if language != "en" for it in phrases.sentences(language))
        install_encoder(
            config, [*texts, *(it.text for it in project.nlu.examples), *samples], shared := folder
        )
    stored_words = phrases.words_of(known or ["en"], config.language)
    words = Words(stored_words, config.language)
    encoder = Encoder(shared)
    index, vectors = index_flows(project, words, Featurizer(encoder, None))
    state = {
        "format": FORMAT,
        "words": stored_words,
        "language": config.language,
        "is_cautious": is_cautious,
        "index": index,
        "own_words": _own_words(project, stored_words, folder, encoder),
    }
    (folder / STATE_FILE).write_text(json.dumps(state | {"slots": profile_slots(project, words)}))
    np.save(folder / VECTORS_FILE, vectors, allow_pickle=False)


def _own_words(project: Project, stored_words: Json, folder: Path, encoder: Encoder) -> dict[str, int]:
    """What a slip may stand for: the project's words, and those that people put around any answer."""
    flows = [flow for flow in project.flows.values() if not flow.is_default]
    texts = [text for flow in flows for text in (flow.readable_name(), flow.description)]
    texts += [step.description for flow in flows for step in flow.steps_of("collect")]
    texts += [
        str(it)
        for slot in project.domain.slots
        for it in project.domain.slot_settings(slot.name).get("values") or ()
    ]
    # The reader was also fitted on slips, which the encoder does not know.
    usual = filter(encoder.rank, json.loads((folder / reading.STATE_FILE).read_bytes())["vocabularies"][""])
    counts = Counter(word for text in (*texts, *texts, *usual) for word in letter_words(text))
    counts.update(own_words(project.nlu.examples, project.nlu, polarity_lists(project.config.language)))
    counts.update(letter_words(f"{stored_words['weekdays']} {stored_words['cancelling']}") * 2)
    return dict.fromkeys(letter_words(json.dumps(stored_words, ensure_ascii=False)), 0) | counts
