"""The dense units of every subspace, found one dimension at a time.

The dense intervals of all columns are numbered in one sequence, column after column. A unit is
an ascending row of such numbers, and a level's units are in lexicographic order.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.errors import LimitError
from graphclust.mining.bits import ALL, ONE, lowest_bit, popcount
from graphclust.threads import CORES, in_threads

MAX_INTERVALS = 10_000
MAX_UNITS = 500_000
MAX_CANDIDATES = 50_000_000

_STEPS_A_CALL = 100_000_000
_CANDIDATES_A_CALL = 200_000


@dataclass(frozen=True)
class Level:
    """The dense units that have one number of dimensions.

    ``columns`` and ``intervals`` are units × dimensions. ``faces[u, p]`` is the place, in the
    level below, of unit ``u`` without its ``p``-th dimension.
    """

    columns: Ints
    intervals: Ints
    supports: Ints
    faces: Ints


def dense_levels(
    cells: list[NDArray[np.int32]],
    counts: Sequence[Ints],
    least: Sequence[Ints],
    parameter: str,
    prune: bool = False,
) -> Iterator[Level]:
    """Yield the dense units, given each column's interval (or -1) by row.

    ``counts`` has the rows in each interval of each column, and ``least`` the rows that a unit
    needs if it uses that interval. If there are too many, the error names ``parameter``.
    """
    dense = [np.flatnonzero(count >= each) for count, each in zip(counts, least, strict=True)]
    column_of = np.repeat(np.arange(len(cells)), [len(each) for each in dense])
    interval_of = np.concatenate(dense)
    refuse_past(MAX_INTERVALS, len(column_of), "dense intervals", parameter)
    least_of = np.concatenate(list(map(np.take, least, dense)))
    counter = _Counter(cells, column_of, interval_of, least_of, parameter)
    units = np.arange(len(column_of))[:, None]
    supports = np.concatenate(list(map(np.take, counts, dense)))
    faces = np.zeros_like(units)
    while len(units):
        yield Level(column_of[units], interval_of[units], supports, faces)
        seeds = _worth_keeping(column_of[units], supports) if prune else np.arange(len(units))
        units, faces = units[seeds], faces[seeds]
        parents, added, supports = counter.extend(units, faces[:, -1], supports[seeds])

        # A seed is known by its parent and last interval, and so is each face of a new unit.
        known = faces[:, -1] * len(column_of) + units[:, -1]
        wanted = faces[parents] * len(column_of) + added[:, None]
        places = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        whole = (known[places] == wanted).all(axis=1)
        units = np.column_stack([units[parents], added])[whole]
        faces, supports = seeds[np.column_stack([places, parents])][whole], supports[whole]


def refuse_past(limit: int, count: int, things: str, parameter: str) -> None:
    if count > limit:
        raise LimitError(
            f"The search would need more than {limit:,} {things}. "
            f"Raise {parameter}, or cluster fewer columns."
        )


def _worth_keeping(subspaces: Ints, supports: Ints) -> Ints:
    """The units of the subspaces that MDL pruning keeps."""
    subspace = np.unique(subspaces, axis=0, return_inverse=True)[1].ravel()
    coverage = np.bincount(subspace, supports)
    values, repeats = np.unique(coverage, return_counts=True)

    def bits(part: slice) -> float:
        if not len(values[part]):
            return 0.0
        mean = np.ceil(np.average(values[part], weights=repeats[part]))
        return np.log2(mean) + repeats[part] @ np.log2(np.abs(values[part] - mean).clip(min=1))

    cut = min(range(len(values)), key=lambda at: bits(slice(at)) + bits(slice(at, None)))
    return np.flatnonzero(coverage[subspace] >= values[cut])


class _Counter:
    """Counts the rows of candidate units, and keeps the search within its limits."""

    def __init__(
        self,
        cells: list[NDArray[np.int32]],
        column_of: Ints,
        interval_of: Ints,
        least: Ints,
        parameter: str,
    ) -> None:
        n_rows, self.n_units = len(cells[0]), len(column_of)
        used, self.column_of = np.unique(column_of, return_inverse=True)
        self.least, self.parameter = least, parameter
        # The rows twice over: each row's dense intervals, and each dense interval's rows as bits.
        self.rows = np.empty((n_rows, len(used)), dtype=np.uint16)
        self.bits = np.zeros((len(column_of), -(-n_rows // 64)), dtype=np.uint64)
        for place, column in enumerate(used):
            numbers = np.full(cells[column].max() + 2, len(column_of), dtype=np.uint16)
            numbers[interval_of[column_of == column]] = np.flatnonzero(column_of == column)
            self.rows[:, place] = numbers[cells[column]]
        for number, (column, interval) in enumerate(zip(column_of, interval_of, strict=True)):
            packed = np.packbits(cells[column] == interval, bitorder="little")
            self.bits[number].view(np.uint8)[: len(packed)] = packed

    def extend(self, units: Ints, parents: Ints, supports: Ints) -> list[Ints]:
        """Join each unit with those that share its parent and end in a later column.

        Returns the dense joins: the unit, the interval added to it, and the rows.
        """
        last, width = units[:, -1], self.rows.shape[1]
        keys = parents * width + self.column_of[last]
        starts = np.searchsorted(keys, keys, side="right")
        stops = np.searchsorted(parents, parents, side="right")
        n_joins = stops - starts
        refuse_past(MAX_CANDIDATES, n_joins.sum(), "candidate units in one pass", self.parameter)
        by_bits, by_rows = n_joins * self.bits.shape[1], supports * (keys[stops - 1] - keys)
        steps = np.minimum(by_bits, by_rows) + units.shape[1] * self.bits.shape[1]
        calls = np.cumsum(steps / _STEPS_A_CALL + n_joins / _CANDIDATES_A_CALL).astype(np.int64)
        parts = np.split(np.arange(len(units)), np.flatnonzero(np.diff(calls)) + 1)

        def count(part: Ints) -> Ints:
            joins = np.empty((n_joins[part].sum(), 3), dtype=np.int64)
            ranges = starts, stops, by_rows < by_bits
            n_dense = _count_joins(
                self.bits, self.rows, self.column_of, units, part, *ranges, self.least, joins
            )
            return joins[:n_dense].copy()

        found: list[Ints] = []
        for at in range(0, len(parts), CORES):
            found += in_threads(count, parts[at : at + CORES])
            refuse_past(
                MAX_UNITS, self.n_units + sum(map(len, found)), "dense units", self.parameter
            )
        self.n_units += sum(map(len, found))
        return list(np.concatenate(found).T)


@kernel
def _count_joins(
    bits: NDArray[np.uint64],
    rows: NDArray[np.uint16],
    column_of: Ints,
    units: Ints,
    part: Ints,
    starts: Ints,
    stops: Ints,
    scan: NDArray[np.bool_],
    least: Ints,
    joins: Ints,
) -> int:
    """Write the dense joins of some units, and return how many.

    A unit with few rows and many partners is cheaper to ``scan`` than to intersect with each.
    """
    n_dense, n_words = 0, bits.shape[1]
    inside = np.empty(n_words, dtype=np.uint64)
    tally = np.empty(len(bits) + 1, dtype=np.int64)
    for unit in part:
        if starts[unit] == stops[unit]:
            continue
        for word in range(n_words):
            inside[word] = ALL
        needed = 0
        for interval in units[unit]:
            needed = max(needed, least[interval])
            for word in range(n_words):
                inside[word] &= bits[interval, word]
        partners = units[starts[unit] : stops[unit], -1]
        for interval in partners:
            tally[interval] = 0
        if scan[unit]:
            first, last = np.uint64(column_of[partners[0]]), np.uint64(column_of[partners[-1]])
            for word in range(n_words):
                left = inside[word]
                while left:
                    row = 64 * word + lowest_bit(left)
                    for column in range(first, last + ONE):
                        tally[rows[row, column]] += 1
                    left &= left - ONE
        else:
            for interval in partners:
                shared = 0
                for word in range(n_words):
                    shared += popcount(inside[word] & bits[interval, word])
                tally[interval] = shared
        for interval in partners:
            if tally[interval] >= max(needed, least[interval]):
                joins[n_dense, 0], joins[n_dense, 1] = unit, interval
                joins[n_dense, 2] = tally[interval]
                n_dense += 1
    return n_dense
