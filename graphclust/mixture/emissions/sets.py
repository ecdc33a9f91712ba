"""The options of one family: independent ticks, given that there is at least one.

    p(ticks | k) = Πⱼ θₖⱼ^xⱼ · (1 − θₖⱼ)^(1 − xⱼ) / (1 − Πⱼ (1 − θₖⱼ))

Whether a row ticks anything is a nominal variable of its own, which makes this a hurdle model
(Mullahy, 1986). So an empty set is one fact, and not one for each option. Nor do the items of
baskets, which are never empty, seem to avoid each other.

Among the rows that tick something, an option's rate r has the nominal prior. Then θ = a·r, where
the chance a of any tick solves a = 1 − Πⱼ (1 − a·rⱼ).
"""

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.mixture.emissions.base import Emission, Priors
from graphclust.mixture.emissions.nominal import Nominal

_NEWTON_STEPS = 5
# Where rows tick one option each, the chance of any tick tends to 0, where the logs would fail.
_MIN_CHANCE = 0.02


class Sets(Emission):
    """``statistics`` are each option's tick, family by family, then each family's "some"."""

    hyperprior = Nominal.hyperprior

    def __init__(self, statistics: Ints, families: Ints, powers: Floats, totals: Floats) -> None:
        self.statistics, self.powers, self._families = statistics, powers, families
        self._starts = np.flatnonzero(np.diff(families, prepend=-1))
        both = self._yes_and_no(totals[:, None])[:, 0]
        self._rates = Nominal(np.arange(len(both)), np.full(len(families), 2), powers, both)

    def start(self, counts: Floats) -> Priors:
        return self._rates.start(counts)

    def estimate(self, counts: Floats, priors: Priors) -> tuple[Floats, Priors]:
        rates = self._rates.probabilities(self._yes_and_no(counts), priors.choices)[::2]
        return self._parameters(rates), priors

    def log_marginals(self, counts: Floats, choices: Ints, shared: Floats) -> Floats:
        """Those of the rates, plus even shares of what the truncation adds to the likelihood."""
        both = self._yes_and_no(counts)
        rates = self._rates.shares(both + self._rates.overall[:, None])
        plain = self._rates.by_variable(both * self._rates.slot_powers * np.log(rates))
        terms, n_ticks = counts * self._parameters(rates[::2]), len(self._families)
        added = self._by_family(terms[:n_ticks] - plain) + terms[n_ticks:]
        added /= np.bincount(self._families)[:, None]
        return self._rates.log_marginals(both, choices, shared) + added[self._families, :, None]

    def n_parameters(self, priors: Priors, n_segments: int) -> Ints:
        return np.full(len(self.powers), n_segments)

    def _by_family(self, by_option: Floats) -> Floats:
        return np.add.reduceat(by_option, self._starts)

    def _yes_and_no(self, counts: Floats) -> Floats:
        """Among the rows that tick something, those that tick each option and those that do not."""
        ticks, some = np.split(counts, [len(self._families)])
        both = np.stack([ticks, some[self._families] - ticks], axis=1)
        return np.maximum(both, 0).reshape(-1, counts.shape[1])

    def _parameters(self, rates: Floats) -> Floats:
        rates, powers = rates.clip(max=1 - 1e-12), self.powers[:, None]
        chance = np.ones((len(self._starts), rates.shape[1]))
        for _ in range(_NEWTON_STEPS):
            unticked = 1 - chance[self._families] * rates
            none = np.exp(self._by_family(np.log(unticked)))
            slope = np.minimum(none * self._by_family(rates / unticked) - 1, -1e-9)
            chance = np.clip(chance - (1 - none - chance) / slope, _MIN_CHANCE, 1)
        ticked = chance[self._families] * rates
        log_unticked = np.log1p(-ticked)
        log_some = np.log(-np.expm1(self._by_family(log_unticked)))
        log_some *= self._by_family(powers) / np.bincount(self._families)[:, None]
        of_ticks = powers * (np.log(ticked) - log_unticked)
        return np.vstack([of_ticks, self._by_family(powers * log_unticked) - log_some])
