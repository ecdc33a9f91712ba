"""k-modes (Huang 1998), with the start of Cao, Liang and Bai (2009).

A cluster's centre, its mode, holds the commonest value of each attribute. Rows move one at a time
to the mode that they match best, and both modes concerned are refreshed after every move.

Ours: the rows take their turns in an order that their content fixes.
"""

from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.algorithms.base import WeightedClusterer
from graphclust.algorithms.baselines import _partitions as partitions
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._partitions import VertexRows
from graphclust.algorithms.constraints import SEED, Constraint, one_of, whole
from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.errors import InputError
from graphclust.explain import by_content
from graphclust.progress import phase
from graphclust.result import Findings, Presentation
from graphclust.scoring import Plain, decisions
from graphclust.table.columns import MISSING
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads

_UNIT = 2.0**-10


@dataclass(eq=False, repr=False)
class KModes(WeightedClusterer):
    """k-modes: groups rows around centres made of each column's commonest value.

    Parameters
    ----------
    n_clusters : int, default 8
        How many clusters to make.
    init : {"cao", "huang"}, default "cao"
        Start once from dense rows that lie far apart ("cao"), or several times at random.
    n_init : int, default 10
        How many starts "huang" tries, of which the cheapest is kept.
    max_iter : int, default 100
        The most rounds over the rows in one start.
    random_state : int or None, default 0
        The seed for random starts and for refilling an empty cluster.
    """

    n_clusters: int = 8
    _: KW_ONLY
    init: str = "cao"
    n_init: int = 10
    max_iter: int = 100
    random_state: int | None = 0

    constraints: ClassVar[dict[str, Constraint]] = {
        "n_clusters": partitions.N_CLUSTERS,
        "init": one_of("cao", "huang"),
        "n_init": whole(1),
        "max_iter": whole(1),
        "random_state": SEED,
    }
    presentation = Presentation(is_partition=True)

    @property
    def n_iter_(self) -> int:
        """How many rounds it took."""
        return int(self._fitted.statistics["rounds"])

    @property
    def modes_(self) -> pd.DataFrame:
        """Each cluster's mode as text, a row a cluster and a column a variable."""
        result = self._fitted
        variables = partitions.unticked_variables(result.outline)
        values = [value for each in variables for value in each.values]
        text = np.array([*values, None], dtype=object)[result.model["modes"]]
        names = [variable.name for variable in variables]
        modes = pd.DataFrame(text, result.model["numbers"], names)
        return modes.loc[range(len(result.clusters))]

    def _cluster(self, table: EncodedTable) -> Findings:
        answers = partitions.with_unticked(table)
        partitions.check_counts(answers, self.n_clusters)
        random = np.random.default_rng(self.random_state)
        known = rows_by_content(table)
        unit, weights = _whole_weights(table, known)
        rows, weights = partitions.vertices(answers, known[weights > 0]), weights[weights > 0]
        n_values, offsets = answers.offsets[-1], answers.offsets
        supports = partitions.value_counts(rows, np.zeros_like(weights), 1, n_values, weights)[0]
        places = np.argsort(by_content(answers.variables))
        with phase("Moving rows"):
            starts = (
                [_cao_seeds(rows, supports, self.n_clusters)]
                if self.init == "cao"
                else (
                    _huang_seeds(rows, places, self.n_clusters, random) for _ in range(self.n_init)
                )
            )
            best = min(
                (
                    _descend(rows, weights, seeds, offsets, self.max_iter, random)
                    for seeds in starts
                ),
                key=lambda optimum: optimum.cost,
            )
        groups = best.groups
        if len(rows) < len(known):
            groups, _ = _assign(partitions.vertices(answers, known), best.modes)
        clusters, numbers = partitions.to_clusters(table, known, groups, len(best.modes))
        cost = best.cost * unit
        return Findings(
            clusters=clusters,
            model={"modes": best.modes, "numbers": numbers},
            statistics={"cost": cost, "rounds": best.rounds, "converged": int(best.converged)},
            remark=partitions.shortfall(len(clusters), self.n_clusters)
            if best.converged
            else f"Rows were still moving after round {best.rounds:,}. Raise max_iter.",
        )

    def _decision(self, absent: Collection[str]) -> Plain:
        model, fitted = self.result_.model, self.result_.outline
        sizes = [len(each.values) for each in partitions.unticked_variables(fitted)]
        codes = np.where(
            model["modes"] == MISSING, MISSING, model["modes"] - np.cumsum([0, *sizes[:-1]])
        )
        return decisions.of_modes(codes, model["numbers"][: len(codes)], fitted)

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        rows = partitions.vertices(partitions.with_unticked(table))
        groups, _ = _assign(rows, np.array(model["modes"], dtype=np.int32))
        return model["numbers"][groups]


class _Optimum(NamedTuple):
    modes: VertexRows
    groups: Ints
    cost: int
    rounds: int
    converged: bool


def _whole_weights(table: EncodedTable, positions: Ints) -> tuple[float, Ints]:
    """A unit, and some rows' weights in it. Whole numbers stay exact as rows come and go."""
    if table.weights is None:
        return 1, np.ones(len(positions), dtype=np.int64)
    if not table.weights[positions].any():
        raise InputError("No row has both a value and a weight above 0.")
    return _UNIT, np.rint(table.weights[positions] / _UNIT).astype(np.int64)


def _cao_seeds(rows: VertexRows, supports: Ints, count: int) -> VertexRows:
    frequencies = np.append(supports, 0.0)  # MISSING indexes the last
    density: NDArray[np.float64] = np.zeros(len(rows))
    for column in rows.T:
        density += frequencies[column]
    return rows[partitions.farthest_first(rows, [int(np.argmax(density))], count, density)]


def _huang_seeds(
    rows: VertexRows, places: Ints, count: int, random: np.random.Generator
) -> VertexRows:
    """Draw each value by its frequency, then take the nearest row that repeats no earlier seed."""
    n_rows, n_attributes = rows.shape
    blanks = np.count_nonzero(rows == MISSING, axis=1)
    unused = np.ones(n_rows, dtype=bool)
    seeds: list[VertexRows] = []
    while len(seeds) < count and unused.any():
        drawn = rows[
            np.take(random.integers(n_rows, size=n_attributes), places), np.arange(n_attributes)
        ]
        unmatched = partitions.distances(rows, drawn) + blanks
        seeds.append(rows[np.argmin(np.where(unused, unmatched, np.inf))])
        unused &= partitions.distances(rows, seeds[-1]) > 0
    return np.array(seeds)


def _descend(
    rows: VertexRows,
    weights: Ints,
    seeds: VertexRows,
    offsets: Ints,
    max_rounds: int,
    random: np.random.Generator,
) -> _Optimum:
    groups, _ = _assign(rows, seeds)
    counts = partitions.value_counts(rows, groups, len(seeds), offsets[-1], weights)
    modes = _modes(counts, offsets)
    rounds, moved = 0, True
    while moved and rounds < max_rounds:
        rounds += 1
        moved = False
        for part in partitions.batches(len(rows), modes.size):
            moved |= _sweep(rows[part], weights[part], groups[part], counts, modes, offsets)
        for empty in np.flatnonzero(np.bincount(groups, minlength=len(modes)) == 0).tolist():
            if (i := _spare_row(rows, groups, modes, random)) is not None:
                _move(rows[i], weights[i], groups[i], empty, counts, modes, offsets)
                groups[i], moved = empty, True
    groups, matches = _assign(rows, modes)
    return _Optimum(modes, groups, int(counts.sum() - weights @ matches), rounds, not moved)


def _spare_row(
    rows: VertexRows, groups: Ints, modes: VertexRows, random: np.random.Generator
) -> int | None:
    """A random row of the largest group. One that repeats its mode would only move back."""
    for group in np.argsort(-np.bincount(groups), kind="stable"):
        spare = np.flatnonzero((groups == group) & (partitions.distances(rows, modes[group]) > 0))
        if len(spare):
            return int(random.choice(spare))
    return None


def _assign(rows: VertexRows, modes: VertexRows) -> tuple[Ints, Ints]:
    """Each row's nearest mode, and how many of its cells match that."""
    groups, matches = np.empty((2, len(rows)), dtype=np.int64)
    parts = partitions.batches(len(rows), modes.size)
    in_threads(lambda part: _choose(rows[part], modes, groups[part], matches[part]), parts)
    return groups, matches


@kernel
def _choose(rows: VertexRows, modes: VertexRows, groups: Ints, matches: Ints) -> None:
    for i in range(len(rows)):
        groups[i], matches[i] = _nearest(rows[i], modes)


@kernel
def _sweep(
    rows: VertexRows, weights: Ints, groups: Ints, counts: Ints, modes: VertexRows, offsets: Ints
) -> bool:
    moved = False
    for i in range(len(rows)):
        group, _ = _nearest(rows[i], modes)
        if group != groups[i]:
            _move(rows[i], weights[i], groups[i], group, counts, modes, offsets)
            groups[i], moved = group, True
    return moved


@kernel
def _nearest(row: VertexRows, modes: VertexRows) -> tuple[int, int]:
    nearest, most = 0, -1
    for group in range(len(modes)):
        matches = 0
        for j in range(len(row)):
            matches += (row[j] == modes[group, j]) & (row[j] != MISSING)
        if matches > most:
            nearest, most = group, matches
    return nearest, most


@kernel
def _move(
    row: VertexRows,
    weight: int,
    source: int,
    target: int,
    counts: Ints,
    modes: VertexRows,
    offsets: Ints,
) -> None:
    for j, value in enumerate(row):
        if value == MISSING:
            continue
        counts[source, value] -= weight
        counts[target, value] += weight
        if modes[source, j] == value:
            modes[source, j] = _commonest(counts[source], offsets[j], offsets[j + 1])
        if modes[target, j] == MISSING or counts[target, value] > counts[target, modes[target, j]]:
            modes[target, j] = value


@kernel
def _modes(counts: Ints, offsets: Ints) -> VertexRows:
    modes = np.empty((len(counts), len(offsets) - 1), dtype=np.int32)
    for group in range(len(counts)):
        for j in range(len(offsets) - 1):
            modes[group, j] = _commonest(counts[group], offsets[j], offsets[j + 1])
    return modes


@kernel
def _commonest(counts: Ints, start: int, stop: int) -> int:
    commonest, most = MISSING, 0
    for value in range(start, stop):
        if counts[value] > most:
            commonest, most = value, counts[value]
    return commonest
