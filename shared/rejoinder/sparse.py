"""Adding up named rows of a sparse matrix, which is all that inference needs of scipy."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CELL = np.dtype([("column", np.int32), ("value", np.float32)])


class SparseRows:
    """Rows are kept as bytes, since joining those is many times quicker than joining small arrays."""

    def __init__(
        self,
        names: Sequence[str],
        starts: NDArray[Any],
        columns: NDArray[Any],
        values: NDArray[Any],
        width: int,
    ) -> None:
        cells = np.empty(len(columns), _CELL)
        cells["column"], cells["value"] = columns, values
        packed, edges = cells.tobytes(), (starts.astype(np.int64) * _CELL.itemsize).tolist()
        self._rows = {name: packed[edges[at] : edges[at + 1]] for at, name in enumerate(names)}
        self._width = width

    def sum(self, names: Iterable[str]) -> NDArray[np.float64]:
        """A name without a row adds nothing."""
        cells = np.frombuffer(b"".join(map(self._rows.get, names, repeat(b""))), _CELL)
        return np.bincount(cells["column"], cells["value"], self._width).astype(np.float64, copy=False)
