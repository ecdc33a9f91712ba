"""Joins segments greedily: first the two whose union loses the least marginal likelihood."""

from itertools import combinations

import numpy as np
from scipy.special import gammaln

from graphclust.arrays import Floats
from graphclust.mixture.em import Fit


class Merger:
    """A fit's segments, as they are joined one pair at a time."""

    def __init__(self, fit: Fit) -> None:
        self._fit, self._counts, self._left = fit, fit.counts.copy(), list(range(len(fit)))
        self._alone = self._log_evidence(self._counts)
        self._gains = np.full((len(fit), len(fit)), -np.inf)
        for one in self._left[1:]:
            self._compare(one, self._left[:one])

    def join_until(self, count: int) -> list[float]:
        """Join segments until there are ``count``. Returns the nats that each step lost."""
        losses = []
        while len(self._left) > count:
            kept, gone = divmod(int(self._gains.argmax()), len(self._gains))
            losses.append(-self._gains[kept, gone])
            self._counts[:, kept] += self._counts[:, gone]
            self._alone[kept] += self._alone[gone] + self._gains[kept, gone]
            self._gains[gone] = self._gains[:, gone] = -np.inf
            self._left.remove(gone)
            if others := [each for each in self._left if each != kept]:
                self._compare(kept, others)
        return losses

    def options(self, n_options: int) -> list[Floats]:
        """Counts for one segment fewer, by each of the best next steps."""

        def joined(kept: int, gone: int) -> Floats:
            counts = self._counts.copy()
            counts[:, kept] += counts[:, gone]
            return counts[:, [each for each in self._left if each != gone]]

        pairs = sorted(combinations(self._left, 2), key=lambda pair: -self._gains[pair])
        return [joined(*pair) for pair in pairs[:n_options]]

    def _log_evidence(self, groups: Floats) -> Floats:
        fit = self._fit
        of_sizes = gammaln(fit.rows.coding.sizes(groups) + 1)
        return fit.emissions.log_marginals(groups, fit.priors) + of_sizes

    def _compare(self, one: int, others: list[int]) -> None:
        joined = self._log_evidence(self._counts[:, others] + self._counts[:, [one]])
        gains = joined - self._alone[others] - self._alone[one]
        self._gains[one, others] = self._gains[others, one] = gains


def merge(fit: Fit, count: int, n_options: int = 1) -> list[Floats]:
    """Counts for at most ``count`` segments. The options differ in which pair is joined last."""
    if len(fit) <= count:
        return [fit.counts]
    merger = Merger(fit)
    merger.join_until(count + 1)
    return merger.options(n_options)
