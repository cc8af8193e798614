"""A message that asks a question beside an answer or a request, such as "Monday. Is there parking?"."""

import re
from itertools import chain

from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command
from rejoinder.flows.local.heard import Guess, Heard
from rejoinder.flows.local.reading import NAMES
from rejoinder.flows.local.words import WORD, Words

_PAUSE = re.compile(r"[.!?,;:]\s|\s[-–—]\s")
_MARKS = " .!,;:-–—\n"


def split_off_question(text: str, words: Words) -> tuple[str, str] | None:
    """The rest of the message and its first question, if it has both."""
    breaks = chain(*(it.finditer(text) for it in (_PAUSE, words.clause_end, words.by_the_way)))
    # Where the clause before each one ends, past any breaks in a row, as in ", and also".
    ends = {0: 0}
    for found in sorted(breaks, key=lambda it: it.start()):
        ends[len(text) - len(text[found.end() :].lstrip())] = ends.get(found.start(), found.start())
    for start, end in ends.items():
        question, mark, after = text[start:].partition("?")
        # "Saturday, would be best." asks nothing, though it opens like a question.
        could_ask = mark or not question.endswith((".", "!"))
        if (
            could_ask
            and words.inquiring.match(question.lstrip("¿"))
            and len(question.split()) + len(mark) > 2
        ):
            rest = " ".join(filter(None, [text[:end].strip(_MARKS), after.strip(_MARKS)]))
            return (rest, question + mark) if WORD.search(rest) else None
    return None


def stands_alone(rest: Heard, guess: Guess, of_the_whole: Guess) -> bool:
    """Whether the rest is meant by itself, unlike an "if I cancel" that only leads up to the question."""
    if not guess or not all(isinstance(it, cm.SetSlot | cm.StartFlow) for it in guess.commands):
        return False
    asked = rest.asked
    if asked and asked.is_confirmation and cm.SetSlot(asked.name, asked.choices[0][0]) in guess.commands:
        # In "yes, but how much is it?", the yes depends on the answer.
        return False
    if all(command in of_the_whole.commands for command in guess.commands):
        return True
    if isinstance(guess.commands[0], cm.StartFlow):
        return _is_a_wish(rest)
    return rest.is_plain_answer or guess.is_sure


def offers_a_value(question: Heard, of_the_rest: Guess, of_the_whole: Guess) -> bool:
    """Whether the question goes on with the answer, as in "Dr Lee. Is anything free at 3?"."""
    if not question.mentions:
        return False
    # A name by itself is more likely what is asked about: "is Dr Lee in?".
    has_only_names = all(mention.kind in NAMES for mention in question.mentions)
    is_offering = not has_only_names or bool(question.words.offering.search(question.text))
    gives_more = any(
        isinstance(it, cm.SetSlot) and it not in of_the_rest.commands for it in of_the_whole.commands
    )
    # Beside a value, a no to a confirmation may be a correction.
    return is_offering and (gives_more or question.is_correcting)


def _is_a_wish(heard: Heard) -> bool:
    """As "I need an appointment" and "book one" are, and "I have an appointment" is not."""
    words = heard.words
    is_an_order = not words.stems(heard.text.split()[0]).isdisjoint(heard.local.index.topics)
    return bool(is_an_order or words.wishing.search(heard.text)) and not words.supposing.search(heard.text)


def commands_of_question(question: Heard, guess: Guess, typed: str) -> list[Command]:
    """A search or a flow that tells something. "Is that possible?" is only a part of the answer before it."""
    words = question.words
    match guess.commands:
        case [cm.StartFlow(flow=flow_id), *_] if flow_id in question.local.index.informing:
            return guess.commands
        case [cm.Search()]:
            beside_offering = words.offering.sub("", words.inquiring.sub("", question.text, count=1))
            only_offers = words.offering.search(question.text) and not words.stems(beside_offering)
            return [] if only_offers else [cm.Search(typed)]
    return []
