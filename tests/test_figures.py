"""Cards, tables, JSON and the graph give one set of numbers, which pandas and SciPy bear out."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from benchmarks import planted
from scipy.stats import ttest_ind
from statsmodels.stats.proportion import proportions_ztest
from statsmodels.stats.weightstats import ttest_ind as weighted_ttest

import graphclust as gc
from graphclust.result import asked
from graphclust.result.groups import Groups
from graphclust.result.profile import questions
from graphclust.result.summary import summary
from graphclust.wording import percent

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
PIES = "Which pies? Select all that apply."


def survey(n=900, seed=0):
    """Columns c… hold three classes, and the others lean on them more and more."""
    random = np.random.default_rng(seed)
    frame, classes = planted.nominal(random, n, 3, noise=0.2, equal=True)
    for at in range(8):
        steps = random.normal(2 + (classes - 1) * at / 12).round().clip(0, 4).astype(int)
        frame[f"How far do you agree? - item {'abcdefgh'[at]}"] = np.array(AGREE)[steps]
        frame[f"x{at}"] = random.normal((classes - 1) * at / 12, 1 + classes / 2).round(3)
    is_fan = random.random(n) < np.where(classes == 0, 0.95, 0.1)
    frame["fan"] = pd.Series(np.where(is_fan, "yes", "no")).mask(random.random(n) < 0.5)
    return frame.assign(w=random.lognormal(0, 0.5, n), n=random.integers(1, 4, n)), classes


def with_pies(frame, classes, is_asked, no_tick=None):
    random = np.random.default_rng(1)
    for at, pie in enumerate(["Apple", "Cherry", "Pecan", "Plum"]):
        ticks = random.random(len(frame)) < np.where(classes == at, 0.9, 0.2)
        cells = np.where(ticks, "1" if no_tick else pie, no_tick)
        frame[f"{PIES} - {pie}"] = np.where(is_asked, cells, None)
    return frame


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as store:
        yield store


def table_shares(profile, cluster, trait):
    lines = profile.query("column == @trait.attribute and cluster == @cluster.number")
    held = lines[lines["value"].isin(trait.values)]
    return held["share"].sum(), held["overall"].sum(), lines["base"].iloc[0]


@pytest.mark.parametrize(
    ("estimator", "weight"),
    [(gc.Segments(3), None), (gc.Segments(3), "w"), (gc.KModes(3), None), (gc.CLICK(1.5), None)],
    ids=repr,
)
def test_a_card_says_what_the_table_says(store, estimator, weight):
    frame, classes = survey()
    frame = with_pies(frame, classes, frame["fan"].notna())
    use = ["c0", "c1", "c2", "fan", PIES]
    run = store.cluster("t", estimator, source=frame, use=use, where="c7!=a", weight=weight)
    run, profile, seen = store.run(run.id), store.profile(run), set()
    for cluster, plain in list(zip(run.clusters, run.to_dict()["clusters"], strict=True))[:40]:
        stored = store.query("cluster-traits", run=run.id, cluster=cluster.number)
        for at, trait in enumerate(cluster.traits):
            figures = trait.share, trait.overall, cluster.base_of(trait)
            assert figures == pytest.approx(tuple(stored.loc[at, ["share", "overall", "base"]]))
            assert plain["traits"][at]["base"] == figures[2]
            if trait.values:
                assert figures == pytest.approx(table_shares(profile, cluster, trait))
                seen.add(trait.attribute)
    assert {"fan", PIES} <= seen


def test_a_rule_is_of_those_who_were_asked():
    frame = survey()[0][["c0", "c1", "fan"]]
    rules = [(c, c.traits[c.rule.consequent]) for c in gc.Patterns().fit(frame).clusters_]
    assert any(then.attribute == "fan" for _, then in rules)
    for cluster, then in rules:
        rows = frame.dropna(subset=then.attribute)
        assert then.overall == pytest.approx((rows[then.attribute] == then.values[0]).mean())
        for given in set(cluster.traits) - {then}:
            rows = rows[rows[given.attribute] == given.values[0]]
        confidence = (rows[then.attribute] == then.values[0]).mean()
        assert cluster.rule.confidence == pytest.approx(confidence)


@pytest.mark.parametrize("way", ["all asked", "an answer", "a blank", "zeros", "leaving"])
def test_tick_boxes_are_of_those_who_saw_them(store, monkeypatch, way):
    """Who was asked leans on the class. Some who were asked tick nothing."""
    monkeypatch.setattr(asked, "_FIRST_ROWS", 5)
    (frame, classes), random = survey(), np.random.default_rng(2)
    is_asked = (random.random(900) < np.where(classes == 1, 0.3, 0.9)) | (way == "all asked")
    frame = with_pies(frame.filter(regex="^[cx]").copy(), classes, is_asked, "0" * (way == "zeros"))
    if way == "an answer":
        frame["bakes"] = np.where(is_asked, "yes", "no")
    elif way == "a blank":
        frame.loc[~is_asked, "x0"] = None
    elif way == "leaving":
        later = [f"x{at}" for at in range(8)]
        frame[later] = frame[later].mask(~is_asked[:, None] | (random.random((900, 8)) < 0.05))
    run = store.cluster("t", gc.KModes(3), source=frame, use="c*")
    found = store.profile(run, PIES).query("value == 'Plum'")
    ticks = frame[f"{PIES} - Plum"].isin(["1", "Plum"])[is_asked].groupby(run.labels[is_asked])
    assert found["base"].tolist() == ticks.size().tolist()
    assert found["share"].tolist() == pytest.approx(ticks.mean().tolist())
    assert not found["significant"].any()


def test_a_lone_box_that_an_answer_rules_out_is_of_everyone():
    frame, classes = survey()
    frame = frame.filter(regex="^c").assign(kind=np.array(list("abc"))[classes])
    frame["flag"] = np.where(classes == 0, "x", None)
    found = gc.KModes(3).fit(frame).profile(frame).query("column == 'flag'")
    assert (found["base"].sum(), found["overall"].iloc[0]) == (900, pytest.approx(1 / 3))


@pytest.mark.parametrize("weight", [None, "n", "w"])
def test_means_and_top_two_shares_agree_with_scipy_and_statsmodels(store, weight):
    frame, _ = survey()
    frame.loc[::9, "x7"] = None
    frame.loc[::9, "How far do you agree? - item h"] = "Don't know"
    store.load(frame, "t", ignore=["w", "n"])
    run = store.cluster("t", gc.Segments(3), use="c*", weight=weight)
    profile = store.profile(run)
    found = profile.dropna(subset="mean").drop_duplicates(["column", "cluster"])
    weights, marks = frame[weight] if weight else pd.Series(1.0, frame.index), []
    assert len(found) == 16 * 3

    def evidence(rows):
        return weights[rows] * (weights[rows].sum() / (weights[rows] ** 2).sum()) ** (weight == "w")

    for line in found.itertuples():
        cells, inside = frame[line.column], run.labels == line.cluster
        is_worded = line.column.startswith("How")
        numbers = cells.map(dict(zip(AGREE, range(1, 6), strict=True))) if is_worded else cells
        sides = [numbers.notna() & (inside == side) for side in (True, False)]
        samples, counts = [numbers[each] for each in sides], tuple(map(evidence, sides))
        assert line.mean == pytest.approx(np.average(samples[0], weights=counts[0]))
        chance = max(
            weighted_ttest(*samples, usevar=kind, weights=counts)[1]
            if weight
            else ttest_ind(*samples, equal_var=kind == "pooled").pvalue
            for kind in ("pooled", "unequal")
        )
        marks.append((chance < 0.05 / len(found)) * np.sign(line.mean - line.overall_mean))
        if is_worded:
            is_top, counts = cells.isin(AGREE[3:]), [evidence(inside), evidence(~inside)]
            assert line.top_two == pytest.approx(np.average(is_top[inside], weights=counts[0]))
            held, sizes = [each[is_top].sum() for each in counts], [each.sum() for each in counts]
            (z, chance), level = proportions_ztest(held, sizes), 0.05 / len(profile)
            if not level / 10 < chance < level * 10:
                assert line.top_two_significant == (chance < level) * np.sign(z)
    assert found["mean_significant"].tolist() == marks
    assert set(marks) == set(found["top_two_significant"]) == {-1, 0, 1}


def test_an_item_keeps_the_steps_of_its_battery(store):
    frame, _ = survey()
    name = "How far do you agree? - item a"
    frame[name] = frame[name].replace({"Strongly agree": "Agree", "Strongly disagree": "Disagree"})
    line = store.profile(store.cluster("t", source=frame, use="c*"), name).iloc[0]
    assert line.overall_top_two == pytest.approx((frame[name] == "Agree").mean())
    assert line.overall_mean == pytest.approx(frame[name].map(AGREE.index).mean() + 1)


def test_all_is_the_same_rows_on_every_card_and_says_which(graphclust):
    frame, classes = planted.screened_out(np.random.default_rng(0), 800, 3)
    frame.to_csv("t.csv", index=False)
    said = f"the {(classes < 3).sum()} rows that answered most questions"
    cards = " ".join(graphclust("cluster", "t.csv").out.split())
    assert said in cards
    assert "100% vs 0% eligible: no" in cards
    assert f"“All” is {said}" in " ".join(graphclust("profile").out.split())


def test_weighted_figures_say_so_and_all_of_them_is_100_percent(graphclust):
    survey()[0].to_csv("t.csv", index=False)
    assert "weighted share" in graphclust("cluster", "t.csv", "--use", "c*", "--weight", "w").out
    assert "Figures are weighted" in graphclust("profile").out
    graphclust("profile", "--output", "p.xlsx")
    assert "weighted" in openpyxl.load_workbook("p.xlsx")["Summary"]["A1"].value
    assert (percent(np.nextafter(1, 0)), percent(0.9999)) == ("100%", ">99.9%")


def test_a_click_card_tells_what_its_rows_hold_from_what_is_only_in_its_clique(graphclust):
    """The value z goes with a, and with x, but never with both."""
    rows = ["axp"] * 60 + ["ayz", "bxz"] * 20 + ["cwq", "dvr", "eus"] * 10
    pd.DataFrame(map(list, rows), columns=["one", "two", "three"]).to_csv("t.csv", index=False)
    printed = graphclust("cluster", "t.csv", "--algorithm", "click", "--param", "alpha=1.5").out
    frame, n_unheld = pd.read_csv("t.csv"), 0
    with gc.open_store() as store:
        for cluster in store.run().clusters:
            for trait in cluster.traits:
                assert set(trait.held) == set(frame[trait.attribute][cluster.tids])
                n_unheld += len(trait.unheld)
    assert n_unheld
    assert "(only in its clique: " in " ".join(printed.split())


def charts_of(store, run):
    groups = Groups.of_run(run, store.table(run.dataset))
    return summary(questions(groups), groups.is_in_base)


def test_the_summary_has_each_battery_and_then_what_else_differs_most(store, tmp_path):
    frame, classes = survey()
    frame = with_pies(frame.drop(columns=["w", "n"]), classes, True)
    frame.insert(0, "Duration (in seconds)", 100 + 1000 * classes + np.arange(900) / 2)
    frame.insert(0, "Finished", "True")
    frame["idle"] = np.random.default_rng(3).choice(list("abc"), 900)
    frame.insert(0, "Progress", 100)
    frame["survey weight"] = 0.5 + classes / 2 + np.arange(900) / 9000
    run = store.cluster("t", gc.Segments(3), source=frame, use="c*")
    battery, pies, clustered, others = charts_of(store, run)
    items = frame.filter(like="agree").isin(AGREE[3:]).groupby(run.labels).mean()
    items.columns = [name.split(" - ")[1] for name in items]
    widest = (items.max() - items.min()).sort_values(ascending=False).index
    assert (battery.title, pies.title) == ("How far do you agree?", "Which pies?")
    assert [row.label for row in battery.rows] == widest.tolist()
    assert np.allclose([row.line.figures[1:] for row in battery.rows], items[widest].T)
    assert {row.item[0] for row in clustered.rows} == {"c"}
    assert others.rows[0].label == "fan: yes"
    assert not {"idle", "Duration (in seconds)", "survey weight"} & {r.item for r in others.rows}
    profile = store.profile(run, output=tmp_path / "p.xlsx")
    assert (profile["column"].iloc[0], profile["column"].iloc[-1]) == (
        "c0",
        "survey weight",
    )
    sheet = {
        row[0]: row[2:] for row in openpyxl.load_workbook(tmp_path / "p.xlsx")["Summary"].values
    }
    assert sheet["item h"] == pytest.approx(items["item h"].tolist())


def test_a_grid_of_yes_and_no_is_a_battery(store):
    frame, classes = survey()
    grid = {
        f"Besitzen Sie? [{x}]": np.where(classes == at, "Ja", "Nein") for at, x in enumerate("xyz")
    }
    run = store.cluster("t", gc.KModes(3), source=frame.filter(regex="^c").assign(**grid))
    chart = charts_of(store, run)[0]
    assert {row.label for row in chart.rows} == set("xyz")
    assert [row.line.figures[0] for row in chart.rows] == pytest.approx([1 / 3] * 3)
