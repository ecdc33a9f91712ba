"""Cuts one vertex's two-hop neighbourhood out of a k-partite graph, as short bitsets.

Every clique is found from its *root*, its first vertex by rank. Beside the root it can hold later
neighbours (*linked* candidates) and later values of the root's own attribute that share one of
those (*siblings*). Earlier vertices of either kind are *excluded*: they only show that a clique is
not maximal. Local numbers run through linked candidates, sibling candidates, then the excluded.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.compiled import subkernel
from graphclust.mining.bits import ALL, NONE, bit, popcount


class Adjacency(NamedTuple):
    """A graph whose vertices are numbered attribute by attribute, with sorted neighbours.

    ``owners`` has each vertex's attribute, and ``ranks`` its place in the order of the search.
    """

    starts: NDArray[np.int64]
    neighbours: NDArray[np.int32]
    owners: NDArray[np.int32]
    ranks: NDArray[np.int64]


class Wanted(NamedTuple):
    """Which maximal cliques to keep. The search cuts the branches that can hold none of them."""

    n_others: int  # how many attributes they span, at least, beside the root's
    sizes: NDArray[np.int64]  # by attribute: the fewest of its vertices in one that spans it
    smallest: int  # the least of `sizes`
    largest: int


class Neighbourhood(NamedTuple):
    """Scratch arrays, each as long as the graph, that one thread reuses from root to root."""

    vertices: NDArray[np.int64]  # by local number
    offsets: NDArray[np.int64]  # by local number: where its bitset begins
    numbers: NDArray[np.int64]  # by vertex: its local number, or -1
    siblings: NDArray[np.int64]  # the vertices two hops from the root
    reach: NDArray[np.int64]  # by vertex: through how many attributes the root reaches it
    last_owner: NDArray[np.int64]  # by vertex: the latest of those attributes
    paths: NDArray[np.int64]  # by vertex: through how many vertices the root reaches it


def new_neighbourhood(n_vertices: int) -> Neighbourhood:
    around = Neighbourhood(*np.zeros((7, n_vertices + 1), dtype=np.int64))
    around.numbers.fill(-1)
    return around


@subkernel
def gather(
    graph: Adjacency, root: int, wanted: Wanted, around: Neighbourhood
) -> tuple[int, int, int]:
    """List the vertices that can join the root in a clique that is wanted.

    Returns how many linked candidates, candidates and vertices there are.
    """
    starts, neighbours, owners, ranks = graph
    vertices, _, _, siblings, reach, last_owner, paths = around
    n_linked = n_attributes = n_siblings = 0
    for vertex in neighbours[starts[root] : starts[root + 1]]:
        if ranks[vertex] > ranks[root]:
            n_attributes += n_linked == 0 or owners[vertex] != owners[vertices[n_linked - 1]]
            vertices[n_linked] = vertex
            n_linked += 1
    if n_attributes < wanted.n_others or n_linked < wanted.smallest:
        return 0, 0, 0

    for vertex in vertices[:n_linked]:
        place, end = starts[vertex], starts[vertex + 1]
        while place < end:  # a binary search for the first neighbour in the root's attribute
            middle = (place + end) >> 1
            if owners[neighbours[middle]] < owners[root]:
                place = middle + 1
            else:
                end = middle
        for sibling in neighbours[place : starts[vertex + 1]]:
            if owners[sibling] != owners[root]:
                break
            if reach[sibling] == 0:
                siblings[n_siblings] = sibling
                n_siblings += 1
            if reach[sibling] == 0 or last_owner[sibling] != owners[vertex]:
                reach[sibling] += 1
                last_owner[sibling] = owners[vertex]
            paths[sibling] += 1

    # A sibling with too few paths can neither be in such a clique nor make one larger.
    n_kept = 0
    for sibling in siblings[:n_siblings]:
        siblings[n_kept] = sibling
        n_kept += reach[sibling] >= wanted.n_others and paths[sibling] >= wanted.smallest
        reach[sibling] = paths[sibling] = 0

    size = n_linked
    for sibling in siblings[:n_kept]:
        vertices[size] = sibling
        size += ranks[sibling] > ranks[root]
    n_candidates = size
    if n_candidates - n_linked + 1 < wanted.sizes[owners[root]]:
        return 0, 0, 0
    for vertex in neighbours[starts[root] : starts[root + 1]]:
        vertices[size] = vertex
        size += ranks[vertex] < ranks[root]
    for sibling in siblings[:n_kept]:
        vertices[size] = sibling
        size += ranks[sibling] < ranks[root]
    return n_linked, n_candidates, size


@subkernel
def lay_out(
    graph: Adjacency, root: int, around: Neighbourhood, n_linked: int, n_candidates: int, size: int
) -> int:
    """Number the local vertices, and return how many words their bitsets take.

    Siblings are all compatible, so a sibling's bitset covers only the linked candidates. That keeps
    memory linear in an attribute with many values.
    """
    owners, vertices, offsets = graph.owners, around.vertices, around.offsets
    for local in range(size):
        around.numbers[vertices[local]] = local
        n_bits = n_linked if owners[vertices[local]] == owners[root] else n_candidates
        offsets[local + 1] = offsets[local] + ((n_bits + 63) >> 6)
    return offsets[size]


@subkernel
def connect(
    graph: Adjacency,
    root: int,
    around: Neighbourhood,
    shape: tuple[int, int, int],
    bits: NDArray[np.uint64],
) -> bool:
    """Fill ``bits`` with each local vertex's bitset of compatible candidates, itself included.

    False if there is no new clique, as when an excluded vertex is compatible with every candidate.
    """
    starts, neighbours, owners, _ = graph
    vertices, offsets, numbers = around.vertices, around.offsets, around.numbers
    n_linked, n_candidates, size = shape
    n_head, may_have_cliques = (n_linked + 63) >> 6, size > 0
    for local in range(size - 1, -1, -1):
        vertex, bitset = vertices[local], bits[offsets[local] : offsets[local + 1]]
        if owners[vertex] == owners[root]:
            bitset[n_head - 1] |= ALL << np.uint64(n_linked & 63) if n_linked & 63 else NONE
            continue
        for other in range(n_linked):
            if owners[vertices[other]] == owners[vertex]:
                bitset[other >> 6] |= bit(other)
        for neighbour in neighbours[starts[vertex] : starts[vertex + 1]]:
            other = numbers[np.uint32(neighbour)]
            if np.uint64(other) < np.uint64(n_candidates):
                bitset[other >> 6] |= bit(other)
            if owners[np.uint32(neighbour)] == owners[root] and other >= 0 and local < n_linked:
                bits[offsets[other] + (local >> 6)] |= bit(local)
        degree = 0
        for word in bitset:
            degree += popcount(word)
        if local >= n_candidates and degree == n_candidates:
            may_have_cliques = False
            break

    for vertex in vertices[:size]:
        numbers[vertex] = -1
    return may_have_cliques
