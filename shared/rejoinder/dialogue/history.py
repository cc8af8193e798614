"""All that the policies need of a conversation's past, in bounded space."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rejoinder.conversation import events as ev
from rejoinder.conversation.names import ACTION_LISTEN, ACTION_UNLIKELY_INTENT, FLOW_POLICY
from rejoinder.conversation.state import State
from rejoinder.dialogue.situation import Observer, Situation, fingerprint

# A turn has ten actions at most, unless its events were posted.
_LONGEST_TURN = 50


class View(NamedTuple):
    """The conversation as stories tell it, without the turns, slots and loops that only rules know.

    A view that began at a later action has also forgotten whatever was said or set before then.
    """

    recent: tuple[Situation, ...] = ()
    whole: int = 0
    # What followed the newest situation. Hidden turns may have come since.
    action: str | None = None
    hiding: bool = False
    began_at: int = 0
    began_listening: bool = False


class Past(NamedTuple):
    """The summary of a conversation that policies read. Times are counted in actions."""

    for_rules: tuple[Situation, ...] = ()
    view: View = View()
    # For augmented memoization, oldest first: a view from each of the last few actions, and one from each
    # action since which the conversation has followed the beginning of a story.
    late_views: tuple[View, ...] = ()
    story_views: tuple[View, ...] = ()
    time: int = 0
    message_at: int = 0
    loop_at: int = 0
    slots_at: Mapping[str, int] = {}
    rejected: str | None = None


@dataclass(frozen=True)
class Needs:
    """How much of the past the configured policies read."""

    key: str = ""
    rule_depth: int = 0
    window: int = 1
    late_window: int = 0
    # The fingerprint of every beginning of a story, with the action that comes next.
    story_beginnings: Collection[int] = ()
    rule_only_slots: Collection[str] = ()
    rule_only_loops: Collection[str] = ()


class HistorySummariser:
    """The policies' `Summariser`."""

    def __init__(self, observer: Observer, needs: Needs) -> None:
        self.key = needs.key
        self.observer = observer
        self._needs = needs
        self._beginnings = frozenset(needs.story_beginnings)
        self._rule_only_slots = frozenset(needs.rule_only_slots)
        self._rule_only_loops = frozenset(needs.rule_only_loops)
        self._forgets = bool(needs.late_window or self._beginnings)
        self._blank = Situation(slots=observer.initial_slots)

    def start(self) -> Past:
        return Past()

    def step(self, summary: Past, before: State, event: ev.Event) -> Past:
        if isinstance(event, ev.ActionExecuted) and event.policy == FLOW_POLICY:
            # Stories do not see what flows did. After a reset, they begin with the flows' last listen.
            is_first = not summary.time and event.action_name == ACTION_LISTEN
            return self._after_action(summary, State(before.slots), event) if is_first else summary
        if isinstance(event, ev.ActionExecuted):
            return self._after_action(summary, before, event)
        if isinstance(event, ev.ActionExecutionRejected):
            return summary._replace(rejected=event.action_name)
        if isinstance(event, ev.RoutingSessionEnded):
            return Past()
        if self._forgets:
            match event:
                case ev.UserUttered():
                    return summary._replace(message_at=summary.time)
                case ev.ActiveLoop():
                    return summary._replace(loop_at=summary.time)
                case ev.SlotSet() if event.key in self.observer.steering:
                    return summary._replace(slots_at={**summary.slots_at, event.key: summary.time})
        return summary

    def up_to_now(self, past: Past, view: View, now: Situation) -> tuple[tuple[Situation, ...], int]:
        """The view's situations up to and including the present one, and the fingerprint of all of them."""
        return self._up_to_now(view, self._remembered(past, view, now))

    def _up_to_now(self, view: View, now: Situation) -> tuple[tuple[Situation, ...], int]:
        action = view.action or now.action
        if action == ACTION_UNLIKELY_INTENT:
            return view.recent, view.whole
        said = view.recent[-1] if view.recent and not now.follows_user else now
        slots = now.slots
        if self._rule_only_slots:
            slots = tuple(slot for slot in slots if slot[0] not in self._rule_only_slots)
        loop = None if now.loop in self._rule_only_loops else now.loop
        situation = Situation(action, said.intent, said.text, said.entities, loop, slots)
        return (*view.recent, situation), fingerprint((situation,), view.whole)

    def _remembered(self, past: Past, view: View, now: Situation) -> Situation:
        if not (since := view.began_at):
            return now
        slots, said = now.slots, now if past.message_at >= since else self._blank
        if forgotten := {name for name, time in past.slots_at.items() if time < since}:
            kept = [slot for slot in slots if slot[0] not in forgotten]
            slots = tuple(sorted(kept + [slot for slot in self._blank.slots if slot[0] in forgotten]))
        loop = now.loop if past.loop_at >= since else None
        return Situation(now.action, said.intent, said.text, said.entities, loop, slots)

    def _after_action(self, past: Past, before: State, event: ev.ActionExecuted) -> Past:
        needs, now, time = self._needs, self.observer.observe(before), past.time + 1
        action = event.action_name or event.action_text

        def moved_on(view: View, window: int) -> View:
            seen = self._remembered(past, view, now)
            # What a loop or a follow-up decides is hidden only along with the step that led to it.
            hiding = (
                view.hiding if before.followup_action or seen.action == seen.loop else event.hide_rule_turn
            )
            if hiding:
                return view if view.hiding else view._replace(hiding=True)
            recent, whole = self._up_to_now(view, seen)
            return View(recent[-window:], whole, action, False, view.began_at, view.began_listening)

        late: Sequence[View] = ()
        following: Sequence[View] = ()
        if self._forgets:
            blank = (self._blank,)
            new = View(blank, fingerprint(blank), action, False, time, action == ACTION_LISTEN)
            if window := needs.late_window:
                late = within_reach([*(moved_on(view, window) for view in past.late_views), new], window)
            if self._beginnings:
                following = self._on_a_story(past, [*(moved_on(view, 1) for view in past.story_views), new])
        for_rules = (*past.for_rules, now)[-needs.rule_depth :] if needs.rule_depth else ()
        view = moved_on(past.view, needs.window)
        return Past(
            for_rules, view, tuple(late), tuple(following), time, past.message_at, past.loop_at, past.slots_at
        )

    def _on_a_story(self, past: Past, views: Iterable[View]) -> list[View]:
        """Of two views that differ only in age, the older one would always be asked first."""
        times = (past.message_at, past.loop_at, *past.slots_at.values())
        distinct: dict[tuple[Any, ...], View] = {}
        for view in views:
            action = view.action or ""
            if action == ACTION_UNLIKELY_INTENT or fingerprint((action,), view.whole) in self._beginnings:
                forgotten = sum(time < view.began_at for time in times)
                distinct.setdefault((view.whole, action, view.hiding, forgotten), view)
        return list(distinct.values())

    def dump(self, summary: Past) -> Any:
        """Situations and sets of slots recur, so each is written once."""
        table: dict[Situation, int] = {}

        def numbered(situations: Iterable[Situation]) -> list[int]:
            return [table.setdefault(situation, len(table)) for situation in situations]

        groups = ([summary.view], summary.late_views, summary.story_views)
        views = [[[numbered(view.recent), *view[1:]] for view in group] for group in groups]
        for_rules = numbered(summary.for_rules)
        slots = {slots: index for index, slots in enumerate(dict.fromkeys(it.slots for it in table))}
        situations = [[*situation[:-1], slots[situation.slots]] for situation in table]
        return [list(slots), situations, for_rules, views, summary[4:]]

    def load(self, stored: Any) -> Past:
        slots, situations, for_rules, views, rest = stored
        table = [Situation.from_json([*fields, slots[index]]) for *fields, index in situations]
        (view,), late, following = (
            tuple(View(tuple(table[index] for index in recent), *fields) for recent, *fields in group)
            for group in views
        )
        return Past(tuple(table[index] for index in for_rules), view, late, following, *rest)


def within_reach(views: Sequence[View], window: int) -> Sequence[View]:
    """Of a view per action, those since the start of the newest turn that began before the window."""
    starts = (index for index in range(len(views) - window - 1, -1, -1) if views[index].began_listening)
    return views[next(starts, 0) :][-window - _LONGEST_TURN :]
