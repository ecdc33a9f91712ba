"""Cuts a numeric column into a few ranges of similar size, at round numbers."""

import math
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from graphclust.wording import number_words

RANGES = 4
# The share of rows by which a cut may miss its quantile, to land on a rounder number.
_LEEWAY = 0.03


def choose_cuts(numbers: NDArray[np.float64], counts: NDArray[np.int64]) -> tuple[float, ...]:
    """Cuts for ascending distinct numbers and their rows. No range is left empty.

    A number that would fill a range alone, as zero often does, gets its own. The other rows are
    then shared out among the remaining ranges.
    """
    is_heavy = counts * RANGES >= counts.sum()
    cuts = {
        _roundest(numbers[after - 1], numbers[after])
        for after in np.flatnonzero(is_heavy[:-1] | is_heavy[1:]) + 1
    }
    below = np.cumsum(np.where(is_heavy, 0, counts))
    remaining = RANGES - int(is_heavy.sum())
    for step in range(1, remaining):
        shares = step / remaining + np.array([-_LEEWAY, _LEEWAY])
        first, last = np.searchsorted(below, shares * below[-1])
        if first + 1 < len(numbers) and below[-1]:
            cuts.add(_roundest(numbers[first], numbers[min(last + 1, len(numbers) - 1)]))
    by_position = {int(np.searchsorted(numbers, cut)): cut for cut in sorted(cuts)}
    return tuple(by_position.values())


def range_codes(numbers: NDArray[np.float64], cuts: tuple[float, ...]) -> NDArray[np.intp]:
    return np.searchsorted(cuts, numbers, side="right")


def name_ranges(numbers: NDArray[np.float64], cuts: tuple[float, ...]) -> tuple[str, ...]:
    """``under 30``, ``30–39``, ``40 or more``. A range with one number is named after it."""
    is_whole = bool((numbers == np.floor(numbers)).all())
    members = np.split(numbers, np.searchsorted(numbers, cuts))
    names = []
    for inside, (low, high) in zip(members, pairwise([None, *cuts, None]), strict=True):
        if len(inside) == 1:
            names.append(number_words(inside[0]))
        elif low is None:
            names.append("any" if high is None else f"under {number_words(high)}")
        elif high is None:
            names.append(f"{number_words(low)} or more")
        else:
            dash = " to " if low < 0 else "–"
            names.append(f"{number_words(low)}{dash}{number_words(high - 1 if is_whole else high)}")
    return tuple(names)


def _roundest(low: float, high: float) -> float:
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
