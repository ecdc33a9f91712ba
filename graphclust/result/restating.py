"""Notices a partition that tells nothing new: it is one column again, or the order of the rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphclust.result.clusters import UNCLUSTERED, Cluster
from graphclust.table.columns import Column
from graphclust.table.rows import EncodedTable
from graphclust.wording import quoted

_SAMPLED_ROWS = 5000
_FEWEST_ROWS = 30
# A column restates the clusters if it corrects this share of the errors of guessing the largest.
_NEARLY_ALL = 0.97
# From this Cramér's V up, the clusters clearly differ in a column.
_CLEAR = 0.3
# A column often comes with a code for it, and a finer form of it.
_COMPANIONS = 2


class _Bearing(NamedTuple):
    """How a column bears on the clusters: by Goodman and Kruskal's lambda, and by Cramér's V."""

    name: str
    n_values: int
    foretells: float
    strength: float


def restatement(table: EncodedTable, clusters: Sequence[Cluster]) -> str:
    """A remark on a partition of the table's rows, or nothing if most columns bear it out."""
    numbers = np.full(table.n_rows, UNCLUSTERED, np.int32)
    for cluster in clusters:
        numbers[cluster.tids] = cluster.number
    rows = np.arange(0, table.n_rows, 1 + table.n_rows // _SAMPLED_ROWS)
    rows = rows[numbers[rows] != UNCLUSTERED]
    _, labels, sizes = np.unique(numbers[rows], return_inverse=True, return_counts=True)
    if len(rows) < _FEWEST_ROWS or len(sizes) < 2:
        return ""
    singles = [each for each in table.features if each.combinations is None]
    bearings = [_bearing(each, rows, labels) for each in singles]
    # A set is many variables, so it is taken to bear the clusters out.
    n_columns = len(table.features)
    n_differing = sum(each.strength >= _CLEAR for each in bearings) + n_columns - len(singles)
    if n_differing > max(1 + _COMPANIONS, n_columns / 2) or n_differing == n_columns > 1:
        return ""
    found = [each for each in bearings if each.foretells >= _NEARLY_ALL]
    if found and n_differing <= max(1 + _COMPANIONS, n_columns / 4):
        name = quoted(min(found, key=lambda each: each.n_values).name)
        return (
            f"These clusters merely restate {name}: it alone says which cluster a row is in. "
            "To see what else groups the rows, leave it out with --ignore."
        )
    n_changes, by_chance = np.count_nonzero(np.diff(labels)), len(rows) - sizes @ sizes / len(rows)
    if n_changes <= min(len(sizes) - 1 + by_chance / 20, by_chance / 5):
        return (
            "These clusters restate the order of the file: each is a stretch of adjacent rows. "
            "Unless it was sorted, they may show only when or where the rows were recorded."
        )
    return ""


def _bearing(column: Column, rows: NDArray[np.intp], labels: NDArray[np.intp]) -> _Bearing:
    """A blank counts as a value. Both measures leave out what rare values would give by chance."""
    codes = np.unique(column.codes[rows], return_inverse=True)[1]
    n_values, n_clusters = codes.max() + 1, labels.max() + 1
    counts = np.bincount(codes * n_clusters + labels, minlength=n_values * n_clusters)
    counts = counts.reshape(n_values, n_clusters)
    by_value, sizes = counts.sum(axis=1), counts.sum(axis=0)
    # One row always agrees with itself.
    n_errors = (by_value - counts.max(axis=1)).sum() + np.count_nonzero(by_value == 1) / 2
    phi_squared = (counts**2 / np.outer(by_value, sizes)).sum() - 1
    phi_squared -= (n_values - 1) * (n_clusters - 1) / (len(rows) - 1)
    strength = np.sqrt(max(phi_squared, 0) / max(min(n_values, n_clusters) - 1, 1))
    foretells = 1 - n_errors / (len(rows) - sizes.max())
    return _Bearing(column.attribute.name, int(n_values), float(foretells), float(strength))
