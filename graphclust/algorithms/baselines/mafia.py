"""MAFIA (Nagesh, Goil and Choudhary, 1999): CLIQUE's search, on a grid that follows the data.

Each column is cut into small windows, and neighbours of like density are merged. A window is dense
when it holds alpha times the rows of an even spread, and a unit when it holds enough for each of
its windows. Every face of such a unit is dense too, so CLIQUE's join finds all the units that
MAFIA's join on any k − 2 dimensions does.

Ours: a small table gets fewer bins, so that noise does not keep windows apart; and a column of
categories has one window a value, none of them adjacent.
"""

from dataclasses import KW_ONLY, dataclass, fields, replace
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
from graphclust.algorithms.constraints import POSITIVE, Constraint, number, whole
from graphclust.arrays import Floats
from graphclust.progress import phase
from graphclust.result import Findings
from graphclust.table.columns import Variable
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads

# A column of one density throughout is cut into this many equal windows.
_UNIFORM_WINDOWS = 5
_ROWS_A_BIN = 200


@dataclass(eq=False, repr=False)
class MAFIA(GridClusterer):
    """Overlapping clusters of dense cells, on a grid that adapts to each numeric column.

    Parameters
    ----------
    alpha : float, default 1.5
        A window is dense when it holds over this many times the rows of an even spread.
    beta : float, default 0.25
        Neighbouring windows merge when their peaks differ by less than this share of the higher.
    n_windows : int, default 20
        The windows of a column before any are merged.
    n_bins : int, default 1000
        The most bins in a column's histogram. A window's peak is its fullest bin.
    """

    alpha: float = 1.5
    beta: float = 0.25
    _: KW_ONLY
    n_windows: int = 20
    n_bins: int = 1000

    constraints: ClassVar[dict[str, Constraint]] = {
        "alpha": POSITIVE,
        "beta": number(lambda x: 0 <= x <= 1, "from 0 to 1"),
        "n_windows": whole(_UNIFORM_WINDOWS, 1000),
        "n_bins": whole(_UNIFORM_WINDOWS, 100_000),
    }

    def _cluster(self, table: EncodedTable) -> Findings:
        with phase("Cutting the grid"):
            edges, shares = zip(*in_threads(self._windows, table.clustered), strict=True)
            grid = Grid(table, np.array(edges))
        with phase("Finding dense units"):
            # Rounded, so that a count that just equals its threshold is not above it.
            limits = (np.round(self.alpha * table.n_rows * each, 6) for each in shares)
            least = [each.astype(np.int64) + 1 for each in limits]
            levels = list(dense_levels(grid.cells, grid.counts, least, "alpha"))
        found = findings_of(grid, levels, _terminal_units(levels, grid), shares)
        if found.clusters:
            return found
        remark = f"No window holds {self.alpha:g} times the rows of an even spread. Lower alpha."
        has_rows = any(each.any() for each in grid.counts)
        return replace(found, remark=remark if has_rows else subspace.NOTHING_VARIES)

    def _windows(self, column: Variable) -> tuple[Floats, Floats]:
        """A column's bounds, padded with NaN, and each window's share of its range."""
        edges, known = np.full(self.n_windows + 1, np.nan), subspace.varying_numbers(column)
        if not len(known):
            return edges, np.ones(n_values := len(column.attribute.values)) / n_values
        bins_each = max(min(self.n_bins, len(known) // _ROWS_A_BIN) // self.n_windows, 1)
        bounds = np.linspace(known[0], known[-1], bins_each * self.n_windows + 1)
        counts = np.diff(known.searchsorted(bounds[:-1]), append=len(known))
        cuts = _cuts(counts.reshape(self.n_windows, bins_each).max(axis=1), self.beta)
        if len(cuts) == 2:
            cuts = np.arange(_UNIFORM_WINDOWS + 1)
        edges[: len(cuts)] = readable_edges(known, cuts[-1])[cuts]
        return edges, np.diff(cuts) / cuts[-1]


def _cuts(peaks: NDArray[np.int64], beta: float) -> NDArray[np.int64]:
    """Where each merged window starts, and then the end. Its peak is the highest in it so far."""
    starts, highest = [0], peaks[0]
    for window, peak in enumerate(peaks[1:], start=1):
        if peak == highest or abs(peak - highest) < beta * max(peak, highest):
            highest = max(peak, highest)
        else:
            starts.append(window)
            highest = peak
    return np.array([*starts, len(peaks)])


def _terminal_units(levels: list[Level], grid: Grid) -> list[Units]:
    """The units that are the face of no larger one, joined where they touch."""
    found: list[Units] = []
    for level, above in zip(levels, [*levels[1:], None], strict=False):
        kept = np.setdiff1d(np.arange(len(level.supports)), above.faces if above else [])
        if len(kept):
            terminal = Level(*(getattr(level, each.name)[kept] for each in fields(Level)))
            labels = components(terminal, grid)
            refuse_past(MAX_CLUSTERS, len(found) + labels.max() + 1, "clusters", "alpha")
            found += [(terminal, np.flatnonzero(labels == each)) for each in np.unique(labels)]
    return found
