"""Numbers and names a new run's clusters after an earlier run's."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from graphclust.messages import Message
from graphclust.output.tables import to_frame
from graphclust.result import Run
from graphclust.result.overlap import jaccards
from graphclust.table.rows import EncodedTable
from graphclust.wording import listing
from graphclust.workspace.fitting import model_of

# With a lower Jaccard index, two clusters are not the same one.
LEAST_MATCH = 0.4


def made_like(run: Run, earlier: Run, table: EncodedTable, is_same_table: bool) -> Run:
    """A cluster that holds much the same rows as an earlier one takes its name and number.

    Numbers run from 0 with no gap, so one past the last cannot be kept. Where clusters overlap,
    their numbers say which comes first for a row, so only the names carry over.
    """
    matches = _matches(run, earlier, table, is_same_table)
    kept = {new: old for new, old in matches.items() if old < len(run.clusters)}
    free = iter(sorted(set(range(len(run.clusters))) - set(kept.values())))
    numbers = np.array([kept[at] if at in kept else next(free) for at in range(len(run.clusters))])
    model = model_of(run)._renumbered_model(numbers) if run.clusters else None
    if model is None:
        model, numbers = run.model, np.arange(len(run.clusters))
    names = {new: earlier.clusters[old].name for new, old in matches.items()}
    clusters = [
        replace(each, number=int(number), name=names.get(each.number))
        for each, number in zip(run.clusters, numbers, strict=True)
    ]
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
    return replace(
        run,
        clusters=tuple(sorted(clusters, key=lambda each: each.number)),
        model=model,
        remark=f"{Message(run.remark).written} {remark}".lstrip(),
    )


def _matches(run: Run, earlier: Run, table: EncodedTable, is_same_table: bool) -> dict[int, int]:
    """For each new cluster that has one, its earlier twin: the pairing of greatest overlap."""
    if not (run.clusters and earlier.clusters):
        return {}
    if is_same_table and not earlier.basis.where:
        ours, theirs = ([each.tids for each in found.clusters] for found in (run, earlier))
    else:
        labels = model_of(earlier).predict(to_frame(table))
        ours = [np.flatnonzero(run.labels == each.number) for each in run.clusters]
        theirs = [np.flatnonzero(labels == each.number) for each in earlier.clusters]
    weights = np.isin(np.arange(table.n_rows), run.basis.rows_of(table)).astype(np.float64)
    overlaps = jaccards(ours, theirs, weights, LEAST_MATCH)
    overlaps.data = np.where(overlaps.data >= LEAST_MATCH, overlaps.data, 0)
    overlaps.eliminate_zeros()
    # Each cluster may also go with a stand-in of its own, which means no match.
    options = sparse.hstack([overlaps, 1e-9 * sparse.eye_array(len(ours))], format="csr")
    pairs = zip(*min_weight_full_bipartite_matching(options, maximize=True), strict=True)
    return {int(new): int(old) for new, old in pairs if old < len(theirs)}
