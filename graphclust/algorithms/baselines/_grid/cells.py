"""A table's rows as cells of a grid, and regions of cells as clusters."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, product

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.algorithms.baselines import _subspace as subspace
from graphclust.arrays import Ints
from graphclust.mining.rowsets import bitmap_of
from graphclust.result import Cluster, Trait
from graphclust.table.columns import MISSING, count_codes
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads
from graphclust.wording import number_words

# A rectangle of cells. For each of its dimensions: the column, the first interval and the last.
Region = list[tuple[int, int, int]]


def readable_edges(known: NDArray[np.float64], n_intervals: int) -> NDArray[np.float64]:
    """Cut sorted numbers into equal intervals, in the fewest digits that move no row."""
    decimals = subspace.decimals_for(np.ptp(known) / n_intervals)

    def shortest(edge: float) -> float:
        # The first rounding removes floating-point error: 0.3 belongs above 3 × 0.1.
        below = known.searchsorted(round(edge, decimals + 10))
        roundings = (round(edge, places) for places in count(decimals))
        return next(each for each in roundings if known.searchsorted(each) == below)

    low, high = subspace.rounded_outward(known[0], known[-1], decimals)
    inner = np.linspace(known[0], known[-1], n_intervals + 1)[1:-1].tolist()
    return np.array([low, *map(shortest, inner), high])


class Grid:
    """A table's rows as intervals. ``cells[column][row]`` is -1 where a row is in none.

    ``edges`` has each column's bounds, padded with NaN. A column of categories has none.
    """

    def __init__(self, table: EncodedTable, edges: NDArray[np.float64]) -> None:
        self.table, self.edges = table, edges
        self.ordered = ~np.isnan(edges[:, 0])
        self.sizes = np.where(self.ordered, np.isfinite(edges).sum(axis=1) - 1, table.sizes)
        self.cells = in_threads(self._intervals, range(len(edges)))
        self.counts = list(map(count_codes, self.cells, self.sizes))

    def _intervals(self, position: int) -> NDArray[np.int32]:
        column = self.table.clustered[position]
        edges = self.edges[position, : self.sizes[position] + 1]
        numbers = subspace.numbers_in(column)
        if numbers is None and len(column.attribute.values) > 1:
            return column.codes.astype(np.int32)
        if numbers is None or not self.ordered[position]:
            return np.full(self.table.n_rows, MISSING, dtype=np.int32)
        cells = np.searchsorted(edges[:-1], numbers, side="right").astype(np.int32) - 1
        return np.where(numbers <= edges[-1], cells, MISSING)

    def rows_in(self, region: Region) -> NDArray[np.uint32]:
        inside = np.ones(self.table.n_rows, dtype=bool)
        for column, first, last in region:
            inside &= (first <= self.cells[column]) & (self.cells[column] <= last)
        return np.flatnonzero(inside).astype(np.uint32)

    def describe(
        self, number: int, cover: list[Region], shares: Sequence[NDArray[np.float64]]
    ) -> Cluster:
        """``shares`` has each interval's share of its column's range."""
        rows = BitMap.union(*(bitmap_of(self.rows_in(region)) for region in cover))
        traits = []
        for sides in zip(*cover, strict=True):
            column, first, last = sides[0][0], min(s[1] for s in sides), max(s[2] for s in sides)
            attribute, edges = self.table.variables[column], self.edges[column]
            values = attribute.values[first : last + 1]
            if self.ordered[column]:
                values = (subspace.range_words(edges[first], edges[last + 1]),)
            n_asked = self.table.n_rows if attribute.is_set else sum(attribute.supports)
            overall = float(self.counts[column][first : last + 1].sum() / n_asked)
            traits.append(Trait(attribute.name, values, 1.0, overall))
        own = [shares[column] for column, _, _ in cover[0]]
        units = sorted({unit for region in cover for unit in _units_in(region)})
        volume = sum(math.prod(map(np.take, own, unit)) for unit in units)
        terms = [" and ".join(self._condition(*side) for side in region) for region in cover]
        return Cluster(
            number,
            subspace.most_telling_first(traits),
            support=len(rows),
            lift=float(len(rows) / self.table.n_rows / volume),
            rows=rows,
            formula=terms[0] if len(terms) == 1 else " or ".join(f"({term})" for term in terms),
        )

    def _condition(self, column: int, first: int, last: int) -> str:
        attribute = self.table.variables[column]
        if not self.ordered[column]:
            return f"{attribute.name} = {attribute.values[first]}"
        low, high = map(number_words, self.edges[column, [first, last + 1]])
        return f"{low} ≤ {attribute.name} {'≤' if last + 1 == self.sizes[column] else '<'} {high}"


def cover_of(columns: Ints, intervals: Ints) -> list[Region]:
    """Grow maximal regions until they cover the units, then drop those that the others cover."""
    units = dict.fromkeys(map(tuple, intervals.tolist()))
    covered: Counter[tuple[int, ...]] = Counter()
    regions = []
    for unit in units:
        if unit in covered:
            continue
        region = [(column, at, at) for column, at in zip(columns.tolist(), unit, strict=True)]
        for place, step in product(range(len(region)), (-1, 1)):
            column, first, last = region[place]
            at = first - 1 if step < 0 else last + 1
            while all(
                each in units
                for each in _units_in([*region[:place], (column, at, at), *region[place + 1 :]])
            ):
                region[place] = column, min(first, at), max(last, at)
                at += step
        regions.append(region)
        covered.update(_units_in(region))
    kept = []
    for region in sorted(regions, key=lambda region: len(list(_units_in(region)))):
        if all(covered[unit] > 1 for unit in _units_in(region)):
            covered.subtract(_units_in(region))
        else:
            kept.append(region)
    return kept[::-1]


def _units_in(region: Region) -> Iterator[tuple[int, ...]]:
    return product(*(range(first, last + 1) for _, first, last in region))
