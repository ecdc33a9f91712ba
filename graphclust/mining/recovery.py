"""Finds dense sub-cliques inside the cliques that failed the support test.

Each clique is trimmed until it is dense, and then widened while it stays so. That is greedy, so it
finds at most one in each. One pass over the rows takes all the cliques a step further.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import partial
from itertools import groupby

import numpy as np
from pyroaring import BitMap

from graphclust.errors import LimitError
from graphclust.mining.boxes import box_supports
from graphclust.mining.density import Density
from graphclust.mining.vertex_sets import Box, VertexSets
from graphclust.table.rows import Table

# The most for the sum of the cliques' squared sizes, which is about how many values a step tries.
MAX_RECOVERY_VALUES = 50_000_000


def recover_boxes(
    table: Table,
    density: Density,
    rejected: VertexSets,
    clusters: Collection[Box],
    min_attributes: int,
) -> dict[Box, int]:
    """Dense boxes of at least ``min_attributes`` that lie in no other, with their supports."""
    if np.square(np.diff(rejected.starts)).sum() > MAX_RECOVERY_VALUES:
        raise LimitError(
            f"{len(rejected):,} rejected cliques are too many to trim. "
            "Turn recover off, or raise alpha."
        )
    steps = _Steps(table, density)
    cliques = list(rejected)
    shrinking = dict(enumerate(cliques))
    dense: dict[int, tuple[Box, int]] = {}
    while shrinking:
        moves = steps.best(shrinking, lambda _, box: steps.trimmed(box, min_attributes))
        dense |= {key: (box, support) for key, (box, support, passes) in moves.items() if passes}
        shrinking = {key: box for key, (box, _, passes) in moves.items() if not passes}
    growing = {key: box for key, (box, _) in dense.items()}
    while growing:
        moves = steps.best(growing, lambda key, box: _widened(box, cliques[key]))
        dense |= {key: (box, support) for key, (box, support, passes) in moves.items() if passes}
        growing = {key: box for key, (box, _, passes) in moves.items() if passes}
    return outermost(dict(dense.values()), clusters)


class _Steps:
    """Chooses each box's best neighbour."""

    def __init__(self, table: Table, density: Density) -> None:
        self._table, self._density = table, density
        self._names = [(each.name, value) for each in table.variables for value in each.values]

    def trimmed(self, box: Box, min_attributes: int) -> Iterator[Box]:
        """The box less one value, or less one attribute."""
        groups = [set(group) for _, group in groupby(box, key=self._density.owners.item)]
        for group in groups:
            drops = [{vertex} for vertex in group] if len(group) > 1 else []
            for dropped in [*drops, group] if len(groups) > min_attributes else drops:
                yield tuple(vertex for vertex in box if vertex not in dropped)

    def best(
        self, boxes: dict[int, Box], neighbours: Callable[[int, Box], Iterator[Box]]
    ) -> dict[int, tuple[Box, int, bool]]:
        """The neighbour with the highest lift, its support, and whether it is dense.

        Among boxes that hold no row, the best is the likeliest to: the one that expects the most.
        """
        options = {key: list(neighbours(key, box)) for key, box in boxes.items()}
        places = {box: None for each in options.values() for box in each}
        packed = VertexSets.of(places)
        supports = self._table.total(partial(box_supports, boxes=packed))
        passes = self._density.is_dense(packed, supports)
        merits = self._density.log_lifts(packed, np.maximum(supports, 1)).round(9)
        merits[supports == 0] *= -1
        ranks = zip(passes.tolist(), (supports > 0).tolist(), merits.tolist(), strict=True)
        rank_of = dict(zip(places, ranks, strict=True))
        support_of = dict(zip(places, supports.tolist(), strict=True))
        moves = {}
        for key, each in options.items():
            if each:
                top = max(rank_of[box] for box in each)
                box = min((box for box in each if rank_of[box] == top), key=self._by_name)
                moves[key] = (box, support_of[box], top[0])
        return moves

    def _by_name(self, box: Box) -> list[tuple[str, str]]:
        """Breaks ties in a way that the order of the columns cannot change."""
        return sorted(self._names[vertex] for vertex in box)


def _widened(box: Box, clique: Box) -> Iterator[Box]:
    return (tuple(sorted((*box, vertex))) for vertex in set(clique) - set(box))


def outermost(recovered: dict[Box, int], clusters: Collection[Box]) -> dict[Box, int]:
    """The recovered boxes that lie inside no other, and inside no cluster."""
    holders: dict[int, BitMap] = defaultdict(BitMap)
    for number, box in enumerate([*clusters, *recovered]):
        for vertex in box:
            holders[vertex].add(number)
    return {
        box: support
        for box, support in recovered.items()
        if len(BitMap.intersection(*(holders[vertex] for vertex in box))) == 1
    }
