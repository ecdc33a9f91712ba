"""Puts patterns in the order in which they are worth reading."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from pyroaring import BitMap

from graphclust.mining.vertex_sets import Box
from graphclust.table.schema import Outline

# This many patterns are chosen one by one. The rest are ordered by what each explains alone.
MOST_CHOSEN = 100


def ranked(
    table: Outline,
    rows: Mapping[Box, BitMap],
    implied: Mapping[int, set[int]],
    ranks: Sequence[int],
) -> tuple[list[Box], list[Box]]:
    """Those that each explain the most that is new, and then the others. ``ranks`` break ties."""
    shares = (table.supports / table.n_rows).tolist()
    cores = {box: _core(box, implied, ranks) for box in rows}
    nats = {box: _nats(len(rows[box]), cores[box], shares, table.n_rows) for box in rows}
    boxes = sorted(
        rows, key=lambda box: (-nats[box], -len(rows[box]), sorted(ranks[v] for v in box))
    )

    # A pattern's worth only falls as others are chosen, so its old worth is an upper bound.
    queue = [(-nats[box], at) for at, box in enumerate(boxes) if nats[box] > 0]
    explained, chosen = _Explained(), dict[Box, None]()
    while queue and len(chosen) < MOST_CHOSEN:
        _, at = heapq.heappop(queue)
        box = boxes[at]
        if (worth := nats[box] * explained.new_pairs(cores[box])) > 0:
            worth *= explained.new_cells(cores[box], rows[box])
        if worth == 0:
            continue
        if queue and (-worth, at) > queue[0]:
            heapq.heappush(queue, (-worth, at))
        else:
            chosen[box] = None
            explained.add(box, rows[box])
    return list(chosen), [box for box in boxes if box not in chosen]


def _core(box: Box, implied: Mapping[int, set[int]], ranks: Sequence[int]) -> frozenset[int]:
    """A pattern without the values that follow from its others, such as a city's country."""
    core = set(box)
    for vertex in sorted(implied.keys() & core, key=ranks.__getitem__, reverse=True):
        if vertex in core:
            core -= implied[vertex]
    return frozenset(core)


def _nats(support: int, core: frozenset[int], shares: Sequence[float], n_rows: int) -> float:
    """The Poisson log-likelihood ratio of a support, against independent values."""
    log_lift = math.log(support / n_rows) - math.fsum(math.log(shares[each]) for each in core)
    return support * (log_lift + math.expm1(-log_lift)) if len(core) > 1 and log_lift > 0 else 0.0


class _Explained:
    """What the patterns so far have said: which values go together, and in which rows."""

    def __init__(self) -> None:
        self._partners: dict[int, set[int]] = defaultdict(set)
        self._rows: dict[int, BitMap] = defaultdict(BitMap)

    def add(self, box: Box, rows: BitMap) -> None:
        for vertex in box:
            self._partners[vertex].update(each for each in box if each != vertex)
            self._rows[vertex] |= rows

    def new_pairs(self, values: frozenset[int]) -> float:
        known = sum(len(self._partners[vertex] & values) for vertex in values)
        return 1 - known / (len(values) * (len(values) - 1))

    def new_cells(self, values: frozenset[int], rows: BitMap) -> float:
        known = sum(rows.intersection_cardinality(self._rows[vertex]) for vertex in values)
        return 1 - known / (len(values) * len(rows))
