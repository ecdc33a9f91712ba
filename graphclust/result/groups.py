"""A clustering's rows in a table, with their weights: what each summary starts from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Floats, Ints
from graphclust.reading.weighting import numbers_in
from graphclust.result.asked import skips_of, unasked
from graphclust.result.runs import Clustering, Run
from graphclust.table.columns import ALL_ROWS, MISSING, Column, count_codes
from graphclust.table.rows import EncodedTable

_ROWS_AT_ONCE = 1 << 21


class Sums(NamedTuple):
    """Each is groups × something: rows, their weights, and the squares of those."""

    rows: Floats
    weights: Floats
    squares: Floats

    def moments(self, levels: Floats) -> "Moments":
        """Of sums by value, given each value's number or NaN."""
        is_known = ~np.isnan(levels)
        centre, weights = levels[is_known].mean(), self.weights[:, is_known]
        gaps, known = levels[is_known] - centre, Sums(*np.array(self)[:, :, is_known].sum(axis=2))
        return Moments.about(centre, known, weights @ gaps, weights @ gaps**2)


class Moments(NamedTuple):
    """For each group, the sums of its rows that have a number, and the mean and variance."""

    known: Sums
    means: Floats
    variances: Floats

    @classmethod
    def about(cls, centre: float, known: Sums, gaps: Floats, squares: Floats) -> Self:
        """From weighted sums of the gaps from a centre, whose squares lose no digits."""
        weights = np.where(known.weights > 0, known.weights, np.nan)
        means = gaps / weights
        return cls(known, centre + means, np.maximum(squares / weights - means**2, 0))


class Measure(NamedTuple):
    """A group's numbers in one column. The total is of each number times its weight."""

    rows: int
    mean: float
    total: float


@dataclass(frozen=True, eq=False)
class Groups:
    """Some clusters, and the rows that they are compared with.

    Attributes
    ----------
    numbers, members : each cluster's number and rows.
    rows : the rows that were clustered. ``clustered`` names the columns.
    base : those rows, less any that answered little or nothing if they were set apart.
    is_in_base : for each cluster, whether it is part of those.
    weights : as the user gave them, for every row of the table.
    n_clusters : how many the run has, of which these may be only some.
    """

    table: EncodedTable
    numbers: Sequence[int]
    members: Sequence[Ints]
    rows: Ints
    clustered: frozenset[str]
    base: Ints
    is_in_base: NDArray[np.bool_]
    weights: Floats | None
    weight_kind: str
    n_clusters: int

    @classmethod
    def of_run(cls, run: Run, table: EncodedTable) -> Self:
        weight, kind = run.basis.weight, run.basis.weight_kind
        if weight:
            weights = np.nan_to_num(numbers_in(table, weight)).clip(0)
            table = table.weighted(weights, kind).with_role(weight, "weight")
        return cls.of(run, table, [each.tids for each in run.clusters], run.basis.rows_of(table))

    @classmethod
    def of(
        cls, result: Clustering, table: EncodedTable, members: Sequence[Ints], rows: Ints
    ) -> Self:
        is_in_base = np.array([not each.answered_little for each in result.clusters], dtype=bool)
        base = rows
        if result.presentation.among_clustered and members:
            base = np.concatenate(list(compress(members, is_in_base)))
        numbers, clustered = range(len(members)), frozenset(a.name for a in result.attributes)
        weighting = table.weights, table.weight_kind
        return cls(
            table, numbers, members, rows, clustered, base, is_in_base, *weighting, len(members)
        )

    def only(self, numbers: Sequence[int]) -> Self:
        members, is_in_base = [self.members[n] for n in numbers], self.is_in_base[list(numbers)]
        return replace(self, numbers=numbers, members=members, is_in_base=is_in_base)

    def sums(self, column: Column) -> tuple[Sums, Sums]:
        """The base and then each cluster: by value, and over the rows that were asked."""
        width = len(column.attribute.values)
        by_value, answered = [], []
        for n_groups, groups, rows in self._stacked:
            places, codes = column.held_values(rows)
            cells = groups[places] * width + codes
            by_value.append(self._add(cells, rows[places], n_groups * width).reshape(3, -1, width))
            if column.attribute.is_set:  # a box that is not ticked is an answer too
                is_asked = self._asked.get(column.attribute.name)
                kept = ALL_ROWS if is_asked is None else is_asked[rows]
                answered.append(self._add(groups[kept], rows[kept], n_groups)[:, :, None])
            else:
                answered.append(by_value[-1].sum(axis=2, keepdims=True))
        return Sums(*np.hstack(by_value)), Sums(*np.hstack(answered))

    def measures(self, column: Column, members: Sequence[Ints]) -> Iterator[Measure]:
        """For a column of numbers."""
        for rows in members:
            numbers, weights, n_rows = self._numbers(column, rows)
            total, weight = (
                (numbers.sum(), n_rows) if weights is None else (weights @ numbers, weights.sum())
            )
            yield Measure(n_rows, float(total / weight) if weight else np.nan, float(total))

    def moments(self, numbers: Floats) -> Moments:
        """Of the base and then each cluster. ``numbers`` has one, or NaN, for each row."""
        known = numbers[self.base][~np.isnan(numbers[self.base])]
        centre, found = known.mean() if len(known) else 0, []
        for n_groups, groups, rows in self._stacked:
            is_known = ~np.isnan(numbers[rows])
            groups, rows = groups[is_known], rows[is_known]
            gaps, weights = (
                numbers[rows] - centre,
                1 if self.weights is None else self.weights[rows],
            )
            powers = [np.bincount(groups, weights * each, n_groups) for each in (gaps, gaps**2)]
            found.append(np.vstack([self._add(groups, rows, n_groups), *powers]))
        *counts, first, second = np.hstack(found)
        return Moments.about(centre, Sums(*counts), first, second)

    def median(self, column: Column, rows: Ints) -> float:
        numbers, weights, _ = self._numbers(column, rows)
        if weights is None:
            return float(np.median(numbers)) if len(numbers) else np.nan
        order = np.argsort(numbers)
        below = weights[order].cumsum()
        if not below[-1:].any():
            return np.nan
        # If exactly half the weight lies on each side of a gap, the median is its middle.
        ends = np.searchsorted(below, below[-1] / 2 * (1 + np.array([-1e-12, 1e-12])))
        return float(numbers[order][ends].mean())

    def _numbers(self, column: Column, rows: Ints) -> tuple[Floats, Floats | None, int]:
        """The known numbers of some rows, their weights, and how many rows they stand for."""
        if column.numbers is not None:
            numbers = column.numbers[rows]
            is_known = ~np.isnan(numbers)
            weights = None if self.weights is None else self.weights[rows][is_known]
            return numbers[is_known], weights, int(is_known.sum())
        levels, codes = column.attribute.levels, column.codes[rows]
        counts = count_codes(codes, len(levels))
        weighted = (
            counts
            if self.weights is None
            else np.bincount(codes.astype(int) - MISSING, self.weights[rows], len(levels) + 1)[1:]
        )
        steps = column.attribute.on_scale
        return levels[steps], weighted[steps].astype(np.float64), int(counts[steps].sum())

    def _add(self, cells: Ints, rows: Ints, size: int) -> Floats:
        counts = np.bincount(cells, minlength=size)
        if self.weights is None:
            return np.array([counts] * 3, dtype=np.float64)
        weights = self.weights[rows]
        return np.array(
            [counts, *(np.bincount(cells, each, size) for each in (weights, weights**2))]
        )

    @cached_property
    def _asked(self) -> dict[str, NDArray[np.bool_]]:
        """Of each set that some did not see, which rows did. It is judged as the fit judged it."""
        is_whole = len(self.rows) == self.table.n_rows
        table, found = self.table if is_whole else self.table.take(self.rows), {}
        skips = skips_of(table)
        columns = [table.columns[table.names.index(name)] for name in skips]
        for name, rows in zip(skips, unasked(table, skips, columns), strict=True):
            found[name] = np.ones(self.table.n_rows, bool)
            found[name][self.rows[rows]] = False
        return found

    @cached_property
    def _stacked(self) -> list[tuple[int, Ints, Ints]]:
        """The groups' rows end to end, in batches: how many groups, each row's, and the rows."""
        everyone = [self.base, *self.members]
        sizes = np.array(list(map(len, everyone)))
        batches = np.split(
            np.arange(len(sizes)), np.flatnonzero(np.diff(sizes.cumsum() // _ROWS_AT_ONCE)) + 1
        )
        return [
            (
                len(some),
                np.repeat(some - some[0], sizes[some]),
                np.concatenate([everyone[at] for at in some]),
            )
            for some in batches
        ]
