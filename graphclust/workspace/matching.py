"""Numbers and names a new run's clusters after an earlier run's."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from graphclust.algorithms.base import AS_THEY_ARE
from graphclust.arrays import Floats, Ints
from graphclust.messages import Message
from graphclust.reading.weighting import numbers_in
from graphclust.result import Run
from graphclust.result.overlap import jaccards
from graphclust.sources.tables import ReadTable
from graphclust.table.rows import EncodedTable
from graphclust.wording import listing, percent, quoted
from graphclust.workspace.fitting import model_of

# With a lower Jaccard index, two clusters are not the same one.
LEAST_MATCH = 0.4
_ANY_MATCH = 1e-6
# With a lower one than a stable cluster keeps among refits, its meaning has moved.
_SAME_MEANING = 0.75


class _Match(NamedTuple):
    """An earlier cluster, and the shares of the new rows that the new one holds, and it would."""

    number: int
    jaccard: float
    share: float
    earlier_share: float


def made_like(run: Run, earlier: Run, table: EncodedTable, is_same_table: bool) -> Run:
    """A cluster that holds much the same rows as an earlier one takes its name and number.

    Numbers run from 0 with no gap, so one past the last cannot be kept. Where clusters overlap,
    their numbers say which comes first for a row, so only the names carry over.
    """
    twins = _matches(run, earlier, table, is_same_table)
    matches = {new: twin.number for new, twin in twins.items()}
    names = {new: earlier.clusters[old].name for new, old in matches.items()}
    named = tuple(replace(each, name=names.get(each.number)) for each in run.clusters)
    run, numbers = _renumbered(replace(run, clusters=named), matches)
    changes = [
        *(f"{numbers[at]} is new" for at in range(len(numbers)) if at not in matches),
        *(f"{numbers[new]} was {old}" for new, old in matches.items() if numbers[new] != old),
        *(
            f"the earlier {each.number} has no match"
            for each in earlier.clusters
            if each.number not in matches.values()
        ),
    ]
    exceptions = f", but {listing(changes, 10, '; ')}" if changes else ""
    remark = f"Clusters follow {earlier.id}{exceptions}."
    moved = [
        f"{numbers[new]}{f' ({quoted(name)})' if (name := names[new]) else ''} holds "
        f"{percent(twin.share)} of the rows, where the earlier model gives "
        f"{percent(twin.earlier_share)}, and the two overlap by {percent(twin.jaccard)}"
        for new, twin in sorted(twins.items(), key=lambda each: each[1].jaccard)
        if twin.jaccard < _SAME_MEANING
    ]
    if moved:
        remark += (
            f" The definition has moved, so compare sizes by `graphclust predict`, and check the "
            f"name: {listing(moved, 10, '; ')}."
        )
    return replace(run, remark=f"{Message(run.remark).written} {remark}".lstrip())


def following(run: Run, coarser: Run, table: EncodedTable) -> Run:
    """Each cluster of a run with fewer passes its number on to the one that is most like it."""
    twins = _matches(run, coarser, table, is_same_table=True, least=_ANY_MATCH)
    return _renumbered(run, {new: twin.number for new, twin in twins.items()})[0]


def _renumbered(run: Run, wanted: dict[int, int]) -> tuple[Run, Ints]:
    """The run with as many of the wanted numbers as it can take, and each cluster's new one."""
    kept = {new: old for new, old in wanted.items() if old < len(run.clusters)}
    free = iter(sorted(set(range(len(run.clusters))) - set(kept.values())))
    numbers = np.array([kept[at] if at in kept else next(free) for at in range(len(run.clusters))])
    model = model_of(run)._renumbered_model(numbers) if run.clusters else None
    if model is None:
        return run, np.arange(len(run.clusters))
    clusters = (replace(run.clusters[at], number=int(numbers[at])) for at in np.argsort(numbers))
    return replace(run, clusters=tuple(clusters), model=model), numbers


def _rows_of_both(
    run: Run, earlier: Run, table: EncodedTable, is_same_table: bool
) -> tuple[list[Ints], list[Ints]]:
    """The rows of this table that each new cluster holds, and that each earlier one would."""
    if is_same_table and earlier.basis.where in ({}, run.basis.where):
        return [each.tids for each in run.clusters], [each.tids for each in earlier.clusters]
    model = model_of(earlier)
    # It is the very change of the rows that is asked about, so none is refused.
    labels = model.predict(model._encode(ReadTable(table), AS_THEY_ARE))
    ours = [np.flatnonzero(run.labels == each.number) for each in run.clusters]
    return ours, [np.flatnonzero(labels == each.number) for each in earlier.clusters]


def _weights(run: Run, table: EncodedTable) -> Floats:
    """0 for the rows that the run left out."""
    rows, weights = run.basis.rows_of(table), np.zeros(table.n_rows)
    weights[rows] = numbers_in(table, run.basis.weight)[rows] if run.basis.weight else 1
    return weights


def _matches(
    run: Run, earlier: Run, table: EncodedTable, is_same_table: bool, least: float = LEAST_MATCH
) -> dict[int, _Match]:
    """For each new cluster that has one, its earlier twin: the pairing of greatest overlap."""
    if not (run.clusters and earlier.clusters):
        return {}
    (ours, theirs) = _rows_of_both(run, earlier, table, is_same_table)
    weights = _weights(run, table)
    overlaps = jaccards(ours, theirs, weights, least)
    overlaps.data = np.where(overlaps.data >= least, overlaps.data, 0)
    overlaps.eliminate_zeros()
    # Each cluster may also go with a stand-in of its own, which means no match.
    options = sparse.hstack([overlaps, 1e-9 * sparse.eye_array(len(ours))], format="csr")
    pairs = zip(*min_weight_full_bipartite_matching(options, maximize=True), strict=True)
    shares = weights / weights.sum()
    return {
        int(new): _Match(
            int(old), options[new, old], shares[ours[new]].sum(), shares[theirs[old]].sum()
        )
        for new, old in pairs
        if old < len(theirs)
    }
