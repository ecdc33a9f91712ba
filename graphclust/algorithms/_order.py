"""An order of the rows that their content fixes, for methods that sample them or take turns.

With it, and with `explain.by_content` for the columns, shuffling a table changes no result.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.explain import by_content
from graphclust.table.rows import EncodedTable


def row_hashes(table: EncodedTable) -> NDArray[np.uint64]:
    """Equal for equal rows, wherever they and their columns are."""
    hashes = np.zeros(table.n_rows, dtype=np.uint64)
    for position in by_content(table.variables):
        column = table.clustered[position]
        cells = column.codes if column.numbers is None else _bits(column.numbers)
        hashes = pd.util.hash_array(hashes + cells.astype(np.uint64) + np.uint64(1))
    return hashes


def rows_by_content(table: EncodedTable) -> NDArray[np.int64]:
    """The positions of the rows that have a value, by their hashes and then their weights."""
    known = np.flatnonzero(table.has_values())
    keys = [row_hashes(table)] if table.weights is None else [table.weights, row_hashes(table)]
    return known[np.lexsort([each[known] for each in keys])]


def _bits(numbers: NDArray[np.float64]) -> NDArray[np.uint64]:
    """Rounded, as two parsers may differ in a number's last bit."""
    return (np.nan_to_num(numbers, nan=np.pi).view(np.uint64) + np.uint64(1 << 7)) >> np.uint64(8)
