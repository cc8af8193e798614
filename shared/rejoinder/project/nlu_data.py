"""Labelled messages, and the word lists that go with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rejoinder.errors import Source
from rejoinder.jsontext import Json


@dataclass(frozen=True, slots=True)
class Annotation:
    """An entity in an example. Offsets count code points; `value` differs from the text for a synonym."""

    start: int
    end: int
    entity: str
    value: str
    role: str | None = None
    group: str | None = None


@dataclass(frozen=True, slots=True)
class Example:
    text: str
    # As written: `faq/hours` for a retrieval intent, `greet+ask` for a multi-intent.
    label: str
    entities: Sequence[Annotation] = ()
    metadata: Json | None = None
    source: Source = field(default_factory=Source)

    @property
    def intent(self) -> str:
        return self.label.partition("/")[0]

    @property
    def is_retrieval(self) -> bool:
        return "/" in self.label


@dataclass(frozen=True, slots=True)
class Pattern:
    name: str
    pattern: str
    source: Source = field(default_factory=Source)


@dataclass(frozen=True)
class NluData:
    examples: Sequence[Example] = ()
    # From what people write to its canonical value; inline synonyms stay on their annotations.
    synonyms: Mapping[str, str] = field(default_factory=dict)
    regexes: Sequence[Pattern] = ()
    lookups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Every response of the project, wherever it was written, so that a selector can return `utter_faq/hours`.
    responses: Mapping[str, Sequence[Json]] = field(default_factory=dict)

    def examples_by_label(self) -> dict[str, list[Example]]:
        groups: dict[str, list[Example]] = {}
        for example in self.examples:
            groups.setdefault(example.label, []).append(example)
        return groups

    def is_empty(self) -> bool:
        return not (self.examples or self.synonyms or self.regexes or self.lookups or self.responses)
