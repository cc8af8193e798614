"""Changes to the stack and the slots, gathered as the events that make them."""

from collections.abc import Collection, Iterable
from typing import Any

from rejoinder.conversation import events as ev
from rejoinder.conversation.tracker import Tracker
from rejoinder.flows.frames import COMPLETED, CONTINUE, NEXT, START, is_user_flow, patch_between
from rejoinder.flows.scene import Scene, Task
from rejoinder.flows.templates import listed
from rejoinder.flows.trained import TrainedFlows
from rejoinder.jsontext import Json

_OR = {"en": "or", "de": "oder", "es": "o", "fr": "ou", "pt": "ou"}


class Draft(Scene):
    """A scene that can be changed. The tracker is left as it was."""

    def __init__(self, trained: TrainedFlows, tracker: Tracker) -> None:
        super().__init__(trained, tracker)
        self._events: list[ev.Event] = []
        self._frames_made = 0
        # Each step taken, as its flow's id and its own.
        self.steps_taken: list[list[str]] = []

    def events(self) -> list[ev.Event]:
        if self.frames == list(self.tracker.stack) and not self.steps_taken:
            return self._events
        patch = patch_between(self.tracker.stack, self.frames)
        taken = {"steps": self.steps_taken} if self.steps_taken else {}
        return [*self._events, ev.DialogueStackUpdated(patch, metadata=taken)]

    def log(self, event: ev.Event) -> None:
        self._events.append(event)

    def log_all(self, events: Iterable[ev.Event]) -> None:
        self._events += events

    def set_slot(self, name: str, value: Any, **metadata: Any) -> None:
        self.slots[name] = value
        self.log(ev.SlotSet(name, value, metadata=metadata))

    def answer(self, name: str, value: Any, **metadata: Any) -> None:
        """Sets a value from the user, which stays unchecked until its question has accepted it."""
        if task := self.task_asking(name):
            task.root["unchecked"] = task.root.get("unchecked", {}) | {name: self.checked_slots[name]}
        self.set_slot(name, value, **metadata)

    def accept(self, name: str) -> None:
        if (task := self.task) and name in (unchecked := task.root.get("unchecked", {})):
            task.root["unchecked"] = {slot: earlier for slot, earlier in unchecked.items() if slot != name}

    def release_slots(self, root: Json, keeping: Collection[str] = ()) -> None:
        """For a flow that has left the stack. Not even a persisted slot keeps an unchecked value."""
        to_reset = self.trained.reset_at_end.get(root["flow_id"], [])
        # A flow that has changed or gone may no longer name all that it had filled.
        filled = [entry["slot"] for entry in root.get("trail", ())] if self.is_stale(root) else []
        in_use = (task.answered for task in self.tasks if "interrupted" not in task.root)
        kept = {*keeping, *(slot for slots in in_use for slot in slots)}
        for name, earlier in root.get("unchecked", {}).items():
            if name not in (*to_reset, *kept) and self.slots.get(name, earlier) != earlier:
                self.set_slot(name, earlier)
        self.reset(slot for slot in (*to_reset, *filled) if slot not in kept)

    def reset(self, names: Iterable[str]) -> None:
        for name in names:
            if (slot := self.domain.slots_by_name.get(name)) and self.slots[name] != slot.coerce(
                slot.initial_value
            ):
                self.set_slot(name, slot.initial_value)

    def push(self, flow_id: str, at: int | None = None, **context: Any) -> Json:
        self._frames_made += 1
        kind = (
            {"type": flow_id} if self.flows[flow_id].is_pattern else {"frame_type": "regular", "type": "flow"}
        )
        # Not random, so that a turn that is run again gives the same events.
        frame_id = f"{self.tracker.position}-{self._frames_made}"
        frame = {"frame_id": frame_id, "flow_id": flow_id, "step_id": START} | kind | context
        frame["fingerprint"] = self.trained.fingerprint(flow_id)
        self.frames.insert(len(self.frames) if at is None else at, frame)
        return frame

    def remove(self, frames: Iterable[Json]) -> None:
        for frame in list(frames):
            del self.frames[self.place_of(frame)]

    def start(self, flow_id: str, *, leaving: Task | None = None, **context: Any) -> None:
        """Puts a user's flow on top, or brings it there. `leaving` is about to be cancelled."""
        others = [task for task in self.tasks if task != leaving]
        if earlier := next((task for task in others if task.flow_id == flow_id), None):
            self.resume(earlier)
        else:
            begun = [task for task in others if task.has_begun]
            self._interrupt(begun)
            self.push(flow_id).update(({"frame_type": "interrupt"} if begun else {}) | context)

    def resume(self, task: Task, at: int | None = None) -> None:
        others = [other for other in self.tasks if other != task]
        self._interrupt(other for other in others if other.has_begun)
        self.remove(task.frames)
        place = len(self.frames) if at is None else at
        self.frames[place:place] = task.frames
        if (saved := task.root.pop("interrupted", None)) is None:
            return
        self.log(ev.FlowResumed(task.flow_id, task.root["step_id"]))
        in_other_use = {slot for other in others for slot in other.root.get("interrupted", ())}
        for name, value in saved.items():
            # A value that another flow has persisted is meant to replace ours.
            slot = self.domain.slots_by_name.get(name)
            if (
                slot
                and self.slots[name] != value
                and (name in in_other_use or self.slots[name] == slot.initial_value)
            ):
                self.set_slot(name, value)
        step = self.step_of(task.frames[-2]) if task.open_question else None
        if step and step.ask_before_filling and self.slots.get(step.name) is not None:
            # The value is from before or during the digression, and going back must confirm nothing.
            self.set_slot(step.name, None)

    def _interrupt(self, tasks: Iterable[Task]) -> None:
        for task in tasks:
            if "interrupted" not in task.root:
                own = [*self.trained.reset_at_end.get(task.flow_id, ()), *self.questions_of(task.flow_id)]
                task.root["interrupted"] = {
                    it: self.slots[it] for it in own if it in self.trained.shared_slots
                }
                self.log(ev.FlowInterrupted(task.flow_id, task.root["step_id"]))

    def cancel(self, task: Task, keeping: Collection[str] = ()) -> None:
        for frame in reversed(task.frames):
            if is_user_flow(frame):
                self.log(ev.FlowCancelled(str(frame.get("flow_id")), str(frame.get("step_id"))))
        self.remove(task.frames)
        self.release_slots(task.root, keeping)

    def dismiss(self, patterns: Iterable[Json]) -> None:
        for frame in list(patterns):
            self.remove([frame])
            self.reset(self.trained.reset_at_end.get(str(frame.get("flow_id")), ()))

    def clear(self, sparing: Json | None = None) -> None:
        for task in reversed(self.tasks):
            self.cancel(task)
        self.dismiss(frame for frame in self.frames if frame is not sparing)

    def go_on_after(self, flow_id: str, at: int | None = None, *, may_complete: bool = True) -> None:
        """Once a flow is off the stack, offers to go back to an interrupted one, or else offers more help."""
        task = self.task
        if task is None and may_complete and (flow := self.flows.get(flow_id)) and flow.run_pattern_completed:
            self.push(COMPLETED, at, previous_flow_name=self.name_of(flow_id))
        elif task and "interrupted" in task.root:
            ids = [it.flow_id for it in reversed(self.tasks) if it.has_begun]
            names = [self.name_of(it) for it in ids]
            self.push(
                CONTINUE,
                at,
                previous_flow_name=names[0],
                interrupted_flow_names=names,
                interrupted_flow_ids=ids,
                interrupted_flow_options=self.as_options(names),
                multiple_flows_interrupted=len(ids) > 1,
            )

    def as_options(self, names: list[str]) -> str:
        word = _OR.get(str(self.slots.get("language")).partition("-")[0], "/")
        return listed(names, word)

    def rewind(self, task: Task, slots: Collection[str]) -> None:
        """Takes a task back to the first question about any of these slots."""
        trail = task.root["trail"]
        first = next(index for index, entry in enumerate(trail) if "at" in entry and entry["slot"] in slots)
        for entry in reversed(trail[first:]):
            if "was" in entry and self.slots.get(entry["slot"]) != entry["was"]:
                self.set_slot(entry["slot"], entry["was"])
        self.remove(task.frames[1:])
        task.root["trail"], frame = trail[:first], task.root
        *calls, question = trail[first]["at"]
        for step_id in calls:
            frame["step_id"] = step_id
            called = self.flows[frame["flow_id"]].steps[step_id].name
            frame = self.push(called, self.place_of(frame) + 1, frame_type="call")
        frame["step_id"] = NEXT + question
