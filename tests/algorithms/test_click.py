import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from graphclust import CLICK, read_table
from graphclust.datasets import make_boxes
from graphclust.errors import LimitError
from graphclust.mining.density import Density
from graphclust.mining.merging import plan_merges
from tests.oracles import SlowClick

TABLE_1 = pd.DataFrame(
    map(str.split, ["a1 b1 c1", "a2 b3 c2", "a2 b3 c3", "a2 b1 c1", "a2 b3 c3", "a3 b3 c3"]),
    columns=["A1", "A2", "A3"],
)
L, H = (0, 9), (10, 19)


def box_of(cluster):
    return frozenset((name, value) for name, values in cluster.values.items() for value in values)


def ranges_of(model):
    """Each cluster as ranges by column, having checked that it has no gaps."""
    found = []
    for cluster in model.clusters_:
        sides = {name: sorted(map(int, values)) for name, values in cluster.values.items()}
        assert all(side == list(range(side[0], side[-1] + 1)) for side in sides.values())
        found.append({name: (side[0], side[-1]) for name, side in sides.items()})
    return sorted(found, key=lambda box: sorted(box.items()))


def named(*boxes):
    found = [{f"A{n + 1}": side for n, side in enumerate(box) if side} for box in boxes]
    return sorted(found, key=lambda box: sorted(box.items()))


@st.composite
def tables(draw):
    """Small skewed tables with blanks."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    n_rows = draw(st.integers(4, 40))
    columns = {}
    for position in range(draw(st.integers(2, 5))):
        values = np.array([None, *"wxyz"[: random.integers(1, 5)]])
        chances = np.array([0.1, *random.random(len(values) - 1) + 0.2])
        cells = random.choice(values, n_rows, p=chances / chances.sum())
        columns[f"c{position}"] = pd.Categorical([values[1], *cells])
    return pd.DataFrame(columns)


alphas = st.sampled_from([0.1, 0.5, 0.8, 1, 1.2, 2])
expectations = st.sampled_from(["uniform", "marginal"])


@pytest.mark.parametrize("vertical", [False, True])
@pytest.mark.parametrize(
    ("alpha", "edges", "expected"),
    [
        (
            0.5,
            12,
            {"a1 a2 b1 c1": 2, "a2 a3 b3 c3": 3, "a2 b3 c2 c3": 3, "a2 b1 b3": 4, "a2 c1 c2 c3": 4},
        ),
        (1, 8, {"a1 a2 c1": 2, "a2 a3 c3": 3, "a2 b3 c3": 2, "a2 c1 c2 c3": 4, "b1 c1": 2}),
        (2, 3, {"a2 b3 c3": 2}),
    ],
)
def test_the_papers_six_rows(alpha, edges, expected, vertical):
    model = CLICK(alpha, vertical=vertical).fit(TABLE_1)
    assert model.graph_.ecount() == edges
    found = {" ".join(sorted(v for _, v in box_of(c))): c.support for c in model.clusters_}
    assert found == expected


def test_vertices_carry_their_rows():
    vertex = CLICK(1).fit(TABLE_1).graph_.vs.find(value="b1")
    assert (vertex["attribute"], vertex["support"], list(vertex["tids"])) == ("A2", 2, [0, 3])


def test_the_papers_merging_example():
    table = read_table(TABLE_1)
    a2, b3, c3 = 1, 4, 7
    clusters = {(a2, b3): 3, (b3, c3): 3}
    # The union expects 1/3 of a row, so a weight of 4 passes up to α = 12 and no further.
    assert plan_merges(table, Density(table, 12), clusters, 0.5) == {(a2, b3, c3): list(clusters)}
    assert plan_merges(table, Density(table, 12.01), clusters, 0.5) == {}
    assert plan_merges(table, Density(table, 1), clusters, 0.51) == {}
    assert SlowClick(TABLE_1, 1).tids({("A1", "a2"), ("A2", "b3"), ("A3", "c3")}) == [2, 4]


def test_finds_the_cluster_that_the_papers_pruning_loses():
    model = CLICK(2).fit([[n, n] for n in (1, 2, 3)] * 10)
    assert [cluster.support for cluster in model.clusters_] == [10, 10, 10]


@pytest.mark.parametrize("vertical", [False, True])
@pytest.mark.parametrize(
    ("name", "alpha", "subspace", "edges", "candidates", "expected"),
    [
        ("votes", 0.1, False, 850, 24, (18, 347, 709)),
        ("votes", 0.1, True, 850, 37, (26, 377, 854)),
        ("mushroom", 0.4, False, 2203, 123, (23, 4768, 7740)),
        ("mushroom", 0.4, True, 2203, 632, (328, 8112, 98466)),
    ],
)
def test_public_data(labelled, name, alpha, subspace, edges, candidates, expected, vertical):
    frame, classes = labelled(name)
    model = CLICK(alpha, subspace=subspace, vertical=vertical).fit(frame)
    supports = [cluster.support for cluster in model.clusters_]
    assert (len(supports), np.sum(model.labels_ >= 0), sum(supports)) == expected
    assert model.graph_.ecount() == edges
    searched = model.result_.statistics["candidates"]
    assert searched < candidates if vertical else searched == candidates
    if name == "mushroom" and not subspace:
        assert all(classes.iloc[cluster.tids].nunique() == 1 for cluster in model.clusters_)


@pytest.mark.parametrize("seed", range(20))
def test_the_three_scenarios(seed):
    def found(boxes, **params):
        frame, _ = make_boxes(200_000, len(boxes[0]), boxes=boxes, random_state=seed)
        return ranges_of(CLICK(**params).fit(frame))

    assert found([[L, L], [H, H]]) == named([L, L], [H, H])
    assert found([[L, L], [(7, 16), H]]) == named([L, L], [(7, 16), H], [(7, 9), (0, 19)])
    third, full = [[L, L, L], [H, H, H], [L, H, H]], [[L, L, L], [(0, 19), H, H]]
    assert found(third, subspace=False) == named(*full)
    assert found(third) == named(*full, [L, (0, 19), None], [L, None, (0, 19)])


@pytest.mark.parametrize(
    "shape", [(10**6, 10, 100), (10**6, 50, 100), (10**6, 4, 500), (5 * 10**6, 10, 100)]
)
def test_the_papers_large_tables(shape):
    model = CLICK(subspace=False).fit(make_boxes(*shape)[0])
    assert ranges_of(model) == named([L] * shape[1], [H] * shape[1])


def test_without_edges_it_names_an_alpha_that_gives_some():
    frame, _ = make_boxes(10**6, 4, 50)
    model = CLICK().fit(frame)
    assert (model.graph_.ecount(), model.clusters_, set(model.labels_)) == (0, [], {-1})
    alpha = float(re.search(r"alpha of ([\d.]+)", model.result_.remark)[1])
    assert CLICK(alpha).fit(frame).graph_.ecount() > 0
    assert CLICK(alpha + 0.11).fit(frame).graph_.ecount() == 0


def test_the_threshold_is_strict_and_exact():
    # 0.7 × 40 / 4 is exactly 7, but not in floating point.
    rows = [["a", "x"]] * 7 + [["a", "y"]] * 8 + [["b", "x"]] * 12 + [["b", "y"]] * 13
    assert sorted(CLICK(0.7).fit(rows).graph_.es["support"]) == [8, 12, 13]


def test_unused_categories_do_not_count():
    padded = TABLE_1.astype({"A2": pd.CategoricalDtype(["b1", "b2", "b3"])})
    assert CLICK(1).fit(padded).clusters_ == CLICK(1).fit(TABLE_1).clusters_


@given(tables(), alphas, expectations, st.booleans())
def test_equals_the_definitions(frame, alpha, expectation, subspace):
    slow = SlowClick(frame, alpha, expectation)
    model = CLICK(alpha, subspace, expectation=expectation).fit(frame)
    names = list(zip(model.graph_.vs["attribute"], model.graph_.vs["value"], strict=True))
    assert {(names[u], names[v]) for u, v in model.graph_.get_edgelist()} == slow.edges()
    expected = slow.clusters(subspace)
    assert [box_of(cluster) for cluster in model.clusters_] == expected
    for cluster, box in zip(model.clusters_, expected, strict=True):
        assert cluster.tids.tolist() == slow.tids(box)
        assert cluster.lift == float(cluster.support / slow.expected(box))
    assert np.array_equal(model.predict(frame), model.labels_)


@given(tables(), alphas, st.sampled_from([0.01, 0.1, 0.3]))
def test_merging_equals_the_definitions(frame, alpha, min_support):
    slow = SlowClick(frame, alpha)
    assume(1 < len(slow.clusters()) <= 11)
    model = CLICK(alpha, min_support=min_support).fit(frame)
    assert list(map(box_of, model.clusters_)) == slow.merged(slow.clusters(), min_support)
    for cluster in model.clusters_:
        assert cluster.support == len(slow.tids(box_of(cluster)))
        assert not cluster.parts or box_of(cluster) == frozenset().union(
            *map(box_of, cluster.parts)
        )


@given(tables(), alphas, st.booleans())
def test_recovered_clusters_are_dense_and_cannot_take_a_value_back(frame, alpha, subspace):
    slow = SlowClick(frame, alpha)
    found = set(map(box_of, CLICK(alpha, subspace, recover=True).fit(frame).clusters_))
    assert found >= set(slow.clusters(subspace))
    for box in found - set(slow.clusters(subspace)):
        assert slow.is_dense(box)
        assert not any(box < other for other in found)
        assert any(
            box < clique and not any(slow.is_dense(box | {value}) for value in clique - box)
            for clique in slow.candidates(subspace)
        )


def test_recovery_finds_a_pair_inside_an_empty_triangle():
    rows = [["a", "b", None], ["a", None, "c"], [None, "b", "c"]] * 5 + [["a", "b", None]]
    assert CLICK(0.2).fit(rows).clusters_ == []
    (cluster,) = CLICK(0.2, recover=True).fit(rows).clusters_
    assert (sorted(cluster.values.values()), cluster.support) == ([("a",), ("b",)], 6)


@given(tables(), alphas, st.booleans(), st.booleans(), st.sampled_from([None, 0.1]), st.randoms())
def test_neither_vertical_nor_shuffling_changes_a_cluster(
    frame, alpha, subspace, recover, min_support, random
):
    model = CLICK(alpha, subspace, min_support, recover=recover)
    clusters, labels = model.fit(frame).clusters_, model.labels_
    rows, columns = (random.sample(range(size), size) for size in frame.shape)
    model.fit(frame.iloc[rows, columns])
    assert [(c.traits, c.support, c.lift) for c in model.clusters_] == [
        (c.traits, c.support, c.lift) for c in clusters
    ]
    assert np.array_equal(model.labels_, labels[rows])
    assert model.set_params(vertical=True).fit(frame).clusters_ == clusters


def test_a_search_past_its_limit_names_the_parameter():
    frame, _ = make_boxes(2000, 30, 20)
    with pytest.raises(LimitError, match="max_cliques"):
        CLICK(0.8, max_cliques=1000).fit(frame)


def test_a_lift_past_the_largest_float_stays_finite():
    (first, _) = CLICK(1.5).fit([["a"] * 1100, ["b"] * 1100] * 3).clusters_
    assert (first.support, np.isfinite(first.lift)) == (3, True)
