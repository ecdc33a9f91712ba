"""Each cluster's outcome against pandas and SciPy, in every place that shows it."""

import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import stats

import graphclust as gc
from graphclust.errors import InputError, ParameterError


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    group = random.integers(2, size=600)
    picks = {
        f"pick{at}": np.where(random.random(600) < 0.9, group, 1 - group).choose(["tea", "cola"])
        for at in range(5)
    }
    frame = pd.DataFrame(picks).assign(
        region=random.choice(["north", "south"], 600),
        left=np.where(random.random(600) < 0.1 + 0.5 * group, "Yes", "No"),
        spend=(random.gamma(2, 20 + 30 * group)).round(2),
        status=np.where(random.random(600) < 0.3 * group, 503, random.choice([200, 404], 600)),
        w=random.uniform(0.2, 3, 600),
    )
    frame.loc[::20, ["left", "spend"]] = None
    return frame


@pytest.fixture
def store(tmp_path, frame):
    with gc.open_store(tmp_path / "s.db") as opened:
        opened.load(frame, "t", ignore="w")
        yield opened


def truth(frame, name):
    return {
        "left": frame["left"].map({"Yes": 1.0, "No": 0.0}),
        "LEFT=no": frame["left"].map({"Yes": 0.0, "No": 1.0}),
        "left=": frame["left"].isna() * 1.0,
        "spend": frame["spend"],
        "spend>100": (frame["spend"] > 100).where(frame["spend"].notna()).astype(float),
        "status>=500": (frame["status"] >= 500) * 1.0,
    }[name]


@pytest.mark.parametrize("name", ["left", "LEFT=no", "left=", "spend", "spend>100", "status>=500"])
@pytest.mark.parametrize("estimator", [gc.KModes(2), gc.Patterns()], ids=str)
def test_rates_and_means_equal_pandas_and_their_intervals_scipy(store, frame, name, estimator):
    run, values = store.cluster("t", estimator, outcome=name), truth(frame, name)
    assert not any(name.lower().startswith(each.name) for each in run.attributes)
    assert (run.outcome.value, run.outcome.rows) == pytest.approx((values.mean(), values.count()))
    assert run.clusters
    for cluster in run.clusters[:20]:
        own = values.iloc[cluster.tids].dropna()
        if own.empty:
            continue
        if name == "spend":
            interval = stats.ttest_1samp(own, 0).confidence_interval()
        else:
            assert cluster.cases == own.sum()
            interval = stats.binomtest(int(own.sum()), len(own)).proportion_ci(method="wilson")
        assert cluster.outcome == pytest.approx(own.mean())
        assert cluster.outcome_interval == pytest.approx(tuple(interval))
        assert cluster.share_of_cases == pytest.approx(own.sum() / values.sum())
    assert store.run(run.id).to_dict() == run.to_dict()


def test_the_outcome_does_not_change_the_clusters_even_if_use_names_it(store, frame):
    run = store.cluster("t", gc.KModes(2), outcome="left", use=["pick*", "left"])
    assert run.labels.tolist() == store.cluster("t", gc.KModes(2), use="pick*").labels.tolist()
    assert store.predict(run, frame.drop(columns="left")).tolist() == run.labels.tolist()
    values = truth(frame, "left")
    between = values.groupby(run.labels).transform("mean")[values.notna()]
    assert run.scores["outcome_explained"] == pytest.approx(between.var() / values.var())


def test_counts_are_repeated_rows_and_sampling_weights_add_no_evidence(store, frame):
    counts = np.ceil(frame["w"]).astype(int)
    given = {"estimator": gc.KModes(2), "use": "pick*", "outcome": "left"}
    counted = store.cluster(
        "c", source=frame.assign(w=counts), weight="w", weight_kind="counts", **given
    )
    repeated = store.cluster("r", source=frame.loc[frame.index.repeat(counts)], **given)
    for one, other in zip(counted.listed("outcome"), repeated.listed("outcome"), strict=True):
        assert one.outcome_interval == pytest.approx(other.outcome_interval)
    sampled = store.cluster("s", source=frame.assign(w=frame["w"] * 1000), weight="w", **given)
    for cluster in sampled.clusters:
        rows = frame.iloc[cluster.tids].dropna(subset="left")
        rate = np.average(rows["left"] == "Yes", weights=rows["w"])
        error = np.sqrt(rate * (1 - rate) * (rows["w"] ** 2).sum()) / rows["w"].sum()
        assert cluster.outcome == pytest.approx(rate)
        assert np.ptp(cluster.outcome_interval) == pytest.approx(2 * 1.96 * error, rel=0.03)


def test_numbers_that_were_set_aside_and_tick_boxes_are_outcomes_too(store, frame):
    run = store.cluster("t", gc.KModes(2), outcome="w")
    assert run.outcome.value == pytest.approx(frame["w"].mean())
    ticks = frame.assign(left=frame["left"].where(frame["left"] == "Yes"))
    run = store.cluster("ticks", gc.KModes(2), source=ticks, outcome="left")
    assert run.outcome.value == pytest.approx((frame["left"] == "Yes").mean())
    run = store.cluster("t", gc.KModes(2), outcome={"status": [404, 503], "region": "north"})
    assert run.outcome.words == "status=404 or 503 and region=north"
    assert run.outcome.value == ((frame["status"] > 200) & (frame["region"] == "north")).mean()


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ("pick0", r"needs a value, as in outcome='pick0=\w+'\. It has '\w+', '\w+'"),
        ("status", "needs a value.*'503'"),
        ("lfet", "no feature 'lfet' for the outcome.*Did you mean 'left'"),
        ("left=Perhaps", "has no value 'Perhaps'"),
        ("status>900", "is true of no row"),
    ],
)
def test_an_outcome_that_cannot_be_used_is_refused_and_nothing_is_stored(store, outcome, message):
    with pytest.raises(InputError, match=message):
        store.cluster("t", gc.KModes(2), outcome=outcome)
    assert store.runs().empty


def test_it_is_in_the_graph(store_location, frame):
    with gc.open_store(store_location) as store:
        run = store.cluster("t", gc.Patterns(), source=frame, outcome="left", use="pick*")
        rows = store.query(
            "MATCH (r:Run)-[:FOUND]->(c:Cluster) RETURN r.outcome AS words, c.outcome AS outcome, "
            "c.outcome_low AS low, c.rule AS rule ORDER BY c.number"
        )
    summary = run.summary()
    assert set(rows["words"]) == {"left"}
    assert rows["outcome"].tolist() == summary["outcome"].tolist()
    assert rows["low"].tolist() == summary["outcome_low"].tolist()
    assert rows["rule"].tolist() == summary["rule"].tolist()


def test_it_leads_each_card_and_says_which_rows_all_means(graphclust, frame):
    frame.to_csv("t.csv", index=False)
    job = "cluster t.csv -k 2 --use pick* --outcome left --where region=north".split()  # noqa: SIM905
    printed = graphclust(*job, "--report", "t.html").out
    north = truth(frame, "left")[frame["region"] == "north"]
    overall = f"holds for {north.mean():.0%} of the {len(north)} chosen rows, leaving out "
    assert f"left {overall}{north.isna().sum()} where it is blank." in printed
    assert overall in (page := Path("t.html").read_text())
    assert "purity" not in printed and "Rand" not in printed and "Rand" not in page
    lines = printed.splitlines()
    graphclust("profile", "--output", "t.xlsx")
    cells = list(openpyxl.load_workbook("t.xlsx")["Clusters"].values)
    for each in graphclust("show", "--json")["clusters"]:
        at = next(n for n, x in enumerate(lines) if x.startswith(f"Cluster {each['number']}"))
        assert lines[at + 1].split()[:4] == [
            f"{each['outcome']:.0%}",
            "vs",
            f"{north.mean():.0%}",
            "left",
        ]
        assert f"<b>{each['outcome']:.0%}</b>" in page
        assert cells[1 + each["number"]][4] == pytest.approx(each["outcome"])


def test_patterns_can_be_ordered_by_it(graphclust, frame):
    frame.to_csv("t.csv", index=False)
    job = "cluster", "t.csv", "--algorithm", "patterns", "--sort", "outcome"
    assert "--outcome" in graphclust(*job, status=1).err
    found = graphclust(*job, "--outcome", "left", "--json")["clusters"]
    lows = [each["outcome_low"] for each in found if each["outcome_low"] is not None]
    assert lows == sorted(lows, reverse=True) and lows[0] > 0.5 > lows[-1]
    first = graphclust("show", "--sort", "outcome").out.split("─\n")[1].split()[:2]
    assert first == [str(found[0]["number"]), f"{found[0]['outcome']:.0%}"]
    assert json.dumps(graphclust("show", "--sort", "outcome", "--json")["clusters"]) == json.dumps(
        found
    )


def test_a_label_of_amounts_is_pointed_to_outcome(store, frame, caplog):
    store.cluster("a", gc.KModes(2), source=frame, label="status")
    assert "outcome" not in caplog.text
    store.cluster("b", gc.KModes(2), source=frame, label="spend")
    assert "give outcome='spend' instead" in caplog.text


def test_a_page_withholds_the_outcome_of_a_few_rows(store, tmp_path):
    few = pd.DataFrame({"a": ["x"] * 40 + ["y"] * 3, "b": ["p"] * 40 + ["q"] * 3})
    few["pay"] = [*np.linspace(100, 200, 40), 7771, 7772, 7773]
    store.cluster("f", gc.KModes(2), source=few, outcome="pay", report=tmp_path / "f.html")
    page = (tmp_path / "f.html").read_text()
    assert "Too few rows to show" in page and "7,772" not in page and "7772" not in page


def test_compare_scores_by_it_and_dask_refuses_it(store, frame):
    comparison = store.compare("t", ["kmodes"], n_clusters=2, use="pick*", outcome="left")
    assert comparison.summary()["outcome_explained"].between(0.1, 0.4).all()
    with pytest.raises(ParameterError, match="need the rows, which Dask keeps"):
        store.cluster(
            "d", gc.Segments(), source=frame, outcome="left", scheduler="tcp://127.0.0.1:1"
        )
