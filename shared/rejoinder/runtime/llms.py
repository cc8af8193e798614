"""A project's language models. None of their code is imported until a model or a rephraser names one."""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from rejoinder.jsontext import Json
from rejoinder.model.model import Model
from rejoinder.project.endpoints import Endpoints, rephraser_llm
from rejoinder.project.nodes import Node
from rejoinder.settings import Settings

if TYPE_CHECKING:
    from rejoinder.llm.client import LanguageModels
    from rejoinder.runtime.rephraser import Rephraser


def llms_of(model: Model | None) -> list[Json]:
    """The `llm` settings of its command generator, its router and its search."""
    return [component["llm"] for component in _components_with_llm(model)]


def _components_with_llm(model: Model | None) -> list[Json]:
    components = (model.flows.generator, model.flows.router) if model and model.flows else ()
    return [
        component
        for component in (*components, model.search if model else None)
        if component and component["llm"]
    ]


def _llms_named(model: Model | None, endpoints: Endpoints) -> list[Node]:
    """Every `llm` setting that a turn of this model may use."""
    rephrasers = endpoints.rephraser and rephraser_llm(endpoints.rephraser)
    # Older archives do not say where it was written.
    own = [
        Node.of(it["llm"], **it.get("llm_source", {"file": "config.yml"}))
        for it in _components_with_llm(model)
    ]
    return [*own, *([rephrasers] if rephrasers else [])]


class Llms:
    """`fetch_keys` puts the keys in the environment, on a host that keeps them elsewhere."""

    def __init__(self, endpoints: Endpoints, settings: Settings, fetch_keys: Callable[[], None]) -> None:
        self._endpoints, self._settings, self._fetch_keys = endpoints, settings, fetch_keys
        self._lock = threading.Lock()
        self._totals: Counter[str] = Counter()

    @cached_property
    def client(self) -> "LanguageModels | None":
        if self._settings.no_llm:
            return None
        from rejoinder.llm.client import LanguageModels

        self._fetch_keys()
        return LanguageModels(self._endpoints.model_groups)

    @cached_property
    def rephraser(self) -> "Rephraser | None":
        if self._settings.no_llm or self._endpoints.rephraser is None:
            return None
        from rejoinder.runtime.rephraser import open_rephraser

        return open_rephraser(self._endpoints.rephraser)

    def check(self, model: Model | None) -> bool:
        """Whether any will be called. Raises a `ProjectError` if one could not be, and calls nobody."""
        named = [] if self._settings.no_llm else _llms_named(model, self._endpoints)
        if named and self.client:
            for llm in named:
                self.client.check(llm)
        _ = self.rephraser
        return bool(named)

    def count(self, calls: Iterable[Json]) -> None:
        for usage in calls:
            with self._lock:
                self._totals.update({"calls": 1} | {key: it for key, it in usage.items() if key != "model"})

    def totals(self) -> str:
        with self._lock:
            return (
                "This process has made {calls} calls, of which {failed} failed, with {prompt_tokens} prompt "
                "tokens and {completion_tokens} completion tokens, in {seconds:.1f} seconds."
            ).format_map(self._totals)
