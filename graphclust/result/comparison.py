"""Several algorithms on one data set, side by side."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from graphclust.result.runs import Run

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
        from graphclust.output import charts

        return charts.score_bars(self.summary())

    def _repr_html_(self) -> str:
        failed = pd.DataFrame(self.failures, columns=["algorithm", "failed"])
        return pd.concat([self.summary(), failed]).to_html(index=False, na_rep="")
