"""Which of the passages that were found answers the question, and how sure that is."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from rejoinder.knowledge.passages import HEADING_SEPARATOR, Hit, Passage
from rejoinder.knowledge.questions import Question
from rejoinder.knowledge.reranker import Reranker
from rejoinder.knowledge.words import Words, stem

# A passage is compared with this many of the next best.
RIVALS = 10
# Reading a passage is most of a turn's time, so only the best few are read, and none that is far behind.
_MOST_READ, _FAR_BEHIND = 3, 0.2
_FEW_WORDS = 3
# All that follows is in the reranker's logits.
_FOR_SCORE = 10
_FOR_LEAD, _FOR_USUAL_LEAD, _FOR_TITLE = 11, -14, -0.15
_FOR_SHARE, _FOR_LESSER_SHARE, _BIAS = 3, -5, 0.9
_UNRELATED, _HARDLY_BEATEN = -8, 8
_FOR_ANOTHER_SUBJECT = -10
_IN_DOUBT = (-1.5, 4)
_LOGITS_A_STEP = 3


@dataclass(frozen=True, slots=True)
class RankedHit:
    """A passage that was found, with the reranker's score for it."""

    hit: Hit
    logit: float
    # The wording of the question that the passage answers best.
    asked: str

    @property
    def standing(self) -> float:
        return self.logit + _FOR_SCORE * self.hit.score


def read_best(question: Question, hits: Sequence[Hit], reranker: Reranker, words: Words) -> list[RankedHit]:
    """The best first."""
    readings: list[RankedHit] = []
    for hit in hits[:_MOST_READ]:
        leader = max((it.standing for it in readings), default=-math.inf)
        if hit.score < hits[0].score - _FAR_BEHIND or leader > _HARDLY_BEATEN + _FOR_SCORE * hit.score:
            break
        wordings = _wordings(question, hit.passage, words)
        logit, asked = max((reranker.score(it, hit.passage.whole), it) for it in wordings)
        if (
            question.leans
            and words.pointing.search(question.core)
            and not _subject(question, hit.passage, words)
        ):
            # "Is it free?" is about the wifi, whatever else may be free.
            logit += _FOR_ANOTHER_SUBJECT / max(len(words.topic(question.core)), 1) ** 2
        readings.append(RankedHit(hit, logit, asked))
    return sorted(readings, key=lambda it: -it.standing)


def confidence(best: RankedHit, hits: Sequence[Hit], usual_lead: float | None, reranker: Reranker) -> float:
    """`usual_lead` is how far the right passage tends to stand out in these documents, if known.

    The reranker likes any passage on the right subject. So what the document's bare title gets is held
    against the passage, as is a small lead over the others, or having fewer of the question's words than
    they do. In doubt, it is read again without that title.
    """
    logit, passage = best.logit, best.hit.passage
    if usual_lead is not None:
        share, most = min(best.hit.share, 1), min(max(hit.share for hit in hits[: RIVALS // 2]), 1)
        logit += _FOR_SHARE * share + _FOR_LESSER_SHARE * (most - share) + _BIAS
        logit += _FOR_LEAD * lead_of(best.hit, hits) + _FOR_USUAL_LEAD * usual_lead
    if passage.title and not passage.question:
        logit += _FOR_TITLE * max(reranker.score(best.asked, passage.title) - _UNRELATED, 0)
        if _IN_DOUBT[0] < logit < _IN_DOUBT[1]:
            untitled = replace(passage, heading=passage.heading.partition(HEADING_SEPARATOR)[2])
            logit += (reranker.score(best.asked, untitled.whole) - best.logit) / 2
    return 1 / (1 + math.exp(-logit / _LOGITS_A_STEP))


def lead_of(hit: Hit, hits: Sequence[Hit]) -> float:
    """Over the next best passages of other sections."""
    rivals = [it.score for it in hits if it.passage.citation != hit.passage.citation][:RIVALS]
    return hit.score - fmean(rivals or [0])


def _wordings(question: Question, passage: Passage, words: Words) -> list[str]:
    """The earlier message only lends its subject. Read whole, it would get its own answer again."""
    wordings = [question.text, question.core]
    if 0 < len(content := words.topic(question.core)) <= _FEW_WORDS:
        # In "do I need ID?", the small words would drown the one that counts.
        wordings.append(" ".join(content))
    if question.leans and (subject := " ".join(_subject(question, passage, words)[-3:])):
        named, count = words.pointing.subn(lambda _: subject, question.core, count=1)
        wordings[0] = named if count else f"{subject}: {question.core}"
    return list(dict.fromkeys(wordings))


def _subject(question: Question, passage: Passage, words: Words) -> list[str]:
    """The words of the earlier message that the passage has, as the passage first spells them."""
    asked, spelt = words.terms(question.text), {stem(it): it for it in reversed(words.content(passage.whole))}
    stems = dict.fromkeys(map(stem, words.topic(question.context)))
    return [spelt[it] for it in stems if it in spelt and it not in asked]
