"""A message as a question: its main sentence, and the earlier messages that it may lean on."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from rejoinder.conversation.commands import commands_of
from rejoinder.conversation.events import SessionStarted, UserUttered
from rejoinder.conversation.tracker import Tracker
from rejoinder.knowledge.words import Words

# Of a longer message, the end is read, since that is where people put their question.
_MAX_CHARACTERS = 600
_MAX_EVENTS = 200
_MOST_EARLIER = 3
# People often type no capital after a stop.
_BREAK = re.compile(r"(?<=[?!])\s+|(?<=\w\w\.)\s+|\n+")


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    # Its one sentence that asks most, without the greeting or the story around it.
    core: str
    # What the user asked before, which may name the subject.
    context: str = ""
    # Whether it cannot be understood without that.
    leans: bool = False


def question_from(text: str, texts_before: Iterable[str], words: Words) -> Question:
    """`texts_before` has the latest first."""
    text, earlier = text[-_MAX_CHARACTERS:], list[str]()
    for before in islice(filter(words.content, texts_before), _MOST_EARLIER):
        earlier.insert(0, before)
        if not _leans(before, words):
            break
    parts = [part for part in _BREAK.split(text) if words.content(part)]
    asking = [part for part in parts if part.endswith("?")] or parts
    core = max(asking, key=lambda part: len(words.content(part)), default=text)
    return Question(text, core, " ".join(earlier)[-_MAX_CHARACTERS:], bool(earlier) and _leans(text, words))


def _leans(text: str, words: Words) -> bool:
    count = len(words.content(text))
    is_a_fragment = count <= 2 and len(text.split()) <= count + 1
    return not count or is_a_fragment or (count <= 5 and bool(words.leaning.search(text)))


def typed_texts(tracker: Tracker) -> Iterator[str]:
    """The latest first. An earlier answer to a flow's question, such as a name, is no subject of a search."""
    is_latest = True
    for event in islice(tracker.events_backwards(), _MAX_EVENTS):
        if isinstance(event, SessionStarted):
            return
        if not isinstance(event, UserUttered) or not event.text or event.is_external:
            continue
        if not event.text.startswith("/") and (is_latest or not _only_fills_slots(event)):
            is_latest = False
            # No tokeniser takes half of a surrogate pair, which JSON can carry.
            yield (_side_question(event) or event.text)[-_MAX_CHARACTERS:].encode(errors="replace").decode()


def _side_question(message: UserUttered) -> str | None:
    """The part of the message that its search command names."""
    named = (command.get("question") for command in commands_of(message))
    return next((question for question in named if isinstance(question, str)), None)


def _only_fills_slots(message: UserUttered) -> bool:
    return {str(command.get("command")) for command in commands_of(message)} == {"set slot"}
