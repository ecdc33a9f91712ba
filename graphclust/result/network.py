"""A clustering as one graph that other tools can draw."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import igraph
import pandas as pd

from graphclust.mining.graph import IS_OPTION, k_partite_graph
from graphclust.mining.links import Links
from graphclust.table.schema import Attribute
from graphclust.wording import shorten

if TYPE_CHECKING:
    import networkx as nx

_LABEL_WIDTH = 40

TraitRow = dict[Hashable, Any]


def cluster_graph(
    attributes: Sequence[Attribute], links: Links | None, traits: pd.DataFrame, n_rows: int
) -> igraph.Graph:
    """The k-partite graph, with a ``kind``, a ``label`` and its ``clusters`` on each vertex.

    ``traits`` is `Clustering.traits`. ``clusters`` is text, ``"0, 3"``, which any format holds.
    """
    graph = k_partite_graph(attributes, links)
    del graph.vs["part"], graph.vs[IS_OPTION]
    graph.vs["kind"] = "value"
    places = {key: at for at, key in enumerate(_names(graph))}
    rows = traits.to_dict("records")
    members = [(places.get((t["attribute"], value)), t) for t in rows for value in t["values"]]
    if links is None:
        members += _join_clusters_to_traits(graph, places, rows, n_rows)
    clusters = defaultdict(set)
    for place, trait in members:
        clusters[place].add(trait["cluster"])
    graph.vs["clusters"] = [", ".join(map(str, sorted(clusters[v.index]))) for v in graph.vs]
    graph.vs["label"] = [
        f"{shorten(attribute, _LABEL_WIDTH)}: {shorten(value, _LABEL_WIDTH)}"
        for attribute, value in _names(graph)
    ]
    return graph


def as_networkx(graph: igraph.Graph) -> "nx.Graph":
    """igraph's own conversion adds its private indexes to every vertex and edge."""
    import networkx as nx

    converted = nx.Graph()
    converted.add_nodes_from((vertex.index, vertex.attributes()) for vertex in graph.vs)
    converted.add_edges_from((*edge.tuple, edge.attributes()) for edge in graph.es)
    return converted


def _names(graph: igraph.Graph) -> Iterator[tuple[str, str]]:
    return zip(graph.vs["attribute"], graph.vs["value"], strict=True)


def _join_clusters_to_traits(
    graph: igraph.Graph, places: dict[tuple[str, str], int], traits: list[TraitRow], n_rows: int
) -> list[tuple[int, TraitRow]]:
    """Add a vertex for each cluster, and for each trait that is a list, a range or a blank.

    Returns both ends of each new edge, with its trait.
    """
    added: dict[tuple[str, str, str, int], int] = {}

    def vertex(kind: str, attribute: str, value: str, support: int) -> int:
        return added.setdefault((kind, attribute, value, support), graph.vcount() + len(added))

    def ends(trait: TraitRow) -> tuple[int, int]:
        cluster = vertex("cluster", "cluster", str(trait["cluster"]), trait["support"])
        attribute, values = trait["attribute"], trait["values"]
        if len(values) == 1 and (attribute, values[0]) in places:
            return cluster, places[attribute, values[0]]
        return cluster, vertex("trait", attribute, trait["words"], round(trait["overall"] * n_rows))

    edges = [ends(trait) for trait in traits]
    names = ("kind", "attribute", "value", "support")
    graph.add_vertices(len(added), {n: [key[at] for key in added] for at, n in enumerate(names)})
    graph.add_edges(edges)
    graph.es["support"] = [round(trait["share"] * trait["support"]) for trait in traits]
    graph.es["lift"] = [trait["share"] / trait["overall"] for trait in traits]
    return [(end, trait) for edge, trait in zip(edges, traits, strict=True) for end in edge]
