"""The words of a language that decide something outright. They come from `training/local/phrases/`."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from rejoinder.jsontext import Json
from rejoinder.nlu.duckling.numerals import Numerals

WORD = re.compile(r"[^\W_]+(?:['’][^\W_]+)?")


def whole_words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'’])(?:{pattern or '(?!)'})(?![\w'’])", re.IGNORECASE)


class Words:
    """A language's word lists, each as a pattern."""

    def __init__(self, stored: Json, language: str) -> None:
        def read(key: str) -> re.Pattern[str]:
            return whole_words(stored.get(key, ""))

        self.numerals = Numerals(language, "")
        # A whole answer to a yes-or-no question.
        self.yes, self.no = read("yes"), read("no")
        # Unlike "ok" and "sure", these never merely take note.
        self.firm_yes, self.urging = read("firm_yes"), read("urging")
        # A longer answer must have a yes or one of these to count as consent.
        self.approving = read("approving")
        # Beside those, the only words that a consent may have.
        self._neutral = read("neutral")
        # A no that has no negation in it, and a request for time.
        self.declining, self.waiting = read("declining"), read("waiting")
        # After a value that the user does not want, and after one that only says how much to add.
        self.unsuitable, self.relative = read("unsuitable"), read("relative")
        # With one of these, words that have capitals are a date all the same.
        self.datelike = read("datelike")
        # Asks for one thing in place of another.
        self.instead = read("instead")
        # Before a unit, for none of it and for one.
        self.zero, self.one = read("zero"), read("one")
        # Before a name, for someone other than the user.
        self.accompanying = read("accompanying")
        # In a statement that is a request.
        self.wishing = read("wishing")
        # In a question that is a request.
        self.polite = read("polite")
        # Opens a question that is no request. With only `offering` words beside a value, it offers that.
        self.inquiring, self.offering = read("inquiring"), read("offering")
        # In a question about what would happen.
        self.supposing = read("supposing")
        # Before the name that something is to be in.
        self.on_behalf = read("on_behalf")
        # With either of these in it, a message is no consent.
        self._negation, self.hedge = read("negation"), read("hedge")
        self._harmless_negation = read("harmless_negation")
        # A message with one of these may replace an earlier answer.
        self.correction = read("correction")
        # With one of these and a slot's name, it asks to give that answer again.
        self.changing = read("changing")
        # Before a value that the user does not want.
        self.rejected = read("rejected")
        # Before a day or a time that is only a limit.
        self.bounding = read("bounding")
        # Before a number, and after one, that is not the value as it stands.
        self.scaling, self.scaled = read("scaling"), read("scaled")
        self.minus = read("minus")
        # The first asks to leave the flow. The second may also be what a flow is for.
        self.cancelling, self.undoing = read("cancelling"), read("undoing")
        self.naming = read("naming")
        # In the texts of a slot for what something is called, and before such a name in a message.
        self.labelling, self.calling = read("labelling"), read("calling")
        # Inside a name, without a capital.
        self.joining = read("joining")
        # Before a weekday, to say which week.
        self.shifting = read("shifting")
        # Tell a start from an end, in a message and in a slot's description alike.
        self.roles = {"from": read("from"), "to": read("to")}
        self.clause_end = read("clause_end")
        # Before a question on another subject.
        self.by_the_way = read("by_the_way")
        # These say nothing about which slot is meant.
        self.small = read("small")
        # Around an answer, and no part of it.
        self._lead_in, self._tail = read("lead_in"), read("tail")
        # In the description of a flow that a question may start.
        self.informing = read("informing")
        # In the name of a slot that asks for consent.
        self.confirming = read("confirming")
        self._asking = read("asking")
        # The "to" of "the name to use", which is no direction either.
        self.infinitive = read("infinitive")
        # Between a date and a time.
        self.at: str = stored["at"]
        # Before a flow's description, to make it sound like a request.
        self.requesting: str = stored["requesting"]
        self.weekdays: list[str] = stored["weekdays"].split("|")
        self.ordinals = [whole_words(pattern) for pattern in stored.get("ordinals", ())]
        self.kinds = {kind: whole_words(pattern) for kind, pattern in stored.get("kinds", {}).items()}
        self.units = [whole_words(pattern) for pattern in stored.get("units", ())]

    def is_a_whole_number(self, text: str) -> bool:
        return text.isdecimal() or any(
            it[:3] == (0, len(text), "Number") for it in self.numerals.spelled(text)
        )

    def is_negated(self, text: str) -> bool:
        return bool(self._negation.search(self._harmless_negation.sub("", text)))

    def after_negation(self, text: str) -> str:
        """The words that directly follow a "not" or a "don't"."""
        following = (
            text[it.end() :].split()[:3]
            for it in self._negation.finditer(text)
            if not self.no.fullmatch(it[0])
        )
        return " ".join(word for words in following for word in words)

    def bare_yes_or_no(self, text: str) -> bool | None:
        word = text.strip(" .,!¡。")
        return True if self.yes.fullmatch(word) else False if self.no.fullmatch(word) else None

    def is_approving(self, text: str) -> bool:
        return bool(self.yes.search(text) or self.approving.search(text))

    def beyond_approval(self, text: str) -> list[str]:
        """Its words that neither approve nor are mere padding."""
        for pattern in (self.approving, self.yes, self._neutral):
            text = pattern.sub(" ", text)
        return WORD.findall(text)

    def without_talk(self, text: str) -> str:
        """Without the words that only agree, refuse, wish or correct."""
        talk = (self.correction, self.changing, self.wishing, self.hedge, self._negation, self._lead_in)
        for pattern in talk:
            text = pattern.sub(" ", text)
        return " ".join(self.beyond_approval(text))

    def without_asking(self, text: str) -> str:
        """The "to" of "would you like to" is no direction."""
        return self._asking.sub("", text)

    def stems(self, text: str) -> set[str]:
        """Of the words that carry meaning. Five letters are enough to match a plural or a slip."""
        found = re.findall(r"[^\W\d_]+", text.casefold())
        return {
            word.removesuffix("s")[:5] for word in found if len(word) > 1 and not self.small.fullmatch(word)
        }

    def unit_of(self, texts: Iterable[str]) -> int | None:
        """The group of the first word for something counted, in the first text that has one."""
        for text in texts:
            found = [
                (it.start(), group) for group, unit in enumerate(self.units) if (it := unit.search(text))
            ]
            if found:
                return min(found)[1]
        return None

    def bare(self, text: str) -> str:
        """The answer without "I'd like" before it and "please" after it."""
        text = text.strip(" .,;:")
        while (found := self._lead_in.match(text)) and (rest := text[found.end() :].strip(" .,;:!")):
            text = rest
        return self.without_tail(text)

    def without_tail(self, text: str) -> str:
        text = text.rstrip(" .,;:")
        while (last := [*self._tail.finditer(text)][-1:]) and last[0].end() == len(text) and last[0].start():
            text = text[: last[0].start()].strip(" .,;:!")
        return text


def ends_with(text: str, pattern: re.Pattern[str]) -> bool:
    last_words = " ".join(text.split()[-4:])
    return any(found.end() == len(last_words) for found in pattern.finditer(last_words))


def is_slip(typed: str, word: str) -> bool:
    is_near = len(word) > 4 and abs(len(typed) - len(word)) <= 2 and typed[0] == word[0]
    return is_near and (sorted(typed) == sorted(word) or SequenceMatcher(None, typed, word).ratio() >= 0.84)
