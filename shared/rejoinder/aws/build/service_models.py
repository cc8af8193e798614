"""Cuts down the JSON that botocore parses for each client, which is most of what a client costs to make."""

import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from botocore import xform_name

from rejoinder.jsontext import Json

_PROSE = ("documentation", "documentationUrl")
_CALLED_BY_BOTOCORE = {"assume_role", "assume_role_with_web_identity", "create_session", "head_bucket"}


def slim_service_models(data: Path) -> None:
    """Empties the prose, and drops the endpoints of services that were pruned."""
    prefixes = set()
    for path in data.glob("*/*/service-2.json.gz"):
        model = json.loads(gzip.decompress(path.read_bytes()), object_hook=_without_prose)
        prefixes.add(model["metadata"]["endpointPrefix"])
        _write(path.with_suffix(""), model)
        path.unlink()
    endpoints = json.loads((data / "endpoints.json").read_bytes())
    for partition in endpoints["partitions"]:
        partition["services"] = {name: at for name, at in partition["services"].items() if name in prefixes}
    _write(data / "endpoints.json", endpoints)


def write_own_models(data: Path, code: Path, target: Path) -> None:
    """Copies with only the operations that `code` names. A project's own clients keep the whole models."""
    words = {word for path in code.rglob("*.py") for word in re.findall(r"\w+", path.read_text("utf-8"))}
    words |= _CALLED_BY_BOTOCORE
    for path in data.glob("*/*/service-2.json"):
        model = json.loads(path.read_bytes())
        operations = {name: entry for name, entry in model["operations"].items() if xform_name(name) in words}
        if operations:
            shapes = _shapes_used_by(operations, model["shapes"])
            _write(target / path.relative_to(data), model | {"operations": operations, "shapes": shapes})


def _shapes_used_by(operations: Json, shapes: Json) -> Json:
    used: Json = {}
    pending = list(_shape_names(operations))
    while pending:
        if (name := pending.pop()) not in used:
            used[name] = shapes[name]
            pending += _shape_names(used[name])
    return used


def _shape_names(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(node.get("shape"), str):
            yield node["shape"]
        node = list(node.values())
    if isinstance(node, list):
        for item in node:
            yield from _shape_names(item)


def _without_prose(node: Json) -> Json:
    # A member may itself be called `documentation`, and then it is not text.
    return {key: "" if key in _PROSE and isinstance(value, str) else value for key, value in node.items()}


def _write(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, separators=(",", ":")))
