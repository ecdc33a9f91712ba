"""CLIQUE (Agrawal, Gehrke, Gunopulos and Raghavan, 1998): connected dense cells of a grid.

Our own choices: a column of categories has one interval a value, none of them adjacent; a constant
column has none; and by default a cluster is hidden when another one says the same.
"""

import math
from dataclasses import KW_ONLY, dataclass, replace
from fractions import Fraction
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.baselines import _subspace as subspace
from graphclust.algorithms.baselines._grid.cells import Grid, readable_edges
from graphclust.algorithms.baselines._grid.clusterer import (
    MAX_CLUSTERS,
    GridClusterer,
    Units,
    components,
    findings_of,
)
from graphclust.algorithms.baselines._grid.dense_units import Level, dense_levels, refuse_past
from graphclust.algorithms.constraints import FLAG, Constraint, number, whole
from graphclust.progress import phase
from graphclust.result import Cluster, Findings
from graphclust.table.columns import Variable
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads

MAX_XI = 1_000

# A cluster is evenly spread along a column if it has under this many times the rows expected.
_MAX_EVEN_RATIO = 1.2


@dataclass(eq=False, repr=False)
class CLIQUE(GridClusterer):
    """Overlapping clusters of dense grid cells, in any subset of the numeric columns.

    Parameters
    ----------
    xi : int, default 10
        The number of equal intervals that each column's range is cut into.
    tau : float, default 0.2
        A cell is dense when it holds more than this share of the rows.
    prune : bool, default False
        Whether to extend only the subspaces that cover the most rows, which may lose clusters.
    show_all : bool, default False
        Whether to also list the clusters that only repeat another in fewer or more columns.
    """

    xi: int = 10
    tau: float = 0.2
    _: KW_ONLY
    prune: bool = False
    show_all: bool = False

    constraints: ClassVar[dict[str, Constraint]] = {
        "xi": whole(2, MAX_XI),
        "tau": number(lambda x: 0 < x < 1, "above 0 and below 1"),
        "prune": FLAG,
        "show_all": FLAG,
    }

    def _cluster(self, table: EncodedTable) -> Findings:
        with phase("Cutting the grid"):
            edges = np.array(in_threads(lambda column: _edges(column, self.xi), table.clustered))
            grid = Grid(table, edges)
        with phase("Finding dense units"):
            least = math.floor(Fraction(str(self.tau)) * table.n_rows) + 1
            needed = [np.full(size, least) for size in grid.sizes]
            levels = list(dense_levels(grid.cells, grid.counts, needed, "tau", self.prune))
        shares = [np.ones(size) / size for size in grid.sizes]
        found = findings_of(grid, levels, _connected_units(levels, grid, self.show_all), shares)
        return replace(found, remark=self._remark(grid, levels, found.clusters))

    def _remark(self, grid: Grid, levels: list[Level], clusters: tuple[Cluster, ...]) -> str:
        fullest = max(counts.max(initial=0) for counts in grid.counts) / grid.table.n_rows
        if not fullest:
            return subspace.NOTHING_VARIES
        if not levels:
            return (
                f"No interval holds more than tau={self.tau} of the rows: the fullest has "
                f"{fullest:.1%}. Try tau={fullest / 4:.1g}, or a smaller xi."
            )
        if not clusters:
            return f"At tau={self.tau} evenly spread rows are dense, so none stand out. Raise tau."
        if len(levels) == 1 < len(grid.cells):
            return f"No cell in two columns is dense. Try tau={self.tau / 4:.1g}, or a smaller xi."
        return ""


def _edges(column: Variable, xi: int) -> NDArray[np.float64]:
    """The bounds of equal intervals; NaN if it has none."""
    known = subspace.varying_numbers(column)
    return readable_edges(known, xi) if len(known) else np.full(xi + 1, np.nan)


def _connected_units(levels: list[Level], grid: Grid, show_all: bool) -> list[Units]:
    """Each cluster's units.

    Two kinds only repeat another. A cylinder is a lower cluster spread evenly along one more
    column. A projection has most of its rows in the faces of higher clusters.
    """
    found: list[Units] = []
    projected = np.empty(0, dtype=np.int64)
    face_supports = [np.array([grid.table.n_rows]), *(level.supports for level in levels)]
    for level, below in reversed(list(zip(levels, face_supports, strict=False))):
        labels = components(level, grid)
        supports = np.bincount(labels, level.supports)
        if_even = below[level.faces] * (grid.ordered / grid.sizes.clip(min=1))[level.columns]
        is_cylinder = supports < _MAX_EVEN_RATIO * np.max(
            [np.bincount(labels, x) for x in if_even.T], axis=0
        )
        explained = np.bincount(labels[projected], level.supports[projected], len(supports))
        shown = np.flatnonzero(show_all | (~is_cylinder & (explained <= supports / 2)))
        refuse_past(MAX_CLUSTERS, len(found) + len(shown), "clusters", "tau")
        found += [(level, np.flatnonzero(labels == label)) for label in shown]
        projected = np.unique(level.faces[~is_cylinder[labels]])
    return found
