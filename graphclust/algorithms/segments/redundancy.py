"""Columns that repeat another, and groups whose dependence needs no segments to explain it."""

from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from graphclust.algorithms.segments.association import EXACT, Associations
from graphclust.algorithms.segments.follow_ups import Spelling, find_routed
from graphclust.arrays import Flags, Floats, Ints

# A column with this τ from another nearly repeats it. But the two are likelier to be signs of
# something unseen, which is what a segment is, if a third column removes this share of the doubt
# that is left, or if most columns predict it half as well.
_NEAR = 0.6
_HELP = 0.1
_HELPERS = 2
# A pair is isolated if it is this many times as strong as any other that either column is in.
_ISOLATION = 3.0
_LEAST_STRENGTH = 0.03
# τ × rows is about a χ² statistic for each degree of freedom.
_LEAST_CHI_SQUARED = 15
_LEAST_ROWS_MOVED = 15
# A column with fewer rows a value than this says too little about segments to stand for another.
_ROWS_A_VALUE = 20

Group = tuple[int, ...]


@dataclass(frozen=True)
class Ties:
    """By column. A group has the emphasis at which cutting the rows along it gains nothing.

    Attributes
    ----------
    repeats : for each column that is left out, the one that it follows from.
    routed : groups of a gate and its follow-ups.
    pairs : two columns that are related to each other and to little else.
    """

    repeats: dict[int, int] = field(default_factory=dict)
    routed: dict[Group, float] = field(default_factory=dict)
    pairs: dict[Group, float] = field(default_factory=dict)

    def emphasis(self, n_columns: int) -> Floats:
        emphasis = np.ones(n_columns)
        for group, share in (self.routed | self.pairs).items():
            emphasis[list(group)] = share
        emphasis[list(self.repeats)] = 0
        return emphasis

    def facts(self, n_columns: int) -> Ints:
        """For each column, the one that stands for all that tell the same fact."""
        facts = np.arange(n_columns)
        for repeat, source in self.repeats.items():
            while source in self.repeats:
                source = self.repeats[source]
            facts[repeat] = source
        return facts


def find_ties(
    pairs: Associations, is_number: Flags, options: list[int], spelling: Spelling, n_rows: float
) -> Ties:
    """Numbers are in ranges here. Slopes deal with two that are less than exact repeats.

    ``options`` are the columns of families, whose own emission deals with what excludes what.
    """
    n_codes = pairs.answers.max(axis=1, initial=0) + 1
    sources, targets = pairs.sources, pairs.targets
    is_ample = (n_codes[sources] <= n_codes[targets]) | (n_rows >= _ROWS_A_VALUE * n_codes[sources])
    likely = np.flatnonzero(is_ample & (pairs.tau >= np.where(is_number[targets], EXACT, _NEAR)))
    # A number says more than its ranges. Then come the finest column, and the best predictor.
    order = np.lexsort((
        -pairs.strongest[sources[likely]].round(6),
        -pairs.tau[likely].round(2),
        -n_codes[sources[likely]],
        ~is_number[sources[likely]],
    ))  # fmt: skip
    repeats: dict[int, int] = {}
    n_varied = int(np.count_nonzero(n_codes > 1))
    for at in likely[order]:
        source, target = int(sources[at]), int(targets[at])
        is_open = target not in repeats and not _leads_to(repeats, source, target)
        if is_open and (pairs.tau[at] >= EXACT or _is_direct(pairs, at, n_varied)):
            repeats[target] = source
    routed = [tuple(each) for each in find_routed(pairs, spelling, {*repeats, *options})]
    isolated = _isolated_pairs(pairs, is_number, [*repeats, *chain(*routed)])
    return Ties(
        repeats, *({g: _emphasis(pairs, g) for g in groups} for groups in (routed, isolated))
    )


def _leads_to(repeats: dict[int, int], column: int, target: int) -> bool:
    while column in repeats and column != target:
        column = repeats[column]
    return column == target


def _is_direct(pairs: Associations, at: int, n_varied: int) -> bool:
    source, target, doubt = pairs.sources[at], pairs.targets[at], 1 - pairs.tau[at]
    rivals = [each for each in pairs.pairs_of(target) if each != at]
    if 2 * (1 + np.count_nonzero(pairs.tau[rivals] > pairs.tau[at] / 2)) > n_varied:
        return False
    helped = (pairs.tau_of_two(source, each, target) for each in pairs.sources[rivals[:_HELPERS]])
    return all(1 - tau >= (1 - _HELP) * doubt for tau in helped)


def _isolated_pairs(pairs: Associations, is_number: Flags, left_out: list[int]) -> list[Group]:
    sources, targets = pairs.sources, pairs.targets
    strengths = pairs.strengths * ~(np.isin(sources, left_out) | np.isin(targets, left_out))
    best = np.zeros(len(is_number))
    np.maximum.at(best, targets, strengths)
    # It is the only pair that comes near the best of either of its columns.
    is_near = strengths * _ISOLATION > best[targets]
    is_only = is_near & (np.bincount(targets, is_near, len(best)) == 1)[targets]
    is_isolated = is_only & np.roll(is_only, len(is_only) // 2) & (sources < targets)
    is_isolated &= strengths >= max(_LEAST_STRENGTH, _LEAST_CHI_SQUARED / pairs.weights.sum())
    is_isolated &= ~(is_number[sources] & is_number[targets])
    found = zip(sources[is_isolated].tolist(), targets[is_isolated].tolist(), strict=True)
    return [pair for pair in found if _rows_moved(pairs.crosstab(*pair)) >= _LEAST_ROWS_MOVED]


def _rows_moved(crossed: Floats) -> float:
    """How many rows would have to change for two columns to be independent."""
    expected = np.outer(crossed.sum(axis=1), crossed.sum(axis=0)) / crossed.sum()
    return float(np.abs(crossed - expected).sum() / 2)


def _emphasis(pairs: Associations, group: Group) -> float:
    """One over the top eigenvalue of a group's correlations, if its first column causes them."""
    loadings = np.array([1, *(pairs.correlation(group[0], each) for each in group[1:])])
    correlations = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    return float(1 / np.linalg.eigvalsh(correlations)[-1])
