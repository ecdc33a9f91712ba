"""A latent class model: within a segment, the columns are independent.

A segment's chances in a column have a Dirichlet prior centred on the whole table's shares. The
prior's strength is inferred column by column, so a column that does not tell segments apart
costs nearly nothing and adds no noise.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from graphclust.compiled import kernel
from graphclust.mixture.coding import Coding, Floats, Ints
from graphclust.mixture.rows import Rows

# The strengths that a column's prior can have, in rows.
STRENGTHS = np.array([0.5, 2, 8, 32, 128, 512, 4096, 1e6])
_ROUGH_STRENGTH = 32
# No two segments are ever equally likely, so renumbering them moves no row.
_TIE_BREAK = 1e-6
# Refining stops after so many steps, or when one gains less than so many nats a row.
BRIEF = (10, 2e-3)
THOROUGH = (20, 2e-4)


@dataclass(frozen=True, eq=False)
class Mixture:
    """The log of each segment's share of the rows, and of each slot's chance in each segment."""

    coding: Coding
    log_shares: Floats
    log_chances: Floats

    def __len__(self) -> int:
        return len(self.log_shares)

    @classmethod
    def from_model(cls, model: Mapping[str, NDArray[Any]]) -> Self:
        return cls(Coding.from_model(model), model["log_shares"], model["log_chances"])

    def to_model(self) -> dict[str, NDArray[Any]]:
        own = {"log_shares": self.log_shares, "log_chances": self.log_chances}
        return self.coding.to_model() | own

    def select(self, segments: Ints) -> "Mixture":
        return Mixture(self.coding, self.log_shares[segments], self.log_chances[:, segments])

    def labels(self, rows: Rows) -> Ints:
        return rows.sums(self.log_chances, self.log_shares).argmax(axis=1)

    def memberships(self, rows: Rows) -> tuple[Floats, float]:
        """Each row's chance of being in each segment, and the log-likelihood of them all."""
        scores = rows.sums(self.log_chances, self.log_shares)
        odds = np.empty(scores.shape, dtype=np.float32)
        peaks = _subtract_peaks(scores, odds)
        totals = _normalise(np.exp(odds, out=odds), scores)
        return scores, float(rows.weights @ (peaks + np.log(totals)))


@dataclass(frozen=True, eq=False)
class Fit:
    """A mixture, and how well it explains the sample.

    ``evidence`` is a lower bound on the log of the marginal likelihood. It charges for every
    parameter, so fits compare across starts and across numbers of segments.
    """

    mixture: Mixture
    counts: Floats
    strengths: Floats
    evidence: float
    entropy: float


def estimate(coding: Coding, counts: Floats, strengths: Floats) -> Mixture:
    """The posterior mean, given each segment's rows in each slot."""
    sizes = segment_sizes(coding, counts) + 1
    smoothed = counts * coding.is_answer[:, None]
    smoothed += (strengths[coding.owners] * coding.overall)[:, None]
    answers = coding.is_answer
    log_chances = np.zeros_like(counts)
    log_chances[answers] = np.log(
        smoothed[answers] / coding.by_column(smoothed)[coding.owners[answers]]
    )
    log_shares = np.log(sizes / sizes.sum()) - _TIE_BREAK * np.arange(len(sizes))
    return Mixture(coding, log_shares, log_chances)


def refine(
    rows: Rows, counts: Floats, strengths: Floats | None = None, effort: tuple[int, float] = BRIEF
) -> Fit:
    """Improve a start by expectation–maximisation.

    A rough start looks like noise in every column. So it is given no ``strengths``, and gets
    weak and even priors.
    """
    coding, before, (steps, settled) = rows.coding, -np.inf, effort
    if strengths is None:
        strengths = np.clip(coding.by_column(coding.is_answer.astype(float)), 1, _ROUGH_STRENGTH)
    for _ in range(steps):
        mixture = estimate(coding, counts, strengths)
        memberships, likelihood = mixture.memberships(rows)
        counts = rows.counts(memberships)
        if abs(likelihood - before) < settled * rows.total:
            break
        before = likelihood
    sizes = segment_sizes(coding, counts)
    entropy = likelihood - np.vdot(counts, mixture.log_chances) - sizes @ mixture.log_shares

    options = column_evidence(coding, counts, STRENGTHS[None, :]).sum(axis=1)
    of_columns = np.sum(np.logaddexp.reduce(options, axis=1) - np.log(len(STRENGTHS)))
    of_sizes = gammaln(sizes + 1).sum() + gammaln(len(sizes)) - gammaln(rows.total + len(sizes))
    evidence = float(of_columns + of_sizes + entropy)
    return Fit(mixture, counts, STRENGTHS[options.argmax(axis=1)], evidence, entropy)


def segment_sizes(coding: Coding, counts: Floats) -> Floats:
    return np.maximum(counts[coding.owners == 0].sum(axis=0), 0)


def column_evidence(coding: Coding, counts: Floats, strengths: Floats) -> Floats:
    """Log marginal likelihoods, columns × segments × options, for strengths columns × options."""
    strengths = np.broadcast_to(strengths, (len(coding.starts), strengths.shape[1]))
    answers = (np.maximum(counts, 0) * coding.is_answer[:, None])[:, :, None]
    prior = strengths[coding.owners] * np.where(coding.is_answer, coding.overall, 1)[:, None]
    prior, mass = prior[:, None, :], strengths[:, None, :]
    of_answers = coding.by_column(gammaln(answers + prior) - gammaln(prior))
    return of_answers + gammaln(mass) - gammaln(coding.by_column(answers) + mass)


# NumPy is slow to reduce along a short axis, but quick at exp in single precision.
@kernel
def _subtract_peaks(scores: Floats, gaps: NDArray[np.float32]) -> Floats:
    peaks = np.empty(len(scores))
    for row in range(len(scores)):
        peak = scores[row, 0]
        for segment in range(scores.shape[1]):
            peak = max(peak, scores[row, segment])
        for segment in range(scores.shape[1]):
            gaps[row, segment] = max(scores[row, segment] - peak, -60.0)
        peaks[row] = peak
    return peaks


@kernel
def _normalise(odds: NDArray[np.float32], chances: Floats) -> Floats:
    totals = np.empty(len(odds))
    for row in range(len(odds)):
        total = 0.0
        for segment in range(odds.shape[1]):
            total += odds[row, segment]
        for segment in range(odds.shape[1]):
            chances[row, segment] = odds[row, segment] / total
        totals[row] = total
    return totals
