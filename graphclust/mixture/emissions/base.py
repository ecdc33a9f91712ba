"""What every emission does, from nothing but each segment's summed statistics."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from graphclust.arrays import Floats, Ints


class Priors(NamedTuple):
    """Which of its priors each variable has, and what else all segments share."""

    options: Ints
    shared: Floats


class Emission(ABC):
    """The distribution of some variables of one scale, within a segment.

    Counts are its ``statistics`` × segments. A variable's ``emphasis`` is the power to which its
    likelihood is raised: under 1 if another variable tells part of the same fact.

    Each variable has one of several priors, its options, which differ in how far apart they let
    segments lie. One that tells no segments apart gets a tight prior, so it adds no noise. Each row
    of ``habits`` gives odds to the options, and one of those rows holds for all the variables.
    """

    habits: Floats
    statistics: Ints
    emphasis: Floats

    @abstractmethod
    def start(self, counts: Floats) -> Priors:
        """Loose priors. Those inferred from a rough start would be so tight that they erase it."""

    @abstractmethod
    def estimate(self, counts: Floats, priors: Priors) -> tuple[Floats, Priors]:
        """Natural parameters, whose product with a row's statistics is its log-likelihood.

        Also takes what the segments share one step nearer to its best value.
        """

    @abstractmethod
    def log_marginals(self, counts: Floats, options: Ints, shared: Floats) -> Floats:
        """Variables × segments × m, for options that are variables × m."""

    @abstractmethod
    def n_parameters(self, priors: Priors, n_segments: int) -> int:
        """As BIC counts them."""

    def infer(self, counts: Floats, priors: Priors) -> tuple[Priors, float]:
        """The likeliest priors, and the evidence over all of them."""
        options = np.tile(np.arange(self.habits.shape[1]), (len(self.emphasis), 1))
        marginals = self.log_marginals(counts, options, priors.shared).sum(axis=1)
        with np.errstate(divide="ignore"):
            joint = marginals + np.log(self.habits / self.habits.sum(axis=1)[:, None])[:, None]
        by_habit = np.logaddexp.reduce(joint, axis=2).sum(axis=1) - np.log(len(joint))
        likeliest = joint[by_habit.argmax()].argmax(axis=1)
        return priors._replace(options=likeliest), float(np.logaddexp.reduce(by_habit))
