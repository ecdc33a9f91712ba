"""One test of whether anything is left to explain, where no single column stands out.

It sums the squared score tests of all the columns within the groups. Columns are related, so the
sum's distribution is matched by its mean and variance: Satterthwaite (1946).
"""

import numpy as np
from scipy.special import chdtrc

from graphclust.algorithms.subgroups.bins import Bytes
from graphclust.algorithms.subgroups.rows import Rows
from graphclust.arrays import Floats

LEVEL = 0.015
# A term needs this much variance, in cases, for its score to be near normal.
_MIN_VARIANCE = 1.0
# Rows times pairs of terms. In a larger table, what matters stands out by itself.
_MAX_WORK = 2 * 10**8


def is_any_left(rows: Rows, groups: Bytes, rates: Floats, scale: float) -> bool:
    n_terms = sum(each.n_bins - max(each.n_steps - 1, 0) for each in rows.variables)
    if len(groups) * max(n_terms, 100) ** 2 > _MAX_WORK:
        return False
    weights, scores = rows.pairs.T
    terms = _terms(rows)
    for members in (groups == each for each in np.unique(groups)):
        terms[members] -= np.average(terms[members], axis=0, weights=weights[members])
    variances = weights * (rates * (1 - rates))[groups]
    covariances = np.einsum("ri,rj", terms, terms * variances[:, None])
    is_used = covariances.diagonal() >= _MIN_VARIANCE
    if not is_used.any():
        return False
    spreads = np.sqrt(covariances.diagonal()[is_used])
    squares = np.sum((np.einsum("r,ri", scores, terms)[is_used] / spreads) ** 2) * scale
    factor = np.sum((covariances[is_used][:, is_used] / np.outer(spreads, spreads)) ** 2)
    factor /= len(spreads)
    return bool(chdtrc(len(spreads) / factor, squares / factor) < LEVEL)


def _terms(rows: Rows) -> Floats:
    """Rows × terms: for a scale its rank, from -1 to 1, and for any other bin a flag."""
    terms = []
    for start, variable in zip(rows.starts, rows.variables, strict=False):
        of_bins = np.eye(variable.n_bins)[:, max(variable.n_steps, int(variable.n_bins == 2)) :]
        if variable.n_steps > 1:
            sizes, ranks = (
                rows.overall[start : start + variable.n_steps, 0],
                np.zeros(variable.n_bins),
            )
            ranks[: len(sizes)] = (2 * sizes.cumsum() - sizes) / sizes.sum() - 1
            of_bins = np.column_stack([ranks, of_bins])
        terms.append(of_bins[variable.bins])
    return np.hstack(terms)
