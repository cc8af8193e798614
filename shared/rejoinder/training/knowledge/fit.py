"""From a project's documents to the folder that `Documents` loads."""

import hashlib
import json
import logging
from collections import Counter
from pathlib import Path

from rejoinder.conversation.names import ARCHIVE_STORE, PGVECTOR_STORE
from rejoinder.encoder import GRAPH_FILE, Encoder
from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.knowledge.documents import FORMAT, RERANKER_FOLDER
from rejoinder.knowledge.index import Index
from rejoinder.knowledge.passages import Passage
from rejoinder.knowledge.words import Words
from rejoinder.model import archive
from rejoinder.project.checks import Finding, Severity
from rejoinder.project.config import Component, Config
from rejoinder.project.endpoints import Endpoint, Endpoints, llm_endpoints, vector_store_of
from rejoinder.project.files import usual_file
from rejoinder.project.nlu_data import NluData
from rejoinder.project.yaml_io import read_document
from rejoinder.training import pretrained
from rejoinder.training.knowledge.calibration import usual_lead
from rejoinder.training.knowledge.documents import document_files, read_passages
from rejoinder.training.knowledge.indexing import stored_vectors, write_index
from rejoinder.training.knowledge.settings import has_own_retriever, search_settings, source_folder
from rejoinder.training.knowledge.vectors import vector_keys, vectors_of
from rejoinder.training.llm_settings import unknown_groups
from rejoinder.training.nlu.encoders import install_encoder
from rejoinder.training.nlu.words import letter_words, own_words, polarity_lists

logger = logging.getLogger(__name__)

# With more, a cold start on Lambda would take too long.
MAX_PASSAGES = 50_000
_SEARCH_SECONDS = 60
# A slip may stand for one of the documents' commonest words.
_OWN_WORDS = 10_000


def knowledge_inputs(policy: Component, config: Config) -> Json:
    """All that this part is trained from, with a digest in place of each document."""
    settings, digests = search_settings(policy, config), {}
    try:
        for path in [] if has_own_retriever(settings) else document_files(source_folder(policy, settings)):
            with path.open("rb") as file:
                digests[path.as_posix()] = hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ProjectError):
        # Reading them reports this fault together with all the others.
        _read(policy, settings)
        raise
    return {"settings": settings, "reranker": policy.settings.get("reranker"), "documents": digests}


def check_documents(policy: Component, config: Config) -> list[Finding]:
    try:
        if not has_own_retriever(settings := search_settings(policy, config)):
            _read(policy, settings)
    except ProjectError as error:
        return [Finding(Severity.ERROR, str(error))]
    return list(unknown_groups([policy], config))


def train_knowledge(
    policy: Component, config: Config, folder: Path, *, earlier: Path, endpoints: Path | None
) -> None:
    """`earlier` is this part in the last model. The encoder of a part beside `folder` is shared."""
    settings: Json = search_settings(policy, config) | {"format": FORMAT, "usual_lead": None}
    for finding in unknown_groups([policy], config):
        logger.warning("%s", finding)
    if policy.settings.get("embeddings"):
        logger.info("%s uses the project's own encoder; it ignores embeddings.", policy.name)
    passages = [] if has_own_retriever(settings) else _read(policy, settings)
    texts = [passage.whole for passage in passages]
    counts = Counter(word for text in texts for word in letter_words(text))
    settings["own_words"] = own_words([], NluData(), polarity_lists(config.language)) | dict(
        counts.most_common(_OWN_WORDS)
    )
    (folder / RERANKER_FOLDER).mkdir(parents=True)
    _, reranker = pretrained.prepare(
        pretrained.RERANKER, policy.settings.get("reranker"), config, policy.source
    )
    pretrained.install(reranker, texts, folder / RERANKER_FOLDER)
    beside = (
        folder.parent / part
        for part in (archive.LOCAL, *[archive.NLU] * (not config.extras.get("adapt_encoder")))
    )
    if (home := next((it for it in beside if (it / GRAPH_FILE).exists()), None)) is None:
        install_encoder(config, texts, home := folder)
    if passages:
        logger.info("Read %d passages from %d documents.", len(passages), len({it.source for it in passages}))
        encoder, words = Encoder(home), Words(config.language)
        keys = vector_keys(passages, encoder, config)
        if settings["store"]["type"] == ARCHIVE_STORE:
            write_index(
                passages, keys, vectors_of(passages, keys, encoder, stored_vectors(earlier)), words, folder
            )
            search = Index.load(folder).search
        else:
            from rejoinder.knowledge.pgvector import Database, PgvectorIndex
            from rejoinder.training.knowledge.pgvector import fill_pgvector

            database = Database(_store_endpoint(endpoints))
            settings["store"] |= fill_pgvector(database, passages, keys, encoder, words)
            search = PgvectorIndex(database, settings["store"], _SEARCH_SECONDS).search
        settings["usual_lead"] = usual_lead(passages, search, encoder, words)
    (folder.parent / archive.SEARCH_SETTINGS).write_text(json.dumps(settings))


def _store_endpoint(path: Path | None) -> Endpoint:
    """Training needs none of the file's other variables."""
    path = path or usual_file("endpoints")
    return vector_store_of(llm_endpoints(read_document(path)) if path else Endpoints(), PGVECTOR_STORE)


def _read(policy: Component, settings: Json) -> list[Passage]:
    """The same passage in two files would be its own rival, so only the first is kept."""
    folder, distinct = source_folder(policy, settings), dict[str, Passage]()
    for passage in read_passages(folder):
        distinct.setdefault(passage.whole, passage)
    if not distinct:
        raise ProjectError(f"'{folder}' holds no document for {policy.name} to answer from.", policy.source)
    if len(distinct) > MAX_PASSAGES and settings["store"]["type"] == ARCHIVE_STORE:
        raise ProjectError(
            f"The documents make {len(distinct):,} passages, and a model archive holds {MAX_PASSAGES:,}. "
            "Keep them in PostgreSQL, with 'type: pgvector' under 'vector_store'. "
            "See docs/reference/document-search.md.",
            policy.source,
        )
    return list(distinct.values())
