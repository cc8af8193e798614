"""Made-up values in place of sensitive ones, for examples and tests. Unlike labels, they fill slots."""

import re
from itertools import cycle

from rejoinder.masking.dates import dates
from rejoinder.masking.events import EventMasker
from rejoinder.masking.folding import Folded
from rejoinder.masking.kinds import KINDS, as_a_whole
from rejoinder.masking.policy import Policy, Rule

_NAMES = ("Alex", "Sam", "Robin", "Kim", "Charlie", "Jamie")
_SURNAME = "Example"
_MOST_WORDS = 4
# For a text that was masked before, where the shape of the value is lost.
_SAMPLES = {
    "email": "person@example.com",
    "phone": "+1 202 555 0100",
    "card": "4111 1111 1111 1111",
    "iban": "DE02 0000 0000 0000 0000 00",
    "ssn": "123-45-6789",
    "ip": "192.0.2.1",
}
_LABELS = re.compile(rf"\\?\[({'|'.join(_SAMPLES)})\\?\](?![({{])", re.IGNORECASE)


class StandIns:
    """Pass `cover` to the masker. However a value is typed, it gets the same stand-in, in the typed shape."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, str], int] = {}

    def cover(self, rule: Rule, value: str) -> str:
        found = as_a_whole(value, KINDS)
        kind = found.kind if found else rule.name if rule.is_kind else ""
        if not kind and (day := _made_up_date(value)):
            return day
        key = (kind or rule.name, found.key if found else re.sub(r"[\W_]", "", value).casefold())
        number = self._numbers.setdefault(key, sum(it[0] == key[0] for it in self._numbers) + 1)
        match kind:
            case "email":
                return f"person{number}@example.com"
            case "phone":
                return _ending_in(value, f"55501{number % 100:02}")
            case "card":
                return _card(value, number)
            case "iban":
                return _iban(value, number)
            case "ssn":
                return _ending_in(value, f"12345{number % 10_000:04}")
            case "ip":
                return f"192.0.2.{number % 255}"
        if len(value.split()) > _MOST_WORDS:
            return f"example text {number}"
        if any(map(str.isdigit, value)):
            return re.sub(r"[^\W\d_]", "X", _ending_in(value, str(number).rjust(len(value), "1")))
        return " ".join([_NAMES[(number - 1) % len(_NAMES)], _SURNAME][: len(value.split())])


def masker_for_files(policy: Policy | None) -> EventMasker:
    """For whatever goes into a project's files, where the usual kinds are masked even with no policy."""
    return EventMasker(policy or Policy.of_usual_kinds(), cover=StandIns().cover)


def with_samples(text: str) -> str:
    """A label such as [EMAIL] would teach a model nothing."""
    return _LABELS.sub(lambda it: _SAMPLES[it[1].lower()] if it[1].isupper() else it[0], text)


def _ending_in(shape: str, ending: str, is_part: re.Pattern[str] = re.compile(r"\d")) -> str:
    """The last digits of `shape` become those of `ending`."""
    characters = list(shape)
    places = [it.start() for it in is_part.finditer(shape)]
    for place, character in zip(reversed(places), reversed(ending), strict=False):
        characters[place] = character
    return "".join(characters)


def _made_up_date(value: str) -> str | None:
    """The first of January, which reads the same with the day or the month first."""
    folded = Folded(value)
    if not (found := max(dates(folded.text), key=lambda it: it[1] - it[0], default=None)):
        return None
    start, end = folded.typed_span(*found[:2])
    if re.match(r"\d{4}-", value[start:end]):
        return "1990-01-01" + value[end:]
    return "1 January 1990" if re.search(r"[^\W\d]", value[start:end]) else "1/1/1990"


def _card(value: str, number: int) -> str:
    body = "4" + str(number).rjust(sum(map(str.isdigit, value)) - 2, "0")
    total = sum(sum(divmod(int(it) * weight, 10)) for it, weight in zip(reversed(body), cycle((2, 1))))
    return _ending_in(value, f"{body}{-total % 10}")


def _iban(value: str, number: int) -> str:
    plain = re.sub(r"[\W_]", "", value).upper()
    account = _ending_in(re.sub(r"\D", "X", re.sub(r"\d", "0", plain[4:])), str(number))
    digits = "".join(str(int(it, 36)) for it in f"{account}{plain[:2]}00" if it.isascii())
    return _ending_in(value, f"{98 - int(digits) % 97:02}{account}", re.compile(r"[^\W_]"))
