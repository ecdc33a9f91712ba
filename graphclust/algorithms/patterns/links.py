"""What the pair counts tell Patterns: which values are linked, and which follow from others."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri

from graphclust.errors import LimitError
from graphclust.mining.density import MAX_EDGES, Density
from graphclust.mining.links import Links
from graphclust.mining.pairs import pair_count_bands
from graphclust.mining.vertex_sets import VertexSets, owners_of
from graphclust.result.significance import FALSE_DISCOVERY_RATE, count_links, z_scores
from graphclust.table.rows import Table
from graphclust.threads import in_threads, spans

_PAIRS_AT_ONCE = 1 << 18
# A column follows from another if knowing that one removes this share of the wrong guesses.
_LEAST_LAMBDA = 0.9
# A value in fewer rows predicts any column by chance, so it is left out of that test.
_TELLING_ROWS = 5


def links_and_implications(table: Table, density: Density) -> tuple[Links, dict[int, set[int]]]:
    """The significant links; and for a value, those that follow from it as their columns do."""
    found, implied = [np.empty((4, 0))], dict[int, set[int]]()
    for counts in pair_count_bands(table):
        pairs = counts.tocoo(copy=False)
        some = spans(pairs.nnz, _PAIRS_AT_ONCE)
        # Threads only slow down the work on so few pairs.
        spread = map if len(some) == 1 else in_threads
        found += spread(partial(_lifted, table, density, pairs), some)
        if sum(each.shape[1] for each in found) > MAX_EDGES:
            raise LimitError(
                f"Over {MAX_EDGES:,} pairs may be linked. Raise alpha, or use fewer columns."
            )
        for way in spread(partial(_implications, table), [pairs, pairs.T]):
            for one, other in way:
                implied.setdefault(one, set()).add(other)
    lifted = np.hstack(found)
    lifted = lifted[:, np.argsort(-lifted[-1], kind="stable")]
    source, target, support = lifted[:3, : count_links(lifted[-1], table.sizes)].astype(np.int64)
    lift = support / table.supports[source] / table.supports[target] * table.n_rows
    return Links(source, target, support, lift), implied


def _lifted(
    table: Table, density: Density, pairs: sparse.coo_array, some: slice
) -> NDArray[np.float64]:
    """Source, target, support and z-score of the pairs that pass alpha and may be significant."""
    often = pairs.data[some] > 1
    source, target, support = (each[some][often] for each in (*pairs.coords, pairs.data))
    dense = density.is_dense(VertexSets.of_pairs(source, target), support)
    source, target, support = source[dense], target[dense], support[dense]
    margins = support, table.supports[source], table.supports[target], np.array(table.n_rows)
    z = z_scores(*(each.astype(float) for each in margins))
    return np.array([source, target, support, z])[:, z >= -ndtri(FALSE_DISCOVERY_RATE)]


def _implications(table: Table, pairs: sparse.coo_array) -> list[list[int]]:
    """Each value with its usual one in a column that follows from its own.

    The test is Goodman and Kruskal's λ.
    """
    owners, n_variables = owners_of(table).astype(np.int64), len(table.sizes)
    varies = table.sizes[owners] > 1
    kept = (varies & (table.supports >= _TELLING_ROWS))[pairs.row] & varies[pairs.col]
    if not kept.any():
        return []
    in_order = sparse.csr_array((pairs.data[kept], (pairs.row[kept], pairs.col[kept])), pairs.shape)
    in_order.sort_indices()
    (given, following), counts = in_order.tocoo().coords, in_order.data
    starts = np.diff(given.astype(np.int64) * n_variables + owners[following], prepend=-1) > 0
    firsts, group = np.flatnonzero(starts), starts.cumsum() - 1
    answered = np.add.reduceat(counts, firsts)
    usual = np.flatnonzero(2 * counts > answered[group])
    both, place = np.unique(
        owners[given[firsts]] * n_variables + owners[following[firsts]], return_inverse=True
    )
    right = np.bincount(place[group[usual]], counts[usual], len(both))
    total, filled = np.bincount(place, answered), np.bincount(owners, table.supports)
    wrong_guesses = 1 - np.maximum.reduceat(table.supports, table.offsets[:-1]) / filled
    known, guessed = np.divmod(both, n_variables)
    follows = 1 - right / total <= (1 - _LEAST_LAMBDA) * wrong_guesses[guessed]
    # The values that were tested must fill half of a column.
    follows &= 2 * total >= np.minimum(filled[known], filled[guessed])
    usual = usual[follows[place[group[usual]]]]
    return np.column_stack([given[usual], following[usual]]).tolist()
