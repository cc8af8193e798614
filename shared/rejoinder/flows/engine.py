"""All that a turn asks of flows. Each answer is a list of events, and no tracker is changed."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from rejoinder.conversation import events as ev
from rejoinder.conversation.commands import commands_of
from rejoinder.conversation.names import ROUTE_SLOT, SILENCES_SLOT
from rejoinder.conversation.tracker import Tracker
from rejoinder.errors import NewerModelError
from rejoinder.flows import commands as cm
from rejoinder.flows.draft import Draft
from rejoinder.flows.frames import INTERNAL_ERROR, well_formed_copy
from rejoinder.flows.generator import Ask
from rejoinder.flows.policy import Move, next_move
from rejoinder.flows.repair import apply_commands
from rejoinder.flows.trained import FLOWS_FILE, FORMAT, TrainedFlows
from rejoinder.flows.understanding import CommandReader, Understanding
from rejoinder.project.domain import Domain
from rejoinder.project.flows import Flow

if TYPE_CHECKING:
    from rejoinder.flows.local.generator import LocalGenerator


class FlowEngine(TrainedFlows):
    @classmethod
    def load(cls, folder: Path, domain: Domain, *, has_stories: bool, local: "LocalGenerator | None") -> Self:
        stored = json.loads((folder / FLOWS_FILE).read_bytes())
        if stored["format"] > FORMAT:
            raise NewerModelError
        flows = {flow["id"]: Flow.from_json(flow) for flow in stored["flows"]}
        return cls(
            flows, domain, stored["generator"], stored["router"], stored["uses_nlu"], has_stories, local
        )

    def understand(
        self, message: ev.UserUttered, tracker: Tracker, ask: Ask, now: float, *, is_trusted: bool = False
    ) -> Understanding:
        return CommandReader(message, Draft(self, tracker), ask, now, is_trusted=is_trusted).read()

    def apply(self, commands: Sequence[cm.Command], tracker: Tracker) -> list[ev.Event]:
        apply_commands(draft := Draft(self, tracker), commands)
        return draft.events()

    def has_the_turn(self, tracker: Tracker) -> bool:
        """Beside stories, flows act after a message that gave them a command, or that a reset has hidden."""
        message = tracker.latest_message
        if not self.has_stories or (message.text == "" and not message.intent):
            return True
        return any(command.get("command") != cm.Route.command for command in commands_of(message))

    def next_move(self, tracker: Tracker) -> Move:
        return next_move(Draft(self, tracker))

    def recover(self, tracker: Tracker, before: Tracker | None) -> list[ev.Event]:
        """After a failure: go back to `before` if that is given, or else give up the flow at work."""
        draft = Draft(self, tracker)
        if before:
            draft.frames = list(map(well_formed_copy, before.stack))
            for name, value in before.current_slot_values().items():
                if draft.slots[name] != value:
                    draft.set_slot(name, value)
        else:
            task, patterns = draft.task, draft.waiting_patterns
            draft.dismiss(patterns)
            if task and not (patterns and task.open_question):
                draft.cancel(task)
            draft.go_on_after("", may_complete=False)
        draft.push(INTERNAL_ERROR, error_type=cm.Error().error_type, info={})
        return draft.events()

    def abandon(self, tracker: Tracker) -> list[ev.Event]:
        """Ends every flow, so that no half-given answers are carried into the next session or task."""
        draft = Draft(self, tracker)
        draft.clear()
        draft.reset([ROUTE_SLOT, SILENCES_SLOT])
        return draft.events()
