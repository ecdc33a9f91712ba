"""The closed, frequent cliques of a graph whose vertices have rows.

Each clique grows from its rarest vertex, on bitsets of that vertex's rows. A vertex that holds all
of a clique's rows shows that the clique is not closed, and serves as Bron and Kerbosch's pivot: any
closed clique further on has either it or a vertex that is not linked to it.

The floor rises whenever the cliques found so far pass the budget, so one pass finds the lowest
floor that fits. Common vertices go first, which raises it early.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphclust.arrays import Ints
from graphclust.compiled import kernel, subkernel
from graphclust.mining.bits import ALL, bit, popcount
from graphclust.mining.links import Links
from graphclust.mining.vertex_sets import VertexSets
from graphclust.table.rows import EncodedTable

Vertices = NDArray[np.int32]

# About the bytes that the patterns may take in a store, their rows included.
BUDGET = 500_000_000
_PATTERN_BYTES = 20_000
_VALUE_BYTES = 1_000
# The floor also rises after this many word operations from one vertex, which take a few seconds.
_MAX_WORK_A_ROOT = 1 << 32
_LINK_OPERATIONS = 32

_EXCLUDED, _CANDIDATE, _BRANCH = range(3)
_FLOOR, _SPENT = range(2)


def closed_cliques(
    table: EncodedTable, links: Links, ranks: Ints, least_rows: int
) -> tuple[VertexSets, Ints, int]:
    """The cliques, their supports, and the lowest floor from ``least_rows`` that fits.

    ``ranks`` has each vertex's place in an order from the commonest.
    """
    frequent = links.support >= least_rows
    ends = ranks[np.array([links.source, links.target])[:, frequent]]
    graph = sparse.csr_array(
        (np.tile(links.support[frequent], 2), (ends.ravel(), ends[::-1].ravel())), (len(ranks),) * 2
    )
    graph.sort_indices()
    adjacency = graph.indptr.astype(np.int64), graph.indices.astype(np.int32)
    held = _incidence(table, np.where(np.diff(graph.indptr)[ranks] > 0, ranks, -1))
    by_row, by_vertex = (held.indptr.astype(np.int64), held.indices), held.tocsc()

    costs, budget = np.zeros(table.n_rows + 2, np.int64), np.array([least_rows, 0])
    scratch, found = np.empty(len(ranks), np.uint64), [np.empty((0, 2), np.int32)]
    for root in np.unique(ends.max(axis=0)).tolist():
        edges = slice(*graph.indptr[root : root + 2])
        partners = adjacency[1][edges][graph.data[edges] >= budget[_FLOOR]]
        if not len(partners) or partners[0] > root:
            continue
        rows = by_vertex.indices[slice(*by_vertex.indptr[root : root + 2])]
        bitsets = _project(rows, *by_row, partners, scratch)
        cells = _grow(root, len(rows), partners, bitsets, *adjacency, costs, budget).reshape(-1, 2)
        found.append(cells[cells[:, 1] >= budget[_FLOOR]])
    cells = np.concatenate(found)
    members, supports = cells[cells[:, 1] >= budget[_FLOOR]].T
    # A clique starts with its root, and only that is negated.
    firsts = np.flatnonzero(members < 0)
    vertices = np.argsort(ranks).astype(np.int32)[abs(members)]
    cliques = VertexSets(np.append(firsts, len(members)), vertices).ascending()
    return cliques, supports[firsts].astype(np.int64), int(budget[_FLOOR])


def _incidence(table: EncodedTable, places: Ints) -> sparse.csr_array:
    """Rows × the places of the vertices that they hold. A place of -1 leaves a vertex out."""
    cells, start = [], 0
    for column in table.features:
        own = places[start : start + len(column.attribute.values)].astype(np.int32)
        start += len(own)
        rows, codes = column.held_values()
        kept = np.flatnonzero((own >= 0).take(codes))
        cells.append((rows[kept].astype(np.int32), own.take(codes[kept])))
    rows, columns = map(np.concatenate, zip(*cells, strict=True))
    del cells
    held = sparse.coo_array((np.ones(len(rows), bool), (rows, columns)), (table.n_rows, start))
    held.has_canonical_format = True  # No cell repeats, so none need be sorted.
    return held.tocsr()


@kernel
def _project(
    rows: Vertices, starts: Ints, held: Vertices, partners: Vertices, words: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    """For each partner, which of ``rows`` hold it. ``words`` is scratch, by vertex."""
    bitsets = np.empty((len(partners), (len(rows) + 63) // 64), np.uint64)
    for word in range(bitsets.shape[1]):
        for partner in partners:
            words[partner] = 0
        for at, row in enumerate(rows[64 * word : 64 * word + 64]):
            for cell in range(starts[row], starts[row + 1]):
                words[np.uint32(held[np.uint64(cell)])] |= bit(at)
        for at, partner in enumerate(partners):
            bitsets[at, word] = words[partner]
    return bitsets


@kernel
def _grow(
    root: int,
    n_rows: int,
    partners: Vertices,
    bitsets: NDArray[np.uint64],
    starts: Ints,
    ends: Vertices,
    costs: Ints,
    budget: Ints,
) -> Vertices:
    """The cliques whose rarest vertex is ``root``: each vertex in turn, and its clique's support.

    ``costs`` has their bytes by support. Each level of the search lists the partners that are
    linked to all of its clique and frequent with it, each with its support there and its state.
    """
    n_partners, n_words = bitsets.shape
    shape = (n_partners + 1, n_partners)
    listed, supports = np.empty(shape, np.int32), np.empty(shape, np.int32)
    states = np.empty(shape, np.int8)
    rows = np.empty((n_partners + 1, n_words), np.uint64)
    counts, turns = np.empty(n_partners + 1, np.int64), np.empty(n_partners + 1, np.int64)
    clique, packed, n_packed = np.empty(n_partners + 1, np.int32), np.empty(1024, np.int32), 0

    for word in range(n_words):
        rows[0, word] = ALL
    for at in range(n_partners):
        listed[0, at], supports[0, at] = at, _shared(rows[0], bitsets[at])
        states[0, at] = _CANDIDATE if partners[at] < root else _EXCLUDED
    level, work, clique[0], counts[0], turns[0] = 0, 0, -root, n_partners, 0
    _choose_branches(n_rows, partners, listed[0], supports[0], states[0], starts, ends)

    while level >= 0:
        turn = turns[level]
        if turn == counts[level]:
            level -= 1
            continue
        turns[level] += 1
        support, chosen = supports[level, turn], listed[level, turn]
        if states[level, turn] != _BRANCH or support < budget[_FLOOR]:
            continue
        below, count = level + 1, 0
        for word in range(n_words):
            rows[below, word] = rows[level, word] & bitsets[chosen, word]
        for at in range(counts[level]):
            other, state = listed[level, at], states[level, at]
            if not _are_linked(partners[chosen], partners[other], starts, ends):
                continue
            listed[below, count], supports[below, count] = (
                other,
                _shared(rows[below], bitsets[other]),
            )
            is_open = state == _CANDIDATE or (state == _BRANCH and at < turn)
            states[below, count] = _CANDIDATE if is_open else _EXCLUDED
            count += supports[below, count] >= budget[_FLOOR]
            work += n_words
        work += _LINK_OPERATIONS * counts[level]
        level, clique[below], counts[below], turns[below] = below, partners[chosen], count, 0

        here = listed[level, :count]
        if _choose_branches(support, partners, here, supports[level], states[level], starts, ends):
            if n_packed + 2 * (level + 1) > len(packed):
                packed = _enlarged(packed, 2 * (n_packed + level + 1))
            for at in range(level + 1):
                packed[n_packed], packed[n_packed + 1] = clique[at], support
                n_packed += 2
            _charge(support, level + 1, costs, budget)
        if work > _MAX_WORK_A_ROOT:
            work = 0
            for _ in range(budget[_FLOOR] // 4 + 1):
                _raise_floor(costs, budget)
    return packed[:n_packed]


@kernel
def _enlarged(packed: Vertices, size: int) -> Vertices:
    larger = np.empty(size, np.int32)
    for at in range(len(packed)):
        larger[at] = packed[at]
    return larger


@subkernel
def _choose_branches(
    support: int,
    partners: Vertices,
    listed: Vertices,
    supports: Vertices,
    states: NDArray[np.int8],
    starts: Ints,
    ends: Vertices,
) -> bool:
    """Mark the candidates to branch on. Returns whether the clique is closed: it has no pivot."""
    pivot = -1
    for at in range(len(listed)):
        if supports[at] == support and (pivot < 0 or states[at] == _EXCLUDED):
            pivot = partners[listed[at]]
    for at in range(len(listed)):
        is_covered = pivot >= 0 and _are_linked(pivot, partners[listed[at]], starts, ends)
        if states[at] == _CANDIDATE and not is_covered:
            states[at] = _BRANCH
    return pivot < 0


@subkernel
def _charge(support: int, size: int, costs: Ints, budget: Ints) -> None:
    # A row set costs two bytes a member, or one bit for each row of the table, whichever is less.
    # `costs` has a place for each support, so its length is about the table's rows.
    cost = _PATTERN_BYTES + _VALUE_BYTES * size + min(2 * support, len(costs) // 8)
    costs[support] += cost
    budget[_SPENT] += cost
    while budget[_SPENT] > BUDGET:
        _raise_floor(costs, budget)


@subkernel
def _raise_floor(costs: Ints, budget: Ints) -> None:
    if budget[_FLOOR] < len(costs) - 1:
        budget[_SPENT] -= costs[budget[_FLOOR]]
        budget[_FLOOR] += 1


@subkernel
def _shared(one: NDArray[np.uint64], other: NDArray[np.uint64]) -> int:
    count = 0
    for word in range(len(one)):
        count += popcount(one[word] & other[word])
    return count


@subkernel
def _are_linked(one: int, other: int, starts: Ints, ends: Vertices) -> bool:
    low, high = starts[one], starts[one + 1]
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if ends[middle] <= other else (low, middle)
    return bool(ends[low] == other)
