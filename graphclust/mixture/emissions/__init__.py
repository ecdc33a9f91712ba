"""How a segment emits a row: one emission for each scale, joined as one."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from graphclust.arrays import Flags, Floats, Ints
from graphclust.mixture.coding import Coding
from graphclust.mixture.emissions.base import Emission, Priors
from graphclust.mixture.emissions.nominal import Nominal
from graphclust.mixture.emissions.numeric import Numeric
from graphclust.mixture.emissions.ordinal import Ordinal
from graphclust.mixture.emissions.ranks import Ranks
from graphclust.mixture.emissions.ratings import Ratings
from graphclust.mixture.emissions.sets import Sets

AllPriors = tuple[Priors, ...]


class Specification(NamedTuple):
    """How the model takes each part of a `Coding`.

    Attributes
    ----------
    is_observed : for each slot, whether it is a value. A gap is left out of the likelihood.
    on_scale : for each slot, whether it has a place in an order.
    powers : for each column, the power of its likelihood, from 0 to 1.
    ranked : the columns that are part of a ranking.
    histograms : those of the ratings, if the coding has habits.
    """

    is_observed: Flags
    on_scale: Flags
    powers: Floats
    ranked: Sequence[int] = ()
    histograms: Floats | None = None


class Emissions:
    """The emissions of all the columns. ``totals`` are the statistics of the undivided rows."""

    def __init__(self, coding: Coding, spec: Specification, totals: Floats) -> None:
        self.spec, self.parts = spec, tuple(_parts(coding, spec, totals))

    def start(self, counts: Floats) -> AllPriors:
        return tuple(part.start(counts[part.statistics]) for part in self.parts)

    def estimate(self, counts: Floats, priors: AllPriors) -> tuple[Floats, AllPriors]:
        parameters, moved = np.zeros_like(counts), []
        for part, own in zip(self.parts, priors, strict=True):
            found, own = part.estimate(counts[part.statistics], own)
            parameters[part.statistics] += found
            moved.append(own)
        return parameters, tuple(moved)

    def infer(self, counts: Floats, priors: AllPriors) -> tuple[AllPriors, float]:
        pairs = zip(self.parts, priors, strict=True)
        found = [part.infer(counts[part.statistics], own) for part, own in pairs]
        return tuple(own for own, _ in found), sum(evidence for _, evidence in found)

    def log_marginals(self, counts: Floats, priors: AllPriors) -> Floats:
        """For each segment, under these priors."""
        total = np.zeros(counts.shape[1])
        for part, (choices, shared) in zip(self.parts, priors, strict=True):
            total += part.log_marginals(counts[part.statistics], choices[:, None], shared).sum(
                (0, 2)
            )
        return total

    def n_parameters(self, priors: AllPriors, n_segments: int) -> float:
        pairs = zip(self.parts, priors, strict=True)
        return float(sum(part.powers @ part.n_parameters(own, n_segments) for part, own in pairs))


def _parts(coding: Coding, spec: Specification, totals: Floats) -> Iterator[Emission]:
    owners, powers = coding.owners[: coding.n_slots], spec.powers

    def n_slots(where: Flags) -> Ints:
        return np.bincount(owners[where], minlength=len(powers))

    def nominal(columns: Flags) -> Nominal:
        slots = np.flatnonzero(spec.is_observed & columns[owners])
        sizes = n_slots(spec.is_observed)[columns]
        return Nominal(slots, sizes, powers[columns], totals[slots])

    is_discrete = (powers > 0) & (n_slots(spec.is_observed) > 1)
    is_discrete[coding.owners[coding.ticks]] = False
    is_ordered = n_slots(spec.is_observed & spec.on_scale) > 2
    for has_order, is_ranking in product((False, True), repeat=2):
        columns = is_discrete & (is_ordered == has_order)
        columns &= np.isin(np.arange(len(powers)), spec.ranked) == is_ranking
        if columns.any():
            layout = nominal(columns)
            shares = Ordinal(layout, spec.on_scale[layout.statistics]) if has_order else layout
            yield Ranks(shares, layout) if is_ranking else shares
    if len(counted := np.flatnonzero(powers[owners[coding.ticks]])):
        ticks = coding.ticks[counted]
        used, families = np.unique(coding.families[counted], return_inverse=True)
        slots = np.append(ticks, coding.starts[coding.family_columns[used]] + 1)
        yield Sets(slots, families, powers[owners[ticks]], totals[slots])
    of_numbers, of_ratings = np.split(powers[coding.n_discrete :], [len(coding.spikes)])
    if spec.histograms is not None:
        statistics = np.arange(coding.starts[-1 - len(of_ratings)], coding.starts[-1])
        yield Ratings(statistics, of_ratings, spec.histograms)
    if of_numbers.any():
        statistics = coding.n_slots + np.flatnonzero(np.repeat(of_numbers, 3))
        yield Numeric(statistics, of_numbers[of_numbers > 0])
