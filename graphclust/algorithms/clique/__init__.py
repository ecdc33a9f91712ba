"""CLIQUE (Agrawal, Gehrke, Gunopulos and Raghavan, 1998): connected dense cells of a grid.

Our own choices: a column of categories has one interval a value, none of them adjacent; a constant
column has none; and by default a cluster is hidden when another one says the same.
"""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import count, groupby, product
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphclust.algorithms import _subspace as subspace
from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.clique.dense_units import Integers, Level, dense_levels, refuse_past
from graphclust.algorithms.constraints import FLAG, Constraint, number, whole
from graphclust.mining.rowsets import bitmap_of
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Cluster, Findings, Trait
from graphclust.table.columns import MISSING, Variable
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads
from graphclust.wording import number_words

MAX_XI = 1_000
MAX_CLUSTERS = 10_000

# Up to this many times the rows of an even spread still counts as even.
_EVEN = 1.2

# For each of its dimensions: the column, the first interval and the last.
Box = list[tuple[int, int, int]]


class CLIQUE(Clusterer):
    """Overlapping clusters of dense grid cells, in any subset of the numeric columns.

    Parameters
    ----------
    xi : int, default 10
        The number of equal intervals that each column's range is cut into.
    tau : float, default 0.2
        A cell is dense when it holds more than this share of the rows.
    prune : bool, default False
        Whether to extend only the subspaces that cover the most rows, which may lose clusters.
    show_all : bool, default False
        Whether to also list the clusters that only repeat another in fewer or more columns.
    """

    made_for = "numeric"
    constraints: ClassVar[dict[str, Constraint]] = {
        "xi": whole(2, MAX_XI),
        "tau": number(lambda x: 0 < x < 1, "above 0 and below 1"),
        "prune": FLAG,
        "show_all": FLAG,
    }

    def __init__(
        self, xi: int = 10, tau: float = 0.2, *, prune: bool = False, show_all: bool = False
    ) -> None:
        self.xi = xi
        self.tau = tau
        self.prune = prune
        self.show_all = show_all

    def _cluster(self, table: EncodedTable) -> Findings:
        with phase("Cutting the grid"):
            edges = np.array(in_threads(lambda column: _edges(column, self.xi), table.clustered))
            grid = _Grid(table, edges)
        with phase("Finding dense units"):
            least = math.floor(Fraction(str(self.tau)) * table.n_rows) + 1
            levels = list(dense_levels(grid.cells, least, self.prune))
        with phase("Describing clusters"):
            groups = _connected_units(levels, grid, self.show_all)
            covers = [_cover(columns, units) for columns, units in groups]
            clusters = tuple(grid.describe(number, cover) for number, cover in enumerate(covers))
        boxes = [(number, box) for number, cover in enumerate(covers) for box in cover]
        sides = [(number, at, *side) for at, (number, box) in enumerate(boxes) for side in box]
        return Findings(
            clusters=clusters,
            model={"edges": edges, "sides": np.array(sides, dtype=np.int64).reshape(-1, 5)},
            statistics={"dense_units": sum(len(level.supports) for level in levels)},
            remark=self._remark(grid, levels, clusters),
        )

    def _label(self, table: EncodedTable) -> Integers:
        grid = _Grid(table, self.result_.model["edges"])
        labels = np.full(table.n_rows, UNCLUSTERED)
        last_first = self.result_.model["sides"][::-1].tolist()
        for (cluster, _), sides in groupby(last_first, key=lambda side: side[:2]):
            labels[grid.rows_in([side[2:] for side in sides])] = cluster
        return labels

    def _remark(self, grid: "_Grid", levels: list[Level], clusters: tuple[Cluster, ...]) -> str:
        fullest = max(counts.max(initial=0) for counts in grid.counts) / grid.table.n_rows
        if not fullest:
            return subspace.NOTHING_VARIES
        if not levels:
            return (
                f"No interval holds more than tau={self.tau} of the rows: the fullest has "
                f"{fullest:.1%}. Try tau={fullest / 4:.1g}, or a smaller xi."
            )
        if not clusters:
            return f"At tau={self.tau} evenly spread rows are dense, so none stand out. Raise tau."
        if len(levels) == 1 < len(grid.cells):
            return f"No cell in two columns is dense. Try tau={self.tau / 4:.1g}, or a smaller xi."
        return ""


def _edges(column: Variable, xi: int) -> NDArray[np.float64]:
    """The bounds of equal intervals, in the fewest digits that move no row; NaN if it has none."""
    numbers = subspace.numbers_in(column)
    known = np.empty(0) if numbers is None else subspace.sorted_numbers(numbers)
    if not len(known) or known[0] == known[-1]:
        return np.full(xi + 1, np.nan)
    decimals = subspace.decimals_for(np.ptp(known) / xi)

    def shortest(edge: float) -> float:
        # The first rounding removes floating-point error: 0.3 belongs above 3 × 0.1.
        below = known.searchsorted(round(edge, decimals + 10))
        roundings = (round(edge, places) for places in count(decimals))
        return next(each for each in roundings if known.searchsorted(each) == below)

    low, high = subspace.rounded_outward(known[0], known[-1], decimals)
    inner = np.linspace(known[0], known[-1], xi + 1)[1:-1].tolist()
    return np.array([low, *map(shortest, inner), high])


class _Grid:
    """A table's rows as intervals. ``cells[column][row]`` is -1 where a row is in none."""

    def __init__(self, table: EncodedTable, edges: NDArray[np.float64]) -> None:
        self.table, self.edges = table, edges
        self.ordered = ~np.isnan(edges[:, 0])
        self.sizes = np.where(self.ordered, edges.shape[1] - 1, table.sizes)
        self.cells = in_threads(self._intervals, range(len(edges)))
        self.counts = [np.bincount(cells - MISSING)[1:] for cells in self.cells]

    def _intervals(self, position: int) -> NDArray[np.int32]:
        column, edges = self.table.clustered[position], self.edges[position]
        numbers = subspace.numbers_in(column)
        if numbers is None and len(column.attribute.values) > 1:
            return column.codes.astype(np.int32)
        if numbers is None or not self.ordered[position]:
            return np.full(self.table.n_rows, MISSING, dtype=np.int32)
        cells = np.searchsorted(edges[:-1], numbers, side="right").astype(np.int32) - 1
        return np.where(numbers <= edges[-1], cells, MISSING)

    def rows_in(self, box: Box) -> NDArray[np.uint32]:
        inside = np.ones(self.table.n_rows, dtype=bool)
        for column, first, last in box:
            inside &= (first <= self.cells[column]) & (self.cells[column] <= last)
        return np.flatnonzero(inside).astype(np.uint32)

    def describe(self, number: int, cover: list[Box]) -> Cluster:
        rows = BitMap.union(*(bitmap_of(self.rows_in(box)) for box in cover))
        traits = []
        for sides in zip(*cover, strict=True):
            column, first, last = sides[0][0], min(s[1] for s in sides), max(s[2] for s in sides)
            attribute, edges = self.table.variables[column], self.edges[column]
            values = attribute.values[first : last + 1]
            if self.ordered[column]:
                values = (subspace.range_words(edges[first], edges[last + 1]),)
            overall = float(self.counts[column][first : last + 1].sum() / self.table.n_rows)
            traits.append(Trait(attribute.name, values, 1.0, overall))
        n_units = len({unit for box in cover for unit in _units_in(box)})
        volume = n_units / math.prod(int(self.sizes[column]) for column, _, _ in cover[0])
        terms = [" and ".join(self._condition(*side) for side in box) for box in cover]
        return Cluster(
            number,
            subspace.most_telling_first(traits),
            support=len(rows),
            lift=len(rows) / self.table.n_rows / volume,
            rows=rows,
            formula=terms[0] if len(terms) == 1 else " or ".join(f"({term})" for term in terms),
        )

    def _condition(self, column: int, first: int, last: int) -> str:
        attribute = self.table.variables[column]
        if not self.ordered[column]:
            return f"{attribute.name} = {attribute.values[first]}"
        low, high = map(number_words, self.edges[column, [first, last + 1]])
        return f"{low} ≤ {attribute.name} {'≤' if last + 1 == self.sizes[column] else '<'} {high}"


def _connected_units(
    levels: list[Level], grid: _Grid, show_all: bool
) -> list[tuple[Integers, Integers]]:
    """Each cluster's columns and units: most dimensions first, then most rows.

    Two kinds only repeat another. A cylinder is a lower cluster spread evenly along one more
    column. A projection has most of its rows in the faces of higher clusters.
    """
    found: list[tuple[Integers, Integers]] = []
    projected = np.empty(0, dtype=np.int64)
    face_supports = [np.array([grid.table.n_rows]), *(level.supports for level in levels)]
    for level, below in reversed(list(zip(levels, face_supports, strict=False))):
        labels = _components(level, grid)
        supports = np.bincount(labels, level.supports)
        if_even = below[level.faces] * (grid.ordered / grid.sizes.clip(min=1))[level.columns]
        is_cylinder = supports < _EVEN * np.max([np.bincount(labels, x) for x in if_even.T], axis=0)
        explained = np.bincount(labels[projected], level.supports[projected], len(supports))
        shown = np.flatnonzero(show_all | (~is_cylinder & (explained <= supports / 2)))
        refuse_past(MAX_CLUSTERS, len(found) + len(shown), "clusters")
        for label in shown[np.argsort(-supports[shown], kind="stable")]:
            units = np.flatnonzero(labels == label)
            found.append((level.columns[units[0]], level.intervals[units]))
        projected = np.unique(level.faces[~is_cylinder[labels]])
    return found


def _components(level: Level, grid: _Grid) -> Integers:
    """Label units by cluster. Two touch when they share a face and their intervals are adjacent."""
    pairs = []
    for faces, columns, at in zip(level.faces.T, level.columns.T, level.intervals.T, strict=True):
        line = faces * len(grid.sizes) + columns
        order = np.lexsort((at, line))
        touch = (np.diff(line[order]) == 0) & (np.diff(at[order]) == 1)
        pairs.append(np.array([order[:-1], order[1:]])[:, touch & grid.ordered[columns[order[1:]]]])
    ends = np.hstack(pairs)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(level.faces),) * 2)
    return connected_components(graph, directed=False)[1]


def _cover(columns: Integers, intervals: Integers) -> list[Box]:
    """Grow maximal boxes until they cover the units, then drop those that the others cover."""
    units = dict.fromkeys(map(tuple, intervals.tolist()))
    covered: Counter[tuple[int, ...]] = Counter()
    boxes = []
    for unit in units:
        if unit in covered:
            continue
        box = [(column, at, at) for column, at in zip(columns.tolist(), unit, strict=True)]
        for place, step in product(range(len(box)), (-1, 1)):
            column, first, last = box[place]
            at = first - 1 if step < 0 else last + 1
            while all(
                each in units
                for each in _units_in([*box[:place], (column, at, at), *box[place + 1 :]])
            ):
                box[place] = column, min(first, at), max(last, at)
                at += step
        boxes.append(box)
        covered.update(_units_in(box))
    kept = []
    for box in sorted(boxes, key=lambda box: len(list(_units_in(box)))):
        if all(covered[unit] > 1 for unit in _units_in(box)):
            covered.subtract(_units_in(box))
        else:
            kept.append(box)
    return kept[::-1]


def _units_in(box: Box) -> Iterator[tuple[int, ...]]:
    return product(*(range(first, last + 1) for _, first, last in box))
