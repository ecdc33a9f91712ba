"""CLICK beside `numpy.bincount`, and the enumerator beside igraph's."""

from itertools import combinations

import igraph
import numpy as np
import pandas as pd

import graphclust as gc
from benchmarks.harness import best_seconds, print_table
from graphclust.datasets import make_boxes

# Attributes, values of each, and the chance of an edge.
RANDOM_GRAPHS = [(5, 13, 0.6), (4, 52, 0.2), (10, 10, 0.5), (20, 10, 0.45), (40, 5, 0.55)]


def run() -> None:
    print_table("CLICK.fit on category columns", [_fit(10), _fit(50)])
    graphs = {f"{k} × {n} values, p = {p}": _random_graph(k, n, p) for k, n, p in RANDOM_GRAPHS}
    print_table("Maximal cliques", [_enumerate(name, graph) for name, graph in graphs.items()])


def _fit(n_attributes: int) -> dict[str, object]:
    frame, _ = make_boxes(1_000_000, n_attributes)
    baseline = best_seconds(lambda: _count_pairs(frame))
    full = best_seconds(lambda: gc.CLICK(subspace=False).fit_predict(frame))
    subspace = best_seconds(lambda: gc.CLICK().fit_predict(frame))
    return {
        "table": f"1M × {n_attributes} × 100",
        "bincount (s)": baseline,
        "full space (s)": full,
        "subspace (s)": subspace,
        "full space / bincount": full / baseline,
        "subspace / full space": subspace / full,
    }


def _count_pairs(frame: pd.DataFrame) -> None:
    columns = [frame[name].cat.codes.to_numpy().astype(np.intp) for name in frame]
    for position, left in enumerate(columns):
        scaled = left * 100
        for right in columns[position + 1 :]:
            np.bincount(scaled + right, minlength=100 * 100)


def _random_graph(n_attributes: int, n_values: int, chance: float) -> igraph.Graph:
    owners = np.repeat(np.arange(n_attributes), n_values)
    linked = np.random.default_rng(0).random((len(owners),) * 2) < chance
    edges = np.argwhere(linked & (owners[:, None] < owners)).tolist()
    return igraph.Graph(len(owners), edges, vertex_attrs={"attribute": owners.tolist()})


def _enumerate(name: str, graph: igraph.Graph) -> dict[str, object]:
    """igraph gets the equivalent graph: the values of each attribute all linked."""
    owners = graph.vs["attribute"]
    equivalent = graph.copy()
    equivalent.add_edges(
        e for e in combinations(range(len(owners)), 2) if owners[e[0]] == owners[e[1]]
    )
    n_cliques = len(gc.maximal_cliques(graph, max_cliques=10**7))
    assert n_cliques == sum(owners[min(c)] != owners[max(c)] for c in equivalent.maximal_cliques())
    theirs = best_seconds(equivalent.maximal_cliques, 7)
    ours = best_seconds(lambda: gc.maximal_cliques(graph, max_cliques=10**7), 7)
    return {
        "graph": name,
        "cliques": n_cliques,
        "igraph (s)": theirs,
        "ours (s)": ours,
        "times as fast": theirs / ours,
    }
