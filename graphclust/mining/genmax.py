"""GenMax: the maximal frequent sets of items (Gouda and Zaki, 2001).

A depth-first search that tries rare items first and checks a branch only against the known sets
that contain its prefix. Transactions carry weights, so equal ones are held once.

Overlapping clusters make items that are nearly equal, so we add three cuts: an item that all of a
prefix's transactions hold joins it at once; a branch ends if that item was tried before; and only
items outside the nearest known set are branched on.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphclust.compiled import kernel
from graphclust.errors import LimitError
from graphclust.mining.bits import ONE, lowest_bit

MAX_STEPS = 100_000


@dataclass
class _Level:
    """One level of the search. A set of items is the bits of a Python integer."""

    prefix: int
    holders: NDArray[np.uint64]  # the transactions that hold the prefix
    extensions: list[int]  # the frequent ones not yet tried, the rarest last
    tried: list[int]  # the frequent ones whose branches are done, here or above
    reachable: int  # the prefix with all the extensions
    known: list[int]  # the maximal sets that contain the prefix
    n_seen: int  # how many maximal sets had been found when `known` was brought up to date

    def take_next(self, found: list[int]) -> int | None:
        """The rarest extension outside the nearest known set: a new set needs one of those."""
        self.known += found[self.n_seen :]
        self.n_seen = len(found)
        outside = (self.reachable & ~each for each in self.known)
        needed = min(outside, key=int.bit_count, default=self.reachable)
        item = next((item for item in reversed(self.extensions) if needed >> item & 1), None)
        if item is not None:
            self.extensions.remove(item)
            self.reachable ^= 1 << item
        return item


class Transactions:
    """Weighted transactions, held as one bitset of transactions for each item."""

    def __init__(self, holds: NDArray[np.bool_], weights: NDArray[np.int64]) -> None:
        """``holds`` is transactions × items."""
        packed = np.packbits(holds.T, axis=1, bitorder="little")
        padded = np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))
        self._holders = np.ascontiguousarray(padded).view(np.uint64)
        self._weights = weights.astype(np.int64)

    def support(self, items: list[int]) -> int:
        """The weight of the transactions that hold all these items."""
        return self._supports(np.bitwise_and.reduce(self._holders[items]), items[:1])[0]

    def maximal_frequent_sets(self, minsup: int) -> list[list[int]]:
        """Every set with at least this support that no item can be added to."""
        everything = ~np.zeros(self._holders.shape[1], dtype=np.uint64)
        counts = self._supports(everything, list(range(len(self._holders))))
        items = [item for item in np.argsort(counts)[::-1].tolist() if counts[item] >= minsup]
        stack = [_Level(0, everything, items, [], _bits_of(items), [], 0)]
        found: list[int] = []
        n_steps = 0
        while stack:
            if (item := stack[-1].take_next(found)) is None:
                stack.pop()
            elif (n_steps := n_steps + 1) > MAX_STEPS:
                raise LimitError(f"Merging took over {MAX_STEPS:,} steps. Raise min_support.")
            elif level := self._descend(stack[-1], item, minsup, found):
                stack.append(level)
        return list(map(_items_of, found))

    def _descend(self, above: _Level, item: int, minsup: int, found: list[int]) -> _Level | None:
        """Add an item to the prefix. Gives a level to search, or records a maximal set."""
        holders = above.holders & self._holders[item]
        above.tried.append(item)
        *of_tried, support = self._supports(holders, above.tried)
        if support in of_tried:
            return None
        tried = [each for each, n in zip(above.tried, of_tried, strict=False) if n >= minsup]
        counted = zip(self._supports(holders, above.extensions), above.extensions, strict=True)
        frequent = sorted((pair for pair in counted if pair[0] >= minsup), reverse=True)
        prefix = above.prefix | _bits_of([item, *(each for n, each in frequent if n == support)])
        extensions = [each for n, each in frequent if n < support]
        if extensions:
            known = [each for each in above.known if each & prefix == prefix]
            reachable = prefix | _bits_of(extensions)
            return _Level(prefix, holders, extensions, tried, reachable, known, len(found))
        if not tried:
            found.append(prefix)
        return None

    def _supports(self, holders: NDArray[np.uint64], items: list[int]) -> list[int]:
        chosen = np.array(items, dtype=np.int64)
        return _weighted_supports(holders, chosen, self._holders, self._weights).tolist()


def _bits_of(items: list[int]) -> int:
    return sum(1 << item for item in items)


def _items_of(bits: int) -> list[int]:
    return [item for item, digit in enumerate(reversed(f"{bits:b}")) if digit == "1"]


@kernel
def _weighted_supports(
    among: NDArray[np.uint64],
    items: NDArray[np.int64],
    holders: NDArray[np.uint64],
    weights: NDArray[np.int64],
) -> NDArray[np.int64]:
    """For each item, the weight of the transactions in ``among`` that hold it."""
    supports = np.zeros(len(items), dtype=np.int64)
    for place in range(len(items)):
        for w in range(len(among)):
            word = among[w] & holders[items[place], w]
            while word:
                supports[place] += weights[64 * w + lowest_bit(word)]
                word &= word - ONE
    return supports
