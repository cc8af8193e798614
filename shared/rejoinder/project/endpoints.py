"""`endpoints.yml`: the services that an assistant talks to."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rejoinder.conversation.names import PGVECTOR_STORE
from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.nodes import Node, expand_variables

if TYPE_CHECKING:
    from rejoinder.masking.policy import Policy


@dataclass(frozen=True)
class Endpoint:
    """Only the type and place are printed, since the rest may hold secrets."""

    url: str | None = field(default=None, repr=False)
    type: str | None = None
    params: Json = field(default_factory=dict, repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    # `username` and `password`, or nothing.
    basic_auth: dict[str, str] = field(default_factory=dict, repr=False)
    token: str | None = field(default=None, repr=False)
    token_name: str = "token"
    cafile: str | None = None
    # Every other key. A value that came from a variable is text, even if it looks like a number.
    options: Json = field(default_factory=dict, repr=False)
    source: Source = field(default_factory=Source)


@dataclass(frozen=True)
class Endpoints:
    action_endpoint: Endpoint | None = None
    nlg: Endpoint | None = None
    tracker_store: Endpoint | None = None
    event_broker: Endpoint | None = None
    lock_store: Endpoint | None = None
    models: Endpoint | None = None
    privacy: "Policy | None" = None
    # The rest are as they were written, since only whoever calls them needs their variables.
    vector_store: Node | None = field(default=None, repr=False)
    model_groups: Node | None = field(default=None, repr=False)
    # The `nlg` section if its type is `rephrase`, in which case `nlg` is None.
    rephraser: Node | None = field(default=None, repr=False)


_TEXT_KEYS = ("type", "token", "token_name", "cafile")
_TABLE_KEYS = ("params", "headers", "basic_auth")
# The keys of a store or a broker are checked by whatever opens it.
_SERVER_KEYS = {
    "action_endpoint": ("actions_module", "enable_selective_domain", "safe_to_repeat"),
    "nlg": (),
    "models": ("wait_time_between_pulls",),
}
_SERVICES = ("action_endpoint", "nlg", "tracker_store", "event_broker", "lock_store", "models")
_REPHRASER_TYPES = ("rephrase", "rasa.core.ContextualResponseRephraser")
_REPHRASER_KEYS = (
    *("type", "llm", "model_group", "prompt", "prompt_template"),
    *(
        "rephrase_all",
        "summarize_history",
        "max_historical_turns",
        "count_multiple_utterances_as_single_turn",
    ),
)
# Rasa Pro's, without which an assistant still answers as it should.
PASSED_OVER = ("tracing", "metrics", "interaction_handling", "timer_store")


def read_endpoints(path: Path | None) -> Endpoints:
    if path is None:
        return Endpoints()
    from rejoinder.project.yaml_io import read_document

    return _endpoints(read_document(Path(path)), expand=True)


def read_privacy(path: Path | None) -> "Policy | None":
    """That section alone, for a command that needs none of the other sections' variables."""
    from rejoinder.project.yaml_io import read_document

    return policy_in(read_document(Path(path))) if path else None


def endpoints_from_dict(data: Json, file: str = "") -> Endpoints:
    return _endpoints(Node.of(data, file), expand=False)


def endpoint_from_dict(data: Json) -> Endpoint:
    return _endpoint(Node.of(data), "the endpoint")


def llm_endpoints(document: Node) -> Endpoints:
    """Only the sections about language models and the vector store."""
    return Endpoints(
        vector_store=document["vector_store"] if document["vector_store"].value else None,
        model_groups=document["model_groups"] if document["model_groups"].value else None,
        rephraser=document["nlg"] if is_rephraser(document["nlg"]) else None,
    )


def vector_store_of(endpoints: Endpoints, kind: str) -> Endpoint:
    """`kind` is the type that config.yml names. A project's own class may need no settings."""
    if endpoints.vector_store is None:
        if kind == PGVECTOR_STORE:
            raise ProjectError("The documents are kept in pgvector, so endpoints.yml needs 'vector_store'.")
        return Endpoint()
    endpoint = _endpoint(expand_variables(deepcopy(endpoints.vector_store)), "'vector_store'")
    if kind == PGVECTOR_STORE and (endpoint.type or kind).lower() != kind:
        raise ProjectError(
            f"This store is of type '{endpoint.type}', and config.yml names {kind}.", endpoint.source
        )
    return endpoint


def is_rephraser(nlg: Node) -> bool:
    return nlg["type"].text("'type'").strip() in _REPHRASER_TYPES


def rephraser_llm(nlg: Node) -> Node | None:
    if nlg["llm"].value:
        return nlg["llm"]
    return nlg.only(["model_group"]) if nlg["model_group"].value else None


def rephraser_prompt(nlg: Node) -> Node:
    return nlg["prompt_template" if "prompt_template" in nlg else "prompt"]


def _endpoints(document: Node, *, expand: bool) -> Endpoints:
    check_endpoint_keys(document)
    for_llms = llm_endpoints(document)
    names = [name for name in _SERVICES if document[name].value and document[name] is not for_llms.rephraser]
    given = document.only(names)
    if expand:
        expand_variables(given)
    services: Json = {name: _endpoint(node, f"'{name}'") for name, node in given.value.items()}
    return replace(for_llms, **services, privacy=policy_in(document, expand=expand))


def policy_in(document: Node, *, expand: bool = True) -> "Policy | None":
    """A bare `privacy:` asks for the usual kinds, since whoever wrote it expects some masking."""
    if "privacy" not in document:
        return None
    from rejoinder.project.privacy import read_policy

    return read_policy(expand_variables(deepcopy(document["privacy"])) if expand else document["privacy"])


def check_endpoint_keys(document: Node) -> None:
    """A key passed over could leave a server without its token, or conversations in the wrong store."""
    sections = {name: node for name, node in document.mapping("the endpoints").items() if node.value}
    if "mcp_servers" in sections:
        raise sections["mcp_servers"].fault(
            "'mcp_servers' are not supported. Remove them, and call each tool from a custom action."
        )
    if "anonymization" in sections:
        raise sections["anonymization"].fault(
            "'anonymization' is Rasa Pro's older section. Write 'privacy' in its place: see docs/privacy.md."
        )
    for name in filter(sections.__contains__, PASSED_OVER):
        sections.pop(name).warn(f"'{name}' has no effect here, and is passed over.")
    document.only(sections).allow_only(
        (*_SERVICES, "model_groups", "vector_store", "privacy", "version"), "this file"
    )
    document["model_groups"].items("'model_groups'")
    _check_nlg(document["nlg"])
    for name, own_keys in _SERVER_KEYS.items():
        if name == "nlg" and is_rephraser(document[name]):
            continue
        document[name].allow_only(("url", *_TEXT_KEYS, *_TABLE_KEYS, *own_keys), f"'{name}'")
        document[name]["basic_auth"].allow_only(("username", "password"), "'basic_auth'")
    for name in ("tracker_store", "event_broker"):
        entry = document[name]
        is_built_in = "." not in entry["type"].text("'type'")
        if is_built_in and (
            key := next((it for it in (*_TEXT_KEYS[1:], *_TABLE_KEYS) if entry[it].value), None)
        ):
            raise entry[key].fault(f"'{name}' has no setting '{key}', which is for calls over HTTP.")


def _check_nlg(nlg: Node) -> None:
    kind = nlg["type"].text("'type'")
    if is_rephraser(nlg):
        nlg.allow_only(_REPHRASER_KEYS, "the rephraser")
    elif "." in kind and ("rephras" in kind.lower() or any(key in nlg for key in _REPHRASER_KEYS[1:])):
        raise nlg["type"].fault(
            f"The rephraser class '{kind}' cannot run here. Write 'type: rephrase', which takes your "
            "'prompt', 'summarize_history' and 'max_historical_turns', or remove 'nlg'."
        )


def _endpoint(node: Node, what: str) -> Endpoint:
    settings = node.mapping(what)
    texts = {key: node[key].text(f"'{key}'").strip() for key in _TEXT_KEYS}
    # Kafka takes several servers.
    texts["url"] = ",".join(url.text("'url'").strip() for url in node["url"].one_or_more())
    tables = {key: node[key].mapping(f"'{key}'") for key in _TABLE_KEYS}
    return Endpoint(
        url=texts["url"] or None,
        type=texts["type"] or None,
        params={key: value.plain() for key, value in tables["params"].items()},
        headers={key: value.text(f"'{key}'") for key, value in tables["headers"].items()},
        basic_auth={key: value.text(f"'{key}'") for key, value in tables["basic_auth"].items()},
        token=texts["token"] or None,
        token_name=texts["token_name"] or "token",
        cafile=texts["cafile"] or None,
        options={key: value.plain() for key, value in settings.items() if key not in texts | tables},
        source=node.source,
    )
