"""The exported SQL gives `predict`'s clusters, on three real engines."""

import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
import sqlglot

import graphclust as gc
from graphclust.scoring import sql
from tests.scoring.conftest import in_duckdb
from tests.scoring.tables import everything, untidy, with_habits

ESTIMATORS = {
    "segments": gc.Segments(),
    "subgroups": gc.Subgroups(),
    "patterns": gc.Patterns(min_share=0.05),
    "click": gc.CLICK(alpha=1.6),
    "kmodes": gc.KModes(3),
}
NAME = 'it\'s -- "a" \\ name'


def exported(store, run, path, **options):
    agreement = store.export(run, path / "score.sql", **options)
    return (path / "score.sql").read_text("utf-8"), agreement


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    """For an algorithm: its SQL, and what `predict` makes of an untidy later table."""
    folder = tmp_path_factory.mktemp("scored")

    @cache
    def score(name):
        with gc.open_store(folder / "store.db") as store:
            run = store.cluster("t", ESTIMATORS[name], source=everything(), outcome="left")
            run, new = store.name(run, {0: NAME}), untidy(everything(seed=1))
            return *exported(store, run, folder), new, store.label_rows(run, new)

    return score


@pytest.mark.parametrize("name", ESTIMATORS)
def test_new_rows_get_the_clusters_of_predict(scored, engine, name):
    select, agreement, new, expected = scored(name)
    assert (agreement.share, agreement.rows) == (1, 900)
    assert expected.cluster.nunique() > 2
    found = engine("t", new.assign(extra=7), select)
    added = ["cluster", "cluster_name", *["confidence"] * (name == "segments")]
    assert list(found) == [*new, "extra", "graphclust_row", *added]
    assert found.cluster.tolist() == expected.cluster.tolist()
    assert (found.cluster_name == NAME).tolist() == (found.cluster == 0).tolist()
    if name == "segments":
        assert found.confidence.astype(float).tolist() == pytest.approx(
            expected.confidence.tolist(), abs=0.005
        )


def test_columns_of_text_do_as_well(scored, engine):
    select, _, new, expected = scored("segments")
    assert engine("t", new.astype("string"), select).cluster.tolist() == expected.cluster.tolist()


SPELLINGS = {
    "dollars": lambda x: f"${x:,.2f}",
    "commas": lambda x: f"{x:,.1f}".translate(str.maketrans(",.", ".,")),
    "units": lambda x: f"{x:.1f} kg",
    "short": lambda x: f"{x / 1000:.2f}K",
    "losses": lambda x: f"({x:.0f})" if x < 2500 else f"{x:.0f}",
    "day first": lambda x: (pd.Timestamp("2020") + pd.Timedelta(days=x // 9)).strftime(
        "%-d/%-m/%Y"
    ),
    "month first": lambda x: (pd.Timestamp("2020") + pd.Timedelta(days=x // 9)).strftime(
        "%m/%d/%y"
    ),
    "hours": lambda x: (pd.Timestamp("2020") + pd.Timedelta(minutes=x / 4)).strftime("%-I:%M %p"),
    "lists": lambda x: [["a, b", "c"], ["it's"], ["c", "d"], []][int(x // 1100) % 4],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_cells_as_people_write_them(store, engine, tmp_path, spelling):
    numbers = np.random.default_rng(0).normal(np.repeat([1500, 3500], 200), 600).clip(100)
    frame = pd.DataFrame({"x": list(map(SPELLINGS[spelling], numbers)), "y": "same"})
    run = store.cluster("t", gc.Segments(2, dependence="none"), source=frame)
    select, agreement = exported(store, run, tmp_path)
    assert (agreement.share, len(run.clusters)) == (1, 2)
    texts = frame.assign(x=frame.x.map(json.dumps) if spelling == "lists" else frame.x)
    junk = pd.DataFrame({"x": ["1-2", "1.2.3", "e", "-", "", None, "abcd-ef-gh", "12 to 15"]})
    found = engine("t", pd.concat([texts, junk]), select).cluster
    assert found.tolist() == run.labels.tolist() + [-1] * len(junk)


def test_dates_in_words_must_be_given_as_dates(store, tmp_path, caplog):
    days = pd.Timestamp("2020") + pd.to_timedelta(
        np.random.default_rng(0).integers(700, size=300), "D"
    )
    frame = pd.DataFrame(
        {"day": days.strftime("%d %b %Y"), "year": np.where(days.year > 2020, "b", "a")}
    )
    run = store.cluster("t", gc.KModes(4), source=frame)
    select, _ = exported(store, run, tmp_path)
    assert "does not read dates as 'day' spelled them" in caplog.text
    assert in_duckdb("t", frame.assign(day=days), select).cluster.tolist() == run.labels.tolist()


@pytest.mark.parametrize("name", ["segments", "subgroups"])
def test_the_json_holds_all_that_scoring_needs(graphclust, tmp_path, name):
    everything().to_csv("t.csv", index=False)
    graphclust("cluster", "t.csv", "--outcome", "left", "--algorithm", name)
    assert graphclust("export", "--what", "model", "--output", "m.json", "--json")["agreement"] == 1
    printed = graphclust("export", "--output", "s.sql", "--dialect", "duckdb").out
    assert "agrees with the full model on 100% of 900 stored rows" in printed
    model = json.loads((tmp_path / "m.json").read_text("utf-8"), parse_constant=pytest.fail)
    assert (select := sql.select_of(model, ["t"], "duckdb")) == (tmp_path / "s.sql").read_text(
        "utf-8"
    )
    labels = [each["cluster"] for each in graphclust("predict", "t", "t.csv", "--json")]
    assert in_duckdb("t", everything(), select).cluster.tolist() == labels


def test_a_table_without_one_of_the_columns_is_an_error(scored, engine):
    select, _, new, _ = scored("kmodes")
    with pytest.raises(Exception, match="grade"):
        engine("t", new.drop(columns="grade"), select)


@pytest.mark.parametrize("dialect", ["mysql", "bigquery", "snowflake", "spark", "trino"])
def test_other_dialects_come_back_as_the_same_query(store, tmp_path, dialect):
    frame = everything()
    run = store.name(store.cluster("t", gc.KModes(3), source=frame, outcome="left"), {0: NAME})
    select, _ = exported(store, run, tmp_path, dialect=dialect, table="main.people")
    found = in_duckdb(
        "people", frame.reset_index(), sqlglot.transpile(select, dialect, "duckdb")[0]
    )
    assert found.sort_values("index").cluster.tolist() == run.labels.tolist()
    assert set(found.cluster_name.dropna()) == {NAME}


@pytest.mark.parametrize(
    ("estimator", "options", "words"),
    [
        (gc.COOLCAT(2), {}, "COOLCAT has no portable model"),
        (gc.CLICK(alpha=1000), {}, "found no clusters"),
        (gc.KModes(2), {"dialect": "mysequel"}, "Did you mean 'mysql'"),
        (gc.KModes(2), {"questions": 3}, "applies to a typing tool"),
    ],
)
def test_what_cannot_be_written_is_refused(store, tmp_path, estimator, options, words):
    run = store.cluster("t", estimator, source=everything(200))
    with pytest.raises(gc.GraphClustError, match=words):
        exported(store, run, tmp_path, **options)
    assert not (tmp_path / "score.sql").exists()


def test_too_many_steps_are_refused_but_the_model_is_written(store, tmp_path, monkeypatch):
    run = store.cluster("t", gc.KModes(2), source=everything(200))
    monkeypatch.setattr(sql, "MAX_STEPS", 20)
    with pytest.raises(gc.LimitError, match="more than 20 columns"):
        exported(store, run, tmp_path)
    assert store.export(run, tmp_path / "model.json", "model") is None
    assert json.loads((tmp_path / "model.json").read_text("utf-8"))["run"] == run.id


def test_a_scorer_that_differs_from_predict_is_not_written(store, tmp_path):
    class Contrary(gc.KModes):
        def _label(self, table):
            return 1 - super()._label(table)

    run = store.cluster("t", Contrary(2), source=everything(200))
    with pytest.raises(gc.GraphClustError, match="on only 0%"):
        exported(store, run, tmp_path)
    assert not (tmp_path / "score.sql").exists()


def test_every_public_table(store, data_folder, tmp_path):
    paths = sorted({*data_folder.rglob("*.csv")} - {data_folder / "reuters-words.csv"})
    for path in paths:
        label = None if path.parent.name == "surveys" else "class"
        run = store.cluster(source=path, estimator=gc.Segments(4), label=label)
        assert exported(store, run, tmp_path)[1].share >= 0.999, path.name
    assert len(paths) > 20


def test_habits_are_allowed_for_as_predict_does(store, engine, tmp_path):
    run, new = store.cluster("t", source=with_habits()[0]), with_habits(200, seed=1)[0]
    new.iloc[0, :12], new.iloc[1, 12:20], new.iloc[2, 1:] = None, 7, None
    assert run.statistics["habits"] == 20
    found, expected = (
        engine("t", new, exported(store, run, tmp_path)[0]),
        store.label_rows(run, new),
    )
    assert found.cluster.tolist() == expected.cluster.tolist()
    assert found.confidence.astype(float).tolist() == pytest.approx(
        expected.confidence.tolist(), abs=0.005
    )
