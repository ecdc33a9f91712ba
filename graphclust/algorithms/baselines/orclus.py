"""ORCLUS (Aggarwal and Yu, 2000): clusters that are thin along directions of their own.

It starts from many seeds in the full space. Each round assigns the rows by their distance within
each seed's subspace, which is spanned by the eigenvectors of its rows' covariance with the least
eigenvalues. Then the pairs whose union has the least projected energy merge, until half the seeds
remain. The subspaces shrink in step, to ``n_dimensions`` when ``n_clusters`` remain.

Ours: columns are scaled to a common range, and those of categories are left out; a small table
gets fewer seeds; a few more rounds settle the final clusters; and a blank lies at the centre.
"""

import math
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines import _subspace as subspace
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._partitions import shortfall
from graphclust.algorithms.baselines._subspace import Points
from graphclust.algorithms.constraints import SEED, Constraint, whole
from graphclust.arrays import Floats, Ints
from graphclust.errors import LimitError
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Findings, Presentation
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads, spans
from graphclust.wording import counted

MAX_CLUSTERS = 100
# Merging solves an eigenproblem for each pair of seeds. This bounds seeds² × columns².
MAX_MERGING = 200_000_000

_SETTLING_ROUNDS = 10
_CELLS_AT_ONCE = 1 << 19


@dataclass(eq=False, repr=False)
class ORCLUS(Clusterer):
    """Disjoint clusters of numbers, each thin in a subspace that may lie at any angle.

    Parameters
    ----------
    n_clusters : int, default 5
        The number of clusters to find (the paper's k).
    n_dimensions : int or None, default None
        In how many directions a cluster is thin (the paper's l), or None for half the columns.
    seeds_per_cluster : int, default 30
        How many seeds it starts from, for each cluster.
    random_state : int or None, default 0
        The seed for choosing them.
    """

    n_clusters: int = 5
    n_dimensions: int | None = None
    _: KW_ONLY
    seeds_per_cluster: int = 30
    random_state: int | None = 0

    _made_for = "numeric"
    constraints: ClassVar[dict[str, Constraint]] = {
        "n_clusters": whole(1, MAX_CLUSTERS),
        "n_dimensions": whole(1).or_none(),
        "seeds_per_cluster": whole(1),
        "random_state": SEED,
    }
    presentation = Presentation(is_partition=True)

    @property
    def subspaces_(self) -> list[pd.DataFrame]:
        """For each cluster, columns × its thin directions, in units of each column's range."""
        model, variables = self._fitted.model, self.result_.outline.variables
        names = [variables[int(at)].name for at in model["scales"][:, 0]] if model else []
        seeds = (np.flatnonzero(model["numbers"] == each.number)[0] for each in self.clusters_)
        return [pd.DataFrame(model["bases"][seed], names) for seed in seeds]

    def _cluster(self, table: EncodedTable) -> Findings:
        every = subspace.measure_scales(table)
        scales = every[every[:, 2] > 0]
        if not len(scales):
            return Findings(clusters=(), remark="ORCLUS needs a column of numbers that vary.")
        subspace.check_dimensions(self.n_dimensions, len(scales))
        points = subspace.scaled_points(table, scales)
        with phase("Merging seeds"):
            centres, bases, energy = self._search(_complete(points[rows_by_content(table)]))
        # A cluster is described by the columns that lie closest to its subspace.
        nearness = np.square(bases).sum(axis=2)
        dimensions = nearness >= nearness.mean(axis=1, keepdims=True) - 1e-6
        labels = _assign(points, centres, bases)
        clusters, numbers = subspace.describe_partition(table, scales, labels, dimensions)
        unused = f"{counted(len(every) - len(scales), 'column')} of categories took no part."
        remarks = shortfall(len(clusters), self.n_clusters), unused * (len(scales) < len(every))
        return Findings(
            clusters=clusters,
            model={"scales": scales, "centres": centres, "bases": bases, "numbers": numbers},
            statistics={"energy": energy},
            remark=" ".join(remarks).strip(),
        )

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        points = subspace.scaled_points(table, model["scales"])
        return model["numbers"][_assign(points, model["centres"], model["bases"])]

    def _search(self, points: Points) -> tuple[Floats, Floats, float]:
        """The clusters' centres and bases, and the mean energy of a row."""
        n_rows, width = points.shape
        wanted = self.n_dimensions or max(width // 2, 1)
        # With fewer rows than columns, any seed would be perfectly thin.
        n_seeds = min(self.seeds_per_cluster * self.n_clusters, n_rows // (2 * width))
        n_seeds = min(max(n_seeds, self.n_clusters), n_rows)
        if (n_seeds * width) ** 2 > MAX_MERGING:
            raise LimitError(
                f"ORCLUS cannot merge {n_seeds:,} seeds in {width:,} columns. Lower "
                "seeds_per_cluster or n_clusters, or cluster fewer columns."
            )
        random = np.random.default_rng(self.random_state)
        centres = points[random.choice(n_rows, n_seeds, replace=False)].astype(np.float64)
        bases = np.broadcast_to(np.eye(width), (n_seeds, width, width))
        n_rounds = math.ceil(math.log2(max(n_seeds / self.n_clusters, 1)))
        for done in range(1, n_rounds + 1):
            groups = _Moments.of(points, _assign(points, centres, bases))
            n_dimensions = round(width * (wanted / width) ** (done / n_rounds))
            groups = groups.merged(max(math.ceil(n_seeds / 2**done), self.n_clusters), n_dimensions)
            centres, bases = groups.centres, groups.bases(n_dimensions)
        labels = np.full(n_rows, UNCLUSTERED)
        for _ in range(_SETTLING_ROUNDS):
            before, labels = labels, _assign(points, centres, bases)
            groups = _Moments.of(points, labels)
            centres, bases = groups.centres, groups.bases(wanted)
            if np.array_equal(before, labels):
                break
        return centres, bases, float(np.average(groups.energies(wanted), weights=groups.sizes))


@dataclass(frozen=True)
class _Moments:
    """Each group's count, sum and sum of outer products. Those of a union are their sums."""

    sizes: Floats
    sums: Floats
    products: Floats

    @classmethod
    def of(cls, points: Points, labels: Ints) -> "_Moments":
        sizes = np.bincount(labels)
        ends = sizes[sizes > 0].cumsum()[:-1]
        members = np.split(points[np.argsort(labels, kind="stable")].astype(np.float64), ends)
        sums = np.array([each.sum(axis=0) for each in members])
        return cls(sizes[sizes > 0].astype(float), sums, np.array([m.T @ m for m in members]))

    @property
    def centres(self) -> Floats:
        return self.sums / self.sizes[:, None]

    def bases(self, n_dimensions: int) -> Floats:
        return np.linalg.eigh(self._covariances())[1][:, :, :n_dimensions]

    def energies(self, n_dimensions: int) -> Floats:
        """The mean squared distance from the centre, within each group's own subspace."""
        return np.linalg.eigvalsh(self._covariances())[:, :n_dimensions].sum(axis=1)

    def merged(self, count: int, n_dimensions: int) -> "_Moments":
        parts = [each.copy() for each in vars(self).values()]

        def unions(one: int, others: Ints) -> Floats:
            return _Moments(*(each[one] + each[others] for each in parts)).energies(n_dimensions)

        alive = np.arange(len(self.sizes))
        energies = np.full((len(alive), len(alive)), np.inf)
        for one, row in enumerate(in_threads(lambda at: unions(at, alive[:at]), range(len(alive)))):
            energies[one, :one] = energies[:one, one] = row
        while len(alive) > count:
            kept, gone = divmod(int(energies.argmin()), len(energies))
            for each in parts:
                each[kept] += each[gone]
            energies[gone] = energies[:, gone] = np.inf
            alive = alive[alive != gone]
            others = alive[alive != kept]
            energies[kept, others] = energies[others, kept] = unions(kept, others)
        return _Moments(*(each[alive] for each in parts))

    def _covariances(self) -> Floats:
        centres = self.centres
        return self.products / self.sizes[:, None, None] - centres[:, :, None] * centres[:, None]


def _complete(points: Points) -> Points:
    """The rows with no missing cell if they are most; else all, with the column's mean there."""
    is_complete = ~np.isnan(points).any(axis=1)
    if is_complete.mean() >= 0.5:
        return points[is_complete]
    return np.where(np.isnan(points), np.nanmean(points, axis=0), points)


def _assign(points: Points, centres: Floats, bases: Floats) -> Ints:
    """The centre that each row is nearest to within that centre's subspace; -1 without a number."""
    n_seeds, width, n_dimensions = bases.shape
    # Each seed's directions side by side, with and without the centre's part in them.
    directions = bases.transpose(1, 0, 2).reshape(width, -1)
    shifts = (bases * centres[:, :, None]).transpose(1, 0, 2).reshape(width, -1)
    both = np.vstack([directions, -shifts]).astype(np.float32)

    def nearest(rows: slice) -> Ints:
        known = ~np.isnan(points[rows])
        offsets = np.hstack([np.nan_to_num(points[rows]), known], dtype=np.float32) @ both
        offsets = offsets.reshape(-1, n_seeds, n_dimensions)
        labels = np.einsum("ijk,ijk->ij", offsets, offsets).argmin(axis=1)
        return np.where(known.any(axis=1), labels, UNCLUSTERED)

    some = spans(len(points), max(_CELLS_AT_ONCE // both.shape[1], 1))
    return np.concatenate(list(map(nearest, some)))
