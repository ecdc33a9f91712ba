"""Joins segments greedily: first the two whose union loses the least marginal likelihood."""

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

    @property
    def counts(self) -> Floats:
        """Those of the segments that are left."""
        return self._counts[:, self._left]

    def _log_evidence(self, groups: Floats) -> Floats:
        fit = self._fit
        of_sizes = gammaln(fit.rows.coding.sizes(groups) + 1)
        return fit.emissions.log_marginals(groups, fit.priors) + of_sizes

    def _compare(self, one: int, others: list[int]) -> None:
        joined = self._log_evidence(self._counts[:, others] + self._counts[:, [one]])
        gains = joined - self._alone[others] - self._alone[one]
        self._gains[one, others] = self._gains[others, one] = gains


def merged(fit: Fit, count: int) -> Fit:
    """A fit with at most ``count`` segments."""
    merger = Merger(fit)
    merger.join_until(count)
    return fit.resume(merger.counts)
