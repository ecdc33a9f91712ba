"""Stores of every released format stay readable.

Each release wrote its own samples. The JSON file beside one has what it read back from that store.
"""

import gzip
import hashlib
import json
import math
import shutil
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import get_args

import apsw
import pandas as pd
import pyarrow as pa
import pytest
from make_format_sample import contents

import graphclust as gc
from graphclust.algorithms import algorithm_named
from graphclust.errors import StoreError
from graphclust.reading.guesses import cuts
from graphclust.result import Trait
from graphclust.stores import codecs
from graphclust.table.schema import Scale

SAMPLE = Path(__file__).with_name("format1.db")
SURVEY = Path(__file__).with_name("format1-survey.csv")
SURVEY_OPTIONS = {"name": "survey", "id": "tag", "label": "kind"}
FORMAT_2 = json.loads(SAMPLE.with_name("format2.json").read_text("utf-8"))
RELEASED = json.loads(SURVEY.with_suffix(".json").read_text("utf-8"))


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


@pytest.fixture
def survey(tmp_path):
    with gc.open_store(shutil.copy(SURVEY.with_suffix(".db"), tmp_path), create=False) as workspace:
        yield workspace


def assert_released_runs(store):
    assert len(RELEASED["runs"]) == 11
    for run_id, expected in RELEASED["runs"].items():
        assert [each.description for each in store.run(run_id).clusters] == expected["descriptions"]
        assert " ".join(map(str, store.predict(run_id, SURVEY))) == expected["predicted"]


def assert_released_graph(store):
    def plain(properties):
        return sorted(
            (k, round(v, 9) if isinstance(v, float) else v) for k, v in properties.items()
        )

    nodes = store.query("MATCH (n) RETURN labels(n) AS labels, n").to_numpy()
    links = store.query("MATCH (a)-[r]->(b) RETURN a.id, type(r), b.id, r").to_numpy()
    elements = [[sorted(labels), plain(node)] for labels, node in nodes]
    elements += [[*ends, plain(link)] for *ends, link in links]
    text = "\n".join(sorted(map(json.dumps, elements)))
    assert len(elements) == RELEASED["elements"]
    assert hashlib.sha256(text.encode()).hexdigest() == RELEASED["graph"]


def test_every_algorithm_of_format_1_reads_and_predicts_as_it_did(survey):
    assert_released_runs(survey)
    assert_released_graph(survey)
    survey.drop(survey.cluster("survey").id)
    assert_released_runs(survey)
    assert_released_graph(survey)


def test_a_run_of_format_1_can_be_studied(survey, tmp_path):
    for run in map(survey.run, RELEASED["runs"]):
        survey.report(run, tmp_path / "report.html")
        if run.clusters and run.dataset == "survey":
            survey.export(run, tmp_path / "rows.csv", scores=True)
            first = survey.profile(run, "kind", cluster=0)
            assert first["rows"].sum() == run.clusters[0].support
            assert survey.name(run, {0: "first"}).clusters[0].name == "first"
    assert_released_runs(survey)
    with pytest.raises(gc.GraphClustError, match="earlier version"):
        survey.query("cluster-totals")


def test_a_run_of_format_1_can_be_exported_as_sql(survey, tmp_path):
    runs = [r for r in map(survey.run, RELEASED["runs"]) if r.algorithm in ("segments", "kmodes")]
    stored = (run for run in runs if run.dataset == "survey")
    assert {survey.export(run, tmp_path / "score.sql").share for run in stored} == {1}


def test_a_column_of_format_1_gets_the_scale_that_it_is_read_with_today(survey):
    fresh = gc.read_table(SURVEY, gc.ReadOptions(id="tag", label="kind"))
    pairs = zip(survey.table("survey").schema, fresh.schema, strict=True)
    # Format 1 did not know that small, medium and large are in order.
    assert [old.name for old, new in pairs if old != new] == ["size"]
    assert {each.scale for each in fresh.schema} == set(get_args(Scale))


@pytest.mark.parametrize("may_replace", [False, True])
def test_a_file_that_is_read_better_today_is_still_the_stored_one(
    survey, monkeypatch, caplog, may_replace
):
    stored = survey.table("survey").schema
    monkeypatch.setattr(cuts, "RANGES", 6)
    run = survey.cluster(source=SURVEY, replace=may_replace, **SURVEY_OPTIONS)
    assert "keeps its stored reading of 'size', 'age', 'kilos'" in caplog.text
    assert run.schema == survey.table("survey").schema == stored
    assert_released_runs(survey)


def test_other_cells_are_not_taken_for_those_of_format_1(survey, tmp_path):
    (tmp_path / "new.csv").write_text(SURVEY.read_text().replace("T7,", "T700,"))
    with pytest.raises(StoreError, match="other content"):
        survey.load(tmp_path / "new.csv", **SURVEY_OPTIONS)


def test_a_read_only_file_of_format_1_is_listed_and_copied_from(
    store_location, tmp_path, monkeypatch
):
    path = Path(shutil.copy(SURVEY.with_suffix(".db"), tmp_path))
    with monkeypatch.context() as patch:
        # What SQLite falls back to for a protected file. Permissions would not stop root.
        patch.setattr(apsw, "Connection", partial(apsw.Connection, flags=apsw.SQLITE_OPEN_READONLY))
        source = gc.open_store(path)
    with source, gc.open_store(store_location) as target:
        assert source.runs()["id"].tolist() == list(RELEASED["runs"])
        assert len(source.query("clusters")) == 3
        target.load(SURVEY, **SURVEY_OPTIONS)
        with pytest.raises(StoreError, match="another reading of the same cells"):
            source.copy_to(target)
        target.drop("survey")
        source.copy_to(target)
        assert [str(each).split()[0] for each in source.copy_to(target)] == ["nothing"] * 2
        assert_released_runs(target)
    assert path.read_bytes() == SURVEY.with_suffix(".db").read_bytes()


def test_format_2_reads_whole_and_takes_new_runs(tmp_path):
    path = tmp_path / "store.db"
    path.write_bytes(gzip.decompress(SAMPLE.with_name("format2.db.gz").read_bytes()))
    with gc.open_store(path, create=False) as store:
        store.drop(store.cluster(source=SURVEY, **SURVEY_OPTIONS).id)
        assert {name: contents(store, name) for name in store.datasets().name} == FORMAT_2
        for run in map(store.run, store.runs().id):
            today = algorithm_named(run.algorithm).presentation
            # Its patterns have no rules to show.
            cards = "boxes" if run.algorithm == "patterns" else today.cards
            assert run.presentation == replace(today, cards=cards)
        findings = json.loads(zlib.decompress(codecs.encode_run(run, run.schema)["findings"]))
    assert findings["made_by"] == [run.algorithm, "graphclust", ""]
    assert " ".join(findings["presentation"]) == "ranked partition among_clustered cards evidence"
    assert len({run["algorithm"] for run in FORMAT_2["survey"]["runs"].values()}) == 15


def test_the_documents_of_format_3_keep_their_keys():
    frame = pd.DataFrame({"x": [1.0, 5.0, 5.0, 9.0], "y": ["a;b", "a", None, "b"]})
    table = gc.read_table(frame, gc.ReadOptions(numeric="x", multi="y"))
    usual = {"role": "feature", "ignores_case": False, "period": "", "unit": ""}
    usual |= {"header": "", "boxes": [], "missing": [], "recodes": [], "off_scale": []}
    usual |= {"personal": None}
    ranges = [(None, 3, 1), (3, 7, 5), (7, None, 9)]
    assert json.loads(codecs.encode_schema(table.schema)) == {
        "format": 3,
        "columns": [
            usual
            | {
                "name": "x",
                "why": table.schema[0].why,
                "scale": "numeric",
                "values": ["1", "5", "9"],
                "supports": [1, 2, 1],
                "notation": ".",
                "separator": "",
                "ranges": [
                    {"low": low, "high": high, "only": only, "whole": True}
                    for low, high, only in ranges
                ],
            },
            usual
            | {
                "name": "y",
                "why": table.schema[1].why,
                "scale": "set",
                "values": ["a", "b"],
                "supports": [2, 2],
                "notation": "",
                "separator": ";",
                "ranges": [],
            },
        ],
    }
    packed = pa.ipc.open_stream(codecs.encode_column(table.columns[1])).read_all().to_pydict()
    assert (packed["sets"], packed["cells"]) == ([[0, 1], [0], None, [1]], ["a;b", "a", None, "b"])
    stored = json.loads(codecs.encode_options(table.options))
    assert stored.keys() ^ vars(table.options).keys() == {"codebook", "has_codebook"}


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
    assert [each.low for each in table.schema[4].ranges] == [-math.inf, 4, 7, 11]
    assert [column.own_cells().to_pylist() for column in table.columns] == [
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
