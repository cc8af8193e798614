"""Turns a message into commands. The order here decides which reading wins when it could have several."""

from dataclasses import replace
from itertools import chain

from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command
from rejoinder.flows.local.answering import answer_of
from rejoinder.flows.local.assigning import Assignment, OpenSlots, assign
from rejoinder.flows.local.changing import wish_for_change
from rejoinder.flows.local.filling import flags_of, values_of
from rejoinder.flows.local.heard import Guess, Heard
from rejoinder.flows.local.model import LocalModel
from rejoinder.flows.local.profiles import SlotProfile
from rejoinder.flows.local.searching import is_for_the_documents
from rejoinder.flows.local.side_questions import (
    commands_of_question,
    offers_a_value,
    split_off_question,
    stands_alone,
)
from rejoinder.flows.local.starting import Starting
from rejoinder.flows.scene import Scene

_SURE = 0.9
_READ = ("date", "time", "datetime", "amount", "number")
_ASIDES: dict[str, type[Command]] = {
    "skip": cm.SkipQuestion,
    "repeat": cm.Repeat,
    "handoff": cm.HumanHandoff,
    "chitchat": cm.ChitChat,
    "question": cm.Search,
}


class LocalGenerator(LocalModel):
    def guess(self, text: str, scene: Scene) -> Guess:
        heard = Heard(self, text, scene)
        whole = self._of_one_part(heard, text)
        # An example is meant as it stands, and a reason or a complaint may have a question in it.
        is_one = heard.is_asking_for("free") or self.words.bare(text).casefold() in self.index.examples
        parts = None if is_one else split_off_question(text, self.words)
        return (parts and self._of_two_parts(*parts, scene, whole)) or whole

    def _of_two_parts(self, rest: str, question: str, scene: Scene, whole: Guess) -> Guess | None:
        heard = Heard(self, rest, scene)
        if not stands_alone(heard, main := self._of_one_part(heard, rest), whole):
            return None
        heard = Heard(self, question, scene)
        if offers_a_value(heard, main, whole):
            return None
        asked = commands_of_question(heard, self._of_one_part(heard, question), question)
        # The question is answered first.
        return Guess([*asked, *main.commands]) if asked else None

    def _of_one_part(self, heard: Heard, text: str) -> Guess:
        scene = heard.scene
        starting = Starting(heard)
        # An example settles what its own words mean, even if they sound like a question for the documents.
        if not scene.frames and (flow_id := self.index.examples.get(self.words.bare(text).casefold())):
            guess = _with_values(heard, [cm.StartFlow(flow_id)], starting)
            return Guess([_in_own_words(heard, command) for command in guess.commands], guess.is_sure)
        guess = self._among_flows(heard, starting)
        if is_for_the_documents(heard, starting, guess):
            return Guess([cm.Search()])
        return replace(guess, commands=[_in_own_words(heard, command) for command in guess.commands])

    def _among_flows(self, heard: Heard, starting: Starting) -> Guess:
        scene = heard.scene
        if chosen := starting.among_offered():
            # The values were in the message that the assistant asked about.
            return Guess([*chosen, *(_early_values(heard.earlier(), chosen) if starting.offered else [])])
        if scene.frames and _asks_for_time(heard):
            return Guess([cm.Noop()])
        if heard.act in ("handoff", "repeat") and heard.acts[heard.act] > 0.6 and not heard.is_plain_answer:
            return _aside(heard)
        has_no_value = not (heard.mentions or heard.assignment.found or heard.is_asking_for("free"))
        if has_no_value and (wish := wish_for_change(heard)):
            return Guess(wish)
        if starts := starting.commands():
            return _with_values(heard, starts, starting)
        return (_within_a_flow(heard, starting) if scene.frames else None) or _aside(heard)


def _in_own_words(heard: Heard, command: Command) -> Command:
    """A slot that reads its value gets what was meant. Any other keeps what was typed."""
    if not (isinstance(command, cm.SetSlot) and isinstance(command.value, str)):
        return command
    holds = heard.scene.domain.typed_slots.get(command.name, {}).get("holds")
    slots = (it for it in chain(*heard.local.profiles.values()) if it.name == command.name)
    is_read = holds in _READ or any(it.choices or it.is_float for it in slots)
    return command if is_read else replace(command, value=heard.as_typed(command.value))


def _with_values(heard: Heard, starts: list[Command], starting: Starting) -> Guess:
    slots, assignment = _assigned_early(heard, starts)
    leaving = [cm.CancelFlow()] if starting.gives_up_first and isinstance(starts[0], cm.StartFlow) else []
    is_whole = not assignment.left_over and all(it.confidence > _SURE for it in assignment.found.values())
    values = [*values_of(heard, assignment, slots), *flags_of(heard, slots)]
    return Guess([*leaving, *starts, *values], is_whole and starting.is_clear)


def _early_values(heard: Heard, starts: list[Command]) -> list[cm.SetSlot]:
    slots, assignment = _assigned_early(heard, starts)
    return [*values_of(heard, assignment, slots), *flags_of(heard, slots)]


def _assigned_early(heard: Heard, starts: list[Command]) -> tuple[list[SlotProfile], Assignment]:
    flow_ids = [it.flow for it in starts if isinstance(it, cm.StartFlow) and not heard.local.is_cautious]
    by_name = {slot.name: slot for flow_id in flow_ids for slot in heard.local.profiles.get(flow_id, ())}
    slots = [slot for slot in by_name.values() if not slot.is_confirmation]
    return slots, assign(heard.reading, OpenSlots(slots, heard.scene.slots, None, (), False), heard.words)


def _within_a_flow(heard: Heard, starting: Starting) -> Guess:
    if _is_cancelling(heard) and not heard.words.supposing.search(heard.text):
        return Guess([cm.CancelFlow()], heard.acts["cancel"] > _SURE)
    if heard.is_another_question:
        return Guess([cm.Search()])
    if starting.is_off_the_subject:
        return Guess([cm.Search() if heard.acts["question"] > 0.3 else cm.CannotHandle()])
    return answer_of(heard) or Guess([cm.Noop()] if starting.asks_for_the_current else [])


def _is_cancelling(heard: Heard) -> bool:
    words, asked = heard.words, heard.asked
    if heard.is_about_undoing or words.undoing.search(words.after_negation(heard.text)):
        return False
    if heard.is_asking_for("bool") and words.no.match(heard.text) and not words.cancelling.search(heard.text):
        return False
    # In a long complaint, "stop it" is a part of the story.
    if words.cancelling.search(heard.text) and not (heard.is_asking_for("free") and heard.length > 6):
        bare = words.bare(heard.text).casefold()
        return not (heard.mentions[1:] or (asked and any(bare == ways[0] for _, ways in asked.choices)))
    # "I changed my mind" is a reason for a return, and "make it later" is a correction.
    is_something_else = (
        heard.is_asking_for("free") or heard.is_plain_answer or words.relative.search(heard.text)
    )
    return heard.acts["cancel"] > (0.5 if heard.length <= 3 else 0.7) and not is_something_else


def _asks_for_time(heard: Heard) -> bool:
    found = heard.words.waiting.search(heard.text)
    return found is not None and all(
        found.start() <= it.start and it.end <= found.end() for it in heard.mentions
    )


def _aside(heard: Heard) -> Guess:
    chance = heard.acts[heard.act]
    if heard.act in _ASIDES and chance > 0.45:
        return Guess([_ASIDES[heard.act]()], chance > _SURE and heard.act in ("handoff", "repeat", "skip"))
    words = heard.words
    is_closing = heard.act in ("affirm", "deny", "cancel") and (
        words.is_approving(heard.text) or words.is_negated(heard.text)
    )
    # After "anything more?", a yes, a no or "never mind" needs no apology.
    return Guess([cm.Noop()] if is_closing and not heard.scene.frames else [])
