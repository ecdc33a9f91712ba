"""The columns of a ranking, in which no two can have the same value.

Taken as independent, they would need segments to explain just that. A column whose values have the
entropy H is spread over V = exp(H) places. If V items share V places at random, the ranking's
entropy is log V!, and not V·H. So each column is charged

    S(H) = log Γ(V + 1) / V

for each row, in place of H. A row's own charge is S's tangent: a power of θ(x), and a constant.
"""

import numpy as np
from scipy.special import digamma, gammaln

from graphclust.arrays import Floats, Ints
from graphclust.mixture.emissions.base import Emission, Priors
from graphclust.mixture.emissions.nominal import Nominal

# S is exact only where places are shared evenly. Counted in full, its error would make segments.
_MARGIN = 0.9


class Ranks(Emission):
    """``shares`` estimates θ, on the same statistics as ``layout``."""

    def __init__(self, shares: Emission, layout: Nominal) -> None:
        self.shares, self._layout, self.hyperprior = shares, layout, shares.hyperprior
        self.statistics, self.powers = shares.statistics, shares.powers

    def start(self, counts: Floats) -> Priors:
        return self.shares.start(counts)

    def estimate(self, counts: Floats, priors: Priors) -> tuple[Floats, Priors]:
        logs, priors = self.shares.estimate(counts, priors)
        return logs + self._exclusion(np.exp(logs / self._layout.slot_powers)), priors

    def log_marginals(self, counts: Floats, choices: Ints, shared: Floats) -> Floats:
        layout = self._layout
        shares = layout.shares(np.maximum(counts, 0) + layout.overall[:, None])
        added = layout.by_variable(counts * self._exclusion(shares))
        return self.shares.log_marginals(counts, choices, shared) + added[:, :, None]

    def n_parameters(self, priors: Priors, n_segments: int) -> Ints:
        return self.shares.n_parameters(priors, n_segments)

    def _exclusion(self, shares: Floats) -> Floats:
        """What each value adds to the log-likelihood of independent columns."""
        layout, logs = self._layout, np.log(shares)
        entropy = -layout.by_variable(shares * logs)[layout.owners]
        places = np.exp(entropy)
        charge = gammaln(places + 1) / places
        tangent = charge + (digamma(places + 1) - charge) * (-logs - entropy)
        return layout.slot_powers * (-_MARGIN * tangent - logs)
