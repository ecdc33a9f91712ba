"""Numbers: a Gaussian on their scores, with a normal-inverse-gamma prior.

A segment's mean is drawn to the table's as if by κ rows, and its variance to the segments' pooled
variance as if by ν rows. Both are inferred. With n rows, whose scores from the table's mean sum
to S and their squares to Q:

    mean      S / (n + κ)
    variance  (ν·pooled + Q − S² / (n + κ)) / (n + ν)

The marginal likelihood is in Murphy, "Conjugate Bayesian analysis of the Gaussian distribution"
(2007). Skew and spikes are gone before this: see `graphclust.mixture.scores`.
"""

import numpy as np
from scipy.special import gammaln

from graphclust.arrays import Floats, Ints
from graphclust.mixture.emissions.base import Emission, Priors

# The choices of κ and ν, in rows: from segments that share nothing to ones that are all alike.
STRENGTHS = np.array([(k, n) for k in (0.03, 0.2, 1, 5, 30, 1e5) for n in (6, 30, 1e4)])
_LOOSE = STRENGTHS.tolist().index([1, 30])


class Numeric(Emission):
    """Each number has three statistics. Its mean and its pooled variance are shared."""

    hyperprior = np.ones((1, len(STRENGTHS)))

    def __init__(self, statistics: Ints, powers: Floats) -> None:
        self.statistics, self.powers = statistics, powers

    def start(self, counts: Floats) -> Priors:
        return Priors(np.full(len(self.powers), _LOOSE), self._shared(counts))

    def estimate(self, counts: Floats, priors: Priors) -> tuple[Floats, Priors]:
        centre, pooled = priors.shared[:, :, None]
        n, first, second = self._moments(counts, centre)
        kappa, nu = STRENGTHS[priors.choices].T[:, :, None]
        shift = first / (n + kappa)
        variance, mean = (nu * pooled + second - first * shift) / (nu + n), centre + shift
        constant = mean**2 / variance + np.log(2 * np.pi * variance)
        parameters = np.stack([-constant / 2, mean / variance, -0.5 / variance], axis=1)
        parameters *= self.powers[:, None, None]
        return parameters.reshape(counts.shape), Priors(priors.choices, self._shared(counts))

    def log_marginals(self, counts: Floats, choices: Ints, shared: Floats) -> Floats:
        n, first, second = (each[:, :, None] for each in self._moments(counts, shared[0, :, None]))
        kappa, nu = STRENGTHS[choices].transpose(2, 0, 1)[:, :, None, :]
        prior = nu * shared[1, :, None, None]
        scatter = prior + second - first**2 / (n + kappa)
        logs = nu * np.log(prior) - (nu + n) * np.log(scatter) + np.log(kappa / (kappa + n))
        return gammaln((nu + n) / 2) - gammaln(nu / 2) + (logs - n * np.log(np.pi)) / 2

    def n_parameters(self, priors: Priors, n_segments: int) -> Ints:
        return np.full(len(self.powers), 2 * n_segments)

    def _moments(self, counts: Floats, centre: Floats | float) -> tuple[Floats, Floats, Floats]:
        """The rows, and the sums of their scores and squares, measured from a centre."""
        n, first, second = (counts[at::3] * self.powers[:, None] for at in range(3))
        return n, first - n * centre, second - centre * (2 * first - n * centre)

    def _shared(self, counts: Floats) -> Floats:
        n, first, second = self._moments(counts, 0.0)
        within = (second - first**2 / (n + 1e-9)).sum(axis=1)
        return np.array([first.sum(axis=1), within + 1e-9]) / (n.sum(axis=1) + 1e-9)
