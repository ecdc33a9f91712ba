"""Whether two things meet more often than chance, from a 2 × 2 table."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, rel_entr

from graphclust.arrays import Floats

# Two values are linked only if they meet over this many times as often as their shares predict.
LEAST_LIFT = 1.2
FALSE_DISCOVERY_RATE = 0.05
# A combination of values in fewer rows than this says little.
LEAST_ROWS = 5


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


def count_links(falling_z: Floats, sizes: NDArray[np.int64]) -> int:
    """How many pairs pass at the false discovery rate (Benjamini and Hochberg, 1995).

    Every two values of different variables are a test. ``sizes`` has each variable's values.
    """
    n_tests = max((sizes.sum() ** 2 - np.sum(sizes**2)) / 2, 1)
    passes = ndtr(-falling_z) <= FALSE_DISCOVERY_RATE * np.arange(1, len(falling_z) + 1) / n_tests
    return int(np.flatnonzero(passes).max(initial=-1)) + 1
