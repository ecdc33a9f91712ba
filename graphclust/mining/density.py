"""CLICK's one test, for two values and for a box: is support above α times its expectation?"""

import math
import sys
from fractions import Fraction
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphclust.compiled import kernel
from graphclust.errors import LimitError
from graphclust.mining.links import Links
from graphclust.mining.pairs import pair_count_bands
from graphclust.mining.vertex_sets import Box, VertexSets, owners_of
from graphclust.progress import phase
from graphclust.table.rows import Table

MAX_EDGES = 10_000_000
# Floating point decides outside this margin, and exact fractions inside it.
_MARGIN = 1e-9


class Density:
    """Expects vertex ``v`` in ``weights[v] / totals[v]`` of the rows.

    That is an even share of its attribute ("uniform"), or the share that it has ("marginal").
    """

    def __init__(self, table: Table, alpha: float, expectation: str = "uniform") -> None:
        self.alpha = Fraction(str(alpha))
        self.n_rows = table.n_rows
        self.owners = owners_of(table)
        # A row may hold any number of a set's options, so they have no even share.
        is_even = [expectation == "uniform" and not each.has_options for each in table.variables]
        uniform = np.array(is_even, dtype=bool)[self.owners]
        self.weights = np.where(uniform, 1, table.supports)
        self.totals = np.where(uniform, table.sizes[self.owners], self.n_rows)

    def expected(self, box: Box) -> Fraction:
        """The rows that a box holds if the attributes are independent."""
        weight, total = self.n_rows, 1
        for _, group in groupby(box, key=self.owners.item):
            values = list(group)
            weight *= sum(map(self.weights.item, values))
            total *= self.totals.item(values[0])
        return Fraction(weight, total)

    def sides(self, boxes: VertexSets) -> tuple[VertexSets, VertexSets]:
        """The sides, which are a box's values in one attribute; and the boxes with one of each."""
        is_first = np.diff(self.owners[boxes.members], prepend=-1) != 0
        is_first[boxes.starts[:-1]] = True
        firsts = np.flatnonzero(is_first)
        sides = VertexSets(np.append(firsts, len(is_first)), boxes.members)
        return sides, boxes.only(is_first)

    def lifts(self, boxes: VertexSets, supports: NDArray[np.int64]) -> list[float]:
        """Support over expectation, which a thousand attributes can push past any float."""
        sides, spanned = self.sides(boxes)
        weights = np.add.reduceat(self.weights[boxes.members], sides.starts[:-1])
        # Python's integers keep the products exact.
        weight, total = (
            np.multiply.reduceat(each.astype(object), spanned.starts[:-1])
            for each in (weights, self.totals[spanned.members])
        )
        fractions = zip(total * supports.astype(object), weight * self.n_rows, strict=True)
        most = sys.float_info.max
        return [over / under if over // under < most else most for over, under in fractions]

    def log_lifts(self, boxes: VertexSets, supports: NDArray[np.int64]) -> NDArray[np.float64]:
        shares = self.weights / self.totals
        expected = _log_shares(boxes.starts, boxes.members, self.owners, shares)
        with np.errstate(divide="ignore"):
            return np.log(supports / self.n_rows) - expected

    def is_dense(self, boxes: VertexSets, supports: NDArray[np.int64]) -> NDArray[np.bool_]:
        excess = self.log_lifts(boxes, supports) - math.log(self.alpha)
        dense = excess > 0
        for tie in np.flatnonzero(abs(excess) < _MARGIN).tolist():
            dense[tie] = int(supports[tie]) > self.alpha * self.expected(boxes[tie])
        return dense


def strong_pairs(table: Table, density: Density) -> tuple[Links, float]:
    """The pairs of values that are dense, and the highest lift of any pair."""
    rarity = density.totals / density.weights / math.sqrt(table.n_rows)
    found, n_edges, highest = [], 0, 0.0
    with phase("Counting pairs"):
        for counts in pair_count_bands(table):
            (sources, targets, supports), most = lifted_pairs(counts, rarity, float(density.alpha))
            highest = max(highest, most)
            dense = density.is_dense(VertexSets.of_pairs(sources, targets), supports)
            found.append((sources[dense], targets[dense], supports[dense]))
            n_edges += dense.sum()
            if n_edges > MAX_EDGES:
                raise LimitError(f"The graph has over {MAX_EDGES:,} edges. Raise alpha.")
    source, target, support = map(np.concatenate, zip(*found, strict=True))
    weights, totals = density.weights.astype(float), density.totals.astype(float)
    lift = support * (totals[source] * totals[target])
    lift /= table.n_rows * (weights[source] * weights[target])
    return Links(source, target, support, lift), highest


def lifted_pairs(
    counts: sparse.csr_array, rarity: NDArray[np.float64], min_lift: float
) -> tuple[tuple[NDArray[np.int64], ...], float]:
    """The pairs whose lift may pass ``min_lift``, and the highest lift of any pair.

    A pair's lift is its count times the ``rarity`` of both its values. Those within rounding of
    ``min_lift`` are included. The pairs come as their sources, their targets and their counts.
    """
    starts, targets = counts.indptr.astype(np.int64), counts.indices.astype(np.int64, copy=False)
    near = np.empty(counts.nnz, dtype=np.bool_)
    highest = _mark_lifted(starts, targets, counts.data, rarity, min_lift * (1 - _MARGIN), near)
    places = np.flatnonzero(near)
    sources = np.searchsorted(starts, places, side="right") - 1
    return (sources, targets[places], counts.data[places]), highest


@kernel
def _mark_lifted(
    starts: NDArray[np.int64],
    targets: NDArray[np.int64],
    supports: NDArray[np.int64],
    rarity: NDArray[np.float64],
    min_lift: float,
    marked: NDArray[np.bool_],
) -> float:
    """Mark the pairs whose lift passes ``min_lift``, and return the highest lift."""
    highest = 0.0
    for source in range(len(rarity)):
        for place in range(starts[source], starts[source + 1]):
            lift = supports[place] * rarity[source] * rarity[targets[place]]
            marked[place] = lift > min_lift
            if lift > highest:
                highest = lift
    return highest


@kernel
def _log_shares(
    starts: NDArray[np.int64],
    members: NDArray[np.int32],
    owners: NDArray[np.int32],
    shares: NDArray[np.float64],
) -> NDArray[np.float64]:
    """The logarithm of each box's expected share of the rows."""
    logs = np.empty(len(starts) - 1)
    for box in range(len(logs)):
        logs[box] = share = 0.0
        for place in range(starts[box], starts[box + 1]):
            share += shares[members[place]]
            if place + 1 == starts[box + 1] or owners[members[place + 1]] != owners[members[place]]:
                logs[box] += math.log(share)
                share = 0.0
    return logs
