"""One workflow: a run's basis, new rows, and the same answers from Python and the command line."""

from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphclust as gc
from graphclust.errors import InputError, ParameterError
from graphclust.progress import watching
from tests.stores.samples import assert_same_run


@pytest.fixture(scope="module")
def frame(customers):
    return pd.read_csv(customers)


@pytest.fixture
def store(store_location, customers):
    with gc.open_store(store_location) as workspace:
        workspace.load(customers, id="customer", label="persona", records=True)
        yield workspace


@pytest.mark.parametrize("estimator", [gc.Segments(), gc.CLICK(1.5, min_support=0.05)], ids=repr)
def test_a_run_on_some_rows_and_columns_equals_a_fit_to_them(store, frame, estimator, tmp_path):
    personas = sorted(set(frame["persona"]))[:3]
    rows, names = np.flatnonzero(frame["persona"].isin(personas)), ["household", "shops", "channel"]
    files = {"output": tmp_path / "rows.csv", "report": tmp_path / "report.html"}
    where = {"persona": [each.upper() for each in personas]}
    run = store.cluster(
        "customers", estimator, use=["h*d", "shops", "channel"], where=where, **files
    )
    alone = estimator.fit(frame.iloc[rows][[name for name in frame if name in names]]).result_

    assert run.summary().equals(alone.summary())
    assert run.labels[rows].tolist() == alone.labels.tolist()
    assert set(np.delete(run.labels, rows)) == {-1}
    assert pd.read_csv(files["output"])["cluster"].tolist() == run.labels.tolist()
    assert_same_run(store.run(run.id), run)
    assert store.predict(run.id, frame.iloc[rows][names]).tolist() == alone.labels.tolist()
    assert store.query("cluster-records")["tid"].tolist() == rows[alone.clusters[0].tids].tolist()
    crossed = pd.crosstab(frame["persona"].iloc[rows], alone.labels)
    assert store.confusion(run).to_dict() == crossed.to_dict()
    links = """MATCH (a:Value)-[l:LINKED {run: $run}]->(b)
               RETURN a.attribute, a.value, b.attribute, b.value, l.support"""
    for one, value, other, partner, support in store.query(links).to_numpy():
        assert support == ((frame[one] == value) & (frame[other] == partner))[rows].sum()
    assert store.datasets()["name"].tolist() == ["customers"]


def test_a_range_that_a_run_did_not_see_is_missing(tmp_path):
    frame = pd.DataFrame({"x": np.arange(100) + 0.5, "end": np.repeat(list("ynny"), 25)})
    with gc.open_store(tmp_path / "store.db") as store:
        run = store.cluster("t", gc.KModes(2), source=frame, use="x", where={"end": "y"})
        assert [each.description for each in run.clusters] == ["x: 75 or more", "x: under 25"]
        assert store.predict(run, pd.DataFrame({"x": [-9, 50, 900]})).tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    ("basis", "message"),
    [
        ({"use": "shop"}, "Did you mean 'shops'"),
        ({"use": "persona"}, "no feature 'persona'"),
        ({"use": []}, "at least one"),
        ({"where": {"shop": "weekly"}}, "Did you mean 'shops'"),
        ({"where": {"shops": "weakly"}}, "Did you mean 'weekly'"),
    ],
)
def test_a_bad_basis_is_named(customers, tmp_path, basis, message):
    with gc.open_store(tmp_path / "store.db") as store:
        with pytest.raises((InputError, ParameterError), match=message):
            store.cluster(source=customers, label="persona", **basis)
        assert store.datasets().empty


@pytest.mark.parametrize("has_header", [False, True])
def test_new_rows_are_read_on_their_own_terms(graphclust, frame, has_header):
    Path("raw.csv").write_text(
        "Export\nof May\n" + frame.to_csv(header=False, index=False, sep=";")
    )
    frame.to_csv("clean.csv", header=has_header, index=False)
    with gc.open_store() as store:
        store.load("raw.csv", header=False, skip_rows=2, separator=";")
        run = store.cluster("raw")
        assert store.predict(run, "clean.csv").tolist() == run.labels.tolist()
        assert store.predict(run, "raw.csv", skip_rows=2).tolist() == run.labels.tolist()
        expected = store.label_rows(run, "clean.csv").to_dict("records")
    assert graphclust("predict", "raw", "clean.csv", "--json") == expected
    assert [row["cluster"] for row in expected] == run.labels.tolist()


@pytest.mark.parametrize("command", ["cluster --output o.csv", "compare --algorithm kmodes,click"])
def test_a_command_builds_its_table_once(graphclust, customers, command):
    def builds(source):
        phases = []
        with watching(lambda name: nullcontext(phases.append(name))):
            graphclust(*command.split(), source, "--report", "r.html")
        return [name for name in phases if name.startswith("Reading")]

    assert builds(customers) == builds(customers) == ["Reading the table"]
    assert builds("customers") == ["Reading the store"]
