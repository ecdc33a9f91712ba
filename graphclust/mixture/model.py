"""A fitted mixture: its parameters, and what they say of rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mixture.coding import Coding
from graphclust.mixture.habits import Habits
from graphclust.mixture.rows import RowMatrix
from graphclust.mixture.slots import Chunk, Slots

# The log of a chance of 0. It is finite, so that differences of it are too.
_IMPOSSIBLE = -1e9

# The key that a run stores, and the field that it fills. Keys are part of the store's format: to
# change one, convert the earlier form in `graphclust.stores.migrations`.
_SLOTS_KEYS = {
    "positions": "positions",
    "lookup": "lookup",
    "starts": "starts",
    "numeric": "numeric",
}
_CODING_KEYS = {
    "spikes": "spikes",
    "knots": "knots",
    "scores": "scores",
    "floors": "floors",
    "ticks": "ticks",
    "families": "families",
    "answers": "known_slots",
    "few_answers": "short_below",
    "regressed": "regressed",
    "precision": "precision",
    "slopes": "slopes",
}
# Only a model that allows for habits has these.
_HABITS_KEYS = {
    "item_columns": "columns",
    "battery_bounds": "bounds",
    "item_means": "means",
    "steps": "steps",
    "prior_items": "prior_items",
    "prior_squares": "prior_squares",
    "rating_centres": "centres",
    "rating_spreads": "spreads",
}
_MIXTURE_KEYS = {"usual": "modes", "log_shares": "log_shares", "parameters": "parameters"}


@dataclass(frozen=True, eq=False)
class Mixture:
    """The log of each segment's share of the rows, and its parameter for each statistic.

    ``modes`` has each discrete column's commonest slot.
    """

    coding: Coding
    modes: Ints
    log_shares: Floats
    parameters: Floats

    def __len__(self) -> int:
        return len(self.log_shares)

    @classmethod
    def from_model(cls, model: Mapping[str, NDArray[Any]]) -> Self:
        def fields(keys: dict[str, str]) -> dict[str, Any]:
            return {field: model[key] for key, field in keys.items()}

        habits = Habits(**fields(_HABITS_KEYS)) if "steps" in model else Habits.none()
        coding = Coding(Slots(**fields(_SLOTS_KEYS)), **fields(_CODING_KEYS), habits=habits)
        return cls(coding, **fields(_MIXTURE_KEYS))

    def to_model(self) -> dict[str, NDArray[Any]]:
        coding = self.coding
        parts = [(coding.slots, _SLOTS_KEYS), (coding, _CODING_KEYS), (self, _MIXTURE_KEYS)]
        parts += [(coding.habits, _HABITS_KEYS)] if coding.habits else []
        return {
            key: np.asarray(getattr(part, field))
            for part, keys in parts
            for key, field in keys.items()
        }

    def select(self, segments: Ints) -> Self:
        chosen = self.log_shares[segments], self.parameters[:, segments]
        return replace(self, log_shares=chosen[0], parameters=chosen[1])

    def with_short_rows(self) -> Self:
        """With one more segment, which takes every short row and no other."""
        parameters = np.pad(self.parameters, ((0, 0), (0, 1)))
        short = self.coding.n_slots - 1
        parameters[short, :-1] = parameters[short - 1, -1] = _IMPOSSIBLE
        return replace(self, log_shares=np.append(self.log_shares, 0), parameters=parameters)

    def rows(self, chunk: Chunk) -> RowMatrix:
        return RowMatrix(self.coding, chunk, self.modes)

    def labels(self, rows: RowMatrix) -> Ints:
        return rows.sums(self.parameters, self.log_shares).argmax(axis=1)

    def responsibilities(self, rows: RowMatrix) -> tuple[Floats, Floats]:
        """The E-step: for each row, p(segment | row) and its log-likelihood."""
        scores = rows.sums(self.parameters, self.log_shares)
        odds = np.empty(scores.shape, dtype=np.float32)
        peaks, totals = np.empty((2, len(scores)))
        _subtract_peaks(scores, odds, peaks)
        _normalise(np.exp(odds, out=odds), scores, totals)
        return scores, peaks + np.log(totals)


# NumPy is slow to reduce along a short axis, but quick at exp in single precision.
@kernel
def _subtract_peaks(scores: Floats, gaps: NDArray[np.float32], peaks: Floats) -> None:
    for row in range(len(scores)):
        peak = scores[row, 0]
        for segment in range(scores.shape[1]):
            peak = max(peak, scores[row, segment])
        for segment in range(scores.shape[1]):
            gaps[row, segment] = max(scores[row, segment] - peak, -60.0)
        peaks[row] = peak


@kernel
def _normalise(odds: NDArray[np.float32], probabilities: Floats, totals: Floats) -> None:
    for row in range(len(odds)):
        total = 0.0
        for segment in range(odds.shape[1]):
            total += odds[row, segment]
        for segment in range(odds.shape[1]):
            probabilities[row, segment] = odds[row, segment] / total
        totals[row] = total
