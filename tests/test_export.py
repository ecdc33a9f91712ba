import json
from dataclasses import replace

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphclust as gc
from graphclust.errors import GraphClustError
from graphclust.mining.links import Links
from graphclust.output.tables import write_frame
from graphclust.table.schema import Attribute
from tests.stores.samples import Elsewhere


@pytest.fixture(scope="module")
def store(customers, tmp_path_factory):
    with gc.open_store(tmp_path_factory.mktemp("export") / "store.db") as store:
        store.cluster("far", gc.CLICK(), source=Elsewhere(gc.read_table(customers)))
        store.cluster(source=customers, estimator=gc.CLICK(alpha=2.5), label="persona")
        yield store


@pytest.fixture(scope="module")
def run(store):
    return store.run()


def test_rows_are_the_input_with_a_cluster(store, run, customers, tmp_path):
    store.export(run, tmp_path / "rows.csv")
    expected = pd.read_csv(customers, dtype=str).assign(cluster=run.labels.astype(str))
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "rows.csv", dtype=str), expected)


def test_the_cluster_table(store, run, tmp_path):
    store.export(run, tmp_path / "clusters.csv", "clusters")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "clusters.csv"), run.summary())


def test_json_is_strict(store, run, tmp_path):
    run = replace(run, clusters=(replace(run.clusters[0], lift=float("inf")),))
    store.export(run, tmp_path / "run.JSON")
    written = json.loads((tmp_path / "run.JSON").read_text(), parse_constant=pytest.fail)
    assert written["run"] == run.id
    assert written["clusters"][0]["support"] == run.clusters[0].support
    assert written["clusters"][0]["lift"] is None


def test_graphml_opens_in_igraph_and_networkx(store, run, tmp_path):
    store.export(run, tmp_path / "graph.graphml")
    expected = run.to_igraph()
    by_igraph = igraph.Graph.Read_GraphML(str(tmp_path / "graph.graphml"))
    by_networkx = nx.read_graphml(tmp_path / "graph.graphml")

    assert not by_networkx.is_directed()
    assert by_igraph.get_edgelist() == expected.get_edgelist() != []
    assert by_igraph.es["lift"] == pytest.approx(expected.es["lift"])
    assert by_networkx.size("support") == sum(expected.es["support"])
    for name in ("attribute", "value", "support", "label", "clusters"):
        assert by_igraph.vs[name] == expected.vs[name]
        assert [value for _, value in by_networkx.nodes(name, default="")] == expected.vs[name]


@given(st.text(st.characters() | st.sampled_from("\0\x1b\x7f<&]>\ud800\uffff"), min_size=1))
def test_any_text_gives_valid_graphml(store, run, tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "text.graphml"
    schema = (Attribute(text, "nominal", "feature", (f"a{text}z", "b"), (1, 1)),)
    links = Links(*np.array([[0], [1], [1], [1]]))
    store.export(replace(run, schema=schema, links=links, clusters=()), path)

    [(_, value), _] = nx.read_graphml(path).nodes("value")
    assert igraph.Graph.Read_GraphML(str(path)).vcount() == 2
    assert value == f"a{text}z" or not text.isprintable()


@pytest.mark.parametrize(
    ("name", "what", "message"),
    [
        ("a.csv", None, "stayed on a Dask cluster"),
        ("a.csv", "graph", r"\.graphml"),
        ("a.csv", "json", r"\.json"),
        ("a.json", "clusters", r"\.csv"),
        ("a.csv", "cluster", "Did you mean 'clusters'"),
    ],
)
def test_a_mistake_writes_nothing(store, run, tmp_path, name, what, message):
    with pytest.raises(GraphClustError, match=message):
        store.export("far", tmp_path / name, what)
    assert list(tmp_path.iterdir()) == []


def test_json_lines_read_back_with_their_text_lists_and_blanks(tmp_path):
    frame = pd.DataFrame({"a": ['é"\n=1', None], "n": [1.5, None], "s": [["x", "y"], []]})
    write_frame(frame, tmp_path / "rows.jsonl")
    lines = (tmp_path / "rows.jsonl").read_text(encoding="utf-8").splitlines()
    assert list(map(json.loads, lines)) == [
        {"a": 'é"\n=1', "n": 1.5, "s": ["x", "y"]},
        {"a": None, "n": None, "s": []},
    ]
