"""What the page shows of one run."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from graphclust.output import charts
from graphclust.output.report import excerpts, privacy, shares
from graphclust.result import UNCLUSTERED, Cluster, Run, metrics
from graphclust.table.rows import EncodedTable

# The page draws the widest of these that fits, since Plotly cannot wrap labels as it resizes.
WIDTHS = (320, 600, 920)

Figures = list[tuple[int, dict[str, Any]]]


def at_each_width(chart: Callable[..., go.Figure], *frames: Any) -> Figures:
    return [(width, json.loads(chart(*frames, width=width).to_json())) for width in WIDTHS]


@dataclass(frozen=True)
class Chart:
    """Figures, and how much there was to draw, so that the page can say what it leaves out."""

    figures: Figures
    shown: dict[str, int]
    total: dict[str, int]


class RunSection:
    """The template's view of a run. A chart is None where there is nothing to draw."""

    def __init__(self, run: Run, table: EncodedTable | None) -> None:
        self.run, self.table = run, table
        self.clusters = privacy.shareable_clusters(run, excerpts.MAX_CLUSTERS)
        self.n_single_rows = sum(each.support < privacy.MIN_ROWS for each in run.clusters)
        self.supports = [each.support for each in run.clusters]
        self.n_covered = round(run.scores["coverage"] * run.n_rows)

    @cached_property
    def heat_map(self) -> Chart | None:
        clusters = self.clusters[: excerpts.MAX_MAPPED_CLUSTERS]
        found = (
            shares.trait_shares(self._with(clusters).traits())
            if self.table is None
            else shares.value_shares(self.table, self.run, clusters)
        )
        if found.empty:
            return None
        overall = found.pop("overall")
        return Chart(
            at_each_width(charts.share_map, found, overall),
            {"cluster": len(clusters)},
            {"cluster": len(self.run.clusters), "value": self._n_values},
        )

    @cached_property
    def graph(self) -> Chart | None:
        vertices, edges, n_edges = excerpts.drawn_part(self._with(self.clusters))
        if edges.empty:
            return None
        values = vertices[vertices["kind"] != "cluster"]
        return Chart(
            at_each_width(charts.value_graph, vertices, edges),
            {"link": len(edges), "column": values["band"].nunique(), "value": len(values)},
            {"link": n_edges, "column": len(self.run.attributes), "value": self._n_values},
        )

    @cached_property
    def evidence(self) -> Figures | None:
        if len(self.run.evidence) < 2:
            return None
        return [(0, json.loads(charts.evidence_curve(pd.DataFrame(self.run.evidence)).to_json()))]

    @cached_property
    def confusion(self) -> Figures | None:
        counts = metrics.confusion_of(self.run, self.table) if self.clusters else None
        if counts is None or counts.empty:
            return None
        pooled = excerpts.pooled(counts.rename(columns={UNCLUSTERED: "none"}))
        return at_each_width(charts.confusion_map, pooled)

    @property
    def _n_values(self) -> int:
        return sum(len(each.values) for each in self.run.attributes)

    def _with(self, clusters: tuple[Cluster, ...]) -> Run:
        return replace(self.run, clusters=clusters)
