"""What has changed between a run's rows and new ones: sizes, answers, and who is where."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphclust.algorithms import Clusterer
from graphclust.arrays import Floats
from graphclust.errors import InputError
from graphclust.progress import notice
from graphclust.reading.new_rows import NewRows
from graphclust.reading.outcomes import with_outcome
from graphclust.reading.weighting import numbers_in
from graphclust.result import Run
from graphclust.result.drift import drift
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import value_key
from graphclust.wording import listing, quoted
from graphclust.workspace import moves


def changes_since(
    run: Run,
    model: Clusterer,
    stored: EncodedTable | None,
    table: EncodedTable,
    labels: NDArray[np.integer],
) -> dict[str, Any]:
    """``sizes``, ``drift`` and, if ids match, ``moves``. ``stored`` is None if it stayed on Dask.

    Like is compared with like: the same model, conditions and weights on both sides.
    """
    chosen, conditions = table.chosen if isinstance(table, NewRows) else None, run.basis.conditions
    if conditions and chosen is None:
        notice(f"The run had only the rows with {listing(conditions, 8)}, which these do not say.")
    elif conditions and chosen is not None and not chosen.all():
        notice(
            f"All the rows are labelled. The {chosen.sum():,} with {listing(conditions, 8)} are "
            "compared with the run's."
        )
    chosen = np.ones(table.n_rows, bool) if chosen is None else chosen
    now = moves.Labelled("the new rows", table, np.flatnonzero(chosen), labels[chosen])
    before = None
    if stored:
        fitted = run.basis.applied_to(with_outcome(stored, run.basis.outcome))
        before = moves.Labelled.of(run, stored)._replace(labels=model.predict(fitted))
    counted = set(model._counted_columns()).difference(table.absent)
    found = {"sizes": _sizes(run, before, now), "drift": drift(run, table, chosen, counted)}
    return found | (_moves(before, now) if before else {})


def _sizes(run: Run, before: moves.Labelled | None, now: moves.Labelled) -> list[dict[str, Any]]:
    """Each cluster's share then and now. A row counts in its first."""
    weight, new_weight = run.basis.weight, None
    if weight:
        names = {value_key(each, True): each for each in now.table.names}
        if not (new_weight := names.get(value_key(weight, True))):
            notice(f"These rows lack {quoted(weight)}, so the shares are compared without weights.")

    def shares(labelled: moves.Labelled, name: str | None) -> Floats:
        weights = numbers_in(labelled.table, name)[labelled.rows] if name else None
        weights = None if weights is None else np.nan_to_num(weights).clip(0)
        totals = np.bincount(labelled.labels + 1, weights, len(run.clusters) + 1)
        return np.asarray(totals[1:] / (totals.sum() or 1))

    if before:
        old = shares(before, new_weight and weight).tolist()
    else:
        old = [run.share(c) if new_weight else c.support / run.n_rows for c in run.clusters]
    return [
        {"cluster": each.number, "name": each.name, "before": then, "now": new}
        for each, then, new in zip(run.clusters, old, shares(now, new_weight).tolist(), strict=True)
    ]


def _moves(before: moves.Labelled, now: moves.Labelled) -> dict[str, Any]:
    if not moves.key_names(before.table, now.table):
        return {}
    try:
        found = moves.crossed(moves.by_id(before, now))
    except InputError as error:
        notice(f"Who moved is not shown. {error.args[0].written}")
        return {}
    has_matches = found[["from", "to"]].notna().all(axis=1).any()
    return {"moves": moves.as_records(found)} if has_matches else {}
