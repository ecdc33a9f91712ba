"""The maximal k-partite cliques of an igraph graph."""

from dataclasses import replace
from itertools import chain

import igraph
import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.errors import InputError, LimitError
from graphclust.mining.bron_kerbosch import (
    CLIQUES,
    MEMBERS,
    Budget,
    Found,
    RowBits,
    is_exhausted,
    search,
)
from graphclust.mining.graph import IS_OPTION
from graphclust.mining.neighbourhood import Adjacency, new_neighbourhood
from graphclust.mining.vertex_sets import VertexSets
from graphclust.progress import phase
from graphclust.threads import in_threads

MAX_VERTICAL_BYTES = 4 * 10**9
# `max_cliques` also bounds the effort, as a search can run long on dead ends, or fill memory with a
# few huge cliques.
_EFFORT_PER_CLIQUE = 50_000
_MIN_EFFORT = 10**9
# The number of tasks ignores the cores, so that cliques come in one order on every machine.
_MAX_TASKS = 64
_ROOTS_PER_TASK = 32
_FIRST_BUFFER = 1 << 17


def maximal_cliques(
    graph: igraph.Graph,
    *,
    by: str = "attribute",
    full_space: bool = False,
    vertical: bool = False,
    max_cliques: int = 1_000_000,
) -> VertexSets:
    """Find every maximal k-partite clique.

    A clique spans two or more attributes, and each two of its vertices are linked unless they
    have the same attribute. Their number can be exponential in the size of the graph.

    Parameters
    ----------
    graph : every vertex has an ``attribute``. Direction and edges within an attribute are ignored.
    by : the property of the vertices that divides them, if it is not ``attribute``. In the graph
        of a table, each option of a set stands alone.
    full_space : keep only the cliques that span every attribute.
    vertical : cut branches that, by the vertices' ``tids``, can hold no row.
    max_cliques : raise `LimitError` past this many, or past a proportionate amount of search.

    Returns
    -------
    A sequence of sorted tuples of vertex ids.

    Examples
    --------
    >>> graph = igraph.Graph([(0, 2), (1, 2)], vertex_attrs={"attribute": ["a", "a", "b"]})
    >>> list(maximal_cliques(graph))
    [(0, 1, 2)]
    """
    if graph.vcount() == 0:
        return VertexSets.of([])
    for name in (by, "tids") if vertical else (by,):
        if name not in graph.vs.attributes() or any(each is None for each in graph.vs[name]):
            raise InputError(f"Every vertex of the graph needs a value for {name!r}.")
    with phase("Searching for cliques"):
        adjacency, ids = _adjacency(graph, by)
        roots = np.argsort(adjacency.ranks)[np.count_nonzero(np.diff(adjacency.starts) == 0) :]
        n_others = max(int(adjacency.owners[-1]), 1) if full_space else 1
        row_bits = _row_bits(graph, ids, roots if vertical else roots[:0])
        found = _search_in_threads(adjacency, roots, n_others, row_bits, max_cliques)
        is_renumbered = (ids[1:] < ids[:-1]).any()
        return replace(found, members=ids.take(found.members)) if is_renumbered else found


def _adjacency(graph: igraph.Graph, by: str) -> tuple[Adjacency, NDArray[np.int32]]:
    """The graph renumbered attribute by attribute, and each new number's vertex id."""
    positions: dict[object, int] = {}
    parts = graph.vs[by]
    if by == "attribute" and IS_OPTION in graph.vs.attributes():
        parts = [
            object() if alone else x for x, alone in zip(parts, graph.vs[IS_OPTION], strict=True)
        ]
    owners = np.array([positions.setdefault(part, len(positions)) for part in parts])
    ids = np.argsort(owners, kind="stable").astype(np.int32)
    owners = owners[ids].astype(np.int32)
    ends = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64, 2 * graph.ecount())
    left, right = np.argsort(ids)[ends].reshape(-1, 2).T
    crosses = owners[left] != owners[right]
    left, right = left[crosses], right[crosses]
    arcs = np.sort(np.concatenate([left << 32 | right, right << 32 | left]))
    arcs = arcs[np.diff(arcs, prepend=-1) != 0]
    starts = np.searchsorted(arcs, np.arange(len(ids) + 1) << 32)
    # Least connected first: a hub then has few later neighbours, and so short bitsets.
    ranks = np.argsort(np.argsort(np.diff(starts), kind="stable"))
    return Adjacency(starts, arcs.astype(np.int32), owners, ranks), ids


def _row_bits(graph: igraph.Graph, ids: NDArray[np.int32], vertices: NDArray[np.int64]) -> RowBits:
    tids = [BitMap(graph.vs[ids[vertex]]["tids"]) for vertex in vertices]
    n_words = max((rows.max() // 64 + 1 if rows else 1 for rows in tids), default=0)
    if 8 * n_words * len(tids) > MAX_VERTICAL_BYTES:
        raise LimitError(
            f"The vertical search would need over {MAX_VERTICAL_BYTES // 10**9} GB. "
            "Turn vertical off: the clusters are the same."
        )
    words = np.empty((n_words, len(tids)), dtype=np.uint64)
    for column, rows in enumerate(tids):
        held = np.zeros(64 * n_words, dtype=bool)
        held[np.asarray(rows.to_array())] = True
        words[:, column] = np.packbits(held).view(np.uint64)
    columns = np.zeros(len(ids), dtype=np.int64)
    columns[vertices] = np.arange(len(vertices))
    return RowBits(words, columns)


def _search_in_threads(
    graph: Adjacency, roots: NDArray[np.int64], n_others: int, row_bits: RowBits, max_cliques: int
) -> VertexSets:
    """Deal the roots out to tasks. A task that fills its buffer redoes its current root."""
    n_tasks = min(_MAX_TASKS, len(roots) // _ROOTS_PER_TASK + 2)
    limits = (max_cliques, max(_EFFORT_PER_CLIQUE * max_cliques, _MIN_EFFORT))
    # Rows a cache line wide, so that threads do not contend for their counters.
    budget = Budget(
        np.zeros((n_tasks, 16), dtype=np.int64), np.array([min(n, 2**62) for n in limits])
    )

    def work(task: int) -> Found:
        todo, spent, size = roots[task::n_tasks].copy(), budget.spent[task], _FIRST_BUFFER
        around = new_neighbourhood(len(graph.owners))
        members, ends = np.empty(0, dtype=np.int32), np.empty(0, dtype=np.int64)
        while len(todo) and not is_exhausted(budget):
            found = Found(np.empty(size, dtype=np.int32), np.empty(size // 2, dtype=np.int64))
            found.members[: len(members)], found.ends[: len(ends)] = members, ends
            todo = todo[search(graph, todo, n_others, row_bits, around, budget, task, found) :]
            members, ends = found.members[: spent[MEMBERS]], found.ends[: spent[CLIQUES]]
            size *= 8
        return Found(members, ends)

    outcomes = in_threads(work, range(n_tasks), stop=lambda: budget.limits.fill(-1))
    if is_exhausted(budget):
        raise LimitError(
            f"The search for cliques passed max_cliques={max_cliques:,}. "
            "Raise alpha for a sparser graph, or raise max_cliques."
        )
    starts = np.cumsum([0, *(len(each.members) for each in outcomes)])
    ends = [each.ends + start for each, start in zip(outcomes, starts, strict=False)]
    members = np.concatenate([each.members for each in outcomes])
    return VertexSets(np.concatenate([starts[:1], *ends]), members)
