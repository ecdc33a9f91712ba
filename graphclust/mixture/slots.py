"""Reads a table's rows as slots: one for each value that a variable can hold, and one for none.

Variables are taken in an order fixed by their content, so that moving them changes no sum.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphclust.arrays import Flags, Floats, Ints
from graphclust.compiled import kernel
from graphclust.explain import by_content
from graphclust.table.columns import MISSING
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute, Outline
from graphclust.threads import CORES, in_threads, spans

# Values past the commonest this many share one slot, which bounds the size of the model.
MAX_VALUES = 2000
# Values with fewer rows than this share it too, as they would add only noise.
_RARE_ROWS = 5
# But a variable keeps this many values whatever their rows, or a small table would lose them all.
_ALWAYS_KEPT = 100
# A chunk has about this many cells, so that it stays in the processor's cache.
_CHUNK_CELLS = 1 << 18
# Whatever is summed over all rows is a multiple of this, so that sums are exact in any order.
GRAIN = 2.0**-12

Cells = NDArray[np.int32]
Outcome = TypeVar("Outcome")


class Chunk(NamedTuple):
    """Some rows: their slots, the numbers of their numeric variables, and their weights.

    A row with no known value has no weight.
    """

    cells: Cells
    numbers: Floats
    weights: Floats

    def take(self, rows: Flags | Ints) -> "Chunk":
        return Chunk(self.cells[rows], self.numbers[rows], self.weights[rows])

    def with_weight(self) -> "Chunk":
        """Without the rows that count for nothing."""
        return self if self.weights.all() else self.take(self.weights > 0)


@dataclass(frozen=True, eq=False)
class Slots:
    """Each variable is a column of consecutive slots, of which the first is blank.

    Attributes
    ----------
    positions : each column's variable.
    lookup : for each column in turn, the slot of a blank and then of each value.
    starts : each column's first slot, and then the number of slots.
    numeric : the columns whose numbers are read too.
    """

    positions: Ints
    lookup: Ints
    starts: Ints
    numeric: Ints

    @classmethod
    def of(cls, variables: Sequence[Attribute]) -> Self:
        positions = by_content(variables)
        lookups = [_slots_of(variables[each]) for each in positions]
        starts = np.cumsum([0, *(each.max() + 1 for each in lookups)])
        lookup = np.concatenate([a + b for a, b in zip(starts, lookups, strict=False)])
        numeric = np.flatnonzero([variables[each].scale == "numeric" for each in positions])
        return cls(np.array(positions), lookup, starts, numeric)

    def of_values(self, table: Outline) -> list[Ints]:
        """For each column, the slot of each of its variable's values."""
        return [each[1:] for each in np.split(self.lookup, self._blanks(table)[1:])]

    def map(self, measure: Callable[[Chunk], Outcome], part: EncodedTable) -> Iterator[Outcome]:
        """Measure the rows a chunk at a time, so that memory stays bounded."""
        size = np.clip(_CHUNK_CELLS // len(part.variables), 1 << 10, 1 << 16)
        chunks = spans(part.n_rows, int(size)) or [slice(0)]
        for batch in spans(len(chunks), 8 * CORES):
            yield from in_threads(lambda rows: measure(self.read(part, rows)), chunks[batch])

    def read(self, part: EncodedTable, rows: slice) -> Chunk:
        codes = part.block(rows)
        cells = np.empty((codes.shape[1], len(self.positions)), dtype=np.int32)
        _look_up(codes, self.positions, self._blanks(part), self.lookup, cells)
        numbers = np.empty((len(cells), len(self.numeric)), order="F")
        for at, position in enumerate(self.positions[self.numeric]):
            numbers[:, at] = part.clustered[position].numbers[rows]
        is_known = codes.max(axis=0) != MISSING
        weights = 1.0 if part.weights is None else np.rint(part.weights[rows] / GRAIN) * GRAIN
        return Chunk(cells, numbers, is_known * weights)

    def _blanks(self, table: Outline) -> Ints:
        """Where each column begins in ``lookup``."""
        return np.cumsum([0, *table.sizes[self.positions][:-1] + 1])


def _slots_of(variable: Attribute) -> Ints:
    """Within a column, the slot of a blank and of each value."""
    supports = np.array(variable.supports)
    n_kept = np.clip(np.sum(supports >= _RARE_ROWS), _ALWAYS_KEPT, MAX_VALUES)
    kept = np.sort(np.argsort(-supports, kind="stable")[:n_kept])
    lookup = np.full(len(supports), len(kept) + 1)
    lookup[kept] = np.arange(1, len(kept) + 1)
    return np.append(0, lookup)


@kernel
def _look_up(codes: Cells, positions: Ints, blanks: Ints, lookup: Ints, cells: Cells) -> None:
    for column in range(len(positions)):
        of_column, slots = codes[positions[column]], lookup[blanks[column] :]
        for row in range(len(of_column)):
            cells[row, column] = slots[np.uint32(of_column[row] - MISSING)]
