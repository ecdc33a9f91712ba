"""Several algorithms on one data set, side by side."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphclust.algorithms import ALGORITHMS, Clusterer, Segments, algorithm_named
from graphclust.errors import GraphClustError, ParameterError, StoreError
from graphclust.progress import phase
from graphclust.result import Run
from graphclust.table.encoded import EncodedTable

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Comparison:
    """The stored runs, and for each algorithm that failed, its name and the reason."""

    dataset: str
    runs: tuple[Run, ...]
    failures: tuple[tuple[str, str], ...]

    def summary(self) -> pd.DataFrame:
        """One row a run."""
        return pd.DataFrame(
            {
                "algorithm": run.algorithm,
                "run": run.id,
                "clusters": len(run.clusters),
                "seconds": run.seconds,
                **run.scores,
            }
            for run in self.runs
        )

    def plot(self) -> "Figure":
        """A bar for each algorithm and score."""
        from graphclust import charts

        return charts.score_bars(self.summary())

    def _repr_html_(self) -> str:
        failed = pd.DataFrame(self.failures, columns=["algorithm", "failed"])
        return pd.concat([self.summary(), failed]).to_html(index=False, na_rep="")


def fitting_algorithms(table: EncodedTable) -> list[str]:
    """The categorical algorithms, and the numeric ones too if every column holds numbers."""
    is_numeric = any(each.kind == "numeric" for each in table.attributes) and all(
        column.as_numbers() is not None for column in table.clustered
    )
    return [name for name, each in ALGORITHMS.items() if is_numeric or each.made_for != "numeric"]


def estimators_for(
    algorithms: Iterable[str | Clusterer] | None, n_clusters: int | None, params: Mapping[str, Any]
) -> list[Clusterer]:
    """Checked estimators, `Segments` first. ``params`` has keys such as ``click.alpha``."""
    Segments(n_clusters).check_params()
    chosen = list(ALGORITHMS if algorithms is None else algorithms)
    own: dict[str, dict[str, Any]] = {each.lower(): {} for each in chosen if isinstance(each, str)}
    for key, value in params.items():
        algorithm, _, name = key.partition(".")
        if algorithm.lower() not in own or not name:
            raise ParameterError(
                f"{key!r} must start with one of the compared algorithms, as in click.alpha."
            )
        own[algorithm.lower()][name] = value

    def built(name: str) -> Clusterer:
        algorithm = algorithm_named(name)
        takes_count = n_clusters and "n_clusters" in algorithm.constraints
        count = {"n_clusters": n_clusters} if takes_count else {}
        return algorithm.from_params(count | own[name.lower()])

    estimators = [built(each) if isinstance(each, str) else each for each in chosen]
    for estimator in estimators:
        estimator.check_params()
    return sorted(estimators, key=lambda each: not isinstance(each, Segments))


def compare(
    dataset: str,
    algorithms: Sequence[str | Clusterer],
    cluster: Callable[[Clusterer], Run],
    n_clusters: int | None,
    params: Mapping[str, Any],
) -> Comparison:
    """Run each algorithm through ``cluster``.

    An estimator runs as it is. One given by name gets ``n_clusters``, or else Segments' choice.
    """
    runs: list[Run] = []
    failures = []
    for position in range(len(algorithms)):
        # Built afresh, because Segments may have settled `n_clusters` since the last one.
        estimator = estimators_for(algorithms, n_clusters, params)[position]
        name = type(estimator).__name__
        try:
            with phase(name):
                runs.append(cluster(estimator))
        except StoreError:
            raise
        except Exception as error:  # whatever it is, the other algorithms still get their turn
            is_explained = isinstance(error, GraphClustError)
            failures.append((name.lower(), str(error) if is_explained else repr(error)))
        else:
            if isinstance(estimator, Segments) and len(runs[-1].clusters) > 1:
                n_clusters = n_clusters or len(runs[-1].clusters)
    return Comparison(dataset, tuple(runs), tuple(failures))
