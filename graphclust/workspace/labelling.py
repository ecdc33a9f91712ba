"""What goes beside a row when it is labelled: its cluster, that cluster's name, and its scores."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graphclust.algorithms import Clusterer
from graphclust.output.tables import to_frame, write_labelled, write_labelled_parts
from graphclust.result import Run
from graphclust.table.options import NewRowOptions
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Outline, value_key
from graphclust.workspace.fitting import model_of
from graphclust.workspace.moves import is_of_ids

if TYPE_CHECKING:
    from graphclust.table.partitioned import PartitionedTable


def read_for(
    run: Run, model: Clusterer, whole: Outline, source: Any, given: NewRowOptions
) -> EncodedTable:
    """New rows for a run. ``whole`` is its data set, from which its conditions chose."""
    return model._encode(source, given, where=run.basis.where, schema=whole.schema)


def labelled(
    run: Run, table: EncodedTable, labels: NDArray[np.integer], scores: bool
) -> dict[str, Any]:
    """The columns to add to some rows. ``table`` has the run's features."""
    added: dict[str, Any] = {"cluster": labels}
    if any(each.name for each in run.clusters):
        names = np.array([*(each.name for each in run.clusters), None], dtype=object)
        added["cluster_name"] = names[labels]
    if scores:
        model = model_of(run)
        added |= confidence(model, table) | {"typicality": model.score_samples(table)}
    return added


def write_rows(table: EncodedTable, run: Run, scores: bool, path: Path) -> None:
    """A run's own rows with their labels. Those that it left out have no scores."""
    added = labelled(run, table, run.labels, scores=False)
    if scores:
        rows = run.basis.rows_of(table)
        scored = labelled(run, run.basis.applied_to(table), run.labels[rows], scores)
        for name, cells in scored.items():
            added.setdefault(name, pd.Series(cells, rows).reindex(range(table.n_rows)).to_numpy())
    write_labelled(table, added, path)


def write_parts(table: Outline, run: Run, scores: bool, folder: Path) -> None:
    """Rows on Dask have no stored labels, so each worker predicts those of its parts."""
    # The estimator goes along, so that the workers get its class if that is the user's.
    light = replace(run, links=None)
    label = partial(_predicted, light, model_of(light), scores)
    write_labelled_parts(cast("PartitionedTable", table), label, folder)


def _predicted(run: Run, model: Clusterer, scores: bool, part: EncodedTable) -> dict[str, Any]:
    return labelled(run, part, model.predict(part), scores)


def confidence(model: Clusterer, table: EncodedTable) -> dict[str, Any]:
    """For an algorithm that has probabilities, that of each row's cluster."""
    if not hasattr(model, "predict_proba"):
        return {}
    return {"confidence": model.predict_proba(table).max(axis=1, initial=0)}


def ids_of(run: Run, table: EncodedTable) -> dict[str, Any]:
    """The new rows' column of keys: the run's id or, without one, the first that it set aside."""
    columns = {value_key(each.attribute.name, True): each for each in table.columns}
    aside = (a for a in run.schema if a.role == "ignored" and a.name not in run.options.ignore)
    for attribute in [each for each in run.schema if each.role == "id"] or aside:
        column = columns.get(value_key(attribute.name, True))
        if column and (attribute.role == "id" or is_of_ids(column, table)):
            return {attribute.name: to_frame(EncodedTable([column], table.n_rows)).iloc[:, 0]}
    return {}
