"""How far the clusters of two clusterings hold the same rows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphclust.arrays import Ints
from graphclust.errors import LimitError
from graphclust.threads import in_threads, spans

# Bounds how often a row is in both a cluster of one clustering and a cluster of the other.
MAX_MEETINGS = 2 * 10**9
_PAIRS_AT_ONCE = 4_000_000


def jaccards(
    ours: Sequence[Ints],
    theirs: Sequence[Ints],
    weights: NDArray[np.float64],
    least: float = np.inf,
) -> sparse.coo_array:
    """Ours × theirs: the weight of the rows in both clusters, over that of those in either.

    Only each of ours' highest are kept, and those that reach ``least``.
    """
    one, other = (_membership(each, len(weights)) for each in (ours, theirs))
    if one.sum(axis=0) @ other.sum(axis=0) > MAX_MEETINGS:
        raise LimitError(
            f"{len(ours):,} clusters overlap too much to be matched with {len(theirs):,} others. "
            "Make a run with fewer, such as with a higher min_share or alpha."
        )
    by_row, their_sizes = other.T.tocsr(), other @ weights

    def of_some(some: slice) -> sparse.coo_array:
        weighted = one[some].multiply(weights).tocsr()
        shared = (weighted @ by_row).tocoo()
        either = weighted.sum(axis=1)[shared.row] + their_sizes[shared.col] - shared.data
        found, highest = shared.data / np.maximum(either, 1e-300), np.zeros(shared.shape[0])
        np.maximum.at(highest, shared.row, found)
        kept = found >= np.minimum(highest, least)[shared.row]
        return sparse.coo_array((found[kept], (shared.row[kept], shared.col[kept])), shared.shape)

    blocks = spans(len(ours), _PAIRS_AT_ONCE // (len(theirs) + 1) + 1) or [slice(0)]
    return sparse.vstack(in_threads(of_some, blocks), format="coo")


def _membership(clusters: Sequence[Ints], n_rows: int) -> sparse.csr_array:
    rows = np.concatenate([np.zeros(0, np.int64), *clusters])
    ends = np.cumsum([0, *map(len, clusters)])
    return sparse.csr_array((np.ones(len(rows)), rows, ends), shape=(len(clusters), n_rows))
