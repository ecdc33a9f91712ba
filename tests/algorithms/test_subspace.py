"""What holds for all three numeric algorithms."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from graphclust.algorithms.baselines.clique import CLIQUE
from graphclust.algorithms.baselines.findit import FINDIT
from graphclust.algorithms.baselines.kmodes import KModes
from graphclust.algorithms.baselines.proclus import PROCLUS
from graphclust.datasets import make_grid_clusters
from graphclust.sources import read_table
from tests.algorithms.numeric import found_dimensions, planted_dimensions

pytestmark = pytest.mark.filterwarnings("error")

EACH = pytest.mark.parametrize(
    "make", [CLIQUE, partial(PROCLUS, 2), partial(FINDIT, 150)], ids=["clique", "proclus", "findit"]
)


@pytest.fixture
def boxes():
    return make_grid_clusters(1_000, 12, n_dimensions=(4, 4), noise=0.02)


def test_proclus_finds_the_wide_seven_dimensional_cluster_that_clique_misses():
    frame, planted = make_grid_clusters(100_000, 50, n_dimensions=(5, 7), widths=(1, 2))
    table = read_table(frame)
    proclus = PROCLUS(2, 6).fit(table)
    assert found_dimensions(proclus) == planted_dimensions(frame)
    assert adjusted_rand_score(planted[planted >= 0], proclus.labels_[planted >= 0]) > 0.99
    several = [names for names in found_dimensions(CLIQUE(tau=0.2).fit(table)) if len(names) > 1]
    assert several == [sorted(frame.attrs["dimensions"][0])]


def test_clique_finds_that_cluster_when_it_is_one_cell_wide():
    frame, _ = make_grid_clusters(5_000, 50, n_dimensions=(5, 7), widths=(1, 1))
    assert found_dimensions(CLIQUE(tau=0.2).fit(frame)) == planted_dimensions(frame)


@EACH
def test_units_and_constant_or_blank_columns_change_nothing(make, boxes):
    frame, _ = boxes
    changed = (frame * 10.0 ** np.arange(-12, 12, 2)).assign(one=1.5, word="same", blank=np.nan)
    changed["A7"] += 1e9
    plain, model = make().fit(frame), make().fit(changed)
    assert found_dimensions(model) == planted_dimensions(frame)
    assert adjusted_rand_score(plain.labels_, model.labels_) > 0.99


@pytest.mark.parametrize("make", [partial(PROCLUS, 2), partial(FINDIT, 150)])
def test_a_stray_cell_does_not_flatten_its_column(make, boxes):
    frame, _ = boxes
    frame.iloc[0], frame.iloc[1, ::2] = 1e200, np.inf
    assert found_dimensions(make().fit(frame)) == planted_dimensions(frame)


@EACH
def test_numbers_too_large_to_subtract_count_as_missing(make, boxes):
    frame, _ = boxes
    frame.iloc[0], frame.iloc[1] = 1.7e308, -1.7e308
    assert found_dimensions(make().fit(frame)) == planted_dimensions(frame)


@EACH
def test_missing_cells_are_passed_over_and_a_result_can_label_again(make, boxes):
    frame, planted = boxes
    holed = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.05)
    holed.iloc[0] = np.nan
    model = make().fit(holed)
    assert found_dimensions(model) == planted_dimensions(frame)
    labelled = model.labels_ >= 0
    assert adjusted_rand_score(planted[labelled], model.labels_[labelled]) > 0.9
    assert not labelled[0]
    assert all(array.dtype.kind in "bif" for array in model.result_.model.values())
    rebuilt = type(model)._from_result(model.result_)
    assert rebuilt.predict(holed).tolist() == model.labels_.tolist()
    assert rebuilt.predict(holed[5:6]).tolist() == [model.labels_[5]]


@EACH
def test_traits_are_true_of_the_table(make, boxes):
    frame = boxes[0] - 50
    for cluster in make().fit(frame).clusters_:
        for trait in cluster.traits:
            low, high = map(float, re.split("–| to ", trait.values[0]))
            inside = frame[trait.attribute].between(low, high).to_numpy()
            assert trait.share == pytest.approx(inside[cluster.tids].mean())
            assert trait.overall == pytest.approx(inside.mean())
            assert trait.share >= 0.85


@EACH
@pytest.mark.parametrize("step", [1, 2], ids=["categorical", "mixed"])
def test_categories_can_be_dimensions(make, boxes, step):
    frame, _ = boxes
    words = {name: "cell " + (frame[name] // 10).astype(str) for name in frame.columns[::step]}
    changed = frame.assign(**words)
    model = make().fit(changed)
    assert found_dimensions(model) == planted_dimensions(frame)
    for cluster in model.clusters_:
        for name in words.keys() & cluster.values:
            assert cluster.values[name] == tuple(changed[name].iloc[cluster.tids].mode())


@EACH
def test_whole_numbers_are_numbers(make):
    random = np.random.default_rng(0)
    evens = 2 * random.integers(3, size=(600, 3)) + np.repeat([[0], [60]], 300, axis=0)
    model = make().fit(evens)
    assert model.labels_.tolist() in ([0] * 300 + [1] * 300, [1] * 300 + [0] * 300)
    assert all("–" in trait.values[0] for trait in model.clusters_[0].traits)


@pytest.mark.parametrize("estimator", [CLIQUE, PROCLUS, FINDIT])
@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (2, 1), (2, 2), (3, 4), (7, 1), (9, 2)])
@pytest.mark.parametrize("missing", [0, 0.4])
def test_tiny_tables_give_clusters_or_a_reason(estimator, shape, missing):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.random(shape)).mask(random.random(shape) < missing)
    model = estimator().fit(frame)
    assert model.clusters_ or model.result_.remark
    assert model.predict(frame).tolist() == model.labels_.tolist()


def test_an_unseen_whole_number_is_a_number_only_to_the_numeric_algorithms():
    random = np.random.default_rng(0)
    rows = 2 * np.concatenate([random.integers(3, size=(200, 3)) + start for start in (0, 10)])
    model = PROCLUS(2, 3).fit(rows)
    assert model.predict([[1, 1, 1], [23, 23, 23]]).tolist() == model.labels_[[0, -1]].tolist()
    assert set(model.labels_[[0, -1]]) == {0, 1}
    assert KModes(2).fit(rows).predict([[1, 1, 1]]).tolist() == [-1]
