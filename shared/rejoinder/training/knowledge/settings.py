"""`EnterpriseSearchPolicy`'s entry in config.yml, checked."""

from dataclasses import replace
from pathlib import Path

from rejoinder.conversation.names import ARCHIVE_STORE, PGVECTOR_STORE
from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.knowledge.own_retriever import InformationRetrieval
from rejoinder.project.config import Component, Config
from rejoinder.project.files import usual_folder
from rejoinder.project.own_code import OwnCodeError, own_subclass
from rejoinder.training.components import checked_settings, table_of
from rejoinder.training.llm_settings import check_timezone, llm_of, prompt_of

_DEFAULTS = {
    "use_generative_llm": True,
    "citation_enabled": True,
    "check_relevancy": False,
    "max_messages_in_query": 2,
    "max_history": 0,
    "include_date_time": True,
    "timezone": "UTC",
    "min_confidence": 0.5,
}
_OTHER_KEYS = (
    *("name", "vector_store", "llm", "prompt_template", "prompt", "reranker"),
    *("embeddings", "priority", "trace_prompt_tokens"),
)
_STORE_DEFAULTS = {"type": ARCHIVE_STORE, "source": "", "threshold": 0.0}


def search_settings(policy: Component, config: Config) -> Json:
    policy.written.allow_only((*_DEFAULTS, *_OTHER_KEYS), policy.name)
    if not config.is_in_a_file:
        raise ProjectError(
            f"A project that is sent as one document can name no documents for {policy.name}.",
            policy.source,
        )
    if not config.has_encoder:
        raise ProjectError(f"{policy.name} needs an encoder. Remove 'encoder: none'.", policy.source)
    settings = checked_settings(policy, _DEFAULTS)
    check_timezone(settings["timezone"], policy)
    if settings["min_confidence"] > 1:
        raise policy.written["min_confidence"].fault("'min_confidence' must be from 0 to 1.")
    settings |= llm_of(policy) | {"prompt": prompt_of(policy, config), "store": _store(policy)}
    settings["is_extractive"] = not settings.pop("use_generative_llm")
    if settings["is_extractive"]:
        # Rasa's extractive mode gives the stored answer as it stands.
        settings |= {"llm": None, "citation_enabled": policy.settings.get("citation_enabled") is True}
    return settings | {"language": config.language}


def source_folder(policy: Component, settings: Json) -> Path:
    named = settings["store"]["source"].replace("\\", "/") or "docs"
    folder = usual_folder(Path(named).name, Path(named).parent) or Path(named)
    if not folder.is_dir():
        raise ProjectError(
            f"There is no folder '{named}' for {policy.name} to answer from. Put your documents there, or "
            "name their folder as 'source' under 'vector_store'.",
            policy.source,
        )
    if Path.cwd().is_relative_to(folder.resolve()):
        raise ProjectError(
            f"'{named}' holds the project itself, whose files anyone could then ask about. Give the "
            "documents a folder of their own.",
            policy.source,
        )
    return folder


def _store(policy: Component) -> Json:
    written = policy.written["vector_store"]
    store = checked_settings(replace(policy, settings=table_of(policy, "vector_store")), _STORE_DEFAULTS)
    written.allow_only(_STORE_DEFAULTS, "'vector_store'")
    if (kind := store["type"].strip().lower()) in (ARCHIVE_STORE, PGVECTOR_STORE):
        return store | {"type": kind}
    if "." not in kind:
        raise written["type"].fault(
            f"The vector store '{store['type']}' is not supported. Write '{ARCHIVE_STORE}' to keep the "
            f"documents in the model, '{PGVECTOR_STORE}' for PostgreSQL, or the path of a retriever class of "
            "your own. See docs/reference/document-search.md."
        )
    try:
        own_subclass(store["type"], InformationRetrieval)
    except OwnCodeError as error:
        advice = " Import InformationRetrieval and its results from rejoinder." * (error.missing == "rasa")
        raise written["type"].fault(f"{error}{advice}") from error
    return store


def has_own_retriever(settings: Json) -> bool:
    return settings["store"]["type"] not in (ARCHIVE_STORE, PGVECTOR_STORE)
