"""PROCLUS (Aggarwal, Procopiuc, Wolf, Yu and Park, 1999): medoids, each with its own columns.

Our own choices: columns are scaled to a common range; the search for medoids restarts several
times, on a sample, and also replaces random medoids; the final dimensions are chosen around
centroids, and their number can be left to the data; a missing cell is left out of every mean; and
two categories differ by 0 or 1, with the commonest as their centroid.
"""

from dataclasses import KW_ONLY, dataclass
from functools import cache, lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines import _subspace as subspace
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._partitions import shortfall
from graphclust.algorithms.baselines._subspace import Points
from graphclust.algorithms.constraints import SEED, Constraint, number, whole
from graphclust.arrays import Flags, Ints
from graphclust.compiled import kernel
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Findings
from graphclust.table.rows import EncodedTable

MAX_CLUSTERS = 100

# The paper's A, B and minDeviation.
_DRAWN_A_CLUSTER = 30
_CANDIDATES_A_CLUSTER = 10
_MIN_DEVIATION = 0.1
_PATIENCE = 30
# Without n_dimensions, the search gives a cluster this many on average.
_SEARCH_DIMENSIONS = 4
# It then keeps those in which its spread is under this share of the other rows'.
_MAX_SPREAD_RATIO = 0.5


@dataclass(eq=False, repr=False)
class PROCLUS(Clusterer):
    """Disjoint clusters around medoids, each in its own numeric columns, and outliers.

    Parameters
    ----------
    n_clusters : int, default 5
        The number of clusters to find (the paper's k).
    n_dimensions : float or None, default None
        The mean number of columns a cluster (the paper's l), or None for all where it is tight.
    n_init : int, default 5
        The number of searches for medoids, of which the best is kept.
    rows_per_cluster : int or None, default 500
        The search for medoids samples this many rows for each cluster, or takes all if None.
    random_state : int or None, default 0
        The seed for the sample and the medoids.
    """

    n_clusters: int = 5
    n_dimensions: float | None = None
    _: KW_ONLY
    n_init: int = 5
    rows_per_cluster: int | None = 500
    random_state: int | None = 0

    _made_for = "numeric"
    constraints: ClassVar[dict[str, Constraint]] = {
        "n_clusters": whole(2, MAX_CLUSTERS),
        "n_dimensions": number(lambda x: x >= 2, "from 2 up").or_none(),
        "n_init": whole(1),
        "rows_per_cluster": whole(_DRAWN_A_CLUSTER).or_none(),
        "random_state": SEED,
    }

    def _cluster(self, table: EncodedTable) -> Findings:
        scales = subspace.measure_scales(table)
        if not len(scales):
            return Findings(clusters=(), remark=subspace.NOTHING_VARIES)
        subspace.check_dimensions(self.n_dimensions, len(scales))
        points, is_category = subspace.scaled_points(table, scales), scales[:, 2] == 0
        ordered = points[rows_by_content(table)]
        with phase("Searching for medoids"):
            best = self._search(ordered, is_category)
        with phase("Refining clusters"):
            medoids, dimensions = _refine(ordered, is_category, best, self.n_dimensions)
            labels = _label_or_outlier(points, medoids, dimensions)
            clusters, numbers = subspace.describe_partition(table, scales, labels, dimensions)
        return Findings(
            clusters=clusters,
            model={
                "scales": scales,
                "medoids": medoids,
                "dimensions": dimensions,
                "numbers": numbers,
            },
            statistics={"objective": best.objective},
            remark=shortfall(len(clusters), self.n_clusters),
        )

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        points = subspace.scaled_points(table, model["scales"])
        return model["numbers"][_label_or_outlier(points, model["medoids"], model["dimensions"])]

    def _search(self, points: Points, is_category: Flags) -> "_Trial":
        random = np.random.default_rng(self.random_state)
        usable = np.flatnonzero(~np.isnan(points).all(axis=1))
        sample_size = self.rows_per_cluster and self.rows_per_cluster * self.n_clusters
        sample = points[random.permutation(usable)[:sample_size]]
        n_dimensions = self.n_dimensions or min(_SEARCH_DIMENSIONS, points.shape[1])
        trials = []
        for _ in range(self.n_init):
            drawn = sample[random.permutation(len(sample))[: _DRAWN_A_CLUSTER * self.n_clusters]]
            candidates = _farthest_first(drawn, _CANDIDATES_A_CLUSTER * self.n_clusters)
            trials.append(
                _climb(sample, is_category, candidates, self.n_clusters, n_dimensions, random)
            )
        return min(trials, key=lambda trial: trial.objective)


@dataclass(frozen=True)
class _Trial:
    """A set of medoids, and how well it clusters the sample."""

    medoids: Points
    dimensions: Flags
    sizes: Ints
    objective: float


def _farthest_first(points: Points, most: int) -> Points:
    """Up to ``most`` distinct points, each as far as can be from those before it."""
    chosen, nearest = [0], np.full(len(points), np.inf)
    while len(chosen) < most:
        latest = _distances(points, points[chosen[-1]], np.arange(points.shape[1]))
        nearest = np.minimum(nearest, latest)
        if not nearest.any():
            break
        chosen.append(int(nearest.argmax()))
    return points[chosen]


def _climb(
    points: Points,
    is_category: Flags,
    candidates: Points,
    n_clusters: int,
    n_dimensions: float,
    random: np.random.Generator,
) -> _Trial:
    """Replace the medoids of small clusters until that stops lowering the objective."""
    everywhere = np.arange(points.shape[1])
    apart = np.array([_distances(candidates, each, everywhere) for each in candidates])
    np.fill_diagonal(apart, np.inf)

    @lru_cache(maxsize=MAX_CLUSTERS + 1)
    def distances_from(candidate: int) -> Points:
        return _distances(points, candidates[candidate], everywhere)

    @cache
    def locality_offsets(candidate: int, radius: float) -> NDArray[np.float64]:
        locality = np.flatnonzero(distances_from(candidate) <= radius)
        return _offsets(points, candidates[candidate], locality)

    def attempt(chosen: Ints) -> _Trial:
        radii = apart[np.ix_(chosen, chosen)].min(axis=1)
        offsets = np.array(list(map(locality_offsets, chosen, radii)))
        dimensions = _find_dimensions(offsets, n_dimensions)
        labels = _segmental(points, candidates[chosen], dimensions).argmin(axis=0)
        objective = 0.0
        for label, own in enumerate(dimensions):
            rows = np.flatnonzero(labels == label)
            spread = _offsets(points, _centroid(points, rows, is_category & own), rows)
            objective += len(rows) * np.fmin(spread[own], 1).mean()
        sizes = np.bincount(labels, minlength=len(chosen))
        return _Trial(candidates[chosen], dimensions, sizes, float(objective / len(points)))

    kept = random.permutation(len(candidates))[:n_clusters]
    best, failures = attempt(kept), 0
    while failures < _PATIENCE and len(kept) < len(candidates):
        bad = best.sizes < _MIN_DEVIATION * best.sizes.mean()
        # Always blaming the smallest cluster would never mend a large one that is split in two.
        bad[random.integers(len(bad)) if failures % 2 else best.sizes.argmin()] = True
        unused = random.permutation(np.setdiff1d(np.arange(len(candidates)), kept))[: bad.sum()]
        chosen = kept.copy()
        chosen[np.flatnonzero(bad)[: len(unused)]] = unused
        trial, failures = attempt(chosen), failures + 1
        if trial.objective < best.objective:
            best, kept, failures = trial, chosen, 0
    return best


def _find_dimensions(offsets: NDArray[np.float64], n_dimensions: float) -> Flags:
    """Give each medoid its two best columns, then hand out the rest by standard score."""
    unknown = np.isnan(offsets)
    n_known = (~unknown).sum(axis=1, keepdims=True)
    centred = offsets - np.nansum(offsets, axis=1, keepdims=True) / n_known.clip(min=1)
    spread = np.sqrt(np.nansum(centred**2, axis=1, keepdims=True) / (n_known - 1).clip(min=1))
    scores = np.where(unknown, np.inf, centred / np.where(spread > 0, spread, 1))
    np.put_along_axis(scores, scores.argsort(axis=1, kind="stable")[:, :2], -np.inf, axis=1)
    chosen = np.zeros(scores.shape, dtype=bool)
    chosen.flat[scores.argsort(axis=None, kind="stable")[: round(len(scores) * n_dimensions)]] = 1
    return chosen


def _refine(
    points: Points, is_category: Flags, best: _Trial, n_dimensions: float | None
) -> tuple[Points, Flags]:
    """Choose dimensions again, around each cluster's centroid. Fills the medoids' missing cells."""
    labels = _segmental(points, best.medoids, best.dimensions).argmin(axis=0)
    members = [np.flatnonzero(labels == label) for label in range(len(best.medoids))]
    centroids = np.array([_centroid(points, rows, is_category) for rows in members])
    medoids = np.where(np.isnan(best.medoids), centroids, best.medoids)
    own = np.array([_offsets(points, *pair) for pair in zip(centroids, members, strict=True)])
    if n_dimensions:
        return medoids, _find_dimensions(own, n_dimensions)
    others = [_offsets(points, c, np.flatnonzero(labels != at)) for at, c in enumerate(centroids)]
    return medoids, _find_dimensions(own, 2) | (own < _MAX_SPREAD_RATIO * np.array(others))


def _label_or_outlier(points: Points, medoids: Points, dimensions: Flags) -> Ints:
    """The nearest medoid, unless a row is farther from each than that one's nearest fellow is."""
    distances, apart = (_segmental(each, medoids, dimensions) for each in (points, medoids))
    np.fill_diagonal(apart, np.inf)
    inside = distances <= apart.min(axis=1, keepdims=True).clip(max=1)
    return np.where(inside.any(axis=0), distances.argmin(axis=0), UNCLUSTERED)


def _segmental(points: Points, medoids: Points, dimensions: Flags) -> Points:
    """Medoids × rows: the distance over each medoid's own dimensions."""
    pairs = zip(medoids, dimensions, strict=True)
    return np.array([_distances(points, medoid, np.flatnonzero(own)) for medoid, own in pairs])


def _centroid(points: Points, rows: Ints, is_category: Flags) -> Points:
    centroid = _means(points, rows).astype(np.float32)
    for column in np.flatnonzero(is_category & ~np.isnan(centroid)):
        codes = points[rows, column]
        centroid[column] = np.bincount(codes[~np.isnan(codes)].astype(np.int64)).argmax()
    return centroid


@kernel
def _distances(points: Points, centre: Points, columns: Ints) -> Points:
    """Each row's mean difference from a centre over some columns; infinite if none is known."""
    distances = np.empty(len(points), dtype=np.float32)
    for row in range(len(points)):
        total, known = 0.0, 0
        for at in range(len(columns)):
            column = np.uint64(columns[at])
            gap = abs(points[row, column] - centre[column])
            if not np.isnan(gap):
                total += min(gap, 1.0)
                known += 1
        distances[row] = total / known if known else np.inf
    return distances


@kernel
def _offsets(points: Points, centre: Points, rows: Ints) -> NDArray[np.float64]:
    """Each column's mean difference from a centre over some rows; NaN if none is known."""
    totals, known = np.zeros(len(centre)), np.zeros(len(centre), dtype=np.int64)
    for row in rows:
        for column in range(len(centre)):
            gap = abs(points[row, column] - centre[column])
            totals[column] += 0.0 if np.isnan(gap) else min(gap, 1.0)
            known[column] += not np.isnan(gap)
    return totals / known


@kernel
def _means(points: Points, rows: Ints) -> NDArray[np.float64]:
    """Each column's mean over some rows; NaN if none is known."""
    totals, known = np.zeros(points.shape[1]), np.zeros(points.shape[1], dtype=np.int64)
    for row in rows:
        for column in range(len(totals)):
            cell = points[row, column]
            totals[column] += 0.0 if np.isnan(cell) else cell
            known[column] += not np.isnan(cell)
    return totals / known
