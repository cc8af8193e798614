"""An end-to-end test case as a plain value."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rejoinder.errors import Source
from rejoinder.jsontext import Json
from rejoinder.project.nodes import Node

# A fixture fixes the clock by setting this slot, which no domain has to declare.
CLOCK_SLOT = "mocked_datetime"
STUBS = "stub_custom_actions"
# In place of a slot's value, where a check names only the slot. It does not stand for null.
ANY_VALUE: Any = object()


class SlotValue(NamedTuple):
    name: str
    value: Any
    source: Source


class Stub(NamedTuple):
    # As an action server would answer: `events` and `responses`.
    result: Json
    source: Source


@dataclass(frozen=True)
class Check:
    """A plain step or an assertion."""

    # The key that it is written with, such as `utter` or `flow_started`.
    kind: str
    # What is written after that key.
    written: Any = field(compare=False)
    source: Source = field(compare=False)

    @property
    def is_negative(self) -> bool:
        return self.kind in ("slot_was_not_set", "bot_did_not_utter")


@dataclass(frozen=True)
class MessageCheck(Check):
    response: str | None = None
    text: str | None = None
    pattern: re.Pattern[str] | None = None
    # Each has a `title`, a `payload` or both.
    buttons: Sequence[Mapping[str, str]] = ()


@dataclass(frozen=True)
class SlotCheck(Check):
    slots: Sequence[SlotValue]


@dataclass(frozen=True)
class ActionCheck(Check):
    action: str


@dataclass(frozen=True)
class FlowCheck(Check):
    flow_ids: Sequence[str]
    needs_all: bool = True
    step_id: str | None = None


@dataclass(frozen=True)
class ClarificationCheck(Check):
    options: Sequence[str]
    # Whether the options are the flows' ids, and not their names.
    by_id: bool
    needs_all: bool = True


@dataclass(frozen=True)
class JudgedCheck(Check):
    threshold: float
    response: str | None
    utter_source: str | None
    ground_truth: str | None


@dataclass
class Exchange:
    """A user's message and the checks on its turn. The one that opens a case is the session's start."""

    text: str | None
    source: Source
    metadata: Json = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    # So many of the checks, from the first, are assertions. The rest are plain steps.
    assertion_count: int = 0
    is_ordered: bool = False
    # By action, for this turn alone: the answer to each call. The last also answers any further call.
    stubs: Mapping[str, Sequence[Stub]] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    """One test conversation."""

    name: str
    source: Source
    exchanges: Sequence[Exchange]
    slots: Sequence[SlotValue]
    # Seconds since 1970, if a fixture fixes the clock.
    clock: float | None
    # By action. None if the case's file has no stubs, so that the real actions run.
    stubs: Mapping[str, Stub] | None
    # The `llm_judge` of the nearest conftest.yml that has one.
    judge: Node | None
    # The steps as they are written, for writing the case out again.
    steps: Sequence[Json]
