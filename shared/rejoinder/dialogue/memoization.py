"""`MemoizationPolicy` repeats a story. The augmented one also tries forgetting how the conversation began."""

from collections.abc import Sequence

from rejoinder.dialogue.history import View, within_reach
from rejoinder.dialogue.policy import ChoicePoint, Proposal, stored_reason
from rejoinder.dialogue.situation import fingerprint
from rejoinder.jsontext import Json


class MemoizationPolicy:
    can_overrule = False

    def __init__(self, stored: Json) -> None:
        self._window: int | None = stored["max_history"]
        self._augmented: bool = stored["augmented"]
        self._use_nlu_confidence: bool = stored["use_nlu_confidence_as_score"]
        self._memory = {key: (action, origin) for action, origin, keys in stored["memory"] for key in keys}

    def propose(self, point: ChoicePoint) -> Proposal:
        for view in (point.past.view, *self._later_views(point)):
            recent, whole = point.up_to_now(view)
            if found := self._memory.get(fingerprint(recent[-self._window :]) if self._window else whole):
                break
        else:
            return Proposal()
        action, origin = found
        scores = {action: point.certainty(self._use_nlu_confidence)}
        return Proposal(scores, lambda _: stored_reason("story", origin))

    def _later_views(self, point: ChoicePoint) -> Sequence[View]:
        if not self._augmented:
            return ()
        return within_reach(point.past.late_views, self._window) if self._window else point.past.story_views
