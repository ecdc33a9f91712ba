"""From dense units to clusters, and from those to the labels of new rows."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines._grid.cells import Grid, Region, cover_of
from graphclust.algorithms.baselines._grid.dense_units import Level
from graphclust.arrays import Ints
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Findings, Presentation
from graphclust.table.rows import EncodedTable

MAX_CLUSTERS = 10_000

# A level, and the places in it of one cluster's units.
Units = tuple[Level, Ints]


class GridClusterer(Clusterer):
    """An estimator whose clusters are unions of regions on a grid."""

    presentation = Presentation(cards="boxes")
    _made_for = "numeric"

    def _label(self, table: EncodedTable) -> Ints:
        grid = Grid(table, self.result_.model["edges"])
        labels = np.full(table.n_rows, UNCLUSTERED)
        last_first = self.result_.model["sides"][::-1].tolist()
        for (cluster, _), sides in groupby(last_first, key=lambda side: side[:2]):
            labels[grid.rows_in([side[2:] for side in sides])] = cluster
        return labels


def findings_of(
    grid: Grid, levels: list[Level], groups: list[Units], shares: Sequence[NDArray[np.float64]]
) -> Findings:
    """The clusters, with most dimensions first and then most rows."""
    names = [each.name for each in grid.table.variables]

    def described(group: Units) -> tuple[tuple[object, ...], list[Region]]:
        # By name, so that moving a column changes neither the order nor the regions.
        level, units = group
        by_name = np.argsort([names[column] for column in level.columns[units[0]]], kind="stable")
        columns = level.columns[units[0], by_name]
        intervals = np.unique(level.intervals[units][:, by_name], axis=0)
        size = -len(columns), -level.supports[units].sum()
        place = *size, [names[column] for column in columns], intervals[0].tolist()
        return place, list(map(sorted, cover_of(columns, intervals)))

    with phase("Describing clusters"):
        covers = [cover for _, cover in sorted(map(described, groups))]
        clusters = tuple(grid.describe(at, cover, shares) for at, cover in enumerate(covers))
    regions = [(number, region) for number, cover in enumerate(covers) for region in cover]
    sides = [(number, at, *side) for at, (number, region) in enumerate(regions) for side in region]
    return Findings(
        clusters=clusters,
        model={"edges": grid.edges, "sides": np.array(sides, dtype=np.int64).reshape(-1, 5)},
        statistics={"dense_units": sum(len(level.supports) for level in levels)},
    )


def components(level: Level, grid: Grid) -> Ints:
    """Label units by cluster. Two touch when they share a face and their intervals are adjacent."""
    pairs = []
    for faces, columns, at in zip(level.faces.T, level.columns.T, level.intervals.T, strict=True):
        line = faces * len(grid.sizes) + columns
        order = np.lexsort((at, line))
        touch = (np.diff(line[order]) == 0) & (np.diff(at[order]) == 1)
        pairs.append(np.array([order[:-1], order[1:]])[:, touch & grid.ordered[columns[order[1:]]]])
    ends = np.hstack(pairs)
    graph = sparse.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(level.faces),) * 2)
    return connected_components(graph, directed=False)[1]
