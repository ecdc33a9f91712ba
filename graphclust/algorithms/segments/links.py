"""The edges of the graph that a run stores: values that meet significantly often.

The fit asks only whether there is any.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import sparse

from graphclust.arrays import Floats, Ints
from graphclust.explain import by_content
from graphclust.mining.density import lifted_pairs
from graphclust.mining.links import Links
from graphclust.mining.pairs import pair_count_bands
from graphclust.mining.vertex_sets import owners_of
from graphclust.result.significance import LEAST_LIFT, count_links, z_scores
from graphclust.table.rows import Table
from graphclust.table.schema import Outline
from graphclust.table.weights import counted_rows, weighted_variables
from graphclust.threads import in_threads, spans

# A store keeps the most significant, as more would slow each write and crowd each drawing.
MAX_LINKS = 2000
# Pairs grow with the square of the variables, so no more than this many are linked.
MAX_LINKED = 300
_PAIRS_AT_ONCE = 1 << 18
# Pairs are held as five rows: source, target, support, lift and z-score.
_NO_PAIRS = np.empty((5, 0))


def find_links(table: Table, variables: Sequence[int]) -> Links:
    """Link values that meet more often than their own shares predict, strongest first.

    Only the first `MAX_LINKED` of ``variables`` take part. Counts are weights here, and sampling
    weights are not, as a link's support is a number of rows.
    """
    chosen, as_counted = np.sort(variables[:MAX_LINKED]), weighted_variables(table)
    outline = Outline(as_counted, counted_rows(table), table.options)
    places, found = np.argsort(by_content(as_counted)), []
    for counts in pair_count_bands(table, chosen):
        if counts.nnz:
            band = _Band(outline, counts)
            some = spans(len(band.pairs[0]), _PAIRS_AT_ONCE)
            found += in_threads(partial(band.strongest, places), some)
    source, target, support, lift, z = _strongest(outline, places, np.hstack([_NO_PAIRS, *found]))
    kept = slice(count_links(z, table.sizes))
    source, target, support = (each[kept].astype(np.int64) for each in (source, target, support))
    return Links(source, target, support, lift[kept])


class _Band:
    """Some pair counts, with their margins among the rows that have both columns."""

    def __init__(self, table: Outline, counts: sparse.csr_array) -> None:
        self.table, self.owners = table, owners_of(table)
        vertices = np.arange(len(self.owners))
        self.member = sparse.csr_array((np.ones_like(vertices), (vertices, self.owners)))
        self.member.resize(len(vertices), len(table.sizes))
        self.margins = counts @ self.member + (self.member.T.tocsr() @ counts).T.tocsr()
        self.margins.sort_indices()
        self.both = self.member.T.tocsr() @ self.margins
        self.both.sort_indices()
        self.ticks = np.array([each.is_set for each in table.variables])
        self.known = self.member.T @ table.supports
        # No gaps can take more than this from a margin, so most pairs need no closer look.
        gaps = table.n_rows - self.known[~self.ticks].min(initial=table.n_rows)
        rarity = np.sqrt(table.n_rows) / np.maximum(table.supports - gaps, 1)
        self.pairs, _ = lifted_pairs(counts, rarity, LEAST_LIFT)

    def strongest(self, places: Ints, some: slice) -> Floats:
        """The most significant of some pairs, among those whose lift is above `LEAST_LIFT`."""
        often = self.pairs[2][some] > 1
        source, target, support = (x[some][often] for x in self.pairs)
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
        z = z_scores(*(x[high].astype(float) for x in (support, of_source, of_target, total)))
        lifted = np.array([source[high], target[high], support[high], lift[high], z])
        return _strongest(self.table, places, lifted)


def _strongest(table: Outline, places: Ints, pairs: Floats) -> Floats:
    """The `MAX_LINKS` most significant. Redundancy fall the same way wherever the columns are."""
    if pairs.shape[1] > MAX_LINKS:
        pairs = pairs[:, pairs[-1] >= np.partition(pairs[-1], -MAX_LINKS)[-MAX_LINKS]]
    ranks = np.argsort(np.argsort(places[owners_of(table)], kind="stable"))
    ends = np.sort(ranks[pairs[:2].astype(np.int64)], axis=0)
    return pairs[:, np.lexsort((*ends, -pairs[-1]))[:MAX_LINKS]]
