"""From a row's slots and numbers to its statistics, which are all that the model sees of it.

The statistics come in columns. First are the variables, with one statistic a slot. Then come
columns that are derived from them:

    a spike        blank, another number, or the number that fills many rows
    a family       none of its options is ticked, or some are
    short rows     no or yes, if the rows with few known values are set apart

Last, each number has three: whether it is known, its score, and the square of that. So has
each rating that `habits` makes.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Flags, Floats, Ints
from graphclust.mixture.habits import Habits
from graphclust.mixture.scores import N_KNOTS, curves_of
from graphclust.mixture.slopes import MAX_REGRESSED, covariance
from graphclust.mixture.slots import Cells, Chunk, Slots

LEFT_OUT = np.iinfo(np.uint32).max


@dataclass(frozen=True, eq=False)
class Coding:
    """All that is needed to give a new row its statistics.

    Attributes
    ----------
    spikes, knots, scores, floors : the fields of each number's `Curve`.
    ticks, families : the slots that tick an option, and the family that each belongs to.
    known_slots, short_below : a row is short if it has some of these slots, but fewer than this
        many. At 0 no row is.
    regressed : the numbers that may predict each other.
    precision, slopes : among those, what `filled` fills blanks by, and the regressions.
    habits : the batteries whose items are read as ratings.
    """

    slots: Slots
    spikes: Floats
    knots: Floats
    scores: Floats
    floors: Floats
    ticks: Ints
    families: Ints
    known_slots: Ints
    short_below: float
    regressed: Ints
    precision: Floats
    slopes: Floats
    habits: Habits = field(default_factory=Habits.none)

    @classmethod
    def of(cls, slots: Slots, sample: Chunk, families: Sequence[Ints]) -> Self:
        """With no short rows and no slopes. Each family is the slots that tick its options."""
        curves, none = curves_of(sample.numbers, sample.weights), np.zeros(0, dtype=np.int64)
        return cls(
            slots,
            spikes=np.array([each.spike for each in curves]),
            knots=np.array([each.knots for each in curves]).reshape(-1, N_KNOTS),
            scores=np.array([each.scores for each in curves]).reshape(-1, N_KNOTS),
            floors=np.array([each.floor for each in curves]),
            ticks=np.concatenate([none, *families]),
            families=np.repeat(np.arange(len(families)), [len(each) for each in families]),
            known_slots=none,
            short_below=0.0,
            regressed=none,
            precision=np.zeros((0, 0)),
            slopes=np.zeros((0, 0)),
        )

    def regressing(self, numbers: Ints, sample: Chunk) -> Self:
        """The coding in which each of these numbers may have slopes on those before it."""
        if len(numbers := numbers[:MAX_REGRESSED]) < 2:
            return self
        scores = np.nan_to_num(self.scores_of(sample)[:, numbers])
        overall = covariance(scores, sample.weights[:, None], self.floors[numbers])
        precision = np.tril(np.linalg.inv(np.linalg.cholesky(overall)))
        return replace(self, regressed=numbers, precision=precision, slopes=np.zeros_like(overall))

    @property
    def correlated(self) -> Ints:
        """The numbers at either end of a slope."""
        return self.regressed[self.slopes.any(axis=0) | self.slopes.any(axis=1)]

    @cached_property
    def scored(self) -> Ints:
        """The column that each number comes from, and then each rating."""
        return np.append(self.slots.numeric, self.habits.columns)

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
        derived = len(self.spiked) + len(self.family_columns) + bool(self.short_below)
        return len(self.slots.positions) + derived

    @cached_property
    def starts(self) -> Ints:
        """Each column's first statistic, and then the number of statistics."""
        widths = [3] * len(self.spiked) + [2] * (len(self.family_columns) + bool(self.short_below))
        derived = np.cumsum(widths + [3] * len(self.scored), dtype=np.int64)
        return np.append(self.slots.starts, self.slots.starts[-1] + derived)

    @cached_property
    def n_slots(self) -> int:
        return int(self.starts[self.n_discrete])

    @cached_property
    def owners(self) -> Ints:
        """Each statistic's column."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    @cached_property
    def known_ratings(self) -> Ints:
        """The statistic that counts each rating's rows."""
        return self.starts[-1 - len(self.habits) : -1]

    @cached_property
    def dense(self) -> Ints:
        """The numbers' statistics, kind by kind, and then the ratings, without squares."""
        firsts = self.n_slots + 3 * np.arange(len(self.spikes))
        return np.concatenate([firsts, firsts + 1, firsts + 2, self.known_ratings + 1])

    @cached_property
    def stand_ins(self) -> NDArray[np.uint32]:
        """Each slot itself, unless its column is scored. A rating's blanks go to its count."""
        slots, owners = np.arange(self.n_slots), self.owners[: self.n_slots]
        slots[np.isin(owners, self.scored)] = LEFT_OUT
        known = np.full(self.n_discrete, LEFT_OUT)
        known[self.habits.columns] = self.known_ratings
        blanks = np.flatnonzero(np.isnan(self.habits.steps))
        blanks = blanks[np.isin(owners[blanks], self.habits.columns)]
        slots[blanks] = known[owners[blanks]]
        return slots.astype(np.uint32)

    def with_slopes(self, slopes: Floats) -> Self:
        """A copy, which keeps what has been worked out of the statistics."""
        coding = copy(self)
        vars(coding)["slopes"] = slopes
        return coding

    def by_column(self, by_statistic: Floats) -> Floats:
        return np.add.reduceat(by_statistic, self.starts[:-1])

    def sizes(self, counts: Floats) -> Floats:
        """The rows of each segment, from its statistics."""
        return np.maximum(counts[: self.starts[1]].sum(axis=0), 0)

    def cells(self, chunk: Chunk) -> Cells:
        """Each row's slot in each discrete column."""
        n_variables = len(self.slots.positions)
        if self.n_discrete == n_variables:
            return chunk.cells
        cells = np.empty((len(chunk.cells), self.n_discrete), dtype=np.int32)
        cells[:, :n_variables], cells[:, n_variables:] = (
            chunk.cells,
            self.starts[n_variables : self.n_discrete],
        )
        numbers = chunk.numbers[:, self.spiked]
        cells[:, self.spike_columns] += (
            1 - np.isnan(numbers) + (numbers == self.spikes[self.spiked])
        )
        for family, column in enumerate(self.family_columns):
            ticks = self.ticks[self.families == family]
            cells[:, column] += (chunk.cells[:, self.owners[ticks]] == ticks).any(axis=1)
        if self.short_below:
            is_known = np.zeros(self.n_slots, dtype=bool)
            is_known[self.known_slots] = True
            n_known = np.count_nonzero(is_known[cells], axis=1)
            cells[:, -1] += (n_known > 0) & (n_known < self.short_below)
        return cells

    def is_short(self, chunk: Chunk) -> Flags:
        if not self.short_below:
            return np.zeros(len(chunk.cells), dtype=bool)
        return self.cells(chunk)[:, -1] == self.n_slots - 1

    def scores_of(self, chunk: Chunk) -> Floats:
        """Rows × numbers; NaN for a blank or a spike. A number past the ends scores as they do."""
        scores = np.empty(chunk.numbers.shape, order="F")
        for at, numbers in enumerate(chunk.numbers.T):
            is_scored = slice(None) if np.isnan(self.spikes[at]) else numbers != self.spikes[at]
            scores[:, at] = np.nan
            scores[is_scored, at] = np.interp(numbers[is_scored], self.knots[at], self.scores[at])
        return scores
