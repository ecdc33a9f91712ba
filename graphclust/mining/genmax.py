"""GenMax: the maximal frequent sets of items (Gouda and Zaki, 2001).

A depth-first search that tries rare items first and checks a branch only against the known sets
that contain its prefix. Transactions carry weights, so equal ones are held once.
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
    """Sets of items are bits of Python integers."""

    prefix: int
    holders: NDArray[np.uint64]  # the transactions that hold the prefix
    extensions: list[int]  # the frequent ones not yet tried, the rarest last
    reachable: int  # the prefix with all of those
    known: list[int]  # the maximal sets that contain the prefix
    n_seen: int  # how many maximal sets had been found when `known` was brought up to date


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
        return int(self._supports(np.bitwise_and.reduce(self._holders[items]), items[:1])[0])

    def maximal_frequent_sets(self, least: int) -> list[list[int]]:
        """Every set with at least this support that no item can be added to."""
        everything = ~np.zeros(self._holders.shape[1], dtype=np.uint64)
        found: list[int] = []
        items = list(range(len(self._holders)))
        stack = [self._level(0, everything, int(self._weights.sum()), items, least, [], found)]
        for _ in range(MAX_STEPS):
            while stack and self._is_spent(stack[-1], found):
                stack.pop()
            if not stack:
                return [_items_of(each) for each in found if each]
            level = stack[-1]
            item = level.extensions.pop()
            level.reachable ^= 1 << item
            holders = level.holders & self._holders[item]
            support = int(self._supports(holders, [item])[0])
            prefix = level.prefix | 1 << item
            stack.append(
                self._level(prefix, holders, support, level.extensions, least, level.known, found)
            )
        raise LimitError(f"Merging took over {MAX_STEPS:,} steps. Raise min_support.")

    def _level(
        self,
        prefix: int,
        holders: NDArray[np.uint64],
        support: int,
        items: list[int],
        least: int,
        known: list[int],
        found: list[int],
    ) -> _Level:
        """Open a level, and record its prefix if that is a new maximal set."""
        supports = self._supports(holders, items).tolist()
        frequent = sorted(pair for pair in zip(supports, items, strict=True) if pair[0] >= least)
        # An item that all the prefix's transactions hold is in every maximal set below.
        prefix |= sum(1 << item for count, item in frequent if count == support)
        extensions = [item for count, item in reversed(frequent) if count < support]
        known = [each for each in known if each & prefix == prefix]
        if not extensions and not known:
            found.append(prefix)
        reachable = prefix | sum(1 << item for item in extensions)
        return _Level(prefix, holders, extensions, reachable, known, len(found))

    @staticmethod
    def _is_spent(level: _Level, found: list[int]) -> bool:
        level.known += found[level.n_seen :]
        level.n_seen = len(found)
        reachable = level.reachable
        return not level.extensions or any(each & reachable == reachable for each in level.known)

    def _supports(self, holders: NDArray[np.uint64], items: list[int]) -> NDArray[np.int64]:
        return _weigh(holders, np.array(items, dtype=np.int64), self._holders, self._weights)


def _items_of(bits: int) -> list[int]:
    return [item for item, digit in enumerate(reversed(f"{bits:b}")) if digit == "1"]


@kernel
def _weigh(
    among: NDArray[np.uint64],
    items: NDArray[np.int64],
    holders: NDArray[np.uint64],
    weights: NDArray[np.int64],
) -> NDArray[np.int64]:
    """Each item's weight among some transactions."""
    supports = np.zeros(len(items), dtype=np.int64)
    for place in range(len(items)):
        for w in range(len(among)):
            word = among[w] & holders[items[place], w]
            while word:
                supports[place] += weights[64 * w + lowest_bit(word)]
                word &= word - ONE
    return supports
