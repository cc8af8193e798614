"""What training has worked out about a slot, from its name, description and question, and any examples."""

from dataclasses import dataclass, field
from typing import Any

# For each kind of slot, how well each kind of mention fits it.
FITS: dict[str, dict[str, float]] = {
    "person": {"person": 1, "venue": 0.3, "title": 0.3, "city": 0.15},
    "provider": {"person": 1, "venue": 0.9, "title": 0.4, "city": 0.1},
    "city": {"city": 1, "venue": 0.2, "person": 0.2, "title": 0.15},
    "place": {"venue": 1, "city": 0.9, "title": 0.6, "person": 0.4},
    "address": {"venue": 1},
    "venue": {"venue": 1, "title": 0.6, "person": 0.4, "city": 0.12},
    "title": {"title": 1, "venue": 0.5, "person": 0.5, "city": 0.12},
    "text": {"title": 0.4, "venue": 0.4, "person": 0.4, "city": 0.4, "code": 0.4},
    "date": {"date": 1},
    "time": {"time": 1, "number": 0.15},
    "datetime": {"date": 1, "time": 1, "number": 0.15},
    "number": {"number": 1, "money": 0.15, "time": 0.12, "code": 0.15},
    "duration": {"number": 1},
    "money": {"money": 1, "number": 0.5, "code": 0.2},
    "code": {"code": 1, "number": 0.3},
    "phone": {"code": 0.9, "number": 0.15},
    "email": {"email": 1},
}
NAMED = ("person", "provider", "city", "place", "venue", "title")


@dataclass(frozen=True)
class SlotProfile:
    name: str
    # A key of `FITS`, or `free` for any sentence, `choice` or `bool`.
    kind: str
    # How the assistant speaks of it.
    label: str
    # `from` or `to`, for one end of a journey, a stay or a payment.
    role: str | None = None
    # The word for that role, if the slot's name ends with it.
    preposition: str | None = None
    # The stems that tell it from the other slots of its flow: of all its texts, and of its name alone.
    cues: list[str] = field(default_factory=list)
    label_stems: list[str] = field(default_factory=list)
    # Which group of `Words.units` it counts.
    unit: int | None = None
    # Each value with the ways to say it. A yes-or-no slot has the value for yes, and then the one for no.
    choices: list[tuple[Any, list[str]]] = field(default_factory=list)
    # Values from examples and lookups, in lower case.
    known: list[str] = field(default_factory=list)
    # Whether its value must be a number, and not the user's words for one.
    is_float: bool = False
    # For `strftime`, if its description asks for a date as DD/MM/YYYY or the like.
    date_format: str | None = None
    is_confirmation: bool = False
    # Whether it holds what something is called.
    is_a_label: bool = False
    # Whether its person is one that something is done with.
    is_accompanying: bool = False
