"""The language models of one project, for whoever has a prompt."""

import math
import threading

from rejoinder.jsontext import Json, digest
from rejoinder.llm.reading import read_group
from rejoinder.llm.routing import Router
from rejoinder.project.nodes import Node


class LanguageModels:
    """`llm` is a component's setting as it is written: `{"model_group": id}`, or a model's own keys."""

    def __init__(self, groups: Node | None) -> None:
        self._groups = groups
        self._routers: dict[str, Router] = {}
        self._lock = threading.Lock()

    def check(self, llm: Json | Node) -> None:
        """Raises a `ProjectError` if the model could not be called, as when its key is missing."""
        self._router(llm)

    def ask(self, llm: Json | Node, prompt: str, seconds: float = math.inf) -> Json:
        """The answer's `text` and `usage`, with `cut_short` if it is unfinished; or else an `LlmError`.

        It takes no longer than `seconds`, nor than the timeouts of the group's models.
        """
        # Half of a surrogate pair, which a user can send, is refused by most servers.
        return self._router(llm).ask(prompt.encode(errors="replace").decode(), seconds)

    def _router(self, llm: Json | Node) -> Router:
        node = llm if isinstance(llm, Node) else Node.of(llm, "config.yml")
        key = digest(node.plain())
        with self._lock:
            if key not in self._routers:
                self._routers[key] = Router(read_group(node, self._groups))
            return self._routers[key]
