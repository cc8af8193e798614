"""`endpoints.yml` and `credentials.yml` as the functions get them: JSON, with secrets left as variables."""

import json
import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from rejoinder.channels.credentials import is_reference
from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.project.files import rooms_file
from rejoinder.project.nodes import VARIABLE, Node

logger = logging.getLogger(__name__)

FILE = "configuration.json"
ROOMS_FILE = "rooms.yml"
_SECRET_KEY = re.compile(
    r"token|secret|passw|key|verify|auth|credential|private|headers|params|webhook_url", re.I
)
# These only look like secrets, and the functions need some of them before they can read a variable.
_PLAIN_KEYS = (
    *("token_name", "authenticate", "metadata_key", "safe_to_repeat"),
    *("max_tokens", "max_completion_tokens", "input_cost_per_token", "output_cost_per_token"),
)
_REPLACED = {"tracker_store": "table", "lock_store": "table", "event_broker": "bus", "models": "bucket"}
_ACTION_SERVER_PORT = 5055


@dataclass
class Configuration:
    endpoints: Json = field(default_factory=dict)
    credentials: Json = field(default_factory=dict)
    # The package that the actions function runs, if it is used.
    actions_module: str | None = None
    # As `${NAME}`, each variable of a file that travels as it is.
    other_variables: list[str] = field(default_factory=list)
    # The model groups, the rephraser and the vector store, whose variables may be unset.
    llm_sections: Json = field(default_factory=dict)

    def required_variables(self) -> list[str]:
        return variables_in(vars(self) | {"llm_sections": None})

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILE).write_text(json.dumps(vars(self), indent=1, default=str))

    @classmethod
    def read(cls, folder: Path) -> "Configuration":
        return cls(**json.loads((folder / FILE).read_bytes()))


def variables_in(value: Any) -> list[str]:
    return sorted(set(VARIABLE.findall(json.dumps(value, default=str))))


def filled(value: Any, known: Mapping[str, str] = os.environ) -> Any:
    if isinstance(value, dict):
        return {key: filled(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, known) for item in value]
    return VARIABLE.sub(lambda match: known[match[1]], value) if isinstance(value, str) else value


def read_configuration(
    project: Path,
    endpoints_file: Path | None,
    credentials_file: Path | None,
    *,
    actions_module: str | None = None,
    on_this_machine: bool = False,
) -> tuple[Configuration, dict[str, str]]:
    """The configuration, and the secrets that were taken out of it, by variable."""
    from rejoinder.channels.credentials_file import read_credentials
    from rejoinder.channels.registry import check_keys
    from rejoinder.project.endpoints import PASSED_OVER, check_endpoint_keys, is_rephraser, policy_in
    from rejoinder.project.yaml_io import read_document

    if endpoints_file:
        check_endpoint_keys(document := read_document(endpoints_file))
        policy_in(document, expand=False)
    endpoints = {
        name: entry
        for name, entry in _read(endpoints_file).items()
        if (entry or name == "privacy") and name not in PASSED_OVER
    }
    for_llms = [
        "model_groups",
        "vector_store",
        *(["nlg"] if is_rephraser(Node.of(endpoints.get("nlg"))) else []),
    ]
    llm_sections = {name: endpoints.pop(name) for name in for_llms if name in endpoints}
    for name, replacement in _REPLACED.items():
        if endpoints.pop(name, None):
            logger.info(
                "'%s' in endpoints.yml is not used on AWS, where the stack's %s is.", name, replacement
            )
    module = actions_module or _actions_module(project, endpoints.get("action_endpoint"), on_this_machine)
    if module and isinstance(entry := endpoints.get("action_endpoint"), dict):
        kept = ("enable_selective_domain", "safe_to_repeat")
        endpoints["action_endpoint"] = {key: entry[key] for key in kept if key in entry}
    credentials = read_credentials(credentials_file, expand=False) if credentials_file else {"rest": {}}
    for name, entry in credentials.items():
        # A project's own class is checked by `check_channels`, from the project's folder.
        if "." not in name:
            check_keys(name, entry)
    secrets: dict[str, str] = {}
    configuration = Configuration(
        _without_secrets(endpoints, ["endpoints"], secrets),
        _without_secrets(credentials, ["credentials"], secrets),
        module,
        [f"${{{name}}}" for name in variables_in(_read(rooms_file(project)))],
        _without_secrets(llm_sections, ["endpoints"], secrets),
    )
    return configuration, secrets


def _read(path: Path | None) -> Json:
    from rejoinder.project.yaml_io import read_document

    if path is None:
        return {}
    return {name: node.plain() for name, node in read_document(path).mapping(path.name).items()}


def _actions_module(project: Path, entry: Any, on_this_machine: bool) -> str | None:
    """The project's own actions run in the stack, unless the address is of a server that it can reach."""
    entry = entry if isinstance(entry, dict) else {}
    if entry.get("actions_module"):
        return str(entry["actions_module"])
    if not (any(project.glob("actions/**/*.py")) or (project / "actions.py").is_file()):
        return None
    url = str(entry.get("url") or "")
    if not url:
        return "actions"
    if VARIABLE.search(url):
        return None
    try:
        host, port = urlsplit(url).hostname or "", urlsplit(url).port
    except ValueError as error:
        raise ProjectError(f"The url of 'action_endpoint' in endpoints.yml is not valid: {error}.") from None
    is_loopback = host in ("localhost", "::1", "0.0.0.0") or host.startswith("127.")
    if is_loopback and on_this_machine and port != _ACTION_SERVER_PORT:
        return None
    # A name without a dot is a Compose or Kubernetes service.
    return "actions" if is_loopback or "." not in host or host == "host.docker.internal" else None


def _without_secrets(value: Any, place: list[str], secrets: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _without_secrets(item, [*place, str(key)], secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_secrets(item, [*place, str(index)], secrets) for index, item in enumerate(value)]
    if value in (None, "") or isinstance(value, bool) or not _is_secret(value, place):
        return value
    stem = re.sub(r"\W", "_", "_".join(place), flags=re.ASCII).upper()
    # Odd pieces are the names of variables that were already there.
    pieces = VARIABLE.split(str(value))
    for index in range(0, len(pieces), 2):
        if pieces[index]:
            name = f"{stem}_{index}" if index else stem
            secrets[name], pieces[index] = pieces[index], name
    return "".join(f"${{{name}}}" for name in pieces if name)


def _is_secret(value: Any, place: list[str]) -> bool:
    text, (_, section, *keys) = VARIABLE.sub("", str(value)), place
    if is_reference(text):
        return False
    named_so = any(_SECRET_KEY.search(key) and key not in _PLAIN_KEYS for key in keys)
    # Nothing says what the settings of a project's own channel class mean.
    is_unknown = "." in section and isinstance(value, str)
    return named_so or is_unknown or ("://" in text and ("@" in text or "?" in text))


def room_models(project: Path) -> dict[str, Path]:
    """The archives of the other assistants in the project's rooms, by their names in rooms.yml."""
    if not (project / ROOMS_FILE).is_file():
        return {}
    from rejoinder.rooms.config_reader import stored_models

    return stored_models(project / ROOMS_FILE)


def check_channels(configuration: Configuration, secrets: dict[str, str]) -> None:
    """Refuses now what a function would refuse later, as far as the secrets at hand can show."""
    from rejoinder.channels.registry import load_channels

    known = dict(os.environ) | secrets
    for name, entry in configuration.credentials.items():
        is_stored = re.search(r'"(ssm|secretsmanager):', json.dumps(entry, default=str))
        if not is_stored and known.keys() >= set(variables_in(entry)):
            load_channels({name: filled(entry, known)})
