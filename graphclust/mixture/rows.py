"""Rows as a matrix of statistics, and the two products that all fitting is made of."""

from copy import copy
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mixture.coding import LEFT_OUT, Coding
from graphclust.mixture.lanes import WIDTH, add, load, store
from graphclust.mixture.slopes import covariance, filled, fit_slopes
from graphclust.mixture.slots import GRAIN, Cells, Chunk

# A column's mode is read from about this many rows. A wrong one costs only time.
_MODE_ROWS = 256

Places = NDArray[np.uint32]


class RowMatrix:
    """Weighted rows × statistics, as a matrix that can be multiplied from either side.

    The slots are sparse. Each column's commonest is left implicit, which makes sparse tables cheap.
    So is a rating that is known. A column that is read as a number has all its rows at its mode.
    """

    def __init__(self, coding: Coding, chunk: Chunk, modes: Ints | None = None) -> None:
        cells = coding.cells(chunk)
        self.coding, self.weights, self.total = coding, chunk.weights, float(chunk.weights.sum())
        self.modes = _modal_slots(coding, cells) if modes is None else modes
        stand_ins = coding.stand_ins.copy()
        stand_ins[self.modes[~np.isin(np.arange(len(self.modes)), coding.scored)]] = LEFT_OUT
        ends, slots = np.zeros(len(cells) + 1, np.uint32), np.empty(cells.size, np.uint32)
        self._ends, self._slots = ends, slots[: _pack(cells, stand_ins, ends, slots)]
        self._scores = coding.scores_of(chunk)
        self._ratings = coding.habits.ratings(chunk.cells, blank=0.0)
        self._moments = self._moments_by(coding)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def work(self) -> int:
        """About what one product costs."""
        dense = len(self) * len(self.coding.scored)
        return int(len(self._slots) + 2 * dense + 5 * len(self) + 20 * len(self.coding.owners))

    def sums(self, by_statistic: Floats, base: Floats | float = 0.0) -> Floats:
        """For each row, ``base`` plus its statistics times these: statistics × k gives rows × k."""
        coding, width = self.coding, by_statistic.shape[1]
        implicit = by_statistic[np.append(self.modes, coding.known_ratings)]
        by_slot = np.zeros((len(by_statistic) + 1, width + -width % WIDTH))
        n_slots = coding.n_slots
        by_slot[:n_slots, :width] = by_statistic[:n_slots] - implicit[coding.owners[:n_slots]]
        by_slot[coding.known_ratings, :width] = -implicit[len(self.modes) :]
        by_slot[-1, :width] = implicit.sum(axis=0) + base
        flat = np.empty(len(self) * width + WIDTH)
        _sum_slots(self._ends, self._slots, by_slot, width, flat)
        sums = flat[:-WIDTH].reshape(len(self), width)
        if len(self._moments):
            sums += self._moments.T @ by_statistic[coding.dense]
        return sums

    def counts(self, by_row: Floats) -> Floats:
        """Each statistic, summed over the weighted rows: rows × k gives statistics × k."""
        return self.totals(by_row, self.weights)

    def totals(self, by_row: Floats, weights: Floats | None = None) -> Floats:
        """`counts`, with other weights or with none."""
        coding, width = self.coding, by_row.shape[1]
        flat = np.zeros(by_row.size + WIDTH)
        weighted = flat[:-WIDTH].reshape(by_row.shape)
        np.multiply(by_row, 1.0 if weights is None else weights[:, None], out=weighted)
        padded = np.zeros((len(coding.owners) + 1, width + -width % WIDTH))
        _sum_rows(self._ends, self._slots, flat, width, padded)
        counts, sizes = padded[:-1, :width].copy(), padded[-1, :width]
        others = np.add.reduceat(counts[: coding.n_slots], coding.starts[: len(self.modes)])
        counts[self.modes] = sizes - others
        counts[coding.known_ratings] = sizes - counts[coding.known_ratings]
        counts[coding.dense] = self._moments @ weighted
        return counts

    def counts_by_label(self, labels: NDArray[np.integer]) -> Floats:
        """`counts` for a partition. Labels that no row has vanish."""
        return self.counts((labels[:, None] == np.unique(labels)).astype(float))

    def regressed(self, responsibilities: Floats) -> "RowMatrix":
        """The same rows, with the slopes that hold within these segments."""
        coding, weighted = self.coding, responsibilities * self.weights[:, None]
        within = covariance(self._predictors, weighted, coding.floors[coding.regressed])
        rows = copy(self)
        rows.coding = coding.with_slopes(fit_slopes(within, self.total))
        rows._moments = self._moments_by(rows.coding)
        return rows

    def _moments_by(self, coding: Coding) -> Floats:
        """`Coding.dense` × rows."""
        scores, n_numbers = self._scores.T, len(coding.floors)
        moments = np.empty((len(coding.dense), len(self)))
        known, first, second, ratings = np.split(moments, n_numbers * np.arange(1, 4))
        is_blank, first[:], ratings[:] = np.isnan(scores), scores, self._ratings.T
        if coding.slopes.any():
            first[coding.regressed] -= coding.slopes.T @ self._predictors.T
        known[:], first[is_blank] = ~is_blank, 0
        second[:] = (first**2 + coding.floors[:, None]) * known
        rounded = moments[n_numbers:]
        rounded /= GRAIN
        np.rint(rounded, out=rounded)
        rounded *= GRAIN
        return moments

    @cached_property
    def _predictors(self) -> Floats:
        return filled(self._scores[:, self.coding.regressed], self.coding.precision)


def _modal_slots(coding: Coding, cells: Cells) -> Ints:
    seen = np.bincount(cells[:: 1 + len(cells) // _MODE_ROWS].ravel(), minlength=coding.n_slots)
    by_column = np.lexsort((-seen, coding.owners[: coding.n_slots]))
    return by_column[coding.starts[: coding.n_discrete]]


@kernel
def _pack(cells: Cells, stand_ins: Places, ends: Places, slots: Places) -> int:
    count = 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            slots[np.uint64(count)] = slot = stand_ins[np.uint32(cells[row, column])]
            count += slot != LEFT_OUT
        ends[row + 1] = count
    return count


# Rows lie end to end, so a row's last lanes reach into the next. What is written there is written
# over, and what is read from there lands in the slots' padding. The last slot is every row's.
@kernel
def _sum_slots(ends: Places, slots: Places, by_slot: Floats, width: int, sums: Floats) -> None:
    padded = by_slot.shape[1]
    for row in range(len(ends) - 1):
        for lane in range(0, width, WIDTH):
            total = load(by_slot, by_slot.size - padded + lane)
            for place in range(ends[row], ends[row + 1]):
                total = add(total, load(by_slot, slots[np.uint32(place)] * padded + lane))
            store(sums, row * width + lane, total)


@kernel
def _sum_rows(ends: Places, slots: Places, by_row: Floats, width: int, sums: Floats) -> None:
    padded = sums.shape[1]
    for row in range(len(ends) - 1):
        for lane in range(0, width, WIDTH):
            own, last = load(by_row, row * width + lane), sums.size - padded + lane
            store(sums, last, add(load(sums, last), own))
            for place in range(ends[row], ends[row + 1]):
                at = slots[np.uint32(place)] * padded + lane
                store(sums, at, add(load(sums, at), own))
