"""Boxes of bins, the rows that they hold, and the counts of those rows."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.algorithms.subgroups.bins import MAX_BINS, Bytes, Variable
from graphclust.arrays import Floats
from graphclust.compiled import kernel
from graphclust.mining.rowsets import UInts, bitmap_of
from graphclust.threads import spans

_ROWS_IN_CACHE = 1 << 14
_CACHED_ROWS = 3 * 10**7
# A small group's dispersion is drawn to that of all, as if by some 20 more rows.
_POOLED_VARIANCE = 5.0
# Rules that explain a score exactly leave only rounding, which is no evidence.
_MIN_DISPERSION = 1e-3

# A pair as one complex number, so that it is added in one step.
_Pairs = NDArray[np.complex128]


class Condition(NamedTuple):
    """``keep`` has a byte for each bin of the variable: 1 if its rows meet the condition."""

    variable: int
    keep: bytes

    def opposite(self) -> "Condition":
        return Condition(self.variable, self.keep.translate(b"\1" + bytes(255)))


# A row is in a box if it meets all of its conditions. They are sorted.
Box = tuple[Condition, ...]


class Rows:
    """The rows being searched. A box's are those in the row sets of all its conditions.

    ``pairs`` has each row's weight, and its weight times a score from 0 to 1. ``copies`` is how
    many independent rows each stands for, or None if each pair is simply rows and cases.
    """

    def __init__(
        self, variables: Sequence[Variable], pairs: Floats, copies: Floats | None = None
    ) -> None:
        self.variables, self.pairs, self._copies = variables, pairs, copies
        self.starts = np.cumsum([0, *(each.n_bins for each in variables)], dtype=np.uint32)
        self.bins = np.empty((len(pairs), len(variables)), np.uint8)
        for span in spans(len(pairs), _ROWS_IN_CACHE):
            for at, variable in enumerate(variables):
                self.bins[span, at] = variable.bins[span]
        self._row_sets: dict[Condition, BitMap] = {}
        self._everyone = np.arange(len(pairs), dtype=np.uint32)
        self.layout = np.array(
            [
                (start, each.n_bins, each.n_steps, each.n_named, each.n_values, each.is_numeric)
                for start, each in zip(self.starts, variables, strict=False)
            ],
            np.int64,
        )
        self._complex = pairs.view(np.complex128)[:, 0]
        self.inside = lru_cache(max(_CACHED_ROWS // len(pairs), 1))(self._inside)
        self.overall = self.counts((), self.groups([]), 1)[0]

    def _inside(self, box: Box) -> UInts:
        if not box:
            return self._everyone
        return np.frombuffer(BitMap.intersection(*map(self._row_set, box)).to_array(), np.uint32)

    def groups(self, boxes: Sequence[Box]) -> Bytes:
        """Each row's first box, or else the number after the last."""
        groups = np.full(len(self.pairs), len(boxes), np.uint8)
        for number in reversed(range(len(boxes))):
            _assign(groups, self.inside(boxes[number]), number)
        return groups

    def counts(self, box: Box, groups: Bytes, n_groups: int, only: int | None = None) -> Floats:
        """The sums of a box's pairs, by group and bin: of all variables, or ``only`` of one."""
        sums = np.zeros((n_groups, self.starts[-1], 1), np.complex128)
        bins, starts = self.bins, self.starts[:-1]
        if only is not None:
            bins, starts = self.variables[only].bins.reshape(-1, 1), starts[only : only + 1]
        _count(bins, starts, self._complex, self.inside(box), groups, sums[..., 0])
        return sums.view(np.float64)

    def totals(self, box: Box, groups: Bytes, n_groups: int) -> Floats:
        """The sums of a box's pairs, by group."""
        sums = np.zeros(n_groups, np.complex128)
        _total(self._complex, self.inside(box), groups, sums)
        return sums.view(np.float64).reshape(-1, 2)

    def meets(self, condition: Condition) -> Bytes:
        """1 for each row that does."""
        bins = self.variables[condition.variable].bins
        return np.frombuffer(bins.tobytes().translate(condition.keep.ljust(MAX_BINS)), np.uint8)

    def dispersion(self, groups: Bytes, rates: Floats) -> float:
        """The scores' variance over a binomial's, in the group where that is greatest."""
        if self._copies is None:
            return 1.0
        weights, scores = self.pairs.T
        seen = np.bincount(groups, (scores - weights * rates[groups]) ** 2 / self._copies)
        expected = np.bincount(groups, weights * (rates * (1 - rates))[groups])
        pooled = seen.sum() / expected.sum() if expected.any() else 1.0
        greatest = np.max((seen + _POOLED_VARIANCE * pooled) / (expected + _POOLED_VARIANCE))
        return max(round(float(greatest), 9), _MIN_DISPERSION)

    def _row_set(self, condition: Condition) -> BitMap:
        if condition not in self._row_sets:
            keep, rows = np.frombuffer(condition.keep, np.uint8), np.empty_like(self._everyone)
            n_rows = _select(self.variables[condition.variable].bins, keep, rows)
            self._row_sets[condition] = bitmap_of(rows[:n_rows])
        return self._row_sets[condition]


@kernel
def _select(bins: Bytes, keep: Bytes, rows: UInts) -> int:
    """List the rows in the kept bins, and count them."""
    n_rows = np.uint64(0)
    for row in range(len(bins)):
        rows[n_rows] = row
        n_rows += np.uint64(keep[bins[row]])
    return int(n_rows)


@kernel
def _assign(groups: Bytes, rows: UInts, number: int) -> None:
    for row in rows:
        groups[row] = number


@kernel
def _total(pairs: _Pairs, rows: UInts, groups: Bytes, sums: _Pairs) -> None:
    for row in rows:
        sums[groups[row]] += pairs[row]


@kernel
def _count(
    bins: Bytes, starts: UInts, pairs: _Pairs, rows: UInts, groups: Bytes, sums: _Pairs
) -> None:
    """Add each row's pair to its group's sum, in its bin of each variable."""
    for row in rows:
        pair, group = pairs[row], groups[row]
        if len(starts) == 1:  # three times as fast as a loop of one
            sums[group, np.uint64(starts[0] + bins[row, 0])] += pair
            continue
        for variable in range(len(starts)):
            sums[group, np.uint64(starts[variable] + bins[row, variable])] += pair
