"""The one check that every command passes, wherever it came from. What it lets through is safe to apply."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from rejoinder.conversation import events as ev
from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command, Origin
from rejoinder.flows.scene import Scene, Task
from rejoinder.flows.values import cleaned, converted
from rejoinder.project.flows import Step, with_called

# The key under which a slot's event names the origin of its value.
FILLED_BY = "filled_by"
_MAX_COMMANDS = 50

_NEVER_FORCED_OUT = (cm.Error, cm.Restart, cm.StartSession, cm.Silence)
_NOT_FOR_A_MODEL = (cm.Restart, cm.StartSession, cm.Silence, cm.CodeChange, cm.Route)


@dataclass
class CheckedCommands:
    """The commands that may be applied, and those that may not."""

    accepted: list[Command] = field(default_factory=list)
    # Each with the reason.
    refused: list[tuple[Command, str]] = field(default_factory=list)


def check_commands(proposed: Sequence[Command], scene: Scene) -> CheckedCommands:
    """Sorts the commands into accepted and refused.

    At least one command is accepted, if only `CannotHandle`.
    """
    return _Check(scene).run(proposed[:_MAX_COMMANDS])


def active_flow_ids(scene: Scene, starting: Sequence[str]) -> list[str]:
    """The flow that the user is in, those that the message starts, and all that these call."""
    roots = [scene.flows[it] for it in (*starting, *([scene.task.flow_id] if scene.task else ()))]
    return [flow.id for root in roots for flow in with_called(root, scene.flows)]


class _Check:
    def __init__(self, scene: Scene) -> None:
        self._scene, self._question, self._verdict = scene, scene.question, CheckedCommands()
        self._starting: list[str] = []
        self._is_cancelling = False

    def run(self, proposed: Sequence[Command]) -> CheckedCommands:
        commands = [command for command in map(self._simplified, proposed) if self._is_admitted(command)]
        # What a value is for depends on the flows that the same message starts or cancels.
        for kind in (cm.CancelFlow, cm.StartFlow, cm.SetSlot):
            if kind is cm.SetSlot:
                commands = cleaned(commands, self._scene, active_flow_ids(self._scene, self._starting))
            judged = (self._judged(it) if isinstance(it, kind) else it for it in commands)
            commands = [command for command in judged if command]
        accepted = self._verdict.accepted
        for command in commands:
            if command not in accepted:
                accepted.append(command)
        # A later value for a slot replaces an earlier one.
        last = {it.name: it for it in accepted if isinstance(it, cm.SetSlot)}
        accepted[:] = [it for it in accepted if not isinstance(it, cm.SetSlot) or last[it.name] is it]
        for fallback in (cm.CannotHandle, cm.Noop, cm.Clarify):
            accepted[:] = [it for it in accepted if not isinstance(it, fallback)] or accepted[:1]
        is_idle = not self._scene.frames and all(isinstance(it, cm.SetSlot) for it in accepted)
        if not accepted or (is_idle and not any(it.origin.is_trusted for it in accepted)):
            accepted.append(cm.CannotHandle(origin=Origin.ENGINE))
        return self._verdict

    def _refuse(self, command: Command, reason: str) -> None:
        self._verdict.refused.append((command, reason))

    def _simplified(self, command: Command) -> Command:
        if type(command) is cm.CorrectSlot:
            return cm.SetSlot(command.name, command.value, origin=command.origin)
        if not isinstance(command, cm.Clarify):
            return command
        startable = {flow.id for flow in self._scene.startable}
        options = [option for option in dict.fromkeys(command.options) if option in startable]
        if len(options) == 1:
            return cm.StartFlow(options[0], origin=command.origin)
        return replace(command, options=options)

    def _is_admitted(self, command: Command) -> bool:
        question = self._question
        if isinstance(command, _NOT_FOR_A_MODEL) and command.origin.is_a_guess:
            self._refuse(command, "a language model may not ask for this")
        elif isinstance(command, cm.SkipQuestion) and question is None:
            self._refuse(command, "no question is open")
        elif (
            question
            and question.step
            and question.step.force_slot_filling
            and not (isinstance(command, _NEVER_FORCED_OUT) or command.origin is Origin.API)
            and not (isinstance(command, cm.SetSlot) and command.name == question.slot)
        ):
            self._refuse(command, f"only '{question.slot}' may be set at this step")
        else:
            return True
        return False

    def _judged(self, command: Command) -> Command | None:
        match command:
            case cm.StartFlow():
                return self._start(command)
            case cm.SetSlot() if reason := self._objection(command):
                self._refuse(command, reason)
                return None
            case cm.SetSlot():
                return self._value(command)
        if not self._scene.frames:
            self._refuse(command, "nothing is under way")
            return None
        self._is_cancelling = True
        return command

    def _start(self, command: cm.StartFlow) -> Command | None:
        scene, flow = self._scene, self._scene.flows.get(command.flow)
        under_way = [task.flow_id for task in scene.tasks][: -1 if self._is_cancelling else None]
        if flow is None or (flow.is_pattern and command.origin.is_a_guess):
            self._refuse(command, "there is no such flow")
        elif flow.id in self._starting:
            pass
        elif flow.id in under_way[-1:] and not (scene.waiting_patterns or self._is_cancelling):
            return cm.Noop(origin=command.origin)
        elif flow.id in under_way or command.origin.is_trusted or scene.is_open(flow):
            self._starting.append(flow.id)
            return command
        else:
            self._refuse(command, "its guard does not hold")
        return None

    def _objection(self, command: cm.SetSlot) -> str | None:
        scene, name, origin = self._scene, command.name, command.origin
        if (slot := scene.domain.slots_by_name.get(name)) is None:
            return "there is no such slot"
        if slot.type == "list" and not isinstance(command.value, list | None):
            return "a list cannot be set this way"
        if origin.is_trusted:
            return None
        is_asked = self._question is not None and self._question.slot == name
        if origin is Origin.PAYLOAD:
            is_collected = is_asked or self._questions(name, scene.tasks[-1:])
            return None if is_collected else "the active flow does not collect it, and no button offers it"
        if origin.is_a_guess and (reason := self._objection_to_a_model(name, is_asked)):
            return reason
        if not is_asked and self._must_be_asked_first(name):
            return "it is filled only in answer to its own question"
        return None

    def _objection_to_a_model(self, name: str, is_asked: bool) -> str | None:
        scene = self._scene
        if not (is_asked or self._questions(name, scene.tasks)):
            return "no flow that is under way collects it"
        mappings = scene.mappings_of(name, active_flow_ids(scene, self._starting))
        if not (own := [mapping for mapping in mappings if mapping["type"] == "from_llm"]):
            return "its mappings do not let a language model fill it"
        may_be_from_nlu = len(own) < len(scene.mappings_of(name)) and scene.slots[name] is not None
        if may_be_from_nlu and not any(mapping.get("allow_nlu_correction") for mapping in own):
            fills = (
                it
                for it in scene.tracker.applied_backwards()
                if isinstance(it, ev.SlotSet) and it.key == name
            )
            if (fill := next(fills, None)) and fill.metadata.get(FILLED_BY) == Origin.NLU:
                return "NLU filled it, and its mapping has no 'allow_nlu_correction'"
        return None

    def _questions(self, slot: str, tasks: Sequence[Task]) -> list[Step]:
        scene = self._scene
        patterns = [str(frame.get("flow_id")) for frame in scene.waiting_patterns]
        flow_ids = [*self._starting, *(task.flow_id for task in tasks), *patterns]
        return [step for flow_id in flow_ids for step in scene.questions_of(flow_id).get(slot, ())]

    def _must_be_asked_first(self, slot: str) -> bool:
        """A confirmation counts only as the answer to its own question, and not to a later one."""
        scene = self._scene
        for task in scene.tasks:
            if (
                task.open_question == slot
                and (step := scene.step_of(task.frames[-2]))
                and step.ask_before_filling
            ):
                return True
        steps = self._questions(slot, scene.tasks)
        return bool(steps) and all(step.ask_before_filling for step in steps) and not self._is_answered(slot)

    def _is_answered(self, slot: str) -> bool:
        scene, task = self._scene, self._scene.task_asking(slot)
        under_way = [it.flow_id for it in scene.tasks][: -1 if self._is_cancelling else None]
        if any(slot in scene.questions_of(it) for it in self._starting if it not in under_way):
            return False
        return task is not None and task.flow_id in under_way and slot in task.answered

    def _value(self, command: cm.SetSlot) -> Command:
        scene, name = self._scene, command.name
        value = command.value if command.value is None else converted(scene.domain, name, command.value)
        is_asked = self._question is not None and self._question.slot == name
        if not is_asked and self._is_answered(name) and value != scene.slots[name]:
            return cm.CorrectSlot(name, value, origin=command.origin)
        return replace(command, value=value)
