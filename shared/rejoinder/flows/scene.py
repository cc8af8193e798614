"""A conversation as flows see it: which are under way, what was asked, and which could start."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rejoinder.conversation.names import LANGUAGE_SLOT
from rejoinder.conversation.tracker import Tracker
from rejoinder.flows.conditions import holds_or_false
from rejoinder.flows.frames import COLLECT, NEXT, START, VALIDATE, context_of, is_user_flow, well_formed_copy
from rejoinder.flows.trained import TrainedFlows
from rejoinder.jsontext import Json, as_list
from rejoinder.project.flows import END, Flow, Step


@dataclass(frozen=True)
class Task:
    """A user's flow on the stack: its own frame, those of the flows it has called, and its question's."""

    frames: list[Json]

    @property
    def root(self) -> Json:
        return self.frames[0]

    @property
    def flow_id(self) -> str:
        return str(self.root.get("flow_id"))

    @property
    def has_begun(self) -> bool:
        return self.root.get("step_id") != START

    @property
    def open_question(self) -> str | None:
        return self.frames[-1].get("collect") if self.frames[-1].get("flow_id") == COLLECT else None

    @property
    def answered(self) -> list[str]:
        """The slots whose questions it has passed, in order."""
        passed = (entry["slot"] for entry in self.root.get("trail", ()) if "at" in entry)
        return [slot for slot in passed if slot != self.open_question]


@dataclass(frozen=True)
class Question:
    """The slot that the assistant has just asked for."""

    slot: str
    # None when a slot's own validation asks.
    step: Step | None


class Scene:
    """A copy of a tracker's stack and slots, read by a model's flows."""

    def __init__(self, trained: TrainedFlows, tracker: Tracker) -> None:
        self.trained, self.tracker = trained, tracker
        self.flows, self.domain = trained.flows, trained.domain
        self.frames = list(map(well_formed_copy, tracker.stack))
        self.slots = tracker.current_slot_values()
        # The message in hand and the turn's clock, by which dates are read.
        self.message, self.now = tracker.latest_message, tracker.latest_message.timestamp

    @property
    def tasks(self) -> list[Task]:
        """Oldest first."""
        tasks: list[Task] = []
        for below, frame in zip([{}, *self.frames], self.frames, strict=False):
            is_part = frame.get("frame_type") == "call" or frame.get("flow_id") == COLLECT
            if is_part and tasks and tasks[-1].frames[-1] is below:
                tasks[-1].frames.append(frame)
            elif is_user_flow(frame):
                tasks.append(Task([frame]))
        return tasks

    @property
    def task(self) -> Task | None:
        """The one that the user is in."""
        return next(reversed(self.tasks), None)

    @property
    def question(self) -> Question | None:
        """What the assistant has just asked."""
        match self.frames[-2:]:
            case [asker, {"flow_id": flow, "collect": str(slot)}] if flow == COLLECT:
                return Question(slot, self.step_of(asker))
            case [*_, {"flow_id": flow, "validate": str(slot)}] if flow == VALIDATE:
                return Question(slot, None)
        return None

    @property
    def waiting_patterns(self) -> list[Json]:
        """The frames above the user's flow, which belong to patterns that have asked something."""
        return self.frames[self.place_of(task.frames[-1]) + 1 :] if (task := self.task) else list(self.frames)

    @property
    def startable(self) -> list[Flow]:
        return [flow for flow in self.flows.values() if not flow.is_pattern and self.is_open(flow)]

    @property
    def checked_slots(self) -> Json:
        """Without the values that a question may still reject, which must not open a guard."""
        unchecked = (frame.get("unchecked", {}) for frame in reversed(self.frames))
        return self.slots | {slot: value for earlier in unchecked for slot, value in earlier.items()}

    def task_asking(self, slot: str) -> Task | None:
        """The newest that collects the slot, which is the one that a value is meant for."""
        return next((task for task in reversed(self.tasks) if slot in self.questions_of(task.flow_id)), None)

    def place_of(self, frame: Json) -> int:
        return next(place for place, other in enumerate(self.frames) if other is frame)

    def topmost(self, flow_id: str) -> Json | None:
        return next((frame for frame in reversed(self.frames) if frame.get("flow_id") == flow_id), None)

    def step_of(self, frame: Json) -> Step | None:
        flow = self.flows.get(str(frame.get("flow_id")))
        return flow.steps.get(str(frame.get("step_id"))) if flow else None

    def questions_of(self, flow_id: str) -> Mapping[str, Sequence[Step]]:
        """By slot, the `collect` steps of a flow and of those that it calls."""
        return self.trained.questions.get(flow_id, {})

    def name_of(self, flow_id: str) -> str:
        flow = self.flows.get(flow_id)
        return flow.readable_name(str(self.slots.get(LANGUAGE_SLOT))) if flow else flow_id

    def mappings_of(self, slot: str, flow_ids: Sequence[str] | None = None) -> list[Json]:
        """With `flow_ids`, only those that apply while one of these flows is active."""
        mappings = as_list(self.domain.slot_settings(slot).get("mappings")) or [{"type": "from_llm"}]
        return [
            mapping
            for mapping in mappings
            if flow_ids is None
            or not (conditions := mapping.get("conditions"))
            or any(condition.get("active_flow") in flow_ids for condition in conditions)
        ]

    def is_stale(self, frame: Json) -> bool:
        """Whether its flow has changed or gone since the frame was made."""
        if (flow := self.flows.get(str(frame.get("flow_id")))) is None:
            return True
        step_id, now = str(frame.get("step_id")).removeprefix(NEXT), self.trained.fingerprint(flow.id)
        return frame.get("fingerprint", now) != now or (
            step_id not in flow.steps and step_id not in (START, END)
        )

    def is_open(self, flow: Flow) -> bool:
        """Whether its guard holds."""
        return flow.guard is None or self.holds(flow.guard, self.checked_slots)

    def scope(self, slots: Mapping[str, Any] | None = None) -> Json:
        return {"slots": self.slots if slots is None else slots, "context": context_of(self.frames)}

    def holds(self, condition: str, slots: Mapping[str, Any] | None = None) -> bool:
        return holds_or_false(condition, self.scope(slots))
