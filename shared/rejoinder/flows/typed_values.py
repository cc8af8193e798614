"""Slots with `holds`, as commands set them.

A command's value becomes a clean one at once, so that it can be compared with the slot's. One that is out of
bounds, half a `datetime` or unreadable goes into the slot all the same, for its question to turn down.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from rejoinder.conversation.names import LANGUAGE_SLOT
from rejoinder.flows import commands as cm
from rejoinder.flows.commands import Command, Origin
from rejoinder.flows.scene import Scene
from rejoinder.jsontext import Json
from rejoinder.nlu.typed.moment import Moment
from rejoinder.nlu.typed.parsed import TextKind
from rejoinder.nlu.typed.slot import Refusal, TypedSlot, has_a_rival


def typed_slot(scene: Scene, name: str) -> TypedSlot:
    settings = scene.domain.typed_slots[name]
    return TypedSlot(name, settings, scene.message, scene.now, scene.slots.get(LANGUAGE_SLOT))


def with_clean_values(commands: Sequence[Command], scene: Scene, flow_ids: Sequence[str]) -> list[Command]:
    """`flow_ids` are those that the values may be for. A whole message with no value in it sets nothing."""
    asked = [slot for flow_id in flow_ids for slot in scene.questions_of(flow_id)]
    commands = [command for command in commands if not _is_contested(command, scene, asked)]
    offers = {
        place: command
        for place, command in enumerate(commands)
        if isinstance(command, cm.SetSlot)
        and command.name in scene.domain.typed_slots
        and command.value is not None
    }
    clean = {place: _read(offer, scene, offers, place) for place, offer in offers.items()}
    # "From Friday to Monday": each day is read beside the other, in the order of their questions.
    dated = [place for place, offer in offers.items() if offer.name in asked and _day_of(clean[place])]
    if len({offers[place].name for place in dated}) == len(dated) == 2:
        first, second = sorted(dated, key=lambda place: asked.index(offers[place].name))
        clean[first] = _read(offers[first], scene, offers, first, before=_day_of(clean[second]))
        clean[second] = _read(offers[second], scene, offers, second, after=_day_of(clean[first]))
    cleaned: list[Command] = []
    for place, command in enumerate(commands):
        if clean.get(place) is not None:
            cleaned.append(replace(offers[place], value=clean[place]))
        elif place not in offers or _text_kind(offers[place], scene) is TextKind.VALUE:
            cleaned.append(command)
    return cleaned


def judged(scene: Scene, name: str, value: Any) -> tuple[Any, Refusal | None]:
    """The clean value, and what its question has against it. An action may have set the slot in words."""
    slot, half = typed_slot(scene, name), half_of(scene, name)
    clean = slot.read(value, known=None if Moment.of(value) else half)
    return clean, slot.refusal(clean, offered=value, half=half)


def half_of(scene: Scene, name: str) -> str | None:
    half = _keeper(scene, name).get("halves", {}).get(name)
    return half if Moment.of(half) else None


def keep_half(scene: Scene, name: str, half: str | None) -> None:
    """It stays on the stack, and so lasts through a digression and goes with its flow."""
    if half != half_of(scene, name):
        keeper = _keeper(scene, name)
        keeper["halves"] = keeper.get("halves", {}) | {name: half}


def _keeper(scene: Scene, name: str) -> Json:
    task = scene.task_asking(name)
    return task.root if task else scene.frames[-1] if scene.frames else {}


def _read(
    offer: cm.SetSlot, scene: Scene, offers: dict[int, cm.SetSlot], place: int, **days: date | None
) -> Any:
    """One message may give a slot its day and its time in two commands."""
    slot, name = typed_slot(scene, offer.name), offer.name
    known = scene.slots[name] if Moment.of(scene.slots[name]) else half_of(scene, name)
    for earlier in (it for at, it in offers.items() if at < place and it.name == name):
        known = slot.read(earlier.value, _text_kind(earlier, scene), known=known) or known
    return slot.read(offer.value, _text_kind(offer, scene), known=known, **days)


def _is_contested(command: Command, scene: Scene, asked: Sequence[str]) -> bool:
    if not isinstance(command, cm.SetSlot) or command.name not in scene.domain.typed_slots:
        return False
    return _text_kind(command, scene) is TextKind.REMARK and has_a_rival(command.name, asked, scene.domain)


def _text_kind(offer: cm.SetSlot, scene: Scene) -> TextKind:
    takes_text = any(mapping["type"] == "from_text" for mapping in scene.mappings_of(offer.name))
    if not (takes_text and offer.origin is Origin.NLU and offer.value == scene.message.text):
        return TextKind.VALUE
    return TextKind.ANSWER if scene.question and scene.question.slot == offer.name else TextKind.REMARK


def _day_of(value: Any) -> date | None:
    return moment.day if (moment := Moment.of(value)) else None
