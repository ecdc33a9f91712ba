"""Rows as the mixture sees them: one slot for each answer that a column can hold.

Columns are taken in an order fixed by their content, so that moving them changes no sum.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphclust.compiled import kernel
from graphclust.explain import by_content
from graphclust.table.encoded import MISSING, Attribute, EncodedTable, Table

# Beyond a column's commonest values, those with few rows are read as blank.
MAX_VALUES = 2000
_ALWAYS_KEPT = 100
_RARE_ROWS = 5

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def is_tick_box(attribute: Attribute) -> bool:
    """Whether a column has one value, so that a blank in it is an answer and not a gap."""
    return len(attribute.values) == 1


@dataclass(frozen=True, eq=False)
class Coding:
    """Which slot each cell falls in. A column's slots are consecutive, and the first is blank.

    Attributes
    ----------
    columns : the positions of the attributes in use.
    slots : for each of those in turn, the slot of a blank and then of each value.
    starts : each column's first slot.
    usual : each column's commonest slot.
    overall : each slot's share of its column's answers; 0 where it is no answer.
    """

    columns: Ints
    slots: Ints
    starts: Ints
    usual: Ints
    overall: Floats

    @classmethod
    def of(cls, table: Table, leave_out: Collection[int] = ()) -> Self:
        columns = [each for each in by_content(table.attributes) if each not in leave_out]
        slots, starts, usual, overall = [], [0], [], []
        for position in columns:
            attribute = table.attributes[position]
            supports = np.array(attribute.supports, dtype=np.int64)
            n_kept = np.clip(np.sum(supports >= _RARE_ROWS), _ALWAYS_KEPT, MAX_VALUES)
            kept = np.sort(np.argsort(-supports, kind="stable")[:n_kept])
            lookup = np.zeros(len(supports) + 1, dtype=np.int64)
            lookup[kept + 1] = np.arange(1, len(kept) + 1)
            rows = np.concatenate([[table.n_rows - supports[kept].sum()], supports[kept]])
            usual.append(starts[-1] + np.argmax(rows))
            rows[0] *= is_tick_box(attribute)
            overall.append(rows / max(rows.sum(), 1))
            slots.append(starts[-1] + lookup)
            starts.append(starts[-1] + len(rows))
        return cls(
            np.array(columns),
            np.concatenate(slots),
            np.array(starts[:-1]),
            np.array(usual),
            np.concatenate(overall),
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
        cells = np.empty((block.shape[1], len(self.columns)), dtype=np.int32)
        _look_up(block, self.columns, self._firsts(table), self.slots, cells)
        return cells, block.max(axis=0) != MISSING


class Rows:
    """Weighted rows as a 0/1 matrix of slots, that can be multiplied from either side.

    Each column's commonest slot is left implicit, which makes sparse tables cheap.
    ``is_whole`` says that these are all of the table's rows.
    """

    def __init__(
        self, coding: Coding, cells: NDArray[np.int32], weights: Floats, is_whole: bool = False
    ) -> None:
        self.coding, self.weights, self.is_whole = coding, weights, is_whole
        self.total = float(weights.sum())
        ends, slots = np.zeros(len(cells) + 1, np.int32), np.empty(cells.size, np.int32)
        slots = slots[: _pack(cells, coding.usual, ends, slots)]
        shape = (len(cells), len(coding.overall))
        self._matrix = sparse.csr_array((np.ones(len(slots)), slots, ends), shape=shape)
        self._transposed = self._matrix.T

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def work(self) -> int:
        """About what one product costs."""
        return int(self._matrix.nnz + 5 * len(self) + 20 * len(self.coding.overall))

    def sums(self, by_slot: Floats, base: Floats | float = 0.0) -> Floats:
        """For each row, ``base`` plus the entries of its slots: slots × k gives rows × k."""
        usual = by_slot[self.coding.usual]
        sums = self._matrix @ (by_slot - usual[self.coding.owners])
        sums += usual.sum(axis=0) + base
        return sums

    def counts(self, by_row: Floats) -> Floats:
        """For each slot, the weighted entries of its rows: rows × k gives slots × k."""
        weighted = by_row * self.weights[:, None]
        counts = self._transposed @ weighted
        counts[self.coding.usual] = self.weights @ by_row - self.coding.by_column(counts)
        return counts

    def counts_by_label(self, labels: NDArray[np.integer]) -> Floats:
        """`counts` for a partition. Labels that no row has vanish."""
        return self.counts((labels[:, None] == np.unique(labels)).astype(float))


@kernel
def _look_up(
    block: NDArray[np.int32], columns: Ints, firsts: Ints, slots: Ints, cells: NDArray[np.int32]
) -> None:
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            cells[row, column] = slots[firsts[column] + block[columns[column], row]]


@kernel
def _pack(
    cells: NDArray[np.int32], usual: Ints, ends: NDArray[np.int32], slots: NDArray[np.int32]
) -> int:
    count = 0
    for row in range(cells.shape[0]):
        for column in range(cells.shape[1]):
            slots[count] = cells[row, column]
            count += cells[row, column] != usual[column]
        ends[row + 1] = count
    return count
