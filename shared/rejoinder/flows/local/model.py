"""The local command generator's part of a model: the reader, and what it knows of flows and slots."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rejoinder.encoder import Encoder, Floats
from rejoinder.errors import NewerModelError
from rejoinder.flows.local.profiles import SlotProfile
from rejoinder.flows.local.reading import MessageReader
from rejoinder.flows.local.words import Words
from rejoinder.jsontext import Json
from rejoinder.nlu.spelling import Speller

if TYPE_CHECKING:
    from rejoinder.knowledge.documents import Documents

FORMAT = 2
STATE_FILE, VECTORS_FILE = "project.json", "project.npy"

# For a word of the message that only this flow's texts have.
_OWN_WORD = 0.08


class FlowIndex:
    """How well a text fits each flow, by the flows' descriptions and any examples of them."""

    def __init__(self, state: Json, vectors: Floats) -> None:
        """`vectors` has the texts of one flow after another, and `state["starts"]` each flow's first row."""
        self._ids: list[str] = state["ids"]
        self._starts, self._vectors = np.array(state["starts"]), vectors
        self._owners: dict[str, list[int]] = state["stems"]
        # By stem, the flows that have it in their names.
        self.topics: dict[str, list[str]] = state["topics"]
        # Those that tell the user something, and so may be started by a question.
        self.informing = frozenset(state["informing"])
        # By its bare text, the flow that each example was written for.
        self.examples: dict[str, str] = state["examples"]

    def scores(self, vectors: Sequence[Floats], stems: Collection[str]) -> dict[str, float]:
        """Best first. Several vectors are several readings of one message."""
        if not self._ids:
            return {}
        scores = np.maximum.reduceat(self._vectors @ np.mean(vectors, axis=0), self._starts)
        bonus = np.zeros_like(scores)
        for owners in filter(None, map(self._owners.get, stems)):
            bonus[owners] += _OWN_WORD / len(owners)
        totals = (scores + np.minimum(bonus, 2 * _OWN_WORD)).tolist()
        return dict(sorted(zip(self._ids, totals, strict=True), key=lambda pair: -pair[1]))

    def has_all(self, flow_id: str, stems: Collection[str]) -> bool:
        """Whether the flow's name and texts have each of these."""
        number = self._ids.index(flow_id) if flow_id in self._ids else None
        return all(number in self._owners.get(it, ()) or flow_id in self.topics.get(it, ()) for it in stems)


class LocalModel:
    def __init__(self, folder: Path, encoder: Encoder | None) -> None:
        """With no encoder given, the folder has one."""
        state = json.loads((folder / STATE_FILE).read_bytes())
        if state["format"] > FORMAT:
            raise NewerModelError
        self.language = str(state["language"])
        self.words = Words(state["words"], self.language)
        self.encoder = encoder or Encoder(folder)
        self.reader = MessageReader(folder, self.encoder, self.words.weekdays)
        self.speller = Speller(state["own_words"], self.encoder.rank)
        self.documents: Documents | None = None
        # Without phrases in the project's language, it takes only a plain answer to the open question.
        self.is_cautious: bool = state["is_cautious"]
        self.index = FlowIndex(state["index"], np.load(folder / VECTORS_FILE))
        self.profiles = {flow: [SlotProfile(**it) for it in slots] for flow, slots in state["slots"].items()}

    def vector_of(self, text: str) -> Floats:
        vector: Floats = self.reader.featurize(text, is_message=True).sentence_vectors[0]
        return vector
