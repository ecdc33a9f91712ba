"""A clustering as one graph that other tools can draw."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any

import igraph
import numpy as np
import pandas as pd

from graphclust.mining.links import Links
from graphclust.result.blocks import links_between, naming_column, row_names
from graphclust.table.rows import EncodedTable
from graphclust.table.schema import Attribute
from graphclust.wording import shorten

if TYPE_CHECKING:
    import networkx as nx

    from graphclust.result.runs import Clustering

_LABEL_WIDTH = 40

TraitRow = dict[Hashable, Any]


def cluster_graph(
    attributes: Sequence[Attribute], links: Links | None, traits: pd.DataFrame, n_rows: int
) -> igraph.Graph:
    """The k-partite graph, with a ``kind``, a ``label`` and its ``clusters`` on each vertex.

    ``traits`` is `Clustering.traits`. ``clusters`` is text, ``"0, 3"``, which any format holds.
    A value that has no link and describes no cluster is left out.
    """
    rows = traits.to_dict("records")
    graph = _graph_of_values(attributes, links, rows)
    places = {key: at for at, key in enumerate(_names(graph))}
    members = [(places.get((t["attribute"], value)), t) for t in rows for value in t["values"]]
    if links is None:
        members += _join_clusters_to_traits(graph, places, rows, attributes, n_rows)
    clusters = defaultdict(set)
    for place, trait in members:
        clusters[place].add(trait["cluster"])
    graph.vs["clusters"] = [", ".join(map(str, sorted(clusters[v.index]))) for v in graph.vs]
    graph.vs["label"] = [
        f"{shorten(attribute, _LABEL_WIDTH)}: {shorten(value, _LABEL_WIDTH)}"
        for attribute, value in _names(graph)
    ]
    return graph


def add_members(graph: igraph.Graph, result: "Clustering", table: EncodedTable) -> None:
    """Join each clustered row to its clusters, and to those of their values that it holds."""
    known = {
        (vertex["kind"], vertex["attribute"], vertex["value"]): vertex.index for vertex in graph.vs
    }
    for each in result.clusters:
        if (key := ("cluster", "cluster", str(each.number))) not in known:
            fields = {
                "kind": "cluster",
                "attribute": "cluster",
                "value": key[2],
                "support": each.support,
            }
            known[key] = graph.add_vertex(
                **fields, clusters=key[2], label=f"cluster: {key[2]}"
            ).index
    clusters_of = defaultdict(list)
    for each in result.clusters:
        for tid in each.tids.tolist():
            clusters_of[tid].append(each.number)
    tids, first = np.array(sorted(clusters_of), np.int64), graph.vcount()
    ids, texts = naming_column(table), row_names(table, tids) or [""] * len(tids)
    names = [text or f"row {tid}" for text, tid in zip(texts, tids.tolist(), strict=True)]
    numbers = [clusters_of[tid] for tid in tids.tolist()]
    graph.add_vertices(
        len(tids),
        {
            "kind": "member",
            "attribute": ids.attribute.name if ids else "row",
            "value": names,
            "support": 1,
            "clusters": [", ".join(map(str, own)) for own in numbers],
            "label": [shorten(name, _LABEL_WIDTH) for name in names],
        },
    )
    things = [(name, value) for kind, name, value in known if kind == "value"]
    described = [
        {(t.attribute, v) for t in each.traits for v in t.values} for each in result.clusters
    ]
    edges = [
        (first + at, known["cluster", "cluster", str(number)])
        for at, own in enumerate(numbers)
        for number in own
    ]
    holders, held = links_between(table, tids, things).nonzero()
    edges += [
        (first + at, known["value", things[thing][0], things[thing][1]])
        for at, thing in zip(holders.tolist(), held.tolist(), strict=True)
        if any(things[thing] in described[number] for number in numbers[at])
    ]
    graph.add_edges(edges, {"support": 1})


def as_networkx(graph: igraph.Graph) -> "nx.Graph":
    """igraph's own conversion adds its private indexes to every vertex and edge."""
    import networkx as nx

    converted = nx.Graph()
    converted.add_nodes_from((vertex.index, vertex.attributes()) for vertex in graph.vs)
    converted.add_edges_from((*edge.tuple, edge.attributes()) for edge in graph.es)
    return converted


def _graph_of_values(
    attributes: Sequence[Attribute], links: Links | None, traits: list[TraitRow]
) -> igraph.Graph:
    described = defaultdict(set)
    for trait in traits:
        # Without links, several values are drawn as one vertex of their own.
        if links is not None or len(trait["values"]) == 1:
            described[trait["attribute"]].update(trait["values"])
    values = [
        (each.name, *pair)
        for each in attributes
        for pair in zip(each.values, each.supports, strict=True)
    ]
    is_kept = np.array([value in described[name] for name, value, _ in values], bool)
    if links is not None:
        is_kept[links.source] = is_kept[links.target] = True
    kept = list(compress(values, is_kept))
    names = ("attribute", "value", "support")
    graph = igraph.Graph(
        len(kept), vertex_attrs={n: [key[at] for key in kept] for at, n in enumerate(names)}
    )
    graph.vs["kind"] = "value"
    if links is not None:
        ids = np.cumsum(is_kept) - 1
        graph.add_edges(zip(ids[links.source].tolist(), ids[links.target].tolist(), strict=True))
        graph.es["support"], graph.es["lift"] = links.support.tolist(), links.lift.tolist()
    return graph


def _names(graph: igraph.Graph) -> Iterator[tuple[str, str]]:
    return zip(graph.vs["attribute"], graph.vs["value"], strict=True)


def _join_clusters_to_traits(
    graph: igraph.Graph,
    places: dict[tuple[str, str], int],
    traits: list[TraitRow],
    attributes: Sequence[Attribute],
    n_rows: int,
) -> list[tuple[int, TraitRow]]:
    """Add a vertex for each cluster, and for each trait that is a list, a range or a blank.

    Returns both ends of each new edge, with its trait.
    """
    added: dict[tuple[str, str, str, int], int] = {}
    n_asked = {each.name: n_rows if each.is_set else sum(each.supports) for each in attributes}

    def vertex(kind: str, attribute: str, value: str, support: int) -> int:
        return added.setdefault((kind, attribute, value, support), graph.vcount() + len(added))

    def ends(trait: TraitRow) -> tuple[int, int]:
        cluster = vertex("cluster", "cluster", str(trait["cluster"]), trait["support"])
        attribute, values = trait["attribute"], trait["values"]
        if len(values) == 1 and (attribute, values[0]) in places:
            return cluster, places[attribute, values[0]]
        support = round(trait["overall"] * (n_asked[attribute] if values else n_rows))
        return cluster, vertex("trait", attribute, trait["words"], support)

    edges = [ends(trait) for trait in traits]
    names = ("kind", "attribute", "value", "support")
    graph.add_vertices(len(added), {n: [key[at] for key in added] for at, n in enumerate(names)})
    graph.add_edges(edges)
    graph.es["support"] = [round(trait["share"] * trait["base"]) for trait in traits]
    graph.es["lift"] = [t["share"] / t["overall"] if t["overall"] else np.inf for t in traits]
    return [(end, trait) for edge, trait in zip(edges, traits, strict=True) for end in edge]
