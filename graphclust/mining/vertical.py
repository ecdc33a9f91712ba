"""The rows of boxes from the vertices' tids, with no second scan (CLICK, section 3.3)."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

import igraph
from pyroaring import BitMap

from graphclust.mining.vertex_sets import Box


def rows_from_tids(graph: igraph.Graph, boxes: Iterable[Box]) -> Iterator[BitMap]:
    """Union within an attribute, intersection across attributes."""
    tids, parts = graph.vs["tids"], graph.vs["part"]

    @lru_cache(maxsize=4096)
    def union(side: Box) -> BitMap:
        return BitMap.union(*(tids[vertex] for vertex in side))

    for box in boxes:
        sides = (union(tuple(side)) for _, side in groupby(box, key=parts.__getitem__))
        yield BitMap.intersection(*sorted(sides, key=len))
