"""The pretrained sentence encoder: one pass gives a vector for the text and one for each word."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from rejoinder.limits import MAX_WORD_PIECES, too_many_pieces

Floats = NDArray[np.float32]

GRAPH_FILE = "encoder.onnx"
TOKENIZER_FILE = "tokenizer.json"
# Attention is quadratic, so a long text is read in windows of this many pieces.
WINDOW = 128
# A vocabulary of more pieces than this is one for many languages.
_ONE_LANGUAGE = 60_000


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt(np.vecdot(vectors, vectors)[..., None] + 1e-12)
    return scaled


def open_graph(folder: Path) -> tuple[onnxruntime.InferenceSession, Tokenizer]:
    options = onnxruntime.SessionOptions()
    # A message is too small to share out; requests run side by side instead.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    with ThreadPoolExecutor(1) as beside:
        # Building a session lets go of the interpreter lock, so the tokenizer is read meanwhile.
        building = beside.submit(
            onnxruntime.InferenceSession,
            folder / GRAPH_FILE,
            options,
            ["CPUExecutionProvider"],
            # That fusion is no quicker on a CPU than the two operations it replaces.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))
        session = building.result()
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return session, tokenizer


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._session, self._tokenizer = open_graph(folder)
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._output = [self._session.get_outputs()[0].name]
        self._frame = self._tokenizer.encode("").ids
        # What the first piece of a word begins with, in a vocabulary that marks those.
        self._mark = self.pieces("the")[0].removesuffix("the")[:1].strip("t")
        self._latest: tuple[list[int] | None, Floats] = (None, np.zeros(0, np.float32))

    def encode(self, text: str, words: Sequence[tuple[int, int]], *, is_message: bool = False) -> Floats:
        """Sums of the pieces' vectors: the text's, and then each word's. Each is layers x width."""
        pieces = self._tokenizer.encode(text, add_special_tokens=False)
        ids: list[int] = []
        rows_of: list[list[int]] = [[] for _ in words]
        ends = [end for _, end in words]
        for piece, (start, end) in zip(pieces.ids, pieces.offsets, strict=True):
            # A number is read by its first piece: the rest would cost time and drown the words around it.
            if start and text[start - 1 : end].isdecimal():
                continue
            if is_message and len(ids) == MAX_WORD_PIECES:
                raise too_many_pieces(start)
            at = bisect_right(ends, start)
            while at < len(words) and words[at][0] < end:
                # Each window has a row before its pieces and a row after them.
                rows_of[at].append(len(ids) + 1 + 2 * (len(ids) // WINDOW))
                at += 1
            ids.append(piece)
        states = np.concatenate([self._read(ids[at : at + WINDOW]) for at in range(0, len(ids) or 1, WINDOW)])
        sums = states.take([0, *[rows[0] if rows else 0 for rows in rows_of]], axis=0)
        sums[0] = np.add.reduce(states)
        for at, rows in enumerate(rows_of, 1):
            if len(rows) != 1:
                sums[at] = np.add.reduce(states[rows])
        return sums

    def vector(self, text: str) -> Floats:
        """The text's meaning, as a unit vector."""
        return unit(self.encode(text, ())[0, 0])

    def rank(self, word: str) -> int | None:
        """The number of the piece that is this whole word, if there is one. Common words come first."""
        find = self._tokenizer.token_to_id
        number: int | None = find(self._mark + word)
        return find(self._mark + word.capitalize()) if number is None and self._mark else number

    def reads(self, text: str, letters_a_piece: float) -> bool:
        """Whether it has pieces for this text, and longer ones than that."""
        pieces = [piece.removeprefix("##").removeprefix("▁") for piece in self.pieces(text)]
        known = [piece for piece in pieces if piece and piece not in ("[UNK]", "<unk>")]
        is_multilingual = bool(self._mark) or self._tokenizer.get_vocab_size() > _ONE_LANGUAGE
        is_spelt_out = len("".join(known)) < letters_a_piece * len(known) and not is_multilingual
        return 2 * len(known) > len(pieces) and not is_spelt_out

    def pieces(self, text: str) -> list[str]:
        pieces: list[str] = self._tokenizer.encode(text, add_special_tokens=False).tokens
        return pieces

    def whole_words(self) -> list[str]:
        """The plain words that are one piece each."""
        pieces = sorted(self._tokenizer.get_vocab().items(), key=lambda item: item[1])
        marked = any(piece.startswith("▁") for piece, _ in pieces[:2000])
        words = (piece.removeprefix("▁") for piece, _ in pieces if piece.startswith("▁") == marked)
        return [
            word for word in words if len(word) > 3 and word.isascii() and word.isalpha() and word.islower()
        ]

    def _read(self, ids: list[int]) -> Floats:
        """Intents, flows and documents each ask about the same message, so the latest is kept."""
        latest_ids, latest_states = self._latest
        if ids == latest_ids:
            return latest_states
        framed = np.array([[self._frame[0], *ids, self._frame[-1]]], np.int64)
        feed = {
            name: framed if name == "input_ids" else np.full_like(framed, name == "attention_mask")
            for name in self._inputs
        }
        states: Floats = self._session.run(self._output, feed)[0]
        # Our own graphs give two layers; one that came as ONNX gives its last.
        states = states.reshape(len(ids) + 2, -1, states.shape[-1])
        self._latest = (ids, states)
        return states
