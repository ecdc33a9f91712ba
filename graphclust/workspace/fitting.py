"""Fits an estimator to a data set, and makes a run of the result."""

from copy import copy
from dataclasses import fields, replace

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms import Clusterer
from graphclust.algorithms.base import weighed
from graphclust.algorithms.registry import class_of, main_methods
from graphclust.errors import ParameterError
from graphclust.mining.rowsets import bitmap_of
from graphclust.progress import phase
from graphclust.reading.names import known_names
from graphclust.reading.outcomes import with_outcome
from graphclust.result import Cluster, Clustering, Run, metrics
from graphclust.result.outcomes import explained
from graphclust.stores.base import Store
from graphclust.stores.codecs import to_json
from graphclust.stores.index import Index
from graphclust.stores.schema.datasets import stored_row_sets
from graphclust.stores.schema.elements import fresh_id, now
from graphclust.stores.subject import Subject
from graphclust.table.basis import Basis
from graphclust.table.large_sets import with_common_options
from graphclust.table.rows import EncodedTable, Table


def checked_estimator(estimator: object, has_outcome: bool) -> Clusterer:
    """`Segments` by default, or `Subgroups` for an outcome."""
    if estimator is None:
        return next(main_methods(has_outcome))()
    if not isinstance(estimator, Clusterer):
        raise ParameterError(f"Pass an estimator, such as gc.CLICK(), not {estimator!r}.")
    estimator._check_params()
    estimator._check_outcome(has_outcome)
    return estimator


def model_of(run: Run) -> Clusterer:
    """The fitted estimator that a run stands for."""
    return class_of(run.made_by)._from_result(run)


def fit(store: Store, subject: Subject, estimator: Clusterer, basis: Basis) -> Run:
    """A scored run that is ready to store."""
    if estimator._reads_row_sets and subject.is_stored and subject.rows and not basis.where:
        row_sets = stored_row_sets(store, subject.root, subject.table)
        subject = replace(subject, table=subject.rows.with_row_sets(row_sets))
    table = subject.table
    if basis.use or basis.where or basis.outcome or not isinstance(table, Table):
        table = basis.applied_to(with_outcome(subject.require_rows(), basis.outcome))
    is_weighted = bool(basis.weight or table.weight_kind)
    estimator._check_weights(is_weighted, ': --weight "" overrides a data set\'s own')
    table = estimator._with_its_keys(
        weighed(table, basis.weight or None, basis.weight_kind or None)
    )
    weight = basis.weight and known_names(table.schema)[basis.weight][0]
    found = fit_as_weighed(estimator, table)
    _check_storable(found)
    with phase("Scoring"):
        table = with_common_options(table, estimator._most_options)
        if isinstance(table, EncodedTable):
            scores = metrics.scores(metrics.tally(table, found.labels, len(found.clusters)))
            if table.outcome:
                scores["outcome_explained"] = explained(table, table.outcome, found.labels)
        else:
            scores = estimator._scores_on(table)
    if basis.where:
        positions = basis.rows_of(subject.require_rows()).astype(np.uint32)
        found = replace(found, clusters=_among_all_rows(found.clusters, positions))
    taken = Index(store.roots()).names
    while (run_id := fresh_id("run", digits=6)) in taken:
        continue
    return Run(
        **{each.name: getattr(found, each.name) for each in fields(Clustering)},
        id=run_id,
        dataset=subject.name,
        created=now(),
        scores=scores,
        basis=replace(basis, weight=weight, weight_kind=table.weight_kind),
        dataset_rows=subject.table.n_rows,
    )


def fit_as_weighed(estimator: Clusterer, table: Table) -> Clustering:
    """Fit with the table's weights as they are. `fit` would add those that its options name."""
    plain = copy(table)
    vars(plain)["options"] = replace(table.options, weight=None, weight_kind=None)
    return replace(estimator.fit(plain).result_, options=table.options)


def _check_storable(found: Clustering) -> None:
    """A store holds data alone, and a user's estimator may hold anything."""
    for name, value in found.params.items():
        try:
            to_json(value)
        except (AttributeError, TypeError):
            raise ParameterError(
                f"{name}={value!r} cannot be stored. Give text, numbers, or lists or dicts of them."
            ) from None
    for name, array in found.model.items():
        if np.asarray(array).dtype.hasobject:
            raise ParameterError(f"The model's {name!r} cannot be stored. Make it a plain array.")


def _among_all_rows(
    clusters: tuple[Cluster, ...], positions: NDArray[np.uint32]
) -> tuple[Cluster, ...]:
    """Renumber the clusters' rows, from places in the basis to positions in the data set."""
    return tuple(
        replace(
            each, rows=bitmap_of(positions[each.tids]), parts=_among_all_rows(each.parts, positions)
        )
        for each in clusters
    )
