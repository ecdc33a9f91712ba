"""The outcome and the weights as the search counts them: bounded, so no few rows make a rule."""

import numpy as np

from graphclust.arrays import Floats

# Numbers beyond this share at either end count as if they were at it.
_CLIPPED = 0.01
# Sums of multiples of this are exact, and so the same in any order of the rows.
_GRAIN = 2.0**-24


def scored(numbers: Floats, weights: Floats, is_rate: bool, is_sample: bool) -> Floats:
    """Each row's weight, and its weight times a score from 0 to 1.

    Sampling weights come scaled to rows of evidence, and one row is never more evidence than one.
    """
    if is_rate and (weights == 1).all():
        return np.stack([weights, numbers], axis=1)
    scores = numbers if is_rate else _bounded(numbers, weights)
    weights = np.maximum(_rounded(np.minimum(weights, 1) if is_sample else weights), _GRAIN)
    return np.stack([weights, _rounded(weights * _rounded(scores))], axis=1)


def _bounded(numbers: Floats, weights: Floats) -> Floats:
    """Half by rank, which a heavy tail cannot drown, and half by size, which sees that tail."""
    distinct, places = np.unique(numbers, return_inverse=True)
    shares = np.bincount(places, weights) / weights.sum()
    ranks = shares.cumsum() - shares / 2
    low, high = distinct[np.searchsorted(shares.cumsum(), [_CLIPPED, 1 - _CLIPPED])]
    scores = ranks if low == high else ranks + (distinct.clip(low, high) - low) / (high - low)
    return np.asarray((scores - scores[0]) / (scores[-1] - scores[0]))[places]


def _rounded(numbers: Floats) -> Floats:
    return np.rint(numbers / _GRAIN) * _GRAIN
