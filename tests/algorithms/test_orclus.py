import numpy as np
import pandas as pd
import pytest
from benchmarks.numeric_baselines import ELKI_JAR, elki_labels, rotated_clusters
from sklearn.metrics import adjusted_rand_score

from graphclust import ORCLUS, PROCLUS
from graphclust.errors import ParameterError


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_the_rotated_clusters_that_proclus_misses(seed):
    frame, planted = rotated_clusters(4000, 10, 4, 3, seed)
    model = ORCLUS(3, 4).fit(frame)
    assert adjusted_rand_score(planted, model.labels_) > 0.97
    assert adjusted_rand_score(planted, PROCLUS(3, 4).fit_predict(frame)) < 0.5
    assert np.array_equal(model.predict(frame), model.labels_)
    for cluster, basis in zip(model.clusters_, model.subspaces_, strict=True):
        rows = frame.iloc[cluster.tids] / (frame.quantile(0.995) - frame.quantile(0.005))
        assert (rows[basis.index] @ basis).std().max() < rows.std().min() / 5


def test_rows_with_a_blank_do_not_bend_the_subspaces():
    frame, planted = rotated_clusters(4000, 10, 4, 3, 0)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)
    whole = frame.notna().all(axis=1)
    assert adjusted_rand_score(planted[whole], ORCLUS(3, 4).fit_predict(frame)[whole]) > 0.97


@pytest.mark.skipif(not ELKI_JAR.exists(), reason="needs ELKI 0.7.1: set ELKI_JAR")
@pytest.mark.parametrize("seed", range(2))
def test_it_agrees_with_elki(seed, tmp_path):
    frame, _ = rotated_clusters(1500, 6, 3, 2, seed)
    theirs = elki_labels(frame, 2, 3, tmp_path)
    assert adjusted_rand_score(theirs, ORCLUS(2, 3).fit_predict(frame)) > 0.95


def test_categories_take_no_part_and_it_says_so():
    frame = pd.DataFrame({"x": np.arange(60) / 7, "kind": ["a", "b"] * 30})
    assert "1 column of categories" in ORCLUS(2).fit(frame).result_.remark
    with pytest.raises(ParameterError, match="only 1 column"):
        ORCLUS(2, 2).fit(frame)
