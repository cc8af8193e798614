"""Passages in PostgreSQL with pgvector, for more of them than an archive holds.

A row never changes. A version is a list of rows, and a model names its version, so every model finds the
documents that it was trained with.
"""

import math
import queue
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from rejoinder.encoder import Floats
from rejoinder.errors import MissingExtraError, ProjectError, UnavailableError
from rejoinder.jsontext import Json
from rejoinder.knowledge.index import WORDS_WEIGHT, SearchText, main_text
from rejoinder.knowledge.passages import Hit, Passage
from rejoinder.knowledge.terms import TermWeights
from rejoinder.project.endpoints import Endpoint

try:
    import psycopg
    from psycopg import sql
except ModuleNotFoundError as error:
    raise MissingExtraError("The vector store pgvector", "postgresql") from error

# By our name for it, what libpq calls a setting.
_LOGIN = {"host": "host", "port": "port", "db": "dbname", "username": "user", "password": "password"}
_CONNECT_SECONDS = 5
# Beside the nearest passages, about this many are fetched for having a rare word of the question.
_BY_WORDS = 100

_NOT_FILLED = "The vector store lacks this model's documents, which `rejoinder train` puts there."
_SEARCH = """
    WITH live AS NOT MATERIALIZED (
        SELECT * FROM {passages} p
        WHERE EXISTS (SELECT FROM {versions} v WHERE v.version = %(version)s AND v.id = p.id)
    )
    SELECT id, source, heading, text, question, terms, -(vector <#> %(vector)s::vector) FROM (
        (SELECT * FROM live ORDER BY vector <#> %(vector)s::vector LIMIT %(limit)s)
        UNION ALL (SELECT * FROM live WHERE terms && %(rare)s::text[])
    ) found
"""


class Database:
    """The connections to PostgreSQL, and the names of one collection's tables."""

    def __init__(self, endpoint: Endpoint) -> None:
        options = dict(endpoint.options)
        collection = str(options.pop("collection", None) or "rejoinder_passages")
        if unknown := options.keys() - _LOGIN.keys():
            listed = ", ".join(["url", *_LOGIN, "collection"])
            raise ProjectError(
                f"pgvector has no setting '{min(unknown)}'. It takes {listed}.", endpoint.source
            )
        if not (endpoint.url or options.get("host")):
            raise ProjectError("Give 'vector_store' the 'url' or the 'host' of PostgreSQL.", endpoint.source)
        if len(collection.encode()) > 50:
            raise ProjectError("The 'collection' may have at most 50 characters.", endpoint.source)
        login = {_LOGIN[key]: str(value) for key, value in options.items() if value is not None}
        try:
            self._login = psycopg.conninfo.make_conninfo(endpoint.url or "", **login)
        except psycopg.Error:
            # Its own message would quote the password.
            raise ProjectError(
                "The 'url' must look like postgresql://user@host/db.", endpoint.source
            ) from None
        suffixes = {"passages": "", "versions": "_versions", "by_vector": "_by_vector", "by_term": "_by_term"}
        self._names = {key: sql.Identifier(collection + suffix) for key, suffix in suffixes.items()}
        self._idle: queue.SimpleQueue[psycopg.Connection[Any]] = queue.SimpleQueue()

    def statement(self, text: str, **values: Any) -> sql.Composed:
        return sql.SQL(text).format(**self._names, **values)

    @contextmanager
    def transaction(self) -> Iterator["psycopg.Cursor[Any]"]:
        connection = None
        try:
            connection = self._connection()
            with connection.transaction(), connection.cursor() as cursor:
                yield cursor
        except psycopg.errors.UndefinedTable as error:
            raise UnavailableError(_NOT_FILLED) from error
        except psycopg.Error as error:
            # A detail or a context may quote a passage or a question, and the first line does not.
            raise UnavailableError(f"The vector store failed: {str(error).splitlines()[0]}") from error
        finally:
            if connection and not connection.closed:
                self._idle.put(connection)

    def _connection(self) -> "psycopg.Connection[Any]":
        """The server may have dropped one that lay idle."""
        with suppress(queue.Empty):
            while True:
                with suppress(psycopg.OperationalError):
                    (idle := self._idle.get_nowait()).execute("")
                    return idle
        return psycopg.connect(self._login, autocommit=True, connect_timeout=_CONNECT_SECONDS)


def vector_text(vector: Floats) -> str:
    return f"[{','.join(f'{number:.5f}' for number in vector.tolist())}]"


class PgvectorIndex:
    def __init__(self, database: Database, store: Json, seconds: float) -> None:
        """`store` is the model's own note: its `version`, and the figures that BM25 needs."""
        self._database, self._version, self._seconds = database, store["version"], seconds
        self._weights = TermWeights(store["holders"], store["passages"], store["mean_length"])

    def search(self, wanted: Sequence[SearchText], limit: int) -> list[Hit]:
        vector = np.add.reduce([it.weight * it.vector for it in wanted])
        given = {"version": self._version, "vector": vector_text(vector), "limit": 2 * limit}
        with self._database.transaction() as cursor:
            # The scan must go on past the rows of other versions.
            settings = {"hnsw.iterative_scan": "relaxed_order", "hnsw.ef_search": 4 * limit}
            settings["statement_timeout"] = math.ceil(1000 * self._seconds)
            for name, value in settings.items():
                cursor.execute("SELECT set_config(%s, %s, true)", [name, str(value)])
            cursor.execute(self._database.statement(_SEARCH), given | {"rare": self._rarest(wanted)})
            rows = {row[0]: row[1:] for row in cursor}
        if not rows:
            raise UnavailableError(_NOT_FILLED)
        hits = []
        for *passage, terms, cosine in rows.values():
            shares = [self._weights.share(it.terms, terms) for it in wanted]
            by_words = sum(it.weight * share for it, share in zip(wanted, shares, strict=True))
            hits.append(Hit(Passage(*passage), cosine + WORDS_WEIGHT * by_words, shares[main_text(wanted)]))
        return sorted(hits, key=lambda hit: (-hit.score, hit.passage.citation))[:limit]

    def _rarest(self, wanted: Sequence[SearchText]) -> list[str]:
        terms, room = list[str](), _BY_WORDS
        for term in sorted({term for it in wanted for term in it.terms}, key=self._weights.holders):
            if (room := room - self._weights.holders(term)) >= 0:
                terms.append(term)
        return terms
