"""ROCK's links, and the merging of clusters by them.

Links are kept for each pair i < j, row after row, as in SciPy's condensed distances.
"""

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.baselines._partitions import batches
from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mining.bits import popcount
from graphclust.result import UNCLUSTERED
from graphclust.threads import in_threads

_LARGEST_WEED = 2


def count_links(neighbours: NDArray[np.uint8]) -> Ints:
    """How many neighbours each pair of rows shares, given each row's as packed bits."""
    n_rows, n_bytes = neighbours.shape
    words = np.ascontiguousarray(np.pad(neighbours, ((0, 0), (0, -n_bytes % 8))).view(np.uint64).T)
    links = np.zeros(n_rows * (n_rows - 1) // 2, dtype=np.int64)
    in_threads(
        lambda part: _count(words, part.start, part.stop, links), batches(n_rows, words.size)
    )
    return links


def merge_by_links(links: Ints, twins: Ints, exponent: float, n_clusters: int, weed: bool) -> Ints:
    """Merge until ``n_clusters`` or no links remain, using ``links`` up.

    Each row starts with ``twins[row]``, the first row equal to it. Returns the first row of each
    row's cluster, or -1 for a weeded row.

    ``bounds[i]`` is never below the goodness of cluster i's best merge with a later one. Only
    the highest bound is worked out exactly, and if it holds, that merge is the best of all.
    """
    n_rows = len(twins)
    expected = np.arange(n_rows + 1.0) ** exponent
    firsts, sizes = twins.copy(), np.ones(n_rows, dtype=np.int64)
    bounds = np.full(n_rows, np.inf)
    for row in np.flatnonzero(twins != np.arange(n_rows)).tolist():
        _merge(twins[row], row, links, sizes, expected, bounds)
    remaining = at_start = np.count_nonzero(sizes)
    while remaining > n_clusters and bounds[first := int(np.argmax(bounds))] > 0:
        second, goodness = _best_partner(first, links, sizes, expected)
        if goodness < bounds[first]:
            bounds[first] = goodness
            continue
        _merge(first, second, links, sizes, expected, bounds)
        firsts[firsts == second] = first
        remaining -= 1
        if weed and remaining <= at_start / 3:
            small = sizes <= _LARGEST_WEED
            sizes[small] = bounds[small] = 0
            weed, remaining = False, np.count_nonzero(sizes)
    return np.where(sizes[firsts] > 0, firsts, UNCLUSTERED)


@kernel
def _count(words: NDArray[np.uint64], start: int, stop: int, links: Ints) -> None:
    n_words, n_rows = words.shape
    for i in range(start, stop):
        shared = links[_pair(i, i + 1, n_rows) :]
        for w in range(n_words):
            word, later = words[w, i], words[w, i + 1 :]
            if word:
                for j in range(len(later)):
                    shared[j] += popcount(word & later[j])


@kernel
def _best_partner(i: int, links: Ints, sizes: Ints, expected: Floats) -> tuple[int, float]:
    partner, best = i, 0.0
    for j in range(i + 1, len(sizes)):
        shared = links[_pair(i, j, len(sizes))]
        if shared and sizes[j]:
            goodness = _goodness(shared, sizes[i], sizes[j], expected)
            if goodness > best:
                partner, best = j, goodness
    return partner, best


@kernel
def _merge(
    first: int, second: int, links: Ints, sizes: Ints, expected: Floats, bounds: Floats
) -> None:
    sizes[first] += sizes[second]
    sizes[second], bounds[second], bounds[first] = 0, 0.0, np.inf
    for other in range(len(sizes)):
        if sizes[other] and other != first:
            pair = _pair(first, other, len(sizes))
            links[pair] += links[_pair(second, other, len(sizes))]
            if other < first:
                goodness = _goodness(links[pair], sizes[other], sizes[first], expected)
                bounds[other] = max(bounds[other], goodness)


@kernel
def _goodness(shared: int, size: int, other_size: int, expected: Floats) -> float:
    return shared / (expected[size + other_size] - (expected[size] + expected[other_size]))


@kernel
def _pair(i: int, j: int, n_rows: int) -> int:
    low, high = min(i, j), max(i, j)
    return low * (2 * n_rows - low - 3) // 2 + high - 1
