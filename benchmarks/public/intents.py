"""Data sets of intents and entities, each as a `train.yml` and a `test.yml` in Rasa's format."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from random import Random

from benchmarks.public.sources import BANKING77, HINT3, HWU64, SNIPS, XSID

NO_INTENT = "(none)"
_PARTS = ("train", "test")

# An intent, and a text with its entities marked.
Labelled = Iterable[tuple[str, str]]


def as_yaml(examples: Labelled, shots: int | None = None) -> str:
    """`shots` keeps a seeded sample of that many examples an intent."""
    by_intent: dict[str, list[str]] = {}
    for intent, text in examples:
        by_intent.setdefault(intent, []).append(" ".join(text.split()))
    random, lines = Random(0), ['version: "3.1"', "nlu:"]
    for intent, texts in by_intent.items():
        lines += [f"- intent: {json.dumps(intent)}", "  examples: |"]
        lines += (f"    - {text}" for text in (random.sample(texts, shots) if shots else texts))
    return "\n".join(lines) + "\n"


def _files(train: Labelled, test: Labelled, shots: int | None = None) -> dict[str, str]:
    return {"train.yml": as_yaml(train, shots), "test.yml": as_yaml(test)}


def _from_csv(text: str) -> Labelled:
    _, *rows = csv.reader(io.StringIO(text))
    return [(intent, message) for message, intent in rows]


def _from_markdown(text: str) -> Labelled:
    for section in text.split("## intent:")[1:]:
        intent, *lines = map(str.strip, section.splitlines())
        yield from ((intent, line[2:]) for line in lines if line.startswith("- "))


def _from_conll(text: str) -> Labelled:
    for sentence in text.strip().split("\n\n"):
        rows = [line.split("\t") for line in sentence.splitlines() if not line.startswith("#")]
        marked = _marked((word, tag.replace("/", "_")) for _, word, _, tag in rows)
        yield rows[0][2].replace("/", "_"), " ".join(marked)


def _marked(tagged: Iterable[tuple[str, str]]) -> Iterator[str]:
    spans: list[tuple[str, list[str]]] = []
    for word, tag in tagged:
        if tag.startswith("I-") and spans and spans[-1][0] == tag[2:]:
            spans[-1][1].append(word)
        else:
            spans.append((tag[2:], [word]))
    return (f"[{' '.join(words)}]({entity})" if entity else words[0] for entity, words in spans)


def banking77(shots: int | None = None) -> dict[str, str]:
    train, test = (_from_csv(BANKING77.read(f"banking_data/{part}.csv")) for part in _PARTS)
    return _files(train, test, shots)


def hwu64() -> dict[str, str]:
    train, test = (HWU64.read(f"data/NLU-Evaluation-Data/KFold_1/{part}.md") for part in _PARTS)
    return _files(_from_markdown(train), _from_markdown(test))


def snips(shots: int) -> dict[str, str]:
    train, test = (_from_markdown(SNIPS.read(f"data/SNIPS/{part}.md")) for part in _PARTS)
    return _files(train, test, shots)


def xsid_german() -> dict[str, str]:
    """It has no training part that people wrote in German, so its validation part stands in."""
    train, test = (_from_conll(XSID.read(f"data/xSID-0.7/de.{part}.conll")) for part in ("valid", "test"))
    return _files(train, test) | {"language": "de\n"}


def _anonymous(text: str) -> str:
    """Without the e-mail addresses, phone numbers and postal codes that people sent to a live bot."""
    text = re.sub(r"[\w.]+@[\w.]+\w", "kim@example.com", text)
    return re.sub(r"\d{6,}", lambda digits: ("1234567890" * 3)[: len(digits[0])], text)


def hint3_sofmattress() -> dict[str, str]:
    def labelled(part: str) -> Labelled:
        for intent, text in _from_csv(HINT3.read(f"dataset/v1/{part}/sofmattress_{part}.csv")):
            yield NO_INTENT if intent == "NO_NODES_DETECTED" else intent, _anonymous(text)

    return _files(labelled("train"), labelled("test"))
