"""What the pair counts tell Patterns: which values are linked, and which follow from others."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import ndtri

from graphclust.mining.density import Density
from graphclust.mining.links import Links
from graphclust.mining.pairs import pair_count_bands
from graphclust.mining.vertex_sets import VertexSets, owners_of
from graphclust.result.significance import FALSE_DISCOVERY_RATE, count_links, z_scores
from graphclust.table.rows import Table
from graphclust.threads import in_threads, spans

_PAIRS_AT_ONCE = 1 << 18
# A column follows from another if knowing that one removes this share of the wrong guesses.
_LEAST_LAMBDA = 0.9
# Rarer values predict anything, so they do not count, and the others must fill half the column.
_TELLING_ROWS = 5


def links_and_implications(table: Table, density: Density) -> tuple[Links, dict[int, set[int]]]:
    """The significant links; and for a value, those that follow from it as their columns do."""
    found, implied = [np.empty((4, 0))], dict[int, set[int]]()
    for counts in pair_count_bands(table):
        pairs = counts.tocoo(copy=False)
        found += in_threads(
            lambda some, pairs=pairs: _lifted(table, density, pairs, some),  # type: ignore[misc]
            spans(pairs.nnz, _PAIRS_AT_ONCE),
        )
        for given, following in (pairs.coords, pairs.coords[::-1]):
            for one, other in _implications(table, given, following, pairs.data):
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
    ends = np.column_stack([source, target]).astype(np.int32).ravel()
    dense = density.is_dense(VertexSets(np.arange(0, len(ends) + 1, 2), ends), support)
    source, target, support = source[dense], target[dense], support[dense]
    margins = support, table.supports[source], table.supports[target], np.array(table.n_rows)
    z = z_scores(*(each.astype(float) for each in margins))
    return np.array([source, target, support, z])[:, z >= -ndtri(FALSE_DISCOVERY_RATE)]


def _implications(
    table: Table,
    given: NDArray[np.integer],
    following: NDArray[np.integer],
    counts: NDArray[np.int64],
) -> list[list[int]]:
    """Each value with its usual one in a column that follows from its own.

    The test is Goodman and Kruskal's λ.
    """
    owners, n_variables = owners_of(table).astype(np.int64), len(table.sizes)
    varies = table.sizes[owners] > 1
    kept = (varies & (table.supports >= _TELLING_ROWS))[given] & varies[following]
    given, following, counts = given[kept], following[kept], counts[kept]
    if not len(counts):
        return []
    cells = given.astype(np.int64) * n_variables + owners[following]
    order = np.lexsort((-counts, cells))
    firsts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    usual, answered = order[firsts], np.add.reduceat(counts[order], firsts)
    both, place = np.unique(
        owners[given[usual]] * n_variables + owners[following[usual]], return_inverse=True
    )
    right, total = np.bincount(place, counts[usual]), np.bincount(place, answered)
    filled = np.bincount(owners, table.supports)
    wrong_guesses = 1 - np.maximum.reduceat(table.supports, table.offsets[:-1]) / filled
    known, guessed = np.divmod(both, n_variables)
    follows = (1 - right / total <= (1 - _LEAST_LAMBDA) * wrong_guesses[guessed]) & (
        2 * total >= np.minimum(filled[known], filled[guessed])
    )
    usual = usual[follows[place]]
    return np.column_stack([given[usual], following[usual]]).tolist()
