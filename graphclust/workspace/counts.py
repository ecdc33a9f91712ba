"""One algorithm at several counts: runs whose numbers follow the splits, with their stability."""

from collections.abc import Sequence
from dataclasses import replace

from graphclust.algorithms import Clusterer
from graphclust.arrays import Floats
from graphclust.result import Run
from graphclust.stores.base import Store
from graphclust.stores.subject import Subject
from graphclust.table.basis import Basis
from graphclust.workspace.fitting import fit
from graphclust.workspace.matching import following
from graphclust.workspace.stability import REPEATS, mean_jaccards


def runs_at(
    counts: Sequence[int], estimator: Clusterer, store: Store, subject: Subject, basis: Basis
) -> list[Run]:
    runs: list[Run] = []
    for each in estimator._at_counts(counts):
        run = fit(store, subject, each, basis)
        runs.append(following(run, runs[-1], subject.require_rows()) if runs else run)
    return list(map(_with_stability, runs, mean_jaccards(runs, subject.require_rows(), REPEATS)))


def _with_stability(run: Run, jaccards: Floats) -> Run:
    clusters = (replace(each, stability=float(jaccards[each.number])) for each in run.clusters)
    return replace(run, clusters=tuple(clusters))
