"""The flows of a model, with the settings for understanding, and what can be worked out from them once."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain
from rejoinder.project.flows import Flow, Step, with_called

if TYPE_CHECKING:
    from rejoinder.flows.local.generator import LocalGenerator

FORMAT = 1
FLOWS_FILE = "flows.json"


@dataclass(frozen=True)
class TrainedFlows:
    # By id, with the patterns.
    flows: Mapping[str, Flow]
    domain: Domain
    # As `training/flows.py` writes them. Each is None if config.yml has no such component.
    generator: Json | None = None
    router: Json | None = None
    # Whether classified intents and entities start flows and fill slots. Payloads always do.
    uses_nlu: bool = True
    has_stories: bool = False
    # None if the project has no command generator or no encoder, or if no message is to be read.
    local: "LocalGenerator | None" = None
    _fingerprints: dict[str, str] = field(default_factory=dict)

    @cached_property
    def questions(self) -> Mapping[str, Mapping[str, list[Step]]]:
        """By flow and then by slot, the `collect` steps of that flow and of those it calls."""
        questions: dict[str, dict[str, list[Step]]] = {}
        for flow in self.flows.values():
            steps = questions[flow.id] = {}
            for step in (step for it in with_called(flow, self.flows) for step in it.steps_of("collect")):
                steps.setdefault(step.name, []).append(step)
        return questions

    @cached_property
    def reset_at_end(self) -> Mapping[str, list[str]]:
        """By flow, the slots that return to their initial values when it ends."""
        to_reset = {}
        for flow in self.flows.values():
            family = with_called(flow, self.flows)
            steps = [step for it in family for step in it.steps.values()]
            kept = {slot for it in family for slot in it.persisted_slots}
            kept.update(step.name for step in steps if not step.reset_after_flow_ends)
            filled = (slot for step in steps for slot in step.filled_slots)
            to_reset[flow.id] = [slot for slot in dict.fromkeys(filled) if slot not in kept]
        return to_reset

    @cached_property
    def shared_slots(self) -> frozenset[str]:
        """Those that one flow could reset while another still needs them."""
        users = Counter(slot for slots in self.reset_at_end.values() for slot in slots)
        kept = {
            slot for flow, asked in self.questions.items() for slot in asked.keys() - self.reset_at_end[flow]
        }
        return frozenset(slot for slot, count in users.items() if count > 1 or slot in kept)

    def fingerprint(self, flow_id: str) -> str:
        """Changes with the logic of the flow, or of one that it calls, but not with wording or layout."""
        if flow_id not in self._fingerprints:
            logic = [
                (
                    (step.id, step.kind, step.name, step.slots, step.ask_before_filling),
                    [(branch.condition, branch.target) for branch in step.next],
                    [rejection.condition for rejection in step.rejections],
                )
                for flow in with_called(self.flows[flow_id], self.flows)
                for step in flow.steps.values()
            ]
            self._fingerprints[flow_id] = hashlib.sha256(ascii(logic).encode()).hexdigest()[:12]
        return self._fingerprints[flow_id]
