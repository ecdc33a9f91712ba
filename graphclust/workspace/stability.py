"""Whether each cluster is found again in other samples: the bootstrap of Hennig (2007)."""

from collections.abc import Sequence

import numpy as np

from graphclust.algorithms import Clusterer
from graphclust.arrays import Floats, Ints
from graphclust.errors import InputError, ParameterError
from graphclust.progress import steps
from graphclust.reading.outcomes import with_outcome
from graphclust.result import Run
from graphclust.result.groups import Groups
from graphclust.result.overlap import jaccards
from graphclust.table.rows import EncodedTable
from graphclust.workspace.fitting import fit_as_weighed, model_of

REPEATS = 20
# A smaller sample still has about this many rows of the smallest cluster.
_MIN_CLUSTER_ROWS = 200


def mean_jaccards(runs: Sequence[Run], table: EncodedTable, repeats: int) -> list[Floats]:
    """For each cluster of each run, the mean Jaccard index with its best match in a refit.

    Several runs differ only in their counts, and are refitted together.
    """
    run, random = runs[0], np.random.default_rng(0)
    groups, estimator = [Groups.of_run(each, table) for each in runs], model_of(run)
    first, counts = groups[0], sorted({int(each.is_in_base.sum()) for each in groups})
    features = with_outcome(first.table, run.basis.outcome).using({a.name for a in run.attributes})
    base = np.sort(first.base)
    n_drawn = _n_drawn(runs, len(base), estimator._searched_rows)
    totals = [np.zeros(len(each.clusters)) for each in runs]
    for _ in steps("Refit", repeats):
        rows, sample = _resample(features, base, n_drawn, random)
        # Each drawn row counts once, as its copies always go together.
        weights = np.zeros(table.n_rows)
        weights[rows] = 1 if first.weights is None else first.weights[rows]
        is_counted = estimator._chooses_count or len(runs) > 1
        estimators = estimator._at_counts(counts) if is_counted else [estimator]
        refits = {n: _refit(each, sample) for n, each in zip(counts, estimators, strict=True)}
        for total, own in zip(totals, groups, strict=True):
            if found := [np.unique(rows[each]) for each in refits[own.is_in_base.sum()]]:
                drawn = [each[weights[each] > 0] for each in own.members]
                total += jaccards(drawn, found, weights).max(axis=1).toarray().ravel()
    # Which rows answered little is a fact, and no refit could change it.
    return [np.where(g.is_in_base, t / repeats, 1.0) for g, t in zip(groups, totals, strict=True)]


def _n_drawn(runs: Sequence[Run], n_rows: int, searched: int | None) -> int | None:
    """None for as many as there are. More than a search looks at would only polish its answer."""
    smallest = min(run.share(each) for run in runs for each in run.clusters)
    enough = max(searched or n_rows, _MIN_CLUSTER_ROWS / max(smallest, 1 / n_rows))
    return round(enough) if enough < n_rows else None


def _resample(
    table: EncodedTable, base: Ints, size: int | None, random: np.random.Generator
) -> tuple[Ints, EncodedTable]:
    """Rows drawn with replacement. Where rows have counts, it is the counts that are drawn."""
    if table.weights is None:
        rows = np.sort(random.choice(base, size or len(base)))
        return rows, table.take(rows)
    weights = table.weights[base]
    if table.weight_kind == "counts":
        drawn = random.multinomial(size or round(weights.sum()), weights / weights.sum()) * 1.0
    else:
        drawn = random.multinomial(size or len(base), np.full(len(base), 1 / len(base))) * weights
        drawn *= weights.sum() / (weights @ weights)
    rows = base[drawn > 0]
    return rows, table.take(rows).weighted(drawn[drawn > 0], table.weight_kind)


def _refit(estimator: Clusterer, sample: EncodedTable) -> Sequence[Ints]:
    try:
        return [each.tids for each in fit_as_weighed(estimator, sample).clusters]
    except (InputError, ParameterError):  # too few distinct rows or outcomes were drawn
        return []
