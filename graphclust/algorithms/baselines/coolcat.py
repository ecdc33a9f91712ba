"""COOLCAT (Barbará, Li and Couto 2002).

Clusters start from rows that lie far apart. Each further row joins the cluster whose entropy it
raises least, and after every batch the rows that fit worst are placed again.

Ours: an attribute's entropy is taken over its known cells, and a last pass places every row by
the final counts, so that `predict` repeats ``labels_``.
"""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines import _partitions as partitions
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._partitions import VertexRows
from graphclust.algorithms.constraints import SEED, Constraint, number, whole
from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.progress import phase
from graphclust.result import Findings, Presentation
from graphclust.table.columns import MISSING
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads, spans

# The first seed comes from comparing every pair of sampled rows.
MAX_SAMPLE = 5_000
# Terms are rounded to multiples of this, so that sums are exact in any order of the columns.
_GRAIN = 2.0**-32


@dataclass(eq=False, repr=False)
class COOLCAT(Clusterer):
    """COOLCAT: adds rows one by one to the cluster whose entropy they raise least.

    Parameters
    ----------
    n_clusters : int, default 8
        How many clusters to make.
    sample_size : int, default 100
        How many rows are searched for the seeds that start the clusters.
    batch_size : int, default 100
        How many rows are placed between two reviews.
    refit_share : float, default 0.2
        The share of each batch, worst fits first, that a review places again (m in the paper).
    random_state : int or None, default 0
        The seed for the order in which rows are taken.
    """

    n_clusters: int = 8
    _: KW_ONLY
    sample_size: int = 100
    batch_size: int = 100
    refit_share: float = 0.2
    random_state: int | None = 0

    constraints: ClassVar[dict[str, Constraint]] = {
        "n_clusters": partitions.N_CLUSTERS,
        "sample_size": whole(2, MAX_SAMPLE),
        "batch_size": whole(1),
        "refit_share": number(lambda x: 0 <= x <= 1, "from 0 to 1"),
        "random_state": SEED,
    }
    presentation = Presentation(is_partition=True)

    def _cluster(self, table: EncodedTable) -> Findings:
        answers = partitions.with_unticked(table)
        partitions.check_counts(answers, self.n_clusters)
        order = np.random.default_rng(self.random_state).permutation(rows_by_content(table))
        rows = partitions.vertices(answers, order)
        with phase("Seeding"):
            seeds = _seeds(rows, self.sample_size, self.n_clusters)
        with phase("Placing rows"):
            counts = self._grow(np.delete(rows, seeds, axis=0), rows[seeds], answers.offsets)
            groups = _assign(rows, counts, answers.offsets)
        clusters, numbers = partitions.to_clusters(table, order, groups, len(seeds))
        final = partitions.value_counts(rows, groups, *counts.shape)
        nats = _g(_totals(final, answers.offsets)).sum() - _g(final).sum()
        return Findings(
            clusters=clusters,
            model={"counts": counts, "numbers": numbers},
            statistics={"entropy": float(nats / np.log(2) / len(rows))},
            remark=partitions.shortfall(len(clusters), self.n_clusters),
        )

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        # A group that the last pass left empty is no cluster, and takes no new row.
        used = model["numbers"] >= 0
        counts = np.array(model["counts"][used], dtype=np.int64)
        answers = partitions.with_unticked(table)
        groups = _assign(partitions.vertices(answers), counts, answers.offsets)
        return model["numbers"][used][groups]

    def _grow(self, rows: VertexRows, seeds: VertexRows, offsets: Ints) -> Ints:
        """Add the rows to the seeds, and return each group's count of each value."""
        counts = partitions.value_counts(seeds, np.arange(len(seeds)), len(seeds), offsets[-1])
        totals = _totals(counts, offsets)
        rises = _rises(len(rows) + 1)

        def place(batch: VertexRows) -> Ints:
            parts = partitions.batches(len(batch), totals.size)
            return np.concatenate([_place(batch[p], counts, totals, rises, True) for p in parts])

        for part in spans(len(rows), self.batch_size):
            batch = rows[part]
            groups = place(batch)
            if n_worst := round(self.refit_share * len(batch)):
                worst = np.argsort(_fits(batch, groups, counts, totals), kind="stable")[:n_worst]
                for i in worst:
                    _add(batch[i], groups[i], -1, counts, totals)
                place(batch[worst])
        return counts


def _seeds(rows: VertexRows, sample_size: int, count: int) -> list[int]:
    """Rows far apart, among the first ``sample_size``, and among the rest if those run out."""
    sample = rows[:sample_size]
    apart = np.array([partitions.distances(sample, row) for row in sample], dtype=np.int32)
    first = int(np.argmax(np.minimum(apart, apart.T).max(axis=1)))
    seeds = partitions.farthest_first(sample, [first], count)
    return seeds if len(seeds) == count else partitions.farthest_first(rows, seeds, count)


def _assign(rows: VertexRows, counts: Ints, offsets: Ints) -> Ints:
    """The group that each row would join, were it the only new one."""
    totals = _totals(counts, offsets)
    rises = _rises(totals.max())
    parts = partitions.batches(len(rows), totals.size)
    return np.concatenate(
        in_threads(lambda part: _place(rows[part], counts, totals, rises, False), parts)
    )


def _totals(counts: Ints, offsets: Ints) -> Ints:
    """Each group's known cells, groups × attributes."""
    return np.column_stack([each.sum(axis=1) for each in np.split(counts, offsets[1:-1], axis=1)])


def _g(counts: Ints) -> NDArray[np.float64]:
    """x·log x. For one attribute of one group, rows × entropy is g(total) − Σ g(count)."""
    return xlogy(counts, counts)


def _rises(most: int) -> NDArray[np.float64]:
    """g(x + 1) − g(x), for x up to ``most``."""
    return np.rint(np.diff(_g(np.arange(most + 2))) / _GRAIN) * _GRAIN


@kernel
def _place(
    rows: VertexRows, counts: Ints, totals: Ints, rises: NDArray[np.float64], joining: bool
) -> Ints:
    groups = np.zeros(len(rows), dtype=np.int64)
    for i in range(len(rows)):
        least = np.inf
        for group in range(len(counts)):
            rise = 0.0
            for j in range(rows.shape[1]):
                if rows[i, j] != MISSING:
                    rise += rises[totals[group, j]] - rises[counts[group, rows[i, j]]]
            if rise < least:
                groups[i], least = group, rise
        if joining:
            _add(rows[i], groups[i], 1, counts, totals)
    return groups


@kernel
def _add(row: VertexRows, group: int, change: int, counts: Ints, totals: Ints) -> None:
    for j, value in enumerate(row):
        if value != MISSING:
            counts[group, value] += change
            totals[group, j] += change


@kernel
def _fits(rows: VertexRows, groups: Ints, counts: Ints, totals: Ints) -> NDArray[np.float64]:
    """The log of each row's probability in its own group, in grains."""
    fits = np.zeros(len(rows))
    for i, group in enumerate(groups):
        for j, value in enumerate(rows[i]):
            if value != MISSING:
                fits[i] += np.rint(np.log(counts[group, value] / totals[group, j]) / _GRAIN)
    return fits
