"""Segments: a handful of groups that cover every row, found with no tuning.

It begins as CLICK does (Peters and Zaki), with the k-partite graph of values and its maximal
cliques, but links values by a significance test in place of α. The cliques seed a latent class
model, which competes on its evidence lower bound with models from other starts. The machinery is in
`graphclust.mixture`.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from graphclust import explain
from graphclust.algorithms.base import Clusterer
from graphclust.algorithms.constraints import SEED, Constraint, whole
from graphclust.errors import ParameterError
from graphclust.mining.links import Links
from graphclust.mixture import passes
from graphclust.mixture.coding import Coding
from graphclust.mixture.dependence import Pairs, Repeats, study_pairs
from graphclust.mixture.model import Mixture
from graphclust.mixture.sampling import draw_sample
from graphclust.mixture.search import Search
from graphclust.mixture.starts import find_cliques
from graphclust.progress import phase
from graphclust.result import Cluster, Findings
from graphclust.table.rows import EncodedTable, Table
from graphclust.wording import counted, listing, quoted

MAX_SEGMENTS = 100
# The search runs on a sample. When the count is given, a small one is tried first.
SAMPLE_ROWS = 20_000
FIRST_SAMPLE_ROWS = 4000

NO_STRUCTURE = (
    "The table has no structure: no grouping explains its rows better than chance. "
    "To divide them anyway, ask for a number of clusters."
)


class Segments(Clusterer):
    """Divide the rows into a few segments, each described by the values that set it apart.

    The result depends on neither the order of the rows nor that of the columns.

    Parameters
    ----------
    n_clusters : int, optional
        How many segments. By default it chooses, and finds none in a table with no structure.
    random_state : int, default 0
        The seed of the restarts.

    Examples
    --------
    >>> rows = [["tea", "milk", "early"]] * 30 + [["coffee", "black", "late"]] * 20
    >>> [cluster.support for cluster in Segments().fit(rows).clusters_]
    [30, 20]
    """

    constraints: ClassVar[dict[str, Constraint]] = {
        "n_clusters": whole(1, MAX_SEGMENTS).or_none(),
        "random_state": SEED,
    }
    distributes = True

    def __init__(self, n_clusters: int | None = None, *, random_state: int | None = 0) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of being in each segment; all 0 if it has no known value."""
        table = self.encode(X)
        if not self.result_.clusters:
            return np.zeros((table.n_rows, 0))
        return passes.responsibilities(Mixture.from_model(self.result_.model), table)

    def _label(self, table: EncodedTable) -> NDArray[np.integer]:
        return passes.labels(Mixture.from_model(self.result_.model), table)

    def _cluster(self, table: Table) -> Findings:
        with phase("Linking values"):
            pairs = study_pairs(table)
        with phase("Searching for segments"):
            left_out = pairs.repeats
            search, count = self._search(table, pairs.links, left_out)
            if left_out and self.n_clusters != 1 and not search.beats_chance(count):
                # The repeated columns may be the table's only structure, so try with them.
                left_out = {}
                search, count = self._search(table, pairs.links, left_out)
        findings = Findings(
            clusters=(),
            links=pairs.links,
            evidence=_evidence(search, count),
            statistics={"cliques": len(search.cliques), "sample_rows": len(search.rows)},
            remark=NO_STRUCTURE,
        )
        if count == 1 and self.n_clusters is None:
            return findings
        with phase("Fitting all rows"):
            mixture = _final_mixture(table, search, count)
        with phase("Describing segments"):
            clusters, mixture = _describe(table, mixture, left_out)
        remarks = [*_doubts(search, count, len(clusters)), *_on_repeats(table, pairs, left_out)]
        return replace(
            findings, clusters=clusters, model=mixture.to_model(), remark=" ".join(remarks)
        )

    def _search(self, table: Table, links: Links, left_out: Repeats) -> tuple[Search, int]:
        """Fit mixtures to a sample, and settle the number of segments."""
        coding = Coding.of(table, left_out)
        cliques = find_cliques(table, coding, links)

        def search_in(n_rows: int) -> Search:
            rows = draw_sample(table, coding, n_rows)
            if (self.n_clusters or 1) > len(rows):
                raise ParameterError(
                    f"The table has only {counted(len(rows), 'distinct row')}, too few for "
                    f"{counted(self.n_clusters or 1, 'cluster')}. Ask for fewer."
                )
            return Search(rows, cliques, self.random_state)

        if self.n_clusters is None:
            search = search_in(SAMPLE_ROWS)
            return search, search.choose()
        for n_rows in (FIRST_SAMPLE_ROWS, SAMPLE_ROWS):
            search = search_in(n_rows)
            search.solve(self.n_clusters)
            if not search.needs_more_rows(self.n_clusters):
                break
        return search, self.n_clusters


def _evidence(search: Search, chosen: int) -> tuple[dict[str, Any], ...]:
    return tuple(
        {
            "segments": count,
            "bits_gained": round(search.gain(count) / math.log(2) / search.rows.total, 4),
            "chosen": count == chosen,
        }
        for count in sorted(search.fits)
    )


def _final_mixture(table: Table, search: Search, count: int) -> Mixture:
    """The best fit, taken on to all the rows, as long as it leaves no segment empty."""
    fit = search.fits[count]
    if fit.elbo > search.fits[1].elbo:
        mixture = fit.mixture if search.rows.is_whole else passes.em_on_all_rows(table, fit)
        if search.fills(mixture, count):
            return mixture
    return search.forced_split(count)


def _describe(
    table: Table, mixture: Mixture, left_out: Repeats
) -> tuple[tuple[Cluster, ...], Mixture]:
    """The segments, largest first, and the mixture in the same order."""
    # A coarser repeat, as country is of city, may describe a segment best. A copy adds nothing.
    copies = {copy for copy, by in left_out.items() if table.sizes[copy] == table.sizes[by]}
    if isinstance(table, EncodedTable):
        labels = passes.labels(mixture, table)
        clusters, order = explain.clusters_from_labels(table, labels, copies)
    else:
        counts = table.total(partial(passes.tally, mixture))
        clusters, order = explain.describe(table, counts, copies)
    return clusters, mixture.select(order)


def _doubts(search: Search, count: int, n_found: int) -> Iterator[str]:
    if count > 1 and not search.beats_chance(count):
        yield (
            f"There is no structure of {count} segments: these explain the rows no better than "
            "chance. Leave the number out to see whether another does."
        )
    if n_found < count:
        yield f"The rows could be told apart into only {counted(n_found, 'segment')}."


def _on_repeats(table: Table, pairs: Pairs, left_out: Repeats) -> Iterator[str]:
    names = [quoted(each.values[0] if each.separator else each.name) for each in table.variables]
    repeats = [f"{names[copy]} follows from {names[by]}" for copy, by in pairs.repeats.items()]
    if repeats:
        lead = "Counted once" if left_out else "No segments stood out without the repeats"
        yield f"{lead}: {listing(sorted(repeats), 3)}."
