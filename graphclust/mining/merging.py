"""CLICK's merging step (Figure 6): clusters that often hold the same rows become their union."""

import math
from fractions import Fraction
from functools import partial

import numpy as np

from graphclust.errors import LimitError
from graphclust.mining.boxes import box_signatures, first_boxes
from graphclust.mining.density import Density
from graphclust.mining.genmax import Transactions
from graphclust.mining.vertex_sets import Box, VertexSets
from graphclust.table.rows import EncodedTable, Table

MAX_FREQUENT_CLUSTERS = 10_000
MAX_MERGE_CELLS = 10**9


def plan_merges(
    table: Table, density: Density, clusters: dict[Box, int], min_support: float
) -> dict[Box, list[Box]]:
    """Each union to make, with its parts. ``clusters`` has the supports, in the clusters' order."""
    covered = table.total(partial(_count_covered, boxes=VertexSets.of(clusters)))
    min_rows = math.ceil(Fraction(str(min_support)) * covered)
    frequent = [box for box, support in clusters.items() if support >= min_rows]
    if len(frequent) < 2:
        return {}
    transactions = _transactions(table, frequent)

    def weigh(items: list[int]) -> tuple[int, int]:
        """The coverage weight ω (Definition 3.9), and the rows that all the items hold."""
        shared = transactions.support(items)
        return sum(clusters[frequent[item]] for item in items) - (len(items) - 1) * shared, shared

    candidates = sorted(transactions.maximal_frequent_sets(min_rows))
    candidates.sort(key=weigh, reverse=True)
    unions: dict[Box, list[Box]] = {}
    merged: set[int] = set()
    for candidate in candidates:
        items = [item for item in candidate if item not in merged]
        parts = [frequent[item] for item in items]
        union = tuple(sorted(set().union(*parts)))
        if len(items) > 1 and weigh(items)[0] >= density.alpha * density.expected(union):
            unions.setdefault(union, []).extend(parts)
            merged.update(items)
    return unions


def _count_covered(part: EncodedTable, boxes: VertexSets) -> int:
    return int(np.count_nonzero(first_boxes(part, boxes) >= 0))


def _transactions(table: Table, boxes: list[Box]) -> Transactions:
    """Each row as the set of clusters that hold it, equal rows once."""
    too_many = LimitError(f"{len(boxes):,} clusters are too many to merge. Raise min_support.")
    if len(boxes) > MAX_FREQUENT_CLUSTERS:
        raise too_many
    signatures = table.total(partial(box_signatures, boxes=VertexSets.of(boxes)))
    if len(signatures) * len(boxes) > MAX_MERGE_CELLS:
        raise too_many
    packed = np.frombuffer(b"".join(signatures), dtype=np.uint8).reshape(len(signatures), -1)
    holds = np.unpackbits(packed, axis=1, count=len(boxes), bitorder="little").view(bool)
    return Transactions(holds, np.array(list(signatures.values())))
