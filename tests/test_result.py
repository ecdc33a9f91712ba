"""A clustering in a notebook, and as a graph."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import graphclust as gc
from graphclust.errors import LimitError
from graphclust.result.overlap import jaccards


@pytest.fixture(scope="module")
def frame(customers):
    return pd.read_csv(customers).drop(columns=["customer", "persona", "basket"])


def rows_with(frame, vertex):
    return frame[vertex["attribute"]] == vertex["value"]


def test_the_graph_has_the_tables_counts(frame):
    result = gc.CLICK(alpha=2.5).fit(frame).result_
    graph = result.to_networkx()

    linked = {*result.links.source, *result.links.target}
    assert len(graph) == len(linked) < frame.nunique().sum()
    for _, vertex in graph.nodes(data=True):
        assert vertex["support"] == rows_with(frame, vertex).sum()
        assert vertex["label"] == f"{vertex['attribute']}: {vertex['value']}"
        named = [
            str(cluster.number)
            for cluster in result.clusters
            if vertex["value"] in cluster.values.get(vertex["attribute"], ())
        ]
        assert vertex["clusters"] == ", ".join(named)
    assert graph.number_of_edges() == len(result.links) > 0
    for one, other, support in graph.edges(data="support"):
        both = rows_with(frame, graph.nodes[one]) & rows_with(frame, graph.nodes[other])
        assert support == both.sum()


def test_without_links_clusters_are_joined_to_their_traits(frame):
    result = gc.KModes(2).fit(frame).result_
    graph = result.to_igraph()

    assert set(graph.vs["kind"]) == {"value", "trait", "cluster"}
    for cluster in result.clusters:
        vertex = graph.vs.find(kind="cluster", value=str(cluster.number))
        assert vertex.degree() == len(cluster.traits)
        for trait in cluster.traits:
            end = graph.vs.find(attribute=trait.attribute, value=trait.words)
            edge = graph.es[graph.get_eid(vertex, end)]
            has_it = frame[trait.attribute].isin(trait.values)
            assert end["support"] == has_it.sum()
            assert edge["support"] == has_it[cluster.tids].sum()
            has_it = has_it.astype(float).where(frame[trait.attribute].notna())
            assert edge["lift"] == pytest.approx(has_it[cluster.tids].mean() / has_it.mean())


def test_the_plot_shows_shares_and_says_what_it_leaves_out(frame):
    result = gc.KModes(14).fit(frame).result_
    figure = result.plot()

    traits = [trait for cluster in result.clusters[:12] for trait in cluster.traits]
    assert list(figure.data[0].x) == [trait.share for trait in traits]
    assert list(figure.data[1].x) == [trait.overall for trait in traits]
    assert "first 12 of 14 clusters" in figure.layout.xaxis.title.text


def test_text_is_escaped_in_a_notebook():
    rows = [["<b>", "$1 to $2"]] * 20 + [["x" * 80, "y"]] * 20
    result = gc.CLICK(alpha=1.5).fit(pd.DataFrame(rows, columns=["<i>", "j"])).result_

    assert "&lt;i&gt;: &lt;b&gt;" in result._repr_html_()
    assert "x" * 80 in result._repr_html_()
    assert {"&lt;i&gt;: &lt;b&gt;", "j: &#36;1 to &#36;2"} < set(
        result.plot().layout.yaxis.ticktext
    )


def test_no_clusters_show_the_remark(frame):
    result = gc.CLICK(alpha=50).fit(frame).result_
    assert result.remark in result._repr_html_()
    assert result.remark[:30] in result.plot().layout.title.text
    assert result.to_igraph().ecount() == 0


def test_a_result_is_light_to_import():
    code = "import sys, graphclust.result; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"plotly", "igraph", "networkx", "numba", "sklearn"}.isdisjoint(loaded)


def test_jaccards_keep_the_best_and_the_good_and_refuse_endless_overlap():
    random = np.random.default_rng(0)
    ours, theirs = ([np.flatnonzero(row) for row in random.random((n, 30)) < 0.5] for n in (9, 7))
    every = np.array([[len({*a} & {*b}) / len({*a} | {*b}) for b in theirs] for a in ours])
    kept = every >= np.minimum(every.max(axis=1, keepdims=True), 0.45)
    assert jaccards(ours, theirs, np.ones(30), 0.45).toarray() == pytest.approx(every * kept)
    many = [np.arange(30)] * 10_000
    with pytest.raises(LimitError, match="overlap too much"):
        jaccards(many, many, np.ones(30))
