"""What k-modes, COOLCAT, ROCK and STIRR promise alike."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from graphclust.algorithms.baselines.coolcat import COOLCAT
from graphclust.algorithms.baselines.kmodes import KModes
from graphclust.algorithms.baselines.rock import ROCK
from graphclust.algorithms.baselines.stirr import STIRR
from graphclust.errors import LimitError
from graphclust.sources import read_table
from tests.algorithms.categorical import noisy_groups, partition

COUNTED = [KModes(3), KModes(3, init="huang"), COOLCAT(3), ROCK(3), ROCK(3, sample_size=80)]


@pytest.fixture(params=[*COUNTED, STIRR(3)], ids=repr)
def model(request):
    return clone(request.param)


@pytest.fixture(params=COUNTED, ids=repr)
def counted_model(request):
    return clone(request.param)


@pytest.fixture(scope="module")
def many_values():
    random = np.random.default_rng(0)
    names = np.tile(np.arange(19_000), 3)
    columns = {"first": names, "second": random.permutation(names), "third": names % 3}
    return read_table(pd.DataFrame(columns).astype("category"))


@pytest.mark.parametrize("seed", range(3))
def test_planted_groups_are_found(counted_model, seed):
    frame, groups = noisy_groups(seed, 200, 16, n_values=8, noise=0.1, blank=0.03)
    assert adjusted_rand_score(groups, counted_model.fit(frame).labels_) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_stored_result_repeats_the_labels_in_any_row_order(model, seed):
    frame, _ = noisy_groups(seed, noise=0.6, blank=0.15)
    labels = model.fit(frame).labels_
    stored = type(model)._from_result(model.result_)
    assert stored.predict(frame[::-1]).tolist() == labels[::-1].tolist()
    assert clone(model).fit(frame).labels_.tolist() == labels.tolist()
    assert all(array.dtype.kind in "if" for array in model.result_.model.values())


def test_blank_rows_are_in_no_cluster_and_change_nothing(model):
    frame, _ = noisy_groups(0)
    expected = model.fit(frame).labels_.tolist()
    labels = model.fit(frame.reindex(range(-5, len(frame)))).labels_
    assert labels.tolist() == [-1] * 5 + expected


def test_a_row_of_unseen_values_is_in_no_cluster(model):
    frame, _ = noisy_groups(0)
    new = frame[:2].copy()
    new.iloc[0] = "unseen"
    assert model.fit(frame).predict(new).tolist() == [-1, model.labels_[1]]


def test_equal_rows_make_one_cluster(model):
    model.fit([["a", "b", "c"]] * 30)
    assert model.labels_.tolist() == [0] * 30
    assert model.result_.remark


def test_one_row_is_explained(model):
    model.fit([["a", "b"]])
    assert model.labels_.tolist() == [-1 if isinstance(model, ROCK) else 0]
    assert model.result_.remark


def test_one_column_parts_by_value(counted_model):
    values = ["a", "b", "c", "a", "b", "a"] * 5
    assert partition(counted_model.fit([[v] for v in values]).labels_) == partition(values)


def test_more_clusters_than_distinct_rows(counted_model):
    counted_model.set_params(n_clusters=50).fit([["a", "x"]] * 7 + [["b", "y"]] * 5)
    assert counted_model.labels_.tolist() == [0] * 7 + [1] * 5
    assert "2 clusters of the 50" in counted_model.result_.remark


@pytest.mark.parametrize(
    "model",
    [KModes(3), COOLCAT(3), ROCK(3, theta=0.2, sample_size=200), STIRR(max_iter=3)],
    ids=repr,
)
def test_large_domains_take_little_memory(model, many_values):
    model.fit(noisy_groups(0)[0])  # compiling takes memory too
    tracemalloc.start()
    try:
        model.fit(many_values)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert model.result_.attributes[0].supports == (3,) * 19_000
    assert peak < 19_000**2 / 4


@pytest.mark.parametrize("estimator", [KModes, COOLCAT])
def test_too_many_counts_are_refused(estimator, many_values):
    with pytest.raises(LimitError, match="Lower n_clusters"):
        estimator(1_000).fit(many_values)
