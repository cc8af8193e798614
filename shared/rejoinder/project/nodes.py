"""A value from a project's file that remembers its line, and the expansion of `${NAME}` in it."""

import difflib
import logging
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rejoinder.errors import ProjectError, Source

logger = logging.getLogger(__name__)

VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(slots=True)
class Node:
    """A part of a YAML or JSON document, with its file and line.

    `value` is a scalar, a list of nodes or a dict of nodes. An empty value passes for any collection.
    """

    value: Any
    file: str = ""
    line: int = 0
    # How a number or boolean was spelled, since `007` is also a good name.
    spelling: str | None = None
    # YAML's mark for how a scalar was written: a quote, `|`, `>` or nothing.
    style: str = ""

    @classmethod
    def of(cls, value: Any, file: str = "", line: int = 0) -> "Node":
        if isinstance(value, Mapping):
            return cls({str(key): cls.of(item, file, line) for key, item in value.items()}, file, line)
        if isinstance(value, list | tuple):
            return cls([cls.of(item, file, line) for item in value], file, line)
        return cls(value, file, line)

    @property
    def source(self) -> Source:
        return Source(self.file, self.line)

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list)

    def __contains__(self, key: str) -> bool:
        return self.is_mapping and key in self.value

    def __getitem__(self, key: str) -> "Node":
        """A missing key gives an empty node at this one's place."""
        return self.value[key] if key in self else Node(None, self.file, self.line)

    def only(self, keys: Collection[str]) -> "Node":
        """This mapping without its other keys."""
        return Node(
            {key: node for key, node in (self.value or {}).items() if key in keys}, self.file, self.line
        )

    def plain(self) -> Any:
        if self.is_mapping:
            return {key: item.plain() for key, item in self.value.items()}
        return [item.plain() for item in self.value] if self.is_list else self.value

    def fault(self, message: str) -> ProjectError:
        return ProjectError(message, self.source)

    def warn(self, message: str) -> None:
        logger.warning(located(self.source, message))

    def mapping(self, what: str) -> Mapping[str, "Node"]:
        if not self.is_mapping and self.value not in (None, []):
            raise self._unexpected(what, "'key: value' lines, with a space after the colon and no dash")
        return self.value or {}

    def items(self, what: str) -> Sequence["Node"]:
        """Lines with nothing after the dash are left out."""
        if not self.is_list and self.value not in (None, {}):
            raise self._unexpected(what, "a list, with a dash and a space before each item")
        return [item for item in self.value or () if item.value is not None]

    def one_or_more(self) -> Sequence["Node"]:
        return self.items("") if self.is_list or self.value is None else [self]

    def text(self, what: str) -> str:
        if self.is_mapping or self.is_list:
            raise self._unexpected(what, "text; put it in quotes if it holds ': ' or starts with a bracket")
        return "" if self.value is None else self.spelling or str(self.value)

    def name(self, what: str) -> str:
        if not (name := self.text(what).strip()):
            raise self.fault(f"{sentence(what)} is missing. Write it after the colon.")
        return name

    def flag(self, what: str) -> bool:
        if not isinstance(self.value, bool):
            raise self._unexpected(what, "true or false, without quotes")
        return self.value

    def number(self, what: str) -> float:
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            raise self._unexpected(what, "a number such as 60 or 0.5, without quotes")
        return self.value

    def allow_only(self, known: Collection[str], what: str) -> None:
        for key, item in self.mapping(what).items():
            if key not in known:
                advice = suggestion(key.lower(), known) or f" It takes: {', '.join(known)}."
                raise item.fault(f"{sentence(what)} has no setting '{key}'.{advice}")

    def check_keys(self, known: Collection[str], what: str) -> None:
        """Where Rasa tolerates leftovers: a slip in a known key is an error, and any other key a warning."""
        for key, item in self.mapping(what).items():
            if key in known:
                continue
            if (meant := mistyped(key, known)) and item.value is not None:
                raise item.fault(f"{sentence(what)} has no setting '{key}'. Did you mean '{meant}'?")
            item.warn(f"'{key}' is not read.{suggestion(key.lower(), known, cutoff=0.5)}")

    def _unexpected(self, what: str, wanted: str) -> ProjectError:
        found = "a list" if self.is_list else "'key: value' lines" if self.is_mapping else repr(self.value)
        return self.fault(f"{sentence(what)} must be {wanted}. Found {found[:80]}.")


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:]


def suggestion(name: str, known: Iterable[str], cutoff: float = 0.75) -> str:
    close = difflib.get_close_matches(name, list(known), n=1, cutoff=cutoff)
    return f" Did you mean '{close[0]}'?" if close else ""


def mistyped(name: str, known: Iterable[str]) -> str | None:
    """The known name of which this one is a slip: in case, in the order of letters, or by one or two."""
    letters = name.lower().replace("-", "_").replace(" ", "_")
    alike = [other for other in known if abs(len(other) - len(letters)) <= 2]
    swapped = (other for other in alike if sorted(other) == sorted(letters))
    return next(swapped, None) or next(iter(difflib.get_close_matches(letters, alike, n=1, cutoff=0.8)), None)


def located(source: Source | None, message: str) -> str:
    return f"{source}: {message}" if source and source.file else message


def expand_variables(document: Node, sparing: Collection[str] = ()) -> Node:
    """For settings, where every variable must be set. What stands under a key in `sparing` is left alone."""
    for node in _texts(document, sparing):
        for name in VARIABLE.findall(node.value):
            if name not in os.environ:
                raise node.fault(
                    f"The environment variable {name} is not set. Set it, or write the value here."
                )
        _expand(node)
    return document


def expand_known_variables(document: Node) -> Node:
    """For the domain and data, where `${price}` may be a dollar sign before a slot. Quotes keep it so."""
    for node in _texts(document):
        if not node.style:
            _expand(node)
    return document


def _expand(node: Node) -> None:
    node.value = VARIABLE.sub(lambda match: os.environ.get(match[1], match[0]), node.value)


def _texts(document: Node, sparing: Collection[str] = ()) -> Iterator[Node]:
    # Aliases share nodes, and a variable's value must not be expanded in its turn.
    pending, seen = [document], set()
    while pending:
        if id(node := pending.pop()) in seen:
            continue
        seen.add(id(node))
        if node.is_mapping:
            pending.extend(item for key, item in reversed(node.value.items()) if key not in sparing)
        elif node.is_list:
            pending.extend(reversed(node.value))
        elif isinstance(node.value, str) and "${" in node.value:
            yield node
