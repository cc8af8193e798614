"""What a project calls sensitive, how each such value is covered, and for how long it is stored."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from rejoinder.errors import Source
from rejoinder.jsontext import digest


@dataclass(frozen=True, slots=True)
class Redaction:
    """Keeps a value's shape. Only letters and digits are counted and replaced."""

    character: str = "*"
    keep_left: int = 0
    keep_right: int = 0

    def applied(self, value: str) -> str:
        places = [place for place, it in enumerate(value) if it.isalnum()]
        hidden = set(
            places[self.keep_left : len(places) - self.keep_right] if self._hides(places) else places
        )
        return "".join(self.character if place in hidden else it for place, it in enumerate(value))

    def made(self, value: str) -> bool:
        shown = [it for it in value if it.isalnum() and it != self.character]
        return self.character in value and not self._hides(shown)

    def _hides(self, characters: list[int] | list[str]) -> bool:
        return len(characters) > self.keep_left + self.keep_right


@dataclass(frozen=True, slots=True)
class Rule:
    """For one slot, or for one kind of value."""

    name: str
    is_kind: bool = False
    redaction: Redaction | None = None
    is_secret: bool = False
    # The form of the slot's values, by which one is known before it has filled the slot.
    pattern: re.Pattern[str] | None = None
    source: Source = field(default_factory=Source, compare=False, repr=False)

    @property
    def key(self) -> str:
        """A slot and a kind may have the same name."""
        return f"@{self.name}" if self.is_kind else self.name

    @property
    def label(self) -> str:
        return f"[{self.name.upper()}]"

    def cover(self, value: str) -> str:
        return self.redaction.applied(value) if self.redaction else self.label

    def is_cover(self, value: str) -> bool:
        return value == self.label or bool(self.redaction and self.redaction.made(value))


@dataclass(frozen=True)
class Policy:
    slots: Mapping[str, Rule] = field(default_factory=dict)
    kinds: Mapping[str, Rule] = field(default_factory=dict)
    # Seconds from a session's end, or from an event, until what is stored is masked or deleted.
    mask_after_session: float | None = None
    mask_after_event: float | None = None
    delete_after_session: float | None = None
    id_key: str = field(default="", repr=False)

    @classmethod
    def of_usual_kinds(cls) -> "Policy":
        """For a project that has said nothing."""
        from rejoinder.masking.kinds import DEFAULT_KINDS

        return cls(kinds={kind: Rule(kind, is_kind=True) for kind in DEFAULT_KINDS})

    @cached_property
    def secrets(self) -> "Policy | None":
        """Only the slots that are never stored, if there are any."""
        rules = {name: rule for name, rule in self.slots.items() if rule.is_secret}
        return Policy(rules) if rules else None

    @cached_property
    def shortest_wait(self) -> float | None:
        """None if what is stored stays as it is."""
        waits = (self.mask_after_session, self.mask_after_event, self.delete_after_session)
        return min((wait for wait in waits if wait is not None), default=None)

    @cached_property
    def fingerprint(self) -> str:
        return digest(repr(replace(self, id_key="")))[:8]

    def rule(self, key: str) -> Rule | None:
        return self.kinds.get(key[1:]) if key.startswith("@") else self.slots.get(key)

    def kind_of_id(self, conversation_id: str) -> Rule | None:
        """WhatsApp and Twilio name a person by their phone number, and a site may do so by their address."""
        if "@" in conversation_id:
            return self.kinds.get("email")
        return self.kinds.get("phone") if re.fullmatch(r"(?:\D*:)?\+?\d{7,15}", conversation_id) else None

    def public_id(self, conversation_id: str) -> str:
        """The id itself, unless it is a sensitive value. Then it is a pseudonym that never changes."""
        if (rule := self.kind_of_id(conversation_id)) is None:
            return conversation_id
        import hmac

        signed = hmac.digest(self.id_key.encode(), conversation_id.encode(errors="surrogatepass"), "sha256")
        return f"{rule.name}-{signed.hex()[:24]}"
