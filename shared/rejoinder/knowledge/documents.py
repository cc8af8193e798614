"""The documents of a model: a question goes in, and passages and a quotation come out."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path

from rejoinder.conversation.tracker import Tracker
from rejoinder.encoder import Encoder
from rejoinder.errors import ActionFailedError, NewerModelError
from rejoinder.jsontext import Json
from rejoinder.knowledge.index import PASSAGES_FILE, Index, SearchText, search_texts
from rejoinder.knowledge.judging import RIVALS, RankedHit, confidence, read_best
from rejoinder.knowledge.passages import HEADING_SEPARATOR, Hit, Passage
from rejoinder.knowledge.questions import Question, question_from, typed_texts
from rejoinder.knowledge.quoting import quotation
from rejoinder.knowledge.reranker import Reranker
from rejoinder.knowledge.words import Words
from rejoinder.nlu import tokens
from rejoinder.nlu.spelling import Speller

FORMAT = 1
RERANKER_FOLDER = "reranker"

# Enough for a passage's rivals, beside the other parts of its own section.
FOUND = 2 * RIVALS
# For a language model and for the log.
_KEPT = 4


@dataclass(frozen=True, slots=True)
class Query:
    """What a store outside the archive is asked."""

    question: Question
    wanted: Sequence[SearchText]
    words: Words
    tracker: Tracker


Retrieve = Callable[[Query], Sequence[Hit]]


class Documents:
    def __init__(self, folder: Path, settings: Json, encoder: Encoder | None) -> None:
        """With no encoder given, the folder has one."""
        if settings["format"] > FORMAT:
            raise NewerModelError
        self.settings = settings
        self.words = Words(self.settings["language"])
        self._encoder, self._reranker = encoder or Encoder(folder), Reranker(folder / RERANKER_FOLDER)
        self._speller = Speller(settings["own_words"], self._encoder.rank)
        # None if the passages are kept outside the archive.
        self._index = Index.load(folder) if (folder / PASSAGES_FILE).exists() else None
        # The local command generator may try a search, which the action then asks for again.
        self._in_the_archive = lru_cache(maxsize=16)(self._search_index)

    @property
    def is_in_the_archive(self) -> bool:
        return self._index is not None

    def answers(self, text: str, least_closeness: float) -> bool:
        """Whether a passage with at least that cosine answers. False if finding out would take a call."""
        question = question_from(self._meant(text), (), self.words)
        if not self._index:
            return False
        if self._index.closeness(self._encoder.vector(question.text)) < least_closeness:
            return False
        hits = self._in_the_archive(question)
        best = read_best(question, hits, self._reranker, self.words)[0]
        return bool(self._confidence(best, hits) >= self.settings["min_confidence"])

    def search(self, tracker: Tracker, retrieve: Retrieve | None = None) -> Json:
        """The best `passages` for the latest message, and a `quotation` of the first if it answers."""
        texts = typed_texts(tracker)
        typed, earlier = next(texts, ""), texts if self.settings["max_messages_in_query"] > 1 else ()
        question = question_from(self._meant(typed), map(self._meant, earlier), self.words)
        found: Json = {"question": typed, "passages": [], "confidence": 0.0, "quotation": None}
        if question.leans:
            found["context"] = question.context
        if not (question.leans or self.words.content(question.text)):
            return found
        if self._index:
            hits = self._in_the_archive(question)
        elif retrieve:
            hits = retrieve(
                Query(question, search_texts(question, self._encoder, self.words), self.words, tracker)
            )
        else:
            raise ActionFailedError("The documents are in a vector store, and none is set up here.")
        return found | self._judged(question, hits) if hits else found

    def _search_index(self, question: Question) -> Sequence[Hit]:
        assert self._index
        return self._index.search(search_texts(question, self._encoder, self.words), FOUND)

    def _meant(self, text: str) -> str:
        return self._speller.mended(text, tokens.words(text))[0]

    def _judged(self, question: Question, hits: Sequence[Hit]) -> Json:
        readings = read_best(question, hits, self._reranker, self.words)
        best, passage = readings[0], readings[0].hit.passage
        sure = self._confidence(best, hits)
        logits = {it.hit: round(it.logit, 2) for it in readings}
        passages = [
            asdict(hit.passage) | {"score": round(hit.score, 3), "reranked": logits.get(hit)}
            for hit in list(dict.fromkeys([*logits, *hits]))[:_KEPT]
        ]
        subject, quoted = passage.question or passage.heading.rpartition(HEADING_SEPARATOR)[2], None
        if sure >= self.settings["min_confidence"]:
            quoted = (
                passage.text
                if passage.question and self.settings["is_extractive"]
                else quotation(
                    passage,
                    best.asked,
                    lambda text: self._reranker.score(best.asked, f"{subject}. {text}"),
                    self.words,
                )
            )
            if self._answers_another_question(quoted, question, passage):
                quoted = f"Q: {passage.question}\nA: {quoted}"
        return {"passages": passages, "confidence": round(sure, 3), "quotation": quoted}

    def _answers_another_question(self, quoted: str, question: Question, passage: Passage) -> bool:
        """The "Yes" to "can I pay by card?" must not seem to be said of cash."""
        is_other = set(self.words.terms(question.core)) != set(self.words.terms(passage.question))
        is_bare = (
            passage.question and self.words.yes_or_no.match(quoted) and not self.settings["is_extractive"]
        )
        return bool(is_other and is_bare)

    def _confidence(self, best: RankedHit, hits: Sequence[Hit]) -> float:
        return confidence(best, hits, self.settings["usual_lead"], self._reranker)


def passages_of(found: Json) -> list[Passage]:
    return [Passage(it["source"], it["heading"], it["text"], it["question"]) for it in found["passages"]]
