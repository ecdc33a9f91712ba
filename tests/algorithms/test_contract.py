"""What every algorithm promises."""

import pickle
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean
from sklearn.base import clone, is_clusterer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_clustering, check_estimator

import graphclust as gc
from graphclust.algorithms import ALGORITHMS, algorithm_named
from graphclust.datasets import make_boxes, make_projected_clusters
from graphclust.errors import InputError, LimitError, ParameterError

SETTINGS = {"rock": {"theta": 0.3}, "clique": {"tau": 0.1}, "ris": {"n_subspaces": 2}}
GRIDS = dict.fromkeys(ALGORITHMS, ("n_clusters", [2, 4])) | {
    "blocks": ("min_rows", [3, 5000]),
    "cactus": ("alpha", [2, 50]),
    "click": ("alpha", [3, 50]),
    "clique": ("tau", [0.05, 0.4]),
    "findit": ("min_cluster_size", [30, 300]),
    "mafia": ("alpha", [1.5, 50]),
    "ris": ("epsilon", [0.06, 0.1]),
    "patterns": ("alpha", [1.2, 50]),
    "rock": ("theta", [0.3, 0.6]),
    "stirr": ("n_basins", [2, 3]),
}
# test_weights.py has the same check, on categories.
NOT_AS_IF_REPEATED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "rows of weight 0 still add their values"
    for kind in ("dense", "sparse")
}
# The first four find boxes or blocks. In ROCK, rows of two columns are neighbours only if equal.
# COOLCAT parts the check's 50 rows well for only two seeds in three.
NO_PARTITION_OF_BLOBS = {"blocks", "cactus", "click", "patterns", "rock", "coolcat"}
EXPECTED_FAILURES = {
    "segments": dict.fromkeys(
        ["check_estimator_sparse_array", "check_estimator_sparse_matrix"],
        "they take any estimator with predict_proba for a classifier",
    )
    | NOT_AS_IF_REPEATED,
    "kmodes": NOT_AS_IF_REPEATED,
    "proclus": dict.fromkeys(
        [
            "check_dont_overwrite_parameters",
            "check_methods_subset_invariance",
            "check_fit2d_1sample",
            "check_fit2d_1feature",
            "check_fit2d_predict1d",
        ],
        "the check asks for one cluster, and PROCLUS is defined for two or more",
    ),
}


# Stored runs have these arrays. To change one, convert the earlier form in stores/migrations.
MODEL_KEYS = {
    **dict.fromkeys(["cactus", "click", "patterns"], "starts members"),
    **dict.fromkeys(["clique", "mafia"], "tails edges sides"),
    "blocks": "starts vertices held sizes",
    "coolcat": "counts numbers",
    "findit": "tails scales medoids epsilon numbers",
    "genetic": "order weights rows copies groups numbers",
    "kmodes": "modes numbers",
    "orclus": "tails scales centres bases numbers",
    "proclus": "tails scales medoids dimensions numbers",
    "ris": "tails scales cores groups numbers",
    "rock": "sample groups numbers",
    "stirr": "basins numbers",
}


def with_blanks(frame):
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.03)
    frame.iloc[5] = None
    return frame.set_axis(frame.index[::-1] * 2)


@pytest.fixture(scope="module")
def tables():
    boxes = [[(0, 1)] * 5, [(2, 3)] * 5]
    categories, _ = make_boxes(400, 5, 10, boxes=boxes, share=1)
    numbers, _ = make_projected_clusters(1000, 8, n_dimensions=(4, 4))
    categories = with_blanks(categories)
    return {"categorical": categories, "links": categories, "numeric": with_blanks(numbers)}


# Subgroups needs an outcome, so its own tests hold it to these promises.
@pytest.fixture(params=sorted(ALGORITHMS.keys() - {"subgroups"}))
def estimator(request):
    return algorithm_named(request.param)(**SETTINGS.get(request.param, {}))


@pytest.fixture
def frame(estimator, tables):
    return tables[estimator._made_for]


def test_the_same_seed_gives_the_same_result_and_the_input_is_untouched(estimator, frame):
    before = frame.copy(deep=True)
    assert estimator.fit(frame).clusters_ == clone(estimator).fit(frame).clusters_ != []
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["own", "mixed"])
def test_the_order_of_rows_and_columns_changes_nothing(estimator, frame, customers, kind, seed):
    if kind == "mixed":
        frame = pd.read_csv(customers, nrows=400).drop(columns=["customer", "persona"])
    if "sample_size" in estimator.get_params():
        estimator.set_params(sample_size=100)
    random = np.random.default_rng(seed)
    rows, columns = map(random.permutation, frame.shape)
    if isinstance(estimator, gc.CACTUS):  # It is defined on the first columns, in their order.
        columns.sort()
    other = clone(estimator).fit(frame.iloc[rows, columns])
    assert np.array_equal(other.labels_, estimator.fit(frame).labels_[rows])
    assert [c.traits for c in other.clusters_] == [c.traits for c in estimator.clusters_]


def test_labels_are_each_rows_first_cluster(estimator, frame):
    labels = estimator.fit_predict(frame)
    assert [cluster.number for cluster in estimator.clusters_] == list(estimator.summary().index)
    for row, label in enumerate(labels):
        assert label == next((c.number for c in estimator.clusters_ if row in c.rows), -1)
    for cluster in estimator.clusters_:
        assert cluster.support == len(cluster.tids) > 0
        assert set(cluster.values) <= set(frame)
    assert labels[5] == estimator.predict(frame)[5] == -1


def test_the_result_is_what_the_algorithm_declares(estimator, frame):
    result, declared = estimator.fit(frame).result_, estimator.presentation
    n_with_values = frame.notna().any(axis=1).sum()
    if declared.is_partition:
        assert sum(c.support for c in result.clusters) == (result.labels >= 0).sum()
        assert (result.labels >= 0).sum() == n_with_values
    if declared.cards == "boxes":
        assert {trait.share for cluster in result.clusters for trait in cluster.traits} == {1}
    assert bool(result.evidence) == bool(declared.evidence)
    if result.algorithm != "segments":  # test_segments.py has its keys.
        assert set(result.model) == set(MODEL_KEYS[result.algorithm].split())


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
    name, values = GRIDS[type(estimator).__name__.lower()]
    search = GridSearchCV(estimator, {name: values}, cv=2, error_score="raise").fit(frame)
    halves = list(KFold(2).split(frame))
    expected = [
        np.mean(
            [
                clone(estimator)
                .set_params(**{name: value})
                .fit(frame.iloc[one])
                .score(frame.iloc[other])
                for one, other in halves
            ]
        )
        for value in values
    ]
    assert search.cv_results_["mean_test_score"] == pytest.approx(expected)
    assert expected[0] != expected[1]
    assert search.best_params_ == {name: values[np.argmax(expected)]}


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
def test_scikit_learns_own_checks(estimator):
    name = type(estimator).__name__.lower()
    expected = {"check_complex_data": "a cell of any type is a category"}
    expected |= EXPECTED_FAILURES.get(name, {})
    results = check_estimator(type(estimator)(), expected_failed_checks=expected, on_skip=None)
    assert {each["check_name"] for each in results if each["status"] == "xfail"} == set(expected)
    assert is_clusterer(estimator)
    # It runs this one only for its own subclasses.
    if name not in NO_PARTITION_OF_BLOBS:
        check_clustering(name, type(estimator)())


def test_the_fitted_columns_are_known_and_an_array_must_match_them(estimator, frame):
    assert estimator.fit(frame).feature_names_in_.tolist() == list(frame)
    assert estimator.n_features_in_ == frame.shape[1]
    array = frame.to_numpy()
    wider = np.column_stack([np.arange(len(array)), array])
    for fitted in (clone(estimator).fit(array), estimator):
        assert np.array_equal(fitted.predict(array), estimator.predict(frame))
        with pytest.raises(InputError, match=f"X has {wider.shape[1]} features"):
            fitted.predict(wider)
    assert not hasattr(estimator.fit(array), "feature_names_in_")


@pytest.mark.parametrize("estimator", [gc.CLICK(), gc.CACTUS(2)], ids=repr)
def test_boxes_predict_without_their_traits(estimator, frame):
    result = estimator.fit(frame).result_
    wordless = replace(result, clusters=tuple(replace(c, traits=()) for c in result.clusters))
    assert estimator._from_result(wordless).predict(frame).tolist() == result.labels.tolist()
    assert result.labels.max() > 0


@pytest.mark.parametrize(
    "name",
    sorted(ALGORITHMS.keys() - {"click", "patterns", "subgroups", "cactus", "clique", "mafia"}),
)
def test_every_partition_has_the_same_lift(tables, name):
    estimator = algorithm_named(name)(**SETTINGS.get(name, {}))
    clusters = estimator.fit(tables[estimator._made_for]).clusters_
    assert len(clusters) > 1
    for cluster in clusters:
        assert cluster.lift == pytest.approx(gmean([t.share / t.overall for t in cluster.traits]))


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
def test_tiny_tables_give_clusters_or_say_why_not(estimator, rows):
    labels = estimator.fit_predict(rows)
    assert len(labels) == len(rows)
    assert set(labels) <= {-1, *range(len(estimator.clusters_))}
    assert labels.max() >= 0 or estimator.result_.remark


@pytest.mark.parametrize(
    ("explosive", "make", "parameter"),
    [
        (gc.CLICK(alpha=0.8), lambda: make_boxes(2000, 30, 20), "max_cliques"),
        (gc.CACTUS(), lambda: make_boxes(5000), "alpha"),
        (gc.CLIQUE(tau=1e-6), lambda: make_projected_clusters(5000, 40), "tau"),
        (gc.MAFIA(alpha=0.001), lambda: make_projected_clusters(5000, 40), "alpha"),
        (gc.ORCLUS(100), lambda: make_projected_clusters(40_000, 30), "seeds_per_cluster"),
        (gc.RIS(), lambda: make_projected_clusters(2000, 40, n_dimensions=[35]), "min_points"),
        (gc.Genetic(900), lambda: make_boxes(5000, 20), "sample_size"),
        (gc.ROCK(sample_size=None), lambda: make_boxes(500_000, 6), "sample_size"),
    ],
)
def test_a_blow_up_is_refused_naming_the_parameter(explosive, make, parameter):
    with pytest.raises(LimitError, match=parameter):
        explosive.fit(make()[0])
