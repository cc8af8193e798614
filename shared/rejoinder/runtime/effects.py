"""The one port for all that a turn does which is not a pure function of the log.

`LiveEffects` serves people, `RecordedEffects` replays a stored turn, and `StubbedEffects` plays an
end-to-end test. A new kind of outside call is a method here, which `LiveEffects` passes through its `_ask`.
"""

import random
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeVar

from rejoinder.conversation.events import Event
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import ActionFailedError
from rejoinder.jsontext import Json
from rejoinder.model.model import Model
from rejoinder.runtime.wording import filled, suitable_variations

if TYPE_CHECKING:
    from rejoinder.runtime.sensitive import Sensitive

Option = TypeVar("Option")

# It has no state to share between the clones of a snapshotted function.
_random = random.SystemRandom()


class Effects:
    """What can be done with a model alone. Subclasses add the rest, or replace it."""

    def __init__(self, model: Model, channel: str) -> None:
        self.model = model
        # The name that a response's `channel` key is compared with. Rasa calls REST the collector.
        self.channel = "collector" if channel == "rest" else channel
        # When the message came, which decides what "today" is and whether the session has expired.
        self.began = self.now()
        self.sensitive: Sensitive | None = None

    def now(self) -> float:
        return time.time()

    def choose(self, options: Sequence[Option]) -> Option:
        return _random.choice(options)

    def parse(self, text: str, metadata: Json | None) -> Json:
        return self.model.parse(text, reference_time=self.began, metadata=metadata)

    def word(self, name: str, tracker: Tracker, arguments: Json | None = None) -> Json | None:
        """None if no variation suits. `arguments` are those of the custom action that asked, if one did."""
        variations = suitable_variations(self.model.domain.responses.get(name, ()), tracker, self.channel)
        if not variations:
            return None
        return filled(name, self.choose(variations), tracker, self.model.domain, arguments)

    def call_action(self, name: str, tracker: Tracker) -> Json:
        """A custom action's result in the protocol's shape: `events` and `responses`."""
        raise ActionFailedError(
            f"{name} is a custom action, but nothing is set up to run it. In endpoints.yml, give "
            "'action_endpoint' either 'actions_module: actions' or the 'url' of an action server."
        )

    def ask_model(self, llm: Json, prompt: str) -> Json | None:
        """`text` and `usage`, or None if language models are off. `llm` is a component's setting."""
        return None

    @property
    def can_ask_models(self) -> bool:
        return False

    def search(self, tracker: Tracker) -> Json:
        """What the model's documents hold on the latest message."""
        assert self.model.documents
        return self.model.documents.search(tracker)

    def perform(self, name: str, run: Callable[[], list[Event]]) -> list[Event]:
        """The events of one step. A log keeps these and not the calls behind them, so a replay acts here."""
        return run()

    def can_be_retried(self) -> bool:
        """Whether the input comes again after an outage. If not, the turn must apologise."""
        return False
