from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from math import prod

import numpy as np
import pandas as pd
import pytest

from graphclust.algorithms.baselines.cactus import CACTUS
from graphclust.algorithms.click import CLICK
from graphclust.datasets import make_boxes
from graphclust.errors import LimitError
from tests.algorithms.categorical import item_sets, noisy_groups

L, H = (0, 9), (10, 19)


def boxes_of(model):
    return {
        frozenset((name, value) for name, side in each.values.items() for value in side): (
            each.tids.tolist()
        )
        for each in model.clusters_
    }


def slow_cactus(frame, alpha, kappa, least):
    """Tries every distinguishing set, and every combination of projections."""
    rows, names, alpha = item_sets(frame), list(frame), Fraction(str(alpha))
    domains = {name: {(name, value) for value in frame[name].dropna()} for name in names}
    counts = Counter(pair for row in rows for pair in product(row, row))

    def strong(a, b):
        return counts[a, b] * len(domains[a[0]]) * len(domains[b[0]]) > alpha * len(rows)

    def family(name, other):
        for size in range(1, kappa + 1):
            for chosen in combinations(domains[name], size):
                siblings = [b for b in domains[other] if all(strong(a, b) for a in chosen)]
                if siblings:
                    yield frozenset(a for a in domains[name] if all(strong(a, b) for b in siblings))

    def projections(name):
        families = [set(family(name, other)) for other in names if other != name]
        joined = {frozenset.intersection(*sets) for sets in product(*families)}
        return [each for each in joined if len(each) >= least]

    dense = {}
    for length in range(2, len(names) + 1):
        for sides in product(*map(projections, names[:length])):
            if all(strong(a, b) for x, y in combinations(sides, 2) for a in x for b in y):
                held = [i for i, row in enumerate(rows) if all(row & side for side in sides)]
                share = prod(
                    Fraction(len(side), len(domains[name]))
                    for side, name in zip(sides, names, strict=False)
                )
                if len(held) > alpha * len(rows) * share:
                    dense[frozenset().union(*sides)] = held
    return {box: held for box, held in dense.items() if not any(box < other for other in dense)}


@pytest.mark.parametrize(("kappa", "least"), [(1, 1), (2, 1), (3, 1), (1, 2), (3, 2)])
@pytest.mark.parametrize("seed", range(4))
def test_equals_the_definition(seed, kappa, least):
    frame, _ = noisy_groups(seed, 150, 2 + seed % 3, 4, 5, noise=0.7, blank=0.05 * (seed % 2))
    expected = slow_cactus(frame, 0.8, kappa, least)
    model = CACTUS(0.8, kappa, min_projection_size=least).fit(frame)
    assert expected
    assert boxes_of(model) == expected
    assert CACTUS._from_result(model.result_).predict(frame).tolist() == model.labels_.tolist()


@pytest.mark.parametrize(
    ("planted", "expected"),
    [
        ([[L, L], [H, H]], [[L, L], [H, H]]),
        ([[L, L], [(7, 16), H]], [[L, L], [(7, 16), H], [(7, 9), (0, 19)]]),
        ([[L, L, L], [H, H, H], [L, H, H]], [[L, L, L], [(0, 19), H, H]]),
    ],
)
def test_the_three_scenarios_equal_click(planted, expected):
    frame, _ = make_boxes(200_000, len(planted[0]), boxes=planted)
    found = boxes_of(CACTUS().fit(frame))
    assert set(found) == {
        frozenset(
            (name, str(value))
            for name, (low, high) in zip(frame, box, strict=True)
            for value in range(low, high + 1)
        )
        for box in expected
    }
    assert found == boxes_of(CLICK(subspace=False).fit(frame))


def test_yes_or_no_data_needs_projections_of_one_value():
    rows = [["y", "y", "y"]] * 6 + [["n", "n", "n"]] * 4
    assert "min_projection_size" in CACTUS(1.5).fit(rows).result_.remark
    assert CACTUS(1.5, min_projection_size=1).fit(rows).labels_.tolist() == [0] * 6 + [1] * 4


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([["a"], ["b"], ["a"]], "only one"),
        ([["a", "x"]], "lift above 1"),
        ([["a", "x"]] * 9, "lift above 1"),
        ([["a", None], [None, "x"]] * 3, "No row has values in two columns"),
    ],
)
def test_finding_nothing_is_explained(rows, reason):
    model = CACTUS().fit(rows)
    assert model.predict(rows).tolist() == model.labels_.tolist() == [-1] * len(rows)
    assert reason in model.result_.remark


def test_two_columns_of_19_000_values():
    firsts = np.repeat(np.arange(19_000), 2)
    frame = pd.DataFrame({"a": firsts, "b": firsts // 2 * 2 + np.tile([0, 1], 19_000)})
    assert [each.support for each in CACTUS().fit(frame.astype("category")).clusters_] == [4] * 9500


def test_a_blow_up_is_refused():
    frame, _ = make_boxes(30_000, 4, boxes=[])
    with pytest.raises(LimitError, match="max_candidates"):
        CACTUS(alpha=1).fit(frame)


def test_boxes_count_towards_the_limit():
    rows = [[value] * 4 for value in "abcde"] * 3
    model = CACTUS(min_projection_size=1, max_candidates=15).fit(rows)
    assert model.result_.statistics["candidates"] == 15
    with pytest.raises(LimitError, match="max_candidates=14"):
        model.set_params(max_candidates=14).fit(rows)
