"""The k-partite graph of a table's values, and the rows of its vertices."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import TYPE_CHECKING

from pyroaring import BitMap

from graphclust.mining.links import Links
from graphclust.mining.rowsets import value_rows
from graphclust.mining.vertex_sets import Box
from graphclust.table.columns import Column
from graphclust.table.schema import Attribute, variables_of

if TYPE_CHECKING:
    import igraph

# The vertex property that marks the options of sets. The prefix keeps it apart from a user's own.
IS_OPTION = "graphclust_is_option"


def k_partite_graph(attributes: Sequence[Attribute], links: Links | None) -> "igraph.Graph":
    """One vertex a value, with attribute, value and support. Edges have support and lift.

    A vertex's ``part`` is the position of its variable: each option of a set is a part of its own.
    """
    import igraph  # Which Patterns needs only if its graph is asked for.

    variables = variables_of(attributes)
    graph = igraph.Graph(
        n=sum(len(each.values) for each in attributes),
        vertex_attrs={
            "attribute": [each.name for each in attributes for _ in each.values],
            "part": [part for part, each in enumerate(variables) for _ in each.values],
            IS_OPTION: [each.is_set for each in attributes for _ in each.values],
            "value": [value for each in attributes for value in each.values],
            "support": [support for each in attributes for support in each.supports],
        },
    )
    if links is not None:
        graph.add_edges(zip(links.source.tolist(), links.target.tolist(), strict=True))
        graph.es["support"] = links.support.tolist()
        graph.es["lift"] = links.lift.tolist()
    return graph


def label_with_rows(graph: "igraph.Graph", features: Sequence[Column]) -> "igraph.Graph":
    """Give each vertex of the `k_partite_graph` of some columns its ``tids``."""
    graph.vs["tids"] = [rows for column in value_rows(features) for rows in column]
    return graph


def rows_from_tids(graph: "igraph.Graph", boxes: Iterable[Box]) -> Iterator[BitMap]:
    """Each box's rows with no second scan (CLICK, section 3.3).

    They are the union of ``tids`` within an attribute, intersected across attributes.
    """
    tids, parts = graph.vs["tids"], graph.vs["part"]

    @lru_cache(maxsize=4096)
    def union(side: Box) -> BitMap:
        return BitMap.union(*(tids[vertex] for vertex in side))

    for box in boxes:
        sides = (union(tuple(side)) for _, side in groupby(box, key=parts.__getitem__))
        yield BitMap.intersection(*sorted(sides, key=len))
