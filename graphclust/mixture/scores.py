"""Turns a numeric column into scores that a Gaussian can describe.

A mixture of Gaussians would spend segments on any skew, flat top or heap in a single column. So a
number that fills many rows, as zero does, is split off as a spike, and the rest become normal
scores. Two kinds of column are only unskewed: one with a valley between two humps, which is a sign
of groups, and one that moves with several others, as normal scores would bend the line they follow.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from graphclust.arrays import Floats
from graphclust.threads import spans

# The curve from numbers to scores is straight between the numbers at these quantiles.
_QUANTILES = ndtr(np.linspace(-4, 4, 65))
N_KNOTS = len(_QUANTILES)

# A spike fills at least this share of the rows. A rarer one would itself make a segment.
_MIN_SPIKE_SHARE = 0.05
# It has this many times the rows of the next number, or a rounded column's mode would be one.
_MIN_SPIKE_LEAD = 4
# Unequal groups give a little skew, so only more than this is removed.
_MAX_SKEW = 0.75
# The shifts of the logs that are tried, mildest first, until at most this skew is left.
_SHIFTS = np.geomspace(4, 0.01, 18)
_SKEW_LEFT = 0.1
# Added to each variance, so that nearly collinear numbers make no thin segments.
_MIN_VARIANCE = 0.01
# The scores at which the density is estimated.
_GRID = np.linspace(-4.5, 4.5, 91)
# A valley is this many standard errors deep, or chance would make some.
_MIN_VALLEY_ERRORS = 3.0
# Its depth is also this share of the highest hump, or a heavy tail would make some.
_MIN_VALLEY_DEPTH = 0.05
# Numbers move together if their correlation lies between these. Above that, they are copies.
_CORRELATED = (0.3, 0.97)
_COLUMNS_AT_ONCE = 512


class Curve(NamedTuple):
    """``floor`` is the variance that rounding hides, so no segment can be narrower."""

    spike: float
    knots: Floats
    scores: Floats
    floor: float


def curves_of(numbers: Floats, weights: Floats) -> list[Curve]:
    """For each column of some rows."""
    curves = [_curve_of(each, weights, keeps_shape=False) for each in numbers.T]
    scores = np.zeros(numbers.shape[::-1], dtype=np.float32)
    for own, column, curve in zip(scores, numbers.T, curves, strict=True):
        own[:] = np.nan_to_num(np.interp(column, curve.knots, curve.scores)) * np.sqrt(weights)
        own /= np.linalg.norm(own) + 1e-9
    low, high = _CORRELATED
    for span in spans(len(scores), _COLUMNS_AT_ONCE):
        correlations = np.abs(scores[span] @ scores.T)
        n_partners = np.sum((correlations >= low) & (correlations <= high), axis=1)
        for at in np.flatnonzero(n_partners > 1) + span.start:
            curves[at] = _curve_of(numbers[:, at], weights, keeps_shape=True)
    return curves


def _curve_of(numbers: Floats, weights: Floats, keeps_shape: bool) -> Curve:
    is_known = ~np.isnan(numbers)
    levels, places = np.unique(numbers[is_known], return_inverse=True)
    rows, spike = np.bincount(places, weights[is_known]), np.nan
    if len(levels) < 3:
        return Curve(spike, np.arange(N_KNOTS, dtype=float), np.zeros(N_KNOTS), 1.0)
    second, most = np.argsort(rows)[-2:]
    if rows[most] >= max(_MIN_SPIKE_SHARE * rows.sum(), _MIN_SPIKE_LEAD * rows[second]):
        spike, levels, rows = levels[most], np.delete(levels, most), np.delete(rows, most)
    shares = rows / rows.sum()
    scores = _unskewed(levels, shares)
    if not (keeps_shape or has_valley(scores, shares, rows.sum())):
        scores = _standard(ndtri(np.clip(shares.cumsum() - shares / 2, 1e-5, 1 - 1e-5)), shares)
    at = np.searchsorted(shares.cumsum(), _QUANTILES).clip(max=len(levels) - 1)
    # A number stands for all that would be rounded to it, as far as its nearer neighbour.
    gaps = np.diff(scores)
    steps = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
    return Curve(spike, levels[at], scores[at], _MIN_VARIANCE + shares @ steps**2 / 12)


def _standard(values: Floats, shares: Floats) -> Floats:
    centred = values - shares @ values
    centred /= np.abs(centred).max()  # so that squares of huge numbers do not overflow
    return centred / np.sqrt(shares @ centred**2)


def _unskewed(levels: Floats, shares: Floats) -> Floats:
    """Standard scores, after the mildest shifted log that leaves little skew."""
    plain = scores = _standard(levels, shares)
    side = 1 if shares @ plain**3 >= 0 else -1
    for shift in _SHIFTS if side * (shares @ plain**3) > _MAX_SKEW else ():
        if side * (shares @ scores**3) < _SKEW_LEFT:
            break
        scores = side * _standard(np.log(side * plain - np.min(side * plain) + shift), shares)
    return scores.clip(-4, 4)


def has_valley(scores: Floats, shares: Floats, n_rows: float, least_side: float = 0.0) -> bool:
    """Whether the density dips well below a hump on either side, with this share of the rows."""
    step = _GRID[1] - _GRID[0]
    counts = np.bincount(np.rint((scores - _GRID[0]) / step).astype(int), shares, len(_GRID))
    # Never narrower than the steps between rounded numbers, which are no valleys.
    width = max(0.6 * n_rows**-0.2, float(np.median(np.diff(scores))))
    kernel = np.exp(-0.5 * (_GRID / width) ** 2)
    kernel /= kernel.sum()
    density = np.convolve(counts, kernel, "same").astype(np.float64)
    level = rim(density)
    noise = np.sqrt(2 * level * (kernel @ kernel) / n_rows)
    needed = np.maximum(_MIN_VALLEY_ERRORS * noise, _MIN_VALLEY_DEPTH * level.max())
    is_inside = np.abs(counts.cumsum() - 0.5) <= 0.5 + 1e-9 - least_side
    return bool((level - density > needed)[is_inside].any())


def rim(density: Floats) -> Floats:
    """A density with its valleys filled to the brim."""
    return np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
