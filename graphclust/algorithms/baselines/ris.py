"""RIS (Kailing, Kriegel, Kröger and Wanka, 2003): ranks the subspaces in which rows crowd together.

A row is a *core* in a subspace if ``min_points`` rows lie within ``epsilon`` of it there. It is
then a core in every smaller subspace, so the search goes bottom-up. A subspace's quality is the
count of its cores' neighbours, over the count that evenly spread rows would give. One is dropped if
it is only a good subspace plus a poor column, and is not ranked if a larger one betters it.

Ours: the search runs on a sample; columns are scaled to a common range; a neighbour is within
epsilon in each column, or has the same category; a column is poor if few cores crowd along it;
and the clusters are DBSCAN's in the best subspace, with a row in that of its nearest core.
"""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import combinations, groupby
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines import _subspace as subspace
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._subspace import Points
from graphclust.algorithms.constraints import SEED, Constraint, number, whole
from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel
from graphclust.errors import LimitError
from graphclust.mining.bits import popcount
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Findings, Presentation
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads, spans
from graphclust.wording import counted

MAX_SAMPLE = 10_000
MAX_NEIGHBOUR_BYTES = 10**9
# Bounds the operations on 64-bit words of neighbours, at a few seconds.
MAX_WORK = 10**10
MOST_RANKED = 20

_DEFAULT_SHARE = 0.01
_LEAST_POINTS = 4
# A subspace needs min_points crowded cores. A core is crowded if adding any one column keeps this
# many times as many of its neighbours as an even spread would.
_MIN_CROWDING = 1.5
# Keeping this share of them is always enough.
_MAX_KEPT_SHARE = 0.9
_LEAST_QUALITY = 1.15
_ROWS_AT_ONCE = 256

Subspace = tuple[int, ...]
NeighbourCounts = NDArray[np.int32]
Bitsets = NDArray[np.uint64]


@dataclass(eq=False, repr=False)
class RIS(Clusterer):
    """Ranks subsets of the numeric columns by how rows crowd in them, and clusters the best.

    Parameters
    ----------
    epsilon : float, default 0.06
        How close neighbours are in each column, as a share of its range.
    min_points : int or None, default None
        The neighbours that a core has in the sample, itself included, or None for 1% of it.
    n_subspaces : int, default 1
        How many of the best subspaces to cluster. A row joins the first that takes it.
    sample_size : int, default 2000
        How many rows are searched. The others are labelled afterwards.
    random_state : int or None, default 0
        The seed for the sample.
    """

    epsilon: float = 0.06
    min_points: int | None = None
    _: KW_ONLY
    n_subspaces: int = 1
    sample_size: int = 2000
    random_state: int | None = 0

    _made_for = "numeric"
    constraints: ClassVar[dict[str, Constraint]] = {
        "epsilon": number(lambda x: 0 < x < 1, "above 0 and below 1"),
        "min_points": whole(2).or_none(),
        "n_subspaces": whole(1, MOST_RANKED),
        "sample_size": whole(2, MAX_SAMPLE),
        "random_state": SEED,
    }
    presentation = Presentation(evidence="subspaces")

    def _cluster(self, table: EncodedTable) -> Findings:
        scales = subspace.measure_scales(table)
        if not len(scales):
            return Findings(clusters=(), remark=subspace.NOTHING_VARIES)
        points = subspace.scaled_points(table, scales)
        random = np.random.default_rng(self.random_state)
        sample = points[random.permutation(rows_by_content(table))[: self.sample_size]]
        least = self.min_points or max(round(_DEFAULT_SHARE * len(sample)), _LEAST_POINTS)
        positions = scales[:, 0].astype(int)
        # The chance that two evenly spread rows are neighbours in a column.
        chances = np.where(scales[:, 2], 1 - (1 - self.epsilon) ** 2, 1 / table.sizes[positions])
        with phase("Ranking subspaces"):
            neighbours = _neighbours(sample, self.epsilon)
            ranking = _ranking(neighbours, chances, least)
        if not ranking:
            return Findings(
                clusters=(),
                remark=f"In no subspace do {least:,} sampled rows crowd together more than an even "
                "spread would. Raise epsilon, or lower min_points.",
            )
        with phase("Clustering"):
            cores, groups = _dbscan(sample, neighbours, list(ranking)[: self.n_subspaces], least)
            dimensions = ~np.isnan(cores[np.unique(groups, return_index=True)[1]])
            labels = _label(points, cores, groups, self.epsilon)
            clusters, numbers = subspace.describe_partition(table, scales, labels, dimensions)
        evidence = tuple(
            {
                "subspace": [table.variables[at].name for at in sorted(positions[list(columns)])],
                "quality": quality,
                "cores": n_cores,
            }
            for columns, (quality, n_cores) in list(ranking.items())[:MOST_RANKED]
        )
        return Findings(
            clusters=clusters,
            model={"scales": scales, "cores": cores, "groups": groups, "numbers": numbers},
            evidence=evidence,
            statistics={"sampled": len(sample), "min_points": least, "subspaces": len(ranking)},
            remark=self._remark(len(sample), table.n_rows, len(ranking)),
        )

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        points = subspace.scaled_points(table, model["scales"])
        return model["numbers"][_label(points, model["cores"], model["groups"], self.epsilon)]

    def _remark(self, n_sampled: int, n_rows: int, n_ranked: int) -> str:
        sampled = f"The ranking is from a sample of {counted(n_sampled, 'row')}."
        best = "best" if self.n_subspaces == 1 else f"best {self.n_subspaces}"
        more = f"The clusters are in the {best} of {n_ranked:,} subspaces; n_subspaces takes more."
        remarks = [sampled] if n_sampled == self.sample_size < n_rows else []
        return " ".join([*remarks, more] if n_ranked > self.n_subspaces else remarks)


def _neighbours(sample: Points, epsilon: float) -> Bitsets:
    """Columns × rows × the rows within epsilon, as bits. A missing cell is near nothing."""
    n_rows, n_words = len(sample), -(-len(sample) // 64)
    if 8 * sample.size * n_words > MAX_NEIGHBOUR_BYTES:
        raise LimitError(
            f"RIS cannot keep the neighbours of {n_rows:,} rows in {sample.shape[1]:,} columns. "
            "Lower sample_size, or cluster fewer columns."
        )
    bits = np.zeros((sample.shape[1], n_rows, 8 * n_words), dtype=np.uint8)
    for packed, cells in zip(bits, np.ascontiguousarray(sample.T), strict=True):
        for rows in spans(n_rows, _ROWS_AT_ONCE):
            is_near = np.abs(cells[rows, None] - cells) <= np.float32(epsilon)
            packed[rows, : -(-n_rows // 8)] = np.packbits(is_near, axis=1)
    return bits.view(np.uint64)


class _Rating(NamedTuple):
    """A subspace's quality and cores, and for each row its neighbours if it is a crowded core."""

    quality: float
    n_cores: int
    crowds: NeighbourCounts


def _ranking(neighbours: Bitsets, chances: Floats, least: int) -> dict[Subspace, tuple[float, int]]:
    """The subspaces that no larger one betters, best first, with their quality and cores."""
    ranked: dict[Subspace, tuple[float, int]] = {}
    level: dict[Subspace, _Rating] = {}
    candidates: list[Subspace] = [(column,) for column in range(len(chances))]
    work = 0
    while candidates:
        # Each candidate costs some time in Python too, however small the sample.
        work += len(candidates) * len(candidates[0]) * max(neighbours[0].size, 50_000)
        if work > MAX_WORK:
            raise LimitError(
                f"RIS would have to rate another {len(candidates):,} subspaces. Raise min_points, "
                "lower epsilon or sample_size, or cluster fewer columns."
            )
        ratings = in_threads(partial(_rate, neighbours, chances, least, level), candidates)
        level = {each: rating for each, rating in zip(candidates, ratings, strict=True) if rating}
        for columns, (quality, n_cores, _) in level.items():
            ranked[columns] = quality, n_cores
            for face in combinations(columns, len(columns) - 1):
                if face in ranked and ranked[face][0] < quality:
                    del ranked[face]
        candidates = list(_joins(level))
    best_first = sorted(ranked.items(), key=lambda item: -item[1][0])
    return {columns: rating for columns, rating in best_first if rating[0] >= _LEAST_QUALITY}


def _rate(
    neighbours: Bitsets,
    chances: Floats,
    least: int,
    below: dict[Subspace, _Rating],
    columns: Subspace,
) -> _Rating | None:
    """None if it has no core, or one of its columns is poor."""
    counts = np.empty(neighbours.shape[1], dtype=np.int32)
    _count(neighbours, np.array(columns), neighbours[0, 0].copy(), counts)
    is_core = counts >= least
    is_crowded = is_core.copy()
    # Row by row, or a large cluster that is even along a column would hide a small one that is not.
    for at, column in enumerate(columns if below else ()):
        without = below[columns[:at] + columns[at + 1 :]].crowds
        is_crowded &= (without > 0) & (
            counts >= min(_MIN_CROWDING * chances[column], _MAX_KEPT_SHARE) * without
        )
    if np.count_nonzero(is_crowded) < (least if below else 1):
        return None
    if_even = len(counts) * (len(counts) - 1) * chances[list(columns)].prod()
    quality = float((counts[is_core] - 1).sum() / if_even)
    return _Rating(quality, int(is_core.sum()), counts * is_crowded)


def _joins(level: dict[Subspace, Any]) -> Iterator[Subspace]:
    """The subspaces of one more column whose every face is in a level."""
    for start, alike in groupby(level, key=lambda columns: columns[:-1]):
        for ends in combinations([each[-1] for each in alike], 2):
            joined = (*start, *ends)
            if all(face in level for face in combinations(joined, len(joined) - 1)):
                yield joined


@kernel
def _count(neighbours: Bitsets, columns: Ints, near: Bitsets, counts: NeighbourCounts) -> None:
    """Each row's neighbours in a subspace, itself included."""
    for row in range(len(counts)):
        for word in range(len(near)):
            near[word] = neighbours[columns[0], row, word]
        for column in columns[1:]:
            for word in range(len(near)):
                near[word] &= neighbours[column, row, word]
        n_near = 0
        for word in range(len(near)):
            n_near += popcount(near[word])
        counts[row] = n_near


def _dbscan(
    sample: Points, neighbours: Bitsets, subspaces: list[Subspace], least: int
) -> tuple[Points, Ints]:
    """The cores of each subspace in turn, NaN outside it, and the cluster of each."""
    cores, groups = [], [np.empty(0, dtype=np.int64)]
    for columns in subspaces:
        near = np.bitwise_and.reduce(neighbours[list(columns)])
        is_core = np.bitwise_count(near).sum(axis=1) >= least
        links = np.unpackbits(near[is_core].view(np.uint8), axis=1, count=len(sample))[:, is_core]
        found = connected_components(sparse.csr_array(links), directed=False)[1]
        groups.append(found + groups[-1].max(initial=-1) + 1)
        cores.append(np.where(np.isin(range(sample.shape[1]), columns), sample[is_core], np.nan))
    return np.concatenate(cores), np.concatenate(groups)


def _label(points: Points, cores: Points, groups: Ints, epsilon: float) -> Ints:
    """The group of each row's nearest core, in the first subspace where one is within epsilon."""
    labels, is_own = np.full(len(points), UNCLUSTERED), ~np.isnan(cores)
    starts = np.flatnonzero(np.diff(is_own, axis=0, prepend=~is_own[:1]).any(axis=1))
    for start, end in zip(starts, [*starts[1:], len(cores)], strict=True):
        own = points[:, is_own[start]]
        rows = np.flatnonzero((labels == UNCLUSTERED) & ~np.isnan(own).any(axis=1))
        tree = KDTree(cores[start:end, is_own[start]])
        # In single precision, as the search compared them.
        bound = float(np.float32(epsilon)) * (1 + 2.0**-23)
        gaps, nearest = tree.query(own[rows], p=math.inf, distance_upper_bound=bound)
        labels[rows[np.isfinite(gaps)]] = groups[start + nearest[np.isfinite(gaps)]]
    return labels
