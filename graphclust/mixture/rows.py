"""Rows as a matrix of statistics, and the two products that all fitting is made of."""

from copy import copy
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mixture.coding import Coding
from graphclust.mixture.lanes import WIDTH, add, load, store, zeros
from graphclust.mixture.slopes import covariance, fit_slopes
from graphclust.mixture.slots import Cells, Chunk

# A column's mode is read from about this many rows. A wrong one costs only time.
_MODE_ROWS = 256

Places = NDArray[np.uint32]


class RowMatrix:
    """Weighted rows × statistics, as a matrix that can be multiplied from either side.

    The slots are sparse. Each column's commonest is left implicit, which makes sparse tables cheap.
    """

    def __init__(self, coding: Coding, chunk: Chunk, modes: Ints | None = None) -> None:
        cells = coding.cells(chunk)
        self.coding, self.weights, self.total = coding, chunk.weights, float(chunk.weights.sum())
        self.modes = _modal_slots(coding, cells) if modes is None else modes
        ends, slots = np.zeros(len(cells) + 1, np.uint32), np.empty(cells.size, np.uint32)
        self._ends, self._slots = ends, slots[: _pack(cells, self.modes, ends, slots)]
        self._scores = coding.scores_of(chunk)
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
        n_slots, modes = self.coding.n_slots, by_statistic[self.modes]
        by_slot = _in_lanes(by_statistic[:n_slots] - modes[self.coding.owners[:n_slots]])
        width = by_statistic.shape[1]
        flat, offsets = np.empty(len(self) * width + WIDTH), (modes.sum(axis=0) + base)[None]
        _sum_slots(self._ends, self._slots, by_slot, _in_lanes(offsets), width, flat)
        sums = flat[:-WIDTH].reshape(len(self), width)
        if self._moments.shape[1]:
            sums += self._moments @ by_statistic[n_slots:]
        return sums

    def counts(self, by_row: Floats) -> Floats:
        """Each statistic, summed over the weighted rows: rows × k gives statistics × k."""
        return self.totals(by_row * self.weights[:, None])

    def totals(self, weighted: Floats) -> Floats:
        """`counts`, for entries that hold their rows' weights already."""
        width = weighted.shape[1]
        counts = np.zeros((self.coding.n_slots, width + -width % WIDTH))
        _sum_rows(self._ends, self._slots, np.append(weighted, [0.0] * WIDTH), width, counts)
        counts = np.ascontiguousarray(counts[:, :width])
        others = np.add.reduceat(counts, self.coding.starts[: len(self.modes)])
        counts[self.modes] = np.ones(len(self)) @ weighted - others
        return np.vstack([counts, self._moments.T @ weighted])

    def counts_by_label(self, labels: NDArray[np.integer]) -> Floats:
        """`counts` for a partition. Labels that no row has vanish."""
        return self.counts((labels[:, None] == np.unique(labels)).astype(float))

    def regressed(self, responsibilities: Floats) -> "RowMatrix":
        """The same rows, with the slopes that hold within these segments."""
        coding, weighted = self.coding, responsibilities * self.weights[:, None]
        floors = coding.floors[coding.regressed]
        within = covariance(coding.predictors(self._scores), weighted, floors)
        rows = copy(self)
        rows.coding = replace(coding, slopes=fit_slopes(within, self.total))
        rows._moments = rows.coding.moments(self._scores)
        return rows


def _in_lanes(matrix: Floats) -> Floats:
    padded = np.zeros((len(matrix), matrix.shape[1] + -matrix.shape[1] % WIDTH))
    padded[:, : matrix.shape[1]] = matrix
    return padded


def _modal_slots(coding: Coding, cells: Cells) -> Ints:
    seen = np.bincount(cells[:: 1 + len(cells) // _MODE_ROWS].ravel(), minlength=coding.n_slots)
    by_column = np.lexsort((-seen, coding.owners[: coding.n_slots]))
    return by_column[coding.starts[: coding.n_discrete]]


@kernel
def _pack(cells: Cells, modes: Ints, ends: Places, slots: Places) -> int:
    count = 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            slot = cells[row, column]
            slots[np.uint64(count)] = slot
            count += slot != modes[column]
        ends[row + 1] = count
    return count


# Rows lie end to end, so a row's last lanes reach into the next. What is written there is written
# over, and what is read from there lands in the slots' padding.
@kernel
def _sum_slots(
    ends: Places, slots: Places, by_slot: Floats, offsets: Floats, width: int, sums: Floats
) -> None:
    padded = by_slot.shape[1]
    for row in range(len(ends) - 1):
        for lane in range(0, width, WIDTH):
            total = zeros()
            for place in range(ends[row], ends[row + 1]):
                total = add(total, load(by_slot, slots[np.uint32(place)] * padded + lane))
            store(sums, row * width + lane, add(total, load(offsets, lane)))


@kernel
def _sum_rows(ends: Places, slots: Places, by_row: Floats, width: int, sums: Floats) -> None:
    padded = sums.shape[1]
    for row in range(len(ends) - 1):
        for lane in range(0, width, WIDTH):
            own = load(by_row, row * width + lane)
            for place in range(ends[row], ends[row + 1]):
                at = slots[np.uint32(place)] * padded + lane
                store(sums, at, add(load(sums, at), own))
