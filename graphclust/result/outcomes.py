"""An outcome's rate or mean, in all rows and in each cluster, with a 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from graphclust.arrays import Floats
from graphclust.result.clusters import Cluster
from graphclust.result.runs import Overall
from graphclust.table.outcome import Outcome
from graphclust.table.rows import EncodedTable

_Z = 1.959963984540054


@dataclass(frozen=True)
class _Sample:
    """The rows of a group that have an outcome. ``evidence`` is how many rows they count for."""

    numbers: Floats
    weights: Floats | None
    evidence: float

    @classmethod
    def of(
        cls, table: EncodedTable, outcome: Outcome, rows: NDArray[np.int64] | slice
    ) -> "_Sample":
        numbers = outcome.numbers[rows]
        is_known = ~np.isnan(numbers)
        if table.weights is None:
            return cls(numbers[is_known], None, int(is_known.sum()))
        weights = table.weights[rows][is_known]
        evidence = weights.sum()
        if evidence and table.weight_kind == "sampling":
            evidence **= 2
            evidence /= weights @ weights  # Kish (1965)
        return cls(numbers[is_known], weights, float(evidence))

    @property
    def total(self) -> float:
        return float(self.numbers.sum() if self.weights is None else self.weights @ self.numbers)

    @property
    def mean(self) -> float:
        return float(np.average(self.numbers, weights=self.weights))

    def interval(self, is_rate: bool) -> tuple[float, float] | None:
        """Wilson's for a rate, and Student's for a mean."""
        mean, n = self.mean, self.evidence
        if is_rate:
            centre = (mean * n + _Z**2 / 2) / (n + _Z**2)
            half = _Z * math.sqrt(n * max(mean * (1 - mean), 0) + _Z**2 / 4) / (n + _Z**2)
            return (centre - half if mean > 0 else 0.0), (centre + half if mean < 1 else 1.0)
        if n < 2:
            return None
        variance = np.average((self.numbers - mean) ** 2, weights=self.weights)
        half = float(stdtrit(n - 1, 0.975)) * math.sqrt(variance / (n - 1))
        return mean - half, mean + half


def overall_outcome(table: EncodedTable, outcome: Outcome) -> Overall:
    everyone = _Sample.of(table, outcome, slice(None))
    return Overall(outcome.words, outcome.is_rate, everyone.mean, len(everyone.numbers))


def with_outcomes(
    clusters: Sequence[Cluster], table: EncodedTable, outcome: Outcome
) -> tuple[Cluster, ...]:
    """An algorithm that has searched by the outcome keeps its own rates, which allow for that."""
    everyone = _Sample.of(table, outcome, slice(None))
    total = everyone.total if everyone.numbers.min() >= 0 else 0

    def measured(cluster: Cluster) -> Cluster:
        sample = _Sample.of(table, outcome, cluster.tids)
        if not sample.evidence:
            return cluster
        if cluster.outcome is None:
            interval = sample.interval(outcome.is_rate)
            cluster = replace(cluster, outcome=sample.mean, outcome_interval=interval)
        return replace(
            cluster,
            outcome_rows=len(sample.numbers),
            cases=int(sample.numbers.sum()) if outcome.is_rate else None,
            share_of_cases=sample.total / total if total else None,
        )

    return tuple(map(measured, clusters))


def explained(table: EncodedTable, outcome: Outcome, labels: NDArray[np.integer]) -> float:
    """The share of the outcome's variance that lies between the rows' first clusters."""
    everyone = _Sample.of(table, outcome, slice(None))
    groups = labels[~np.isnan(outcome.numbers)] + 1
    weights = np.ones(len(groups)) if everyone.weights is None else everyone.weights
    deviations = everyone.numbers - everyone.mean
    sizes, sums = np.bincount(groups, weights), np.bincount(groups, weights * deviations)
    spread = weights @ deviations**2
    return float((sums[sizes > 0] ** 2 / sizes[sizes > 0]).sum() / spread) if spread else 0.0
