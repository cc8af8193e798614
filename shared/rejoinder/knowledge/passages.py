"""A passage, which is the piece of a document that a search finds, and the sentences that it is made of."""

import re
from dataclasses import dataclass

HEADING_SEPARATOR = " > "

LIST_ITEM = re.compile(r" *(?:-|\d{1,3}\.) ")
_SENTENCE_END = re.compile(
    r"""(?<![.!?…])[.!?…]+["'”’»)\]]*\s+(?=[^\sa-zß-öø-ÿ,;:)])|[。！？]+[」』）]*\s*"""
)
# A stop after one of these ends no sentence: an initial, a title, or a day's number in German.
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|[a-z]\.[a-z]|Mrs?|Ms|Dra?|Prof|St|Sra?|Jr|Mt|Nr|vs|ca|bzw|approx)|^\d{1,2})\.\s+$"
)


@dataclass(frozen=True, slots=True)
class Passage:
    # The file's path inside the folder of documents, with forward slashes.
    source: str
    # The headings above it, outermost first.
    heading: str
    # A paragraph is one line. So is each item of a list and each row of a table, which `LIST_ITEM` matches.
    text: str
    # If it is the answer of a `Q:` and `A:` pair.
    question: str = ""

    @property
    def title(self) -> str:
        return self.heading.partition(HEADING_SEPARATOR)[0]

    @property
    def whole(self) -> str:
        """As the models read it."""
        parts = (self.heading.replace(HEADING_SEPARATOR, ": "), self.question, self.text.replace("\n", " "))
        return " ".join(part if part[-1] in ".?!:" else f"{part}." for part in parts if part)

    @property
    def key(self) -> str:
        """What a question is compared with by meaning."""
        return self.question or self.whole

    @property
    def citation(self) -> str:
        return ", ".join(filter(None, [self.source, self.question or self.heading]))


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage that a search found."""

    passage: Passage
    # By meaning and by shared words. It is about 1 for a close match, and about 0 for none.
    score: float
    # Of the question's words, by their rarity: about 1 if it has them all.
    share: float = 0


def sentences(line: str) -> list[str]:
    found, start = [], 0
    for end in _SENTENCE_END.finditer(line):
        if not _ABBREVIATION.search(line[max(start, end.end() - 12) : end.end()]):
            found.append(line[start : end.end()].strip())
            start = end.end()
    return [*found, *filter(None, [line[start:].strip()])]
