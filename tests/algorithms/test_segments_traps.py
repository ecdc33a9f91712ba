"""Tables on which a plain latent class model invents segments, or hides them."""

import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from benchmarks import planted
from sklearn.metrics import adjusted_rand_score

from graphclust import Segments, read_table
from graphclust.datasets import make_boxes
from tests.mixture.tables import InParts

SURVEY_RULES = re.compile(r"stands for none|' in '|depend on")


def made(make, *arguments, seed=0, **named):
    return make(np.random.default_rng(seed), *arguments, **named)


@pytest.mark.parametrize("name", planted.TRAPS)
def test_the_default_answer_is_right(name):
    case = planted.TRAPS[name]
    for seed in range(1 if "0,000" in name else 3):
        frame, classes = made(case.make, seed=seed)
        model = Segments().fit(frame)
        assert case.holds(model.result_)
        assert case.count in (0, "continuum") or adjusted_rand_score(classes, model.labels_) > 0.45


def test_ordered_answers_beat_the_same_answers_unordered():
    scores = []
    for seed in range(6):
        frame, classes = made(planted.ratings, 400, 4, seed=seed)
        tables = frame, frame.map(lambda rating: planted.LETTERS[rating])
        scores.append([adjusted_rand_score(classes, Segments(4).fit_predict(t)) for t in tables])
    ordered, unordered = np.mean(scores, axis=0)
    assert ordered > unordered + 0.05


def test_dont_know_is_not_the_top_of_the_scale():
    frame, classes = made(planted.ratings, 600, 2, seed=2)
    steps = ["Don't know", "Very poor", "Poor", "Fair", "Good", "Very good"]
    model = Segments(2).fit(
        frame.mask(made(np.random.Generator.random, frame.shape) < 0.1, 0).map(steps.__getitem__)
    )
    unsure = pd.DataFrame("Don't know", [0], frame.columns)
    assert model.predict_proba(unsure)[0] == pytest.approx(np.bincount(classes) / 600, abs=0.1)


@pytest.mark.parametrize("filler", ["-1", "Skipped", ["skip", "-9", "n.v.t.", "x"], "a", None])
def test_follow_ups_make_no_segments_however_they_are_filled(filler):
    frame, classes = made(planted.with_follow_ups, 600, 3, filler=filler)
    model = Segments().fit(frame)
    assert adjusted_rand_score(classes, model.labels_) > 0.55
    is_read_as_blank = filler in (None, "-1")
    assert is_read_as_blank or "'gate'" in model.result_.remark
    assert Segments().fit(made(planted.with_follow_ups, 600, 1, filler=filler)[0]).clusters_ == []


@pytest.mark.parametrize("marks", [("No", "Yes"), (0, 1)])
def test_none_of_these_among_yes_no_columns(marks):
    result = Segments().fit(made(planted.none_of_these, 1500, marks=marks)[0]).result_
    assert not result.clusters
    assert "'None of these' stands for none of 'Brand A'" in result.remark


def test_none_of_these_is_known_by_its_rows_in_any_language():
    frame = made(planted.none_of_these, 1500, marks=("Nein", "Ja"))[0]
    result = Segments().fit(frame.rename(columns={"None of these": "Keine davon"})).result_
    assert not result.clusters
    assert "'Keine davon' stands for none of" in result.remark


def test_the_marks_of_a_class_are_neither_fillers_nor_none_of_these():
    """The last class has a value of its own in two columns, and a mark that excludes four more."""
    frame, classes = made(planted.nominal, 600, 3, columns=12, noise=0.1)
    random, is_last = np.random.default_rng(1), classes == 2
    frame.loc[is_last, ["c0", "c1"]] = ["own", "other"]
    ticks = np.column_stack([is_last, ~is_last, *(random.random((3, 600)) < 0.3) & ~is_last])
    frame = frame.join(pd.DataFrame(np.where(ticks, "yes", "no")).add_prefix("has"))
    model = Segments().fit(frame)
    assert adjusted_rand_score(classes, model.labels_) > 0.95
    assert not SURVEY_RULES.search(model.result_.remark)


@pytest.mark.parametrize("name", ["zoo", "soybean-small"])
def test_survey_rules_leave_animals_and_plants_alone(labelled, name):
    assert not SURVEY_RULES.search(Segments(4).fit(labelled(name)[0]).result_.remark)


def test_a_real_surveys_fillers_and_none_of_these_are_found(data_folder):
    frame = pd.read_csv(data_folder / "surveys" / "thanksgiving-2015.csv", keep_default_na=False)
    is_out = frame["Do you celebrate Thanksgiving?"] == "No"
    frame.iloc[is_out, [2, 4]] = "Skipped"
    remark = Segments(3).fit(frame).result_.remark
    assert "'Skipped' in " in remark and "'None' stands for none of" in remark


@pytest.mark.parametrize(
    "make",
    [
        partial(planted.with_recodes, n=600, k=1),
        partial(planted.with_follow_ups, n=600, k=1),
        partial(planted.none_of_these, n=1000),
        partial(planted.with_correlated_numbers, n=600, k=1),
        partial(planted.screened_out, n=600, k=1),
    ],
    ids=lambda make: make.func.__name__,
)
def test_without_guesses_every_column_counts_as_it_is(make):
    frame, _ = made(make)
    model = Segments(dependence="none").fit(frame)
    assert "Counted once" not in model.result_.remark
    assert not any(cluster.answered_little for cluster in model.clusters_)
    if make.func is not planted.screened_out:
        assert model.clusters_ and sorted(model._counted_columns()) == sorted(frame)


def test_dummy_columns_are_the_categories_they_came_from():
    frame, classes = made(planted.nominal, 600, 3)
    assert adjusted_rand_score(classes, Segments().fit_predict(pd.get_dummies(frame))) > 0.55
    assert Segments().fit(pd.get_dummies(made(planted.nominal, 600, 1)[0])).clusters_ == []


def test_a_column_copied_with_typos_is_counted_and_named_once():
    frame, _ = made(planted.nominal, 600, 3)
    alone = Segments().fit_predict(frame)
    for copy in range(4):
        frame[f"c0 again {copy}"] = frame["c0"].mask(frame.index % 150 == copy, "typo")
    model = Segments().fit(frame)
    assert adjusted_rand_score(alone, model.labels_) > 0.95
    assert model.result_.remark.count("follows from") == 4
    for cluster in model.clusters_:
        assert sum(trait.attribute.startswith("c0") for trait in cluster.traits) <= 1


@pytest.mark.parametrize("noise", [0, 0.05])
def test_clean_classes_in_a_few_columns_are_not_taken_for_copies(noise):
    for seed in range(3):
        frame, classes = made(planted.nominal, 600, 3, columns=5, levels=6, noise=noise, seed=seed)
        frame = frame.join(made(planted.nominal, 600, 1, columns=10, seed=9)[0].add_prefix("n"))
        assert adjusted_rand_score(classes, Segments().fit_predict(frame)) > 0.9


@pytest.mark.parametrize("filler", [None, "not asked"])
@pytest.mark.parametrize("n_clusters", [None, 4])
def test_those_screened_out_come_last_and_stay_out_of_the_base(filler, n_clusters):
    frame, classes = made(planted.screened_out, 800, 3, filler=filler)
    model = Segments(n_clusters).fit(frame)
    *others, last = model.clusters_
    assert np.array_equal(model.labels_ == 3, classes == 3)
    assert np.array_equal(model.predict(frame), model.labels_)
    assert last.description.startswith("Answered few of the questions; eligible: no")
    for trait in (trait for cluster in others for trait in cluster.traits):
        assert trait.attribute != "eligible"
        base = frame.loc[classes < 3, trait.attribute]
        assert trait.overall == pytest.approx(base.isin(trait.values).mean())


def test_a_small_clean_group_is_found_with_the_count_given():
    frame, classes = made(planted.small_group, 300_000, 40, k=3, own_values=True)
    assert np.array_equal(Segments(4).fit_predict(frame) == 3, classes == 3)


def test_tiers_are_flagged_with_the_count_given_and_real_steps_are_not():
    for count in (2, 3):
        result = Segments(count).fit(made(planted.one_trait, 600)[0]).result_
        assert result.statistics["continuum"] and "one continuous scale" in result.remark
    steps = made(np.random.Generator.normal, size=(600, 5)) + 4 * (np.arange(600) % 3)[:, None]
    result = Segments().fit(steps).result_
    assert (len(result.clusters), result.statistics["continuum"]) == (3, 0)


def test_the_evidence_agrees_with_the_plain_formulas():
    frame, _ = made(planted.nominal, 2000, 3, noise=0.4)
    model = Segments().fit(frame)
    (chosen,) = (each for each in model.result_.evidence if each["chosen"])
    chances = model.predict_proba(frame)
    joint = np.log(chances.mean(axis=0))
    for column in frame:
        one_hot = pd.get_dummies(frame[column]).to_numpy(float)
        joint = joint + one_hot @ np.log(one_hot.T @ chances / chances.sum(axis=0))
    bic = (3 * 8 * 3 + 2) * np.log(2000) - 2 * np.logaddexp.reduce(joint, axis=1).sum()
    assert chosen["bic"] == pytest.approx(bic, abs=15)
    assert chosen["entropy"] == pytest.approx(
        1 + np.mean(chances * np.log(chances)) * 3 / np.log(3), abs=0.01
    )
    assert chosen["smallest"] == pytest.approx(chances.mean(axis=0).min(), abs=0.001)


def test_a_new_count_number_or_date_is_placed_by_its_value(caplog):
    random, is_high = np.random.default_rng(0), np.arange(400) % 2
    frame = pd.DataFrame({
        "visits": random.binomial(8, 0.2 + 0.6 * is_high),
        "spend": random.normal(50 + 40 * is_high, 10).round(2),
        "joined": np.datetime64("2023-01-01") + random.integers(400, size=400) + 300 * is_high,
    })  # fmt: skip
    model = Segments(2).fit(frame)
    new = pd.DataFrame({
        "visits": [30, None, None, None],
        "spend": [None, 1e6, None, None],
        "joined": [None, None, "2031-05-05", "1999-01-01"],
    })  # fmt: skip
    high = np.bincount(model.labels_[is_high == 1]).argmax()
    assert model.predict(new).tolist() == [high, high, high, 1 - high]
    assert "for the nearest that it has: 'joined' (2 cells), 'visits' (1 cell)" in caplog.text


@pytest.mark.parametrize("n_rows", [500, 9000])
def test_neither_order_nor_parts_change_a_mixed_table(n_rows):
    frame, _ = made(planted.spending, n_rows, 3)
    frame = frame.join(made(planted.blobs, n_rows, 1, columns=3, correlation=0.7)[0])
    frame = frame.join(made(planted.with_follow_ups, n_rows, 1, seed=1)[0].iloc[:, 8:])
    moved = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    one, other = Segments(3).fit(frame), Segments(3).fit(moved)
    assert np.array_equal(one.predict_proba(frame), other.predict_proba(frame))
    in_parts = Segments(3).fit(InParts(read_table(frame), [0, 123, 400]))
    assert np.array_equal(in_parts.predict(frame), one.labels_)


@pytest.mark.parametrize("others", [(10, 19), (90, 99)])
def test_groups_that_each_keep_to_one_end_differ_in_opinion_and_not_in_style(others):
    boxes = [[(0, 9)] * 8, [others] * 8]
    frame, classes = make_boxes(20_000, 8, boxes=boxes)
    model = Segments().fit(frame.astype(int))
    assert adjusted_rand_score(classes, model.labels_) > 0.95
    assert not model.result_.statistics["response_style"]
    assert "rating scale" not in model.result_.remark
