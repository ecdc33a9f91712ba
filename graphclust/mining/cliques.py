"""The maximal k-partite cliques of a graph."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import TYPE_CHECKING, Any

import igraph
import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.arrays import Ints
from graphclust.errors import InputError, LimitError, ParameterError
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
from graphclust.mining.neighbourhood import Adjacency, Wanted, new_neighbourhood
from graphclust.mining.vertex_sets import VertexSets
from graphclust.progress import phase
from graphclust.threads import in_threads
from graphclust.wording import listing, suggest

if TYPE_CHECKING:
    import networkx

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
    graph: "igraph.Graph | networkx.Graph",
    *,
    by: str = "attribute",
    min_size: int | Mapping[Any, int] = 1,
    full_space: bool = False,
    vertical: bool = False,
    max_cliques: int = 1_000_000,
) -> VertexSets | list[tuple[Any, ...]]:
    """Find every maximal k-partite clique.

    A clique spans two or more parts, and each two of its vertices are linked unless they are in
    the same part. Their number can be exponential in the size of the graph.

    Parameters
    ----------
    graph : of igraph or NetworkX. Direction, and edges within a part, are ignored.
    by : the attribute of the vertices that names their part. In the graph of a table, each option
        of a set is a part of its own.
    min_size : keep only the cliques with this many vertices in each part that they span, and cut
        the search to match. A dict gives it part by part, and 1 to the parts that it leaves out.
    full_space : keep only the cliques that span every part.
    vertical : cut branches that, by the vertices' ``tids``, can hold no row.
    max_cliques : raise `LimitError` past this many, or past a proportionate amount of search.

    Returns
    -------
    A sequence of tuples: igraph's vertex ids or NetworkX's nodes, in the graph's order.

    Examples
    --------
    >>> graph = igraph.Graph([(0, 2), (1, 2)], vertex_attrs={"attribute": ["a", "a", "b"]})
    >>> list(maximal_cliques(graph))
    [(0, 1, 2)]
    """
    _check_count("max_cliques", max_cliques, 0)
    for size in min_size.values() if isinstance(min_size, Mapping) else [min_size]:
        _check_count("min_size", size, 1)
    converted = graph if isinstance(graph, igraph.Graph) else _from_networkx(graph)
    found = search_cliques(
        converted,
        by=by,
        min_size=min_size,
        full_space=full_space,
        vertical=vertical,
        max_cliques=max_cliques,
        remedy="Raise min_size to keep only the larger ones, or raise max_cliques.",
    )
    if converted is graph:
        return found
    nodes = list(graph.nodes)
    return [tuple(map(nodes.__getitem__, clique)) for clique in found]


def search_cliques(
    graph: igraph.Graph,
    edges: Ints | None = None,
    *,
    by: str = "attribute",
    min_size: int | Mapping[Any, int] = 1,
    full_space: bool = False,
    vertical: bool = False,
    max_cliques: int,
    remedy: str,
) -> VertexSets:
    """`maximal_cliques` for an algorithm, whose own ``remedy`` ends the error at the limit.

    ``edges`` × their two ends stand for the graph's own, which are slow to put in and take out.
    """
    if graph.vcount() == 0:
        return VertexSets.of([])
    for name in (by, "tids") if vertical else (by,):
        _check_attribute(graph, name)
    with phase("Searching for cliques"):
        owners, parts = _parts(graph, by)
        if edges is None:
            edges = np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64).reshape(-1, 2)
        adjacency, ids = _adjacency(edges, owners)
        roots = np.argsort(adjacency.ranks)[np.count_nonzero(np.diff(adjacency.starts) == 0) :]
        sizes = _least_sizes(min_size, parts, graph.vcount())
        n_others = max(len(parts) - 1, 1) if full_space else 1
        wanted = Wanted(n_others, sizes, int(sizes.min()), int(sizes.max()))
        row_bits = _row_bits(graph, ids, roots if vertical else roots[:0])
        found = _search_in_threads(adjacency, roots, wanted, row_bits, max_cliques)
    if found is None:
        raise LimitError(f"The search for cliques passed max_cliques={max_cliques:,}. {remedy}")
    is_renumbered = (ids[1:] < ids[:-1]).any()
    return replace(found, members=ids.take(found.members)) if is_renumbered else found


def _check_count(name: str, count: Any, least: int) -> None:
    is_whole = isinstance(count, Real) and (count == math.inf or float(count).is_integer())
    if isinstance(count, bool) or not (is_whole and count >= least):
        raise ParameterError(f"{name} must be a whole number from {least} up, not {count!r}.")


def _from_networkx(graph: Any) -> igraph.Graph:
    """Its nodes' attributes and its edges, with the nodes numbered in their order."""
    if not hasattr(graph, "nbunch_iter"):
        raise InputError(f"Give a graph of igraph or NetworkX, not a {type(graph).__name__}.")
    ids = {node: at for at, node in enumerate(graph)}
    held = [attributes for _, attributes in graph.nodes(data=True)]
    names = {name for attributes in held for name in attributes if isinstance(name, str)}
    return igraph.Graph(
        len(ids),
        [(ids[one], ids[other]) for one, other in graph.edges()],
        vertex_attrs={name: [each.get(name) for each in held] for name in sorted(names)},
    )


def _check_attribute(graph: igraph.Graph, name: str) -> None:
    if name not in (known := graph.vs.attributes()):
        choices = suggest(str(name), known) if known else "They have no attributes."
        purpose = "" if name == "tids" else " by= names the one that gives each its part."
        raise InputError(f"The graph's vertices have no attribute {name!r}.{purpose} {choices}")
    if n_lacking := graph.vs[name].count(None):
        raise InputError(
            f"Every vertex of the graph needs a value for {name!r}, and it is missing from "
            f"{n_lacking:,} of {graph.vcount():,}."
        )


def _parts(graph: igraph.Graph, by: str) -> tuple[Ints, list[Any]]:
    """The position of each vertex's part, and the parts' names. Options keep their set's."""
    names = graph.vs[by]
    keys = names
    if by == "attribute" and IS_OPTION in graph.vs.attributes():
        keys = [
            object() if alone else x for x, alone in zip(names, graph.vs[IS_OPTION], strict=True)
        ]
    positions: dict[object, int] = {}
    try:
        owners = np.array([positions.setdefault(key, len(positions)) for key in keys])
    except TypeError:
        raise InputError(f"A vertex has one part, so its {by!r} cannot be a list.") from None
    return owners, [names[first] for first in np.unique(owners, return_index=True)[1]]


def _least_sizes(min_size: int | Mapping[Any, int], parts: list[Any], n_vertices: int) -> Ints:
    sizes = min_size if isinstance(min_size, Mapping) else dict.fromkeys(parts, min_size)
    if unknown := sizes.keys() - set(parts):
        known = listing(list(map(repr, dict.fromkeys(parts))), 8)
        raise ParameterError(f"min_size names {unknown.pop()!r}, but the parts are {known}.")
    return np.array([min(sizes.get(part, 1), n_vertices + 1) for part in parts], np.int64)


def _adjacency(edges: Ints, owners: NDArray[Any]) -> tuple[Adjacency, NDArray[np.int32]]:
    """The graph renumbered part by part, and each new number's vertex id."""
    ids = np.argsort(owners, kind="stable").astype(np.int32)
    owners = owners[ids].astype(np.int32)
    left, right = np.argsort(ids)[edges].T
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
    graph: Adjacency, roots: NDArray[np.int64], wanted: Wanted, row_bits: RowBits, max_cliques: int
) -> VertexSets | None:
    """Deal the roots out to tasks. A task that fills its buffer redoes its current root.

    None if the search passes its limits.
    """
    n_tasks = min(_MAX_TASKS, len(roots) // _ROOTS_PER_TASK + 2)
    limits = (max_cliques, max(_EFFORT_PER_CLIQUE * max_cliques, _MIN_EFFORT))
    # Rows a cache line wide, so that threads do not contend for their counters.
    budget = Budget(
        np.zeros((n_tasks, 16), dtype=np.int64), np.array([int(min(n, 2**62)) for n in limits])
    )

    def work(task: int) -> Found:
        todo, spent, size = roots[task::n_tasks].copy(), budget.spent[task], _FIRST_BUFFER
        around = new_neighbourhood(len(graph.owners))
        members, ends = np.empty(0, dtype=np.int32), np.empty(0, dtype=np.int64)
        while len(todo) and not is_exhausted(budget):
            found = Found(np.empty(size, dtype=np.int32), np.empty(size // 2, dtype=np.int64))
            found.members[: len(members)], found.ends[: len(ends)] = members, ends
            todo = todo[search(graph, todo, wanted, row_bits, around, budget, task, found) :]
            members, ends = found.members[: spent[MEMBERS]], found.ends[: spent[CLIQUES]]
            size *= 8
        return Found(members, ends)

    outcomes = in_threads(work, range(n_tasks), stop=lambda: budget.limits.fill(-1))
    if is_exhausted(budget):
        return None
    starts = np.cumsum([0, *(len(each.members) for each in outcomes)])
    ends = [each.ends + start for each, start in zip(outcomes, starts, strict=False)]
    members = np.concatenate([each.members for each in outcomes])
    return VertexSets(np.concatenate([starts[:1], *ends]), members)
