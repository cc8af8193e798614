"""A conversation fit for a project's files: its sensitive values give way to made-up ones."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rejoinder.conversation.events import Event, UserUttered, event_to_json
from rejoinder.masking.events import MASKED
from rejoinder.masking.notes import add_id
from rejoinder.masking.policy import Policy
from rejoinder.masking.stand_ins import masker_for_files, with_samples
from rejoinder.runtime.trackers import stored_event

_SLOTS_COVER = re.compile(r"\[[^\W\da-z][^\Wa-z]*\]")


class MadeUp(NamedTuple):
    events: list[Event]
    # Of the messages that make no example: all their words were sensitive, or the store had masked a slot.
    emptied: set[int]
    is_changed: bool


def with_made_up_values(conversation_id: str, events: Sequence[Event], policy: Policy | None) -> MadeUp:
    real, masker = list(map(event_to_json, events)), masker_for_files(policy)
    add_id(masker, conversation_id)
    masked = masker.learn(real).events(real)
    emptied = {
        position
        for position, event in enumerate(events)
        if isinstance(event, UserUttered)
        and (
            (text := (event.text or "").strip()) in masker.answers
            or (event.parse_data.get(MASKED) and _SLOTS_COVER.search(with_samples(text)))
        )
    }
    kept = [
        it if was == now else stored_event(now) for it, was, now in zip(events, real, masked, strict=True)
    ]
    return MadeUp(kept, emptied, masked != real)
