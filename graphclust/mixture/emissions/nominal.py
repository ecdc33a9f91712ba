"""Unordered values: a categorical distribution with a Dirichlet prior.

The prior of θₖⱼ is Dirichlet(cⱼ·mⱼ), where mⱼ holds the values' shares of the whole table and the
concentration cⱼ is inferred. A variable that does not tell segments apart gets a high cⱼ, so it
costs nearly nothing and adds no noise. With nₖⱼᵥ rows of segment k on value v, and nₖⱼ in all:

    posterior mean       θₖⱼ(v) = (nₖⱼᵥ + cⱼ·mⱼᵥ) / (nₖⱼ + cⱼ)
    marginal likelihood  Γ(cⱼ) / Γ(nₖⱼ + cⱼ) · Πᵥ Γ(nₖⱼᵥ + cⱼ·mⱼᵥ) / Γ(cⱼ·mⱼᵥ)

The second is the Dirichlet-multinomial (Minka, "Estimating a Dirichlet distribution", 2000).
"""

import numpy as np
from scipy.special import gammaln

from graphclust.mixture.coding import Coding, Floats

# The concentrations that a variable's prior can have, in rows. Each is as likely as the others.
CONCENTRATIONS = np.array([0.5, 2, 8, 32, 128, 512, 4096, 1e6])


def log_probabilities(coding: Coding, counts: Floats, concentrations: Floats) -> Floats:
    """The log of the posterior mean, slots × segments. It is 0 for a gap."""
    answers = coding.is_answer
    smoothed = counts * answers[:, None]
    smoothed += (concentrations[coding.owners] * coding.overall)[:, None]
    logs = np.zeros_like(counts)
    logs[answers] = np.log(smoothed[answers] / coding.by_column(smoothed)[coding.owners[answers]])
    return logs


def log_marginal_likelihoods(coding: Coding, counts: Floats, concentrations: Floats) -> Floats:
    """Variables × segments × options, for concentrations that are variables × options."""
    shape = len(coding.starts), concentrations.shape[1]
    concentrations = np.broadcast_to(concentrations, shape)
    answers = (np.maximum(counts, 0) * coding.is_answer[:, None])[:, :, None]
    prior = concentrations[coding.owners] * np.where(coding.is_answer, coding.overall, 1)[:, None]
    prior, mass = prior[:, None, :], concentrations[:, None, :]
    of_answers = coding.by_column(gammaln(answers + prior) - gammaln(prior))
    return of_answers + gammaln(mass) - gammaln(coding.by_column(answers) + mass)
