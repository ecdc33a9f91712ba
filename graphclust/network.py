"""A clustering as one graph that other tools can draw."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import igraph
import pandas as pd

from graphclust.mining.graph import k_partite_graph
from graphclust.mining.links import Links
from graphclust.table.encoded import Attribute
from graphclust.wording import shorten

if TYPE_CHECKING:
    import networkx as nx

_LABEL_WIDTH = 40


def cluster_graph(
    attributes: Sequence[Attribute], links: Links | None, traits: pd.DataFrame, n_rows: int
) -> igraph.Graph:
    """The k-partite graph, with a ``kind``, a ``label`` and its ``clusters`` on each vertex.

    ``traits`` is `Clustering.traits`. ``clusters`` is text, ``"0, 3"``, so that any format holds it.
    """
    graph = k_partite_graph(attributes, links)
    graph.vs["kind"] = "value"
    places = {key: at for at, key in enumerate(zip(*_names(graph), strict=True))}
    clusters = defaultdict(list)
    for trait in traits.to_dict("records"):
        for value in trait["values"]:
            if (place := places.get((trait["attribute"], value))) is not None:
                clusters[place].append(str(trait["cluster"]))
    graph.vs["clusters"] = [", ".join(clusters[at]) for at in range(graph.vcount())]
    if links is None:
        _join_clusters_to_traits(graph, places, traits, n_rows)
    graph.vs["label"] = [
        f"{shorten(attribute, _LABEL_WIDTH)}: {shorten(value, _LABEL_WIDTH)}"
        for attribute, value in zip(*_names(graph), strict=True)
    ]
    return graph


def as_networkx(graph: igraph.Graph) -> "nx.Graph":
    """igraph's own conversion adds its private indexes to every vertex and edge."""
    import networkx as nx

    converted = nx.Graph()
    converted.add_nodes_from((vertex.index, vertex.attributes()) for vertex in graph.vs)
    converted.add_edges_from((*edge.tuple, edge.attributes()) for edge in graph.es)
    return converted


def _names(graph: igraph.Graph) -> tuple[list[str], list[str]]:
    return graph.vs["attribute"], graph.vs["value"]


def _join_clusters_to_traits(
    graph: igraph.Graph, places: dict[tuple[str, str], int], traits: pd.DataFrame, n_rows: int
) -> None:
    """Add a vertex for each cluster, and for each trait that is a list, a range or a blank."""

    def add(kind: str, attribute: str, value: str, support: int, clusters: pd.Series) -> int:
        numbers = ", ".join(map(str, clusters.unique()))
        return graph.add_vertex(
            kind=kind, attribute=attribute, value=value, support=support, clusters=numbers
        ).index

    ends = pd.DataFrame(0, traits.index, ["cluster", "trait"])
    for number, rows in traits.groupby("cluster"):
        support = int(rows["support"].iloc[0])
        ends.loc[rows.index, "cluster"] = add(
            "cluster", "cluster", str(number), support, rows["cluster"]
        )
    for _, rows in traits.groupby(["attribute", "values"], sort=False):
        attribute, values, words, overall = rows.iloc[0][
            ["attribute", "values", "words", "overall"]
        ]
        place = places.get((attribute, values[0])) if len(values) == 1 else None
        if place is None:
            place = add("trait", attribute, words, round(overall * n_rows), rows["cluster"])
        ends.loc[rows.index, "trait"] = place
    graph.add_edges(
        ends.to_numpy().tolist(),
        {
            "support": [round(count) for count in traits["share"] * traits["support"]],
            "lift": (traits["share"] / traits["overall"]).tolist(),
        },
    )
