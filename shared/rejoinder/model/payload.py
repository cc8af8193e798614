"""Messages such as `/inform@0.9{"city": "Oslo"}`, which state their own meaning. Buttons send them."""

import logging
import re

from rejoinder import jsontext
from rejoinder.errors import InputError
from rejoinder.jsontext import Json, as_list
from rejoinder.project.domain import Domain

logger = logging.getLogger(__name__)

_PAYLOAD = re.compile(r"/([^{@]+)(?:@([0-9.]+))?(\{.+\})?")


def parse_payload(text: str, domain: Domain | None) -> Json | None:
    """None for ordinary text, and for an intent that the domain lacks. With no domain, every name counts."""
    text = text.strip()
    found = _PAYLOAD.match(text)
    if not found or (domain and found[1].strip() not in domain.intent_properties):
        return None
    intent = {"name": found[1].strip(), "confidence": _confidence(found[2])}
    place = {"start": found.start(3), "end": found.end(3), "extractor": "RegexMessageHandler"}
    entities = [
        {"entity": name, "value": value, **place}
        for name, values in _arguments(found[3]).items()
        if domain is None or name in domain.entity_properties
        for value in (as_list(values) if values is not None else [None])
    ]
    return {"text": text, "intent": intent, "entities": entities, "intent_ranking": [intent.copy()]}


def _confidence(text: str | None) -> float:
    try:
        return min(float(text or 1), 1.0)
    except ValueError:
        return 0.0


def _arguments(text: str | None) -> Json:
    try:
        return jsontext.loads(text) if text else {}
    except InputError:
        logger.warning("The entities of a /intent{...} message are not valid JSON, so they were left out.")
        return {}
