"""Seeds: the maximal cliques between rows and things, in a thinned copy of their graph.

The whole graph has far too many cliques, as any few rows meet at some hubs, and a large ring that
is not complete has exponentially many. So each thing keeps only its *partner*, the commoner thing
with which it most surprisingly shares rows, and the pair keeps only a few of those rows. Pairs of
one block tend to keep the same rows, and their cliques join them up again.
"""

from typing import Any, NamedTuple

import igraph
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from graphclust.algorithms.blocks.sharing import WINDOW, Numbers, Sharing, link_between, surprise_of
from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.mining.cliques import search_cliques
from graphclust.mining.vertex_sets import VertexSets
from graphclust.threads import in_threads

_ROWS_A_PAIR = 5
# A row that is in this many pairs makes way for others, or it would join them all in one search.
_PAIRS_A_ROW = 100
# A partner must be about as surprising as the luckiest few of a thing's pairs would be.
_LUCKY_PAIRS = 10
_LINKS_A_TASK = 1 << 20
_AHEAD = 6


class Pairs(NamedTuple):
    """By thing: its partner or -1, and how surprising it is that they share so many rows."""

    partners: Numbers
    surprises: Floats


def pairs_of(graph: Sharing, least_rows: int) -> Pairs:
    """The pairs with ``least_rows`` in common that are worth a seed."""
    n_things = len(graph.degrees)
    pairs = Pairs(
        np.full(n_things, -1, np.int32), np.full(n_things, np.log(n_things / _LUCKY_PAIRS + 1))
    )
    cuts = np.searchsorted(graph.thing_starts, np.arange(0, len(graph.holders), _LINKS_A_TASK))
    spans = zip(cuts.tolist(), [*cuts[1:].tolist(), n_things], strict=False)
    in_threads(lambda span: _find_partners(graph, span[0], span[1], least_rows, pairs), spans)
    return pairs


def thinned(graph: Sharing, pairs: Pairs, least_rows: int) -> igraph.Graph:
    """The links that the pairs keep. Things come first, and a vertex's ``number`` is its own."""
    paired = np.flatnonzero(pairs.partners >= 0)
    paired = paired[np.argsort(-pairs.surprises[paired], kind="stable")]
    kept = np.full((len(paired), max(least_rows, _ROWS_A_PAIR)), -1, np.int32)
    _keep_rows(graph, paired, pairs.partners, kept)
    at, place = np.nonzero(kept >= 0)
    ends = np.concatenate([paired[at], pairs.partners[paired[at]]])
    things, left = np.unique(ends, return_inverse=True)
    rows, right = np.unique(np.tile(kept[at, place], 2), return_inverse=True)
    return igraph.Graph(
        len(things) + len(rows),
        zip(left.tolist(), (right + len(things)).tolist(), strict=True),
        vertex_attrs={
            "side": ["thing"] * len(things) + ["row"] * len(rows),
            "number": things.tolist() + rows.tolist(),
        },
    )


def seeds_of(graph: Sharing, least_rows: int, max_cliques: int) -> VertexSets:
    """The cliques of two things and ``least_rows`` rows or more, the most surprising first.

    Each has its things, ascending, and then its rows, each as ``-1 - row``.
    """
    pairs = pairs_of(graph, least_rows)
    small = thinned(graph, pairs, least_rows)
    if not small.ecount():
        return VertexSets.of([])
    sizes = {"thing": 2, "row": least_rows}
    found = search_cliques(small, by="side", min_size=sizes, max_cliques=max_cliques, remedy="")
    if not len(found):
        return found
    numbers = np.array(small.vs["number"], np.int32)
    n_things = small.vs["side"].index("row")
    strengths = np.append(pairs.surprises[numbers[:n_things]], np.zeros(len(numbers) - n_things))
    numbers[n_things:] = -1 - numbers[n_things:]
    strength = np.add.reduceat(strengths[found.members], found.starts[:-1])
    ranks, lengths = np.argsort(np.argsort(-strength, kind="stable")), np.diff(found.starts)
    members = found.members[np.lexsort((found.members, np.repeat(ranks, lengths)))]
    return VertexSets(np.append(0, lengths[np.argsort(ranks)].cumsum()), numbers[members])


def _define_prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    """Have the processor start to fetch ``array[position]``."""

    def build(context: Any, builder: ir.IRBuilder, signature: Any, operands: Any) -> None:
        data = context.make_array(array)(context, builder, operands[0]).data
        address = builder.bitcast(builder.gep(data, [operands[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # To be read, kept in every cache, and as data.
        builder.call(fetch, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, position), build


_prefetch: Any = intrinsic(_define_prefetch)


@kernel
def _find_partners(graph: Sharing, first: int, stop: int, least_rows: int, pairs: Pairs) -> None:
    n_things, last = len(graph.degrees), len(graph.holders) - 1
    counts, met = np.zeros(n_things, np.int32), np.zeros(n_things + 1, np.int32)
    explained = np.zeros(n_things, np.float64)
    for thing in range(first, stop):
        if graph.degrees[thing] < least_rows:
            continue
        n_met = 0
        for link in range(graph.thing_starts[thing], graph.thing_starts[thing + 1]):
            # In a large graph each row is a wait for memory, so later ones are sent for early.
            row, later = graph.holders[link], graph.holders[min(link + 2 * _AHEAD, last)]
            _prefetch(graph.row_starts, later)
            _prefetch(graph.activity, later)
            _prefetch(graph.things, graph.row_starts[graph.holders[min(link + _AHEAD, last)]])
            start, activity = link_between(graph, row, thing) + 1, graph.activity[row]
            for other in graph.things[start : min(start + WINDOW, graph.row_starts[row + 1])]:
                met[n_met] = other
                n_met += counts[other] == 0
                counts[other] += 1
                if activity > 0:
                    explained[other] += min(activity, graph.rarity[other])
        for other in met[:n_met]:
            if counts[other] >= least_rows:
                surprise = surprise_of(graph, other, counts[other], graph.degrees[thing])
                if surprise - explained[other] > pairs.surprises[thing]:
                    pairs.partners[thing] = other
                    pairs.surprises[thing] = surprise - explained[other]
            counts[other], explained[other] = 0, 0.0


@kernel
def _keep_rows(graph: Sharing, paired: Ints, partners: Numbers, kept: NDArray[np.int32]) -> None:
    """Fill each pair's line of ``kept`` with the first rows that hold both things."""
    n_pairs = np.zeros(len(graph.activity), np.int32)
    for at in range(len(paired)):
        thing, n_kept = paired[at], 0
        for row in graph.holders[graph.thing_starts[thing] : graph.thing_starts[thing + 1]]:
            if n_pairs[row] < _PAIRS_A_ROW and link_between(graph, row, partners[thing]) >= 0:
                kept[at, n_kept] = row
                n_pairs[row] += 1
                n_kept += 1
                if n_kept == kept.shape[1]:
                    break
