"""The convergent STIRR of Zhang, Fu, Cai and Heng (2000), as we recall it.

All weights are updated at once by the symmetric matrix of how often two values share a row, and
are normalised together. That is orthogonal iteration, so the basins become the matrix's leading
eigenvectors.

Ours: the diagonal is each value's own count, which makes the matrix XᵀX and so positive
semi-definite. A few spare basins and a Rayleigh–Ritz step make close eigenvalues part sooner.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphclust.errors import LimitError
from graphclust.mining.pairs import pair_count_bands
from graphclust.table.rows import EncodedTable

MAX_PAIRS = 50_000_000

_SPARE_VECTORS = 6
# A round makes as many updates as this work allows, and at most _MOST_UPDATES.
_WORK_A_ROUND = 100_000_000
_MOST_UPDATES = 50
# A residual or an eigenvalue counts as zero below this share of the largest eigenvalue.
_TOLERANCE = 1e-9


def leading_eigenvectors(
    table: EncodedTable, count: int, max_rounds: int, random: np.random.Generator
) -> tuple[NDArray[np.float64], int, bool]:
    """The basins × values weights, the rounds that they took, and whether they settled."""
    matrix = _cooccurrences(table)
    n_values = matrix.shape[0]
    vectors = random.random((n_values, min(count + _SPARE_VECTORS, n_values)))
    updates = int(np.clip(_WORK_A_ROUND // max(matrix.nnz * vectors.shape[1], 1), 1, _MOST_UPDATES))
    rounds, converged = 0, False
    while rounds < max_rounds and not converged:
        for _ in range(updates):
            vectors = np.linalg.qr(matrix @ vectors)[0]
        images = matrix @ vectors
        values, turns = (each[..., ::-1] for each in np.linalg.eigh(vectors.T @ images))
        vectors, least = vectors @ turns, _TOLERANCE * values[0]
        rounds += 1
        converged = np.abs(images @ turns - vectors * values)[:, :count].max() <= least
    basins = np.zeros((count, n_values))
    for basin, vector, value in zip(basins, vectors.T, values, strict=False):
        basin[:] = vector * np.sign(vector[np.abs(vector).round(6).argmax()]) * (value > least)
    return basins, rounds, bool(converged)


def _cooccurrences(table: EncodedTable) -> sparse.csr_array:
    upper = sparse.csr_array((table.offsets[-1],) * 2, dtype=np.float64)
    for band in pair_count_bands(table):
        upper += band
        if upper.nnz > MAX_PAIRS:
            raise LimitError(
                f"Over {MAX_PAIRS:,} pairs of values share a row. "
                "Use method='gibson', which keeps none, or cluster fewer columns."
            )
    return (upper + upper.T + sparse.diags_array(table.supports.astype(np.float64))).tocsr()
