"""Segments: a handful of groups that cover every row, found with no tuning.

It is a latent class model (Lazarsfeld and Henry, 1968), which `graphclust.mixture` fits. This
package has what comes before and after the fit; `solution` runs the steps.

Before it, `design` guesses which columns tell one fact, from their `association`: `families` of
options, `follow_ups` and other `redundancy`. It finds rankings and batteries among the `grids`, and
sets `short_rows` apart. `habits` decides whether rows use a scale each in their own way. After the
fit, `diagnosis` and `remarks` say what kind of answer it is. `links` are the stored graph's edges.
"""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, ClassVar, Literal, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from graphclust import explain
from graphclust.algorithms.base import WeightedClusterer
from graphclust.algorithms.constraints import SEED, Constraint, one_of, whole
from graphclust.algorithms.segments import diagnosis, remarks
from graphclust.algorithms.segments.solution import Solution, solve
from graphclust.mixture import absence, passes
from graphclust.mixture.count import MAX_SEGMENTS
from graphclust.mixture.fitting import SAMPLE_ROWS
from graphclust.mixture.model import Mixture
from graphclust.progress import phase
from graphclust.reading.new_rows import Expectations
from graphclust.result import Cluster, Findings, Presentation, metrics, typicality
from graphclust.result.asked import skips_of
from graphclust.scoring import Plain, decisions
from graphclust.table.options import NewRowKeywords, NewRowOptions
from graphclust.table.rows import EncodedTable, Table


@dataclass(eq=False, repr=False)
class Segments(WeightedClusterer):
    """Divide the rows into a few segments, each described by the values that set it apart.

    The result depends on neither the order of the rows nor that of the columns.

    Parameters
    ----------
    n_clusters : int, optional
        How many segments. By default it chooses, and finds none in a table with no structure.
    dependence : {"auto", "none"}, default "auto"
        "auto" counts once what several columns repeat, and sets apart rows that answered little.
        "none" counts every column as it is.
    habits : {"auto", "none"}, default "auto"
        "auto" lets each row use a rating scale in its own way, where the evidence favours that.
        "none" takes ratings as they are.
    random_state : int, default 0
        The seed of the restarts.

    Examples
    --------
    >>> rows = [["tea", "milk", "early"]] * 30 + [["coffee", "black", "late"]] * 20
    >>> [cluster.support for cluster in Segments().fit(rows).clusters_]
    [30, 20]
    """

    n_clusters: int | None = None
    _: KW_ONLY
    dependence: Literal["auto", "none"] = "auto"
    habits: Literal["auto", "none"] = "auto"
    random_state: int | None = 0

    constraints: ClassVar[dict[str, Constraint]] = {
        "n_clusters": whole(1, MAX_SEGMENTS).or_none(),
        "dependence": one_of("auto", "none"),
        "habits": one_of("auto", "none"),
        "random_state": SEED,
    }
    presentation = Presentation(is_partition=True, among_clustered=True, evidence="counts")
    _chooses_count = True
    _distributes = True
    _searched_rows = SAMPLE_ROWS
    _solve_shared = None

    def predict_proba(self, X: Any, **options: Unpack[NewRowKeywords]) -> NDArray[np.float64]:
        """Each row's probability of being in each segment; all 0 if it has no known value."""
        table = self._encode(X, NewRowOptions.of(**options))
        if not self.result_.clusters:
            return np.zeros((table.n_rows, 0))
        return passes.responsibilities(self._mixture_without(table.absent), table)

    def _counted_columns(self) -> list[str]:
        if not self._fitted.clusters:
            return super()._counted_columns()
        variables = self.result_.outline.variables
        positions = absence.counted_variables(Mixture.from_model(self.result_.model))
        return list(dict.fromkeys(variables[at].name for at in sorted(positions)))

    def _renumbered_model(self, numbers: NDArray[np.int64]) -> dict[str, NDArray[Any]]:
        model = self._fitted.model
        mixture = Mixture.from_model(model).select(np.argsort(numbers))
        return model | mixture.to_model() | typicality.renumbered(model, numbers)

    @property
    def _expectations(self) -> Expectations:
        places_unseen = bool(self._fitted.model.get("places_unseen", True))
        return replace(super()._expectations, may_lack=True, places_unseen=places_unseen)

    def _decision(self, absent: Collection[str]) -> Plain:
        return decisions.of_mixture(self._mixture_without(absent), self.result_.outline)

    def _label(self, table: EncodedTable) -> NDArray[np.integer]:
        return passes.labels(self._mixture_without(table.absent), table)

    def _mixture_without(self, names: Collection[str]) -> Mixture:
        mixture, variables = Mixture.from_model(self.result_.model), self.result_.outline.variables
        absent = [at for at, each in enumerate(variables) if each.name in names]
        return absence.without(mixture, absent) if absent else mixture

    def _at_counts(self, counts: Sequence[int]) -> list[Self]:
        """The first to be fitted searches for them all."""
        solutions: list[Solution] = []

        def solve_shared(at: int, table: Table) -> Solution:
            solutions[:] = solutions or self._solve(table, counts)
            return solutions[at]

        estimators = super()._at_counts(counts)
        for at, each in enumerate(estimators):
            vars(each)["_solve_shared"] = partial(solve_shared, at)
        return estimators

    def _solve(self, table: Table, counts: Sequence[int]) -> list[Solution]:
        guess = self.dependence == "auto"
        habits = guess and self.habits == "auto"
        return solve(table, counts, self.random_state, guess=guess, habits=habits)

    def _cluster(self, table: Table) -> Findings:
        if self._solve_shared:
            solution = self._solve_shared(table)
        else:
            [solution] = self._solve(table, [self.n_clusters] if self.n_clusters else [])
        clusters: tuple[Cluster, ...] = ()
        model: dict[str, NDArray[Any]] = {}
        with phase("Describing segments"):
            if solution.mixture:
                clusters, model = _describe(table, solution, solution.mixture)
            is_style = diagnosis.is_response_style(solution)
            is_continuum = not is_style and diagnosis.is_continuum(solution)
        said = list(remarks.on_count(solution, clusters, self.n_clusters))
        if is_style or is_continuum:
            said.append(remarks.RESPONSE_STYLE if is_style else remarks.CONTINUUM)
        return Findings(
            clusters=clusters,
            links=solution.links,
            model=model,
            evidence=solution.evidence(is_given=self.n_clusters is not None),
            statistics={
                "sample_rows": len(solution.search.rows),
                "continuum": int(is_continuum),
                "response_style": int(is_style),
                "habits": len(solution.design.coding.habits),
            },
            remark=" ".join([*said, *remarks.on_design(solution)]),
        )


def _describe(
    table: Table, solution: Solution, mixture: Mixture
) -> tuple[tuple[Cluster, ...], dict[str, NDArray[Any]]]:
    """The segments, largest first, and their model in the same order."""
    short = len(mixture) - 1 if mixture.coding.short_below else None
    context = explain.Context(*solution.design.facts_and_fillers(), short, among_clustered=True)
    labels, skips = None, skips_of(table)
    if isinstance(table, EncodedTable):
        labels = passes.labels(mixture, table)
        counts = metrics.tally(table, labels, len(mixture), skips)
    else:
        counts = table.total(partial(passes.tally, mixture, skips))
    clusters, order = explain.describe(table, counts, context)
    if labels is not None:
        clusters = explain.with_rows(clusters, order, labels)
    return clusters, mixture.select(order).to_model() | typicality.reference(counts, order)
