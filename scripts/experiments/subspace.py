"""S. Chitra Nayagam, "Comparative Study of Subspace Clustering Algorithms", section 4.

The paper gives neither ξ, nor l, nor its clusters' extents. Here the 5-dimensional cluster is one
grid cell wide and the 7-dimensional one is two.
"""

import numpy as np
import pandas as pd

from experiments.output import Output, Rows
from graphclust import CLIQUE, FINDIT, PROCLUS, read_table
from graphclust.algorithms import Clusterer
from graphclust.datasets import make_grid_clusters

TWO_CLUSTERS = {"n_dimensions": (5, 7), "widths": (1, 2)}
QUICK_ROWS = 5_000


def over_rows(output: Output) -> None:
    """Comparison paper, Figure 7"""
    rows = []
    for n_rows in (QUICK_ROWS, 2 * QUICK_ROWS) if output.quick else range(50_000, 200_001, 50_000):
        frame, _ = make_grid_clusters(n_rows, 50, n_dimensions=(5,))
        rows.append({"rows": n_rows, **_race(frame, n_dimensions=5)})
    _show(output, 7, "50 attributes, one cluster", rows)


def over_attributes(output: Output) -> None:
    """Comparison paper, Figure 8"""
    n_rows, rows = QUICK_ROWS if output.quick else 100_000, []
    for n_attributes in (25, 50) if output.quick else (25, 50, 75, 100):
        frame, _ = make_grid_clusters(n_rows, n_attributes, **TWO_CLUSTERS)
        rows.append({"attributes": n_attributes, **_race(frame, n_dimensions=6)})
    _show(output, 8, f"{n_rows:,} rows, two clusters", rows)


def findings(output: Output) -> None:
    """Comparison paper, Figure 9 and section 4.3"""
    frame, planted = make_grid_clusters(QUICK_ROWS if output.quick else 100_000, 50, **TWO_CLUSTERS)
    table, rows = read_table(frame), []
    for model in (*(CLIQUE(tau=tau) for tau in (0.2, 0.08, 0.04)), PROCLUS(2, 6), FINDIT()):
        result = model.fit(table).result_
        # Rows in a mere projection of a cluster do not count as clustered.
        clustered = np.zeros(len(frame), dtype=bool)
        for cluster in result.clusters:
            clustered[cluster.tids] |= set(cluster.values) in map(set, frame.attrs["dimensions"])
        rows.append(
            {
                "algorithm": repr(model),
                "seconds": result.seconds,
                "dense units": result.statistics.get("dense_units", ""),
                "clusters": len(result.clusters),
                "subspaces found": _found(model, frame),
                "planted rows left out": f"{1 - clustered[planted >= 0].mean():.1%}",
                "noise left out": f"{1 - clustered[planted < 0].mean():.1%}",
            }
        )
    output.table("comparison-figure-9", f"Comparison, Figure 9: {len(frame):,} × 50", rows)


def _race(frame: pd.DataFrame, n_dimensions: int) -> dict[str, object]:
    table = read_table(frame)
    models = {"CLIQUE": CLIQUE(tau=0.2), "PROCLUS": PROCLUS(2, n_dimensions)}
    seconds = {name: model.fit(table).result_.seconds for name, model in models.items()}
    return seconds | {f"{name} finds": _found(model, frame) for name, model in models.items()}


def _found(model: Clusterer, frame: pd.DataFrame) -> str:
    """The planted subspaces that are exactly some cluster's."""
    found = [set(cluster.values) for cluster in model.clusters_]
    hits = [f"{len(names)}-d" for names in frame.attrs["dimensions"] if set(names) in found]
    return " and ".join(hits) or "none"


def _show(output: Output, number: int, setting: str, rows: Rows) -> None:
    name, title = f"comparison-figure-{number}", f"Comparison, Figure {number}: {setting}"
    output.table(name, f"{title} (seconds)", rows)
    output.plot(name, title, rows, ["CLIQUE", "PROCLUS"])
