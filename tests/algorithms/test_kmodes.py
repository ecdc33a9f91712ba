import numpy as np
import pandas as pd
import pytest

from graphclust.algorithms.baselines.kmodes import KModes, _descend
from tests.algorithms.categorical import by_class, item_sets, noisy_groups


def test_soybean(labelled):
    frame, classes = labelled("soybean-small")
    found = by_class(KModes(4).fit(frame), classes)
    assert [sum(row) for row in found] == [max(row) for row in found] == [17, 10, 10, 10]


def test_votes(labelled):
    frame, party = labelled("votes")
    model = KModes(2).fit(frame)
    assert model.result_.statistics["cost"] == 1701
    assert by_class(model, party) == [(223, 15), (44, 153)]


@pytest.mark.parametrize("init", ["cao", "huang"])
@pytest.mark.parametrize("seed", range(6))
def test_no_row_and_no_mode_can_improve(init, seed):
    frame, _ = noisy_groups(seed, noise=0.7, blank=0.1 * (seed % 3))
    model = KModes(2 + seed, init=init, n_init=2).fit(frame)
    modes = item_sets(model.modes_)
    distances = np.array([[len(row - mode) for mode in modes] for row in item_sets(frame)])
    own = distances[np.arange(len(frame)), model.labels_]
    assert len(modes) == 2 + seed
    assert own.tolist() == distances.min(axis=1).tolist()
    assert model.result_.statistics["cost"] == own.sum()
    for label, rows in frame.groupby(model.labels_):
        for name in rows.dropna(axis=1, how="all"):
            assert model.modes_.loc[label, name] in rows[name].mode().tolist()


def test_cao_starts_from_the_densest_row_then_dense_and_far():
    # "zzz" is farthest from "aaa", but 2 × the density of "abb" is more than 3 × its own.
    rows = [list(word) for word in ["zzz"] + ["aab"] + ["abb"] * 4 + ["aaa"] * 9]
    assert {"".join(mode) for mode in KModes(2).fit(rows).modes_.to_numpy()} == {"aaa", "abb"}


def test_more_starts_never_cost_more():
    frame, _ = noisy_groups(0, noise=0.8)
    costs = [
        KModes(6, init="huang", n_init=n).fit(frame).result_.statistics["cost"] for n in (1, 4, 20)
    ]
    assert costs[0] >= costs[1] >= costs[2]
    assert costs[0] > costs[2]


def test_an_empty_cluster_is_refilled():
    rows = np.array([[0, 2]] * 5 + [[1, 3]] * 2, dtype=np.int32)
    found = _descend(
        rows, np.ones(7, int), rows[:2], np.array([0, 2, 4]), 100, np.random.default_rng(0)
    )
    assert (found.groups.tolist(), found.cost, found.converged) == ([0] * 5 + [1] * 2, 0, True)


def test_blanks_are_never_a_mode():
    frame = pd.DataFrame({"a": ["x"] * 4 + ["y"] * 2, "b": [None] * 3 + ["p", None, None]})
    modes = KModes(2).fit(frame).modes_
    assert modes.fillna("").to_numpy().tolist() == [["x", "p"], ["y", ""]]


def test_stopping_early_is_reported():
    frame, _ = noisy_groups(1, 600, 12, noise=0.8)
    result = KModes(5, max_iter=1).fit(frame).result_
    assert not result.statistics["converged"]
    assert "max_iter" in result.remark
