"""Columns that copy another, and groups whose dependence needs no segments to explain it."""

from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from graphclust.algorithms.segments.association import MIN_COPY_TAU, Associations
from graphclust.algorithms.segments.follow_ups import Spelling, find_routed
from graphclust.arrays import Flags, Floats, Ints

# From this τ up a column is a noisy copy of another, unless the two are signs of one class.
_MIN_NOISY_COPY_TAU = 0.6
# They are signs of a class if a third column removes this share of the errors that are left.
_MIN_THIRD_COLUMN_GAIN = 0.1
# A column with fewer rows a value than this says too little about segments to stand for another.
_MIN_ROWS_A_VALUE = 20
# An isolated pair is this many times as strong as any other pair that either column is in.
_MIN_ISOLATION = 3.0
# A weaker pair may be chance. τ × rows is about χ² for each degree of freedom.
_MIN_CHI_SQUARED = 15

Columns = tuple[int, ...]


@dataclass(frozen=True)
class Redundancy:
    """By column. Each group has the power at which cutting the rows along it gains nothing.

    Attributes
    ----------
    copies : for each column that is left out, the one that it follows from.
    routed : groups of a gate and its follow-ups.
    pairs : two columns that are related to each other and to little else.
    """

    copies: dict[int, int] = field(default_factory=dict)
    routed: dict[Columns, float] = field(default_factory=dict)
    pairs: dict[Columns, float] = field(default_factory=dict)

    def powers(self, n_columns: int) -> Floats:
        powers = np.ones(n_columns)
        for group, power in (self.routed | self.pairs).items():
            powers[list(group)] = power
        powers[list(self.copies)] = 0
        return powers

    def originals(self, n_columns: int) -> Ints:
        """For each column, the one that stands for it and all its copies."""
        return np.array([_original(self.copies, each) for each in range(n_columns)])


def find_redundancy(
    pairs: Associations, is_number: Flags, options: list[int], spelling: Spelling, n_rows: float
) -> Redundancy:
    """``options`` are the columns of families, whose own emission deals with what excludes what."""
    copies = _copies(pairs, is_number, n_rows)
    routed = [tuple(each) for each in find_routed(pairs, spelling, {*copies, *options})]
    isolated = _isolated_pairs(pairs, is_number, [*copies, *chain(*routed)])
    return Redundancy(
        copies, *({g: _power(pairs, g) for g in groups} for groups in (routed, isolated))
    )


def _copies(pairs: Associations, is_number: Flags, n_rows: float) -> dict[int, int]:
    """A number must be an exact copy, as the model's slopes deal with any other."""
    sources, targets, n_codes = pairs.sources, pairs.targets, pairs.n_codes
    is_close = pairs.tau >= np.where(is_number[targets], MIN_COPY_TAU, _MIN_NOISY_COPY_TAU)
    is_too_fine = n_codes[sources] > np.maximum(n_codes[targets], n_rows / _MIN_ROWS_A_VALUE)
    likely = np.flatnonzero(is_close & ~is_too_fine)
    # A number says more than its ranges. Then come the finest column, and the best predictor.
    order = np.lexsort((
        -pairs.strongest[sources[likely]].round(6),
        -pairs.tau[likely].round(2),
        -n_codes[sources[likely]],
        ~is_number[sources[likely]],
    ))  # fmt: skip
    copies: dict[int, int] = {}
    for at in likely[order]:
        source, target = int(sources[at]), int(targets[at])
        is_open = target not in copies and _original(copies, source) != target
        if is_open and (pairs.tau[at] >= MIN_COPY_TAU or not _are_signs_of_a_class(pairs, at)):
            copies[target] = source
    return copies


def _original(copies: dict[int, int], column: int) -> int:
    while column in copies:
        column = copies[column]
    return column


def _are_signs_of_a_class(pairs: Associations, at: int) -> bool:
    """Whether most columns predict the target half as well, or the next best add to the source."""
    source, target = pairs.sources[at], pairs.targets[at]
    n_predictors = np.count_nonzero(pairs.tau[pairs.pairs_of(target)] > pairs.tau[at] / 2)
    if 2 * n_predictors > pairs.n_varied:
        return True
    thirds = [each for each in pairs.sources[pairs.pairs_of(target)[:3]] if each != source][:2]
    needed = pairs.tau[at] + _MIN_THIRD_COLUMN_GAIN * (1 - pairs.tau[at])
    return any(pairs.tau_of_two(source, third, target) > needed for third in thirds)


def _isolated_pairs(pairs: Associations, is_number: Flags, left_out: list[int]) -> list[Columns]:
    sources, targets = pairs.sources, pairs.targets
    strengths = pairs.strengths * ~(np.isin(sources, left_out) | np.isin(targets, left_out))
    best = np.zeros(len(is_number))
    np.maximum.at(best, targets, strengths)
    # It is the only pair that comes near the best of either of its columns.
    is_near = strengths * _MIN_ISOLATION > best[targets]
    is_only = is_near & (np.bincount(targets, is_near, len(best)) == 1)[targets]
    is_isolated = is_only & np.roll(is_only, len(is_only) // 2) & (sources < targets)
    is_isolated &= strengths * pairs.weights.sum() >= _MIN_CHI_SQUARED
    is_isolated &= ~(is_number[sources] & is_number[targets])
    return list(zip(sources[is_isolated].tolist(), targets[is_isolated].tolist(), strict=True))


def _power(pairs: Associations, group: Columns) -> float:
    """One over the top eigenvalue of a group's correlations, if its first column causes them."""
    loadings = np.array([1, *(pairs.correlation(group[0], each) for each in group[1:])])
    correlations = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    return float(1 / np.linalg.eigvalsh(correlations)[-1])
