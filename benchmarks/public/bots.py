"""Rasa's own demo bots, without their code."""

import re

from benchmarks.public.sources import Source

_WANTED = re.compile(r"LICENSE|(config|credentials|domain|endpoints)\.yml|(data|tests|test_stories)/.+\.yml")
_MAIL_DOMAIN = re.compile(r"(?<=\w)@(gmail|rasa)\.com")


def bot(source: Source) -> dict[str, str]:
    """E-mail addresses in the examples are moved to example.com."""
    paths = filter(_WANTED.fullmatch, source.paths())
    return {path: _MAIL_DOMAIN.sub("@example.com", source.read(path)) for path in paths}
