"""Finds a slot's choice by its meaning, as "a company" is for "business"."""

from typing import Any

from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command
from rejoinder.flows.local.heard import Heard
from rejoinder.flows.local.profiles import SlotProfile
from rejoinder.flows.local.words import WORD

# Each costs a pass of the encoder.
_MOST_CHOICES = 12
# The cosine that makes words a choice, its lead over the next, and what shows at least which slot is meant.
_MEANS, _LEAD, _RELATED = 0.45, 0.15, 0.3


def nearest_choice(heard: Heard, asked: SlotProfile) -> list[Command]:
    if heard.mentions or len(asked.choices) > _MOST_CHOICES:
        return []
    _, value = _nearest(heard, asked, heard.words.bare(heard.text))
    return [] if value is None else [cm.SetSlot(asked.name, value)]


def reworded_choice(heard: Heard) -> list[cm.SetSlot]:
    """For a correction in other words than a choice's own. If only its slot is clear, that is asked again."""
    words, found = heard.words, heard.assignment.found
    slots = [it for it in heard.slots if it.kind == "choice" and it.name in heard.answered]
    slots = [it for it in slots if it.name not in found]
    if not (heard.task and slots) or sum(len(it.choices) for it in slots) > _MOST_CHOICES:
        return []
    rest = heard.without([*heard.mentions, *(it for it in found.values() if it.choice)])
    is_a_wish = heard.chance("inform", "choice", "request") >= 0.5
    # "No, inside" sounds like a plain no.
    if "?" in rest or not (is_a_wish or (heard.act == "deny" and heard.length <= 3)):
        return []
    cues = {stem for it in heard.slots for stem in (*it.cues, *it.label_stems)}
    own = [
        word
        for word in WORD.findall(words.without_talk(rest))
        if (stems := words.stems(word) - cues) and not heard.local.index.has_all(heard.task.flow_id, stems)
    ]
    if not own:
        return []
    nearest = [(*_nearest(heard, it, " ".join(own)), it) for it in slots]
    score, value, slot = max(nearest, key=lambda it: it[0])
    if set(own) & set(WORD.findall(words.after_negation(rest))):
        value = None
    is_meant = value is not None or (is_a_wish and score >= _RELATED)
    return [cm.SetSlot(slot.name, value)] if is_meant else []


def _nearest(heard: Heard, slot: SlotProfile, text: str) -> tuple[float, Any]:
    """How near the nearest choice is, and its value if the text clearly means it."""
    vector_of = heard.local.vector_of
    said = vector_of(text)
    scored = [(max(float(said @ vector_of(way)) for way in ways), value) for value, ways in slot.choices]
    (best, value), (second, _), *_ = *sorted(scored, key=lambda pair: -pair[0]), (0.0, None)
    return best, value if best >= _MEANS and best - second >= _LEAD else None
