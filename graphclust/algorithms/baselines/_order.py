"""An order of the rows that their content fixes, for methods that sample them or take turns.

With it, and with `explain.by_content` for the columns, shuffling a table changes no result.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.explain import by_content
from graphclust.table.cells import rounded_bits
from graphclust.table.rows import EncodedTable


def row_hashes(table: EncodedTable) -> NDArray[np.uint64]:
    """Equal for equal rows, wherever they and their columns are."""
    hashes = np.zeros(table.n_rows, dtype=np.uint64)
    for position in by_content(table.variables):
        column = table.clustered[position]
        # Any unlikely number will do for a blank.
        cells = (
            column.codes
            if column.numbers is None
            else rounded_bits(np.nan_to_num(column.numbers, nan=np.pi))
        )
        hashes = pd.util.hash_array(hashes + cells.astype(np.uint64) + np.uint64(1))
    return hashes


def rows_by_content(table: EncodedTable) -> NDArray[np.int64]:
    """The positions of the rows that have a value, by their hashes and then their weights."""
    known = np.flatnonzero(table.has_values())
    keys = [row_hashes(table)] if table.weights is None else [table.weights, row_hashes(table)]
    return known[np.lexsort([each[known] for each in keys])]
