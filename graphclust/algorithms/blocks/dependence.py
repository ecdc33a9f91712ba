"""Columns that follow from others, as a country does from a city.

Rows in one city also share a state and a country, yet that is one thing in common, not three.
"""

import numpy as np

from graphclust.algorithms.blocks.sharing import WINDOW, Origins, Sharing, columns_of, link_between
from graphclust.arrays import Flags, Floats, Ints
from graphclust.compiled import kernel
from graphclust.table.rows import EncodedTable

# A thing implies another though this share of its holders lack it, as typing errors would.
_EXCEPTIONS = 0.05
# A column follows from others if they imply this share of what its links would tell.
_IMPLIED = 0.9


def implied_columns(table: EncodedTable, graph: Sharing, origins: Origins) -> Flags:
    """Which features say next to nothing to one who knows a row's rarer things in the others."""
    n_columns = len(table.attributes)
    if n_columns < 2:
        return np.zeros(n_columns, bool)
    columns, supports = columns_of(table), table.supports
    whole = np.bincount(columns, supports * np.log(table.n_rows / supports.clip(1)), n_columns)
    implied = np.zeros((2, n_columns))
    _add_implied(graph, columns[origins.vertices], implied)
    # Where few rows have a value, the tie between them is the finding.
    return (implied[0] > _IMPLIED * whole) & (2 * implied[1] > table.n_rows)


@kernel
def _add_implied(graph: Sharing, columns: Ints, implied: Floats) -> None:
    """By column, add up the rarity and the number of links that the row's rarer things imply."""
    is_implied = np.zeros(len(graph.things), np.bool_)
    for thing in range(len(columns)):
        holders = graph.holders[graph.thing_starts[thing] : graph.thing_starts[thing + 1]]
        start = link_between(graph, holders[0], thing) + 1
        for other in graph.things[start : min(start + WINDOW, graph.row_starts[holders[0] + 1])]:
            spare = int(_EXCEPTIONS * len(holders)) if columns[other] != columns[thing] else -1
            for row in holders[1:]:
                if spare < 0:
                    break
                spare -= link_between(graph, row, other) < 0
            if spare >= 0:
                for row in holders:
                    link = link_between(graph, row, other)
                    if link >= 0 and not is_implied[link]:
                        is_implied[link] = True
                        implied[0, columns[other]] += graph.rarity[other]
                        implied[1, columns[other]] += 1
