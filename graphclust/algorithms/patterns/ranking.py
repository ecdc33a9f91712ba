"""Puts patterns in the order in which they are worth reading."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from pyroaring import BitMap

from graphclust.arrays import Flags, Floats, Ints
from graphclust.compiled import kernel
from graphclust.mining.bits import NONE
from graphclust.mining.vertex_sets import VertexSets
from graphclust.table.schema import Outline

# This many patterns are chosen one by one. The rest are ordered by what each explains alone.
MOST_CHOSEN = 100


def following(
    patterns: VertexSets, implied: Mapping[int, set[int]], ranks: Ints
) -> tuple[Flags, VertexSets]:
    """Which members follow from another of their pattern, as a country does from a city.

    Also each pattern's core, which leaves those out. Of two that imply each other it keeps one.
    """
    follows, is_core = np.zeros(len(patterns.members), bool), np.ones(len(patterns.members), bool)
    implying = patterns.numbers[np.isin(patterns.members, list(implied))]
    starts, members, rank_of = patterns.starts.tolist(), patterns.members, ranks.tolist()
    for number in dict.fromkeys(implying.tolist()):
        span = slice(starts[number], starts[number + 1])
        core, others = set(values := members[span].tolist()), set[int]()
        for vertex in sorted(implied.keys() & core, key=rank_of.__getitem__, reverse=True):
            others |= implied[vertex]
            if vertex in core:
                core -= implied[vertex]
        follows[span], is_core[span] = [v in others for v in values], [v in core for v in values]
    return follows, patterns.only(is_core)


def by_worth(
    table: Outline, patterns: VertexSets, cores: VertexSets, supports: Ints, ranks: Ints
) -> tuple[Ints, Floats]:
    """The patterns' order by what each explains alone, and that worth. ``ranks`` break ties."""
    nats = _nats(table, cores, supports)
    order = np.lexsort((-supports, -nats))
    is_new = np.append(True, (np.diff(nats[order]) != 0) | (np.diff(supports[order]) != 0))
    runs = is_new[: len(order)].cumsum()
    is_tied = np.bincount(runs)[runs] > 1
    tied = patterns.take(order[is_tied])
    by_rank = VertexSets(tied.starts, ranks[tied.members].astype(np.int32))
    keys = list(zip(runs[is_tied].tolist(), by_rank, strict=True))
    order[is_tied] = order[is_tied][sorted(range(len(keys)), key=keys.__getitem__)]
    return order, nats[order]


def leading(
    patterns: VertexSets, cores: VertexSets, nats: Floats, rows: Sequence[BitMap]
) -> list[int]:
    """Of patterns in their order `by_worth`, those that each explain the most that is new.

    A pattern's worth only falls as others are chosen, so its old worth is an upper bound. The
    share of its cells that are new is dear to count, so that waits until the bound beats the best.
    """
    chosen, explained = list[int](), defaultdict[int, BitMap](BitMap)
    shown = np.zeros((patterns.members.max(initial=0) + 1, (MOST_CHOSEN + 63) // 64), np.uint64)
    by_pairs, new_cells = nats.copy(), np.ones(len(nats))
    starts, members = cores.starts.tolist(), cores.members.tolist()
    known_so_far = nats, by_pairs, new_cells, cores.starts, cores.members, shown
    while len(chosen) < MOST_CHOSEN:
        best, most, at = -1, 0.0, -1
        while (at := _next_rival(at + 1, most, *known_so_far)) >= 0:
            own, core = rows[at], members[starts[at] : starts[at + 1]]
            known = sum(map(own.intersection_cardinality, map(explained.__getitem__, core)))
            new_cells[at] = share = 1 - known / (len(core) * len(own))
            if (worth := by_pairs.item(at) * share) > most:
                best, most = at, worth
        if best < 0:
            break
        values = patterns.members[patterns.starts[best] : patterns.starts[best + 1]]
        shown[values, len(chosen) // 64] |= np.uint64(1 << len(chosen) % 64)
        for vertex in values.tolist():
            explained[vertex] |= rows[best]
        chosen.append(best)
    return chosen


def _nats(table: Outline, cores: VertexSets, supports: Ints) -> Floats:
    """The Poisson log-likelihood ratio of each support, against independent values.

    Python's functions round alike on every processor and in any order, so ties stay ties.
    """
    log_shares = np.array(list(map(math.log, (table.supports / table.n_rows).tolist())))
    expected = map(math.fsum, cores.split(log_shares[cores.members]))
    seen = map(math.log, (supports / table.n_rows).tolist())
    log_lifts = np.maximum(np.fromiter(seen, float) - np.fromiter(expected, float), 0)
    nats = supports * (log_lifts + np.fromiter(map(math.expm1, (-log_lifts).tolist()), float))
    return np.where(cores.sizes > 1, nats, 0.0)


@kernel
def _next_rival(
    first: int,
    most: float,
    nats: Floats,
    by_pairs: Floats,
    new_cells: Floats,
    starts: Ints,
    members: NDArray[np.int32],
    shown: NDArray[np.uint64],
) -> int:
    """The next core that may be worth over ``most``, or -1.

    It brings ``by_pairs`` up to date: the ``nats`` times the share of the pairs that are new.
    ``shown`` has a bitset for each value, of the chosen patterns that have it.
    """
    for core in range(first, len(nats)):
        if nats[core] <= most:
            break
        if by_pairs[core] * new_cells[core] <= most:
            continue
        known, size = 0, starts[core + 1] - starts[core]
        for one in range(starts[core], starts[core + 1]):
            for other in range(starts[core], one):
                together = NONE
                for word in range(shown.shape[1]):
                    together |= shown[members[one], word] & shown[members[other], word]
                known += together != NONE
        by_pairs[core] = nats[core] * (1 - 2 * known / (size * (size - 1)))
        if by_pairs[core] * new_cells[core] > most:
            return core
    return -1
