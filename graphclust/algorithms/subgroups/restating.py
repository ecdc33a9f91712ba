"""Columns that only say the outcome again, such as the date of cancelling, for churn."""

import numpy as np
from scipy.special import entr

from graphclust.algorithms.subgroups.bins import Variable
from graphclust.algorithms.subgroups.rows import Rows
from graphclust.arrays import Floats
from graphclust.table.columns import MISSING

# The share of a rate's deviance that a column must explain. One that only says yes or no, or is
# filled or not, may disagree in about 1 row of 100. A mushroom's odor explains 0.91 with 9 values.
_BY_VALUES, _BY_TWO = 0.95, 0.85
# A column that is filled only on one side of the outcome, and in half of that side, need
# explain much less.
_PURE, _HALF, _BY_ONE_SIDE = 0.99, 0.5, 0.25
# The share of the variance of a number's scores.
_OF_AMOUNT = 0.97
# With less to explain than this many nats, a column may be exact by chance.
_MIN_DEVIANCE = 20
# The overall rate counts as this many rows of each bin.
_PRIOR_ROWS = 0.1


def restating(rows: Rows, is_rate: bool) -> list[Variable]:
    counts = np.split(rows.overall, rows.starts[1:])[:-1]
    pairs = zip(rows.variables, counts, strict=True)
    if is_rate:
        return [variable for variable, own in pairs if _restates_rate(variable, own)]
    weights, scores = rows.pairs.T
    squares = (scores**2 / weights).sum()
    return [variable for variable, own in pairs if _restates_amount(variable, own, squares)]


def _restates_rate(variable: Variable, counts: Floats) -> bool:
    everyone = counts.sum(axis=0)
    if (deviance := _deviance(everyone)) < _MIN_DEVIANCE:
        return False

    def explained(sides: Floats) -> float:
        return float(1 - np.min(_deviance(sides) + _deviance(everyone - sides)) / deviance)

    if _deviance_left_out(counts, everyone[1] / everyone[0]) <= (1 - _BY_VALUES) * deviance:
        return True
    if variable.n_steps and explained(counts[: variable.n_steps].cumsum(axis=0)) >= _BY_VALUES:
        return True
    if len(counts) == 2 and explained(counts[0]) >= _BY_TWO:
        return True
    if MISSING not in variable.codes:
        return False
    filled = everyone - counts[variable.n_steps + variable.codes.tolist().index(MISSING)]
    sides, all_sides = (np.array([cases, weight - cases]) for weight, cases in (filled, everyone))
    is_own = (sides >= _PURE * filled[0]) & (sides >= _HALF * all_sides)
    return explained(filled) >= (_BY_ONE_SIDE if is_own.any() else _BY_TWO)


def _deviance(counts: Floats) -> Floats:
    """In nats, for each pair of rows and cases."""
    weight, cases = counts[..., 0], counts[..., 1]
    return np.asarray(entr(cases) + entr(np.maximum(weight - cases, 0)) - entr(weight))


def _deviance_left_out(counts: Floats, rate: float) -> float:
    """Each row is predicted from the others in its bin, or many bins would explain anything."""
    sides = np.stack([counts[:, 1], counts[:, 0] - counts[:, 1]], axis=1)
    alike = np.maximum(sides - 1, 0) + _PRIOR_ROWS * np.array([rate, 1 - rate])
    others = np.maximum(counts[:, :1] - 1, 0) + _PRIOR_ROWS
    return float(-np.sum(sides * np.log(alike / others)))


def _restates_amount(variable: Variable, counts: Floats, squares: float) -> bool:
    """Only another scale can: a few kinds of row that explain a number are a finding."""
    n_rows, total = counts.sum(axis=0)
    if variable.n_steps < 3 or n_rows < 2 * _MIN_DEVIANCE:
        return False
    # Steps are joined until they have a few rows each, or they would fit any outcome.
    joined = np.arange(len(counts))
    joined[: variable.n_steps] = counts[: variable.n_steps, 0].cumsum() // 3 + len(counts)
    places = np.unique(joined, return_inverse=True)[1]
    weights, sums = (np.bincount(places, each) for each in counts.T)
    left = (squares - (sums**2 / weights).sum()) / max(n_rows - len(weights), 1)
    return bool(left <= (1 - _OF_AMOUNT) * (squares - total**2 / n_rows) / n_rows)
