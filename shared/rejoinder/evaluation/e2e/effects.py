"""A turn's effects under test: the real ones, except for stubs, a fixed clock and the choice of wording."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence

from rejoinder.conversation.events import BotUttered
from rejoinder.conversation.names import ACTION_VALIDATE_SLOT_MAPPINGS, REPHRASER
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import ActionFailedError
from rejoinder.jsontext import Json
from rejoinder.model.model import Model
from rejoinder.runtime.effects import Effects, Option
from rejoinder.runtime.holding import Journal
from rejoinder.runtime.live import LiveEffects, Services
from rejoinder.runtime.ports import Route
from rejoinder.runtime.replies import utterance

CHANNEL = "rest"


def is_validator(action: str) -> bool:
    return action.startswith("validate_") or action == ACTION_VALIDATE_SLOT_MAPPINGS


class StubbedEffects(LiveEffects):
    """The effects of one turn of a test.

    Nothing is stored or sent, and nothing is left to chance.

    With `stubs`, no custom action is called, except for a validator that has none. Of a response's
    variations, the one that the earliest of `sought` accepts is said, or else the first.
    """

    def __init__(
        self,
        model: Model,
        services: Services,
        stubs: Mapping[str, Json] | None = None,
        clock: float | None = None,
        sought: Sequence[Callable[[BotUttered], bool]] = (),
        turn_stubs: Mapping[str, Sequence[Json]] | None = None,
    ) -> None:
        """`turn_stubs` come before `stubs`, and answer an action's calls in order."""
        self._turn_stubs = {name: list(results) for name, results in (turn_stubs or {}).items()}
        self._stubs, self._clock, self._sought, self._choice = stubs, clock, list(sought), 0
        # The actions that were due to run, and had no stub.
        self.unstubbed: list[str] = []
        began = self.now()
        journal = Journal(
            Route(CHANNEL), secrets.token_hex(12), began, began + services.settings.turn_timeout
        )
        super().__init__(model, services, journal, None)

    def now(self) -> float:
        return time.time() if self._clock is None else self._clock

    def choose(self, options: Sequence[Option]) -> Option:
        return options[self._choice % len(options)]

    def word(self, name: str, tracker: Tracker, arguments: Json | None = None) -> Json | None:
        count = len(self.model.domain.responses.get(name, ()))
        wordings = []
        for choice in range(count if count > 1 and self._sought else 0):
            self._choice = choice
            # From the domain alone, so that looking asks neither an NLG server nor a rephraser.
            worded = Effects.word(self, name, tracker, arguments)
            wordings.append(utterance((worded or {}) | {"utter_action": name}))
        self._choice = self._most_sought(wordings)
        response = super().word(name, tracker, arguments)
        if response and response.get("utter_source") == REPHRASER:
            # A judge compares the new wording with this.
            written = Effects.word(self, name, tracker, arguments) or {}
            return response | {"domain_ground_truth": written.get("text")}
        return response

    def call_action(self, name: str, tracker: Tracker) -> Json:
        if waiting := self._turn_stubs.get(name):
            return waiting.pop(0) if len(waiting) > 1 else waiting[0]
        if self._stubs is not None and name in self._stubs:
            return self._stubs[name]
        if self._stubs is None or is_validator(name):
            return super().call_action(name, tracker)
        self.unstubbed.append(name)
        raise ActionFailedError(
            f"{name} has no stub. In a file with 'stub_custom_actions', every action that runs needs one."
        )

    def _most_sought(self, wordings: Sequence[BotUttered]) -> int:
        for accepts in self._sought:
            accepted = [index for index, wording in enumerate(wordings) if accepts(wording)]
            # One that accepts them all has no preference, and leaves the choice to the next.
            if 0 < len(accepted) < len(wordings):
                self._sought.remove(accepts)
                return accepted[0]
        return 0
