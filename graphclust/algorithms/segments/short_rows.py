"""Rows that answered too little to be placed: screened out, or gone after the first page."""

from functools import reduce

import numpy as np

from graphclust.arrays import Flags, Floats

# A row is short if it has under half the answers of the row at this quantile.
_FULL_ROW = 0.9
# Short rows are a group if they are this many, and this many times what scattered gaps would give.
_LEAST_ROWS = 5
_BEYOND_CHANCE = 3


def few_answers(answered: Flags, weights: Floats, ties: Floats, least_share: float) -> float:
    """The number of answers under which a row is short, or 0 if such rows are no group.

    ``answered`` is rows × columns. ``ties`` says how strongly each column is related to another.
    """
    n_answers = answered.sum(axis=1)
    few = np.quantile(n_answers, _FULL_ROW, weights=weights, method="inverted_cdf") / 2
    is_short = (n_answers > 0) & (n_answers < few)
    if weights @ is_short < max(least_share * weights.sum(), _LEAST_ROWS):
        return 0.0
    of_short, of_others = (
        np.average(answered, 0, weights * each) for each in (is_short, ~is_short)
    )
    # Rows that skipped only questions which bear on nothing else can be placed after all.
    if 2 * of_short @ ties > of_others @ ties:
        return 0.0
    chances = reduce(
        np.convolve, ([1 - rate, rate] for rate in of_others[of_others > 0]), np.ones(1)
    )
    by_chance = chances[: int(np.ceil(few))].sum() * weights.sum()
    return float(few) if weights @ is_short >= _BEYOND_CHANCE * by_chance else 0.0
