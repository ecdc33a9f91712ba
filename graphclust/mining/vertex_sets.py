"""Many sets of vertices in two flat arrays: cliques, or the boxes that they stand for."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphclust.table.schema import Outline

# Ascending vertices. A row is in a box if it has one of them on each attribute that they span.
Box = tuple[int, ...]


def owners_of(table: Outline) -> NDArray[np.int32]:
    """The position of each vertex's attribute."""
    return np.repeat(np.arange(len(table.sizes), dtype=np.int32), table.sizes)


@dataclass(frozen=True, eq=False)
class VertexSets:
    """Set ``i`` is ``members[starts[i]:starts[i + 1]]``, with each attribute's values together.

    Indexing and iterating give sorted tuples.
    """

    starts: NDArray[np.int64]
    members: NDArray[np.int32]

    @classmethod
    def of(cls, boxes: Collection[Box]) -> Self:
        """Pack sorted tuples."""
        starts = np.cumsum([0, *map(len, boxes)], dtype=np.int64)
        return cls(starts, np.fromiter(chain.from_iterable(boxes), np.int32, starts[-1]))

    @classmethod
    def of_pairs(cls, sources: NDArray[np.integer], targets: NDArray[np.integer]) -> Self:
        ends = np.column_stack([sources, targets]).astype(np.int32).ravel()
        return cls(np.arange(0, len(ends) + 1, 2), ends)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, position: int) -> Box:
        position = range(len(self))[position]
        return tuple(sorted(self.members[slice(*self.starts[position : position + 2])].tolist()))

    def __iter__(self) -> Iterator[Box]:
        return self.split(self.ascending().members)

    def __repr__(self) -> str:
        return f"<{len(self):,} sets of vertices>"

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    @property
    def numbers(self) -> NDArray[np.int64]:
        """For each member, the number of its set."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def where(self, kept: NDArray[np.bool_]) -> Self:
        starts = np.concatenate([[0], np.cumsum(self.sizes[kept])])
        return type(self)(starts, self.members[np.repeat(kept, self.sizes)])

    def take(self, positions: NDArray[np.int64]) -> Self:
        sizes = self.sizes[positions]
        starts = np.concatenate([[0], np.cumsum(sizes)])
        places = np.repeat(self.starts[positions] - starts[:-1], sizes)
        places += np.arange(len(places))
        return type(self)(starts, self.members[places])

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """The same sets, with only some of the members."""
        return type(self)(np.append(0, kept.cumsum())[self.starts], self.members[kept])

    def ascending(self) -> Self:
        """The same sets, each with its members ascending."""
        keys = np.sort((self.numbers << 32) + self.members)  # Members may be negative.
        return type(self)(self.starts, keys.astype(np.int32))

    def split(self, items: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
        """Cut an array with an item for each member into a tuple for each set."""
        starts = self.starts.tolist()
        return map(tuple(items.tolist()).__getitem__, map(slice, starts, starts[1:]))
