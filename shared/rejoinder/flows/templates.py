"""Jinja in a sandbox. Only a project's own text is ever a template; what users say is only a value."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from rejoinder.errors import FlowError

# Most turns render no template, and importing Jinja would add a twentieth to a cold start.
if TYPE_CHECKING:
    from jinja2 import Environment, Template


def _as_words(values: Iterable[Any]) -> list[str]:
    """Slots' values as a person would write them."""
    return [
        ("yes" if value else "no")
        if isinstance(value, bool)
        else str(value).removesuffix(".0" if isinstance(value, float) else "")
        for value in values
        if value is not None
    ]


def listed(words: Sequence[str], conjunction: str) -> str:
    """As in "a, b and c"."""
    return f" {conjunction} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def render(text: str, variables: Mapping[str, Any], escape: Callable[[Any], Any] | None = None) -> str:
    """`escape` is applied to each value that is printed."""
    if "{" not in text:
        return text
    try:
        return _template(text, escape).render(variables)
    except Exception as error:  # noqa: BLE001
        # It raises whatever its expressions do. That message may quote a slot's value.
        raise FlowError(f"The template {text[:60]!r} failed with {type(error).__name__}.") from None


def syntax_fault(text: str) -> str | None:
    from jinja2 import TemplateSyntaxError

    try:
        _template(text, None)
    except TemplateSyntaxError as error:
        return error.message or "It cannot be read."
    return None


def names_in(text: str) -> tuple[list[str], list[str]]:
    """The variables that a valid template reads, and what it looks up in `slots`."""
    from jinja2 import meta, nodes

    tree, slots = _environment(None).parse(text), []
    for it in tree.find_all((nodes.Getattr, nodes.Getitem)):
        match it:
            case nodes.Getattr(node=nodes.Name(name="slots"), attr=name) if not hasattr(dict, name):
                slots.append(name)
            case nodes.Getitem(node=nodes.Name(name="slots"), arg=nodes.Const(value=str(name))):
                slots.append(name)
    return sorted(meta.find_undeclared_variables(tree)), slots


@lru_cache(maxsize=4096)
def _template(text: str, escape: Callable[[Any], Any] | None) -> "Template":
    return _environment(escape).from_string(text)


@lru_cache
def _environment(escape: Callable[[Any], Any] | None) -> "Environment":
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    class Sandbox(ImmutableSandboxedEnvironment):
        def getattr(self, obj: Any, attribute: str) -> Any:
            # A slot may be called `items` or `values`, as a dict's methods are.
            if isinstance(obj, dict) and attribute in obj:
                return obj[attribute]
            return super().getattr(obj, attribute)

    environment = Sandbox(finalize=escape)
    environment.filters["as_words"] = _as_words
    environment.filters["listed"] = listed
    # Rasa's own prompts use it, and so do those that were made from them.
    environment.filters["to_json_escaped_string"] = lambda value: json.dumps(value, ensure_ascii=False)
    return environment
