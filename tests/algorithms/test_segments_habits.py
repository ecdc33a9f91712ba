"""People who use a scale each in their own way, rankings, and other shapes of a survey."""

import numpy as np
import pandas as pd
import pytest
from benchmarks import planted
from sklearn.metrics import adjusted_rand_score

import graphclust as gc
from tests.mixture.tables import InParts
from tests.scoring.tables import with_habits


def made(make, *arguments, seed=0, **named):
    return make(np.random.default_rng(seed), *arguments, **named)


def mean_score(make, seeds=4, **params):
    tables = (made(make, seed=seed) for seed in range(seeds))
    return np.mean(
        [adjusted_rand_score(y, gc.Segments(**params).fit_predict(x)) for x, y in tables]
    )


@pytest.mark.parametrize("name", [name for name in planted.HABITS if name != "no habit"])
def test_segments_differ_in_what_people_think(name):
    make = planted.HABITS[name].make
    assert mean_score(make) > max(0.4, mean_score(make, habits="none") + 0.15)


def test_the_remark_says_what_was_allowed_for_and_options_turn_it_off():
    frame = made(planted.ratings, 600, 3, level=1)[0]
    result = gc.Segments().fit(frame).result_
    assert result.statistics["habits"] == 12
    assert "habits of answering" in result.remark
    assert "'q0', 'q1' and 10 more" in result.remark
    between = frame.mean(axis=1).groupby(result.labels).transform("mean").var()
    assert between < 0.05 * frame.mean(axis=1).var()
    for params in ({"habits": "none"}, {"dependence": "none"}):
        assert gc.Segments(**params).fit(frame).result_.statistics["habits"] == 0


def test_ratings_with_no_habit_are_taken_as_they_are():
    for seed in range(4):
        frame = made(planted.ratings, 600, 3, seed=seed)[0]
        plain = gc.Segments(habits="none").fit_predict(frame)
        assert np.array_equal(gc.Segments().fit_predict(frame), plain)


@pytest.mark.parametrize("count", [None, 2])
def test_classes_that_differ_only_in_level_are_found(count):
    assert mean_score(planted.BY_LEVEL.make, n_clusters=count) > 0.7


def test_a_count_that_is_too_high_does_not_bring_the_habit_back():
    result = gc.Segments(9).fit(made(planted.ratings, 400, 2, level=1)[0]).result_
    assert result.statistics["habits"] == 12


def test_batteries_with_blanks_beside_other_columns():
    frame, classes = with_habits()
    model = gc.Segments().fit(frame)
    assert model.result_.statistics["habits"] == 20
    assert adjusted_rand_score(classes, model.labels_) > 0.8
    assert adjusted_rand_score(classes, gc.Segments(habits="none").fit_predict(frame)) < 0.5
    assert np.array_equal(model.predict(frame.iloc[::-1, ::-1]), model.labels_[::-1])
    shuffled = gc.Segments().fit_predict(frame.iloc[::-1, ::-1])
    assert np.array_equal(shuffled, model.labels_[::-1])
    assert (
        gc.Segments().fit(InParts(gc.read_table(frame), [5, 400])).summary().equals(model.summary())
    )

    new, truth = with_habits(seed=1)
    assert adjusted_rand_score(truth, model.predict(new)) > 0.8
    lacking = model.predict_proba(new.drop(columns=["q0", "q1", "s2"]))
    assert lacking == pytest.approx(model.predict_proba(new.assign(q0=None, q1=None, s2=None)))


def test_a_higher_level_changes_no_one_s_segment():
    frame = made(planted.ratings, 600, 3, level=1)[0]
    model, low = gc.Segments().fit(frame), frame[frame.max(axis=1) < 5]
    assert model.predict_proba(low + 1, accept="*") == pytest.approx(
        model.predict_proba(low, accept="*"), abs=1e-3
    )


def test_counts_are_as_repeated_rows():
    frame = made(planted.ratings, 300, 3, level=1)[0]
    counts = np.random.default_rng(0).integers(1, 3, size=300)
    weighted = gc.Segments(3).fit(frame, sample_weight=counts, weight_kind="counts")
    repeated = gc.Segments(3).fit(frame.loc[frame.index.repeat(counts)])
    assert weighted.result_.statistics["habits"] == 12
    assert np.array_equal(weighted.labels_.repeat(counts), repeated.labels_)


def test_aic3_finds_classes_that_the_elbo_misses():
    found = [gc.Segments().fit(made(planted.ratings, 300, 5, seed=s)[0]).result_ for s in range(6)]
    assert all(each.clusters for each in found)
    chosen = [(each, next(row for row in each.evidence if row["chosen"])) for each in found]
    faint = [(result, row) for result, row in chosen if row["bits_gained"] < 0]
    assert faint
    for result, row in faint:
        assert row["aic3"] < result.evidence[0]["aic3"]
        assert "AIC3 favours them" in result.remark
        assert "no structure" not in result.remark


def test_only_a_count_that_is_in_doubt_has_others_about_as_good():
    clean = made(planted.nominal, 900, 4, columns=12, noise=0.1)[0]
    assert "about as good" not in gc.Segments().fit(clean).result_.remark
    remark = gc.Segments().fit(made(planted.one_trait, 3000, items=30)[0]).result_.remark
    assert "segments would be about as good" in remark
    assert "`store.compare` with n_clusters=range(" in remark


@pytest.mark.parametrize("n_items", [3, 4, 7])
def test_random_rankings_have_no_segments_in_either_layout(n_items):
    places = made(planted.rankings, 3000, 1, n_items)[0]
    items = pd.DataFrame(planted.LETTERS[places.to_numpy().argsort(axis=1)]).add_prefix("place")
    for frame in (places, items):
        result = gc.Segments().fit(frame).result_
        assert not result.clusters
        assert "are one ranking" in result.remark
    assert gc.Segments(dependence="none").fit(places).clusters_ or n_items == 7


def test_a_ranking_is_no_part_of_a_battery_with_its_steps():
    frame = made(planted.ratings, 600, 3, level=1)[0].join(made(planted.rankings, 600, 1, 5)[0])
    result = gc.Segments().fit(frame).result_
    assert result.statistics["habits"] == 12
    assert "'rank0', 'rank1', 'rank2' and 2 more are one ranking" in result.remark


@pytest.mark.parametrize("write", ["; ".join, " > ".join, lambda x: ";".join(x) + ";", list, str])
def test_a_ranking_in_one_cell_is_a_column_for_each_item(write):
    places, classes = made(planted.rankings, 300, 2, 6, spread=2)
    names = np.array(["Price", "speed", "looks: new", "size", "noise", "range"])
    cells = [write(names[row].tolist()) for row in places.to_numpy().argsort(axis=1)]
    frame = pd.DataFrame({"Rank these": [None, *cells[1:]]})
    table = gc.read_table(frame)
    read = {each.attribute.name: each.codes for each in table.columns}
    assert {each.name for each in table.attributes} == {f"Rank these: {name}" for name in names}
    values = table.schema[table.names.index("Rank these: speed")].values
    assert [int(values[code]) for code in read["Rank these: speed"][1:]] == [*places["rank1"][1:]]
    model = gc.Segments().fit(frame)
    assert adjusted_rand_score(classes[1:], model.labels_[1:]) > 0.8
    assert model.predict(frame[:2]).tolist() == [-1, model.labels_[1]]


def test_cells_that_are_no_ranking_stay_whole():
    orders = ["a;b;c", "b;c;a", "c;a;b"] * 10
    for cells, options in (([*orders, "a;b;d"], {}), (orders, {"categorical": ["x"]})):
        assert gc.read_table(pd.DataFrame({"x": cells}), gc.ReadOptions(**options)).names == ("x",)


def test_stray_cells_are_not_ranked_and_are_written_as_they_were(graphclust):
    places = made(planted.rankings, 200, 2, 6, spread=2)[0]
    cells = [";".join(planted.LETTERS[row]) for row in places.to_numpy().argsort(axis=1)]
    cells[:4] = "N/A", "b;a", "a;a;b", "I like all, really"
    pd.DataFrame({"rank": cells, "n": range(200)}).to_csv("in.csv", index=False)
    graphclust("cluster", "in.csv", "--output", "out.csv")
    written = pd.read_csv("out.csv", keep_default_na=False, dtype=str)
    assert written["rank"].tolist() == cells
    assert written["rank: a"][:4].tolist() == ["", "2", "", ""]
    graphclust("columns", "in", "--output", "book.csv")
    graphclust("cluster", "in.csv", "--codebook", "book.csv", "--name", "by book")
    for name in ("in", "by book"):
        graphclust("predict", name, "in.csv", "--output", "again.csv")
        assert pd.read_csv("again.csv", dtype=str)["cluster"].equals(written["cluster"])
