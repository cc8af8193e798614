"""Which messages a question is about: a period, a channel and a model."""

import sqlite3
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

from rejoinder.errors import InputError, NotFoundError
from rejoinder.insights.rows import moment_of, name_of
from rejoinder.jsontext import Json
from rejoinder.model.archive import SUFFIX
from rejoinder.storage.opening import DAY

_SHORTEST_ID = 4
# SQL, and the values of its placeholders.
Condition = tuple[str, list[object]]


@dataclass(frozen=True)
class Scope:
    since: float | None = None
    until: float | None = None
    channel: str | None = None
    # An archive's name, or the start of a model's id.
    model: str | None = None

    @classmethod
    def read(cls, given: Callable[[str], str | None]) -> "Scope":
        """From flags or from a query: `days`, `since`, `until`, `channel` and `model`."""
        since, until = _moment("since", given("since")), _moment("until", given("until"), DAY)
        if days := given("days"):
            if since is not None:
                raise InputError("Give either 'days' or 'since', not both.")
            since = max(0, (time.time() if until is None else until) - _days(days) * DAY)
        if since is not None and until is not None and since >= until:
            raise InputError("'since' must be before 'until'.")
        return cls(since, until, given("channel") or None, given("model") or None)

    def of_model(self, model: str) -> "Scope":
        return replace(self, model=model)

    def condition(self, connection: sqlite3.Connection) -> Condition:
        """For the messages and the tasks alike."""
        parts: list[Condition] = [("1", [])]
        if self.since is not None:
            parts.append(("time >= ?", [self.since]))
        if self.until is not None:
            parts.append(("time < ?", [self.until]))
        if self.channel:
            parts.append(("channel = ?", [name_of(self.channel)]))
        if self.model:
            ids = model_ids(connection, name_of(self.model))
            parts.append((f"model IN ({', '.join('?' * len(ids))})", [*ids]))
        return all_of(parts)

    def as_json(self) -> Json:
        period = {"since": iso(self.since), "until": iso(self.until)}
        return period | {"channel": self.channel, "model": self.model}


def all_of(conditions: list[Condition]) -> Condition:
    return " AND ".join(sql for sql, _ in conditions), [it for _, values in conditions for it in values]


def model_ids(connection: sqlite3.Connection, wanted: str) -> list[str]:
    """A name stands for several if each training was saved under it."""
    known = model_names(connection)
    ids = [model for model, name in known.items() if wanted in (model, name, name.removesuffix(SUFFIX))]
    if not ids and len(wanted) >= _SHORTEST_ID:
        ids = [model for model in known if model.startswith(wanted)]
    if not ids:
        listed = ", ".join(dict.fromkeys(name or model for model, name in [*known.items()][-10:])) or "none"
        raise NotFoundError(f"No model '{wanted}' has had a message. The latest that have: {listed}.")
    return ids


def model_names(connection: sqlite3.Connection) -> dict[str, str]:
    """By id. A name is empty if the log never gave it."""
    return dict(connection.execute("SELECT id, name FROM models ORDER BY rowid").fetchall())


def iso(timestamp: float | None) -> str | None:
    if timestamp is None:
        return None
    return moment_of(timestamp).isoformat(timespec="seconds")


def _days(text: str) -> float:
    try:
        if 0 < (days := float(text)) <= 10**6:
            return days
    except ValueError:
        pass
    raise InputError("'days' must be a number greater than 0, and at most a million.")


def _moment(name: str, text: str | None, past_a_date: float = 0) -> float | None:
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() + past_a_date * _is_date(text)
    except (ValueError, OverflowError):
        raise InputError(
            f"'{name}' must be a date or a time, as 2027-01-31 or 2027-01-31T09:00 is."
        ) from None


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True
