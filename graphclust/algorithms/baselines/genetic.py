"""The genetic method of Cristofor and Simovici (2002): the partition closest to the columns'.

A chromosome is a partition P of the distinct rows. Each column A parts them too, by its values. The
cost of P is Σ w(A) · (H(P | A) + H(A | P)), and the fitter of two chromosomes has the lower.

Ours: the search runs on a sample; a child takes one whole cluster from its second parent, and then
each of its rows moves if that lowers the cost; a blank is a value; and a cluster has a least size.
Without one, the cheapest partition of a real table is often a few rows against all the others.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import xlogy

from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.baselines import _partitions as partitions
from graphclust.algorithms.baselines._order import rows_by_content
from graphclust.algorithms.baselines._partitions import VertexRows
from graphclust.algorithms.constraints import SEED, Constraint, number, whole
from graphclust.arrays import Floats, Ints
from graphclust.compiled import kernel, subkernel
from graphclust.errors import LimitError, ParameterError
from graphclust.explain import by_content
from graphclust.progress import phase
from graphclust.result import Findings, Presentation
from graphclust.table.rows import EncodedTable
from graphclust.threads import in_threads
from graphclust.wording import counted, suggest

# Bounds population × generations × distinct rows × columns × clusters, at about a minute.
MAX_WORK = 10**11

_PATIENCE = 15
_MUTATED_SHARE = 0.05
# By default a cluster needs half the rows of an even share. Below this many, it needs only one.
_SMALLEST_FLOOR = 5
_SAME_COST = 1e-9

_WEIGHT = number(lambda x: x >= 0, "from 0 up")


@dataclass(eq=False, repr=False)
class Genetic(Clusterer):
    """Breeds partitions of the rows, for the one that agrees best with every column's own.

    Parameters
    ----------
    n_clusters : int, default 2
        How many clusters to make.
    column_weights : dict or None, default None
        What some columns count for, by name. The others count for 1.
    min_cluster_size : int or None, default None
        The fewest rows in a cluster, or None for half an even share (1 if that is under 5).
    population : int, default 40
        How many partitions are bred.
    max_iter : int, default 100
        The most generations.
    sample_size : int, default 2000
        How many rows are searched. The others then join the cluster where they cost least.
    random_state : int or None, default 0
        The seed for the sample and the breeding.
    """

    n_clusters: int = 2
    _: KW_ONLY
    column_weights: Mapping[str, float] | None = None
    min_cluster_size: int | None = None
    population: int = 40
    max_iter: int = 100
    sample_size: int = 2000
    random_state: int | None = 0

    constraints: ClassVar[dict[str, Constraint]] = {
        "n_clusters": partitions.N_CLUSTERS,
        "column_weights": Constraint(
            lambda x: isinstance(x, Mapping) and all(map(_WEIGHT.accepts, x.values())),
            "a dict of numbers from 0 up",
        ).or_none(),
        "min_cluster_size": whole(1).or_none(),
        "population": whole(2, 10_000),
        "max_iter": whole(1),
        "sample_size": whole(2),
        "random_state": SEED,
    }
    presentation = Presentation(is_partition=True)

    @property
    def n_iter_(self) -> int:
        """How many generations it took."""
        return int(self._fitted.statistics["generations"])

    def _cluster(self, table: EncodedTable) -> Findings:
        answers, known = partitions.with_unticked(table), rows_by_content(table)
        partitions.check_counts(answers, self.n_clusters)
        random = np.random.default_rng(self.random_state)
        order = np.array(by_content(answers.variables))
        drawn = random.permutation(known)[: self.sample_size]
        rows, copies = np.unique(_cells(answers, order, drawn), axis=0, return_counts=True)
        count, least = min(self.n_clusters, len(rows)), self._least(len(drawn), len(known))
        if self.population * self.max_iter * rows.size * count > MAX_WORK:
            raise LimitError(
                f"Breeding {counted(count, 'cluster')} of {len(rows):,} rows in {len(order):,} "
                "columns would take too long. Lower sample_size, population or max_iter."
            )
        problem = _Problem.of(rows, copies, self._weights(answers)[order], count, least)
        with phase("Breeding"):
            groups, cost, generations = self._breed(problem, random)
        model = {"order": order, "weights": problem.weights, "rows": rows, "copies": copies}
        chosen = _assign(problem, groups, _cells(answers, order, known))
        clusters, numbers = partitions.to_clusters(table, known, chosen, count)
        remarks = [partitions.shortfall(len(clusters), self.n_clusters)]
        if len(drawn) < len(known):
            remarks.append(f"The search saw a sample of {len(drawn):,} rows.")
        if least > 1 and count > 1 and np.bincount(groups, copies).min() <= least:
            remarks.append("A cluster is only as large as min_cluster_size makes it.")
        return Findings(
            clusters=clusters,
            model=model | {"groups": groups, "numbers": numbers},
            statistics={"cost": cost, "generations": generations, "sampled": len(drawn)},
            remark=" ".join(remarks).strip(),
        )

    def _label(self, table: EncodedTable) -> Ints:
        model = self.result_.model
        rows, copies, weights = (np.array(model[name]) for name in ("rows", "copies", "weights"))
        problem = _Problem.of(rows, copies, weights, len(model["numbers"]), 1)
        cells = _cells(partitions.with_unticked(table), model["order"], np.arange(table.n_rows))
        return model["numbers"][_assign(problem, np.array(model["groups"]), cells)]

    def _weights(self, table: EncodedTable) -> Floats:
        given, names = dict(self.column_weights or {}), [each.name for each in table.variables]
        for name in sorted(map(str, given.keys() - names)):
            raise ParameterError(f"column_weights has no feature {name!r}. {suggest(name, names)}")
        return np.array([given.get(name, 1) for name in names], dtype=np.float64)

    def _least(self, n_drawn: int, n_rows: int) -> int:
        """The fewest rows of the sample in a cluster."""
        if self.min_cluster_size is None:
            half = n_drawn // (2 * self.n_clusters)
            return half if half >= _SMALLEST_FLOOR else 1
        if self.min_cluster_size * self.n_clusters > n_rows:
            raise ParameterError(
                f"{n_rows:,} rows are too few for {counted(self.n_clusters, 'cluster')} of "
                f"{self.min_cluster_size:,}. Lower min_cluster_size."
            )
        return max(self.min_cluster_size * n_drawn // n_rows, 1)

    def _breed(self, problem: "_Problem", random: np.random.Generator) -> tuple[Ints, float, int]:
        """The best chromosome, its cost in bits, and the generations that it took."""
        n_rows = len(problem.rows)
        young = [random.permutation(n_rows) % problem.n_groups for _ in range(self.population)]
        living: list[tuple[float, Ints]] = []
        generations = stale = 0
        while generations < self.max_iter and stale < _PATIENCE:
            before = living[0][0] if living else np.inf
            grown = zip(in_threads(problem.improve, young), young, strict=True)
            # One of each cost lives on, or copies of the best would crowd the others out.
            by_cost = {round(cost / _SAME_COST): (cost, each) for cost, each in [*grown, *living]}
            living = [by_cost[key] for key in sorted(by_cost)[: self.population]]
            generations, stale = generations + 1, 0 if living[0][0] < before else stale + 1
            # Each parent is the fitter of two.
            parents = random.integers(len(living), size=(self.population, 2, 2)).min(axis=2)
            young = [
                _child(living[a][1], living[b][1], problem.n_groups, random) for a, b in parents
            ]
        return living[0][1], problem.cost(*problem.counts(living[0][1])), generations


class _Problem(NamedTuple):
    """Distinct rows of `_cells`, and what a partition of them must be. ``g`` is x·log x."""

    rows: VertexRows
    copies: Ints
    weights: Floats
    n_groups: int
    least: int
    g: Floats

    @classmethod
    def of(
        cls, rows: VertexRows, copies: Ints, weights: Floats, count: int, least: int
    ) -> "_Problem":
        sizes = np.arange(2 * copies.sum() + 2)
        return cls(rows, copies, weights, count, least, xlogy(sizes, sizes))

    def counts(self, groups: Ints, n_cells: int = 0) -> tuple[Ints, Ints]:
        """Each group's rows, and how many of them have each cell."""
        n_cells = max(n_cells, int(self.rows.max()) + 1)
        sizes = np.bincount(groups, self.copies, self.n_groups).astype(np.int64)
        return sizes, partitions.value_counts(
            self.rows, groups, self.n_groups, n_cells, self.copies
        )

    def cost(self, sizes: Ints, counts: Ints) -> float:
        """H(P | A) + H(A | P) is 2·H(P, A) − H(P) − H(A)."""
        of_cells = np.zeros(counts.shape[1])
        of_cells[self.rows] = self.weights
        by_cell = self.g[counts.sum(axis=0)] - 2 * self.g[counts].sum(axis=0)
        nats = self.weights.sum() * self.g[sizes].sum() + of_cells @ by_cell
        return float(nats / np.log(2) / sizes.sum())

    def improve(self, groups: Ints) -> float:
        """Move the rows that gain by it. Returns the cost, and a price on each row it is short."""
        sizes, counts = self.counts(groups)
        _sweep(self.rows, self.copies, self.weights, self.g, self.least, groups, sizes, counts)
        n_short = np.maximum(self.least - sizes, 0).sum() + sizes.sum() * (sizes == 0).sum()
        price = 1 + self.weights.sum() * np.log2(sizes.sum())
        return self.cost(sizes, counts) + float(n_short * price)


def _cells(table: EncodedTable, order: Ints, positions: Ints) -> VertexRows:
    """Some rows with their columns in an order, and a number for each value and each blank."""
    blanks = np.cumsum([0, *table.sizes[order][:-1] + 1], dtype=np.int32)
    return np.ascontiguousarray(table.matrix(positions)[:, order] + 1 + blanks)


def _child(one: Ints, other: Ints, count: int, random: np.random.Generator) -> Ints:
    """One parent with a cluster of the other, under the number that most of its rows have there."""
    child, is_taken = one.copy(), other == other[random.integers(len(other))]
    child[is_taken] = np.bincount(one[is_taken]).argmax()
    mutated = random.integers(len(child), size=1 + random.binomial(len(child), _MUTATED_SHARE))
    child[mutated] = random.integers(count, size=len(mutated))
    return child


def _assign(problem: _Problem, groups: Ints, rows: VertexRows) -> Ints:
    """A row that was searched has its group. Any other joins the one where it costs least."""
    sizes, counts = problem.counts(groups, int(rows.max(initial=0)) + 1)
    rises = np.diff(problem.g)
    chosen, least = np.zeros(len(rows), dtype=np.int64), np.full(len(rows), np.inf)
    for group, size in enumerate(sizes):
        costs = np.full(len(rows), problem.weights.sum() * rises[size])
        of_cells = rises[counts[group]]
        for cells, weight in zip(rows.T, problem.weights, strict=True):
            costs -= 2 * weight * of_cells[cells]
        chosen[costs < least], least = group, np.minimum(costs, least)
    searched, given = (each.view(f"V{4 * rows.shape[1]}")[:, 0] for each in (problem.rows, rows))
    by_bytes = np.argsort(searched)
    places = by_bytes[np.searchsorted(searched[by_bytes], given).clip(max=len(searched) - 1)]
    return np.where(searched[places] == given, groups[places], chosen)


@kernel
def _sweep(
    rows: VertexRows,
    copies: Ints,
    weights: Floats,
    g: Floats,
    least: int,
    groups: Ints,
    sizes: Ints,
    counts: Ints,
) -> None:
    """Give each row in turn its cheapest group. Groups that are too small come first."""
    for i in range(len(rows)):
        row, n = rows[i], copies[i]
        if sizes[groups[i]] - n < least:
            continue
        _add(row, groups[i], -n, sizes, counts)
        is_any_short, lowest = sizes.min() < least, np.inf
        for group in range(len(sizes)):
            if is_any_short and sizes[group] >= least:
                continue
            rise, of_size = 0.0, g[sizes[group] + n] - g[sizes[group]]
            for j in range(len(row)):
                held = counts[group, row[j]]
                rise += weights[j] * (of_size - 2 * (g[held + n] - g[held]))
            if rise < lowest:
                groups[i], lowest = group, rise
        _add(row, groups[i], n, sizes, counts)


@subkernel
def _add(row: VertexRows, group: int, change: int, sizes: Ints, counts: Ints) -> None:
    sizes[group] += change
    for cell in row:
        counts[group, cell] += change
