from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from graphclust import CLIQUE, MAFIA
from graphclust.algorithms.baselines._grid.dense_units import dense_levels
from graphclust.datasets import make_grid_clusters


@pytest.mark.parametrize("seed", range(4))
def test_two_planted_boxes_of_eight_dimensions_in_ten(seed):
    frame, planted = make_grid_clusters(100_000, 10, n_dimensions=(8, 8), random_state=seed)
    model = MAFIA().fit(frame)
    found = sorted(sorted(cluster.values) for cluster in model.clusters_)
    assert found == sorted(map(sorted, frame.attrs["dimensions"]))
    assert adjusted_rand_score(planted, model.labels_) > 0.98
    assert np.array_equal(model.predict(frame[:5000]), model.labels_[:5000])


@pytest.mark.parametrize("seed", range(4))
def test_a_box_off_the_grid_gets_tighter_bounds_than_from_clique(seed):
    random = np.random.default_rng(seed)
    numbers = random.uniform(0, 100, (30_000, 4))
    numbers[:12_000, :3] = random.uniform(25.5, 44.5, (12_000, 3))
    frame = pd.DataFrame(numbers)

    def bounds(model):
        words = model.fit(frame).clusters_[0].values
        assert set(words) == {"0", "1", "2"}
        return np.array([list(map(float, each[0].split("–"))) for each in words.values()])

    assert np.allclose(bounds(MAFIA()), [25, 45], atol=0.1)
    assert np.allclose(bounds(CLIQUE(tau=0.004)), [20, 50], atol=0.1)


@pytest.mark.parametrize("seed", range(8))
def test_the_dense_units_are_those_of_brute_force(seed):
    """Brute force tries every unit, and so all that a join on any k − 2 dimensions could make."""
    random = np.random.default_rng(seed)
    cells = random.choice([-1, 0, 1, 2], (4, 200), p=[0.05, 0.6, 0.25, 0.1]).astype(np.int32)
    least = list(random.integers(2, 40, (4, 3)))
    expected = set()
    for columns in (each for size in range(1, 5) for each in combinations(range(4), size)):
        for windows in product(range(3), repeat=len(columns)):
            count = (windows == cells[list(columns)].T).all(axis=1).sum()
            if all(count >= least[c][w] for c, w in zip(columns, windows, strict=True)):
                expected.add((columns, windows, count))
    counts = [np.bincount(each[each >= 0], minlength=3) for each in cells]
    found = {
        (tuple(columns), tuple(windows), count)
        for level in dense_levels(list(cells), counts, least, "alpha")
        for columns, windows, count in zip(
            level.columns, level.intervals, level.supports, strict=True
        )
    }
    assert found == expected


@pytest.mark.parametrize("n_rows", [1000, 50_000])
def test_even_noise_has_no_cluster(n_rows):
    model = MAFIA().fit(np.random.default_rng(0).random((n_rows, 5)))
    assert not model.clusters_
    assert "Lower alpha" in model.result_.remark
