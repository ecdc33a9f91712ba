"""What every emission does, from nothing but each segment's summed statistics."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from graphclust.arrays import Floats, Ints


class Priors(NamedTuple):
    """Which prior each variable has chosen, and what else all segments share."""

    choices: Ints
    shared: Floats


class Emission(ABC):
    """The distribution of some variables of one scale, within a segment.

    Counts are its ``statistics`` × segments. Each variable's likelihood is raised to its entry in
    ``powers``, which is under 1 if another variable tells part of the same fact.

    Each variable has a choice of priors, which differ in how far apart they let segments lie. One
    that tells no segments apart gets a tight prior, so it adds no noise. The ``hyperprior`` is a
    mixture: each row gives odds to the choices, and one row holds for all the variables.
    """

    hyperprior: Floats
    statistics: Ints
    powers: Floats

    @abstractmethod
    def start(self, counts: Floats) -> Priors:
        """Loose priors. Those inferred from a rough start would be so tight that they erase it."""

    @abstractmethod
    def estimate(self, counts: Floats, priors: Priors) -> tuple[Floats, Priors]:
        """Natural parameters, whose product with a row's statistics is its log-likelihood.

        Also takes what the segments share one step nearer to its best value.
        """

    @abstractmethod
    def log_marginals(self, counts: Floats, choices: Ints, shared: Floats) -> Floats:
        """Variables × segments × m, for choices that are variables × m."""

    @abstractmethod
    def n_parameters(self, priors: Priors, n_segments: int) -> Ints:
        """Each variable's, as BIC counts them."""

    def infer(self, counts: Floats, priors: Priors) -> tuple[Priors, float]:
        """The likeliest priors, and the evidence over all of them."""
        choices = np.tile(np.arange(self.hyperprior.shape[1]), (len(self.powers), 1))
        marginals = self.log_marginals(counts, choices, priors.shared).sum(axis=1)
        chances = self.hyperprior / self.hyperprior.sum(axis=1)[:, None]
        with np.errstate(divide="ignore"):
            joint = marginals + np.log(chances)[:, None]
        by_row = np.logaddexp.reduce(joint, axis=2).sum(axis=1) - np.log(len(joint))
        likeliest = joint[by_row.argmax()].argmax(axis=1)
        return priors._replace(choices=likeliest), float(np.logaddexp.reduce(by_row))
