"""Whether two things meet more often than chance, and whether two means differ."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, ndtri_exp, rel_entr, stdtr

from graphclust.arrays import Floats

# Two values are linked only if they meet over this many times as often as their shares predict.
LEAST_LIFT = 1.2
FALSE_DISCOVERY_RATE = 0.05
# The chance of passing anything at all, in a family of tests in which nothing differs.
FAMILY_ERROR = 0.05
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


def t_as_z(gap: Floats, sizes: Floats, variances: Floats) -> Floats:
    """The z that is as unlikely as a gap between two means. The others are 2 × anything.

    It is Welch's t or Student's, whichever says less: Welch's alone trusts a few rows that happen
    to agree, and Student's a small group that is more spread out than the rest.
    """
    with np.errstate(all="ignore"):
        errors, freedom = variances / sizes, sizes.sum(axis=0) - 2
        pooled = ((sizes - 1) * variances).sum(axis=0) / freedom
        welch = errors.sum(axis=0) ** 2 / (errors**2 / (sizes - 1)).sum(axis=0)
        tails = np.fmax(
            stdtr(welch, -np.abs(gap) / np.sqrt(errors.sum(axis=0))),
            stdtr(freedom, -np.abs(gap) / np.sqrt(pooled * (1 / sizes).sum(axis=0))),
        )
        z = -np.sign(gap) * ndtri(np.maximum(tails, 1e-300))
    return np.where((sizes > 1).all(axis=0), np.nan_to_num(z), 0)


def least_z(n_tests: float, log_choices: Floats | float = 0) -> Floats:
    """Bonferroni's bound for a family of two-sided tests, each the best of so many choices."""
    return np.asarray(-ndtri_exp(np.log(FAMILY_ERROR / 2 / max(n_tests, 1)) - log_choices))


def count_links(falling_z: Floats, sizes: NDArray[np.int64]) -> int:
    """How many pairs pass at the false discovery rate (Benjamini and Hochberg, 1995).

    Every two values of different variables are a test. ``sizes`` has each variable's values.
    """
    n_tests = max((sizes.sum() ** 2 - np.sum(sizes**2)) / 2, 1)
    passes = ndtr(-falling_z) <= FALSE_DISCOVERY_RATE * np.arange(1, len(falling_z) + 1) / n_tests
    return int(np.flatnonzero(passes).max(initial=-1)) + 1
