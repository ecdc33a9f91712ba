"""Fits exponential tilts of a shared base: θₖ(v) ∝ base(v) · exp(aₖ·s(v) + bₖ·q(v)).

a and b have Gaussian priors, and are integrated out by Laplace's method.
"""

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel, subkernel
from graphclust.mixture.emissions.nominal import UNSEEN_ROWS

_NEWTON_STEPS = 12


def fit_tilts(
    counts: Floats, bounds: Ints, features: Floats, variances: Floats, base: Floats
) -> tuple[Floats, Floats, Floats]:
    """Log probabilities (values × segments), log marginals, and the log of a better base.

    ``bounds`` has each variable's first value, and then the number of values. ``features`` is
    values × (s, q), and ``variances`` is variables × (a, b). One whose variance is 0 is skipped.
    """
    counts, base = np.ascontiguousarray(counts.T), base.copy()
    logs, marginals = np.zeros_like(counts), np.zeros((len(variances), len(counts)))
    results = base, logs, marginals, *np.empty((2, len(base)))
    _fit_tilts(counts, bounds, features, variances, *results)
    return logs.T, marginals, base


@kernel
def _fit_tilts(
    counts: Floats,
    bounds: Ints,
    features: Floats,
    variances: Floats,
    base: Floats,
    logs: Floats,
    marginals: Floats,
    fitted: Floats,
    seen: Floats,
) -> None:
    """Fit each segment's tilt, then move the base by a step of iterative proportional fitting."""
    for variable in range(len(variances)):
        if not variances[variable, 0]:
            continue
        first, last, mean_a, mean_b = bounds[variable], bounds[variable + 1], 0.0, 0.0
        for k in range(len(counts)):
            a, b, marginals[variable, k] = _fit_tilt(
                counts[k], first, last, features, variances[variable], base, logs[k]
            )
            mean_a += a / len(counts)
            mean_b += b / len(counts)
        for value in range(first, last):
            # What all segments have in common belongs to the base.
            base[value] += mean_a * features[value, 0] + mean_b * features[value, 1]
            fitted[value], seen[value] = UNSEEN_ROWS * 1e-3, UNSEEN_ROWS
        for k in range(len(counts)):
            rows = 0.0
            for value in range(first, last):
                rows += counts[k, value]
            for value in range(first, last):
                seen[value] += counts[k, value]
                fitted[value] += rows * np.exp(logs[k, value])
        for value in range(first, last):
            base[value] += min(max(np.log(seen[value] / fitted[value]), -2.0), 2.0)


@subkernel
def _fit_tilt(
    counts: Floats,
    first: int,
    last: int,
    features: Floats,
    variances: Floats,
    base: Floats,
    logs: Floats,
) -> tuple[float, float, float]:
    """The posterior mode of a and b by Newton's method, and the log marginal likelihood."""
    a = b = rows = sum_s = sum_q = 0.0
    for value in range(first, last):
        rows += counts[value]
        sum_s += counts[value] * features[value, 0]
        sum_q += counts[value] * features[value, 1]
    for step in range(_NEWTON_STEPS):
        total = mean_s = mean_q = ss = sq = qq = 0.0
        peak = -np.inf
        for value in range(first, last):
            logs[value] = base[value] + a * features[value, 0] + b * features[value, 1]
            peak = max(peak, logs[value])
        for value in range(first, last):
            s, q = features[value, 0], features[value, 1]
            logs[value] -= peak
            odds = np.exp(logs[value])
            total, mean_s, mean_q = total + odds, mean_s + odds * s, mean_q + odds * q
            ss, sq, qq = ss + odds * s * s, sq + odds * s * q, qq + odds * q * q
        mean_s, mean_q = mean_s / total, mean_q / total
        ss = rows * max(ss / total - mean_s**2, 0.0) + 1 / variances[0]
        sq = rows * (sq / total - mean_s * mean_q)
        qq = rows * max(qq / total - mean_q**2, 0.0) + 1 / variances[1]
        slope_a = sum_s - rows * mean_s - a / variances[0]
        slope_b = sum_q - rows * mean_q - b / variances[1]
        determinant = max(ss * qq - sq**2, 1 / (variances[0] * variances[1]))
        move_a = (qq * slope_a - sq * slope_b) / determinant
        move_b = (ss * slope_b - sq * slope_a) / determinant
        if move_a * slope_a + move_b * slope_b < 1e-3 or step == _NEWTON_STEPS - 1:
            break
        # A rare value has large features, and a long step would overshoot for it.
        reach = 1.0
        for value in range(first, last):
            change = move_a * (features[value, 0] - mean_s) + move_b * (features[value, 1] - mean_q)
            reach = max(reach, change / max(2.0, np.log(total) - logs[value]))
        a, b = a + move_a / reach, b + move_b / reach
    marginal = -(a**2 / variances[0] + b**2 / variances[1]) / 2
    for value in range(first, last):
        logs[value] -= np.log(total)
        marginal += counts[value] * logs[value]
    return a, b, marginal - np.log(determinant * variances[0] * variances[1]) / 2
