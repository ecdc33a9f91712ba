"""ROCK (Guha, Rastogi and Shim 1999).

Two rows are neighbours when their sets of values are alike, and have a link for each neighbour
that they share. Clusters merge, best first, by their links over the links expected of their sizes.
That is done on a sample; every other row joins the cluster where it has most neighbours.

Ours: equal rows start in one cluster, and any row equal to a sampled one takes its cluster, so
that equal rows never part and `predict` repeats ``labels_``.
"""

from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines import _partitions as partitions
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._partitions import VertexRows
from graphclust.algorithms.baselines.rock.agglomeration import count_links, merge_by_links
from graphclust.algorithms.constraints import FLAG, SEED, Constraint, number, whole
from graphclust.arrays import Ints
from graphclust.compiled import kernel
from graphclust.errors import LimitError
from graphclust.progress import phase
from graphclust.result import UNCLUSTERED, Findings
from graphclust.table.columns import MISSING
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads

# Links take 4·n² bytes: 1.6 GB at this size.
MAX_SAMPLE = 20_000
_NEARLY_ALL = 0.9


@dataclass(eq=False, repr=False)
class ROCK(Clusterer):
    """ROCK: merges the groups of rows that share most neighbours.

    Parameters
    ----------
    n_clusters : int, default 8
        Merging stops at this many clusters, or with more if no links remain between them.
    theta : float, default 0.5
        The least Jaccard similarity of two rows that are neighbours.
    sample_size : int or None, default 2500
        How many random rows are merged before the rest are labelled; None merges them all.
    weed : bool, default False
        Whether to drop clusters of one or two rows once two thirds of the merging is done.
    random_state : int or None, default 0
        The seed for the sample.
    """

    n_clusters: int = 8
    _: KW_ONLY
    theta: float = 0.5
    sample_size: int | None = 2_500
    weed: bool = False
    random_state: int | None = 0

    constraints: ClassVar[dict[str, Constraint]] = {
        "n_clusters": partitions.N_CLUSTERS,
        "theta": number(lambda x: 0 < x < 1, "above 0 and below 1"),
        "sample_size": whole(2).or_none(),
        "weed": FLAG,
        "random_state": SEED,
    }

    @property
    def _exponent(self) -> float:
        """The paper's f(θ): a row in a cluster of n is expected to have n^f neighbours there."""
        return (1 - self.theta) / (1 + self.theta)

    def _cluster(self, table: EncodedTable) -> Findings:
        known = rows_by_content(table)
        sample = partitions.vertices(table, self._draw(known))
        with phase("Finding neighbours"):
            neighbours, closest = _neighbours(sample, self.theta)
        linked = np.flatnonzero(np.bitwise_count(neighbours).sum(axis=1) > 1)
        statistics: dict[str, float] = {"sampled": len(sample), "linked": len(linked)}
        if not len(linked):
            return Findings(clusters=(), statistics=statistics, remark=self._why_none(closest))
        merged = self._merge(sample[linked], neighbours[linked])
        kept = merged != UNCLUSTERED
        sample, groups = sample[linked[kept]], np.unique(merged[kept], return_inverse=True)[1]
        with phase("Labelling"):
            chosen = self._assign(partitions.vertices(table, known), sample, groups)
        clusters, numbers = partitions.to_clusters(table, known, chosen, groups.max() + 1)
        remark = self._advice([cluster.support for cluster in clusters], len(known))
        model = {"sample": sample, "groups": groups, "numbers": numbers}
        return Findings(clusters=clusters, model=model, statistics=statistics, remark=remark)

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        chosen = self._assign(partitions.vertices(table), model["sample"], model["groups"])
        return np.where(chosen == UNCLUSTERED, UNCLUSTERED, model["numbers"][chosen])

    def _draw(self, known: Ints) -> Ints:
        size = min(len(known), self.sample_size or len(known))
        if size > MAX_SAMPLE:
            raise LimitError(
                f"ROCK compares every pair of rows, and {size:,} rows are too many. "
                f"Set sample_size to {MAX_SAMPLE:,} or less: the other rows are still labelled."
            )
        random = np.random.default_rng(self.random_state)
        return known[np.sort(random.choice(len(known), size, replace=False))]

    def _merge(self, rows: VertexRows, neighbours: NDArray[np.uint8]) -> Ints:
        with phase("Counting links"):
            links = count_links(neighbours)
        with phase("Merging"):
            _, firsts, kinds = np.unique(rows, axis=0, return_index=True, return_inverse=True)
            twins, exponent = firsts[kinds.ravel()], 1 + 2 * self._exponent
            return merge_by_links(links, twins, exponent, self.n_clusters, self.weed)

    def _assign(self, rows: VertexRows, sample: VertexRows, groups: Ints) -> Ints:
        columns, lengths = _by_attribute(sample)
        groups, theta = np.array(groups, dtype=np.int64), float(self.theta)
        expected = (np.bincount(groups) + 1.0) ** self._exponent

        def vote(part: slice) -> Ints:
            return _vote(rows[part], columns, lengths, theta, groups, expected)

        return np.concatenate(in_threads(vote, partitions.batches(len(rows), sample.size)))

    def _advice(self, sizes: list[int], n_rows: int) -> str:
        if sum(sizes) < n_rows / 2:
            return "Most rows have no neighbour in any cluster. Lower theta to take more in."
        if len(sizes) > self.n_clusters:
            return f"No links remain between these {len(sizes):,} clusters. Lower theta for fewer."
        if len(sizes) > 1 and max(sizes) > _NEARLY_ALL * n_rows:
            return "One cluster took nearly every row. Raise theta to part it."
        return partitions.shortfall(len(sizes), self.n_clusters)

    def _why_none(self, closest: float) -> str:
        if not closest:
            return "No two sampled rows share a value, so none has a neighbour."
        return (
            f"No two sampled rows are neighbours at theta={self.theta}: the closest pair has "
            f"similarity {closest:.2g}. Set theta below that."
        )


def _by_attribute(sample: VertexRows) -> tuple[VertexRows, VertexRows]:
    """The sample as the kernels scan it: attributes × rows, and each row's number of values."""
    return np.array(sample.T, dtype=np.int32, order="C"), (sample != MISSING).sum(1, dtype=np.int32)


def _neighbours(sample: VertexRows, theta: float) -> tuple[NDArray[np.uint8], float]:
    """Each row's neighbours as packed bits, itself included; and the closest pair's similarity."""
    columns, lengths = _by_attribute(sample)
    neighbours = np.empty((len(sample), (len(sample) + 7) // 8), dtype=np.uint8)
    closest = 0.0
    for i, row in enumerate(sample):
        similarities = _jaccard(row, columns, lengths)
        neighbours[i] = np.packbits(similarities >= theta)
        closest = similarities[:i].max(initial=closest)
    return neighbours, closest


@kernel
def _jaccard(row: VertexRows, columns: VertexRows, lengths: VertexRows) -> NDArray[np.float64]:
    """A row's similarity to each sampled row. Division rounds 4/5 to exactly the float 0.8."""
    shared = np.zeros(len(lengths), dtype=np.int32)
    length = 0
    for j in range(len(row)):
        value = row[j]
        if value != MISSING:
            length += 1
            for q in range(len(lengths)):
                shared[q] += columns[j, q] == value
    similarities = np.empty(len(lengths))
    for q in range(len(lengths)):
        similarities[q] = shared[q] / np.int32(length + lengths[q] - shared[q])
    return similarities


@kernel
def _vote(
    rows: VertexRows,
    columns: VertexRows,
    lengths: VertexRows,
    theta: float,
    groups: Ints,
    expected: NDArray[np.float64],
) -> Ints:
    """Each row's group: a twin's, or else the one with most neighbours for its size."""
    chosen = np.empty(len(rows), dtype=np.int64)
    for i in range(len(rows)):
        similarities = _jaccard(rows[i], columns, lengths)
        votes = np.zeros(len(expected))
        for q in range(len(groups)):
            if similarities[q] == 1:
                votes[groups[q]] = np.inf
                break
            if similarities[q] >= theta:
                votes[groups[q]] += 1
        chosen[i], most = UNCLUSTERED, 0.0
        for group in range(len(votes)):
            if votes[group] / expected[group] > most:
                chosen[i], most = group, votes[group] / expected[group]
    return chosen
