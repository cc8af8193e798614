"""Encoding passages, except for those whose vectors are known already."""

import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm

from rejoinder.encoder import Encoder, Floats
from rejoinder.knowledge.passages import Passage
from rejoinder.project.config import Config
from rejoinder.training.nlu.encoders import prepared_encoder

logger = logging.getLogger(__name__)


def vector_keys(passages: Sequence[Passage], encoder: Encoder, config: Config) -> list[str]:
    """Equal keys mean equal vectors. They go by word pieces, since a model's vocabulary may be cut."""
    _, prepared = prepared_encoder(config)
    assert prepared
    named = (f"{prepared.name} {encoder.pieces(passage.key)}" for passage in passages)
    return [hashlib.sha256(it.encode()).hexdigest()[:32] for it in named]


def vectors_of(
    passages: Sequence[Passage], keys: Sequence[str], encoder: Encoder, known: Mapping[str, Floats]
) -> list[Floats]:
    missing = {key: it.key for key, it in zip(keys, passages, strict=True) if key not in known}
    logger.info("Encoding %d passages; %d are unchanged.", len(missing), sum(key in known for key in keys))
    fresh = dict(zip(missing, encoded(list(missing.values()), encoder), strict=True))
    return [fresh[key] if key in fresh else known[key] for key in keys]


def encoded(texts: Sequence[str], encoder: Encoder) -> list[Floats]:
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        vectors = pool.map(encoder.vector, texts)
        return list(tqdm(vectors, total=len(texts), unit=" passages", delay=3, disable=None, leave=False))
    finally:
        # After Ctrl-C, the rest is not waited for.
        pool.shutdown(cancel_futures=True)
