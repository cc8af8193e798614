"""Flows as plain values. Nested steps are laid flat, and every step names where it leads."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from rejoinder.errors import Source
from rejoinder.jsontext import Json

END = "END"
PATTERN_PREFIX = "pattern_"
# The file of the default patterns, as a `Source` names it.
DEFAULTS_FILE = "rejoinder/project/patterns.yml"

StepKind = Literal["action", "collect", "set_slots", "noop", "call", "link"]


@dataclass(frozen=True, slots=True)
class Branch:
    # None always holds.
    condition: str | None
    # A step's id, or END.
    target: str
    line: int = 0


@dataclass(frozen=True, slots=True)
class Rejection:
    condition: str
    utter: str
    line: int = 0

    def as_written(self) -> Json:
        return {"if": self.condition, "utter": self.utter}


@dataclass(frozen=True, slots=True)
class Step:
    """One step of a flow."""

    id: str
    kind: StepKind
    # The action to run, the slot to collect, or the flow to call or link to.
    name: str = ""
    # The first that holds is taken. A link has none.
    next: Sequence[Branch] = ()
    source: Source = field(default_factory=Source)
    last_line: int = 0
    description: str = ""
    # What a `set_slots` step sets.
    slots: Mapping[str, Any] = field(default_factory=dict)
    # The rest are options of `collect`.
    utter: str = ""
    ask_before_filling: bool = False
    reset_after_flow_ends: bool = True
    force_slot_filling: bool = False
    rejections: Sequence[Rejection] = ()

    @property
    def filled_slots(self) -> list[str]:
        return [self.name] if self.kind == "collect" else list(self.slots)

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        parts: Json = {
            "next": [Branch(**branch) for branch in stored["next"]],
            "rejections": [Rejection(**rejection) for rejection in stored["rejections"]],
            "source": Source(**stored["source"]),
        }
        return cls(**stored | parts)


@dataclass(frozen=True)
class Flow:
    """One task's steps, and what may start it."""

    id: str
    # By id, in the order written. The flow begins with the first.
    steps: Mapping[str, Step]
    description: str = ""
    name: str = ""
    translated_names: Mapping[str, str] = field(default_factory=dict)
    guard: str | None = None
    # By intent, the confidence that it needs to start this flow.
    triggers: Mapping[str, float] = field(default_factory=dict)
    always_include_in_prompt: bool = False
    run_pattern_completed: bool = True
    persisted_slots: Sequence[str] = ()
    source: Source = field(default_factory=Source)

    @property
    def is_pattern(self) -> bool:
        return self.id.startswith(PATTERN_PREFIX)

    @property
    def is_default(self) -> bool:
        return self.source.file == DEFAULTS_FILE

    @property
    def first_step(self) -> Step:
        return next(iter(self.steps.values()))

    def steps_of(self, kind: StepKind) -> list[Step]:
        return [step for step in self.steps.values() if step.kind == kind]

    def readable_name(self, language: str | None = None) -> str:
        name = self.translated_names.get(language or "") or self.name
        return name or self.id.replace("_", " ").replace("-", " ")

    def as_json(self) -> Json:
        return asdict(self) | {"steps": [asdict(step) for step in self.steps.values()]}

    @classmethod
    def from_json(cls, stored: Json) -> Self:
        steps = {step["id"]: Step.from_json(step) for step in stored["steps"]}
        parts: Json = {"steps": steps, "source": Source(**stored["source"])}
        return cls(**stored | parts)


def with_called(flow: Flow, flows: Mapping[str, Flow]) -> list[Flow]:
    """The flow, and every flow that it calls, directly or not."""
    found, pending = {flow.id: flow}, [flow]
    while pending:
        for step in pending.pop(0).steps_of("call"):
            if step.name in flows and step.name not in found:
                found[step.name] = flows[step.name]
                pending.append(flows[step.name])
    return list(found.values())
