import math
import re
from collections import Counter
from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphclust.algorithms.baselines._grid.dense_units import dense_levels
from graphclust.algorithms.baselines.clique import CLIQUE
from graphclust.datasets import make_grid_clusters
from graphclust.errors import LimitError


def random_cells(seed, n_rows, xi, missing=0.1):
    """Skewed intervals, columns × rows, with -1 for missing."""
    random = np.random.default_rng(seed)
    chances = random.dirichlet(np.ones(xi), size=4) * (1 - missing)
    cells = [random.choice(np.arange(-1, xi), n_rows, p=[missing, *each]) for each in chances]
    return np.array(cells, dtype=np.int32)


def brute_force_units(cells, least):
    """The rows of each dense unit, a unit being a tuple of (column, interval)."""
    rows = {}
    for number, row in enumerate(cells.T.tolist()):
        known = [pair for pair in enumerate(row) if pair[1] >= 0]
        for size in range(1, len(known) + 1):
            for unit in combinations(known, size):
                rows.setdefault(unit, []).append(number)
    return {unit: inside for unit, inside in rows.items() if len(inside) >= least}


def found_units(cells, least, prune=False):
    counts = [np.bincount(each[each >= 0], minlength=cells.max() + 1) for each in cells]
    return {
        tuple(zip(columns, intervals, strict=True)): support
        for level in dense_levels(
            list(cells), counts, [np.full(cells.max() + 1, least)] * len(cells), "tau", prune
        )
        for columns, intervals, support in zip(
            level.columns.tolist(), level.intervals.tolist(), level.supports, strict=True
        )
    }


def boxes_of(cluster, frame):
    """The rows of each term of a formula, as pandas evaluates it."""
    terms = cluster.formula.replace("≤", "<=").split(" or ")
    return [set(np.flatnonzero(frame.eval(term))) for term in terms]


def in_cells(cells, rows_a_cell=30):
    """Rows in the given cells of a 10 × 10 grid, and one in each of two corners."""
    inside = np.repeat(cells, rows_a_cell, axis=0) + 0.5
    return pd.DataFrame([*inside, (0, 0), (10, 10)], columns=["x", "y"])


@given(st.integers(0, 999), st.integers(1, 700), st.integers(2, 40), st.integers(1, 12))
def test_dense_units_equal_brute_force(seed, n_rows, xi, least):
    cells = random_cells(seed, n_rows, xi)
    expected = {unit: len(rows) for unit, rows in brute_force_units(cells, least).items()}
    assert found_units(cells, least) == expected


@given(st.integers(0, 999), st.integers(1, 8))
def test_pruning_extends_only_the_subspaces_above_the_cheapest_cut(seed, least):
    def bits(group):
        mean = math.ceil(np.mean(group)) if group else 1
        return math.log2(mean) + sum(math.log2(abs(x - mean) or 1) for x in group)

    cells = random_cells(seed, 150, 5)
    dense, expected, seeds = brute_force_units(cells, least), {}, {()}
    for size in range(1, 5):
        level = {
            unit: len(rows)
            for unit, rows in dense.items()
            if len(unit) == size and seeds.issuperset(combinations(unit, size - 1))
        }
        if not level:
            break
        expected |= level
        coverage = Counter()
        for unit, support in level.items():
            coverage[tuple(dict(unit))] += support
        totals = sorted(coverage.values())
        cut = min(
            totals,
            key=lambda x: bits([t for t in totals if t < x]) + bits([t for t in totals if t >= x]),
        )
        seeds = {unit for unit in level if coverage[tuple(dict(unit))] >= cut}
    assert found_units(cells, least, prune=True) == expected


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("tau", [0.01, 0.05])
def test_clusters_are_the_connected_units_and_formulas_are_exact_and_irredundant(seed, tau):
    cells = random_cells(seed, 300, 5)[:3]
    cells[:, :2] = 0, 4
    numbers = np.where(cells < 0, np.nan, cells + np.random.default_rng(0).random(cells.shape))
    numbers[:, :2] = 0, 5
    frame = pd.DataFrame(numbers.T * math.pi - 7, columns=list("abc"))
    units = brute_force_units(cells, math.floor(Fraction(str(tau)) * 300) + 1)
    graph = nx.Graph()
    graph.add_nodes_from(units)
    for unit in units:
        for at, (column, interval) in enumerate(unit):
            if (beside := (*unit[:at], (column, interval + 1), *unit[at + 1 :])) in units:
                graph.add_edge(unit, beside)
    expected = [
        (["abc"[column] for column, _ in min(part)], sorted(r for u in part for r in units[u]))
        for part in nx.connected_components(graph)
    ]

    clusters = CLIQUE(xi=5, tau=tau, show_all=True).fit(frame).clusters_
    assert sorted((sorted(c.values), c.tids.tolist()) for c in clusters) == sorted(expected)
    for cluster in clusters:
        boxes = boxes_of(cluster, frame)
        assert set().union(*boxes) == set(cluster.tids)
        assert all(box.difference(*(b for b in boxes if b is not box)) for box in boxes)


def test_an_l_shape_needs_two_boxes():
    (cluster,) = CLIQUE(tau=0.1).fit(in_cells([(2, 2), (2, 3), (2, 4), (3, 2), (4, 2)])).clusters_
    assert set(cluster.formula.split(" or ")) == {
        "(2 ≤ x < 5 and 2 ≤ y < 3)",
        "(2 ≤ x < 3 and 2 ≤ y < 5)",
    }
    assert cluster.values == {"x": ("2–5",), "y": ("2–5",)}
    assert cluster.lift == pytest.approx(150 / 152 / 0.05)


def test_cells_that_meet_at_a_corner_are_separate_clusters():
    assert len(CLIQUE(tau=0.1).fit(in_cells([(2, 2), (3, 3)])).clusters_) == 2


def test_a_cell_must_exceed_tau_exactly():
    frame = pd.DataFrame({"x": [0.5] * 29 + list(np.linspace(2, 9, 71))})
    assert CLIQUE(tau=0.28).fit(frame).clusters_[0].support == 29
    assert not CLIQUE(tau=0.29).fit(frame).clusters_


def test_a_number_on_a_bound_belongs_above_it():
    (cluster,) = CLIQUE(tau=0.5).fit(pd.DataFrame({"x": [0, 0.3, 0.3, 0.3, 1]})).clusters_
    assert cluster.formula == "0.3 ≤ x < 0.4"


@pytest.mark.parametrize("tau", [0.05, 0.07], ids=["whole cylinders", "ragged cylinders"])
def test_projections_and_cylinders_are_hidden_unless_asked_for(tau):
    frame, planted = make_grid_clusters(5_000, 6, n_dimensions=(3,), noise=0.3)
    (cluster,) = CLIQUE(tau=tau).fit(frame).clusters_
    assert sorted(cluster.values) == frame.attrs["dimensions"][0]
    assert np.isin(np.flatnonzero(planted == 0), cluster.tids).mean() > 0.99
    everything = CLIQUE(tau=tau, show_all=True).fit(frame).clusters_
    assert {len(each.values) for each in everything} == {1, 2, 3, 4}


def test_five_planted_boxes_are_found_at_a_low_tau():
    frame, _ = make_grid_clusters(20_000, 15, n_dimensions=[5] * 5)
    first = CLIQUE(tau=0.03).fit(frame).clusters_[:5]
    assert {frozenset(c.values) for c in first} == set(map(frozenset, frame.attrs["dimensions"]))


def test_categories_are_never_adjacent():
    frame = pd.DataFrame({"kind": list("aabb") * 10, "size": [1.0, 1.5, 1.2, 9.0] * 10})
    formulas = [each.formula for each in CLIQUE(xi=2, tau=0.3).fit(frame).clusters_]
    assert formulas == ["kind = a and 1 ≤ size < 5", "kind = b"]


def test_a_number_outside_the_fitted_range_is_in_no_cell():
    model = CLIQUE(xi=2, tau=0.5).fit(pd.DataFrame({"x": np.linspace(0, 1, 50) ** 0.3}))
    assert model.predict(pd.DataFrame({"x": [0.9, 1.0, 1.1, -5]})).tolist() == [0, 0, -1, -1]


@pytest.mark.parametrize(
    ("shape", "xi", "things"),
    [
        ((2_000, 30), 1_000, "dense intervals"),
        ((2_000, 80), 10, "candidate units"),
        ((2_000, 50), 10, "dense units"),
        ((12_000, 2), 1_000, "clusters"),
    ],
)
def test_a_tiny_tau_is_refused(shape, xi, things):
    with pytest.raises(LimitError, match=f"{things}.*Raise tau"):
        CLIQUE(xi, 1e-9).fit(np.random.default_rng(0).random(shape))


def test_an_empty_result_says_which_way_to_move_tau():
    frame, _ = make_grid_clusters(4_000, 8, n_dimensions=(3,), noise=0.92)
    remark = CLIQUE().fit(frame).result_.remark
    advised = float(re.search(r"Try tau=([\d.]+),", remark)[1])
    assert {*CLIQUE(tau=advised).fit(frame).clusters_[0].values} == {*frame.attrs["dimensions"][0]}
    even = np.random.default_rng(0).random((1_000, 2))
    assert "Raise tau" in CLIQUE(tau=0.05).fit(even).result_.remark
