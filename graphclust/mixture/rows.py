"""Rows as a matrix of statistics, and the two products that all fitting is made of."""

from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphclust.compiled import kernel
from graphclust.mixture.coding import Coding
from graphclust.mixture.slopes import covariance, fit_slopes
from graphclust.mixture.slots import Block, Cells, Floats, Ints

# About so many rows show which slot of a column is the commonest.
_GLIMPSE = 256
# The products take this many segments at a time, whose sums then stay in registers.
_LANES = 4

Places = NDArray[np.uint32]


class Rows:
    """Weighted rows × statistics, as a matrix that can be multiplied from either side.

    The slots are sparse. Each column's commonest is left implicit, which makes sparse tables cheap.
    """

    def __init__(self, coding: Coding, block: Block, usual: Ints | None = None) -> None:
        cells = coding.cells(block)
        self.coding, self.weights, self.total = coding, block.weights, float(block.weights.sum())
        self.usual = _usual_slots(coding, cells) if usual is None else usual
        ends, slots = np.zeros(len(cells) + 1, np.uint32), np.empty(cells.size, np.uint32)
        self._ends, self._slots = ends, slots[: _pack(cells, self.usual, ends, slots)]
        self._scores = coding.scores_of(block)
        self._moments = coding.moments(self._scores)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def work(self) -> int:
        """About what one product costs."""
        dense = self._moments.size // 3
        return int(len(self._slots) + dense + 5 * len(self) + 20 * len(self.coding.owners))

    def sums(self, by_statistic: Floats, base: Floats | float = 0.0) -> Floats:
        """For each row, ``base`` plus its statistics times these: statistics × k gives rows × k."""
        n_slots, usual = self.coding.n_slots, by_statistic[self.usual]
        by_slot = _in_lanes(by_statistic[:n_slots] - usual[self.coding.owners[:n_slots]])
        padded = np.empty((len(self), by_slot.shape[1]))
        _sum_slots(self._ends, self._slots, by_slot, padded)
        sums = np.ascontiguousarray(padded[:, : by_statistic.shape[1]])
        sums += usual.sum(axis=0) + base
        if self._moments.shape[1]:
            sums += self._moments @ by_statistic[n_slots:]
        return sums

    def counts(self, by_row: Floats) -> Floats:
        """Each statistic, summed over the weighted rows: rows × k gives statistics × k."""
        return self.totals(by_row * self.weights[:, None])

    def totals(self, weighted: Floats) -> Floats:
        """`counts`, for entries that hold their rows' weights already."""
        by_row = _in_lanes(weighted)
        counts = np.zeros((self.coding.n_slots, by_row.shape[1]))
        _sum_rows(self._ends, self._slots, by_row, counts)
        counts = np.ascontiguousarray(counts[:, : weighted.shape[1]])
        others = np.add.reduceat(counts, self.coding.starts[: len(self.usual)])
        counts[self.usual] = np.ones(len(self)) @ weighted - others
        return np.vstack([counts, self._moments.T @ weighted])

    def counts_by_label(self, labels: NDArray[np.integer]) -> Floats:
        """`counts` for a partition. Labels that no row has vanish."""
        return self.counts((labels[:, None] == np.unique(labels)).astype(float))

    def regressed(self, responsibilities: Floats) -> "Rows":
        """The same rows, with the slopes that hold within these segments."""
        coding, weighted = self.coding, responsibilities * self.weights[:, None]
        floors = coding.floors[coding.regressed]
        within = covariance(coding.predictors(self._scores), weighted, floors)
        rows = copy(self)
        rows.coding = replace(coding, slopes=fit_slopes(within, self.total))
        rows._moments = rows.coding.moments(self._scores)
        return rows


def _in_lanes(matrix: Floats) -> Floats:
    padded = np.zeros((len(matrix), matrix.shape[1] + -matrix.shape[1] % _LANES))
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _usual_slots(coding: Coding, cells: Cells) -> Ints:
    seen = np.bincount(cells[:: 1 + len(cells) // _GLIMPSE].ravel(), minlength=coding.n_slots)
    by_column = np.lexsort((-seen, coding.owners[: coding.n_slots]))
    return by_column[coding.starts[: coding.n_discrete]]


@kernel
def _pack(cells: Cells, usual: Ints, ends: Places, slots: Places) -> int:
    count = 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            slot = cells[row, column]
            slots[np.uint64(count)] = slot
            count += slot != usual[column]
        ends[row + 1] = count
    return count


@kernel
def _sum_slots(ends: Places, slots: Places, by_slot: Floats, sums: Floats) -> None:
    for row in range(len(sums)):
        for lane in range(0, by_slot.shape[1], _LANES):
            k, a, b, c, d = lane & 0xFFFFFF, 0.0, 0.0, 0.0, 0.0  # shows that no index is negative
            for place in range(ends[row], ends[row + 1]):
                slot = slots[np.uint32(place)]
                a, b = a + by_slot[slot, k], b + by_slot[slot, k + 1]
                c, d = c + by_slot[slot, k + 2], d + by_slot[slot, k + 3]
            sums[row, k], sums[row, k + 1], sums[row, k + 2], sums[row, k + 3] = a, b, c, d


@kernel
def _sum_rows(ends: Places, slots: Places, by_row: Floats, sums: Floats) -> None:
    for row in range(len(by_row)):
        for lane in range(0, by_row.shape[1], _LANES):
            k = lane & 0xFFFFFF
            a, b, c, d = by_row[row, k], by_row[row, k + 1], by_row[row, k + 2], by_row[row, k + 3]
            for place in range(ends[row], ends[row + 1]):
                slot = slots[np.uint32(place)]
                e, f, g, h = sums[slot, k], sums[slot, k + 1], sums[slot, k + 2], sums[slot, k + 3]
                sums[slot, k], sums[slot, k + 1] = e + a, f + b
                sums[slot, k + 2], sums[slot, k + 3] = g + c, h + d
