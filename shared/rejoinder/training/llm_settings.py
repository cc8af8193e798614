"""The settings that every component with a language model has: the model, the prompt and the time zone."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

from rejoinder.errors import ProjectError, Source
from rejoinder.jsontext import Json
from rejoinder.project.checks import Finding, Severity
from rejoinder.project.config import Component, Config, read_timezone
from rejoinder.project.files import read_text
from rejoinder.project.nodes import VARIABLE, Node, suggestion
from rejoinder.project.yaml_io import read_document
from rejoinder.training.components import table_of


def check_timezone(name: str, component: Component) -> None:
    read_timezone(Node(name, component.source.file, component.source.line))


def llm_of(component: Component) -> Json:
    """A variable stays unexpanded, since an archive must hold no key."""
    from rejoinder.llm.reading import check_llm

    check_llm(Node.of(llm := table_of(component, "llm"), component.source.file, component.source.line))
    # A server has only the archive to tell it where a group was named.
    place = component.written["llm"]["model_group"].source
    return {"llm": llm or None, "llm_source": asdict(place)}


def unknown_groups(components: Iterable[Component], config: Config) -> Iterator[Finding]:
    """Only a warning, since the server may be given endpoints that lie elsewhere."""
    named = [it.written["llm"]["model_group"] for it in components]
    named = [node for node in named if isinstance(node.value, str) and not VARIABLE.search(node.value)]
    if not named or (known := _group_ids(config)) is None:
        return
    for node in named:
        if (name := node.value.strip()) not in known:
            advice = suggestion(name, known) or " Add it under 'model_groups'."
            message = f"There is no model group '{name}' in endpoints.yml.{advice}"
            yield Finding(Severity.WARNING, message, node.source)


def _group_ids(config: Config) -> list[str] | None:
    """From every endpoints file beside the configuration. None if there is none to go by."""
    if not config.is_in_a_file:
        return None
    files = sorted(Path(config.source.file).parent.glob("endpoints*.y*ml"))
    try:
        groups = [it for file in files for it in read_document(file)["model_groups"].items("'model_groups'")]
        return [group["id"].text("'id'").strip() for group in groups] if files else None
    except ProjectError:
        # Training does not need these files, and whatever does will report the fault.
        return None


def prompt_of(component: Component, config: Config) -> str | None:
    from rejoinder.flows.templates import syntax_fault

    if not (name := component.settings.get("prompt_template") or component.settings.get("prompt")):
        return None
    if not config.is_in_a_file:
        raise ProjectError("A project that is sent as one document can name no file.", component.source)
    if not (path := Path(str(name))).is_file():
        raise ProjectError(f"There is no prompt template at '{name}'.", component.source)
    if fault := syntax_fault(text := read_text(path)):
        raise ProjectError(f"This is not valid Jinja: {fault}", Source(str(path)))
    return text
