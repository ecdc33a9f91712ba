"""What the pair counts say: which values are linked, and which columns only repeat another."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtr, rel_entr

from graphclust.explain import by_content
from graphclust.mining.links import Links
from graphclust.mining.pairs import pair_count_bands
from graphclust.mining.vertex_sets import owners_of
from graphclust.mixture.coding import Floats, Ints
from graphclust.table.rows import Table
from graphclust.threads import in_threads, spans

MAX_LINKS = 2000
LEAST_LIFT = 1.2
FALSE_DISCOVERY_RATE = 0.05
# With fewer rows a value than this, a column may determine another by chance alone.
_ROWS_A_VALUE = 20
_LEAST_OVERLAP = 0.9
_PAIRS_AT_ONCE = 1 << 18
# Pairs are held as five rows: source, target, support, lift and z-score.
_NO_PAIRS = np.empty((5, 0))

# For each column that only repeats another, that other; both by position.
Repeats = dict[int, int]


@dataclass(frozen=True)
class Pairs:
    """The links, strongest first, and the repeated columns."""

    links: Links
    repeats: Repeats


def study_pairs(table: Table) -> Pairs:
    """Link values that meet more often than their own shares predict, and significantly so."""
    places = np.argsort(by_content(table.variables))
    found, determined = [], []
    for counts in pair_count_bands(table):
        if counts.nnz:
            band = _Band(table, counts)
            strongest = partial(band.strongest, places)
            found += in_threads(strongest, spans(counts.nnz, _PAIRS_AT_ONCE))
            determined += band.determined()
    source, target, support, lift, z_scores = _strongest(
        table, places, np.hstack([_NO_PAIRS, *found])
    )

    # Control the false discovery rate (Benjamini and Hochberg, 1995).
    n_tests = max((table.sizes.sum() ** 2 - np.sum(table.sizes**2)) / 2, 1)
    passes = ndtr(-z_scores) <= FALSE_DISCOVERY_RATE * np.arange(1, len(lift) + 1) / n_tests
    kept = slice(np.flatnonzero(passes).max(initial=-1) + 1)
    source, target, support = (each[kept].astype(np.int64) for each in (source, target, support))
    links = Links(source, target, support, lift[kept])

    def rank(column: int) -> tuple[int, int, int]:
        return table.sizes[column], sum(table.variables[column].supports), places[column]

    determined.sort(key=lambda pair: rank(pair[0]))
    return Pairs(links, {copy: by for by, copy in determined if rank(copy) < rank(by)})


class _Band:
    """Some pair counts, with their margins among the rows that have both columns."""

    def __init__(self, table: Table, counts: sparse.csr_array) -> None:
        self.table, self.pairs, self.owners = table, counts.tocoo(copy=False), owners_of(table)
        vertices = np.arange(len(self.owners))
        self.member = sparse.csr_array((np.ones_like(vertices), (vertices, self.owners)))
        self.member.resize(len(vertices), len(table.sizes))
        self.counts = counts
        self.margins = counts @ self.member + (self.member.T.tocsr() @ counts).T.tocsr()
        self.margins.sort_indices()
        self.both = self.member.T.tocsr() @ self.margins
        self.both.sort_indices()
        self.ticks = np.array([each.is_set for each in table.variables])
        self.known = self.member.T @ table.supports

    def strongest(self, places: Ints, some: slice) -> Floats:
        """The most significant of some pairs, among those whose lift is above `LEAST_LIFT`."""
        often = self.pairs.data[some] > 1
        source, target, support = (x[some][often] for x in (*self.pairs.coords, self.pairs.data))
        if not len(support):
            return _NO_PAIRS
        left, right = self.owners[source], self.owners[target]
        # Gaps are left out, or rows that skip many questions would link every pair of answers.
        of_source = np.where(
            self.ticks[right], self.table.supports[source], self.margins[source, right]
        )
        of_target = np.where(
            self.ticks[left], self.table.supports[target], self.margins[target, left]
        )
        answered = np.where(self.ticks, self.table.n_rows, self.known)
        total = np.where(
            self.ticks[left] | self.ticks[right],
            np.minimum(answered[left], answered[right]),
            self.both[left, right],
        )
        lift = support * total.astype(float) / (of_source.astype(float) * of_target)
        high = lift > LEAST_LIFT
        z_scores = _root_g_statistic(
            *(x[high].astype(float) for x in (support, of_source, of_target, total))
        )
        lifted = np.array([source[high], target[high], support[high], lift[high], z_scores])
        return _strongest(self.table, places, lifted)

    def determined(self) -> list[tuple[int, int]]:
        """Pairs of columns in which each value of the first meets one value of the second."""
        sizes, both = self.table.sizes, self.both.tocoo()
        first, second = both.coords
        met = self.member.T @ (self.counts.sign() @ self.member)
        seen = (self.member.T @ self.margins.sign()).tocsr()
        holds = (met + met.T).tocsr()[first, second] == seen[first, second]
        holds &= seen[second, first] == sizes[second]
        holds &= both.data >= _LEAST_OVERLAP * self.known[second]
        holds &= (sizes[first] == sizes[second]) | (both.data >= _ROWS_A_VALUE * sizes[first])
        same_ticks = self.ticks[first] & (both.data == self.known[first])
        same_ticks &= (both.data == self.known[second]) & (both.data < self.table.n_rows)
        # One value follows from any column, which is worth no remark.
        holds &= (sizes[second] > 1) | same_ticks
        return list(zip(first[holds].tolist(), second[holds].tolist(), strict=True))


def _root_g_statistic(together: Floats, one: Floats, other: Floats, total: Floats) -> Floats:
    """A z-score for a 2 × 2 table. With its continuity correction it is close to Fisher's test."""
    expected = one * other / total
    together = np.maximum(together - 0.5, expected)

    def cells(both: Floats) -> NDArray[np.float64]:
        return np.array([both, one - both, other - both, total - one - other + both])

    divergence = rel_entr(cells(together), cells(expected)).sum(axis=0)
    return np.sqrt(2 * np.maximum(divergence, 0)).round(6)


def _strongest(table: Table, places: Ints, pairs: Floats) -> Floats:
    """The `MAX_LINKS` most significant. Ties fall the same way wherever the columns are."""
    if pairs.shape[1] > MAX_LINKS:
        pairs = pairs[:, pairs[-1] >= np.partition(pairs[-1], -MAX_LINKS)[-MAX_LINKS]]
    ranks = np.argsort(np.argsort(places[owners_of(table)], kind="stable"))
    ends = np.sort(ranks[pairs[:2].astype(np.int64)], axis=0)
    return pairs[:, np.lexsort((*ends, -pairs[-1]))[:MAX_LINKS]]
