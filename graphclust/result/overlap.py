"""How far the clusters of two clusterings hold the same rows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Positions = NDArray[np.int64]


def jaccards(
    ours: Sequence[Positions], theirs: Sequence[Positions], weights: NDArray[np.float64]
) -> sparse.coo_array:
    """Ours × theirs: the weight of the rows in both clusters, over that of those in either."""
    one, other = (_membership(each, len(weights)) for each in (ours, theirs))
    shared = (one.multiply(weights).tocsr() @ other.T).tocoo()
    either = (one @ weights)[shared.row] + (other @ weights)[shared.col] - shared.data
    return sparse.coo_array((shared.data / np.maximum(either, 1e-300), shared.coords), shared.shape)


def _membership(clusters: Sequence[Positions], n_rows: int) -> sparse.csr_array:
    rows = np.concatenate([np.zeros(0, np.int64), *clusters])
    ends = np.cumsum([0, *map(len, clusters)])
    return sparse.csr_array((np.ones(len(rows)), rows, ends), shape=(len(clusters), n_rows))
