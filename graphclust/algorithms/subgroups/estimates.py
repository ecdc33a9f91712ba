"""Rates and means that allow for the search, with their 95% intervals.

A rule rests on several tests: of itself, and of each condition. Two things overstate them.

- A test had to pass a bar. The one that passed most narrowly is corrected by its likelihood given
  that it passed, as Ghosh, Zou and Wright (2008) do for genome scans.
- A condition was the best of several that were alike. Part of its gain is luck, by about the log of
  their number.

A rule that passed by far is left as it was counted.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri, stdtrit

from graphclust.algorithms.subgroups.lists import Candidate, RuleList
from graphclust.algorithms.subgroups.rows import Rows
from graphclust.algorithms.subgroups.search import Placed
from graphclust.arrays import Floats

_Z = float(ndtri(0.975))
# The nats of luck for each nat of choice. With this, the intervals hold 95% of planted rates.
_LUCK = 0.7
# A correction of less than this many standard errors is not made.
_SLIGHT = 0.2


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float]


class _Test(NamedTuple):
    """A rule's rows against others, with its gain, its bar and its luck in nats.

    ``outside`` has the others' pairs, for each group of the list without the rule.
    """

    gain: float
    bar: float
    luck: float
    outside: Floats

    @property
    def z(self) -> float:
        return math.sqrt(2 * max(self.gain, self.bar))

    @property
    def margin(self) -> float:
        return self.z - math.sqrt(2 * self.bar)


def estimates(
    rules: Sequence[Placed],
    rows: Rows,
    numbers: Floats,
    weights: Floats,
    is_rate: bool,
    is_sample: bool,
) -> list[Estimate]:
    """One for each rule, and one for everyone else."""
    groups = rows.groups([rule.box for rule, _ in rules])
    totals = rows.totals((), groups, len(rules) + 1)
    biases, variances = np.zeros(len(totals)), np.ones(len(totals))
    for rule, others in rules:
        tests = sorted(_tests(others, rule), key=lambda each: each.margin)
        for test in tests:
            bias = min(_LUCK * test.luck / test.z, test.z / 2)
            variance = 1 + bias**2 / 2
            if test is tests[0]:
                bias, variance = np.maximum((bias, variance), _overstatement(test.z, test.margin))
            loadings = _loadings(totals, rule.place, test.outside)
            biases += loadings * bias
            variances += loadings**2 * (variance - 1)
    biases[np.abs(biases) < _SLIGHT] = 0
    found = []
    for group, (bias, variance) in enumerate(zip(biases, variances, strict=True)):
        members, half = np.flatnonzero(groups == group), _Z * math.sqrt(max(variance, 1))
        own = weights[members]
        n = own.sum() ** 2 / (own**2).sum() if is_sample else own.sum()
        if not is_rate:
            bias *= _correlation(rows.pairs[members], numbers[members])
        # The interval reaches at least as far as one that knows nothing of the search.
        shifts = np.array([-bias, min(-bias - half, -_Z), max(half - bias, _Z)])
        value, low, high = (_rates if is_rate else _means)(
            numbers[members], own, n, shifts
        ).tolist()
        found.append(Estimate(value, (low, high)))
    return found


def _tests(others: RuleList, rule: Candidate) -> Iterator[_Test]:
    """Against the group that the rule takes most from, and against what each condition bars."""
    prices, taken, price = others.prices, others.taken(rule.box), others.price(rule.box)
    groups = np.arange(len(taken))[:, None]
    rivals = math.log(max(len(prices.proven) - len(rule.box), 0) + 1)
    full = [prices.of_conditions[each] for each in rule.box]
    lucks = [each - prices.of_variable + rivals for each in full]
    # The only rule of a list has passed the full bar, if only to prove its conditions.
    bar = price if others.boxes else prices.of_rule + sum(full)
    source = rule.place + taken[rule.place :, 0].argmax()
    left = (others.taken(()) - taken) * (groups == source)
    yield _Test(rule.worth + price, bar, lucks[0] if len(lucks) == 1 else 0, left)
    for wider, luck in zip(others.widened(rule), lucks, strict=False):
        bar = price - others.price(wider.box)
        barred = (others.taken(wider.box) - taken) * (groups >= rule.place)
        yield _Test(rule.worth - wider.worth + bar, bar, luck, barred)


def _overstatement(z: float, margin: float) -> tuple[float, float]:
    """The mean and variance of how far a z-score lies above its truth, given that it passed."""
    truths = np.linspace(max(z - 12, 0), z + 6, 200)
    chances = np.exp(-((z - truths) ** 2) / 2 - log_ndtr(truths - z + margin))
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


def _correlation(pairs: Floats, numbers: Floats) -> float:
    """Luck in the scores, which the search saw, carries over to the numbers by this much."""
    weights = pairs[:, 0]
    x, y = (each - np.average(each, weights=weights) for each in (pairs[:, 1] / weights, numbers))
    spread = math.sqrt(np.sum(weights * x**2) * np.sum(weights * y**2))
    return float(np.sum(weights * x * y) / spread) if spread else 0.0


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
