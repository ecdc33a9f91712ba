"""A fitted mixture: its parameters, and what they say of rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphclust.compiled import kernel
from graphclust.mixture.coding import Coding, Floats, Ints
from graphclust.mixture.rows import Rows


@dataclass(frozen=True, eq=False)
class Mixture:
    """The logs of each segment's share of the rows (π) and of each slot's probability (θ)."""

    coding: Coding
    log_shares: Floats
    log_probabilities: Floats

    def __len__(self) -> int:
        return len(self.log_shares)

    @classmethod
    def from_model(cls, model: Mapping[str, NDArray[Any]]) -> Self:
        return cls(Coding.from_model(model), model["log_shares"], model["log_probabilities"])

    def to_model(self) -> dict[str, NDArray[Any]]:
        own = {"log_shares": self.log_shares, "log_probabilities": self.log_probabilities}
        return self.coding.to_model() | own

    def select(self, segments: Ints) -> "Mixture":
        return Mixture(self.coding, self.log_shares[segments], self.log_probabilities[:, segments])

    def labels(self, rows: Rows) -> Ints:
        return rows.sums(self.log_probabilities, self.log_shares).argmax(axis=1)

    def responsibilities(self, rows: Rows) -> tuple[Floats, float]:
        """The E-step: p(segment | row) for each row, and the log-likelihood of them all."""
        scores = rows.sums(self.log_probabilities, self.log_shares)
        odds = np.empty(scores.shape, dtype=np.float32)
        peaks = _subtract_peaks(scores, odds)
        totals = _normalise(np.exp(odds, out=odds), scores)
        return scores, float(rows.weights @ (peaks + np.log(totals)))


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
def _normalise(odds: NDArray[np.float32], probabilities: Floats) -> Floats:
    totals = np.empty(len(odds))
    for row in range(len(odds)):
        total = 0.0
        for segment in range(odds.shape[1]):
            total += odds[row, segment]
        for segment in range(odds.shape[1]):
            probabilities[row, segment] = odds[row, segment] / total
        totals[row] = total
    return totals
