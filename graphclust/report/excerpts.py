"""Chooses what fits on a page, and keeps out what would show a single row."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import rel_entr

from graphclust.result import Cluster, Run, Trait
from graphclust.table.encoded import MISSING, Column, EncodedTable

MAX_CLUSTERS = 500
MAX_MAPPED_CLUSTERS = 16
MAX_MAPPED_VALUES = 30
MAX_LABEL_VALUES = 20
MAX_LABEL_CLUSTERS = 12
MAX_GRAPH_COLUMNS = 16
MAX_GRAPH_VALUES = 10
MAX_GRAPH_LINKS = 2000

# The page is made to be passed on. A value or a cluster with fewer rows would give one away.
MIN_ROWS = 2
WITHHELD = "(a rare value)"


def described_clusters(run: Run) -> tuple[Cluster, ...]:
    """The clusters that the page lists, with any value that a single row holds withheld."""
    rare = {
        (attribute.name, value)
        for attribute in run.attributes
        for value, support in zip(attribute.values, attribute.supports, strict=True)
        if support < MIN_ROWS
    }

    def without_rare(trait: Trait) -> Trait:
        kept = tuple(value for value in trait.values if (trait.attribute, value) not in rare)
        return trait if kept == trait.values else replace(trait, values=(*kept, WITHHELD))

    def discreet(cluster: Cluster) -> Cluster:
        traits = tuple(map(without_rare, cluster.traits))
        return cluster if traits == cluster.traits else replace(cluster, traits=traits, formula="")

    listed = [each for each in run.clusters if each.support >= MIN_ROWS][:MAX_CLUSTERS]
    return tuple(map(discreet, listed))


def telling_columns(clusters: Sequence[Cluster]) -> list[str]:
    """The column of each cluster's first trait, then of each one's second, and so on."""
    turns = zip_longest(*(each.traits for each in clusters))
    return list(dict.fromkeys(trait.attribute for turn in turns for trait in turn if trait))


def value_shares(table: EncodedTable, clusters: Sequence[Cluster]) -> pd.DataFrame:
    """The share of each cluster, and ``overall``, that has each of the most telling values."""
    names = telling_columns(clusters)[:MAX_MAPPED_VALUES]
    if not names:
        return pd.DataFrame()
    rows = {each.number: each.tids for each in clusters}
    with_blank = {t.attribute for each in clusters for t in each.traits if not t.values}
    shares = {
        name: _shares(column, rows, with_blank=name in with_blank)
        for column in table.clustered
        if (name := column.attribute.name) in names
    }
    return _most_telling(pd.concat(shares))


def trait_shares(traits: pd.DataFrame) -> pd.DataFrame:
    """Like `value_shares` without the rows: a share is known only where a cluster has the trait."""
    if traits.empty:
        return pd.DataFrame()
    shares = traits.pivot_table("share", ["attribute", "words", "overall"], "cluster")
    return _most_telling(shares.reset_index("overall"))


def pooled(counts: pd.DataFrame) -> pd.DataFrame:
    """A confusion matrix with its smaller label values, and its smaller clusters, added up."""

    def pool_rows(frame: pd.DataFrame, most: int, name: str) -> pd.DataFrame:
        sizes = frame.sum(axis=1)
        is_kept = (sizes.rank(method="first", ascending=False) <= most) & (sizes >= MIN_ROWS)
        rest = [] if is_kept.all() else [frame[~is_kept].sum().to_frame(name).T]
        return pd.concat([frame[is_kept], *rest])

    by_label = pool_rows(counts, MAX_LABEL_VALUES, "(other values)")
    return pool_rows(by_label.T, MAX_LABEL_CLUSTERS, "others").T


def drawn_part(run: Run) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """The vertices and edges of a run's graph that fit, and how many edges there are in all."""
    graph = run.to_igraph()
    vertices = graph.get_vertex_dataframe().assign(degree=graph.degree())
    vertices["clusters"] = [[int(n) for n in text.split(",") if n] for text in vertices["clusters"]]
    vertices["side"] = [min(numbers, default=np.inf) for numbers in vertices["clusters"]]
    is_cluster = vertices["kind"] == "cluster"
    vertices["band"] = vertices["attribute"].mask(is_cluster, "Clusters")

    most_linked = vertices[~is_cluster].groupby("band")["degree"].sum().nlargest(MAX_GRAPH_COLUMNS)
    columns = list(dict.fromkeys([*telling_columns(run.clusters), *most_linked.index]))
    ranked = vertices[
        (is_cluster | vertices["band"].isin(columns[:MAX_GRAPH_COLUMNS]))
        & (vertices["support"] >= MIN_ROWS)
        & ((vertices["degree"] > 0) | (run.links is not None))
    ].sort_values(["degree", "support"], ascending=False)
    # In a crowded band the clusters take turns, and values that describe none come last.
    turns = ranked.groupby(["band", "side"]).cumcount().mask(np.isinf(ranked["side"]))
    ranked = ranked.assign(turn=turns).sort_values(["turn", "side"])
    kept = ranked.groupby("band").head(MAX_GRAPH_VALUES).sort_index()
    # Values go in the order of their clusters, so that each cluster runs down the page.
    places = {each.name: at for at, each in enumerate(run.attributes)}
    kept = kept.assign(place=kept["band"].map(places).mask(is_cluster, -1))

    among = graph.es.select(_within=kept.index.tolist())
    edges = pd.DataFrame(
        [(*edge.tuple, edge["lift"]) for edge in among], columns=["source", "target", "lift"]
    )
    strongest = edges.sort_values("lift").tail(MAX_GRAPH_LINKS)
    return kept.sort_values(["place", "side"]), strongest, graph.ecount()


def _shares(column: Column, rows: dict[int, NDArray[np.int64]], with_blank: bool) -> pd.DataFrame:
    values = ["(blank)", *column.attribute.values]
    groups = {number: column.codes[tids] for number, tids in rows.items()}
    counts = pd.DataFrame(
        {
            name: np.bincount(codes.astype(np.intp) - MISSING, minlength=len(values))
            for name, codes in [*groups.items(), ("overall", column.codes)]
        },
        index=values,
    )
    shown = counts if with_blank else counts.iloc[1:]
    return shown[shown["overall"] >= MIN_ROWS] / counts.sum()


def _most_telling(shares: pd.DataFrame) -> pd.DataFrame:
    """Each cluster's most telling row, then each one's second, until the heat map is full."""
    inside, overall = shares.drop(columns="overall"), shares[["overall"]].to_numpy()
    telling = pd.DataFrame(rel_entr(inside.to_numpy(), overall)).where(inside.to_numpy() >= overall)
    turns = telling.rank(method="first", ascending=False).min(axis=1).dropna()
    return shares.iloc[turns.nsmallest(MAX_MAPPED_VALUES).index.sort_values()]
