import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

from graphclust import RIS
from graphclust.datasets import make_grid_clusters, make_projected_clusters


@pytest.mark.parametrize("seed", range(5))
def test_planted_subspaces_rank_first(seed):
    frame, planted = make_projected_clusters(10_000, 20, random_state=seed)
    model = RIS(n_subspaces=5).fit(frame)
    best = [set(each["subspace"]) for each in model.result_.evidence[:5]]
    planted_columns = list(map(set, frame.attrs["dimensions"]))
    # A small cluster may lose a column in which it lies inside a far larger one.
    assert all(each in planted_columns for each in best[:4])
    assert all(any(each <= own and len(each) >= 6 for each in best) for own in planted_columns)
    assert adjusted_rand_score(planted, model.labels_) > 0.95
    assert "sample of 2,000 rows" in model.result_.remark
    assert np.array_equal(model.predict(frame), model.labels_)


@pytest.mark.parametrize("seed", range(4))
def test_cores_and_quality_are_brute_forces_and_the_clusters_scikit_learns(seed):
    frame, _ = make_grid_clusters(700, 5, n_dimensions=(3, 3), noise=0.3, random_state=seed)
    model = RIS(0.05, 8).fit(frame)
    ordered = np.sort(frame, axis=0)
    scaled = frame / (ordered[-5] - ordered[4])  # a range leaves out 0.5% at each end
    assert len(model.result_.evidence) >= 2
    for row in model.result_.evidence:
        points = scaled[row["subspace"]]
        counts = (cdist(points, points, "chebyshev") <= 0.05).sum(axis=1)
        if_even = 700 * 699 * (1 - 0.95**2) ** points.shape[1]
        assert row["cores"] == (counts >= 8).sum()
        assert row["quality"] == pytest.approx((counts[counts >= 8] - 1).sum() / if_even, 1e-3)
    best = scaled[model.result_.evidence[0]["subspace"]]
    theirs = DBSCAN(0.05, min_samples=8, metric="chebyshev").fit(best)
    cores = theirs.core_sample_indices_
    assert np.array_equal(model.labels_ < 0, theirs.labels_ < 0)
    assert adjusted_rand_score(theirs.labels_[cores], model.labels_[cores]) == 1


def test_even_noise_has_no_subspace():
    model = RIS().fit(np.random.default_rng(0).random((3000, 8)))
    assert (model.clusters_, model.result_.evidence) == ([], ())


def test_the_ranking_is_printed_and_reported(graphclust, tmp_path):
    frame, _ = make_grid_clusters(900, 6, n_dimensions=(3,))
    frame.to_csv("t.csv", index=False)
    printed = graphclust("cluster", "t.csv", "--algorithm", "ris", "--report", "r.html").out
    assert ", ".join(frame.attrs["dimensions"][0]) in printed.partition("Best subspaces")[2]
    assert "The best subspaces" in (tmp_path / "r.html").read_text()
