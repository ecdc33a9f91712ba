"""The k-partite graph, as the page's script draws it: a band for each column."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from graphclust.output.privacy import MIN_ROWS
from graphclust.output.report import excerpts
from graphclust.output.report.text import fitted
from graphclust.result import Run


def graph_of(run: Run, may_name: Mapping[str, Collection[str]]) -> dict[str, Any] | None:
    """Every cluster's values and the links among them, and a background that is always drawn.

    A dot is its band, value, rows, clusters, and whether it is of the background. So ends a link.
    """
    graph = run.to_igraph()
    dots = graph.get_vertex_dataframe().assign(degree=graph.degree())
    dots["clusters"] = [[int(n) for n in text.split(",") if n] for text in dots["clusters"]]
    dots["first"] = [min(numbers, default=np.inf) for numbers in dots["clusters"]]
    is_cluster = dots["kind"] == "cluster"
    dots["band"] = dots["attribute"].mask(is_cluster, "Clusters")
    places = {each.name: at for at, each in enumerate(run.attributes)}
    dots["place"] = dots["band"].map(places).mask(is_cluster, -1)

    named = dots[["kind", "attribute", "value"]].itertuples(index=False)
    is_named = [kind != "value" or value in may_name[name] for kind, name, value in named]
    dots = dots[np.array(is_named, bool) & (dots["support"] >= MIN_ROWS)]
    dots = dots.assign(stays=dots.index.isin(_background(run, dots)))
    # Values go in the order of their clusters, so that each cluster runs down the page.
    dots = dots[dots["stays"] | np.isfinite(dots["first"])].sort_values(["place", "first"])

    among = graph.es.select(_within=dots.index.tolist())
    if not len(among):
        return None
    ends = dots.index.get_indexer(pd.Index(np.ravel([edge.tuple for edge in among]))).reshape(-1, 2)
    behind = np.flatnonzero(dots["stays"].to_numpy()[ends].all(axis=1))
    strongest = behind[np.argsort(np.array(among["lift"])[behind])[-excerpts.MAX_GRAPH_LINKS :]]
    stays = np.isin(np.arange(len(ends)), strongest)
    is_kept = stays | _share_a_cluster(dots["clusters"].tolist(), ends)
    dots = dots.assign(band=dots["band"].map(fitted), value=dots["value"].map(fitted))
    return {
        "dots": dots[["band", "value", "support", "clusters", "stays"]].to_dict("split")["data"],
        "links": np.column_stack([ends, stays])[is_kept].tolist(),
        "n_links": graph.ecount(),
    }


def _background(run: Run, dots: pd.DataFrame) -> pd.Index:
    """The most linked values of the most telling columns."""
    is_cluster, most = dots["kind"] == "cluster", excerpts.MAX_GRAPH_COLUMNS
    most_linked = dots[~is_cluster].groupby("band")["degree"].sum().nlargest(most)
    columns = list(dict.fromkeys([*excerpts.telling_columns(run.clusters), *most_linked.index]))
    ranked = dots[is_cluster | dots["band"].isin(columns[:most])].sort_values(
        ["degree", "support"], ascending=False
    )
    # In a crowded band the clusters take turns, but a pattern is drawn whole.
    # Values that describe none come last.
    turns = ranked.groupby(["band", "first"]).cumcount().mask(np.isinf(ranked["first"]))
    ranked = ranked.assign(turn=turns).sort_values(
        ["first", "turn"] if run.presentation.is_ranked else ["turn", "first"]
    )
    return ranked.groupby("band").head(excerpts.MAX_GRAPH_VALUES).index


def _share_a_cluster(clusters: list[list[int]], ends: NDArray[np.intp]) -> NDArray[np.bool_]:
    numbers = [number for own in clusters for number in own]
    starts = np.cumsum([0, *map(len, clusters)])
    shape = len(clusters), max(numbers, default=0) + 1
    holds = sparse.csr_array((np.ones(len(numbers), bool), numbers, starts), shape=shape)
    return np.asarray((holds @ holds.T)[ends[:, 0], ends[:, 1]])
