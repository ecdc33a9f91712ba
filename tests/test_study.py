"""From a run to a finished study: its basis, names, stability, shortlist, scores and next wave."""

import numpy as np
import pandas as pd
import pytest
from benchmarks import planted
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import CategoricalNB

import graphclust as gc
from graphclust.errors import InputError, ParameterError, QueryError


@pytest.fixture
def store(tmp_path):
    with gc.open_store(tmp_path / "store.db") as store:
        yield store


@pytest.mark.parametrize(
    ("where", "query"),
    [
        (["region=north", "region=East"], "region in ['north', 'east']"),
        (["region!=north", "basket>=50"], "region != 'north' and basket >= 50"),
        (["Region="], "region.isna()"),
        (["shops<=weekly"], "shops in ['monthly', 'weekly']"),
    ],
)
def test_conditions_choose_the_rows_that_pandas_does(graphclust, customers, where, query):
    graphclust("load", customers)
    conditions = [word for each in where for word in ("--where", each)]
    graphclust(
        "cluster",
        "customers",
        "-k",
        2,
        *conditions,
        "--use",
        "ch*",
        "--use",
        "household",
        "--output",
        "o.csv",
    )
    written = pd.read_csv("o.csv")
    assert written.index[written["cluster"] >= 0].equals(
        written.query(query).dropna(how="all", subset=["channel", "household"]).index
    )


def test_load_gives_runs_a_default_that_they_may_override(graphclust, customers):
    assert (
        "no value 'nort'" in graphclust("load", customers, "--where", "region=nort", status=1).err
    )
    graphclust("load", customers, "--where", "region=north")
    for source in ("customers", customers):
        assert graphclust("cluster", source, "--json")["where"] == {"region": ["north"]}
    assert graphclust("cluster", "customers", "--where", "", "--json")["rows"] == 1200


def test_names_and_stability_are_kept_and_copied(store_location, customers, store, tmp_path):
    name = 'Zoë\'s "top" `tier` $x'
    with gc.open_store(store_location) as ours:
        run = ours.cluster(source=customers)
        assert ours.query("clusters")["name"].isna().all()
        ours.name(run, {0: "first try", 2: "gone"})
        ours.name(run.id, {0: name, 2: ""})
        jaccards = ours.stability(run, repeats=3)["jaccard"].tolist()
        ours.copy_to(store)
        for each in (ours, store):
            stored = each.query(
                "MATCH (c:Cluster) RETURN c.name AS name, c.stability AS s ORDER BY c.number"
            )
            assert (
                stored["name"].tolist()
                == [c.name for c in each.run().clusters]
                == [name, None, None, None]
            )
            assert stored["s"].tolist() == each.run(run).summary()["stability"].tolist() == jaccards
        for names in ({1: name}, {4: "x"}, {0: "x" * 201}, {0: 3}):
            with pytest.raises(ParameterError):
                ours.name(run, names)
        ours.export(run, tmp_path / "rows.csv")
        assert name in ours.run().to_igraph().vs["cluster_names"]
        ours.drop(run.id)
        assert ours.query("MATCH (c:Cluster) RETURN c").empty
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert np.array_equal(rows["cluster_name"] == name, rows["cluster"] == 0)


def test_numbers_reach_the_graph(store_location, customers):
    frame = pd.read_csv(customers).assign(w=np.arange(1200) % 4 * 250.5)
    with gc.open_store(store_location) as store:
        run = store.cluster("t", source=frame, weight="w")
        totals = store.query("cluster-totals", attribute="basket")
        ranges = store.query(
            "MATCH (v:Value {attribute: 'basket'}) "
            "RETURN v.low AS low, v.high AS high, v.support AS rows"
        )
    sums = (
        frame.assign(total=frame["basket"] * frame["w"]).groupby(run.labels)[["total", "w"]].sum()
    )
    assert totals["total"].tolist() == pytest.approx(sums["total"].tolist())
    assert totals["mean"].tolist() == pytest.approx((sums["total"] / sums["w"]).tolist())
    for low, high, rows in ranges.to_numpy():
        assert frame["basket"].between(low or -np.inf, high or np.inf, "left").sum() == rows


def test_a_run_without_measures_says_so(store, customers, monkeypatch):
    monkeypatch.setattr("graphclust.stores.schema.runs.MAX_MEASURED_CLUSTERS", 2)
    store.cluster(source=customers)
    with pytest.raises(QueryError, match=r"store\.profile"):
        store.query("cluster-totals")


def test_real_segments_are_stable_and_those_of_noise_are_not(store):
    for k, verdicts in (3, {"very stable"}), (1, {"unstable"}):
        frame, _ = planted.nominal(np.random.default_rng(0), 500, k, noise=0.3)
        run = store.cluster(f"k{k}", gc.Segments(3), source=frame)
        assert set(store.stability(run, repeats=8)["verdict"]) == verdicts


def test_a_shortlist_skips_copies_and_agrees_with_scikit_learn(store):
    random = np.random.default_rng(0)
    frame, _ = planted.nominal(random, 1500, 4, columns=6, noise=0.3)
    noise = planted.nominal(random, 1500, 1, columns=20)[0].add_prefix("noise ")
    frame = frame.join(noise).join(frame.add_prefix("copy of "))
    run = store.cluster("t", gc.KModes(4), source=frame)
    found = store.shortlist(run, 4)
    assert found["column"].str.removeprefix("copy of ").str.fullmatch(r"c\d").all()
    assert found["column"].str[-2:].is_unique
    for step, agreement in enumerate(found["agreement"], start=1):
        codes = frame[found["column"][:step]].map(ord) - ord("a")
        assert agreement == pytest.approx(
            cross_val_score(CategoricalNB(), codes, run.labels).mean(), abs=0.03
        )


def test_choosing_among_noise_earns_no_agreement(store):
    frame, _ = planted.nominal(np.random.default_rng(0), 100, 1, columns=300)
    run = store.cluster("t", gc.KModes(2), source=frame)
    assert store.shortlist(run, 5)["agreement"].max() < np.bincount(run.labels).max() / 100 + 0.12


def test_segments_places_rows_by_the_shortlist_alone(store, caplog):
    frame, _ = planted.screened_out(np.random.default_rng(0), 1500, 3)
    frame["box"] = np.where(frame["c0"] == frame["c1"], "x", None)
    run = store.cluster("t", source=frame)
    found, asked = store.shortlist(run, 3), run.labels < 3
    labels = store.predict(run, frame[found["column"]])
    assert "The rows lack 12 of the run's 15 columns" in caplog.text
    assert np.mean(labels[asked] == run.labels[asked]) == pytest.approx(
        found["agreement"].iloc[-1], abs=0.04
    )
    with pytest.raises(InputError, match="lack"):
        store.predict(run, pd.DataFrame({"other": ["a", "b"]}))
    with pytest.raises(InputError, match="lack"):
        store.predict(store.cluster("t", gc.KModes(3)), frame[found["column"]])


def test_correlated_numbers_that_are_absent_are_integrated_out():
    frame, classes = planted.blobs(np.random.default_rng(2), 1500, 3, correlation=0.6)
    model = gc.Segments(3).fit(frame)
    for kept in (["x0"], ["x1", "x4"], ["x2", "x3", "x5"]):
        best = LinearDiscriminantAnalysis().fit(frame[kept], classes).predict(frame[kept])
        assert adjusted_rand_score(best, model.predict(frame[kept])) > 0.85


def test_the_next_wave(graphclust, customers):
    frame = pd.read_csv(customers)
    wave = pd.concat(
        [frame[frame["persona"] == "student"], frame[frame["persona"] != "student"][:300]]
    )
    wave.to_csv("wave.csv", index=False)
    first = graphclust("cluster", customers, "--label", "persona", "--id", "customer", "--json")
    graphclust("name", "customers", 3, "Students")
    rows = pd.DataFrame(graphclust("predict", "customers", "wave.csv", "--json"))
    assert rows["customer"].tolist() == wave["customer"].tolist()
    moved = f"{first['clusters'][3]['share']:.1%} → {(rows['cluster'] == 3).mean():6.1%}"
    assert moved in graphclust("predict", "customers", "wave.csv").out

    for algorithm in ("segments", "kmodes"):
        options = "--label", "persona", "--algorithm", algorithm, "-k", 4, "--like", first["run"]
        second = graphclust(
            "cluster", "wave.csv", *options, "--output", f"{algorithm}.csv", "--json"
        )
        assert [each["name"] for each in second["clusters"]] == [None, None, None, "Students"]
        labels = pd.read_csv(f"{algorithm}.csv")["cluster"]
        assert (labels == rows["cluster"]).mean() > 0.9
        assert [
            r["cluster"] for r in graphclust("predict", "wave", "wave.csv", "--json")
        ] == labels.tolist()
    fewer = graphclust(
        "cluster", "wave.csv", "--label", "persona", "-k", 3, "--like", first["run"], "--json"
    )
    assert "was 3" in fewer["remark"] and "has no match" in fewer["remark"]
    assert max(fewer["clusters"], key=lambda each: each["name"] or "")["name"] == "Students"


@pytest.mark.parametrize("n_rows", [600, 6000])
def test_a_one_off_event_or_an_impossible_year_ranks_as_unusual(n_rows):
    random = np.random.default_rng(0)
    frame, classes = planted.nominal(random, n_rows, 3, columns=12, noise=0.3)
    frame["born"] = random.integers(1950, 1990, n_rows) + 5 * classes
    usual = gc.Segments().fit(frame)
    frame.loc[0, "c3"], frame.loc[1, "born"] = "meteor strike", 1893
    for model in (usual, gc.Segments().fit(frame)):
        typicality = model.score_samples(frame)
        assert model.predict_proba(frame[:2]).max(axis=1).min() > 0.9
        assert pd.Series(typicality).rank()[:2].max() <= n_rows / 200
        assert np.quantile(typicality, [0.1, 0.5]) == pytest.approx([0.1, 0.5], abs=0.08)


def test_scores_go_beside_the_rows(graphclust, customers):
    graphclust("cluster", customers, "--where", "region!=north", "--scores", "--output", "a.csv")
    graphclust("export", "--scores", "--output", "b.csv")
    graphclust("predict", "customers", customers, "--scores", "--output", "c.csv")
    fitted, exported, predicted = (pd.read_csv(f"{name}.csv") for name in "abc")
    assert fitted.equals(exported)
    assert fitted["typicality"].isna().equals(fitted["region"] == "north")
    pd.testing.assert_frame_equal(fitted[fitted["cluster"] >= 0], predicted[fitted["cluster"] >= 0])
    assert "--output" in graphclust("cluster", "customers", "--scores", status=1).err


def test_purity_comes_with_its_baseline(graphclust, customers):
    guess = pd.read_csv(customers)["persona"].value_counts(normalize=True).max()
    assert (
        f"Guessing gives a purity of {guess:.2f}"
        in graphclust("cluster", customers, "--label", "persona").out
    )
