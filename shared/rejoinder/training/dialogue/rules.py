"""From rules to the patterns that `RulePolicy` matches, refusing those that are incomplete or at odds."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from rejoinder.conversation import events as ev
from rejoinder.conversation.names import ACTION_LISTEN, ACTION_RULE_SNIPPET
from rejoinder.conversation.state import INITIAL, Loop, State, apply
from rejoinder.dialogue.policy import Reason
from rejoinder.dialogue.rules import (
    DEFAULT_INTENT_ACTIONS,
    RETURNS,
    STAYS_AWAY,
    BuiltIn,
    Pattern,
    Rulebook,
    RuleChoice,
    RuleStep,
)
from rejoinder.dialogue.situation import UNSET, Observer, Situation, as_state
from rejoinder.errors import Source
from rejoinder.jsontext import Json
from rejoinder.project.domain import Domain
from rejoinder.project.stories import Rule
from rejoinder.training.dialogue.examples import Example
from rejoinder.training.dialogue.paths import StoryPath


class RuleTables:
    def __init__(self, rules: Sequence[Example], stories: Sequence[Example], observer: Observer) -> None:
        self._observer = observer
        self._written = {example: observer.observe_written(example.state) for example in rules}
        self._stories = stories
        self.steps = self._steps()
        self.detours = dict(filter(None, map(self._detour, [*rules, *stories])))
        self.hidden_built_ins: list[BuiltIn] = []

    def spelled_out(self, pattern: Pattern) -> str:
        """Rasa takes the length of this text as the measure of how specific a rule is."""
        return json.dumps([as_state(it, self._observer.steering) for it in pattern], sort_keys=True)

    def rule_only(self) -> tuple[list[str], list[str]]:
        """The slots and the loops that no story mentions."""
        slots, loops = _mentioned(self._written.values())
        story_slots, story_loops = _mentioned({example.situation for example in self._stories})
        return sorted(slots - story_slots), sorted(loops - story_loops - {UNSET})

    def as_json(self) -> Json:
        table: dict[Situation, int] = {}

        def numbered(pattern: Pattern) -> list[int]:
            return [table.setdefault(situation, len(table)) for situation in pattern]

        def origin(reason: Reason) -> tuple[str, str, int]:
            return reason.name, reason.source.file, reason.source.line

        kept = (step for step in self.steps if not step.withdrawn)
        return {
            "steps": [[numbered(it.pattern), it.action, origin(it.reason), it.hidden] for it in kept],
            "detours": [[numbered(pattern), kind] for pattern, kind in self.detours.items()],
            "situations": list(table),
            "hidden_built_ins": self.hidden_built_ins,
        }

    @property
    def depth(self) -> int:
        """How many situations before the present one a pattern may look at."""
        return max((len(it) - 1 for it in (*self.detours, *(step.pattern for step in self.steps))), default=0)

    def _steps(self) -> list[RuleStep]:
        outcomes: dict[Pattern, dict[str, Example]] = defaultdict(dict)
        for example in self._written:
            pattern = since_snippet(self._written[it] for it in example.backwards())
            if pattern and example.is_predictable:
                outcomes[pattern].setdefault(example.action, example)
        agreed = [(pattern, found.popitem()[1]) for pattern, found in outcomes.items() if len(found) == 1]
        agreed.sort(key=lambda entry: -len(self.spelled_out(entry[0])))
        return [
            RuleStep(pattern, example.action, Reason("rule", example.story.name, example.story.source), rank)
            for rank, (pattern, example) in enumerate(agreed)
            if example.action != ACTION_RULE_SNIPPET
        ]

    def _detour(self, example: Example) -> tuple[Pattern, str] | None:
        now = self._written.get(example, example.situation)
        runs_loop = example.action == now.active_loop
        if not now.active_loop or not example.is_predictable or now.follows_user != runs_loop:
            return None
        before = example.earlier and example.earlier.situation.action
        pattern = since_snippet([now, Situation(before)] if before else [now])
        return (pattern, RETURNS if runs_loop else STAYS_AWAY) if pattern else None


def since_snippet(newest_first: Iterable[Situation]) -> Pattern:
    return tuple(takewhile(lambda it: it.action != ACTION_RULE_SNIPPET, newest_first))[::-1]


def _mentioned(situations: Iterable[Situation]) -> tuple[set[str], set[str]]:
    slots: set[str] = set()
    loops: set[str] = set()
    for situation in situations:
        slots.update(name for name, _ in situation.slots)
        loops.update([situation.loop] if situation.loop else ())
    return slots, loops


class Fault(NamedTuple):
    source: Source
    message: str


def long_rules(paths: Sequence[StoryPath]) -> Iterator[Fault]:
    for path in paths:
        messages = [event for event in path.events() if isinstance(event, ev.UserUttered)]
        if len(messages) > 1:
            origin = messages[1].metadata
            yield Fault(
                origin["step"].source,
                f"The rule '{origin['story'].name}' has more than one user message. "
                "Make it a story, or give RulePolicy 'restrict_rules: false'.",
            )


def incomplete_rules(paths: Sequence[StoryPath], observer: Observer) -> Iterator[Fault]:
    """An action that sets a slot or a loop in one rule must do so in all."""
    slots: dict[str | None, dict[str, Rule]] = defaultdict(dict)
    loops: dict[str | None, dict[str | None, Rule]] = defaultdict(dict)
    runs = [run for path in paths for run in _action_runs(path)]
    for action, effects, _, _ in runs:
        for event in effects:
            if isinstance(event, ev.SlotSet) and event.key in observer.steering:
                slots[action.action_name].setdefault(event.key, action.metadata["story"])
            elif isinstance(event, ev.ActiveLoop):
                loops[action.action_name].setdefault(event.name, action.metadata["story"])
    for action, _, state, following in runs:
        name, after = action.action_name, observer.observe(state)
        if name is None or ACTION_RULE_SNIPPET in (name, following):
            continue
        set_here = dict(after.slots)
        missing = {f"the slot '{slot}'": rule for slot, rule in slots[name].items() if slot not in set_here}
        if after.loop not in loops[name]:
            missing |= {
                f"'active_loop: {'null' if loop == UNSET else loop}'": rule
                for loop, rule in loops[name].items()
            }
        for what, other in missing.items():
            yield Fault(
                action.metadata["step"].source,
                f"The rule '{action.metadata['story'].name}' is incomplete: '{name}' sets {what} in the rule "
                f"'{other.name}' ({other.source}), but not here. Add that step, or end this rule with "
                "'wait_for_user_input: false'.",
            )


def _action_runs(path: StoryPath) -> Iterator[tuple[ev.ActionExecuted, list[ev.Event], State, str | None]]:
    """Each action but the last, with its events, the state that they leave, and the next action."""
    state, action, listening = INITIAL, None, False
    effects: list[ev.Event] = []
    for event in path.events():
        if isinstance(event, ev.ActionExecuted):
            if action:
                yield action, effects, state, event.action_name
            action, effects, listening = event, [], False
        elif not (listening := listening or isinstance(event, ev.UserUttered)):
            effects.append(event)
        state = apply(state, event)


# What a prediction rested on. If no rule fitted, the situations that one would have had to fit.
_Ground = Pattern | BuiltIn


class Rehearsal:
    """Plays the rules and stories against the rulebook, to find contradictions and the turns to hide."""

    def __init__(self, tables: RuleTables, domain: Domain) -> None:
        self._tables, self._domain = tables, domain
        self._book = Rulebook(tables.steps, tables.detours.items())
        self._depth = tables.depth
        # Rules see only a few steps, so most of a large graph's paths ask them the same.
        self._verdicts: dict[Hashable, RuleChoice] = {}

    def run(self, rules: Sequence[Example], stories: Sequence[Example]) -> list[Fault]:
        """Also marks what no story relies on, so that its turns are hidden from the story policies."""
        claims: dict[_Ground, dict[str | None, Example]] = defaultdict(dict)
        for example, verdict, ground in self._play(rules):
            claims[ground].setdefault(
                verdict.action if isinstance(ground, BuiltIn) else example.action, example
            )
        faults, used = [], set()
        for example, verdict, ground in self._play([*stories, *rules]):
            in_story = not isinstance(example.story, Rule)
            if verdict.action == example.action:
                used |= {ground} if in_story else set()
            elif in_story and isinstance(verdict.ground, RuleStep) and self._gives_way(verdict):
                verdict.ground.withdrawn = True
                self._verdicts.clear()
            elif verdict.action or not in_story:
                others = (other for action, other in claims[ground].items() if action != example.action)
                if other := next(others, None):
                    faults.append(_contradiction(example, other, verdict))
        for step in self._tables.steps:
            step.hidden = step.pattern in claims and step.pattern not in used
        built_in = {
            *(BuiltIn("default intent", intent) for intent in DEFAULT_INTENT_ACTIONS),
            *(BuiltIn("form", form, listens) for form in self._domain.forms for listens in (False, True)),
            *(ground for ground in claims if isinstance(ground, BuiltIn)),
        }
        self._tables.hidden_built_ins = sorted(built_in - used)
        return faults

    def _play(self, examples: Sequence[Example]) -> Iterator[tuple[Example, RuleChoice, _Ground]]:
        """A loop that stories show giving way to another action is taken to have rejected the message."""
        rejected: dict[Example | None, Loop] = {}
        for example in examples:
            state, earlier, loop = example.state, example.earlier, example.state.active_loop
            if loop and earlier and rejected.get(earlier) is loop and earlier.action != loop.name:
                rejected[example] = loop
            if not earlier or ACTION_RULE_SNIPPET in (example.action, earlier.action):
                continue
            verdict = self._decide(example, state, rejects=example in rejected)
            if loop and verdict.action == loop.name != example.action:
                rejected[example] = loop
                verdict = self._decide(example, state, rejects=True)
            if isinstance(verdict.ground, RuleStep):
                yield example, verdict, verdict.ground.pattern
            elif verdict.ground:
                yield example, verdict, verdict.ground
            elif isinstance(example.story, Rule):
                yield example, verdict, since_snippet(it.situation for it in example.backwards())

    def _decide(self, example: Example, state: State, rejects: bool) -> RuleChoice:
        if rejects and state.active_loop:
            state = state._replace(active_loop=state.active_loop._replace(rejected=True))
        recent, message = example.recent(self._depth + 1), state.latest_message
        is_rejected = state.active_loop and state.active_loop.rejected
        asked = (recent, is_rejected, message.text, message.intent_name, message.use_text_for_featurization)
        if (verdict := self._verdicts.get(asked)) is None:
            verdict = self._book.decide(recent[:-1], recent[-1].by_intent(), message, state)
            self._verdicts[asked] = verdict
        return verdict

    def _gives_way(self, verdict: RuleChoice) -> bool:
        """A rule that opens with an action does not oblige stories to listen after that action."""
        step = verdict.ground
        if not isinstance(step, RuleStep) or verdict.action != ACTION_LISTEN or len(step.pattern) > 1:
            return False
        opening = self._tables.spelled_out(step.pattern).removesuffix("}]")
        others = (it for it in self._tables.steps if it.pattern[0].action == step.pattern[0].action)
        return any(
            it is not step and not it.withdrawn and self._tables.spelled_out(it.pattern).startswith(opening)
            for it in others
        )


def _contradiction(example: Example, other: Example, verdict: RuleChoice) -> Fault:
    kind = "rule" if isinstance(example.story, Rule) else "story"
    rival = f"the rule '{other.story.name}' ({other.source})"
    if isinstance(ground := verdict.ground, BuiltIn):
        rival = f"the {ground.kind} '{ground.name}'"
    return Fault(
        example.source,
        f"The {kind} '{example.story.name}' has '{example.action}' here, which contradicts {rival}: that "
        f"predicts '{verdict.action or other.action}'. Change one, or tell them apart with a condition.",
    )
