"""Rows as a sparse matrix, and the two products that all fitting is made of."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphclust.compiled import kernel
from graphclust.mixture.coding import Coding, Floats, Ints


class Rows:
    """Weighted rows as a 0/1 matrix of slots, that can be multiplied from either side.

    Each column's commonest slot is left implicit, which makes sparse tables cheap.
    ``is_whole`` says that these are all of the table's rows.
    """

    def __init__(
        self, coding: Coding, cells: NDArray[np.int32], weights: Floats, is_whole: bool = False
    ) -> None:
        self.coding, self.weights, self.is_whole = coding, weights, is_whole
        self.total = float(weights.sum())
        ends, slots = np.zeros(len(cells) + 1, np.int32), np.empty(cells.size, np.int32)
        slots = slots[: _pack(cells, coding.usual, ends, slots)]
        shape = (len(cells), len(coding.overall))
        self._matrix = sparse.csr_array((np.ones(len(slots)), slots, ends), shape=shape)
        self._transposed = self._matrix.T

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def work(self) -> int:
        """About what one product costs."""
        return int(self._matrix.nnz + 5 * len(self) + 20 * len(self.coding.overall))

    def sums(self, by_slot: Floats, base: Floats | float = 0.0) -> Floats:
        """For each row, ``base`` plus the entries of its slots: slots × k gives rows × k."""
        usual = by_slot[self.coding.usual]
        sums = self._matrix @ (by_slot - usual[self.coding.owners])
        sums += usual.sum(axis=0) + base
        return sums

    def counts(self, by_row: Floats) -> Floats:
        """For each slot, the weighted entries of its rows: rows × k gives slots × k."""
        weighted = by_row * self.weights[:, None]
        counts = self._transposed @ weighted
        counts[self.coding.usual] = self.weights @ by_row - self.coding.by_column(counts)
        return counts

    def counts_by_label(self, labels: NDArray[np.integer]) -> Floats:
        """`counts` for a partition. Labels that no row has vanish."""
        return self.counts((labels[:, None] == np.unique(labels)).astype(float))


@kernel
def _pack(
    cells: NDArray[np.int32], usual: Ints, ends: NDArray[np.int32], slots: NDArray[np.int32]
) -> int:
    count = 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            slot = cells[row, column]
            slots[np.uint64(count)] = slot
            count += slot != usual[column]
        ends[row + 1] = count
    return count
