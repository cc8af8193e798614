"""How far the right passage tends to stand out in a project's documents.

Among articles on unrelated subjects it leads by twice as much as among the pages of one help site, so no
fixed threshold suits both. Questions that are made up from the passages' own words measure this well.
"""

import random
from collections.abc import Callable, Sequence
from statistics import median

from rejoinder.encoder import Encoder
from rejoinder.knowledge.documents import FOUND
from rejoinder.knowledge.index import SearchText, search_texts
from rejoinder.knowledge.judging import lead_of
from rejoinder.knowledge.passages import HEADING_SEPARATOR, Hit, Passage, sentences
from rejoinder.knowledge.questions import Question
from rejoinder.knowledge.words import Words

_QUESTIONS = 96
_HEADING_WORDS, _SENTENCE_WORDS = 2, 4
# The range over which the weights in `judging.py` were tried.
_LEAST, _MOST = 0.35, 0.75
# Among this many passages or fewer, a large lead mostly shows that there are few rivals.
_FEW = 60


def usual_lead(
    passages: Sequence[Passage],
    search: Callable[[Sequence[SearchText], int], Sequence[Hit]],
    encoder: Encoder,
    words: Words,
) -> float:
    chance, leads = random.Random(0), []
    for passage in chance.choices(passages, k=_QUESTIONS):
        text = _made_up_question(passage, words, chance)
        hits = search(search_texts(Question(text, text), encoder, words), FOUND)
        leads.append(next((lead_of(hit, hits) for hit in hits if hit.passage == passage), 0))
    trust = len(passages) / (len(passages) + _FEW)
    return round(_LEAST + trust * (min(max(median(leads), _LEAST), _MOST) - _LEAST), 3)


def _made_up_question(passage: Passage, words: Words, chance: random.Random) -> str:
    said = [
        words.content(it) for line in (passage.question or passage.text).split("\n") for it in sentences(line)
    ]
    sentence = chance.choice([it for it in said if len(it) >= _SENTENCE_WORDS] or said or [[]])
    start = chance.randrange(max(len(sentence) - _SENTENCE_WORDS + 1, 1))
    subject = words.content(passage.heading.rpartition(HEADING_SEPARATOR)[2])[:_HEADING_WORDS]
    return " ".join([*subject, *sentence[start : start + _SENTENCE_WORDS]])
