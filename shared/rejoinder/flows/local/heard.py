"""A message as it was read, beside the question that it may answer."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

from rejoinder.conversation.commands import commands_of
from rejoinder.flows.commands import CannotHandle, ChitChat, Command, Search
from rejoinder.flows.local.assigning import Assignment, OpenSlots, assign
from rejoinder.flows.local.edges import with_whole_values
from rejoinder.flows.local.model import LocalModel
from rejoinder.flows.local.profiles import FITS, NAMED
from rejoinder.flows.local.reading import NAMES, Mention
from rejoinder.flows.local.words import ends_with
from rejoinder.flows.scene import Scene
from rejoinder.jsontext import Json
from rejoinder.nlu.tokens import words as spans_of_words

ANSWERING = ("inform", "choice")
NO_ANSWER = ("question", "chitchat", "cancel", "skip", "repeat", "handoff")


@dataclass(frozen=True)
class Guess:
    """The local generator's commands for a message."""

    commands: list[Command] = field(default_factory=list)
    # Whether a language model would have little to add.
    is_sure: bool = False

    def __bool__(self) -> bool:
        return bool(self.commands)


class Heard:
    """One message, with its act and values, and the flow and question that it meets."""

    def __init__(self, local: LocalModel, text: str, scene: Scene) -> None:
        self.local, self.words, self.scene = local, local.words, scene
        self.task, question = scene.task, scene.question
        # Those of the flow that the user is in.
        self.slots = list(local.profiles.get(self.task.flow_id, ())) if self.task else []
        self.answered = self.task.answered if self.task else []
        of_patterns = [
            it for frame in scene.waiting_patterns for it in local.profiles.get(frame["flow_id"], ())
        ]
        candidates = (*of_patterns, *self.slots, *local.profiles[""])
        self.asked = next((it for it in candidates if question and it.name == question.slot), None)
        # A few words in answer to "what is your name?" have no slips, however they are spelt.
        is_a_name = self.is_asking_for(*NAMED) and len(text.split()) <= 3
        self._typed, self._spans = text, spans_of_words(text)
        meant, self._places = (text, self._spans) if is_a_name else local.speller.mended(text, self._spans)
        self.reading = reading = with_whole_values(local.reader.read(meant), self.words, local.index.topics)
        self.text, self.acts, self.act, self.mentions = (
            reading.text,
            reading.acts,
            reading.act,
            reading.mentions,
        )
        self.length = len(self.text.split())

    def as_typed(self, part: str) -> str:
        """The user's own spelling of a part of `text`, which is without their slips."""
        back = dict(zip(chain(*self._places), chain(*self._spans), strict=True))
        start = self.text.find(part)
        is_whole_words = start in back and start + len(part) in back
        return self._typed[back[start] : back[start + len(part)]] if is_whole_words else part

    def chance(self, *acts: str) -> float:
        return sum(self.acts[act] for act in acts)

    def is_asking_for(self, *kinds: str) -> bool:
        return self.asked is not None and self.asked.kind in kinds

    @cached_property
    def without_values(self) -> str:
        return self.without(self.mentions)

    @cached_property
    def without_names(self) -> str:
        """In "take me to the Grand Hotel", the hotel is a value and not what the user is asking for."""
        return self.without(mention for mention in self.mentions if mention.kind in NAMES)

    @cached_property
    def is_correcting(self) -> bool:
        is_confirming = self.asked is not None and self.asked.is_confirmation
        return is_confirming or bool(self.words.correction.search(self.without_values))

    @cached_property
    def assignment(self) -> Assignment:
        """Its values, among the slots of the flow that the user is in."""
        asked, is_cautious = self.asked, self.local.is_cautious
        slots = [it for it in self.slots if it is asked or not (it.is_confirmation or is_cautious)]
        slots += [asked] if asked and asked not in slots else []
        name = asked.name if asked else None
        open_slots = OpenSlots(slots, self.scene.slots, name, self.answered, self.is_correcting)
        return assign(self.reading, open_slots, self.words)

    @cached_property
    def is_plain_answer(self) -> bool:
        """Whether it is nothing but a value that the open question could take."""
        if (asked := self.asked) is None:
            return False
        bare, found = (
            self.words.bare(self.text).rstrip("!?").casefold(),
            self.assignment.found.get(asked.name),
        )
        is_all = found is not None and found.text.casefold() == bare and self.acts["inform"] > 0.15
        # "One person" sounds like a wish for a human.
        is_counted = (
            found is not None and found.text == "1" and self.act == "handoff" and asked.unit is not None
        )
        return (
            is_all
            or is_counted
            or bare
            in (
                *(way.casefold() for _, ways in asked.choices for way in ways),
                *asked.known,
            )
        )

    @cached_property
    def is_an_answer(self) -> bool:
        """Whether it has a value of just the kind that was asked for, or one that corrects another."""
        asked, found = self.asked, self.assignment.found
        if asked is None or asked.kind == "bool":
            return bool(found) and self.acts["request"] < 0.5
        fits = any(FITS.get(asked.kind, {}).get(mention.kind, 0) >= 0.5 for mention in self.mentions)
        return fits or asked.kind == "free" or (asked.kind == "choice" and asked.name in found)

    @cached_property
    def is_another_question(self) -> bool:
        """ "Will my results be ready by Friday?" names a day and does not choose it, as "Friday?" does."""
        words, text = self.words, self.text.lstrip("¿ ")
        if not (self.task and (opening := words.inquiring.match(text))) or self.is_asking_for("free"):
            return False
        people = (it for it in self.assignment.found.values() if it.kind == "person")
        if any(
            not ends_with(self.text[: it.start], words.on_behalf)
            for it in people
            if not self._is_asked_for(it)
        ):
            return True
        rest = self.without([*self.mentions, *(it for it in self.assignment.found.values() if it.choice)])
        stems = words.stems(words.offering.sub("", rest.replace(opening[0], "", 1)))
        stems = stems.difference(*(slot.cues for slot in self.slots), words.stems(self.last_question))
        return not self.local.index.has_all(self.task.flow_id, stems)

    def _is_asked_for(self, mention: Mention) -> bool:
        return self.asked is not None and self.assignment.found.get(self.asked.name) is mention

    @property
    def follows_an_aside(self) -> bool:
        """Then "ok, thanks" may only take note of the assistant's answer."""
        return any(it.get("command") in (Search.command, ChitChat.command) for it in self.earlier_commands)

    @property
    def last_question(self) -> str:
        return self.scene.tracker.state.latest_bot_utterance.text or ""

    @cached_property
    def asks_to_undo(self) -> bool:
        """Whether the question is one such as "shall I cancel it?"."""
        is_the_flows_own = self.is_asking_for("bool") and not self.scene.waiting_patterns
        return is_the_flows_own and bool(self.words.undoing.search(self.last_question))

    @property
    def is_about_undoing(self) -> bool:
        """In answer to such a question, the word "cancel" is no wish to leave the flow."""
        return self.asks_to_undo and bool(self.words.undoing.search(self.text))

    def earlier(self) -> "Heard":
        """The user's previous message, read as if it came now."""
        return Heard(self.local, self.scene.tracker.latest_message.text or "", self.scene)

    @property
    def earlier_commands(self) -> list[Json]:
        """Those of the user's previous message."""
        return commands_of(self.scene.tracker.latest_message)

    @property
    def is_second_try(self) -> bool:
        return any(command.get("command") == CannotHandle.command for command in self.earlier_commands)

    def without(self, mentions: Iterable[Mention]) -> str:
        text = self.text
        kept = len(text)
        for mention in sorted(mentions, key=lambda it: -it.start):
            text, kept = text[: mention.start] + text[min(mention.end, kept) :], mention.start
        return text
