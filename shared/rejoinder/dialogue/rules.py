"""`RulePolicy`: finds the rules that fit a conversation, and follows the one that says most."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from rejoinder.conversation import names
from rejoinder.conversation.events import LoopInterrupted, UserUttered
from rejoinder.conversation.state import State
from rejoinder.dialogue.policy import ChoicePoint, Proposal, Reason, stored_reason
from rejoinder.dialogue.situation import UNSET, Situation
from rejoinder.jsontext import Json

# Consecutive situations, oldest first. What a situation leaves empty may be anything.
Pattern = tuple[Situation, ...]

_Value = TypeVar("_Value")
# How many actions ago, and the index of a field or the name of a slot.
_Question = tuple[int, int | str]

DEFAULT_INTENT_ACTIONS = {
    names.INTENT_RESTART: names.ACTION_RESTART,
    names.INTENT_BACK: names.ACTION_BACK,
    names.INTENT_SESSION_START: names.ACTION_SESSION_START,
}

# What a story or rule shows of a loop's detour: that it returns to the loop here, or that it does not yet.
RETURNS, STAYS_AWAY = "returns", "stays away"


class _Node(Generic[_Value]):
    __slots__ = ("branches", "values")

    def __init__(self) -> None:
        self.branches: dict[_Question, dict[Any, _Node[_Value]]] = {}
        self.values: list[_Value] = []


class PatternIndex(Generic[_Value]):
    """A tree of questions, in which patterns share the answers that they have in common."""

    def __init__(self, entries: Iterable[tuple[Pattern, _Value]]) -> None:
        self._root: _Node[_Value] = _Node()
        for pattern, value in entries:
            node = self._root
            for question, answer in _conditions(pattern):
                node = node.branches.setdefault(question, {}).setdefault(answer, _Node())
            node.values.append(value)

    def matching(self, situations: Sequence[Situation]) -> list[_Value]:
        found, open_nodes = [], [self._root]
        slots: dict[int, dict[str, Any]] = {}
        while open_nodes:
            node = open_nodes.pop()
            found += node.values
            for (age, field), children in node.branches.items():
                if age >= len(situations):
                    continue
                if isinstance(field, int):
                    answer = situations[-1 - age][field]
                else:
                    if age not in slots:
                        slots[age] = dict(situations[-1 - age].slots)
                    answer = slots[age].get(field)
                if child := children.get(None if answer == UNSET else answer):
                    open_nodes.append(child)
        return found


def _conditions(pattern: Pattern) -> Iterator[tuple[_Question, Any]]:
    """Slots come last, since they tell patterns apart least."""
    newest_first = list(enumerate(reversed(pattern)))
    for age, situation in newest_first:
        if situation.action is None:
            # Only the start of a conversation has no action before it, and nothing more is asked of it.
            yield (age, 0), None
        else:
            fields = enumerate(situation[:-1])
            yield from (((age, index), None if it == UNSET else it) for index, it in fields if it)
    for age, situation in newest_first:
        if situation.action is not None:
            yield from (((age, name), None if it == UNSET else it) for name, it in situation.slots)


@dataclass(eq=False, slots=True)
class RuleStep:
    """One action of a rule. Of those that fit, the one of lowest rank is taken."""

    pattern: Pattern
    action: str
    reason: Reason
    rank: int
    hidden: bool = False
    withdrawn: bool = False


class BuiltIn(NamedTuple):
    """A rule that nobody wrote."""

    kind: str
    name: str
    listens: bool = False


class RuleChoice(NamedTuple):
    """The action that the rules choose, if any, and on what ground."""

    action: str | None = None
    ground: RuleStep | BuiltIn | None = None
    interrupts_loop: bool = False
    is_end_to_end: bool = False


class Rulebook:
    def __init__(self, steps: Iterable[RuleStep], detours: Iterable[tuple[Pattern, str]]) -> None:
        self._steps = PatternIndex((step.pattern, step) for step in steps)
        self._detours = PatternIndex(detours)

    def decide(
        self, earlier: Sequence[Situation], now: Situation, message: UserUttered, state: State
    ) -> RuleChoice:
        loop = state.active_loop if state.active_loop_name != UNSET else None
        loop_name, by_text = loop.name if loop else None, RuleChoice()
        if state.latest_action_name == names.ACTION_LISTEN:
            by_text = self._by_rules([*earlier, now.by_text(message)], loop_name)
            intent = state.latest_message.intent_name
            if intent in DEFAULT_INTENT_ACTIONS and not by_text.action:
                return RuleChoice(DEFAULT_INTENT_ACTIONS[intent], BuiltIn("default intent", intent))
        if loop and not loop.rejected and state.latest_action:
            listens = state.latest_action_name == loop.name
            return RuleChoice(
                names.ACTION_LISTEN if listens else loop.name, BuiltIn("form", loop.name, listens)
            )
        if by_text.action:
            return by_text._replace(is_end_to_end=True)
        verdict = self._by_rules([*earlier, now], loop_name)
        return verdict._replace(interrupts_loop=True) if by_text.interrupts_loop else verdict

    def _by_rules(self, situations: Sequence[Situation], loop: str | None) -> RuleChoice:
        fitting = (step for step in self._steps.matching(situations) if not step.withdrawn)
        step = min(fitting, key=lambda step: step.rank, default=None)
        action = step.action if step else None
        if not loop:
            return RuleChoice(action, step)
        detours = self._detours.matching(situations)
        if step and action == names.ACTION_LISTEN and not step.pattern[-1].active_loop:
            # A rule that knows nothing of the loop has ended, so the loop goes on.
            if STAYS_AWAY not in detours:
                return RuleChoice(loop, step)
            action = None
        return RuleChoice(action, step, RETURNS in detours)


class RulePolicy:
    can_overrule = True

    def __init__(self, stored: Json) -> None:
        table = [Situation.from_json(situation) for situation in stored["situations"]]

        def pattern(indexes: list[int]) -> Pattern:
            return tuple(table[index] for index in indexes)

        self._book = Rulebook(
            (
                RuleStep(pattern(indexes), action, stored_reason("rule", origin), rank, hidden)
                for rank, (indexes, action, origin, hidden) in enumerate(stored["steps"])
            ),
            ((pattern(indexes), kind) for indexes, kind in stored["detours"]),
        )
        self._hidden = {BuiltIn(*ground) for ground in stored["hidden_built_ins"]}
        self._fallback: dict[str, float] = stored["fallback"]
        self._use_nlu_confidence: bool = stored["use_nlu_confidence_as_score"]

    def propose(self, point: ChoicePoint) -> Proposal:
        tracker = point.tracker
        message = tracker.applied_state.latest_message
        verdict = self._book.decide(point.past.for_rules, point.now, message, tracker.state)
        action, ground, scores = verdict.action, verdict.ground, self._fallback
        if action:
            scores = {**scores, action: point.certainty(self._use_nlu_confidence)}

        def explain(chosen: str) -> Reason | None:
            if ground is None or chosen != action:
                return Reason("fallback")
            return ground.reason if isinstance(ground, RuleStep) else Reason(ground.kind, ground.name)

        return Proposal(
            scores,
            explain,
            [LoopInterrupted(True)] if verdict.interrupts_loop else (),
            verdict.is_end_to_end,
            ignores_user=isinstance(ground, BuiltIn) and ground.kind == "form",
            hide_rule_turn=ground.hidden if isinstance(ground, RuleStep) else ground in self._hidden,
        )
