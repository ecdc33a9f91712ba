"""Unordered values: a categorical distribution with a Dirichlet prior.

The prior of θₖⱼ is Dirichlet(cⱼ·mⱼ), where mⱼ holds the values' shares of the whole table and the
concentration cⱼ is inferred. With nₖⱼᵥ rows of segment k on value v, and nₖⱼ in all:

    posterior mean       θₖⱼ(v) = (nₖⱼᵥ + cⱼ·mⱼᵥ) / (nₖⱼ + cⱼ)
    marginal likelihood  Γ(cⱼ) / Γ(nₖⱼ + cⱼ) · Πᵥ Γ(nₖⱼᵥ + cⱼ·mⱼᵥ) / Γ(cⱼ·mⱼᵥ)

The second is the Dirichlet-multinomial (Minka, "Estimating a Dirichlet distribution", 2000).
"""

import numpy as np
from scipy.special import gammaln

from graphclust.arrays import Floats, Ints
from graphclust.mixture.emissions.base import Emission, Priors

# The choices of c, in rows: from segments that share nothing to segments that are all alike.
CONCENTRATIONS = np.array([0.5, 2, 8, 32, 128, 512, 4096, 1e6])
# The rows that every value is granted, so that one which the sample lacks is not impossible.
UNSEEN_ROWS = 0.05


class Nominal(Emission):
    """``statistics`` are the slots of the values, ``sizes`` of them for each variable in turn."""

    hyperprior = np.ones((1, len(CONCENTRATIONS)))

    def __init__(self, statistics: Ints, sizes: Ints, powers: Floats, totals: Floats) -> None:
        self.statistics, self.sizes, self.powers = statistics, sizes, powers
        self.starts = np.cumsum(sizes) - sizes
        self.owners = np.repeat(np.arange(len(sizes)), sizes)
        self.slot_powers = powers[self.owners][:, None]
        self.overall = self.shares(totals + UNSEEN_ROWS)

    def by_variable(self, by_value: Floats) -> Floats:
        return np.add.reduceat(by_value, self.starts)

    def shares(self, by_value: Floats) -> Floats:
        return by_value / self.by_variable(by_value)[self.owners]

    def start(self, counts: Floats) -> Priors:
        """About one row a value."""
        rows = self.sizes
        return Priors(
            np.abs(np.log(CONCENTRATIONS / rows[:, None] / 1.01)).argmin(axis=1), np.zeros(0)
        )

    def probabilities(self, counts: Floats, choices: Ints) -> Floats:
        prior = CONCENTRATIONS[choices][self.owners] * self.overall
        return self.shares(np.maximum(counts, 0) * self.slot_powers + prior[:, None])

    def estimate(self, counts: Floats, priors: Priors) -> tuple[Floats, Priors]:
        return self.slot_powers * np.log(self.probabilities(counts, priors.choices)), priors

    def log_marginals(self, counts: Floats, choices: Ints, shared: Floats) -> Floats:
        mass = CONCENTRATIONS[choices][:, None, :]
        prior = mass[self.owners] * self.overall[:, None, None]
        rows = (np.maximum(counts, 0) * self.slot_powers)[:, :, None]
        of_values = self.by_variable(gammaln(rows + prior) - gammaln(prior))
        return of_values + gammaln(mass) - gammaln(self.by_variable(rows) + mass)

    def n_parameters(self, priors: Priors, n_segments: int) -> Ints:
        return (self.sizes - 1) * n_segments
