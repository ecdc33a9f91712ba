"""Fits exponential tilts of a shared base: θₖ(v) ∝ base(v) · exp(aₖ·s(v) + bₖ·q(v)).

a and b have Gaussian priors, and are integrated out by Laplace's method.
"""

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mixture.emissions.nominal import UNSEEN_ROWS

_NEWTON_STEPS = 12
# Newton's method stops once a step would gain under half of this many nats.
_SETTLED = 1e-3


def fit_tilts(
    counts: Floats, bounds: Ints, features: Floats, variances: Floats, base: Floats
) -> tuple[Floats, Floats, Floats]:
    """Log probabilities (values × segments), log marginals, and the log of a better base.

    ``bounds`` has each variable's first value, and then the number of values. ``features`` is
    values × (s, q), and ``variances`` is variables × (a, b). One whose variance is 0 is skipped.
    """
    counts = np.ascontiguousarray(counts.T)
    logs, marginals = np.zeros_like(counts), np.zeros((len(variances), len(counts)))
    # For each value: its odds in the base and in a segment, its rows as seen and as fitted, and
    # the segments' mean tilt.
    work = np.zeros((5, len(base)))
    base = base - np.repeat(np.maximum.reduceat(base, bounds[:-1]), np.diff(bounds))
    work[0] = np.exp(base)
    _fit_tilts(counts, bounds, features, variances, base, logs, marginals, work)
    # What all segments have in common belongs to the base. Then comes a step of iterative
    # proportional fitting.
    seen, fitted, common = work[2:]
    step = np.log(np.maximum(seen + UNSEEN_ROWS, 1e-9) / (fitted + UNSEEN_ROWS * 1e-3)).clip(-2, 2)
    return logs.T, marginals, base + common + step


@kernel
def _fit_tilts(
    counts: Floats,
    bounds: Ints,
    features: Floats,
    variances: Floats,
    base: Floats,
    logs: Floats,
    marginals: Floats,
    work: Floats,
) -> None:
    """For each variable and segment, the posterior mode of a and b by Newton's method."""
    for variable in range(len(variances)):
        first, last = np.uint64(bounds[variable]), np.uint64(bounds[variable + 1])
        prior_a, prior_b = variances[variable, 0], variances[variable, 1]
        for k in range(len(counts) if prior_a else 0):
            a = b = rows = sum_s = sum_q = 0.0
            for value in range(first, last):
                rows += counts[k, value]
                sum_s += counts[k, value] * features[value, 0]
                sum_q += counts[k, value] * features[value, 1]
            for step in range(_NEWTON_STEPS):
                total = mean_s = mean_q = ss = sq = qq = 0.0
                for value in range(first, last):
                    s, q = features[value, 0], features[value, 1]
                    logs[k, value] = base[value] + a * s + b * q
                    work[1, value] = odds = np.exp(logs[k, value]) if step else work[0, value]
                    total, mean_s, mean_q = total + odds, mean_s + odds * s, mean_q + odds * q
                    ss, sq, qq = ss + odds * s * s, sq + odds * s * q, qq + odds * q * q
                mean_s, mean_q, log_total = mean_s / total, mean_q / total, np.log(total)
                ss = rows * max(ss / total - mean_s**2, 0.0) + 1 / prior_a
                sq = rows * (sq / total - mean_s * mean_q)
                qq = rows * max(qq / total - mean_q**2, 0.0) + 1 / prior_b
                slope_a = sum_s - rows * mean_s - a / prior_a
                slope_b = sum_q - rows * mean_q - b / prior_b
                determinant = max(ss * qq - sq**2, 1 / (prior_a * prior_b))
                move_a = (qq * slope_a - sq * slope_b) / determinant
                move_b = (ss * slope_b - sq * slope_a) / determinant
                if move_a * slope_a + move_b * slope_b < _SETTLED or step == _NEWTON_STEPS - 1:
                    break
                # A rare value has large features, and a long step would overshoot for it.
                longest = 1.0
                for value in range(first, last):
                    change = move_a * (features[value, 0] - mean_s)
                    change += move_b * (features[value, 1] - mean_q)
                    if change > 2:
                        longest = max(longest, change / max(2.0, log_total - logs[k, value]))
                a, b = a + move_a / longest, b + move_b / longest
            occam = np.log(determinant * prior_a * prior_b)
            marginal = -(a**2 / prior_a + b**2 / prior_b + occam) / 2
            for value in range(first, last):
                work[4, value] += (logs[k, value] - base[value]) / len(counts)
                logs[k, value] -= log_total
                marginal += counts[k, value] * logs[k, value]
                work[2, value] += counts[k, value]
                work[3, value] += work[1, value] * (rows / total)
            marginals[variable, k] = marginal
