"""Turns a numeric column into scores that a Gaussian can describe.

A mixture of Gaussians would spend segments on any skew, flat top or heap in a single column. So a
number that fills many rows, as zero does, is split off as a spike, and the rest become normal
scores. A column with a valley between two humps is only unskewed, as that is a sign of groups.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from graphclust.mixture.slots import Floats

# The curve from numbers to scores is straight between the numbers at these quantiles.
_QUANTILES = ndtr(np.linspace(-4, 4, 65))
N_KNOTS = len(_QUANTILES)

_SPIKE_SHARE = 0.05
_SPIKE_ROWS = 5
_SPIKE_LEAD = 4
_MOST_SKEW = 0.75
_SHIFTS = (4, 2, 1, 0.5, 0.25, 0.1, 0.03, 0.01)
_GRID = np.linspace(-4.5, 4.5, 91)
_LEAST_VARIANCE = 0.01
# A valley is so many standard errors deep, and this share of the highest hump.
_DEPTH = 3.0
_LEAST_DIP = 0.05


class Curve(NamedTuple):
    """``floor`` is the variance that rounding hides, so no segment can be narrower."""

    spike: float
    knots: Floats
    scores: Floats
    floor: float


def curve_of(numbers: Floats, weights: Floats) -> Curve:
    is_known = ~np.isnan(numbers)
    levels, places = np.unique(numbers[is_known], return_inverse=True)
    rows, spike = np.bincount(places, weights[is_known]), np.nan
    if len(levels) < 3:
        return Curve(spike, np.arange(N_KNOTS, dtype=float), np.zeros(N_KNOTS), 1.0)
    second, most = np.argsort(rows)[-2:]
    if rows[most] >= max(_SPIKE_SHARE * rows.sum(), _SPIKE_LEAD * rows[second], _SPIKE_ROWS):
        spike, levels, rows = levels[most], np.delete(levels, most), np.delete(rows, most)
    shares = rows / rows.sum()
    scores = _unskewed(levels, shares)
    if not _has_valley(scores, shares, rows.sum()):
        scores = _standard(ndtri(np.clip(shares.cumsum() - shares / 2, 1e-5, 1 - 1e-5)), shares)
    at = np.searchsorted(shares.cumsum(), _QUANTILES).clip(max=len(levels) - 1)
    # A number stands for all that would be rounded to it, as far as its nearer neighbour.
    gaps = np.diff(scores)
    steps = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
    return Curve(spike, levels[at], scores[at], _LEAST_VARIANCE + shares @ steps**2 / 12)


def _standard(values: Floats, shares: Floats) -> Floats:
    centred = values - shares @ values
    centred /= np.abs(centred).max()  # so that squares of huge numbers do not overflow
    return centred / np.sqrt(shares @ centred**2)


def _unskewed(levels: Floats, shares: Floats) -> Floats:
    """Standard scores, after the mildest shifted log that leaves little skew."""
    plain = scores = _standard(levels, shares)
    side = 1 if shares @ plain**3 >= 0 else -1
    for shift in _SHIFTS:
        if side * (shares @ scores**3) < _MOST_SKEW:
            break
        scores = side * _standard(np.log(side * plain - np.min(side * plain) + shift), shares)
    return scores.clip(-4, 4)


def _has_valley(scores: Floats, shares: Floats, n_rows: float) -> bool:
    """Whether the density dips, somewhere, well below a hump on either side."""
    step = _GRID[1] - _GRID[0]
    counts = np.bincount(np.rint((scores - _GRID[0]) / step).astype(int), shares, len(_GRID))
    # Never narrower than the steps between rounded numbers, which are no valleys.
    width = max(0.6 * n_rows**-0.2, 0.15, float(np.median(np.diff(scores))))
    kernel = np.exp(-0.5 * (_GRID / width) ** 2)
    kernel /= kernel.sum()
    density = np.convolve(counts, kernel, "same").astype(np.float64)
    level = rim(density)
    noise = np.sqrt(2 * level * (kernel @ kernel) / n_rows)
    return bool((level - density > np.maximum(_DEPTH * noise, _LEAST_DIP * level.max())).any())


def rim(density: Floats) -> Floats:
    """A density with its valleys filled to the brim."""
    return np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
