"""Joins segments greedily: first the two whose union loses the least marginal likelihood."""

from itertools import combinations

import numpy as np
from scipy.special import gammaln

from graphclust.mixture.coding import Floats
from graphclust.mixture.em import Fit, segment_sizes
from graphclust.mixture.emissions.nominal import log_marginal_likelihoods


def merge(fit: Fit, count: int, n_options: int = 1) -> list[Floats]:
    """Counts for at most ``count`` segments. The options differ in which pair is joined last."""
    if len(fit.mixture) <= count:
        return [fit.counts]
    coding, counts = fit.mixture.coding, fit.counts.copy()

    def log_evidence(groups: Floats) -> Floats:
        by_variable = log_marginal_likelihoods(coding, groups, fit.concentrations[:, None])
        return by_variable.sum(axis=(0, 2)) + gammaln(segment_sizes(coding, groups) + 1)

    def compare(one: int, others: list[int]) -> None:
        joined = log_evidence(counts[:, others] + counts[:, [one]])
        gains[one, others] = gains[others, one] = joined - alone[others] - alone[one]

    alone, left = log_evidence(counts), list(range(len(fit.mixture)))
    gains = np.full((len(left), len(left)), -np.inf)
    for one in left[1:]:
        compare(one, left[:one])
    while len(left) > count + 1:
        kept, gone = divmod(int(gains.argmax()), len(gains))
        counts[:, kept] += counts[:, gone]
        alone[kept] += alone[gone] + gains[kept, gone]
        gains[gone] = gains[:, gone] = -np.inf
        left.remove(gone)
        compare(kept, [each for each in left if each != kept])

    def join(kept: int, gone: int) -> Floats:
        joined = counts.copy()
        joined[:, kept] += counts[:, gone]
        return joined[:, [each for each in left if each != gone]]

    pairs = sorted(combinations(left, 2), key=lambda pair: -gains[pair])
    return [join(*pair) for pair in pairs[:n_options]]
