from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from graphclust import Segments, read_table
from graphclust.cli.options import named_values
from graphclust.datasets import make_bibliography
from graphclust.errors import ParameterError
from graphclust.mixture.model import Mixture
from tests.mixture.tables import InParts, planted


def supports(model):
    return [cluster.support for cluster in model.clusters_]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("sizes", [[60, 40], [1800, 750, 300, 90, 60], [200] * 9])
def test_finds_planted_classes_and_their_number(sizes, seed):
    frame, classes = planted(sizes, n_columns=15, seed=seed)
    given, chosen = Segments(len(sizes)).fit(frame), Segments().fit(frame)
    for model in given, chosen:
        assert supports(model) == sorted(supports(model), reverse=True)
        assert len(model.clusters_) == len(sizes)
        assert adjusted_rand_score(classes, model.labels_) > 0.9
    evidence = chosen.result_.evidence
    best = max(evidence, key=lambda each: each["bits_gained"])
    assert [each for each in evidence if each["chosen"]] == [best]


def test_finds_small_groups_among_long_tailed_columns():
    frame, groups = make_bibliography()
    assert adjusted_rand_score(groups, Segments(11).fit_predict(frame)) > 0.95


def test_finds_a_class_too_small_for_the_first_sample():
    frame, classes = planted([30_000, 9900, 100], n_columns=15, n_values=8, signal=0.7)
    labels = Segments(3).fit_predict(frame)
    assert np.mean(labels[classes == 2] == 2) > 0.9


def left_early(random):
    codes = random.integers(4, size=(600, 8)).astype(float)
    codes[random.random(600) < 0.2, 2:] = np.nan
    return codes


NOISE = {
    "uniform": lambda random: random.integers(4, size=(300, 6)),
    "skewed": lambda random: random.geometric(0.5, size=(300, 6)),
    "wide": lambda random: random.integers(2, size=(20, 100)),
    "tick boxes": lambda random: np.where(random.random((2000, 4)) < 0.2, "x", ""),
    "left early": left_early,
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_has_no_structure(kind):
    for seed in range(4):
        cells = NOISE[kind](np.random.default_rng(seed))
        model = Segments().fit(cells)
        assert model.clusters_ == []
        assert "no structure" in model.result_.remark
        assert set(model.labels_) == set(model.predict(cells)) == {-1}
        assert model.predict_proba(cells).shape == (len(model.labels_), 0)


def test_sampling_rows_that_have_copies_invents_nothing():
    assert Segments().fit(np.random.default_rng(0).integers(4, size=(200_000, 8))).clusters_ == []


def test_a_number_given_is_honoured_and_doubted():
    model = Segments(4).fit(list(product("abc", repeat=4)))
    assert len(model.clusters_) == 4
    assert "no better than chance" in model.result_.remark
    assert len(Segments(7).fit(planted([200, 200])[0]).clusters_) == 7


@pytest.mark.parametrize(("sizes", "n_clusters"), [([90, 90, 40], None), ([5000] * 3, 4)])
def test_order_of_rows_and_columns_changes_nothing(sizes, n_clusters):
    cells = planted(sizes, signal=0.4)[0].to_numpy()
    random = np.random.default_rng(1)
    rows, columns = map(random.permutation, cells.shape)
    moved = cells[rows][:, columns]
    one, other = Segments(n_clusters).fit(cells), Segments(n_clusters).fit(moved)
    assert np.array_equal(one.labels_[rows], other.labels_)
    assert np.array_equal(one.predict_proba(cells)[rows], other.predict_proba(moved))


@pytest.mark.parametrize("sizes", [[300, 200, 100], [6000, 4000, 2000]])
def test_a_table_in_parts_gives_the_same_segments_in_few_passes(sizes):
    frame, _ = planted(sizes, signal=0.4)
    table = read_table(frame.mask(np.random.default_rng(0).random(frame.shape) < 0.2))
    parts = InParts(table, [0, 1, 450, 450])
    whole, spread = Segments(3).fit(table), Segments(3).fit(parts)
    assert np.array_equal(spread.predict(table), whole.labels_)
    assert spread.summary().equals(whole.summary())
    assert all(cluster.rows is None for cluster in spread.clusters_)
    assert parts.passes <= 11


def test_labels_predictions_and_chances_agree():
    frame, _ = planted([500, 300, 200], signal=0.35)
    model = Segments(3).fit(frame)
    stored = Segments._from_result(model.result_)
    chances = stored.predict_proba(frame)
    assert np.array_equal(stored.predict(frame), model.labels_)
    assert np.array_equal(chances.argmax(axis=1), model.labels_)
    assert chances.sum(axis=1) == pytest.approx(1)

    unseen = frame[:1].map(lambda _: "other")
    assert stored.predict(unseen).tolist() == [-1]
    assert not stored.predict_proba(unseen).any()


def test_a_models_stored_keys_stay_as_they_were_released():
    keys = (
        "positions lookup starts numeric spikes knots scores floors ticks families answers "
        "few_answers regressed precision slopes usual log_shares parameters"
    )
    model = Segments(2).fit(planted([60, 40])[0]).result_.model
    assert set(Mixture.from_model(model).to_model()) == set(keys.split())


def test_dependence_is_read_as_typed_and_may_be_absent_from_a_stored_run():
    assert Segments._from_params(named_values(["dependence=none"])).dependence == "none"
    with pytest.raises(ParameterError, match="'auto' or 'none'"):
        Segments._from_params({"dependence": "off"})
    frame, _ = planted([60, 40])
    model = Segments(2).fit(frame)
    earlier = Segments._from_result(replace(model.result_, params={"n_clusters": 2}))
    assert earlier.dependence == "auto"
    assert np.array_equal(earlier.predict(frame), model.labels_)


def test_confidence_is_calibrated():
    frame, classes = planted([3000, 1500, 700], signal=0.3)
    model = Segments(3).fit(frame)
    confidence = model.predict_proba(frame).max(axis=1).mean()
    assert confidence == pytest.approx(np.mean(model.labels_ == classes), abs=0.02)


def test_a_repeated_column_does_not_define_the_segments():
    frame, classes = planted([400, 300, 200], n_columns=8)
    frame["grade"] = np.random.default_rng(1).integers(6, size=len(frame))
    frame = frame.assign(name=frame["grade"].map("grade {}".format), band=frame["grade"] // 2)
    model = Segments().fit(frame)
    assert adjusted_rand_score(classes, model.labels_) > 0.8
    assert "Counted once" in model.result_.remark


def test_columns_that_agree_perfectly_are_structure_when_nothing_else_is():
    model = Segments().fit([["a", "x"]] * 30 + [["b", "y"]] * 30)
    assert [each.values for each in model.clusters_] == [
        {"0": ("a",), "1": ("x",)},
        {"0": ("b",), "1": ("y",)},
    ]
    assert "repeat" in model.result_.remark


def test_tick_boxes_count():
    frame, classes = planted([300, 200], n_columns=24, n_values=2)
    ticks = frame.map({0: None, 1: "ticked"}.get)
    assert adjusted_rand_score(classes, Segments().fit_predict(ticks)) > 0.9


def test_those_who_left_early_are_one_segment():
    frame, classes = planted([500, 400, 300], n_columns=16)
    frame = frame.astype(float)
    frame.iloc[:100, 2:] = frame.iloc[100:200, 4:] = np.nan
    frame.iloc[:200, 0], classes[:200] = 9, 3
    model = Segments().fit(frame)
    assert len(model.clusters_) == 4
    assert adjusted_rand_score(classes, model.labels_) > 0.9


def test_degenerate_tables():
    one_column = [["a"]] * 5 + [["b"]] * 3 + [["c"]] * 2
    assert supports(Segments(3).fit(one_column)) == [5, 3, 2]
    for cells in one_column, [["a", "b"]], [["a", "b"]] * 10:
        assert supports(Segments().fit(cells)) == []
        assert supports(Segments(1).fit(cells)) == [len(cells)]
    with pytest.raises(ParameterError, match="only 3 distinct rows"):
        Segments(4).fit(one_column)


def test_a_blank_row_is_in_no_segment():
    frame = pd.DataFrame([["a", "x"]] * 3 + [["b", "y"]] * 2 + [[None, None]])
    assert Segments(2).fit_predict(frame).tolist() == [0, 0, 0, 1, 1, -1]


SEVEN = "mushroom votes soybean-small zoo breast-cancer-wisconsin splice promoters"


def test_public_categorical_tables(labelled):
    """The floor is one-hot k-means, the best of the peers."""
    assert mean_score(map(labelled, SEVEN.split())) > 0.68


def test_public_mixed_tables(data_folder):
    """The floor is what four ranges a number gave."""
    frames = map(pd.read_csv, sorted(data_folder.glob("mixed/*.csv")))
    assert mean_score((each.drop(columns="class"), each["class"]) for each in frames) > 0.5


def mean_score(tables):
    return np.mean(
        [adjusted_rand_score(y, Segments(y.nunique()).fit_predict(X)) for X, y in tables]
    )


@pytest.mark.parametrize("name", ["adult", "mushroom"])
def test_a_table_of_endless_detail_gets_a_handful(labelled, name):
    assert 3 <= len(Segments().fit(labelled(name)[0]).clusters_) <= 10


def test_a_full_factorial_has_no_structure(labelled):
    assert Segments().fit(labelled("car")[0]).clusters_ == []


@pytest.mark.parametrize("name", ["flying-etiquette", "thanksgiving-2015"])
def test_surveys_give_a_handful_of_segments_made_of_answers(data_folder, name):
    model = Segments().fit(read_table(data_folder / "surveys" / f"{name}.csv"))
    assert 3 <= len(model.clusters_) <= 8
    assert model.clusters_[-1].answered_little
    assert model.labels_.min() == 0
    traits = [trait for cluster in model.clusters_[:-1] for trait in cluster.traits]
    assert not any(trait.words == "(blank)" for trait in traits)
    assert not any(trait.values == ("None",) and trait.share > 0.9 for trait in traits)
