"""The paper's vertical labels: each value's rows, as a Roaring bitmap."""

from array import array
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.compiled import kernel
from graphclust.table.encoded import Column
from graphclust.threads import in_threads


def value_rows(columns: Sequence[Column]) -> list[list[BitMap]]:
    """For each column, the rows of each of its values."""
    return in_threads(_rows_of_values, columns)


def bitmap_of(rows: NDArray[np.uint32]) -> BitMap:
    """pyroaring copies an `array.array` in bulk, but a NumPy array one number at a time."""
    packed = array("I")
    packed.frombytes(rows.data.cast("B"))
    return BitMap(packed, optimize=False)


def _rows_of_values(column: Column) -> list[BitMap]:
    starts = np.zeros(len(column.attribute.values) + 2, dtype=np.int64)
    rows = np.empty(len(column.codes), dtype=np.uint32)
    _sort_rows(column.codes.astype(np.int32), starts, rows)
    return [bitmap_of(rows[start:stop]) for start, stop in pairwise(starts[1:].tolist())]


@kernel
def _sort_rows(
    codes: NDArray[np.int32], starts: NDArray[np.int64], rows: NDArray[np.uint32]
) -> None:
    """A counting sort. Missing cells come first, so value v's rows begin at ``starts[v + 1]``."""
    for code in codes:
        starts[np.uint32(code + 1)] += 1
    for slot in range(1, len(starts)):
        starts[slot] += starts[slot - 1]
    for row in range(len(codes) - 1, -1, -1):
        group = np.uint32(codes[np.uint64(row)] + 1)
        starts[group] -= 1
        rows[np.uint64(starts[group])] = row
