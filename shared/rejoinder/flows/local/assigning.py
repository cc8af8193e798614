"""Decides which slot each value of a message is for. When in doubt it gives none, and the flow asks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rejoinder.flows.local.choices import with_choices
from rejoinder.flows.local.profiles import FITS, NAMED, SlotProfile
from rejoinder.flows.local.reading import Mention, Reading
from rejoinder.flows.local.words import WORD, Words, ends_with

# In the text of a date and a time that were joined, in place of the language's word for "at".
BETWEEN_HALVES = "\x1f"

# A pairing's score is how well the kinds fit, from 0 to 1, plus these.
_ASKED, _CUE, _ROLE, _WRONG_ROLE, _UNIT, _WRONG_UNIT, _FILLED = 0.55, 0.45, 0.4, -1.0, 0.6, -0.7, -0.3
_ENOUGH, _MARGIN = 0.62, 0.15
# How sure the edges of a value must be. One that was not asked for can still be asked for later.
_SURE_IF_ASKED, _SURE = 0.6, 0.7
_LIKELY_A_PERSON = 0.3
# Places in `Words.units`.
_PEOPLE, _ADULTS = 0, 5
_NUMERIC = ("number", "money", "duration")
_CLAUSE_END = re.compile(r"[.!?;](?:\s|$)|,\s")


@dataclass(frozen=True)
class OpenSlots:
    """The slots that a message's values could be for, and where their flow stands."""

    slots: Sequence[SlotProfile]
    values: Mapping[str, Any]
    asked: str | None
    # The user has answered these already, so a new value is a correction.
    answered: Sequence[str]
    # Whether the message sounds like a correction, or comes where one is expected.
    is_correcting: bool


@dataclass
class Assignment:
    """Which slot each of a message's values is for."""

    found: dict[str, Mention] = field(default_factory=dict)
    # The slots between which a value could not be placed.
    torn: list[SlotProfile] = field(default_factory=list)
    # Values that went to no slot.
    left_over: list[Mention] = field(default_factory=list)
    # The answered slots whose kind of value the user turns down, as in "not Monday".
    rejected: list[SlotProfile] = field(default_factory=list)


def assign(reading: Reading, open_slots: OpenSlots, words: Words) -> Assignment:
    return _Assigner(reading, open_slots, words).run()


class _Assigner:
    def __init__(self, reading: Reading, open_slots: OpenSlots, words: Words) -> None:
        self._text, self._open_slots, self._words = reading.text, open_slots, words
        self._mentions = [
            self._as_counted(it) for it in with_choices(reading, open_slots.slots, open_slots.asked)
        ]
        counts = self._none_or_one()
        self._mentions = [it for it in self._mentions if all(it.start != count.start for count in counts)]
        self._mentions += [*self._after_directions(), *counts]

    def run(self) -> Assignment:
        wanted = [mention for mention in self._mentions if not self._is_rejected(mention)]
        exact = [mention for mention in wanted if not self._is_only_a_bound(mention)]
        pairs = [(self._score(it, slot), it, slot) for it in exact for slot in self._open_slots.slots]
        pairs = sorted((pair for pair in pairs if pair[0] >= _ENOUGH), key=lambda pair: -pair[0])
        result, used = Assignment(), list[Mention]()
        while pairs:
            score, mention, slot = pairs[0]
            close = [pair for pair in pairs[1:] if score - pair[0] < _MARGIN]
            other_slots = [other for _, it, other in close if it.overlaps(mention) and other is not slot]
            other_values = [it for _, it, other in close if other is slot and not _is_same(it, mention)]
            for_the_slot = [it for _, it, other in pairs[1:] if other is slot]
            if slot.kind == "datetime" and (half := _other_half(mention, for_the_slot)):
                used.append(half)
                mention, other_values = _joined(mention, half), [it for it in other_values if it is not half]
            if other_slots and other_values and mention.kind in ("date", "time"):
                # "Monday and Wednesday" for two dates: in the order of each.
                mention = min([mention, *other_values], key=lambda it: it.start)
                slot, other_slots, other_values = (
                    min([slot, *other_slots], key=self._open_slots.slots.index),
                    [],
                    [],
                )
            if other_slots:
                result.torn += [slot, *other_slots]
            elif not other_values and mention.confidence >= self._needed_confidence(slot):
                result.found[slot.name] = mention
                used.append(mention)
            settled = [slot, *other_slots]
            pairs = [
                it for it in pairs if not it[1].overlaps(mention) and (other_slots or it[2] not in settled)
            ]
        result.left_over = [it for it in wanted if not any(it.overlaps(other) for other in used)]
        answered = [slot for slot in self._open_slots.slots if slot.name in self._open_slots.answered]
        unwanted = [mention for mention in self._mentions if mention not in wanted]
        result.rejected = [it for it in answered if any(self._score(value, it) >= 1 for value in unwanted)]
        return result

    def _as_counted(self, mention: Mention) -> Mention:
        """ "Make it 3" sounds like a time, but is none before "adults", or in a flow that has no time."""
        if mention.kind != "time" or not self._words.is_a_whole_number(mention.text):
            return mention
        has_a_time = any(slot.kind in ("time", "datetime") for slot in self._open_slots.slots)
        is_a_count = self._is_before_a_unit(mention.end) or not has_a_time
        return replace(mention, kinds={"number": 1.0}) if is_a_count else mention

    def _after_directions(self) -> list[Mention]:
        """A slot such as `account_from` takes the word after "from", whatever it is."""
        found = []
        for slot in self._open_slots.slots:
            if slot.preposition and slot.kind in ("text", "code"):
                for said in re.finditer(rf"\b{re.escape(slot.preposition)}\s", self._text, re.IGNORECASE):
                    words = [*WORD.finditer(self._text, said.end())][:3]
                    word = next((it for it in words if not self._words.small.fullmatch(it[0])), None)
                    if word and not any(
                        it.start <= word.start() < it.end and it.kind == "code" for it in self._mentions
                    ):
                        found.append(
                            Mention(*word.span(), word[0], {"choice": 1.0}, choice=(slot.name, word[0]))
                        )
        return found

    def _needed_confidence(self, slot: SlotProfile) -> float:
        is_expected = slot.name == self._open_slots.asked or self._open_slots.is_correcting
        if slot.kind in (*NAMED, "text"):
            # A slot that has a default will not be asked for.
            is_expected = is_expected or (slot.is_a_label and self._has_a_default(slot))
            return _SURE_IF_ASKED if is_expected else _SURE
        return 0.4 if is_expected else _SURE_IF_ASKED

    def _has_a_default(self, slot: SlotProfile) -> bool:
        return self._open_slots.values.get(slot.name) is not None

    def _score(self, mention: Mention, slot: SlotProfile) -> float:
        open_slots = self._open_slots
        if mention.choice:
            fit = float(mention.choice[0] == slot.name)
        else:
            fit = sum(FITS.get(slot.kind, {}).get(kind, 0) * share for kind, share in mention.kinds.items())
            fit = 1.2 if mention.text.casefold() in slot.known and fit > 0.1 else fit
        before, after = self._around(mention)
        if fit < 0.08 or self._is_barred(mention, slot, before):
            return 0
        score = fit + _ASKED * (slot.name == open_slots.asked) + self._by_role(before, slot)
        if (
            mention.kind == "number"
            and slot.kind in ("time", "datetime")
            and self._is_an_hour(mention, after)
        ):
            score = max(score, score - fit + 1)
        elif mention.kind == "number" and not mention.choice:
            score += self._by_unit(before, after, slot)
        elif self._words.stems(f"{before} {' '.join(after.split()[:2])}") & self._cues(slot) or (
            slot.is_a_label and ends_with(before, self._words.calling)
        ):
            score += _CUE
        is_doubted = mention.kind in ("date", "time", *_NUMERIC) and self._words.after_negation(before)
        if is_doubted and not self._is_rejected(mention):
            # In "I don't think I can be there on Monday. Try Friday", the second is meant.
            score -= _MARGIN * 1.5
        if slot.name in open_slots.answered:
            score += self._by_being_answered(mention, slot)
            # In "from 3 to 4", the value that the slot has already is not the new one.
            score -= 0.2 * (str(open_slots.values[slot.name]).casefold() == mention.text.casefold())
        return score

    def _is_barred(self, mention: Mention, slot: SlotProfile, before: str) -> bool:
        open_slots, text = self._open_slots, mention.text
        if mention.choice:
            return False
        if slot.kind == "person":
            # Without capitals, "sore throat" could pass for a name. In "with Dr Lee", it is someone else's.
            is_unlikely = text.islower() and mention.kinds.get("person", 0) < _LIKELY_A_PERSON
            is_unlikely = is_unlikely or text[0].isdigit()
            return is_unlikely or (ends_with(before, self._words.accompanying) and not slot.is_accompanying)
        if slot.kind in ("code", "phone"):
            # In "no, make it 60", so short a number is for an earlier answer.
            return sum(map(str.isdigit, text)) < (
                4 if open_slots.is_correcting and mention.kind != "code" else 2
            )
        is_bare_number = mention.kind == "number" and self._words.bare(self._text) == text
        return is_bare_number and open_slots.asked not in (None, slot.name) and not open_slots.is_correcting

    def _by_being_answered(self, mention: Mention, slot: SlotProfile) -> float:
        """An answer is replaced only by a correction, or by a day or a time that can be nothing else."""
        if not self._open_slots.is_correcting:
            return _FILLED if mention.kind in ("date", "time") or mention.choice else 2 * _FILLED
        names = [
            it for it in self._open_slots.slots if it.kind in NAMED and it.name in self._open_slots.answered
        ]
        return 0.35 if names == [slot] else 0.14

    def _none_or_one(self) -> list[Mention]:
        """For "no children" and "one ticket", whose first words are seldom numbers."""
        return [
            Mention(*said.span(), count, {"number": 1.0})
            for count, pattern in (("0", self._words.zero), ("1", self._words.one))
            for said in pattern.finditer(self._text)
            if self._is_before_a_unit(said.end())
            and not any(it.start < said.start() < it.end for it in self._mentions)
        ]

    def _is_before_a_unit(self, end: int) -> bool:
        return any(unit.match(self._text, end + 1) for unit in self._words.units)

    def _cues(self, slot: SlotProfile) -> set[str]:
        """In a correction, even the word that the whole flow is about points to its slot."""
        return {*slot.cues, *(slot.label_stems if self._open_slots.is_correcting else ())}

    def _is_an_hour(self, mention: Mention, after: str) -> bool:
        """In "make it 11", that can only be a time if the flow counts nothing."""
        counts = any(slot.kind in _NUMERIC for slot in self._open_slots.slots)
        is_small = not mention.text[0].isdigit() or bool(re.fullmatch(r"[012]?\d([.:]\d\d)?", mention.text))
        follows_a_day = any(it.kind == "date" and 0 <= mention.start - it.end <= 7 for it in self._mentions)
        return (
            is_small
            and (follows_a_day or not counts)
            and not self._words.stems(self._words.bare(f"0 {after}"))
        )

    def _by_role(self, before: str, slot: SlotProfile) -> float:
        before = self._words.without_asking(before)
        said = [
            (it.end(), role) for role, pattern in self._words.roles.items() for it in pattern.finditer(before)
        ]
        if not said or len(before[max(said)[0] :].split()) > 3:
            return 0
        role = max(said)[1]
        if not slot.role:
            # In "move it from Tuesday to Friday", one slot takes the second.
            return -_MARGIN * 1.5 if role == "from" and slot.kind in ("date", "time", "datetime") else 0
        has_opposite = any(
            other.role != slot.role and other is not slot and _is_alike(other, slot)
            for other in self._open_slots.slots
        )
        if role == slot.role:
            return _ROLE if has_opposite or slot.kind in NAMED else 0
        return _WRONG_ROLE if has_opposite else 0

    def _by_unit(self, before: str, after: str, slot: SlotProfile) -> float:
        """A number that was not asked for must say what it counts."""
        counted = " ".join(after.split()[:2])
        unit = self._words.unit_of([counted, " ".join(before.split()[-3:])])
        if unit == _ADULTS and all(other.unit != unit for other in self._open_slots.slots):
            unit = _PEOPLE
        if (unit is not None and unit == slot.unit) or (
            unit is None and self._words.stems(counted) & set(slot.cues)
        ):
            return _UNIT
        if slot.name == self._open_slots.asked:
            return _WRONG_UNIT if self._words.unit_of([counted]) is not None and slot.unit is not None else 0
        if self._words.unit_of([counted]) is not None or self._words.stems(self._words.bare(f"0 {counted}")):
            return _WRONG_UNIT
        if self._words.stems(before) & set(slot.cues):
            return _CUE
        if slot.kind == "money" and sum(other.kind in _NUMERIC for other in self._open_slots.slots) == 1:
            return _CUE / 2
        is_default = slot.unit == _PEOPLE or slot.kind == "money"
        return (
            (0.1 if is_default else 0)
            if self._open_slots.is_correcting
            else (-0.3 if slot.unit == _PEOPLE else -0.5)
        )

    def _around(self, mention: Mention) -> tuple[str, str]:
        """The words before and after it, as far as the next value or the end of the clause."""
        start = max([0, *(it.end for it in self._mentions if it.end <= mention.start)])
        end = min([len(self._text), *(it.start for it in self._mentions if it.start >= mention.end)])
        before, after = self._text[start : mention.start], self._text[mention.end : end]
        return _CLAUSE_END.split(before)[-1], self._words.clause_end.split(_CLAUSE_END.split(after)[0])[0]

    def _is_rejected(self, mention: Mention) -> bool:
        before, after = self._around(mention)
        if self._words.unsuitable.match(after.strip()):
            return True
        if mention.kind in ("date", "time") and self._is_ruled_out(" ".join(before.split()[-4:])):
            return True
        found = [*self._words.rejected.finditer(before)][-1:]
        return bool(found) and len(before[found[0].end() :].split()) <= 1

    def _is_ruled_out(self, before: str) -> bool:
        """By "I'm not free on", but not by "that's not right make it" or "I don't know maybe"."""
        words, denied = self._words, self._words.after_negation(before)
        goes_on = words.correction.search(denied) or words.hedge.search(denied)
        return bool(denied) and words.is_negated(before) and not goes_on

    def _is_only_a_bound(self, mention: Mention) -> bool:
        """The words "after 3", "one more" and "half of 100" name no value to take."""
        words, before = self._words, self._text[: mention.start]
        if mention.kind in ("date", "time"):
            return ends_with(before, words.bounding)
        next_words = " ".join(self._around(mention)[1].split()[:2])
        is_changed = words.relative.search(next_words) or ends_with(before, words.scaling)
        return mention.kind in ("number", "money") and bool(is_changed)


def _is_alike(one: SlotProfile, other: SlotProfile) -> bool:
    if one.kind == "choice":
        return one.choices == other.choices or [it[0] for it in one.choices] == [
            it[0] for it in other.choices
        ]
    return one.kind == other.kind or {one.kind, other.kind} == {"city", "place"}


def _is_same(one: Mention, other: Mention) -> bool:
    return one.choice == other.choice if one.choice else one.text.casefold() == other.text.casefold()


def _other_half(mention: Mention, others: Sequence[Mention]) -> Mention | None:
    """The time for a day, or the day for a time."""
    halves = [other for other in others if [other.kind, mention.kind].count("date") == 1]
    return halves[0] if len(halves) == 1 else None


def _joined(one: Mention, other: Mention) -> Mention:
    date, time = (one, other) if one.kind == "date" else (other, one)
    confidence = min(one.confidence, other.confidence)
    return Mention(one.start, one.end, date.text + BETWEEN_HALVES + time.text, {"date": 1.0}, confidence)
