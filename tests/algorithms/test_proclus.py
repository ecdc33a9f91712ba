import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score

from graphclust.algorithms.baselines.proclus import PROCLUS, _find_dimensions
from graphclust.datasets import make_projected_clusters
from graphclust.errors import ParameterError
from tests.algorithms.numeric import found_dimensions, planted_dimensions


@pytest.mark.parametrize("seed", range(4))
def test_it_recovers_the_planted_clusters_and_their_dimensions(seed):
    frame, planted = make_projected_clusters(10_000, random_state=seed)
    model = PROCLUS(5, 7).fit(frame)
    assert adjusted_rand_score(planted, model.labels_) >= 0.9
    assert found_dimensions(model) == planted_dimensions(frame)
    assert (planted[model.labels_ == -1] == -1).mean() > 0.9


@pytest.mark.parametrize(("n_dimensions", "least"), [(5, 8), (None, 6)])
def test_clusters_can_differ_in_how_many_dimensions_they_have(n_dimensions, least):
    """Not on every table: the objective may split a large cluster rather than keep a small one,
    and a column in which all clusters lie together is tight for none of them."""
    scores, n_exact = [], 0
    for seed in range(10):
        frame, planted = make_projected_clusters(
            4_000, 12, n_dimensions=(3, 5, 7), random_state=seed
        )
        model = PROCLUS(3, n_dimensions).fit(frame)
        scores.append(adjusted_rand_score(planted, model.labels_))
        n_exact += found_dimensions(model) == planted_dimensions(frame)
    assert n_exact >= least
    assert np.quantile(scores, 0.2) > 0.9


def test_searching_all_rows_agrees_with_searching_a_sample():
    frame, _ = make_projected_clusters(4_000, 12, n_dimensions=(6, 6, 6), noise=0)
    sampled, whole = (PROCLUS(3, 6, rows_per_cluster=n).fit(frame) for n in (200, None))
    assert adjusted_rand_score(sampled.labels_, whole.labels_) > 0.98


@pytest.mark.parametrize("n_dimensions", [2, 2.5, 4, 9])
def test_dimensions_go_two_to_each_medoid_and_then_to_the_lowest_scores(n_dimensions):
    offsets = np.random.default_rng(0).random((4, 9)) ** [[1], [2], [5], [9]]
    scores, chosen = zscore(offsets, axis=1, ddof=1), _find_dimensions(offsets, n_dimensions)
    first_two = scores <= np.sort(scores)[:, [1]]
    assert chosen[first_two].all()
    assert chosen.sum() == 4 * n_dimensions
    assert scores[chosen & ~first_two].max(initial=-9) < scores[~chosen].min(initial=9)


def test_rows_go_to_the_nearest_medoid_unless_outside_every_sphere():
    frame, _ = make_projected_clusters(1_500, 10, n_dimensions=(5, 5, 5), noise=0.2)
    model = PROCLUS(3, 5).fit(frame)
    fitted = model.result_.model
    medoids, own = fitted["medoids"], fitted["dimensions"]
    columns = frame.to_numpy()[:, fitted["scales"][:, 0].astype(int)]
    points = (columns - fitted["scales"][:, 1]) / fitted["scales"][:, 2]

    def segmental(rows):
        return (np.abs(rows[:, None] - medoids).clip(max=1) * own).sum(axis=2) / own.sum(axis=1)

    radii = np.sort(segmental(medoids), axis=0)[1]
    outliers = (segmental(points) > radii).all(axis=1)
    expected = np.where(outliers, -1, fitted["numbers"][segmental(points).argmin(axis=1)])
    assert outliers.any()
    assert model.labels_.tolist() == expected.tolist()


def test_more_dimensions_than_columns_are_refused():
    with pytest.raises(ParameterError, match="n_dimensions is 4, but the table has only 3"):
        PROCLUS(2, 4).fit(np.random.default_rng(0).random((30, 3)))


def test_too_few_distinct_rows_give_fewer_clusters_and_say_so():
    model = PROCLUS(5).fit(pd.DataFrame({"x": [1.5, 1.5, 9.5], "y": [2.5, 2.5, 0.5]}))
    assert model.labels_.tolist() == [0, 0, 1]
    assert "only 2 clusters" in model.result_.remark.lower()
