"""CLICK's section 4.7: merging, on a generated bibliography in place of the paper's."""

from benchmarks.harness import seconds_by_phase
from sklearn.metrics import adjusted_rand_score

from experiments.output import Output
from graphclust import CLICK, read_table
from graphclust.datasets import make_bibliography
from graphclust.errors import LimitError

MIN_SUPPORTS = (0.001, 0.003, 0.01, 0.02, 0.03, 0.04, 0.05, 0.1, 0.3)


def over_min_support(output: Output) -> None:
    """CLICK, Figures 18 and 19"""
    frame, planted = make_bibliography()
    table = read_table(frame)
    model = CLICK(alpha=75, subspace=False)
    unmerged = len(model.fit(table).clusters_)
    model.set_params(min_support=MIN_SUPPORTS[0]).fit(table)  # Compiles outside the timing.
    rows = []
    for min_support in MIN_SUPPORTS[::4] if output.quick else MIN_SUPPORTS:
        try:
            with seconds_by_phase() as phases:
                model.set_params(min_support=min_support).fit(table)
        except LimitError as error:
            rows.append({"min_support": min_support, "before merging": unmerged, "refused": error})
            continue
        rows.append(
            {
                "min_support": min_support,
                "before merging": unmerged,
                "after merging": len(model.clusters_),
                "adjusted Rand": adjusted_rand_score(planted, model.labels_),
                "whole run": model.result_.seconds,
                "validating and merging": phases["Checking support"] + phases["Merging"],
            }
        )
    output.table("click-merging", "Figures 18 and 19: merging at α = 75 (clusters, seconds)", rows)
    counts, times = ["before merging", "after merging"], ["whole run", "validating and merging"]
    output.plot("click-figure-18", "Figure 18: reduction", rows, counts, "clusters", log="x")
    output.plot("click-figure-19", "Figure 19: the cost of merging", rows, times, log="x")
