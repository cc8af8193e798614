"""The interface for a project's own NLU component."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

from rejoinder.jsontext import Json
from rejoinder.nlu.message import Step
from rejoinder.project.own_code import own_subclass

if TYPE_CHECKING:
    from rejoinder.project.nlu_data import NluData


class NluComponent(ABC):
    """Subclass this, and name the class in the pipeline by its import path."""

    def __init__(self, settings: Json, learned: Any) -> None:
        self.settings = settings
        self.learned = learned

    @classmethod
    def train(cls, settings: Json, data: "NluData") -> Any:
        """Return what to keep in the model, as JSON values. It comes back as `self.learned`."""
        return None

    @abstractmethod
    def process(self, parsed: Json) -> None:
        """Change the parse in place. Several threads may call this at once."""


def own_component(state: Json) -> Step:
    component = own_subclass(state["name"], NluComponent)(state["settings"], state["learned"])
    return lambda message: component.process(message.parsed)
