"""Covers the sensitive values in a text: those of the recognisable kinds, and those that it has been told."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rejoinder.masking.kinds import recognise
from rejoinder.masking.policy import Policy, Rule
from rejoinder.masking.values import Values, merged

# From a rule and a value as it was typed to what stands in its place.
Cover = Callable[[Rule, str], str]
# By each rule's key, the values that it has had, oldest first.
Known = Mapping[str, Sequence[str]]

# One letter or digit stands in every text.
_SHORTEST_VALUE = 2
# A part of a name that is this short, as Will and May are, counts only with its capital.
_LONGEST_WORDLIKE_NAME = 4


class Span(NamedTuple):
    start: int
    end: int
    cover: str


class TextMasker:
    def __init__(self, policy: Policy, cover: Cover = Rule.cover) -> None:
        self.policy, self.cover = policy, cover
        self._rules: dict[str, Rule] = {}
        # Messages that hold a value in words of their own, such as a date of birth.
        self._answers: dict[str, Rule] = {}
        self._name_parts: dict[str, Rule] = {}
        self._values: Values | None = None
        self._spans: dict[str, list[Span]] = {}

    @property
    def known(self) -> dict[str, list[str]]:
        known: dict[str, list[str]] = {}
        for value, rule in self._rules.items():
            known.setdefault(rule.key, []).append(value)
        return known

    @property
    def answers(self) -> Mapping[str, Rule]:
        return self._answers

    @property
    def knows_any(self) -> bool:
        return bool(self._rules or self._answers)

    def add(self, rule: Rule, values: Iterable[str]) -> None:
        for value in values:
            earlier = self._rules.get(value)
            # A slot's rule says more than that of the value's kind.
            is_news = earlier is None or (earlier.is_kind and not rule.is_kind)
            if is_news and len(value.strip()) >= _SHORTEST_VALUE and not rule.is_cover(value):
                self._rules[value], self._values, self._spans = rule, None, {}
                if rule.name in self.policy.slots and not (rule.is_kind or rule.is_secret):
                    self._name_parts |= dict.fromkeys(_parts_of_a_name(rule, value), rule)

    def add_known(self, known: Known) -> None:
        for key, values in known.items():
            if rule := self.policy.rule(key):
                self.add(rule, values)

    def add_answer(self, rule: Rule, message: str) -> None:
        if (message := message.strip()) and not rule.is_cover(message):
            self._answers[message], self._spans = rule, {}

    def add_recognised(self, text: str) -> None:
        """The words around a number may show what it is, and a slot or a reply then has it without them."""
        for found in recognise(text, self.policy.kinds) if self.policy.kinds else ():
            self.add(self.policy.kinds[found.kind], [text[found.start : found.end]])
        for rule in self.policy.slots.values():
            self.add(rule, (it[0] for it in rule.pattern.finditer(text)) if rule.pattern else ())

    def text(self, text: str) -> str:
        return with_covers(text, spans) if (spans := self.spans(text)) else text

    def spans(self, text: str) -> list[Span]:
        """In order, and not overlapping."""
        if (spans := self._spans.get(text)) is None:
            if rule := self._answers.get(text.strip()):
                spans = [Span(0, len(text), self.cover(rule, text.strip()))]
            else:
                spans = [Span(a, b, self.cover(rule, text[a:b])) for a, b, rule in merged(self._found(text))]
            self._spans[text] = spans
        return spans

    def _found(self, text: str) -> Iterator[tuple[int, int, Rule]]:
        if self._rules:
            self._values = self._values or Values(
                [*sorted(self._rules, key=lambda it: self._rules[it].is_kind), *self._name_parts]
            )
            for start, end, value in self._values.spans(text):
                rule = self._rules.get(value)
                is_a_word = rule is None and end - start <= _LONGEST_WORDLIKE_NAME and text[start].islower()
                # A patient may be called Name.
                if not (is_a_word or _is_in_a_label(text, start, end)):
                    yield start, end, rule or self._name_parts[value]
        for found in recognise(text, self.policy.kinds) if self.policy.kinds else ():
            yield found.start, found.end, self.policy.kinds[found.kind]


def with_covers(text: str, spans: Sequence[Span]) -> str:
    pieces, done = [], 0
    for start, end, cover in spans:
        pieces += [text[done:start], cover]
        done = end
    return "".join([*pieces, text[done:]])


def spellings(value: Any) -> Iterator[str]:
    """How a slot's value, or each part of it, would stand in a text."""
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from spellings(part)
    elif isinstance(value, float):
        yield from dict.fromkeys([str(value).removesuffix(".0"), f"{value:.2f}"])
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)


def _parts_of_a_name(rule: Rule, value: str) -> list[str]:
    """People go on to use a first name or a surname alone."""
    words = re.findall(r"[^\s,.-]+", value)
    if not (2 <= len(words) <= 5 and all(word.replace("'", "").isalpha() for word in words)):
        return []
    capitalised = [word for word in words if word[0].isupper()]
    parts = capitalised if len(capitalised) >= 2 else words if "name" in rule.name.lower() else []
    return [part for part in parts if len(part) > 2]


def _is_in_a_label(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 40) : start], text[end : end + 40]
    label = before.rpartition("[")[2] + text[start:end] + after.partition("]")[0]
    return "[" in before and "]" in after and label.isidentifier() and label.isupper() and label[-1].isalpha()
