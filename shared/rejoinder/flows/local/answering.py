"""What a message says to the flow that the user is in."""

import re
from collections.abc import Sequence

from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command
from rejoinder.flows.local.changing import wish_for_change
from rejoinder.flows.local.choices import pick
from rejoinder.flows.local.consent import names_the_slot, yes_or_no
from rejoinder.flows.local.filling import flags_of, formatted_date, values_of
from rejoinder.flows.local.heard import ANSWERING, NO_ANSWER, Guess, Heard
from rejoinder.flows.local.profiles import NAMED, SlotProfile
from rejoinder.flows.local.reading import NAMES
from rejoinder.flows.local.synonyms import nearest_choice, reworded_choice
from rejoinder.flows.local.words import WORD
from rejoinder.flows.payloads import offered_buttons, slots_in
from rejoinder.flows.values import cleaned, converted


def answer_of(heard: Heard) -> Guess:
    asked, assignment = heard.asked, heard.assignment
    if asked and asked.kind == "free":
        return Guess(_free_text(heard, asked))
    if asked and (whole := _address(heard, asked) or _full_name(heard, asked)):
        return Guess([cm.SetSlot(asked.name, whole)])
    if asked and (pressed := _button(heard, asked)):
        return Guess(pressed, is_sure=True)
    if asked and asked.kind in NAMED and _insists(heard):
        return Guess([cm.SetSlot(asked.name, heard.text.strip(" ."))])
    is_aside = max(heard.acts[act] for act in NO_ANSWER) > (0.85 if assignment.found else 0.5)
    values = [] if is_aside and not heard.is_plain_answer else _values(heard)
    is_sure = not (assignment.left_over or assignment.torn or _has_strange_words(heard))
    is_sure = is_sure and all(mention.confidence > 0.9 for mention in assignment.found.values())
    if asked and asked.kind == "bool":
        commands = _to_yes_or_no(heard, asked, values)
        return Guess(commands, is_sure and not any(isinstance(it, cm.CannotHandle) for it in commands))
    if values or is_aside:
        return Guess(list(values), is_sure and any(asked and it.name == asked.name for it in values))
    return Guess(wish_for_change(heard) or (_whole_answer(heard, asked) if asked else []))


def _values(heard: Heard) -> list[cm.SetSlot]:
    values = values_of(heard, heard.assignment, [*heard.slots, *filter(None, [heard.asked])])
    answered = [slot for slot in heard.slots if slot.name in heard.answered]
    return values + (flags_of(heard, answered) if heard.is_correcting else [])


def _has_strange_words(heard: Heard) -> bool:
    """They may be a value that was missed."""
    stems = heard.words.stems(" ".join(heard.local.reader.unfamiliar(heard.without_values)))
    said = (heard.words.stems(mention.text) for mention in heard.assignment.found.values())
    return bool(stems.difference(*said, *(slot.cues for slot in heard.slots)))


def _to_yes_or_no(heard: Heard, asked: SlotProfile, values: Sequence[cm.SetSlot]) -> list[Command]:
    """A yes that changes something is put to the user again, and the "no" of "no, Tuesday" is no answer."""
    changes = _changes(heard, values)
    if asked.is_confirmation and not heard.scene.waiting_patterns and not yes_or_no(heard, asked):
        # Beside a change that was understood, loosely related words are most likely about that one.
        changes += _changes(
            heard, [it for it in reworded_choice(heard) if it.value is not None or not changes]
        )
    is_correction = any(change.name in heard.answered for change in changes) and not names_the_slot(
        heard, asked
    )
    if is_correction or (changes and (asked.is_confirmation or heard.scene.waiting_patterns)):
        return list(changes)
    if asked.is_confirmation and (wish := wish_for_change(heard)):
        return wish
    # "Sure, next week" wants a change, even though the slot cannot take those words.
    unread = heard.assignment.found.keys() - {value.name for value in values}
    if (answer := yes_or_no(heard, asked)) is None or (answer and unread and asked.is_confirmation):
        return list(changes) or ([cm.Noop()] if heard.is_about_undoing else [])
    return [cm.SetSlot(asked.name, asked.choices[0 if answer else 1][0]), *changes]


def _changes(heard: Heard, values: Sequence[cm.SetSlot]) -> list[cm.SetSlot]:
    scene = heard.scene
    clean = cleaned(list(values), scene, [heard.task.flow_id] if heard.task else [])
    same = {
        it.name
        for it in clean
        if isinstance(it, cm.SetSlot)
        and str(converted(scene.domain, it.name, it.value)).casefold() == str(scene.slots[it.name]).casefold()
    }
    return [value for value in values if value.name not in same]


def _free_text(heard: Heard, asked: SlotProfile) -> list[Command]:
    """Almost anything can be a reason or a complaint. What is said twice is, whatever it sounds like."""
    corrections = [value for value in _values(heard) if value.name in heard.answered]
    if corrections and heard.words.correction.match(heard.text):
        return list(corrections)
    if heard.words.bare_yes_or_no(heard.text) is not None:
        return []
    if heard.length <= 3 and any(mention.choice for mention in heard.assignment.found.values()):
        return list(_values(heard))
    limits = {
        "skip": 0.7,
        "repeat": 0.6,
        "chitchat": 0.9,
        "question": 0.5 if "?" in heard.text else 0.95,
    }
    is_aside = any(heard.acts[act] > limit for act, limit in limits.items())
    is_repeated = heard.text == heard.scene.tracker.latest_message.text and heard.act in (
        "question",
        "chitchat",
    )
    return [] if is_aside and not is_repeated else [cm.SetSlot(asked.name, heard.text)]


def _address(heard: Heard, asked: SlotProfile) -> str | None:
    """From its first number or capital to the end, since an address has many parts that look like values."""
    bare = heard.words.bare(heard.text)
    is_aside = max(heard.acts[act] for act in NO_ANSWER) > 0.8 or heard.words.correction.match(heard.text)
    if asked.kind != "address" or is_aside or not (re.search(r"\d", bare) and re.search(r"[^\W\d]{3}", bare)):
        return None
    unfamiliar = set(heard.local.reader.unfamiliar(bare))
    said = list(WORD.finditer(bare))
    first = next(
        at for at, it in enumerate(said) if re.search(r"\d", it[0]) or it[0].casefold() in unfamiliar
    )
    # "Flat" and "Unit" belong to the number after them.
    is_a_part = (
        first
        and not heard.words.small.fullmatch(said[first - 1][0])
        and not heard.words.roles["to"].fullmatch(said[first - 1][0])
    )
    return bare[said[first - 1 if is_a_part else first].start() :] if len(said) - first > 1 else None


def _full_name(heard: Heard, asked: SlotProfile) -> str | None:
    """A few words with capitals are one name, even if one of them is April or Sunday."""
    bare = heard.words.bare(heard.text)
    parts, has_a_date = bare.split(), any(mention.kind == "date" for mention in heard.mentions)
    is_name = (
        asked.kind == "person" and 1 < len(parts) <= 4 and all(it.istitle() and it.isalpha() for it in parts)
    )
    return bare if is_name and has_a_date and not heard.words.datelike.search(bare) else None


def _insists(heard: Heard) -> bool:
    """When the last message's key words come again by themselves, they are the answer, odd as they sound."""
    said = heard.scene.tracker.latest_message.text or ""
    earlier = said.casefold().strip(" .!?")
    bare = heard.text.strip(" .!").casefold()
    if not (WORD.search(bare) and bare in earlier):
        return False
    if not heard.is_second_try:
        # They came with the request, which was understood without them.
        is_request = any(it.get("command") == cm.StartFlow.command for it in heard.earlier_commands)
        is_a_name = heard.text[0].isupper() and heard.text.strip(" .!") in said[1:]
        is_another_kind = any(it.kind not in NAMES for it in heard.mentions)
        return is_request and is_a_name and not (heard.assignment.found or is_another_kind)
    if heard.words.bare_yes_or_no(bare) is not None:
        return False
    return len(bare) < len(earlier) or (heard.length <= 3 and heard.chance("deny", *NO_ANSWER) < 0.5)


def _whole_answer(heard: Heard, asked: SlotProfile) -> list[Command]:
    """When no value stands out, a short answer to the question is the value."""
    words, is_second_try = heard.words, heard.is_second_try
    bare = words.bare(heard.text)
    is_answer = heard.chance(*ANSWERING) > (0.3 if is_second_try or heard.length == 1 else 0.5)
    if (
        not (is_answer and WORD.search(bare))
        or words.bare_yes_or_no(bare) is not None
        or words.is_negated(bare)
    ):
        return []
    length = len(bare.split())
    if asked.kind == "choice":
        return nearest_choice(heard, asked)
    if asked.date_format:
        return [cm.SetSlot(asked.name, day)] if (day := formatted_date(heard, asked, bare)) else []
    if asked.kind in NAMED:
        has_other_values = any(it.kind not in NAMES and it.confidence > 0.8 for it in heard.mentions)
        is_all_new = len(heard.local.reader.unfamiliar(bare)) == length or heard.text == bare.title()
        fits = not has_other_values and (length <= 6 if is_second_try else length <= 3 and is_all_new)
        # A person's name in lower case has to look like one, or else be said twice.
        fits = fits and not (asked.kind == "person" and bare.islower())
    elif asked.is_float and re.fullmatch(r"-\d+", bare):
        fits = True
    elif asked.kind == "text":
        fits = length <= 8
    else:
        # A slot that checks its own values can say what is wrong with this one.
        is_checked = asked.name in heard.scene.domain.typed_slots
        fits = length <= 6 and (is_checked or (is_second_try and any(map(str.isdigit, bare))))
        fits = fits and not (heard.is_correcting and heard.mentions)
    return [cm.SetSlot(asked.name, bare)] if fits else []


def _button(heard: Heard, asked: SlotProfile) -> list[Command]:
    """One that the question offered, by a word of its title or by its place."""
    words, found = heard.words, heard.assignment.found
    is_aside = words.is_negated(heard.text) or max(heard.acts[act] for act in NO_ANSWER) > 0.5
    if asked.kind == "bool" or heard.length > 6 or is_aside or found.keys() - {asked.name}:
        return []
    offers = {}
    for button in offered_buttons(heard.scene.tracker):
        payload = button["payload"].strip()
        if value := (slots_in(payload) or {}).get(asked.name) if payload.startswith("/") else payload:
            offers[value] = [str(button.get("title"))]
    if asked.name in found and not (asked.preposition and found[asked.name].choice):
        return []
    by_place = {value for value, word in zip(offers, words.ordinals, strict=False) if word.search(heard.text)}
    meaningful = [word for word in WORD.finditer(heard.text) if not words.small.fullmatch(word[0])]
    chosen = by_place or {value for value, _ in pick(meaningful, list(offers.items()))}
    return [cm.SetSlot(asked.name, chosen.pop())] if len(chosen) == 1 else []
