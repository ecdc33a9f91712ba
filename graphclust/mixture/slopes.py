"""Numbers that are correlated within segments are counted once, by regression.

Each score is replaced by what is left of it after a few earlier ones have predicted it, with the
same slopes in every segment. This is a sparse Cholesky factor of the segments' shared covariance
(Pourahmadi, 1999). It changes no volume, so fits with different slopes have comparable evidence.
"""

import numpy as np

from graphclust.arrays import Floats

# These two bound the time of `fit_slopes`, which grows with the square of each.
MAX_REGRESSED = 128
MAX_PREDICTORS = 6
# Gauss–Seidel sweeps that fill a row's blanks, in runs that were stored with a whole precision.
_FILL_SWEEPS = 3


def covariance(scores: Floats, weighted: Floats, floors: Floats) -> Floats:
    """Within segments. ``weighted`` is each row's weight in each segment."""
    sums, sizes = weighted.T @ scores, weighted.sum(axis=0)
    scatter = (scores.T * weighted.sum(axis=1)) @ scores - (sums.T / (sizes + 1e-9)) @ sums
    return scatter / sizes.sum() + np.diag(floors)


def filled(scores: Floats, precision: Floats) -> Floats:
    """With each blank as the row's earlier scores predict it, so that it can predict in turn.

    A later score would predict itself through the blank, and slopes would seem to explain more
    than they do. So a new fit's ``precision`` is the lower triangular factor of one.
    """
    is_blank = np.isnan(scores)
    scores = np.asfortranarray(np.where(is_blank, 0, scores))
    for column in np.tile(np.flatnonzero(is_blank.any(axis=0)), fill_sweeps(precision)):
        weights = precision[column] / precision[column, column]
        scores[:, column] -= scores @ weights * is_blank[:, column]
    return scores


def fill_sweeps(precision: Floats) -> int:
    return _FILL_SWEEPS if np.triu(precision, 1).any() else 1


def fit_slopes(within: Floats, n_rows: float) -> Floats:
    """Predictors × columns, by forward selection on BIC for all the columns at once."""
    columns = np.arange(len(within))
    is_open = columns < columns[:, None]
    # For each column, what its predictors so far leave of its covariances and of every variance.
    covariances, variances = within.copy(), np.tile(within.diagonal(), (len(within), 1))
    factors, chosen = np.zeros((0, *within.shape)), np.zeros(within.shape, dtype=bool)
    for _ in range(MAX_PREDICTORS):
        explained = is_open * covariances**2 / np.maximum(variances, 1e-9)
        best = explained.argmax(axis=1)
        share = explained[columns, best] / variances[columns, columns]
        pays = -n_rows * np.log1p(-share.clip(max=1 - 1e-9)) > 2 * price(n_rows, len(within))
        if not pays.any():
            break
        factor = within[best] - np.einsum("tj,tjc->jc", factors[:, columns, best], factors)
        factor *= (pays / np.sqrt(np.maximum(variances[columns, best], 1e-9)))[:, None]
        factors = np.concatenate([factors, factor[None]])
        covariances -= factor * factor.diagonal()[:, None]
        variances -= factor**2
        chosen[columns[pays], best[pays]], is_open[columns, best] = True, False
    slopes = np.zeros_like(within)
    for column in np.flatnonzero(chosen.any(axis=1)):
        used = np.flatnonzero(chosen[column])
        slopes[used, column] = np.linalg.solve(within[used][:, used], within[used, column])
    return slopes


def price(n_rows: float, n_columns: int) -> float:
    """The nats that one slope costs: its size, as in BIC, and which column it is on."""
    return float(np.log(max(n_rows, 2) * max(n_columns, 1)) / 2)
