"""Adapting the encoder's last layers to a project's examples, in the model's own copy of the graph.

The layers below are read once, as they are. The last ones learn, by Adam, to put each example near a vector
that stands for its label. A parse costs the same afterwards.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from tqdm import tqdm

from rejoinder.encoder import GRAPH_FILE, WINDOW, Floats, open_graph, unit
from rejoinder.errors import ProjectError
from rejoinder.nlu.classifier import softmax
from rejoinder.training.nlu.convert import WEIGHT_RANGE
from rejoinder.training.nlu.layer import Layer, Linear, Places
from rejoinder.training.nlu.tagger import Ints

logger = logging.getLogger(__name__)

# Chosen on held-out training data: see docs/measurements.md.
_LAYERS, _EPOCHS, _BATCH = 2, 3, 32
_RATE, _LABEL_RATE, _SHARPNESS = 1.5e-4, 1e-3, 12
_MOST_STEPS = 600


def adapt_encoder(folder: Path, texts: Sequence[str], labels: Sequence[str], seed: int) -> None:
    model = onnx.load(folder / GRAPH_FILE)
    graph, random = _Graph(model), np.random.default_rng(seed)
    layers, states = graph.last_layers(random), graph.states_below(texts, folder)
    label_of = np.unique(labels, return_inverse=True)[1]
    targets = np.eye(label_of.max() + 1, dtype=np.float32)[label_of]
    groups = np.array_split(np.arange(len(states)), -(-len(states) // _BATCH))
    start = np.concatenate([unit(_pooled(layers, [states[at] for at in rows])[0]) for rows in groups])
    centres = unit(targets.T @ start)
    weights = [it.matrix for layer in layers for it in layer.linears]
    steps = [_Adam(it, _RATE) for it in weights] + [_Adam(centres, _LABEL_RATE)]
    batches = list(_batches(np.array(list(map(len, states))), random))[:_MOST_STEPS]
    for rows in tqdm(batches, "Adapting the encoder", disable=None, delay=2, leave=False):
        sums, present = _pooled(layers, [states[at] for at in rows], is_learning=True)
        vectors, directions = unit(sums), unit(centres)
        shares = softmax(_SHARPNESS * vectors @ directions.T)
        error = (shares - targets[rows]) * np.float32(_SHARPNESS / len(rows))
        slope = _through_unit(error @ directions, sums)[present.nonzero()[0]]
        for layer in reversed(layers):
            slope = layer.backward(slope)
        slopes = [it.slope for layer in layers for it in layer.linears]
        for step, own in zip(steps, [*slopes, _through_unit(error.T @ vectors, centres)], strict=True):
            step(own)
    graph.store(weights, random)
    onnx.save(model, folder / GRAPH_FILE)


def _pooled(
    layers: Sequence[Layer], states: Sequence[Floats], *, is_learning: bool = False
) -> tuple[Floats, Places]:
    """Each text's sum of vectors."""
    lengths = np.array(list(map(len, states)))
    present, state = np.arange(lengths.max()) < lengths[:, None], np.concatenate(states, dtype=np.float32)
    for layer in layers:
        state = layer.forward(state, present, is_learning=is_learning)
    return np.add.reduceat(state, lengths.cumsum() - lengths), present


def _through_unit(slope: Floats, vectors: Floats) -> Floats:
    directions = unit(vectors)
    across = slope - directions * np.vecdot(slope, directions)[:, None]
    before: Floats = across / np.linalg.norm(vectors, axis=1, keepdims=True)
    return before


def _batches(lengths: Ints, random: np.random.Generator) -> Iterator[Ints]:
    """Of texts of like length, since attention is worked out on a grid."""
    count = -(-len(lengths) // _BATCH)
    for _ in range(_EPOCHS):
        groups = np.array_split(np.argsort(lengths + 8 * random.random(len(lengths))), count)
        yield from (groups[at] for at in random.permutation(count))


class _Adam:
    def __init__(self, values: Floats, rate: float) -> None:
        self._values, self._rate, self._steps = values, rate, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def __call__(self, slope: Floats) -> None:
        self._steps += 1
        self._mean += 0.1 * (slope - self._mean)
        self._square += 0.001 * (slope * slope - self._square)
        rate = self._rate * (1 - 0.999**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        self._values -= rate * self._mean / (np.sqrt(self._square) + 1e-9)


class _Graph:
    """As `convert.py` writes it: in each layer, four products, one attention and two norms."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._model, self._tensors = model, {tensor.name: tensor for tensor in model.graph.initializer}
        self._products, self._norms, self._attentions = (
            [node for node in model.graph.node if node.op_type == kind][-each * _LAYERS :]
            for kind, each in (
                ("DynamicQuantizeMatMul", 4),
                ("LayerNormalization", 2),
                ("MultiHeadAttention", 1),
            )
        )
        if model.graph.name != "encoder" or len(self._attentions) < _LAYERS or self._attentions[0].input[-1]:
            raise ProjectError("'adapt_encoder' needs a BERT or RoBERTa encoder that comes as safetensors.")

    def last_layers(self, random: np.random.Generator) -> list[Layer]:
        linears = [
            Linear(self._read(it.input[1]) * self._read(it.input[2]), self._read(it.input[4]))
            for it in self._products
        ]
        norms = [(self._read(it.input[1]), self._read(it.input[2])) for it in self._norms]
        heads = self._attentions[0].attribute[0].i
        return [Layer(linears[4 * at :][:4], norms[2 * at :][:2], heads, random) for at in range(_LAYERS)]

    def states_below(self, texts: Sequence[str], folder: Path) -> list[Floats]:
        """For each text, what the first of the last layers is given."""
        lower = onnx.ModelProto()
        lower.CopyFrom(self._model)
        del lower.graph.node[list(self._model.graph.node).index(self._products[0]) :], lower.graph.output[:]
        lower.graph.output.append(
            helper.make_tensor_value_info(self._products[0].input[0], onnx.TensorProto.FLOAT, None)
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        session = onnxruntime.InferenceSession(lower.SerializeToString(), options, ["CPUExecutionProvider"])
        tokenizer = open_graph(folder)[1]
        tokenizer.enable_truncation(WINDOW)

        def read(text: str) -> Floats:
            state: Floats = session.run(None, {"input_ids": np.array([tokenizer.encode(text).ids])})[0][0]
            return state.astype(np.float16)

        with ThreadPoolExecutor(os.cpu_count()) as threads:
            return list(threads.map(read, texts))

    def store(self, matrices: Sequence[Floats], random: np.random.Generator) -> None:
        """Rounds at random, since most changes are under half a step and would else be undone."""
        for node, matrix in zip(self._products, matrices, strict=True):
            steps = np.floor(matrix / self._read(node.input[2]) + random.random(matrix.shape))
            rounded = np.clip(steps, -WEIGHT_RANGE, WEIGHT_RANGE).astype(np.int8)
            self._tensors[node.input[1]].CopyFrom(numpy_helper.from_array(rounded, node.input[1]))

    def _read(self, name: str) -> Floats:
        return numpy_helper.to_array(self._tensors[name]).astype(np.float32)
