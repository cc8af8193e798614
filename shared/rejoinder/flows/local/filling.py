"""From the words that were assigned to a slot to the value that it is given."""

import re
from collections.abc import Sequence
from typing import Any

from rejoinder.flows.commands import SetSlot
from rejoinder.flows.local.assigning import BETWEEN_HALVES, Assignment
from rejoinder.flows.local.heard import Heard
from rejoinder.flows.local.profiles import NAMED, SlotProfile
from rejoinder.flows.local.reading import Mention
from rejoinder.flows.local.words import WORD, ends_with


def values_of(heard: Heard, assignment: Assignment, slots: Sequence[SlotProfile]) -> list[SetSlot]:
    """In the order of the slots."""
    found = {slot.name: slot for slot in slots if slot.name in assignment.found}
    values = {name: _value(heard, slot, assignment.found[name]) for name, slot in found.items()}
    commands = [SetSlot(name, value) for name, value in values.items() if value is not None]
    return [it for it in commands if (heard.asked and it.name == heard.asked.name) or _is_readable(heard, it)]


def _is_readable(heard: Heard, value: SetSlot) -> bool:
    """Words that a slot cannot read must not cost it the value that it has."""
    if value.name not in heard.scene.domain.typed_slots:
        return True
    from rejoinder.flows.typed_values import typed_slot

    known = heard.scene.slots[value.name]
    return typed_slot(heard.scene, value.name).read(value.value, known=known) is not None


def flags_of(heard: Heard, slots: Sequence[SlotProfile]) -> list[SetSlot]:
    """The yes-or-no slots that were not asked for, each from the one clause that names it."""
    words, commands = heard.words, []
    sentences = re.findall(r"[^.!?,;]+[.!?,;]?", heard.without_values)
    clauses = [
        it for sentence in sentences for it in words.clause_end.split(sentence) if it and "?" not in it
    ]
    for slot in slots:
        if slot.kind == "bool" and not slot.is_confirmation and slot.label_stems:
            naming = [clause for clause in clauses if slot.label_stems[0] in words.stems(clause)]
            if len(naming) == 1:
                commands.append(SetSlot(slot.name, slot.choices[words.is_negated(naming[0])][0]))
    return commands


def _value(heard: Heard, slot: SlotProfile, mention: Mention) -> Any:
    text = mention.text
    if mention.choice:
        return mention.choice[1]
    if slot.is_float:
        return _number(heard, mention)
    if slot.kind == "address":
        # The town and the postcode follow the street, and would pass for values of their own.
        return heard.words.bare(re.split(r"[!?]|\.\s+(?=[A-Z][a-z']* )", heard.text[mention.start :])[0])
    if slot.date_format:
        return formatted_date(heard, slot, text)
    if slot.kind == "code":
        return _code(heard, slot, text)
    if slot.kind == "duration" and (unit := WORD.search(heard.text, mention.end)):
        return heard.text[mention.start : unit.end()]
    return (
        _name(heard, slot, mention)
        if slot.kind in NAMED
        else text.replace(BETWEEN_HALVES, f" {heard.words.at} ")
    )


def _number(heard: Heard, mention: Mention) -> float | None:
    """None for "50 cents" and "10 percent", since the slot's own unit is not known."""
    words, numerals = heard.words, heard.words.numerals
    numbers = [*numerals.in_digits(mention.text), *numerals.spelled(mention.text)]
    if len(numbers) != 1:
        return None
    [number] = numbers
    before = heard.text[: mention.start + number.start]
    if words.scaled.match(heard.text[mention.start + number.end :].lstrip()) or ends_with(
        before, words.scaling
    ):
        return None
    is_negative = re.search(r"(^|\s)[-\u2212][^\w\s]?$", before) or ends_with(before, words.minus)
    value: float = number.value
    return -abs(value) if is_negative else value


def _code(heard: Heard, slot: SlotProfile, text: str) -> str | None:
    """Without the "pin" of "pin 0123", or the first try of "123, sorry 124"."""
    if amended := [*heard.words.correction.finditer(text)]:
        text = text[amended[-1].end() :].strip(" ,.") or text
    if re.search(r"[^\w\s.-]", text):
        return max(re.findall(r"[\w-]*\d[\w-]*", text), key=len, default=None)
    first, *others = text.split(maxsplit=1)
    is_label = heard.words.kinds["code"].fullmatch(first) or heard.words.stems(first) & heard.words.stems(
        slot.label
    )
    return _code(heard, slot, others[0]) if others and is_label and first.isalpha() else text


def formatted_date(heard: Heard, slot: SlotProfile, text: str) -> str | None:
    from rejoinder.nlu.typed.moment import Moment
    from rejoinder.nlu.typed.slot import TypedSlot

    language, scene, pattern = heard.local.language, heard.scene, slot.date_format or ""
    locale = "en_GB" if language == "en" and pattern.startswith("%d") else language
    settings = {"holds": "date", "locale": locale, "timezone": (scene.trained.generator or {})["timezone"]}
    moment = Moment.of(TypedSlot(slot.name, settings, scene.message, scene.now).read(text))
    return moment.day.strftime(pattern) if moment and moment.day else None


def _name(heard: Heard, slot: SlotProfile, mention: Mention) -> str:
    """Without the "'s" of "to Ann's account", or the "restaurant" of "the Jade restaurant"."""
    text, (first, *others) = mention.text, mention.text.split()
    if slot.kind == "person" and WORD.match(heard.text[mention.end :].lstrip()):
        return re.sub(r"['’]s$", "", text)

    def is_the_kind(word: str) -> bool:
        return bool(heard.words.stems(word) & heard.words.stems(slot.label))

    # Only capitals tell "the Jade restaurant" from "the Jade Restaurant".
    is_cased = text != text.lower()
    if others and is_the_kind(first) and (slot.kind == "provider" or (is_cased and first.islower())):
        return text.removeprefix(first).lstrip()
    if others and is_the_kind(others[-1]) and is_cased and others[-1].islower():
        return text.removesuffix(others[-1]).rstrip()
    return text
