"""The language of conditions, with the results of pypred 0.4, which Rasa uses.

pypred itself is unmaintained, and writes its parser's tables to disk. Rasa pastes `{{ ... }}` into the text
before reading it. Here it fills only the word or string that it stands in, so no value can add an operator.
"""

import logging
import operator
import re
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import regex

from rejoinder.errors import FlowError
from rejoinder.flows.templates import render, syntax_fault

logger = logging.getLogger(__name__)

Scope = Mapping[str, Any]
_Value = Callable[[Scope], Any]

_MAX_DEPTH = 100
_REGEX_SECONDS = 1.0
_NUMBER = r"-?\d+(?:\.\d+)?"
_TOKEN = re.compile(
    rf"""\s+ | \#.* | ({_NUMBER} | (?:\{{\{{.*?\}}\}}|[\w.:;-])+ | "[^"]*" | '[^']*' | /[^/]*/[ims]*
    | [<>=!]= | [<>=(){{}}]) | (.)""",
    re.VERBOSE,
)


class _Undefined:
    """What an unknown name stands for."""

    def __bool__(self) -> bool:
        return False

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Undefined | _Empty)

    def __ne__(self, other: object) -> bool:
        return not isinstance(other, _Undefined)


class _Empty:
    def __bool__(self) -> bool:
        return False

    def __hash__(self) -> int:
        return 0

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Undefined | _Empty) or (isinstance(other, Sized) and len(other) == 0)


_UNDEFINED = _Undefined()
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": _UNDEFINED, "empty": _Empty()}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EQUALITIES = {"=": operator.eq, "==": operator.eq, "is": operator.eq, "!=": operator.ne}
_OPERATORS = {"and", "or", "not", "contains", "matches", *_ORDERINGS, *_EQUALITIES, ")", "}"}
_ADVICE = {
    "!": " Write 'not' in its place.",
    "&": " Write 'and' in its place.",
    "|": " Write 'or' in its place.",
    **dict.fromkeys("[],", " A set is written {'a' 'b'}, without commas."),
    **dict.fromkeys("\"'“”‘’„", " Use straight quotes, in pairs."),
}
_NO_IN = "There is no 'in'. Write it the other way round, as in: {'a' 'b'} contains slots.name"


class Comparison(NamedTuple):
    """Of a name with a value that is written out."""

    name: str
    value: str | float | bool
    is_ordering: bool


@dataclass
class Condition:
    text: str
    # Its unquoted words, such as `slots.amount`.
    names: list[str] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    regexes: list[str] = field(default_factory=list)
    # Whether an `or` follows an `and` with no brackets, which other languages would group differently.
    is_ambiguous: bool = False
    value: _Value = bool

    def holds(self, scope: Scope) -> bool:
        """Raises `FlowError` if it cannot be worked out, as when it orders null or text against a number."""
        try:
            return bool(self.value(scope))
        except (TypeError, TimeoutError, regex.error) as error:
            raise FlowError(f"The condition {self.text!r} failed with {type(error).__name__}.") from None


@lru_cache(maxsize=4096)
def parse_condition(text: str) -> Condition:
    """Raises `FlowError`, which says what is wrong with it."""
    return _Parser(text).condition()


def holds_or_false(text: str, scope: Scope) -> bool:
    """As in Rasa, a condition that cannot be worked out does not hold."""
    try:
        return parse_condition(text).holds(scope)
    except FlowError as error:
        logger.warning("%s It counts as false.", error)
        return False


class _Parser:
    def __init__(self, text: str) -> None:
        self._condition, self._depth = Condition(text), 0
        if "{%" in text:
            raise self._fault("It may hold '{{ ... }}', but no other Jinja.")
        tokens: list[str] = []
        for token, stray in _TOKEN.findall(text):
            if stray == "[" and tokens[-1:] == ["in"]:
                raise self._fault(_NO_IN)
            if stray:
                raise self._fault(f"It cannot hold '{stray}' here.{_ADVICE.get(stray, '')}")
            if "{{" in token and (fault := syntax_fault(token)):
                raise self._fault(f"Its Jinja is wrong: {fault}")
            tokens += [token] if token else []
        self._tokens = tokens[::-1]
        self._taken: list[str] = []

    def condition(self) -> Condition:
        self._condition.value = self._expression()
        if self._tokens:
            raise self._fault(
                f"'{self._tokens[-1]}' is not expected. Is an 'and', an 'or' or a quote missing?"
            )
        return self._condition

    def _expression(self) -> _Value:
        """`and` and `or` bind alike, and group to the right."""
        terms = [(self._negation(), word := self._take("and", "or"))]
        while word:
            terms.append((self._negation(), word := self._take("and", "or")))
        if len(terms) == 1:
            return terms[0][0]
        self._condition.is_ambiguous |= ("and", "or") in pairwise(joiner for _, joiner in terms)

        def value(scope: Scope) -> bool:
            for term, joiner in terms:
                if (holds := bool(term(scope))) == (joiner == "or"):
                    break
            return holds

        return value

    def _negation(self) -> _Value:
        count = 0
        while self._take("not"):
            count += 1
        term = self._comparison()
        return (lambda scope: bool(term(scope)) == (count % 2 == 0)) if count else term

    def _comparison(self) -> _Value:
        first, left = self._operand()
        if self._take("in") or self._tokens[-2:] == ["in", "not"]:
            raise self._fault(_NO_IN)
        word = self._take("contains", "matches", *_ORDERINGS, *_EQUALITIES)
        if word is None:
            return left
        if word == "matches":
            return self._match(left)
        if word == "is" and self._take("not"):
            word = "!="
        second, right = self._operand()
        self._note_comparisons(first, word, second)
        if word == "contains":
            return lambda scope: hasattr(whole := left(scope), "__contains__") and right(scope) in whole
        if word in _EQUALITIES:
            return lambda scope: _EQUALITIES[word](left(scope), right(scope))
        return lambda scope: _ordered(word, left(scope), right(scope))

    def _operand(self) -> tuple[list[str], _Value]:
        """With the tokens that it is written in."""
        start = len(self._taken)
        value = self._factor()
        return self._taken[start:], value

    def _note_comparisons(self, first: list[str], word: str, second: list[str]) -> None:
        pairs = []
        if word == "contains" and first[0] == "{" and len(second) == 1:
            pairs = [(second[0], member) for member in first[1:-1]]
        elif word != "contains" and len(first) == len(second) == 1:
            pairs = [(first[0], second[0]), (second[0], first[0])]
        for name, other in pairs:
            if _written_value(name) is None and (value := _written_value(other)) is not None:
                self._condition.comparisons.append(Comparison(name, value, word in _ORDERINGS))

    def _match(self, subject: _Value) -> _Value:
        written = self._word()
        if written[0] == "/":
            body, _, flags = written[1:].rpartition("/")
            pattern = f"(?{flags}){body}" if flags else body
        else:
            pattern = written[1:-1] if written[0] in "\"'" else written
        self._condition.regexes.append(pattern)
        try:
            regex.compile(pattern if "{{" not in pattern else "")
        except regex.error as error:
            raise self._fault(f"Its regular expression is wrong: {error}.") from None

        def value(scope: Scope) -> bool:
            filled = render(pattern, scope, _escaped) if "{{" in pattern else pattern
            text = subject(scope)
            return isinstance(text, str) and bool(regex.search(filled, text, timeout=_REGEX_SECONDS))

        return value

    def _factor(self) -> _Value:
        if (bracket := self._take("(", "{")) is None:
            return self._literal(self._word())
        if (depth := self._depth + 1) > _MAX_DEPTH:
            raise self._fault(f"Its brackets are nested more than {_MAX_DEPTH} deep.")
        self._depth = depth
        inner = self._expression() if bracket == "(" else self._set()
        if not self._take(")" if bracket == "(" else "}"):
            raise self._fault(f"A '{bracket}' is never closed.")
        self._depth -= 1
        return inner

    def _set(self) -> _Value:
        members = []
        while self._next() not in ("}", ""):
            members.append(self._factor())
        return lambda scope: frozenset(member(scope) for member in members)

    def _literal(self, word: str) -> _Value:
        if word[0] in "\"'":
            text = word[1:-1]
            return (lambda scope: render(text, scope)) if "{{" in text else (lambda scope: text)
        if word.lower() not in _CONSTANTS and not re.fullmatch(_NUMBER, word):
            self._condition.names.append(word)
        return lambda scope: _resolved(render(word, scope), scope)

    def _word(self) -> str:
        if not self._tokens:
            raise self._fault("It ends too early.")
        if (word := self._pop()).lower() in _OPERATORS or word in "({":
            raise self._fault(f"A name or a value is missing before '{word}'.")
        return word

    def _next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self, *words: str) -> str | None:
        return self._pop().lower() if self._next().lower() in words else None

    def _pop(self) -> str:
        self._taken.append(self._tokens.pop())
        return self._taken[-1]

    def _fault(self, cause: str) -> FlowError:
        return FlowError(f"The condition {self._condition.text[:100]!r} cannot be read. {cause}")


def _written_value(word: str) -> str | float | bool | None:
    if word[0] in "\"'":
        return None if "{{" in word else word[1:-1]
    return float(word) if re.fullmatch(_NUMBER, word) else {"true": True, "false": False}.get(word.lower())


def _resolved(word: str, scope: Scope) -> Any:
    if word.lower() in _CONSTANTS:
        return _CONSTANTS[word.lower()]
    if re.fullmatch(_NUMBER, word):
        return float(word)
    found: Any = scope
    for part in word.split("."):
        if part not in found:
            return _UNDEFINED
        found = found[part]
    return found


def _ordered(word: str, left: Any, right: Any) -> bool:
    is_absent = isinstance(left, _Undefined | _Empty) or isinstance(right, _Undefined | _Empty)
    return not is_absent and bool(_ORDERINGS[word](left, right))


def _escaped(value: Any) -> str:
    return re.escape(str(value))
