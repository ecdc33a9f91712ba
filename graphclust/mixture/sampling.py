"""A bounded sample of distinct rows that depends on neither their order nor their partition.

Rows are drawn by a hash of their content: priority sampling (Duffield, Lund and Thorup, 2007).
A first pass finds the rows that have many copies, so that chance cannot leave one of them out.
"""

import operator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.mixture.coding import Coding, Floats, Ints
from graphclust.mixture.passes import over_chunks
from graphclust.mixture.rows import Rows
from graphclust.table.rows import Table

_ROWS_A_SLOT = 10
_LEAST_ROWS = 2000
_MOST_CELLS = 4_000_000
_BUCKETS = 1 << 16

Hashes = NDArray[np.uint64]


@dataclass(frozen=True)
class _Draw:
    """The distinct rows of least rank, in order of hash."""

    hashes: Hashes
    ranks: Floats
    copies: Floats
    cells: NDArray[np.int32]


def draw_sample(table: Table, coding: Coding, size: int) -> Rows:
    """Draw ``size`` weighted distinct rows; more if values are many, fewer if columns are.

    Wholly blank rows are left out.
    """
    wanted = max(size, _ROWS_A_SLOT * len(coding.overall))
    size = min(wanted, max(_MOST_CELLS // len(coding.starts), _LEAST_ROWS))
    crowding = table.total(
        partial(over_chunks, coding, partial(_count_buckets, coding), operator.add)
    )
    typical = np.median(crowding)
    odds = np.where(crowding > 2 * typical + 8, crowding - typical, 1.0)

    join = partial(_join, size + 1)
    measure = partial(_draw, coding, odds, size + 1)
    draw = table.total(partial(over_chunks, coding, measure, join), join)
    if len(draw.hashes) <= size:
        return Rows(coding, draw.cells, draw.copies, is_whole=True)

    kept = draw.ranks < draw.ranks.max()
    chances = np.minimum(draw.ranks.max() * odds[_bucket(draw.hashes[kept])], 1)
    weights = draw.copies[kept] / chances
    # Rescale the weights to the effective sample size, so that sampling noise adds no evidence.
    lucky = chances < 1
    variance = np.sum((weights**2 * (1 - chances) + weights)[lucky])
    scale = weights[lucky].sum() / variance if variance else 1.0
    return Rows(coding, draw.cells[kept], weights * scale)


def _hash(coding: Coding, cells: NDArray[np.int32]) -> Hashes:
    salts = pd.util.hash_array(np.arange(1, len(coding.overall) + 1))
    return pd.util.hash_array(np.einsum("ij->i", salts.take(cells)))


def _bucket(hashes: Hashes) -> Ints:
    return (hashes % _BUCKETS).astype(np.int64)


def _count_buckets(coding: Coding, cells: NDArray[np.int32]) -> Ints:
    return np.bincount(_bucket(_hash(coding, cells)), minlength=_BUCKETS)


def _draw(coding: Coding, odds: Floats, size: int, cells: NDArray[np.int32]) -> _Draw:
    hashes = _hash(coding, cells)
    ranks = hashes / 2.0**64 / odds[_bucket(hashes)]
    return _least(size, _Draw(hashes, ranks, np.ones(len(cells)), cells))


def _join(size: int, one: _Draw, other: _Draw) -> _Draw:
    pairs = zip(vars(one).values(), vars(other).values(), strict=True)
    return _least(size, _Draw(*map(np.concatenate, pairs)))


def _least(size: int, draw: _Draw) -> _Draw:
    """Add up the copies of equal rows, and keep those of least rank."""
    numbers, hashes = pd.factorize(draw.hashes)
    examples = np.empty(len(hashes), dtype=np.int64)
    examples[numbers] = np.arange(len(numbers))
    kept = np.arange(len(hashes))
    if len(kept) > size:
        kept = np.argpartition(draw.ranks[examples], size)[:size]
    kept = kept[np.argsort(hashes[kept])]
    copies = np.bincount(numbers, draw.copies).astype(np.float64)
    return _Draw(hashes[kept], draw.ranks[examples[kept]], copies[kept], draw.cells[examples[kept]])
