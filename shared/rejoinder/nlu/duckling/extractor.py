"""`DucklingEntityExtractor`: its settings, and its entities in Rasa's shape."""

import logging
import os
import re
import time

from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.nlu.duckling import addresses
from rejoinder.nlu.duckling.chart import longest_matches
from rejoinder.timezones import is_timezone

logger = logging.getLogger(__name__)

NAME = "DucklingEntityExtractor"
# What Duckling's server assumes, and so what the actions of a project that names no zone have always seen.
DEFAULT_TIMEZONE = "America/Los_Angeles"

_WORDED = frozenset(
    {"time", "duration", "number", "ordinal", "amount-of-money", "distance", "temperature", "volume"}
)
DIMENSIONS = _WORDED | addresses.DIMENSIONS
_ONLY_ON_A_SERVER = frozenset({"quantity"})
# Brazilian projects often write their country for their language.
_LANGUAGE_ALIASES = {"br": "pt"}
_USE_A_SERVER = "For a real Duckling server, set 'use_server: true' and its 'url'."


class DucklingExtractor:
    def __init__(self, settings: Json, language: str) -> None:
        self._dimensions = _dimensions(settings)
        self._timezone = str(settings.get("timezone") or DEFAULT_TIMEZONE)
        language, region = _locale(settings, language)

        self._server = self._phrases = None
        if settings.get("use_server"):
            from rejoinder.nlu.duckling.server import DucklingServer

            locale = f"{language}_{region}" if region else language
            self._server = DucklingServer(_url(settings), locale, self._dimensions, _timeout(settings))
            return

        if worded := (set(self._dimensions) or DIMENSIONS) & _WORDED:
            from rejoinder.nlu.duckling.phrases import PhraseFinder

            self._phrases = PhraseFinder(worded, _LANGUAGE_ALIASES.get(language, language), region)

    def extract(
        self, text: str, reference_time: float | None = None, metadata: Json | None = None
    ) -> list[Json]:
        """`reference_time` is in seconds since the epoch. `metadata` may name the sender's `timezone`."""
        now = time.time() if reference_time is None else reference_time
        timezone = timezone_of(metadata, self._timezone)
        if self._server:
            matches = self._server.matches(text, now, timezone)
        else:
            candidates = list(addresses.candidates(text, self._dimensions or DIMENSIONS))
            if self._phrases:
                matches = self._phrases.matches(text, now, timezone, candidates)
            else:
                matches = longest_matches(text, candidates)
        return [
            _entity(match) for match in matches if not self._dimensions or match["dim"] in self._dimensions
        ]


def timezone_of(metadata: Json | None, default: str) -> str:
    """The sender's, if their message names one that exists."""
    timezone = (metadata or {}).get("timezone")
    return timezone if isinstance(timezone, str) and is_timezone(timezone) else default


def check_settings(settings: Json, language: str) -> None:
    """For training. Serving need not load the time zones before a message has a time in it."""
    if (timezone := settings.get("timezone")) and not is_timezone(str(timezone)):
        raise ProjectError(
            f"{NAME} does not know the timezone '{timezone}'. Use a name such as Europe/Berlin."
        )
    DucklingExtractor(settings, language)
    lacking = shortcomings(settings, language)
    for reason in dict.fromkeys(lacking.values()):
        names = ", ".join(
            name for name in _dimensions(settings) or sorted(DIMENSIONS) if lacking.get(name) == reason
        )
        if names:
            logger.warning("%s will miss %s. %s", NAME, names, reason)


def shortcomings(settings: Json, language: str) -> dict[str, str]:
    """Each dimension that a Duckling server would find better with these settings, and why."""
    from rejoinder.nlu.duckling.phrases import partly_understood

    if settings.get("use_server"):
        return {}
    wanted = set(_dimensions(settings)) or DIMENSIONS | _ONLY_ON_A_SERVER
    language, _ = _locale(settings, language)
    partial = partly_understood(wanted & _WORDED, _LANGUAGE_ALIASES.get(language, language))
    wordless = (
        f"It has no words for the language '{language}', and reads only digits and symbols. {_USE_A_SERVER}"
    )
    absent = f"That dimension is not built in. {_USE_A_SERVER}"
    return dict.fromkeys(sorted(wanted - DIMENSIONS), absent) | dict.fromkeys(partial, wordless)


def split_locale(locale: str) -> tuple[str, str]:
    """The language and the region of `en_GB`. The region may be empty."""
    language, region = [*re.split("[_.-]", locale), ""][:2]
    return language.lower(), region.upper()


def _locale(settings: Json, language: str) -> tuple[str, str]:
    return split_locale(str(settings.get("locale") or language or "en"))


def _entity(match: Json) -> Json:
    details = match["value"]
    if details.get("type") == "interval":
        value = {bound: details.get(bound, {}).get("value") for bound in ("to", "from")}
    else:
        value = details.get("value")
    return {
        "start": match["start"],
        "end": match["end"],
        "text": match.get("body"),
        "value": value,
        "confidence": 1.0,
        "additional_info": details,
        "entity": match["dim"],
        "extractor": NAME,
    }


def _dimensions(settings: Json) -> list[str]:
    dimensions = settings.get("dimensions") or []
    if isinstance(dimensions, str):
        return dimensions.replace(",", " ").split()
    if not isinstance(dimensions, list) or not all(isinstance(name, str) for name in dimensions):
        raise ProjectError(f"{NAME}'s 'dimensions' must be a list of names, such as [time, number].")
    return dimensions


def _url(settings: Json) -> str:
    url = str(os.environ.get("RASA_DUCKLING_HTTP_URL") or settings.get("url"))
    if not url.startswith(("http://", "https://")):
        raise ProjectError(f"{NAME} has 'use_server', so it needs a 'url' such as http://localhost:8000.")
    return url


def _timeout(settings: Json) -> float:
    timeout = settings.get("timeout") or 3
    if not re.fullmatch(r"\d*\.?\d+", str(timeout)) or not float(timeout):
        raise ProjectError(f"{NAME}'s 'timeout' must be a number of seconds.")
    return float(timeout)
