"""One slot with `holds`, at one point of a conversation: what it reads, and what it turns down."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from rejoinder.conversation.events import UserUttered
from rejoinder.jsontext import Json
from rejoinder.nlu.duckling.extractor import NAME as DUCKLING
from rejoinder.nlu.duckling.extractor import timezone_of
from rejoinder.nlu.typed.contacts import read_email, read_phone
from rejoinder.nlu.typed.moment import Bounds, Moment
from rejoinder.nlu.typed.names import read_name
from rejoinder.nlu.typed.parsed import TextKind
from rejoinder.nlu.typed.quantities import read_quantity
from rejoinder.nlu.typed.showing import Wording, locales_of
from rejoinder.nlu.typed.times import Occasion, read_moment
from rejoinder.project.domain import Domain

_LONGEST_TEXT = 300
_OF_TEXT = {"email": read_email, "phone": read_phone, "name": read_name}
_PARTS = {"datetime": {"date", "time"}}


def has_a_rival(name: str, others: Iterable[str], domain: Domain) -> bool:
    """Whether one of these slots would find the same in a whole message, as two that hold dates would."""

    def parts(slot: str) -> set[str]:
        holds = domain.slot_settings(slot).get("holds", "")
        return _PARTS.get(holds, {holds})

    return any(other != name and parts(other) & parts(name) for other in others)


@dataclass(frozen=True)
class Refusal:
    """What a slot has against a value."""

    # None if nothing is wrong but that a half is missing.
    response: str | None
    arguments: Json = field(default_factory=dict)
    # The day or the time of a `datetime` that is worth keeping.
    half: str | None = None


class TypedSlot:
    def __init__(
        self, name: str, settings: Json, message: UserUttered, now: float, language: Any = None
    ) -> None:
        """`message` is the latest, and `language` the conversation's if it has one of its own."""
        self.name, self.holds, self._settings, self._message = name, str(settings["holds"]), settings, message
        self._locales = locales_of(settings, language)
        self._wording = Wording(self._locales[0])
        zone = ZoneInfo(timezone_of(message.metadata, settings.get("timezone", "UTC")))
        self._now = datetime.fromtimestamp(int(now), zone)
        self._bounds = Bounds(settings, self._now.replace(tzinfo=None))

    def read(
        self,
        value: Any,
        kind: TextKind = TextKind.VALUE,
        *,
        known: Any = None,
        after: date | None = None,
        before: date | None = None,
    ) -> Any:
        """The clean value, which may break a bound or be only a half. None if there is no sure reading.

        `known` is what the slot has so far. `after` and `before` are other days in the same message.
        """
        value = self._words_of(value)
        is_quantity = self.holds in ("amount", "number")
        if not isinstance(value, str | int | float) or isinstance(value, bool):
            return None
        if isinstance(value, str) or not is_quantity:
            value = " ".join(str(value).removesuffix(".0" if isinstance(value, float) else "").split())
            if len(value) > _LONGEST_TEXT:
                return None
        if self.holds in _OF_TEXT:
            return _OF_TEXT[self.holds](value, self._locales[0], kind)
        occasion = Occasion(self.holds, self._bounds, self._now, Moment.of(known) or Moment(), after, before)
        for locale in self._locales:
            if is_quantity:
                if (
                    number := read_quantity(value, locale, kind, is_money=self.holds == "amount")
                ) is not None:
                    return number
            elif moment := read_moment(value, locale, kind, occasion):
                return moment.iso
        return None

    def _words_of(self, value: Any) -> Any:
        """Duckling's entity has chosen 03:00 for "at 3", and midnight for "Monday". Its words have not."""
        for entity in self._message.entities:
            is_time = entity.get("extractor") == DUCKLING and entity.get("entity") == "time"
            if is_time and entity.get("value") == value:
                return entity.get("text")
        return value

    def refusal(self, clean: Any, *, offered: Any, half: str | None = None) -> Refusal | None:
        """For what `read` made of the `offered` value. `half` is the one that was kept before."""
        if clean is None:
            lacking = {"utter_ask_missing_time": "time", "utter_ask_missing_date": "date"}
            wanted = lacking[self.question(half)[0]] if half else self.holds
            return self._refused(wanted, offered, half=half)
        if isinstance(clean, float):
            return self._of_number(clean)
        if self.holds in _OF_TEXT or not (moment := Moment.of(clean)):
            return None
        if not (broken := self._bounds.broken_by(moment)):
            is_half = self.holds == "datetime" and not (moment.day and moment.clock)
            return Refusal(None, half=clean) if is_half else None
        bound, limit = broken
        wording = self._wording
        words: dict[str, Callable[[Any], str]] = {"days": wording.days, "hours": wording.hours}
        halves = (Moment(moment.day), Moment(clock=moment.clock)) if self.holds == "datetime" else ()
        kept = next((it.iso for it in halves if it.iso and not self._bounds.broken_by(it)), None)
        return self._refused(bound, clean, limit and words.get(bound, wording.moment)(limit), kept)

    def _of_number(self, number: float) -> Refusal | None:
        low, high = self._settings.get("min_value", number), self._settings.get("max_value", number)
        if not low <= number <= high:
            bound, limit = ("min_value", low) if number < low else ("max_value", high)
            return self._refused(bound, number, self._wording.shown(self.holds, limit))
        return self._refused("whole", number) if self._settings.get("whole") and number % 1 else None

    def _refused(self, reason: str, value: Any, limit: Any = None, half: str | None = None) -> Refusal:
        shown = str(self._wording.shown(self.holds, value))
        arguments = {"slot": self.name, "value": shown, "limit": "" if limit is None else str(limit)}
        return Refusal(f"utter_{reason}_slot_rejection", arguments, half)

    def question(self, half: str) -> tuple[str, Json]:
        """The response that asks for the other half, and its arguments."""
        moment = Moment.of(half) or Moment()
        name = "utter_ask_missing_time" if moment.day else "utter_ask_missing_date"
        return name, {"slot": self.name, "value": self._wording.moment(moment)}
