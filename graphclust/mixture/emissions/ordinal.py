"""Values in an order, such as ratings, counts and dates: a shared distribution, tilted.

    θₖⱼ(v) ∝ baseⱼ(v) · exp(aₖⱼ·s(v) + bₖⱼ·q(v))

s is the normal score of the value's rank, and q is the part of s² that s does not predict. So a
moves a segment along the scale and b spreads it, while skew and heaps belong to the base and cost
nothing. This is the adjacent-category logit model (Agresti, "Analysis of Ordinal Categorical
Data", 2010) with a term for dispersion.

Whole numbers may be mere codes, so the nominal priors are among the choices.
"""

import numpy as np
from scipy.special import ndtri

from graphclust.arrays import Flags, Floats, Ints
from graphclust.mixture.emissions.base import Emission, Priors
from graphclust.mixture.emissions.nominal import CONCENTRATIONS, Nominal
from graphclust.mixture.emissions.tilts import fit_tilts

# The prior variances of a and b.
VARIANCES = np.array([[0.04, 0.001], [0.25, 0.003], [1.0, 0.03], [5.0, 0.5], [0.1, 0.1]])
# The tilt to start with. It also keeps a base up to date while its variable is taken as nominal.
_LOOSE = 2
# The log of the base for a value that is off the scale, so that no tilt gives it a share.
_NEVER = -100.0
_N_NOMINAL = len(CONCENTRATIONS)


class Ordinal(Emission):
    """The choices are those of ``unordered``, then the tilts. The log of the base is shared.

    A value that is not ``on_scale`` is as likely under every tilt.
    """

    # Either each variable chooses freely, or all have moderate tilts, as a set of ratings does.
    hyperprior = np.array([
        [1.0] * (_N_NOMINAL + len(VARIANCES)),
        [0.0] * _N_NOMINAL + [1, 2, 1, 0, 0],
    ])  # fmt: skip

    def __init__(self, unordered: Nominal, on_scale: Flags) -> None:
        self.unordered = unordered
        self.statistics, self.powers = unordered.statistics, unordered.powers
        self.features = _features(unordered, on_scale)
        self._on_scale, overall = on_scale, unordered.overall
        of_scale = unordered.by_variable(overall * on_scale)[unordered.owners]
        self._untilted = np.log(np.where(on_scale, of_scale, overall))[:, None]
        self._bounds = np.append(unordered.starts, len(on_scale))

    def start(self, counts: Floats) -> Priors:
        """Whichever of a loose nominal prior and a loose tilt suits the start better."""
        nominal, base = self.unordered.start(counts).choices, np.log(self.unordered.overall)
        both = np.column_stack([nominal, np.full(len(nominal), _N_NOMINAL + _LOOSE)])
        better = self.log_marginals(counts, both, base).sum(axis=1).argmax(axis=1)
        return Priors(both[np.arange(len(both)), better], base)

    def estimate(self, counts: Floats, priors: Priors) -> tuple[Floats, Priors]:
        nominal, tilts = self.unordered, priors.choices - _N_NOMINAL
        logs, _, base = self._tilted(counts, np.where(tilts < 0, _LOOSE, tilts), priors.shared)
        untilted = np.log(nominal.probabilities(counts, np.where(tilts < 0, priors.choices, 0)))
        logs = np.where((tilts < 0)[nominal.owners, None], untilted, logs)
        return nominal.slot_powers * logs, Priors(priors.choices, base)

    def log_marginals(self, counts: Floats, choices: Ints, shared: Floats) -> Floats:
        marginals = np.empty((len(choices), counts.shape[1], choices.shape[1]))
        tilts = choices - _N_NOMINAL
        has_nominal = (tilts < 0).any(axis=0)
        nominal = np.where(tilts < 0, choices, 0)[:, has_nominal]
        marginals[:, :, has_nominal] = self.unordered.log_marginals(counts, nominal, shared)
        for at in np.flatnonzero((tilts >= 0).any(axis=0)):
            is_tilted = tilts[:, at] >= 0
            marginals[is_tilted, :, at] = self._tilted(counts, tilts[:, at], shared)[1][is_tilted]
        return marginals

    def n_parameters(self, priors: Priors, n_segments: int) -> Ints:
        free, tilts = self.unordered.sizes - 1, priors.choices - _N_NOMINAL
        # Up to the loose tilt, b is too tightly bound to count.
        further = np.where(tilts < 0, free, np.minimum(free, 1 + (tilts > _LOOSE)))
        return free + further * (n_segments - 1)

    def _tilted(self, counts: Floats, tilts: Ints, base: Floats) -> tuple[Floats, Floats, Floats]:
        """Log probabilities, log marginals, and a better base. A tilt under 0 is skipped."""
        nominal, on_scale = self.unordered, self._on_scale
        counts = np.maximum(counts, 0) * nominal.slot_powers
        variances = VARIANCES[tilts.clip(0)] * (tilts >= 0)[:, None]
        logs, marginals, base = fit_tilts(
            counts * on_scale[:, None],
            self._bounds,
            self.features,
            variances,
            np.where(on_scale, base, _NEVER),
        )
        marginals += nominal.by_variable(counts * self._untilted)
        return logs * on_scale[:, None] + self._untilted, marginals, base


def _features(nominal: Nominal, on_scale: Flags) -> Floats:
    """Values × (s, q), each with mean 0 and variance 1 over the rows, and uncorrelated."""
    shares = nominal.shares(nominal.overall * on_scale + 1e-12)

    def mean(values: Floats) -> Floats:
        return nominal.by_variable(shares * values)[nominal.owners]

    below = shares.cumsum() - shares / 2 - nominal.owners
    scores, features = ndtri(below.clip(1e-4, 1 - 1e-4)), [np.ones(len(shares))]
    for feature in (scores, scores**2):
        for earlier in features:
            feature = feature - earlier * mean(feature * earlier)
        features.append(feature * on_scale / np.sqrt(mean(feature**2) + 1e-6))
    return np.column_stack(features[1:])
