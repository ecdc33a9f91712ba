"""Chooses what fits on a page."""

from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from graphclust.output.privacy import MIN_ROWS
from graphclust.result import Cluster, Run

MAX_CLUSTERS = 500
# The clusters that have a column in the table of answers.
MAX_COLUMNS = 16
# The cells that the page holds, so that other clusters can get a column when they are chosen.
MAX_CELLS = 100_000
MAX_QUESTIONS = 500
MAX_ANSWERS = 250
MAX_LABEL_VALUES = 20
MAX_GRAPH_COLUMNS = 16
MAX_GRAPH_VALUES = 10
MAX_GRAPH_LINKS = 2000
# Of a block's members and things: those on its card, and those in its drawing.
MAX_LISTED = 200
MAX_DRAWN_MEMBERS = 40
MAX_DRAWN_THINGS = 20


def telling_columns(clusters: Sequence[Cluster]) -> list[str]:
    """The column of each cluster's first trait, then of each one's second, and so on."""
    turns = zip_longest(*(each.traits for each in clusters))
    return list(dict.fromkeys(trait.attribute for turn in turns for trait in turn if trait))


def drawn_part(
    run: Run, may_name: Mapping[str, Collection[str]]
) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """The vertices and edges of a run's graph that fit, and how many edges there are in all."""
    graph = run.to_igraph()
    vertices = graph.get_vertex_dataframe().assign(degree=graph.degree())
    vertices["clusters"] = [[int(n) for n in text.split(",") if n] for text in vertices["clusters"]]
    vertices["first"] = [min(numbers, default=np.inf) for numbers in vertices["clusters"]]
    is_cluster = vertices["kind"] == "cluster"
    vertices["band"] = vertices["attribute"].mask(is_cluster, "Clusters")

    named = vertices[["kind", "attribute", "value"]].itertuples(index=False)
    is_shown = [kind != "value" or value in may_name[name] for kind, name, value in named]
    vertices, is_cluster = vertices[is_shown], is_cluster[is_shown]

    most_linked = vertices[~is_cluster].groupby("band")["degree"].sum().nlargest(MAX_GRAPH_COLUMNS)
    columns = list(dict.fromkeys([*telling_columns(run.clusters), *most_linked.index]))
    ranked = vertices[
        (is_cluster | vertices["band"].isin(columns[:MAX_GRAPH_COLUMNS]))
        & (vertices["support"] >= MIN_ROWS)
    ].sort_values(["degree", "support"], ascending=False)
    # In a crowded band the clusters take turns, but a pattern is drawn whole.
    # Values that describe none come last.
    turns = ranked.groupby(["band", "first"]).cumcount().mask(np.isinf(ranked["first"]))
    ranked = ranked.assign(turn=turns).sort_values(
        ["first", "turn"] if run.presentation.is_ranked else ["turn", "first"]
    )
    kept = ranked.groupby("band").head(MAX_GRAPH_VALUES).sort_index()
    # Values go in the order of their clusters, so that each cluster runs down the page.
    places = {each.name: at for at, each in enumerate(run.attributes)}
    kept = kept.assign(place=kept["band"].map(places).mask(is_cluster, -1))

    among = graph.es.select(_within=kept.index.tolist())
    edges = pd.DataFrame(
        [(*edge.tuple, edge["lift"]) for edge in among], columns=["source", "target", "lift"]
    )
    strongest = edges.sort_values("lift").tail(MAX_GRAPH_LINKS)
    return kept.sort_values(["place", "first"]), strongest, graph.ecount()
