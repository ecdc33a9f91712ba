"""Rates and means that allow for the search, with their 95% intervals.

A rule is kept only if each of its tests passes a bar, so the one that passed most narrowly tends to
overstate its difference. That is corrected by its likelihood given that it passed: Ghosh, Zou and
Wright (2008), "Estimating odds ratios in genome scans: an approximate conditional likelihood
approach". A rule that passed by far is left as it was counted.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri, stdtrit

from graphclust.algorithms.subgroups.rows import Box
from graphclust.algorithms.subgroups.search import Candidate, RuleList, Search
from graphclust.arrays import Floats

_Z = float(ndtri(0.975))


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float]


class _Contrast(NamedTuple):
    """A test of a rule's rows against others: its z-score, and the bar that this had to pass.

    ``outside`` has the others' pairs, for each group of the list without the rule.
    """

    z: float
    bar: float
    outside: Floats


def estimates(
    search: Search,
    boxes: Sequence[Box],
    numbers: Floats,
    weights: Floats,
    is_rate: bool,
    is_sample: bool,
) -> list[Estimate]:
    """One for each rule, and one for everyone else."""
    rules = RuleList(search, boxes)
    totals = rules.taken(())
    biases, variances = np.zeros(len(totals)), np.ones(len(totals))
    for others, rule in search.each_rule(boxes):
        contrast = min(_contrasts(others, rule), key=lambda each: each.z - each.bar)
        bias, variance = _overstatement(contrast.z, contrast.bar)
        loadings = _loadings(totals, rule.place, contrast.outside)
        biases += loadings * bias
        variances += loadings**2 * (variance - 1)
    found = []
    for group, (bias, variance) in enumerate(zip(biases, variances, strict=True)):
        rows, half = np.flatnonzero(rules.groups == group), _Z * math.sqrt(max(variance, 1))
        own = weights[rows]
        n = own.sum() ** 2 / (own**2).sum() if is_sample else own.sum()
        shifts = np.array([0, -half, half]) - bias
        value, low, high = (_rates if is_rate else _means)(numbers[rows], own, n, shifts).tolist()
        found.append(Estimate(value, (low, high)))
    return found


def _contrasts(others: RuleList, rule: Candidate) -> Iterator[_Contrast]:
    """Against the group that the rule takes most from, and against what each condition bars."""
    taken, price = others.taken(rule.box), others.price(rule.box)
    groups = np.arange(len(taken))[:, None]
    source = rule.place + taken[rule.place :, 0].argmax()
    tests = [(rule.worth, price, (others.taken(()) - taken) * (groups == source))]
    for wider in others.widened(rule):
        barred = (others.taken(wider.box) - taken) * (groups >= rule.place)
        tests.append((rule.worth - wider.worth, price - others.price(wider.box), barred))
    for margin, bar, outside in tests:
        yield _Contrast(math.sqrt(2 * (margin + bar)), math.sqrt(2 * bar), outside)


def _overstatement(z: float, bar: float) -> tuple[float, float]:
    """The mean and variance of how far a z-score lies above its truth, given that it passed."""
    truths = np.linspace(max(z - 12, 0), z + 6, 200)
    chances = np.exp(-((z - truths) ** 2) / 2 - log_ndtr(truths - bar))
    mean = np.average(truths, weights=chances)
    return float(z - mean), float(np.average((truths - mean) ** 2, weights=chances))


def _loadings(totals: Floats, place: int, outside: Floats) -> Floats:
    """The correlation of each group's mean with the contrast of one rule against other rows."""
    (n_in, sum_in), (n_out, sum_out) = totals[place], outside.sum(axis=0)
    if not n_out:
        return np.zeros(len(totals))
    covariances = np.insert(-outside[:, 0] / n_out, place, 1) / np.sqrt(totals[:, 0])
    sign = np.sign(sum_in / n_in - sum_out / n_out)
    return np.asarray(sign * covariances / math.sqrt(1 / n_in + 1 / n_out))


def _rates(numbers: Floats, weights: Floats, n: float, z: Floats) -> Floats:
    """The rates that lie some standard errors from the one seen, as in Wilson's interval."""
    rate = np.average(numbers, weights=weights)
    shifted = rate * n + z**2 / 2 + z * np.sqrt(n * rate * (1 - rate) + z**2 / 4)
    return np.asarray(shifted / (n + z**2)).clip(0, 1)


def _means(numbers: Floats, weights: Floats, n: float, z: Floats) -> Floats:
    """The same for a mean. The interval leans to the long tail: Johnson (1978)."""
    mean, freedom = np.average(numbers, weights=weights), max(n - 1, 1)
    variance, third = (np.average((numbers - mean) ** k, weights=weights) for k in (2, 3))
    t = z * stdtrit(freedom, 0.975) / _Z
    lean = third / variance**1.5 / math.sqrt(n) if variance else 0.0
    t[1:] += np.where(t[1:] * lean > 0, lean * (2 * t[1:] ** 2 + 1) / 6, 0)
    return np.asarray(mean + t * math.sqrt(variance / freedom))
