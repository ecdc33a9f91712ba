"""A fitted mixture: its parameters, and what they say of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mixture.coding import Coding
from graphclust.mixture.rows import Rows
from graphclust.mixture.slots import Block

_IMPOSSIBLE = -1e9


@dataclass(frozen=True, eq=False)
class Mixture:
    """The log of each segment's share of the rows, and its parameter for each statistic.

    ``usual`` has each discrete column's commonest slot.
    """

    coding: Coding
    usual: Ints
    log_shares: Floats
    parameters: Floats

    def __len__(self) -> int:
        return len(self.log_shares)

    @classmethod
    def from_model(cls, model: Mapping[str, NDArray[Any]]) -> Self:
        own = model["usual"], model["log_shares"], model["parameters"]
        return cls(Coding.from_model(model), *own)

    def to_model(self) -> dict[str, NDArray[Any]]:
        own = {"usual": self.usual, "log_shares": self.log_shares, "parameters": self.parameters}
        return self.coding.to_model() | own

    def select(self, segments: Ints) -> Self:
        chosen = self.log_shares[segments], self.parameters[:, segments]
        return replace(self, log_shares=chosen[0], parameters=chosen[1])

    def with_short_rows(self) -> Self:
        """With one more segment, which takes every short row and no other."""
        parameters = np.pad(self.parameters, ((0, 0), (0, 1)))
        short = self.coding.n_slots - 1
        parameters[short, :-1] = parameters[short - 1, -1] = _IMPOSSIBLE
        return replace(self, log_shares=np.append(self.log_shares, 0), parameters=parameters)

    def rows(self, block: Block) -> Rows:
        return Rows(self.coding, block, self.usual)

    def labels(self, rows: Rows) -> Ints:
        return rows.sums(self.parameters, self.log_shares).argmax(axis=1)

    def responsibilities(self, rows: Rows) -> tuple[Floats, Floats]:
        """The E-step: for each row, p(segment | row) and its log-likelihood."""
        scores = rows.sums(self.parameters, self.log_shares)
        odds = np.empty(scores.shape, dtype=np.float32)
        peaks = _subtract_peaks(scores, odds)
        totals = _normalise(np.exp(odds, out=odds), scores)
        return scores, peaks + np.log(totals)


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
