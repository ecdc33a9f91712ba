"""Subgroups against brute force, planted causes and noise."""

import itertools
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import entr
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import graphclust as gc
from graphclust.errors import ParameterError

SIZES = {"a": 2, "b": 2, "c": 2, "plan": 3, "region": 5, "host": 8}


def make_table(n_rows=3000, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {name: random.choice(list("pqrstuvw")[:n], n_rows) for name, n in SIZES.items()}
    )
    frame["age"] = random.integers(18, 90, n_rows)
    frame["bill"] = random.lognormal(4, 0.5, n_rows).round(2)
    frame["income"] = np.where(random.random(n_rows) < 0.1, np.nan, random.normal(50, 9, n_rows))
    ticks = random.random((n_rows, 3)) < 0.5
    frame["extras"] = [[*itertools.compress(["fax", "tv", "web"], each)] for each in ticks]
    return frame


@pytest.fixture(scope="module")
def frame():
    return make_table()


@pytest.fixture(scope="module")
def table(frame):
    return gc.read_table(frame)


def draw(chances, seed=0):
    return np.random.default_rng(seed).random(len(chances)) < chances


def rules(model):
    return [set(each.lines) for each in model.clusters_[:-1]]


def has(frame, option):
    return frame["extras"].map(lambda each: option in each)


CAUSES = {
    "host: s; plan: q": lambda f: (f.host == "s") & (f.plan == "q"),
    "host: p, r or v; a: q": lambda f: f.host.isin([*"prv"]) & (f.a == "q"),
    "region: anything but t; a: p; b: p": lambda f: (f.region != "t") & (f.a == "p") & (f.b == "p"),
    "age: 37 to under 44": lambda f: f.age.between(37, 43),
    "bill: 120 or more": lambda f: f.bill >= 120,
    "income: (blank); a: p": lambda f: f.income.isna() & (f.a == "p"),
    "extras: tv; extras: not ticked: fax": lambda f: has(f, "tv") & ~has(f, "fax"),
}


@pytest.mark.parametrize("words", CAUSES)
def test_a_planted_cause_is_the_one_rule(frame, table, words):
    inside = CAUSES[words](frame).to_numpy()
    model = gc.Subgroups().fit(table, inside | draw(np.full(len(frame), 0.1)))
    assert rules(model) == [set(words.split("; "))]
    assert np.array_equal(model.labels_, ~inside)
    assert model.clusters_[-1].description == "Everyone else"
    assert model.clusters_[0].outcome == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("rates", [(0.7, 0.2), (0.2, 0.9)])
def test_one_odd_host_is_named_and_not_the_others(rates):
    hosts = np.random.default_rng(0).integers(40, size=6000)
    frame = pd.DataFrame({"host": [f"h{each}" for each in hosts]})
    model = gc.Subgroups().fit(frame, draw(np.where(hosts == 7, *rates)))
    assert rules(model) == [{"host: h7"}]


def test_either_of_two_causes_is_two_rules_and_an_exception_comes_first(frame, table):
    either = np.where((frame.host == "p") | (frame.region == "q"), 0.6, 0.05)
    found = rules(gc.Subgroups().fit(table, draw(either)))
    assert sorted(map(sorted, found)) == [["host: p"], ["region: q"]]
    nested = np.where(frame.plan == "p", np.where(frame.host == "q", 0.95, 0.45), 0.05)
    assert rules(gc.Subgroups().fit(table, draw(nested))) == [{"plan: p", "host: q"}, {"plan: p"}]


def test_a_later_range_leaves_out_what_an_earlier_one_took(frame, table):
    steps = np.select([frame.age >= 70, frame.age >= 50], [100.0, 50.0], 0)
    spend = steps + np.random.default_rng(0).normal(0, 15, len(frame))
    model = gc.Subgroups().fit(table, spend)
    assert rules(model) == [{"age: 70 or more"}, {"age: 50 to under 70"}]


@pytest.mark.parametrize("columns", ["ab", "abc"])
def test_a_cause_that_shows_only_jointly_is_found(frame, table, columns):
    is_odd = (frame[list(columns)] == "p").sum(axis=1).to_numpy() % 2 == 1
    chances = np.where(is_odd, 0.55, 0.2)
    model = gc.Subgroups().fit(table, draw(chances))
    assert {t.attribute for each in model.clusters_ for t in each.traits} == set(columns)
    assert np.abs(model.predict_outcome(table) - chances).max() < 0.08


def test_a_rare_rule_that_no_column_shows_alone_is_found():
    codes = np.random.default_rng(0).integers(8, size=(200_000, 8))
    frame = pd.DataFrame({f"c{at}": pd.Categorical(each) for at, each in enumerate(codes.T)})
    inside = (codes[:, [1, 3, 4, 6]] == 2).all(axis=1)
    model = gc.Subgroups().fit(frame, draw(np.where(inside, 0.95, 0.03)))
    assert inside.sum() < 60
    assert np.array_equal(model.labels_ == 0, inside)


def test_one_bad_value_among_thousands_is_found():
    random = np.random.default_rng(0)
    devices = random.integers(2000, size=40_000)
    frame = pd.DataFrame({"device": [f"d{each}" for each in devices]})
    frame["items"] = [[f"i{a}", f"i{b}"] for a, b in random.integers(3000, size=(len(frame), 2))]
    is_bad = (devices == 1234) | frame["items"].map(lambda each: "i777" in each)
    found = rules(gc.Subgroups().fit(frame, is_bad.to_numpy() | draw(np.full(len(frame), 0.02))))
    assert sorted(map(sorted, found)) == [["device: d1234"], ["items: i777"]]


def log_likelihood(inside, y):
    return sum(
        -len(side) * entr([side.mean(), 1 - side.mean()]).sum() for side in (y[inside], y[~inside])
    )


@pytest.mark.parametrize("seed", range(8))
def test_no_box_of_as_many_conditions_beats_the_first_rule(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.choice([*"pqr"], (500, 4)), columns=[*"abcd"])
    planted = (frame.a == "p") & (frame.b != "q") & ((frame.c != "r") | bool(seed % 2))
    y = draw(np.where(planted, 0.7, 0.15) + 0.1 * (frame.d == "p"), seed)
    first = gc.Subgroups(max_rules=1).fit(frame, y).clusters_[0]
    sides = [
        [side for value in "pqr" for side in (cells == value, cells != value)]
        for cells in frame.to_numpy().T
    ]
    boxes = (
        np.all(box, axis=0)
        for n in range(1, len(first.traits) + 1)
        for columns in itertools.combinations(sides, n)
        for box in itertools.product(*columns)
    )
    best = max(log_likelihood(box, y) for box in boxes)
    assert log_likelihood(np.isin(np.arange(len(y)), first.tids), y) == pytest.approx(best)


NOISE = {
    "rate": lambda random, n: (random.random(n) < 0.2, None),
    "heavy tail": lambda random, n: (random.pareto(1.1, n), None),
    "sampled": lambda random, n: (random.random(n) < 0.2, random.lognormal(0, 1, n)),
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_seldom_gets_a_rule(kind):
    table, random = gc.read_table(make_table(400)), np.random.default_rng(0)
    models = [gc.Subgroups().fit(table, *NOISE[kind](random, 400)) for _ in range(60)]
    assert sum(bool(each.clusters_) for each in models) <= 3
    empty = next(each for each in models if not each.clusters_)
    assert "beyond chance" in empty.result_.remark
    assert set(empty.predict(table)) == {-1}
    assert set(empty.predict_outcome(table)) == {empty.result_.outcome.value}


def test_a_narrow_rules_rate_allows_for_the_search(frame, table):
    chances = np.where(frame.host.isin([*"pqr"]), 0.2, 0.14)
    errors, are_held = [], []
    for seed in range(100):
        y = draw(chances, seed)
        for rule in gc.Subgroups(max_rules=1).fit(table, y).clusters_[:1]:
            truth, side = chances[rule.tids].mean(), np.sign(rule.outcome - y.mean())
            errors.append(side * (np.array([rule.outcome, y[rule.tids].mean()]) - truth))
            are_held.append(rule.outcome_low <= truth <= rule.outcome_high)
    stated, counted = np.mean(errors, axis=0)
    assert len(errors) > 20
    assert abs(stated) < counted / 2
    assert np.mean(are_held) >= 0.9


def test_a_heavy_tailed_amount_gets_its_cause_and_an_interval_that_leans(frame, table):
    inside = ((frame.plan == "p") & (frame.a == "q")).to_numpy()
    spend = np.where(inside, 4, 1) * np.random.default_rng(0).lognormal(0, 1.5, len(frame))
    model = gc.Subgroups().fit(table, spend)
    rule = model.clusters_[0]
    assert rules(model) == [{"plan: p", "a: q"}]
    assert rule.outcome_low < 4 * np.exp(1.5**2 / 2) < rule.outcome_high
    assert rule.outcome_high - rule.outcome > rule.outcome - rule.outcome_low


@pytest.fixture(scope="module")
def churned(frame):
    score = 2.0 * (frame.plan == "p") + (frame.age - 50) / 20 + 1.5 * (frame.host > "t")
    score += 2 * frame.income.isna() - has(frame, "tv")
    return draw(1 / (1 + np.exp(2 - score)))


def described(model):
    return [(each.description, pytest.approx(each.outcome)) for each in model.clusters_]


def meets(cells, words):
    """Reads a condition as a person would."""
    if isinstance(cells.iloc[0], list):
        option = words.removeprefix("not ticked: ")
        return cells.map(lambda each: option in each) == (option == words)
    if words == "not blank" or words.startswith("anything but "):
        return ~meets(cells, words.replace("not blank", "(blank)").removeprefix("anything but "))
    found = pd.Series(False, cells.index)
    for part in re.split(r", | or (?!more)", words):
        if span := re.fullmatch(r"(?:(\S+) (?:to |or more))?(?:under (\S+))?", part):
            found |= (cells >= float(span[1] or "-inf")) & (cells < float(span[2] or "inf"))
        else:
            found |= cells.isna() if part == "(blank)" else cells == part
    return found


def test_the_words_decide_the_rows_even_of_values_never_seen(frame, churned):
    model, new = gc.Subgroups().fit(frame, churned), make_table(2000, seed=1)
    new.loc[:200, "host"], new.loc[100:300, "plan"], new.loc[250:400, "age"] = "z", None, 140
    assert len(model.clusters_) > 5
    for rows, labels in (frame, model.labels_), (new, model.predict(new)):
        holds = [
            np.all([np.ones(len(rows)), *(meets(rows[t.attribute], t.words) for t in c.traits)], 0)
            for c in model.clusters_
        ]
        assert np.array_equal(labels, np.argmax(holds, axis=0))


def test_new_dates_and_levels_fall_on_their_side_of_a_cut():
    random = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(360, size=3000), "D")
    frame = pd.DataFrame({"joined": days, "calls": random.integers(7, size=3000)})
    chances = np.where((frame.joined >= "2024-07-01") & (frame.calls >= 4), 0.8, 0.1)
    model = gc.Subgroups().fit(frame, draw(chances))
    assert rules(model) == [{"joined: 2024-07 or later", "calls: 4 or more"}]
    new = {"joined": pd.to_datetime(["2026-01-05", "2020-01-05", None]), "calls": [30, 5, None]}
    assert model.predict(pd.DataFrame(new)).tolist() == [0, 1, 1]


@pytest.mark.parametrize("is_rate", [True, False])
def test_the_order_of_rows_and_columns_changes_nothing(is_rate):
    frame, random = make_table(9000).assign(twin=lambda f: f.plan), np.random.default_rng(0)
    y = (frame.plan == "p") + 0.3 * ((frame.a == "p") ^ (frame.b == "p")) + frame.age / 90
    y = (y + random.normal(size=len(y))).to_numpy()
    y, (rows, columns) = y > 1 if is_rate else y, map(random.permutation, frame.shape)
    one, other = (
        gc.Subgroups().fit(frame, y),
        gc.Subgroups().fit(frame.iloc[rows, columns], y[rows]),
    )
    assert described(one) == described(other)
    assert np.array_equal(one.labels_[rows], other.labels_)


def test_counts_are_repeated_rows(frame, churned):
    frame, churned = frame[:1500], churned[:1500]
    counts = np.random.default_rng(0).integers(1, 4, len(frame))
    repeated = np.repeat(np.arange(len(frame)), counts)
    weighted = gc.Subgroups().fit(frame, churned, sample_weight=counts, weight_kind="counts")
    plain = gc.Subgroups().fit(frame.iloc[repeated], churned[repeated])
    assert described(weighted) == described(plain)


def test_sampling_weights_set_the_rates_and_their_scale_changes_nothing(frame, table):
    inside = (frame.plan == "p").to_numpy()
    y = draw(np.where(inside, 0.8, 0.3))
    weights = np.where(y, 1.0, 2.5)
    small, large = (gc.Subgroups().fit(table, y, weights * each, "sampling") for each in (1, 1000))
    assert described(small) == described(large)
    assert rules(small) == [{"plan: p"}]
    expected = np.average(y[inside], weights=weights[inside])
    assert small.clusters_[0].outcome == pytest.approx(expected)


def test_rows_without_an_outcome_are_left_out_but_can_be_predicted(frame, table):
    y = draw(np.where(frame.plan == "p", 0.8, 0.1)).astype(float)
    y[:500] = np.nan
    model = gc.Subgroups().fit(table, y)
    assert np.array_equal(model.labels_ == -1, np.isnan(y))
    assert model.clusters_[0].outcome == pytest.approx(np.nanmean(y[frame.plan == "p"]))
    assert np.array_equal(model.predict(table), frame.plan != "p")


LEAKS = {
    "a date": lambda y, u: (pd.Timestamp("2025-01-01") + pd.to_timedelta(u // 0.01, "D")).where(y),
    "a status with slips": lambda y, u: np.where(y ^ (u < 0.005), "closed", "open"),
    "a reason that some give": lambda y, u: np.where(y & (u < 0.7), "price", None),
    "a refund": lambda y, u: y * (u * 80 + 5).round(2),
    "a message": lambda y, u: [f"m{n}" for n in (u * 20).astype(int) + 20 * y],
}


@pytest.mark.parametrize("kind", LEAKS)
def test_a_column_that_restates_the_outcome_is_named_and_set_aside(frame, kind):
    y = draw(np.where(frame.plan == "p", 0.6, 0.1))
    leaky = frame.assign(leak=LEAKS[kind](y, np.random.default_rng(1).random(len(y))))
    model = gc.Subgroups().fit(leaky, y)
    assert rules(model) == [{"plan: p"}]
    assert re.search("'leak'.*keep_restating=", model.result_.remark)
    kept = gc.Subgroups(keep_restating=True).fit(leaky, y)
    assert kept.clusters_[0].traits[0].attribute == "leak"


def test_an_amount_in_other_units_is_set_aside(frame):
    spend = frame.bill * np.where(frame.plan == "p", 3, 1)
    model = gc.Subgroups().fit(frame.assign(cents=spend * 119), spend.to_numpy())
    assert re.search("outcome: 'cents'\\.", model.result_.remark)
    assert {t.attribute for each in model.clusters_ for t in each.traits} == {"bill", "plan"}


def test_a_mushrooms_odor_is_a_cause(labelled):
    X, classes = labelled("mushroom")
    model = gc.Subgroups().fit(X, classes == "poisonous")
    assert model.clusters_[0].traits[0].attribute == "odor"
    assert not model.result_.remark


@pytest.mark.parametrize(("name", "least"), [("votes", 0.95), ("car", 0.93), ("splice", 0.96)])
def test_held_out_rows_are_ranked_well(labelled, name, least):
    X, classes = labelled(name)
    y = (classes == classes.value_counts().index[1]).to_numpy()
    scores = [
        roc_auc_score(y[new], gc.Subgroups().fit(X.iloc[old], y[old]).predict_outcome(X.iloc[new]))
        for old, new in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y)
    ]
    assert np.mean(scores) > least


@pytest.mark.parametrize("rows", [[[1], [2]], [["a", 1]] * 30, [[1, None], [None, 2]]], ids=str)
def test_tiny_tables_say_that_there_is_no_rule(rows):
    model = gc.Subgroups().fit(rows, np.arange(len(rows)) % 2)
    assert not model.clusters_
    assert model.result_.remark


def test_it_pickles_clones_and_keeps_its_models_keys(frame, churned):
    model = gc.Subgroups(max_rules=3).fit(frame, churned)
    assert len(model.clusters_) == 4
    assert clone(model).fit(frame, churned).clusters_ == model.clusters_
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(frame), model.labels_)
    # Stored runs have these arrays. To change one, convert the earlier form in stores/migrations.
    assert " ".join(model.result_.model) == "tails rules columns negated lows highs ends codes"


def test_a_stored_run_predicts_alike_and_can_be_studied(frame, churned, store_location):
    frame = frame[:800].assign(churn=churned[:800])
    with gc.open_store(store_location) as store:
        written = store.cluster(source=frame, name="table", outcome="churn")
    with gc.open_store(store_location) as store:
        read = store.run(written.id)
        assert read.clusters == written.clusters != ()
        assert np.array_equal(store.predict(read, frame.iloc[:, -2::-1]), written.labels)
        assert len(store.stability(read, repeats=2)) == len(read.clusters)
        assert len(store.profile(read))


def test_dask_is_refused(frame):
    dd = pytest.importorskip("dask.dataframe")
    with pytest.raises(ParameterError, match="Dask"):
        gc.Subgroups().fit(dd.from_pandas(frame[["a", "plan"]], npartitions=2), "plan=p")
