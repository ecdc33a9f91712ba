"""Expectation–maximisation (Dempster, Laird and Rubin, 1977), and the score of its result.

The E-step gives each row its responsibilities q(z) = p(segment | row). The M-step estimates the
mixture from the expected counts. A fit is scored by an evidence lower bound (ELBO), in which the
parameters are integrated out (Cheeseman and Stutz, 1996; Beal, 2003):

    log p(X) ≥ log p(expected counts) + H(q)

H is the entropy of the responsibilities. The bound pays for every parameter, so it compares fits
from different starts and with different numbers of segments.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from graphclust.arrays import Floats
from graphclust.mixture.emissions import AllPriors, Emissions
from graphclust.mixture.model import Mixture
from graphclust.mixture.rows import RowMatrix
from graphclust.mixture.slopes import price

# The most steps of EM, and the gain in nats a row under which it stops early. Trials get a brief
# run, to save time, and only the best a thorough one.
BRIEF = (10, 2e-3)
THOROUGH = (20, 2e-4)
# Taken from each later segment's log share, so that a tied row always goes to the same segment.
_TIE_BREAK = 1e-6
# The Dirichlet prior of the shares, in rows. Above 1, it keeps a segment from shrinking to a few.
_PRIOR_ROWS = 4.0


@dataclass(frozen=True, eq=False)
class Fit:
    """A mixture, its expected counts (statistics × segments), and how well it explains the rows."""

    rows: RowMatrix
    emissions: Emissions
    mixture: Mixture
    counts: Floats
    priors: AllPriors
    likelihood: float
    entropy: float
    elbo: float

    def __len__(self) -> int:
        return len(self.mixture)

    @property
    def n_parameters(self) -> float:
        of_emissions = self.emissions.n_parameters(self.priors, len(self))
        return of_emissions + len(self) - 1 + int(np.count_nonzero(self.rows.coding.slopes))

    def responsibilities(self) -> Floats:
        return self.mixture.responsibilities(self.rows)[0]

    def resume(self, counts: Floats, effort: tuple[int, float] = BRIEF) -> "Fit":
        """EM from other counts, with the priors that this fit inferred."""
        return run_em(self.rows, self.emissions, counts, self.priors, effort)


def m_step(
    rows: RowMatrix, emissions: Emissions, counts: Floats, priors: AllPriors
) -> tuple[Mixture, AllPriors]:
    sizes = rows.coding.sizes(counts) + _PRIOR_ROWS
    log_shares = np.log(sizes / sizes.sum()) - _TIE_BREAK * np.arange(len(sizes))
    parameters, priors = emissions.estimate(counts, priors)
    return Mixture(rows.coding, rows.modes, log_shares, parameters), priors


def run_em(
    rows: RowMatrix,
    emissions: Emissions,
    counts: Floats,
    priors: AllPriors | None = None,
    effort: tuple[int, float] = BRIEF,
) -> Fit:
    """Improve a start, and infer each variable's prior from the result."""
    before, (steps, tolerance) = -np.inf, effort
    priors = emissions.start(counts) if priors is None else priors
    for _ in range(steps):
        mixture, priors = m_step(rows, emissions, counts, priors)
        responsibilities, by_row = mixture.responsibilities(rows)
        counts, likelihood = rows.counts(responsibilities), float(rows.weights @ by_row)
        if abs(likelihood - before) < tolerance * rows.total:
            break
        before = likelihood
    expected = np.vdot(counts, mixture.parameters) + rows.coding.sizes(counts) @ mixture.log_shares
    priors, evidence = log_evidence(rows, emissions, counts, priors)
    entropy = float(likelihood - expected)
    return Fit(rows, emissions, mixture, counts, priors, likelihood, entropy, evidence + entropy)


def log_evidence(
    rows: RowMatrix, emissions: Emissions, counts: Floats, priors: AllPriors
) -> tuple[AllPriors, float]:
    """The likeliest priors for some expected counts, and log p(counts)."""
    priors, of_variables = emissions.infer(counts, priors)
    sizes = rows.coding.sizes(counts)
    of_sizes = (
        (gammaln(sizes + _PRIOR_ROWS) - gammaln(_PRIOR_ROWS)).sum()
        + gammaln(_PRIOR_ROWS * len(sizes))
        - gammaln(sizes.sum() + _PRIOR_ROWS * len(sizes))
    )
    return priors, float(of_variables + of_sizes - cost_of_slopes(rows))


def cost_of_slopes(rows: RowMatrix) -> float:
    return np.count_nonzero(rows.coding.slopes) * price(rows.total, len(rows.coding.slopes))
