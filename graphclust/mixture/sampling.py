"""A bounded sample of distinct rows that depends on neither their order nor their partition.

Rows are drawn by a hash of their content: priority sampling (Duffield, Lund and Thorup, 2007).
A first pass finds the rows that have many duplicates, so that chance cannot leave one of them out.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.arrays import Floats, Ints
from graphclust.mixture.slots import Chunk, Slots
from graphclust.table.cells import rounded_bits
from graphclust.table.rows import EncodedTable, Table

# Variables with very many values need this many rows for each, or their classes are missed.
_ROWS_A_SLOT = 10
# A wide table's sample has at most this many cells, to bound time and memory, but at least this
# many rows.
_MAX_CELLS = 4_000_000
_MIN_ROWS = 2000
# With several buckets a row, a crowded bucket means a row with many duplicates.
_BUCKETS_A_ROW = 4
_MAX_BUCKETS = 1 << 21
# Chance alone can put this many more rows in a bucket.
_CHANCE_COLLISIONS = 5

Hashes = NDArray[np.uint64]
Ranking = Callable[[Chunk, Hashes], Floats]


class Draw(NamedTuple):
    """Distinct rows in order of hash. The weights of equal rows are added up."""

    chunk: Chunk
    hashes: Hashes
    ranks: Floats

    def least(self, size: int) -> "Draw":
        """At most ``size`` rows of least rank."""
        numbers, hashes = pd.factorize(self.hashes)
        examples = np.empty(len(hashes), dtype=np.int64)
        examples[numbers] = np.arange(len(numbers))
        kept = np.arange(len(hashes))
        if len(kept) > size:
            ranks = self.ranks[examples]
            kept = kept[ranks < np.partition(ranks, size)[size]]
        kept = kept[np.argsort(hashes[kept])]
        weights = np.bincount(numbers, self.chunk.weights).astype(np.float64)
        chunk = self.chunk.take(examples[kept])._replace(weights=weights[kept])
        return Draw(chunk, hashes[kept], self.ranks[examples[kept]])


@dataclass(frozen=True, eq=False)
class Duplicates:
    """About how many times each row of a table occurs, by its hash. A few count as one."""

    buckets: Floats
    total: float

    @classmethod
    def of(cls, table: Table, slots: Slots) -> Self:
        size = min(_BUCKETS_A_ROW * table.n_rows, _MAX_BUCKETS)
        crowds = table.total(partial(_count_buckets, slots, size))
        typical = np.median(crowds[:: 1 + size // 4096])
        is_crowded = crowds > 2 * typical + _CHANCE_COLLISIONS
        return cls(np.where(is_crowded, crowds - typical, 1.0), float(crowds.sum()))

    def counts(self, hashes: Hashes) -> Floats:
        return self.buckets[_bucket(hashes, len(self.buckets))]

    def priorities(self, _: Chunk, hashes: Hashes) -> Floats:
        return hashes / 2.0**64 / self.counts(hashes)


class Sample:
    """The rows that the search sees. Those with no known value or no weight are left out."""

    def __init__(self, table: Table, slots: Slots, size: int) -> None:
        self.slots, self.duplicates, self._size = slots, Duplicates.of(table, slots), size
        self._draw = draw(table, slots, self.duplicates.priorities, self._bounded(size) + 1)

    def is_whole(self, size: int) -> bool:
        """Whether `chunk` has all of the table's rows."""
        return len(self._draw.hashes) <= self._bounded(size)

    def chunk(self, size: int) -> Chunk:
        """``size`` weighted distinct rows; more if values are many, fewer if columns are."""
        if self.is_whole(size):
            return self._draw.chunk
        chunk, hashes, ranks = self._draw
        limit = np.partition(ranks, self._bounded(size))[self._bounded(size)]
        chunk, hashes = chunk.take(ranks < limit), hashes[ranks < limit]
        chances = np.minimum(limit * self.duplicates.counts(hashes), 1)
        weights = chunk.weights / chances
        # Rescale the weights to the effective sample size, so that sampling noise adds no evidence.
        lucky = chances < 1
        variance = np.sum((weights**2 * (1 - chances) + weights)[lucky])
        return chunk._replace(
            weights=weights * (weights[lucky].sum() / variance if variance else 1)
        )

    def _bounded(self, size: int) -> int:
        # A first look need only do justice to each variable by itself.
        starts = self.slots.starts
        n_slots = starts[-1] if size >= self._size else np.diff(starts).max()
        wanted = max(size, _ROWS_A_SLOT * n_slots)
        return int(min(wanted, max(_MAX_CELLS // len(self.slots.positions), _MIN_ROWS)))


def draw(table: Table, slots: Slots, ranking: Ranking, size: int) -> Draw:
    """The ``size`` distinct rows of least rank."""
    return table.total(partial(_draw_part, slots, ranking, size), partial(_join, size))


def _draw_part(slots: Slots, ranking: Ranking, size: int, part: EncodedTable) -> Draw:
    bound = np.inf  # Once there are enough rows, those that rank behind them all cannot get in.

    def draw_chunk(chunk: Chunk) -> Draw:
        chunk = chunk.with_weight()
        hashes = _hash(slots, chunk)
        ranks = ranking(chunk, hashes)
        kept = ranks <= bound
        return Draw(chunk.take(kept), hashes[kept], ranks[kept])

    draws: list[Draw] = []
    for chunk in slots.map(draw_chunk, part):
        draws.append(chunk)
        if sum(len(each.ranks) for each in draws) > 2 * size:
            draws = [_join(size, *draws)]
            bound = draws[0].ranks.max() if len(draws[0].ranks) == size else bound
    return _join(size, *draws)


def _join(size: int, *draws: Draw) -> Draw:
    parts: list[Any] = [[*each.chunk, each.hashes, each.ranks] for each in draws]
    cells, numbers, weights, hashes, ranks = (np.concatenate(x) for x in zip(*parts, strict=True))
    return Draw(Chunk(cells, numbers, weights), hashes, ranks).least(size)


def _count_buckets(slots: Slots, size: int, part: EncodedTable) -> Floats:
    crowds = np.zeros(size)
    for found in slots.map(lambda chunk: (_bucket(_hash(slots, chunk), size), chunk.weights), part):
        np.add.at(crowds, *found)
    return crowds


def _hash(slots: Slots, chunk: Chunk) -> Hashes:
    salts = pd.util.hash_array(np.arange(1, slots.starts[-1] + 1))
    hashes = pd.util.hash_array(np.einsum("ij->i", salts.take(chunk.cells)))
    for bits in rounded_bits(np.nan_to_num(chunk.numbers)).T:
        hashes = pd.util.hash_array(hashes + bits)
    return hashes


def _bucket(hashes: Hashes, n_buckets: int) -> Ints:
    return (hashes % np.uint64(n_buckets)).astype(np.int64)
