"""Whether two things meet more often than chance, from a 2 × 2 table."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import rel_entr

Floats = NDArray[np.float64]


def z_scores(together: Floats, one: Floats, other: Floats, total: Floats) -> Floats:
    """The signed root of the G statistic, corrected for continuity: close to Fisher's test.

    Of ``total`` rows, ``one`` have the first thing, ``other`` the second, and ``together`` both.
    """
    expected = one * other / total
    excess = together - expected
    together = expected + np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)

    def cells(both: Floats) -> Floats:
        return np.maximum([both, one - both, other - both, total - one - other + both], 1e-12)

    divergence = rel_entr(cells(together), cells(expected)).sum(axis=0)
    return (np.sign(excess) * np.sqrt(2 * np.maximum(divergence, 0))).round(6)
