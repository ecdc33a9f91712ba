"""The algorithms that `compare` runs, one after another."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

from graphclust.algorithms import ALGORITHMS, Clusterer, algorithm_named
from graphclust.algorithms.registry import name_of
from graphclust.algorithms.segments import Segments
from graphclust.errors import GraphClustError, ParameterError, StoreError
from graphclust.progress import phase
from graphclust.result import Run
from graphclust.result.comparison import Comparison
from graphclust.table.rows import EncodedTable

# Each count is refitted for its stability, and more would not fit side by side.
MAX_COUNTS = 12


class Lineup:
    """Checked estimators, with those first that choose their number of clusters.

    One that is given as an estimator runs as it is. One given by name gets the ``params`` that
    start with it, such as ``click.alpha``, and ``n_clusters`` or else the chosen count.
    Without ``algorithms``, all that fit the table run.
    """

    def __init__(
        self,
        algorithms: Iterable[str | Clusterer] | None,
        n_clusters: int | None,
        params: Mapping[str, Any],
    ) -> None:
        Segments(n_clusters)._check_params()
        self._n_clusters, self._is_chosen = n_clusters, bool(algorithms)
        chosen = list(algorithms or sorted(ALGORITHMS))
        own = _by_algorithm(params, [each for each in chosen if isinstance(each, str)])
        entrants = [_entrant(each, own) for each in chosen]
        self._entrants = sorted(entrants, key=lambda each: not each[0]._chooses_count)

    def run(self, dataset: str, table: EncodedTable, fit: Callable[[Clusterer], Run]) -> Comparison:
        """Pass each estimator to ``fit``. One that fails is reported beside the others."""
        runs: list[Run] = []
        failures, count = [], self._n_clusters
        for estimator, takes_count in self._entrants:
            name = type(estimator).__name__
            if not (self._is_chosen or _suits(estimator, table)):
                continue
            if takes_count and count:
                estimator.set_params(n_clusters=count)
            try:
                with phase(name):
                    runs.append(fit(estimator))
            except StoreError:
                raise
            except Exception as error:  # whatever it is, the other algorithms still get their turn
                is_explained = isinstance(error, GraphClustError)
                reason = str(error) if is_explained else repr(error)
                failures.append((name_of(type(estimator)), reason))
            else:
                if estimator._chooses_count and len(runs[-1].clusters) > 1:
                    count = count or len(runs[-1].clusters)
        return Comparison(dataset, tuple(runs), tuple(failures))


def for_counts(
    algorithms: Iterable[str | Clusterer] | None, counts: Iterable[int], params: Mapping[str, Any]
) -> tuple[Clusterer, list[int]]:
    """The one estimator that is to run at several counts, by default `Segments`, and the counts."""
    chosen, wanted = list(algorithms or ["segments"]), list(islice(counts, MAX_COUNTS + 1))
    if len(chosen) > 1:
        raise ParameterError("Compare several counts or several algorithms, but not both at once.")
    if not 0 < len(wanted) <= MAX_COUNTS:
        raise ParameterError(
            f"Compare from 1 to {MAX_COUNTS} counts, the lowest first, as in --clusters 3-7."
        )
    own = _by_algorithm(params, [each for each in chosen if isinstance(each, str)])
    estimator = _entrant(chosen[0], own)[0]
    if "n_clusters" not in estimator.constraints:
        raise ParameterError(f"{type(estimator).__name__} takes no count. Leave the algorithm out.")
    for each in estimator._at_counts(wanted):
        each._check_params()
    if min(wanted) < 2:
        raise ParameterError("Start the counts at 2 or more, as in --clusters 2-7.")
    return estimator, sorted(set(map(int, wanted)))


def _by_algorithm(params: Mapping[str, Any], names: list[str]) -> dict[str, dict[str, Any]]:
    own: dict[str, dict[str, Any]] = {name.lower(): {} for name in names}
    for key, value in params.items():
        algorithm, _, name = key.partition(".")
        if algorithm.lower() not in own or not name:
            raise ParameterError(
                f"{key!r} must start with one of the compared algorithms, as in click.alpha."
            )
        own[algorithm.lower()][name] = value
    return own


def _entrant(given: str | Clusterer, own: Mapping[str, dict[str, Any]]) -> tuple[Clusterer, bool]:
    """An estimator, and whether it takes the count that all share."""
    if not isinstance(given, str):
        given._check_params()
        return given, False
    algorithm, params = algorithm_named(given), own[given.lower()]
    takes_count = "n_clusters" in algorithm.constraints and "n_clusters" not in params
    return algorithm._from_params(params), takes_count


def _suits(estimator: Clusterer, table: EncodedTable) -> bool:
    if estimator._needs_outcome:
        return table.outcome is not None
    if estimator._made_for == "links":
        return False  # Its blocks answer another question than the others' clusters.
    return estimator._made_for != "numeric" or _is_numeric(table)


def _is_numeric(table: EncodedTable) -> bool:
    has_measurements = any(each.scale == "numeric" for each in table.attributes)
    return has_measurements and all(each.as_numbers() is not None for each in table.features)
