"""Chooses what fits on a page, and keeps out what would show a single row."""

from collections.abc import Sequence
from dataclasses import replace

import igraph
import numpy as np
import pandas as pd
from scipy.special import rel_entr

from graphclust.result import Cluster, Run, Trait
from graphclust.table.encoded import MISSING, Column, EncodedTable

MAX_CLUSTERS = 500
MAX_MAPPED_CLUSTERS = 16
MAX_MAPPED_VALUES = 30
MAX_LABEL_VALUES = 20
MAX_GRAPH_COLUMNS = 14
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

    def discreet(trait: Trait) -> Trait:
        kept = tuple(value for value in trait.values if (trait.attribute, value) not in rare)
        return trait if kept == trait.values else replace(trait, values=(*kept, WITHHELD))

    listed = largest([each for each in run.clusters if each.support >= MIN_ROWS], MAX_CLUSTERS)
    return tuple(replace(each, traits=tuple(map(discreet, each.traits))) for each in listed)


def largest(clusters: Sequence[Cluster], most: int) -> tuple[Cluster, ...]:
    """The largest few, in their own order."""
    chosen = sorted(clusters, key=lambda each: -each.support)[:most]
    return tuple(sorted(chosen, key=lambda each: each.number))


def value_shares(table: EncodedTable, clusters: Sequence[Cluster]) -> pd.DataFrame:
    """The share of each cluster, and ``overall``, that has each of the most telling values."""
    by_rank = sorted((rank, t.attribute) for c in clusters for rank, t in enumerate(c.traits))
    names = set(list(dict.fromkeys(name for _, name in by_rank))[:MAX_MAPPED_VALUES])
    if not names:
        return pd.DataFrame()
    columns = [each for each in table.clustered if each.attribute.name in names]
    return _most_telling(pd.concat({c.attribute.name: _shares(c, clusters) for c in columns}))


def trait_shares(traits: pd.DataFrame) -> pd.DataFrame:
    """Like `value_shares` without the rows: a share is known only where a cluster has the trait."""
    if traits.empty:
        return pd.DataFrame()
    shares = traits.pivot_table("share", ["attribute", "words"], "cluster")
    return _most_telling(
        shares.assign(overall=traits.groupby(["attribute", "words"])["overall"].first())
    )


def pooled(counts: pd.DataFrame) -> pd.DataFrame:
    """A confusion matrix with its smaller label values, and its smaller clusters, added up."""

    def pool_rows(frame: pd.DataFrame, most: int, name: str) -> pd.DataFrame:
        sizes = frame.sum(axis=1)
        is_kept = (sizes.rank(method="first", ascending=False) <= most) & (sizes >= MIN_ROWS)
        rest = [] if is_kept.all() else [frame[~is_kept].sum().to_frame(name).T]
        return pd.concat([frame[is_kept], *rest])

    by_label = pool_rows(counts, MAX_LABEL_VALUES, "(other values)")
    return pool_rows(by_label.T, MAX_MAPPED_CLUSTERS, "others").T


def drawn_part(graph: igraph.Graph, *, has_links: bool) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The vertices and edges to draw: first the columns and values that describe most clusters."""
    vertices = graph.get_vertex_dataframe().assign(degree=graph.degree())
    vertices["clusters"] = [[int(n) for n in text.split(",") if n] for text in vertices["clusters"]]
    vertices["uses"] = vertices["clusters"].map(len)
    vertices["band"] = vertices["attribute"].mask(vertices["kind"] == "cluster", "Clusters")
    vertices = vertices[(vertices["support"] >= MIN_ROWS) & (has_links | (vertices["degree"] > 0))]

    weights = vertices.groupby("band", sort=False)[["uses", "degree"]].sum()
    bands = weights.nlargest(MAX_GRAPH_COLUMNS, ["uses", "degree"]).index
    ranked = vertices[vertices["band"].isin(bands)].sort_values(
        ["uses", "degree", "support"], ascending=False
    )
    kept = ranked.groupby("band").head(MAX_GRAPH_VALUES).sort_index()
    # Values go in the order of their clusters, so that each cluster runs down the page.
    kept = kept.assign(
        is_value=kept["kind"] != "cluster",
        place=pd.factorize(kept["band"])[0],
        side=[min(numbers, default=np.inf) for numbers in kept["clusters"]],
    ).sort_values(["is_value", "place", "side"])

    among = graph.es.select(_within=kept.index.tolist())
    edges = pd.DataFrame(
        [(*edge.tuple, edge["lift"]) for edge in among], columns=["source", "target", "lift"]
    )
    return kept, edges.sort_values("lift").tail(MAX_GRAPH_LINKS)


def _shares(column: Column, clusters: Sequence[Cluster]) -> pd.DataFrame:
    values = ["(blank)", *column.attribute.values]
    groups = {each.number: column.codes[each.tids] for each in clusters}
    counts = pd.DataFrame(
        {
            name: np.bincount(codes.astype(np.intp) - MISSING, minlength=len(values))
            for name, codes in (groups | {"overall": column.codes}).items()
        },
        index=values,
    )
    return (counts / counts.sum())[counts["overall"] >= MIN_ROWS]


def _most_telling(shares: pd.DataFrame) -> pd.DataFrame:
    """Each cluster's most telling row, then each one's second, until the heat map is full."""
    inside, overall = shares.drop(columns="overall"), shares[["overall"]].to_numpy()
    telling = pd.DataFrame(rel_entr(inside.to_numpy(), overall)).where(inside.to_numpy() >= overall)
    turns = telling.rank(method="first", ascending=False).min(axis=1).dropna()
    return shares.iloc[turns.nsmallest(MAX_MAPPED_VALUES).index.sort_values()]
