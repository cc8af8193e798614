"""A short text with all that Duckling's grammar finds in it, and whether the rest of it can be ignored.

The lists in `words/` are model-written, in the format of Duckling's. A `filler` changes no value, a `lead`
changes none if it comes first, a `doubt` may reverse or qualify one, and an `aside` opens a question.
`vague` is for numbers, `ruling_out` and `turning` are the words of "not this but that", and `names.py`
explains the rest.
"""

from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import cache
from pathlib import Path

from rejoinder.nlu.duckling.chart import Phrase
from rejoinder.nlu.duckling.extractor import split_locale
from rejoinder.nlu.duckling.phrases import PhraseFinder, Token, Vocabulary, tokenize

_DUCKLING_FILLERS = ("at", "on", "the", "about", "opener", "of", "day_ordinal", "idiom")


class TextKind(Enum):
    """What a text is to the slot, which decides how much else it may say."""

    # The words of the value alone, as a command or an entity gives them.
    VALUE = auto()
    # A whole message, in answer to the slot's question.
    ANSWER = auto()
    # A whole message, when something else was asked. A bare number in it is not meant for this slot.
    REMARK = auto()


@cache
def _finder(language: str, region: str) -> PhraseFinder:
    return PhraseFinder(("time", "number", "amount-of-money"), language, region)


@cache
def _own_words(language: str) -> Vocabulary:
    return Vocabulary(language, Path(__file__).with_name("words"))


class ParsedText:
    """A short text, with the phrases that the grammar and the word lists find in it."""

    def __init__(self, text: str, locale: str, *, mend: bool = False) -> None:
        """`mend` reads slips in the names of days and months, which a person's name must be spared."""
        language, region = split_locale(locale)
        self.text, self.locale, self.finder = text, locale, _finder(language, region)
        self.tokens = tokenize(text)
        self.phrases = [*self.finder.phrases(text, mend=mend), *_own_words(language).phrases(self.tokens)]
        self._leads, fillers = self.find("lead", "from", "to", "for"), self.find("filler", *_DUCKLING_FILLERS)
        self._unfilled = [token for token in self.tokens if not lies_in(token, fillers)]

    def find(self, *symbols: str) -> list[Phrase]:
        return [phrase for phrase in self.phrases if phrase.symbol in symbols]

    def is_within(self, part: Phrase | Token, *symbols: str) -> bool:
        return lies_in(part, self.find(*symbols))

    def rest(self, pieces: Sequence[Phrase]) -> list[Token]:
        """The words beside these pieces that may mean something."""
        first = min(piece.start for piece in pieces)
        ignored = [*pieces, *(lead for lead in self._leads if lead.end <= first)]
        return [token for token in self._unfilled if not lies_in(token, ignored)]

    def is_doubtful(self, pieces: Sequence[Phrase]) -> bool:
        """Whether the rest may turn the pieces round, as in "I can't do Tuesday" or "are you open today"."""
        rest = self.rest(pieces)
        if rest and self.is_within(rest[0], "aside"):
            return True
        marks = [it for it in self.find("doubt") if not lies_in(it, pieces)]
        # "No, Tuesday" gives a value, where "Tuesday is no good" and "any day but Tuesday" do not.
        first = min([piece.start for piece in pieces] + [start for start, _, _ in rest])
        openings = [it for it in self.find("lead") if it.end <= first]
        return any(not lies_in(mark, [*openings, *self.find("filler")]) for mark in marks)

    def neighbours(self, piece: Phrase) -> list[Token]:
        before = [token for token in self.tokens if token[1] <= piece.start]
        return [*before[-1:], *[token for token in self.tokens if token[0] >= piece.end][:1]]


def lies_in(part: Phrase | Token, phrases: Iterable[Phrase]) -> bool:
    return any(phrase.start <= part[0] and part[1] <= phrase.end for phrase in phrases)
