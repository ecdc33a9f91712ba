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

from graphclust.mixture.coding import Coding, Floats
from graphclust.mixture.emissions import nominal
from graphclust.mixture.model import Mixture
from graphclust.mixture.rows import Rows

# EM stops after so many steps, or when a step gains less than so many nats a row.
BRIEF = (10, 2e-3)
THOROUGH = (20, 2e-4)
_MOST_STARTING_CONCENTRATION = 32
# Taken from each later segment's log share, so that a tied row always goes to the same segment.
_TIE_BREAK = 1e-6


@dataclass(frozen=True, eq=False)
class Fit:
    """A mixture, its expected counts (slots × segments), and how well it explains the sample."""

    mixture: Mixture
    counts: Floats
    concentrations: Floats
    elbo: float
    entropy: float


def m_step(coding: Coding, counts: Floats, concentrations: Floats) -> Mixture:
    """The posterior mean, given each segment's rows in each slot."""
    sizes = segment_sizes(coding, counts) + 1
    log_shares = np.log(sizes / sizes.sum()) - _TIE_BREAK * np.arange(len(sizes))
    return Mixture(coding, log_shares, nominal.log_probabilities(coding, counts, concentrations))


def run_em(
    rows: Rows,
    counts: Floats,
    concentrations: Floats | None = None,
    effort: tuple[int, float] = BRIEF,
) -> Fit:
    """Improve a start, and infer each variable's concentration from the result.

    Concentrations inferred from a rough start would be so high that they erase it. So such a
    start is given none, and each prior then counts for about one row a value.
    """
    coding, before, (steps, tolerance) = rows.coding, -np.inf, effort
    if concentrations is None:
        n_values = coding.by_column(coding.is_answer.astype(float))
        concentrations = np.clip(n_values, 1, _MOST_STARTING_CONCENTRATION)
    for _ in range(steps):
        mixture = m_step(coding, counts, concentrations)
        responsibilities, likelihood = mixture.responsibilities(rows)
        counts = rows.counts(responsibilities)
        if abs(likelihood - before) < tolerance * rows.total:
            break
        before = likelihood
    sizes = segment_sizes(coding, counts)
    entropy = likelihood - np.vdot(counts, mixture.log_probabilities) - sizes @ mixture.log_shares

    choices = nominal.CONCENTRATIONS
    options = nominal.log_marginal_likelihoods(coding, counts, choices[None, :]).sum(axis=1)
    of_variables = np.sum(np.logaddexp.reduce(options, axis=1) - np.log(len(choices)))
    of_sizes = gammaln(sizes + 1).sum() + gammaln(len(sizes)) - gammaln(rows.total + len(sizes))
    elbo = float(of_variables + of_sizes + entropy)
    return Fit(mixture, counts, choices[options.argmax(axis=1)], elbo, entropy)


def segment_sizes(coding: Coding, counts: Floats) -> Floats:
    return np.maximum(counts[coding.owners == 0].sum(axis=0), 0)
