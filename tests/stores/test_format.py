"""Stores of format 1 stay readable. scripts/make_format_sample.py made the sample."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import graphclust as gc
from graphclust.result import Trait
from graphclust.table.cells import cells_of

SAMPLE = Path(__file__).with_name("format1.db")


@pytest.fixture
def store(tmp_path):
    with gc.open_store(shutil.copy(SAMPLE, tmp_path), create=False) as workspace:
        yield workspace


def test_format_1_reads_whole(store):
    assert_format_1(store)


def test_format_1_takes_new_runs_and_can_be_dropped(store):
    run = store.cluster("pets", gc.CLICK(alpha=1.5, min_support=0.1))
    assert len(store.query("cluster-records", run=run.id)) == 26
    assert store.drop("pets") == "the data set 'pets' with 3 runs and the records"


def assert_format_1(store):
    click, segments = map(store.run, store.runs("pets").id)
    assert_table(store.table("pets"))
    assert_click(click)
    assert_segments(segments)
    new = pd.DataFrame(
        [("dog", "farm", "pâté", 12.5), ("cat", "flat", "mice", 3.1), ("bird", None, None, 13.5)],
        columns=["animal", "home", "food", "kilos"],
    )
    assert store.predict(click, new).tolist() == [1, 0, -1]
    assert store.predict(segments, new).tolist() == [1, 0, 1]
    assert store.query("clusters", run=click.id).support.tolist() == [26, 21, 14]
    assert store.query("record-clusters", run=click.id, key="007").number.tolist() == [0, 2]


def assert_table(table):
    assert (table.options.label, table.options.id, table.options.ignore) == (
        "indoor",
        "tag",
        ("note",),
    )
    assert [(each.name, each.kind, each.values, each.supports) for each in table.schema] == [
        ("animal", "categorical", ("bird", "cat", "dog"), (3, 30, 21)),
        ("home", "categorical", ("farm", "flat"), (21, 30)),
        ("food", "categorical", ("fish", "mice", "pâté"), (18, 12, 21)),
        ("indoor", "label", ("no", "yes"), (24, 30)),
        ("kilos", "numeric", ("under 4", "4–7", "7–11", "11 or more"), (14, 12, 16, 12)),
        ("tag", "id", (), ()),
        ("note", "aside", (), ()),
    ]
    assert table.schema[4].cuts == (4, 7, 11)
    assert [cells_of(column).to_pylist() for column in table.columns] == [
        ["cat"] * 30 + ["dog"] * 21 + ["bird"] * 3,
        ["flat"] * 30 + ["farm"] * 21 + [None] * 3,
        ["fish"] * 18 + ["mice"] * 12 + ["pâté"] * 21 + [None] * 3,
        ["yes"] * 30 + ["no"] * 24,
        [0.5 + row / 4 for row in range(54)],
        [f"{row:03}" for row in range(54)],
        [f"note {row}" for row in range(54)],
    ]


def assert_click(run):
    assert (run.algorithm, run.params["alpha"], run.params["min_support"]) == ("click", 1.5, 0.1)
    assert (run.scores["coverage"], run.scores["purity"]) == (47 / 54, 1)
    assert run.statistics == {"edges": 18, "candidates": 6}
    assert [list(cluster.rows) for cluster in run.clusters] == [
        [*range(26)],
        [*range(30, 51)],
        [*range(14)],
    ]
    dogs = run.clusters[1]
    assert (dogs.support, dogs.lift) == (21, 14)
    assert dogs.traits == (
        Trait("animal", ("dog",), 1, 21 / 54),
        Trait("food", ("pâté",), 1, 21 / 54),
        Trait("home", ("farm",), 1, 21 / 54),
        Trait("kilos", ("7–11", "11 or more"), 1, 28 / 54, "7 or more"),
    )
    assert [[len(part.rows) for part in c.parts] for c in run.clusters] == [
        [26, 8, 30],
        [12, 21],
        [],
    ]
    # Vertices 1 and 4 are cat and flat.
    edges = list(zip(*vars(run.links).values(), strict=True))
    assert len(edges) == 18
    assert (1, 4, 30, pytest.approx(30 / 9)) in edges


def assert_segments(run):
    assert (run.algorithm, run.params["n_clusters"]) == ("segments", 2)
    assert run.labels.tolist() == [0] * 30 + [1] * 24
    assert run.clusters[0].values["animal"] == ("cat",)
    assert run.scores["adjusted_rand"] == 1
    assert [(row["segments"], row["chosen"]) for row in run.evidence] == [(1, False), (2, True)]
