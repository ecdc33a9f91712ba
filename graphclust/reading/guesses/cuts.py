"""Cuts a numeric column into a few ranges of similar size, at round numbers."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from graphclust.table.ranges import Range

RANGES = 4
# The share of rows by which a cut may miss its quantile, to land on a rounder number.
_LEEWAY = 0.03


def cut_into_ranges(
    numbers: NDArray[np.float64], counts: NDArray[np.int64]
) -> tuple[tuple[Range, ...], tuple[int, ...]]:
    """The ranges for ascending distinct numbers and their rows, and the rows in each."""
    bounds = [-math.inf, *_choose_cuts(numbers, counts), math.inf]
    is_whole = bool((numbers == np.floor(numbers)).all())
    spans = list(pairwise(np.searchsorted(numbers, bounds).tolist()))
    ranges = tuple(
        Range(low, high, float(numbers[start]) if stop - start == 1 else None, is_whole)
        for (low, high), (start, stop) in zip(pairwise(bounds), spans, strict=True)
    )
    return ranges, tuple(int(counts[start:stop].sum()) for start, stop in spans)


def _choose_cuts(numbers: NDArray[np.float64], counts: NDArray[np.int64]) -> tuple[float, ...]:
    """Cuts that leave no range empty.

    A number that would fill a range alone, as zero often does, gets its own. The other rows are
    then shared out among the remaining ranges.
    """
    is_heavy = counts * RANGES >= counts.sum()
    cuts = {
        roundest(numbers[after - 1], numbers[after])
        for after in np.flatnonzero(is_heavy[:-1] | is_heavy[1:]) + 1
    }
    below = np.cumsum(np.where(is_heavy, 0, counts))
    remaining = RANGES - int(is_heavy.sum())
    for step in range(1, remaining):
        shares = step / remaining + np.array([-_LEEWAY, _LEEWAY])
        first, last = np.searchsorted(below, shares * below[-1])
        if first + 1 < len(numbers) and below[-1]:
            cuts.add(roundest(numbers[first], numbers[min(last + 1, len(numbers) - 1)]))
    by_position = {int(np.searchsorted(numbers, cut)): cut for cut in sorted(cuts)}
    return tuple(by_position.values())


def roundest(low: float, high: float) -> float:
    """The roundest number above ``low`` and up to ``high``, nearest their middle."""
    if low < 0 <= high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for exponent in range(top, max(top - 17, -300), -1):
        for digit, power in ((1, exponent), (5, exponent - 1)):
            middle = round((low / 2 + high / 2) / float(f"{digit}e{power}"))
            for multiple in (middle, middle + 1):
                if low < (cut := float(f"{multiple * digit}e{power}")) <= high:
                    return cut
    return float(high)
