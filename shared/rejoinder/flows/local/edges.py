"""Mends the edges of the tagger's mentions, by the words around them. Half of a value is a wrong value."""

import re
from collections.abc import Container
from dataclasses import replace

from rejoinder.flows.local.reading import NAMES, Mention, Reading
from rejoinder.flows.local.words import WORD, Words

# The confidence in edges that the words around a value vouch for.
_VOUCHED = 0.8
_LONGEST_NAME = 6
_MARK = re.compile(r"[.!?,;](?:\s|$)")


def with_whole_values(reading: Reading, words: Words, topics: Container[str]) -> Reading:
    """`topics` has the stems of the things that the flows are about."""
    text, mentions = reading.text, list[Mention]()
    found = _with_called(text, reading.mentions, words, topics)
    for mention in found:
        if mentions and mention.overlaps(mentions[-1]):
            continue
        if mention.kind == "date":
            mention = _with_its_week(text, mention, words)
        elif mention.kind in ("title", "venue"):
            mention = _to_its_last_capital(text, mention, found, words)
        mentions.append(mention)
    return replace(reading, mentions=mentions)


def _spanning(text: str, mention: Mention, start: int, end: int) -> Mention:
    confidence = max(mention.confidence, _VOUCHED)
    return replace(mention, start=start, end=end, text=text[start:end], confidence=confidence)


def _with_its_week(text: str, date: Mention, words: Words) -> Mention:
    """Without its "next", "next Monday" may be another day."""
    before = (it for it in words.shifting.finditer(text, 0, date.start) if it.end() + 1 == date.start)
    return _spanning(text, date, found.start(), date.end) if (found := next(before, None)) else date


def _to_its_last_capital(text: str, name: Mention, mentions: list[Mention], words: Words) -> Mention:
    """ "Pride" goes on in "Pride and Prejudice", but not in "Pride and Monday is fine"."""
    if name.text.islower() or not words.joining.match(text, name.end + 1):
        return name
    end = reached = name.end
    for word in WORD.finditer(text, name.end):
        other = next((it for it in mentions if it.start <= word.start() < it.end), None)
        is_another_value = other is not None and (
            other.kind not in ("title", "venue") or min(name.confidence, other.confidence) > _VOUCHED
        )
        if is_another_value or text[reached : word.start()] != " ":
            break
        if not words.joining.fullmatch(word[0]):
            if not word[0].istitle() or words.small.fullmatch(re.split("['’]", word[0])[0]):
                break
            end = max(word.end(), other.end if other else 0)
        reached = word.end()
    return _spanning(text, name, name.start, end) if end > name.end else name


def _with_called(text: str, mentions: list[Mention], words: Words, topics: Container[str]) -> list[Mention]:
    """What follows "a list called" is a name, whatever its words. What follows "my bank called" is none."""
    if not (calling := words.calling.search(text)) or not (first := WORD.match(text, calling.end() + 1)):
        return mentions
    start, thing = first.start(), words.stems(" ".join(text[: calling.start()].split()[-1:]))
    is_tagged = any(it.start <= start < it.end and it.kind in NAMES for it in mentions)
    if is_tagged or not all(stem in topics for stem in thing):
        return mentions
    later = [it for it in mentions if it.start > start]
    stops = (pattern.search(text, start) for pattern in (_MARK, words.clause_end))
    end = min([len(text), *(it.start() for it in stops if it), *(it.start for it in later)])
    said = list(WORD.finditer(words.without_tail(text[start:end])))
    while said and words.small.fullmatch(said[-1][0]):
        said.pop()
    if not 0 < len(said) <= _LONGEST_NAME or words.small.fullmatch(first[0]):
        return mentions
    end = start + said[-1].end()
    if later and later[0].start == end + 1 and later[0].kind in NAMES:
        end = later[0].end
    name = Mention(start, end, text[start:end], {"title": 1.0}, _VOUCHED)
    return sorted([name, *(it for it in mentions if not it.overlaps(name))], key=lambda it: it.start)
