"""Blocks as clusters: who is in each, what they share, and how many of them share each thing."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from pyroaring import BitMap

from graphclust.algorithms.blocks.growth import Block
from graphclust.algorithms.blocks.sharing import Origins, Sharing, link_between
from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.result import Cluster, Trait
from graphclust.result.blocks import row_names
from graphclust.table.rows import EncodedTable


def clusters_of(
    table: EncodedTable, graph: Sharing, origins: Origins, blocks: Sequence[Block]
) -> tuple[Cluster, ...]:
    """A trait for each thing: those that most members hold first, and then the rarest."""
    if not blocks:
        return ()
    row_starts, rows = packed([each.rows for each in blocks])
    thing_starts, things = packed([each.things for each in blocks])
    held = np.zeros(len(things), np.int64)
    _count_holders(graph, row_starts, rows, thing_starts, things, held)
    owners = np.repeat(np.arange(len(blocks)), np.diff(thing_starts))
    order = np.lexsort((things, -held, owners))
    order = order[held[order] > 1]
    things, owners = things[order], owners[order]
    shares = held[order] / np.diff(row_starts)[owners]
    overall = graph.degrees[things] / table.n_rows
    traits = _traits(table, origins.vertices[things], shares.tolist(), overall.tolist())
    n_traits = np.bincount(owners, minlength=len(blocks))
    lifts = np.exp(np.bincount(owners, np.log(shares / overall), len(blocks)) / n_traits.clip(1))

    tids = origins.rows[rows]
    tids = tids[np.lexsort((tids, np.repeat(np.arange(len(blocks)), np.diff(row_starts))))]
    ids, positions = row_names(table, tids), tids.tolist()
    spans = zip(
        pairwise(row_starts.tolist()), pairwise([0, *n_traits.cumsum().tolist()]), strict=True
    )
    return tuple(
        Cluster(
            number=number,
            traits=tuple(traits[first:last]),
            support=stop - start,
            lift=float(lifts[number]),
            rows=BitMap(positions[start:stop]),
            surprise=round(blocks[number].surprise / math.log(2), 3),
            members=tuple(ids[start:stop]),
        )
        for number, ((start, stop), (first, last)) in enumerate(spans)
    )


def packed(lists: Sequence[np.ndarray]) -> tuple[Ints, Ints]:
    """Where each list starts, and all their items."""
    starts = np.cumsum([0, *map(len, lists)], dtype=np.int64)
    return starts, np.concatenate([starts[:0], *lists])


def _traits(
    table: EncodedTable, vertices: Ints, shares: list[float], overall: list[float]
) -> list[Trait]:
    attributes = table.attributes
    firsts = np.cumsum([0, *(len(each.values) for each in attributes)])
    columns = np.searchsorted(firsts, vertices, side="right") - 1
    cells = zip(
        columns.tolist(), (vertices - firsts[columns]).tolist(), shares, overall, strict=True
    )
    return [
        Trait(attributes[column].name, (attributes[column].values[code],), here, everywhere)
        for column, code, here, everywhere in cells
    ]


@kernel
def _count_holders(
    graph: Sharing, row_starts: Ints, rows: Ints, thing_starts: Ints, things: Ints, held: Ints
) -> None:
    for block in range(len(row_starts) - 1):
        for row in rows[row_starts[block] : row_starts[block + 1]]:
            for at in range(thing_starts[block], thing_starts[block + 1]):
                held[at] += link_between(graph, row, things[at]) >= 0
