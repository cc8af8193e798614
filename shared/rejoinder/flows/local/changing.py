"""A wish to change an earlier answer that does not say to what, or does not say which."""

from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command
from rejoinder.flows.local.assigning import OpenSlots, assign
from rejoinder.flows.local.filling import values_of
from rejoinder.flows.local.heard import Heard
from rejoinder.flows.local.profiles import SlotProfile
from rejoinder.flows.local.synonyms import reworded_choice

_WHICH_SLOT = "cannot_handle_unclear_slot"


def wish_for_change(heard: Heard) -> list[Command]:
    """Has the flow ask its question again, or else asks which answer is meant."""
    answered = [slot for slot in heard.slots if slot.name in heard.answered]
    torn = [slot for slot in answered if slot in heard.assignment.torn]
    meant = torn if len(torn) > 1 else _named(heard, answered)
    if len(meant) > 1:
        return [cm.CannotHandle(_WHICH_SLOT, [slot.label for slot in meant])]
    return [_with_the_earlier_value(heard, slot) for slot in meant]


def _with_the_earlier_value(heard: Heard, slot: SlotProfile) -> Command:
    """After "no, Paris" and "which would you like to change?", the value is still Paris."""
    if _was_asked_which(heard) and not heard.mentions:
        earlier = heard.earlier()
        assignment = assign(
            earlier.reading, OpenSlots([slot], heard.scene.slots, slot.name, (), True), heard.words
        )
        for value in values_of(earlier, assignment, [slot]):
            return value
    reworded = reworded_choice(heard) if slot.kind == "choice" else []
    return next((it for it in reworded if it.name == slot.name), cm.SetSlot(slot.name, None))


def _was_asked_which(heard: Heard) -> bool:
    return any(command.get("reason") == _WHICH_SLOT for command in heard.earlier_commands)


def _named(heard: Heard, answered: list[SlotProfile]) -> list[SlotProfile]:
    words, rest = heard.words, heard.without_values
    if heard.assignment.rejected:
        return heard.assignment.rejected
    if not (_was_asked_which(heard) or words.changing.search(rest)) or heard.acts["question"] > 0.8:
        return []
    # Of "from city" and "to city", only the small word tells which.
    by_label = [slot for slot in answered if slot.label in rest.casefold()]
    by_stem = [slot for slot in answered if words.stems(rest).intersection(slot.label_stems)]
    return by_label or by_stem or [slot for slot in answered if _is_of_the_kind(heard, slot)]


def _is_of_the_kind(heard: Heard, slot: SlotProfile) -> bool:
    """For "the day is wrong", whatever the slot for the day is called."""
    kinds = ("date", "time") if slot.kind == "datetime" else (slot.kind,)
    patterns = [heard.words.kinds[kind] for kind in kinds if kind in heard.words.kinds]
    patterns += [heard.words.naming] if slot.kind == "person" else []
    return any(pattern.search(heard.without_values) for pattern in patterns)
