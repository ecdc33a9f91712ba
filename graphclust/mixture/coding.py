"""From a row's slots and numbers to its statistics, which are all that the model sees of it.

The statistics come in columns. First are the variables, with one statistic a slot. Then come
columns that are derived from them:

    a spike        blank, another number, or the number that fills many rows
    a family       none of its options is ticked, or some are
    short rows     no or yes, if the rows that answered little are a group

Last, each number has three: whether it is known, its score, and the square of that.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Flags, Floats, Ints
from graphclust.mixture.slopes import filled
from graphclust.mixture.slots import GRAIN, Block, Cells, Slots


@dataclass(frozen=True, eq=False)
class Coding:
    """All that is needed to give a new row its statistics.

    Attributes
    ----------
    spikes, knots, scores, floors : the fields of each number's `Curve`.
    ticks, families : the slots that tick an option, and the family that each belongs to.
    answers : the slots that count as an answer to a question.
    few_answers : a row with some answers, but fewer than this, is short. 0 if no row is.
    regressed : the numbers that may predict each other.
    precision, slopes : among those, the inverse covariance that fills blanks, and the regressions.
    """

    slots: Slots
    spikes: Floats
    knots: Floats
    scores: Floats
    floors: Floats
    ticks: Ints
    families: Ints
    answers: Ints
    few_answers: float
    regressed: Ints
    precision: Floats
    slopes: Floats

    @classmethod
    def from_model(cls, model: Mapping[str, NDArray[Any]]) -> Self:
        slots = Slots(*(model[each.name] for each in fields(Slots)))
        own: list[Any] = [model[each.name] for each in fields(cls)[1:]]
        return cls(slots, *own)

    def to_model(self) -> dict[str, NDArray[Any]]:
        own = {each.name: np.asarray(getattr(self, each.name)) for each in fields(self)[1:]}
        return vars(self.slots) | own

    @cached_property
    def spiked(self) -> Ints:
        """The numbers that have a spike."""
        return np.flatnonzero(~np.isnan(self.spikes))

    @cached_property
    def spike_columns(self) -> Ints:
        return len(self.slots.positions) + np.arange(len(self.spiked))

    @cached_property
    def family_columns(self) -> Ints:
        first = len(self.slots.positions) + len(self.spiked)
        return first + np.arange(self.families.max(initial=-1) + 1)

    @cached_property
    def n_discrete(self) -> int:
        """How many columns have slots."""
        derived = len(self.spiked) + len(self.family_columns) + bool(self.few_answers)
        return len(self.slots.positions) + derived

    @cached_property
    def starts(self) -> Ints:
        """Each column's first statistic, and then the number of statistics."""
        widths = [3] * len(self.spiked) + [2] * (len(self.family_columns) + bool(self.few_answers))
        derived = np.cumsum(widths + [3] * len(self.spikes), dtype=np.int64)
        return np.append(self.slots.starts, self.slots.starts[-1] + derived)

    @cached_property
    def n_slots(self) -> int:
        return int(self.starts[self.n_discrete])

    @cached_property
    def owners(self) -> Ints:
        """Each statistic's column."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def by_column(self, by_statistic: Floats) -> Floats:
        return np.add.reduceat(by_statistic, self.starts[:-1])

    def sizes(self, counts: Floats) -> Floats:
        """The rows of each segment, from its statistics."""
        return np.maximum(counts[: self.starts[1]].sum(axis=0), 0)

    def cells(self, block: Block) -> Cells:
        """Each row's slot in each discrete column."""
        n_variables = len(self.slots.positions)
        if self.n_discrete == n_variables:
            return block.cells
        cells = np.empty((len(block.cells), self.n_discrete), dtype=np.int32)
        cells[:, :n_variables], cells[:, n_variables:] = (
            block.cells,
            self.starts[n_variables : self.n_discrete],
        )
        numbers = block.numbers[:, self.spiked]
        cells[:, self.spike_columns] += (
            1 - np.isnan(numbers) + (numbers == self.spikes[self.spiked])
        )
        for family, column in enumerate(self.family_columns):
            ticks = self.ticks[self.families == family]
            cells[:, column] += (block.cells[:, self.owners[ticks]] == ticks).any(axis=1)
        if self.few_answers:
            is_answer = np.zeros(self.n_slots, dtype=bool)
            is_answer[self.answers] = True
            n_answers = np.count_nonzero(is_answer[cells], axis=1)
            cells[:, -1] += (n_answers > 0) & (n_answers < self.few_answers)
        return cells

    def is_short(self, block: Block) -> Flags:
        if not self.few_answers:
            return np.zeros(len(block.cells), dtype=bool)
        return self.cells(block)[:, -1] == self.n_slots - 1

    def scores_of(self, block: Block) -> Floats:
        """Rows × numbers; NaN for a blank or a spike. A number past the ends scores as they do."""
        scores = np.empty(block.numbers.shape)
        for at, numbers in enumerate(block.numbers.T):
            scores[:, at] = np.interp(numbers, self.knots[at], self.scores[at])
        scores[np.isnan(block.numbers) | (block.numbers == self.spikes)] = np.nan
        return scores

    def predictors(self, scores: Floats) -> Floats:
        return filled(scores[:, self.regressed], self.precision)

    def moments(self, scores: Floats) -> Floats:
        """Rows × the numbers' statistics."""
        moments = np.empty((*scores.shape, 3))
        known, first, second = moments.transpose(2, 0, 1)
        known[:], first[:] = ~np.isnan(scores), np.nan_to_num(scores)
        if self.slopes.any():
            first[:, self.regressed] -= self.predictors(scores) @ self.slopes
            first *= known
        second[:] = (first**2 + self.floors) * known
        return np.rint(moments.reshape(len(scores), 3 * len(self.floors)) / GRAIN) * GRAIN
