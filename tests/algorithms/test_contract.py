"""What every algorithm promises."""

import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import graphclust as gc
from graphclust.algorithms import ALGORITHMS
from graphclust.datasets import make_boxes, make_projected_clusters
from graphclust.errors import LimitError, ParameterError

SETTINGS = {"rock": {"theta": 0.3}, "clique": {"tau": 0.1}}


def with_blanks(frame):
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)
    frame.iloc[5] = None
    return frame.set_axis(frame.index[::-1] * 2)


@pytest.fixture(scope="module")
def tables():
    boxes = [[(0, 1)] * 5, [(2, 3)] * 5]
    categories, _ = make_boxes(400, 5, 10, boxes=boxes, share=1)
    numbers, _ = make_projected_clusters(1000, 8, n_dimensions=(4, 4))
    return {"categorical": with_blanks(categories), "numeric": with_blanks(numbers)}


@pytest.fixture(params=ALGORITHMS)
def estimator(request):
    return ALGORITHMS[request.param](**SETTINGS.get(request.param, {}))


@pytest.fixture
def frame(estimator, tables):
    return tables[estimator.made_for]


def test_the_same_seed_gives_the_same_result_and_the_input_is_untouched(estimator, frame):
    before = frame.copy(deep=True)
    assert estimator.fit(frame).clusters_ == clone(estimator).fit(frame).clusters_ != []
    pd.testing.assert_frame_equal(frame, before)


def test_labels_are_each_rows_first_cluster(estimator, frame):
    labels = estimator.fit_predict(frame)
    assert [cluster.number for cluster in estimator.clusters_] == list(estimator.summary().index)
    for row, label in enumerate(labels):
        assert label == next((c.number for c in estimator.clusters_ if row in c.rows), -1)
    for cluster in estimator.clusters_:
        assert cluster.support == len(cluster.tids) > 0
        assert set(cluster.values) <= set(frame)
    assert labels[5] == estimator.predict(frame)[5] == -1


def test_a_stored_run_reads_back_equal_and_predicts_alike(estimator, frame, store_location):
    with gc.open_store(store_location) as store:
        store.load(frame, "table")
        written = store.cluster("table", estimator)
    with gc.open_store(store_location) as store:
        read = store.run(written.id)
        predicted = store.predict(written.id, frame.iloc[:, ::-1])
        spans = store.query("MATCH (c:Cluster {run: $run})-[:SPANS]->(a) RETURN c.number, a.name")
    for field in fields(read):
        ours, theirs = getattr(read, field.name), getattr(written, field.name)
        if field.name == "links" and ours is not None:
            ours, theirs = vars(ours), vars(theirs)
        np.testing.assert_equal(ours, theirs, err_msg=field.name)
    assert read.clusters == tuple(clone(estimator).fit(frame).clusters_)
    assert np.array_equal(predicted, estimator.predict(frame))
    assert set(map(tuple, spans.to_numpy())) == {
        (cluster.number, trait.attribute) for cluster in read.clusters for trait in cluster.traits
    }


def test_pickling(estimator, frame):
    copy = pickle.loads(pickle.dumps(estimator.fit(frame)))
    assert copy.clusters_ == estimator.clusters_
    assert np.array_equal(copy.predict(frame), estimator.predict(frame))


def test_pipeline_and_grid_search(estimator, frame):
    pipeline = make_pipeline(FunctionTransformer(pd.DataFrame.copy), estimator)
    assert np.array_equal(
        pipeline.fit(frame).predict(frame), clone(estimator).fit(frame).predict(frame)
    )
    name, value = next(iter(estimator.get_params().items()))
    search = GridSearchCV(estimator, {name: [value]}, cv=2, error_score="raise").fit(frame)
    assert np.isfinite(search.best_score_)


def test_grid_search_finds_the_planted_count(customers):
    frame = pd.read_csv(customers).drop(columns=["customer", "persona"])
    search = GridSearchCV(gc.Segments(), {"n_clusters": np.array([2, 3, 4])}, cv=2).fit(frame)
    assert search.best_params_ == {"n_clusters": 4}


def test_parameters_are_checked_and_fitting_comes_first(estimator, frame):
    with pytest.raises(NotFittedError):
        estimator.predict(frame)
    for name in estimator.get_params():
        with pytest.raises(ParameterError, match=name):
            clone(estimator).set_params(**{name: "nonsense"}).fit(frame)


@pytest.mark.parametrize(
    "rows", [[[1, 2]], [[1], [2], [1]], [[1, 2, 3]] * 9, [[1, None], [None, 2]]], ids=str
)
def test_tiny_tables_give_a_result_or_a_clear_message(estimator, rows):
    try:
        labels = estimator.fit_predict(rows)
    except gc.GraphClustError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert len(labels) == len(rows)
        assert estimator.clusters_ or estimator.result_.remark


@pytest.mark.parametrize(
    ("explosive", "make", "parameter"),
    [
        (gc.CLICK(alpha=0.8), lambda: make_boxes(2000, 30, 20), "max_cliques"),
        (gc.CACTUS(), lambda: make_boxes(5000), "alpha"),
        (gc.CLIQUE(tau=1e-6), lambda: make_projected_clusters(5000, 40), "tau"),
        (gc.ROCK(sample_size=None), lambda: make_boxes(500_000, 6), "sample_size"),
    ],
)
def test_a_blow_up_is_refused_naming_the_parameter(explosive, make, parameter):
    with pytest.raises(LimitError, match=parameter):
        explosive.fit(make()[0])
