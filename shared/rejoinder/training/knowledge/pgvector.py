"""Putting a version of the documents into PostgreSQL."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from rejoinder.encoder import Encoder
from rejoinder.errors import ProjectError
from rejoinder.jsontext import Json
from rejoinder.knowledge.passages import Passage
from rejoinder.knowledge.pgvector import Database, vector_text
from rejoinder.knowledge.words import Words
from rejoinder.training.knowledge.vectors import encoded

logger = logging.getLogger(__name__)

# Each batch is committed, so a training that is stopped goes on where it was.
_BATCH = 2000

_TABLES = """
    SELECT pg_advisory_xact_lock(hashtext('rejoinder passages'));
    CREATE EXTENSION IF NOT EXISTS vector;
    CREATE TABLE IF NOT EXISTS {passages} (
        id text PRIMARY KEY, source text, heading text, text text, question text,
        terms text[], vector vector({width})
    );
    CREATE TABLE IF NOT EXISTS {versions} (version text, id text, PRIMARY KEY (version, id))
"""
# After the first rows, since building an index at once is many times quicker.
_INDEXES = """
    CREATE INDEX IF NOT EXISTS {by_vector} ON {passages} USING hnsw (vector vector_ip_ops);
    CREATE INDEX IF NOT EXISTS {by_term} ON {passages} USING gin (terms);
    ANALYZE {passages}, {versions}
"""
_ADD = "INSERT INTO {passages} VALUES (%s, %s, %s, %s, %s, %s, %s::vector) ON CONFLICT DO NOTHING"
_LIST = "INSERT INTO {versions} SELECT %s, unnest(%s::text[]) ON CONFLICT DO NOTHING"
_WIDTH = "SELECT vector_dims(vector) FROM {passages} LIMIT 1"


def fill_pgvector(
    database: Database, passages: Sequence[Passage], keys: Sequence[str], encoder: Encoder, words: Words
) -> Json:
    """Returns what a `PgvectorIndex` needs to know of this version."""
    rows: dict[str, tuple[Passage, list[str]]] = {}
    for passage, key in zip(passages, keys, strict=True):
        terms = words.terms(passage.whole)
        rows[_digest([key, astuple(passage), terms])] = passage, terms
    version, width = _digest(sorted(rows)), len(encoder.vector(""))
    with database.transaction() as cursor:
        cursor.execute(database.statement(_TABLES, width=width))
        if cursor.execute(database.statement(_WIDTH)).fetchone() not in (None, (width,)):
            raise ProjectError("The vector store holds another encoder's vectors. Name a new 'collection'.")
        cursor.execute(database.statement("SELECT id FROM {passages} WHERE id = ANY(%s)"), [list(rows)])
        missing = sorted(rows.keys() - {row[0] for row in cursor})
    logger.info("Encoding %d passages; %d are unchanged.", len(missing), len(rows) - len(missing))
    for start in range(0, len(missing), _BATCH):
        batch = missing[start : start + _BATCH]
        vectors = encoded([rows[it][0].key for it in batch], encoder)
        values = [
            (it, *astuple(rows[it][0]), rows[it][1], vector_text(vector))
            for it, vector in zip(batch, vectors, strict=True)
        ]
        with database.transaction() as cursor:
            cursor.executemany(database.statement(_ADD), values)
    with database.transaction() as cursor:
        cursor.execute(database.statement(_LIST), [version, list(rows)])
        cursor.execute(database.statement(_INDEXES))
    logger.info("The vector store has these documents as version %s.", version)
    return {
        "version": version,
        "passages": len(rows),
        "mean_length": sum(len(terms) for _, terms in rows.values()) / len(rows),
        "holders": Counter(term for _, terms in rows.values() for term in dict.fromkeys(terms)),
    }


def _digest(value: Any) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]
