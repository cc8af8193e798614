"""Reading `credentials.yml`. Any value in it may be a secret, so no message quotes one."""

from pathlib import Path
from typing import Any

from rejoinder.channels.credentials import IGNORED, ChannelEntry
from rejoinder.channels.registry import BUILT_IN
from rejoinder.jsontext import Json
from rejoinder.project.nodes import Node, expand_variables


def read_credentials(path: Path, *, expand: bool = True) -> dict[str, Json]:
    """Each channel's entry. Its keys are checked when it is loaded. `expand` fills in `${NAME}`."""
    from rejoinder.project.yaml_io import read_document

    entries: dict[str, Json] = {}
    for channel, node in _lines(read_document(path), "The channels").items():
        if channel in IGNORED:
            if inner := next((name for name in BUILT_IN if name in node), None):
                raise node[inner].fault(f"'{inner}' is indented under '{channel}'. Start it at the margin.")
            continue
        settings = _lines(expand_variables(node) if expand else node, f"The settings of '{channel}'")
        entries[channel] = entry = ChannelEntry({key: _value(item) for key, item in settings.items()})
        entry.source, entry.sources = node.source, {key: item.source for key, item in settings.items()}
    return entries


def _lines(node: Node, what: str) -> dict[str, Node]:
    if node.value and not node.is_mapping:
        raise node.fault(f"{what} must be 'key: value' lines, with a space after the colon and no dash.")
    return node.value or {}


def _value(node: Node) -> Any:
    # YAML takes 0123, 12e4 and +14155550100 for numbers, which would change a secret or an id.
    is_number = isinstance(node.value, int | float) and not isinstance(node.value, bool)
    return node.spelling if is_number and node.spelling not in (None, str(node.value)) else node.plain()
