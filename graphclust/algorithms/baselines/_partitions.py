"""What the categorical baselines share that put each row in at most one cluster."""

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.constraints import whole
from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.errors import LimitError
from graphclust.explain import clusters_from_labels
from graphclust.result import UNCLUSTERED, Cluster
from graphclust.table.columns import MISSING, Column
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute, Outline
from graphclust.threads import spans
from graphclust.wording import counted, not_ticked

# Rows × attributes. A cell is its value's vertex, or MISSING.
VertexRows = NDArray[np.int32]

MAX_CLUSTERS = 1_000
# Clusters × values, for the methods that count every value in every cluster.
MAX_COUNTS = 25_000_000
MAX_OPTION_CELLS = 250_000_000
N_CLUSTERS = whole(1, MAX_CLUSTERS)

_WORK_A_STEP = 50_000_000
_ROWS_A_STEP = 16_384


def batches(n_rows: int, work_a_row: int) -> list[slice]:
    """Cut rows into kernel calls short enough for Ctrl-C to be felt."""
    return spans(n_rows, min(_ROWS_A_STEP, 1 + _WORK_A_STEP // work_a_row))


def with_unticked(table: EncodedTable) -> EncodedTable:
    """The table with a column of two values for each option: ticked, and not."""
    if not any(attribute.has_options for attribute in table.attributes):
        return table
    _check_cells(table.n_rows, table)
    pairs = zip(unticked_variables(table), table.clustered, strict=True)
    columns = [
        Column(variable, np.abs(rows.codes) if rows.attribute.has_options else rows.codes)
        for variable, rows in pairs
    ]
    return EncodedTable(columns, table.n_rows)


def unticked_variables(table: Outline) -> list[Attribute]:
    """The variables of `with_unticked`."""
    return [
        Attribute(
            each.name,
            "nominal",
            values=(*each.values, not_ticked(*each.values)),
            supports=(*each.supports, table.n_rows - each.supports[0]),
        )
        if each.has_options
        else each
        for each in table.variables
    ]


def _check_cells(n_rows: int, table: EncodedTable) -> None:
    """Options are kept as lists, but here each takes a cell in every row."""
    n_options = sum(variable.has_options for variable in table.variables)
    if n_rows * n_options > MAX_OPTION_CELLS:
        raise LimitError(
            f"{n_rows:,} rows × {n_options:,} options is past the limit of {MAX_OPTION_CELLS:,}. "
            "Use Segments, or keep only the commoner options."
        )


def vertices(table: EncodedTable, positions: Ints | None = None) -> VertexRows:
    """The rows at ``positions``, or all of them."""
    if positions is None:
        positions = np.arange(table.n_rows)
    _check_cells(len(positions), table)
    rows = np.empty((len(positions), len(table.variables)), dtype=np.int32)
    for part in batches(*rows.shape):
        codes = table.matrix(positions[part])
        rows[part] = np.where(codes == MISSING, MISSING, codes + table.offsets[:-1])
    return rows


def check_counts(table: EncodedTable, n_clusters: int) -> None:
    """Refuse a table of counts past `MAX_COUNTS`."""
    n_values = int(table.offsets[-1])
    if n_clusters * n_values > MAX_COUNTS:
        raise LimitError(
            f"{counted(n_clusters, 'cluster')} × {n_values:,} values is past the limit of "
            f"{MAX_COUNTS:,}. Lower n_clusters, or --ignore the columns with most values."
        )


def value_counts(
    rows: VertexRows, groups: Ints, n_groups: int, n_values: int, weights: Ints | None = None
) -> Ints:
    """How many of each group's rows have each value, groups × values."""
    counts = np.zeros((n_groups, n_values), dtype=np.int64)
    for part in batches(*rows.shape):
        each = np.ones_like(groups[part]) if weights is None else weights[part]
        _count(rows[part], groups[part], each, counts)
    return counts


def farthest_first(
    rows: VertexRows, seeds: list[int], count: int, weights: NDArray[np.float64] | float = 1.0
) -> list[int]:
    """Keep adding the position of the row with the greatest weight × distance to its nearest seed.

    Stops at ``count`` seeds, or when every row repeats one.
    """
    chosen = list(seeds)
    gaps = np.full(len(rows), rows.shape[1])
    for number in range(count - 1):
        np.minimum(gaps, distances(rows, rows[chosen[number]]), out=gaps)
        if number == len(chosen) - 1:
            if not gaps.any():
                break
            chosen.append(int(np.argmax(gaps * weights)))
    return chosen


def to_clusters(
    table: EncodedTable, positions: Ints, groups: Ints, n_groups: int
) -> tuple[tuple[Cluster, ...], Ints]:
    """Make clusters of the groups of the rows at ``positions``.

    Also returns each group's cluster number, -1 if it is empty. Models keep their groups' order
    and translate, so that a tie falls the same way for a new row as it did in the fit.
    """
    labels = np.full(table.n_rows, UNCLUSTERED, dtype=np.int64)
    labels[positions] = groups
    clusters, order = clusters_from_labels(table, labels)
    numbers = np.full(n_groups, UNCLUSTERED, dtype=np.int64)
    numbers[order] = np.arange(len(order))
    return clusters, numbers


def shortfall(found: int, wanted: int) -> str:
    """The remark on a result with fewer clusters than ``n_clusters``."""
    if found >= wanted:
        return ""
    return f"Only {counted(found, 'cluster')} of the {wanted:,} asked for: too few rows differ."


@kernel
def distances(rows: VertexRows, centre: VertexRows) -> Ints:
    """How many of each row's values the centre lacks. A row's missing cells add nothing."""
    found = np.zeros(len(rows), dtype=np.int64)
    for i in range(len(rows)):
        for j in range(len(centre)):
            found[i] += (rows[i, j] != MISSING) & (rows[i, j] != centre[j])
    return found


@kernel
def _count(rows: VertexRows, groups: Ints, weights: Ints, counts: Ints) -> None:
    for i in range(len(rows)):
        for j in range(rows.shape[1]):
            if rows[i, j] != MISSING:
                counts[groups[i], rows[i, j]] += weights[i]
