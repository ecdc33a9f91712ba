"""Whether each cluster is found again in other samples: the bootstrap of Hennig (2007)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms import Clusterer
from graphclust.errors import InputError, ParameterError
from graphclust.progress import steps
from graphclust.reading.outcomes import with_outcome
from graphclust.result import Run
from graphclust.result.groups import Groups
from graphclust.result.overlap import jaccards
from graphclust.table.rows import EncodedTable
from graphclust.workspace.fitting import fit_as_weighed, model_of


def mean_jaccards(run: Run, table: EncodedTable, repeats: int) -> NDArray[np.float64]:
    """For each cluster, the mean Jaccard index with its best match in a refit."""
    groups, random = Groups.of_run(run, table), np.random.default_rng(0)
    estimator = model_of(run)
    if estimator._chooses_count:
        vars(estimator)["n_clusters"] = int(groups.is_in_base.sum())
    features = with_outcome(groups.table, run.basis.outcome).using({a.name for a in run.attributes})
    totals = np.zeros(len(run.clusters))
    for _ in steps("Refit", repeats):
        rows, sample = _resample(features, np.sort(groups.base), random)
        found = [rows[each] for each in _refit(estimator, sample)]
        # Each drawn row counts once, as its copies always go together.
        weights = np.zeros(table.n_rows)
        weights[rows] = 1 if groups.weights is None else groups.weights[rows]
        if found:
            totals += (
                jaccards(groups.members, list(map(np.unique, found)), weights)
                .max(axis=1)
                .toarray()
                .ravel()
            )
    # Which rows answered little is a fact, and no refit could change it.
    return np.where(groups.is_in_base, totals / repeats, 1.0)


def _resample(
    table: EncodedTable, base: NDArray[np.int64], random: np.random.Generator
) -> tuple[NDArray[np.int64], EncodedTable]:
    """Rows drawn with replacement. Where rows have counts, it is the counts that are drawn."""
    if table.weights is None:
        rows = np.sort(random.choice(base, len(base)))
        return rows, table.take(rows)
    weights = table.weights[base]
    if table.weight_kind == "counts":
        drawn = random.multinomial(round(weights.sum()), weights / weights.sum()) * 1.0
    else:
        drawn = random.multinomial(len(base), np.full(len(base), 1 / len(base))) * weights
        drawn *= weights.sum() / (weights @ weights)
    rows = base[drawn > 0]
    return rows, table.take(rows).weighted(drawn[drawn > 0], table.weight_kind)


def _refit(estimator: Clusterer, sample: EncodedTable) -> Sequence[NDArray[np.int64]]:
    try:
        return [each.tids for each in fit_as_weighed(estimator, sample).clusters]
    except (InputError, ParameterError):  # too few distinct rows or outcomes were drawn
        return []
