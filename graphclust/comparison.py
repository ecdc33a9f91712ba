"""Several algorithms on one data set, side by side."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pandas as pd
from sklearn.base import clone

from graphclust.algorithms import ALGORITHMS, Clusterer, Segments
from graphclust.errors import GraphClustError, StoreError
from graphclust.progress import notice, phase
from graphclust.result import Run
from graphclust.table.encoded import EncodedTable
from graphclust.wording import counted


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


def fitting_estimators(table: EncodedTable) -> list[Clusterer]:
    """The categorical algorithms, and the numeric ones too if every column holds numbers."""
    is_numeric = any(each.kind == "numeric" for each in table.attributes) and all(
        column.as_numbers() is not None for column in table.clustered
    )
    return [each() for each in ALGORITHMS.values() if is_numeric or each.made_for != "numeric"]


def compare(
    dataset: str,
    estimators: Iterable[Clusterer],
    cluster: Callable[[Clusterer], Run],
    n_clusters: int | None = None,
) -> Comparison:
    """Run each estimator through ``cluster``, `Segments` first.

    Those left at their default ``n_clusters`` get the one given, or else the one `Segments` chose.
    """
    runs, failures = [], []
    for estimator in sorted(estimators, key=lambda each: not isinstance(each, Segments)):
        name, default = type(estimator).__name__, type(estimator)().get_params()
        if n_clusters and estimator.get_params().get("n_clusters", 0) == default.get("n_clusters"):
            estimator = clone(estimator).set_params(n_clusters=n_clusters)
        try:
            with phase(name):
                runs.append(cluster(estimator))
        except StoreError:
            raise
        except Exception as error:  # whatever it is, the other algorithms still get their turn
            is_explained = isinstance(error, GraphClustError)
            failures.append((name.lower(), str(error) if is_explained else repr(error)))
            continue
        if isinstance(estimator, Segments) and not n_clusters and runs[-1].clusters:
            n_clusters = len(runs[-1].clusters)
            notice(
                f"Segments found {counted(n_clusters, 'cluster')}, so algorithms that need a "
                "number get that one. Override with --clusters."
            )
    return Comparison(dataset, tuple(runs), tuple(failures))
