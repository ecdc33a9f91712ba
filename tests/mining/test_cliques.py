import signal
import subprocess
import sys
from collections import Counter
from itertools import combinations

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphclust import CLICK, maximal_cliques
from graphclust.errors import InputError, LimitError, ParameterError
from tests.oracles import maximal, subsets


def random_graph(sizes, density, seed):
    random = np.random.default_rng(seed)
    owners = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    linked = np.triu(random.random((len(owners),) * 2) < density) & (owners[:, None] != owners)
    return igraph.Graph(
        len(owners), np.argwhere(linked).tolist(), vertex_attrs={"attribute": owners.tolist()}
    )


def completed_edges(graph):
    owners = graph.vs["attribute"]
    pairs = combinations(range(len(owners)), 2)
    return set(graph.get_edgelist()) | {(u, v) for u, v in pairs if owners[u] == owners[v]}


def spanning(graph, cliques, full_space):
    owners = graph.vs["attribute"]
    least = max(len(set(owners)), 2) if full_space else 2
    return sorted(tuple(sorted(c)) for c in cliques if len({owners[v] for v in c}) >= least)


@given(
    st.lists(st.integers(1, 3), min_size=1, max_size=4),
    st.floats(0, 1),
    st.integers(0),
    st.booleans(),
)
def test_equals_brute_force(sizes, density, seed, full_space):
    graph = random_graph(sizes, density, seed)
    edges = completed_edges(graph)
    cliques = [
        chosen
        for chosen in subsets(range(graph.vcount()))
        if all(pair in edges for pair in combinations(sorted(chosen), 2))
    ]
    found = maximal_cliques(graph, full_space=full_space)
    assert sorted(found) == spanning(graph, maximal(cliques), full_space)


@given(
    st.lists(st.integers(1, 8), min_size=2, max_size=7),
    st.floats(0, 1),
    st.integers(0),
    st.booleans(),
)
def test_equals_igraph_and_networkx(sizes, density, seed, full_space):
    graph = random_graph(sizes, density, seed)
    edges = list(completed_edges(graph))
    found = sorted(maximal_cliques(graph, full_space=full_space))
    assert found == spanning(graph, igraph.Graph(edges).maximal_cliques(), full_space)
    assert found == spanning(graph, nx.find_cliques(nx.Graph(edges)), full_space)


@pytest.mark.parametrize("full_space", [False, True])
@pytest.mark.parametrize(
    ("sizes", "density"),
    [([300, 6, 3], 0.5), ([150, 150], 0.08), ([64, 64, 65], 0.15), ([1] * 70 + [60], 0.997)],
)
def test_bitsets_of_several_words(sizes, density, full_space):
    graph = random_graph(sizes, density, seed=1)
    expected = igraph.Graph(list(completed_edges(graph))).maximal_cliques()
    found = maximal_cliques(graph, full_space=full_space)
    assert sorted(found) == spanning(graph, expected, full_space)


def large_enough(graph, cliques, sizes):
    counts = (Counter(graph.vs[clique]["attribute"]) for clique in cliques)
    return [
        clique
        for clique, count in zip(cliques, counts, strict=True)
        if all(n >= sizes[part] for part, n in count.items())
    ]


@given(
    st.lists(st.tuples(st.integers(1, 8), st.integers(1, 3)), min_size=2, max_size=4),
    st.floats(0.3, 1),
    st.integers(0),
    st.booleans(),
)
def test_min_size_keeps_just_the_cliques_that_a_filter_would(parts, density, seed, full_space):
    graph = random_graph([n for n, _ in parts], density, seed)
    every = igraph.Graph(list(completed_edges(graph))).maximal_cliques()
    every, sizes = spanning(graph, every, full_space), dict(enumerate(least for _, least in parts))
    found = maximal_cliques(graph, min_size=sizes, full_space=full_space)
    assert sorted(found) == large_enough(graph, every, sizes)
    found = maximal_cliques(graph, min_size=2, full_space=full_space)
    assert sorted(found) == large_enough(graph, every, dict.fromkeys(sizes, 2))


@pytest.mark.parametrize(("sizes", "density"), [([300, 14], 0.5), ([100, 80, 3], 0.15)])
def test_min_size_with_bitsets_of_several_words(sizes, density):
    graph = random_graph(sizes, density, seed=2)
    expected = large_enough(graph, sorted(maximal_cliques(graph)), [3, 3, 3])
    assert sorted(maximal_cliques(graph, min_size=3)) == expected != []


def test_min_size_prunes_a_search_that_would_never_end():
    """Of the 2 ** 40 cliques, each with 40 vertices, none has 39 on both sides."""
    edges = [(u, 40 + v) for u in range(40) for v in range(40) if u != v]
    graph = igraph.Graph(edges, vertex_attrs={"side": [0] * 40 + [1] * 40})
    assert len(maximal_cliques(graph, by="side", min_size={0: 38, 1: 2}, max_cliques=780)) == 780
    assert len(maximal_cliques(graph, by="side", min_size=39)) == 0
    with pytest.raises(LimitError, match="Raise min_size") as refusal:
        maximal_cliques(graph, by="side", max_cliques=780)
    assert "alpha" not in str(refusal.value)


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph])
def test_networkx_gives_its_own_nodes(kind):
    women = nx.davis_southern_women_graph()
    completed = nx.Graph(women)
    for side in ("top", "bottom"):
        completed.add_edges_from(combinations(women.graph[side], 2))
    sides = ({*clique} & {*women.graph["top"]} for clique in nx.find_cliques(completed))
    expected = {
        frozenset(clique)
        for clique, top in zip(nx.find_cliques(completed), sides, strict=True)
        if 3 <= len(top) <= len(clique) - 3
    }
    found = maximal_cliques(kind(women), by="bipartite", min_size=3)
    assert len(found) == 22
    assert set(map(frozenset, found)) == expected


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({}, InputError, "no attribute 'attribute'. by= names .*bipartite"),
        ({"by": "bipartite", "min_size": 0}, ParameterError, "min_size must be a whole number"),
        ({"by": "bipartite", "min_size": {0: 1.5}}, ParameterError, "not 1.5"),
        ({"by": "bipartite", "min_size": {"men": 2}}, ParameterError, "the parts are 0, 1"),
        ({"by": "bipartite", "max_cliques": "many"}, ParameterError, "max_cliques must be"),
    ],
)
def test_mistakes_are_told_in_the_terms_of_a_graph(options, error, words):
    with pytest.raises(error, match=words):
        maximal_cliques(nx.davis_southern_women_graph(), **options)
    with pytest.raises(InputError, match="igraph or NetworkX, not a list"):
        maximal_cliques([(0, 1)])


def one_of_each_pair(n_pairs):
    """2 ** n_pairs cliques: each takes one vertex of every unlinked pair."""
    edges = [(u, v) for u, v in combinations(range(2 * n_pairs), 2) if u // 2 != v // 2]
    return igraph.Graph(edges, vertex_attrs={"attribute": range(2 * n_pairs)})


def test_more_cliques_than_the_first_buffer_holds():
    found = maximal_cliques(one_of_each_pair(19), max_cliques=2**19)
    codes = np.add.reduceat(1 << found.members.astype(np.int64), found.starts[:-1])
    assert len(np.unique(codes)) == len(found) == 2**19


def test_the_limit_is_exact_and_named():
    assert len(maximal_cliques(one_of_each_pair(5), max_cliques=32)) == 32
    for n_pairs in (5, 60):
        with pytest.raises(LimitError, match="max_cliques=31"):
            maximal_cliques(one_of_each_pair(n_pairs), max_cliques=31)


def test_loops_repeats_and_edges_within_an_attribute_are_ignored():
    edges = [(0, 0), (0, 1), (0, 2), (2, 0), (2, 1)]
    graph = igraph.Graph(4, edges, directed=True, vertex_attrs={"attribute": list("aabb")})
    assert list(maximal_cliques(graph)) == [(0, 1, 2)]
    assert list(maximal_cliques(igraph.Graph())) == []


def test_vertices_need_an_attribute():
    with pytest.raises(InputError, match="'attribute'"):
        maximal_cliques(igraph.Graph([(0, 1)]))
    with pytest.raises(InputError, match="'attribute'"):
        maximal_cliques(igraph.Graph([(0, 1)], vertex_attrs={"attribute": ["a", None]}))


@pytest.mark.parametrize("name", ["part", "tids", "value", "support", "name", "type"])
def test_a_users_other_properties_count_only_when_named(name):
    graph, other = random_graph([5, 5, 5], 0.5, seed=0), [str(v % 2) for v in range(15)]
    expected = sorted(maximal_cliques(graph))
    graph.vs[name] = other
    assert sorted(maximal_cliques(graph)) == expected
    by_other = sorted(maximal_cliques(graph, by=name))
    graph.vs["attribute"] = other
    assert by_other == sorted(maximal_cliques(graph)) != expected


def test_the_options_of_a_set_are_parts_of_their_own():
    graph = CLICK(alpha=1.1).fit([{"tea", "scone"}] * 30 + [{"soap", "towel"}] * 30).graph_
    graph.vs["part"] = "mine"
    found = {frozenset(graph.vs[clique]["value"]) for clique in maximal_cliques(graph)}
    assert found == {frozenset(["tea", "scone"]), frozenset(["soap", "towel"])}


ENDLESS_SEARCH = """
from tests.mining.test_cliques import *
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits "ignore"
maximal_cliques(one_of_each_pair(2))
graph = random_graph([8] * 60, 0.88, seed=0)
print("searching", flush=True)
maximal_cliques(graph, full_space=True, max_cliques=10**15)
"""


def test_ctrl_c_stops_a_search(pytestconfig):
    with subprocess.Popen(
        [sys.executable, "-c", ENDLESS_SEARCH],
        cwd=pytestconfig.rootpath,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(1)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=20)[1]
        finally:
            process.kill()
