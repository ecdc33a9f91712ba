"""Ratings from which each row's habits were taken out: their own distribution, tilted.

    θₖⱼ(z) ∝ baseⱼ(z) · exp(aₖⱼ·z)

As with values in an order, skew and heaps belong to the base, so no item makes segments by itself.
A rating can be any number, so the base is kept on a grid. Each rating is shared between the two
points beside it, which keeps its mean and can only understate the likelihood.
"""

import numpy as np

from graphclust.arrays import Floats, Ints
from graphclust.mixture.emissions.base import Emission, Priors
from graphclust.mixture.emissions.tilts import fit_tilts
from graphclust.mixture.habits import MAX_RATING

# The choices of a's prior variance, and the one to start with.
VARIANCES = np.array([0.01, 0.06, 0.25, 1.0, 5.0])
_LOOSE = 3
_GRID = np.linspace(-MAX_RATING, MAX_RATING, 13)


def histograms(ratings: Floats, weights: Floats) -> Floats:
    """Ratings × the grid: the share of the rows at each point."""
    nearness = (1 - np.abs(ratings - point) / (_GRID[1] - _GRID[0]) for point in _GRID)
    rows = np.column_stack([weights @ np.fmax(each, 0) for each in nearness]) + 1e-3
    return rows / rows.sum(axis=1, keepdims=True)


class Ratings(Emission):
    """Each has a number's three statistics. The log of the base is shared."""

    # Either each rating chooses freely, or they all have much the same tilts.
    hyperprior = np.array([[1.0, 1, 1, 1, 1], [1, 2, 1, 0, 0], [0, 1, 2, 1, 0], [0, 0, 1, 2, 1]])

    def __init__(self, statistics: Ints, powers: Floats, histograms: Floats) -> None:
        self.statistics, self.powers, self._shares = statistics, powers, histograms[:, :, None]
        self._means = (histograms @ _GRID)[:, None, None]
        gaps = _GRID[:, None] - self._means
        # What a row adds to each point, for each unit that it lies above the mean.
        self._lean = self._shares * gaps / np.sum(self._shares * gaps**2, axis=1, keepdims=True)
        self._features = np.column_stack([np.tile(_GRID, len(powers)), np.zeros(gaps.size)])
        self._bounds = len(_GRID) * np.arange(len(powers) + 1)

    def start(self, counts: Floats) -> Priors:
        return Priors(np.full(len(self.powers), _LOOSE), np.log(self._shares).ravel())

    def estimate(self, counts: Floats, priors: Priors) -> tuple[Floats, Priors]:
        logs, _, base = self._tilted(counts, priors.choices, priors.shared)
        logs = logs.reshape(*self._shares.shape[:2], -1)
        tilts = np.sum(self._lean * (logs - priors.shared.reshape(self._shares.shape)), axis=1)
        # The base is the same in every segment, so its mean will do for a row's own.
        constants = np.sum(self._shares * logs, axis=1) - tilts * self._means[:, 0]
        parameters = np.stack([constants, tilts, np.zeros_like(tilts)], axis=1)
        parameters *= self.powers[:, None, None]
        return parameters.reshape(counts.shape), Priors(priors.choices, base)

    def log_marginals(self, counts: Floats, choices: Ints, shared: Floats) -> Floats:
        return np.stack([self._tilted(counts, each, shared)[1] for each in choices.T], axis=2)

    def n_parameters(self, priors: Priors, n_segments: int) -> Ints:
        return np.full(len(self.powers), n_segments)

    def _tilted(self, counts: Floats, choices: Ints, base: Floats) -> tuple[Floats, Floats, Floats]:
        """A tilt needs only the rows and their sum, so any counts that have those will do."""
        rows, sums = (counts[at::3, None] * self.powers[:, None, None] for at in range(2))
        on_grid = rows * self._shares + (sums - rows * self._means) * self._lean
        variances = np.column_stack([VARIANCES[choices], np.ones(len(choices))])
        flat = on_grid.reshape(len(base), -1)
        return fit_tilts(flat, self._bounds, self._features, variances, base)
