"""Several algorithms on one data set, side by side."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd

from graphclust.algorithms import ALGORITHMS, Clusterer, Segments, algorithm_named
from graphclust.errors import GraphClustError, StoreError
from graphclust.progress import phase
from graphclust.result import Run
from graphclust.table.encoded import EncodedTable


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


def fitting_algorithms(table: EncodedTable) -> list[str]:
    """The categorical algorithms, and the numeric ones too if every column holds numbers."""
    is_numeric = any(each.kind == "numeric" for each in table.attributes) and all(
        column.as_numbers() is not None for column in table.clustered
    )
    return [name for name, each in ALGORITHMS.items() if is_numeric or each.made_for != "numeric"]


def compare(
    dataset: str,
    algorithms: Iterable[str | Clusterer],
    cluster: Callable[[Clusterer], Run],
    n_clusters: int | None = None,
) -> Comparison:
    """Run each algorithm through ``cluster``, `Segments` first.

    An estimator runs as it is. One given by name gets ``n_clusters``, or else Segments' choice.
    """
    entrants = [
        (algorithm_named(each)(), True) if isinstance(each, str) else (each, False)
        for each in algorithms
    ]
    Segments(n_clusters).check_params()
    for estimator, _ in entrants:
        estimator.check_params()
    runs, failures = [], []
    for estimator, is_named in sorted(entrants, key=lambda pair: not isinstance(pair[0], Segments)):
        name = type(estimator).__name__
        if is_named and n_clusters and "n_clusters" in estimator.constraints:
            estimator.set_params(n_clusters=n_clusters)
        try:
            with phase(name):
                runs.append(cluster(estimator))
        except StoreError:
            raise
        except Exception as error:  # whatever it is, the other algorithms still get their turn
            is_explained = isinstance(error, GraphClustError)
            failures.append((name.lower(), str(error) if is_explained else repr(error)))
            continue
        if isinstance(estimator, Segments):
            n_clusters = n_clusters or len(runs[-1].clusters)
    return Comparison(dataset, tuple(runs), tuple(failures))
