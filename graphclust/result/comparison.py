"""Several algorithms on one data set, or one at several counts, side by side."""

from dataclasses import dataclass
from itertools import pairwise, product
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphclust.result.runs import Run

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_EVIDENCE = ("bits_gained", "bic", "aic3", "entropy")


@dataclass(frozen=True)
class Comparison:
    """The stored runs, and for each algorithm that failed, its name and the reason.

    If it ``is_of_counts``, the runs are one algorithm's, the fewest clusters first.
    """

    dataset: str
    runs: tuple[Run, ...]
    failures: tuple[tuple[str, str], ...]
    is_of_counts: bool = False

    def summary(self) -> pd.DataFrame:
        """One row a run. Counts also have their sizes, evidence and stability."""
        return pd.DataFrame(
            {
                "algorithm": run.algorithm,
                "run": run.id,
                "clusters": len(run.clusters),
                **(_of_count(run) if self.is_of_counts else {}),
                "seconds": run.seconds,
                **run.scores,
            }
            for run in self.runs
        )

    def splits(self) -> pd.DataFrame:
        """How the rows of each cluster go to those of the next count.

        ``clusters`` is the count that ``from`` is of, and ``share`` is of that cluster's rows.
        """
        steps = pairwise(self.runs if self.is_of_counts else ())
        return pd.DataFrame(
            [
                (len(coarse.clusters), one.number, other.number, rows, rows / one.support)
                for coarse, fine in steps
                for one, other in product(coarse.clusters, fine.clusters)
                if one.rows and other.rows
                if (rows := one.rows.intersection_cardinality(other.rows))
            ],
            columns=["clusters", "from", "to", "rows", "share"],
        )

    def plot(self) -> "Figure":
        """A bar for each run and score."""
        from graphclust.output import charts

        summary = self.summary()
        if self.is_of_counts:
            summary["algorithm"] = summary["clusters"].map("{} clusters".format)
        return charts.score_bars(summary)

    def _repr_html_(self) -> str:
        failed = pd.DataFrame(self.failures, columns=["algorithm", "failed"])
        return pd.concat([self.summary(), failed]).to_html(index=False, na_rep="")


def _of_count(run: Run) -> dict[str, Any]:
    stability = [each.stability for each in run.clusters if each.stability is not None]
    evidence = next((each for each in run.evidence if each.get("given")), {})
    return {
        "sizes": list(map(run.share, run.clusters)),
        **{name: evidence[name] for name in _EVIDENCE if name in evidence},
        "stability": stability,
        "least_stability": min(stability, default=None),
    }
