"""Rows as the mixture sees them: one slot for each answer that a column can hold.

Columns are taken in an order fixed by their content, so that moving them changes no sum.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphclust.compiled import kernel
from graphclust.explain import by_content
from graphclust.table.columns import MISSING
from graphclust.table.rows import EncodedTable, Table

# Beyond a column's commonest values, those with few rows share one slot.
MAX_VALUES = 2000
_ALWAYS_KEPT = 100
_RARE_ROWS = 5

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Coding:
    """Which slot each cell falls in. A column's slots are consecutive, and the first is blank.

    Attributes
    ----------
    columns : the positions of the variables in use.
    slots : for each of those in turn, the slot of a blank and then of each value.
    starts : each column's first slot.
    usual : each column's commonest slot.
    overall : each slot's share of its column's answers; 0 where it is no answer.
    questions : the positions of the variables in which a blank is a gap, and not a "no".
    few_answers : empty, or how few questions a row must answer to count as short. The model ignores
        gaps, so one extra column says whether a row is short. Those who left a survey early can
        then form a segment.
    """

    columns: Ints
    slots: Ints
    starts: Ints
    usual: Ints
    overall: Floats
    questions: Ints
    few_answers: Floats

    @classmethod
    def of(cls, table: Table, leave_out: Collection[int] = ()) -> Self:
        columns = [each for each in by_content(table.variables) if each not in leave_out]
        lookups, sizes = zip(*(_slots_of(table, each) for each in columns), strict=True)
        answers = [
            np.concatenate([rows[:1] * table.variables[column].is_set, rows[1:]])
            for column, rows in zip(columns, sizes, strict=True)
        ]
        questions = np.flatnonzero([not each.is_set for each in table.variables])
        few_answers = sum(sum(table.variables[at].supports) for at in questions) / table.n_rows / 2
        n_short = table.total(partial(_count_short, questions, few_answers))
        if n_short:
            answers.append(np.array([table.n_rows - n_short, n_short]))
            sizes += (answers[-1],)
        starts = np.cumsum([0, *map(len, sizes[:-1])])
        return cls(
            columns=np.array(columns),
            slots=np.concatenate([a + b for a, b in zip(starts, lookups, strict=False)]),
            starts=starts,
            usual=starts + np.array([rows.argmax() for rows in sizes]),
            overall=np.concatenate([rows / max(rows.sum(), 1) for rows in answers]),
            questions=questions,
            few_answers=np.array([few_answers] if n_short else [], dtype=np.float64),
        )

    @classmethod
    def from_model(cls, model: Mapping[str, NDArray[Any]]) -> Self:
        return cls(*(model[each.name] for each in fields(cls)))

    def to_model(self) -> dict[str, NDArray[Any]]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def owners(self) -> Ints:
        """Each slot's column."""
        return np.repeat(np.arange(len(self.starts)), np.diff([*self.starts, len(self.overall)]))

    @cached_property
    def is_answer(self) -> NDArray[np.bool_]:
        return self.overall > 0

    def by_column(self, by_slot: Floats) -> Floats:
        """Add up the slots of each column."""
        return np.add.reduceat(by_slot, self.starts)

    def slots_of_vertices(self, table: Table) -> Ints:
        """Each vertex's slot, or -1 in a column that is not in use."""
        slots = np.full(table.offsets[-1], -1)
        for column, first in zip(self.columns, self._firsts(table), strict=True):
            size = table.sizes[column]
            slots[table.offsets[column] :][:size] = self.slots[first:][:size]
        return slots

    def _firsts(self, table: Table) -> Ints:
        """Where each column's first value is in ``slots``."""
        return np.cumsum([1, *table.sizes[self.columns][:-1] + 1])

    def cells(
        self, table: EncodedTable, rows: slice
    ) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """The slots of some rows, rows × columns, and which of the rows have a known value."""
        block = table.block(rows)
        cells = np.empty((block.shape[1], len(self.starts)), dtype=np.int32)
        _look_up(block, self.columns, self._firsts(table), self.slots, cells)
        for few_answers in self.few_answers:
            cells[:, -1] = self.starts[-1] + _is_short(self.questions, few_answers, table, rows)
        return cells, block.max(axis=0) != MISSING


def _slots_of(table: Table, position: int) -> tuple[Ints, Ints]:
    """In one column, the slot of a blank and of each value, and the rows in each slot."""
    supports = np.array(table.variables[position].supports, dtype=np.int64)
    n_kept = np.clip(np.sum(supports >= _RARE_ROWS), _ALWAYS_KEPT, MAX_VALUES)
    kept = np.sort(np.argsort(-supports, kind="stable")[:n_kept])
    lookup = np.full(len(supports), len(kept) + 1)
    lookup[kept] = np.arange(1, len(kept) + 1)
    lookup, rows = np.append(0, lookup), np.append(table.n_rows - supports.sum(), supports)
    return lookup, np.bincount(lookup, rows).astype(np.int64)


def _is_short(
    questions: Ints, few_answers: float, part: EncodedTable, rows: slice
) -> NDArray[np.bool_]:
    answers = np.zeros(len(range(part.n_rows)[rows]), dtype=np.uint16)
    for position in questions:
        answers += part.clustered[position].codes_in(rows) != MISSING
    return (answers > 0) & (answers < few_answers)


def _count_short(questions: Ints, few_answers: float, part: EncodedTable) -> int:
    return int(np.count_nonzero(_is_short(questions, few_answers, part, slice(None))))


@kernel
def _look_up(
    block: NDArray[np.int32], columns: Ints, firsts: Ints, slots: Ints, cells: NDArray[np.int32]
) -> None:
    for column in range(len(columns)):
        codes, lookup = block[columns[column]], slots[firsts[column] + MISSING :]
        for row in range(len(codes)):
            cells[row, column] = lookup[np.uint32(codes[row] - MISSING)]
