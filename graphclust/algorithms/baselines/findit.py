"""FINDIT (Woo, Lee, Kim and Lee, 2004): a medoid's neighbours vote for the columns that matter.

This follows summaries of the paper, not its text. Our own choices: columns are scaled to a common
range; medoids with few key dimensions must agree on most of them to merge; a missing cell counts
neither for nor against a row; and two categories are close only when they are equal.
"""

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines import _subspace as subspace
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._subspace import Points
from graphclust.algorithms.constraints import POSITIVE, SEED, Constraint, whole
from graphclust.arrays import Flags, Ints
from graphclust.compiled import kernel
from graphclust.errors import LimitError
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Findings
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads, spans
from graphclust.wording import counted

MAX_MEDOIDS = 2_500

_DEFAULT_SHARE = 0.04
_EPSILONS = np.linspace(0.01, 0.25, 25).astype(np.float32)
# The samples give the smallest cluster at least this many rows, and this many medoids.
_ROWS_A_CLUSTER = 30
_MEDOIDS_A_CLUSTER = 1
# The chance that they give it fewer.
_SHORTFALL_CHANCE = 0.01
_VOTERS = 20
_MAJORITY = 0.6
_AGREEMENT = 0.95
# Medoids that merge disagree on at most this share of their key dimensions.
_MOST_DISSENT = 0.4
# In a key dimension, their standard deviation is at most this many ε.
_MOST_SPREAD = 0.75
_ROWS_A_CALL = 20_000


@dataclass(eq=False, repr=False)
class FINDIT(Clusterer):
    """Disjoint clusters in subsets of the numeric columns, without being told how many.

    Parameters
    ----------
    min_cluster_size : int or None, default None
        The rows in the smallest cluster worth finding, or None for 4% of the table.
    merge_distance : float, default 2
        Groups of medoids merge while they disagree on at most this many columns, on average.
    random_state : int or None, default 0
        The seed for the sample and the medoids.
    """

    min_cluster_size: int | None = None
    _: KW_ONLY
    merge_distance: float = 2
    random_state: int | None = 0

    _made_for = "numeric"
    constraints: ClassVar[dict[str, Constraint]] = {
        "min_cluster_size": whole(2).or_none(),
        "merge_distance": POSITIVE,
        "random_state": SEED,
    }

    def _cluster(self, table: EncodedTable) -> Findings:
        scales = subspace.measure_scales(table)
        if len(scales) < 2:
            return Findings(clusters=(), remark="FINDIT needs two columns that vary. Try CLIQUE.")
        points = subspace.scaled_points(table, scales)
        least = self.min_cluster_size or max(math.ceil(_DEFAULT_SHARE * table.n_rows), 2)
        sample, medoids = self._draw(points[rows_by_content(table)], least)
        # Between categories every ε gives the same result.
        epsilons = _EPSILONS if scales[:, 2].any() else _EPSILONS[:1]
        with phase("Voting for dimensions"):
            keys = np.stack(in_threads(lambda medoid: _vote(sample, medoid, epsilons), medoids), 1)
        with phase("Grouping medoids"):
            trials = [
                _group(sample, medoids, own, epsilon, self.merge_distance, least / table.n_rows)
                for epsilon, own in zip(epsilons, keys, strict=True)
            ]
        best = max(trials, key=lambda trial: trial.soundness)
        if not best.soundness:
            return Findings(
                clusters=(),
                remark=f"No group of similar medoids gathers {counted(least, 'row')}. "
                "Lower min_cluster_size, or raise merge_distance.",
            )
        with phase("Assigning rows"):
            groups = np.append(best.groups, UNCLUSTERED)
            labels = groups[_assign(points, best.medoids, best.epsilon)]
            clusters, numbers = subspace.describe_partition(table, scales, labels, best.dimensions)
        return Findings(
            clusters=clusters,
            model={
                "scales": scales,
                "medoids": best.medoids,
                "epsilon": np.array([best.epsilon]),
                "numbers": numbers[groups],
            },
            statistics={"epsilon": round(float(best.epsilon), 2), "soundness": best.soundness},
        )

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        points = subspace.scaled_points(table, model["scales"])
        return model["numbers"][_assign(points, model["medoids"], model["epsilon"][0])]

    def _draw(self, points: Points, least: int) -> tuple[Points, Points]:
        """A sample and medoids, as many as a Chernoff bound asks for."""

        def size(wanted: int) -> int:
            surprise = -math.log(_SHORTFALL_CHANCE)
            expected = wanted + surprise + math.sqrt(surprise**2 + 2 * wanted * surprise)
            return min(len(points), math.ceil(len(points) / least * expected))

        n_rows, n_medoids = size(_ROWS_A_CLUSTER), size(_MEDOIDS_A_CLUSTER)
        if n_medoids > MAX_MEDOIDS:
            raise LimitError(
                f"FINDIT would need more than {MAX_MEDOIDS:,} medoids to find clusters of "
                f"{counted(least, 'row')}. Raise min_cluster_size to 0.5% of the rows or more."
            )
        random = np.random.default_rng(self.random_state)
        return (
            points[random.choice(len(points), n_rows, replace=False)],
            points[random.choice(len(points), n_medoids, replace=False)],
        )


@dataclass(frozen=True)
class _Trial:
    """The groups at one ε. A medoid is NaN outside its key dimensions."""

    epsilon: np.float32
    medoids: Points
    groups: Ints
    dimensions: Flags
    soundness: int


def _vote(sample: Points, medoid: Points, epsilons: Points) -> Flags:
    """A medoid's key dimensions at each ε: where most of its nearest rows are within ε."""
    gaps = np.ascontiguousarray(np.abs(sample - medoid).T)
    keys = np.empty((len(epsilons), len(medoid)), dtype=bool)
    for at, epsilon in enumerate(epsilons):
        close = gaps <= epsilon
        voters = np.argsort(-close.sum(axis=0, dtype=np.int16), kind="stable")[:_VOTERS]
        keys[at] = close[:, voters].sum(axis=1) >= _MAJORITY * len(voters)
    return keys


def _group(
    sample: Points,
    medoids: Points,
    keys: Flags,
    epsilon: np.float32,
    merge_distance: float,
    least_share: float,
) -> _Trial:
    """Assign the sample, merge similar medoids, and keep the groups that are large enough."""
    order = np.argsort(-keys.sum(axis=1), kind="stable")
    medoids = np.where(keys, medoids, np.nan)[order[: np.count_nonzero(keys.sum(axis=1) >= 2)]]
    members = np.bincount(_assign(sample, medoids, epsilon) + 1, minlength=len(medoids) + 1)[1:]
    medoids, members = medoids[members > 0], members[members > 0]
    groups = _merge(medoids, members, epsilon, merge_distance)
    # A group reaches ε each way, so two whose centres are within 2ε are parts of one cluster.
    centres, sizes = _pool(medoids, members, groups, epsilon)
    groups = _merge(centres, sizes, 2 * epsilon, merge_distance)[groups]
    centres, sizes = _pool(medoids, members, groups, epsilon)
    dimensions = ~np.isnan(centres)
    sound = (sizes >= least_share * len(sample)) & dimensions.any(axis=1)
    kept = sound[groups]
    soundness = int(sizes[sound] @ dimensions[sound].sum(axis=1))
    return _Trial(epsilon, medoids[kept], groups[kept], dimensions, soundness)


def _pool(medoids: Points, members: Ints, groups: Ints, epsilon: np.float32) -> tuple[Points, Ints]:
    """Each group's centre and size.

    A centre keeps the key dimensions that nearly all members share, and where they lie together.
    """
    weights = (groups == np.unique(groups)[:, None]) * members.astype(np.float64)
    sizes, support = weights.sum(axis=1), weights @ np.isfinite(medoids)
    support[support < _AGREEMENT * sizes[:, None]] = np.nan
    known = np.nan_to_num(medoids).astype(np.float64)
    centres, squares = (weights @ known**power / support for power in (1, 2))
    centres[squares - centres**2 > (_MOST_SPREAD * epsilon) ** 2] = np.nan
    return centres.astype(np.float32), sizes.astype(np.int64)


def _merge(medoids: Points, members: Ints, epsilon: np.float32, most: float) -> Ints:
    """Group medoids by the dimension-oriented distance: the key dimensions they disagree on."""
    n_keys = (~np.isnan(medoids)).sum(axis=1)
    larger = np.maximum.outer(n_keys, n_keys).clip(min=1)
    distances = larger.astype(np.float64)
    for column in medoids.T:
        distances -= np.abs(column - column[:, None]) <= epsilon
    return _average_linkage(distances / np.minimum(most, _MOST_DISSENT * larger), members)


def _average_linkage(distances: NDArray[np.float64], weights: Ints) -> Ints:
    """Merge weighted points while two groups are at most 1 apart, and number the groups.

    It follows chains of nearest neighbours. SciPy's linkage takes no weights.
    """
    distances, weights = distances.copy(), weights.copy()
    np.fill_diagonal(distances, np.inf)
    groups = np.arange(len(weights))
    for start in range(len(weights)):
        chain = [start]
        while distances[start].min() <= 1:
            row = distances[chain[-1]]
            if len(chain) == 1 or row[chain[-2]] > row.min():
                chain.append(int(row.argmin()))
                continue
            kept, gone = pair = sorted(chain[-2:])
            merged = weights[pair] @ distances[pair] / weights[pair].sum()
            distances[kept] = distances[:, kept] = merged
            distances[gone] = distances[:, gone] = np.inf
            weights[kept] += weights[gone]
            groups[groups == gone] = kept
            chain = chain[:-2] or [start]
    return np.unique(groups, return_inverse=True)[1]


def _assign(points: Points, medoids: Points, epsilon: np.float32) -> Ints:
    """The first medoid that each row is within ε of on all its key dimensions, or -1."""
    owners, columns = np.nonzero(~np.isnan(medoids))
    starts, columns = np.searchsorted(owners, np.arange(len(medoids) + 1)), columns.copy()

    def assign(rows: slice) -> Ints:
        return _first_match(points[rows], medoids, starts, columns, epsilon)

    return np.concatenate(in_threads(assign, spans(len(points), _ROWS_A_CALL)))


@kernel
def _first_match(
    points: Points, medoids: Points, starts: Ints, columns: Ints, epsilon: np.float32
) -> Ints:
    """A row's missing cells are passed over, as long as it has most of the key dimensions."""
    matches = np.full(len(points), UNCLUSTERED)
    for row in range(len(points)):
        for medoid in range(len(medoids)):
            close = 0
            for at in range(starts[medoid], starts[medoid + 1]):
                gap = abs(points[row, columns[at]] - medoids[medoid, columns[at]])
                if gap > epsilon:
                    close = 0
                    break
                close += gap <= epsilon
            if 2 * close > starts[medoid + 1] - starts[medoid]:
                matches[row] = medoid
                break
    return matches
