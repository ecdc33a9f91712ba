import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from graphclust.algorithms.baselines.findit import FINDIT, _average_linkage
from graphclust.datasets import make_projected_clusters
from graphclust.errors import LimitError
from tests.algorithms.numeric import found_dimensions, planted_dimensions


@pytest.mark.parametrize("seed", range(4))
def test_it_recovers_the_planted_clusters_and_their_dimensions(seed):
    frame, planted = make_projected_clusters(10_000, random_state=seed)
    model = FINDIT(400).fit(frame)
    assert adjusted_rand_score(planted, model.labels_) >= 0.85
    assert found_dimensions(model) == planted_dimensions(frame)
    assert 0.05 <= model.result_.statistics["epsilon"] <= 0.1


@pytest.mark.parametrize("seed", range(4))
def test_clusters_of_two_dimensions_are_not_merged(seed):
    frame, _ = make_projected_clusters(10_000, n_dimensions=(2, 2, 3, 6, 7))
    assert found_dimensions(FINDIT(random_state=seed).fit(frame)) == planted_dimensions(frame)


@given(st.integers(0, 999), st.integers(2, 40), st.floats(0.5, 8))
def test_weighted_linkage_equals_scipy_on_repeated_points(seed, n_points, extent):
    random = np.random.default_rng(seed)
    points, weights = random.random((n_points, 2)) * extent, random.integers(1, 6, n_points)
    expected = fcluster(linkage(points.repeat(weights, axis=0), "average"), 1, "distance")
    groups = _average_linkage(cdist(points, points), weights)
    assert adjusted_rand_score(expected, groups.repeat(weights)) == 1


def test_noise_has_no_clusters_and_says_what_to_try():
    model = FINDIT(300).fit(np.random.default_rng(0).random((3_000, 20)))
    assert not model.clusters_
    assert "min_cluster_size" in model.result_.remark


def test_a_tiny_cluster_size_is_refused():
    frame, _ = make_projected_clusters(3_000, 2, n_dimensions=(2, 2))
    with pytest.raises(LimitError, match=r"min_cluster_size to 0\.5%"):
        FINDIT(5).fit(frame)
