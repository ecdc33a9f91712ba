"""Rows that answered too little to be placed: screened out, or gone after the first page."""

from functools import reduce

import numpy as np

from graphclust.arrays import Flags, Floats

# The row at this quantile of answers is a full one. A short row has under half as many.
_FULL_ROW_QUANTILE = 0.9
# Fewer short rows than this are not worth a cluster.
_MIN_ROWS = 5
# Scattered gaps make some rows short too, so a group must be this many times as large.
_MIN_TIMES_CHANCE = 3


def short_below(answered: Flags, weights: Floats, strengths: Floats, min_share: float) -> float:
    """The number of answers under which a row is short, or 0 if such rows are no group.

    ``answered`` is rows × columns. ``strengths`` says how closely each column relates to another.
    """
    n_answers = answered.sum(axis=1)
    few = np.quantile(n_answers, _FULL_ROW_QUANTILE, weights=weights, method="inverted_cdf") / 2
    is_short = (n_answers > 0) & (n_answers < few)
    if weights @ is_short < max(min_share * weights.sum(), _MIN_ROWS):
        return 0.0
    of_short, of_others = (
        np.average(answered, 0, weights * each) for each in (is_short, ~is_short)
    )
    # Rows that skipped only questions which bear on nothing else can be placed after all.
    if 2 * of_short @ strengths > of_others @ strengths:
        return 0.0
    chances = reduce(
        np.convolve, ([1 - rate, rate] for rate in of_others[of_others > 0]), np.ones(1)
    )
    by_chance = chances[: int(np.ceil(few))].sum() * weights.sum()
    return float(few) if weights @ is_short >= _MIN_TIMES_CHANCE * by_chance else 0.0
